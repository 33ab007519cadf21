// The paper's transformer over a trajectory's frames, as a network of four stages.
#ifndef INFER_DIFFUSION_DENOISER_H_
#define INFER_DIFFUSION_DENOISER_H_

#include "infer/diffusion/model.h"
#include "infer/nn/network.h"

enum {
  TP_STAGE_SCENE,  // reads `points`
  TP_STAGE_TASK,   // reads `start` and `goal`
  TP_STAGE_TIME,   // reads `time`, and writes `time_row`, for which it needs no other stage
  TP_STAGE_STEP,   // reads `noisy`, and writes `output`
};

struct tp_denoiser {
  tp_network network;
  int points, start, goal, time, time_row, noisy, output;  // buffers
};

// `denoiser` is zeroed.
tp_status tp_denoiser_describe(const tp_network_config *config, tp_denoiser *denoiser,
                               tp_error *error);
// The first weights of a training run. weights: [network.size], on the host
void tp_denoiser_initialise(const tp_denoiser *denoiser, uint64_t seed, float *weights);

// levels: [timesteps], on the host
void tp_noise_schedule(const tp_diffusion_config *config, tp_noise_level *levels);
// The timestep that step `step` of `steps`, counted from 1, starts from.
int tp_ddim_timestep(const tp_diffusion_config *config, int step, int steps);

#endif
