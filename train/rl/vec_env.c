#include "train/rl/vec_env.h"

#include <stdlib.h>
#include <string.h>

#include "train/common/thread_pool.h"

// The task's own state of the environment follows it.
typedef struct {
  tp_random random;
  tp_episode_sums under_way, ended;  // the second at the latest step
} env_header;

typedef struct {
  tp_backend *backend;
  tp_env_task task;
  size_t stride;
  char *rows;
  float *actions;
  tp_env_outcome host, device;
  tp_pool host_memory, memory;
} batch;

static env_header *header_of(const batch *all, int env) {
  return (env_header *)(all->rows + env * all->stride);
}

static tp_status publish(batch *all, bool stepped, tp_error *error) {
  tp_backend *backend = all->backend;
  const tp_env_task *task = &all->task;
  const size_t column = (size_t)task->count * sizeof(float), table = task->observations * column;
  backend->ops->upload(backend, all->device.ending, all->host.ending, task->count * sizeof(int));
  if (task->measure)
    return task->measure(task->self, &all->device, stepped ? &all->host : NULL, error);
  for (int i = 0; i < task->count; i++)
    task->observe(header_of(all, i) + 1, all->host.observation + i * task->observations);
  backend->ops->upload(backend, all->device.observation, all->host.observation, table);
  backend->ops->upload(backend, all->device.reached, all->host.reached, table);
  backend->ops->upload(backend, all->device.reward, all->host.reward, column);
  return TP_OK;
}

static tp_status begin_one(void *self, int env, int worker, tp_error *error) {
  const batch *all = self;
  env_header *own = header_of(all, env);
  own->under_way = (tp_episode_sums){.episodes = 1};
  return all->task.begin(all->task.self, (tp_env){env, worker, own + 1, &own->random}, error);
}

// The next episode begins in the same job, so that no thread waits while another opens it.
static tp_status step_one(void *self, int env, int worker, tp_error *error) {
  const batch *all = self;
  const tp_env_task *task = &all->task;
  env_header *own = header_of(all, env);
  tp_env_step taken = {0};
  TP_TRY(task->step(task->self, (tp_env){env, worker, own + 1, &own->random},
                    all->actions + env * task->actions, &taken, error));
  if (task->observe) task->observe(own + 1, all->host.reached + env * task->observations);
  all->host.reward[env] = taken.reward;
  all->host.ending[env] = taken.ending;
  own->under_way.steps++;
  own->under_way.successes = taken.success;
  own->ended = taken.ending == TP_GOES_ON ? (tp_episode_sums){0} : own->under_way;
  return taken.ending == TP_GOES_ON ? TP_OK : begin_one(self, env, worker, error);
}

static tp_status run_all(batch *all, tp_status (*run)(void *, int, int, tp_error *),
                         tp_error *error) {
  const tp_env_task *task = &all->task;
  TP_TRY(
      tp_jobs_run(&(tp_jobs){task->count, task->threads, all, run, .ranks = task->ranks}, error));
  tp_ranks_merge(task->ranks, all->rows, task->count, all->stride);
  tp_ranks_merge(task->ranks, all->host.ending, task->count, sizeof(int));
  return publish(all, run == step_one, error);
}

static tp_status step(void *self, const float *actions, tp_episode_sums *ended, tp_error *error) {
  batch *all = self;
  const tp_env_task *task = &all->task;
  all->backend->ops->download(all->backend, all->actions, actions,
                              sizeof(float) * task->count * task->actions);
  TP_TRY(all->backend->ops->finish(all->backend, error));
  if (task->prepare) TP_TRY(task->prepare(task->self, all->actions, error));
  TP_TRY(run_all(all, step_one, error));
  for (int env = 0; env < task->count; env++) {
    env_header *own = header_of(all, env);
    (own->ended.episodes > 0 ? &own->ended : &own->under_way)->reward += all->host.reward[env];
    *ended =
        (tp_episode_sums){ended->episodes + own->ended.episodes, ended->reward + own->ended.reward,
                          ended->steps + own->ended.steps, ended->successes + own->ended.successes};
  }
  return TP_OK;
}

static tp_status save(void *self, void *state, tp_error *error) {
  const batch *all = self;
  if (all->task.save) return all->task.save(all->task.self, state, error);
  memcpy(state, all->rows, all->task.count * all->stride);
  return TP_OK;
}

static tp_status restore(void *self, const void *state, tp_error *error) {
  batch *all = self;
  if (all->task.restore) return all->task.restore(all->task.self, state, error);
  memcpy(all->rows, state, all->task.count * all->stride);
  return publish(all, false, error);
}

static tp_env_outcome take_outcome(tp_pool *memory, const tp_env_task *task) {
  const size_t row = task->observations * sizeof(float);
  return (tp_env_outcome){tp_pool_take(memory, task->count, row),
                          tp_pool_take(memory, task->count, row),
                          tp_pool_take(memory, task->count, sizeof(float)),
                          tp_pool_take(memory, task->count, sizeof(int))};
}

tp_status tp_vec_env_open(tp_backend *backend, const tp_env_task *task, tp_vec_env *envs,
                          tp_error *error) {
  batch *all = envs->self = malloc(sizeof *all);
  if (!all) return TP_NO_MEMORY(error);
  const size_t headers = 2 + task->size / sizeof(env_header);  // whole ones, for the alignment
  *all = (batch){backend, *task, headers * sizeof(env_header), .memory.backend = backend};
  all->rows = tp_pool_take(&all->host_memory, task->count, all->stride);
  all->actions = tp_pool_take(&all->host_memory, task->count, task->actions * sizeof(float));
  all->host = take_outcome(&all->host_memory, task);
  all->device = take_outcome(&all->memory, task);
  *envs = (tp_vec_env){all,
                       task->count,
                       task->observations,
                       task->actions,
                       all->device,
                       step,
                       task->count * all->stride,
                       save,
                       restore,
                       .fingerprint = task->seed + task->fingerprint};
  TP_TRY(tp_pool_status(&all->host_memory, error));
  TP_TRY(tp_pool_status(&all->memory, error));
  for (int env = 0; env < task->count; env++)  // apart from the weights' streams
    header_of(all, env)->random = tp_random_stream(~task->seed, (uint64_t)env);
  return run_all(all, begin_one, error);
}

tp_episode_sums *tp_vec_env_under_way(const tp_vec_env *envs, int number) {
  return &header_of(envs->self, number)->under_way;
}

void tp_vec_env_close(tp_vec_env *envs) {
  batch *all = envs->self;
  if (!all) return;
  tp_pool_release(&all->memory);
  tp_pool_release(&all->host_memory);
  free(all);
}
