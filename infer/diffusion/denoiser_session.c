#include "infer/diffusion/denoiser_session.h"

tp_status tp_denoising_open(tp_backend *backend, const tp_model *model,
                            tp_executor_settings settings, tp_denoising *denoising,
                            tp_error *error) {
  const tp_denoiser *denoiser = model->denoiser;
  denoising->backend = backend;
  denoising->model = model;
  denoising->weights = settings.frozen;
  denoising->memory = (tp_pool){.backend = backend};
  TP_TRY(tp_executor_open(backend, &denoiser->network, settings, &denoising->runner, error));
  float **values = denoising->runner.values;
  denoising->tokens = values[denoiser->points];
  denoising->start = values[denoiser->start];
  denoising->noisy = values[denoiser->noisy];
  denoising->output = values[denoiser->output];
  denoising->normaliser =
      tp_pool_copy(&denoising->memory, &model->normaliser, 1, sizeof model->normaliser);
  denoising->estimate = tp_pool_take(&denoising->memory, (size_t)settings.max_items,
                                     TP_TRAJECTORY_SIZE * sizeof(float));
  return tp_pool_status(&denoising->memory, error);
}

void tp_denoising_close(tp_denoising *denoising) {
  tp_executor_close(&denoising->runner);
  tp_pool_release(&denoising->memory);
}

static int scene_count(const tp_denoising *denoising, int items) {
  return denoising->runner.settings.shares ? 1 : items;
}

tp_fusion tp_denoising_fuse(const tp_denoising *denoising, int items) {
  tp_backend *backend = denoising->backend;
  return backend->ops->fuse(backend, tp_executor_fusion(&denoising->runner, items));
}

void tp_denoising_scene(const tp_denoising *denoising, int items) {
  tp_executor_stage(&denoising->runner, denoising->weights, items, TP_STAGE_SCENE);
}

void tp_denoising_task(const tp_denoising *denoising, int items, const tp_vec3 *backbones,
                       const tp_excerpt *excerpts) {
  const int scenes = scene_count(denoising, items);
  const tp_fusion callers = tp_denoising_fuse(denoising, scenes);
  TP_RUN(denoising->backend, normalise_waypoints, .count = scenes, .frames = 1,
         .backbones = backbones, .excerpts = excerpts, .normaliser = denoising->normaliser,
         .normalised = denoising->start);
  TP_RUN(denoising->backend, encode_goal, .count = scenes,
         .anchored = denoising->model->config.network.anchored, .backbones = backbones,
         .excerpts = excerpts, .normaliser = denoising->normaliser,
         .features = (tp_vec3 *)denoising->runner.values[denoising->model->denoiser->goal]);
  tp_executor_stage(&denoising->runner, denoising->weights, items, TP_STAGE_TASK);
  denoising->backend->ops->fuse(denoising->backend, callers);
}

void tp_denoising_time(const tp_denoising *denoising, int items, const tp_noise_level *levels) {
  const int scenes = scene_count(denoising, items);
  const int frequencies = denoising->model->config.network.width / 2;
  const tp_fusion callers = tp_denoising_fuse(denoising, scenes);
  TP_RUN(denoising->backend, encode_time, .count = scenes * frequencies, .frequencies = frequencies,
         .levels = levels, .features = denoising->runner.values[denoising->model->denoiser->time]);
  tp_executor_stage(&denoising->runner, denoising->weights, items, TP_STAGE_TIME);
  denoising->backend->ops->fuse(denoising->backend, callers);
}

void tp_denoising_keep_time_in(tp_denoising *denoising, float *rows) {
  denoising->runner.values[denoising->model->denoiser->time_row] = rows;
}

void tp_denoising_step(const tp_denoising *denoising, int items, const tp_noise_level *levels) {
  const tp_network_config *config = &denoising->model->config.network;
  const int scenes = scene_count(denoising, items);
  const tp_fusion callers = tp_denoising_fuse(denoising, items);
  tp_executor_stage(&denoising->runner, denoising->weights, items, TP_STAGE_STEP);
  TP_RUN(denoising->backend, estimate_clean, .count = items * TP_PATH_WAYPOINTS,
         .sharing = items / scenes, .predicts_noise = config->predicts_noise,
         .anchored = config->anchored, .levels = levels, .starts = denoising->start,
         .noisy = denoising->noisy, .output = denoising->output, .estimate = denoising->estimate);
  denoising->backend->ops->fuse(denoising->backend, callers);
}
