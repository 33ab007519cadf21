// Every element operation of ops.h, as a kernel with a thread for each element, and every team
// operation with a warp for each.
#include "kernels/cuda/warp.cuh"

namespace tp_cuda {

// A small grain means long elements and few of them: small blocks spread those over the chip.
constexpr int element_threads(int grain) {
  return grain < kBlock ? kWarp : kBlock;
}

// __grid_constant__ lets the element read the arguments in place, with no copy for each thread.
#define TP_DEFINE(name, grain)                                                           \
  static_assert(sizeof(tp_##name##_args) <= 4096, "a kernel's arguments may take 4 KB"); \
  static __global__ void __launch_bounds__(element_threads(grain))                       \
      name##_kernel(const __grid_constant__ tp_##name##_args args) {                     \
    const size_t index = thread_in_grid();                                               \
    if (index < static_cast<size_t>(args.count)) {                                       \
      tp_##name##_element(&args, static_cast<int>(index));                               \
    }                                                                                    \
  }                                                                                      \
  void name(tp_backend *backend, const tp_##name##_args *args) {                         \
    launch(device_of(backend), thread_each(#name, args->count, element_threads(grain)),  \
           name##_kernel, *args);                                                        \
  }
TP_ELEMENT_OPS(TP_DEFINE)
#undef TP_DEFINE

constexpr int kTeamThreads = 4 * kWarp;

#define TP_DEFINE(name, grain)                                                                   \
  static __global__ void __launch_bounds__(kTeamThreads)                                         \
      name##_kernel(const __grid_constant__ tp_##name##_args args) {                             \
    const size_t index = thread_in_grid() / kWarp;                                               \
    if (index < static_cast<size_t>(args.count)) {                                               \
      tp_##name##_element(&args, static_cast<int>(index), {lane_in_warp(), kWarp});              \
    }                                                                                            \
  }                                                                                              \
  void name(tp_backend *backend, const tp_##name##_args *args) {                                 \
    const size_t threads = static_cast<size_t>(args->count) * kWarp;                             \
    launch(device_of(backend), thread_each(#name, threads, kTeamThreads), name##_kernel, *args); \
  }
TP_TEAM_OPS(TP_DEFINE)
#undef TP_DEFINE

}  // namespace tp_cuda
