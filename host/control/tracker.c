#include "host/control/tracker.h"

#include <string.h>

#include "host/control/soft_load.h"

// The share of the shape error that is integrated each step, times the steps of delay. Up to about
// 1 the loop settles with little overshoot.
static const float kLoopGain = 0.7F;
static const float kSlowSpeed = 0.1F, kLongestJointDelay = 0.15F;  // rad/s, and s
static const float kLeadSwings = 1.5F;  // of the slowest, in which a sagged arm is lifted

// The rest are for a late tip sensor. They and its filter's constants were tuned together, by an
// evolution strategy on the tip's error.
static const float kDitherPlays = 1.13F, kDitherDoubts = 2;  // in a whole dither
// A dither grows from this share, in the first segment and in the second, and in this time (s).
static const float kFirstDither = 1.07F, kFirstOuterDither = 0.1F, kDitherTime = 0.5F;
// For each play that a channel sags by, its dither begins lower by this share and grows longer (s).
static const float kDitherCut = 1.65F, kDitherDelay = 0.13F;
static const float kShapeGain = 0.37F, kSpeedGain = 0.037F;  // on the estimate's errors; 1 and s

static void rest_shape_command(void *self, const tp_arm *arm, const float *rest_shape,
                               float *soft) {
  (void)self;
  memcpy(soft, rest_shape, sizeof(float[3]) * arm->segment_count);
}

tp_actuation tp_rest_shape_actuation(void) {
  return (tp_actuation){.command = rest_shape_command};
}

// Control steps from a command to the shape that it makes; a command holds for one, so adds half.
static float delay_of(const tp_arm *arm, const tp_segment *segment) {
  return 0.5F + (segment->lag + segment->damping) / (float)arm->period;
}

int tp_tracker_horizon(const tp_arm *arm) {
  float longest = (float)(arm->segment_count > 0 ? 2 * tp_observer_stride(arm) : 1);
  for (int s = 0; s < arm->segment_count; s++)
    longest = tp_max(delay_of(arm, &arm->segments[s]), longest);
  return (int)ceilf(longest);
}

void tp_tracker_save(const tp_tracker *tracker, tp_learnt *learnt) {
  memcpy(learnt->trim, tracker->trim, sizeof tracker->trim);
  if (!tracker->observer) return;
  tp_soft_belief belief;
  tp_soft_observer_belief(tracker->observer, &belief);
  learnt->model = belief.model;
}

void tp_tracker_restore(tp_tracker *tracker, const tp_learnt *learnt) {
  memcpy(tracker->trim, learnt->trim, sizeof tracker->trim);
  if (tracker->observer && learnt->model.compliance > 0)
    tp_soft_observer_assume(tracker->observer, &learnt->model);
}

int tp_lead_steps(const tp_arm *arm) {
  return tp_steps_in(arm,
                     fmax(TP_SETTLING_TIME, kLeadSwings * 2 * TP_PI / tp_swing_frequency(arm)));
}

void tp_tracker_begin(tp_tracker *tracker, const tp_plan *plan, int frame, const tp_state *state) {
  tracker->lead_frames = (tracker->observer || tracker->tip_observer) && frame < 0 ? -frame : 0;
  if (tracker->lead_frames == 0) return;
  tp_fit_config(tracker->arm, state, tracker->lead_offset);
  for (int i = 0; i < tracker->arm->dof; i++) tracker->lead_offset[i] -= plan->configs[i];
}

// From how far back along their motion the joints are. Near rest that says little.
static void measure_delay(tp_tracker *tracker, const tp_plan *plan, int frame,
                          const tp_state *state) {
  const tp_arm *arm = tracker->arm;
  float now[TP_MAX_DOF] = {0}, before[TP_MAX_DOF] = {0}, behind = 0, squares = 0;
  tp_plan_at(plan, arm->dof, (float)frame, now);
  tp_plan_at(plan, arm->dof, (float)(frame - 1), before);
  for (int j = 0; j < arm->joint_count; j++) {
    behind += (now[j] - state->joints[j]) * (now[j] - before[j]);
    squares += (now[j] - before[j]) * (now[j] - before[j]);
  }
  const float period = (float)arm->period, slow_step = kSlowSpeed * period;
  const float change =
      (behind - tracker->joint_delay * squares) / (squares + slow_step * slow_step);
  tracker->joint_delay =
      tp_clamp(tracker->joint_delay + change / 2, 0, kLongestJointDelay / period);
}

// How an offset changes the soft values [segments, 3] of `config`.
static void find_shift(const tp_arm *arm, const float *config, tp_vec3 offset, float *shift) {
  float change[TP_MAX_DOF] = {0};
  if (tp_dot(offset, offset) > 0) tp_offset_change(arm, config, offset, change);
  memcpy(shift, change + arm->joint_count, sizeof(float[3]) * arm->segment_count);
}

static void integrate_error(tp_tracker *tracker, const tp_plan *plan, float frame,
                            const tp_state *state) {
  const tp_arm *arm = tracker->arm;
  float wanted[TP_MAX_DOF];
  float change[TP_MAX_DOF];
  tp_plan_at(plan, arm->dof, frame, wanted);
  memcpy(wanted, state->joints, (size_t)arm->joint_count * sizeof(float));
  find_shift(arm, wanted, tracker->sought, change);
  for (int i = 0; i < 3 * arm->segment_count; i++) wanted[arm->joint_count + i] += change[i];
  tp_fit_change(arm, wanted, state, change, NULL);
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    const tp_segment *segment = &arm->segments[i / 3];
    const int at = arm->joint_count + i;
    // Bounded, so that an arm held by contact does not wind up.
    const float most = (i % 3 == 2 ? segment->command_strain : segment->command_curvature) / 4;
    const float gain = kLoopGain / tp_max(delay_of(arm, segment), 2);
    tracker->trim[at] = tp_clamp(tracker->trim[at] - gain * change[at], -most, most);
  }
}

// Each segment is told its shape as early as it is late, and the sag is allowed for as stated.
static void command_by_trim(const tp_tracker *tracker, const tp_plan *plan, float frame,
                            tp_vec3 offset, float *rest_shape) {
  const tp_arm *arm = tracker->arm;
  float config[TP_MAX_DOF] = {0};
  for (int s = arm->segment_count - 1; s >= 0; s--) {
    float ahead[TP_MAX_DOF] = {0};
    tp_plan_at(plan, arm->dof, frame + delay_of(arm, &arm->segments[s]), ahead);
    const int first = arm->joint_count + 3 * s;
    for (int i = s == 0 ? 0 : first; i < first + 3; i++) config[i] = ahead[i] + tracker->trim[i];
  }
  float shift[3 * TP_MAX_SEGMENTS];
  find_shift(arm, config, offset, shift);
  for (int i = 0; i < 3 * arm->segment_count; i++) config[arm->joint_count + i] += shift[i];
  tp_rest_shape(arm, config, rest_shape);
}

// The observer is not told of an offset that is not sought, so it takes a steady one for a bias.
static void command_by_model(tp_tracker *tracker, const tp_plan *plan, float frame,
                             const tp_state *state, tp_vec3 offset, float *rest_shape) {
  const tp_arm *arm = tracker->arm;
  const tp_reference reference = tp_tracker_reference(tracker, plan);
  tp_soft_belief belief;
  tp_soft_observer_sense(tracker->observer, tracker->feedback ? state : NULL);
  tp_soft_observer_belief(tracker->observer, &belief);
  float config[TP_MAX_DOF] = {0}, shift[3 * TP_MAX_SEGMENTS];
  tp_plan_at(plan, arm->dof, frame, config);
  find_shift(arm, config, offset, shift);
  tp_soft_command(arm, &belief, &reference, frame, tracker->seeks_offset ? shift : NULL,
                  rest_shape);
  tp_soft_observer_command(tracker->observer, rest_shape);
  if (tracker->seeks_offset || tp_dot(offset, offset) == 0) return;
  for (int i = 0; i < 3 * arm->segment_count; i++) rest_shape[i] += shift[i];
  tp_clip_rest_shape(arm, rest_shape);
}

// Adds to the `shift` [segments, 3] of the rest values.
static void pull_to_reference(const tp_arm *arm, const tp_soft_belief *belief,
                              const tp_reference *reference, float frame, float *shift) {
  const int stride = tp_observer_stride(arm);
  float now[TP_MAX_DOF] = {0}, before[TP_MAX_DOF] = {0};
  tp_reference_at(arm, reference, frame, now);
  tp_reference_at(arm, reference, frame - (float)stride, before);
  for (int at = arm->joint_count; at < arm->dof; at++) {
    const float miss = now[at] - belief->latest[at], earlier = before[at] - belief->earlier[at];
    shift[at - arm->joint_count] +=
        kShapeGain * miss + kSpeedGain * (miss - earlier) / (float)(stride * arm->period);
  }
}

// The stiffness and the load are not known at first, so neither is the command that holds a sagged
// channel where it is. Such a channel stays within its backlash while the others reveal them.
static float dither_of(const tp_arm *arm, const tp_tip_belief *belief, int index, float sag) {
  const tp_backlash *backlash = &belief->backlash[index];
  const float limit = tp_channel_limit(arm, arm->joint_count + index);
  const float plays = limit > 0 ? fabsf(sag) / (TP_USUAL_PLAY * limit) : 0;
  const float first = (index < 3 ? kFirstDither : kFirstOuterDither) - kDitherCut * plays;
  const float grown = (float)(belief->steps * arm->period) / (kDitherTime + kDitherDelay * plays);
  return tp_clamp(first + (1 - first) * grown, 0, 1) *
         (kDitherPlays * backlash->play + kDitherDoubts * backlash->doubt);
}

// A command must cross its backlash before it acts. So commands alternate about the wanted output,
// by more than the play: their mean then acts whatever the play is, and the lag smooths what is
// left. Neighbouring segments go opposite ways, which cancels part of that at the tip.
static void command_through_backlash(const tp_tracker *tracker, const tp_plan *plan, float frame,
                                     tp_vec3 offset, float *rest_shape) {
  const tp_arm *arm = tracker->arm;
  const tp_reference reference = tp_tracker_reference(tracker, plan);
  tp_tip_belief belief;
  tp_tip_observer_belief(tracker->tip_observer, &belief);
  float config[TP_MAX_DOF] = {0}, shift[3 * TP_MAX_SEGMENTS], sag[3 * TP_MAX_SEGMENTS];
  tp_reference_at(arm, &reference, frame, config);
  find_shift(arm, config, offset, shift);
  pull_to_reference(arm, &belief.soft, &reference, frame, shift);
  tp_soft_command(belief.loaded, &belief.soft, &reference, frame, shift, rest_shape);
  const tp_pose pose = tp_pose_at(arm, config);
  tp_soft_deflection(arm, &pose, NULL, sag);
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    const float dither = dither_of(arm, &belief, i, sag[i]);
    rest_shape[i] += (belief.steps + i / 3) % 2 ? dither : -dither;
  }
  tp_clip_rest_shape(arm, rest_shape);
}

tp_command tp_tracker_step(tp_tracker *tracker, const tp_plan *plan, int frame,
                           const tp_state *state, tp_vec3 offset) {
  const tp_arm *arm = tracker->arm;
  if (tracker->trails) measure_delay(tracker, plan, frame, state);
  const float reached = (float)frame - tracker->joint_delay;
  tp_command command = {0};
  float config[TP_MAX_DOF] = {0}, *rest_shape = tracker->rest_shape;
  tp_plan_at(plan, arm->dof, (float)(frame + 1), config);
  memcpy(command.joints, config, (size_t)arm->joint_count * sizeof(float));
  if (arm->segment_count == 0) return command;
  if (tracker->is_given) {
    tp_clip_rest_shape(arm, rest_shape);
    tracker->is_given = false;
  } else if (tracker->tip_observer) {
    command_through_backlash(tracker, plan, reached, offset, rest_shape);
  } else if (tracker->observer) {
    command_by_model(tracker, plan, reached, state, offset, rest_shape);
  } else {
    if (tracker->feedback) integrate_error(tracker, plan, reached, state);
    command_by_trim(tracker, plan, reached, offset, rest_shape);
    if (tracker->seeks_offset)
      tracker->sought =
          tp_lerp(tracker->sought, offset, 1 / tp_max(delay_of(arm, arm->segments), 1));
  }
  tracker->actuation.command(tracker->actuation.self, arm, rest_shape, command.soft);
  return command;
}

bool tp_tracker_finished(const tp_arm *arm, const tp_plan *plan, int frame) {
  return frame >= plan->frame_count - 1 + tp_steps_in(arm, TP_SETTLING_TIME);
}
