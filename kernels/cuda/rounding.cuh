// The factors of tensor-core products: copies of float matrices in bfloat16.
#ifndef KERNELS_CUDA_ROUNDING_CUH_
#define KERNELS_CUDA_ROUNDING_CUH_

#include "kernels/cuda/device.cuh"

namespace tp_cuda {

// A row-major matrix.
struct Matrix {
  const float *values;
  int rows, width;
  const void *copy = nullptr;  // in the form that products take, if there is one already
};

void round_into(Device &device, const Matrix &matrix, uint16_t *rounded);
// Where a rounded copy of the matrix can go. It fails if no room was reserved.
uint16_t *slot_for(Device &device, const Matrix &matrix, Slot slot);
// The matrix's copy if it has one. Otherwise the matrix itself, or with `bf16` a copy in the slot.
const void *factor_of(Device &device, const Matrix &matrix, bool bf16, Slot slot);

}  // namespace tp_cuda

#endif
