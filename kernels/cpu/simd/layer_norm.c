#include <math.h>

#include "kernels/cpu/simd/level.h"

enum { STRIP = 32 };  // the columns whose parameters' gradients one thread sums

static float mean_of(const float *x, int width) {
  lanes sums = {0};
  int j = 0;
  for (; j + LANES <= width; j += LANES) sums += load(x + j);
  float sum = sum_lanes(sums);
  for (; j < width; j++) sum += x[j];
  return sum / (float)width;
}

static float variance_of(const float *x, int width, float mean) {
  lanes sums = {0};
  int j = 0;
  for (; j + LANES <= width; j += LANES) sums += (load(x + j) - mean) * (load(x + j) - mean);
  float sum = sum_lanes(sums);
  for (; j < width; j++) sum += (x[j] - mean) * (x[j] - mean);
  return sum / (float)width;
}

// A pass over the span for each step, so that the rows' long chains of sums overlap.
static void forward_span(const void *job, tp_span span) {
  const tp_layer_norm_args a = *(const tp_layer_norm_args *)job;
  const int rows = span.end - span.begin;
  const float *first = a.x + offset(span.begin, a.width);
  float(*statistics)[2] =
      (float(*)[2])(a.statistics ? a.statistics + offset(span.begin, 2) : span.scratch);
  for (int i = 0; i < rows; i++) statistics[i][0] = mean_of(first + offset(i, a.width), a.width);
  for (int i = 0; i < rows; i++) {
    const float variance = variance_of(first + offset(i, a.width), a.width, statistics[i][0]);
    statistics[i][1] = 1 / sqrtf(variance + TP_LAYER_NORM_EPSILON);
  }
  for (int i = 0; i < rows; i++) {
    const float *x = first + offset(i, a.width);
    float *y = a.y + offset(span.begin + i, a.width);
    const float mean = statistics[i][0];
    const float scale = statistics[i][1];
#pragma omp simd
    for (int j = 0; j < a.width; j++) y[j] = (x[j] - mean) * scale * a.gain[j] + a.bias[j];
  }
}

void TP_LEVEL(layer_norm)(tp_backend *backend, const tp_layer_norm_args *args) {
  const int grain = rows_per_span(4 * args->width);
  tp_chain_loop(tp_cpu_chain(backend),
                &(tp_loop){forward_span, args, .count = args->rows, .grain = grain}, sizeof *args);
}

// With n the normalised x and g = dy gain: dx = scale (g - mean(g) - n mean(g n)).
static void backward_row(const tp_layer_norm_backward_args *a, int row) {
  const int width = a->width;
  const float *x = a->x + offset(row, width);
  const float *dy = a->dy + offset(row, width);
  const float *gain = a->gain;
  const float mean = a->statistics[offset(row, 2)];
  const float scale = a->statistics[offset(row, 2) + 1];
  lanes sums = {0};
  lanes moments = {0};
  int j = 0;
  for (; j + LANES <= width; j += LANES) {
    const lanes g = load(dy + j) * load(gain + j);
    sums += g;
    moments += g * (load(x + j) - mean);
  }
  float sum = sum_lanes(sums);
  float moment = sum_lanes(moments);
  for (; j < width; j++) {
    sum += dy[j] * gain[j];
    moment += dy[j] * gain[j] * (x[j] - mean);
  }
  const float level = sum / (float)width;
  const float tilt = moment * scale * scale / (float)width;
  float *dx = a->dx + offset(row, width);
  if (!a->accumulate) {
#pragma omp simd
    for (j = 0; j < width; j++) dx[j] = scale * (dy[j] * gain[j] - level - (x[j] - mean) * tilt);
    return;
  }
#pragma omp simd
  for (j = 0; j < width; j++) dx[j] += scale * (dy[j] * gain[j] - level - (x[j] - mean) * tilt);
}

static void backward_span(const void *job, tp_span span) {
  for (int i = span.begin; i < span.end; i++) backward_row(job, i);
}

static inline __attribute__((always_inline)) void sum_parameters(
    const tp_layer_norm_backward_args *a, int column, int width) {
  float dgain[STRIP] = {0};
  float dbias[STRIP] = {0};
  for (int i = 0; i < a->rows; i++) {
    const float *x = a->x + offset(i, a->width) + column;
    const float *dy = a->dy + offset(i, a->width) + column;
    const float mean = a->statistics[offset(i, 2)];
    const float scale = a->statistics[offset(i, 2) + 1];
#pragma omp simd
    for (int j = 0; j < width; j++) {
      dgain[j] += dy[j] * (x[j] - mean) * scale;
      dbias[j] += dy[j];
    }
  }
  for (int j = 0; j < width; j++) {
    a->dgain[column + j] += dgain[j];
    a->dbias[column + j] += dbias[j];
  }
}

static void parameter_span(const void *job, tp_span span) {
  if (span.end - span.begin == STRIP) {
    sum_parameters(job, span.begin, STRIP);
  } else {
    sum_parameters(job, span.begin, span.end - span.begin);
  }
}

void TP_LEVEL(layer_norm_backward)(tp_backend *backend, const tp_layer_norm_backward_args *args) {
  const int grain = rows_per_span(4 * args->width);
  tp_cpu_run(backend, &(tp_loop){parameter_span, args, .count = args->width, .grain = STRIP,
                                 .serial = args->rows < 2 * grain});
  tp_cpu_run(backend, &(tp_loop){backward_span, args, .count = args->rows, .grain = grain});
}
