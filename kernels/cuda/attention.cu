// Fused attention and its backward pass. No score ever reaches the GPU's memory. Layers that round
// go to warp_attention.cuh if their shape suits it, and the kernels here take the rest in fp32.
//
// The entries of a batch that share their keys form a group, whose queries are one long matrix. A
// block owns a few rows of one side, queries or keys, for one head of one group, and streams the
// other side past them in tiles. Each output has one owner, so nothing needs an atomic. A warp
// alternates between two views: a lane for each streamed row, to take scores, and a lane for each
// column of the head, to mix the streamed rows by those scores.
#include "kernels/cuda/cudnn_attention.cuh"
#include "kernels/cuda/gradients.cuh"
#include "kernels/cuda/rounding.cuh"
#include "kernels/cuda/warp_attention.cuh"

namespace tp_cuda {
namespace {

constexpr int kWarps = 4;
constexpr int kThreads = kWarps * kWarp;
// On one multiprocessor. Four allow a thread 128 registers.
[[maybe_unused]] constexpr int kResidentBlocks = 4;
constexpr int kRowsOfWarp = 4;
constexpr int kOwnedRows = kWarps * kRowsOfWarp;
constexpr int kStreamedRows = kWarp;
constexpr int kColumnsOfLane = TP_MAX_HEAD_SIZE / kWarp;

// A lane's number for each row of its warp, and its columns of each such row.
using Scores = float[kRowsOfWarp];
using Mixture = float[kRowsOfWarp][kColumnsOfLane];

// The rows of one head of one group, within an array.
struct Slice {
  size_t offset;
  int stride, rows;
  __device__ size_t at(int row) const { return offset + static_cast<size_t>(row) * stride; }
};

// What one block works on.
struct Work {
  int group, head, first_owned;
  Slice queries, keys, outputs;
  float scale;
};

// Rows in shared memory. The stride is odd, so that lanes on different rows use different banks.
struct Tile {
  float *values;
  int rows, columns;
  __device__ float *row(int index) const { return values + index * (columns | 1); }
  __device__ Tile next(int next_rows) const { return {row(rows), next_rows, columns}; }
};

__host__ __device__ int queries_of_group(const tp_attention_args &a) {
  return a.sharing * a.queries;
}

__device__ Work find_work(const tp_attention_args &a, int owned_side_rows) {
  const unsigned blocks_of_group = groups_of(owned_side_rows, kOwnedRows);
  const int group = static_cast<int>(blockIdx.x / blocks_of_group);
  const int head = static_cast<int>(blockIdx.y);
  const auto slice = [&](int stride, int rows) {
    return Slice{(static_cast<size_t>(group) * rows * stride) + head * a.head_size, stride, rows};
  };
  return {group,
          head,
          static_cast<int>(blockIdx.x % blocks_of_group) * kOwnedRows,
          slice(a.q_stride, queries_of_group(a)),
          slice(a.kv_stride, a.keys),
          slice(a.heads * a.head_size, queries_of_group(a)),
          1 / sqrtf(static_cast<float>(a.head_size))};
}

__device__ size_t log_sum_index(const tp_attention_args &a, const Work &work, int query) {
  const size_t entry = static_cast<size_t>(work.group) * a.sharing + query / a.queries;
  return (entry * a.heads + work.head) * a.queries + query % a.queries;
}

__device__ int row_of_warp(int index) {
  return warp_in_block() * kRowsOfWarp + index;
}

// Rows past the slice's end become zeros.
__device__ void load(const Tile &tile, const float *array, const Slice &slice, int first) {
  for (int row = warp_in_block(); row < tile.rows; row += kWarps) {
    for (int i = lane_in_warp(); i < tile.columns; i += kWarp) {
      tile.row(row)[i] = first + row < slice.rows ? array[slice.at(first + row) + i] : 0;
    }
  }
}

__device__ void store(const Mixture &mixture, float *array, const Slice &slice, const Work &work,
                      int columns) {
#pragma unroll
  for (int r = 0; r < kRowsOfWarp; r++) {
    const int row = work.first_owned + row_of_warp(r);
#pragma unroll
    for (int c = 0; c < kColumnsOfLane; c++) {
      const int column = c * kWarp + lane_in_warp();
      if (row < slice.rows && column < columns) array[slice.at(row) + column] = mixture[r][c];
    }
  }
}

// The warp's rows times this lane's streamed row.
__device__ void take_scores(const Tile &owned, const Tile &streamed, Scores &scores) {
#pragma unroll
  for (float &score : scores) score = 0;
  for (int i = 0; i < owned.columns; i++) {
    const float value = streamed.row(lane_in_warp())[i];
#pragma unroll
    for (int r = 0; r < kRowsOfWarp; r++) scores[r] += owned.row(row_of_warp(r))[i] * value;
  }
}

// Adds every streamed row, times its lane's weight. The weights cross lanes through `exchange`,
// which is [kOwnedRows, kStreamedRows].
__device__ void mix(const Scores &weights, const Tile &streamed, float *exchange,
                    Mixture &mixture) {
  float *of_warp = exchange + row_of_warp(0) * kStreamedRows;
#pragma unroll
  for (int r = 0; r < kRowsOfWarp; r++) of_warp[r * kStreamedRows + lane_in_warp()] = weights[r];
  __syncwarp();
#pragma unroll
  for (int c = 0; c < kColumnsOfLane; c++) {
    const int column = c * kWarp + lane_in_warp();
    if (column >= streamed.columns) break;
#pragma unroll 8  // unrolled whole, it keeps every weight in a register
    for (int j = 0; j < kStreamedRows; j++) {
      const float value = streamed.row(j)[column];
#pragma unroll
      for (int r = 0; r < kRowsOfWarp; r++) mixture[r][c] += of_warp[r * kStreamedRows + j] * value;
    }
  }
  __syncwarp();
}

__device__ void rescale(float (&columns)[kColumnsOfLane], float factor) {
#pragma unroll
  for (float &column : columns) column *= factor;
}

// The softmax runs online: each row keeps its highest score so far, and rescales what it has
// gathered whenever that rises.
__global__ void __launch_bounds__(kThreads, kResidentBlocks) attention_kernel(tp_attention_args a) {
  const Work work = find_work(a, queries_of_group(a));
  const Tile q = {tp_shared, kOwnedRows, a.head_size};
  const Tile k = q.next(kStreamedRows);
  const Tile v = k.next(kStreamedRows);
  float *exchange = v.row(v.rows);
  Mixture y = {};
  Scores total = {};
  Scores highest;
#pragma unroll
  for (float &score : highest) score = -INFINITY;

  load(q, a.q, work.queries, work.first_owned);
  for (int first = 0; first < a.keys; first += kStreamedRows) {
    load(k, a.k, work.keys, first);
    load(v, a.v, work.keys, first);
    __syncthreads();
    Scores weights;
    take_scores(q, k, weights);
#pragma unroll
    for (int r = 0; r < kRowsOfWarp; r++) {
      const float score = first + lane_in_warp() < a.keys ? weights[r] * work.scale : -INFINITY;
      const float higher = fmaxf(highest[r], warp_max(score));
      const float fade = expf(highest[r] - higher);
      highest[r] = higher;
      weights[r] = expf(score - higher);
      total[r] = total[r] * fade + weights[r];
      rescale(y[r], fade);
    }
    mix(weights, v, exchange, y);
    __syncthreads();
  }

#pragma unroll
  for (int r = 0; r < kRowsOfWarp; r++) {
    const float sum = warp_sum(total[r]);
    const int query = work.first_owned + row_of_warp(r);
    rescale(y[r], 1 / sum);
    if (a.log_sum && query < work.queries.rows && lane_in_warp() == 0) {
      a.log_sum[log_sum_index(a, work, query)] = highest[r] + logf(sum);
    }
  }
  store(y, a.y, work.outputs, work, a.head_size);
}

// What the backward pass holds of some queries, or of some keys.
struct Side {
  Tile scored;        // q, or k
  Tile mixed;         // dy, or v
  float *statistics;  // [rows, 2], for queries: log_sum, and dy . y
  __device__ Side(float *memory, int rows, int columns)
      : scored{memory, rows, columns}, mixed(scored.next(rows)), statistics(mixed.row(rows)) {}
  __device__ float *end() const { return statistics + 2 * scored.rows; }
};

__device__ void load_keys(const Side &side, const tp_attention_args &a, const Work &work,
                          int first) {
  load(side.scored, a.k, work.keys, first);
  load(side.mixed, a.v, work.keys, first);
}

__device__ void load_queries(const Side &side, const tp_attention_backward_args &a,
                             const Work &work, int first) {
  const tp_attention_args &forward = a.forward;
  load(side.scored, forward.q, work.queries, first);
  load(side.mixed, a.dy, work.outputs, first);
  for (int row = warp_in_block(); row < side.scored.rows && first + row < work.queries.rows;
       row += kWarps) {
    const size_t at = work.outputs.at(first + row);
    float dot = 0;
    for (int i = lane_in_warp(); i < forward.head_size; i += kWarp) {
      dot += a.dy[at + i] * forward.y[at + i];
    }
    dot = warp_sum(dot);
    if (lane_in_warp() == 0) {
      side.statistics[2 * row] = forward.log_sum[log_sum_index(forward, work, first + row)];
      side.statistics[2 * row + 1] = dot;
    }
  }
}

// With p = softmax(s) rebuilt from log_sum, ds = p (dy . v - dy . y). The owners of queries gather
// dq = ds k, and the owners of keys gather dk = ds^T q and dv = p^T dy.
template <bool kOwnsKeys>
__global__ void __launch_bounds__(kThreads, kResidentBlocks)
    attention_backward_kernel(tp_attention_backward_args a) {
  const int columns = a.forward.head_size;
  const Work work = find_work(a.forward, kOwnsKeys ? a.forward.keys : queries_of_group(a.forward));
  const Slice owned_slice = kOwnsKeys ? work.keys : work.queries;
  const int streamed_rows = kOwnsKeys ? work.queries.rows : work.keys.rows;
  const Side owned(tp_shared, kOwnedRows, columns);
  const Side streamed(owned.end(), kStreamedRows, columns);
  Mixture dscored = {};
  Mixture dv = {};

  kOwnsKeys ? load_keys(owned, a.forward, work, work.first_owned)
            : load_queries(owned, a, work, work.first_owned);
  for (int first = 0; first < streamed_rows; first += kStreamedRows) {
    kOwnsKeys ? load_queries(streamed, a, work, first)
              : load_keys(streamed, a.forward, work, first);
    __syncthreads();
    Scores p;
    Scores ds;
    take_scores(owned.scored, streamed.scored, p);
    take_scores(owned.mixed, streamed.mixed, ds);
#pragma unroll
    for (int r = 0; r < kRowsOfWarp; r++) {
      const bool real = work.first_owned + row_of_warp(r) < owned_slice.rows &&
                        first + lane_in_warp() < streamed_rows;
      const float *statistics = kOwnsKeys ? streamed.statistics + 2 * lane_in_warp()
                                          : owned.statistics + 2 * row_of_warp(r);
      p[r] = real ? expf(p[r] * work.scale - statistics[0]) : 0;
      ds[r] = real ? p[r] * (ds[r] - statistics[1]) * work.scale : 0;
    }
    mix(ds, streamed.scored, streamed.end(), dscored);
    if (kOwnsKeys) mix(p, streamed.mixed, streamed.end(), dv);
    __syncthreads();
  }
  store(dscored, kOwnsKeys ? a.dk : a.dq, owned_slice, work, columns);
  if (kOwnsKeys) store(dv, a.dv, owned_slice, work, columns);
}

// Two warps, which mostly share a head's keys in their cache.
constexpr int kTensorThreads = 2 * kWarp;

template <class Args, void (*kWork)(const Args &, Owned)>
__global__ void __launch_bounds__(kTensorThreads)
    tensor_attention_kernel(Args args, tp_attention_args a, int rows, int tasks) {
  const int task = static_cast<int>(thread_in_grid() / kWarp);
  if (task < tasks) kWork(args, owned_by_task(a, rows, task));
}

// Gives a warp to each patch of `rows` rows, for each head of `entries`.
template <class Args, void (*kNarrow)(const Args &, Owned), void (*kWide)(const Args &, Owned)>
void launch_owners(Device &device, const Args &args, const tp_attention_args &a, int entries,
                   int rows) {
  const int tasks = entries * tasks_of_entry(a, rows);
  launch(device, thread_each("attention", static_cast<size_t>(tasks) * kWarp, kTensorThreads),
         a.head_size == kDepth ? tensor_attention_kernel<Args, kNarrow>
                               : tensor_attention_kernel<Args, kWide>,
         args, a, rows, tasks);
}

bool accepts(Device &device, const tp_attention_args &a) {
  const bool valid = a.head_size <= TP_MAX_HEAD_SIZE && a.sharing >= 1 && a.batch % a.sharing == 0;
  if (!valid) fail(device, "attention", "its heads are too large, or its groups are uneven");
  return valid;
}

Launch owning(const char *name, const tp_attention_args &a, int rows, int tile_floats) {
  return {name, dim3(groups_of(rows, kOwnedRows) * (a.batch / a.sharing), a.heads), kThreads,
          tile_floats + kOwnedRows * kStreamedRows};
}

}  // namespace

void attention(tp_backend *backend, const tp_attention_args *args) {
  Device &device = device_of(backend);
  if (!accepts(device, *args)) return;
  if (suits_tensor_cores(*args)) {
    if (attend_by_cudnn(device, *args)) return;
    return launch_owners<tp_attention_args, warp_attention<1>, warp_attention<2>>(
        device, *args, *args, args->batch, args->queries);
  }
  const int tile_floats = (kOwnedRows + 2 * kStreamedRows) * (args->head_size | 1);
  launch(device, owning("attention", *args, queries_of_group(*args), tile_floats), attention_kernel,
         *args);
  if (!args->rounded_y) return;
  round_into(device, {args->y, args->batch * args->queries, args->heads * args->head_size},
             args->rounded_y);
}

void attention_backward(tp_backend *backend, const tp_attention_backward_args *args) {
  Device &device = device_of(backend);
  const tp_attention_args &a = args->forward;
  if (!accepts(device, a)) return;
  if (suits_tensor_cores(*args) && count_of_statistics(a) <= kScratchFloats) {
    using Step = AttentionBackwardStep;
    const Step step = {*args, take_scratch(device, count_of_statistics(a))};
    launch_owners<Step, warp_query_gradients<1>, warp_query_gradients<2>>(device, step, a, a.batch,
                                                                          a.queries);
    return launch_owners<Step, warp_key_gradients<1>, warp_key_gradients<2>>(
        device, step, a, a.batch / a.sharing, key_rows(a));
  }
  const int tile_floats = (kOwnedRows + kStreamedRows) * (2 * (a.head_size | 1) + 2);
  launch(device, owning("attention_backward", a, queries_of_group(a), tile_floats),
         attention_backward_kernel<false>, *args);
  launch(device, owning("attention_backward", a, a.keys, tile_floats),
         attention_backward_kernel<true>, *args);
}

}  // namespace tp_cuda
