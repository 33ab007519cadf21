// Every element operation of ops.h, as a kernel with a thread for each element.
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

}  // namespace tp_cuda
