#include "envs/sim/servo.h"

#include "envs/sim/free_motion.h"

#define BANDWIDTH (0.5 / TP_PHYSICS_PERIOD)  // rad/s
#define DEFAULT_MAX_EFFORT 150.0             // N m or N

void tp_servo_start(tp_servo *servo, const tp_robot *robot, const tp_physics *physics) {
  servo->arm = &robot->arm;
  for (int j = 0; j < robot->arm.joint_count; j++) {
    const double rotor = physics->model->dof_armature[j];
    servo->joints[j] = (tp_servo_joint){
        .course = {.command = physics->data->qpos[j], .position = physics->data->qpos[j]},
        .stiffness = rotor * BANDWIDTH * BANDWIDTH,
        .damping = 2 * rotor * BANDWIDTH,
        .max_effort = robot->max_effort[j] > 0 ? robot->max_effort[j] : DEFAULT_MAX_EFFORT};
  }
}

void tp_servo_command(tp_servo *servo, const float *targets) {
  for (int j = 0; j < servo->arm->joint_count; j++)
    tp_command_joint(servo->arm, j, &servo->joints[j].course, targets[j]);
}

void tp_servo_drive(tp_servo *servo, const tp_physics *physics, double step) {
  mjData *data = physics->data;
  double accelerations[TP_MAX_JOINTS], inertial[TP_MAX_JOINTS] = {0};
  for (int j = 0; j < servo->arm->joint_count; j++)
    accelerations[j] =
        (servo->joints[j].course.next_velocity - servo->joints[j].course.velocity) / step;
  tp_inertial_efforts(physics->model, data, servo->arm->joint_count, accelerations, inertial);
  for (int j = 0; j < servo->arm->joint_count; j++) {
    const tp_servo_joint *joint = &servo->joints[j];
    tp_joint_course *course = &servo->joints[j].course;
    // The spring saturates first, so that a joint that was held back returns at a bounded speed.
    const double most = joint->max_effort;
    const double spring =
        tp_clamp_double(joint->stiffness * (course->position - data->qpos[j]), -most, most);
    const double feedback = spring + joint->damping * (course->velocity - data->qvel[j]);
    data->qfrc_applied[j] =
        data->qfrc_bias[j] + inertial[j] + tp_clamp_double(feedback, -most, most);
    course->velocity = course->next_velocity;
    course->position += course->velocity * step;
  }
}
