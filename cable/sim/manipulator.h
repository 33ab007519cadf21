// All that the skills know of a robot: one camera, one hand and its fingers. The simulator
// implements it, and so can a rig. Everything is in the board's frame.
#ifndef CABLE_SIM_MANIPULATOR_H_
#define CABLE_SIM_MANIPULATOR_H_

#include "cable/sim/hand.h"
#include "core/sensor/camera_model.h"
#include "core/sensor/image.h"

// A colour and a depth image from one lens.
typedef struct {
  tp_camera_model lens;
  tp_frame pose;  // of the optical frame
  tp_picture colour;
  tp_depth_image depth;  // m
} tp_shot;

enum { TP_MAX_WAYPOINTS = 6 };

// The fingers come down open on the first waypoint and close. They go through the others in
// straight lines, turning evenly and the short way. With no waypoints nothing moves.
typedef struct {
  int count;
  tp_grip waypoints[TP_MAX_WAYPOINTS];
  tp_clip clips[TP_CLIPS];  // as they were seen, for a robot to keep clear of
} tp_pinch;

// A call returns once it is done. One that fails with TP_UNSAFE ends the route as a failure, so a
// robot that only declines a pinch stays still and returns TP_OK.
typedef struct {
  void *self;
  // The shot is the manipulator's own, and holds until the next look.
  tp_status (*look)(void *self, const tp_shot **shot, tp_error *error);
  // Makes the pinch, and ends still holding the cable.
  tp_status (*carry)(void *self, const tp_pinch *pinch, tp_error *error);
  // Opens the fingers and lifts them, to where they hide neither the head nor a clip.
  tp_status (*release)(void *self, tp_error *error);
} tp_manipulator;

#endif
