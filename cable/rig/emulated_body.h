// A G1 behind its own topics. Both arms are in MuJoCo, with weight, friction and motors that are
// springs, and the one that the robot's file leaves out is the other's mirror image. The torso
// stands still. The waist's and the fingers' angles only lag their targets.
#ifndef CABLE_RIG_EMULATED_BODY_H_
#define CABLE_RIG_EMULATED_BODY_H_

#include "core/util/random.h"
#include "drivers/g1.h"
#include "envs/sim/mujoco_model.h"

#define TP_G1_TICK 0.002  // s

// Start from the first six. It must not move.
typedef struct {
  const tp_g1_module *module;
  tp_g1_bus *bus;
  const tp_robot *robot;
  uint64_t seed;  // draws the true masses, and the noise
  // Is called after each tick, and may set `push`; or NULL. A failure ends the emulation.
  tp_status (*watch)(void *self, tp_error *error);
  void *self;

  bool left;                    // the robot's side
  float posture[TP_G1_MOTORS];  // where its own controller holds it
  tp_g1_reading motors[TP_G1_MOTORS];
  tp_vec3 push;  // N, on the tip of the robot's arm, in the base frame
  tp_g1_orders orders;
  tp_physics physics;
  mjData *mirrored;
  tp_random random;
  int64_t ticks;
  double time;
  tp_status status;  // once this is a failure the robot is silent
  tp_error failure;
} tp_emulated_g1;

// Close it even if this fails.
tp_status tp_emulated_g1_open(tp_emulated_g1 *body, tp_error *error);
void tp_emulated_g1_close(tp_emulated_g1 *body);
// Stands it at its posture as a newly drawn robot, with nothing commanded. Its time begins again.
tp_status tp_emulated_g1_reset(tp_emulated_g1 *body, uint64_t seed, tp_error *error);
// Takes in the commands, runs until `time`, and then publishes its state.
void tp_emulated_g1_run(tp_emulated_g1 *body, double time);
// For drivers in the same thread: it runs whenever they sleep, so no result depends on the load.
tp_clock tp_emulated_g1_clock(tp_emulated_g1 *body);
// Of the robot's own arm, truly. joints: [TP_G1_JOINTS]
void tp_emulated_g1_joints(const tp_emulated_g1 *body, float *joints);

#endif
