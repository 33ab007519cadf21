#include "train/common/thread_pool.h"

#include <omp.h>
#include <stdatomic.h>

tp_status tp_jobs_run(const tp_jobs *jobs, tp_error *error) {
  atomic_int failure = TP_OK;
  const tp_share share = tp_ranks_share(jobs->ranks, jobs->count);
  int done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(jobs->threads)
  for (int job = share.first; job < share.first + share.count; job++) {
    if (failure != TP_OK) continue;
    tp_error own_error;
    const tp_status status = jobs->run(jobs->self, job, omp_get_thread_num(), &own_error);
    if (status == TP_OK && !jobs->progress.show) continue;  // short jobs would queue here
#pragma omp critical(tp_jobs)
    {
      if (status != TP_OK && failure == TP_OK) {
        *error = own_error;
        failure = status;
      }
      // The other ranks are taken to keep pace.
      const int all_done = (int)((int64_t)++done * jobs->count / share.count);
      tp_progress_show(jobs->progress, all_done, jobs->count);
    }
  }
  return tp_ranks_agree(jobs->ranks, (tp_status)failure, error);
}
