// Planning again while the arm moves.
#ifndef HOST_REPLAN_REPLAN_H_
#define HOST_REPLAN_REPLAN_H_

#include "infer/planning/planner.h"

typedef struct {
  const tp_plan *current;
  int kept;                 // the frame up to which commands have been sent
  float drift[TP_MAX_DOF];  // how far the arm is off `current`; the new path starts as far off
  uint64_t seed;
  bool urgent;  // `current` is unsafe, so any plan that passes the check will do
} tp_replan_request;

// Makes a plan that is `current` up to frame `kept` and goes on from there by a new path, with no
// jump or stall. Fails with TP_UNSAFE if it finds none, or if the planner checks and finds none as
// clear as `current`, which then still holds. `renewed` is zeroed; the caller frees it either way.
tp_status tp_replan(tp_planner *planner, const tp_replan_request *request, tp_plan *renewed,
                    tp_error *error);

// Makes a plan that is `current` up to frame `kept`, and then stops on its path as soon as the
// limits allow. `halted` is as `renewed` above.
tp_status tp_brake(const tp_arm *arm, const tp_plan *current, int kept, tp_plan *halted,
                   tp_error *error);
// Makes a plan that sets off from rest at frame `from` of `paused`, and goes on along its path.
tp_status tp_resume(const tp_arm *arm, const tp_plan *paused, float from, tp_plan *resumed,
                    tp_error *error);
// Makes a plan that brakes likewise, and then goes back along its path until the tip is `distance`
// behind where it was at frame `kept`, or is at the start. It turns back at frame `turn`.
tp_status tp_recoil(const tp_arm *arm, const tp_plan *current, int kept, float distance,
                    tp_plan *recoil, int *turn, tp_error *error);
// The same motion, from its end to its start. What `back` held is freed.
tp_status tp_reverse(const tp_plan *plan, int dof, tp_plan *back, tp_error *error);

#endif
