// A rigid arm's joint controller: it limits each command, then holds the arm on the result.
#ifndef ENVS_SIM_SERVO_H_
#define ENVS_SIM_SERVO_H_

#include "core/robot/actuators.h"
#include "envs/sim/mujoco_model.h"

typedef struct {
  tp_joint_course course;
  double stiffness, damping, max_effort;
} tp_servo_joint;

typedef struct {
  const tp_arm *arm;
  tp_servo_joint joints[TP_MAX_JOINTS];
} tp_servo;

// Holds the joints where they are. The gains are those of the rotors' inertia.
void tp_servo_start(tp_servo *servo, const tp_robot *robot, const tp_physics *physics);
// Sets the motion of the next control period.
void tp_servo_command(tp_servo *servo, const float *targets);
// Sets the joints' efforts for one physics step of that many seconds, between mj_step1 and
// mj_step2.
void tp_servo_drive(tp_servo *servo, const tp_physics *physics, double step);

#endif
