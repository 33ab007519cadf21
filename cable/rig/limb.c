#include "cable/rig/limb.h"

#include <string.h>

#include "core/robot/kinematics.h"
#include "host/control/controller.h"
#include "infer/planning/retime.h"

enum { SEARCH_ATTEMPTS = 4 };
static const float kArmError = 0.1F, kFingerError = 0.45F;  // rad; fingers stop on what they pinch
static const float kStaleAfter = 0.14F;                     // s
// rad. The first moves the hand by 4 mm, and the second the idle hand by 2 cm.
static const float kWaistSlack = 0.01F, kIdleArmSlack = 0.05F;

static const tp_robot *robot_of(const tp_g1_limb *limb) {
  return limb->part.model ? limb->part.model : &limb->bare;
}

tp_status tp_g1_limb_open(tp_g1_limb *limb, tp_error *error) {
  tp_g1_describe(&limb->part, &limb->bare);
  const tp_rig_limits limits = {.speed = limb->speed,
                                .joint_error = limb->part.hand ? kFingerError : kArmError,
                                .stale_after = kStaleAfter};
  limb->guard = (tp_safety_monitor){
      .clock = limb->part.clock, robot_of(limb), limits, .signal = limb->signal};
  return limb->module->open(limb->bus, &limb->part, &limb->guard.inner, error);
}

void tp_g1_limb_close(tp_g1_limb *limb) {
  if (limb->guard.inner.close) limb->guard.inner.close(limb->guard.inner.self);
  limb->guard.inner = (tp_driver){0};
}

tp_status tp_g1_limb_read(tp_g1_limb *limb, float *joints, tp_error *error) {
  const tp_driver driver = tp_monitored_driver(&limb->guard);
  tp_state state;
  TP_TRY(driver.read(driver.self, &state, error));
  memcpy(joints, state.joints, sizeof(float[TP_G1_JOINTS]));
  return TP_OK;
}

tp_status tp_g1_limb_start(tp_g1_limb *limb, float *joints, tp_error *error) {
  TP_TRY(tp_g1_limb_read(limb, joints, error));
  tp_clamp_config(&robot_of(limb)->arm, joints);
  return TP_OK;
}

tp_status tp_g1_limb_follow(tp_g1_limb *limb, const tp_plan *plan, tp_error *error) {
  const tp_control control = {robot_of(limb), tp_monitored_driver(&limb->guard),
                              .hardware = &(tp_hardware_options){.limits = limb->guard.limits},
                              .plan = plan, .open_loop = true};
  return tp_control_run(&control, NULL, NULL, error);
}

tp_status tp_g1_limb_jog(tp_g1_limb *limb, const float *from, const float *to, tp_error *error) {
  tp_arm slowed = robot_of(limb)->arm;
  for (int j = 0; j < slowed.joint_count; j++) slowed.max_speed[j] *= limb->speed;
  tp_plan plan = {0};
  tp_status status = tp_time_move(&slowed, from, to, 2, &plan, error);
  if (status == TP_OK) status = tp_g1_limb_follow(limb, &plan, error);
  tp_plan_free(&plan);
  return status;
}

tp_status tp_g1_require_posture(const tp_g1_limb *arm, tp_error *error) {
  float posture[TP_G1_MOTORS];
  bool left = false;
  TP_TRY(tp_g1_posture(arm->part.model, &left, posture, error));
  const int own = tp_g1_first_motor(left, false);
  for (int motor = TP_G1_WAIST; motor < TP_G1_LEFT_HAND; motor++) {
    if (motor >= own && motor < own + TP_G1_JOINTS) continue;
    const bool in_waist = motor < TP_G1_LEFT_ARM;
    // The model of a G1 with a locked waist has no joints there.
    const float wanted = in_waist && isnan(posture[motor]) ? 0 : posture[motor];
    const float angle = arm->module->angle(arm->guard.inner.self, motor);
    char name[TP_NAME_SIZE];
    tp_g1_joint_name(motor, name);
    if (isnan(wanted))
      return TP_REJECT(error, "%s has no %s, so the check would not know of the other arm",
                       arm->part.model->name, name);
    if (fabsf(angle - wanted) <= (in_waist ? kWaistSlack : kIdleArmSlack)) continue;
    return TP_FAIL(error, TP_UNSAFE, "other_start",
                   "%s is at %.3f, and the robot's file freezes it at %.3f; move the joint there, "
                   "or put its angle in the file",
                   name, angle, wanted);
  }
  return TP_OK;
}

tp_status tp_g1_require_true_model(const tp_robot *robot, const char *interface, tp_error *error) {
  if (strcmp(robot->name, "g1-stand-in") != 0 || strcmp(interface, "lo") == 0) return TP_OK;
  return TP_REJECT(error,
                   "the stand-in cannot check a real G1's motion; give a robot file with the "
                   "maker's model, as docs/g1.md describes");
}

tp_status tp_g1_planner_open(const tp_robot *robot, tp_safety safety, tp_backend **backend,
                             tp_planner **planner, tp_error *error) {
  const tp_planner_settings settings = {TP_PLANNER_SEARCH, .timeout = TP_MAX_TIMEOUT, safety};
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, backend, error));
  return tp_planner_open(*backend, robot, NULL, &settings, planner, error);
}

tp_status tp_g1_plan_move(tp_planner *planner, const float *from, const float *to, tp_plan *plan,
                          tp_error *error) {
  tp_goal goal = {.is_config = true};
  memcpy(goal.config, to, sizeof(float[TP_G1_JOINTS]));
  goal.point = tp_tip_at(&tp_planner_checker(planner)->robot->arm, goal.config);
  TP_TRY(tp_planner_place(planner, &goal, from, NULL, error));
  const tp_plan_request request = {from, .attempts = SEARCH_ATTEMPTS, .unexplained = true};
  return tp_planner_plan(planner, &request, plan, &(tp_plan_report){0}, error);
}
