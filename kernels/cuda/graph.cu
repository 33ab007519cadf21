// Repeated work as a CUDA graph. The first run is direct: it settles the libraries' choices, and
// work that is done only once never pays for a graph.
#include "kernels/cuda/device.cuh"

namespace tp_cuda {
namespace {

constexpr const char *kAction = "recording a graph";

// Other threads may go on allocating for back ends of their own.
cudaGraphExec_t record(Device &device, void (*work)(void *), void *context) {
  if (!check(device, kAction,
             cudaStreamBeginCapture(device.stream, cudaStreamCaptureModeThreadLocal))) {
    return nullptr;
  }
  work(context);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t recording = nullptr;
  if (check(device, kAction, cudaStreamEndCapture(device.stream, &graph))) {
    check(device, kAction, cudaGraphInstantiateWithFlags(&recording, graph, 0));
  }
  if (graph) cudaGraphDestroy(graph);
  return recording;
}

}  // namespace

void repeat(tp_backend *backend, tp_graph *graph, void (*work)(void *), void *context) {
  Device &device = device_of(backend);
  if (device.status != TP_OK) return;
  if (!graph->has_run) {
    graph->has_run = true;
    return work(context);
  }
  if (!graph->recording) graph->recording = record(device, work, context);
  if (!graph->recording) return;
  check(device, "launching a graph",
        cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph->recording), device.stream));
}

void forget(tp_backend *backend, tp_graph *graph) {
  if (graph->recording) {
    check(device_of(backend), "freeing a graph",
          cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(graph->recording)));
  }
  *graph = {};
}

}  // namespace tp_cuda
