// What a simulated arm's actuators make of a command, for C and CUDA alike.
#ifndef CORE_ROBOT_ACTUATORS_H_
#define CORE_ROBOT_ACTUATORS_H_

#include "core/robot/arm.h"

// The motion that a joint's servo holds it on.
typedef struct {
  double command;  // the latest
  double position, velocity;
  double next_velocity;  // from the next physics step on
} tp_joint_course;

TP_INLINE double tp_clamp_double(double value, double low, double high) {
  return fmin(high, fmax(low, value));
}

// The greatest velocity for the next period from which a joint stops within `distance`, if it
// slows by `change` each period.
TP_INLINE double tp_approach_velocity(double distance, double change, double period) {
  const double one_period = fabs(distance) / period;
  const double periods = floor((sqrt(1 + 8 * one_period / change) - 1) / 2);
  return copysign(one_period / (periods + 1) + periods * change / 2, distance);
}

// Sets joint j's motion for the next control period. Commands within the limits are followed
// exactly. Otherwise the joint matches the commands' own velocity, and makes up its lag without
// overshoot.
TP_INLINE void tp_command_joint(const tp_arm *arm, int j, tp_joint_course *joint, float command) {
  // Commands that ride a limit are rounded to floats, and with no room that error would grow.
  const double room = 1.001, period = arm->period;
  const double target = tp_clamp_double(command, arm->lower[j], arm->upper[j]);
  const double change = room * arm->max_acceleration[j] * period;
  const double fastest = room * arm->max_speed[j];
  double velocity = (target - joint->command) / period +
                    tp_approach_velocity(joint->command - joint->position, change, period);
  velocity = tp_clamp_double(velocity,
                             tp_approach_velocity(arm->lower[j] - joint->position, change, period),
                             tp_approach_velocity(arm->upper[j] - joint->position, change, period));
  velocity = tp_clamp_double(velocity, -fastest, fastest);
  joint->next_velocity =
      tp_clamp_double(velocity, joint->velocity - change, joint->velocity + change);
  joint->command = target;
}

// The values (kx, ky, strain) of one segment, at each stage from a command to its springs.
typedef struct {
  float played[3];  // the command, clipped and behind its backlash
  float target[3];  // that, times the gains
  float rest[3];    // the springs' shape, which lags it
} tp_segment_drive;

// `backlash` [3] is in shares of each value's span. It is NULL for the first command, which finds
// each channel in the middle of its backlash.
TP_INLINE void tp_command_segment(const tp_segment *segment, const float *command,
                                  const float *backlash, tp_segment_drive *drive,
                                  const float *gains) {
  const float scale = tp_min(1, segment->command_curvature / hypotf(command[0], command[1]));
  const float clipped[3] = {
      command[0] * scale, command[1] * scale,
      tp_clamp(command[2], -segment->command_strain, segment->command_strain)};
  for (int i = 0; i < 3; i++) {
    const float limit = i == 2 ? segment->command_strain : segment->command_curvature;
    const float play = backlash ? backlash[i] * limit : 0;
    drive->played[i] = tp_clamp(drive->played[i], clipped[i] - play, clipped[i] + play);
    drive->target[i] = drive->played[i] * gains[i];
  }
}

// The share of the way to its target that a rest shape has still to go after `seconds`.
TP_INLINE float tp_lag_left(const tp_segment *segment, float seconds) {
  return expf(-seconds / segment->lag);
}

TP_INLINE void tp_lag_segment(float left, tp_segment_drive *drive) {
  for (int i = 0; i < 3; i++)
    drive->rest[i] = drive->target[i] + left * (drive->rest[i] - drive->target[i]);
}

#endif
