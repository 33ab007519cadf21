// The GPU's memory, and copies to and from it. Blocks come from a pool in the stream's order, and
// copies go through pinned memory, so that only `download` has to wait.
#include <algorithm>
#include <cstdio>
#include <cstring>

#include "kernels/cuda/device.cuh"

namespace tp_cuda {
namespace {

constexpr size_t kPinnedBytes = 4 << 20;

bool copy(Device &device, void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
  return check(device, "a copy", cudaMemcpyAsync(to, from, bytes, kind, device.stream));
}

}  // namespace

void open_memory(Device &device, int gpu) {
  Memory &memory = device.memory;
  void *pinned = nullptr;
  check(device, "pinning memory", cudaMallocHost(&pinned, kPinnedBytes));
  memory.pinned = static_cast<char *>(pinned);
  if (device.status != TP_OK) return;
  cudaMemPoolProps place = {};
  place.allocType = cudaMemAllocationTypePinned;
  place.location.type = cudaMemLocationTypeDevice;
  place.location.id = gpu;
  if (cudaMemPoolCreate(&memory.pool, &place) != cudaSuccess) {
    memory.pool = nullptr;
    return;
  }
  uint64_t kept_bytes = UINT64_MAX;  // or each wait would give the free blocks back to the driver
  check(device, "starting",
        cudaMemPoolSetAttribute(memory.pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
}

void close_memory(Device &device) {
  if (device.stream) wait(device);
  if (device.memory.pool) cudaMemPoolDestroy(device.memory.pool);
  if (device.memory.pinned) cudaFreeHost(device.memory.pinned);
}

void zero(tp_backend *backend, void *memory, size_t bytes) {
  Device &device = device_of(backend);
  if (bytes > 0) check(device, "zeroing memory", cudaMemsetAsync(memory, 0, bytes, device.stream));
}

void *allocate(tp_backend *backend, size_t bytes) {
  Device &device = device_of(backend);
  const size_t size = std::max<size_t>(bytes, 1);
  void *block = nullptr;
  const cudaError_t result =
      device.memory.pool ? cudaMallocFromPoolAsync(&block, size, device.memory.pool, device.stream)
                         : cudaMalloc(&block, size);
  if (result != cudaSuccess) {
    char action[64];
    snprintf(action, sizeof action, "allocating %zu bytes", bytes);
    check(device, action, result);
    return nullptr;
  }
  zero(backend, block, bytes);
  return block;
}

void release(tp_backend *backend, void *memory) {
  Device &device = device_of(backend);
  if (!memory) return;
  await_sums(backend);  // they run on another stream, and may be using the block
  check(device, "freeing memory",
        device.memory.pool ? cudaFreeAsync(memory, device.stream) : cudaFree(memory));
}

// The caller may change its array at once, so the copy to the GPU starts from a copy of our own.
void upload(tp_backend *backend, void *to, const void *from_host, size_t bytes) {
  constexpr int kAlignment = 256;
  Device &device = device_of(backend);
  Memory &memory = device.memory;
  for (size_t done = 0; done < bytes && device.status == TP_OK;) {
    if (memory.pinned_in_use == kPinnedBytes && !wait(device)) return;
    const size_t part = std::min(bytes - done, kPinnedBytes - memory.pinned_in_use);
    char *pinned = memory.pinned + memory.pinned_in_use;
    memcpy(pinned, static_cast<const char *>(from_host) + done, part);
    copy(device, static_cast<char *>(to) + done, pinned, part, cudaMemcpyHostToDevice);
    memory.pinned_in_use += size_t{groups_of(part, kAlignment)} * kAlignment;
    done += part;
  }
}

// Gives zeros after a failure, so that the caller reads nothing undefined before `finish`. It may
// use all of the pinned memory, since the uploads before it in the stream will have left by then.
void download(tp_backend *backend, void *to_host, const void *from, size_t bytes) {
  Device &device = device_of(backend);
  char *pinned = device.memory.pinned;
  if (bytes == 0) return;
  for (size_t done = 0; done < bytes && device.status == TP_OK; done += kPinnedBytes) {
    const size_t part = std::min(bytes - done, kPinnedBytes);
    if (copy(device, pinned, static_cast<const char *>(from) + done, part,
             cudaMemcpyDeviceToHost) &&
        wait(device)) {
      memcpy(static_cast<char *>(to_host) + done, pinned, part);
    }
  }
  if (device.status != TP_OK) memset(to_host, 0, bytes);
}

}  // namespace tp_cuda
