// The module's one entry, and the GPU's failures.
#include <dlfcn.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstring>
#include <mutex>
#include <new>

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/cudnn_attention.cuh"

namespace tp_cuda {

static void keep(Device &device, tp_status status, const char *reason, const char *action,
                 const char *cause) {
  if (device.status != TP_OK) return;
  device.status = TP_FAIL(&device.error, status, reason, "CUDA failed at %s: %s", action, cause);
  // What follows would be skipped here, and the other ranks would wait for it.
  if (device.ranks) device.ranks->abandon(device.ranks, &device.error);
}

void fail(Device &device, const char *action, const char *cause) {
  keep(device, TP_DEVICE, "cuda_failed", action, cause);
}

static void run_out_of_memory(Device &device, const char *action) {
  constexpr int kMebibyteBits = 20;
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  char cause[96] = "the GPU is out of memory";
  if (cudaMemGetInfo(&free_bytes, &total_bytes) == cudaSuccess) {
    snprintf(cause, sizeof cause, "the GPU is out of memory (%zu of its %zu MiB are free)",
             free_bytes >> kMebibyteBits, total_bytes >> kMebibyteBits);
  }
  keep(device, TP_SYSTEM, "out_of_memory", action, cause);
}

bool check(Device &device, const char *action, cudaError_t result) {
  if (result == cudaErrorMemoryAllocation) run_out_of_memory(device, action);
  if (result != cudaSuccess) fail(device, action, cudaGetErrorString(result));
  return device.status == TP_OK;
}

bool check(Device &device, const char *action, cublasStatus_t result) {
  if (result == CUBLAS_STATUS_ALLOC_FAILED) run_out_of_memory(device, action);
  if (result != CUBLAS_STATUS_SUCCESS) fail(device, action, cublasLtGetStatusString(result));
  return device.status == TP_OK;
}

bool wait(Device &device) {
  poll_collective(device);
  const cudaError_t result = cudaStreamSynchronize(device.stream);
  device.memory.pinned_in_use = 0;
  return check(device, "an earlier operation", result);
}

namespace {

// Each thread has a current GPU, which its caller or PyTorch may change at any time. This sets it
// back on leaving. It uses the driver's contexts, since cudaSetDevice cannot go back to none, and
// would take memory on the first GPU in its place.
class GpuScope {
 public:
  static void *current() {
    void *context = nullptr;
    if (driver().get) driver().get(&context);
    return context;
  }
  GpuScope() = default;
  explicit GpuScope(void *context) { enter(context); }
  GpuScope(const GpuScope &) = delete;
  GpuScope &operator=(const GpuScope &) = delete;
  ~GpuScope() { enter(callers); }

 private:
  struct Driver {
    int (*get)(void **);
    int (*set)(void *);
  };
  static const Driver &driver() {
    static const Driver kDriver = [] {
      void *library = dlopen("libcuda.so.1", RTLD_NOW);
      if (!library) return Driver{};
      return Driver{reinterpret_cast<int (*)(void **)>(dlsym(library, "cuCtxGetCurrent")),
                    reinterpret_cast<int (*)(void *)>(dlsym(library, "cuCtxSetCurrent"))};
    }();
    return kDriver;
  }
  static void enter(void *context) {
    if (driver().set && current() != context) driver().set(context);
  }
  void *callers = current();
};

// Lets the job notice a call that never returns.
class Watch {
 public:
  explicit Watch(tp_ranks *job) : ranks(job) {
    if (ranks) ranks->watch(ranks, true);
  }
  Watch(const Watch &) = delete;
  Watch &operator=(const Watch &) = delete;
  ~Watch() {
    if (ranks) ranks->watch(ranks, false);
  }

 private:
  tp_ranks *ranks;
};

// An entry of the table: the function, on the back end's own GPU.
template <auto kFunction, class Result, class... Arguments>
Result on_own_gpu(tp_backend *backend, Arguments... arguments) {
  const GpuScope scope(device_of(backend).context);
  const Watch watch(device_of(backend).ranks);
  return kFunction(backend, arguments...);
}

tp_status finish(tp_backend *backend, tp_error *error) {
  Device &device = device_of(backend);
  if (wait(device)) return TP_OK;
  const tp_status status = device.status;
  *error = device.error;
  device.status = TP_OK;
  return status;
}

void close(tp_backend *backend) {
  Device &device = device_of(backend);
  release(backend, device.scratch);
  close_collective(device);
  close_cudnn(device);
  for (int i = 0; i < device.staging.block_count; i++) release(backend, device.staging.blocks[i]);
  release(backend, device.workspace);
  close_memory(device);
  if (device.blas) cublasLtDestroy(device.blas);
  if (device.stream) cudaStreamDestroy(device.stream);
  delete &device;
}

constexpr tp_ops make_ops() {
  tp_ops ops = {};
#define TP_FILL(name) ops.name = on_own_gpu<name>;
// NOLINTNEXTLINE(bugprone-macro-parentheses): it names a member and a function
#define TP_FILL_STEP(name) ops.name = on_own_gpu<chained_or<tp_##name##_args, name>>;
#define TP_FILL_ELEMENT(name, ...) TP_FILL_STEP(name)
  TP_FILL(allocate)
  TP_FILL(release)
  TP_FILL(upload)
  TP_FILL(download)
  TP_FILL(zero)
  TP_FILL(finish)
  TP_FILL(close)
  TP_FILL(pack)
  TP_FILL(reserve)
  TP_FILL(repeat)
  TP_FILL(forget)
  TP_FILL(start_sum)
  TP_FILL(await_sums)
  TP_FILL(round)
  TP_FILL(fuse)
  TP_TENSOR_OPS(TP_FILL_STEP)
  TP_ELEMENT_OPS(TP_FILL_ELEMENT)
  TP_TEAM_OPS(TP_FILL_ELEMENT)
  TP_BLOCK_OPS(TP_FILL_ELEMENT)
#undef TP_FILL_ELEMENT
#undef TP_FILL_STEP
#undef TP_FILL
  return ops;
}

constexpr tp_ops kOps = make_ops();

// One small layer with a known answer, through the library and through a kernel of ours. It fails
// where the build has no code for the GPU, or the driver is too old to compile the PTX.
void try_out(Device &device) {
  struct Layer {
    float x[2][3], weight[2][3], bias[2], y[2][2];
  };
  const Layer wanted = {
      {{1, 2, 3}, {-4, 5, 6}}, {{7, 1, 2}, {1, -1, 3}}, {1, 2}, {{16, 10}, {0, 11}}};
  Layer got = {};
  auto *layer = static_cast<Layer *>(allocate(&device.backend, sizeof wanted));
  if (!layer) return;
  tp_linear_args args = {};
  args.rows = args.outputs = 2;
  args.inputs = 3;
  args.x = layer->x[0];
  args.weight = layer->weight[0];
  args.bias = layer->bias;
  args.activation = TP_RELU;
  args.y = layer->y[0];
  args.bf16 = device.backend.bf16 && reserve(&device.backend, args.rows, args.inputs, args.outputs);
  upload(&device.backend, layer, &wanted, offsetof(Layer, y));
  linear(&device.backend, &args);
  download(&device.backend, &got, layer, sizeof got);
  release(&device.backend, layer);
  for (int i = 0; i < 4; i++) {
    if (got.y[i / 2][i % 2] != wanted.y[i / 2][i % 2]) fail(device, "a trial", "a wrong result");
  }
}

// The driver sets aside a stack for every thread that the GPU can hold. Left to itself it would do
// so at the first launch that needs them, and a nearly full GPU would fail in the middle of a job.
void reserve_stacks(Device &device) {
  static std::mutex mutex;  // raising the limit would spoil a graph that another thread records
  const std::lock_guard held(mutex);
  size_t bytes = 0;
  if (check(device, "starting", cudaDeviceGetLimit(&bytes, cudaLimitStackSize)) &&
      bytes < kMaxStackBytes) {
    check(device, "reserving stacks", cudaDeviceSetLimit(cudaLimitStackSize, kMaxStackBytes));
  }
}

// A change of the driver or of this file may change both the speed and the answers.
void describe(const cudaDeviceProp &gpu, tp_backend &backend) {
  int driver = 0;
  Dl_info module = {};
  struct stat file = {};
  cudaDriverGetVersion(&driver);
  if (dladdr(&kOps, &module) != 0) stat(module.dli_fname, &file);
  snprintf(backend.name, sizeof backend.name, "cuda (%.80s, %s)", gpu.name,
           backend.bf16 ? "bf16" : "fp32");
  snprintf(backend.gpu.software, sizeof backend.gpu.software, "driver %d, build %llx-%llx", driver,
           static_cast<long long>(file.st_size), static_cast<long long>(file.st_mtime));
  memcpy(backend.gpu.uuid, gpu.uuid.bytes, sizeof backend.gpu.uuid);
}

void start(Device &device, int gpu) {
  if (!check(device, "starting",
             cudaStreamCreateWithFlags(&device.stream, cudaStreamNonBlocking)) ||
      !check(device, "starting cuBLASLt", cublasLtCreate(&device.blas))) {
    return;
  }
  device.context = GpuScope::current();
  reserve_stacks(device);
  open_memory(device, gpu);
  if (device.status != TP_OK) return;
  device.workspace = allocate(&device.backend, kWorkspaceBytes);
  device.scratch = static_cast<float *>(allocate(&device.backend, kScratchFloats * sizeof(float)));
  try_out(device);
}

// A scheduler may show each rank its own GPU alone, or all of the machine's.
cudaError_t choose_gpu(const tp_device &wanted, int &index, cudaDeviceProp &gpu) {
  int count = 0;
  cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess) return result;
  index = count > 0 ? (wanted.ranks ? wanted.ranks->local_rank : wanted.gpu) % count : 0;
  result = cudaSetDevice(index);
  return result == cudaSuccess ? cudaGetDeviceProperties(&gpu, index) : result;
}

}  // namespace
}  // namespace tp_cuda

extern "C" __attribute__((visibility("default"))) tp_status tp_cuda_open(tp_device wanted,
                                                                         tp_backend **backend,
                                                                         tp_error *error) {
  const tp_cuda::GpuScope scope;
  int index = 0;
  cudaDeviceProp gpu = {};
  const cudaError_t result = tp_cuda::choose_gpu(wanted, index, gpu);
  if (result != cudaSuccess) {
    return TP_FAIL(error, TP_DEVICE, "no_cuda",
                   "CUDA finds no GPU, or no driver as new as its toolkit (%s)",
                   cudaGetErrorString(result));
  }

  auto *device = new (std::nothrow) tp_cuda::Device();
  if (!device) return TP_NO_MEMORY(error);
  device->backend.ops = &tp_cuda::kOps;
  device->backend.device = wanted;
  device->backend.device.kind = TP_CUDA;
  device->backend.bf16 = !wanted.fp32 && gpu.major >= 8;
  device->backend.threads = 1;
  device->backend.state = device;
  tp_cuda::describe(gpu, device->backend);
  tp_cuda::start(*device, index);
  if (tp_cuda::finish(&device->backend, error) != TP_OK) {
    tp_error_prefix(error, "cannot use the GPU %s (sm_%d%d; this build is for %s)", gpu.name,
                    gpu.major, gpu.minor, TP_CUDA_ARCHITECTURES);
    tp_cuda::close(&device->backend);
    return TP_DEVICE;
  }
  device->ranks = wanted.ranks;
  *backend = &device->backend;
  return TP_OK;
}
