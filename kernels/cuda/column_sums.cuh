// Sums down the columns of a matrix: the gradients of whatever was added to many rows.
#ifndef KERNELS_CUDA_COLUMN_SUMS_CUH_
#define KERNELS_CUDA_COLUMN_SUMS_CUH_

#include <algorithm>

#include "kernels/cuda/warp.cuh"

namespace tp_cuda {

// sums[(row / repeat) % period][column] += term(row, column)
struct ColumnSums {
  int rows, width, repeat, period;
  float *sums;
};

constexpr int kMaxSumWarps = 32;

// A block owns 32 columns of one row of the sums, and its warps take the terms in turn.
template <class Term>
__global__ void __launch_bounds__(kMaxSumWarps *kWarp) column_sums_kernel(ColumnSums a, Term term) {
  const size_t entry = blockIdx.x % a.period;
  const int column = static_cast<int>(blockIdx.x / a.period) * kWarp + lane_in_warp();
  const int warps = static_cast<int>(blockDim.x) / kWarp;
  float sum = 0;
  for (unsigned turn = warp_in_block(); column < a.width; turn += warps) {
    const size_t run = static_cast<size_t>(turn / a.repeat) * a.period + entry;
    const size_t row = run * a.repeat + turn % a.repeat;
    if (row >= static_cast<size_t>(a.rows)) break;
    sum += term(row, column);
  }
  tp_shared[threadIdx.x] = sum;
  __syncthreads();
  if (warp_in_block() > 0 || column >= a.width) return;
  for (int warp = 1; warp < warps; warp++) sum += tp_shared[warp * kWarp + lane_in_warp()];
  a.sums[entry * a.width + column] += sum;
}

// Does nothing when `sums` is NULL.
template <class Term>
void add_column_sums(Device &device, const ColumnSums &a, const Term &term) {
  constexpr int kTermsWorthAWarp = 8;
  if (!a.sums) return;
  const int threads = kWarp * std::clamp(a.rows / a.period / kTermsWorthAWarp, 1, kMaxSumWarps);
  launch(device, {"column sums", dim3(groups_of(a.width, kWarp) * a.period), threads, threads},
         column_sums_kernel<Term>, a, term);
}

struct MatrixTerm {
  const float *values;
  int width;
  __device__ float operator()(size_t row, int column) const { return values[row * width + column]; }
};

}  // namespace tp_cuda

#endif
