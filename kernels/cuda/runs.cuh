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
using shim::in_global;
using shim::load_as;
using shim::opaque;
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

// For a pointer that the compiler cannot trace to a kernel's argument.
template <class T>
__device__ T *in_global(T *pointer) {
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

// The same pointer, of which the compiler knows nothing.
template <class T>
__device__ T *opaque(T *pointer) {
  asm("" : "+l"(pointer));
  return pointer;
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

// Whether each quad of these matrices can be a single access.
template <class... Values>
__host__ __device__ bool all_aligned(int width, const Values *...arrays) {
  return width % kQuad == 0 && (is_aligned(arrays) && ...);
}

// A row-major matrix of floats, read and written in runs that start at multiples of their size.
// Outside it, reads give zeros and writes do nothing.
template <class Float>
struct View {
  Float *values;
  int rows, width, stride;
  bool aligned;

  __device__ Float *at(int row, int column) const {
    return in_global(values + (row * stride + column));
  }
  // For use under by_alignment.
  __device__ View as(bool is_aligned) const { return {values, rows, width, stride, is_aligned}; }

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

// Calls work(aligned) with a constant, so that it is compiled once for each case, and no access has
// to ask. A block's few warps spend most of their time on such questions otherwise.
template <class Work>
__device__ void by_alignment(bool aligned, const Work &work) {
  aligned ? work(true) : work(false);
}

using Source = View<const float>;
using Target = View<float>;

// Some rows of an operation.
struct Span {
  int first, count;
};

// Those rows of a matrix, or none of one that is NULL.
template <class Float>
__device__ View<Float> view(Float *values, Span rows, int width, int stride) {
  return {values + (values ? static_cast<ptrdiff_t>(rows.first) * stride : 0),
          values ? rows.count : 0, width, stride, all_aligned(width | stride, values)};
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
  return static_cast<int>(static_cast<unsigned>(size + multiple - 1) / multiple * multiple);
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

// Shares the quads of a matrix among a block, with kLanes threads along each row. Each calls
// `read(row, column)` kAtOnce times before it hands the first result to `write(row, column,
// result)`, so that their waits overlap. `read` may be asked for columns past the width.
template <int kLanes, int kAtOnce, class Read, class Write>
__device__ void for_each_quad(int rows, int width, const Read &read, const Write &write) {
  constexpr int kStep = kLanes * kQuad;
  const unsigned thread = threadIdx.x;
#pragma unroll 1
  for (int row = thread / kLanes; row < rows; row += blockDim.x / kLanes) {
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
