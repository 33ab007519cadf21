// Axis-aligned bounds.
#ifndef CORE_MATH_AABB_H_
#define CORE_MATH_AABB_H_

#include "core/math/vec3.h"

typedef struct {
  tp_vec3 low, high;
} tp_box;

TP_INLINE tp_box tp_box_between(tp_vec3 low, tp_vec3 high) {
  const tp_box box = {low, high};
  return box;
}

static inline tp_box tp_box_empty(void) {
  return tp_box_between(tp_vec(INFINITY, INFINITY, INFINITY),
                        tp_vec(-INFINITY, -INFINITY, -INFINITY));
}

static inline tp_box tp_box_join(tp_box a, tp_box b) {
  return tp_box_between(
      tp_vec(tp_min(a.low.x, b.low.x), tp_min(a.low.y, b.low.y), tp_min(a.low.z, b.low.z)),
      tp_vec(tp_max(a.high.x, b.high.x), tp_max(a.high.y, b.high.y), tp_max(a.high.z, b.high.z)));
}

static inline tp_box tp_box_add(tp_box box, tp_vec3 point) {
  return tp_box_join(box, tp_box_between(point, point));
}

static inline tp_box tp_box_around(const tp_vec3 *points, int count) {
  tp_box box = tp_box_empty();
  for (int i = 0; i < count; ++i) box = tp_box_add(box, points[i]);
  return box;
}

static inline tp_vec3 tp_box_size(tp_box box) {
  return tp_sub(box.high, box.low);
}

// The squared distance from a point; 0 inside.
TP_INLINE float tp_box_gap(tp_box box, tp_vec3 point) {
  const tp_vec3 off = tp_vec(point.x - tp_clamp(point.x, box.low.x, box.high.x),
                             point.y - tp_clamp(point.y, box.low.y, box.high.y),
                             point.z - tp_clamp(point.z, box.low.z, box.high.z));
  return tp_dot(off, off);
}

enum { TP_MAX_BOXES = 10 };

// Boxes along the base's axes.
typedef struct {
  int count;
  tp_box boxes[TP_MAX_BOXES];
} tp_boxes;

static inline float tp_box_longest(tp_box box) {
  const tp_vec3 size = tp_box_size(box);
  return tp_max(size.x, tp_max(size.y, size.z));
}

#endif
