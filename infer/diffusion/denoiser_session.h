// A model's denoiser on a back end: what sampling and training share.
#ifndef INFER_DIFFUSION_DENOISER_SESSION_H_
#define INFER_DIFFUSION_DENOISER_SESSION_H_

#include "infer/diffusion/denoiser.h"
#include "infer/nn/executor.h"

// Every array is in the back end's memory.
typedef struct {
  tp_backend *backend;
  const tp_model *model;
  tp_executor runner;
  const tp_normaliser *normaliser;
  const float *weights;  // that the next passes use
  float *tokens;         // [scenes, scene_tokens, token width], which the caller fills
  float *start;          // [scenes, TP_WAYPOINT_SIZE]
  float *noisy;          // [items, TP_TRAJECTORY_SIZE], which the caller fills
  float *output, *estimate;
  tp_pool memory;
} tp_denoising;

// With `shares` all items belong to one scene; otherwise each has its own. Needs closing even after
// a failure.
tp_status tp_denoising_open(tp_backend *backend, const tp_model *model,
                            tp_executor_settings settings, tp_denoising *denoising,
                            tp_error *error);
// Safe on a zeroed one.
void tp_denoising_close(tp_denoising *denoising);

// Promises the back end (see `fuse` in kernels/ops.h) that what follows keeps its items apart, so
// that it can join it to the stages. 0 ends the promise. Returns the one that it replaces.
tp_fusion tp_denoising_fuse(const tp_denoising *denoising, int items);

// The four stages, in their order.
void tp_denoising_scene(const tp_denoising *denoising, int items);
// excerpts: [scenes]
void tp_denoising_task(const tp_denoising *denoising, int items, const tp_vec3 *backbones,
                       const tp_excerpt *excerpts);
// levels: [scenes]
void tp_denoising_time(const tp_denoising *denoising, int items, const tp_noise_level *levels);
// From now on that stage writes its result here, and steps read it here. rows: [scenes, width]
void tp_denoising_keep_time_in(tp_denoising *denoising, float *rows);
// Fills `output` and `estimate`, for the same levels.
void tp_denoising_step(const tp_denoising *denoising, int items, const tp_noise_level *levels);

#endif
