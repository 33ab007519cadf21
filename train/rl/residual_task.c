#include "train/rl/residual_task.h"

#include "host/control/tracker.h"
#include "host/policy/residual.h"

tp_rewards tp_fine_rewards(void) {
  tp_rewards rewards = tp_paper_rewards();
  rewards.track = 1;
  rewards.track_sharpness = 30000;
  rewards.collision = 20;
  rewards.smooth /= TP_MAX_OFFSET * TP_MAX_OFFSET;
  rewards.bonus = 1;
  return rewards;
}

static tp_command command(void *self, const tp_sim_arm *arm, const float *action) {
  const tp_robot *robot = self;
  tp_tracker tracker = {.arm = &robot->arm, .actuation = tp_rest_shape_actuation()};
  return tp_tracker_step(&tracker, &arm->pooled->plan, arm->steps, &arm->state,
                         tp_residual_offset(action));
}

// NOLINTNEXTLINE(readability-non-const-parameter): other tasks write their extras
static bool describe(void *self, const tp_sim_arm *arm, tp_raw_observation *raw, float *extras) {
  (void)extras;
  const tp_robot *robot = self;
  tp_residual_aim(&robot->arm, &arm->pooled->plan, arm->steps, raw);
  if (arm->action) raw->effort = tp_residual_offset(arm->action);
  return !tp_tracker_finished(&robot->arm, &arm->pooled->plan, arm->steps);
}

static void observe(void *self, tp_backend *backend, const tp_arm_batch *batch,
                    float *observations) {
  (void)self;
  TP_RUN(backend, observe, .count = batch->count, .raws = batch->raws, .measured = batch->measured,
         .observations = observations);
}

tp_arm_task tp_residual_task(const tp_robot *robot, tp_rewards rewards) {
  return (tp_arm_task){.self = (void *)robot,
                       .observations = TP_RESIDUAL_OBSERVATIONS,
                       .actions = TP_RESIDUAL_ACTIONS,
                       .rewards = rewards,
                       .command = command,
                       .describe = describe,
                       .observe = observe};
}

tp_learning_settings tp_residual_learning(void) {
  tp_learning_settings settings = tp_learning_defaults();
  settings.updates = 4;
  settings.warm_up = 5000;
  settings.sac.discount = 0.8F;  // a correction has done its work within a few steps
  settings.sac.learning_rate = settings.sac.actor_learning_rate = 1e-3F;
  settings.sac.polyak = 0.02F;
  settings.sac.temperature = 0.1F;
  settings.sac.averaging = 0.999F;
  settings.sac.target_entropy = -1.5F;
  return settings;
}

tp_policy_shape tp_residual_shape(void) {
  return (tp_policy_shape){TP_RESIDUAL_OBSERVATIONS, TP_RESIDUAL_ACTIONS, {64, 64}};
}

void tp_residual_scale(tp_policy *policy) {
  for (int i = TP_SEES_TIP_ERROR; i < TP_SEES_GOAL; i++) policy->deviation[i] = 0.005F;
  for (int i = TP_SEES_GOAL; i < TP_SEES_CLEARANCES; i++) policy->deviation[i] = 0.03F;
  policy->deviation[TP_SEES_GOAL] = 0.05F;
  for (int i = TP_SEES_CLEARANCES; i < TP_SEES_PHASE; i++) {
    policy->mean[i] = TP_MAX_CLEARANCE / 2;
    policy->deviation[i] = TP_MAX_CLEARANCE / 4;
  }
  for (int i = TP_SEES_PHASE; i < TP_RESIDUAL_OBSERVATIONS; i++) {
    policy->mean[i] = policy->deviation[i] = 0.5F;
  }
}
