#include "cable/rig/emulated_body.h"

#include "core/robot/kinematics.h"
#include "core/robot/rigid_model.h"

enum { BODY_STREAM = 0x61B0D };
// As MuJoCo Menagerie's model of the G1 has them: kg m^2, and N m.
static const double kRotorInertia = 0.01, kFriction = 0.3;
static const float kMassError = 0.1F;                         // of each link, either way
static const float kAngleNoise = 5e-5F, kSpeedNoise = 0.01F;  // rad, rad/s
static const float kTorqueNoise = 0.05F;                      // N m
static const float kOwnStiffness = 60, kOwnDamping = 3;       // of the robot's own controller
static const float kLag = 0.03F;                              // s, of the waist and the fingers

static tp_status compile(void *self, tp_error *error) {
  tp_emulated_g1 *body = self;
  char cause[TP_CAUSE_SIZE];
  mjSpec *spec = mj_parseXMLString(body->robot->rigid_model, NULL, cause, sizeof cause);
  body->physics.spec = spec;
  if (!spec) return tp_reject_model(cause, error);
  spec->memory = 1 << 18;
  spec->compiler.usethread = false;
  spec->compiler.fusestatic = true;
  spec->option.timestep = TP_G1_TICK;
  spec->option.disableflags = mjDSBL_CONTACT | mjDSBL_AUTORESET | mjDSBL_ISLAND;
  for (mjsElement *geom; (geom = mjs_firstElement(spec, mjOBJ_GEOM));) mjs_delete(spec, geom);
  for (mjsElement *element = mjs_firstElement(spec, mjOBJ_JOINT); element;
       element = mjs_nextElement(spec, element)) {
    mjsJoint *joint = mjs_asJoint(element);
    joint->armature = kRotorInertia;
    joint->frictionloss = kFriction;
  }
  TP_TRY(tp_physics_compile(&body->physics, error));
  mjModel *model = body->physics.model;
  for (int link = 1; link < model->nbody; link++)
    model->body_mass[link] *= 1 + tp_random_uniform(&body->random, -kMassError, kMassError);
  mj_setConst(model, body->physics.data);
  body->mirrored = mj_makeData(model);
  return TP_OK;
}

typedef struct {
  mjData *data;
  int first;  // motor
  bool is_mirrored;
} side;

static side side_of(const tp_emulated_g1 *body, bool is_mirrored) {
  return (side){is_mirrored ? body->mirrored : body->physics.data,
                tp_g1_first_motor(body->left != is_mirrored, false), is_mirrored};
}

static float sign_of(side arm, int joint) {
  return arm.is_mirrored ? tp_g1_mirror_sign(joint) : 1;
}

static tp_status stand(void *self, tp_error *error) {
  tp_emulated_g1 *body = self;
  TP_TRY(compile(body, error));
  for (int motor = 0; motor < TP_G1_MOTORS; motor++)
    body->motors[motor] = (tp_g1_reading){.angle = body->posture[motor]};
  for (int i = 0; i < 2; i++) {
    const side arm = side_of(body, i);
    for (int j = 0; j < TP_G1_JOINTS; j++)
      arm.data->qpos[j] = sign_of(arm, j) * body->posture[arm.first + j];
  }
  return TP_OK;
}

tp_status tp_emulated_g1_reset(tp_emulated_g1 *body, uint64_t seed, tp_error *error) {
  tp_emulated_g1_close(body);
  body->module->take(body->bus, &body->orders);
  body->orders = (tp_g1_orders){0};
  body->push = (tp_vec3){0};
  body->ticks = 0, body->time = 0;
  body->random = tp_random_stream(seed, BODY_STREAM);
  return body->status = tp_mujoco_guard(stand, body, error);
}

tp_status tp_emulated_g1_open(tp_emulated_g1 *body, tp_error *error) {
  TP_TRY(tp_g1_posture(body->robot, &body->left, body->posture, error));
  for (float *angle = body->posture; angle < body->posture + TP_G1_MOTORS; angle++)
    *angle = isnan(*angle) ? 0 : *angle;
  TP_TRY(body->module->serve(body->bus, error));
  return tp_emulated_g1_reset(body, body->seed, error);
}

void tp_emulated_g1_close(tp_emulated_g1 *body) {
  mj_deleteData(body->mirrored);
  body->mirrored = NULL;
  tp_physics_free(&body->physics);
}

void tp_emulated_g1_joints(const tp_emulated_g1 *body, float *joints) {
  for (int j = 0; j < TP_G1_JOINTS; j++) joints[j] = (float)body->physics.data->qpos[j];
}

static void add_push(const tp_emulated_g1 *body) {
  if (tp_dot(body->push, body->push) == 0) return;
  const tp_arm *arm = &body->robot->arm;
  float joints[TP_MAX_DOF] = {0};
  tp_twist twists[TP_MAX_DOF];
  tp_emulated_g1_joints(body, joints);
  const tp_pose pose = tp_pose_at(arm, joints);
  tp_pose_twists(arm, &pose, twists);
  for (int j = 0; j < TP_G1_JOINTS; j++)
    body->physics.data->qfrc_applied[j] +=
        tp_dot(body->push, tp_twist_velocity(&twists[j], pose.bases[0].origin));
}

// The robot's own controller knows its true weight.
static void step_arm(tp_emulated_g1 *body, side arm) {
  const float share = tp_clamp(body->orders.share, 0, 1);
  mj_step1(body->physics.model, arm.data);
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const tp_g1_order *order = &body->orders.motors[arm.first + j];
    tp_g1_reading *motor = &body->motors[arm.first + j];
    const float sign = sign_of(arm, j), effort = body->robot->max_effort[j];
    motor->angle = sign * (float)arm.data->qpos[j];
    motor->speed = sign * (float)arm.data->qvel[j];
    const float ordered = order->stiffness * (order->angle - motor->angle) +
                          order->damping * (order->speed - motor->speed) + order->torque;
    const float own = kOwnStiffness * (body->posture[arm.first + j] - motor->angle) -
                      kOwnDamping * motor->speed + sign * (float)arm.data->qfrc_bias[j];
    motor->torque = share * ordered + (1 - share) * own;
    if (effort > 0) motor->torque = tp_clamp(motor->torque, -effort, effort);
    arm.data->qfrc_applied[j] = sign * motor->torque;
  }
  if (!arm.is_mirrored) add_push(body);
  mj_step2(body->physics.model, arm.data);
}

static void lag(tp_emulated_g1 *body, int number, float share) {
  tp_g1_reading *motor = &body->motors[number];
  const float target =
      share * body->orders.motors[number].angle + (1 - share) * body->posture[number];
  motor->speed = (target - motor->angle) / kLag;
  motor->angle += (float)TP_G1_TICK * motor->speed;
}

static tp_status advance(void *self, tp_error *error) {
  tp_emulated_g1 *body = self;
  while ((double)(body->ticks + 1) * TP_G1_TICK <= body->time) {
    body->ticks++;
    for (int i = 0; i < 2; i++) step_arm(body, side_of(body, i));
    for (int j = TP_G1_WAIST; j < TP_G1_LEFT_ARM; j++) lag(body, j, body->orders.share);
    for (int j = TP_G1_LEFT_HAND; j < TP_G1_MOTORS; j++)
      lag(body, j, body->orders.motors[j].stiffness > 0);
    if (body->watch) TP_TRY(body->watch(body->self, error));
  }
  return TP_OK;
}

void tp_emulated_g1_run(tp_emulated_g1 *body, double time) {
  const int64_t before = body->ticks;
  body->time = fmax(body->time, time);
  if (body->status != TP_OK) return;
  body->module->take(body->bus, &body->orders);
  body->status = tp_mujoco_guard(advance, body, &body->failure);
  if (body->status != TP_OK || body->ticks == before) return;
  tp_g1_reading sensed[TP_G1_MOTORS];
  for (int j = 0; j < TP_G1_MOTORS; j++) {
    sensed[j] = body->motors[j];
    if (j < TP_G1_LEFT_ARM || j >= TP_G1_LEFT_HAND) continue;
    sensed[j].angle += kAngleNoise * tp_random_normal(&body->random);
    sensed[j].speed += kSpeedNoise * tp_random_normal(&body->random);
    sensed[j].torque += kTorqueNoise * tp_random_normal(&body->random);
  }
  body->module->give(body->bus, sensed);
}

static double now(void *self) {
  return ((const tp_emulated_g1 *)self)->time;
}

static void sleep_until(void *self, double time) {
  tp_emulated_g1_run(self, time);
}

tp_clock tp_emulated_g1_clock(tp_emulated_g1 *body) {
  return (tp_clock){body, now, sleep_until};
}
