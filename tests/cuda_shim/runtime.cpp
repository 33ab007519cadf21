// The emulated GPU's queue of work, its errors and its limits on a launch.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <utility>

#include "tests/cuda_shim/shim.h"

// All streams share one queue. A stream is allocated only so that a leaked one shows.
struct CUstream_st {};

namespace shim {
namespace {

constexpr size_t kUsualSharedBytes = 48 << 10;

std::vector<std::function<const char *()>> queue;
std::map<const void *, size_t> shared_limits;  // by kernel
const char *broken_rule;                       // like a fault on a GPU, it outlasts its report

bool within(const dim3 &size, const dim3 &limit) {
  return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

const char *launch_fault(const cudaLaunchConfig_t &config, const void *kernel) {
  const dim3 &block = config.blockDim;
  if (!within(config.gridDim, {0x7fffffff, 65535, 65535})) return "a grid is empty or too large";
  if (!within(block, {kMaxThreads, kMaxThreads, 64}) ||
      size_t{block.x} * block.y * block.z > kMaxThreads) {
    return "a block is empty or too large";
  }
  if (config.dynamicSmemBytes >
      shared_limits.try_emplace(kernel, kUsualSharedBytes).first->second) {
    return "a launch asks for more shared memory than its kernel's limit";
  }
  return config.stream ? nullptr : "a launch on the default stream";
}

// A fault that is found while the last block is freed has no later call to report it.
struct UnreportedFault {
  ~UnreportedFault() {
    if (!broken_rule) return;
    fprintf(stderr, "CUDA shim: %s\n", broken_rule);
    fflush(nullptr);
    _Exit(EXIT_FAILURE);
  }
} at_exit;

}  // namespace

std::unique_lock<std::recursive_mutex> lock() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

bool simulates(const std::string &fault) {
  const char *named = getenv("TP_SHIM_FAULT");
  return named && fault == named;
}

void enqueue(std::function<const char *()> work) {
  queue.push_back(std::move(work));
}

cudaError_t raise_shared_limit(const void *kernel, int bytes) {
  const auto held = lock();
  if (static_cast<size_t>(bytes) > kMaxSharedBytes) {
    return refuse(cudaErrorInvalidValue, "some GPUs have less shared memory");
  }
  shared_limits[kernel] = bytes;
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel,
                   const std::vector<const void *> &pointers, const std::function<void()> &thread) {
  const auto held = lock();
  if (simulates("old_gpu")) return refuse(cudaErrorNoKernelImageForDevice, "no kernel image");
  if (const char *rule = launch_fault(config, kernel)) {
    return refuse(cudaErrorInvalidConfiguration, rule);
  }
  for (const void *pointer : pointers) {
    if (pointer && !on_device(pointer, 0)) {
      return refuse(cudaErrorInvalidValue, "a kernel's argument points outside device memory");
    }
  }
  enqueue([=] {
    expose_all();
    return run_grid(config, thread);
  });
  return cudaSuccess;
}

}  // namespace shim

using namespace shim;

const char *cudaGetErrorString(cudaError_t /*error*/) {
  return last_rule;
}

cudaError_t cudaGetDevice(int *device) {
  if (simulates("no_driver")) return refuse(cudaErrorInsufficientDriver, "no driver");
  *device = 0;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int /*device*/) {
  *properties = {"emulated on the CPU", simulates("old_gpu") ? 7 : 8, 0};
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  const auto held = lock();
  queue.clear();
  broken_rule = nullptr;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/) {
  *stream = new CUstream_st;
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  const auto held = lock();
  for (const auto &work : std::exchange(queue, {})) {
    if (!broken_rule) broken_rule = work();
  }
  conceal();
  return broken_rule ? refuse(cudaErrorLaunchFailure, broken_rule) : cudaSuccess;
}
