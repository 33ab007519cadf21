#include "host/replan/replan.h"

#include <stdlib.h>

#include "infer/check/limits.h"

// The old plan brakes along its own path while a new one sets off from where it will stop. Their
// sum keeps the arm's speed, since one gains what the other loses.
static const double kBlendingTime = 0.5, kMaxExtraTime = 0.5;  // s
static const double kMinBrakingTime = 0.2;                     // s, or the soft arm would swing on
// A new plan may be this much less clear than the old: five of the check's own tolerances. m
static const float kClearanceSlack = 0.0005F;

// Where the old plan is, in its own frames, `elapsed` frames into braking.
static float braked_frame(int kept, int elapsed, int braking) {
  const float t = (float)(elapsed < braking ? elapsed : braking);
  return (float)kept + t - t * t / (float)(2 * braking);
}

tp_status tp_brake(const tp_arm *arm, const tp_plan *current, int kept, tp_plan *halted,
                   tp_error *error) {
  for (int braking = kept > 0 ? tp_steps_in(arm, kMinBrakingTime) : 1;;
       braking += 1 + braking / 4) {
    tp_plan_free(halted);
    *halted = *current;
    halted->frame_count = kept + braking + 1;
    halted->configs = malloc((size_t)halted->frame_count * (size_t)arm->dof * sizeof(float));
    if (!halted->configs) return TP_NO_MEMORY(error);
    for (int frame = 0; frame < halted->frame_count; frame++) {
      const float at = frame <= kept ? (float)frame : braked_frame(kept, frame - kept, braking);
      tp_plan_at(current, arm->dof, kept > 0 ? at : 0,
                 halted->configs + (ptrdiff_t)frame * arm->dof);
    }
    if (tp_motion_limit_use(arm, halted->configs, halted->frame_count).share <= 1 ||
        braking > 4 * current->frame_count)
      return TP_OK;
  }
}

tp_status tp_resume(const tp_arm *arm, const tp_plan *paused, float from, tp_plan *resumed,
                    tp_error *error) {
  const float left = tp_max((float)(paused->frame_count - 1) - from, 0);
  for (int gaining = tp_steps_in(arm, kMinBrakingTime);; gaining += 1 + gaining / 4) {
    tp_plan_free(resumed);
    *resumed = *paused;
    resumed->frame_count = (int)ceilf(left + (float)gaining / 2) + 1;
    resumed->configs = malloc((size_t)resumed->frame_count * (size_t)arm->dof * sizeof(float));
    if (!resumed->configs) return TP_NO_MEMORY(error);
    for (int frame = 0; frame < resumed->frame_count; frame++) {
      tp_plan_at(paused, arm->dof, from + (float)frame - braked_frame(0, frame, gaining),
                 resumed->configs + (ptrdiff_t)frame * arm->dof);
    }
    if (tp_motion_limit_use(arm, resumed->configs, resumed->frame_count).share <= 1 ||
        gaining > 4 * paused->frame_count)
      return TP_OK;
  }
}

tp_status tp_reverse(const tp_plan *plan, int dof, tp_plan *back, tp_error *error) {
  tp_plan_free(back);
  TP_TRY(tp_plan_append(back, plan, dof, error));
  for (int frame = 0; frame < plan->frame_count; frame++)
    tp_plan_at(plan, dof, (float)(plan->frame_count - 1 - frame),
               back->configs + (ptrdiff_t)frame * dof);
  return TP_OK;
}

tp_status tp_recoil(const tp_arm *arm, const tp_plan *current, int kept, float distance,
                    tp_plan *recoil, int *turn, tp_error *error) {
  TP_TRY(tp_brake(arm, current, kept, recoil, error));
  *turn = recoil->frame_count - 1;
  const tp_vec3 met = tp_tip_at(arm, recoil->configs + (ptrdiff_t)kept * arm->dof);
  int far = kept;
  while (far > 0 &&
         tp_distance(tp_tip_at(arm, recoil->configs + (ptrdiff_t)far * arm->dof), met) < distance)
    far--;
  tp_plan back = {0}, halted = {0};
  tp_status status = tp_reverse(recoil, arm->dof, &back, error);
  if (status == TP_OK) status = tp_brake(arm, &back, back.frame_count - 1 - far, &halted, error);
  if (status == TP_OK) status = tp_plan_append(recoil, &halted, arm->dof, error);
  tp_plan_free(&back);
  tp_plan_free(&halted);
  return status;
}

// `onward` starts at `stop` plus the drift, which is taken up while the old plan brakes.
static tp_status blend(const tp_arm *arm, const tp_replan_request *request, const float *stop,
                       const tp_plan *onward, tp_plan *renewed, tp_error *error) {
  const int kept = request->kept, dof = arm->dof, braking = tp_steps_in(arm, kBlendingTime);
  const int moving = onward->frame_count > braking ? onward->frame_count : braking + 1;
  *renewed = (tp_plan){.frame_count = kept + moving,
                       .goal = request->current->goal,
                       .direction = request->current->direction,
                       .clearance = NAN};
  renewed->configs = malloc((size_t)renewed->frame_count * (size_t)dof * sizeof(float));
  if (!renewed->configs) return TP_NO_MEMORY(error);
  for (int frame = 0; frame < renewed->frame_count; frame++) {
    float *config = renewed->configs + (ptrdiff_t)frame * dof;
    float added[TP_MAX_DOF];
    tp_plan_at(request->current, dof,
               frame < kept ? (float)frame : braked_frame(kept, frame - kept, braking), config);
    tp_plan_at(onward, dof, (float)(frame - kept), added);
    const float taken = tp_clamp((float)(frame - kept) / braking, 0, 1);
    for (int i = 0; i < dof; i++) {
      config[i] += added[i] - onward->configs[i] + taken * (onward->configs[i] - stop[i]);
    }
  }
  return TP_OK;
}

static tp_status require_as_clear(tp_checker *checker, const tp_plan *current, tp_plan *renewed,
                                  tp_error *error) {
  TP_TRY(tp_check_plan(checker, renewed, error));
  const float enough = tp_min(current->clearance, checker->margin + TP_COMFORT);
  if (renewed->clearance < enough - kClearanceSlack) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "the new plan is less clear than the present one");
  }
  return TP_OK;
}

tp_status tp_replan(tp_planner *planner, const tp_replan_request *request, tp_plan *renewed,
                    tp_error *error) {
  tp_checker *checker = tp_planner_checker(planner);
  const tp_arm *arm = &checker->robot->arm;
  const int braking = tp_steps_in(arm, kBlendingTime);
  float stop[TP_MAX_DOF];
  float start[TP_MAX_DOF];
  tp_plan_at(request->current, arm->dof, braked_frame(request->kept, braking, braking), stop);
  for (int i = 0; i < arm->dof; i++) start[i] = stop[i] + request->drift[i];
  tp_clamp_config(arm, start);
  const tp_plan_request onward_request = {.start = start, .seed = request->seed, .one_round = true};
  tp_plan onward = {0};
  tp_plan_report report;
  TP_TRY(tp_planner_plan(planner, &onward_request, &onward, &report, error));
  const tp_status status = blend(arm, request, stop, &onward, renewed, error);
  // It keeps frames of the old plan, so the network has found it only if it found both.
  renewed->found_by =
      onward.found_by == TP_FOUND_BY_NETWORK ? request->current->found_by : onward.found_by;
  tp_plan_free(&onward);
  TP_TRY(status);
  if (request->urgent) return tp_check_plan(checker, renewed, error);
  if (renewed->frame_count > request->current->frame_count + tp_steps_in(arm, kMaxExtraTime)) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "the new plan is slower than the present one");
  }
  if (tp_planner_settings_of(planner)->unchecked) {
    return tp_check_motion_limits(&checker->slowed, renewed->configs, renewed->frame_count, error);
  }
  return require_as_clear(checker, request->current, renewed, error);
}
