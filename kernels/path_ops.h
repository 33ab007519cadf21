// Fitting, refining and checking paths: element operations (see ops.h).
#ifndef KERNELS_PATH_OPS_H_
#define KERNELS_PATH_OPS_H_

#include "kernels/fit.h"
#include "kernels/refine.h"
#include "kernels/sweep.h"

#define TP_PATH_OPS(X) X(fit, 1) X(price, 2) X(improve, 1) X(sweep, 2)

#endif
