// The residual policy's task, for train/rl/arm_vec_env.h: follow a pooled plan with no other
// feedback.
#ifndef TRAIN_RL_RESIDUAL_TASK_H_
#define TRAIN_RL_RESIDUAL_TASK_H_

#include "train/rl/arm_vec_env.h"
#include "train/rl/learner.h"

// The paper's, with the tracking and collision terms made to tell millimetres apart.
tp_rewards tp_fine_rewards(void);

// `robot` must outlive the arms, whose pool must have plans.
tp_arm_task tp_residual_task(const tp_robot *robot, tp_rewards rewards);

// The defaults of `thread train residual`.
enum { TP_RESIDUAL_ARMS = 32, TP_RESIDUAL_SCENES = 256 };
tp_learning_settings tp_residual_learning(void);
tp_policy_shape tp_residual_shape(void);

// Sets the policy's means and deviations to the sizes that matter in each observation.
void tp_residual_scale(tp_policy *policy);

#endif
