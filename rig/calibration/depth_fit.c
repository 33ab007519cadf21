#include "rig/calibration/depth_fit.h"

#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "host/control/shape_fit.h"
#include "host/safety/shape_estimator.h"
#include "rig/calibration/flat_surface.h"
#include "rig/calibration/least_squares.h"

// After the camera's six unknowns: the surface's two tilts and its height. Or the floor's height,
// and how far the rigid links lie inside their capsules.
enum { TILT = 6, HEIGHT = 8, FLOOR = 6, SLACK = 7, UNKNOWNS = 9 };
enum { STOPS = TP_CALIBRATION_POSES, FOLDS = 4, LEAST_STOPS = 20, NO_FOLD = -1 };
enum { ARM_SAMPLES = 16, FLOOR_SAMPLES = 4 };  // of each stop

// How far the stated pose may be off: two sightings of one surface agree within these. rad and m
static const float kSameTilt = 0.25F, kSameHeight = 0.12F;
static const float kGates[] = {0.12F, 0.08F, 0.05F, 0.03F, 0.02F};  // m, beside the noise
static const float kPrior = 0.01F;  // pulls on what the samples leave open, per m or rad
static const float kWorstPosition = 0.03F, kWorstAngle = 0.05F;

typedef struct {
  tp_vec3 point;  // in the camera's frame
  int stop;
  bool on_arm;
} sample;

typedef struct {
  const tp_rig_depth_camera *camera;
  tp_frame mounts[STOPS];
  tp_body bodies[STOPS];
  tp_frame surface;  // z is its normal
  sample samples[STOPS * (ARM_SAMPLES + FLOOR_SAMPLES)];
  int count;
  int left_out;  // the fold of stops
} problem;

static bool is_fixed(const problem *fit) {
  return fit->camera->mount == TP_MOUNT_BASE;
}

static float arm_distance(const tp_body *body, float slack, tp_vec3 point) {
  float least = INFINITY;
  for (int i = 0; i < body->count; i++) {
    const tp_capsule *capsule = &body->capsules[i];
    const float radius = capsule->radius - (i < body->first_chord ? slack : 0);
    least = tp_min(
        least, tp_distance(point, tp_nearest_between(capsule->from, capsule->to, point)) - radius);
  }
  return least;
}

static float miss_of(const problem *fit, const tp_frame *optical, const float *unknowns,
                     const sample *one) {
  const tp_vec3 point = tp_transform(&fit->mounts[one->stop], tp_transform(optical, one->point));
  if (one->on_arm) return arm_distance(&fit->bodies[one->stop], unknowns[SLACK], point);
  const tp_vec3 at = tp_untransform(&fit->surface, point);
  if (is_fixed(fit)) return at.z - unknowns[FLOOR];
  return at.z - unknowns[HEIGHT] - unknowns[TILT] * at.x - unknowns[TILT + 1] * at.y;
}

static float noise_at(const problem *fit, tp_vec3 point) {
  return 0.002F + fit->camera->noise * point.z * point.z;
}

// In deviations. One that lies far out counts for less, since it may be of something else.
static int list_residuals(const void *self, const float *unknowns, float *residuals) {
  const problem *fit = self;
  const tp_frame optical = tp_frame_nudged(&fit->camera->pose.frame, unknowns);
  int count = 0;
  for (const sample *one = fit->samples; one < fit->samples + fit->count; one++) {
    if (one->stop % FOLDS == fit->left_out) continue;
    const float miss = miss_of(fit, &optical, unknowns, one) / noise_at(fit, one->point);
    residuals[count++] = miss / sqrtf(sqrtf(1 + miss * miss / 4));
  }
  for (int i = 0; i < UNKNOWNS; i++) residuals[count++] = kPrior * unknowns[i];
  return count;
}

static void solve(problem *fit, int left_out, float *unknowns) {
  fit->left_out = left_out;
  tp_fit_curve(&(tp_curve_fit){UNKNOWNS, fit, list_residuals}, unknowns);
}

static tp_frame stated_surface(const problem *fit, int stop, const tp_flat_surface *flat) {
  const tp_frame optical = tp_compose(&fit->mounts[stop], &fit->camera->pose.frame);
  return tp_frame_across(tp_transform(&optical, flat->middle), tp_rotate(&optical, flat->normal));
}

typedef struct {
  tp_flat_surface all[TP_FLATS];
  int count;
} flat_list;

// Takes each stop's sighting of the problem's surface as samples. Returns their weight.
static float sample_surface(problem *fit, const flat_list *flats) {
  float weight = 0;
  fit->count = 0;
  for (int stop = 0; stop < STOPS; stop++) {
    for (const tp_flat_surface *flat = flats[stop].all; flat < flats[stop].all + flats[stop].count;
         flat++) {
      const tp_frame seen = stated_surface(fit, stop, flat);
      if (tp_dot(seen.z, fit->surface.z) < cosf(kSameTilt) ||
          fabsf(tp_untransform(&fit->surface, seen.origin).z) > kSameHeight)
        continue;
      for (int k = 0; k < TP_FLAT_POINTS; k++)
        fit->samples[fit->count++] = (sample){flat->points[k], .stop = stop};
      weight += 1 / noise_at(fit, flat->middle);
      break;
    }
  }
  return weight;
}

static tp_status fit_to_surface(problem *fit, const tp_placed_frame *frames, float *unknowns,
                                tp_error *error) {
  flat_list flats[STOPS];
  for (int stop = 0; stop < STOPS; stop++)
    flats[stop].count = tp_find_flat_surfaces(&frames[stop], flats[stop].all);
  tp_frame best = tp_frame_identity();
  float most = 0;
  for (int i = 0; i < STOPS * TP_FLATS; i++) {
    const int stop = i / TP_FLATS;
    if (i % TP_FLATS >= flats[stop].count) continue;
    fit->surface = stated_surface(fit, stop, &flats[stop].all[i % TP_FLATS]);
    const float weight = sample_surface(fit, flats);
    if (weight > most && fit->count >= LEAST_STOPS * TP_FLAT_POINTS)
      most = weight, best = fit->surface;
  }
  if (most == 0) {
    return TP_FAIL(error, TP_DEVICE, "bad_calibration",
                   "it saw no one flat surface from %d of the %d stops. Stand a board or a wall "
                   "about 0.5 m before it, and check its `at` and `rpy`",
                   LEAST_STOPS, STOPS);
  }
  fit->surface = best;
  sample_surface(fit, flats);
  solve(fit, NO_FOLD, unknowns);
  return TP_OK;
}

// Takes returns near the arm or the floor, spread over the image. Returns how many are on the arm.
static int sample_stop(problem *fit, int stop, const tp_placed_frame *frame, const float *unknowns,
                       float gate) {
  enum { PRIME = 7919 };
  const tp_frame optical = tp_frame_nudged(&fit->camera->pose.frame, unknowns);
  const int pixels = frame->returns.count, stride = pixels % PRIME ? PRIME : 1;
  int on_arm = 0, on_floor = 0;
  for (long i = 0; i < pixels && (on_arm < ARM_SAMPLES || on_floor < FLOOR_SAMPLES); i++) {
    const int pixel = (int)((i + 1000L * stop) * stride % pixels);
    if (frame->depths[pixel] == 0) continue;
    const tp_vec3 point = frame->returns.points[pixel], placed = tp_transform(&optical, point);
    const float within = gate + 3 * noise_at(fit, point);
    const bool by_arm = tp_body_distance(&fit->bodies[stop], placed, within) < within;
    const bool by_floor = fabsf(placed.z - fit->surface.origin.z - unknowns[FLOOR]) < within;
    if (by_arm == by_floor || (by_arm ? on_arm == ARM_SAMPLES : on_floor == FLOOR_SAMPLES) ||
        within > 2 * *kGates)
      continue;
    fit->samples[fit->count++] = (sample){point, stop, by_arm};
    ++*(by_arm ? &on_arm : &on_floor);
  }
  return on_arm;
}

static tp_status fit_to_arm(problem *fit, const tp_placed_frame *frames, float *unknowns,
                            tp_error *error) {
  for (size_t round = 0; round < sizeof kGates / sizeof *kGates; round++) {
    int sighted = fit->count = 0;
    for (int stop = 0; stop < STOPS; stop++)
      sighted += sample_stop(fit, stop, &frames[stop], unknowns, kGates[round]) == ARM_SAMPLES;
    if (sighted < LEAST_STOPS) {
      return TP_FAIL(error, TP_DEVICE, "bad_calibration",
                     "it saw the arm at %d of the %d stops, and %d are needed. Aim it at the arm, "
                     "and check its `at` and `rpy`",
                     sighted, STOPS, LEAST_STOPS);
    }
    solve(fit, NO_FOLD, unknowns);
  }
  return TP_OK;
}

// The mean square of what the samples of a stop miss by, over that of their range. A fixed camera's
// are single returns, so they are averaged first, to leave what is not noise.
static float stop_miss(const problem *fit, const float *unknowns, int stop) {
  const tp_frame optical = tp_frame_nudged(&fit->camera->pose.frame, unknowns);
  float sum = 0, squares = 0, ranges = 0, count = 0;
  for (const sample *one = fit->samples; one < fit->samples + fit->count; one++) {
    if (one->stop != stop || one->on_arm != is_fixed(fit)) continue;
    const float miss = miss_of(fit, &optical, unknowns, one);
    sum += miss, squares += miss * miss, ranges += tp_dot(one->point, one->point), count++;
  }
  return count > 0 ? (is_fixed(fit) ? sum * sum / count : squares) / ranges : NAN;
}

// By a jackknife: how far the pose moves when a fold of the stops is left out, and how far that
// fold's samples then miss. Those misses show what the fit cannot, such as a sensor's bias.
static void measure_errors(problem *fit, const float *unknowns, tp_camera_pose *pose) {
  float shifts = 0, turns = 0, misses = 0, stops = 0;
  for (int fold = 0; fold < FOLDS; fold++) {
    float own[UNKNOWNS];
    memcpy(own, unknowns, sizeof own);
    solve(fit, fold, own);
    const tp_frame optical = tp_frame_nudged(&fit->camera->pose.frame, own);
    shifts += powf(tp_distance(optical.origin, pose->frame.origin), 2);
    turns += powf(tp_norm(tp_frame_turn(&optical, &pose->frame)), 2);
    for (int stop = fold; stop < STOPS; stop += FOLDS) {
      const float miss = stop_miss(fit, own, stop);
      if (!isnan(miss)) misses += miss, stops++;
    }
  }
  const float per_axis = (FOLDS - 1.0F) / FOLDS / 3;
  pose->position_error = sqrtf(per_axis * shifts);
  pose->angle_error = sqrtf(per_axis * turns + misses / stops);
}

// The shape of a longer soft arm is not kept, so only its rigid part is looked for.
static void pose_arm(const tp_arm *arm, const tp_calibration_pose *stop,
                     const tp_rig_calibration *model, tp_mount kind, tp_frame *mount,
                     tp_body *body) {
  const tp_arm loose = tp_loosened_arm(arm);
  const tp_frame tip = tp_sensed_tip(&model->frames, &stop->reading);
  float config[TP_MAX_DOF] = {0};
  memcpy(config, stop->joints, (size_t)arm->joint_count * sizeof *config);
  if (arm->segment_count > 0 && !tp_tip_hides_shape(arm)) tp_fit_tip(&loose, &tip, 0, config);
  const tp_pose pose = tp_pose_at(&loose, config);
  tp_body_of(&loose, &pose, body);
  if (tp_tip_hides_shape(arm)) body->count = body->first_chord;
  *mount = tp_camera_mount(arm, kind, config, &tip);
}

tp_status tp_fit_depth_camera(const tp_arm *arm, const tp_calibration_pose *stops,
                              const tp_placed_frame *frames, const tp_rig_calibration *model,
                              float floor, tp_camera_pose *pose, tp_error *error) {
  problem *fit = calloc(1, sizeof *fit);
  if (!fit) return TP_NO_MEMORY(error);
  const tp_rig_depth_camera *camera = fit->camera = frames->camera;
  fit->surface = tp_frame_at(tp_vec(0, 0, floor), tp_vec(0, 0, 0));
  for (int i = 0; i < STOPS; i++)
    pose_arm(arm, &stops[i], model, camera->mount, &fit->mounts[i], &fit->bodies[i]);
  float unknowns[UNKNOWNS] = {0};
  const tp_status status =
      (is_fixed(fit) ? fit_to_arm : fit_to_surface)(fit, frames, unknowns, error);
  pose->frame = tp_frame_nudged(&camera->pose.frame, unknowns);
  if (status == TP_OK) measure_errors(fit, unknowns, pose);
  free(fit);
  TP_TRY(status);
  // A stop's reading is a mean, and a frame in a run is placed by single ones.
  if (camera->mount == TP_MOUNT_TIP) {
    float position = 0, angle = 0;
    for (int i = 0; i < STOPS; i++) {
      position += stops[i].position_variance / STOPS;
      angle += stops[i].angle_variance / STOPS;
    }
    pose->position_error = hypotf(pose->position_error, sqrtf(position));
    pose->angle_error = hypotf(pose->angle_error, sqrtf(angle));
  }
  if (pose->position_error <= kWorstPosition && pose->angle_error <= kWorstAngle) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, "bad_calibration",
                 "its frames disagree by %.0f mm and %.1f degrees. Check its `mount`, `at` and "
                 "`rpy`, and that it is firmly fixed",
                 1000 * pose->position_error, pose->angle_error * 180 / TP_PI);
}
