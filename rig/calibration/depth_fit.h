// A depth camera's pose, from its frames at a calibration's stops. One that rides on the arm is
// fitted to a flat surface, which must come out the same from every stop. A fixed one is fitted to
// the arm itself, and to a level floor if it sees one.
#ifndef RIG_CALIBRATION_DEPTH_FIT_H_
#define RIG_CALIBRATION_DEPTH_FIT_H_

#include "host/vision/placed_frame.h"
#include "rig/calibration/hand_eye.h"

// frames: [TP_CALIBRATION_POSES], which are not placed. The model's other frames have been fitted.
tp_status tp_fit_depth_camera(const tp_arm *arm, const tp_calibration_pose *stops,
                              const tp_placed_frame *frames, const tp_rig_calibration *model,
                              float floor, tp_camera_pose *pose, tp_error *error);

#endif
