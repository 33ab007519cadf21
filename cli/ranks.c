#include "cli/ranks.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/report.h"
#include "train/common/mpi_load.h"

#define DEFAULT_PATIENCE 30.0  // s
// After a failure the other ranks are either about to fail alike, or waiting for this one. s
#define PATIENCE_AFTER_FAILURE 3.0

static bool reports_json;

// The other thread may be in the middle of anything, so this shares no results with it.
static void end_lost_job(const tp_error *error) {
  static atomic_flag ending = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&ending)) pause();  // the first thread to come reports
  cli_call call = {.json = reports_json};
  _Exit(cli_report_finish(&call, TP_SYSTEM, error));
}

static double positive_variable(const char *name, double fallback) {
  const char *text = getenv(name);
  const double value = text ? strtod(text, NULL) : 0;
  return value > 0 ? value : fallback;
}

tp_status cli_join_ranks(cli_call *call, tp_error *error) {
  reports_json = call->json;
  const tp_ranks_settings settings = {positive_variable("THREAD_RANK_TIMEOUT", DEFAULT_PATIENCE),
                                      end_lost_job};
  TP_TRY(tp_ranks_open(&settings, &call->device.ranks, error));
  if (!tp_ranks_lead(call->device.ranks)) cli_silence();
  return TP_OK;
}

int cli_leave_ranks(cli_call *call, tp_status status, tp_error *error) {
  tp_ranks *ranks = call->device.ranks;
  if (!ranks) return cli_report_finish(call, status, error);
  if (!ranks->leave(ranks, status == TP_OK ? INFINITY : PATIENCE_AFTER_FAILURE)) {
    tp_error_prefix(error, "rank %d", ranks->rank);
    _Exit(cli_report_finish(call, status, error));
  }
  status = tp_ranks_agree(ranks, status, error);
  const int code = cli_report_finish(call, tp_ranks_lead(ranks) ? status : TP_OK, error);
  // A launcher kills the rest as soon as one fails, so none ends before the report is out.
  (void)tp_ranks_any(ranks, false);
  ranks->close(ranks);
  return code ? code : (int)status;
}

// A container's share of the processors, where its control group states one.
static double quota(void) {
  char text[64] = "";
  FILE *file = fopen("/sys/fs/cgroup/cpu.max", "r");
  if (!file) return INFINITY;
  char *rest = fgets(text, sizeof text, file);
  (void)fclose(file);
  const double allowed = strtod(text, &rest);
  return allowed > 0 ? ceil(allowed / strtod(rest, NULL)) : INFINITY;
}

int cli_allotted_threads(const tp_ranks *ranks) {
  double most = omp_get_max_threads();  // the affinity mask's, or OMP_NUM_THREADS
  if (getenv("OMP_NUM_THREADS")) return (int)fmin(most, TP_MAX_THREADS);
  const double machine = fmin((double)sysconf(_SC_NPROCESSORS_ONLN), quota());
  most = fmin(most, machine / (ranks ? ranks->local_count : 1));
  most = fmin(most, positive_variable("SLURM_CPUS_PER_TASK", INFINITY));
  return (int)fmax(fmin(most, TP_MAX_THREADS), 1);
}
