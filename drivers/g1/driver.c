// A motor is a spring round its target, so it sags unless it is also told the torque that holds it.
// That is the model's weight, if there is a model, and a *trim*. The trim starts at what the motor
// bore when it was taken over, and then takes up whatever the spring is left to bear.
#include <stdlib.h>

#include "core/robot/kinematics.h"
#include "drivers/g1/bus.h"

enum { RELEASE_STEPS = 100, TORQUE_SAMPLES = 32, HAND_ENABLED = 1 << 4, FIRST_WRIST_JOINT = 4 };
static const double kDiscovery = 3, kPoll = 0.001, kPatience = 0.02, kReleaseStep = 0.02;  // s
static const float kGravity = 9.81F;
// s. An outstretched arm swings with a period of about 0.4 s, and a quicker trim would excite that.
static const float kTrimTime = 0.2F, kLongestTrimStep = 0.05F;
// With the usual dampers, an arm whose load lets go swings past its path by most of its deflection.
static const float kLoadedDamping = 2;

// The arms' gains are those of the maker's own teleoperation. Torques are in N m.
typedef struct {
  float stiffness, damping;
  float most_borne;    // taken over at first: what a stretched arm and a light load can weigh
  float most_trimmed;  // from then on, or off the model, so that a blocked joint does not wind up
} motor_kind;

static const motor_kind kWaist = {300, 3, 25, 5}, kUpperArm = {80, 3, 10, 2},
                        kWrist = {40, 1.5F, 2.5F, 0.8F}, kFinger = {1.5F, 0.1F, 0, 0};

typedef struct {
  tp_g1_part part;
  g1_channel channel;
  g1_state body;
  g1_hand_state hand;
  double heard_at, sent_at;
  g1_command command;
  bool engaged, loaded;
  float first_trims[G1_SHARE], trims[G1_SHARE];
} g1;

static int first_motor(const g1 *robot) {
  return tp_g1_first_motor(robot->part.left, false);
}

static const motor_kind *kind_of(int motor) {
  if (motor < TP_G1_LEFT_ARM) return &kWaist;
  return (motor - TP_G1_LEFT_ARM) % TP_G1_JOINTS < FIRST_WRIST_JOINT ? &kUpperArm : &kWrist;
}

// A sample that was already waiting is of unknown age, and one whose tick stands still is old.
static bool hear(g1 *robot, double seconds) {
  void *sample = robot->part.hand ? (void *)&robot->hand : (void *)&robot->body;
  const double deadline = tp_now(robot->part.clock) + seconds;
  g1_take(robot->channel, sample);
  for (const uint32_t tick = robot->body.tick; tp_now(robot->part.clock) < deadline;
       tp_sleep(robot->part.clock, kPoll)) {
    if (!g1_take(robot->channel, sample) || (!robot->part.hand && robot->body.tick == tick))
      continue;
    robot->heard_at = tp_now(robot->part.clock);
    return true;
  }
  return false;
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  g1 *robot = self;
  const bool hand = robot->part.hand;
  hear(robot, kPatience);
  if (hand && robot->hand.motors._length != TP_G1_JOINTS)
    return TP_FAIL(error, TP_DEVICE, "absurd_reading", "the hand reports %u motors",
                   robot->hand.motors._length);
  const g1_motor_state *motors =
      hand ? robot->hand.motors._buffer : robot->body.motors + first_motor(robot);
  state->time = robot->heard_at;
  for (int j = 0; j < TP_G1_JOINTS; j++) state->joints[j] = motors[j].angle;
  for (int j = TP_G1_WAIST; !hand && j < G1_SHARE; j++) {
    const g1_motor_state *motor = &robot->body.motors[j];
    if (motor->fault || !(fabsf(motor->angle) < 4) || !isfinite(motor->speed + motor->torque))
      return TP_FAIL(error, TP_DEVICE, "device_failed",
                     "the G1's motor %d reports the fault %u, at an angle of %g", j, motor->fault,
                     motor->angle);
  }
  return TP_OK;
}

static float read_angle(const void *self, int motor) {
  return ((const g1 *)self)->body.motors[motor].angle;
}

// It takes effect with the next command.
static void bear(void *self, bool loaded) {
  g1 *robot = self;
  robot->loaded = loaded;
  for (int j = first_motor(robot); j < first_motor(robot) + TP_G1_JOINTS; j++)
    robot->command.motors[j].damping = kind_of(j)->damping * (loaded ? kLoadedDamping : 1);
}

static void aim(g1_motor_command *motor, float angle, const motor_kind *kind) {
  motor->angle = angle;
  motor->stiffness = kind->stiffness;
  motor->damping = kind->damping;
}

// Sets the driven arm's part of torques [G1_SHARE] to what holds it at joints [TP_G1_JOINTS].
static void weigh(const g1 *robot, const float *joints, float *torques) {
  const tp_robot *model = robot->part.model;
  if (!model) return;
  const tp_pose pose = tp_pose_at(&model->arm, joints);
  tp_vec3 moment = {0};  // of all the links from here on, about the base's origin
  float mass = 0;
  for (int j = TP_G1_JOINTS - 1; j >= 0; j--) {
    const tp_link_mass *link = &model->masses[j + 1];
    const tp_frame *frame = &pose.links[j + 1];
    const tp_vec3 own = {(float)link->moment[0], (float)link->moment[1], (float)link->moment[2]};
    moment = tp_along(tp_add(moment, tp_rotate(frame, own)), frame->origin, (float)link->mass);
    mass += (float)link->mass;
    const tp_vec3 axis = tp_rotate(frame, model->arm.joints[j].axis);
    torques[first_motor(robot) + j] =
        kGravity * tp_cross(axis, tp_along(moment, frame->origin, -mass)).z;
  }
}

// Each motor goes on with the torque that it has, so nothing sinks, whoever held it before.
static void take_over(g1 *robot, const float *joints) {
  float borne[G1_SHARE] = {0}, weights[G1_SHARE] = {0};
  for (int j = TP_G1_WAIST; j < G1_SHARE; j++)
    aim(&robot->command.motors[j], robot->body.motors[j].angle, kind_of(j));
  for (int sample = 1; sample <= TORQUE_SAMPLES; sample++) {
    for (int j = TP_G1_WAIST; j < G1_SHARE; j++)
      borne[j] += (robot->body.motors[j].torque - borne[j]) / (float)sample;
    if (!hear(robot, kPatience)) break;
  }
  weigh(robot, joints, weights);
  for (int j = TP_G1_WAIST; j < G1_SHARE; j++) {
    const int joint = j - first_motor(robot);
    const bool modelled = robot->part.model && joint >= 0 && joint < TP_G1_JOINTS;
    const float most = modelled ? kind_of(j)->most_trimmed : kind_of(j)->most_borne;
    robot->trims[j] = isfinite(borne[j]) ? tp_clamp(borne[j] - weights[j], -most, most) : 0;
    robot->first_trims[j] = modelled ? 0 : robot->trims[j];
  }
  robot->engaged = true;
}

// A moving joint trails its target, and the damper cancels that part of the spring. A reading that
// was there before the last command says nothing of it.
static void trim(g1 *robot) {
  if (robot->loaded) return;
  const float passed = tp_clamp((float)(robot->heard_at - robot->sent_at), 0, kLongestTrimStep);
  for (int j = TP_G1_WAIST; j < G1_SHARE; j++) {
    const g1_motor_command *order = &robot->command.motors[j];
    const g1_motor_state *motor = &robot->body.motors[j];
    const float pull =
        order->stiffness * (order->angle - motor->angle) - order->damping * motor->speed;
    const float first = robot->first_trims[j], most = kind_of(j)->most_trimmed;
    if (isfinite(pull))
      robot->trims[j] =
          tp_clamp(robot->trims[j] + pull * passed / kTrimTime, first - most, first + most);
  }
}

static tp_status publish(g1 *robot, const void *message, tp_error *error) {
  robot->command.machine = robot->body.machine;
  robot->command.crc = g1_checksum(&robot->command);
  const dds_return_t result = dds_write(robot->channel.writer, message);
  return result >= 0 ? TP_OK
                     : TP_FAIL(error, TP_DEVICE, "device_failed",
                               "the G1's command was not sent: %s", dds_strretcode(result));
}

// The share goes to 1 at once, with every target where its joint is. A ramp would hand an arm that
// an earlier run left held back to the robot's controller for a moment.
static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  g1 *robot = self;
  g1_motor_command *motors = robot->command.motors;
  if (robot->part.hand) {
    for (int j = 0; j < TP_G1_JOINTS; j++) {
      motors[j].mode = (uint8_t)(j | HAND_ENABLED);
      aim(&motors[j], command->joints[j], &kFinger);
    }
    return publish(robot, &(g1_hand_command){.motors = {TP_G1_JOINTS, TP_G1_JOINTS, motors, false}},
                   error);
  }
  if (robot->engaged) {
    trim(robot);
  } else {
    take_over(robot, command->joints);
  }
  float weights[G1_SHARE] = {0};
  weigh(robot, command->joints, weights);
  for (int j = TP_G1_WAIST; j < G1_SHARE; j++) motors[j].torque = weights[j] + robot->trims[j];
  for (int j = 0; j < TP_G1_JOINTS; j++) motors[first_motor(robot) + j].angle = command->joints[j];
  robot->sent_at = tp_now(robot->part.clock);
  motors[G1_SHARE].angle = 1;
  return publish(robot, &robot->command, error);
}

// A command is a position, at which the motors stay.
static void stop(void *self) {
  (void)self;
}

static tp_status release(void *self, tp_error *error) {
  g1 *robot = self;
  for (int step = RELEASE_STEPS - 1; robot->engaged && step >= 0; step--) {
    robot->command.motors[G1_SHARE].angle = (float)step / RELEASE_STEPS;
    TP_TRY(publish(robot, &robot->command, error));
    tp_sleep(robot->part.clock, kReleaseStep);
  }
  robot->engaged = false;
  return TP_OK;
}

static void close_driver(void *self) {
  g1 *robot = self;
  dds_delete(robot->channel.reader);
  dds_delete(robot->channel.writer);
  dds_free(robot->hand.motors._buffer);
  free(robot);
}

static tp_status meet(const tp_g1_bus *bus, g1 *robot, tp_error *error) {
  TP_TRY(g1_open_channel(bus, &robot->part, false, &robot->channel, error));
  for (const double deadline = tp_now(robot->part.clock) + kDiscovery;
       tp_now(robot->part.clock) < deadline;) {
    if (hear(robot, kPatience) && dds_get_matched_subscriptions(robot->channel.writer, NULL, 0) > 0)
      return TP_OK;
  }
  return TP_FAIL(error, TP_DEVICE, "no_reply", "no G1 answers on %s, in domain %d", bus->interface,
                 bus->number);
}

static tp_status open_driver(tp_g1_bus *bus, const tp_g1_part *part, tp_driver *driver,
                             tp_error *error) {
  g1 *robot = calloc(1, sizeof *robot);
  if (!robot) return TP_NO_MEMORY(error);
  robot->part = *part;
  const tp_status status = meet(bus, robot, error);
  if (status != TP_OK) close_driver(robot);
  if (status == TP_OK)
    *driver = (tp_driver){robot, read_state, send_command, stop, .close = close_driver};
  return status;
}

const tp_g1_module tp_g1 = {g1_join, g1_leave, open_driver,    read_angle,      bear,
                            release, g1_serve, g1_take_orders, g1_give_readings};
