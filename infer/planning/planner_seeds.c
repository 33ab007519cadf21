// The paths that refinement starts from.
#include <string.h>

#include "infer/planning/ik.h"
#include "infer/planning/planner_job.h"
#include "infer/plugin/callbacks.h"

// A random seed strays as far as each coordinate moves in this time.
static const float kRandomSeconds = 0.4F;
// A goal with no surface this near is in the open, unlike any that a grid was learnt from. m
static const float kNearThings = 0.15F;

tp_status tp_open_priors(tp_planner *planner, const tp_model *model, tp_error *error) {
  const tp_arm *arm = &planner->checker.robot->arm;
  planner->prior = &planner->priors[TP_MAIN_PRIOR];
  planner->transfer = tp_transfer_between(model ? &model->robot.arm : arm, arm);
  if (!model) return TP_OK;
  planner->priors[TP_MAIN_PRIOR].model = model;
  planner->priors[TP_CLUTTER_PRIOR].model = planner->settings.clutter_model;
  for (tp_prior *prior = planner->priors; prior < planner->priors + TP_PRIORS; prior++) {
    if (!prior->model) continue;
    TP_TRY(tp_sampler_open(planner->checker.backend, prior->model, planner->settings.candidates,
                           &prior->sampler, error));
  }
  return TP_OK;
}

static bool reads_grid(const tp_prior *prior) {
  return prior->model && prior->model->config.network.grid_cell > 0;
}

bool tp_goal_is_among_things(tp_planner *planner) {
  const float near = kNearThings * planner->transfer.scale;
  return tp_workspace_surface(&planner->checker.space, planner->goal.point, near).distance < near;
}

// An opening may be one that leads nowhere, so where there are any the two take turns.
static tp_prior *prior_for(tp_planner *planner, int round) {
  const bool clutter = planner->priors[TP_CLUTTER_PRIOR].model &&
                       (planner->checker.map.surfaces.opening_count == 0 || round % 2 == 1) &&
                       tp_goal_is_among_things(planner);
  return &planner->priors[clutter ? TP_CLUTTER_PRIOR : TP_MAIN_PRIOR];
}

// A long arm's search is quicker for a short hop and in the open. It needs no replan on the move.
void tp_judge_request(tp_plan_job *job) {
  tp_planner *planner = job->planner;
  const tp_arm *arm = &planner->checker.robot->arm;
  const float way = tp_distance(tp_tip_at(arm, job->request->start), planner->goal.point);
  planner->search_is_better = planner->settings.kind == TP_PLANNER_DEFAULT && tp_is_long_arm(arm) &&
                              reads_grid(&planner->priors[TP_MAIN_PRIOR]) &&
                              (job->request->one_round || way < tp_soft_length(arm) / 4 ||
                               !tp_goal_is_among_things(planner));
}

bool tp_first_sample_is_likely(tp_planner *planner) {
  const float spare = 0.005F;  // m, all round
  const tp_checker *checker = &planner->checker;
  const tp_surfaces *surfaces = &checker->map.surfaces;
  const float roomy = tp_tip_radius(&checker->robot->arm) + checker->margin + spare;
  return reads_grid(prior_for(planner, 0)) ||
         (surfaces->opening_count > 0 && surfaces->openings->radius >= roomy);
}

bool tp_seed_may_only_graze(const tp_plan_job *job, int path) {
  const tp_planner *planner = job->planner;
  return path < job->sampled &&
         (planner->settings.kind == TP_PLANNER_NETWORK || reads_grid(planner->prior));
}

// A network reads points, so it is shown some of the meshes' near the goal.
static tp_status shown_cloud(tp_planner *planner, const tp_cloud **cloud, tp_error *error) {
  *cloud = &planner->evidence->cloud;
  if ((*cloud)->count > 0) return TP_OK;
  *cloud = &planner->samples;
  planner->samples.count = 0;
  const tp_network_config *network =
      planner->prior->model ? &planner->prior->model->config.network : &(tp_network_config){0};
  return tp_show_mesh(&planner->evidence->mesh, planner->goal.point, tp_shown_range(network),
                      planner->transfer.scale, &planner->samples, error);
}

static tp_status show_scene(tp_planner *planner, int round, tp_error *error) {
  tp_prior *prior = planner->prior = prior_for(planner, round);
  if (prior->shown) return TP_OK;
  const tp_cloud *cloud;
  TP_TRY(shown_cloud(planner, &cloud, error));
  const tp_vec3 goal = planner->goal.point;
  const tp_shown_openings openings = tp_show_openings(&planner->checker.map.surfaces, goal);
  tp_sampler_see(prior->sampler, &(tp_conditioning){cloud, &openings, goal, 0},
                 planner->transfer.scale);
  prior->shown = true;
  return TP_OK;
}

// A sample that nothing will refine is guided by the whole cloud, and the others by its part near
// the goal.
static tp_point_bvh guiding_points(tp_planner *planner) {
  tp_checker *checker = &planner->checker;
  const tp_arm *arm = &checker->robot->arm;
  tp_map_reveal(&checker->map, planner->goal.point,
                planner->settings.no_refinement ? 2 * tp_reach_bound(arm) : tp_soft_length(arm) / 2,
                false);
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    const int piece = tp_even_place(arm, k, TP_BACKBONE_POINTS).piece;
    const bool unknown = planner->transfer.kind != TP_TRANSFER_NONE && piece < tp_rigid_pieces(arm);
    planner->keep_off[k] = unknown ? 0 : tp_piece_radius(arm, piece) + checker->margin;
  }
  return tp_checker_obstacles(checker).returns;
}

static void transfer_samples(const tp_plan_job *job, int count, tp_vec3 *backbones) {
  enum { POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS };
  tp_backend *backend = job->planner->checker.backend;
  for (int path = 0; path < count; path++, backbones += POINTS) {
    tp_vec3 sample[POINTS];
    backend->ops->download(backend, sample, backbones, sizeof sample);
    tp_transfer_sample(&job->planner->transfer, job->request->start, sample);
    backend->ops->upload(backend, backbones, sample, sizeof sample);
  }
}

typedef struct {
  int count, steps;  // see tp_sample_request
  bool unguided;
} draw;

// Returns the backbones, as tp_sampler_draw does.
static const tp_vec3 *draw_seeds(tp_plan_job *job, draw wanted, tp_random *random) {
  tp_planner *planner = job->planner;
  const tp_point_bvh seen = guiding_points(planner);
  tp_vec3 start[TP_BACKBONE_POINTS];
  tp_transfer_start(&planner->transfer, job->request->start, planner->goal.point, start);
  const tp_sample_request request = {.candidates = wanted.count,
                                     .steps = wanted.steps,
                                     .seed = tp_random_bits(random),
                                     .start = start,
                                     .goal = planner->goal.point,
                                     .index = wanted.unguided ? NULL : &seen,
                                     .keep_off = planner->keep_off};
  tp_vec3 *backbones = tp_sampler_draw(planner->prior->sampler, &request);
  if (planner->transfer.kind == TP_TRANSFER_MOVED) transfer_samples(job, wanted.count, backbones);
  tp_refiner_fit(&planner->refiner, job->request->start, backbones, request.candidates,
                 planner->transfer.stretch);
  return backbones;
}

static tp_status sample_seeds(tp_plan_job *job, int round, int count, int steps, tp_random *random,
                              tp_error *error) {
  tp_planner *planner = job->planner;
  TP_TRY(show_scene(planner, round, error));
  draw_seeds(job, (draw){count, steps, planner->settings.no_guidance}, random);
  job->sampled = count;
  job->first_samples = round == 0;
  return TP_OK;
}

// A grid's model needs its later steps only to tell routes apart. Its first gives their mean.
tp_status tp_seed_first_sample(tp_plan_job *job, tp_error *error) {
  const int given = job->planner->settings.steps;
  const int steps = given == 0 && reads_grid(prior_for(job->planner, 0)) ? 1 : given;
  tp_random random = tp_random_stream(job->request->seed, 0);
  return sample_seeds(job, 0, 1, steps, &random, error);
}

tp_status tp_planner_sample(tp_planner *planner, const tp_samples *samples, tp_error *error) {
  if (!planner->prior->sampler) return TP_REJECT(error, "this method has no network to sample");
  tp_backend *backend = planner->checker.backend;
  tp_plan_job job = {.planner = planner, .request = &(tp_plan_request){.start = samples->start}};
  tp_random random = tp_random_stream(samples->seed, 0);
  tp_refiner_aim(&planner->refiner, planner->goal);
  TP_TRY(show_scene(planner, 0, error));
  const tp_vec3 *backbones = draw_seeds(
      &job, (draw){planner->settings.candidates, planner->settings.steps, samples->unguided},
      &random);
  const size_t waypoints = (size_t)planner->settings.candidates * TP_PATH_WAYPOINTS;
  if (samples->backbones)
    backend->ops->download(backend, samples->backbones, backbones,
                           waypoints * TP_BACKBONE_POINTS * sizeof *backbones);
  tp_refiner_fetch(&planner->refiner);
  if (samples->configs)
    memcpy(samples->configs, planner->refiner.trials,
           waypoints * planner->refiner.dof * sizeof(float));
  return backend->ops->finish(backend, error);
}

const tp_executor *tp_planner_network(const tp_planner *planner) {
  return planner->prior->shown ? tp_sampler_network(planner->prior->sampler) : NULL;
}

tp_status tp_describe_request(tp_plan_job *job, int round, tp_plugin_request *asked,
                              tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_goal *goal = &planner->goal;
  *asked = (tp_plugin_request){.start = job->request->start,
                               .goal = goal->point,
                               .direction = goal->direction,
                               .goal_config = goal->is_config ? goal->config : NULL,
                               .image_count = planner->image_count,
                               .seed = job->request->seed,
                               .round = round,
                               .most = planner->settings.candidates,
                               .through_hidden = planner->checker.space.through_hidden,
                               .moving = job->request->one_round};
  return shown_cloud(planner, &asked->cloud, error);
}

static tp_status fit_plugin_seeds(tp_plan_job *job, const tp_seeds *seeds, tp_error *error) {
  const size_t points = (size_t)TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS;
  tp_backend *backend = job->planner->checker.backend;
  tp_pool memory = {.backend = backend};
  tp_vec3 *backbones = tp_pool_take(&memory, points * seeds->count, sizeof *backbones);
  tp_status status = tp_pool_status(&memory, error);
  for (int path = 0; path < seeds->count && status == TP_OK; path++) {
    tp_vec3 resampled[TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS];
    tp_resample_seed_backbones(seeds, path, resampled);
    backend->ops->upload(backend, backbones + points * path, resampled, sizeof resampled);
  }
  if (status == TP_OK) {
    tp_refiner_fit(&job->planner->refiner, job->request->start, backbones, seeds->count, 0);
    status = backend->ops->finish(backend, error);
  }
  tp_pool_release(&memory);
  return status;
}

static tp_status take_plugin_seeds(tp_plan_job *job, int round, tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_arm *arm = &planner->checker.robot->arm;
  tp_plugin_request asked;
  tp_seeds seeds;
  TP_TRY(tp_describe_request(job, round, &asked, error));
  TP_TRY(tp_plugin_seeds(&planner->settings.plugin, arm, &asked, &seeds, error));
  job->sampled = seeds.count;
  if (seeds.count > 0 && seeds.backbones) return fit_plugin_seeds(job, &seeds, error);
  for (int path = 0; path < seeds.count; path++) {
    float configs[TP_PATH_WAYPOINTS * TP_MAX_DOF];
    tp_resample_seed(&seeds, path, arm, job->request->start, configs);
    tp_refiner_seed(&planner->refiner, path, configs);
  }
  return TP_OK;
}

// Seeds that owe nothing to the network: a straight line in the coordinates, or with `random` a
// bowed one to some other configuration that reaches the goal.
static void seed_line(tp_plan_job *job, int path, tp_random *random) {
  const tp_arm *arm = &job->planner->checker.robot->arm;
  const float *start = job->request->start;
  const tp_goal *goal = &job->planner->goal;
  float end[TP_MAX_DOF];
  float bow[TP_MAX_DOF] = {0};
  memcpy(end, job->at_goal, sizeof end);
  if (random) {
    for (int i = 0; i < arm->dof; i++) {
      end[i] += kRandomSeconds * arm->max_speed[i] * tp_random_uniform(random, -1, 1);
      bow[i] = kRandomSeconds * arm->max_speed[i] * tp_random_uniform(random, -1, 1);
    }
    tp_clamp_config(arm, end);
    tp_ik_to_goal(arm, &(tp_goal){goal->point, .tool = goal->tool}, false, end);
  }
  if (goal->is_config) memcpy(end, goal->config, sizeof end);
  float configs[TP_PATH_WAYPOINTS * TP_MAX_DOF];
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++) {
    const float t = (float)frame / (TP_PATH_WAYPOINTS - 1);
    float *config = configs + frame * arm->dof;
    for (int i = 0; i < arm->dof; i++)
      config[i] = start[i] + t * (end[i] - start[i] + 2 * (1 - t) * bow[i]);
    if (frame > 0) tp_clamp_config(arm, config);
  }
  memcpy(configs + (TP_PATH_WAYPOINTS - 1) * arm->dof, end, sizeof *end * arm->dof);
  tp_refiner_seed(&job->planner->refiner, path, configs);
}

bool tp_samples_seeds(const tp_planner *planner) {
  const tp_arm *arm = &planner->checker.robot->arm;
  if (planner->settings.plugin.seed || planner->settings.kind == TP_PLANNER_NETWORK) return true;
  const bool too_unlike = planner->transfer.kind != TP_TRANSFER_NONE &&
                          planner->settings.kind != TP_PLANNER_PAPER &&
                          (arm->segment_count == 0 || tp_is_long_arm(arm));
  return planner->prior->sampler && !planner->goal.is_config && !too_unlike &&
         !planner->search_is_better;
}

// After the first round the last is the straight line, for goals unlike any that the network was
// trained on.
tp_status tp_seed_round(tp_plan_job *job, int round, int *count, tp_error *error) {
  const tp_planner_settings *settings = &job->planner->settings;
  *count = settings->candidates;
  tp_random random = tp_random_stream(job->request->seed, (uint64_t)round);
  if (tp_samples_seeds(job->planner)) {
    TP_TRY(settings->plugin.seed
               ? take_plugin_seeds(job, round, error)
               : sample_seeds(job, round, *count, settings->steps, &random, error));
    *count = job->sampled;
    if (round == 0 || settings->kind == TP_PLANNER_NETWORK) return TP_OK;
  } else {
    job->sampled = 0;
    // A bowed line seldom threads a long arm, and costs as much to rank as the search to run.
    if (round == 0 && tp_is_long_arm(&job->planner->checker.robot->arm)) *count = 0;
    for (int path = 0; path < *count; path++) seed_line(job, path, &random);
  }
  seed_line(job, (*count)++, NULL);
  return TP_OK;
}
