// Finds where the surfaces go on that a view's edge has cut.
#ifndef INFER_WORLD_SURFACE_EXTENT_H_
#define INFER_WORLD_SURFACE_EXTENT_H_

#include "infer/views/range_image.h"
#include "kernels/collision/capsules.h"
#include "kernels/map/surface_extent.h"

typedef struct {
  const tp_range_image *images;  // where one of these takes over, an edge cuts nothing
  int image_count;
  const tp_body *body;  // no surface goes on through the arm,
  float body_room;      // but ends this far short of it
  float floor;
} tp_extent_context;

void tp_surface_extent_find(const tp_extent_context *context, int image, tp_surface_extent *extent);

#endif
