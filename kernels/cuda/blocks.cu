// Every block operation of ops.h, as a kernel with a block and its shared memory for each element.
#include "kernels/cuda/warp.cuh"

namespace tp_cuda {

#define TP_DEFINE(name, grain, threads)                                                            \
  static_assert(sizeof(tp_##name##_args) <= 4096, "a kernel's arguments may take 4 KB");           \
  static_assert(sizeof(tp_##name##_memory) <= 64 << 10, "a block's memory may take 64 KB");        \
  static __global__ void __launch_bounds__(threads, 1)                                             \
      name##_kernel(const __grid_constant__ tp_##name##_args args) {                               \
    const tp_team team = {(threads) > 1 ? static_cast<int>(threadIdx.x) : 0, threads};             \
    tp_##name##_element(&args, static_cast<int>(blockIdx.x), team,                                 \
                        reinterpret_cast<tp_##name##_memory *>(tp_shared));                        \
  }                                                                                                \
  void name(tp_backend *backend, const tp_##name##_args *args) {                                   \
    const int floats = static_cast<int>(groups_of(sizeof(tp_##name##_memory), sizeof(float)));     \
    launch(device_of(backend), {#name, dim3(args->count), threads, floats}, name##_kernel, *args); \
  }
TP_BLOCK_OPS(TP_DEFINE)
#undef TP_DEFINE

}  // namespace tp_cuda
