// Many simulated arms that step on all of a back end's threads, as environments for the learner.
// A task says what an action means and what is observed. Ranks share the arms, and each
// learns what became of all of them. Results depend on neither the threads nor the ranks.
#ifndef TRAIN_RL_ARM_VEC_ENV_H_
#define TRAIN_RL_ARM_VEC_ENV_H_

#include "core/robot/arm.h"
#include "core/sensor/cloud.h"
#include "threadplan/driver.h"
#include "train/rl/scene_pool.h"
#include "train/rl/vec_env.h"

enum { TP_MAX_ARMS = 4096 };

// One arm's episode, as its task may see it.
typedef struct {
  int number;  // from 0 to the number of arms - 1
  const tp_pooled_scene *pooled;
  int steps;            // taken so far
  const float *action;  // the latest, or NULL
  tp_state state;       // as sensed
} tp_sim_arm;

// In the back end's memory.
typedef struct {
  int count;
  const tp_raw_observation *raws;
  const tp_clearances *measured;
  const float *extras;  // [count, the task's extras]
} tp_arm_batch;

typedef struct {
  void *self;  // handed to each function
  int observations, actions;
  int extras;  // the floats, if any, that `describe` adds to a raw observation
  tp_rewards rewards;
  bool batched;  // the arms move as in batch_sim.h, and not in MuJoCo

  // These run for several arms at once, on the host. Whatever the task keeps of an episode must
  // follow from its scene and actions, since a resumed run replays them.
  void (*begin)(void *self, const tp_sim_arm *arm);  // or NULL
  tp_command (*command)(void *self, const tp_sim_arm *arm, const float *action);
  // After either of those. `raw` holds the sensed arm and the goal already. Returns whether the
  // episode goes on, which it never does past TP_EPISODE_TIME.
  bool (*describe)(void *self, const tp_sim_arm *arm, tp_raw_observation *raw, float *extras);

  // Runs the operations that write [count, observations].
  void (*observe)(void *self, tp_backend *backend, const tp_arm_batch *batch, float *observations);
} tp_arm_task;

typedef struct tp_arm_vec_env tp_arm_vec_env;

// The back end and the pool must outlive the arms. Close them even if this fails.
tp_status tp_arm_vec_env_open(tp_backend *backend, const tp_scene_pool *pool,
                              const tp_arm_task *task, int count, tp_arm_vec_env **made,
                              tp_error *error);
// Takes NULL too.
void tp_arm_vec_env_close(tp_arm_vec_env *arms);

// An episode that runs out is truncated, and one that a guard stops is terminated. The log gains
// the curriculum's stage, and the share of collisions and the mean tip distance since its last row.
const tp_vec_env *tp_arm_vec_env_batch(const tp_arm_vec_env *arms);
// Its `action` is NULL on the ranks that do not simulate it.
const tp_sim_arm *tp_arm_vec_env_at(const tp_arm_vec_env *arms, int number);
int tp_arm_vec_env_stage(const tp_arm_vec_env *arms);  // from 1
// The time inside MuJoCo since they were opened or restored: the mean over the threads.
double tp_arm_vec_env_engine_seconds(const tp_arm_vec_env *arms);

#endif
