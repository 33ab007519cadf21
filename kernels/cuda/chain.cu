#include <algorithm>

#include "kernels/cuda/block_linear.cuh"
#include "kernels/cuda/block_rows.cuh"
#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/gradients.cuh"
#include "kernels/cuda/warp_attention.cuh"

namespace tp_cuda {
namespace {

constexpr int kLanesOfRow = kBlock / RoundedRows::kRows;
constexpr size_t kMaxStagedBytes = 56 << 10;
// Items of one row share a block, and with it the reading of the weights.
constexpr int kSingleRowsOfBlock = ExactRows::kRows;

#define TP_STEPS(X)      \
  X(exact_forwards)      \
  X(exact_backwards)     \
  X(rounded_forwards)    \
  X(packed_forwards)     \
  X(rounded_backwards)   \
  X(layer_norm)          \
  X(layer_norm_backward) \
  X(attention)           \
  X(query_gradients)     \
  X(key_gradients)       \
  X(add_rows)            \
  X(add_rows_backward)   \
  X(copy_rows)           \
  TP_CHAINED_ELEMENT_OPS(X) TP_CHAINED_TEAM_OPS(X)

#define TP_NAME(name) name,
enum class Kind : uint16_t { TP_STEPS(TP_NAME) };
#undef TP_NAME

// A step is this word and then its arguments.
struct alignas(sizeof(uint64_t)) Header {
  Kind kind;
  uint16_t words;
  int each;  // the rows or elements of an item
};

template <class Args>
__device__ Args args_at(const uint64_t *words) {
  return load_as<Args>(words + 1);
}

// Calls work(owned) for each patch of `rows` rows of each head of the block's entries.
template <class Work>
__device__ void each_owner(const tp_attention_args &a, int rows, Span entries, const Work &work) {
  const int tasks = tasks_of_entry(a, rows);
  for (int task = warp_in_block(); task < entries.count * tasks; task += warps_in_block()) {
    work(owned_by_task(a, rows, entries.first * tasks + task));
  }
}

__device__ void run_attention_step(Kind kind, const uint64_t *step, Span entries) {
  if (kind == Kind::attention) {
    const auto a = args_at<tp_attention_args>(step);
    return each_owner(a, a.queries, entries, [&](Owned own) { warp_attention<1>(a, own); });
  }
  // These have no registers to spare for a copy of their arguments.
  const auto &back = *reinterpret_cast<const AttentionBackwardStep *>(step + 1);
  const tp_attention_args &a = back.a.forward;
  if (kind == Kind::query_gradients) {
    each_owner(a, a.queries, entries, [&](Owned own) { warp_query_gradients<1>(back, own); });
  } else {
    each_owner(a, key_rows(a), entries, [&](Owned own) { warp_key_gradients<1>(back, own); });
  }
}

__device__ __forceinline__ void run_step(unsigned at, Span items) {
  const uint64_t *step = reinterpret_cast<const uint64_t *>(tp_shared) + at;
  char *memory = reinterpret_cast<char *>(tp_shared) + sizeof(Steps::words);
  const auto header = load_as<Header>(step);
  const Kind kind = header.kind;
  const Span rows = {items.first * header.each, items.count * header.each};
  switch (kind) {
#define TP_CASE(name, Rows, weights) \
  case Kind::name:                   \
    return block_product<Rows, Weights::weights>(args_at<ProductStep>(step), rows, memory);
    TP_CASE(exact_forwards, ExactRows, kForwards)
    TP_CASE(exact_backwards, ExactRows, kBackwards)
    TP_CASE(rounded_forwards, RoundedRows, kForwards)
    TP_CASE(packed_forwards, RoundedRows, kPacked)
    TP_CASE(rounded_backwards, RoundedRows, kBackwards)
#undef TP_CASE
    case Kind::layer_norm:
      return block_layer_norm<kLanesOfRow, true>(args_at<tp_layer_norm_args>(step), rows);
    case Kind::layer_norm_backward:
      return block_layer_norm_backward<kLanesOfRow, true>(args_at<NormBackwardStep>(step), rows);
    case Kind::attention:
    case Kind::query_gradients:
    case Kind::key_gradients:
      return run_attention_step(kind, step, rows);
    case Kind::add_rows:
      return block_add_rows<kLanesOfRow, true>(args_at<tp_add_rows_args>(step), rows);
    case Kind::add_rows_backward:
      return block_add_rows_backward(args_at<tp_add_rows_backward_args>(step), rows);
    case Kind::copy_rows: {
      const auto a = args_at<tp_copy_rows_args>(step);
      return block_copy_rows(a, rows, {0, a.width});
    }
#define TP_CASE(name, first_index, step_of_index, ...)                  \
  case Kind::name: {                                                    \
    const auto a = args_at<tp_##name##_args>(step);                     \
    for (int i = (first_index); i < rows.count; i += (step_of_index)) { \
      tp_##name##_element(&a, __VA_ARGS__);                             \
    }                                                                   \
    return;                                                             \
  }
#define TP_ELEMENT_CASE(name) TP_CASE(name, threadIdx.x, blockDim.x, rows.first + i)
#define TP_TEAM_CASE(name) \
  TP_CASE(name, warp_in_block(), warps_in_block(), rows.first + i, {lane_in_warp(), kWarp})
      TP_CHAINED_ELEMENT_OPS(TP_ELEMENT_CASE)
      TP_CHAINED_TEAM_OPS(TP_TEAM_CASE)
  }
}

// Results pass from step to step through the GPU's memory, where the block finds them in its cache.
__global__ void __launch_bounds__(kBlock, 1)
    chain_kernel(const __grid_constant__ Steps steps, int items, int items_of_block) {
  // As constants the steps would be read by one lane at a time, so they are read as any memory is.
  auto *words = reinterpret_cast<uint64_t *>(tp_shared);
  const uint64_t *given = opaque(steps.words);
  static_assert(kChainWords <= 2 * kBlock);
  uint64_t own_words[2] = {};
  for (unsigned i = 0, at = threadIdx.x; i < 2; i++, at += kBlock) {
    if (at < steps.size) own_words[i] = given[at];
  }
  for (unsigned i = 0, at = threadIdx.x; i < 2; i++, at += kBlock) {
    if (at < steps.size) words[at] = own_words[i];
  }
  const Span own = rows_of_block(items, items_of_block);
  for (unsigned at = 0; at < steps.size;) {
    __syncthreads();
    const unsigned next = at + load_as<Header>(words + at).words;
    run_step(at, own);
    at = next;
  }
}

// The share of each item, or 0 if these rows cannot be part of a chain.
int share_of(const Device &device, int rows) {
  const tp_fusion &promise = device.promise;
  return promise.small && promise.items > 0 && rows % promise.items == 0 ? rows / promise.items : 0;
}

// What a step asks of its block.
struct Needs {
  size_t staged_bytes;
  bool block_of_its_own;
};

template <class Args>
bool append(Device &device, Kind kind, const Args &args, int each, Needs needs = {}) {
  constexpr uint16_t kWords = 1 + (sizeof args + sizeof(uint64_t) - 1) / sizeof(uint64_t);
  if (each == 0) return false;
  Chain &chain = device.chain;
  if (chain.items != device.promise.items || chain.steps.size + kWords > kChainWords) {
    end_chain(device);
  }
  const Header header = {kind, kWords, each};
  memcpy(chain.steps.words + chain.steps.size, &header, sizeof header);
  memcpy(chain.steps.words + chain.steps.size + 1, &args, sizeof args);
  chain.steps.size += kWords;
  chain.items = device.promise.items;
  chain.staged_bytes = std::max(chain.staged_bytes, needs.staged_bytes);
  chain.block_for_each |= each > 1 || needs.block_of_its_own;
  return true;
}

// The bytes that a product of `rows` rows stages, or 0 if it cannot be a step.
size_t bytes_to_stage(const Device &device, int rows, int depth, int columns, bool bf16) {
  // Past this many multiplications in fp32, cuBLASLt's reuse of the weights wins.
  constexpr double kMostExact = 1 << 26;
  const int each = share_of(device, rows);
  const size_t bytes =
      bf16 ? staged_bytes<RoundedRows>(each, depth) : staged_bytes<ExactRows>(each, depth);
  const bool suits = depth > 0 && columns <= UINT16_MAX && bytes <= kMaxStagedBytes &&
                     (bf16 || static_cast<double>(rows) * depth * columns <= kMostExact);
  return suits ? bytes : 0;
}

ProductStep product_step(int depth, int columns, tp_activation activation, bool bf16) {
  ProductStep step = {};
  step.depth = depth;
  step.columns = columns;
  step.staged_stride = bf16 ? staged_stride<RoundedRows>(depth) : staged_stride<ExactRows>(depth);
  step.activation = activation;
  return step;
}

// The block copies its rows of dy, which later steps may overwrite.
bool keep_and_sum(Device &device, const tp_add_rows_backward_args &a) {
  const size_t size = static_cast<size_t>(a.rows) * a.width;
  const int each = share_of(device, a.rows);
  if (each == 0 || a.repeat != 1 || a.rows % a.period != 0 || size > kScratchFloats) return false;
  const int run = each * a.width;
  float *kept = take_scratch(device, size);
  try_chain(device, tp_copy_rows_args{a.rows / each, run, a.dy, kept, run, run, false});
  add_gradient(device, column_sums(kept, a.rows / a.period, a.period * a.width, a.dtable));
  return true;
}

}  // namespace

void end_chain(Device &device) {
  if (device.chain.items == 0) return;
  const Chain chain = device.chain;
  device.chain = {};
  const int items_of_block = chain.block_for_each ? 1 : kSingleRowsOfBlock;
  launch(device,
         {"a chain", dim3(groups_of(chain.items, items_of_block)), kBlock,
          static_cast<int>((sizeof chain.steps.words + chain.staged_bytes) / sizeof(float))},
         chain_kernel, chain.steps, chain.items, items_of_block);
}

tp_fusion fuse(tp_backend *backend, tp_fusion promise) {
  Device &device = device_of(backend);
  if (promise.items == 0) settle(device);
  std::swap(device.promise, promise);
  return promise;
}

bool try_chain(Device &device, const tp_linear_args &a) {
  const size_t bytes = bytes_to_stage(device, a.rows, a.inputs, a.outputs, a.bf16);
  if (bytes == 0 || a.rounded_y) return false;
  ProductStep step = product_step(a.inputs, a.outputs, a.activation, a.bf16);
  step.x = a.x;
  step.weights = a.packed ? a.packed : a.weight;
  step.residual = a.residual;
  step.y = a.y;
  step.bias = a.bias;
  step.pre_activation = a.pre_activation;
  step.inputs_aligned = all_aligned(a.inputs, a.x);
  step.weights_aligned = all_aligned(a.inputs, step.weights);
  step.results_aligned = all_aligned(a.outputs, a.residual, a.y, a.bias, a.pre_activation);
  const Kind rounded = a.packed ? Kind::packed_forwards : Kind::rounded_forwards;
  return append(device, a.bf16 ? rounded : Kind::exact_forwards, step, share_of(device, a.rows),
                {bytes, false});
}

bool try_chain(Device &device, const tp_linear_backward_args &a) {
  const size_t bytes = bytes_to_stage(device, a.rows, a.outputs, a.inputs, a.bf16);
  const size_t size = static_cast<size_t>(a.rows) * a.outputs;
  if (bytes == 0 || size > kScratchFloats) return false;
  float *kept = a.dweight || a.dbias ? take_scratch(device, size) : nullptr;
  ProductStep step = product_step(a.outputs, a.dx ? a.inputs : 0, a.activation, a.bf16);
  step.x = a.dy;
  step.weights = a.weight;
  step.residual = a.accumulate ? a.dx : nullptr;
  step.y = a.dx;
  step.kept = kept;
  if (a.activation != TP_IDENTITY) step.pre_activation = const_cast<float *>(a.pre_activation);
  step.inputs_aligned = all_aligned(a.outputs, a.dy, step.pre_activation, kept);
  step.weights_aligned = all_aligned(a.inputs, a.weight);
  step.results_aligned = all_aligned(a.inputs, a.dx);
  append(device, a.bf16 ? Kind::rounded_backwards : Kind::exact_backwards, step,
         share_of(device, a.rows), {bytes, false});
  add_gradient(device, {kept, a.x, a.dweight, a.rows, a.outputs, a.inputs, a.bf16});
  add_gradient(device, column_sums(kept, a.rows, a.outputs, a.dbias));
  return true;
}

bool try_chain(Device &device, const tp_layer_norm_args &a) {
  return all_aligned(a) && append(device, Kind::layer_norm, a, share_of(device, a.rows));
}

bool try_chain(Device &device, const tp_layer_norm_backward_args &a) {
  const int each = share_of(device, a.rows);
  const int groups = static_cast<int>(groups_of(each, kGroupRows));
  const int all_groups = groups * device.promise.items;
  const size_t size = static_cast<size_t>(all_groups) * a.width;
  if (each == 0 || !all_aligned(a) || 2 * size > kScratchFloats) return false;
  float *sums = take_scratch(device, 2 * size);
  append(device, Kind::layer_norm_backward, NormBackwardStep{a, groups, sums, sums + size}, each,
         {0, true});
  add_gradient(device, column_sums(sums, all_groups, a.width, a.dgain));
  add_gradient(device, column_sums(sums + size, all_groups, a.width, a.dbias));
  return true;
}

bool try_chain(Device &device, const tp_attention_args &a) {
  return suits_tensor_cores(a) && a.head_size == kDepth && a.sharing > 0 &&
         append(device, Kind::attention, a, share_of(device, a.batch), {0, true});
}

bool try_chain(Device &device, const tp_attention_backward_args &a) {
  const int each = share_of(device, a.forward.batch);
  const size_t dots = count_of_statistics(a.forward);
  if (each == 0 || !suits_tensor_cores(a) || a.forward.head_size != kDepth ||
      a.forward.sharing != 1 || dots > kScratchFloats) {
    return false;
  }
  const AttentionBackwardStep step = {a, take_scratch(device, dots)};
  return append(device, Kind::query_gradients, step, each, {0, true}) &&
         append(device, Kind::key_gradients, step, each, {0, true});
}

bool try_chain(Device &device, const tp_add_rows_args &a) {
  return all_aligned(a) && append(device, Kind::add_rows, a, share_of(device, a.rows));
}

bool try_chain(Device &device, const tp_add_rows_backward_args &a) {
  if (!a.of_activation) return keep_and_sum(device, a);
  return a.rows == a.period * a.repeat &&
         append(device, Kind::add_rows_backward, a, share_of(device, a.period));
}

bool try_chain(Device &device, const tp_copy_rows_args &a) {
  return append(device, Kind::copy_rows, a, share_of(device, a.rows));
}

#define TP_DEFINE(name)                                              \
  bool try_chain(Device &device, const tp_##name##_args &a) {        \
    return append(device, Kind::name, a, share_of(device, a.count)); \
  }
TP_CHAINED_ELEMENT_OPS(TP_DEFINE)
TP_CHAINED_TEAM_OPS(TP_DEFINE)
#undef TP_DEFINE

}  // namespace tp_cuda
