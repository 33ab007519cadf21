// The robot interface. The simulator and every real device implement it, under one control loop.
#ifndef CORE_DRIVER_H_
#define CORE_DRIVER_H_

#include "core/arm.h"
#include "core/cloud.h"

typedef struct {
  double time;  // s, on the robot's clock
  float joints[TP_MAX_JOINTS];
  tp_vec3 backbone[TP_BACKBONE_POINTS];  // as sensed
} tp_state;

typedef struct {
  float joints[TP_MAX_JOINTS];      // to be reached, at a steady rate, one control period from now
  float soft[3 * TP_MAX_SEGMENTS];  // the soft actuators' set points
} tp_command;

typedef struct {
  void *self;
  // The newest state.
  tp_status (*read)(void *self, tp_state *state, tp_error *error);
  // Applies a command, and returns when its control period has passed.
  tp_status (*send)(void *self, const tp_command *command, tp_error *error);
  // Holds the arm where it is. Safe to call at any time, and more than once.
  void (*stop)(void *self);
  // A depth image from the tip, in the base frame, which the caller frees. NULL with no camera.
  tp_status (*look)(void *self, tp_cloud *image, tp_error *error);
} tp_driver;

#endif
