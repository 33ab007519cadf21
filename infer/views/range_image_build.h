// From the returns of one view to its range images.
#ifndef INFER_VIEWS_RANGE_IMAGE_BUILD_H_
#define INFER_VIEWS_RANGE_IMAGE_BUILD_H_

#include "core/util/status.h"
#include "infer/views/range_image.h"

// A zeroed list is empty.
typedef struct {
  tp_range_image *all;
  int count;
} tp_range_images;

// Everything is in the base frame, and finite.
typedef struct {
  int view;
  const tp_vec3 *points;
  int count;
  const float *half_widths;  // [count], in m, for a virtual view; else NULL
  const tp_vec3 *on_robot;   // further returns, which hide nothing
  int on_robot_count;

  tp_frame camera;  // its origin alone, unless `aimed`
  bool aimed;
  float focal[2];   // of the camera's own grid, in pixels; 0 takes the returns' density
  float centre[2];  // of that grid; only the fraction of a pixel matters
  // Or 0. A live camera's farther returns are drawn in to this depth, where they hide nothing.
  float range;
  // Pixels with no return free nothing, since what they met may be nearer than it can measure.
  bool has_near_limit;
} tp_view_returns;

// Adds one image, or up to six for a sensor that sees all round.
tp_status tp_range_images_add(tp_range_images *images, const tp_view_returns *returns,
                              tp_error *error);
// Takes over one image. If this fails it is freed.
tp_status tp_range_images_take(tp_range_images *images, tp_range_image *image, tp_error *error);
void tp_range_images_free(tp_range_images *images);

#endif
