// From a plan and the sensed arm to commands: feed-forward, and feedback on the soft arm's shape.
#ifndef HOST_CONTROL_TRACKER_H_
#define HOST_CONTROL_TRACKER_H_

#include "core/sensor/cloud.h"
#include "host/control/soft_command.h"
#include "host/control/tip_observer.h"

// Feedback takes up the sag of a soft arm in this time. s
#define TP_SETTLING_TIME 0.6

// The map from the segments' rest shape to their actuators' set points, which a rig may replace.
typedef struct {
  void *self;
  // Both arrays are [segments, 3].
  void (*command)(void *self, const tp_arm *arm, const float *rest_shape, float *soft);
} tp_actuation;

// Commands each segment's rest (kx, ky, strain) as it is.
tp_actuation tp_rest_shape_actuation(void);

// Start from designated values; the rest is state.
typedef struct {
  const tp_arm *arm;
  tp_actuation actuation;
  bool feedback;
  bool trails;  // the joints may, as real ones do; the soft arm then keeps in step with them
  // Feedback learns the soft arm's model with this. Without it, it integrates the shape's error.
  tp_soft_observer *observer;
  tp_tip_observer *tip_observer;  // in its place, where only the tip is sensed, and late
  bool seeks_offset;  // feedback holds the shape that an offset asks for, and not the plan's

  tp_vec3 sought;          // the offset, as far as the soft arm can have followed it
  float joint_delay;       // control steps
  float trim[TP_MAX_DOF];  // the integrated shape error, added to the wanted shape
  int lead_frames;         // as in tp_reference
  float lead_offset[TP_MAX_DOF];
  float rest_shape[3 * TP_MAX_SEGMENTS];  // as last commanded
  bool is_given;  // a policy has written the next step's there, in feedback's place
} tp_tracker;

static inline tp_reference tp_tracker_reference(const tp_tracker *tracker, const tp_plan *plan) {
  return (tp_reference){plan, tracker->lead_frames, tracker->lead_offset};
}

// What feedback has found out, for a later run. It starts zeroed.
typedef struct {
  float trim[TP_MAX_DOF];
  tp_soft_model model;
} tp_learnt;

void tp_tracker_save(const tp_tracker *tracker, tp_learnt *learnt);
void tp_tracker_restore(tp_tracker *tracker, const tp_learnt *learnt);

// The control steps that feedback needs to take up the sag, before a plan sets off.
int tp_lead_steps(const tp_arm *arm);
// After a pause, with the state at `frame` of a new plan. Frames before 0 lead to its start.
void tp_tracker_begin(tp_tracker *tracker, const tp_plan *plan, int frame, const tp_state *state);

// The plan's frames that a command may depend on, beyond the present one.
int tp_tracker_horizon(const tp_arm *arm);

// The command for a state that should be at `frame`. Before its first frame and after its last, a
// plan stands still. `offset` (m) moves the shape that is commanded. Unless feedback seeks it
// too, a steady one is integrated away like any other bias.
tp_command tp_tracker_step(tp_tracker *tracker, const tp_plan *plan, int frame,
                           const tp_state *state, tp_vec3 offset);

// Whether a plan is done at that frame, and the arm has had time to settle.
bool tp_tracker_finished(const tp_arm *arm, const tp_plan *plan, int frame);

#endif
