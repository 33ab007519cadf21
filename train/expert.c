#include "train/expert.h"

#include "envs/score.h"
#include "envs/surface.h"
#include "infer/planner.h"
#include "infer/reach.h"
#include "train/straight_push.h"

static const float kLeastClearance = 0.003F;
// In radii of the tip. A surface then bulges between its points by under 0.03 of one.
static const float kPitch = 0.3F;
static const float kPitchAllowance = 0.03F;

typedef struct {
  tp_cloud surface;
  tp_backend *backend;
  tp_planner *planner;
} desk;

static tp_status search(const tp_robot *robot, const tp_scene *scene, uint64_t seed, desk *work,
                        tp_plan *plan, tp_error *error) {
  const tp_arm *arm = &robot->arm;
  const tp_planner_settings settings = {
      .kind = TP_PLANNER_SEARCH,
      .candidates = 1,
      .safety = {.margin = kLeastClearance + kPitchAllowance * tp_tip_radius(arm),
                 .empty_world = true,
                 .complete = true}};
  TP_TRY(tp_scene_surface(scene, kPitch * tp_tip_radius(arm), tp_reach_bound(arm) + TP_COMFORT,
                          &work->surface, error));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &work->backend, error));
  TP_TRY(tp_planner_open(work->backend, robot, NULL, &settings, &work->planner, error));
  TP_TRY(tp_planner_see(work->planner, &work->surface, (tp_goal){scene->goal, scene->direction},
                        scene->start, error));
  tp_plan_report report;
  TP_TRY(tp_planner_plan(work->planner, &(tp_plan_request){.start = scene->start, .seed = seed},
                         plan, &report, error));
  const tp_score score = tp_score_motion(scene, arm, plan->configs, plan->frame_count);
  if (score.success && !score.collision && score.clearance >= kLeastClearance) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "no_plan", "the expert's plan does not clear the true scene");
}

// The script is tried first where it applies, since it is much faster.
tp_status tp_expert_plan(const tp_robot *robot, const tp_scene *scene, uint64_t seed, tp_plan *plan,
                         tp_error *error) {
  tp_status status = tp_is_straight_push(scene)
                         ? tp_push_straight(&robot->arm, scene, seed, plan, error)
                         : TP_UNSAFE;
  if (status != TP_UNSAFE) return status;
  desk work = {0};
  status = search(robot, scene, seed, &work, plan, error);
  tp_planner_close(work.planner);
  tp_backend_close(work.backend);
  tp_cloud_free(&work.surface);
  return status;
}
