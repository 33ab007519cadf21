// An exact nearest-neighbour index, for C and CUDA alike: a tree of boxes over points sorted along
// a space-filling curve. infer/index_build.h makes one.
#ifndef KERNELS_INDEX_H_
#define KERNELS_INDEX_H_

#include "kernels/team.h"

enum {
  TP_INDEX_FAN = 8,
  TP_INDEX_LEAF = 16,
  TP_INDEX_STACK = 64,  // enough for the nine levels that an int's worth of points needs
};

// Where the unused points of the last leaf lie. Its square is still finite.
#define TP_INDEX_FAR 1e18F

typedef struct {
  float x[TP_INDEX_LEAF], y[TP_INDEX_LEAF], z[TP_INDEX_LEAF];
} tp_index_leaf;

// The boxes of a node's children. Unused ones lie at infinity.
typedef struct {
  float low[3][TP_INDEX_FAN], high[3][TP_INDEX_FAN];
  int first_child;  // leaves are numbered after the nodes
} tp_index_node;

// A zeroed index is empty.
typedef struct {
  int count;  // of points
  int node_count, leaf_count;
  const tp_index_node *nodes;  // the root is first
  const tp_index_leaf *leaves;
} tp_index;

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

// The points in the index's own order, from 0 to count - 1.
TP_INLINE tp_vec3 tp_index_point(const tp_index *index, int i) {
  const tp_index_leaf *leaf = &index->leaves[i / TP_INDEX_LEAF];
  const int k = i % TP_INDEX_LEAF;
  return tp_vec(leaf->x[k], leaf->y[k], leaf->z[k]);
}

// The squared distance to each child's box.
TP_INLINE void tp_index_box_gaps(const tp_index_node *node, tp_vec3 query, float *squared) {
  TP_LANES
  for (int k = 0; k < TP_INDEX_FAN; ++k) {
    const float x = query.x - tp_clamp(query.x, node->low[0][k], node->high[0][k]);
    const float y = query.y - tp_clamp(query.y, node->low[1][k], node->high[1][k]);
    const float z = query.z - tp_clamp(query.z, node->low[2][k], node->high[2][k]);
    squared[k] = x * x + y * y + z * z;
  }
}

// The squared distance to each of a leaf's points. Returns the least.
TP_INLINE float tp_index_point_gaps(const tp_index_leaf *leaf, tp_vec3 query, float *squared) {
  TP_LANES
  for (int k = 0; k < TP_INDEX_LEAF; ++k) {
    const float x = query.x - leaf->x[k];
    const float y = query.y - leaf->y[k];
    const float z = query.z - leaf->z[k];
    squared[k] = x * x + y * y + z * z;
  }
  float least[4];
  TP_LANES
  for (int k = 0; k < 4; ++k) {
    least[k] = tp_min(tp_min(squared[k], squared[k + 4]), tp_min(squared[k + 8], squared[k + 12]));
  }
  return tp_min(tp_min(least[0], least[1]), tp_min(least[2], least[3]));
}

// The nodes and leaves still to visit, each with its squared distance.
typedef struct {
  int size;
  int ids[TP_INDEX_STACK + 1];
  float gaps[TP_INDEX_STACK + 1];
} tp_index_stack;

// Stacks the children nearer than the squared `bound`, the nearest on top.
TP_INLINE void tp_index_descend(const tp_index_node *node, tp_vec3 query, float bound,
                                tp_index_stack *stack) {
  float gaps[TP_INDEX_FAN];
  tp_index_box_gaps(node, query, gaps);
  int size = stack->size;
  int nearest = size;
  float least = bound;
  for (int k = 0; k < TP_INDEX_FAN; ++k) {
    stack->ids[size] = node->first_child + k;
    stack->gaps[size] = gaps[k];
    nearest = gaps[k] < least ? size : nearest;
    least = tp_min(gaps[k], least);
    size += gaps[k] < bound;
  }
  if (size == stack->size) return;
  const int id = stack->ids[nearest];
  stack->ids[nearest] = stack->ids[size - 1];
  stack->gaps[nearest] = stack->gaps[size - 1];
  stack->ids[size - 1] = id;
  stack->gaps[size - 1] = least;
  stack->size = size;
}

TP_INLINE void tp_index_start(const tp_index *index, tp_index_stack *stack) {
  stack->size = index->count > 0;
  stack->ids[0] = 0;
  stack->gaps[0] = 0;
}

// The next leaf whose box is nearer than the squared `bound`, or -1.
TP_INLINE int tp_index_next(const tp_index *index, tp_vec3 query, float bound,
                            tp_index_stack *stack) {
  while (stack->size > 0) {
    const int top = --stack->size;
    if (stack->gaps[top] >= bound) continue;
    const int id = stack->ids[top];
    if (id >= index->node_count) return id - index->node_count;
    tp_index_descend(&index->nodes[id], query, bound, stack);
  }
  return -1;
}

// Where nothing is nearer than `limit`, which may be infinite, the distance is `limit` and the
// point is the query. A tight limit is much faster.
TP_INLINE tp_neighbour tp_index_nearest(const tp_index *index, tp_vec3 query, float limit) {
  float bound = tp_min(limit * limit, TP_INDEX_FAR * TP_INDEX_FAR);
  float gaps[TP_INDEX_LEAF];
  int best = -1;
  tp_index_stack stack;
  tp_index_start(index, &stack);
  for (int leaf; (leaf = tp_index_next(index, query, bound, &stack)) >= 0;) {
    const float least = tp_index_point_gaps(&index->leaves[leaf], query, gaps);
    best = least < bound ? leaf : best;
    bound = tp_min(least, bound);
  }
  tp_neighbour found = {limit, query};
  if (best < 0) return found;
  const float least = tp_index_point_gaps(&index->leaves[best], query, gaps);
  int k = 0;
  while (k < TP_INDEX_LEAF - 1 && gaps[k] > least) ++k;
  found.distance = tp_min(sqrtf(least), limit);
  found.point = tp_index_point(index, best * TP_INDEX_LEAF + k);
  return found;
}

// Running sums of a push, a lane apiece.
enum { TP_PUSH_LANES = 8, TP_PUSH_TERMS = 10 };
typedef struct {
  float terms[TP_PUSH_TERMS][TP_PUSH_LANES];  // cost; x, y, z; xx, xy, xz, yy, yz, zz
  float nearest[TP_PUSH_LANES];
} tp_push_sums;

TP_INLINE void tp_push_leaf(const tp_index_leaf *leaf, tp_vec3 query, float reach,
                            tp_push_sums *sums) {
  for (int first = 0; first < TP_INDEX_LEAF; first += TP_PUSH_LANES) {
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
TP_INLINE void tp_index_push(const tp_index *index, tp_vec3 query, float reach, tp_push *push) {
  tp_index_stack stack;
  tp_index_start(index, &stack);
  int leaf = tp_index_next(index, query, reach * reach, &stack);
  if (leaf < 0) return;

  tp_push_sums sums = {{{0}}, {0}};
  for (int k = 0; k < TP_PUSH_LANES; ++k) sums.nearest[k] = reach;
  for (; leaf >= 0; leaf = tp_index_next(index, query, reach * reach, &stack)) {
    tp_push_leaf(&index->leaves[leaf], query, reach, &sums);
  }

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
