// Gradients of parameters, which are sums over all rows. Nothing in a backward pass waits for them,
// so they are gathered, and one kernel takes many at once.
#ifndef KERNELS_CUDA_GRADIENTS_CUH_
#define KERNELS_CUDA_GRADIENTS_CUH_

#include "kernels/cuda/device.cuh"

namespace tp_cuda {

// Room in the back end's scratch, for terms that must last until their gradient is summed. An
// operation may take it only once. NULL, and a failure, for more than kScratchFloats.
float *take_scratch(Device &device, size_t floats);

// Does nothing when the sums are NULL.
void add_gradient(Device &device, const Gradient &gradient);

inline Gradient column_sums(const float *terms, int rows, int width, float *sums) {
  return {terms, nullptr, sums, rows, width, 1, false};
}

// One pass over dy, for a layer that is too large for a chain. Each result may be NULL.
struct Slopes {
  int rows, width;
  const float *dy, *pre_activation;
  tp_activation activation;
  float *exact;       // dy times the activation's slopes; may be dy
  uint16_t *rounded;  // the same
  float *sums;        // its columns are added to these
};

void take_slopes(Device &device, const Slopes &slopes);

// The rows that are summed together first, so that two matrices of such sums fit in the scratch.
int rows_of_group(int rows, int width);

}  // namespace tp_cuda

#endif
