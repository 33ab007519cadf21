// Finding a rig's frames from what it sensed at a calibration's poses.
#ifndef RIG_CALIBRATION_HAND_EYE_H_
#define RIG_CALIBRATION_HAND_EYE_H_

#include "core/sensor/image.h"
#include "host/safety/rig_calibration.h"

// The soft arm is vented at the first poses, and its last segment is bent at the rest.
enum { TP_VENTED_POSES = 32, TP_CALIBRATION_POSES = TP_VENTED_POSES + 12 };

typedef struct {
  float joints[TP_MAX_JOINTS];
  tp_frame reading;  // of the tip sensor, or with none the tip in the base frame
  float position_variance, angle_variance;  // of the single readings, on each axis
  tp_vec3 points[TP_MAX_BACKBONE_POINTS];   // of the backbone, in the mount's frame
  bool sighted;
  float dot[2];  // pixels right of and below the picture's middle
} tp_calibration_pose;

// Whether the picture has one dark dot, wholly inside it.
bool tp_find_dot(const tp_picture *picture, float dot[2]);

// These improve the model's frames and focal length from where they are, and set their errors.
// poses: [TP_CALIBRATION_POSES]
tp_status tp_fit_sensor(const tp_arm *arm, const tp_calibration_pose *poses,
                        tp_rig_calibration *model, tp_error *error);
// It corrects the poses' readings too.
tp_status tp_fit_shape_sensor(const tp_arm *arm, tp_calibration_pose *poses,
                              tp_rig_calibration *model, tp_error *error);
tp_status tp_fit_camera(const tp_calibration_pose *poses, tp_rig_calibration *model,
                        tp_error *error);

// Where the fitted beam ends when no chamber has air, if it points as the `sensed` tip does.
tp_vec3 tp_vented_tip(const tp_rig_calibration *model, const tp_arm *arm, const float *joints,
                      const tp_frame *sensed);

// `frame`, moved and turned by six unknowns.
tp_frame tp_frame_nudged(const tp_frame *frame, const float *unknowns);
// Every fourth pose is at first left out, to measure the errors on.
static inline bool tp_is_test_pose(int pose) {
  return pose % 4 == 3;
}

#endif
