// The nearest point of an index to a whole circular arc, which may be straight.
#ifndef KERNELS_COLLISION_ARC_NEAREST_H_
#define KERNELS_COLLISION_ARC_NEAREST_H_

#include "core/math/aabb.h"
#include "core/robot/kinematics.h"
#include "kernels/collision/point_bvh.h"

typedef struct {
  tp_vec3 middle, tangent, inward;  // the last is towards its centre, or zero if it is straight
  float curvature, length;
  // Its end from its middle, along `inward` and `tangent`, and how far it has turned there.
  float end_x, end_z, end_sine, end_cosine;
} tp_arc;

TP_INLINE void tp_set_straight_arc(tp_vec3 from, tp_vec3 to, tp_arc *arc) {
  arc->length = tp_distance(from, to);
  arc->middle = tp_lerp(from, to, 0.5F);
  arc->tangent = tp_unit(tp_sub(to, from));
  arc->inward = tp_vec(0, 0, 0);
  arc->curvature = arc->end_x = arc->end_sine = 0;
  arc->end_z = arc->length / 2;
  arc->end_cosine = 1;
}

// Between two fractions of a piece.
TP_INLINE void tp_set_piece_arc(const tp_arm *arm, const tp_pose *pose, int piece, float from,
                                float to, tp_arc *arc) {
  const int s = piece - tp_rigid_pieces(arm);
  if (s < 0 || s >= arm->segment_count) {
    tp_set_straight_arc(tp_pose_point(arm, pose, tp_place_on(piece, from)),
                        tp_pose_point(arm, pose, tp_place_on(piece, to)), arc);
    return;
  }
  const tp_frame *base = &pose->bases[s];
  const tp_vec3 bending = tp_vec(pose->soft[s].x, pose->soft[s].y, 0);
  const float whole = arm->segments[s].length * (1 + pose->soft[s].z), k = tp_norm(bending);
  const tp_frame plane = {tp_rotate(base, tp_unit(bending)), {0, 0, 0}, base->z, base->origin};
  const tp_frame middle = tp_arc_end(k, 0, whole * (from + to) / 2);
  arc->middle = tp_transform(&plane, middle.origin);
  arc->tangent = tp_rotate(&plane, middle.z);
  arc->inward = tp_rotate(&plane, middle.x);
  arc->curvature = k;
  arc->length = whole * (to - from);
  // An arc that coils past itself is its whole circle.
  const tp_frame end = tp_arc_end(k, 0, tp_min(fabsf(arc->length) / 2, TP_PI / tp_max(k, 1e-9F)));
  arc->end_x = end.origin.x;
  arc->end_z = end.origin.z;
  arc->end_sine = end.z.x;
  arc->end_cosine = end.z.z;
}

// The squared distance to a point. The arc is the same on either side of its middle.
TP_INLINE float tp_arc_gap(const tp_arc *arc, tp_vec3 point) {
  const float farthest = 1e6F;  // m, so that a leaf's unused points overflow nothing
  const tp_vec3 offset = tp_sub(point, arc->middle);
  const float across = tp_dot(offset, arc->inward), ahead = tp_dot(offset, arc->tangent);
  const float x = tp_clamp(across, -farthest, farthest), z = tp_min(fabsf(ahead), farthest);
  const tp_vec3 aside =
      tp_along(tp_along(offset, arc->inward, -x), arc->tangent, -copysignf(z, ahead));
  const float inward = 1 - arc->curvature * x, along = arc->curvature * z;
  // The distance from the circle's centre, less its radius, in a form that holds for a line too.
  const float radial =
      (along * z - (1 + inward) * x) / (1 + sqrtf(inward * inward + along * along));
  const float past_x = x - arc->end_x, past_z = z - arc->end_z;
  const bool is_past = past_x * arc->end_sine + past_z * arc->end_cosine > 0;
  return tp_dot(aside, aside) + (is_past ? past_x * past_x + past_z * past_z : radial * radial);
}

// Where the arc is nearest to a point, from 0 to 1.
TP_INLINE float tp_arc_fraction(const tp_arc *arc, tp_vec3 point) {
  const tp_vec3 offset = tp_sub(point, arc->middle);
  const float k = arc->curvature, z = tp_dot(offset, arc->tangent);
  const float along = k > 1e-9F ? atan2f(k * z, 1 - k * tp_dot(offset, arc->inward)) / k : z;
  return fabsf(arc->length) > 0 ? tp_clamp(0.5F + along / arc->length, 0, 1) : 0;
}

TP_INLINE tp_vec3 tp_magnitudes(tp_vec3 a) {
  return tp_vec(fabsf(a.x), fabsf(a.y), fabsf(a.z));
}

TP_INLINE tp_box tp_arc_box(const tp_arc *arc) {
  const float across = arc->end_x / 2;
  const float along = arc->end_cosine < 0 ? 1 / arc->curvature : arc->end_z;
  const tp_vec3 centre = tp_along(arc->middle, arc->inward, across);
  const tp_vec3 half =
      tp_along(tp_scale(tp_magnitudes(arc->inward), across), tp_magnitudes(arc->tangent), along);
  const tp_box box = {tp_sub(centre, half), tp_add(centre, half)};
  return box;
}

// The squared distance from a box to each child's. Returns whether any is under `bound`.
TP_INLINE bool tp_bvh_box_to_boxes(const tp_bvh_node *node, tp_box box, float bound,
                                   float *squared) {
  int near = 0;
  TP_LANES_SUM(near)
  for (int k = 0; k < TP_BVH_FAN; ++k) {
    const float x = tp_max(tp_max(node->low[0][k] - box.high.x, box.low.x - node->high[0][k]), 0);
    const float y = tp_max(tp_max(node->low[1][k] - box.high.y, box.low.y - node->high[1][k]), 0);
    const float z = tp_max(tp_max(node->low[2][k] - box.high.z, box.low.z - node->high[2][k]), 0);
    squared[k] = x * x + y * y + z * z;
    near += squared[k] < bound;
  }
  return near > 0;
}

// Raises those by the distance from the arc itself to the ball round each child.
TP_INLINE void tp_arc_tighten_gaps(const tp_arc *arc, const tp_bvh_node *node, float *squared) {
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_BVH_FAN; ++k) {
    const tp_vec3 low = tp_vec(node->low[0][k], node->low[1][k], node->low[2][k]);
    const tp_vec3 high = tp_vec(node->high[0][k], node->high[1][k], node->high[2][k]);
    const tp_vec3 half = tp_scale(tp_sub(high, low), 0.5F);
    const float radius = 1.0001F * tp_norm(half);  // grown by more than the rounding
    const float gap = tp_max(sqrtf(tp_arc_gap(arc, tp_add(low, half))) - radius, 0);
    squared[k] = tp_max(gap * gap, squared[k]);
  }
}

// The squared distance to a leaf's nearest point, and that point's number, as a key.
TP_INLINE int32_t tp_arc_leaf_key(const tp_arc *arc, const tp_bvh_leaf *leaf) {
  float gaps[TP_BVH_LEAF];
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_BVH_LEAF; ++k) gaps[k] = tp_arc_gap(arc, tp_bvh_point(leaf, k));
  int32_t least = INT32_MAX;
  TP_LANES_LEAST(least)
  for (int k = 0; k < TP_BVH_LEAF; ++k) {
    const int32_t key = tp_bvh_key(gaps[k], k);
    least = key < least ? key : least;
  }
  return least;
}

// Where nothing is nearer than `limit`, the distance is `limit`.
TP_CALLED tp_neighbour tp_arc_nearest(const tp_point_bvh *index, const tp_arc *arc, float limit) {
  tp_neighbour found = {limit, arc->middle};
  const tp_box box = tp_arc_box(arc);
  float bound = limit * limit;
  tp_bvh_stack stack;
  tp_bvh_start(index, &stack);
  while (stack.size > 0) {
    const int top = --stack.size;
    if (!(stack.gaps[top] < bound)) continue;
    const tp_bvh_node *node = &index->nodes[stack.ids[top]];
    float gaps[TP_BVH_FAN];
    if (!tp_bvh_box_to_boxes(node, box, bound, gaps)) continue;
    if (!node->has_leaves) {
      tp_bvh_stack_children(node, gaps, bound, &stack);
      continue;
    }
    tp_arc_tighten_gaps(arc, node, gaps);
    int near[TP_BVH_FAN], count = 0;
    for (int k = 0; k < TP_BVH_FAN; ++k) {
      near[count] = node->first_child + k;
      count += gaps[k] < bound;
    }
    for (int i = 0; i < count; ++i) {
      const int32_t key = tp_arc_leaf_key(arc, &index->leaves[near[i]]);
      if (!(tp_bvh_gap_of(key) < bound)) continue;
      bound = tp_bvh_gap_of(key);
      found.distance = sqrtf(bound);
      found.point = tp_bvh_point(&index->leaves[near[i]], key & (TP_BVH_LEAF - 1));
    }
  }
  return found;
}

#endif
