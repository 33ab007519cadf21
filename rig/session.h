// A rig that is open: its devices behind the guard, and its emulator if it runs one of its own.
#ifndef RIG_SESSION_H_
#define RIG_SESSION_H_

#include "envs/emulator/emulator.h"
#include "host/control/controller.h"
#include "host/safety/rig_calibration.h"
#include "host/safety/safety_monitor.h"

// Start from the first four.
typedef struct {
  tp_rig rig;
  const tp_robot *robot;                // narrowed, if there is a model
  tp_rig_calibration *model;            // NULL before a calibration
  const volatile sig_atomic_t *signal;  // see tp_safety_monitor

  tp_emulator *emulator;
  tp_clock clock;
  tp_safety_monitor guard;
  tp_depth_camera cameras[TP_MAX_DEPTH_CAMERAS];
  tp_depth_rig *vision;          // by those, if there are any and a model
  tp_hardware_options hardware;  // the caller adds `confirm`
  float stated_speed;            // the rig file's, while the devices are open
  bool rest_is_known;  // the resting tip has passed its check, and can be noted afterwards
} tp_rig_session;

// Fills the rig, and loads its robot for the caller to free.
tp_status tp_rig_session_read(tp_rig_session *session, const char *name, tp_robot *robot,
                              tp_error *error);
// Then its calibration, likewise. The session's robot becomes `narrowed`, a borrowing copy.
tp_status tp_rig_session_load_model(tp_rig_session *session, tp_rig_calibration *model,
                                    tp_robot *narrowed, tp_error *error);

// Starts the emulator of an internal rig, and otherwise ignores `emulation`.
tp_status tp_rig_session_prepare(tp_rig_session *session, tp_emulation emulation, tp_error *error);
// Then opens the devices, and until they close lowers the rig's speed by the arm's own slider. The
// session must not move from here on.
tp_status tp_rig_session_connect(tp_rig_session *session, tp_error *error);
// Both of those.
tp_status tp_rig_session_open(tp_rig_session *session, tp_emulation emulation, tp_error *error);
// Safe whatever has failed.
void tp_rig_session_close(tp_rig_session *session);

// The parts of a run that the rig decides, or the simulator.
tp_control tp_simulated_control(const tp_robot *robot, tp_sim *sim);
// What a method is told of its sensor under those dynamics.
tp_tip_sensor tp_tip_sensor_under(tp_dynamics dynamics);
tp_control tp_rig_session_control(tp_rig_session *session);
// Gives plans the rig's floor and speed, and its margin in place of NaN or a smaller one. With a
// NULL `model` the margin stays.
void tp_rig_safety(const tp_rig *rig, const tp_rig_calibration *model, tp_safety *safety);

#endif
