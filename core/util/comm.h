// The processes of one job under mpirun or srun. A process that works alone has NULL for them.
//
// Every rank must make the same calls in the same order, from one thread. None of them fails: a
// job that loses a rank ends through the handler that it was opened with (train/common/mpi_load.h).
#ifndef CORE_UTIL_COMM_H_
#define CORE_UTIL_COMM_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/util/status.h"

enum { TP_MAX_RANKS = 4096 };

typedef struct tp_ranks tp_ranks;

struct tp_ranks {
  int rank, count;
  int local_rank, local_count;  // among those on this machine
  void (*broadcast)(tp_ranks *ranks, int from_rank, void *bytes, int size);
  void (*merge)(tp_ranks *ranks, void *items, int count, size_t size);
  // Sums in place. The values are not to be touched until `await_sums` returns.
  void (*start_sum)(tp_ranks *ranks, float *values, int count);
  void (*await_sums)(tp_ranks *ranks);
  // Waits for every rank. One that brings a failure waits only for the job's time-out, and then
  // abandons the job.
  void (*meet)(tp_ranks *ranks, const tp_error *failure);
  // Ends the job, for a rank that cannot keep in step with the others. From any thread.
  void (*abandon)(tp_ranks *ranks, const tp_error *failure);
  // Any thread calls this as it enters and leaves a call to a GPU. One that outlasts the time-out
  // ends the job, since a GPU waits for ever for a sum that another never starts.
  void (*watch)(tp_ranks *ranks, bool entering);
  // Whether every rank has come here within that time. Only then may the ranks be used or closed.
  bool (*leave)(tp_ranks *ranks, double seconds);
  void (*close)(tp_ranks *ranks);
  char reason[64];  // of another rank's failure
};

typedef struct {
  int first, count;
} tp_share;

static inline tp_share tp_share_of(int rank, int rank_count, int items) {
  const int first = (int)((int64_t)items * rank / rank_count);
  const tp_share share = {first, (int)((int64_t)items * (rank + 1) / rank_count) - first};
  return share;
}

// This rank's part of so many items.
static inline tp_share tp_ranks_share(const tp_ranks *ranks, int items) {
  return ranks ? tp_share_of(ranks->rank, ranks->count, items) : tp_share_of(0, 1, items);
}

static inline int tp_ranks_count(const tp_ranks *ranks) {
  return ranks ? ranks->count : 1;
}

// The leading rank alone writes files and reports.
static inline bool tp_ranks_lead(const tp_ranks *ranks) {
  return !ranks || ranks->rank == 0;
}

// Each rank has filled its share of items [count], and gets the others'.
void tp_ranks_merge(tp_ranks *ranks, void *items, int count, size_t size);
void tp_ranks_sum(tp_ranks *ranks, float *values, int count);
bool tp_ranks_any(tp_ranks *ranks, bool flag);
// The status and error of the first rank that failed, or TP_OK.
tp_status tp_ranks_agree(tp_ranks *ranks, tp_status status, tp_error *error);
// Makes the call on the leading rank, and gives every rank its outcome.
#define TP_ON_LEADER(ranks, error, call) \
  tp_ranks_agree(ranks, tp_ranks_lead(ranks) ? (call) : TP_OK, error)

#endif
