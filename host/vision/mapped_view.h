// What a depth camera's frame may tell the map.
#ifndef HOST_VISION_MAPPED_VIEW_H_
#define HOST_VISION_MAPPED_VIEW_H_

#include "host/vision/placed_frame.h"
#include "infer/views/range_image_build.h"

// Within the camera's range a frame's errors are covered by the margin, so only there does it add
// solids and free space.
typedef struct {
  tp_cloud solids;  // one view
  tp_view_returns rays;
} tp_mapped_view;

// Free it even if this fails.
tp_status tp_view_of_frame(const tp_placed_frame *frame, tp_mapped_view *view, tp_error *error);
void tp_mapped_view_free(tp_mapped_view *view);

#endif
