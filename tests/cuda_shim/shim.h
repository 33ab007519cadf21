// What the shim's files share.
#ifndef TESTS_CUDA_SHIM_SHIM_H_
#define TESTS_CUDA_SHIM_SHIM_H_

#include <cuda_runtime.h>

#include <mutex>
#include <string>

#include "tests/cuda_shim/counts.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define SHIM_ASAN
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(SHIM_ASAN)
#include <sanitizer/asan_interface.h>
#define SHIM_IF_ASAN(...) __VA_ARGS__
#else
#define SHIM_IF_ASAN(...)
#endif

namespace shim {

constexpr size_t kMaxThreads = 1024;
constexpr size_t kMaxSharedBytes = 99 << 10;  // the least of any GPU since sm_80
constexpr unsigned char kPoison = 0xff;       // a NaN as a float, and -1 as an int

// The emulated GPUs share one memory, and each call into them holds this.
std::unique_lock<std::recursive_mutex> lock();

inline device_counts counts;

// This thread's GPU, or kNoGpu before it has chosen one.
constexpr int kNoGpu = -1;
inline thread_local int current_gpu = kNoGpu;

// Whether the environment's TP_SHIM_FAULT names this one, and the file TP_SHIM_FAULT_AFTER, if
// that is set, exists.
bool simulates(const std::string &fault);

// The text of the next error message.
inline thread_local const char *last_rule = "";

template <class Status>
Status refuse(Status status, const char *rule) {
  last_rule = rule;
  return status;
}

// As on a GPU, work may wait until the host synchronises. Here it always does. It returns the rule
// that it broke, or NULL. It adds one to `counter`, if there is one, unless it is being captured.
using Work = std::function<const char *()>;
void enqueue(cudaStream_t stream, Work work, long *counter = &counts.launches);
// Runs every stream's work, and then this.
cudaError_t run_after_all(const Work &work);
// Whether this thread is capturing a graph, when it may not allocate, copy from the host or wait.
bool capturing();
// Whether the stream has just waited for all that another stream has been given.
bool follows_another(cudaStream_t stream);

// Whether every byte is still kPoison.
bool poisoned(const unsigned char *bytes, size_t count);

// Whether the bytes lie in one block that has not been freed.
bool on_device(const void *memory, size_t bytes);

// Device memory can be touched only from its exposure to the next `conceal`, which is before the
// host runs again. Exposing all of it is slow.
void expose_all();
void conceal();

// The most basic blocks that the latest grid ran one after another, through its barriers. Only code
// that is compiled with -fsanitize-coverage=trace-pc counts.
inline long longest_chain;

// Runs `thread` for each thread of the grid. Returns the rule that it broke, or NULL.
const char *run_grid(const cudaLaunchConfig_t &config, const std::function<void()> &thread);

}  // namespace shim

#endif
