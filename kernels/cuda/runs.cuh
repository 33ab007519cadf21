// Reading and writing a few neighbouring values at once, and rounding them to bfloat16.
#ifndef KERNELS_CUDA_RUNS_CUH_
#define KERNELS_CUDA_RUNS_CUH_

#include <cstring>

#include "kernels/cuda/warp.cuh"

namespace tp_cuda {

constexpr int kWidestAccess = 16;  // bytes

template <class T, int kSize>
struct alignas(sizeof(T) * kSize < kWidestAccess ? sizeof(T) * kSize : kWidestAccess) Run {
  T at[kSize];
};

constexpr int kQuad = 4;
using Quad = Run<float, kQuad>;

// One access each, so the address must be aligned as T is.
#ifdef TP_EMULATED_WARPS
using shim::load_as;
using shim::round_pair;
using shim::store_as;
#else
template <class T>
__device__ T load_as(const void *from) {
  return *static_cast<const T *>(from);
}

template <class T>
__device__ void store_as(void *to, const T &value) {
  *static_cast<T *>(to) = value;
}

// To the nearest, with ties to even.
inline __device__ uint32_t round_pair(float low, float high) {
  uint32_t pair = 0;
#if __CUDA_ARCH__ >= 800  // older GPUs never round
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#endif
  return pair;
}
#endif

template <int kSize>
__device__ Run<uint32_t, kSize / 2> round_run(const Run<float, kSize> &run) {
  Run<uint32_t, kSize / 2> pairs;
#pragma unroll
  for (int i = 0; i < kSize / 2; i++) pairs.at[i] = round_pair(run.at[2 * i], run.at[2 * i + 1]);
  return pairs;
}

inline __host__ __device__ bool is_aligned(const void *array) {
  return reinterpret_cast<uintptr_t>(array) % kWidestAccess == 0;
}

// A row-major matrix of floats, read and written in runs that start at multiples of their size.
// Outside it, reads give zeros and writes do nothing.
template <class Float>
struct View {
  Float *values;
  int rows, width, stride;
  bool aligned;  // whether each quad can be a single access

  __device__ Float *at(int row, int column) const {
    return values + static_cast<size_t>(row) * stride + column;
  }

  template <int kSize>
  __device__ Run<float, kSize> read(int row, int column) const {
    Run<float, kSize> run = {};
    const int left = row < rows ? width - column : 0;
    if (aligned) {
      if (left > 0) run = load_as<Run<float, kSize>>(at(row, column));
      return run;
    }
#pragma unroll
    for (int i = 0; i < kSize; i++) {
      if (i < left) run.at[i] = at(row, column)[i];
    }
    return run;
  }

  template <int kSize>
  __device__ void write(int row, int column, const Run<float, kSize> &run) const {
    const int left = row < rows ? width - column : 0;
    if (aligned) {
      if (left > 0) store_as(at(row, column), run);
      return;
    }
#pragma unroll
    for (int i = 0; i < kSize; i++) {
      if (i < left) at(row, column)[i] = run.at[i];
    }
  }
};

using Source = View<const float>;
using Target = View<float>;

// Some rows of an operation.
struct Span {
  int first, count;
};

// Those rows of a matrix, or none of one that is NULL.
template <class Float>
__device__ View<Float> view(Float *values, Span rows, int width, int stride) {
  if (!values) return {nullptr, 0, width, stride, true};
  return {values + static_cast<size_t>(rows.first) * stride, rows.count, width, stride,
          is_aligned(values) && width % kQuad == 0 && stride % kQuad == 0};
}

template <class Float>
__device__ View<Float> view(Float *values, Span rows, int width) {
  return view(values, rows, width, width);
}

// The rows of this block, where each block takes `each` of them.
inline __device__ Span rows_of_block(int rows, int each) {
  const int first = static_cast<int>(blockIdx.x) * each;
  return {first, rows - first < each ? rows - first : each};
}

inline __host__ __device__ int padded(int size, int multiple) {
  return (size + multiple - 1) / multiple * multiple;
}

// The values from one row of a rounded matrix to the next.
inline __host__ __device__ int rounded_stride(int width) {
  return padded(width, TP_ROUNDED_RUN);
}

// Does nothing when `rounded` is NULL.
inline __device__ void write_rounded(uint16_t *rounded, size_t row, int column, int width,
                                     const Quad &quad) {
  if (rounded) store_as(rounded + row * rounded_stride(width) + column, round_run(quad));
}

inline __device__ void add_to(Quad &sum, const Quad &term) {
#pragma unroll
  for (int i = 0; i < kQuad; i++) sum.at[i] += term.at[i];
}

// For a kernel with a thread for each quad of a matrix.
struct QuadPlace {
  int row, column;
};

inline Launch quad_each(const char *name, int rows, int width) {
  return thread_each(name, static_cast<size_t>(rows) * groups_of(width, kQuad));
}

inline __device__ QuadPlace quad_of_thread(int width) {
  const auto index = static_cast<unsigned>(thread_in_grid());
  const unsigned quads = groups_of(width, kQuad);
  return {static_cast<int>(index / quads), static_cast<int>(index % quads) * kQuad};
}

// Shares the quads of a matrix among a block. Each thread calls `read(row, column)` for several
// before it hands the first result to `write(row, column, result)`, so that their waits overlap.
// `read` may be asked for columns past the width.
template <class Read, class Write>
__device__ void for_each_quad(int rows, int width, const Read &read, const Write &write) {
  constexpr int kLanes = 16;
  constexpr int kAtOnce = 2;
  constexpr int kStep = kLanes * kQuad;
  const int thread = static_cast<int>(threadIdx.x);
  for (int row = thread / kLanes; row < rows; row += static_cast<int>(blockDim.x) / kLanes) {
#pragma unroll 1
    for (int first = thread % kLanes * kQuad; first < width; first += kAtOnce * kStep) {
      decltype(read(0, 0)) held[kAtOnce];
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) held[i] = read(row, first + i * kStep);
#pragma unroll
      for (int i = 0; i < kAtOnce; i++) {
        if (first + i * kStep < width) write(row, first + i * kStep, held[i]);
      }
    }
  }
}

// What `read` gives when it reads two matrices.
struct Quads {
  Quad first, second;
};

}  // namespace tp_cuda

#endif
