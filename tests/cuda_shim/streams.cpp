// Streams, events and graphs. Work runs as late as it may: when the host waits for its stream, or
// for one that waits for it.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <set>
#include <utility>

#include "tests/cuda_shim/shim.h"

// The calls that were made during a capture, to be made again.
struct CUgraph_st {
  std::vector<std::function<void()>> calls;
  std::set<cudaStream_t> streams;
  cudaStream_t origin;
};

struct CUgraphExec_st {
  CUgraph_st graph;
};

struct CUstream_st {
  int gpu = std::max(shim::current_gpu, 0);
  std::deque<shim::Work> queue;
  size_t done = 0;
  // These count the work that was captured too.
  size_t given = 0, awaited = 0;
  bool follows_another = false;
  cudaGraph_t capture = nullptr;
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  size_t given = 0;
  cudaGraph_t capture = nullptr;
  std::shared_ptr<size_t> position;  // in the stream's work; a replay sets it anew
};

namespace shim {
namespace {

std::set<cudaStream_t> streams;
const char *broken_rule;  // like a fault on a GPU, it outlasts its report
thread_local cudaGraph_t own_capture;

// A fault that is found while the last block is freed has no later call to report it.
struct UnreportedFault {
  ~UnreportedFault() {
    if (!broken_rule) return;
    fprintf(stderr, "CUDA shim: %s\n", broken_rule);
    fflush(nullptr);
    _Exit(EXIT_FAILURE);
  }
} at_exit;

void run(const Work &work) {
  const char *rule = broken_rule ? nullptr : work();
  if (rule) broken_rule = rule;
}

void run_up_to(cudaStream_t stream, size_t position) {
  while (stream->done < position && !stream->queue.empty()) {
    const Work work = std::move(stream->queue.front());
    stream->queue.pop_front();
    stream->done++;
    run(work);
  }
}

void call_or_capture(cudaStream_t stream, const std::function<void()> &call) {
  stream->capture ? stream->capture->calls.push_back(call) : call();
}

cudaError_t outcome() {
  conceal();
  return broken_rule ? refuse(cudaErrorLaunchFailure, broken_rule) : cudaSuccess;
}

}  // namespace

void enqueue(cudaStream_t stream, Work work, long *counter) {
  if (stream->gpu != std::max(current_gpu, 0))
    work = [] { return "work for a stream of a GPU that is not the current one"; };
  if (counter && !stream->capture) ++*counter;
  stream->given++;
  stream->follows_another = false;
  call_or_capture(stream, [stream, work = std::move(work)] { stream->queue.push_back(work); });
}

cudaError_t run_after_all(const Work &work) {
  counts.waits++;
  for (cudaStream_t stream : streams) run_up_to(stream, SIZE_MAX);
  run(work);
  return outcome();
}

bool capturing() {
  return own_capture != nullptr;
}

bool follows_another(cudaStream_t stream) {
  return stream->follows_another;
}

}  // namespace shim

using namespace shim;

cudaError_t cudaDeviceReset() {
  const auto held = lock();
  for (cudaStream_t stream : streams) stream->queue.clear();
  broken_rule = nullptr;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned /*flags*/) {
  const auto held = lock();
  streams.insert(*stream = new CUstream_st);
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const auto held = lock();
  streams.erase(stream);
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  cudaError_t result = cudaSuccess;
  while ((result = cudaStreamQuery(stream)) == cudaErrorNotReady) pause();
  return result;
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  const auto held = lock();
  if (stream->capture) return refuse(cudaErrorInvalidValue, "a wait during a capture");
  if (simulates("lost_gpu"))
    return refuse(cudaErrorLaunchFailure, "the GPU has fallen off the bus");
  if (!stream->queue.empty() && (simulates("hung_gpu") || simulates("lost_link")))
    return cudaErrorNotReady;
  counts.waits += !stream->queue.empty();
  run_up_to(stream, SIZE_MAX);
  return outcome();
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const auto held = lock();
  *event = {stream, stream->given, stream->capture, std::make_shared<size_t>()};
  call_or_capture(stream, [stream, position = event->position] {
    *position = stream->done + stream->queue.size();
  });
  return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  const auto held = lock();
  if (!event->stream) return cudaSuccess;
  if (stream->capture && stream->capture != event->capture) {
    return refuse(cudaErrorInvalidValue, "a capture waits for work outside it");
  }
  stream->capture = event->capture;
  if (stream->capture) stream->capture->streams.insert(stream);
  stream->follows_another = event->given == event->stream->given;
  event->stream->awaited = event->given;
  call_or_capture(stream, [stream, earlier = event->stream, position = event->position] {
    stream->queue.emplace_back([earlier, end = *position] {
      run_up_to(earlier, end);
      return nullptr;
    });
  });
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  const auto held = lock();
  if (stream->capture) return refuse(cudaErrorInvalidValue, "a capture within a capture");
  own_capture = stream->capture = new CUgraph_st{{}, {stream}, stream};
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph) {
  const auto held = lock();
  *graph = std::exchange(own_capture, nullptr);
  bool joined = true;
  for (cudaStream_t member : (*graph)->streams) {
    member->capture = nullptr;
    joined &= member == stream || member->awaited == member->given;
  }
  if (joined) return cudaSuccess;
  delete std::exchange(*graph, nullptr);
  return refuse(cudaErrorInvalidValue, "a capture ends with work that it has not waited for");
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *recording, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *recording = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t recording, cudaStream_t stream) {
  const auto held = lock();
  if (stream != recording->graph.origin) return refuse(cudaErrorInvalidValue, "another stream");
  counts.launches++;
  for (const auto &call : recording->graph.calls) call();
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t recording) {
  delete recording;
  return cudaSuccess;
}
