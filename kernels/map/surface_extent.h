// Where a surface goes on after a view's edge has cut it. It hides what lies behind it there too.
//
// Each half plane about the middle of the view meets the cut surface in a line, which is continued.
#ifndef KERNELS_MAP_SURFACE_EXTENT_H_
#define KERNELS_MAP_SURFACE_EXTENT_H_

#include "core/math/vec3.h"

enum { TP_EXTENT_SECTORS = 96 };

// In a half plane's own x, from the axis, and y, along it.
typedef struct {
  float along[2], back[2];  // unit vectors along the line, outwards, and away from the camera
  float end, face;          // it hides the points p with along . p < end and back . p > face
} tp_continued_line;

typedef struct {
  tp_frame axis;  // z leaves the camera through the middle of the view
  bool any;
  tp_continued_line lines[TP_EXTENT_SECTORS];  // zeroed where nothing is cut
} tp_surface_extent;

// It grows with the angle, from 0 to 4, by between a half and 1 a radian.
TP_INLINE float tp_diamond_angle(float x, float y) {
  const float share = y / tp_max(fabsf(x) + fabsf(y), 1e-20F);
  return x < 0 ? 2 - share : share + (share < 0 ? 4.0F : 0.0F);
}

// With a radius of 0 the answer is exact.
TP_INLINE bool tp_surface_extent_may_hide(const tp_surface_extent *extent, tp_vec3 centre,
                                          float radius) {
  if (!extent->any) return false;
  const tp_vec3 at = tp_untransform(&extent->axis, centre);
  const float x = sqrtf(at.x * at.x + at.y * at.y), per_angle = TP_EXTENT_SECTORS / 4.0F;
  const float angle = tp_diamond_angle(at.x, at.y) + 4;
  const float spread = radius < x ? radius / x * TP_PI / 2 : 2;
  for (int k = (int)((angle - spread) * per_angle); k <= (int)((angle + spread) * per_angle); k++) {
    const tp_continued_line *line = &extent->lines[k % TP_EXTENT_SECTORS];
    if (line->face > 0 && line->back[0] * x + line->back[1] * at.z > line->face - radius &&
        line->along[0] * x + line->along[1] * at.z < line->end + radius)
      return true;
  }
  return false;
}

#endif
