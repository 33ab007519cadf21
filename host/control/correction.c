#include "host/control/correction.h"

#include <string.h>

tp_raw_observation tp_observe_run(tp_controller *run) {
  const tp_raw_observation raw =
      tp_observe_arm(&run->control.robot->arm, &run->state, run->control.goal.point, TP_STEP_MOVED);
  tp_map *map = &run->supervisor.checker->map;
  for (int k = 0; k < TP_OBSERVED_POINTS; k++)
    tp_map_reveal(map, raw.points[k], raw.radii[k] + TP_MAX_CLEARANCE, false);
  tp_measure_clearances(&map->blocks.returns.index, &raw, &run->measured);
  return raw;
}

// `offset` and the tip's `miss` are in the policy's frame, and `unit` is what an action of 1 moves.
static void gain_experience(const tp_controller *run, const float *observation, tp_vec3 offset,
                            tp_vec3 miss, float unit) {
  tp_experience *experience = run->control.experience;
  const size_t width = (size_t)run->control.agent->residual.policy.shape.observations;
  if (!experience || experience->count == TP_MAX_EXPERIENCE) return;
  memcpy(experience->observations + width * experience->count, observation, width * sizeof(float));
  experience->actions[experience->count] = tp_scale(offset, 1 / unit);
  experience->errors[experience->count++] = tp_scale(miss, 1 / unit);
}

// Such a correction is meant to keep the arm on its plan, so it may use all the room down to the
// margin. With no map at hand it stays within the margin, which the plan's own check covers.
tp_status tp_correct_from_history(tp_controller *run, tp_error *error) {
  const tp_control *control = &run->control;
  const tp_residual *residual = &control->agent->residual;
  const tp_history *history = &run->history;
  if (!tp_is_due(run, residual->policy.robot.arm.period)) return TP_OK;
  tp_history_add(&run->history, &run->tracker, run->plan, run->frame, &run->state, run->offset);
  TP_TRY(tp_residual_act(residual, history->observation, &run->offset, error));
  run->offset = tp_rotate(&history->mount, run->offset);
  if (tp_checker_at_hand(run)) {
    run->offset = tp_residual_check(tp_checker_at_hand(run), &run->state, run->offset, 0);
  } else if (run->supervisor.checker && tp_norm(run->offset) > run->plan->margin) {
    run->offset = tp_scale(tp_unit(run->offset), run->plan->margin);
  }
  if (!control->experience) return TP_OK;
  const tp_vec3 miss = tp_sub(tp_backbone_tip(&run->control.robot->arm, run->state.backbone),
                              history->wanted_tip.origin);
  gain_experience(run, history->observation, tp_unrotate(&history->mount, run->offset),
                  tp_unrotate(&history->mount, miss), TP_MAX_OFFSET);
  return TP_OK;
}

// The filter goes on beside this policy, for the guards and for braking.
tp_status tp_command_by_policy(tp_controller *run, tp_error *error) {
  const tp_arm *arm = &run->control.robot->arm;
  const tp_channels channels = tp_channels_of(arm);
  const tp_reference reference = tp_tracker_reference(&run->tracker, run->plan);
  const tp_frame reading = tp_tip_observer_reading(run->tip_observer);
  tp_preview preview;
  tp_recurrent_action action;
  float miss[TP_MISS_VALUES], values[TP_SHORT_CHANNELS];
  tp_preview_at(arm, run->control.tip_sensor, &reference, (float)run->frame, &preview);
  tp_preview_miss(&preview, &reading, miss);
  tp_recurrent_observe(&run->recurrent, &preview, arm->period, miss);
  TP_TRY(tp_residual_run(&run->control.agent->residual, (const float *)&run->recurrent.seen,
                         (float *)&action, error));
  tp_recurrent_act(&run->recurrent, &preview, &action, values);
  for (int i = 0; i < channels.count; i++)
    run->tracker.rest_shape[channels.at[i] - arm->joint_count] = values[i];
  run->tracker.is_given = true;
  return TP_OK;
}

tp_status tp_correct_as_paper(tp_controller *run, tp_raw_observation *raw, tp_error *error) {
  const tp_agent *agent = run->control.agent;
  if (!agent->traits.residual || tp_policy_remembers(run) || tp_policy_recurs(run) ||
      !tp_is_due(run, agent->residual.policy.robot.arm.period))
    return TP_OK;
  float observation[TP_RESIDUAL_OBSERVATIONS] = {0};
  tp_residual_aim(&run->control.robot->arm, run->plan, run->frame, raw);
  raw->effort = run->offset;
  tp_observe_element(&(tp_observe_args){1, raw, &run->measured, observation}, 0);
  TP_TRY(tp_residual_act(&agent->residual, observation, &run->offset, error));
  if (run->tracker.feedback) run->offset = tp_scale(run->offset, TP_RESIDUAL_BESIDE_FEEDBACK);
  if (!tp_planner_settings_of(agent->planner)->unchecked)
    run->offset = tp_residual_check(run->supervisor.checker, &run->state, run->offset, TP_COMFORT);
  gain_experience(run, observation, run->offset,
                  tp_sub(raw->points[TP_OBSERVED_TIP], raw->planned[TP_OBSERVED_TIP]),
                  TP_MAX_OFFSET * TP_RESIDUAL_BESIDE_FEEDBACK);
  return TP_OK;
}
