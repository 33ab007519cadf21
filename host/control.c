#include "host/control.h"

#include <stdlib.h>
#include <string.h>

#include "core/frames.h"
#include "host/course.h"
#include "host/probe.h"
#include "host/replan.h"
#include "infer/limits.h"

enum { REPLAN_PERIOD = 32, LOOK_PERIOD = 4 };

// The policy has learnt to remove the whole error by itself. Beside feedback, which does so too,
// its full corrections would overshoot.
static const float kResidualBesideFeedback = 0.5F;

// The arm is stopped when it strays this far from its plan.
static const float kMostJointError = 0.02F;  // rad or m
static const float kMostTipError = 0.03F;    // m; with feedback only

typedef struct {
  const tp_control *control;
  tp_episode *episode;
  tp_tracker tracker;
  tp_state state;
  tp_course course;
  const tp_plan *plan;  // its plan, or the given one
  int frame;            // of the plan, at which the state should be
  tp_reading reading;
  tp_vec3 offset;  // the latest residual correction, m
} loop;

// Records the rest of the plan that is now followed.
static tp_status record_plan(loop *run, tp_error *error) {
  tp_episode *episode = run->episode;
  const size_t dof = (size_t)run->control->robot->arm.dof;
  const int first = run->frame > 0 ? run->frame : 0;
  tp_plan rest = *run->plan;
  rest.frame_count -= first;
  const size_t bytes = (size_t)rest.frame_count * dof * sizeof(float);
  rest.configs = malloc(bytes);
  if (!rest.configs) return TP_NO_MEMORY(error);
  memcpy(rest.configs, run->plan->configs + (size_t)first * dof, bytes);
  episode->plan_starts[episode->plan_count] = episode->frame_count - 1 + first - run->frame;
  episode->plans[episode->plan_count++] = rest;
  return TP_OK;
}

static tp_status sense(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  TP_TRY(control->driver.read(control->driver.self, &run->state, error));
  float sum = 0;
  for (int j = 0; j < control->robot->arm.joint_count; j++) sum += run->state.joints[j];
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) sum += tp_norm(run->state.backbone[k]);
  if (!isfinite(sum)) {
    return TP_FAIL(error, TP_DEVICE, "device_failed",
                   "the robot reported a state that is not finite");
  }
  tp_state *recorded = &run->episode->states[run->episode->frame_count++];
  *recorded = run->state;
  if (control->truth) control->truth(control->driver.self, recorded);
  return TP_OK;
}

// A baseline's policy has no plan to follow, to renew or to be guarded by.
static tp_status react(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  tp_reactive *reactive = &control->agent->reactive;
  TP_TRY(tp_reactive_begin(reactive, control->cloud, control->goal, &run->state, error));
  for (int step = 0; step < control->most_steps; step++) {
    if (tp_reactive_done(reactive, &run->state)) break;
    tp_command *command = &run->episode->commands[step];
    TP_TRY(tp_reactive_step(reactive, &run->state, control->actuation, command, error));
    TP_TRY(control->driver.send(control->driver.self, command, error));
    TP_TRY(sense(run, error));
  }
  return TP_OK;
}

static tp_status begin_given_plan(loop *run, tp_error *error) {
  run->plan = run->control->plan;
  run->frame = -TP_SETTLING_STEPS;  // it does not allow for the sag at its start
  run->tracker.feedback = !run->control->open_loop;
  return tp_check_motion_limits(run->control->robot, run->plan->configs, run->plan->frame_count,
                                error);
}

static tp_status begin_own_plan(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  float start[TP_MAX_DOF];
  tp_estimate_config(&control->robot->arm, &run->state, start);
  tp_planner *planner = control->agent->planner;
  run->course = (tp_course){.planner = planner,
                            .lookout = {control->driver, *control->cloud, false},
                            .goal = {control->goal, control->direction},
                            .seed = control->seed,
                            .report = run->course.report};
  if (!control->looks || tp_planner_settings_of(planner)->kind == TP_PLANNER_PAPER)
    run->course.lookout.driver.look = NULL;
  run->plan = &run->course.plan;
  run->tracker.feedback = control->agent->traits.feedback;
  return tp_course_begin(&run->course, start, error);
}

static tp_status guard(const loop *run, tp_error *error) {
  const tp_robot *robot = run->control->robot;
  float wanted[TP_MAX_DOF] = {0};
  tp_plan_at(run->plan, robot->arm.dof, (float)run->frame, wanted);
  for (int j = 0; j < robot->arm.joint_count; j++) {
    if (fabsf(run->state.joints[j] - wanted[j]) <= kMostJointError) continue;
    return TP_FAIL(error, TP_UNSAFE, "off_plan",
                   "stopped: joint %s is at %.3f and its plan at %.3f", robot->joint_names[j],
                   run->state.joints[j], wanted[j]);
  }
  if (!run->tracker.feedback || run->frame < 0) return TP_OK;
  tp_pose pose;
  tp_pose_arm(&robot->arm, wanted, &pose);
  const float miss =
      tp_distance(run->state.backbone[TP_BACKBONE_POINTS - 1], tp_pose_tip(&robot->arm, &pose));
  if (miss <= kMostTipError) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "off_plan",
                 "stopped: the tip is %.0f mm off its plan, so something may be in its way",
                 1000 * miss);
}

// With feedback the arm is on its plan, and what seems otherwise is noise.
static void measure_drift(const loop *run, float *drift) {
  const tp_arm *arm = &run->control->robot->arm;
  if (run->tracker.feedback) return;
  float planned[TP_MAX_DOF] = {0};
  tp_plan_at(run->plan, arm->dof, (float)run->frame, planned);
  tp_estimate_config(arm, &run->state, drift);
  for (int i = 0; i < arm->dof; i++) drift[i] -= planned[i];
}

static tp_status replan_if_due(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  const int kept = run->frame + tp_tracker_horizon(&control->robot->arm);
  if (run->reading.threaded || run->frame == 0 || run->frame % REPLAN_PERIOD != 0 ||
      kept >= run->plan->frame_count || run->course.aim != TP_COURSE_GOAL) {
    return TP_OK;
  }
  tp_plan renewed = {0};
  tp_replan_request request = {
      .current = run->plan, .kept = kept, .seed = control->seed + (uint64_t)run->frame};
  measure_drift(run, request.drift);
  const tp_status status = tp_replan(control->agent->planner, &request, &renewed, error);
  tp_plan_free(status == TP_OK ? &run->course.plan : &renewed);
  if (status != TP_OK) return status == TP_UNSAFE ? TP_OK : status;
  run->course.plan = renewed;
  return record_plan(run, error);
}

// Looks and replans if that is due, and finds the residual offset, as far as the method does each.
static tp_status adapt(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  const tp_agent *agent = control->agent;
  const tp_arm *arm = &control->robot->arm;
  const tp_checker *checker = tp_planner_checker(agent->planner);
  bool renewed = false;
  if (run->frame % LOOK_PERIOD == 0)
    TP_TRY(tp_course_watch(&run->course, run->frame, &renewed, error));
  if (renewed) TP_TRY(record_plan(run, error));
  tp_probe probe = tp_probe_of(arm, &run->state, control->goal, TP_PROBE_MOVED);
  tp_probe_survey(&checker->world.host.seen, &probe, &run->reading);
  if (agent->traits.replans && !renewed) TP_TRY(replan_if_due(run, error));
  if (!agent->traits.residual) return TP_OK;
  tp_residual_aim(arm, run->plan, run->frame, &probe);
  probe.effort = run->offset;
  TP_TRY(tp_residual_act(&agent->residual, &probe, &run->reading, &run->offset, error));
  if (run->tracker.feedback) run->offset = tp_scale(run->offset, kResidualBesideFeedback);
  if (!tp_planner_settings_of(agent->planner)->unchecked) {
    run->offset = tp_residual_check(checker, &run->state, run->offset);
  }
  return TP_OK;
}

static tp_status take_next_plan(loop *run, bool *more, tp_error *error) {
  TP_TRY(tp_course_continue(&run->course, more, error));
  if (!*more) return TP_OK;
  run->frame = 0;
  return record_plan(run, error);
}

static tp_status drive(loop *run, tp_error *error) {
  const tp_control *control = run->control;
  tp_episode *episode = run->episode;
  const size_t steps = (size_t)control->most_steps;
  episode->states = calloc(steps + 1, sizeof *episode->states);
  episode->commands = calloc(steps + 1, sizeof *episode->commands);
  episode->plans = calloc(steps + 2, sizeof *episode->plans);
  episode->plan_starts = calloc(steps + 2, sizeof *episode->plan_starts);
  if (!episode->states || !episode->commands || !episode->plans || !episode->plan_starts) {
    return TP_NO_MEMORY(error);
  }
  TP_TRY(sense(run, error));
  if (!control->plan && control->agent->traits.source == TP_SOURCE_POLICY) return react(run, error);
  TP_TRY(control->plan ? begin_given_plan(run, error) : begin_own_plan(run, error));
  TP_TRY(record_plan(run, error));
  for (int step = 0; step < control->most_steps; step++) {
    bool more = true;
    if (tp_tracker_finished(run->plan, run->frame)) TP_TRY(take_next_plan(run, &more, error));
    if (!more) break;
    TP_TRY(guard(run, error));
    if (!control->plan) TP_TRY(adapt(run, error));
    episode->commands[step] =
        tp_tracker_step(&run->tracker, run->plan, run->frame, &run->state, run->offset);
    TP_TRY(control->driver.send(control->driver.self, &episode->commands[step], error));
    run->frame++;
    TP_TRY(sense(run, error));
  }
  return TP_OK;
}

tp_status tp_control_run(const tp_control *control, tp_episode *episode, tp_plan_report *report,
                         tp_error *error) {
  loop run = {.control = control,
              .episode = episode,
              .tracker = {.arm = &control->robot->arm, .actuation = control->actuation}};
  episode->goal = control->goal;
  run.course.report = (tp_plan_report){.goal_error = NAN, .sample_error = NAN};
  const tp_status status = drive(&run, error);
  control->driver.stop(control->driver.self);
  *report = run.course.report;
  tp_course_free(&run.course);
  return status;
}
