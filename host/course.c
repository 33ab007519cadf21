#include "host/course.h"

#include <string.h>

#include "core/frames.h"
#include "host/replan.h"
#include "host/tracker.h"

enum { MOST_VANTAGES = 2 };
static const float kStandOff = 1.5F;  // from an opening that is looked through, in radii of the tip

static const tp_arm *arm_of(tp_course *course) {
  return &tp_planner_checker(course->planner)->robot->arm;
}

static tp_status see(tp_course *course, tp_goal goal, tp_error *error) {
  return tp_planner_see(course->planner, &course->lookout.cloud, goal, course->start, error);
}

static const float *resting_at(tp_course *course) {
  return course->travelled.configs ? tp_plan_end(&course->travelled, arm_of(course)->dof)
                                   : course->start;
}

static tp_status plan_from_rest(tp_course *course, tp_plan_report *report, tp_error *error) {
  const tp_plan_request request = {.start = resting_at(course),
                                   .seed = course->seed + (uint64_t)course->travelled.frame_count};
  return tp_planner_plan(course->planner, &request, &course->plan, report, error);
}

// What stops a plan may be only that too little was seen beyond an opening. Each that leads towards
// the goal is looked through in turn.
static tp_status plan_to_vantage(tp_course *course, tp_error *error) {
  const tp_checker *checker = tp_planner_checker(course->planner);
  tp_route routes[TP_MAX_OPENINGS];
  const int count = tp_list_routes(checker, course->goal.point, true, routes);
  if (course->vantages >= count || course->vantages >= MOST_VANTAGES) return TP_UNSAFE;
  const tp_route route = routes[course->vantages++];
  const tp_vec3 normal = checker->world.host.sheets[route.sheet].face.frame.z;
  const tp_goal vantage = {
      tp_along(route.centre, normal, kStandOff * tp_tip_radius(arm_of(course))),
      tp_scale(normal, -1)};
  TP_TRY(see(course, vantage, error));
  tp_plan_report report;
  course->aim = TP_COURSE_VANTAGE;
  return plan_from_rest(course, &report, error);
}

// Played backwards, a motion keeps its limits.
static tp_status plan_retreat(tp_course *course, tp_error *error) {
  const int dof = arm_of(course)->dof;
  const tp_plan *travelled = &course->travelled;
  tp_plan_free(&course->plan);
  TP_TRY(tp_plan_append(&course->plan, travelled, dof, error));
  for (int frame = 0; frame < travelled->frame_count; frame++) {
    tp_plan_at(travelled, dof, (float)(travelled->frame_count - 1 - frame),
               course->plan.configs + (ptrdiff_t)frame * dof);
  }
  course->aim = TP_COURSE_RETREAT;
  const tp_status status = tp_check_plan(tp_planner_checker(course->planner), &course->plan, error);
  if (status != TP_UNSAFE) return status;
  const tp_error cause = *error;
  return TP_FAIL(error, TP_UNSAFE, "blocked", "stopped: %s. The arm cannot back out safely: %s",
                 course->obstacle.message, cause.message);
}

static tp_status choose_plan(tp_course *course, tp_error *error) {
  course->aim = TP_COURSE_GOAL;
  tp_status status = plan_from_rest(course, &course->report, error);
  if (status != TP_UNSAFE || !course->lookout.driver.look) return status;
  course->obstacle = *error;
  const bool may_be_unseen =
      strncmp(error->reason, "goal_", 5) != 0 && strncmp(error->reason, "start_", 6) != 0;
  if (may_be_unseen) status = plan_to_vantage(course, error);
  if (status != TP_UNSAFE) return status;
  *error = course->obstacle;
  return course->travelled.configs ? plan_retreat(course, error) : TP_UNSAFE;
}

tp_status tp_course_begin(tp_course *course, const float *start, tp_error *error) {
  memcpy(course->start, start, (size_t)arm_of(course)->dof * sizeof *start);
  TP_TRY(see(course, course->goal, error));
  return choose_plan(course, error);
}

static tp_status look(tp_course *course, bool thorough, bool *grew, tp_error *error) {
  if (!course->lookout.driver.look) return TP_OK;
  TP_TRY(tp_lookout_look(&course->lookout, tp_planner_checker(course->planner), thorough, grew,
                         error));
  return *grew ? see(course, course->goal, error) : TP_OK;
}

static tp_status replan(tp_course *course, tp_replan_request request, int frame, int lead,
                        tp_change *change, tp_error *error) {
  request.current = &course->plan;
  request.kept = frame + lead + tp_tracker_horizon(arm_of(course));
  request.seed = course->seed + (uint64_t)frame;
  if (course->aim != TP_COURSE_GOAL || frame == 0 ||
      (!request.urgent && request.kept >= course->plan.frame_count))
    return TP_OK;
  const tp_status status = tp_replan(course->planner, &request, &change->plan, error);
  if (status != TP_OK) tp_plan_free(&change->plan);
  return status == TP_UNSAFE ? TP_OK : status;
}

tp_status tp_course_watch(tp_course *course, int frame, int lead, tp_change *change,
                          tp_error *error) {
  const int left = course->plan.frame_count - frame;
  bool grew = false;
  if (left < 2 || course->aim == TP_COURSE_HALT || course->aim == TP_COURSE_RETREAT) return TP_OK;
  TP_TRY(look(course, false, &grew, error));
  if (!grew) return TP_OK;
  const tp_status status =
      tp_check_motion(tp_planner_checker(course->planner),
                      course->plan.configs + (ptrdiff_t)frame * arm_of(course)->dof, left, error);
  if (status != TP_UNSAFE) return status;
  change->needed = true;
  return replan(course, (tp_replan_request){.urgent = true}, frame, lead, change, error);
}

tp_status tp_course_refresh(tp_course *course, int frame, int lead, const float *drift,
                            tp_change *change, tp_error *error) {
  tp_replan_request request = {0};
  memcpy(request.drift, drift, (size_t)arm_of(course)->dof * sizeof *drift);
  return replan(course, request, frame, lead, change, error);
}

tp_status tp_course_change(tp_course *course, int frame, tp_change *change, tp_error *error) {
  if (!change->plan.configs) {
    course->aim = TP_COURSE_HALT;
    TP_TRY(tp_brake(&tp_planner_checker(course->planner)->slowed.arm, &course->plan, frame,
                    &change->plan, error));
  }
  tp_plan_free(&course->plan);
  course->plan = change->plan;
  *change = (tp_change){0};
  return TP_OK;
}

tp_status tp_course_continue(tp_course *course, bool *more, tp_error *error) {
  *more = course->aim != TP_COURSE_GOAL;
  if (!*more) return TP_OK;
  if (course->aim == TP_COURSE_RETREAT) {
    return TP_FAIL(error, TP_UNSAFE, "blocked", "the way is blocked, so the arm backed out: %s",
                   course->obstacle.message);
  }
  bool grew = false;
  TP_TRY(tp_plan_append(&course->travelled, &course->plan, arm_of(course)->dof, error));
  TP_TRY(look(course, true, &grew, error));
  return choose_plan(course, error);
}

void tp_course_free(tp_course *course) {
  tp_lookout_free(&course->lookout);
  tp_plan_free(&course->plan);
  tp_plan_free(&course->travelled);
}
