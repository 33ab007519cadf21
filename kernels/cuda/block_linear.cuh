// A linear layer, forwards or backwards, on the few rows that one block owns.
//
// The block copies its rows to shared memory. Each warp then takes 16 columns of the result at a
// time, and reads their weights straight into its registers, so the block reads each weight once.
// So few warps are bound by the instructions that they issue, and the host decides all that it can.
#ifndef KERNELS_CUDA_BLOCK_LINEAR_CUH_
#define KERNELS_CUDA_BLOCK_LINEAR_CUH_

#include "kernels/cuda/staged_rows.cuh"

namespace tp_cuda {

// Forwards, y = activation(x weights^T + bias) + residual.
// Backwards, y = (x times the activation's slopes) weights + residual, where x and y are gradients.
struct ProductStep {
  const float *x;  // [rows, depth]
  const void *weights;
  const float *residual;  // or NULL
  float *y;               // [rows, columns]; it may be NULL if there are no columns
  union {
    const float *bias;  // forwards, or NULL
    // Backwards, or NULL: x times the slopes, for the sums that give the parameters' gradients.
    float *kept;
  };
  float *pre_activation;  // or NULL
  uint16_t depth, columns, staged_stride;
  uint8_t activation;
  bool inputs_aligned : 1, weights_aligned : 1, results_aligned : 1;
};

enum class Weights { kForwards, kPacked, kBackwards };

// The weights of a warp's 16 columns, from some depth on. Their waits overlap.
template <Weights kKind>
struct HeldWeights {
  static constexpr int kPatches = 4;
  Patch<kLeft> patches[kPatches];

  __device__ void fetch(const ProductStep &a, int column, int first) {
    const auto *values = static_cast<const float *>(a.weights);
    by_alignment(a.weights_aligned, [&](bool aligned) {
#pragma unroll
      for (int p = 0; p < kPatches; p++, first += kDepth) {
        if (p > 0 && first >= a.depth) break;
        patches[p] =
            kKind == Weights::kForwards
                ? read_rows<kLeft>({values, a.columns, a.depth, a.depth, aligned}, column, first)
                : read_columns<kLeft>({values, a.depth, a.columns, a.columns, aligned}, column,
                                      first);
      }
    });
  }
};

template <>
struct HeldWeights<Weights::kPacked> {
  static constexpr int kPatches = 4;
  RoundedPatch<kLeft> patches[kPatches];

  __device__ void fetch(const ProductStep &a, int column, int first) {
    const int stride = rounded_stride(a.depth);
    first += first_depth_of_lane();
#pragma unroll
    for (int l = 0; l < kLeft; l++) {
      // Past the last column it reads that one again, for results that nobody writes.
      const int output = column + first_line_of_lane(kLeft) + l;
      const uint16_t *line = in_global(static_cast<const uint16_t *>(a.weights)) +
                             ((output < a.columns ? output : a.columns - 1) * stride + first);
#pragma unroll
      for (int p = 0; p < kPatches; p++) {
        patches[p].line[l] = {};
        if (p * kDepth < stride - first) {
          patches[p].line[l] = load_as<Run<uint32_t, 4>>(line + p * kDepth);
        }
      }
    }
  }
};

inline __device__ Quad through_activation(tp_activation activation, const Quad &dy,
                                          const Quad &pre_activation) {
  Quad result = dy;
  const auto scale = [&](tp_activation known) {
#pragma unroll
    for (int i = 0; i < kQuad; i++) {
      result.at[i] *= tp_activation_slope(known, pre_activation.at[i]);
    }
  };
  if (activation == TP_GELU) scale(TP_GELU);
  if (activation == TP_RELU) scale(TP_RELU);
  return result;
}

template <class Rows, bool kBackwards>
__device__ void stage(const ProductStep &a, const Rows &staged, Span rows, bool aligned) {
  constexpr int kTall = Rows::kRowsAtOnce;
  const int end = rows.first + rows.count;
  const Source x = {a.x, end, a.depth, a.depth, aligned};
  const Source before = {a.pre_activation, a.pre_activation ? end : 0, a.depth, a.depth, aligned};
  const Target kept = {a.kept, a.kept ? end : 0, a.depth, a.depth, aligned};
  for_each_quad<kBlock * kTall / Rows::kRows, Rows::kQuadsAtOnce>(
      padded(rows.count, Rows::kRows) / kTall, padded(a.depth, kDepth),
      [&](int group, int column) {
        Run<Quads, kTall> read = {};
#pragma unroll
        for (int r = 0; r < kTall; r++) {
          const int row = rows.first + group * kTall + r;
          read.at[r].first = x.read<kQuad>(row, column);
          if (kBackwards) read.at[r].second = before.read<kQuad>(row, column);
        }
        return read;
      },
      [&](int group, int column, const Run<Quads, kTall> &read) {
        Run<Quad, kTall> quads;
#pragma unroll
        for (int r = 0; r < kTall; r++) {
          const auto activation = kBackwards ? tp_activation(a.activation) : TP_IDENTITY;
          quads.at[r] = through_activation(activation, read.at[r].first, read.at[r].second);
          if (kBackwards) kept.write(rows.first + group * kTall + r, column, quads.at[r]);
        }
        staged.write(group * kTall, column, quads);
      });
}

// A lane's share of a warp's results. What is added to them is on its way during the products.
template <class Rows, bool kBackwards>
struct Results {
  static constexpr int kRows = Rows::kRowsOfLane;
  static constexpr int kColumns = Rows::kColumnsOfLane;
  int row, column, end;
  Run<float, kColumns> bias = {}, residuals[kRows] = {}, values[kRows] = {};

  template <class Float>
  __device__ View<Float> matrix(const ProductStep &a, Float *array, bool aligned) const {
    return {array, end, a.columns, a.columns, aligned};
  }
  __device__ void begin(const ProductStep &a, bool aligned) {
    if (!kBackwards && a.bias) bias = matrix(a, a.bias, aligned).template read<kColumns>(0, column);
    if (!a.residual) return;
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      residuals[r] =
          matrix(a, a.residual, aligned).template read<kColumns>(row + Rows::row_apart(r), column);
    }
  }
  template <class Change>
  __device__ void change(const Change &changed) {
#pragma unroll
    for (int i = 0; i < kRows * kColumns; i++) {
      float &value = values[i / kColumns].at[i % kColumns];
      value = changed(value, i / kColumns, i % kColumns);
    }
  }
  __device__ void write(const ProductStep &a, float *array) const {
    by_alignment(a.results_aligned, [&](bool aligned) {
#pragma unroll
      for (int r = 0; r < kRows; r++) {
        matrix(a, array, aligned).write(row + Rows::row_apart(r), column, values[r]);
      }
    });
  }
  __device__ void finish(const ProductStep &a, const typename Rows::Sums &sums) {
#pragma unroll
    for (int r = 0; r < kRows; r++) values[r] = Rows::result(sums, r);
    if (!kBackwards) {
      change([&](float value, int /*r*/, int c) { return value + bias.at[c]; });
      if (a.pre_activation) write(a, a.pre_activation);
      if (a.activation == TP_GELU) {
        change([](float value, int /*r*/, int /*c*/) { return tp_activate(TP_GELU, value); });
      } else if (a.activation == TP_RELU) {
        change([](float value, int /*r*/, int /*c*/) { return tp_activate(TP_RELU, value); });
      }
    }
    change([&](float value, int r, int c) { return value + residuals[r].at[c]; });
    write(a, a.y);
  }
};

// Warps take turns at the columns. Each fetch of weights is on its way while the warp stages the
// rows, or finishes its last results.
template <class Rows, Weights kKind>
__device__ void block_product(const ProductStep &a, Span rows, char *memory) {
  constexpr bool kBackwards = kKind == Weights::kBackwards;
  constexpr int kHeldDepth = HeldWeights<kKind>::kPatches * kDepth;
  const Rows staged = {memory, a.staged_stride};
  int column = warp_in_block() * kLeftLines;
  HeldWeights<kKind> held = {};
  if (column < a.columns) held.fetch(a, column, 0);
  by_alignment(a.inputs_aligned,
               [&](bool aligned) { stage<Rows, kBackwards>(a, staged, rows, aligned); });
  __syncthreads();
#pragma unroll 1
  for (int row = 0; column < a.columns;) {
    Results<Rows, kBackwards> results = {rows.first + row + Rows::first_row(),
                                         column + Rows::first_column(), rows.first + rows.count};
    by_alignment(a.results_aligned, [&](bool aligned) { results.begin(a, aligned); });
    typename Rows::Sums sums = {};
    int first = 0;
#pragma unroll 1
    do {
#pragma unroll
      for (int p = 0; p < kHeldDepth / kDepth; p++) {
        if (p > 0 && first + p * kDepth >= a.depth) break;
        staged.multiply(sums, held.patches[p], row, first + p * kDepth);
      }
      first = first + kHeldDepth < a.depth ? first + kHeldDepth : 0;
      if (first == 0) row = row + Rows::kRows < rows.count ? row + Rows::kRows : 0;
      if (first == 0 && row == 0) column += kBlock / kWarp * kLeftLines;
      const bool still_held = row > 0 && a.depth <= kHeldDepth;
      if (column < a.columns && !still_held) held.fetch(a, column, first);
    } while (first > 0);
    results.finish(a, sums);
  }
}

}  // namespace tp_cuda

#endif
