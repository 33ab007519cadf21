// What the CUDA back end's files share: its state, its failures and the launch of a kernel.
#ifndef KERNELS_CUDA_DEVICE_CUH_
#define KERNELS_CUDA_DEVICE_CUH_

#include <cublasLt.h>
#include <cuda_runtime.h>
#include <math.h>

#include <cstdint>

extern "C" {
#include "kernels/nn/activation.h"
#include "kernels/ops.h"
}

namespace tp_cuda {

constexpr int kWarp = 32;
constexpr int kBlock = 256;
constexpr size_t kMaxStackBytes = 2048;  // of any kernel's threads

// Everything on which cuBLASLt's choice of an algorithm depends.
struct ProductShape {
  int m, n, k;
  cublasOperation_t a_operation, b_operation;
  cublasLtEpilogue_t epilogue;
  unsigned alignment;  // in bytes, of the least aligned array
  unsigned bias_alignment;
  cudaDataType factors;
};

struct ProductPlan {
  ProductShape shape;
  bool supported;
  cublasLtMatmulAlgo_t algorithm;
};

constexpr int kMaxPlans = 256;
constexpr size_t kWorkspaceBytes = 32 << 20;
constexpr int kScratchFloats = 1 << 22;

// Room for the factors of a product, rounded to bfloat16.
enum Slot { kInputSlot, kWeightSlot, kGradientSlot, kSlots };

struct Staging {
  uint16_t *slots[kSlots];
  size_t capacity;  // of each, in values
  // Outgrown blocks stay until the close, since a graph may point into them. Each at least doubles.
  void *blocks[64];
  int block_count;
};

// A chain (chain.cuh) that is not yet launched. Its steps are the kernel's arguments.
constexpr unsigned kChainWords = 504;

struct Steps {
  unsigned size;
  uint64_t words[kChainWords];
};

struct Chain {
  Steps steps;
  int items;
  size_t staged_bytes;
  bool block_for_each;
};

// sums [outputs, inputs] += dy^T x, where no x stands for a column of ones. See gradients.cuh.
struct Gradient {
  const float *dy, *x;
  float *sums;
  int rows, outputs, inputs;
  bool bf16;
};

constexpr int kMaxGradients = 64;

struct Gradients {
  int count;
  int first_blocks[kMaxGradients + 1];
  Gradient jobs[kMaxGradients];
};

struct Memory {
  cudaMemPool_t pool;  // NULL on a GPU that has no pools, as some virtual ones have not
  char *pinned;
  size_t pinned_in_use;  // bytes, by the uploads since the last wait
};

struct Collective;
struct Cudnn;

struct Device {
  tp_backend backend;
  void *context;  // the driver's, of this GPU
  cudaStream_t stream;
  Memory memory;
  cublasLtHandle_t blas;
  void *workspace;  // cuBLASLt's, and cuDNN's
  float *scratch;   // ours; see take_scratch
  size_t scratch_in_use;
  tp_fusion promise;
  Chain chain;
  Gradients gradients;
  Staging staging;
  tp_ranks *ranks;         // once it has opened, or NULL
  Collective *collective;  // NULL until the first sum over ranks
  Cudnn *cudnn;            // NULL until it is first asked for attention
  ProductPlan plans[kMaxPlans];
  size_t plans_made;  // the newest replace the oldest
  tp_status status;   // the first failure; operations do nothing until `finish` has reported it
  tp_error error;
};

inline Device &device_of(tp_backend *backend) {
  return *static_cast<Device *>(backend->state);
}

// These keep the first failure. `check` returns whether there has been none.
void fail(Device &device, const char *action, const char *cause);
bool check(Device &device, const char *action, cudaError_t result);
bool check(Device &device, const char *action, cublasStatus_t result);
// Waits for the stream, and then checks.
bool wait(Device &device);

// memory.cu
void open_memory(Device &device, int gpu);
void close_memory(Device &device);
void *allocate(tp_backend *backend, size_t bytes);
void release(tp_backend *backend, void *memory);
void upload(tp_backend *backend, void *to, const void *from_host, size_t bytes);
void download(tp_backend *backend, void *to_host, const void *from, size_t bytes);
void zero(tp_backend *backend, void *memory, size_t bytes);
// graph.cu
void repeat(tp_backend *backend, tp_graph *graph, void (*work)(void *), void *context);
void forget(tp_backend *backend, tp_graph *graph);
// collective.cu
void start_sum(tp_backend *backend, float *values, int count);
void await_sums(tp_backend *backend);
void close_collective(Device &device);
// Returns once the stream is idle or has failed, or NCCL has.
void poll_collective(Device &device);
// chain.cu
tp_fusion fuse(tp_backend *backend, tp_fusion promise);
// Launches the chain, if there is one. All other work must follow it.
void end_chain(Device &device);
// gradients.cu: launches all that has been put off.
void settle(Device &device);
// rounding.cu
void round(tp_backend *backend, const float *values, uint16_t *rounded, int count);
void *pack(tp_backend *backend, const float *weight, int outputs, int inputs, bool bf16);
bool reserve(tp_backend *backend, int rows, int inputs, int outputs);

#define TP_DECLARE(name) void name(tp_backend *backend, const tp_##name##_args *args);
#define TP_DECLARE_ELEMENT(name, ...) TP_DECLARE(name)
TP_TENSOR_OPS(TP_DECLARE)
TP_ELEMENT_OPS(TP_DECLARE_ELEMENT)
TP_TEAM_OPS(TP_DECLARE_ELEMENT)
TP_BLOCK_OPS(TP_DECLARE_ELEMENT)
#undef TP_DECLARE_ELEMENT
#undef TP_DECLARE

inline __host__ __device__ unsigned groups_of(size_t count, int size) {
  return static_cast<unsigned>((count + size - 1) / size);
}

struct Launch {
  const char *name;
  dim3 blocks;
  int threads;
  int shared_floats;
};

inline Launch thread_each(const char *name, size_t count, int threads = kBlock) {
  return {name, dim3(groups_of(count, threads)), threads, 0};
}

// An empty grid is no work, where CUDA would call it an error.
template <class... Parameters, class... Arguments>
void launch(Device &device, const Launch &shape, void (*kernel)(Parameters...),
            const Arguments &...arguments) {
  constexpr size_t kDefaultSharedBytes = 48 << 10;
  constexpr int kRaisedSharedBytes = 64 << 10;
  if (device.status != TP_OK || shape.blocks.x == 0 || shape.blocks.y == 0) return;
  end_chain(device);
  cudaLaunchConfig_t config = {};
  config.gridDim = shape.blocks;
  config.blockDim = dim3(shape.threads);
  config.dynamicSmemBytes = shape.shared_floats * sizeof(float);
  config.stream = device.stream;
  if (config.dynamicSmemBytes > kDefaultSharedBytes) {
    check(device, shape.name,
          cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               kRaisedSharedBytes));
  }
  check(device, shape.name, cudaLaunchKernelEx(&config, kernel, arguments...));
}

}  // namespace tp_cuda

// Kernels take all their shared memory from here, sized by Launch::shared_floats.
extern __shared__ float tp_shared[];

#endif
