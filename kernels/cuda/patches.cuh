// Products on the tensor cores, of patches of matrices that a warp holds in its registers.
//
// A patch has 8 kLines lines, each 32 deep. Lane 4g + t holds depths 8t to 8t + 7 of kLines lines,
// from line kLines g on. `mma.sync` numbers its lines and depths otherwise, but a product does not
// care in which order they come. This order makes every read a wide one, and makes a product's
// result a patch again.
#ifndef KERNELS_CUDA_PATCHES_CUH_
#define KERNELS_CUDA_PATCHES_CUH_

#include "kernels/cuda/runs.cuh"

namespace tp_cuda {

constexpr int kDepth = 32;
constexpr int kDepthOfLane = 8;
constexpr int kLanesOfLine = kDepth / kDepthOfLane;
// The lines that a lane holds of a product's left factor, and of its right.
constexpr int kLeft = 2;
constexpr int kRight = 4;
constexpr int kLeftLines = kLeft * kWarp / kLanesOfLine;

template <int kLines>
struct Patch {
  Run<float, kDepthOfLane> line[kLines];
};

template <int kLines>
struct RoundedPatch {
  Run<uint32_t, kDepthOfLane / 2> line[kLines];
};

inline __device__ int first_line_of_lane(int lines) {
  return lane_in_warp() / kLanesOfLine * lines;
}
inline __device__ int first_depth_of_lane() {
  return lane_in_warp() % kLanesOfLine * kDepthOfLane;
}

// Over the lanes that share a line. The whole warp must call these.
inline __device__ float line_sum(float value) {
  value += __shfl_xor_sync(kAllLanes, value, 1);
  return value + __shfl_xor_sync(kAllLanes, value, 2);
}
inline __device__ float line_max(float value) {
  value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, 1));
  return fmaxf(value, __shfl_xor_sync(kAllLanes, value, 2));
}

// A patch whose lines are the matrix's rows.
template <int kLines>
__device__ Patch<kLines> read_rows(const Source &matrix, int line, int depth) {
  Patch<kLines> patch;
#pragma unroll
  for (int l = 0; l < kLines; l++) {
#pragma unroll
    for (int d = 0; d < kDepthOfLane; d += kQuad) {
      const Quad quad = matrix.read<kQuad>(line + first_line_of_lane(kLines) + l,
                                           depth + first_depth_of_lane() + d);
#pragma unroll
      for (int i = 0; i < kQuad; i++) patch.line[l].at[d + i] = quad.at[i];
    }
  }
  return patch;
}

// A patch whose lines are its columns.
template <int kLines>
__device__ Patch<kLines> read_columns(const Source &matrix, int line, int depth) {
  Patch<kLines> patch;
#pragma unroll
  for (int d = 0; d < kDepthOfLane; d++) {
    const auto run =
        matrix.read<kLines>(depth + first_depth_of_lane() + d, line + first_line_of_lane(kLines));
#pragma unroll
    for (int l = 0; l < kLines; l++) patch.line[l].at[d] = run.at[l];
  }
  return patch;
}

template <int kLines>
__device__ RoundedPatch<kLines> rounded(const Patch<kLines> &patch) {
  RoundedPatch<kLines> result;
#pragma unroll
  for (int l = 0; l < kLines; l++) result.line[l] = round_run(patch.line[l]);
  return result;
}

template <int kLines>
__device__ RoundedPatch<kLines> rounded(const RoundedPatch<kLines> &patch) {
  return patch;
}

// c [16, 8] += a [16, 16] b [16, 8], laid out as the PTX manual gives for m16n8k16.
#ifdef TP_EMULATED_WARPS
using shim::mma;
#else
inline __device__ void mma(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#endif
}
#endif

// sum[i][j] += left's line i . right's line j. The whole warp must call it.
inline __device__ void multiply_add(Patch<kLeft> &sum, const RoundedPatch<kLeft> &left,
                                    const RoundedPatch<kRight> &right) {
  float(&upper)[kDepthOfLane] = sum.line[0].at;
  float(&lower)[kDepthOfLane] = sum.line[1].at;
#pragma unroll
  for (int pair = 0; pair < kDepthOfLane / 2; pair += 2) {
#pragma unroll
    for (int l = 0; l < kRight; l++) {
      float c[4] = {upper[l], upper[kRight + l], lower[l], lower[kRight + l]};
      mma(c,
          {left.line[0].at[pair], left.line[1].at[pair], left.line[0].at[pair + 1],
           left.line[1].at[pair + 1]},
          {right.line[l].at[pair], right.line[l].at[pair + 1]});
      upper[l] = c[0];
      upper[kRight + l] = c[1];
      lower[l] = c[2];
      lower[kRight + l] = c[3];
    }
  }
}

}  // namespace tp_cuda

#endif
