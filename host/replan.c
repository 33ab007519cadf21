#include "host/replan.h"

#include <stdlib.h>

#include "core/frames.h"

// The old plan brakes along its own path while a new one sets off from where it will stop. Their
// sum keeps the arm's speed, since one gains what the other loses.
enum { BRAKING_FRAMES = 10, MOST_EXTRA_FRAMES = 10 };
static const float kClearanceSlack = 0.0005F;  // m

// Where the old plan is, in its own frames, `elapsed` frames into braking.
static float braked_frame(int kept, int elapsed) {
  const float t = tp_min((float)elapsed, BRAKING_FRAMES);
  return (float)kept + t - t * t / (2 * BRAKING_FRAMES);
}

static tp_status blend(int dof, const tp_plan *current, int kept, const tp_plan *onward,
                       tp_plan *renewed, tp_error *error) {
  const int moving =
      onward->frame_count > BRAKING_FRAMES ? onward->frame_count : BRAKING_FRAMES + 1;
  renewed->goal = current->goal;
  renewed->frame_count = kept + moving;
  renewed->configs = malloc((size_t)renewed->frame_count * (size_t)dof * sizeof(float));
  if (!renewed->configs) return TP_NO_MEMORY(error);
  for (int frame = 0; frame < renewed->frame_count; frame++) {
    float *config = renewed->configs + (ptrdiff_t)frame * dof;
    float added[TP_MAX_DOF];
    tp_plan_at(current, dof, frame < kept ? (float)frame : braked_frame(kept, frame - kept),
               config);
    tp_plan_at(onward, dof, (float)(frame - kept), added);
    for (int i = 0; i < dof; i++) config[i] += added[i] - onward->configs[i];
  }
  return TP_OK;
}

tp_status tp_replan(tp_planner *planner, const tp_plan *current, int kept, uint64_t seed,
                    tp_plan *renewed, tp_error *error) {
  tp_checker *checker = tp_planner_checker(planner);
  const int dof = checker->robot->arm.dof;
  float stop[TP_MAX_DOF];
  tp_plan_at(current, dof, braked_frame(kept, BRAKING_FRAMES), stop);
  const tp_plan_request request = {.start = stop, .seed = seed, .one_round = true};
  tp_plan onward = {0};
  tp_plan_report report;
  TP_TRY(tp_planner_plan(planner, &request, &onward, &report, error));
  const tp_status status = blend(dof, current, kept, &onward, renewed, error);
  tp_plan_free(&onward);
  TP_TRY(status);
  TP_TRY(tp_check_plan(checker, renewed, error));

  const float enough = tp_min(current->clearance, checker->safety.margin + TP_COMFORT);
  if (renewed->frame_count > current->frame_count + MOST_EXTRA_FRAMES ||
      renewed->clearance < enough - kClearanceSlack ||
      tp_plan_passage(checker, renewed) > tp_plan_passage(checker, current)) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "the new plan is worse than the present one");
  }
  return TP_OK;
}
