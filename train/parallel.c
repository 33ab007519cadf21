#include "train/parallel.h"

#include <omp.h>
#include <stdatomic.h>

tp_status tp_jobs_run(const tp_jobs *jobs, tp_error *error) {
  atomic_int failure = TP_OK;
  int done = 0;
#pragma omp parallel for schedule(dynamic) num_threads(jobs->threads)
  for (int job = 0; job < jobs->count; job++) {
    if (failure != TP_OK) continue;
    tp_error own_error;
    const tp_status status = jobs->run(jobs->self, job, omp_get_thread_num(), &own_error);
#pragma omp critical(tp_jobs)
    {
      if (status != TP_OK && failure == TP_OK) {
        *error = own_error;
        failure = status;
      }
      if (jobs->watcher.report) jobs->watcher.report(jobs->watcher.self, ++done);
    }
  }
  return (tp_status)failure;
}
