// A rig's depth cameras, each behind the one interface.
#ifndef DRIVERS_DEPTH_CAMERAS_H_
#define DRIVERS_DEPTH_CAMERAS_H_

#include "core/robot/rig_config.h"
#include "core/util/clock.h"

// Opens all of them into the zeroed `cameras` [the rig's count]. Close them even if this fails.
tp_status tp_depth_cameras_open(const tp_rig *rig, tp_clock clock, tp_depth_camera *cameras,
                                tp_error *error);
// cameras: [TP_MAX_DEPTH_CAMERAS], which are left zeroed.
void tp_depth_cameras_close(tp_depth_camera *cameras);

// The shipped drivers. Close the camera even if these fail.
tp_status tp_depth_stream_open(const tp_address *address, tp_clock clock, tp_depth_camera *camera,
                               tp_error *error);
// `context` is an rs2_context to find the device in, or NULL for the machine's own devices.
tp_status tp_realsense_open(const tp_rig_depth_camera *settings, void *context,
                            tp_depth_camera *camera, tp_error *error);

#endif
