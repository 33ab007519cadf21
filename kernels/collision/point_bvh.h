// A nearest-neighbour index, exact to one part in a million, for C and CUDA alike: a tree of boxes
// over points sorted along a space-filling curve. infer/points/point_bvh_build.h makes one.
#ifndef KERNELS_COLLISION_POINT_BVH_H_
#define KERNELS_COLLISION_POINT_BVH_H_

#include <stdint.h>
#include <string.h>

#include "kernels/team.h"

// The first takes half a second to compile, and most files include this one.
#if defined(__AVX__) && !defined(__CUDACC__)
#include <immintrin.h>
#elif defined(__SSE__) && !defined(__CUDACC__)
#include <xmmintrin.h>
#elif defined(__aarch64__) && !defined(__CUDACC__)
#include <arm_neon.h>
#endif

enum {
  TP_BVH_FAN = 8,
  TP_BVH_LEAF = 16,
  TP_BVH_LOOSE_LEVELS = 8,  // above these, nodes are full
  // Enough for those, and the eleven more that an int's worth of points could need.
  TP_BVH_STACK = (TP_BVH_FAN - 1) * (TP_BVH_LOOSE_LEVELS + 11) + 1,
  // The most leaves, or nodes of one level, that are listed at once. With far fewer such nodes, a
  // search for the nearest point gains by narrowing its bound first.
  TP_BVH_GATHERED = 128,
  TP_BVH_TIGHT = 24,
#ifdef __CUDA_ARCH__
  TP_BVH_LIST = TP_BVH_FAN + 1,
#else
  TP_BVH_LIST = TP_BVH_GATHERED + TP_BVH_FAN + 1,
#endif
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

// Lowers the squared `bound` to the nearest point of some leaves, if that is nearer, and makes its
// leaf the `best`. The list ends with -1. Returns how many it took, since a key can number only 16.
TP_INLINE int tp_bvh_narrow(const tp_point_bvh *index, const int *leaves, tp_vec3 query,
                            float *bound, int *best) {
  int32_t least[TP_BVH_LEAF];
  for (int k = 0; k < TP_BVH_LEAF; ++k) least[k] = INT32_MAX;
  int i = 0;
  // Given a count, GCC jams two turns into scalar code.
  for (; leaves[i] >= 0 && i < TP_BVH_LEAF; ++i) {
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
  *best = tp_bvh_gap_of(key) < *bound ? leaves[key & (TP_BVH_LEAF - 1)] : *best;
  *bound = tp_min(tp_bvh_gap_of(key), *bound);
  return i;
}

// The nodes still to visit, each with its squared distance.
typedef struct {
  int size;
  int ids[TP_BVH_STACK + 1];
  float gaps[TP_BVH_STACK + 1];
} tp_bvh_stack;

// Stacks the children whose squared `gaps` are under `bound`, the nearest on top.
TP_INLINE void tp_bvh_stack_children(const tp_bvh_node *node, const float *gaps, float bound,
                                     tp_bvh_stack *stack) {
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
    const tp_bvh_node *node = &index->nodes[stack->ids[--stack->size]];
    float gaps[TP_BVH_FAN];
    tp_bvh_box_gaps(node, query, gaps);
    if (!node->has_leaves) {
      tp_bvh_stack_children(node, gaps, bound, stack);
      continue;
    }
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

#ifndef __CUDA_ARCH__
// A bit for each child whose box is nearer than the squared `bound`.
TP_INLINE int tp_bvh_children_within(const tp_bvh_node *node, tp_vec3 query, float bound) {
  float gaps[TP_BVH_FAN];
  tp_bvh_box_gaps(node, query, gaps);
#if defined(__AVX__) && !defined(__CUDACC__)
  return _mm256_movemask_ps(
      _mm256_cmp_ps(_mm256_loadu_ps(gaps), _mm256_set1_ps(bound), _CMP_LT_OQ));
#elif defined(__SSE__) && !defined(__CUDACC__)
  return _mm_movemask_ps(_mm_cmplt_ps(_mm_loadu_ps(gaps), _mm_set1_ps(bound))) |
         _mm_movemask_ps(_mm_cmplt_ps(_mm_loadu_ps(gaps + 4), _mm_set1_ps(bound))) << 4;
#elif defined(__aarch64__) && !defined(__CUDACC__)
  const uint32x4_t bits = {1, 2, 4, 8};
  const uint32x4_t low = vcltq_f32(vld1q_f32(gaps), vdupq_n_f32(bound)) & bits;
  const uint32x4_t high = vcltq_f32(vld1q_f32(gaps + 4), vdupq_n_f32(bound)) & bits;
  return (int)vaddvq_u32(low | high << 4);
#else
  int mask = 0;
  for (int k = 0; k < TP_BVH_FAN; ++k) mask |= (gaps[k] < bound) << k;
  return mask;
#endif
}

// Appends the children that a mask names. The list has room for all eight.
TP_INLINE int tp_bvh_list_children(int first, int mask, int *list) {
#if defined(__AVX512VL__) && !defined(__CUDACC__)
  const __m256i all =
      _mm256_add_epi32(_mm256_set1_epi32(first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
  _mm256_storeu_si256((__m256i *)list, _mm256_maskz_compress_epi32((__mmask8)mask, all));
  return __builtin_popcount(mask);
#else
  // The places of a mask's bits, and how many they are.
  static const int places[16][4] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                    {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                    {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
  static const uint8_t sizes[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
  const int low = mask & 15, high = mask >> 4, lower = sizes[low];
  int children[2][4];
  for (int k = 0; k < 4; ++k) children[0][k] = first + places[low][k];
  for (int k = 0; k < 4; ++k) children[1][k] = first + 4 + places[high][k];
  memcpy(list, children[0], sizeof children[0]);
  memcpy(list + lower, children[1], sizeof children[1]);
  return lower + sizes[high];
#endif
}
#endif

// Lists every leaf whose box is nearer than the squared `bound`, and then -1. It measures a whole
// level before it lists the next, so that a CPU works on several nodes at once. False if a level
// has more than `most`, and always on a GPU, whose threads have no room for the lists.
TP_INLINE bool tp_bvh_gather(const tp_point_bvh *index, tp_vec3 query, float bound, int most,
                             int leaves[TP_BVH_LIST]) {
#ifdef __CUDA_ARCH__
  return false;
#else
  int nodes[TP_BVH_LIST], firsts[TP_BVH_LIST], masks[TP_BVH_LIST], leaf_count = 0;
  nodes[0] = index->root;
  for (int count = index->count > 0; count > 0;) {
    const int measured = count;
    for (int i = 0; i < measured; ++i) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): it misses the memcpy
      const tp_bvh_node *node = &index->nodes[nodes[i]];
      firsts[i] = node->first_child;
      masks[i] = tp_bvh_children_within(node, query, bound) | (int)node->has_leaves << TP_BVH_FAN;
    }
    count = 0;
    for (int i = 0; i < measured; ++i) {
      const int of_leaves = -(masks[i] >> TP_BVH_FAN);
      const int added = tp_bvh_list_children(firsts[i], masks[i] & 255,
                                             of_leaves ? leaves + leaf_count : nodes + count);
      leaf_count += added & of_leaves;
      count += added & ~of_leaves;
      if (leaf_count > TP_BVH_GATHERED || count > most) return false;
    }
  }
  leaves[leaf_count] = -1;
  return true;
#endif
}

// Narrows the squared `bound` by every leaf that may hold a nearer point, as tp_bvh_narrow does.
// False if those are too many to list.
TP_INLINE bool tp_bvh_narrow_by_levels(const tp_point_bvh *index, tp_vec3 query, int most,
                                       float *bound, int *best) {
  int leaves[TP_BVH_LIST];
  if (!tp_bvh_gather(index, query, *bound, most, leaves)) return false;
  for (const int *next = leaves; *next >= 0;)
    next += tp_bvh_narrow(index, next, query, bound, best);
  return true;
}

// Where nothing is nearer than `limit`, which may be infinite, the distance is `limit` and the
// point is the query. A tight limit is much faster.
TP_INLINE tp_neighbour tp_bvh_nearest(const tp_point_bvh *index, tp_vec3 query, float limit) {
  float bound = tp_min(limit * limit, TP_BVH_FAR * TP_BVH_FAR);
  int best = -1;
  if (isinf(limit) || !tp_bvh_narrow_by_levels(index, query, TP_BVH_TIGHT, &bound, &best)) {
    int leaves[TP_BVH_FAN + 1];
    tp_bvh_stack stack;
    tp_bvh_start(index, &stack);
    for (bool first = true; tp_bvh_next(index, query, bound, &stack, leaves); first = false) {
      tp_bvh_narrow(index, leaves, query, &bound, &best);
      // The first leaves leave a bound that is nearly tight.
      if (first && tp_bvh_narrow_by_levels(index, query, TP_BVH_GATHERED, &bound, &best)) break;
      tp_bvh_prune(bound, &stack);
    }
  }
  tp_neighbour found = {limit, query};
  if (best < 0) return found;
  const tp_bvh_leaf *leaf = &index->leaves[best];
  int32_t least = INT32_MAX;
  TP_LANES_LEAST(least)
  for (int k = 0; k < TP_BVH_LEAF; ++k) {
    const int32_t key = tp_bvh_key(tp_bvh_point_gap(leaf, k, query), k);
    least = key < least ? key : least;
  }
  found.point = tp_bvh_point(leaf, least & (TP_BVH_LEAF - 1));
  found.distance = tp_min(tp_distance(found.point, query), limit);
  return found;
}

// Running sums of a push, one for each lane of a vector. A GPU's thread has no vectors.
#ifdef __CUDA_ARCH__
enum { TP_PUSH_LANES = 1 };
#elif defined(__AVX512F__)
enum { TP_PUSH_LANES = 16 };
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

// Four at a time, which vectorises.
TP_INLINE float tp_sum_lanes(const float *lanes) {
  float sums[4] = {0};
  for (int first = 0; first < TP_PUSH_LANES; first += 4) {
    TP_LANES
    for (int k = 0; k < 4; ++k) sums[k] += first + k < TP_PUSH_LANES ? lanes[first + k] : 0;
  }
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

// Adds the terms of the residual e^2 of every point within reach, where e = reach - distance and n
// is the unit vector from the point to the query: e^4 / 2 to the cost, -2 e^3 n to the gradient and
// 4 e^2 n n^T to the Hessian. Those points alone lower `nearest`.
TP_CALLED void tp_bvh_push(const tp_point_bvh *index, tp_vec3 query, float reach, tp_push *push) {
  tp_bvh_stack stack;
  tp_bvh_start(index, &stack);
  int leaves[TP_BVH_LIST];
  const bool gathered = tp_bvh_gather(index, query, reach * reach, TP_BVH_GATHERED, leaves);
  if (gathered ? leaves[0] < 0 : !tp_bvh_next(index, query, reach * reach, &stack, leaves)) return;

  tp_push_sums sums = {{{0}}, {0}};
  for (int k = 0; k < TP_PUSH_LANES; ++k) sums.nearest[k] = reach;
  do {
    for (int i = 0; leaves[i] >= 0; ++i)
      tp_push_leaf(&index->leaves[leaves[i]], query, reach, &sums);
  } while (!gathered && tp_bvh_next(index, query, reach * reach, &stack, leaves));

  float total[TP_PUSH_TERMS];
  for (int term = 0; term < TP_PUSH_TERMS; ++term) total[term] = tp_sum_lanes(sums.terms[term]);
  float nearest = reach;
  for (int k = 0; k < TP_PUSH_LANES; ++k) nearest = tp_min(sums.nearest[k], nearest);
  push->cost += total[0] / 2;
  push->gradient = tp_along(push->gradient, tp_vec(total[1], total[2], total[3]), -2);
  push->hessian[0] = tp_along(push->hessian[0], tp_vec(total[4], total[5], total[6]), 4);
  push->hessian[1] = tp_along(push->hessian[1], tp_vec(total[5], total[7], total[8]), 4);
  push->hessian[2] = tp_along(push->hessian[2], tp_vec(total[6], total[8], total[9]), 4);
  if (nearest < reach) push->nearest = tp_min(nearest, push->nearest);
}

#endif
