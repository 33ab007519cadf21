// Finding the points of a scan that are of nothing. Each call turns them to NaN, and counts them.
#ifndef INFER_PERCEPTION_CLEAN_H_
#define INFER_PERCEPTION_CLEAN_H_

#include "infer/world.h"

// Whether an image's points, rows of `width`, are still in its camera's optical frame.
bool tp_is_in_optical_frame(const tp_cloud *image, int width);
// Pixels of such an image that hang between a nearer and a much farther surface, and belong to
// neither. A wire is nearer than both its neighbours, so it stays.
tp_status tp_drop_flying_pixels(tp_cloud *image, int width, int *count, tp_error *error);
// For points in no order, all finite: lone ones within reach, near densely sampled surfaces but
// on none.
tp_status tp_drop_strays(tp_cloud *cloud, const tp_world_settings *settings, int *count,
                         tp_error *error);
int tp_drop_body(tp_cloud *cloud, const tp_arm *arm, const float *config);

#endif
