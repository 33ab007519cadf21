#include "host/control/controller.h"

#include <stdlib.h>
#include <string.h>

#include "host/control/correction.h"
#include "host/control/departure.h"
#include "host/control/stray_guard.h"
#include "host/replan/replan.h"
#include "infer/check/limits.h"
#include "infer/planning/retime.h"

// s. The paper replans every 32 of its steps. A rig's replanning has the lead to finish in.
static const double kReplanPeriod = 1.6, kHardwareLead = 0.2;
// A real arm trails its commands, and must catch up before it is told to stop. s
static const double kHoldingTime = 0.1;
static const float kRecoilRadii = 3;         // of the tip, by which it backs off from a touch
static const double kOffsetHalfLife = 0.05;  // s, of a correction that cannot be checked
static const double kOffsetMemory = 0.5;     // s, by when feedback has taken up a steady correction

// With no rig file to say: ten times what the simulated arm strays by, and three readings missed.
static tp_rig_limits default_limits(const tp_arm *arm) {
  return (tp_rig_limits){.speed = 1,
                         .joint_error = 0.02F,
                         .tip_error = 0.03F,
                         .stale_after = tp_max(0.14F, 2.8F * (float)arm->period)};
}

static const tp_arm *arm_of(const tp_controller *run) {
  return &run->control.robot->arm;
}

static bool acts_by_policy(const tp_control *control) {
  return !control->plan && control->agent && control->agent->traits.source == TP_SOURCE_POLICY;
}

// Reads the state that the latest command led to, and records both.
static tp_status sense(tp_controller *run, tp_error *error) {
  const tp_control *control = &run->control;
  TP_TRY(control->driver.read(control->driver.self, &run->state, error));
  if (run->steps == 0) run->started = run->state.time;
  if (!run->episode) return TP_OK;
  tp_state recorded = run->state;
  if (control->truth) control->truth(control->sim, &recorded);
  recorded.time = run->state.time - run->started;
  TP_TRY(tp_episode_add_frame(run->episode, &run->command, &recorded, error));
  tp_camera_log_step(control->camera_log, run->episode->frame_count - 1);
  return control->journal ? tp_journal_frame(control->journal, &run->command, &recorded, error)
                          : TP_OK;
}

static tp_status send(tp_controller *run, tp_command command, tp_error *error) {
  run->command = command;
  run->steps++;
  const tp_status status = run->control.driver.send(run->control.driver.self, &command, error);
  run->deaf |= status == TP_DEVICE;
  return status;
}

static tp_status advance(tp_controller *run, tp_error *error) {
  TP_TRY(send(run, tp_tracker_step(&run->tracker, run->plan, run->frame, &run->state, run->offset),
              error));
  run->mean_offset =
      tp_lerp(run->mean_offset, run->offset, (float)(arm_of(run)->period / kOffsetMemory));
  run->frame++;
  return TP_OK;
}

// Records the rest of the plan that is now followed.
static tp_status record_plan(tp_controller *run, tp_error *error) {
  if (!run->episode || (run->control.teleop && !run->next)) return TP_OK;
  const int dof = arm_of(run)->dof, last = run->plan->frame_count - 1;
  const int first = run->frame < 0 ? 0 : run->frame < last ? run->frame : last;
  const int start = run->episode->frame_count - 1 + (run->frame < 0 ? -run->frame : 0);
  tp_plan rest = *run->plan;
  rest.frame_count -= first;
  rest.configs += (ptrdiff_t)first * dof;
  TP_TRY(tp_episode_add_plan(run->episode, &rest, dof, start, error));
  return run->control.journal ? tp_journal_plan(run->control.journal, &rest, start, error) : TP_OK;
}

static tp_status take_plan(tp_controller *run, const tp_plan *plan, const tp_plan *next,
                           tp_error *error) {
  run->plan = plan;
  run->next = next;
  // A given plan does not allow for the sag at its start, where no lead-in takes that up. With
  // neither a lead-in nor feedback, a rig's first command holds it where it is. A long arm's first
  // commands bend it far off, until its gains have been learnt, and so do those through a backlash.
  const tp_control *control = &run->control;
  const bool settles = run->steps == 0 && (control->plan || tp_tip_hides_shape(arm_of(run)) ||
                                           run->tracker.tip_observer);
  run->frame = control->hardware ? -control->open_loop : settles ? -tp_lead_steps(arm_of(run)) : 0;
  run->touch.count = 0;
  tp_tracker_begin(&run->tracker, plan, run->frame, &run->state);
  return record_plan(run, error);
}

// From rest. On a rig the plan is first confirmed, and the arm is led to its start.
static tp_status set_off(tp_controller *run, const tp_plan *plan, tp_error *error) {
  const tp_control *control = &run->control;
  tp_checker *checker = run->supervisor.checker;
  const bool leads_in = control->hardware && !control->open_loop && run->steps == 0;
  if (leads_in) {
    TP_TRY(tp_plan_lead_in(checker, &run->state, plan, &run->lead_in, error));
  } else if (control->plan) {
    const float slack = run->monitor.limits.tip_error;
    TP_TRY(checker ? tp_check_start(checker, &run->state, plan, slack, error)
                   : tp_require_start(control->robot, &run->state, plan, INFINITY, error));
  }
  // An advance is confirmed with the rest of its way, which it grows along.
  const tp_plan *whole = run->supervisor.way.configs ? &run->supervisor.way : plan;
  if (control->hardware)
    TP_TRY(tp_confirm_departure(control, whole, &run->corridor, &run->state, error));
  // The answer may have taken minutes, and waiting for the cameras leaves the reading old.
  if (run->supervisor.lookout.vision) {
    TP_TRY(tp_supervisor_glance(&run->supervisor, error));
    TP_TRY(tp_confirm_departure(control, whole, &run->corridor, &run->state, error));
  }
  return leads_in ? take_plan(run, &run->lead_in, plan, error) : take_plan(run, plan, NULL, error);
}

// A rig's watchdog would take the time spent on planning or asking for a crash.
static void rest(tp_controller *run) {
  run->plan = NULL;
  if (!run->control.hardware) return;
  run->control.driver.stop(run->control.driver.self);
  if (run->tracker.observer) tp_soft_observer_restart(run->tracker.observer);
}

static tp_status begin(tp_controller *run, tp_error *error) {
  const tp_control *control = &run->control;
  float start[TP_MAX_DOF];
  rest(run);
  if (!control->plan) tp_estimate_config(arm_of(run), &run->state, start);
  if (control->teleop) TP_TRY(tp_teleop_begin(control->teleop, start, error));
  if (run->supervisor.planner) TP_TRY(tp_supervisor_begin(&run->supervisor, start, error));
  return set_off(run, control->teleop ? &control->teleop->plan : &run->supervisor.plan, error);
}

// Goes on from the lead-in to its plan, and from a plan that has ended to the supervisor's next.
static tp_status turn_to_next_plan(tp_controller *run, bool *done, tp_error *error) {
  // The pause at the end of a lead-in lets feedback settle.
  if (run->next &&
      run->frame >= run->plan->frame_count + tp_steps_in(arm_of(run), TP_SETTLING_TIME / 2))
    return take_plan(run, run->next, NULL, error);
  if (run->next || !tp_tracker_finished(arm_of(run), run->plan, run->frame)) return TP_OK;
  bool more = false;
  if (run->supervisor.planner || run->control.legs.next || run->supervisor.paused.plan.configs)
    rest(run);
  TP_TRY(tp_async_replanner_finish(&run->replanner, run->frame, &(bool){false}, error));
  if (run->control.withdraws && run->supervisor.aim == TP_AIM_GOAL) {
    run->control.time_limit += run->steps * arm_of(run)->period;
    if (run->episode) run->episode->arrival = run->episode->frame_count - 1;
  }
  TP_TRY(tp_supervisor_continue(&run->supervisor, &more, error));
  if (run->control.legs.next) {
    TP_TRY(run->control.legs.next(run->control.legs.self, &run->supervisor.plan, error));
    more = run->supervisor.plan.configs != NULL;
  }
  *done = !more;
  return more ? set_off(run, &run->supervisor.plan, error) : TP_OK;
}

// The paper's residual leaves the plan on purpose, and has a check of its own.
static tp_status guard(const tp_controller *run, tp_error *error) {
  const tp_stray_guard guard = {run->control.robot,
                                &run->monitor.limits,
                                run->plan,
                                (float)run->frame - run->tracker.joint_delay,
                                .guards_soft = run->tracker.feedback && run->frame >= 0,
                                .checker = tp_checker_at_hand(run),
                                .excused = tp_policy_remembers(run) ? 0 : tp_norm(run->offset)};
  return tp_guard_stray(&guard, &run->state, error);
}

static tp_touch_request touch_request(const tp_controller *run, double sensor_delay) {
  const float late = run->tracker.joint_delay + (float)(sensor_delay / arm_of(run)->period);
  return (tp_touch_request){&run->tracker, run->plan, (float)run->frame - late,
                            tp_norm(run->offset)};
}

static bool may_recoil(tp_controller *run) {
  const tp_touch_request request = touch_request(run, 0);
  return !run->deaf && guard(run, &(tp_error){0}) == TP_OK &&
         (run->frame <= run->recoil_turn || tp_comes_free(&run->touch, &request, &run->state));
}

// A reading that repeats would show a tip that stands still, as a touch does.
static bool has_new_reading(tp_controller *run) {
  const tp_hardware_options *hardware = run->control.hardware;
  if (!hardware || !hardware->reading_time) return true;
  const double before = run->felt_at;
  run->felt_at = *hardware->reading_time;
  return run->felt_at > before + TP_TOUCH_PERIOD / 2;
}

// Fails at a touch, and leaves the way back from it as the plan to brake by.
static tp_status feel(tp_controller *run, tp_error *error) {
  const tp_arm *arm = arm_of(run);
  const tp_touch_request request = touch_request(run, run->control.tip_sensor.delay);
  tp_touch touch = {.frame = run->steps};
  // Until feedback has learnt the arm, its own first commands throw the tip about.
  if (run->steps < tp_lead_steps(arm)) return TP_OK;
  if (arm->segment_count == 0 || !run->tracker.feedback || run->control.teleop || run->next ||
      run->frame < 0 || !tp_is_due(run, TP_TOUCH_PERIOD) || !has_new_reading(run) ||
      !tp_feel_touch(&run->touch, &request, &run->state, &touch))
    return TP_OK;
  if (run->control.touch) *run->control.touch = touch;
  TP_TRY(tp_recoil(arm, run->plan, run->frame, kRecoilRadii * tp_tip_radius(arm), &run->recoil,
                   &run->recoil_turn, error));
  return TP_FAIL(error, TP_UNSAFE, "touched",
                 "stopped: the tip was held off its plan, so the arm backed off. Something that no "
                 "camera showed is at (%.3f, %.3f, %.3f), or else an actuator has failed",
                 touch.place.x, touch.place.y, touch.place.z);
}

static tp_status take_replan(tp_controller *run, tp_error *error) {
  bool changed = false;
  TP_TRY(tp_async_replanner_finish(&run->replanner, run->frame, &changed, error));
  return changed ? record_plan(run, error) : TP_OK;
}

static tp_status start_replan(tp_controller *run, bool watches, bool refreshes, tp_error *error) {
  tp_async_replanner *replanner = &run->replanner;
  replanner->lead_in = run->next ? run->plan : NULL;
  replanner->watches = watches;
  replanner->refreshes = refreshes;
  if (!watches && !refreshes) return TP_OK;
  // With feedback the arm is on its plan, and what seems otherwise is noise.
  if (!run->tracker.feedback) {
    float planned[TP_MAX_DOF] = {0};
    tp_plan_at(run->plan, arm_of(run)->dof, (float)run->frame, planned);
    tp_estimate_config(arm_of(run), &run->state, replanner->drift);
    for (int i = 0; i < arm_of(run)->dof; i++) replanner->drift[i] -= planned[i];
  }
  return tp_async_replanner_start(replanner, run->frame > 0 ? run->frame : 0, error);
}

static tp_status watch_lead_in(tp_controller *run, tp_error *error) {
  if (!run->supervisor.lookout.vision || tp_async_replanner_busy(&run->replanner)) return TP_OK;
  TP_TRY(take_replan(run, error));
  return start_replan(run, tp_is_due(run, TP_WATCH_PERIOD), false, error);
}

// Looks and replans if that is due, and finds the residual offset, as far as the method does each.
// While another thread has the planner's world, a correction cannot be checked, and fades.
static tp_status adapt(tp_controller *run, tp_error *error) {
  const tp_control *control = &run->control;
  if (tp_async_replanner_busy(&run->replanner)) {
    if (!tp_policy_remembers(run))
      run->offset = tp_scale(run->offset, (float)exp2(-arm_of(run)->period / kOffsetHalfLife));
    return TP_OK;
  }
  TP_TRY(take_replan(run, error));
  tp_raw_observation raw = tp_observe_run(run);
  if (control->hardware) TP_TRY(tp_correct_as_paper(run, &raw, error));
  const bool refreshes = !control->plan && control->agent->traits.replans &&
                         !run->measured.threaded && tp_is_due(run, kReplanPeriod);
  const bool watches = run->supervisor.lookout.vision
                           ? tp_is_due(run, TP_WATCH_PERIOD)
                           : run->supervisor.driver.look && tp_is_due(run, TP_LOOK_PERIOD);
  TP_TRY(start_replan(run, watches, refreshes, error));
  if (control->hardware) return TP_OK;
  TP_TRY(take_replan(run, error));
  return tp_correct_as_paper(run, &raw, error);
}

// A baseline's policy has no plan to follow, to renew or to be guarded by.
static tp_status step_by_policy(tp_controller *run, bool *done, tp_error *error) {
  const tp_control *control = &run->control;
  tp_baseline_policy *baseline = &control->agent->baseline;
  if (run->steps == 0)
    TP_TRY(tp_baseline_begin(baseline, &control->evidence->cloud, control->goal.point, &run->state,
                             error));
  *done = tp_baseline_done(baseline, &run->state);
  if (*done) return TP_OK;
  tp_command command;
  TP_TRY(tp_baseline_step(baseline, &run->state, control->actuation, &command, error));
  return send(run, command, error);
}

// A simulated episode that runs out is scored as it stands. Any other arm must brake.
static tp_status run_out(const tp_controller *run, bool *done, tp_error *error) {
  *done = !run->plan || (run->control.sim && !run->control.hardware) ||
          run->frame >= run->plan->frame_count;
  if (*done) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "out_of_time", "stopped after %.1f s",
                 run->steps * arm_of(run)->period);
}

static tp_status proceed(tp_controller *run, bool *done, tp_error *error) {
  const tp_control *control = &run->control;
  if (run->steps >= tp_steps_in(arm_of(run), control->time_limit)) return run_out(run, done, error);
  if (control->learner.command)
    return send(run, control->learner.command(control->learner.self), error);
  if (acts_by_policy(control)) return step_by_policy(run, done, error);
  TP_TRY(run->steps == 0 ? begin(run, error) : turn_to_next_plan(run, done, error));
  if (*done) return TP_OK;
  TP_TRY(feel(run, error));
  TP_TRY(guard(run, error));
  if (control->teleop && !run->next && run->frame >= 0)
    TP_TRY(tp_teleop_step(control->teleop, run->frame, &run->state, error));
  if (tp_policy_remembers(run) && !run->next) TP_TRY(tp_correct_from_history(run, error));
  if (run->next) TP_TRY(watch_lead_in(run, error));
  if (control->agent && run->supervisor.checker && !run->next && run->frame >= 0)
    TP_TRY(adapt(run, error));
  if (tp_policy_recurs(run) && run->tracker.tip_observer) TP_TRY(tp_command_by_policy(run, error));
  return advance(run, error);
}

static void brake_on_plan(tp_controller *run) {
  const bool brakes =
      run->plan && run->steps > 0 && !tp_tracker_finished(arm_of(run), run->plan, run->frame) &&
      tp_brake(arm_of(run), run->plan, run->frame, &run->braking, &(tp_error){0}) == TP_OK;
  run->plan = brakes ? &run->braking : NULL;
}

// With no feedback, since the readings may be what has failed. The latest residual offset was meant
// for one step, and would push the tip off its path if it were held.
static void start_braking(tp_controller *run, tp_status verdict, const tp_error *cause) {
  run->verdict = verdict;
  run->cause = *cause;
  run->tracker.feedback = false;
  if (run->tip_observer) tp_tip_observer_distrust(run->tip_observer);
  run->offset = run->mean_offset;
  if (run->frame < 0) run->frame = 0;
  if (verdict == TP_UNSAFE && run->recoil.configs) {
    run->plan = &run->recoil;
  } else {
    brake_on_plan(run);
  }
}

// Whatever fails meanwhile, each command is sent. Returns whether one was left.
static bool brake(tp_controller *run) {
  if (!run->plan ||
      run->frame >= run->plan->frame_count - 1 + tp_steps_in(arm_of(run), kHoldingTime))
    return false;
  if (advance(run, &(tp_error){0}) != TP_OK) run->frame++, run->deaf = true;
  return true;
}

tp_status tp_controller_step(tp_controller *run, bool *done, tp_error *error) {
  const tp_driver *driver = &run->control.driver;
  *done = false;
  tp_status status = run->deaf ? TP_OK : sense(run, error);
  run->deaf |= status != TP_OK;
  if (run->verdict == TP_OK) {
    if (status == TP_OK) status = proceed(run, done, error);
    if (status != TP_OK) start_braking(run, status, error);
  } else if (run->plan == &run->recoil && !may_recoil(run)) {
    tp_error_prefix(&run->cause, "a guard cut the backing off short");
    brake_on_plan(run);
  }
  if (run->verdict == TP_OK ? !*done : brake(run)) return TP_OK;
  driver->stop(driver->self);
  if (run->control.learnt) tp_tracker_save(&run->tracker, run->control.learnt);
  if (run->verdict == TP_OK) return TP_OK;
  if (run->steps > 0 && driver->vent) driver->vent(driver->self);
  *error = run->cause;
  return run->verdict;
}

void tp_controller_recheck(tp_controller *run, tp_status status, tp_error *cause) {
  if (run->verdict != TP_OK || !run->supervisor.plan.configs) return;
  if (status == TP_OK) status = start_replan(run, true, false, cause);
  if (status == TP_OK) status = take_replan(run, cause);
  if (status != TP_OK) start_braking(run, status, cause);
}

static tp_status open_observer(tp_controller *run, tp_error *error) {
  tp_control *control = &run->control;
  const tp_arm *arm = arm_of(run);
  if (control->tip_sensor.position_noise > 0) {
    TP_TRY(
        tp_tip_observer_open(arm, control->tip_sensor, control->driver, &run->tip_observer, error));
    control->driver = tp_observed_driver(run->tip_observer);
    if (run->tracker.feedback) run->tracker.tip_observer = run->tip_observer;
    return TP_OK;
  }
  const bool senses_shape = !control->hardware || control->hardware->senses_shape;
  if (!run->tracker.feedback || !senses_shape || arm->segment_count == 0) return TP_OK;
  return tp_soft_observer_open(arm, &run->tracker.observer, error);
}

tp_status tp_controller_open(const tp_control *control, tp_episode *episode, tp_controller *run,
                             tp_error *error) {
  const tp_arm *arm = &control->robot->arm;
  const tp_hardware_options *hardware = control->hardware;
  const bool plans = control->agent && !control->plan && !acts_by_policy(control);
  tp_planner *planner = plans ? control->agent->planner : NULL;
  tp_checker *checker = control->teleop ? control->teleop->checker : control->checker;
  *run = (tp_controller){
      *control,
      episode,
      .monitor = {control->driver, .robot = control->robot,
                  hardware ? hardware->limits : default_limits(arm)},
      .tracker = {arm, control->actuation,
                  plans ? control->agent->traits.feedback : !control->open_loop,
                  .trails = hardware != NULL},
      .supervisor = {planner, plans ? tp_planner_checker(planner) : checker,
                     .evidence = control->evidence, control->goal, control->seed,
                     control->withdraws, tp_image_deviation(control->tip_sensor),
                     .report = {.goal_error = NAN, .sample_error = NAN}},
      .replanner = {&run->supervisor, hardware ? tp_steps_in(arm, kHardwareLead) : 0,
                    hardware ? &run->corridor : NULL, hardware && !hardware->patient},
      .corridor = {arm, hardware ? hardware->limits.corridor : 0}};
  if (!hardware) run->control.driver = tp_monitored_driver(&run->monitor);
  const tp_rig_limits *limits = &run->monitor.limits;
  run->touch.least = limits->touch > 0
                         ? limits->touch
                         : tp_max(tp_usual_touch(arm, limits->speed), control->least_touch);
  run->tracker.seeks_offset = tp_policy_remembers(run);
  TP_TRY(open_observer(run, error));
  if (control->looks && (!plans || tp_planner_settings_of(planner)->kind != TP_PLANNER_PAPER))
    tp_supervisor_open_eyes(&run->supervisor, run->control.driver, control->vision);
  run->supervisor.lookout.log = control->camera_log;
  run->supervisor.patience = hardware && !control->keeps_time ? hardware->limits.patience : 0;
  if (control->time_limit == 0) run->control.time_limit = 2 * TP_MAX_PLAN_TIME;
  if (control->learnt) tp_tracker_restore(&run->tracker, control->learnt);
  if (episode) episode->goal = control->goal.point;
  if (!control->plan) return TP_OK;
  TP_TRY(tp_check_motion_limits(control->robot, control->plan->configs, control->plan->frame_count,
                                error));
  return tp_plan_copy(control->plan, arm->dof, &run->supervisor.plan, error);
}

void tp_controller_close(tp_controller *run) {
  tp_async_replanner_drop(&run->replanner);
  tp_supervisor_free(&run->supervisor);
  tp_corridor_free(&run->corridor);
  tp_plan_free(&run->lead_in);
  tp_plan_free(&run->braking);
  tp_plan_free(&run->recoil);
  free(run->tracker.observer);
  free(run->tip_observer);
  run->tracker.observer = NULL;
  run->tip_observer = run->tracker.tip_observer = NULL;
  run->control.robot = NULL;
}

tp_status tp_control_run(const tp_control *control, tp_episode *episode, tp_plan_report *report,
                         tp_error *error) {
  tp_controller run;
  tp_status status = tp_controller_open(control, episode, &run, error);
  // A plan that is refused leaves the record of where the arm stood.
  if (status != TP_OK) start_braking(&run, status, error);
  bool done = false;
  do status = tp_controller_step(&run, &done, error);
  while (status == TP_OK && !done);
  if (status != TP_OK && episode) episode->stopped = strdup(error->message);
  if (report) *report = run.supervisor.report;
  tp_controller_close(&run);
  return status;
}
