// Fitting, refining and checking paths: block operations (see ops.h).
#ifndef KERNELS_TRAJOPT_OPS_H_
#define KERNELS_TRAJOPT_OPS_H_

#include "kernels/collision/sweep.h"
#include "kernels/trajopt/backbone_fit.h"
#include "kernels/trajopt/refine.h"

#define TP_PATH_OPS(X)    \
  X(fit, 1, 256)          \
  X(evaluate, 2, TP_WARP) \
  X(lm_step, 1, TP_REFINE_THREADS) X(refine, 1, TP_REFINE_THREADS) X(sweep, 2, 1)

#endif
