#include "rig/session.h"

#include "core/robot/ur_calibration.h"
#include "drivers/depth_cameras.h"
#include "drivers/devices.h"

tp_status tp_rig_session_read(tp_rig_session *session, const char *name, tp_robot *robot,
                              tp_error *error) {
  TP_TRY(tp_rig_read(name, &session->rig, error));
  TP_TRY(tp_robot_load(session->rig.robot, robot, error));
  if (session->rig.period > 0) robot->arm.period = tp_whole_period(session->rig.period);
  if (session->rig.arm.has_kinematics)
    TP_TRY(tp_ur_calibrate(session->rig.arm.kinematics, robot, error));
  session->robot = robot;
  return tp_rig_suits(&session->rig, name, &robot->arm, error);
}

tp_status tp_rig_session_load_model(tp_rig_session *session, tp_rig_calibration *model,
                                    tp_robot *narrowed, tp_error *error) {
  // A rigid arm needs one only for its cameras.
  if (session->robot->arm.segment_count == 0 && !tp_rig_calibrates_depth(&session->rig) &&
      !tp_file_exists(session->rig.calibration)) {
    TP_TRY(tp_rig_calibration_begin(&session->rig, session->robot, model, error));
  } else {
    TP_TRY(tp_rig_calibration_load(session->rig.calibration, model, error));
    TP_TRY(tp_rig_calibration_suits(model, &session->rig, session->robot, error));
  }
  *narrowed = *session->robot;
  tp_rig_calibration_narrow(model, &narrowed->arm);
  session->robot = narrowed;
  session->model = model;
  return TP_OK;
}

tp_status tp_rig_session_prepare(tp_rig_session *session, tp_emulation emulation, tp_error *error) {
  session->clock = tp_real_clock();
  if (!tp_rig_is_internal(&session->rig)) return TP_OK;
  TP_TRY(tp_emulator_open(&session->rig, &emulation, &session->emulator, error));
  session->clock = tp_emulator_clock(session->emulator);
  return TP_OK;
}

tp_status tp_rig_session_connect(tp_rig_session *session, tp_error *error) {
  tp_rig *rig = &session->rig;
  tp_driver devices;
  TP_TRY(tp_devices_open(rig, &session->robot->arm, session->clock, &devices, error));
  session->stated_speed = rig->limits.speed;
  rig->limits.speed *= tp_devices_speed_share(&devices);
  const bool senses_shape = rig->soft.sensing != TP_SENSES_TIP;
  const tp_rig_frames *stated = senses_shape ? &rig->frames : NULL;
  session->guard = (tp_safety_monitor){devices,
                                       .clock = session->clock,
                                       .robot = session->robot,
                                       .limits = rig->limits,
                                       .frames = session->model ? &session->model->frames : stated,
                                       .signal = session->signal,
                                       .soft = rig->soft};
  session->hardware =
      (tp_hardware_options){rig->limits, .patient = session->emulator != NULL,
                            .senses_shape = senses_shape, &session->guard.state.time};
  TP_TRY(tp_depth_cameras_open(rig, session->clock, session->cameras, error));
  if (rig->depth_count == 0 || !session->model) return TP_OK;
  return tp_depth_rig_open(rig, session->cameras, session->model, &session->guard, &session->vision,
                           error);
}

tp_status tp_rig_session_open(tp_rig_session *session, tp_emulation emulation, tp_error *error) {
  TP_TRY(tp_rig_session_prepare(session, emulation, error));
  return tp_rig_session_connect(session, error);
}

void tp_rig_session_close(tp_rig_session *session) {
  tp_driver *devices = &session->guard.inner;
  if (devices->close) devices->close(devices->self);
  tp_depth_rig_close(session->vision);
  session->vision = NULL;
  tp_depth_cameras_close(session->cameras);
  tp_emulator_close(session->emulator);
  *devices = (tp_driver){0};
  session->emulator = NULL;
  if (session->stated_speed > 0) session->rig.limits.speed = session->stated_speed;
  session->stated_speed = 0;
}

tp_tip_sensor tp_tip_sensor_under(tp_dynamics dynamics) {
  if (dynamics == TP_DYNAMICS_ORDINARY) return (tp_tip_sensor){0};
  return (tp_tip_sensor){TP_ROUGH_DELAY, TP_ROUGH_POSITION_NOISE, TP_ROUGH_ANGLE_NOISE};
}

tp_control tp_simulated_control(const tp_robot *robot, tp_sim *sim) {
  return (tp_control){.robot = robot,
                      .driver = tp_sim_driver(sim),
                      .actuation = tp_rest_shape_actuation(),
                      .tip_sensor = tp_tip_sensor_under(tp_sim_dynamics(sim)),
                      .sim = sim,
                      .truth = tp_sim_truth};
}

tp_control tp_rig_session_control(tp_rig_session *session) {
  return (tp_control){.robot = session->robot,
                      .driver = session->vision ? tp_depth_rig_driver(session->vision)
                                                : tp_monitored_driver(&session->guard),
                      .vision = session->vision,
                      .actuation = tp_rig_calibration_actuation(session->model),
                      .hardware = &session->hardware,
                      .sim = session->emulator ? tp_emulator_sim(session->emulator) : NULL,
                      .truth = session->emulator ? tp_sim_truth : NULL};
}

void tp_rig_safety(const tp_rig *rig, const tp_rig_calibration *model, tp_safety *safety) {
  safety->floor = rig->floor;
  safety->slowing = 1 - rig->limits.speed;
  if (model) safety->margin = fmaxf(safety->margin, tp_rig_margin(model, rig));
}
