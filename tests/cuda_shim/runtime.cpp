// The emulated GPU's errors, and its limits on a launch.
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "tests/cuda_shim/shim.h"

namespace shim {
namespace {

constexpr size_t kDefaultSharedBytes = 48 << 10;

std::map<const void *, size_t> shared_limits;  // by kernel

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
      shared_limits.try_emplace(kernel, kDefaultSharedBytes).first->second) {
    return "a launch asks for more shared memory than its kernel's limit";
  }
  return config.stream ? nullptr : "a launch on the default stream";
}

}  // namespace

std::unique_lock<std::recursive_mutex> lock() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

bool simulates(const std::string &fault) {
  const char *named = getenv("TP_SHIM_FAULT");
  const char *trigger = getenv("TP_SHIM_FAULT_AFTER");
  return named && fault == named && (!trigger || access(trigger, F_OK) == 0);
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
  enqueue(config.stream, [=] {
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

cudaError_t cudaGetDeviceCount(int *count) {
  if (simulates("no_driver")) return refuse(cudaErrorInsufficientDriver, "no driver");
  *count = simulates("one_gpu") ? 1 : 2;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || device < 0 || device >= count)
    return refuse(cudaErrorInvalidValue, "no such GPU");
  current_gpu = device;
  return cudaSuccess;
}

// These are found by name, in a libcuda.so.1 that is a link to the stand-in.
#pragma GCC visibility push(default)
extern "C" {
static char contexts[2];

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
int cuCtxGetCurrent(void **context) {
  *context = current_gpu == kNoGpu ? nullptr : &contexts[current_gpu];
  return 0;
}

int cuCtxSetCurrent(void *context) {
  current_gpu = context ? static_cast<int>(static_cast<char *>(context) - contexts) : kNoGpu;
  return 0;
}
// NOLINTEND(readability-identifier-naming)

device_counts tp_shim_counts() {
  const auto held = lock();
  return counts;
}
}
#pragma GCC visibility pop

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device) {
  *properties = {
      "emulated on the CPU", simulates("old_gpu") ? 7 : 8, 0, {{static_cast<char>(1 + device)}}};
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) {
  *version = simulates("other_driver") ? 13010 : 13000;
  return cudaSuccess;
}

// As at a context's start, whatever was set.
cudaError_t cudaDeviceGetLimit(size_t *value, cudaLimit /*limit*/) {
  *value = 1024;
  return cudaSuccess;
}

cudaError_t cudaDeviceSetLimit(cudaLimit /*limit*/, size_t /*value*/) {
  return simulates("no_room_for_stacks") ? refuse(cudaErrorMemoryAllocation, "out of memory")
                                         : cudaSuccess;
}
