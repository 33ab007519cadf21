// Jobs on all threads, each of which has a back end and an agent of its own.
#ifndef TRAIN_COMMON_AGENT_JOBS_H_
#define TRAIN_COMMON_AGENT_JOBS_H_

#include "host/control/agent.h"
#include "train/common/thread_pool.h"

// A zeroed one is empty. On a GPU each agent's back end is a stream of its own.
typedef struct {
  tp_agent *agents;  // one for each thread, opened at its first job
  int count;
} tp_agent_pool;

void tp_agent_pool_close(tp_agent_pool *pool);

typedef struct {
  tp_jobs jobs;  // but for its `run`
  tp_status (*run)(void *self, int job, tp_agent *agent, tp_error *error);
  const tp_robot *robot;
  tp_agent_settings agent;
  tp_device device;
  bool one_at_a_time;  // and each on all the threads, as for a timing
  // Keeps the agents for later jobs with the same settings; or NULL.
  tp_agent_pool *kept;
} tp_agent_jobs;

tp_status tp_agent_jobs_run(const tp_agent_jobs *jobs, tp_error *error);

#endif
