// Noising, sampling, the losses and the optimiser: element and team operations (see ops.h).
#ifndef KERNELS_DIFFUSION_OPS_H_
#define KERNELS_DIFFUSION_OPS_H_

#include "kernels/diffusion/encoding.h"
#include "kernels/diffusion/guidance.h"
#include "kernels/diffusion/losses.h"
#include "kernels/diffusion/steps.h"
#include "kernels/nn/adamw.h"

#define TP_DIFFUSION_OPS(X)  \
  X(encode_goal, 64)         \
  X(waypoints_to_points, 32) \
  X(draw_noise, 128)         \
  X(encode_time, 128)        \
  X(set_rates, 1)            \
  X(scale, 16384)

#define TP_DIFFUSION_TEAM_OPS(X) \
  X(normalise_waypoints, 64)     \
  X(add_noise, 128)              \
  X(estimate_clean, 64)          \
  X(ddim_step, 16)               \
  X(diffusion_loss, 16)          \
  X(chunk_norms, 256)            \
  X(adamw, 64)

#endif
