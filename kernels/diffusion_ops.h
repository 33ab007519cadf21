// Noising, sampling, the losses and the optimiser: element operations (see ops.h).
#ifndef KERNELS_DIFFUSION_OPS_H_
#define KERNELS_DIFFUSION_OPS_H_

#define TP_DIFFUSION_OPS(X)

#endif
