// Chains. Under a promise (`fuse` in ops.h), a small network's operations are not launched one by
// one. They are noted as steps, and one kernel then runs them all, with a block for each item.
#ifndef KERNELS_CUDA_CHAIN_CUH_
#define KERNELS_CUDA_CHAIN_CUH_

#include "kernels/cuda/device.cuh"

// The element and team operations that lie between the passes of networks.
#define TP_CHAINED_ELEMENT_OPS(X) \
  X(encode_goal)                  \
  X(encode_time)                  \
  X(draw_noise)                   \
  X(draw_picks)                   \
  X(set_rates)                    \
  X(squash)                       \
  X(squash_backward)              \
  X(soft_target)                  \
  X(critic_loss)                  \
  X(actor_loss)                   \
  X(imitate)

#define TP_CHAINED_TEAM_OPS(X) \
  X(normalise_waypoints)       \
  X(add_noise)                 \
  X(estimate_clean)            \
  X(gather_transitions)        \
  X(temperature_loss)          \
  X(adamw)

namespace tp_cuda {

// Each is false, with nothing done, if the operation cannot join a chain.
#define TP_DECLARE(name) bool try_chain(Device &device, const tp_##name##_args &a);
TP_TENSOR_OPS(TP_DECLARE)
TP_CHAINED_ELEMENT_OPS(TP_DECLARE)
TP_CHAINED_TEAM_OPS(TP_DECLARE)
#undef TP_DECLARE

template <class Args>
bool try_chain(Device & /*device*/, const Args & /*a*/) {
  return false;
}

// An entry of the table: a step of a chain if it can be, and otherwise the function.
template <class Args, void (*kAlone)(tp_backend *, const Args *)>
void chained_or(tp_backend *backend, const Args *args) {
  Device &device = device_of(backend);
  if (!try_chain(device, *args)) kAlone(backend, args);
  if (device.promise.items == 0) settle(device);
}

}  // namespace tp_cuda

#endif
