// Adding, summing and copying rows.
#include "kernels/cpu/simd/level.h"

// The columns that one thread sums down the rows.
enum { STRIP = 64 };

static void add(const float *a, const float *b, float *sum, int width) {
#pragma omp simd
  for (int j = 0; j < width; j++) sum[j] = a[j] + b[j];
}

static void add_span(const void *job, tp_span span) {
  const tp_add_rows_args *a = job;
  for (int i = span.begin; i < span.end; i++) {
    const float *entry = a->table + offset(i / a->repeat % a->period, a->width);
    add(a->x + offset(i, a->width), entry, a->y + offset(i, a->width), a->width);
  }
}

void TP_LEVEL(add_rows)(tp_backend *backend, const tp_add_rows_args *args) {
  const int grain = rows_per_span(args->width);
  tp_chain_loop(tp_cpu_chain(backend),
                &(tp_loop){add_span, args, .count = args->rows, .grain = grain}, sizeof *args);
}

static inline __attribute__((always_inline)) void sum_strip(const tp_add_rows_backward_args *a,
                                                            int entry, int column, int width) {
  float sums[STRIP] = {0};
  const ptrdiff_t cycle = offset(a->period, a->repeat);
  for (ptrdiff_t first = offset(entry, a->repeat); first < a->rows; first += cycle) {
    const int rows = least(a->repeat, a->rows - (int)first);
    for (int i = 0; i < rows; i++) add(sums, a->dy + (first + i) * a->width + column, sums, width);
  }
  float *total = a->dtable + offset(entry, a->width) + column;
  if (a->of_activation && !a->accumulate) memset(total, 0, width * sizeof *total);
  add(total, sums, total, width);
}

static void sum_span(const void *job, tp_span span) {
  const tp_add_rows_backward_args *a = job;
  const int strips = blocks_of(a->width, STRIP);
  for (int i = span.begin; i < span.end; i++) {
    const int column = i % strips * STRIP;
    if (column + STRIP <= a->width) {
      sum_strip(a, i / strips, column, STRIP);
    } else {
      sum_strip(a, i / strips, column, a->width - column);
    }
  }
}

tp_loop TP_LEVEL(summing_loop)(const tp_add_rows_backward_args *args) {
  const int strips = args->period * blocks_of(args->width, STRIP);
  const int grain = rows_per_span(least(args->rows / args->period + 1, SPAN_FLOATS) * STRIP);
  return (tp_loop){sum_span, args, .count = strips, .grain = grain};
}

void TP_LEVEL(add_rows_backward)(tp_backend *backend, const tp_add_rows_backward_args *args) {
  const tp_loop loop = TP_LEVEL(summing_loop)(args);
  tp_cpu_run(backend, &loop);
}

static void copy_span(const void *job, tp_span span) {
  const tp_copy_rows_args *a = job;
  for (int i = span.begin; i < span.end; i++) {
    const float *from = a->from + offset(i, a->from_stride);
    float *to = a->to + offset(i, a->to_stride);
    if (a->accumulate) {
      add(to, from, to, a->width);
    } else {
      memmove(to, from, a->width * sizeof(float));
    }
  }
}

void TP_LEVEL(copy_rows)(tp_backend *backend, const tp_copy_rows_args *args) {
  const int grain = rows_per_span(args->width);
  tp_chain_loop(tp_cpu_chain(backend),
                &(tp_loop){copy_span, args, .count = args->rows, .grain = grain}, sizeof *args);
}
