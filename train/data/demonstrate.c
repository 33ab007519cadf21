#include "train/data/demonstrate.h"

#include <stdatomic.h>
#include <stddef.h>

#include "core/util/random.h"
#include "envs/generators/witness.h"
#include "envs/scene/scene_mesh.h"
#include "envs/sim/depth_camera.h"
#include "infer/diffusion/scene_tokens.h"
#include "infer/planning/ik.h"
#include "infer/points/downsample.h"
#include "train/data/expert.h"
#include "train/data/scripted_expert.h"

enum { SCENES_PER_SLOT = 24, CAD_STREAM = 0xCAD, DEPTH_STREAM = 0xDE9 };
static const float kCadRange = 1;  // m from the goal, past which no token lies

typedef struct {
  const tp_demonstration_settings *settings;
  tp_demos *demos;
  uint64_t first_seed;
  atomic_int replaced;
} workshop;

tp_status tp_demo_find_openings(const tp_arm *arm, const tp_cloud *cloud, tp_demos *demos, int demo,
                                tp_error *error) {
  const tp_vec3 *start = demos->backbones + (size_t)demo * TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS;
  const int mount = (int)(TP_DELTAS * (1 - tp_soft_length(arm) / tp_arm_length(arm)));
  const tp_surface_settings settings = {tp_reach_bound(arm), .viewpoint = start[mount]};
  tp_surfaces surfaces = {0};
  const tp_status status = tp_surfaces_find(cloud, &settings, &surfaces, error);
  if (status == TP_OK) demos->openings[demo] = tp_show_openings(&surfaces, demos->goals[demo]);
  tp_surfaces_free(&surfaces);
  return status;
}

static tp_status keep_cloud(const tp_cloud *cloud, tp_demos *demos, int demo, tp_error *error) {
  tp_vec3 *points = demos->clouds + (size_t)demo * (size_t)demos->cloud_size;
  int kept = 0;
  TP_TRY(tp_cloud_thin(cloud, demos->cloud_size, points, &kept, error));
  for (int i = kept; i < demos->cloud_size; i++) points[i] = tp_vec(NAN, NAN, NAN);
  return TP_OK;
}

tp_status tp_demo_set_cloud(const tp_arm *arm, const tp_cloud *cloud, tp_demos *demos, int demo,
                            tp_error *error) {
  TP_TRY(tp_demo_find_openings(arm, cloud, demos, demo, error));
  return keep_cloud(cloud, demos, demo, error);
}

// The room and a fine scan's other pixels would only be thinned away, or crowd out the shapes.
static tp_status record_scan(const tp_arm *arm, tp_scene *scene, uint64_t seed, bool spoilt,
                             tp_demos *demos, int slot, tp_error *error) {
  tp_cloud scan = {0};
  if (scene->scan.high_resolution) scene->scan.high_resolution = scene->scan.sees_room = 0;
  tp_status status = tp_scene_scan(scene, seed, &scan, error);
  if (status == TP_OK && spoilt) tp_scan_spoil(seed, &scan);
  if (status == TP_OK) status = tp_demo_set_cloud(arm, &scan, demos, slot, error);
  tp_cloud_free(&scan);
  return status;
}

// The planner finds no openings in meshes, so none are recorded.
static tp_status record_cad(const tp_scene *scene, tp_demos *demos, int slot, tp_error *error) {
  tp_mesh mesh = {0};
  tp_cloud points = {0};
  tp_status status = tp_scene_mesh(scene, &mesh, error);
  if (status == TP_OK) status = tp_show_mesh(&mesh, scene->goal, kCadRange, 1, &points, error);
  if (status == TP_OK) status = keep_cloud(&points, demos, slot, error);
  tp_cloud_free(&points);
  tp_mesh_free(&mesh);
  return status;
}

// It stays past the wall's face.
static void spread_depth(float spread, uint64_t seed, tp_scene *scene) {
  if (!tp_is_straight_push(scene)) return;
  const tp_frame wall = tp_wall_frame(scene->walls);
  const float nearest = scene->walls[0].thickness / 2 - tp_untransform(&wall, scene->goal).x;
  tp_random random = tp_random_stream(seed, DEPTH_STREAM);
  scene->goal =
      tp_along(scene->goal, wall.x, tp_random_uniform(&random, tp_max(-spread, nearest), spread));
}

static tp_status draw_and_solve(const tp_demonstration_settings *settings, tp_family family,
                                uint64_t seed, tp_scene *scene, tp_plan *plan, tp_error *error) {
  const tp_arm *arm = &settings->robot->arm;
  if (!settings->witness || !tp_family_is_grown(family)) {
    TP_TRY(tp_scene_sample(family, seed, arm, scene, error));
    if (settings->depth_spread > 0) spread_depth(settings->depth_spread, seed, scene);
    return tp_expert_plan(settings->robot, scene, seed, plan, error);
  }
  tp_witness witness;
  TP_TRY(tp_scene_witness(family, seed, arm, scene, &witness, error));
  return tp_witness_plan(settings->robot, scene, &witness, plan, error);
}

static tp_status fill_slot(void *self, int slot, int worker, tp_error *error) {
  (void)worker;
  workshop *shop = self;
  const tp_arm *arm = &shop->settings->robot->arm;
  const tp_family family = shop->settings->families[slot % shop->settings->family_count];
  for (int attempt = 0; attempt < SCENES_PER_SLOT; attempt++) {
    const uint64_t number = (uint64_t)attempt * (uint64_t)shop->demos->count + (uint64_t)slot;
    const uint64_t seed = (shop->first_seed + number) % TP_FIRST_SCORING_SEED;
    tp_scene scene;
    tp_plan plan = {0};
    const tp_status status = draw_and_solve(shop->settings, family, seed, &scene, &plan, error);
    if (status == TP_OK) {
      tp_demos_set_motion(shop->demos, slot, arm,
                          (tp_recording){.frame_count = plan.frame_count, .configs = plan.configs});
      shop->demos->goals[slot] = scene.goal;
    }
    tp_plan_free(&plan);
    if (status == TP_OK) {
      tp_random random = tp_random_stream(seed, CAD_STREAM);
      return tp_random_uniform(&random, 0, 1) < shop->settings->cad_share
                 ? record_cad(&scene, shop->demos, slot, error)
                 : record_scan(arm, &scene, seed, family == TP_FAMILY_VARIED, shop->demos, slot,
                               error);
    }
    if (status != TP_UNSAFE) return status;
    shop->replaced++;
  }
  tp_error_prefix(error, "in %d scenes of %s in a row", SCENES_PER_SLOT, tp_family_name(family));
  return TP_UNSAFE;
}

static void merge(tp_ranks *ranks, tp_demos *demos, int dof) {
  const int count = demos->count;
  tp_ranks_merge(ranks, demos->backbones, count,
                 sizeof(tp_vec3[TP_PATH_WAYPOINTS][TP_BACKBONE_POINTS]));
  tp_ranks_merge(ranks, demos->goals, count, sizeof(tp_vec3));
  tp_ranks_merge(ranks, demos->clouds, count, (size_t)demos->cloud_size * sizeof(tp_vec3));
  tp_ranks_merge(ranks, demos->openings, count, sizeof *demos->openings);
  tp_ranks_merge(ranks, demos->times, count, sizeof(float[TP_PATH_WAYPOINTS]));
  tp_ranks_merge(ranks, demos->configs, count, (size_t)dof * sizeof(float[TP_PATH_WAYPOINTS]));
}

tp_status tp_demonstrate(const tp_demonstration_settings *settings, tp_demos *demos, int *replaced,
                         tp_error *error) {
  TP_TRY(tp_demos_allocate(demos, settings->robot->arm.dof, error));
  tp_random random = tp_random_stream(settings->seed, 0);
  workshop shop = {.settings = settings,
                   .demos = demos,
                   .first_seed = (uint64_t)tp_random_below(&random, TP_FIRST_SCORING_SEED)};
  const tp_jobs jobs = {.count = demos->count,
                        .threads = settings->threads,
                        .self = &shop,
                        .run = fill_slot,
                        .progress = settings->progress,
                        .ranks = settings->ranks};
  TP_TRY(tp_jobs_run(&jobs, error));
  merge(settings->ranks, demos, settings->robot->arm.dof);
  float count = (float)shop.replaced;
  tp_ranks_sum(settings->ranks, &count, 1);
  *replaced = (int)count;
  return TP_OK;
}
