// The one control step. The simulator, a rig and a caller's own loop all move by it.
#ifndef HOST_CONTROL_CONTROLLER_H_
#define HOST_CONTROL_CONTROLLER_H_

#include "host/control/control.h"
#include "host/replan/async_replanner.h"
#include "host/safety/safety_monitor.h"

// Its fields are for reading. It must not move.
typedef struct {
  tp_control control;
  tp_episode *episode;  // or NULL
  tp_safety_monitor monitor;
  tp_tip_observer *tip_observer;  // behind `control.driver`, or NULL
  tp_tracker tracker;
  tp_supervisor supervisor;
  tp_async_replanner replanner;
  tp_corridor corridor;

  tp_state state;
  tp_command command;          // the latest
  double started;              // on the driver's clock
  int steps;                   // commands so far
  bool deaf;                   // a reading or a command has failed, so no more is read or recorded
  const tp_plan *plan, *next;  // that the arm is on, and that its lead-in leads to; or NULL
  int frame;                   // of the first, at which the state should be
  tp_plan lead_in, braking, recoil;
  int recoil_turn;  // the frame at which that turns back
  tp_touch_sense touch;
  double felt_at;  // the time of the reading that was last offered to that
  tp_clearances measured;
  tp_history history;
  tp_recurrent_state recurrent;
  tp_vec3 offset;       // the latest residual correction, m
  tp_vec3 mean_offset;  // of the latest few
  tp_status verdict;    // to be given once the arm has braked
  tp_error cause;
} tp_controller;

// Whether the present frame begins a period of so many seconds.
static inline bool tp_is_due(const tp_controller *run, double period) {
  return run->frame % tp_steps_in(&run->control.robot->arm, period) == 0;
}

// The planner's map, unless there is none or another thread has it.
static inline tp_checker *tp_checker_at_hand(const tp_controller *run) {
  return tp_async_replanner_busy(&run->replanner) ? NULL : run->supervisor.checker;
}

// Reads nothing and moves nothing. The zeroed `episode`, unless NULL, gains the frames and plans as
// far as the run gets. Close the controller even if this fails.
tp_status tp_controller_open(const tp_control *control, tp_episode *episode, tp_controller *run,
                             tp_error *error);
// Safe on a zeroed one.
void tp_controller_close(tp_controller *run);

// Reads the arm, guards it, looks and replans if that is due, and sends one command. After any
// fault the next steps brake along the plan, and only then fail. The step that fails, or that finds
// the arm settled at its end and sets `done`, sends nothing: it stops the driver, and after a fault
// vents it if it can.
tp_status tp_controller_step(tp_controller *run, bool *done, tp_error *error);
// Between steps, once the map has changed: checks the rest of the plan, and renews it or brakes.
// `status` and `cause` are those of the change itself.
void tp_controller_recheck(tp_controller *run, tp_status status, tp_error *cause);

// Steps to the end. The caller frees the episode. `report` is that of the last attempt from rest.
tp_status tp_control_run(const tp_control *control, tp_episode *episode, tp_plan_report *report,
                         tp_error *error);

#endif
