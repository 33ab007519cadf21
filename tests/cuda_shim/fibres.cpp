// A block's threads as fibres.
//
// The schedule is as unfair as CUDA allows, so that a missing barrier changes the result: a lane
// runs until it must wait for its warp, a warp until it must wait for its block, and the order of
// lanes, warps and blocks keeps reversing.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "tests/cuda_shim/shim.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

constexpr size_t kSharedGuardBytes = 1024;
alignas(16) float tp_shared[(shim::kMaxSharedBytes + kSharedGuardBytes) / sizeof(float)];

namespace shim {
namespace {

constexpr size_t kWarp = 32;
constexpr size_t kStackBytes = 512 << 10;  // CUDA's limit on a thread's local memory
constexpr size_t kStackGuardBytes = 64 << 10;

enum class State { kAtWarpBarrier, kAtBlockBarrier, kDone };

struct Fibre {
  void *resume_point[5];
  ucontext_t *start;  // until it first runs
  const void *stack;
  size_t stack_bytes;
  dim3 index;
  State state;
  int line;  // of the barrier at which it waits
  float offered, received;
  size_t partner;
  long chain;  // of basic blocks that had to run, one after another, for it to get here
};

Fibre fibres[kMaxThreads];
Fibre scheduler;
Fibre *running;
Fibre *last_in_turn;  // of the warp's lanes, which hand on to each other until it
const std::function<void()> *kernel;
bool backwards;

// swapcontext, and longjmp under ASan, make a system call each time, and a shuffle is 64 switches.
__attribute__((noinline, no_sanitize("address"))) void jump(Fibre &to) {
  if (to.start) setcontext(std::exchange(to.start, nullptr));
  __builtin_longjmp(to.resume_point, 1);
}

SHIM_IF_ASAN(Fibre *left;)

__attribute__((noinline, no_sanitize("address"))) void switch_fibre(Fibre &from, Fibre &to) {
  running = &to;
  threadIdx = to.index;
  SHIM_IF_ASAN(void *fake_stack = nullptr; left = &from;
               __sanitizer_start_switch_fiber(&fake_stack, to.stack, to.stack_bytes);)
  if (__builtin_setjmp(from.resume_point) == 0) jump(to);
  SHIM_IF_ASAN(__sanitizer_finish_switch_fiber(fake_stack, &left->stack, &left->stack_bytes);)
}

void wait(State state, int line) {
  running->state = state;
  running->line = line;
  switch_fibre(*running, running == last_in_turn ? scheduler : running[backwards ? -1 : 1]);
}

void serve_kernels() {
  SHIM_IF_ASAN(__sanitizer_finish_switch_fiber(nullptr, &left->stack, &left->stack_bytes);)
  for (;;) {
    (*kernel)();
    wait(State::kDone, 0);
  }
}

void give_stack(Fibre &fibre) {
  static ucontext_t starts[kMaxThreads];
  ucontext_t &start = starts[&fibre - fibres];
  void *memory = mmap(nullptr, kStackGuardBytes + kStackBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || mprotect(memory, kStackGuardBytes, PROT_NONE) != 0) abort();
  getcontext(&start);
  fibre.stack = start.uc_stack.ss_sp = static_cast<char *>(memory) + kStackGuardBytes;
  fibre.stack_bytes = start.uc_stack.ss_size = kStackBytes;
  makecontext(&start, serve_kernels, 0);
  fibre.start = &start;
}

size_t in_turn(size_t turn, size_t count, bool reversed) {
  return reversed ? count - 1 - turn : turn;
}

size_t volume(const dim3 &size) {
  return static_cast<size_t>(size.x) * size.y * size.z;
}

dim3 position(size_t index, const dim3 &size) {
  return dim3(index % size.x, index / size.x % size.y, index / size.x / size.y);
}

bool together(const Fibre *first, size_t count) {
  return std::all_of(first, first + count, [&](const Fibre &fibre) {
    return fibre.state == first->state && fibre.line == first->line;
  });
}

// At a barrier, each has waited for the last.
void join_chains(Fibre *first, size_t count) {
  long longest = 0;
  for (size_t i = 0; i < count; i++) longest = std::max(first[i].chain, longest);
  for (size_t i = 0; i < count; i++) first[i].chain = longest;
}

// Runs the lanes to the block's next barrier, or to their end.
const char *run_warp(Fibre *lanes, size_t count) {
  for (;;) {
    last_in_turn = &lanes[in_turn(count - 1, count, backwards)];
    switch_fibre(scheduler, lanes[in_turn(0, count, backwards)]);
    if (!together(lanes, count)) return "a divergent barrier or shuffle within a warp";
    if (lanes->state != State::kAtWarpBarrier) return nullptr;
    if (count != kWarp) return "a shuffle or a warp's barrier names lanes that do not exist";
    join_chains(lanes, count);
    for (size_t i = 0; i < kWarp; i++) lanes[i].received = lanes[i ^ lanes[i].partner].offered;
  }
}

const char *run_block(size_t threads) {
  const size_t warps = (threads + kWarp - 1) / kWarp;
  backwards = !backwards;
  for (size_t i = 0; i < threads; i++) fibres[i].chain = 0;
  do {
    for (size_t turn = 0; turn < warps; turn++) {
      const size_t first = in_turn(turn, warps, backwards) * kWarp;
      if (const char *rule = run_warp(fibres + first, std::min(kWarp, threads - first)))
        return rule;
    }
    if (!together(fibres, threads)) return "a divergent barrier within a block";
    join_chains(fibres, threads);
  } while (fibres->state != State::kDone);
  longest_chain = std::max(fibres->chain, longest_chain);
  return nullptr;
}

const char *run_block_with_shared(size_t threads, size_t shared_bytes) {
  auto *shared = reinterpret_cast<unsigned char *>(tp_shared);
  memset(shared, kPoison, shared_bytes + kSharedGuardBytes);
  SHIM_IF_ASAN(__asan_poison_memory_region(shared + shared_bytes, kSharedGuardBytes);)
  const char *rule = run_block(threads);
  SHIM_IF_ASAN(__asan_unpoison_memory_region(shared + shared_bytes, kSharedGuardBytes);)
  return poisoned(shared + shared_bytes, kSharedGuardBytes) ? rule : "a write past shared memory";
}

// Fibres that were left in the middle of a kernel cannot serve another.
void abandon_fibres() {
  for (Fibre &fibre : fibres) fibre.stack = nullptr;
}

}  // namespace

const char *run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread) {
  static bool blocks_backwards;
  blocks_backwards = !blocks_backwards;
  kernel = &thread;
  longest_chain = 0;
  gridDim = config.gridDim;
  blockDim = config.blockDim;
  for (size_t i = 0; i < volume(blockDim); i++) {
    fibres[i].index = position(i, blockDim);
    if (!fibres[i].stack) give_stack(fibres[i]);
  }
  for (size_t turn = 0; turn < volume(gridDim); turn++) {
    blockIdx = position(in_turn(turn, volume(gridDim), blocks_backwards), gridDim);
    if (const char *rule = run_block_with_shared(volume(blockDim), config.dynamicSmemBytes)) {
      abandon_fibres();
      return rule;
    }
  }
  return nullptr;
}

}  // namespace shim

// NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's and the compiler's.
extern "C" void __sanitizer_cov_trace_pc() {
  if (shim::running) shim::running->chain++;
}

void __syncthreads(int line) {
  shim::wait(shim::State::kAtBlockBarrier, line);
}

void __syncwarp(int line) {
  shim::wait(shim::State::kAtWarpBarrier, line);
}

float __shfl_xor_sync(unsigned mask, float value, int lane_mask, int line) {
  if (mask != ~0U) abort();
  shim::running->offered = value;
  shim::running->partner = lane_mask % shim::kWarp;
  __syncwarp(line);
  return shim::running->received;
}
// NOLINTEND(bugprone-reserved-identifier)
