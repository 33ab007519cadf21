// A linear layer, forwards or backwards, on the few rows that one block owns.
//
// The block copies its rows to shared memory. Each warp then takes 16 columns of the result at a
// time, and reads their weights straight into its registers, so the block reads each weight once.
#ifndef KERNELS_CUDA_BLOCK_LINEAR_CUH_
#define KERNELS_CUDA_BLOCK_LINEAR_CUH_

#include "kernels/cuda/patches.cuh"

namespace tp_cuda {

constexpr int kPatchesAtOnce = 4;  // of weights, whose waits overlap

// The block's rows in shared memory, padded with zeros. These two kinds multiply them by a patch of
// weights, and leave each lane with kRowsOfLane rows of its two columns.
struct RoundedRows {
  static constexpr int kRows = 32;
  static constexpr int kRowsOfLane = kDepthOfLane;
  static constexpr int kBytes = sizeof(uint16_t);
  char *memory;
  int stride;  // in bytes

  __device__ void write(int row, int column, const Quad &quad) const {
    store_as(memory + row * stride + column * kBytes, round_run(quad));
  }
  template <class Weights>
  __device__ void multiply(Patch<kLeft> &sum, const Weights &weights, int row, int depth) const {
    const char *first = memory + (row + first_line_of_lane(kRight)) * stride +
                        (depth + first_depth_of_lane()) * kBytes;
    RoundedPatch<kRight> x;
#pragma unroll
    for (int l = 0; l < kRight; l++) x.line[l] = load_as<Run<uint32_t, 4>>(first + l * stride);
    multiply_add(sum, rounded(weights), x);
  }
  __device__ static void gather(Patch<kLeft> & /*sum*/) {}
};

struct ExactRows {
  static constexpr int kRows = kLanesOfLine;
  static constexpr int kRowsOfLane = 1;
  static constexpr int kBytes = sizeof(float);
  char *memory;
  int stride;

  __device__ void write(int row, int column, const Quad &quad) const {
    store_as(memory + row * stride + column * kBytes, quad);
  }
  // A lane sums its own depths of every row.
  __device__ void multiply(Patch<kLeft> &sum, const Patch<kLeft> &weights, int row,
                           int depth) const {
    const char *first = memory + row * stride + (depth + first_depth_of_lane()) * kBytes;
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      const auto x = load_as<Run<float, kDepthOfLane>>(first + r * stride);
#pragma unroll
      for (int d = 0; d < kDepthOfLane; d++) {
        for (int l = 0; l < kLeft; l++) sum.line[l].at[r] += weights.line[l].at[d] * x.at[d];
      }
    }
  }
  // Lane t of a line gets the whole sum of row t: each exchange halves the rows that it keeps.
  __device__ static void gather(Patch<kLeft> &sum) {
#pragma unroll
    for (auto &line : sum.line) {
#pragma unroll
      for (int half = kRows / 2; half > 0; half /= 2) {
        const bool later = (lane_in_warp() & half) != 0;
#pragma unroll
        for (int r = 0; r < half; r++) {
          const float kept = later ? line.at[half + r] : line.at[r];
          const float given = later ? line.at[r] : line.at[half + r];
          line.at[r] = kept + __shfl_xor_sync(kAllLanes, given, half);
        }
      }
    }
  }
};

// The gap after each row puts the rows that neighbouring lanes read in different banks.
template <class Rows>
__host__ __device__ int staged_stride(int depth) {
  return padded(depth, kDepth) * Rows::kBytes + kWidestAccess;
}

template <class Rows>
size_t staged_bytes(int rows, int depth) {
  return static_cast<size_t>(padded(rows, Rows::kRows)) * staged_stride<Rows>(depth);
}

// Each gives the patch of weights for some columns of the result and some depths.
struct ForwardWeights {
  Source matrix;
  __device__ Patch<kLeft> operator()(int column, int depth) const {
    return read_rows<kLeft>(matrix, column, depth);
  }
};

struct BackwardWeights {
  Source matrix;
  __device__ Patch<kLeft> operator()(int column, int depth) const {
    return read_columns<kLeft>(matrix, column, depth);
  }
};

struct PackedWeights {
  const uint16_t *values;
  int outputs, stride;
  __device__ RoundedPatch<kLeft> operator()(int column, int depth) const {
    RoundedPatch<kLeft> patch = {};
    depth += first_depth_of_lane();
#pragma unroll
    for (int l = 0; l < kLeft; l++) {
      const int output = column + first_line_of_lane(kLeft) + l;
      if (output >= outputs || depth >= stride) continue;
      patch.line[l] = load_as<Run<uint32_t, 4>>(values + output * stride + depth);
    }
    return patch;
  }
};

// y = activation(product + bias) + residual, on the block's rows.
struct Epilogue {
  Source bias, residual;
  tp_activation activation;
  Target pre_activation, y;
};

template <int kRowsOfLane>
__device__ void finish_columns(const Epilogue &out, const Patch<kLeft> &sum, int row, int column,
                               const Run<float, kLeft> &bias) {
  Run<float, kLeft> residuals[kRowsOfLane];
#pragma unroll
  for (int r = 0; r < kRowsOfLane; r++) residuals[r] = out.residual.read<kLeft>(row + r, column);
#pragma unroll
  for (int r = 0; r < kRowsOfLane; r++) {
    Run<float, kLeft> pair = {{sum.line[0].at[r] + bias.at[0], sum.line[1].at[r] + bias.at[1]}};
    out.pre_activation.write(row + r, column, pair);
#pragma unroll
    for (int l = 0; l < kLeft; l++) {
      pair.at[l] = tp_activate(out.activation, pair.at[l]) + residuals[r].at[l];
    }
    out.y.write(row + r, column, pair);
  }
}

// `stage()` fills the block's rows, which are `depth` wide. It runs while the first weights are
// on their way.
template <class Rows, class Weights, class Stage>
__device__ void multiply_rows(const Rows &staged, int depth, const Weights &weights,
                              const Stage &stage, const Epilogue &out) {
  const int columns = padded(out.y.width, kLeftLines);
  decltype(weights(0, 0)) held[kPatchesAtOnce];
  const auto fetch = [&](int column, int first) {
#pragma unroll
    for (int p = 0; p < kPatchesAtOnce; p++) {
      if (first + p * kDepth < depth) held[p] = weights(column, first + p * kDepth);
    }
  };
  // Warps take turns at the columns, and then at the groups of rows.
  int row = 0;
  int column = 0;
  const auto advance = [&](int turns) {
    for (column += turns * kLeftLines; column >= columns; column -= columns) row += Rows::kRows;
  };
  advance(warp_in_block());
  if (row < out.y.rows) fetch(column, 0);
  stage();
  __syncthreads();
  bool fetched = true;
  for (; row < out.y.rows; advance(warps_in_block())) {
    const int own_column = column + first_line_of_lane(kLeft);
    const auto bias = out.bias.read<kLeft>(0, own_column);
    Patch<kLeft> sum = {};
#pragma unroll 1
    for (int first = 0; first < depth; first += kPatchesAtOnce * kDepth, fetched = false) {
      if (!fetched) fetch(column, first);
#pragma unroll
      for (int p = 0; p < kPatchesAtOnce; p++) {
        if (first + p * kDepth < depth) staged.multiply(sum, held[p], row, first + p * kDepth);
      }
    }
    Rows::gather(sum);
    const int own_row = row + lane_in_warp() % kLanesOfLine * Rows::kRowsOfLane;
    finish_columns<Rows::kRowsOfLane>(out, sum, own_row, own_column, bias);
  }
}

template <class Rows, class Weights>
__device__ void linear_rows(const tp_linear_args &a, Span rows, const Weights &weights,
                            char *memory) {
  const Rows staged = {memory, staged_stride<Rows>(a.inputs)};
  const auto stage = [&] {
    const Source x = view(a.x, rows, a.inputs);
    for_each_quad(
        padded(rows.count, Rows::kRows), padded(a.inputs, kDepth),
        [&](int row, int column) { return x.read<kQuad>(row, column); },
        [&](int row, int column, const Quad &quad) { staged.write(row, column, quad); });
  };
  multiply_rows(staged, a.inputs, weights, stage,
                {view(a.bias, {0, 1}, a.outputs), view(a.residual, rows, a.outputs), a.activation,
                 view(a.pre_activation, rows, a.outputs), view(a.y, rows, a.outputs)});
}

inline __device__ void block_linear(const tp_linear_args &a, Span rows, char *memory) {
  const float *weight = a.packed ? static_cast<const float *>(a.packed) : a.weight;
  const ForwardWeights floats = {view(weight, {0, a.outputs}, a.inputs)};
  if (!a.bf16) return linear_rows<ExactRows>(a, rows, floats, memory);
  if (!a.packed) return linear_rows<RoundedRows>(a, rows, floats, memory);
  const PackedWeights packed = {static_cast<const uint16_t *>(a.packed), a.outputs,
                                rounded_stride(a.inputs)};
  linear_rows<RoundedRows>(a, rows, packed, memory);
}

// The part of linear_backward that stays within a row. It keeps the gradient of the pre-activation
// for the sums that give the parameters' gradients.
struct LinearBackwardStep {
  int inputs, outputs;
  const float *weight, *dy, *pre_activation;
  float *dx, *kept;  // each may be NULL
  tp_activation activation;
  bool accumulate, bf16;
};

inline __device__ Quad through_activation(tp_activation activation, const Quad &dy,
                                          const Quad &pre_activation) {
  Quad result;
#pragma unroll
  for (int i = 0; i < kQuad; i++) {
    result.at[i] = dy.at[i] * tp_activation_slope(activation, pre_activation.at[i]);
  }
  return result;
}

template <class Rows>
__device__ void linear_backward_rows(const LinearBackwardStep &a, Span rows, char *memory) {
  const Rows staged = {memory, staged_stride<Rows>(a.outputs)};
  const auto stage = [&] {
    const Source dy = view(a.dy, rows, a.outputs);
    const Source before = view(a.pre_activation, rows, a.outputs);
    const Target kept = view(a.kept, rows, a.outputs);
    for_each_quad(
        padded(rows.count, Rows::kRows), padded(a.outputs, kDepth),
        [&](int row, int column) {
          return Quads{dy.read<kQuad>(row, column), before.read<kQuad>(row, column)};
        },
        [&](int row, int column, const Quads &read) {
          const Quad slopes = through_activation(a.activation, read.first, read.second);
          staged.write(row, column, slopes);
          kept.write(row, column, slopes);
        });
  };
  const Source nothing = view<const float>(nullptr, rows, a.inputs);
  multiply_rows(staged, a.outputs, BackwardWeights{view(a.weight, {0, a.outputs}, a.inputs)}, stage,
                {nothing, view<const float>(a.accumulate ? a.dx : nullptr, rows, a.inputs),
                 TP_IDENTITY, view<float>(nullptr, rows, a.inputs), view(a.dx, rows, a.inputs)});
}

inline __device__ void block_linear_backward(const LinearBackwardStep &a, Span rows, char *memory) {
  if (a.bf16) return linear_backward_rows<RoundedRows>(a, rows, memory);
  linear_backward_rows<ExactRows>(a, rows, memory);
}

}  // namespace tp_cuda

#endif
