// This folder is compiled once for each instruction level, with TP_LEVEL_NAME set to its name.
#ifndef KERNELS_CPU_SIMD_LEVEL_H_
#define KERNELS_CPU_SIMD_LEVEL_H_

#include <string.h>

#include "kernels/cpu/cpu.h"

// TP_LEVEL(linear) is tp_cpu_linear_avx2, and so on.
#define TP_LEVEL(name) TP_LEVEL_EXPAND(name, TP_LEVEL_NAME)
#define TP_LEVEL_EXPAND(name, level) TP_LEVEL_JOIN(name, level)
#define TP_LEVEL_JOIN(name, level) tp_cpu_##name##_##level

#define TP_DECLARE(name) void TP_LEVEL(name)(tp_backend * backend, const tp_##name##_args *args);
TP_TENSOR_OPS(TP_DECLARE)
#undef TP_DECLARE

void *TP_LEVEL(pack)(tp_backend *backend, const float *weight, int outputs, int inputs, bool bf16);
// The loop of add_rows_backward.
tp_loop TP_LEVEL(summing_loop)(const tp_add_rows_backward_args *args);
double TP_LEVEL(saturate)(tp_backend *backend);

#if defined(__AVX512F__)
enum { LANES = 16 };
#elif defined(__AVX2__)
enum { LANES = 8 };
#else
enum { LANES = 4 };
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
enum { REGISTERS = 32 };
#else
enum { REGISTERS = 16 };
#endif

// A span of a loop that only streams through memory handles about this many floats.
enum { SPAN_FLOATS = 16384 };

// May lie at any float's address.
typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

static inline lanes load(const float *from) {
  return *(const lanes *)from;
}

static inline void store(float *to, lanes value) {
  *(lanes *)to = value;
}

static inline float sum_lanes(lanes value) {
  typedef float four __attribute__((vector_size(16)));
  four parts[LANES / 4];
  memcpy(parts, &value, sizeof value);
  for (int i = 1; i < LANES / 4; i++) parts[0] += parts[i];
  return (parts[0][0] + parts[0][2]) + (parts[0][1] + parts[0][3]);
}

static inline int least(int a, int b) {
  return a < b ? a : b;
}

static inline int blocks_of(int count, int size) {
  return (count + size - 1) / size;
}

// The floats before a row, without overflow.
static inline ptrdiff_t offset(int row, int stride) {
  return (ptrdiff_t)row * stride;
}

static inline int rows_per_span(int width) {
  return width > 0 ? blocks_of(SPAN_FLOATS, width) : 1;
}

#endif
