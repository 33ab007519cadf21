#include "train/common/agent_jobs.h"

#include <stdlib.h>

typedef struct {
  const tp_agent_jobs *given;
  tp_agent *agents;
} workers;

static void close_agent(tp_agent *agent) {
  tp_agent_close(agent);
  tp_backend_close(agent->backend);
  *agent = (tp_agent){0};
}

void tp_agent_pool_close(tp_agent_pool *pool) {
  for (int i = 0; i < pool->count; i++) close_agent(&pool->agents[i]);
  free(pool->agents);
  *pool = (tp_agent_pool){0};
}

static tp_status open_agent(const tp_agent_jobs *given, tp_agent *agent, tp_error *error) {
  tp_status status = TP_OK;
  TP_TRY(tp_backend_open(given->device, given->one_at_a_time ? given->jobs.threads : 1,
                         &agent->backend, error));
#pragma omp critical(tp_model_files)
  status = tp_agent_open(agent->backend, given->robot, &given->agent, agent, error);
  if (status != TP_OK) close_agent(agent);
  return status;
}

static tp_status run_job(void *self, int job, int worker, tp_error *error) {
  const tp_agent_jobs *given = ((workers *)self)->given;
  tp_agent *agent = &((workers *)self)->agents[worker];
  if (!agent->backend) TP_TRY(open_agent(given, agent, error));
  return given->run(given->jobs.self, job, agent, error);
}

tp_status tp_agent_jobs_run(const tp_agent_jobs *jobs, tp_error *error) {
  const int threads = jobs->one_at_a_time ? 1 : jobs->jobs.threads;
  tp_agent_pool own = {0}, *pool = jobs->kept ? jobs->kept : &own;
  if (pool->count < threads) {
    tp_agent_pool_close(pool);
    pool->agents = calloc((size_t)threads, sizeof *pool->agents);
    if (!pool->agents) return TP_NO_MEMORY(error);
    pool->count = threads;
  }
  const tp_status status =
      tp_jobs_run(&(tp_jobs){jobs->jobs.count, threads, &(workers){jobs, pool->agents}, run_job,
                             jobs->jobs.progress, jobs->jobs.ranks},
                  error);
  tp_agent_pool_close(&own);
  return status;
}
