// Stands between the controller and any driver, and checks every reading and every command. On a
// rig it also keeps the control period, and finds the backbone.
#ifndef HOST_SAFETY_SAFETY_MONITOR_H_
#define HOST_SAFETY_SAFETY_MONITOR_H_

#include <signal.h>

#include "core/robot/rig_config.h"
#include "core/robot/robot.h"
#include "core/util/clock.h"
#include "threadplan/driver.h"

#define TP_CLOCK_SLACK 0.05  // s, that a reading or a frame may seem to come from the future

// Start from the first seven.
typedef struct {
  tp_driver inner;
  tp_clock clock;  // zeroed unless it is a rig's: time then passes with the readings
  const tp_robot *robot;
  tp_rig_limits limits;
  const tp_rig_frames *frames;          // as tp_sense_backbone takes them
  const volatile sig_atomic_t *signal;  // once set, a reading fails with "interrupted"; or NULL
  tp_rig_soft soft;

  tp_arm loose;
  bool has_state, moving, interrupted;
  tp_state state;  // the latest, with the time that the driver gave
  double read_at, due, woke;
  double lead;                  // s, that reading and thinking have lately taken
  float joints[TP_MAX_JOINTS];  // as last commanded
  int late_steps;               // that began over half a period after they were due
} tp_safety_monitor;

// Its states' times are the clock's, and it has `vent` only if that is the rig's safe state. The
// guard must not move.
tp_driver tp_monitored_driver(tp_safety_monitor *guard);

// For the status of a call to a user's driver, which may fail without a word.
tp_status tp_relay_failure(tp_status status, const tp_error *from_driver, tp_error *error);

#endif
