// Fitting, refining and checking paths: element operations (see ops.h).
#ifndef KERNELS_PATH_OPS_H_
#define KERNELS_PATH_OPS_H_

#define TP_PATH_OPS(X)

#endif
