// Sums over ranks by NCCL, on a stream of their own so that they overlap the backward pass. The
// library is loaded at the first sum: one GPU needs none.
#include "kernels/cuda/device.cuh"

#if __has_include(<nccl.h>)
#include <dlfcn.h>
#include <nccl.h>

#include <new>
#include <thread>

namespace tp_cuda {

#define TP_NCCL_CALLS(X) \
  X(ncclGetUniqueId)     \
  X(ncclCommInitRank)    \
  X(ncclAllReduce) X(ncclCommGetAsyncError) X(ncclCommAbort) X(ncclGetErrorString)

struct Collective {
#define TP_MEMBER(name) decltype(::name) *name;  // NOLINT(bugprone-macro-parentheses)
  TP_NCCL_CALLS(TP_MEMBER)
  ncclComm_t communicator;
  cudaStream_t stream;
  cudaEvent_t ready, done;
  bool pending;
};

namespace {

constexpr const char *kAction = "a sum over ranks";

bool check_nccl(Device &device, ncclResult_t result) {
  if (result != ncclSuccess) fail(device, kAction, device.collective->ncclGetErrorString(result));
  return device.status == TP_OK;
}

bool load(Device &device, Collective &nccl) {
  void *library = dlopen("libnccl.so.2", RTLD_NOW);
  bool found = library != nullptr;
#define TP_FIND(name) \
  found = found && (nccl.name = reinterpret_cast<decltype(nccl.name)>(dlsym(library, #name)));
  TP_NCCL_CALLS(TP_FIND)
  if (!found) fail(device, "loading NCCL", dlerror());
  return found;
}

void join(Device &device) {
  device.collective = new (std::nothrow) Collective();
  if (!device.collective) return fail(device, kAction, "the host is out of memory");
  Collective &nccl = *device.collective;
  tp_ranks *ranks = device.backend.device.ranks;
  ncclUniqueId id = {};
  if (!load(device, nccl) || (ranks->rank == 0 && !check_nccl(device, nccl.ncclGetUniqueId(&id))))
    return;
  ranks->broadcast(ranks, 0, &id, sizeof id);
  check(device, kAction, cudaStreamCreateWithFlags(&nccl.stream, cudaStreamNonBlocking));
  check(device, kAction, cudaEventCreateWithFlags(&nccl.ready, cudaEventDisableTiming));
  check(device, kAction, cudaEventCreateWithFlags(&nccl.done, cudaEventDisableTiming));
  check_nccl(device, nccl.ncclCommInitRank(&nccl.communicator, ranks->count, id, ranks->rank));
}

bool follow(Device &device, cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  return check(device, kAction, cudaEventRecord(event, earlier)) &&
         check(device, kAction, cudaStreamWaitEvent(later, event, 0));
}

}  // namespace

void start_sum(tp_backend *backend, float *values, int count) {
  Device &device = device_of(backend);
  if (device.status == TP_OK && !device.collective) join(device);
  if (device.status != TP_OK) return;
  Collective &nccl = *device.collective;
  if (!nccl.communicator) return fail(device, kAction, "NCCL did not start");
  nccl.pending = follow(device, nccl.stream, device.stream, nccl.ready) &&
                 check_nccl(device, nccl.ncclAllReduce(values, values, count, ncclFloat32, ncclSum,
                                                       nccl.communicator, nccl.stream));
}

void await_sums(tp_backend *backend) {
  Device &device = device_of(backend);
  if (!device.collective || !device.collective->pending) return;
  device.collective->pending = false;
  follow(device, device.stream, device.collective->stream, device.collective->done);
}

// A broken link does not end NCCL's kernel, so a plain wait for the stream would never return.
void poll_collective(Device &device) {
  const Collective *nccl = device.collective;
  if (!nccl || !nccl->communicator) return;
  ncclResult_t result = ncclSuccess;
  while (cudaStreamQuery(device.stream) == cudaErrorNotReady &&
         check_nccl(device, nccl->ncclCommGetAsyncError(nccl->communicator, &result)) &&
         check_nccl(device, result)) {
    std::this_thread::yield();
  }
}

// An orderly end of NCCL would wait for the other ranks, which this one may be leaving early.
void close_collective(Device &device) {
  const Collective *nccl = device.collective;
  if (!nccl) return;
  wait(device);
  device.collective = nullptr;
  if (nccl->communicator) nccl->ncclCommAbort(nccl->communicator);
  if (nccl->ready) cudaEventDestroy(nccl->ready);
  if (nccl->done) cudaEventDestroy(nccl->done);
  if (nccl->stream) cudaStreamDestroy(nccl->stream);
  delete nccl;
}

}  // namespace tp_cuda
#else
namespace tp_cuda {

void start_sum(tp_backend *backend, float * /*values*/, int /*count*/) {
  fail(device_of(backend), "a sum over ranks",
       "this was built without NCCL; install it and rebuild");
}

void await_sums(tp_backend * /*backend*/) {}

void poll_collective(Device & /*device*/) {}

void close_collective(Device & /*device*/) {}

}  // namespace tp_cuda
#endif
