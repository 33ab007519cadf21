// One arm or one hand of a G1, behind the safety monitor and moved by the control step.
#ifndef CABLE_RIG_LIMB_H_
#define CABLE_RIG_LIMB_H_

#include "drivers/g1.h"
#include "host/safety/safety_monitor.h"
#include "infer/planning/planner.h"

#define TP_G1_SPEED 0.25F    // the usual share of the limits
#define TP_G1_FLOOR (-2.0F)  // m, from the pelvis, and so beyond an arm's reach

// Start from the first five. It must not move.
typedef struct {
  const tp_g1_module *module;
  tp_g1_bus *bus;
  tp_g1_part part;
  float speed;                          // a share of the limits
  const volatile sig_atomic_t *signal;  // see tp_safety_monitor

  tp_robot bare;  // the joints alone, for a part with no model
  tp_safety_monitor guard;
} tp_g1_limb;

// Moves nothing. Close it even if this fails.
tp_status tp_g1_limb_open(tp_g1_limb *limb, tp_error *error);
void tp_g1_limb_close(tp_g1_limb *limb);
// As they are read. joints: [TP_G1_JOINTS]
tp_status tp_g1_limb_read(tp_g1_limb *limb, float *joints, tp_error *error);
// The same, within their ranges, as the start of a motion.
tp_status tp_g1_limb_start(tp_g1_limb *limb, float *joints, tp_error *error);
// The caller has checked the plan. A fault brakes along it.
tp_status tp_g1_limb_follow(tp_g1_limb *limb, const tp_plan *plan, tp_error *error);
// In a straight line of the joints, which nothing checks.
tp_status tp_g1_limb_jog(tp_g1_limb *limb, const float *from, const float *to, tp_error *error);

// The check takes the waist and the other arm to be where the model's file freezes them. This fails
// with TP_UNSAFE if, as last read, they are not.
tp_status tp_g1_require_posture(const tp_g1_limb *arm, tp_error *error);

// The shipped stand-in has neither the robot's shapes nor its legs, so it is refused for any
// interface but loopback.
tp_status tp_g1_require_true_model(const tp_robot *robot, const char *interface, tp_error *error);

// A search with no model of diffusion, on the CPU, that is bounded by its attempts and not by time.
// Close the two even if this fails.
tp_status tp_g1_planner_open(const tp_robot *robot, tp_safety safety, tp_backend **backend,
                             tp_planner **planner, tp_error *error);
// Between joints [TP_G1_JOINTS], in the scene that the planner has seen.
tp_status tp_g1_plan_move(tp_planner *planner, const float *from, const float *to, tp_plan *plan,
                          tp_error *error);

#endif
