// Device memory: one range of addresses that faults when the host touches it. Blocks start as NaNs
// and lie between guard zones.
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

#include "tests/cuda_shim/shim.h"

// Each block is fresh, so that misuse shows. The sizes only tell when a real pool would grow.
struct CUmemPoolHandle_st {
  size_t in_use = 0, held = 0;  // bytes
  bool keeps_free_blocks = false;
};

namespace shim {
namespace {

constexpr size_t kCapacity = size_t{4} << 30;
constexpr size_t kAlignment = 256;
// Protection changes at every wait, which is quick only while it covers whole huge pages.
constexpr size_t kHugePage = 2 << 20;
constexpr size_t kGuardBytes = 1024;
constexpr size_t kShortCopyBytes = 1024;  // such as the one by which a GPU is tried as it opens

struct Block {
  size_t bytes;
  cudaMemPool_t pool;
  bool freed;  // by the host, though its stream may still be using it
};

std::map<const unsigned char *, Block> blocks;  // by address
std::map<const unsigned char *, size_t> pinned;
size_t reach;  // the bytes of the arena that were ever used, in whole huge pages
enum class Exposed { kNone, kPart, kAll } exposed;

size_t in_huge_pages(size_t bytes) {
  return (bytes + kHugePage - 1) / kHugePage * kHugePage;
}

unsigned char *arena() {
  static unsigned char *const kStart = [] {
    size_t bytes = kCapacity + kHugePage;
    void *start =
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED || !std::align(kHugePage, kCapacity, start, bytes)) abort();
    madvise(start, kCapacity, MADV_HUGEPAGE);
    return static_cast<unsigned char *>(start);
  }();
  return kStart;
}

size_t with_guards(size_t bytes) {
  return (bytes + kAlignment - 1) / kAlignment * kAlignment + 2 * kGuardBytes;
}

// The offset of the first gap that is wide enough, or of the space after the last block.
size_t find_gap(size_t span) {
  size_t gap = 0;
  for (const auto &[start, block] : blocks) {
    const size_t taken = start - kGuardBytes - arena();
    if (taken - gap >= span) break;
    gap = taken + with_guards(block.bytes);
  }
  return gap;
}

// Passes over the host's memory.
void expose(const void *memory, size_t bytes) {
  const size_t offset = reinterpret_cast<uintptr_t>(memory) - reinterpret_cast<uintptr_t>(arena());
  if (offset >= kCapacity || exposed == Exposed::kAll) return;
  const size_t first = offset - offset % kHugePage;
  if (mprotect(arena() + first, in_huge_pages(offset + bytes) - first, PROT_READ | PROT_WRITE) != 0)
    abort();
  exposed = Exposed::kPart;
}

size_t capacity() {
  return simulates("full_memory") ? 0 : kCapacity;
}

bool is_pinned(const void *memory, size_t bytes) {
  const auto *first = static_cast<const unsigned char *>(memory);
  const auto after = pinned.upper_bound(first);
  return after != pinned.begin() &&
         first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

// Checks a block's guard zones, and gives up its place.
const char *retire(const unsigned char *start) {
  const size_t bytes = blocks.at(start).bytes;
  blocks.erase(start);
  expose(start - kGuardBytes, kGuardBytes);
  expose(start + bytes, kGuardBytes);
  SHIM_IF_ASAN(__asan_unpoison_memory_region(start - kGuardBytes, with_guards(bytes));)
  const bool intact =
      poisoned(start - kGuardBytes, kGuardBytes) && poisoned(start + bytes, kGuardBytes);
  SHIM_IF_ASAN(__asan_poison_memory_region(start - kGuardBytes, with_guards(bytes));)
  return intact ? nullptr : "a write outside a block of device memory";
}

// Returns the rule that freeing it breaks, or NULL.
const char *mark_freed(const unsigned char *start) {
  if (capturing()) return "freeing memory during a capture";
  const auto found = blocks.find(start);
  if (found == blocks.end() || found->second.freed) return "freeing no live block";
  Block &block = found->second;
  block.freed = true;
  if (!block.pool) return nullptr;
  block.pool->in_use -= block.bytes;
  if (!block.pool->keeps_free_blocks) block.pool->held = block.pool->in_use;
  return nullptr;
}

}  // namespace

bool poisoned(const unsigned char *bytes, size_t count) {
  return bytes[0] == kPoison && memcmp(bytes, bytes + 1, count - 1) == 0;
}

bool on_device(const void *memory, size_t bytes) {
  const auto *first = static_cast<const unsigned char *>(memory);
  const auto after = blocks.upper_bound(first);
  if (after == blocks.begin()) return false;
  const auto &[start, block] = *std::prev(after);
  return !block.freed && bytes <= block.bytes &&
         static_cast<size_t>(first - start) <= block.bytes - bytes;
}

void expose_all() {
  expose(arena(), reach);
  exposed = Exposed::kAll;
}

void conceal() {
  if (exposed != Exposed::kNone && mprotect(arena(), reach, PROT_NONE) != 0) abort();
  exposed = Exposed::kNone;
}

}  // namespace shim

using namespace shim;

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
  const auto held = lock();
  *free_bytes = capacity() - std::min(capacity(), find_gap(kCapacity));
  *total_bytes = kCapacity;
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **memory, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/) {
  const auto held = lock();
  if (capturing()) return refuse(cudaErrorInvalidValue, "an allocation during a capture");
  if (bytes == 0) {
    *memory = nullptr;
    return cudaSuccess;
  }
  const size_t span = with_guards(std::min(bytes, kCapacity));
  const size_t gap = find_gap(span);
  if (gap + span > capacity()) return refuse(cudaErrorMemoryAllocation, "out of memory");
  conceal();
  reach = std::max(reach, in_huge_pages(gap + span));

  unsigned char *guarded = arena() + gap;
  expose(guarded, span);
  SHIM_IF_ASAN(__asan_unpoison_memory_region(guarded, span);)
  memset(guarded, kPoison, span);
  SHIM_IF_ASAN(__asan_poison_memory_region(guarded, span);
               __asan_unpoison_memory_region(guarded + kGuardBytes, bytes);)
  conceal();
  blocks[guarded + kGuardBytes] = {bytes, pool, false};
  *memory = guarded + kGuardBytes;
  counts.allocations += !pool || pool->in_use + bytes > pool->held;
  if (pool) pool->held = std::max(pool->held, pool->in_use += bytes);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
  return cudaMallocFromPoolAsync(memory, bytes, nullptr, nullptr);
}

cudaError_t cudaFree(void *memory) {
  const auto held = lock();
  const auto *start = static_cast<unsigned char *>(memory);
  if (!memory) return cudaSuccess;
  if (const char *rule = mark_freed(start)) return refuse(cudaErrorInvalidValue, rule);
  return run_after_all([=] { return retire(start); });
}

cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream) {
  const auto held = lock();
  const auto *start = static_cast<unsigned char *>(memory);
  if (const char *rule = mark_freed(start)) return refuse(cudaErrorInvalidValue, rule);
  enqueue(
      stream, [=] { return retire(start); }, nullptr);
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *place) {
  if (simulates("no_pools") || place->location.id != current_gpu)
    return refuse(cudaErrorInvalidValue, "no pool can be made there");
  *pool = new CUmemPoolHandle_st;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr /*attribute*/,
                                    void *value) {
  pool->keeps_free_blocks = *static_cast<uint64_t *>(value) >= kCapacity;
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  const auto held = lock();
  for (auto &[start, block] : blocks) {
    if (block.pool == pool) block.pool = nullptr;
  }
  delete pool;
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes) {
  const auto held = lock();
  *memory = malloc(bytes);
  if (!*memory) return refuse(cudaErrorMemoryAllocation, "out of memory");
  pinned[static_cast<unsigned char *>(*memory)] = bytes;
  counts.allocations++;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *memory) {
  const auto held = lock();
  if (pinned.erase(static_cast<unsigned char *>(memory)) == 0)
    return refuse(cudaErrorInvalidValue, "freeing no pinned block");
  free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int value, size_t bytes, cudaStream_t stream) {
  const auto held = lock();
  if (!on_device(memory, bytes)) {
    return refuse(cudaErrorInvalidValue, "cudaMemset outside a block of device memory");
  }
  enqueue(
      stream,
      [=] {
        expose(memory, bytes);
        memset(memory, value, bytes);
        return nullptr;
      },
      &counts.copies);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const auto held = lock();
  if (capturing() && kind != cudaMemcpyDeviceToDevice)
    return refuse(cudaErrorInvalidValue, "a copy to or from the host during a capture");
  if (on_device(to, bytes) == (kind == cudaMemcpyDeviceToHost) ||
      on_device(from, bytes) == (kind == cudaMemcpyHostToDevice)) {
    return refuse(cudaErrorInvalidValue,
                  "cudaMemcpy in the wrong direction, or past a block's end");
  }
  enqueue(
      stream,
      [=] {
        expose(to, bytes);
        expose(from, bytes);
        memcpy(to, from, bytes);
        if (kind == cudaMemcpyDeviceToHost && bytes > kShortCopyBytes && simulates("wrong_copies"))
          memset(to, 0, bytes / 2);
        return nullptr;
      },
      &counts.copies);
  // The driver may wait for the stream before it copies memory that is not pinned.
  counts.waits +=
      kind != cudaMemcpyDeviceToDevice && !is_pinned(to, bytes) && !is_pinned(from, bytes);
  return cudaSuccess;
}
