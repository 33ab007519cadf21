// Where a thread stands in its grid, and reductions in a fixed order, so that results repeat.
#ifndef KERNELS_CUDA_WARP_CUH_
#define KERNELS_CUDA_WARP_CUH_

#include "kernels/cuda/device.cuh"

namespace tp_cuda {

constexpr unsigned kAllLanes = 0xffffffffU;

inline __device__ size_t thread_in_grid() {
  return static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}
inline __device__ int warp_in_block() {
  return static_cast<int>(threadIdx.x / kWarp);
}
inline __device__ int warps_in_block() {
  return static_cast<int>(blockDim.x / kWarp);
}
inline __device__ int lane_in_warp() {
  return static_cast<int>(threadIdx.x % kWarp);
}

// The whole warp must call these, and every lane gets the same result.
inline __device__ float warp_sum(float value) {
  return tp_team_sum(value);
}
inline __device__ float warp_max(float value) {
  for (int apart = kWarp / 2; apart > 0; apart /= 2) {
    value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, apart));
  }
  return value;
}

}  // namespace tp_cuda

#endif
