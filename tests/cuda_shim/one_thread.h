// Refinement's step compiled with no warps, so that one thread does all of a path.
#ifndef TESTS_CUDA_SHIM_ONE_THREAD_H_
#define TESTS_CUDA_SHIM_ONE_THREAD_H_

#include "kernels/trajopt/refine.h"

void lm_step_alone(const tp_lm_step_args *args, int index, tp_team team, tp_lm_step_memory *memory);

#endif
