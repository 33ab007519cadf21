// A block's rows in shared memory, padded with zeros, and their products with patches of weights.
//
// The two kinds have one form. A thread stages kRowsAtOnce rows by four columns at a time. A warp
// multiplies kRows rows by 16 columns, and each lane ends with kRowsOfLane by kColumnsOfLane of
// them.
#ifndef KERNELS_CUDA_STAGED_ROWS_CUH_
#define KERNELS_CUDA_STAGED_ROWS_CUH_

#include "kernels/cuda/patches.cuh"

namespace tp_cuda {

// In bfloat16, for the tensor cores. Rows lie in pairs, which take turns every two values: 16 bytes
// are then a lane's share of a left factor, in the order of its registers.
struct RoundedRows {
  static constexpr int kRows = 32;
  static constexpr int kRowsAtOnce = 2;
  static constexpr int kQuadsAtOnce = 2;
  static constexpr int kRowsOfLane = 4;
  static constexpr int kColumnsOfLane = kQuad;
  struct Sums {
    float at[kRows / kLeftLines][kLeft][4];
  };
  char *memory;
  int stride;  // in bytes, from pair to pair

  __device__ void write(int row, int column, const Run<Quad, kRowsAtOnce> &quads) const {
    const auto upper = round_run(quads.at[0]);
    const auto lower = round_run(quads.at[1]);
    store_as(memory + row / kRowsAtOnce * stride + column * kStagedBytes,
             Run<uint32_t, 4>{{upper.at[0], lower.at[0], upper.at[1], lower.at[1]}});
  }
  template <class Weights>
  __device__ void multiply(Sums &sums, const Weights &weights, int row, int depth) const {
    const RoundedPatch<kLeft> right = rounded(weights);
    const char *first = memory + (row + first_row()) / kRowsAtOnce * stride +
                        (depth + first_depth_of_lane()) * kStagedBytes;
#pragma unroll
    for (int i = 0; i < 4; i++) {
      const int half = i % 2;
      const int pair = i / 2 * 2;
      const auto left = load_as<Run<uint32_t, 4>>(first + half * kLeftLines / kRowsAtOnce * stride +
                                                  2 * pair * kStagedBytes);
#pragma unroll
      for (int l = 0; l < kLeft; l++) {
        mma(sums.at[half][l], left.at, {right.line[l].at[pair], right.line[l].at[pair + 1]});
      }
    }
  }
  __device__ static int first_row() {
    return first_line_of_lane(kRowsAtOnce);
  }
  __device__ static int row_apart(int r) {
    return r / 2 * kLeftLines + r % 2;
  }
  __device__ static int first_column() {
    return lane_in_warp() % kLanesOfLine * kQuad;
  }
  __device__ static Quad result(const Sums &sums, int r) {
    const auto &half = sums.at[r / 2];
    const int first = r % 2 * 2;
    return {{half[0][first], half[1][first], half[0][first + 1], half[1][first + 1]}};
  }

  static constexpr int kStagedBytes = kRowsAtOnce * sizeof(uint16_t);  // of a column
};

// In fp32. A lane sums its own depths of every row.
struct ExactRows {
  static constexpr int kRows = kLanesOfLine;
  static constexpr int kRowsAtOnce = 1;
  static constexpr int kQuadsAtOnce = 1;
  static constexpr int kRowsOfLane = 1;
  static constexpr int kColumnsOfLane = kLeft;
  struct Sums {
    float at[kLeft][kRows];
  };
  char *memory;
  int stride;

  __device__ void write(int row, int column, const Run<Quad, kRowsAtOnce> &quads) const {
    store_as(memory + row * stride + column * kStagedBytes, quads);
  }
  __device__ void multiply(Sums &sums, const Patch<kLeft> &weights, int row, int depth) const {
    const char *first = memory + row * stride + (depth + first_depth_of_lane()) * kStagedBytes;
#pragma unroll
    for (int r = 0; r < kRows; r++) {
      const auto x = load_as<Run<float, kDepthOfLane>>(first + r * stride);
#pragma unroll
      for (int d = 0; d < kDepthOfLane; d++) {
        for (int l = 0; l < kLeft; l++) sums.at[l][r] += weights.line[l].at[d] * x.at[d];
      }
    }
  }
  __device__ static int first_row() {
    return lane_in_warp() % kLanesOfLine;
  }
  __device__ static int row_apart(int /*r*/) {
    return 0;
  }
  __device__ static int first_column() {
    return first_line_of_lane(kLeft);
  }
  // Lane t of a line gets the whole sum of row t: each exchange halves the rows that it keeps.
  __device__ static Run<float, kLeft> result(Sums sums, int /*r*/) {
#pragma unroll
    for (auto &line : sums.at) {
#pragma unroll
      for (int half = kRows / 2; half > 0; half /= 2) {
        const bool later = (lane_in_warp() & half) != 0;
#pragma unroll
        for (int r = 0; r < half; r++) {
          const float kept = later ? line[half + r] : line[r];
          const float given = later ? line[r] : line[half + r];
          line[r] = kept + __shfl_xor_sync(kAllLanes, given, half);
        }
      }
    }
    return {{sums.at[0][0], sums.at[1][0]}};
  }

  static constexpr int kStagedBytes = sizeof(float);
};

// The gap after each row puts the rows that neighbouring lanes read in different banks.
template <class Rows>
int staged_stride(int depth) {
  return padded(depth, kDepth) * Rows::kStagedBytes + kWidestAccess;
}

template <class Rows>
size_t staged_bytes(int rows, int depth) {
  return static_cast<size_t>(padded(rows, Rows::kRows) / Rows::kRowsAtOnce) *
         staged_stride<Rows>(depth);
}

}  // namespace tp_cuda

#endif
