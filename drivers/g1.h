// The arms and the Dex3 hands of a Unitree G1, over Cyclone DDS. The module of drivers/g1/ does the
// work.
#ifndef DRIVERS_G1_H_
#define DRIVERS_G1_H_

#include "core/robot/robot.h"
#include "core/util/clock.h"
#include "threadplan/driver.h"

// The body's motors as the robot numbers them, and then the hands'. The legs come before the waist.
enum {
  TP_G1_JOINTS = 7,  // of an arm, and of a hand
  TP_G1_WAIST = 12,
  TP_G1_LEFT_ARM = 15,
  TP_G1_RIGHT_ARM = 22,
  TP_G1_LEFT_HAND = 29,
  TP_G1_RIGHT_HAND = 36,
  TP_G1_MOTORS = 43,
};

typedef struct {
  // Of the network. With NULL the bus is on loopback, and nothing outside this process joins it.
  const char *interface;
  int domain;
} tp_g1_address;

typedef struct {
  bool left, hand;
  tp_clock clock;
  const tp_robot *model;  // of an arm, for its weight; or NULL
} tp_g1_part;

// A motor's torque is stiffness * (angle - its angle) + damping * (speed - its speed) + torque.
typedef struct {
  float angle, speed, torque, stiffness, damping;
} tp_g1_order;

typedef struct {
  tp_g1_order motors[TP_G1_MOTORS];
  float share;  // of the waist and the arms. The robot's own controller has the rest
} tp_g1_orders;

typedef struct {
  float angle, speed, torque;
} tp_g1_reading;

typedef struct tp_g1_bus tp_g1_bus;

typedef struct {
  // A process joins each domain once. Leave even if this fails, once the drivers are closed.
  tp_status (*join)(const tp_g1_address *address, tp_g1_bus **bus, tp_error *error);
  void (*leave)(tp_g1_bus *bus);

  // Moves nothing. From an arm's first command on, the other arm and the waist are held where they
  // were. Closing leaves them held.
  tp_status (*open)(tp_g1_bus *bus, const tp_g1_part *part, tp_driver *driver, tp_error *error);
  // As of an arm's latest reading. `motor` is one of the body's.
  float (*angle)(const void *driver_self, int motor);
  // An arm that is `loaded` keeps its torques' trim as it is, and is damped more. Otherwise the
  // hand would be thrown forward when the load let go.
  void (*bear)(void *driver_self, bool loaded);
  // Over two seconds, hands the arms back to the robot's own controller, which will move them.
  tp_status (*release)(void *driver_self, tp_error *error);

  // The robot's end, for an emulator. `take` changes only the orders that have come anew.
  tp_status (*serve)(tp_g1_bus *bus, tp_error *error);
  void (*take)(tp_g1_bus *bus, tp_g1_orders *orders);
  void (*give)(tp_g1_bus *bus, const tp_g1_reading *motors);
} tp_g1_module;

static inline int tp_g1_first_motor(bool left, bool hand) {
  return (hand ? TP_G1_LEFT_HAND : TP_G1_LEFT_ARM) + (left ? 0 : TP_G1_JOINTS);
}

tp_status tp_g1_load(const tp_g1_module **module, tp_error *error);
// The joints' names and limits, and no more. It needs no freeing.
void tp_g1_describe(const tp_g1_part *part, tp_robot *robot);
// -1 if this joint of the left arm turns against the right one's, and else 1.
float tp_g1_mirror_sign(int joint);

// As the maker's URDF names a motor's joint, from the waist on. Returns `name`.
const char *tp_g1_joint_name(int motor, char name[TP_NAME_SIZE]);
// Fails unless the robot is one arm of a G1. angles [TP_G1_MOTORS] are that arm's home, where the
// robot's file freezes each other joint, and NaN for the legs and for any that the model lacks.
tp_status tp_g1_posture(const tp_robot *robot, bool *left, float *angles, tp_error *error);

#endif
