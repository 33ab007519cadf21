#include "host/replan/supervisor.h"

#include <string.h>

#include "host/control/tracker.h"
#include "host/replan/exploration.h"
#include "host/replan/replan.h"
#include "infer/planning/workspace_astar.h"

// Attempts of the search in known space and through hidden space, and how many such ways are tried
// from one place.
enum { KNOWN_ATTEMPTS = 4, HIDDEN_ATTEMPTS = 60, WAYS = 4, MAX_LEGS = 40 };
// A shorter advance shows nothing new. In radii of the tip.
static const float kMinAdvance = 0.5F;

static const tp_arm *arm_of(tp_supervisor *supervisor) {
  return &supervisor->checker->robot->arm;
}

static bool has_camera(const tp_supervisor *supervisor) {
  return supervisor->driver.look || supervisor->lookout.vision;
}

static const float *resting_at(tp_supervisor *supervisor) {
  return supervisor->travelled.configs
             ? tp_plan_end(&supervisor->travelled, arm_of(supervisor)->dof)
             : supervisor->start;
}

static uint64_t seed_of(const tp_supervisor *supervisor, int way) {
  return supervisor->seed + (uint64_t)supervisor->travelled.frame_count + ((uint64_t)way << 32U);
}

static tp_status plan_in_known_space(tp_supervisor *supervisor, int attempts, tp_error *error) {
  const tp_plan_request request = {resting_at(supervisor), seed_of(supervisor, 0),
                                   .attempts = attempts, .unexplained = attempts > 0};
  supervisor->aim = TP_AIM_GOAL;
  return tp_planner_plan(supervisor->planner, &request, &supervisor->plan, &supervisor->report,
                         error);
}

static float tip_travel(const tp_arm *arm, const tp_plan *plan) {
  if (!plan->configs) return 0;
  return tp_distance(tp_tip_at(arm, plan->configs), tp_tip_at(arm, tp_plan_end(plan, arm->dof)));
}

// A long arm has come at the place tip first, so it has looked at it. Another route is then a
// better hope than another view, unless the goal itself needs the place. Returns whether it is
// newly shunned.
static bool shun(tp_supervisor *supervisor, tp_vec3 place) {
  const float radius = tp_tip_radius(arm_of(supervisor));
  bool fresh = tp_is_long_arm(arm_of(supervisor)) && supervisor->shunned_count < TP_MAX_SHUNNED &&
               tp_distance(place, supervisor->goal.point) > 2 * radius;
  for (int i = 0; i < supervisor->shunned_count; i++)
    fresh &= tp_distance(place, supervisor->shunned[i]) > radius / 2;
  if (fresh) supervisor->shunned[supervisor->shunned_count++] = place;
  return fresh;
}

// Goes along the way as far as has been seen, or if that is no distance goes to see more of it.
static tp_status take_way(tp_supervisor *supervisor, int way, tp_error *error) {
  tp_advance advance;
  const tp_status status =
      tp_cut_to_seen(supervisor->checker, &supervisor->way, 0, 0, &advance, error);
  tp_plan_free(&supervisor->plan);
  supervisor->plan = advance.plan;
  TP_TRY(status);
  supervisor->braking_frame = advance.braking_frame;
  supervisor->aim = advance.plan.configs && !advance.braking_frame ? TP_AIM_GOAL : TP_AIM_ADVANCE;
  if (supervisor->aim == TP_AIM_GOAL || tip_travel(arm_of(supervisor), &supervisor->plan) >=
                                            kMinAdvance * tp_tip_radius(arm_of(supervisor)))
    return TP_OK;
  const tp_vec3 place = tp_place_to_see(supervisor->checker, &supervisor->way, advance.first);
  if (shun(supervisor, place))
    return TP_FAIL(error, TP_UNSAFE, "unseen", "the camera cannot clear the way");
  const tp_vantage_request request = {
      resting_at(supervisor), place,
      supervisor->goal,       seed_of(supervisor, way),
      supervisor->vantages++, tp_depth_rig_near_limit(supervisor->lookout.vision)};
  supervisor->aim = TP_AIM_VANTAGE;
  tp_plan_free(&supervisor->way);
  return tp_plan_to_vantage(supervisor->planner, &request, &supervisor->plan, error);
}

static tp_status explore(tp_supervisor *supervisor, tp_error *error) {
  tp_status status = TP_UNSAFE;
  for (int way = 0; way < WAYS && status == TP_UNSAFE && supervisor->legs < MAX_LEGS; way++) {
    const tp_plan_request request = {resting_at(supervisor),      seed_of(supervisor, way),
                                     .attempts = HIDDEN_ATTEMPTS, .through_hidden = true,
                                     .unexplained = true,         .shunned = supervisor->shunned,
                                     supervisor->shunned_count};
    TP_TRY(tp_planner_plan(supervisor->planner, &request, &supervisor->way, &supervisor->report,
                           error));
    status = take_way(supervisor, way, error);
  }
  return status;
}

static tp_status plan_to_start(tp_supervisor *supervisor, int attempts, tp_error *error) {
  const tp_plan_request request = {resting_at(supervisor), seed_of(supervisor, 0),
                                   .attempts = attempts, .unexplained = true};
  tp_planner_aim(supervisor->planner, tp_goal_at(arm_of(supervisor), supervisor->start));
  const tp_status status = tp_planner_plan(supervisor->planner, &request, &supervisor->plan,
                                           &(tp_plan_report){0}, error);
  tp_planner_aim(supervisor->planner, supervisor->goal);
  return status;
}

// The way that the arm came by holds all its pauses and detours, so a direct one is sought first.
static tp_status plan_way_out(tp_supervisor *supervisor, tp_error *error) {
  tp_status status = plan_to_start(supervisor, KNOWN_ATTEMPTS, error);
  if (status == TP_UNSAFE)
    status =
        tp_plan_way_back(supervisor->checker, &supervisor->travelled, &supervisor->plan, error);
  return status == TP_UNSAFE ? plan_to_start(supervisor, 0, error) : status;
}

static tp_status withdraw(tp_supervisor *supervisor, tp_error *error) {
  supervisor->aim = TP_AIM_WITHDRAWAL;
  tp_plan_free(&supervisor->way);
  const tp_status status = plan_way_out(supervisor, error);
  if (status == TP_UNSAFE) tp_error_prefix(error, "the arm cannot withdraw safely");
  return status;
}

static tp_status plan_retreat(tp_supervisor *supervisor, tp_error *error) {
  supervisor->aim = TP_AIM_RETREAT;
  const tp_status status = plan_way_out(supervisor, error);
  if (status != TP_UNSAFE) return status;
  const tp_error cause = *error;
  return TP_FAIL(error, TP_UNSAFE, "blocked", "stopped: %s. The arm cannot back out safely: %s",
                 supervisor->obstacle.message, cause.message);
}

static tp_status look(tp_supervisor *supervisor, tp_look_occasion occasion, bool *changed,
                      tp_error *error) {
  const tp_look_request request = {supervisor->planner,         supervisor->checker,
                                   &supervisor->driver,         occasion,
                                   supervisor->image_deviation, supervisor->watches_only};
  return tp_look_out(&supervisor->lookout, &request, changed, error);
}

void tp_supervisor_open_eyes(tp_supervisor *supervisor, tp_driver driver, tp_depth_rig *vision) {
  supervisor->driver = driver;
  supervisor->lookout.vision = vision;
  if (vision)
    supervisor->image_deviation =
        tp_max(supervisor->image_deviation, tp_depth_rig_deviation(vision));
}

// The last attempt has the planner's whole budget, and says why it fails.
static tp_status choose_plan(tp_supervisor *supervisor, tp_error *error) {
  tp_plan_free(&supervisor->way);
  if (!has_camera(supervisor)) return plan_in_known_space(supervisor, 0, error);
  TP_TRY(look(supervisor, TP_LOOK_TO_PLAN, &(bool){false}, error));
  TP_TRY(tp_checker_stand(supervisor->checker, resting_at(supervisor), error));
  tp_status status = TP_UNSAFE;
  if (supervisor->driver.look && !supervisor->checker->map.complete) {
    status = plan_in_known_space(supervisor, KNOWN_ATTEMPTS, error);
    if (status == TP_UNSAFE) status = explore(supervisor, error);
  }
  if (status != TP_UNSAFE) return status;
  tp_plan_free(&supervisor->way);
  status = plan_in_known_space(supervisor, 0, error);
  if (status != TP_UNSAFE) return status;
  supervisor->obstacle = *error;
  return supervisor->travelled.configs ? plan_retreat(supervisor, error) : TP_UNSAFE;
}

tp_status tp_supervisor_begin(tp_supervisor *supervisor, const float *start, tp_error *error) {
  memcpy(supervisor->start, start, (size_t)arm_of(supervisor)->dof * sizeof *start);
  TP_TRY(tp_planner_see(supervisor->planner, supervisor->evidence, &supervisor->goal, start, NULL,
                        error));
  if (!has_camera(supervisor) || supervisor->image_deviation == 0)
    return choose_plan(supervisor, error);
  // Images that are placed with an error cost margin, so the arm first tries to do without them.
  const tp_status status = plan_in_known_space(supervisor, KNOWN_ATTEMPTS, error);
  supervisor->watches_only = status == TP_OK || supervisor->checker->map.complete;
  if (status != TP_UNSAFE) return status;
  if (supervisor->watches_only) return choose_plan(supervisor, error);
  supervisor->widened = *supervisor->evidence;
  supervisor->widened.cloud.deviation =
      tp_max(supervisor->evidence->cloud.deviation, supervisor->image_deviation);
  TP_TRY(tp_planner_see(supervisor->planner, &supervisor->widened, &supervisor->goal, start, NULL,
                        error));
  return choose_plan(supervisor, error);
}

static tp_status replan(tp_supervisor *supervisor, tp_replan_request request, int frame, int lead,
                        tp_change *change, tp_error *error) {
  request.current = &supervisor->plan;
  request.kept = frame + lead + tp_tracker_horizon(arm_of(supervisor));
  request.seed = supervisor->seed + (uint64_t)frame;
  if (!supervisor->planner || supervisor->aim != TP_AIM_GOAL || frame == 0 ||
      (!request.urgent && request.kept >= supervisor->plan.frame_count))
    return TP_OK;
  const tp_status status = tp_replan(supervisor->planner, &request, &change->plan, error);
  if (status != TP_OK) tp_plan_free(&change->plan);
  return status == TP_UNSAFE ? TP_OK : status;
}

// A way that a solid has turned out to close is not worth following.
static tp_status lengthen(tp_supervisor *supervisor, int frame, int lead, tp_change *change,
                          tp_error *error) {
  tp_checker *checker = supervisor->checker;
  if (frame + lead + tp_tracker_horizon(arm_of(supervisor)) > supervisor->braking_frame)
    return TP_OK;
  checker->space.through_hidden = true;
  tp_status status = tp_check_rest(supervisor->checker, &supervisor->way, frame, error);
  checker->space.through_hidden = false;
  if (status != TP_OK) return status == TP_UNSAFE ? TP_OK : status;
  tp_advance advance;
  status = tp_cut_to_seen(checker, &supervisor->way, frame, supervisor->braking_frame + 1, &advance,
                          error);
  *change = (tp_change){.plan = advance.plan, .braking_frame = advance.braking_frame};
  return status;
}

tp_status tp_supervisor_watch(tp_supervisor *supervisor, int frame, int lead, tp_change *change,
                              tp_error *error) {
  const bool retreats = supervisor->aim == TP_AIM_RETREAT;
  tp_lookout *lookout = &supervisor->lookout;
  if (supervisor->plan.frame_count - frame < 2 || supervisor->aim == TP_AIM_HALT ||
      (retreats && !lookout->vision))
    return TP_OK;
  bool changed = false;
  if (frame > 0 || lookout->vision)
    TP_TRY(look(supervisor, retreats ? TP_LOOK_TO_WATCH : TP_LOOK_IN_MOTION, &changed, error));
  // A rig's cameras alone change its map. Any other caller may have changed the map itself.
  if (lookout->vision && !changed && frame > 0) return TP_OK;
  const tp_status status = tp_check_rest(supervisor->checker, &supervisor->plan, frame, error);
  if (status == TP_OK && supervisor->aim == TP_AIM_ADVANCE)
    return lengthen(supervisor, frame, lead, change, error);
  if (status != TP_UNSAFE) return status;
  change->needed = true;
  if (!retreats) supervisor->obstacle = *error;
  // An intruder may come nearer yet, so the arm brakes at once and thinks at rest.
  TP_TRY(tp_blame_intruder(lookout, supervisor->checker, &supervisor->plan, frame,
                           &change->intruded, error));
  if (change->intruded) return TP_OK;
  change->needed = !retreats;
  return replan(supervisor, (tp_replan_request){.urgent = true}, frame, lead, change, error);
}

tp_status tp_supervisor_glance(tp_supervisor *supervisor, tp_error *error) {
  supervisor->driver.stop(supervisor->driver.self);
  return look(supervisor, TP_LOOK_TO_WAIT, &(bool){false}, error);
}

tp_status tp_supervisor_watch_lead_in(tp_supervisor *supervisor, const tp_plan *lead_in, int frame,
                                      tp_error *error) {
  bool changed = false, intruded = false;
  TP_TRY(look(supervisor, TP_LOOK_TO_WATCH, &changed, error));
  if (!changed || lead_in->frame_count - frame < 2) return TP_OK;
  const tp_status status = tp_check_rest(supervisor->checker, lead_in, frame, error);
  if (status != TP_UNSAFE) return status;
  TP_TRY(tp_blame_intruder(&supervisor->lookout, supervisor->checker, lead_in, frame, &intruded,
                           error));
  return intruded ? TP_FAIL(error, TP_UNSAFE, "blocked",
                            "stopped: something came near the soft arm as it was being filled")
                  : TP_OK;
}

tp_status tp_supervisor_refresh(tp_supervisor *supervisor, int frame, int lead, const float *drift,
                                tp_change *change, tp_error *error) {
  tp_replan_request request = {0};
  memcpy(request.drift, drift, (size_t)arm_of(supervisor)->dof * sizeof *drift);
  return replan(supervisor, request, frame, lead, change, error);
}

// Braking steadily, the arm covers half as many of the plan's frames as it takes. An advance goes
// on as far as it had been seen, and then the arm plans again.
static void note_pause(tp_supervisor *supervisor, int frame, const tp_plan *halted) {
  supervisor->paused.plan = supervisor->plan;
  supervisor->paused.frame = frame > 0 ? (float)(frame + halted->frame_count - 1) / 2 : 0;
  supervisor->paused.aim = supervisor->aim == TP_AIM_ADVANCE ? TP_AIM_VANTAGE : supervisor->aim;
  supervisor->plan = (tp_plan){0};
  tp_plan_free(&supervisor->way);
}

tp_status tp_supervisor_change(tp_supervisor *supervisor, int frame, tp_change *change,
                               tp_error *error) {
  if (!change->plan.configs) {
    TP_TRY(
        tp_brake(&supervisor->checker->slowed.arm, &supervisor->plan, frame, &change->plan, error));
    if (change->intruded) note_pause(supervisor, frame, &change->plan);
    supervisor->aim = TP_AIM_HALT;
  } else if (supervisor->aim == TP_AIM_ADVANCE) {
    supervisor->braking_frame = change->braking_frame;
    if (!change->braking_frame) supervisor->aim = TP_AIM_GOAL;
  }
  tp_plan_free(&supervisor->plan);
  supervisor->plan = change->plan;
  *change = (tp_change){0};
  return TP_OK;
}

// The readings keep the guards, and Ctrl-C, at work.
static tp_status wait_for_way(tp_supervisor *supervisor, const tp_plan *onward, bool *clear,
                              tp_error *error) {
  const tp_driver *driver = &supervisor->driver;
  tp_state state;
  for (double until = NAN; !*clear;) {
    TP_TRY(driver->read(driver->self, &state, error));
    if (isnan(until)) until = state.time + supervisor->patience;
    TP_TRY(tp_supervisor_glance(supervisor, error));
    if (state.time >= until) break;
    const tp_status status = tp_check_rest(supervisor->checker, onward, 0, error);
    if (status != TP_UNSAFE) TP_TRY(status);
    *clear = status == TP_OK;
  }
  return TP_OK;
}

// Takes `onward` for the plan, and leaves the halt in its place.
static tp_status go_on(tp_supervisor *supervisor, tp_plan *onward, tp_error *error) {
  const tp_plan halt = supervisor->plan;
  TP_TRY(tp_plan_append(&supervisor->travelled, &halt, arm_of(supervisor)->dof, error));
  supervisor->plan = *onward;
  supervisor->aim = supervisor->paused.aim;
  *onward = halt;
  return TP_OK;
}

// The arm goes on along the path that was confirmed, if that clears in time.
static tp_status resume(tp_supervisor *supervisor, bool *resumed, tp_error *error) {
  tp_plan onward = {0};
  tp_status status = tp_resume(&supervisor->checker->slowed.arm, &supervisor->paused.plan,
                               supervisor->paused.frame, &onward, error);
  tp_plan_free(&supervisor->paused.plan);
  if (status == TP_OK) status = wait_for_way(supervisor, &onward, resumed, error);
  if (status == TP_OK && *resumed) status = go_on(supervisor, &onward, error);
  tp_plan_free(&onward);
  TP_TRY(status);
  if (*resumed || supervisor->paused.aim != TP_AIM_RETREAT) return TP_OK;
  // A retreat was the last resort, so no other plan is sought.
  return TP_FAIL(error, TP_UNSAFE, "blocked", "stopped: %s. Something then entered the way back",
                 supervisor->obstacle.message);
}

tp_status tp_supervisor_continue(tp_supervisor *supervisor, bool *more, tp_error *error) {
  *more = false;
  if (supervisor->paused.plan.configs) TP_TRY(resume(supervisor, more, error));
  if (*more) return TP_OK;
  const bool at_goal = supervisor->aim == TP_AIM_GOAL;
  *more =
      at_goal ? supervisor->withdraws && supervisor->planner : supervisor->aim != TP_AIM_WITHDRAWAL;
  if (!*more) return TP_OK;
  if (!supervisor->planner)
    return TP_FAIL(error, TP_UNSAFE, supervisor->obstacle.reason,
                   "stopped, since the scene has changed: %s", supervisor->obstacle.message);
  if (supervisor->aim == TP_AIM_RETREAT) {
    return TP_FAIL(error, TP_UNSAFE, "blocked", "the way is blocked, so the arm backed out: %s",
                   supervisor->obstacle.message);
  }
  supervisor->legs++;
  TP_TRY(tp_plan_append(&supervisor->travelled, &supervisor->plan, arm_of(supervisor)->dof, error));
  supervisor->arrived |= at_goal;
  return (supervisor->arrived ? withdraw : choose_plan)(supervisor, error);
}

void tp_supervisor_free(tp_supervisor *supervisor) {
  tp_plan_free(&supervisor->way);
  tp_plan_free(&supervisor->plan);
  tp_plan_free(&supervisor->travelled);
  tp_plan_free(&supervisor->paused.plan);
  tp_lookout_free(&supervisor->lookout, supervisor->checker);
}
