// Exact distances to triangles, for C and CUDA alike, through the same tree of boxes as the points'
// index. infer/points/point_bvh_build.h makes one.
#ifndef KERNELS_COLLISION_TRIANGLE_BVH_H_
#define KERNELS_COLLISION_TRIANGLE_BVH_H_

#include "kernels/collision/point_bvh.h"

enum { TP_TRIANGLE_LEAF = 8 };

// By axis, then lane. Unused lanes repeat the first triangle.
typedef struct {
  float corner[3][TP_TRIANGLE_LEAF];
  float first[3][TP_TRIANGLE_LEAF], second[3][TP_TRIANGLE_LEAF];  // the sides from that corner
  float normal[3][TP_TRIANGLE_LEAF];                              // unit, or zero for a sliver
} tp_triangle_leaf;

// A zeroed one is empty.
typedef struct {
  tp_point_bvh tree;  // with no leaves of its own
  const tp_triangle_leaf *leaves;
} tp_triangle_bvh;

// From each triangle's nearest point to a query.
typedef struct {
  float x[TP_TRIANGLE_LEAF], y[TP_TRIANGLE_LEAF], z[TP_TRIANGLE_LEAF];
  float squared[TP_TRIANGLE_LEAF];
} tp_triangle_offsets;

TP_INLINE tp_vec3 tp_lane_vector(const float values[3][TP_TRIANGLE_LEAF], int lane) {
  return tp_vec(values[0][lane], values[1][lane], values[2][lane]);
}

// From the side that leaves the origin along `side`.
TP_INLINE tp_vec3 tp_offset_from_side(tp_vec3 side, tp_vec3 point) {
  const float along = tp_dot(point, side) / (tp_dot(side, side) + 1e-30F);
  return tp_along(point, side, -tp_clamp(along, 0, 1));
}

TP_INLINE tp_vec3 tp_choose(bool first, tp_vec3 a, tp_vec3 b) {
  return tp_vec(first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z);
}

TP_INLINE tp_vec3 tp_shorter(tp_vec3 a, tp_vec3 b) {
  return tp_choose(tp_dot(a, a) < tp_dot(b, b), a, b);
}

TP_INLINE void tp_triangle_leaf_offsets(const tp_triangle_leaf *leaf, tp_vec3 query,
                                        tp_triangle_offsets *offsets) {
  TP_INDEPENDENT_LANES
  for (int k = 0; k < TP_TRIANGLE_LEAF; ++k) {
    const tp_vec3 a = tp_lane_vector(leaf->first, k);
    const tp_vec3 b = tp_lane_vector(leaf->second, k);
    const tp_vec3 normal = tp_lane_vector(leaf->normal, k);
    const tp_vec3 point = tp_sub(query, tp_lane_vector(leaf->corner, k));
    const tp_vec3 third = tp_sub(b, a);
    const tp_vec3 beyond = tp_sub(point, a);
    const tp_vec3 from_sides =
        tp_shorter(tp_shorter(tp_offset_from_side(a, point), tp_offset_from_side(b, point)),
                   tp_offset_from_side(third, beyond));
    const float inside =
        tp_min(tp_min(tp_dot(tp_cross(a, point), normal), tp_dot(tp_cross(point, b), normal)),
               tp_dot(tp_cross(third, beyond), normal));
    const tp_vec3 offset =
        tp_choose(inside > 0, tp_scale(normal, tp_dot(point, normal)), from_sides);
    offsets->x[k] = offset.x;
    offsets->y[k] = offset.y;
    offsets->z[k] = offset.z;
    offsets->squared[k] = tp_dot(offset, offset);
  }
}

// The nearest point that lies towards each of the six axis directions, which describes a narrow
// place however finely it is tessellated. Those `spread` farther than the nearest may be left out.
enum { TP_CONTACT_SIDES = 6 };
typedef struct {
  tp_vec3 offsets[TP_CONTACT_SIDES];  // from the surface to the query
  float squared[TP_CONTACT_SIDES];    // that of the limit where nothing is nearer
  int nearest;
} tp_triangle_contacts;

TP_INLINE int tp_contact_side(tp_vec3 offset) {
  const tp_vec3 size = tp_vec(fabsf(offset.x), fabsf(offset.y), fabsf(offset.z));
  if (size.x >= size.y && size.x >= size.z) return offset.x < 0;
  return size.y >= size.z ? 2 + (offset.y < 0) : 4 + (offset.z < 0);
}

// Returns the new squared bound.
TP_INLINE float tp_keep_contacts(const tp_triangle_offsets *found, float bound, float spread,
                                 tp_triangle_contacts *contacts) {
  for (int k = 0; k < TP_TRIANGLE_LEAF; ++k) {
    if (!(found->squared[k] < bound)) continue;
    const tp_vec3 offset = tp_vec(found->x[k], found->y[k], found->z[k]);
    const int side = tp_contact_side(offset);
    if (found->squared[k] >= contacts->squared[side]) continue;
    contacts->squared[side] = found->squared[k];
    contacts->offsets[side] = offset;
    if (found->squared[k] > contacts->squared[contacts->nearest]) continue;
    contacts->nearest = side;
    const float farthest = sqrtf(found->squared[k]) + spread;
    bound = tp_min(bound, farthest * farthest);
  }
  return bound;
}

// False if no triangle is nearer than `limit`, which may be infinite.
TP_INLINE bool tp_triangle_contacts_of(const tp_triangle_bvh *bvh, tp_vec3 query, float limit,
                                       float spread, tp_triangle_contacts *contacts) {
  const float far = tp_min(limit * limit, TP_BVH_FAR * TP_BVH_FAR);
  float bound = far;
  contacts->nearest = 0;
  for (int side = 0; side < TP_CONTACT_SIDES; ++side) contacts->squared[side] = far;
  tp_bvh_stack stack;
  tp_bvh_start(&bvh->tree, &stack);
  int leaves[TP_BVH_FAN + 1];
  while (tp_bvh_next(&bvh->tree, query, bound, &stack, leaves)) {
    for (int i = 0; leaves[i] >= 0; ++i) {
      tp_triangle_offsets found;
      tp_triangle_leaf_offsets(&bvh->leaves[leaves[i]], query, &found);
      bound = tp_keep_contacts(&found, bound, spread, contacts);
    }
    tp_bvh_prune(bound, &stack);
  }
  return contacts->squared[contacts->nearest] < far;
}

// As tp_bvh_nearest.
TP_INLINE tp_neighbour tp_triangle_nearest(const tp_triangle_bvh *bvh, tp_vec3 query, float limit) {
  tp_neighbour found = {limit, query};
  tp_triangle_contacts contacts;
  if (bvh->tree.count == 0 || !tp_triangle_contacts_of(bvh, query, limit, 0, &contacts))
    return found;
  found.distance = tp_min(sqrtf(contacts.squared[contacts.nearest]), limit);
  found.point = tp_sub(query, contacts.offsets[contacts.nearest]);
  return found;
}

// Adds the terms that tp_bvh_push would for `weight` points that lie `distance` away, against
// the unit direction `away`.
TP_INLINE void tp_push_add(tp_vec3 away, float distance, float reach, float weight, tp_push *push) {
  const float depth = reach - distance;
  if (depth <= 0) return;
  const float stiffness = 4 * weight * depth * depth;
  push->cost += stiffness * depth * depth / 8;
  push->gradient = tp_along(push->gradient, away, -stiffness * depth / 2);
  push->hessian[0] = tp_along(push->hessian[0], away, stiffness * away.x);
  push->hessian[1] = tp_along(push->hessian[1], away, stiffness * away.y);
  push->hessian[2] = tp_along(push->hessian[2], away, stiffness * away.z);
  push->nearest = tp_min(push->nearest, distance);
}

// An exact surface pushes as hard as a plane of points 6 mm apart does, 10 mm within reach.
#define TP_SURFACE_POINTS 10.0F
// The cost goes as the fourth power of depth, so a contact this much farther adds about 1%. m
#define TP_CONTACT_SPREAD 0.01F

TP_CALLED void tp_triangle_push(const tp_triangle_bvh *bvh, tp_vec3 query, float reach,
                                tp_push *push) {
  tp_triangle_contacts contacts;
  if (bvh->tree.count == 0 ||
      !tp_triangle_contacts_of(bvh, query, reach, TP_CONTACT_SPREAD, &contacts))
    return;
  for (int side = 0; side < TP_CONTACT_SIDES; ++side) {
    if (contacts.squared[side] >= reach * reach) continue;
    tp_push_add(tp_unit(contacts.offsets[side]), sqrtf(contacts.squared[side]), reach,
                TP_SURFACE_POINTS, push);
  }
}

#endif
