#include "infer/points/neighbours.h"

#include "core/util/clones.h"

static int insert(tp_neighbour added, int count, int most, tp_neighbour *found) {
  for (int i = 0; i < count; i++) {
    const tp_vec3 between = tp_sub(found[i].point, added.point);
    if (tp_dot(between, between) < TP_SAME_POINT * TP_SAME_POINT) return count;
  }
  count += count < most;
  int at = count - 1;
  for (; at > 0 && found[at - 1].distance > added.distance; at--) found[at] = found[at - 1];
  found[at] = added;
  return count;
}

// Each turn takes the leaf's nearest point that is left, since most are too far to matter.
static int offer_leaf(const tp_bvh_leaf *leaf, tp_vec3 query, float *bound, int count, int most,
                      tp_neighbour *found) {
  int32_t keys[TP_BVH_LEAF];
  TP_LANES
  for (int k = 0; k < TP_BVH_LEAF; k++) keys[k] = tp_bvh_key(tp_bvh_point_gap(leaf, k, query), k);
  for (int32_t last = tp_bvh_key(TP_SAME_POINT * TP_SAME_POINT, 0);;) {
    int32_t least = INT32_MAX;
    TP_LANES_LEAST(least)
    for (int k = 0; k < TP_BVH_LEAF; k++) {
      const int32_t key = keys[k] > last ? keys[k] : INT32_MAX;
      least = key < least ? key : least;
    }
    if (!(tp_bvh_gap_of(least) < *bound)) return count;
    last = least;
    const tp_vec3 point = tp_bvh_point(leaf, least & (TP_BVH_LEAF - 1));
    count = insert((tp_neighbour){tp_distance(point, query), point}, count, most, found);
    if (count == most) *bound = found[most - 1].distance * found[most - 1].distance;
  }
}

TP_CLONED int tp_nearest_few(const tp_point_bvh *index, tp_vec3 query, float limit, int most,
                             tp_neighbour *found) {
  int count = 0, leaves[TP_BVH_FAN + 1];
  float bound = limit * limit;
  tp_bvh_stack stack;
  tp_bvh_start(index, &stack);
  while (tp_bvh_next(index, query, bound, &stack, leaves)) {
    for (int i = 0; leaves[i] >= 0; i++)
      count = offer_leaf(&index->leaves[leaves[i]], query, &bound, count, most, found);
    tp_bvh_prune(bound, &stack);
  }
  return count;
}
