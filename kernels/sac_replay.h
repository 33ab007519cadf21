// Scaling observations, and the replay buffer.
#ifndef KERNELS_SAC_REPLAY_H_
#define KERNELS_SAC_REPLAY_H_

#include <stddef.h>

#include "core/random.h"

typedef enum {
  TP_GOES_ON,
  TP_TERMINATED,  // a true end: nothing follows it
  TP_TRUNCATED,   // a time limit: what would have followed still counts
} tp_ending;

typedef struct {
  int size;
  const float *mean, *deviation;  // [size]
} tp_scaling;

TP_INLINE void tp_scale(tp_scaling scaling, const float *from, float *to) {
  for (int i = 0; i < scaling.size; i++) to[i] = (from[i] - scaling.mean[i]) / scaling.deviation[i];
}

// An element is a row.
typedef struct {
  int count;
  tp_scaling scaling;
  const float *observations;  // [count, scaling.size]
  float *scaled;              // the same; may be `observations`
} tp_scale_observations_args;

TP_INLINE void tp_scale_observations_element(const tp_scale_observations_args *args, int index) {
  const size_t row = (size_t)index * args->scaling.size;
  tp_scale(args->scaling, args->observations + row, args->scaled + row);
}

#endif
