// A wall with holes, and the exact distance to it, for C and CUDA alike.
#ifndef CORE_MATH_WALL_H_
#define CORE_MATH_WALL_H_

#include "core/math/vec3.h"

enum { TP_MAX_HOLES = 16 };

// Round where `diameter` is positive, else a rectangle.
typedef struct {
  float y, z;
  float diameter, width, height;
} tp_hole;

// Its foot is at (distance, offset, elevation). It is turned by `yaw`, and its top leans away by
// `lean`.
typedef struct {
  float distance, yaw, thickness;
  float width, height, offset, lean;
  int hole_count;
  tp_hole holes[TP_MAX_HOLES];  // in a drawn scene the first is the target
  float elevation;
} tp_wall;

// The wall fills x from 0 to its thickness in this frame.
TP_INLINE tp_frame tp_wall_frame(const tp_wall *wall) {
  return tp_frame_at(tp_vec(wall->distance, wall->offset, wall->elevation),
                     tp_vec(0, wall->lean, wall->yaw));
}

// The distance to the intersection of two shapes that extend along orthogonal directions.
TP_INLINE float tp_intersection_distance(float a, float b) {
  return a > 0 && b > 0 ? sqrtf(a * a + b * b) : tp_max(a, b);
}

// The distance to the interval from 0 to `size`.
TP_INLINE float tp_interval_distance(float value, float size) {
  return tp_max(-value, value - size);
}

// Within the wall's face, and negative inside the hole.
TP_INLINE float tp_hole_distance(const tp_hole *hole, float y, float z) {
  const float dy = y - hole->y;
  const float dz = z - hole->z;
  if (hole->diameter > 0) return sqrtf(dy * dy + dz * dz) - hole->diameter / 2;
  return tp_intersection_distance(fabsf(dy) - hole->width / 2, fabsf(dz) - hole->height / 2);
}

// Signed, and exact because the holes lie apart and inside the wall.
TP_INLINE float tp_wall_distance(const tp_wall *wall, tp_vec3 point_in_wall_frame) {
  const tp_vec3 p = point_in_wall_frame;
  float in_face = tp_intersection_distance(fabsf(p.y) - wall->width / 2,
                                           tp_interval_distance(p.z, wall->height));
  for (int h = 0; h < wall->hole_count; h++) {
    in_face = tp_max(in_face, -tp_hole_distance(&wall->holes[h], p.y, p.z));
  }
  return tp_intersection_distance(in_face, tp_interval_distance(p.x, wall->thickness));
}

#endif
