#include "train/rl/adaptation.h"

#include <stdlib.h>

#include "train/common/fit_mlp.h"

enum { MIN_STEPS = 20, HINDSIGHT_STEPS = 4 };
static const float kLearningRate = 1e-4F;
// What is kept of an action on a rig, so that a bias which changes nothing fades. Feedback hides
// most of a steady one of the paper's policy.
static const float kKept = 0.9F, kKeptOfPapers = 0.3F;
// The share of a correction that shows at each later step.
static const float kResponse[HINDSIGHT_STEPS] = {0.15F, 0.4F, 0.3F, 0.15F};
static const float kGreatestAction = 0.9F;

// The action that `step` should have had. Its effect is taken to begin `delay` steps after the
// next, and the share `kept` of it is built on.
static tp_vec3 hindsight_action(const tp_experience *experience, int step, int delay, float kept) {
  tp_vec3 action = tp_scale(experience->actions[step], kept);
  for (int i = 0; i < HINDSIGHT_STEPS; i++)
    action = tp_along(action, experience->errors[step + 1 + delay + i], -kResponse[i]);
  return tp_scale(action, kGreatestAction / tp_max(tp_norm(action), kGreatestAction));
}

tp_status tp_adapt_residual(const tp_experience *experience, const tp_robot *robot, float lag,
                            uint64_t seed, tp_policy *policy, tp_error *error) {
  // A rig's feedback does not hasten the lag, as the simulator's does.
  const int delay = (int)(lag / policy->robot.arm.period / 2);
  const float kept = policy->shape.observations == TP_HISTORY_OBSERVATIONS ? kKept : kKeptOfPapers;
  const int count = experience->count - delay - HINDSIGHT_STEPS;
  if (count < MIN_STEPS) return TP_REJECT(error, "the episode is too short to adapt from");
  tp_vec3 *samples = malloc((size_t)count * sizeof *samples);
  if (!samples) return TP_NO_MEMORY(error);
  for (int step = 0; step < count; step++)
    samples[step] = hindsight_action(experience, step, delay, kept);
  const tp_regression task = {
      count, experience->observations, &samples->x, TP_ADAPTING_UPDATES, kLearningRate, seed};
  const tp_status status = tp_regress(&task, policy, error);
  free(samples);
  TP_TRY(status);
  tp_policy_set_fact(policy, "online_updates",
                     tp_policy_fact(policy, "online_updates", 0) + TP_ADAPTING_UPDATES);
  const double period = policy->robot.arm.period;  // at which it acts, on any rig
  tp_robot_free(&policy->robot);
  TP_TRY(tp_robot_parse(robot->description, robot->rigid_model, &policy->robot, error));
  policy->robot.arm.period = period;
  return TP_OK;
}
