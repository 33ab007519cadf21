#include "train/rollout.h"

#include "envs/scan.h"
#include "envs/sim.h"
#include "train/expert.h"

static bool uses_expert(const tp_rollout *rollout) {
  return rollout->agent && rollout->agent->traits.source == TP_SOURCE_EXPERT;
}

static tp_status drive(const tp_rollout *rollout, tp_sim *sim, const tp_cloud *cloud,
                       tp_episode *episode, tp_outcome *outcome, tp_error *error) {
  tp_control control = {
      .robot = rollout->robot,
      .driver = tp_sim_driver(sim),
      .actuation = tp_rest_shape_actuation(),
      .agent = rollout->agent,
      .cloud = cloud,
      .goal = rollout->scene->goal,
      .direction = rollout->scene->direction,
      .seed = rollout->seed,
      .looks = rollout->looks,
      .plan = rollout->plan,
      .open_loop = rollout->open_loop,
      .most_steps = TP_EPISODE_STEPS + (rollout->plan ? rollout->plan->frame_count : 0),
      .sim = sim,
      .truth = tp_sim_truth};
  tp_plan expert_plan = {0};
  tp_status status = TP_OK;
  *outcome = (tp_outcome){.report = {.goal_error = NAN, .sample_error = NAN}};
  if (uses_expert(rollout)) {
    control.plan = &expert_plan;
    status = tp_expert_plan(rollout->robot, rollout->scene, rollout->seed, &expert_plan, error);
  }
  if (status == TP_OK) status = tp_control_run(&control, episode, &outcome->report, error);
  tp_plan_free(&expert_plan);
  outcome->score = tp_sim_score(sim);
  outcome->cut_short = status == TP_UNSAFE || outcome->score.diverged;
  if (outcome->cut_short) {
    outcome->cause = *error;
    outcome->score.success = false;
  }
  episode->success = outcome->score.success;
  episode->collision = outcome->score.collision;
  episode->tip_distance = outcome->score.tip_distance;
  return outcome->cut_short ? TP_OK : status;
}

tp_status tp_roll_out(const tp_rollout *rollout, tp_episode *episode, tp_outcome *outcome,
                      tp_error *error) {
  tp_cloud scan = {0};
  tp_sim *sim = NULL;
  tp_status status = TP_OK;
  if (rollout->agent && !uses_expert(rollout) && !rollout->cloud) {
    status = tp_scene_scan(rollout->scene, rollout->seed, &scan, error);
  }
  if (status == TP_OK)
    status = tp_sim_open(rollout->robot, rollout->scene, rollout->seed, &sim, error);
  if (status == TP_OK) {
    status = drive(rollout, sim, rollout->cloud ? rollout->cloud : &scan, episode, outcome, error);
  }
  tp_sim_close(sim);
  tp_cloud_free(&scan);
  return status;
}
