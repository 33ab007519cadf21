// What `thread bench speed` times. Scenes are the benchmark's, from the first six families in turn.
#ifndef EVAL_SPEED_SPEED_H_
#define EVAL_SPEED_SPEED_H_

#include "core/records/demos.h"
#include "envs/scene/scene.h"
#include "infer/planning/planner.h"

enum { TP_SPEED_FAMILIES = TP_FAMILY_TIGHT + 1, TP_MAX_RECIPES = 12 };

// The median, and the 10th and 90th percentiles. s
typedef struct {
  double median, low, high;
} tp_timing;

typedef struct {
  tp_timing all, families[TP_SPEED_FAMILIES];
  tp_timing goals;  // from a new goal in a scene that is mapped already
  tp_timing looks;  // a tip image from halfway joins the map, and the rest is checked again
  int refused;      // these are timed too
  double points;    // in a scan, on average
} tp_plan_timings;

// The scene with this number, and its five views.
tp_status tp_speed_scene(const tp_arm *arm, uint64_t seed, int number, tp_scene *scene,
                         tp_cloud *scan, tp_error *error);
// From each scan in memory to its checked plan.
tp_status tp_time_plans(tp_planner *planner, const tp_arm *arm, uint64_t seed, int per_family,
                        tp_plan_timings *timings, tp_error *error);

// The first of the same scenes, with the expert's motions through them.
typedef struct {
  tp_backend *backend;
  const tp_robot *robot;
  tp_cloud scans[TP_MAX_RECIPES];
  tp_demos demos;
  float keep_off[TP_BACKBONE_POINTS];
} tp_speed_scenes;

// The caller sets the back end and the robot, and frees the scenes either way.
tp_status tp_speed_scenes_make(tp_speed_scenes *scenes, uint64_t seed, int count, tp_error *error);
void tp_speed_scenes_free(tp_speed_scenes *scenes);

// Random weights would scatter their samples far from any point, and leave guidance nothing to do.
// This holds an untrained model's samples at the pose that ends a scene's motion, and returns it.
const tp_vec3 *tp_hold_at_goal(tp_model *model, const tp_speed_scenes *scenes, int scene);

typedef struct {
  int scene, candidates;
  int steps;  // 0 takes the model's own number
  const tp_vec3 *start;
  const float *keep_off;
  tp_vec3 *samples;  // [candidates, TP_PATH_WAYPOINTS, TP_BACKBONE_POINTS], on the host
  double seconds;    // for the index, the scene's tokens and the guided steps
} tp_recipe;

// Runs guided sampling once, with seed 0.
tp_status tp_run_recipe(const tp_speed_scenes *scenes, const tp_model *model, tp_recipe *recipe,
                        tp_error *error);
// The paper's recipe on every scene, with an untrained model.
tp_status tp_time_recipe(const tp_speed_scenes *scenes, tp_model *model, tp_timing *timing,
                         tp_error *error);
// One unguided step of DDIM.
tp_status tp_time_denoising(const tp_speed_scenes *scenes, const tp_model *model, int candidates,
                            tp_timing *timing, tp_error *error);
// One step, from drawing the batch to updating the weights.
tp_status tp_time_training(tp_speed_scenes *scenes, const tp_model_config *config,
                           tp_timing *timing, tp_error *error);

// A cloud of any size like the first scan, and queries along the motions.
typedef struct {
  int point_count, query_count;
  tp_vec3 *points, *queries;
  tp_neighbour *found;  // [query_count], once it has been timed
  tp_pool memory;
} tp_neighbour_trial;

// The caller sets the two counts, and releases `memory` either way.
tp_status tp_neighbour_trial_make(const tp_speed_scenes *scenes, tp_neighbour_trial *trial,
                                  tp_error *error);
// Building the index, and finding each query's nearest point with no bound on its distance.
tp_status tp_time_neighbours(tp_backend *backend, tp_neighbour_trial *trial, tp_timing *timing,
                             tp_error *error);

#endif
