#include "infer/diffusion/sampler.h"

#include <stdlib.h>

#include "infer/diffusion/denoiser_session.h"

// Local tokens are made from so many points near the goal, found among so many of the cloud's.
enum { MAX_NEAR = 8192, MAX_PROBES = 65536 };

// What a request brings to the back end, in one upload.
typedef struct {
  tp_vec3 start[TP_BACKBONE_POINTS];
  tp_guide guide;
  tp_excerpt excerpt;
  uint64_t seed;
} task;

// All else that decides a draw's operations.
typedef struct {
  int candidates, steps;
  bool guided;
} draw_shape;

struct tp_sampler {
  tp_denoising denoising;
  tp_noise_level schedule[TP_MAX_TIMESTEPS];
  tp_stance stance;
  float tokens[TP_MAX_TOKEN_VALUES];
  bool shows_local;  // the scene was last encoded with local tokens
  tp_vec3 goal, near[MAX_NEAR];
  int near_count;
  draw_shape shape;
  tp_graph graph;  // of that shape
  tp_pool memory;  // holds the rest
  const tp_noise_level *levels;
  float *time_rows;  // [timesteps, width]
  task *task;
  float *scratch;
  tp_vec3 *backbones;
};

static tp_status reserve(tp_sampler *sampler, const tp_model *model, int candidates,
                         tp_error *error) {
  tp_pool *memory = &sampler->memory;
  const tp_executor_settings settings = {
      .max_items = candidates,
      .shares = true,
      .frozen = tp_pool_copy(memory, model->weights, model->denoiser->network.size, sizeof(float))};
  TP_TRY(tp_pool_status(memory, error));
  TP_TRY(tp_denoising_open(memory->backend, model, settings, &sampler->denoising, error));

  const size_t frames = (size_t)candidates * TP_PATH_WAYPOINTS;
  tp_noise_schedule(&model->config.diffusion, sampler->schedule);
  sampler->levels = tp_pool_copy(memory, sampler->schedule, model->config.diffusion.timesteps,
                                 sizeof *sampler->schedule);
  sampler->time_rows = tp_pool_take(memory, model->config.diffusion.timesteps,
                                    model->config.network.width * sizeof(float));
  sampler->task = tp_pool_take(memory, 1, sizeof(task));
  sampler->scratch = tp_pool_take(memory, frames, sizeof(float[TP_WAYPOINT_SIZE]));
  sampler->backbones = tp_pool_take(memory, frames * TP_BACKBONE_POINTS, sizeof(tp_vec3));
  return tp_pool_status(memory, error);
}

tp_status tp_sampler_open(tp_backend *backend, const tp_model *model, int max_candidates,
                          tp_sampler **sampler, tp_error *error) {
  *sampler = calloc(1, sizeof **sampler);
  if (!*sampler) return TP_NO_MEMORY(error);
  (*sampler)->memory.backend = backend;
  const tp_status status = reserve(*sampler, model, max_candidates, error);
  if (status != TP_OK) {
    tp_sampler_close(*sampler);
    *sampler = NULL;
  }
  return status;
}

void tp_sampler_close(tp_sampler *sampler) {
  if (!sampler) return;
  sampler->memory.backend->ops->forget(sampler->memory.backend, &sampler->graph);
  tp_denoising_close(&sampler->denoising);
  tp_pool_release(&sampler->memory);
  free(sampler);
}

static void encode_scene(tp_sampler *sampler, bool shows_local) {
  const tp_denoising *denoising = &sampler->denoising;
  const tp_network_config *config = &denoising->model->config.network;
  sampler->shows_local = shows_local;
  denoising->backend->ops->upload(
      denoising->backend, denoising->tokens, sampler->tokens,
      (size_t)config->scene_tokens * tp_token_width(config) * sizeof(float));
  tp_denoising_scene(denoising, 1);
}

// Where there are too many, the probes are spread wider. An odd stride does not keep to the same
// columns of a depth image.
static void keep_near(tp_sampler *sampler, const tp_cloud *cloud, float range) {
  for (int stride = (cloud->count / MAX_PROBES) | 1;; stride = 2 * stride + 1) {
    int at = sampler->near_count = 0;
    for (; at < cloud->count && sampler->near_count < MAX_NEAR; at += stride) {
      sampler->near[sampler->near_count] = cloud->points[at];
      sampler->near_count += tp_distance(cloud->points[at], sampler->goal) < range;
    }
    if (at >= cloud->count) return;
  }
}

void tp_sampler_see(tp_sampler *sampler, const tp_conditioning *conditioning, float scale) {
  const tp_network_config *config = &sampler->denoising.model->config.network;
  sampler->stance = tp_stance_for(config, conditioning->goal, scale);
  sampler->goal = conditioning->goal;
  if (config->local_tokens > 0)
    keep_near(sampler, conditioning->cloud, 1.25F * scale * tp_shown_range(config));
  tp_make_tokens(config, conditioning, sampler->stance, sampler->tokens);
  encode_scene(sampler, false);
}

// Eq. 10, times Eq. 8's weight. m
static float guidance_at(const tp_diffusion_config *config, int step, int steps) {
  const float ramp =
      ((float)step / (float)steps - config->guidance_start) / (1 - config->guidance_start);
  return config->guidance_strength * config->collision_weight * tp_max(ramp, 0);
}

static void turn_to(tp_sampler *sampler, int timestep) {
  const size_t width = (size_t)sampler->denoising.model->config.network.width;
  tp_denoising_keep_time_in(&sampler->denoising, sampler->time_rows + timestep * width);
}

// A timestep's embedding is the same in every draw, so it is found when the steps change.
static void embed_timesteps(tp_sampler *sampler) {
  const int steps = sampler->shape.steps;
  for (int step = 1; step <= steps; step++) {
    const int timestep = tp_ddim_timestep(&sampler->denoising.model->config.diffusion, step, steps);
    turn_to(sampler, timestep);
    tp_denoising_time(&sampler->denoising, 1, &sampler->levels[timestep]);
  }
}

static void take_step(tp_sampler *sampler, int step) {
  const tp_denoising *denoising = &sampler->denoising;
  const tp_diffusion_config *config = &denoising->model->config.diffusion;
  const draw_shape shape = sampler->shape;
  const int from = tp_ddim_timestep(config, step, shape.steps);
  const int to = step < shape.steps ? tp_ddim_timestep(config, step + 1, shape.steps) : -1;
  if (to == from) return;  // unguided, such a step would change nothing

  turn_to(sampler, from);
  tp_denoising_step(denoising, shape.candidates, &sampler->levels[from]);
  TP_RUN(denoising->backend, ddim_step, .count = shape.candidates * TP_PATH_WAYPOINTS,
         .from = sampler->schedule[from],
         .to = to < 0 ? (tp_noise_level){.signal = 1} : sampler->schedule[to],
         .estimate = denoising->estimate, .start = denoising->start, .guide = &sampler->task->guide,
         .guidance = shape.guided ? guidance_at(config, step, shape.steps) : 0,
         .normaliser = denoising->normaliser, .scratch = sampler->scratch,
         .noisy = denoising->noisy);
}

static void denoise(void *context) {
  tp_sampler *sampler = context;
  const tp_denoising *denoising = &sampler->denoising;
  const int candidates = sampler->shape.candidates;
  TP_RUN(denoising->backend, draw_noise, .count = candidates * TP_TRAJECTORY_CHUNKS,
         .stored_seed = &sampler->task->seed, .noise = denoising->noisy);
  tp_denoising_fuse(denoising, candidates);
  tp_denoising_task(denoising, candidates, sampler->task->start, &sampler->task->excerpt);
  for (int step = 1; step <= sampler->shape.steps; step++) take_step(sampler, step);
  tp_denoising_fuse(denoising, 0);
  TP_RUN(denoising->backend, waypoints_to_points, .count = candidates * TP_PATH_WAYPOINTS,
         .frames = denoising->noisy, .normaliser = denoising->normaliser,
         .frame = &sampler->task->guide.frame, .backbones = sampler->backbones);
}

static void draw(tp_sampler *sampler, const tp_sample_request *request) {
  tp_backend *backend = sampler->denoising.backend;
  const int own_steps = sampler->denoising.model->config.diffusion.steps;
  const draw_shape shape = {request->candidates, request->steps > 0 ? request->steps : own_steps,
                            request->index && request->keep_off};
  if (shape.candidates != sampler->shape.candidates || shape.steps != sampler->shape.steps ||
      shape.guided != sampler->shape.guided) {
    backend->ops->forget(backend, &sampler->graph);
    sampler->shape = shape;
    embed_timesteps(sampler);
  }
  task given = {.guide.frame = tp_stance_frame(sampler->stance),
                .excerpt.goal = tp_to_stance(sampler->stance, request->goal),
                .seed = request->seed};
  given.guide.frame.origin = request->start[0];
  for (int k = 0; k < TP_BACKBONE_POINTS; k++)
    given.start[k] = tp_to_stance(sampler->stance, request->start[k]);
  if (shape.guided) {
    given.guide.index = *request->index;
    memcpy(given.guide.keep_off, request->keep_off, sizeof given.guide.keep_off);
  }
  backend->ops->upload(backend, sampler->task, &given, sizeof given);
  backend->ops->repeat(backend, &sampler->graph, denoise, sampler);
}

// They lie along the first candidate of a draw without them. A GPU draws the others too, which
// costs it less than a graph of another shape.
static void lay_local_tokens(tp_sampler *sampler, tp_sample_request request) {
  tp_backend *backend = sampler->denoising.backend;
  const tp_network_config *config = &sampler->denoising.model->config.network;
  const int count = config->local_tokens;
  if (sampler->shows_local) {
    memset(sampler->tokens + (config->scene_tokens - count) * TP_PATCH_TOKEN, 0,
           sizeof(float[TP_PATCH_TOKEN]) * count);
    encode_scene(sampler, false);
  }
  if (request.first_pass) return;
  if (backend->on_host) request.candidates = 1;
  draw(sampler, &request);
  tp_vec3 places[TP_MAX_LOCAL_TOKENS] = {0};
  backend->ops->download(backend, places,
                         sampler->backbones + TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS - count,
                         sizeof *places * count);
  const tp_cloud near = {.points = sampler->near, .count = sampler->near_count};
  tp_add_local_tokens(config, &(tp_conditioning){&near, .goal = sampler->goal}, sampler->stance,
                      places, sampler->tokens);
  encode_scene(sampler, true);
}

tp_vec3 *tp_sampler_draw(tp_sampler *sampler, const tp_sample_request *request) {
  if (sampler->denoising.model->config.network.local_tokens > 0)
    lay_local_tokens(sampler, *request);
  draw(sampler, request);
  return sampler->backbones;
}

const tp_executor *tp_sampler_network(const tp_sampler *sampler) {
  return &sampler->denoising.runner;
}
