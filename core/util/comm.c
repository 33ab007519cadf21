#include "core/util/comm.h"

#include <stdio.h>

void tp_ranks_merge(tp_ranks *ranks, void *items, int count, size_t size) {
  if (ranks && size > 0) ranks->merge(ranks, items, count, size);
}

void tp_ranks_sum(tp_ranks *ranks, float *values, int count) {
  if (!ranks) return;
  ranks->start_sum(ranks, values, count);
  ranks->await_sums(ranks);
}

bool tp_ranks_any(tp_ranks *ranks, bool flag) {
  float count = flag;
  tp_ranks_sum(ranks, &count, 1);
  return count > 0;
}

tp_status tp_ranks_agree(tp_ranks *ranks, tp_status status, tp_error *error) {
  if (!ranks) return status;
  ranks->meet(ranks, status == TP_OK ? NULL : error);
  tp_status statuses[TP_MAX_RANKS];
  statuses[ranks->rank] = status;
  ranks->merge(ranks, statuses, ranks->count, sizeof status);
  int failed = 0;
  while (failed < ranks->count && statuses[failed] == TP_OK) failed++;
  if (failed == ranks->count) return TP_OK;
  if (failed == ranks->rank && error->reason != ranks->reason) {
    (void)snprintf(ranks->reason, sizeof ranks->reason, "%s", error->reason);
  }
  ranks->broadcast(ranks, failed, ranks->reason, sizeof ranks->reason);
  ranks->broadcast(ranks, failed, error->message, sizeof error->message);
  error->reason = ranks->reason;
  return statuses[failed];
}
