// cuDNN fuses attention only in 16 bits. So one kernel rounds q, k and v into the workspace, cuDNN
// leaves y after them, and a second kernel widens that. The library is loaded at the first layer.
#include "kernels/cuda/cudnn_attention.cuh"

#if __has_include(<cudnn_graph.h>)
#include <cudnn_graph.h>
#endif

#if CUDNN_VERSION >= 91301  // the first with attention as one operation
#include <dlfcn.h>

#include <array>
#include <new>

#include "kernels/cuda/runs.cuh"

namespace tp_cuda {

#define TP_CUDNN_CALLS(X)          \
  X(cudnnCreate)                   \
  X(cudnnDestroy)                  \
  X(cudnnSetStream)                \
  X(cudnnBackendCreateDescriptor)  \
  X(cudnnBackendDestroyDescriptor) \
  X(cudnnBackendSetAttribute)      \
  X(cudnnBackendGetAttribute) X(cudnnBackendFinalize) X(cudnnBackendExecute)

using Descriptor = cudnnBackendDescriptor_t;

struct AttentionShape {
  int64_t groups, heads, queries, keys, head_size, has_log_sum;
};

// A network has two shapes for each size of batch. Each takes about a dozen descriptors.
constexpr int kMaxShapes = 16, kMaxDescriptors = 16 * kMaxShapes;

struct Cudnn {
#define TP_MEMBER(name) decltype(::name) *name;  // NOLINT(bugprone-macro-parentheses)
  TP_CUDNN_CALLS(TP_MEMBER)
  cudnnHandle_t handle;
  int shape_count, descriptor_count;
  AttentionShape shapes[kMaxShapes];
  Descriptor plans[kMaxShapes];
  Descriptor descriptors[kMaxDescriptors];  // that the plans rest on, and the plans
};

namespace {

enum Tensor { kQ, kK, kV, kY, kScale, kLogSum, kTensors };
constexpr int64_t kIds[kTensors] = {1, 2, 3, 4, 5, 6};
// The workspace's first half holds the four rounded tensors, and the second is cuDNN's own.
constexpr size_t kHalfBytes = kWorkspaceBytes / 2;

struct Attribute {
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  const void *values;  // or NULL, to leave it unset
  int64_t count = 1;
};

Attribute link(cudnnBackendAttributeName_t name, const Descriptor &other) {
  return {name, CUDNN_TYPE_BACKEND_DESCRIPTOR, other ? &other : nullptr};
}

// NULL if cuDNN refuses it, as it does when a part that it needs was refused.
Descriptor describe(const Cudnn &cudnn, cudnnBackendDescriptorType_t type,
                    std::initializer_list<Attribute> attributes) {
  Descriptor made = nullptr;
  if (cudnn.cudnnBackendCreateDescriptor(type, &made) != CUDNN_STATUS_SUCCESS) return nullptr;
  bool accepted = true;
  for (const Attribute &one : attributes) {
    accepted &= !one.values || cudnn.cudnnBackendSetAttribute(made, one.name, one.type, one.count,
                                                              one.values) == CUDNN_STATUS_SUCCESS;
  }
  if (accepted && cudnn.cudnnBackendFinalize(made) == CUDNN_STATUS_SUCCESS) return made;
  cudnn.cudnnBackendDestroyDescriptor(made);
  return nullptr;
}

Descriptor keep(Cudnn &cudnn, Descriptor made) {
  if (made) cudnn.descriptors[cudnn.descriptor_count++] = made;
  return made;
}

using Sizes = std::array<int64_t, 4>;  // by group, head, row and column

Descriptor describe_tensor(Cudnn &cudnn, const AttentionShape &shape, Tensor tensor) {
  const int64_t rows = tensor == kK || tensor == kV ? shape.keys : shape.queries;
  const int64_t width = shape.heads * shape.head_size, alignment = tensor == kScale ? 4 : 16;
  Sizes sizes = {shape.groups, shape.heads, rows, shape.head_size};
  Sizes strides = {rows * width, shape.head_size, width, 1};
  if (tensor == kScale) sizes = strides = {1, 1, 1, 1};
  if (tensor == kLogSum) {
    sizes[3] = 1;
    strides = {shape.heads * rows, rows, 1, 1};
  }
  const cudnnDataType_t type = tensor <= kY ? CUDNN_DATA_BFLOAT16 : CUDNN_DATA_FLOAT;
  const bool on_host = tensor == kScale;
  return keep(cudnn, describe(cudnn, CUDNN_BACKEND_TENSOR_DESCRIPTOR,
                              {{CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, &kIds[tensor]},
                               {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &type},
                               {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, sizes.data(), 4},
                               {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, strides.data(), 4},
                               {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64, &alignment},
                               {CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN, &on_host}}));
}

Descriptor describe_operation(Cudnn &cudnn, const AttentionShape &shape) {
  Descriptor tensors[kTensors] = {};
  for (int i = 0; i < kLogSum + shape.has_log_sum; i++) {
    tensors[i] = describe_tensor(cudnn, shape, static_cast<Tensor>(i));
    if (!tensors[i]) return nullptr;
  }
  return keep(cudnn, describe(cudnn, CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR,
                              {link(CUDNN_ATTR_OPERATION_SDPA_FWD_QDESC, tensors[kQ]),
                               link(CUDNN_ATTR_OPERATION_SDPA_FWD_KDESC, tensors[kK]),
                               link(CUDNN_ATTR_OPERATION_SDPA_FWD_VDESC, tensors[kV]),
                               link(CUDNN_ATTR_OPERATION_SDPA_FWD_ODESC, tensors[kY]),
                               link(CUDNN_ATTR_OPERATION_SDPA_FWD_SCALEDESC, tensors[kScale]),
                               link(CUDNN_ATTR_OPERATION_SDPA_FWD_STATSDESC, tensors[kLogSum])}));
}

// The engine that cuDNN expects to be fastest, or NULL.
Descriptor choose_engine(Cudnn &cudnn, Descriptor operation) {
  const Descriptor graph =
      keep(cudnn, describe(cudnn, CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR,
                           {{CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &cudnn.handle},
                            link(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation)}));
  const cudnnBackendHeurMode_t mode = CUDNN_HEUR_MODE_A;
  const Descriptor advice =
      keep(cudnn, describe(cudnn, CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR,
                           {link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph),
                            {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &mode}}));
  Descriptor engine = nullptr;
  int64_t found = 0;
  if (advice) cudnn.cudnnBackendCreateDescriptor(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, &engine);
  if (!keep(cudnn, engine)) return nullptr;
  cudnn.cudnnBackendGetAttribute(advice, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                                 CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &found, &engine);
  return found > 0 ? engine : nullptr;
}

Descriptor make_plan(Cudnn &cudnn, const AttentionShape &shape) {
  const Descriptor engine = choose_engine(cudnn, describe_operation(cudnn, shape));
  const Descriptor plan =
      keep(cudnn, describe(cudnn, CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR,
                           {{CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, &cudnn.handle},
                            link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, engine)}));
  int64_t bytes = INT64_MAX;
  if (plan) {
    cudnn.cudnnBackendGetAttribute(plan, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64,
                                   1, nullptr, &bytes);
  }
  return bytes <= static_cast<int64_t>(kHalfBytes) ? plan : nullptr;
}

bool open_cudnn(Device &device) {
  void *library = dlopen("libcudnn.so.9", RTLD_NOW);
  device.cudnn = library ? new (std::nothrow) Cudnn() : nullptr;
  if (!device.cudnn) return false;
  Cudnn &cudnn = *device.cudnn;
  bool found = true;
#define TP_FIND(name) \
  found = found && (cudnn.name = reinterpret_cast<decltype(cudnn.name)>(dlsym(library, #name)));
  TP_CUDNN_CALLS(TP_FIND)
  return found && cudnn.cudnnCreate(&cudnn.handle) == CUDNN_STATUS_SUCCESS &&
         cudnn.cudnnSetStream(cudnn.handle, device.stream) == CUDNN_STATUS_SUCCESS;
}

Descriptor plan_for(Device &device, const AttentionShape &shape) {
  if (device.cudnn ? !device.cudnn->handle : !open_cudnn(device)) return nullptr;
  Cudnn &cudnn = *device.cudnn;
  for (int i = 0; i < cudnn.shape_count; i++) {
    if (memcmp(&cudnn.shapes[i], &shape, sizeof shape) == 0) return cudnn.plans[i];
  }
  if (cudnn.shape_count == kMaxShapes) return nullptr;
  cudnn.shapes[cudnn.shape_count] = shape;
  return cudnn.plans[cudnn.shape_count++] = make_plan(cudnn, shape);
}

// Their rows follow each other in `rounded`.
__global__ void round_factors_kernel(tp_attention_args a, uint16_t *rounded) {
  const int width = a.heads * a.head_size, queries = a.batch * a.queries;
  const int keys = a.batch / a.sharing * a.keys;
  const QuadPlace own = quad_of_thread(width);
  if (own.row >= queries + 2 * keys) return;
  const int key = own.row - queries;
  const float *row = key < 0
                         ? a.q + static_cast<size_t>(own.row) * a.q_stride
                         : (key < keys ? a.k : a.v) + static_cast<size_t>(key % keys) * a.kv_stride;
  write_rounded(rounded, own.row, own.column, width, load_as<Quad>(row + own.column));
}

__global__ void widen_kernel(tp_attention_args a, const uint16_t *rounded) {
  const int width = a.heads * a.head_size;
  const QuadPlace own = quad_of_thread(width);
  if (own.row >= a.batch * a.queries) return;
  const size_t at = static_cast<size_t>(own.row) * width + own.column;
  const auto halves = load_as<Run<uint16_t, kQuad>>(rounded + at);
  Run<uint32_t, kQuad> words;
#pragma unroll
  for (int i = 0; i < kQuad; i++) words.at[i] = static_cast<uint32_t>(halves.at[i]) << 16U;
  store_as(a.y + at, words);
  if (a.rounded_y) store_as(a.rounded_y + at, halves);
}

void execute(Device &device, Descriptor plan, void **arrays, int count) {
  const Cudnn &cudnn = *device.cudnn;
  void *workspace = static_cast<char *>(device.workspace) + kHalfBytes;
  const Descriptor pack =
      describe(cudnn, CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
               {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, kIds, count},
                {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, arrays, count},
                {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, &workspace}});
  if (!pack || cudnn.cudnnBackendExecute(cudnn.handle, plan, pack) != CUDNN_STATUS_SUCCESS)
    fail(device, "attention", "cuDNN refused to run it; 'thread tune' will choose again");
  if (pack) cudnn.cudnnBackendDestroyDescriptor(pack);
}

}  // namespace

bool attend_by_cudnn(Device &device, const tp_attention_args &args) {
  const int width = args.heads * args.head_size, queries = args.batch * args.queries;
  const int groups = args.batch / args.sharing, keys = groups * args.keys;
  // cuDNN would lay out a group's sums by head first.
  if (!device.backend.device.cudnn || device.status != TP_OK ||
      (args.log_sum && (args.sharing > 1 || !is_aligned(args.log_sum))) ||
      2 * sizeof(uint16_t) * width * (queries + keys) > kHalfBytes)
    return false;
  const Descriptor plan = plan_for(device, {groups, args.heads, queries / groups, args.keys,
                                            args.head_size, args.log_sum != nullptr});
  device.backend.device.cudnn = plan != nullptr;
  if (!plan) return false;
  auto *q = static_cast<uint16_t *>(device.workspace);
  uint16_t *k = q + queries * width, *v = k + keys * width, *y = v + keys * width;
  float scale = 1 / sqrtf(static_cast<float>(args.head_size));
  void *arrays[kTensors] = {q, k, v, y, &scale, args.log_sum};
  launch(device, quad_each("attention", queries + 2 * keys, width), round_factors_kernel, args, q);
  execute(device, plan, arrays, args.log_sum ? kTensors : kLogSum);
  launch(device, quad_each("attention", queries, width), widen_kernel, args, y);
  return true;
}

void close_cudnn(Device &device) {
  const Cudnn *cudnn = device.cudnn;
  if (!cudnn) return;
  wait(device);
  for (int i = cudnn->descriptor_count - 1; i >= 0; i--)
    cudnn->cudnnBackendDestroyDescriptor(cudnn->descriptors[i]);
  if (cudnn->handle) cudnn->cudnnDestroy(cudnn->handle);
  delete cudnn;
}

}  // namespace tp_cuda
#else
namespace tp_cuda {

bool attend_by_cudnn(Device &device, const tp_attention_args & /*args*/) {
  return device.backend.device.cudnn = false;
}

void close_cudnn(Device & /*device*/) {}

}  // namespace tp_cuda
#endif
