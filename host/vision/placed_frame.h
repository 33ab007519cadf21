// A depth camera's frame in the base frame, with the arm as it stood at that moment.
#ifndef HOST_VISION_PLACED_FRAME_H_
#define HOST_VISION_PLACED_FRAME_H_

#include "core/robot/rig_config.h"
#include "core/sensor/camera_model.h"
#include "kernels/collision/capsules.h"

// Starts zeroed.
typedef struct {
  const tp_rig_depth_camera *camera;
  double time;
  tp_camera_model lens;  // of the pooled image
  float *depths;         // [height, width], 0 with no return
  tp_cloud returns;      // likewise, and NaN with none. In the camera's frame until it is placed
  bool *intrudes;        // likewise: the return is of something that has entered the cell
  int return_count;

  tp_frame pose;
  tp_body body;
  float position_error, angle_error;  // of that pose: m and rad
} tp_placed_frame;

// Replaces the frame with a checked and pooled copy, less its flying pixels and all that is nearer
// than the camera can measure. Fails with TP_DEVICE if it is no image.
tp_status tp_frame_develop(const tp_rig_depth_camera *camera, const tp_depth_frame *raw,
                           tp_placed_frame *frame, tp_error *error);
// What a camera is fixed to, for an arm at `config` [dof] whose tip is sensed at `tip`.
tp_frame tp_camera_mount(const tp_arm *arm, tp_mount mount, const float *config,
                         const tp_frame *tip);
// `mount` is the frame of what the camera is fixed to, and `config` [dof] the arm's.
void tp_frame_place(const tp_arm *arm, const tp_frame *mount, const float *config,
                    const tp_camera_pose *found, tp_placed_frame *frame);
void tp_placed_frame_free(tp_placed_frame *frame);

// The deviation of a return's place across its ray. m
static inline float tp_frame_side_error(const tp_placed_frame *frame, float depth) {
  const float turned = frame->angle_error * depth;
  return sqrtf(frame->position_error * frame->position_error + turned * turned);
}

// And with the camera's noise.
static inline float tp_frame_deviation(const tp_placed_frame *frame, float depth) {
  return hypotf(tp_frame_side_error(frame, depth), frame->camera->noise * depth * depth);
}

// A return's surface lies within `side` of the stretch of its ray from `along` before it to as far
// behind. That is so many deviations, and a pixel. m
typedef struct {
  float side, along;
} tp_doubt;

static inline tp_doubt tp_frame_doubt(const tp_placed_frame *frame, float depth) {
  return (tp_doubt){0.005F + 3 * tp_frame_side_error(frame, depth) + depth / frame->lens.fx,
                    4 * frame->camera->noise * depth * depth};
}

// Points of that stretch, no farther apart than `side`, from the return outward. Returns how many.
enum { TP_MAX_DOUBT_POINTS = 9 };
int tp_doubt_points(const tp_placed_frame *frame, int pixel, tp_doubt doubt,
                    tp_vec3 points[TP_MAX_DOUBT_POINTS]);

// From the body's surface, and negative inside it; or `limit` if that is less.
float tp_body_distance(const tp_body *body, tp_vec3 point, float limit);
// Whether a pixel's return may be of the arm itself, or of its hoses.
bool tp_frame_shows_arm(const tp_placed_frame *frame, int pixel);
// Whether the rays round a point came back from clearly beyond it.
bool tp_frame_sees_through(const tp_placed_frame *frame, tp_vec3 point);

#endif
