#include "host/vision/mapped_view.h"

#include <stdlib.h>

#include "core/sensor/cloud.h"

// The returns stand in one array: the solids, then the far ones, drawn in to the range, and at its
// end those of the arm and of intruders, which hide nothing.
tp_status tp_view_of_frame(const tp_placed_frame *frame, tp_mapped_view *view, tp_error *error) {
  const float range = frame->camera->range;
  const int pixels = frame->returns.count;
  tp_vec3 *points = malloc(sizeof *points * pixels);
  *view = (tp_mapped_view){.solids = {points, .deviation = tp_frame_deviation(frame, range)}};
  if (!points) return TP_NO_MEMORY(error);
  int count = 0, passing = 0;
  for (int i = 0; i < pixels; i++) {
    if (frame->depths[i] == 0 || frame->depths[i] >= range) continue;
    const bool passes = frame->intrudes[i] || tp_frame_shows_arm(frame, i);
    points[passes ? pixels - ++passing : count++] = frame->returns.points[i];
  }
  view->solids.count = count;
  for (int i = 0; i < pixels; i++) {
    if (frame->depths[i] >= range)
      points[count++] =
          tp_lerp(frame->pose.origin, frame->returns.points[i], range / frame->depths[i]);
  }
  view->rays = (tp_view_returns){.points = points,
                                 count,
                                 .on_robot = points + pixels - passing,
                                 passing,
                                 frame->pose,
                                 .aimed = true,
                                 {frame->lens.fx, frame->lens.fy},
                                 {frame->lens.cx, frame->lens.cy},
                                 range,
                                 .has_near_limit = true};
  return tp_cloud_give_view(&view->solids, frame->pose.origin, error);
}

void tp_mapped_view_free(tp_mapped_view *view) {
  tp_cloud_free(&view->solids);
}
