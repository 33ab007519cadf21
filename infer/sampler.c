#include "infer/sampler.h"

#include <stdlib.h>

#include "infer/denoising.h"
#include "infer/tokens.h"

// What a request brings to the back end, in one upload.
typedef struct {
  tp_vec3 start[TP_BACKBONE_POINTS];
  float keep_off[TP_BACKBONE_POINTS];
  tp_excerpt excerpt;
} task;

struct tp_sampler {
  tp_denoising denoising;
  tp_noise_level schedule[TP_MAX_TIMESTEPS];
  tp_pool memory;  // holds the rest
  const tp_noise_level *levels;
  task *task;
  tp_vec3 *gradient;
  tp_vec3 *backbones;
};

static tp_status reserve(tp_sampler *sampler, const tp_model *model, int candidates,
                         tp_error *error) {
  tp_pool *memory = &sampler->memory;
  const tp_runner_settings settings = {
      .most_items = candidates,
      .shares = true,
      .frozen = tp_pool_copy(memory, model->weights, model->denoiser->network.size, sizeof(float))};
  TP_TRY(tp_pool_status(memory, error));
  TP_TRY(tp_denoising_open(memory->backend, model, settings, &sampler->denoising, error));

  const size_t frames = (size_t)candidates * TP_PATH_FRAMES;
  tp_noise_schedule(&model->config.diffusion, sampler->schedule);
  sampler->levels = tp_pool_copy(memory, sampler->schedule, model->config.diffusion.timesteps,
                                 sizeof *sampler->schedule);
  sampler->task = tp_pool_take(memory, 1, sizeof(task));
  sampler->gradient = tp_pool_take(memory, frames * TP_DELTAS, sizeof(tp_vec3));
  sampler->backbones = tp_pool_take(memory, frames * TP_BACKBONE_POINTS, sizeof(tp_vec3));
  return tp_pool_status(memory, error);
}

tp_status tp_sampler_open(tp_backend *backend, const tp_model *model, int most_candidates,
                          tp_sampler **sampler, tp_error *error) {
  *sampler = calloc(1, sizeof **sampler);
  if (!*sampler) return TP_NO_MEMORY(error);
  (*sampler)->memory.backend = backend;
  const tp_status status = reserve(*sampler, model, most_candidates, error);
  if (status != TP_OK) {
    tp_sampler_close(*sampler);
    *sampler = NULL;
  }
  return status;
}

void tp_sampler_close(tp_sampler *sampler) {
  if (!sampler) return;
  tp_denoising_close(&sampler->denoising);
  tp_pool_release(&sampler->memory);
  free(sampler);
}

void tp_sampler_see(tp_sampler *sampler, const tp_cloud *cloud, tp_vec3 goal, uint64_t seed) {
  const tp_denoising *denoising = &sampler->denoising;
  const tp_network_config *config = &denoising->model->config.network;
  tp_vec3 tokens[TP_MAX_KEYS];
  tp_choose_tokens(config, cloud, goal, seed, tokens);
  denoising->backend->ops->upload(denoising->backend, denoising->tokens, tokens,
                                  (size_t)config->scene_tokens * sizeof *tokens);
  tp_denoising_scene(denoising, 1);
}

static void set_task(const tp_sampler *sampler, const tp_sample_request *request) {
  tp_backend *backend = sampler->denoising.backend;
  task given = {.excerpt.goal = request->goal};
  memcpy(given.start, request->start, sizeof given.start);
  if (request->keep_off) memcpy(given.keep_off, request->keep_off, sizeof given.keep_off);
  backend->ops->upload(backend, sampler->task, &given, sizeof given);
  tp_denoising_task(&sampler->denoising, request->candidates, sampler->task->start,
                    &sampler->task->excerpt);
}

// Eq. 10, times Eq. 8's weight. m
static float guidance_at(const tp_diffusion_config *config, int step, int steps) {
  const float ramp =
      ((float)step / (float)steps - config->guidance_start) / (1 - config->guidance_start);
  return config->guidance_strength * config->collision_weight * tp_max(ramp, 0);
}

static const tp_vec3 *penetration_gradient(const tp_sampler *sampler,
                                           const tp_sample_request *request) {
  const tp_denoising *denoising = &sampler->denoising;
  const int frames = request->candidates * TP_PATH_FRAMES;
  TP_RUN(denoising->backend, frames_to_deltas, .count = frames, .frames = denoising->estimate,
         .normaliser = denoising->normaliser, .deltas = sampler->gradient);
  TP_RUN(denoising->backend, guide, .count = frames, .index = *request->index,
         .base = request->start[0], .keep_off = sampler->task->keep_off,
         .deltas = sampler->gradient, .gradient = sampler->gradient);
  return sampler->gradient;
}

static void take_step(const tp_sampler *sampler, const tp_sample_request *request, int step,
                      int steps) {
  const tp_denoising *denoising = &sampler->denoising;
  const tp_diffusion_config *config = &denoising->model->config.diffusion;
  const int from = tp_ddim_timestep(config, step, steps);
  const int to = step < steps ? tp_ddim_timestep(config, step + 1, steps) : -1;
  if (to == from) return;  // unguided, such a step would change nothing

  tp_denoising_step(denoising, request->candidates, &sampler->levels[from]);
  const float guidance = request->index && request->keep_off ? guidance_at(config, step, steps) : 0;
  TP_RUN(denoising->backend, ddim_step, .count = request->candidates * TP_PATH_FRAMES,
         .from = sampler->schedule[from],
         .to = to < 0 ? (tp_noise_level){.signal = 1} : sampler->schedule[to],
         .estimate = denoising->estimate, .start = denoising->start,
         .gradient = guidance > 0 ? penetration_gradient(sampler, request) : NULL,
         .guidance = guidance, .normaliser = denoising->normaliser, .noisy = denoising->noisy);
}

const tp_vec3 *tp_sampler_draw(tp_sampler *sampler, const tp_sample_request *request) {
  const tp_denoising *denoising = &sampler->denoising;
  const int steps = request->steps > 0 ? request->steps : denoising->model->config.diffusion.steps;
  set_task(sampler, request);
  TP_RUN(denoising->backend, draw_noise, .count = request->candidates * TP_TRAJECTORY_CHUNKS,
         .seed = request->seed, .noise = denoising->noisy);
  for (int step = 1; step <= steps; step++) take_step(sampler, request, step, steps);
  TP_RUN(denoising->backend, frames_to_points, .count = request->candidates * TP_PATH_FRAMES,
         .frames = denoising->noisy, .normaliser = denoising->normaliser, .base = request->start[0],
         .backbones = sampler->backbones);
  return sampler->backbones;
}
