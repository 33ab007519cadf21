#include "train/data/expert.h"

#include <stdlib.h>
#include <string.h>

#include "core/math/interpolate.h"
#include "envs/scene/scene_mesh.h"
#include "envs/sim/score.h"
#include "infer/planning/planner.h"
#include "infer/planning/refiner.h"
#include "infer/planning/retime.h"
#include "train/data/scripted_expert.h"

enum { ATTEMPTS = 40 };
static const float kMinClearance = 0.003F;

typedef struct {
  tp_evidence shapes;
  tp_backend *backend;
  tp_planner *planner;
  tp_refiner refiner;
} desk;

static tp_goal goal_of(const tp_scene *scene) {
  return (tp_goal){scene->goal, .direction = scene->direction};
}

// Close it even if this fails.
static tp_status open_desk(const tp_robot *robot, const tp_scene *scene, float margin, desk *work,
                           tp_error *error) {
  const tp_planner_settings settings = {
      .kind = TP_PLANNER_SEARCH,
      .candidates = 1,
      .safety = {.margin = margin, .floor = scene->floor, .empty_world = true}};
  const tp_goal goal = goal_of(scene);
  TP_TRY(tp_scene_mesh(scene, &work->shapes.mesh, error));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &work->backend, error));
  TP_TRY(tp_planner_open(work->backend, robot, NULL, &settings, &work->planner, error));
  return tp_planner_see(work->planner, &work->shapes, &goal, scene->start, NULL, error);
}

static void close_desk(desk *work) {
  tp_refiner_close(&work->refiner);
  tp_planner_close(work->planner);
  tp_backend_close(work->backend);
  tp_evidence_free(&work->shapes);
}

static tp_status search(const tp_robot *robot, const tp_scene *scene, uint64_t seed, desk *work,
                        tp_plan *plan, tp_error *error) {
  const tp_arm *arm = &robot->arm;
  TP_TRY(open_desk(robot, scene, kMinClearance, work, error));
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
  close_desk(&work);
  return status;
}

// Its first move, from the start to the curve, is long, and takes all the waypoints to spare.
static void spread_witness(const tp_witness *witness, int dof, float *path) {
  enum { APPROACH = TP_PATH_WAYPOINTS - TP_WITNESS_FRAMES + 1 };
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++) {
    const float at = frame < APPROACH ? (float)frame / APPROACH : (float)(frame - APPROACH + 1);
    tp_interpolate_rows(witness->configs, TP_WITNESS_FRAMES, dof, at, path + frame * dof);
  }
}

// Refinement has less to do with a sample that is already like its results.
static tp_status refine(const tp_robot *robot, const tp_scene *scene, desk *work, float *path,
                        tp_error *error) {
  TP_TRY(open_desk(robot, scene, TP_DEFAULT_MARGIN, work, error));
  tp_checker *checker = tp_planner_checker(work->planner);
  tp_refiner *refiner = &work->refiner;
  TP_TRY(tp_refiner_open(checker, 1, refiner, error));
  tp_refiner_aim(refiner, goal_of(scene));
  tp_refiner_seed(refiner, 0, path);
  TP_TRY(tp_refiner_refine(refiner, 0, error));
  memcpy(path, tp_refiner_best(refiner, 0), sizeof(float[TP_PATH_WAYPOINTS]) * robot->arm.dof);
  return tp_check_motion(checker, path, TP_PATH_WAYPOINTS, error);
}

tp_status tp_witness_plan(const tp_robot *robot, const tp_scene *scene, const tp_witness *witness,
                          tp_plan *plan, tp_error *error) {
  plan->frame_count = TP_PATH_WAYPOINTS;
  plan->configs = malloc(sizeof(float[TP_PATH_WAYPOINTS]) * robot->arm.dof);
  if (!plan->configs) return TP_NO_MEMORY(error);
  spread_witness(witness, robot->arm.dof, plan->configs);
  desk work = {0};
  const tp_status status = refine(robot, scene, &work, plan->configs, error);
  close_desk(&work);
  if (status == TP_UNSAFE) spread_witness(witness, robot->arm.dof, plan->configs);
  if (status != TP_UNSAFE) TP_TRY(status);
  return tp_slow_plan(&robot->arm, plan, error);
}
