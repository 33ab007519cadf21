// Finding the points of a scan that are of nothing. Those are turned to NaN, and counted.
#ifndef INFER_PERCEPTION_FILTER_H_
#define INFER_PERCEPTION_FILTER_H_

#include "core/robot/arm.h"
#include "core/sensor/cloud.h"

// Whether an image's points, rows of `width`, are still in its camera's optical frame.
bool tp_is_in_optical_frame(const tp_cloud *image, int width);
// Pixels of such an image that hang between a nearer and a much farther surface, and belong to
// neither. A wire is nearer than both its neighbours, so it stays.
tp_status tp_drop_flying_pixels(tp_cloud *image, int width, int *count, tp_error *error);
// For points in no order, all finite: lone ones within reach, near densely sampled surfaces, that
// line up with no others as a wire's or a surface's do.
tp_status tp_drop_strays(tp_cloud *cloud, float reach, int threads, int *count, tp_error *error);
// Moves the points that lie on the robot to the end, and returns how many others there are.
int tp_partition_body(tp_vec3 *points, int count, const tp_arm *arm, const float *config);

#endif
