// A batch of environments that step together: all that the learner knows of its task.
#ifndef TRAIN_RL_VEC_ENV_H_
#define TRAIN_RL_VEC_ENV_H_

#include "kernels/backend.h"

enum { TP_MAX_OWN_COLUMNS = 8 };

// Sums over episodes that have ended.
typedef struct {
  double episodes, reward, steps, successes;
} tp_episode_sums;

// What a step leads to.
typedef struct {
  float *observation;  // [count, observations], unscaled: what the next action answers
  float *reached;      // the same, but from before any reset
  float *reward;       // [count]
  int *ending;         // [count], each a tp_ending (kernels/rl/sac_replay.h)
} tp_env_outcome;

// More columns for the log, as "stage,collisions", or NULL. `report` gives a row's values, with NaN
// for none.
typedef struct {
  const char *columns;
  void *self;
  void (*report)(void *self, double values[TP_MAX_OWN_COLUMNS]);
} tp_env_log;

// Each has begun an episode by the time that the learner is opened.
typedef struct {
  void *self;  // handed to each function
  int count, observations, actions;

  tp_env_outcome outcome;  // in the back end's memory, where it stays

  // `actions` is [count, actions], within [-1, 1], in the back end's memory. An episode that ends
  // is added to `ended`, and its environment begins another.
  tp_status (*step)(void *self, const float *actions, tp_episode_sums *ended, tp_error *error);

  // All that later steps depend on, as `state_size` bytes on the host. `restore` also brings back
  // `observation`.
  size_t state_size;
  tp_status (*save)(void *self, void *state, tp_error *error);
  tp_status (*restore)(void *self, const void *state, tp_error *error);
  uint64_t fingerprint;  // a tp_fingerprint of their settings: a checkpoint with another is refused

  tp_env_log log;
} tp_vec_env;

// One environment, while one of the threads works on it.
typedef struct {
  int number, worker;
  void *state;  // a plain block of memory, which starts zeroed and is saved as it is
  tp_random *random;
} tp_env;

typedef struct {
  float reward;
  int ending;  // a tp_ending
  bool success;
} tp_env_step;

// `begin` and `step` run for several environments at once.
typedef struct {
  void *self;
  int count, observations, actions;
  size_t size;  // of an environment's state
  int threads;
  uint64_t seed, fingerprint;
  tp_status (*begin)(void *self, tp_env env, tp_error *error);
  tp_status (*step)(void *self, tp_env env, const float *action, tp_env_step *step,
                    tp_error *error);
  void (*observe)(const void *state, float *observation);

  // For a task that keeps its own state, and observes and pays on the back end in one batch.
  tp_ranks *ranks;  // that share the environments, or NULL
  // With all the actions, before each step.
  tp_status (*prepare)(void *self, const float *actions, tp_error *error);
  // In place of `observe`. After a step it has the host's endings, and gives the host the rewards.
  tp_status (*measure)(void *self, const tp_env_outcome *device, const tp_env_outcome *stepped,
                       tp_error *error);
  tp_status (*save)(void *self, void *state, tp_error *error);
  tp_status (*restore)(void *self, const void *state, tp_error *error);
} tp_env_task;

// Close them even if this fails.
tp_status tp_vec_env_open(tp_backend *backend, const tp_env_task *task, tp_vec_env *envs,
                          tp_error *error);
// Safe on zeroed ones.
void tp_vec_env_close(tp_vec_env *envs);
// For a task's own `restore` to set.
tp_episode_sums *tp_vec_env_under_way(const tp_vec_env *envs, int number);

#endif
