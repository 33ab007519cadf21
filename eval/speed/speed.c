#include "eval/speed/speed.h"

#include <omp.h>
#include <stdlib.h>

#include "core/robot/kinematics.h"
#include "core/util/quantile.h"
#include "envs/sim/depth_camera.h"
#include "infer/diffusion/sampler.h"
#include "infer/points/point_bvh_build.h"
#include "train/data/expert.h"
#include "train/diffusion/trainer.h"

enum { PATH_POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS, CLOUD_SIZE = 4096 };

static tp_timing summarise(double *seconds, int count) {
  return (tp_timing){tp_quantile(seconds, count, 0.5), tp_quantile(seconds, count, 0.1),
                     tp_quantile(seconds, count, 0.9)};
}

static uint64_t scene_seed(uint64_t seed, int number) {
  return TP_FIRST_SCORING_SEED + seed + (uint64_t)(number / TP_SPEED_FAMILIES);
}

tp_status tp_speed_scene(const tp_arm *arm, uint64_t seed, int number, tp_scene *scene,
                         tp_cloud *scan, tp_error *error) {
  TP_TRY(tp_scene_sample(number % TP_SPEED_FAMILIES, scene_seed(seed, number), arm, scene, error));
  return tp_scene_scan(scene, scene_seed(seed, number), scan, error);
}

static tp_status time_look(tp_checker *checker, const tp_scene *scene, const tp_plan *plan,
                           uint64_t seed, double *seconds, tp_error *error) {
  const tp_arm *arm = &checker->robot->arm;
  const int frame = plan->frame_count / 2;
  const float *rest = plan->configs + (ptrdiff_t)frame * arm->dof;
  const tp_pose pose = tp_pose_at(arm, rest);
  tp_cloud image = {0};
  tp_status status = tp_scene_image(scene, &pose.bases[arm->segment_count], seed, &image, error);
  const double began = omp_get_wtime();
  if (status == TP_OK) status = tp_map_add_view(&checker->map, &image, error);
  if (status == TP_OK) status = tp_check_motion(checker, rest, plan->frame_count - frame, error);
  *seconds = omp_get_wtime() - began;
  tp_cloud_free(&image);
  return status == TP_UNSAFE ? TP_OK : status;
}

static tp_status time_plan(tp_planner *planner, const tp_scene *scene, const tp_cloud *scan,
                           uint64_t seed, double *seconds, double *look_seconds, tp_error *error) {
  tp_plan plan = {0};
  tp_plan_report report;
  const tp_plan_request request = {.start = scene->start, .seed = seed};
  const tp_evidence evidence = {.cloud = *scan};
  const double began = omp_get_wtime();
  tp_status status = tp_planner_see(planner, &evidence, &(tp_goal){.point = scene->goal},
                                    scene->start, NULL, error);
  if (status == TP_OK) status = tp_planner_plan(planner, &request, &plan, &report, error);
  *seconds = omp_get_wtime() - began;
  if (status == TP_OK)
    status = time_look(tp_planner_checker(planner), scene, &plan, seed, look_seconds, error);
  tp_plan_free(&plan);
  return status;
}

// The map is kept from a plan to a goal beside this one.
static tp_status time_next_goal(tp_planner *planner, const tp_scene *scene, const tp_cloud *scan,
                                uint64_t seed, double *seconds, tp_error *error) {
  const float aside = 0.005F;  // m
  tp_plan plan = {0};
  tp_plan_report report;
  tp_plan_request request = {.start = scene->start, .seed = ~seed};
  const tp_evidence evidence = {.cloud = *scan};
  const tp_goal earlier = {.point = tp_add(scene->goal, tp_vec(0, 0, aside))};
  tp_status status = tp_planner_see(planner, &evidence, &earlier, scene->start, NULL, error);
  if (status == TP_OK) status = tp_planner_plan(planner, &request, &plan, &report, error);
  if (status != TP_OK && status != TP_UNSAFE) return status;
  request.seed = seed;
  const double began = omp_get_wtime();
  status = tp_planner_place(planner, &(tp_goal){.point = scene->goal}, scene->start, NULL, error);
  if (status == TP_OK) status = tp_planner_plan(planner, &request, &plan, &report, error);
  *seconds = omp_get_wtime() - began;
  tp_plan_free(&plan);
  return status == TP_UNSAFE ? TP_OK : status;
}

tp_status tp_time_plans(tp_planner *planner, const tp_arm *arm, uint64_t seed, int per_family,
                        tp_plan_timings *timings, tp_error *error) {
  const int count = per_family * TP_SPEED_FAMILIES;
  double *seconds = calloc(3 * (size_t)count, sizeof *seconds);
  if (!seconds) return TP_NO_MEMORY(error);
  double *looks = seconds + count, *goals = looks + count;
  *timings = (tp_plan_timings){0};
  tp_status status = TP_OK;
  for (int i = 0; i < count && status == TP_OK; i++) {
    tp_scene scene;
    tp_cloud scan = {0};
    double *slot = &seconds[i % TP_SPEED_FAMILIES * per_family + i / TP_SPEED_FAMILIES];
    status = tp_speed_scene(arm, seed, i, &scene, &scan, error);
    if (status == TP_OK)
      status = time_plan(planner, &scene, &scan, scene_seed(seed, i), slot,
                         &looks[i - timings->refused], error);
    if (status == TP_UNSAFE) timings->refused++;
    if (status == TP_OK || status == TP_UNSAFE)
      status = time_next_goal(planner, &scene, &scan, scene_seed(seed, i), &goals[i], error);
    timings->points += (double)scan.count / count;
    tp_cloud_free(&scan);
  }
  for (int f = 0; f < TP_SPEED_FAMILIES; f++) {
    timings->families[f] = summarise(seconds + f * per_family, per_family);
  }
  timings->all = summarise(seconds, count);
  timings->goals = summarise(goals, count);
  if (timings->refused < count) timings->looks = summarise(looks, count - timings->refused);
  free(seconds);
  return status;
}

static tp_status add_scene(tp_speed_scenes *scenes, uint64_t seed, int number, tp_error *error) {
  const tp_arm *arm = &scenes->robot->arm;
  tp_cloud *scan = &scenes->scans[number];
  tp_scene scene;
  TP_TRY(tp_speed_scene(arm, seed, number, &scene, scan, error));
  scenes->demos.goals[number] = scene.goal;
  for (int64_t i = 0; i < CLOUD_SIZE; i++) {
    scenes->demos.clouds[number * CLOUD_SIZE + i] = scan->points[i * scan->count / CLOUD_SIZE];
  }
  tp_plan plan = {0};
  const tp_status status = tp_expert_plan(scenes->robot, &scene, seed, &plan, error);
  if (status == TP_OK) {
    const tp_recording motion = {.frame_count = plan.frame_count, .configs = plan.configs};
    tp_demos_set_motion(&scenes->demos, number, arm, motion);
  }
  tp_plan_free(&plan);
  return status;
}

tp_status tp_speed_scenes_make(tp_speed_scenes *scenes, uint64_t seed, int count, tp_error *error) {
  const tp_arm *arm = &scenes->robot->arm;
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    scenes->keep_off[k] = tp_piece_radius(arm, tp_even_place(arm, k, TP_BACKBONE_POINTS).piece) +
                          TP_DEFAULT_SAFETY.margin;
  }
  scenes->demos = (tp_demos){.count = count, .cloud_size = CLOUD_SIZE};
  TP_TRY(tp_demos_allocate(&scenes->demos, arm->dof, error));
  for (int i = 0; i < count; i++) TP_TRY(add_scene(scenes, seed, i, error));
  return TP_OK;
}

void tp_speed_scenes_free(tp_speed_scenes *scenes) {
  for (int i = 0; i < TP_MAX_RECIPES; i++) tp_cloud_free(&scenes->scans[i]);
  tp_demos_free(&scenes->demos);
}

const tp_vec3 *tp_hold_at_goal(tp_model *model, const tp_speed_scenes *scenes, int scene) {
  const tp_vec3 *pose = scenes->demos.backbones + (scene + 1) * PATH_POINTS - TP_BACKBONE_POINTS;
  // Such samples deviate by about 160, which this turns into 2.5 mm at the tip.
  tp_normaliser_around(pose, 2e-6F, &model->normaliser);
  return pose;
}

tp_status tp_run_recipe(const tp_speed_scenes *scenes, const tp_model *model, tp_recipe *recipe,
                        tp_error *error) {
  tp_backend *backend = scenes->backend;
  const tp_cloud *scan = &scenes->scans[recipe->scene];
  tp_sampler *sampler = NULL;
  TP_TRY(tp_sampler_open(backend, model, recipe->candidates, &sampler, error));

  const double began = omp_get_wtime();
  tp_pool host = {0};
  tp_pool device = {.backend = backend};
  const tp_point_bvh built = tp_point_bvh_build(scan->points, scan->count, &host);
  const tp_point_bvh index = tp_point_bvh_upload(&built, &device);
  const tp_sample_request request = {.candidates = recipe->candidates,
                                     .steps = recipe->steps,
                                     .start = recipe->start,
                                     .goal = scenes->demos.goals[recipe->scene],
                                     .index = &index,
                                     .keep_off = recipe->keep_off};
  tp_status status = tp_pool_status(host.failed ? &host : &device, error);
  if (status == TP_OK) {
    tp_sampler_see(sampler, &(tp_conditioning){.cloud = scan, .goal = request.goal}, 1);
    backend->ops->download(backend, recipe->samples, tp_sampler_draw(sampler, &request),
                           sizeof(tp_vec3) * PATH_POINTS * recipe->candidates);
    status = backend->ops->finish(backend, error);
  }
  recipe->seconds = omp_get_wtime() - began;
  tp_pool_release(&device);
  tp_pool_release(&host);
  tp_sampler_close(sampler);
  return status;
}

tp_status tp_time_recipe(const tp_speed_scenes *scenes, tp_model *model, tp_timing *timing,
                         tp_error *error) {
  double seconds[TP_MAX_RECIPES];
  tp_vec3 samples[PATH_POINTS];
  for (int i = 0; i < scenes->demos.count; i++) {
    tp_recipe recipe = {.scene = i,
                        .candidates = 1,
                        .start = tp_hold_at_goal(model, scenes, i),
                        .keep_off = scenes->keep_off,
                        .samples = samples};
    TP_TRY(tp_run_recipe(scenes, model, &recipe, error));
    seconds[i] = recipe.seconds;
  }
  *timing = summarise(seconds, scenes->demos.count);
  return TP_OK;
}

typedef tp_status (*repeatable)(void *context, tp_error *error);

// After one run to warm up: at least three runs, and more for up to a second.
static tp_status time_repeats(repeatable work, void *context, tp_timing *timing, tp_error *error) {
  enum { FEWEST = 3, MOST = 100 };
  double seconds[MOST];
  TP_TRY(work(context, error));
  int count = 0;
  for (double total = 0; count < FEWEST || (count < MOST && total < 1); total += seconds[count++]) {
    const double began = omp_get_wtime();
    TP_TRY(work(context, error));
    seconds[count] = omp_get_wtime() - began;
  }
  *timing = summarise(seconds, count);
  return TP_OK;
}

typedef struct {
  tp_backend *backend;
  tp_sampler *sampler;
  tp_sample_request request;
} sampling;

static tp_status draw(void *context, tp_error *error) {
  sampling *job = context;
  tp_sampler_draw(job->sampler, &job->request);
  return job->backend->ops->finish(job->backend, error);
}

tp_status tp_time_denoising(const tp_speed_scenes *scenes, const tp_model *model, int candidates,
                            tp_timing *timing, tp_error *error) {
  enum { STEPS = 8 };  // which share the work on the start and the goal
  sampling job = {.backend = scenes->backend,
                  .request = {.candidates = candidates,
                              .steps = STEPS,
                              .start = scenes->demos.backbones,
                              .goal = scenes->demos.goals[0]}};
  TP_TRY(tp_sampler_open(job.backend, model, candidates, &job.sampler, error));
  tp_sampler_see(job.sampler, &(tp_conditioning){.cloud = scenes->scans, .goal = job.request.goal},
                 1);
  tp_timing whole = {0};
  const tp_status status = time_repeats(draw, &job, &whole, error);
  *timing = (tp_timing){whole.median / STEPS, whole.low / STEPS, whole.high / STEPS};
  tp_sampler_close(job.sampler);
  return status;
}

static tp_status train(void *trainer, tp_error *error) {
  tp_loss loss;
  return tp_trainer_step(trainer, &loss, error);
}

tp_status tp_time_training(tp_speed_scenes *scenes, const tp_model_config *config,
                           tp_timing *timing, tp_error *error) {
  tp_model model;
  TP_TRY(tp_model_create(config, scenes->robot, 0, &model, error));
  tp_trainer *trainer = NULL;
  tp_status status = tp_trainer_open(scenes->backend, &model, &scenes->demos,
                                     (tp_trainer_settings){0}, &trainer, error);
  if (status == TP_OK) status = time_repeats(train, trainer, timing, error);
  tp_trainer_close(trainer);
  tp_model_free(&model);
  return status;
}

static void scatter(const tp_vec3 *from, int choices, float spread, tp_vec3 *to, int count) {
  tp_random random = tp_random_stream(0, (uint64_t)count);
  for (int i = 0; i < count; i++) {
    to[i] = from[(int64_t)i * choices / count];
    to[i].x += spread * tp_random_normal(&random);
    to[i].y += spread * tp_random_normal(&random);
    to[i].z += spread * tp_random_normal(&random);
  }
}

tp_status tp_neighbour_trial_make(const tp_speed_scenes *scenes, tp_neighbour_trial *trial,
                                  tp_error *error) {
  trial->points = tp_pool_take(&trial->memory, trial->point_count, sizeof(tp_vec3));
  trial->queries = tp_pool_take(&trial->memory, trial->query_count, sizeof(tp_vec3));
  trial->found = tp_pool_take(&trial->memory, trial->query_count, sizeof(tp_neighbour));
  TP_TRY(tp_pool_status(&trial->memory, error));
  scatter(scenes->scans[0].points, scenes->scans[0].count, 0.001F, trial->points,
          trial->point_count);
  scatter(scenes->demos.backbones, PATH_POINTS, 0.01F, trial->queries, trial->query_count);
  return TP_OK;
}

typedef struct {
  tp_backend *backend;
  tp_neighbour_trial *trial;
} lookup;

static tp_status look_up(void *context, tp_error *error) {
  tp_backend *backend = ((lookup *)context)->backend;
  const tp_neighbour_trial *trial = ((lookup *)context)->trial;
  tp_pool host = {0};
  tp_pool device = {.backend = backend};
  const tp_point_bvh built = tp_point_bvh_build(trial->points, trial->point_count, &host);
  const tp_nearest_args args = {
      trial->query_count, backend->on_host ? built : tp_point_bvh_upload(&built, &device), INFINITY,
      tp_pool_copy(&device, trial->queries, trial->query_count, sizeof(tp_vec3)),
      tp_pool_take(&device, trial->query_count, sizeof(tp_neighbour))};
  tp_status status = tp_pool_status(host.failed ? &host : &device, error);
  if (status == TP_OK) {
    backend->ops->nearest(backend, &args);
    backend->ops->download(backend, trial->found, args.found,
                           trial->query_count * sizeof(tp_neighbour));
    status = backend->ops->finish(backend, error);
  }
  tp_pool_release(&device);
  tp_pool_release(&host);
  return status;
}

tp_status tp_time_neighbours(tp_backend *backend, tp_neighbour_trial *trial, tp_timing *timing,
                             tp_error *error) {
  return time_repeats(look_up, &(lookup){backend, trial}, timing, error);
}
