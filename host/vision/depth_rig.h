// A rig's depth cameras as the controller meets them: the newest frame of each, placed.
#ifndef HOST_VISION_DEPTH_RIG_H_
#define HOST_VISION_DEPTH_RIG_H_

#include "host/safety/rig_calibration.h"
#include "host/safety/safety_monitor.h"
#include "host/vision/placed_frame.h"
#include "host/vision/pose_history.h"

// Its fields are for reading. It must not move.
typedef struct {
  const tp_rig *rig;
  const tp_depth_camera *cameras;
  tp_safety_monitor *guard;
  tp_camera_pose poses[TP_MAX_DEPTH_CAMERAS];
  tp_driver inner;
  bool lends_look;  // its driver's `look` is by one of these cameras

  tp_pose_history history;
  double noted_at;  // the time of the latest pose
  tp_placed_frame frames[TP_MAX_DEPTH_CAMERAS];
  bool is_new[TP_MAX_DEPTH_CAMERAS];  // since the renewal before
} tp_depth_rig;

// `cameras` are the rig's, and open. They, the rig and the guard must outlive it.
tp_status tp_depth_rig_open(const tp_rig *rig, const tp_depth_camera *cameras,
                            const tp_rig_calibration *model, tp_safety_monitor *guard,
                            tp_depth_rig **vision, tp_error *error);
// Takes NULL too.
void tp_depth_rig_close(tp_depth_rig *vision);

// The guard's driver, whose readings it now follows. Unless it has a `look` of its own, it
// gets one by the first camera that rides on the arm, for use at rest.
tp_driver tp_depth_rig_driver(tp_depth_rig *vision);

// Takes what frames have come, and fails with TP_DEVICE if a camera's newest is stale. For an arm
// `at_rest` it waits until each camera has given one from after this call began.
tp_status tp_depth_rig_renew(tp_depth_rig *vision, bool at_rest, tp_error *error);
// Waits for one camera's next frame, from after this call began, and does not place it.
tp_status tp_await_frame(const tp_rig *rig, const tp_depth_camera *cameras, int number,
                         tp_clock clock, tp_placed_frame *frame, tp_error *error);

// Of all that the cameras add to the map. m
float tp_depth_rig_deviation(const tp_depth_rig *vision);
// These take NULL too. The frame behind its driver's latest `look`, or NULL if it lends none; and
// the near limit of that camera, or 0.
const tp_placed_frame *tp_depth_rig_looked_frame(const tp_depth_rig *vision);
float tp_depth_rig_near_limit(const tp_depth_rig *vision);

#endif
