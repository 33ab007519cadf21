// A depth camera of a rig. The library places its frames, so a driver needs to know no pose.
// examples/depth_camera.c is a whole driver.
#ifndef THREADPLAN_DEPTH_H_
#define THREADPLAN_DEPTH_H_

#include "threadplan/types.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TP_MAX_DEPTH_CAMERAS = 6, TP_MAX_DEPTH_SIDE = 4096 };

// An image with no lens distortion. The camera's frame has x to the right, y down and z forward.
typedef struct {
  double time;  // of the exposure, on CLOCK_MONOTONIC
  int width, height;
  float fx, fy, cx, cy;  // pixels; the first pixel's centre is (0, 0)
  const float *depths;   // [height, width], m along z. 0 or NaN is no return
} tp_depth_frame;

typedef struct {
  void *self;
  // Fills the zeroed `frame` with the newest one, whose depths must last until the next call. If no
  // new frame has come, it leaves `frame` alone and does not wait. A camera that is broken returns
  // TP_DEVICE and fills `error`. The calls come from several threads, but one at a time.
  tp_status (*take)(void *self, tp_depth_frame *frame, tp_error *error);
  void (*close)(void *self);  // or NULL
} tp_depth_camera;

// What a library that a rig file names as a depth camera must define. `camera` comes zeroed, and
// `argument` is the rig file's.
tp_status tp_open_depth_camera(const char *argument, tp_depth_camera *camera, tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
