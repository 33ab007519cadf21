// AdamW on a flat block, with gradient clipping and averaged weights.
#ifndef KERNELS_DIFFUSION_OPTIMISER_H_
#define KERNELS_DIFFUSION_OPTIMISER_H_

#include "kernels/diffusion_losses.h"

enum { TP_OPTIMISER_CHUNK = 512 };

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

TP_INLINE void tp_chunk_norms_element(const tp_chunk_norms_args *args, int index) {
  const float *values = args->values + (size_t)index * TP_OPTIMISER_CHUNK;
  args->norms[index] = sqrtf(tp_lane_dot(values, values, tp_chunk_size(args->size, index)));
}

#define TP_ADAM_EPSILON 1e-8F

// Also zeroes the gradient for the next step. An element is a chunk.
typedef struct {
  int count, size;
  int decayed;  // the first this many weights decay
  float learning_rate, weight_decay;
  float beta1, beta2;
  float correction1, correction2;  // 1 - beta^step
  float clip;                      // the largest norm of the gradient, or INFINITY
  float averaging;                 // the share of the average that is kept
  const float *norm;               // the gradient's
  float *gradient, *weights, *moment1, *moment2;
  float *average;
} tp_adamw_args;

TP_INLINE void tp_adamw_element(const tp_adamw_args *args, int index) {
  const tp_adamw_args a = *args;
  const int first = index * TP_OPTIMISER_CHUNK;
  const int end = first + tp_chunk_size(a.size, index);
  const float shrink = tp_min(a.clip / (*a.norm + 1e-6F), 1);
  const float rate = a.learning_rate / a.correction1;
  const float unbias = 1 / a.correction2;
  const float decay = a.learning_rate * a.weight_decay;
  for (int i = first; i < end; i++) {
    const float gradient = shrink * a.gradient[i];
    a.moment1[i] = a.beta1 * a.moment1[i] + (1 - a.beta1) * gradient;
    a.moment2[i] = a.beta2 * a.moment2[i] + (1 - a.beta2) * gradient * gradient;
    a.gradient[i] = 0;
  }
  for (int i = first; i < end; i++) {
    const float step = rate * a.moment1[i] / (sqrtf(unbias * a.moment2[i]) + TP_ADAM_EPSILON);
    a.weights[i] -= step + (i < a.decayed ? decay : 0) * a.weights[i];
    a.average[i] += (1 - a.averaging) * (a.weights[i] - a.average[i]);
  }
}

#endif
