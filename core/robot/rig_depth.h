// The depth cameras of a rig file. docs/rig-cameras.md lists the keys.
#ifndef CORE_ROBOT_RIG_DEPTH_H_
#define CORE_ROBOT_RIG_DEPTH_H_

#include "core/robot/rig_address.h"
#include "core/util/files.h"
#include "threadplan/depth.h"

#define TP_DEPTH_KINDS "realsense stream library supplied"
typedef enum {
  TP_DEPTH_REALSENSE,
  TP_DEPTH_STREAM,
  TP_DEPTH_LIBRARY,
  TP_DEPTH_SUPPLIED
} tp_depth_kind;
#define TP_MOUNTS "tip flange base"
typedef enum { TP_MOUNT_TIP, TP_MOUNT_FLANGE, TP_MOUNT_BASE } tp_mount;

typedef struct {
  tp_frame frame;  // optical, in that of its mount
  // Deviations in m and rad, with those of the mount's sensed pose. NaN until it is calibrated.
  float position_error, angle_error;
} tp_camera_pose;

typedef struct {
  tp_depth_kind kind;
  tp_mount mount;
  tp_camera_pose pose;
  float near;         // m, below which it measures nothing
  float range;        // m, up to which it adds to the map; with 0 it only watches
  float noise;        // 1/m: a depth's deviation is this times its square
  float stale_after;  // s

  tp_address address;          // of a stream
  char library[TP_PATH_SIZE];  // the user's driver, or librealsense
  char argument[TP_ADDRESS_SIZE], serial[TP_ADDRESS_SIZE];
  int width, height, rate;  // of a RealSense
} tp_rig_depth_camera;

// Reads the list into cameras [TP_MAX_DEPTH_CAMERAS], and returns their number.
int tp_rig_read_depth(tp_yaml_node list, const char *file, tp_rig_depth_camera *cameras);

static inline bool tp_needs_calibration(const tp_rig_depth_camera *camera) {
  return isnan(camera->pose.position_error);
}

// Of the farthest returns that it adds to the map, or 0 if it adds none. m
static inline float tp_camera_deviation(const tp_rig_depth_camera *camera,
                                        const tp_camera_pose *pose) {
  const float range = camera->range;
  return range > 0 ? hypotf(hypotf(pose->position_error, pose->angle_error * range),
                            camera->noise * range * range)
                   : 0;
}

#endif
