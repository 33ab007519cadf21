#include "train/diffusion/loss.h"

#include <stdlib.h>

tp_status tp_objective_open(tp_backend *backend, const tp_model *model, const tp_demos *demos,
                            tp_objective *objective, tp_error *error) {
  const int joint_batch = model->config.training.batch;
  const int batch = tp_ranks_share(backend->device.ranks, joint_batch).count;
  const size_t frames = (size_t)batch * TP_PATH_WAYPOINTS;
  memset(objective, 0, sizeof *objective);
  objective->terms_on_host = calloc(frames, TP_LOSS_TERMS * sizeof(float));
  if (!objective->terms_on_host) return TP_NO_MEMORY(error);
  TP_TRY(tp_denoising_open(
      backend, model,
      (tp_executor_settings){.max_items = batch, .trains = true, .joint_items = joint_batch},
      &objective->denoising, error));
  tp_loss_settings settings;
  tp_loss_settings_of(model, &settings);
  tp_pool *memory = &objective->memory;
  memory->backend = backend;
  objective->backbones = tp_pool_copy(memory, demos->backbones, demos->count,
                                      sizeof(tp_vec3) * TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS);
  objective->settings = tp_pool_copy(memory, &settings, 1, sizeof settings);
  objective->excerpts = tp_pool_take(memory, batch, sizeof(tp_excerpt));
  objective->levels = tp_pool_take(memory, batch, sizeof(tp_noise_level));
  objective->noise_seed = tp_pool_take(memory, 1, sizeof(uint64_t));
  objective->clean = tp_pool_take(memory, frames, TP_WAYPOINT_SIZE * sizeof(float));
  objective->noise = tp_pool_take(memory, frames, TP_WAYPOINT_SIZE * sizeof(float));
  objective->terms = tp_pool_take(memory, frames, TP_LOSS_TERMS * sizeof(float));
  return tp_pool_status(memory, error);
}

void tp_objective_close(tp_objective *objective) {
  tp_denoising_close(&objective->denoising);
  tp_pool_release(&objective->memory);
  free(objective->terms_on_host);
  objective->terms_on_host = NULL;
}

void tp_objective_load(tp_objective *objective, const tp_batch *batch) {
  const tp_denoising *denoising = &objective->denoising;
  tp_backend *backend = denoising->backend;
  const size_t count = (size_t)batch->count;
  const tp_network_config *network = &denoising->model->config.network;
  const size_t tokens = count * network->scene_tokens * tp_token_width(network);
  backend->ops->upload(backend, objective->excerpts, batch->excerpts, count * sizeof(tp_excerpt));
  backend->ops->upload(backend, objective->levels, batch->levels, count * sizeof(tp_noise_level));
  backend->ops->upload(backend, denoising->tokens, batch->tokens, tokens * sizeof(float));

  backend->ops->upload(backend, objective->noise_seed, &batch->noise_seed, sizeof(uint64_t));
  objective->share = (tp_share){batch->first, batch->count};
}

static void add_noise(const tp_objective *objective) {
  const tp_denoising *denoising = &objective->denoising;
  tp_backend *backend = denoising->backend;
  const int frames = objective->share.count * TP_PATH_WAYPOINTS;
  TP_RUN(backend, normalise_waypoints, .count = frames, .frames = TP_PATH_WAYPOINTS,
         .backbones = objective->backbones, .excerpts = objective->excerpts,
         .normaliser = denoising->normaliser, .normalised = objective->clean);
  TP_RUN(backend, draw_noise, .count = objective->share.count * TP_TRAJECTORY_CHUNKS,
         .stored_seed = objective->noise_seed,
         .first = objective->share.first * TP_TRAJECTORY_CHUNKS, .noise = objective->noise);
  TP_RUN(backend, add_noise, .count = frames, .levels = objective->levels,
         .clean = objective->clean, .noise = objective->noise, .noisy = denoising->noisy);
}

tp_loss tp_objective_loss(const tp_objective *objective) {
  tp_backend *backend = objective->denoising.backend;
  const tp_training_config *config = &objective->denoising.model->config.training;
  const int count = objective->share.count * TP_PATH_WAYPOINTS * TP_LOSS_TERMS;
  backend->ops->download(backend, objective->terms_on_host, objective->terms,
                         count * sizeof(float));
  tp_loss loss = {0};
  for (int i = 0; i < count; i++) loss.terms[i % TP_LOSS_TERMS] += objective->terms_on_host[i];
  float terms[TP_LOSS_TERMS];
  for (int i = 0; i < TP_LOSS_TERMS; i++)
    terms[i] = (float)(loss.terms[i] * objective->share.count / config->batch);
  tp_ranks_sum(backend->device.ranks, terms, TP_LOSS_TERMS);
  for (int i = 0; i < TP_LOSS_TERMS; i++) {
    loss.terms[i] = terms[i];
    loss.total += config->loss_weights[i] * loss.terms[i];
  }
  return loss;
}

void tp_objective_run(tp_objective *objective, const float *weights, float *gradient) {
  tp_denoising *denoising = &objective->denoising;
  const tp_model *model = denoising->model;
  const int items = objective->share.count;
  const int frames = items * TP_PATH_WAYPOINTS;
  tp_denoising_fuse(denoising, items);
  add_noise(objective);
  denoising->weights = weights;
  tp_denoising_scene(denoising, items);
  tp_denoising_task(denoising, items, objective->backbones, objective->excerpts);
  tp_denoising_time(denoising, items, objective->levels);
  tp_denoising_step(denoising, items, objective->levels);
  TP_RUN(denoising->backend, diffusion_loss, .count = frames,
         .predicts_noise = model->config.network.predicts_noise,
         .anchored = model->config.network.anchored, .settings = objective->settings,
         .normaliser = denoising->normaliser, .levels = objective->levels,
         .clean = objective->clean, .noise = objective->noise, .output = denoising->output,
         .estimate = denoising->estimate, .terms = objective->terms,
         .doutput = denoising->runner.gradients[model->denoiser->output]);
  if (gradient) tp_executor_backward(&denoising->runner, weights, items, gradient);
  tp_denoising_fuse(denoising, 0);
}
