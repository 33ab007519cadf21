// Matrix products by cuBLASLt, in its own column-major terms: its row-major layouts take no bias.
#ifndef KERNELS_CUDA_PRODUCT_CUH_
#define KERNELS_CUDA_PRODUCT_CUH_

#include "kernels/cuda/device.cuh"

namespace tp_cuda {

struct Factor {
  const void *values;
  cublasOperation_t operation;
};

// result [m, n] = epilogue(a [m, k] b [k, n] + addend), dense unless rounded; the shapes are those
// after each factor's operation.
struct Product {
  int m, n, k;
  Factor a, b;
  float *result;
  bool bf16;                      // whether both factors are rounded
  const float *addend = nullptr;  // may be the result
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  const float *bias = nullptr;  // [m]
};

// False, with nothing written, if the library has no algorithm for it.
bool try_multiply(Device &device, const Product &product);
// The same, where having none is a failure.
void multiply(Device &device, const Product &product);

}  // namespace tp_cuda

#endif
