// Which plan the arm follows, as it learns more of the scene: on to the goal, as far towards it as
// has been seen, to a halt, to a place from which it can see more, or back out. Every plan that is
// followed ends at rest, and lies wholly in known space.
#ifndef HOST_REPLAN_SUPERVISOR_H_
#define HOST_REPLAN_SUPERVISOR_H_

#include "host/replan/lookout.h"
#include "threadplan/driver.h"

typedef enum {
  TP_AIM_GOAL,
  TP_AIM_ADVANCE,
  TP_AIM_HALT,
  TP_AIM_VANTAGE,
  TP_AIM_RETREAT,
  TP_AIM_WITHDRAWAL,
} tp_supervisor_aim;

enum { TP_MAX_SHUNNED = 24 };

// Start from the first nine. With no camera it keeps the first plan. With no planner
// it is given its plan, and can only halt that.
typedef struct {
  tp_planner *planner;
  tp_checker *checker;  // the planner's, if there is one
  tp_driver driver;
  const tp_evidence *evidence;
  tp_goal goal;
  uint64_t seed;
  bool withdraws;         // from the goal it goes on, back out to its start
  float image_deviation;  // m, from the pose that places the tip's images; it joins the margin
  float patience;         // s, that it waits for an intruder to leave its path

  tp_lookout lookout;
  tp_evidence widened;  // a borrowing copy, with that deviation
  bool watches_only;    // the plan needs no image, so images may add solids and clear no space
  tp_supervisor_aim aim;
  tp_plan plan;
  tp_plan way;            // of an advance: on through hidden space to the goal. Else empty
  int braking_frame;      // up to which an advance is that way
  tp_plan_report report;  // of the latest attempt on the goal
  float start[TP_MAX_DOF];
  tp_plan travelled;                // the finished plans, one after another
  int legs;                         // how many those are
  bool arrived;                     // at the goal, from which it is now withdrawing
  tp_vec3 shunned[TP_MAX_SHUNNED];  // see tp_plan_request
  int shunned_count, vantages;
  struct {
    tp_plan plan;  // that an intruder has halted, or empty
    float frame;   // of that, at which the arm comes to rest
    tp_supervisor_aim aim;
  } paused;
  tp_error obstacle;  // why the arm is retreating, or has halted a given plan
} tp_supervisor;

// Lets it look through the driver, and through `vision` unless that is NULL.
void tp_supervisor_open_eyes(tp_supervisor *supervisor, tp_driver driver, tp_depth_rig *vision);
// Makes the first plan, from `start` [dof].
tp_status tp_supervisor_begin(tp_supervisor *supervisor, const float *start, tp_error *error);

// What is to become of the plan. The caller frees `plan`, or gives it to tp_supervisor_change.
typedef struct {
  bool needed;        // the present plan must not be followed further
  bool intruded;      // but only for something that may leave again
  tp_plan plan;       // another that is the same up to the frame in question, or empty
  int braking_frame;  // if that is a longer advance; 0 if it reaches the goal
} tp_change;

// These two leave the supervisor's plan and aim alone, so that the arm can follow it meanwhile. A
// new plan is the same for `lead` frames beyond `frame`. Looks, checks the plan from `frame` on,
// and lengthens an advance as far as has now been seen.
tp_status tp_supervisor_watch(tp_supervisor *supervisor, int frame, int lead, tp_change *change,
                              tp_error *error);
// At rest, just before it sets off: waits for a frame from each of a rig's cameras.
tp_status tp_supervisor_glance(tp_supervisor *supervisor, tp_error *error);
// While a rig's arm is led to its plan's start: fails if an intruder is in the way of that.
tp_status tp_supervisor_watch_lead_in(tp_supervisor *supervisor, const tp_plan *lead_in, int frame,
                                      tp_error *error);
// Seeks a plan that is as clear, from `drift` [dof] off the present one.
tp_status tp_supervisor_refresh(tp_supervisor *supervisor, int frame, int lead, const float *drift,
                                tp_change *change, tp_error *error);
// Follows the change's plan, or if it has none brakes from `frame`.
tp_status tp_supervisor_change(tp_supervisor *supervisor, int frame, tp_change *change,
                               tp_error *error);
// For when the plan has ended: `more` says whether there is another. Fails with TP_UNSAFE once the
// arm has backed out, or if it cannot.
tp_status tp_supervisor_continue(tp_supervisor *supervisor, bool *more, tp_error *error);
void tp_supervisor_free(tp_supervisor *supervisor);

#endif
