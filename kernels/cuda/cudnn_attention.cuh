// Attention's forward pass by cuDNN, for a back end that was opened with `cudnn`.
#ifndef KERNELS_CUDA_CUDNN_ATTENTION_CUH_
#define KERNELS_CUDA_CUDNN_ATTENTION_CUH_

#include "kernels/cuda/device.cuh"

namespace tp_cuda {

// For a layer that suits the tensor cores. False leaves it to our own kernel. If that is because
// cuDNN is missing or has no engine for it, the back end's `cudnn` is cleared.
bool attend_by_cudnn(Device &device, const tp_attention_args &args);
void close_cudnn(Device &device);

}  // namespace tp_cuda

#endif
