#include "eval/rollout.h"

#include "core/robot/kinematics.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/sim.h"
#include "train/data/expert.h"

static bool uses_expert(const tp_rollout *rollout) {
  return rollout->agent && rollout->agent->traits.source == TP_SOURCE_EXPERT;
}

tp_tracking_error tp_tracking_error_of(const tp_arm *arm, const tp_episode *episode) {
  if (episode->plan_count == 0 || episode->frame_count < 2) return (tp_tracking_error){NAN, NAN};
  float squares = 0, worst = 0;
  for (int frame = 1, plan = 0; frame < episode->frame_count; frame++) {
    float config[TP_MAX_DOF] = {0};
    while (plan + 1 < episode->plan_count && episode->plan_starts[plan + 1] <= frame) plan++;
    tp_plan_at(&episode->plans[plan], arm->dof, (float)(frame - episode->plan_starts[plan]),
               config);
    const float miss =
        tp_distance(tp_backbone_tip(arm, episode->states[frame].backbone), tp_tip_at(arm, config));
    squares += miss * miss;
    worst = tp_max(worst, miss);
  }
  return (tp_tracking_error){sqrtf(squares / (float)(episode->frame_count - 1)), worst};
}

// The goal is judged where the arm arrived, and its return where it ended.
static void score_withdrawal(const tp_rollout *rollout, const tp_episode *episode,
                             tp_outcome *outcome) {
  const tp_arm *arm = &rollout->robot->arm;
  const tp_vec3 arrived = tp_backbone_tip(arm, episode->states[episode->arrival].backbone);
  const tp_vec3 first = tp_backbone_tip(arm, episode->states->backbone);
  const tp_vec3 last = tp_backbone_tip(arm, episode->states[episode->frame_count - 1].backbone);
  outcome->score.tip_distance = tp_distance(arrived, rollout->scene->goal);
  outcome->score.success = outcome->score.tip_distance <= TP_SUCCESS_DISTANCE;
  outcome->withdrew = !outcome->cut_short && !outcome->score.collision &&
                      tp_distance(first, last) <= TP_SUCCESS_DISTANCE;
}

// `control` comes with the robot's side.
static tp_status drive(const tp_rollout *rollout, tp_control control, const tp_evidence *evidence,
                       tp_episode *episode, tp_outcome *outcome, tp_error *error) {
  control.agent = rollout->agent;
  control.evidence = evidence;
  control.goal = rollout->goal
                     ? *rollout->goal
                     : (tp_goal){rollout->scene->goal, .direction = rollout->scene->direction};
  control.seed = rollout->seed;
  control.looks = rollout->looks;
  control.withdraws = rollout->withdraws;
  control.plan = rollout->plan;
  control.open_loop = rollout->open_loop;
  control.time_limit = tp_scene_time_limit(rollout->scene) +
                       (rollout->plan ? rollout->plan->frame_count * control.robot->arm.period : 0);
  control.experience = rollout->experience;
  control.touch = &outcome->touch;
  control.camera_log = rollout->camera_log;
  tp_plan expert_plan = {0};
  tp_status status = TP_OK;
  *outcome = (tp_outcome){.report = {.goal_error = NAN, .sample_error = NAN}};
  if (uses_expert(rollout)) {
    control.plan = &expert_plan;
    status = tp_expert_plan(rollout->robot, rollout->scene, rollout->seed, &expert_plan, error);
  }
  if (status == TP_OK) status = tp_control_run(&control, episode, &outcome->report, error);
  tp_plan_free(&expert_plan);
  outcome->score = tp_sim_score(control.sim);
  outcome->cut_short = status == TP_UNSAFE || (status == TP_DEVICE && episode->frame_count > 0) ||
                       outcome->score.diverged;
  if (outcome->cut_short) {
    outcome->cause = *error;
    outcome->score.success = false;
  }
  if (episode->arrival) score_withdrawal(rollout, episode, outcome);
  episode->success = outcome->score.success;
  episode->collision = outcome->score.collision;
  episode->tip_distance = outcome->score.tip_distance;
  return outcome->cut_short ? TP_OK : status;
}

static tp_status simulate(const tp_rollout *rollout, const tp_evidence *evidence,
                          tp_episode *episode, tp_outcome *outcome, tp_error *error) {
  tp_sim *sim = NULL;
  TP_TRY(tp_sim_open_under(rollout->dynamics, rollout->robot, rollout->scene, rollout->seed, &sim,
                           error));

  const tp_status status =
      drive(rollout, tp_simulated_control(rollout->robot, sim), evidence, episode, outcome, error);
  tp_sim_close(sim);
  return status;
}

static tp_status emulate(const tp_rollout *rollout, const tp_evidence *evidence,
                         tp_episode *episode, tp_outcome *outcome, tp_error *error) {
  tp_rig_session session = {*rollout->rig, rollout->robot, .model = rollout->calibration};
  const tp_emulation emulation = {&rollout->calibration->network.robot, rollout->scene,
                                  rollout->seed, .pressurised = true};
  tp_status status = tp_rig_session_open(&session, emulation, error);
  if (status == TP_OK)
    status = drive(rollout, tp_rig_session_control(&session), evidence, episode, outcome, error);
  tp_rig_session_close(&session);
  return status;
}

tp_status tp_roll_out(const tp_rollout *rollout, tp_episode *episode, tp_outcome *outcome,
                      tp_error *error) {
  tp_evidence scan = {0};
  tp_status status = TP_OK;
  if (rollout->agent && !uses_expert(rollout) && !rollout->evidence) {
    status = tp_scene_scan(rollout->scene, rollout->seed, &scan.cloud, error);
  }
  if (status == TP_OK) {
    status = (rollout->rig ? emulate : simulate)(
        rollout, rollout->evidence ? rollout->evidence : &scan, episode, outcome, error);
  }
  tp_evidence_free(&scan);
  return status;
}
