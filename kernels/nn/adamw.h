// AdamW on a flat block, with gradient clipping and averaged weights.
#ifndef KERNELS_NN_ADAMW_H_
#define KERNELS_NN_ADAMW_H_

#include "kernels/diffusion/losses.h"

// A GPU's warp waits for memory once for each 32 values of its chunk.
enum { TP_OPTIMISER_CHUNK = 128 };

TP_INLINE int tp_chunk_count(int size) {
  return (size + TP_OPTIMISER_CHUNK - 1) / TP_OPTIMISER_CHUNK;
}
TP_INLINE int tp_chunk_size(int size, int chunk) {
  const int left = size - chunk * TP_OPTIMISER_CHUNK;
  return left < TP_OPTIMISER_CHUNK ? left : (int)TP_OPTIMISER_CHUNK;
}

// The Euclidean norm of each chunk. Applied to its own result until one is left, it gives the
// whole block's. An element is a chunk.
typedef struct {
  int count, size;
  const float *values;  // [size]
  float *norms;         // [count]
} tp_chunk_norms_args;

TP_INLINE void tp_chunk_norms_element(const tp_chunk_norms_args *args, int index, tp_team team) {
  const int size = tp_chunk_size(args->size, index);
  const int first = size * team.lane / team.size;
  const float *values = args->values + (size_t)index * TP_OPTIMISER_CHUNK + first;
  const float squares =
      tp_team_sum(tp_lane_dot(values, values, size * (team.lane + 1) / team.size - first));
  if (team.lane == 0) args->norms[index] = sqrtf(squares);
}

typedef struct {
  int count;
  float factor;
  float *values;
} tp_scale_args;

TP_INLINE void tp_scale_element(const tp_scale_args *args, int index) {
  args->values[index] *= args->factor;
}

// What changes from step to step. It lies in the back end's memory, so that a graph can read it.
typedef struct {
  float learning_rate;
  float correction1, correction2;  // 1 - beta^step
  float averaging;                 // the share of the average that is kept
} tp_rates;

// Unlike an upload, this does not wait for the back end.
typedef struct {
  int count;  // 1
  tp_rates rates;
  tp_rates *stored;
} tp_set_rates_args;

TP_INLINE void tp_set_rates_element(const tp_set_rates_args *args, int index) {
  args->stored[index] = args->rates;
}

#define TP_ADAM_EPSILON 1e-8F

// Also zeroes the gradient for the next step. An element is a chunk.
typedef struct {
  int count, size;
  int decayed;  // the first this many weights decay
  float weight_decay, beta1, beta2;
  float clip;  // the largest norm of the gradient, or INFINITY
  const tp_rates *rates;
  const float *norm;  // the gradient's
  float *gradient, *weights, *moment1, *moment2;
  float *average;
} tp_adamw_args;

TP_INLINE void tp_adamw_element(const tp_adamw_args *args, int index, tp_team team) {
  const tp_adamw_args a = *args;
  const tp_rates rates = *a.rates;
  const int first = index * TP_OPTIMISER_CHUNK;
  const int size = tp_chunk_size(a.size, index);
  const float shrink = tp_min(a.clip / (*a.norm + 1e-6F), 1);
  const float rate = rates.learning_rate / rates.correction1;
  const float unbias = 1 / rates.correction2;
  const float decay = rates.learning_rate * a.weight_decay;
  TP_LANES
  TP_EACH(k, size, team) {
    const int i = first + k;
    const float gradient = shrink * a.gradient[i];
    const float moment1 = a.beta1 * a.moment1[i] + (1 - a.beta1) * gradient;
    const float moment2 = a.beta2 * a.moment2[i] + (1 - a.beta2) * gradient * gradient;
    const float step = rate * moment1 / (sqrtf(unbias * moment2) + TP_ADAM_EPSILON);
    const float weight = a.weights[i] - (step + (i < a.decayed ? decay : 0) * a.weights[i]);
    a.gradient[i] = 0;
    a.moment1[i] = moment1;
    a.moment2[i] = moment2;
    a.weights[i] = weight;
    a.average[i] += (1 - rates.averaging) * (weight - a.average[i]);
  }
}

#endif
