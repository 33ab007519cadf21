#include "host/vision/depth_rig.h"

#include <stdlib.h>

#include "core/sensor/cloud.h"
#include "host/control/shape_fit.h"
#include "host/safety/sensed_shape.h"
#include "host/safety/shape_estimator.h"

static const double kPollPeriod = 0.005;  // s
static const float kScanRange = 0.5F;     // m, at which a whole image's error is stated
// A fixed camera with returns in fewer of its pixels is covered, and watches nothing.
static const float kLeastShare = 0.05F;

static tp_status blame(tp_status status, int number, tp_error *error) {
  if (status != TP_OK) tp_error_prefix(error, "depth camera %d", number + 1);
  return status;
}

// Leaves `raw` empty unless there is a frame from `since` on.
static tp_status take(const tp_depth_camera *camera, tp_clock clock, double since,
                      tp_depth_frame *raw, tp_error *error) {
  tp_error from_driver = {0};
  *raw = (tp_depth_frame){0};
  TP_TRY(tp_relay_failure(camera->take(camera->self, raw, &from_driver), &from_driver, error));
  if (raw->depths && !(raw->time < tp_now(clock) + TP_CLOCK_SLACK))
    return TP_ABSURD(error, "its frames' time is not that of CLOCK_MONOTONIC");
  if (raw->time < since) raw->depths = NULL;
  return TP_OK;
}

static bool is_covered(const tp_placed_frame *frame) {
  return frame->camera->mount == TP_MOUNT_BASE &&
         (float)frame->return_count < kLeastShare * (float)frame->returns.count;
}

static tp_status await_frame(const tp_rig_depth_camera *settings, const tp_depth_camera *camera,
                             tp_clock clock, double since, tp_placed_frame *frame,
                             tp_error *error) {
  const char *lack = "no new frame came; check its cable, and that its frames' time is now";
  for (tp_depth_frame raw; tp_now(clock) < since + TP_OPENING_TIME; tp_sleep(clock, kPollPeriod)) {
    TP_TRY(take(camera, clock, since, &raw, error));
    if (!raw.depths) continue;
    TP_TRY(tp_frame_develop(settings, &raw, frame, error));
    if (!is_covered(frame)) return TP_OK;
    lack = "its frames have almost no returns; something may cover it";
  }
  return TP_FAIL(error, TP_DEVICE, "no_answer", "%s", lack);
}

tp_status tp_await_frame(const tp_rig *rig, const tp_depth_camera *cameras, int number,
                         tp_clock clock, tp_placed_frame *frame, tp_error *error) {
  return blame(
      await_frame(&rig->depth[number], &cameras[number], clock, tp_now(clock), frame, error),
      number, error);
}

// False if the pose of its moment is not known.
static bool place(tp_depth_rig *vision, int number, tp_placed_frame *frame) {
  const tp_arm *arm = &vision->guard->loose;
  tp_past_pose then;
  if (!tp_pose_history_at(&vision->history, frame->time, &then)) return false;
  const tp_frame mount = tp_camera_mount(arm, frame->camera->mount, then.config, &then.tip);
  tp_frame_place(arm, &mount, then.config, &vision->poses[number], frame);
  return true;
}

static tp_status fetch(tp_depth_rig *vision, int number, bool at_rest, double began,
                       tp_placed_frame *fresh, tp_error *error) {
  const tp_rig_depth_camera *settings = &vision->rig->depth[number];
  const tp_depth_camera *camera = &vision->cameras[number];
  const tp_clock clock = vision->guard->clock;
  if (at_rest) return await_frame(settings, camera, clock, began, fresh, error);
  // After a pause a camera may still hold a frame from before it.
  const double since = fmax(began - settings->stale_after, vision->frames[number].time + 1e-6);
  tp_depth_frame raw;
  TP_TRY(take(camera, clock, since, &raw, error));
  if (!raw.depths && raw.time > 0) TP_TRY(take(camera, clock, since, &raw, error));
  return raw.depths ? tp_frame_develop(settings, &raw, fresh, error) : TP_OK;
}

static tp_status renew(tp_depth_rig *vision, int number, bool at_rest, double began,
                       tp_error *error) {
  tp_placed_frame fresh = {0}, *kept = &vision->frames[number];
  const tp_status status = fetch(vision, number, at_rest, began, &fresh, error);
  vision->is_new[number] =
      status == TP_OK && fresh.depths && !is_covered(&fresh) && place(vision, number, &fresh);
  tp_placed_frame_free(vision->is_new[number] ? kept : &fresh);
  if (vision->is_new[number]) *kept = fresh;
  TP_TRY(status);
  const double age = began - kept->time;
  if (kept->depths && age <= vision->rig->depth[number].stale_after) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "stale_reading", "no usable frame for %.0f ms", 1000 * age);
}

tp_status tp_depth_rig_renew(tp_depth_rig *vision, bool at_rest, tp_error *error) {
  const double began = tp_now(vision->guard->clock);
  for (int i = 0; i < vision->rig->depth_count; i++)
    TP_TRY(blame(renew(vision, i, at_rest, began, error), i, error));
  return TP_OK;
}

static tp_status read_state(void *self, tp_state *state, tp_error *error) {
  tp_depth_rig *vision = self;
  const tp_safety_monitor *guard = vision->guard;
  TP_TRY(vision->inner.read(vision->inner.self, state, error));
  if (guard->state.time < vision->noted_at + TP_POSE_SPACING) return TP_OK;
  const bool senses_tip = guard->loose.segment_count > 0 && guard->soft.sensing == TP_SENSES_TIP;
  tp_past_pose pose = {vision->noted_at = guard->state.time,
                       .tip = senses_tip ? tp_sensed_tip(guard->frames, &state->tip) : state->tip};
  tp_fit_config(&guard->loose, state, pose.config);
  tp_pose_history_add(&vision->history, &pose);
  return TP_OK;
}

static tp_status send_command(void *self, const tp_command *command, tp_error *error) {
  const tp_depth_rig *vision = self;
  return vision->inner.send(vision->inner.self, command, error);
}

static void stop(void *self) {
  tp_depth_rig *vision = self;
  vision->inner.stop(vision->inner.self);
  tp_pose_history_rest(&vision->history);
}

static void vent(void *self) {
  const tp_depth_rig *vision = self;
  vision->inner.vent(vision->inner.self);
}

// Or -1.
static int first_on_arm(const tp_rig *rig) {
  for (int i = 0; i < rig->depth_count; i++) {
    if (rig->depth[i].mount != TP_MOUNT_BASE) return i;
  }
  return -1;
}

static tp_status look(void *self, tp_cloud *image, tp_error *error) {
  tp_depth_rig *vision = self;
  if (!vision->lends_look) return vision->inner.look(vision->inner.self, image, error);
  const int number = first_on_arm(vision->rig);
  const tp_placed_frame *frame = &vision->frames[number];
  TP_TRY(blame(renew(vision, number, true, tp_now(vision->guard->clock), error), number, error));
  TP_TRY(tp_cloud_copy(&frame->returns, image, error));
  for (int i = 0; i < image->count; i++) {
    if (frame->depths[i] > 0 && tp_frame_shows_arm(frame, i)) image->points[i].x = NAN;
  }
  tp_cloud_compact(image);
  image->deviation = tp_frame_deviation(frame, tp_max(frame->camera->range, kScanRange));
  return tp_cloud_give_view(image, frame->pose.origin, error);
}

tp_driver tp_depth_rig_driver(tp_depth_rig *vision) {
  vision->inner = tp_monitored_driver(vision->guard);
  vision->lends_look = !vision->inner.look && first_on_arm(vision->rig) >= 0;
  return (tp_driver){vision,
                     read_state,
                     send_command,
                     stop,
                     vision->inner.look || vision->lends_look ? look : NULL,
                     .vent = vision->inner.vent ? vent : NULL};
}

tp_status tp_depth_rig_open(const tp_rig *rig, const tp_depth_camera *cameras,
                            const tp_rig_calibration *model, tp_safety_monitor *guard,
                            tp_depth_rig **vision, tp_error *error) {
  tp_depth_rig *made = *vision = malloc(sizeof *made);
  if (!made) return TP_NO_MEMORY(error);
  *made = (tp_depth_rig){rig, cameras, guard,
                         .history = {&guard->robot->arm, .lock = PTHREAD_MUTEX_INITIALIZER},
                         .noted_at = -INFINITY};
  for (int i = 0; i < rig->depth_count; i++) made->poses[i] = tp_rig_camera_pose(model, rig, i);
  return TP_OK;
}

void tp_depth_rig_close(tp_depth_rig *vision) {
  if (!vision) return;
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) tp_placed_frame_free(&vision->frames[i]);
  free(vision);
}

float tp_depth_rig_deviation(const tp_depth_rig *vision) {
  float most = 0;
  for (int i = 0; i < vision->rig->depth_count; i++)
    most = tp_max(most, tp_camera_deviation(&vision->rig->depth[i], &vision->poses[i]));
  return most;
}

const tp_placed_frame *tp_depth_rig_looked_frame(const tp_depth_rig *vision) {
  return vision && vision->lends_look ? &vision->frames[first_on_arm(vision->rig)] : NULL;
}

float tp_depth_rig_near_limit(const tp_depth_rig *vision) {
  return vision && vision->lends_look ? vision->rig->depth[first_on_arm(vision->rig)].near : 0;
}
