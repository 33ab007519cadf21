#include "host/safety/safety_monitor.h"

#include <string.h>

#include "core/math/rotation.h"
#include "core/robot/kinematics.h"
#include "host/safety/sensed_shape.h"
#include "host/safety/shape_estimator.h"

// A reading is absurd beyond these. Lengths are shares of the soft arm's.
static const float kPastRange = 0.1F;                       // rad or m
static const float kLeap = 0.05F, kLeapSpeed = 3;           // the same, and times the joint's limit
static const float kTipLeap = 0.25F, kTipLeapSpeed = 1.5F;  // and m/s

static const float kFirstStepSlack = 0.012F;  // rad or m, from the sensed joints
static const float kRounding = 1.001F, kRangeRounding = 1e-5F;
static const double kLongestLead = 0.6, kLeadDecay = 0.2;  // of the period, and 1/s

tp_status tp_relay_failure(tp_status status, const tp_error *from_driver, tp_error *error) {
  if (status == TP_OK) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, from_driver->reason ? from_driver->reason : "device_failed",
                 "%.*s", (int)sizeof from_driver->message - 1,
                 from_driver->message[0] ? from_driver->message : "the robot's driver failed");
}

static tp_status check_age(const tp_safety_monitor *guard, double age, tp_error *error) {
  if (!(age > -TP_CLOCK_SLACK))
    return TP_ABSURD(error, "the driver's time is not that of CLOCK_MONOTONIC");
  if (age <= guard->limits.stale_after) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "stale_reading", "stopped: the robot's state is %.0f ms old",
                 1000 * age);
}

// Gives a rig's state its backbone, as it does that of any arm with no soft segment.
static tp_status check_reading(const tp_safety_monitor *guard, tp_state *state, double now,
                               tp_error *error) {
  const tp_arm *arm = &guard->robot->arm;
  const float passed = guard->moving ? (float)fmax(now - guard->state.time, arm->period) : INFINITY;
  for (int j = 0; j < arm->joint_count; j++) {
    const float at = state->joints[j];
    const char *name = guard->robot->joint_names[j];
    if (!(at >= arm->lower[j] - kPastRange && at <= arm->upper[j] + kPastRange))
      return TP_ABSURD(error, "joint %s reads %.3f, which is outside its range", name, at);
    if (fabsf(at - guard->state.joints[j]) > kLeap + kLeapSpeed * arm->max_speed[j] * passed)
      return TP_ABSURD(error, "joint %s's reading leapt from %.3f to %.3f", name,
                       guard->state.joints[j], at);
  }
  if (arm->node_count == 0) return TP_OK;  // bare joints, such as the G1's, have no body
  if (arm->segment_count > 0 && !guard->clock.now) return TP_OK;
  const bool senses_tip = arm->segment_count > 0 && guard->soft.sensing == TP_SENSES_TIP;
  if (!senses_tip)
    TP_TRY(tp_sense_backbone(&guard->loose, &guard->soft, guard->frames, state, error));
  if (arm->segment_count == 0) return TP_OK;
  if (!tp_frame_is_rigid(&state->tip, 0.02F))
    return TP_ABSURD(error, "the tip's reading is not a pose");
  const float leap = tp_distance(state->tip.origin, guard->state.tip.origin);
  if (leap > kTipLeap * tp_soft_length(arm) + kTipLeapSpeed * passed)
    return TP_ABSURD(error, "the tip's reading leapt by %.0f mm", 1000 * leap);
  return senses_tip ? tp_sense_backbone(&guard->loose, &guard->soft, guard->frames, state, error)
                    : TP_OK;
}

// With no clock a reading is new if its time has moved on, and else a period older than before. A
// time of 0 was never set.
static double time_now(const tp_safety_monitor *guard, const tp_state *fresh) {
  if (guard->clock.now) return tp_now(guard->clock);
  const bool is_new = !guard->has_state || fresh->time > guard->state.time || fresh->time == 0;
  return is_new ? fresh->time : guard->read_at + guard->robot->arm.period;
}

static bool is_finite(const tp_safety_monitor *guard, const tp_state *state) {
  const tp_arm *arm = &guard->robot->arm;
  const int count = guard->soft.sensing == TP_SENSES_TIP
                        ? tp_backbone_count(arm)
                        : tp_shape_count(&guard->soft, arm->segment_count);
  float sum = 0;
  for (int j = 0; j < arm->joint_count; j++) sum += state->joints[j];
  for (int k = 0; k < count; k++) sum += tp_dot(state->backbone[k], state->backbone[k]);
  return isfinite(sum);
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  tp_safety_monitor *guard = self;
  tp_error from_driver = {0};
  tp_state fresh = {0};
  // So that a shape which the driver leaves out does not pass for a straight one.
  if (guard->soft.sensing != TP_SENSES_TIP) {
    for (int i = 0; i < TP_MAX_BACKBONE_POINTS; i++) fresh.shape[i].x = NAN;
  }
  TP_TRY(tp_relay_failure(guard->inner.read(guard->inner.self, &fresh, &from_driver), &from_driver,
                          error));
  if (!is_finite(guard, &fresh))
    return TP_ABSURD(error, "the robot reported a state that is not finite%s",
                     guard->soft.sensing == TP_SENSES_TIP ? "" : ", or too little of its shape");
  const double now = time_now(guard, &fresh);
  TP_TRY(check_age(guard, now - fresh.time, error));
  TP_TRY(check_reading(guard, &fresh, now, error));
  guard->state = *state = fresh;
  guard->has_state = true;
  state->time = guard->read_at = now;
  if (!guard->signal || !*guard->signal || (guard->interrupted && guard->moving)) return TP_OK;
  guard->interrupted = true;
  return TP_FAIL(error, TP_UNSAFE, "interrupted", "stopped at the user's request");
}

#define REFUSE(error, ...) \
  TP_FAIL(error, TP_UNSAFE, "bad_command", "stopped: a command " __VA_ARGS__)

static tp_status check_rest_shape(const tp_arm *arm, const float *soft, tp_error *error) {
  for (int s = 0; s < arm->segment_count; s++, soft += 3) {
    const tp_segment *segment = &arm->segments[s];
    if (hypotf(soft[0], soft[1]) <= kRounding * segment->command_curvature &&
        fabsf(soft[2]) <= kRounding * segment->command_strain)
      continue;
    return REFUSE(error, "asks (%g, %g, %g) of segment %d, outside its limits", soft[0], soft[1],
                  soft[2], s + 1);
  }
  return TP_OK;
}

static tp_status check_command(const tp_safety_monitor *guard, const tp_command *command,
                               tp_error *error) {
  const tp_arm *arm = &guard->robot->arm;
  if (!guard->moving && guard->clock.now &&
      !(guard->has_state && tp_now(guard->clock) - guard->read_at <= guard->limits.stale_after))
    return REFUSE(error, "came with no fresh reading of the arm");
  for (int j = 0; j < arm->joint_count; j++) {
    const float target = command->joints[j];
    const char *name = guard->robot->joint_names[j];
    if (!(target >= arm->lower[j] - kRangeRounding && target <= arm->upper[j] + kRangeRounding))
      return REFUSE(error, "puts joint %s at %g, outside its range", name, target);
    const float step = fabsf(target - (guard->moving ? guard->joints[j] : guard->state.joints[j]));
    const float most = guard->limits.speed * arm->max_speed[j] * (float)guard->robot->arm.period;
    if (step > kRounding * most + (guard->moving ? 1e-6F : kFirstStepSlack))
      return REFUSE(error, "moves joint %s at %.3g a second, over its limit", name,
                    step / guard->robot->arm.period);
  }
  if (guard->soft.takes_shapes) return check_rest_shape(arm, command->soft, error);
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    if (!isfinite(command->soft[i]) && !guard->clock.now) return REFUSE(error, "is not finite");
    if (guard->clock.now && !(command->soft[i] >= 0 && command->soft[i] <= guard->limits.pressure))
      return REFUSE(error, "asks %g kPa of chamber %d, outside the rig's limit", command->soft[i],
                    i + 1);
  }
  return TP_OK;
}

// Commands leave a period apart, and the caller is woken just in time to make the next. A step that
// is late is never made up for, since the next would then be too fast.
static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  tp_safety_monitor *guard = self;
  const tp_clock clock = guard->clock;
  const double period = guard->robot->arm.period;
  tp_error from_driver = {0};
  TP_TRY(check_command(guard, command, error));
  // A command that fails may still have got through.
  memcpy(guard->joints, command->joints, sizeof guard->joints);
  if (!clock.now) {
    guard->moving = true;
    return guard->inner.send(guard->inner.self, command, error);
  }
  const double ready = tp_now(clock);
  if (guard->moving) {
    guard->lead = fmin(fmax(ready - guard->woke, (1 - kLeadDecay * period) * guard->lead),
                       kLongestLead * period);
    guard->late_steps += ready > guard->due + period / 2;
    clock.sleep_until(clock.self, guard->due);
  }
  const tp_status status = guard->inner.send(guard->inner.self, command, &from_driver);
  guard->due = (guard->moving ? fmax(guard->due, ready) : tp_now(clock)) + period;
  guard->moving |= status == TP_OK;
  clock.sleep_until(clock.self, guard->due - guard->lead);
  guard->woke = tp_now(clock);
  return tp_relay_failure(status, &from_driver, error);
}

static void stop(void *self) {
  tp_safety_monitor *guard = self;
  guard->inner.stop(guard->inner.self);
  guard->moving = guard->has_state = false;
}

static tp_status look(void *self, tp_cloud *image, tp_error *error) {
  const tp_safety_monitor *guard = self;
  tp_error from_driver = {0};
  TP_TRY(tp_relay_failure(guard->inner.look(guard->inner.self, image, &from_driver), &from_driver,
                          error));
  for (int i = 0; i < image->count; i++) {
    if (!isfinite(tp_norm(image->points[i])))
      return TP_ABSURD(error, "the camera gave a point that is not finite");
  }
  return TP_OK;
}

static void vent(void *self) {
  const tp_safety_monitor *guard = self;
  guard->inner.vent(guard->inner.self);
}

tp_driver tp_monitored_driver(tp_safety_monitor *guard) {
  guard->loose = tp_loosened_arm(&guard->robot->arm);
  guard->lead = kLongestLead * guard->robot->arm.period / 2;
  return (tp_driver){guard,
                     read_state,
                     send_command,
                     stop,
                     guard->inner.look ? look : NULL,
                     .vent = guard->limits.vents ? vent : NULL};
}
