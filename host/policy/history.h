// What a residual policy on top of feedback is told: the latest few steps, which backlash and delay
// need, and where the plan goes next. Vectors are in the mount's frame.
#ifndef HOST_POLICY_HISTORY_H_
#define HOST_POLICY_HISTORY_H_

#include "host/control/tracker.h"

enum {
  TP_HISTORY_STEPS = 8,
  // The tip's error and that of its direction, the command, and the correction.
  TP_STEP_VALUES = 3 + 2 + TP_SHORT_CHANNELS + 3,
  // Of each channel, then of the whole arm.
  TP_PRESENT_VALUES = 3 * TP_SHORT_CHANNELS + 10,
  TP_HISTORY_OBSERVATIONS = TP_HISTORY_STEPS * TP_STEP_VALUES + TP_PRESENT_VALUES,
};

// It starts zeroed.
typedef struct {
  int steps;
  tp_frame mount, wanted_tip;                  // at the latest step
  float observation[TP_HISTORY_OBSERVATIONS];  // each value is about 1 in size
} tp_history;

// Adds the state at `frame` of the plan. `offset` (m) is the correction that led to it.
void tp_history_add(tp_history *history, const tp_tracker *tracker, const tp_plan *plan, int frame,
                    const tp_state *state, tp_vec3 offset);

#endif
