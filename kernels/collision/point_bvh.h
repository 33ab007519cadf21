// A nearest-neighbour index, exact to one part in a million, for C and CUDA alike: a tree of boxes
// over points sorted along a space-filling curve. infer/points/point_bvh_build.h makes one.
#ifndef KERNELS_COLLISION_POINT_BVH_H_
#define KERNELS_COLLISION_POINT_BVH_H_

#include <stdint.h>
#include <string.h>

#include "kernels/team.h"

enum {
  TP_BVH_FAN = 8,
  TP_BVH_LEAF = 16,
  TP_BVH_LOOSE_LEVELS = 8,  // above these, nodes are full
  // Enough for those, and the eleven more that an int's worth of points could need.
  TP_BVH_STACK = (TP_BVH_FAN - 1) * (TP_BVH_LOOSE_LEVELS + 11) + 1,
};

// Where the unused points of a leaf lie. Its square is still finite.
#define TP_BVH_FAR 1e18F

typedef struct {
  float x[TP_BVH_LEAF], y[TP_BVH_LEAF], z[TP_BVH_LEAF];
} tp_bvh_leaf;

// The boxes of a node's children. Unused ones lie at infinity.
typedef struct {
  float low[3][TP_BVH_FAN], high[3][TP_BVH_FAN];
  int first_child;
  bool has_leaves;  // or else nodes
} tp_bvh_node;

// A zeroed index is empty.
typedef struct {
  int count;  // of points
  int node_count, leaf_count;
  const tp_bvh_node *nodes;
  const tp_bvh_leaf *leaves;
  int root;
} tp_point_bvh;

typedef struct {
  float distance;
  tp_vec3 point;
} tp_neighbour;

// Gauss-Newton terms with respect to a query's position.
typedef struct {
  float cost;
  tp_vec3 gradient;
  tp_vec3 hessian[3];
  float nearest;
} tp_push;

// Every leaf has a point 0.
TP_INLINE tp_vec3 tp_bvh_point(const tp_bvh_leaf *leaf, int k) {
  return tp_vec(leaf->x[k], leaf->y[k], leaf->z[k]);
}

// The squared distance to each child's box.
TP_INLINE void tp_bvh_box_gaps(const tp_bvh_node *node, tp_vec3 query, float *squared) {
  TP_LANES
  for (int k = 0; k < TP_BVH_FAN; ++k) {
    const float x = query.x - tp_clamp(query.x, node->low[0][k], node->high[0][k]);
    const float y = query.y - tp_clamp(query.y, node->low[1][k], node->high[1][k]);
    const float z = query.z - tp_clamp(query.z, node->low[2][k], node->high[2][k]);
    squared[k] = x * x + y * y + z * z;
  }
}

// Floats that are not negative order as their bits do. So with a number below 16 in the lowest
// ones, a minimum of integers, which vectorises, finds both the least gap and whose it is.
TP_INLINE int32_t tp_bvh_key(float squared, int number) {
  int32_t bits;
  memcpy(&bits, &squared, sizeof bits);
  return (bits & -TP_BVH_LEAF) | number;
}

TP_INLINE float tp_bvh_gap_of(int32_t key) {
  float squared;
  memcpy(&squared, &key, sizeof squared);
  return squared;
}

TP_INLINE float tp_bvh_point_gap(const tp_bvh_leaf *leaf, int k, tp_vec3 query) {
  const float x = query.x - leaf->x[k];
  const float y = query.y - leaf->y[k];
  const float z = query.z - leaf->z[k];
  return x * x + y * y + z * z;
}

// The key of the nearest point of some leaves, whose number is its leaf's place in the list.
TP_INLINE int32_t tp_bvh_nearest_of(const tp_point_bvh *index, const int *leaves, tp_vec3 query) {
  int32_t least[TP_BVH_LEAF];
  for (int k = 0; k < TP_BVH_LEAF; ++k) least[k] = INT32_MAX;
  for (int i = 0; leaves[i] >= 0; ++i) {  // given a count, GCC jams two turns into scalar code
    const tp_bvh_leaf *leaf = &index->leaves[leaves[i]];
    TP_LANES
    for (int k = 0; k < TP_BVH_LEAF; ++k) {
      const int32_t key = tp_bvh_key(tp_bvh_point_gap(leaf, k, query), i);
      least[k] = key < least[k] ? key : least[k];
    }
  }
  int32_t key = INT32_MAX;
  TP_LANES_LEAST(key)
  for (int k = 0; k < TP_BVH_LEAF; ++k) key = least[k] < key ? least[k] : key;
  return key;
}

// The nodes still to visit, each with its squared distance.
typedef struct {
  int size;
  int ids[TP_BVH_STACK + 1];
  float gaps[TP_BVH_STACK + 1];
} tp_bvh_stack;

// Stacks the children nearer than the squared `bound`, the nearest on top.
TP_INLINE void tp_bvh_descend(const tp_bvh_node *node, tp_vec3 query, float bound,
                              tp_bvh_stack *stack) {
  float gaps[TP_BVH_FAN];
  tp_bvh_box_gaps(node, query, gaps);
  int32_t least = INT32_MAX;
  TP_LANES_LEAST(least)
  for (int k = 0; k < TP_BVH_FAN; ++k) {
    const int32_t key = tp_bvh_key(gaps[k], k);
    least = key < least ? key : least;
  }
  const int nearest = least & (TP_BVH_FAN - 1);
  int size = stack->size;
  for (int step = 1; step <= TP_BVH_FAN; ++step) {
    // Children lie along a curve, so those whose numbers differ least are likely to be nearest.
    const int k = nearest ^ (TP_BVH_FAN - step);
    stack->ids[size] = node->first_child + k;
    stack->gaps[size] = gaps[k];
    size += gaps[k] < bound;
  }
  stack->size = size;
}

TP_INLINE void tp_bvh_prune(float bound, tp_bvh_stack *stack) {
  int size = 0;
  for (int i = 0; i < stack->size; ++i) {
    stack->ids[size] = stack->ids[i];
    stack->gaps[size] = stack->gaps[i];
    size += stack->gaps[i] < bound;
  }
  stack->size = size;
}

TP_INLINE void tp_bvh_start(const tp_point_bvh *index, tp_bvh_stack *stack) {
  stack->size = index->count > 0;
  stack->ids[0] = index->root;
  stack->gaps[0] = 0;
}

// Lists the leaves of the next node that has any whose box is nearer than the squared `bound`, and
// then -1. False at the end. Taking them together spares most of a search's mispredicted branches.
TP_INLINE bool tp_bvh_next(const tp_point_bvh *index, tp_vec3 query, float bound,
                           tp_bvh_stack *stack, int leaves[TP_BVH_FAN + 1]) {
  while (stack->size > 0) {
    const int top = --stack->size;

    const tp_bvh_node *node = &index->nodes[stack->ids[top]];
    if (!node->has_leaves) {
      tp_bvh_descend(node, query, bound, stack);
      continue;
    }
    float gaps[TP_BVH_FAN];
    tp_bvh_box_gaps(node, query, gaps);
    int count = 0;
    for (int k = 0; k < TP_BVH_FAN; ++k) {
      leaves[count] = node->first_child + k;
      count += gaps[k] < bound;
    }
    leaves[count] = -1;
    if (count > 0) return true;
  }
  return false;
}

// Where nothing is nearer than `limit`, which may be infinite, the distance is `limit` and the
// point is the query. A tight limit is much faster.
TP_INLINE tp_neighbour tp_bvh_nearest(const tp_point_bvh *index, tp_vec3 query, float limit) {
  float bound = tp_min(limit * limit, TP_BVH_FAR * TP_BVH_FAR);
  int best = -1;
  tp_bvh_stack stack;
  tp_bvh_start(index, &stack);
  int leaves[TP_BVH_FAN + 1];
  while (tp_bvh_next(index, query, bound, &stack, leaves)) {
    const int32_t key = tp_bvh_nearest_of(index, leaves, query);
    best = tp_bvh_gap_of(key) < bound ? leaves[key & (TP_BVH_FAN - 1)] : best;
    bound = tp_min(tp_bvh_gap_of(key), bound);
    tp_bvh_prune(bound, &stack);
  }
  tp_neighbour found = {limit, query};
  if (best < 0) return found;
  int32_t least = INT32_MAX;
  TP_LANES_LEAST(least)
  for (int k = 0; k < TP_BVH_LEAF; ++k) {
    const int32_t key = tp_bvh_key(tp_bvh_point_gap(&index->leaves[best], k, query), k);
    least = key < least ? key : least;
  }
  found.point = tp_bvh_point(&index->leaves[best], least & (TP_BVH_LEAF - 1));
  found.distance = tp_min(tp_distance(found.point, query), limit);
  return found;
}

// Running sums of a push, one for each lane of a vector. A GPU's thread has no vectors.
#ifdef __CUDA_ARCH__
enum { TP_PUSH_LANES = 1 };
#else
enum { TP_PUSH_LANES = 8 };
#endif
enum { TP_PUSH_TERMS = 10 };
typedef struct {
  float terms[TP_PUSH_TERMS][TP_PUSH_LANES];  // cost; x, y, z; xx, xy, xz, yy, yz, zz
  float nearest[TP_PUSH_LANES];
} tp_push_sums;

TP_INLINE void tp_push_leaf(const tp_bvh_leaf *leaf, tp_vec3 query, float reach,
                            tp_push_sums *sums) {
  for (int first = 0; first < TP_BVH_LEAF; first += TP_PUSH_LANES) {
    TP_LANES
    for (int k = 0; k < TP_PUSH_LANES; ++k) {
      const float dx = query.x - leaf->x[first + k];
      const float dy = query.y - leaf->y[first + k];
      const float dz = query.z - leaf->z[first + k];
      const float distance = sqrtf(dx * dx + dy * dy + dz * dz);
      const float depth = 0.5F * (reach - distance + fabsf(reach - distance));  // never negative
      const float residual = depth * depth;
      const float scale = depth / (distance + 1e-12F);
      const float x = dx * scale;
      const float y = dy * scale;
      const float z = dz * scale;
      sums->terms[0][k] += residual * residual;
      sums->terms[1][k] += residual * x;
      sums->terms[2][k] += residual * y;
      sums->terms[3][k] += residual * z;
      sums->terms[4][k] += x * x;
      sums->terms[5][k] += x * y;
      sums->terms[6][k] += x * z;
      sums->terms[7][k] += y * y;
      sums->terms[8][k] += y * z;
      sums->terms[9][k] += z * z;
      sums->nearest[k] = tp_min(distance, sums->nearest[k]);
    }
  }
}

// Adds the terms of the residual e^2 of every point within reach, where e = reach - distance and n
// is the unit vector from the point to the query: e^4 / 2 to the cost, -2 e^3 n to the gradient and
// 4 e^2 n n^T to the Hessian. Those points alone lower `nearest`.
TP_CALLED void tp_bvh_push(const tp_point_bvh *index, tp_vec3 query, float reach, tp_push *push) {
  tp_bvh_stack stack;
  tp_bvh_start(index, &stack);
  int leaves[TP_BVH_FAN + 1];
  if (!tp_bvh_next(index, query, reach * reach, &stack, leaves)) return;

  tp_push_sums sums = {{{0}}, {0}};
  for (int k = 0; k < TP_PUSH_LANES; ++k) sums.nearest[k] = reach;
  do {
    for (int i = 0; leaves[i] >= 0; ++i)
      tp_push_leaf(&index->leaves[leaves[i]], query, reach, &sums);
  } while (tp_bvh_next(index, query, reach * reach, &stack, leaves));

  float total[TP_PUSH_TERMS] = {0};
  float nearest = reach;
  for (int k = 0; k < TP_PUSH_LANES; ++k) {
    for (int term = 0; term < TP_PUSH_TERMS; ++term) total[term] += sums.terms[term][k];
    nearest = tp_min(sums.nearest[k], nearest);
  }
  push->cost += total[0] / 2;
  push->gradient = tp_along(push->gradient, tp_vec(total[1], total[2], total[3]), -2);
  push->hessian[0] = tp_along(push->hessian[0], tp_vec(total[4], total[5], total[6]), 4);
  push->hessian[1] = tp_along(push->hessian[1], tp_vec(total[5], total[7], total[8]), 4);
  push->hessian[2] = tp_along(push->hessian[2], tp_vec(total[6], total[8], total[9]), 4);
  if (nearest < reach) push->nearest = tp_min(nearest, push->nearest);
}

#endif
