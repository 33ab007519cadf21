#include "train/data/expert.h"

#include <stdlib.h>

#include "core/math/interpolate.h"
#include "envs/scene/scene_mesh.h"
#include "envs/sim/score.h"
#include "infer/planning/planner.h"
#include "infer/planning/retime.h"
#include "train/data/scripted_expert.h"

enum { ATTEMPTS = 40 };
static const float kMinClearance = 0.003F;

typedef struct {
  tp_evidence shapes;
  tp_backend *backend;
  tp_planner *planner;
} desk;

static tp_status search(const tp_robot *robot, const tp_scene *scene, uint64_t seed, desk *work,
                        tp_plan *plan, tp_error *error) {
  const tp_arm *arm = &robot->arm;
  const tp_planner_settings settings = {
      .kind = TP_PLANNER_SEARCH,
      .candidates = 1,
      .safety = {.margin = kMinClearance, .floor = scene->floor, .empty_world = true}};
  TP_TRY(tp_scene_mesh(scene, &work->shapes.mesh, error));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &work->backend, error));
  TP_TRY(tp_planner_open(work->backend, robot, NULL, &settings, &work->planner, error));
  TP_TRY(tp_planner_see(work->planner, &work->shapes,
                        &(tp_goal){scene->goal, .direction = scene->direction}, scene->start, NULL,
                        error));
  tp_plan_report report;
  TP_TRY(tp_planner_plan(
      work->planner,
      &(tp_plan_request){scene->start, seed, .attempts = ATTEMPTS, .unexplained = true}, plan,
      &report, error));
  const tp_score score = tp_score_motion(scene, arm, plan->configs, plan->frame_count);
  if (score.success && !score.collision && score.clearance >= kMinClearance) return TP_OK;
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
  tp_evidence_free(&work.shapes);
  return status;
}

// Its first move, from the start to the curve, is long, and takes all the waypoints to spare.
tp_status tp_witness_plan(const tp_arm *arm, const tp_witness *witness, tp_plan *plan,
                          tp_error *error) {
  enum { APPROACH = TP_PATH_WAYPOINTS - TP_WITNESS_FRAMES + 1 };
  plan->frame_count = TP_PATH_WAYPOINTS;
  plan->configs = malloc(sizeof(float[TP_PATH_WAYPOINTS]) * arm->dof);
  if (!plan->configs) return TP_NO_MEMORY(error);
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++) {
    const float at = frame < APPROACH ? (float)frame / APPROACH : (float)(frame - APPROACH + 1);
    tp_interpolate_rows(witness->configs, TP_WITNESS_FRAMES, arm->dof, at,
                        plan->configs + frame * arm->dof);
  }
  return tp_slow_plan(arm, plan, error);
}
