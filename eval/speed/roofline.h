// What the machine can do at best, and so the least time that a network's work could take.
#ifndef EVAL_SPEED_ROOFLINE_H_
#define EVAL_SPEED_ROOFLINE_H_

#include "infer/diffusion/model.h"
#include "train/rl/sac.h"

typedef struct {
  double flops;  // a second, in the back end's precision
  double bytes;  // a second, read and written, far beyond the caches
} tp_machine_limits;

// A CPU's arithmetic is timed in its registers alone, and a GPU's on one large product.
tp_status tp_measure_limits(tp_backend *backend, tp_machine_limits *limits, tp_error *error);

// Both count only the products, those of attention too, and the traffic of the weights. s
double tp_least_denoising_time(const tp_backend *backend, const tp_machine_limits *limits,
                               const tp_model *model, int candidates);
double tp_least_training_time(const tp_machine_limits *limits, const tp_model *model);
// The products of one update, in floating-point operations.
double tp_update_flops(const tp_sac *sac);

#endif
