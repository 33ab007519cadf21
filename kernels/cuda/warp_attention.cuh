// Attention and its backward pass on the tensor cores, for heads of kParts times 32 values.
//
// A warp owns 16 queries or 16 keys of one head, and streams the other side past them 32 at a time.
// Scores stay in its registers. Each output has one owner, so nothing needs an atomic or a barrier.
#ifndef KERNELS_CUDA_WARP_ATTENTION_CUH_
#define KERNELS_CUDA_WARP_ATTENTION_CUH_

#include "kernels/cuda/patches.cuh"

namespace tp_cuda {

// Whether these functions can take the layer.
inline bool suits_tensor_cores(const tp_attention_args &a) {
  return a.bf16 && (a.head_size == kDepth || a.head_size == 2 * kDepth) &&
         a.q_stride % kQuad == 0 && a.kv_stride % kQuad == 0 && is_aligned(a.q) &&
         is_aligned(a.k) && is_aligned(a.v) && is_aligned(a.y);
}

inline bool suits_tensor_cores(const tp_attention_backward_args &a) {
  return suits_tensor_cores(a.forward) && is_aligned(a.dy) && is_aligned(a.dq) &&
         is_aligned(a.dk) && is_aligned(a.dv);
}

// What a warp owns. For keys, `entry` counts the groups that share them.
struct Owned {
  int entry, head, first;
};

inline __host__ __device__ int tasks_of_entry(const tp_attention_args &a, int rows) {
  return a.heads * static_cast<int>(groups_of(rows, kLeftLines));
}

inline __device__ Owned owned_by_task(const tp_attention_args &a, int rows, int task) {
  const int patches = static_cast<int>(groups_of(rows, kLeftLines));
  return {task / patches / a.heads, task / patches % a.heads, task % patches * kLeftLines};
}

// One head of one entry, within an array.
template <int kParts, class Float>
__device__ View<Float> head_of(Float *array, int entry, int head, int rows, int stride) {
  constexpr int kSize = kParts * kDepth;
  return {array + static_cast<size_t>(entry) * rows * stride + head * kSize, rows, kSize, stride,
          true};
}

inline size_t count_of_statistics(const tp_attention_args &a) {
  return static_cast<size_t>(a.batch) * a.heads * a.queries;
}

inline __device__ size_t first_statistic(const tp_attention_args &a, int entry, int head) {
  return (static_cast<size_t>(entry) * a.heads + head) * a.queries;
}

// The owned rows of a matrix as a left factor.
template <int kParts>
struct OwnedRows {
  RoundedPatch<kLeft> parts[kParts];

  __device__ OwnedRows(const Source &matrix, int first) {
#pragma unroll
    for (int p = 0; p < kParts; p++)
      parts[p] = rounded(read_rows<kLeft>(matrix, first, p * kDepth));
  }
  __device__ Patch<kLeft> times(const Source &streamed, int first) const {
    Patch<kLeft> scores = {};
#pragma unroll
    for (int p = 0; p < kParts; p++) {
      multiply_add(scores, parts[p], rounded(read_rows<kRight>(streamed, first, p * kDepth)));
    }
    return scores;
  }
};

// For each owned row, a weighted sum of streamed rows.
template <int kParts>
struct Mixed {
  Patch<kLeft> parts[kParts];

  __device__ void add(const Patch<kLeft> &weights, const Source &streamed, int first) {
    const RoundedPatch<kLeft> left = rounded(weights);
#pragma unroll
    for (int p = 0; p < kParts; p++) {
      multiply_add(parts[p], left, rounded(read_columns<kRight>(streamed, p * kDepth, first)));
    }
  }
  __device__ void scale(int line, float factor) {
#pragma unroll
    for (auto &part : parts) {
#pragma unroll
      for (float &value : part.line[line].at) value *= factor;
    }
  }
  // `copy` is laid out as the matrix is, or NULL.
  __device__ void write(const Target &matrix, int first, uint16_t *copy = nullptr) const {
#pragma unroll
    for (int i = 0; i < kParts * kLeft; i++) {
      const int row = first + first_line_of_lane(kLeft) + i % kLeft;
      const int column = i / kLeft * kDepth + first_depth_of_lane();
      const auto &run = parts[i / kLeft].line[i % kLeft];
      matrix.write(row, column, run);
      if (copy && row < matrix.rows) store_as(copy + row * matrix.stride + column, round_run(run));
    }
  }
};

template <int kParts>
__device__ float score_scale() {
  return 1 / sqrtf(kParts * kDepth);
}

// The softmax runs online: each query keeps its highest score so far, and rescales what it has
// gathered whenever that rises.
template <int kParts>
__device__ void warp_attention(const tp_attention_args &a, Owned own) {
  const int width = a.heads * a.head_size;
  const OwnedRows<kParts> q(head_of<kParts>(a.q, own.entry, own.head, a.queries, a.q_stride),
                            own.first);
  const Source k = head_of<kParts>(a.k, own.entry / a.sharing, own.head, a.keys, a.kv_stride);
  const Source v = head_of<kParts>(a.v, own.entry / a.sharing, own.head, a.keys, a.kv_stride);
  Mixed<kParts> y = {};
  float total[kLeft] = {};
  float highest[kLeft] = {-INFINITY, -INFINITY};
#pragma unroll 1
  for (int first = 0; first < a.keys; first += kDepth) {
    Patch<kLeft> weights = q.times(k, first);
#pragma unroll
    for (int l = 0; l < kLeft; l++) {
      float(&scores)[kDepthOfLane] = weights.line[l].at;
      float higher = highest[l];
#pragma unroll
      for (int d = 0; d < kDepthOfLane; d++) {
        const bool real = first + first_depth_of_lane() + d < a.keys;
        scores[d] = real ? scores[d] * score_scale<kParts>() : -INFINITY;
        higher = fmaxf(higher, scores[d]);
      }
      higher = line_max(higher);
      const float fade = exp2f((highest[l] - higher) * TP_LOG2_E);
      highest[l] = higher;
      total[l] *= fade;
      y.scale(l, fade);
#pragma unroll
      for (float &score : scores) total[l] += score = exp2f((score - higher) * TP_LOG2_E);
    }
    y.add(weights, v, first);
  }
#pragma unroll
  for (int l = 0; l < kLeft; l++) {
    const float sum = line_sum(total[l]);
    const int query = own.first + first_line_of_lane(kLeft) + l;
    y.scale(l, 1 / sum);
    if (a.log_sum && query < a.queries && first_depth_of_lane() == 0) {
      a.log_sum[first_statistic(a, own.entry, own.head) + query] = highest[l] + logf(sum);
    }
  }
  const Target result = head_of<kParts>(a.y, own.entry, own.head, a.queries, width);
  y.write(result, own.first, a.rounded_y ? a.rounded_y + (result.values - a.y) : nullptr);
}

// With p = softmax(s) rebuilt from log_sum, ds = p (dy . v - dy . y). The owners of queries go
// first: they gather dq = ds k, and leave dy . y for the owners of keys.
struct AttentionBackwardStep {
  tp_attention_backward_args a;
  float *dots;  // laid out as log_sum
};

// Turns a score into p, and dy . v into ds.
template <int kParts>
__device__ void through_softmax(bool real, float log_sum, float dot, float &score, float &slope) {
  score = real ? exp2f((score * score_scale<kParts>() - log_sum) * TP_LOG2_E) : 0;
  slope = real ? score * (slope - dot) * score_scale<kParts>() : 0;
}

template <int kParts>
__device__ void warp_query_gradients(const AttentionBackwardStep &step, Owned own) {
  const tp_attention_args &a = step.a.forward;
  const int width = a.heads * a.head_size;
  const Source all_dy = head_of<kParts>(step.a.dy, own.entry, own.head, a.queries, width);
  const Source all_y = head_of<kParts, const float>(a.y, own.entry, own.head, a.queries, width);
  const OwnedRows<kParts> q(head_of<kParts>(a.q, own.entry, own.head, a.queries, a.q_stride),
                            own.first);
  const OwnedRows<kParts> dy(all_dy, own.first);
  float dot[kLeft] = {};
  float log_sum[kLeft] = {};
#pragma unroll
  for (int p = 0; p < kParts; p++) {
    const Patch<kLeft> slopes = read_rows<kLeft>(all_dy, own.first, p * kDepth);
    const Patch<kLeft> values = read_rows<kLeft>(all_y, own.first, p * kDepth);
#pragma unroll
    for (int i = 0; i < kLeft * kDepthOfLane; i++) {
      dot[i % kLeft] += slopes.line[i % kLeft].at[i / kLeft] * values.line[i % kLeft].at[i / kLeft];
    }
  }
#pragma unroll
  for (int l = 0; l < kLeft; l++) {
    const int query = own.first + first_line_of_lane(kLeft) + l;
    const size_t at = first_statistic(a, own.entry, own.head) + query;
    dot[l] = line_sum(dot[l]);
    if (query < a.queries) log_sum[l] = a.log_sum[at];
    if (query < a.queries && first_depth_of_lane() == 0) step.dots[at] = dot[l];
  }

  const Source k = head_of<kParts>(a.k, own.entry / a.sharing, own.head, a.keys, a.kv_stride);
  const Source v = head_of<kParts>(a.v, own.entry / a.sharing, own.head, a.keys, a.kv_stride);
  Mixed<kParts> dq = {};
#pragma unroll 1
  for (int first = 0; first < a.keys; first += kDepth) {
    Patch<kLeft> p = q.times(k, first);
    Patch<kLeft> ds = dy.times(v, first);
#pragma unroll
    for (int i = 0; i < kLeft * kDepthOfLane; i++) {
      const int l = i % kLeft;
      const int d = i / kLeft;
      through_softmax<kParts>(first + first_depth_of_lane() + d < a.keys, log_sum[l], dot[l],
                              p.line[l].at[d], ds.line[l].at[d]);
    }
    dq.add(ds, k, first);
  }
  dq.write(head_of<kParts>(step.a.dq, own.entry, own.head, a.queries, a.q_stride), own.first);
}

// For the gradients of keys a warp has registers for only one part of a head. So the owners count
// so many rows, in which each patch of keys comes once for each part.
inline __host__ __device__ int key_rows(const tp_attention_args &a) {
  return padded(a.keys, kLeftLines) * (a.head_size / kDepth);
}

// dk = ds^T q and dv = p^T dy, over every entry that shares the keys.
template <int kParts>
__device__ void warp_key_gradients(const AttentionBackwardStep &step, Owned own) {
  const int part = own.first / kLeftLines % kParts * kDepth;
  own.first = own.first / kLeftLines / kParts * kLeftLines;
  const tp_attention_args &a = step.a.forward;
  const auto of_keys = [&](auto *array) {
    return head_of<kParts>(array, own.entry, own.head, a.keys, a.kv_stride);
  };
  const OwnedRows<kParts> k(of_keys(a.k), own.first);
  const OwnedRows<kParts> v(of_keys(a.v), own.first);
  const auto own_part = [&](auto head) {
    head.values += part;
    head.width = kDepth;
    return head;
  };
  Mixed<1> dk = {};
  Mixed<1> dv = {};
#pragma unroll 1
  for (int entry = own.entry * a.sharing; entry < (own.entry + 1) * a.sharing; entry++) {
    const Source q = head_of<kParts>(a.q, entry, own.head, a.queries, a.q_stride);
    const Source dy = head_of<kParts>(step.a.dy, entry, own.head, a.queries, a.heads * a.head_size);
#pragma unroll 1
    for (int first = 0; first < a.queries; first += kDepth) {
      Patch<kLeft> p = k.times(q, first);
      Patch<kLeft> ds = v.times(dy, first);
      __syncwarp();  // keeps later reads from starting early, for which there are no registers
#pragma unroll
      for (int d = 0; d < kDepthOfLane; d++) {
        const int query = first + first_depth_of_lane() + d;
        const bool real = query < a.queries;
        const size_t at = first_statistic(a, entry, own.head) + (real ? query : 0);
        const float log_sum = a.log_sum[at];
        const float dot = step.dots[at];
#pragma unroll
        for (int l = 0; l < kLeft; l++) {
          through_softmax<kParts>(real, log_sum, dot, p.line[l].at[d], ds.line[l].at[d]);
        }
      }
      dk.add(ds, own_part(q), first);
      dv.add(p, own_part(dy), first);
    }
  }
  dk.write(own_part(of_keys(step.a.dk)), own.first);
  dv.write(own_part(of_keys(step.a.dv)), own.first);
}

}  // namespace tp_cuda

#endif
