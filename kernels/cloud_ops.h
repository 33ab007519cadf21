// Queries of a point cloud: element operations (see ops.h).
#ifndef KERNELS_CLOUD_OPS_H_
#define KERNELS_CLOUD_OPS_H_

#include "core/arm.h"
#include "kernels/index.h"

#define TP_CLOUD_OPS(X) X(nearest, 256) X(guide, 16)

typedef struct {
  int count;
  tp_index index;
  float limit;             // see tp_index_nearest
  const tp_vec3 *queries;  // [count]
  tp_neighbour *found;     // [count]
} tp_nearest_args;

TP_INLINE void tp_nearest_element(const tp_nearest_args *args, int i) {
  args->found[i] = tp_index_nearest(&args->index, args->queries[i], args->limit);
}

// The guidance cost of backbones: the sum over their points of max(0, keep_off - distance).
typedef struct {
  int count;  // of backbones
  tp_index index;
  tp_vec3 base;           // every backbone's point 0
  const float *keep_off;  // [TP_BACKBONE_POINTS]
  const tp_vec3 *deltas;  // [count, TP_BACKBONE_POINTS - 1], from each point to the next
  float *cost;            // [count], or NULL
  tp_vec3 *gradient;      // like `deltas`, and may be the same array
} tp_guide_args;

TP_INLINE void tp_guide_element(const tp_guide_args *args, int backbone) {
  enum { DELTAS = TP_BACKBONE_POINTS - 1 };
  const int first = backbone * DELTAS;
  tp_vec3 *gradient = &args->gradient[first];
  tp_vec3 point = args->base;
  float cost = 0;
  for (int k = 0; k < TP_BACKBONE_POINTS; ++k) {
    if (k > 0) point = tp_add(point, args->deltas[first + k - 1]);
    const float keep_off = tp_max(args->keep_off[k], 0);
    const tp_neighbour found = tp_index_nearest(&args->index, point, keep_off);
    cost += keep_off - found.distance;
    if (k > 0) gradient[k - 1] = tp_unit(tp_sub(found.point, point));
  }
  // A delta moves every point after it.
  for (int k = DELTAS - 2; k >= 0; --k) gradient[k] = tp_add(gradient[k], gradient[k + 1]);
  if (args->cost) args->cost[backbone] = cost;
}

#endif
