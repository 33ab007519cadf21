// The factors of tensor-core products: copies of float matrices in bfloat16.
#ifndef KERNELS_CUDA_ROUNDING_CUH_
#define KERNELS_CUDA_ROUNDING_CUH_

#include <cstring>

#include "kernels/cuda/product.cuh"

namespace tp_cuda {

// To the nearest, with ties to even.
inline __device__ uint16_t to_bfloat16(float value) {
  uint32_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return static_cast<uint16_t>(is_nan ? 0x7FFFU : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U);
}

// A row-major matrix.
struct Matrix {
  const float *values;
  int rows, width;
};

bool fits_staging(const Device &device, int rows, int width);
// The matrix itself, or with `bf16` its copy in the slot.
const void *factor_of(Device &device, const Matrix &matrix, bool bf16, Slot slot);

// linear.cu: x weight^T, with its factors made ready.
Product bare_product(Device &device, const tp_linear_args &a, float *result);

}  // namespace tp_cuda

#endif
