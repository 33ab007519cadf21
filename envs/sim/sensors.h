// What is sensed of a simulated arm, under either dynamics.
#ifndef ENVS_SIM_SENSORS_H_
#define ENVS_SIM_SENSORS_H_

#include "core/util/random.h"
#include "envs/sim/sim.h"

enum { TP_KEPT_POSES = 64 };  // more than the delay has steps, at the shortest period

typedef struct {
  float joints[TP_MAX_JOINTS];
  tp_frame tip;
} tp_past_pose;

typedef struct {
  const tp_arm *arm;
  tp_dynamics dynamics;
  tp_random noise;
  int steps;                          // that have been sensed
  tp_past_pose poses[TP_KEPT_POSES];  // of the latest, in a ring
  tp_state sensed;
} tp_sim_sensors;

void tp_sim_sensors_start(tp_sim_sensors *sensors, const tp_arm *arm, tp_dynamics dynamics,
                          uint64_t seed);
// Renews `sensed` from the true arm and its tip, once at each control step.
void tp_sim_sense(tp_sim_sensors *sensors, const tp_state *truth, const tp_frame *tip);

#endif
