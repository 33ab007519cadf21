#include "host/replan/exploration.h"

#include "host/replan/replan.h"
#include "infer/planning/viewpoint.h"
#include "infer/planning/workspace_astar.h"

enum { VANTAGES = 6, PEEKS = 3, VANTAGE_ATTEMPTS = 2 };
// In radii of the tip. From nearer, a camera's field holds too little of the way.
static const float kVantageRange = 3;
static const float kOffAxis = 0.5F;         // rad, at which any depth camera sees a place
static const float kVantageSpare = 0.004F;  // m, beyond the margin

tp_status tp_check_rest(tp_checker *checker, const tp_plan *plan, int from, tp_error *error) {
  return tp_check_motion(checker, plan->configs + (ptrdiff_t)from * checker->robot->arm.dof,
                         plan->frame_count - from, error);
}

tp_status tp_plan_way_back(tp_checker *checker, const tp_plan *track, tp_plan *back,
                           tp_error *error) {
  TP_TRY(tp_reverse(track, checker->robot->arm.dof, back, error));
  TP_TRY(tp_checker_add_track(checker, track->configs, track->frame_count, error));
  return tp_check_plan(checker, back, error);
}

tp_status tp_cut_to_seen(tp_checker *checker, const tp_plan *way, int from, int kept,
                         tp_advance *advance, tp_error *error) {
  const tp_arm *arm = &checker->slowed.arm;
  *advance = (tp_advance){0};
  TP_TRY(tp_find_first_unseen(checker, way->configs + (ptrdiff_t)from * arm->dof,
                              way->frame_count - from, &advance->first, error));
  const int last_seen = advance->first.frame += from;
  if (last_seen == way->frame_count - 1) return tp_plan_copy(way, arm->dof, &advance->plan, error);
  for (int braking = last_seen - 1; braking >= kept && braking > 0; braking--) {
    TP_TRY(tp_brake(arm, way, braking, &advance->plan, error));
    // Braking steadily, it covers half as many of the way's frames as it takes.
    if (braking + (advance->plan.frame_count - braking) / 2 > last_seen) continue;
    const tp_status status = tp_check_rest(checker, &advance->plan, braking, error);
    advance->braking_frame = braking;
    if (status != TP_UNSAFE) return status;
  }
  tp_plan_free(&advance->plan);
  return TP_OK;
}

static tp_vec3 turned_towards(tp_vec3 axis, tp_vec3 heading) {
  const float along = tp_dot(axis, heading);
  if (along >= cosf(kOffAxis)) return heading;
  return tp_along(axis, tp_unit(tp_along(heading, axis, -along)), tanf(kOffAxis));
}

static float vantage_range(const tp_arm *arm, const tp_vantage_request *request) {
  return tp_max(kVantageRange * tp_tip_radius(arm), request->near + 2 * tp_tip_radius(arm));
}

// A threaded arm has little choice of places but its own track. It backs up and turns its tip.
static tp_status peek(tp_planner *planner, const tp_vantage_request *request, tp_plan *plan,
                      tp_error *error) {
  const tp_arm *arm = &tp_planner_checker(planner)->robot->arm;
  const tp_pose pose = tp_pose_at(arm, request->start);
  const float radius = tp_tip_radius(arm);
  tp_status status = TP_UNSAFE;
  for (int k = 0; k < PEEKS && status == TP_UNSAFE; k++) {
    const float back = vantage_range(arm, request) +
                       kVantageRange * radius * (float)((k + request->tries) % PEEKS);
    const tp_vec3 from = tp_pose_point(arm, &pose, tp_place_at(arm, tp_arm_length(arm) - back));
    const tp_plan_request asked = {request->start, request->seed, .attempts = VANTAGE_ATTEMPTS,
                                   .unexplained = true};
    tp_planner_aim(planner, (tp_goal){from, tp_sub(request->place, from), .tolerance = radius,
                                      .angle_tolerance = kOffAxis / 2});
    status = tp_planner_plan(planner, &asked, plan, &(tp_plan_report){0}, error);
  }
  return status;
}

tp_status tp_plan_to_vantage(tp_planner *planner, const tp_vantage_request *request, tp_plan *plan,
                             tp_error *error) {
  tp_checker *checker = tp_planner_checker(planner);
  const tp_arm *arm = &checker->robot->arm;
  const tp_viewpoint_request wanted = {request->place, tp_tip_at(arm, request->start),
                                       vantage_range(arm, request),
                                       tp_tip_radius(arm) + checker->margin + kVantageSpare};
  tp_frame cameras[VANTAGES];
  const int count = tp_find_viewpoints(&checker->space, &wanted, VANTAGES, cameras);
  tp_status status = TP_FAIL(error, TP_UNSAFE, "unseen", "no known place has it in sight");
  if (tp_is_long_arm(arm) && request->tries < PEEKS) status = peek(planner, request, plan, error);
  // Where the arm has no room to point the tip, the camera's wide field still holds the place.
  const tp_vec3 heading = tp_tip_frame_at(arm, request->start).z;
  for (int i = 0; i < 2 * count && status == TP_UNSAFE; i++) {
    const tp_frame *camera = &cameras[i % count];
    const tp_plan_request asked = {request->start, request->seed, .attempts = VANTAGE_ATTEMPTS,
                                   .unexplained = true};
    tp_planner_aim(planner, (tp_goal){camera->origin,
                                      .direction = i < count ? camera->z
                                                             : turned_towards(camera->z, heading)});
    status = tp_planner_plan(planner, &asked, plan, &(tp_plan_report){0}, error);
  }
  if (status == TP_UNSAFE && !tp_is_long_arm(arm)) status = peek(planner, request, plan, error);
  tp_planner_aim(planner, request->goal);
  return status;
}
