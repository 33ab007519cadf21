// Insertion into one clip: the task that the policies learn, and their test.
#ifndef CABLE_SKILLS_INSERTION_H_
#define CABLE_SKILLS_INSERTION_H_

#include "cable/perception/eyes.h"
#include "cable/sim/simulator.h"
#include "cable/skills/skills.h"
#include "train/rl/learner.h"
#include "train/rl/vec_env.h"

enum { TP_INSERTION_STEPS = 6 };

typedef struct {
  bool success;
  float length;  // m, see tp_is_engaged
  int steps;
} tp_insertion_result;

// Tries one policy in a scene that suits another, from the simulator's images.
tp_status tp_insertion_try(tp_board_simulator *simulator, tp_eyes *eyes, const tp_skills *skills,
                           tp_skill scene, tp_skill policy, uint64_t seed,
                           tp_insertion_result *result, tp_error *error);

// One episode of the task, as plain data. To save time it takes no images: what it senses is the
// truth, with the errors that perception makes.
typedef struct {
  tp_skill skill;
  tp_board_simulator simulator;
  tp_board sensed;
  int clip, steps;
} tp_insertion;

tp_status tp_insertion_begin(tp_insertion *task, tp_skill skill, tp_random *random,
                             tp_error *error);
tp_status tp_insertion_step(tp_insertion *task, const float *action, tp_random *random,
                            tp_env_step *taken, tp_error *error);

tp_learning_settings tp_insertion_learning(void);

// Starts zeroed, and must not move.
typedef struct {
  tp_skill skill;
  tp_vec_env envs;
} tp_insertion_task;

// Close it even if this fails.
tp_status tp_insertion_task_open(tp_backend *backend, tp_skill skill, uint64_t seed,
                                 tp_insertion_task *task, tp_error *error);
void tp_insertion_task_close(tp_insertion_task *task);

#endif
