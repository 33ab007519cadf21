// Planning again while the arm moves.
#ifndef HOST_REPLAN_H_
#define HOST_REPLAN_H_

#include "infer/planner.h"

// Makes a checked plan that is `current` up to frame `kept` and goes on from there by a new path,
// with no jump or stall. Fails with TP_UNSAFE if it finds none as good as `current`, which then
// still holds. `renewed` is zeroed, and the caller frees it either way.
tp_status tp_replan(tp_planner *planner, const tp_plan *current, int kept, uint64_t seed,
                    tp_plan *renewed, tp_error *error);

#endif
