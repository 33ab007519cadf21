#include "rig/calibration/calibrate.h"

#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "core/util/random.h"
#include "drivers/camera.h"
#include "drivers/devices.h"
#include "host/policy/action_space.h"
#include "rig/calibration/depth_fit.h"
#include "rig/calibration/poses.h"
#include "rig/calibration/pressure_fit.h"
#include "rig/calibration/tendon_steps.h"

enum { CHANNELS = 3 * TP_MAX_SEGMENTS, WALK_STREAM = 0xCA11 };
// s
static const double kResting = 1.5, kAveraged = 0.5, kRamp = 1, kResponse = 1.5, kPoseTime = 5;

// Shares of the greatest pressure. The rates are for one second.
static const float kMiddle = 0.55F, kStep = 0.15F, kRampRate = 1, kWalkRate = 0.5F;
static const float kEasing = 0.1F;        // of a tendon arm's `max_curvature_rate`, as it is let go
static const float kMinResponse = 0.02F;  // of a segment's length

typedef struct {
  const tp_calibration_run *request;
  const tp_arm *arm;
  tp_backend *backend;
  tp_checker checker;
  tp_plan legs[TP_CALIBRATION_POSES + 1], whole;
  tp_calibration_pose poses[TP_CALIBRATION_POSES];
  tp_placed_frame (*depth)[TP_CALIBRATION_POSES];  // for each depth camera
  tp_pressure_sample *samples;
  tp_episode episode;  // of the latest leg
  float start[TP_MAX_DOF];
  bool has_tendons;
  // Shares of the greatest pressure, or the tendons' rest shape.
  float shares[CHANNELS], targets[CHANNELS], rate;
  bool walks;  // draws a segment's targets anew whenever it has reached them, and takes samples
  tp_random random;
  int steps;
} run;

static void draw_targets(run *out, float *targets) {
  const float spread = tp_exploring_spread(out->arm);
  float mean = 0;
  for (int i = 0; i < 3; i++) {
    targets[i] = tp_clamp(tp_random_uniform(&out->random, -0.1F, 1.2F), 0, 1);
    mean += targets[i] / 3;
  }
  for (int i = 0; i < 3; i++) targets[i] = mean + spread * (targets[i] - mean);
}

// The tip's pose does not tell two segments' strains apart, so they are kept alike.
static void level_targets(run *out) {
  const int segments = out->arm->segment_count;
  float means[TP_MAX_SEGMENTS] = {0}, mean = 0;
  for (int i = 0; i < 3 * segments; i++) {
    means[i / 3] += out->targets[i] / 3;
    mean += out->targets[i] / (float)(3 * segments);
  }
  for (int i = 0; i < 3 * segments; i++)
    out->targets[i] = tp_clamp(out->targets[i] + mean - means[i / 3], 0, 1);
}

static void command(void *self, const tp_arm *arm, const float *rest_shape, float *soft) {
  (void)rest_shape;
  run *out = self;
  const tp_calibration_run *request = out->request;
  const int channels = 3 * arm->segment_count;
  float farthest = 0;
  for (int i = 0; i < channels; i++)
    farthest = tp_max(farthest, fabsf(out->targets[i] - out->shares[i]));
  for (int i = 0; i < channels; i++) {
    out->shares[i] += (out->targets[i] - out->shares[i]) * out->rate / tp_max(farthest, out->rate);
    soft[i] = out->has_tendons
                  ? out->shares[i]
                  : request->session->rig.limits.pressure * tp_clamp(out->shares[i], 0, 1);
  }
  if (out->has_tendons) tp_clip_rest_shape(arm, soft);
  if (out->walks && farthest <= out->rate) {
    for (int i = 0; i < channels; i += 3) draw_targets(out, out->targets + i);
    level_targets(out);
  }
  const int expected = TP_CALIBRATION_POSES * tp_steps_in(arm, kPoseTime) +
                       (out->has_tendons ? 2 * channels * tp_steps_in(arm, kResponse)
                                         : request->samples * tp_sample_stride(arm));
  tp_progress_show(request->progress, ++out->steps, expected);
}

// A sample is the pressures in the middle of a stride, and the state at its end.
static void take_sample(run *out, const tp_controller *controller, int step) {
  const tp_arm *arm = out->arm;
  const tp_rig *rig = &out->request->session->rig;
  const int stride = tp_sample_stride(arm), n = step / stride;
  for (int i = 0; step % stride == stride / 2 && n < out->request->samples && i < CHANNELS; i++)
    out->samples[n].shares[i] = controller->command.soft[i] / rig->limits.pressure;
  if (step % stride != 0 || n == 0 || n > out->request->samples) return;
  tp_pressure_sample *sample = &out->samples[n - 1];
  memcpy(sample->joints, controller->state.joints, sizeof sample->joints);
  sample->reading = controller->state.tip;
  if (rig->soft.sensing == TP_SENSES_TIP) return;
  float config[TP_MAX_DOF] = {0};
  tp_fit_config(arm, &controller->state, config);
  memcpy(sample->soft, config + arm->joint_count, sizeof sample->soft);
}

// At a short control period the walk's episode would take a gigabyte, so it has none.
static tp_status walk(run *out, const tp_control *control, tp_error *error) {
  tp_controller controller;
  tp_status status = tp_controller_open(control, NULL, &controller, error);
  bool done = false;
  for (int step = 0; status == TP_OK && !done; step++) {
    status = tp_controller_step(&controller, &done, error);
    take_sample(out, &controller, step);
  }
  tp_controller_close(&controller);
  return status;
}

// Follows a plan, and then stands for `resting` seconds.
static tp_status follow(run *out, const tp_plan *leg, double resting, tp_error *error) {
  const size_t size = (size_t)out->arm->dof * sizeof(float);
  tp_plan plan = {.frame_count =
                      leg->frame_count + tp_steps_in(out->arm, resting - TP_SETTLING_TIME) - 1};
  plan.configs = malloc(size * (size_t)plan.frame_count);
  if (!plan.configs) return TP_NO_MEMORY(error);
  for (int frame = 0; frame < plan.frame_count; frame++)
    tp_plan_at(leg, out->arm->dof, (float)frame, plan.configs + (ptrdiff_t)frame * out->arm->dof);
  tp_control control = tp_rig_session_control(out->request->session);
  control.actuation = (tp_actuation){out, command};
  control.truth = NULL;
  control.plan = &plan;
  control.open_loop = true;
  tp_episode_free(&out->episode);
  const tp_status status = out->walks ? walk(out, &control, error)
                                      : tp_control_run(&control, &out->episode, NULL, error);
  tp_plan_free(&plan);
  return status;
}

static tp_status stand(run *out, double seconds, tp_error *error) {
  return follow(out, &(tp_plan){.frame_count = 1, .configs = out->start}, seconds, error);
}

static void aim_at(run *out, float share, float rate) {
  for (int i = 0; i < CHANNELS; i++) out->targets[i] = share;
  out->rate = rate * (float)out->arm->period;
}

// Of the latest leg's last readings.
static tp_calibration_pose average(const run *out) {
  const tp_state *last = &out->episode.states[out->episode.frame_count - 1];
  tp_calibration_pose pose = {0};
  const int count = tp_steps_in(out->arm, kAveraged);
  tp_vec3 shift = {0}, turn = {0};
  for (const tp_state *state = last; state > last - count; state--) {
    for (int j = 0; j < out->arm->joint_count; j++)
      pose.joints[j] += state->joints[j] / (float)count;
    shift = tp_add(shift, tp_unrotate(&last->tip, tp_sub(state->tip.origin, last->tip.origin)));
    turn = tp_add(turn, tp_frame_turn(&last->tip, &state->tip));
    // From one reading to the next, so that a slow creep does not count.
    const float share = 1.0F / (float)(2 * 3 * count);
    pose.position_variance += share * powf(tp_distance(state->tip.origin, state[-1].tip.origin), 2);
    pose.angle_variance += share * powf(tp_norm(tp_frame_turn(&state->tip, &state[-1].tip)), 2);
    const tp_frame mount = tp_flange_at(out->arm, state->joints);
    for (int k = 0; k < tp_backbone_count(out->arm); k++) {
      pose.points[k] =
          tp_along(pose.points[k], tp_untransform(&mount, state->backbone[k]), 1.0F / (float)count);
    }
  }
  const tp_frame change =
      tp_frame_turned(tp_scale(shift, 1.0F / (float)count), tp_scale(turn, 1.0F / (float)count));
  pose.reading = tp_compose(&last->tip, &change);
  return pose;
}

static bool uses_camera(const tp_calibration_run *request) {
  return request->session->rig.camera.kind && !request->no_camera;
}

static tp_status look_at_dot(const run *out, tp_calibration_pose *pose, tp_error *error) {
  const tp_rig_session *session = out->request->session;
  if (!uses_camera(out->request)) return TP_OK;
  tp_picture picture;
  const tp_status status = tp_camera_take(&session->rig.camera, session->clock, &picture, error);
  pose->sighted = status == TP_OK && tp_find_dot(&picture, pose->dot);
  tp_picture_free(&picture);
  return status;
}

static tp_status take_depth(const run *out, int pose, tp_error *error) {
  const tp_rig_session *session = out->request->session;
  for (int i = 0; i < session->rig.depth_count; i++) {
    if (tp_needs_calibration(&session->rig.depth[i]))
      TP_TRY(tp_await_frame(&session->rig, session->cameras, i, session->clock,
                            &out->depth[i][pose], error));
  }
  return TP_OK;
}

static tp_status fit_depth(const run *out, tp_rig_calibration *model, tp_error *error) {
  const tp_rig *rig = &out->request->session->rig;
  for (int i = 0; i < rig->depth_count; i++) {
    if (!tp_needs_calibration(&rig->depth[i])) continue;
    const tp_status status = tp_fit_depth_camera(out->arm, out->poses, out->depth[i], model,
                                                 rig->floor, &model->depth[i], error);
    if (status != TP_OK) tp_error_prefix(error, "depth camera %d", i + 1);
    TP_TRY(status);
  }
  return TP_OK;
}

// Chambers remember their last pressures, so all are first filled alike. Tendons are eased from the
// shape that they hold to none.
static tp_status let_go(run *out, tp_error *error) {
  const tp_arm *arm = out->arm;
  if (arm->segment_count == 0) return TP_OK;
  if (!out->has_tendons) {
    aim_at(out, kMiddle, kRampRate);
    TP_TRY(stand(out, kRamp, error));
    aim_at(out, 0, kRampRate);
    return TP_OK;
  }
  float farthest = 0;
  for (int i = 0; i < CHANNELS; i++) farthest = tp_max(farthest, fabsf(out->shares[i]));
  const float rate = kEasing * arm->max_speed[arm->joint_count];
  aim_at(out, 0, rate);
  return stand(out, kRamp + farthest / rate, error);
}

// `phase` goes once round the directions.
static void bend_last_segment(run *out, float phase) {
  const int first = 3 * (out->arm->segment_count - 1);
  float *targets = out->targets + first;
  for (int i = 0; i < 3; i++) {
    if (!out->has_tendons) {
      targets[i] =
          0.5F + 0.45F * tp_exploring_spread(out->arm) * cosf(2 * TP_PI * (phase + (float)i / 3));
    } else if (i < 2) {
      targets[i] = tp_tendon_step(out->arm, first + i) * cosf(2 * TP_PI * (phase + (float)i / 4));
    }
  }
}

static tp_status visit_poses(run *out, tp_error *error) {
  TP_TRY(let_go(out, error));
  for (int pose = 0; pose < TP_CALIBRATION_POSES; pose++) {
    if (pose >= TP_VENTED_POSES && out->arm->segment_count > 0)
      bend_last_segment(out, (float)pose / (TP_CALIBRATION_POSES - TP_VENTED_POSES));
    TP_TRY(follow(out, &out->legs[pose], kResting, error));
    out->poses[pose] = average(out);
    TP_TRY(look_at_dot(out, &out->poses[pose], error));
    TP_TRY(take_depth(out, pose, error));
  }
  if (out->has_tendons) memset(out->targets, 0, sizeof out->targets);
  if (!out->has_tendons) aim_at(out, kMiddle, kRampRate);
  return follow(out, &out->legs[TP_CALIBRATION_POSES], kResting, error);
}

// Steps to the targets. `move` is the sensor's. `steps` gains the area between the response and its
// end, in control steps.
static tp_status respond(run *out, tp_vec3 *move, float *steps, tp_error *error) {
  const tp_vec3 before = average(out).reading.origin;
  memcpy(out->shares, out->targets, sizeof out->shares);
  TP_TRY(stand(out, kResponse, error));
  const tp_vec3 after = average(out).reading.origin;
  *move = tp_sub(after, before);
  for (int frame = 1; frame < out->episode.frame_count - tp_steps_in(out->arm, kAveraged); frame++)
    *steps +=
        tp_dot(tp_sub(after, out->episode.states[frame].tip.origin), *move) / tp_dot(*move, *move);
  return TP_OK;
}

// The lag is the mean of those areas, less the material's damping.
static float lag_of(const tp_arm *arm, float steps, int responses) {
  const float delay = (float)arm->period * (0.5F + steps / (float)responses);
  return tp_max(delay - arm->segments[0].damping, 0.01F);
}

static tp_status step_chambers(run *out, tp_rig_calibration *model, tp_error *error) {
  const int channels = 3 * out->arm->segment_count;
  float steps = 0;
  for (int i = 0; i < 2 * channels; i++) {
    tp_vec3 move;
    aim_at(out, kMiddle, kRampRate);
    out->targets[i / 2] += i % 2 ? -kStep : kStep;
    TP_TRY(respond(out, &move, &steps, error));
    if (tp_norm(move) >= kMinResponse * out->arm->segments[0].length) continue;
    return TP_FAIL(error, TP_DEVICE, "bad_calibration",
                   "chamber %d moves the tip by only %.1f mm; check its air", i / 2 + 1,
                   1000 * tp_norm(move));
  }
  model->lag = lag_of(out->arm, steps, 2 * channels);
  return TP_OK;
}

static tp_status step_tendons(run *out, tp_rig_calibration *model, tp_error *error) {
  float steps = 0;
  int responses = 0;
  for (int i = 0; i < 3 * out->arm->segment_count; i++) {
    const float step = tp_tendon_step(out->arm, i);
    if (step == 0) continue;
    tp_vec3 move;
    out->targets[i] = -step;
    TP_TRY(respond(out, &move, &(float){0}, error));
    out->targets[i] = step;
    TP_TRY(respond(out, &move, &steps, error));
    TP_TRY(tp_fit_tendon(out->arm, out->start, i, tp_rotate(&model->frames.source, move), model,
                         error));
    out->targets[i] = 0;
    responses++;
  }
  model->lag = lag_of(out->arm, steps, responses);
  return stand(out, kResting, error);
}

static tp_status explore(run *out, tp_error *error) {
  const tp_calibration_run *request = out->request;
  out->walks = true;
  out->rate = kWalkRate * (float)out->arm->period;
  const int stride = tp_sample_stride(out->arm);
  TP_TRY(stand(out, (request->samples * stride + 2) * out->arm->period, error));
  out->walks = false;
  aim_at(out, 0, kRampRate);
  return stand(out, kResting, error);
}

// A tendon arm may have been left bent, and must have room to straighten.
static tp_status hold_tendons(run *out, const tp_state *state, tp_error *error) {
  const tp_arm *arm = out->arm;
  float configs[2 * TP_MAX_DOF] = {0};
  tp_estimate_config(arm, state, configs);
  memcpy(configs + arm->dof, out->start, (size_t)arm->dof * sizeof(float));
  tp_rest_shape(arm, configs, out->shares);
  const tp_rig_session *session = out->request->session;
  const float *set_points = tp_devices_pressures(&session->guard.inner);
  const size_t size = sizeof(float[3]) * arm->segment_count;
  if (set_points) memcpy(out->shares, set_points, size);
  if (set_points && session->rig.soft.sensing == TP_SENSES_TIP)
    memcpy(configs + arm->joint_count, set_points, size);
  return tp_check_motion(&out->checker, configs, 2, error);
}

static tp_status get_ready(run *out, tp_error *error) {
  const tp_calibration_run *request = out->request;
  tp_rig_session *session = request->session;
  const tp_driver driver = tp_rig_session_control(session).driver;
  tp_state state;
  const tp_status status = driver.read(driver.self, &state, error);
  driver.stop(driver.self);
  TP_TRY(status);
  TP_TRY(look_at_dot(out, &out->poses[0], error));
  TP_TRY(take_depth(out, 0, error));
  memcpy(out->start, state.joints, (size_t)out->arm->joint_count * sizeof(float));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &out->backend, error));
  TP_TRY(tp_checker_open(out->backend, session->robot, &request->safety, &out->checker, error));
  TP_TRY(tp_checker_see(&out->checker, request->evidence, (tp_motion_context){.start = out->start},
                        error));
  if (out->has_tendons) TP_TRY(hold_tendons(out, &state, error));
  TP_TRY(tp_plan_calibration_poses(&out->checker, out->has_tendons, out->start, request->seed,
                                   out->legs, error));
  out->whole = (tp_plan){.goal = tp_backbone_tip(out->arm, state.backbone), .clearance = NAN};
  for (int leg = 0; leg <= TP_CALIBRATION_POSES; leg++)
    TP_TRY(tp_plan_append(&out->whole, &out->legs[leg], out->arm->dof, error));
  const tp_hardware_options *hardware = &session->hardware;
  return hardware->confirm ? hardware->confirm(hardware->self, &out->whole, error) : TP_OK;
}

static tp_status go_round(run *out, tp_rig_calibration *model, tp_error *error) {
  const tp_calibration_run *request = out->request;
  TP_TRY(visit_poses(out, error));
  if (model->soft.sensing != TP_SENSES_TIP) {
    TP_TRY(tp_fit_shape_sensor(out->arm, out->poses, model, error));
    request->session->guard.frames = &model->frames;
    TP_TRY(stand(out, kResting, error));
  } else if (out->arm->segment_count > 0) {
    TP_TRY(tp_fit_sensor(out->arm, out->poses, model, error));
  }
  if (uses_camera(request)) TP_TRY(tp_fit_camera(out->poses, model, error));
  TP_TRY(fit_depth(out, model, error));
  if (out->arm->segment_count == 0) return TP_OK;
  if (out->has_tendons) return step_tendons(out, model, error);
  TP_TRY(step_chambers(out, model, error));
  TP_TRY(explore(out, error));
  return tp_fit_pressures(request->session->robot, out->samples, request->samples, request->seed,
                          model, error);
}

tp_status tp_calibrate(const tp_calibration_run *request, tp_rig_calibration *model,
                       tp_error *error) {
  tp_rig_session *session = request->session;
  const tp_rig *rig = &session->rig;
  TP_TRY(tp_rig_calibration_begin(rig, session->robot, model, error));
  if (uses_camera(request)) model->focal = rig->camera.focal;
  if (!uses_camera(request) && !tp_rig_calibrates_depth(rig) &&
      session->robot->arm.segment_count == 0)
    return TP_REJECT(error,
                     "a rigid arm with no camera has nothing to calibrate, and runs as it is");
  run out = {.request = request,
             .arm = &session->robot->arm,
             .has_tendons = rig->soft.takes_shapes,
             .depth = calloc((size_t)rig->depth_count + 1, sizeof *out.depth),
             .samples = calloc((size_t)request->samples, sizeof *out.samples),
             .random = tp_random_stream(request->seed, WALK_STREAM)};
  const tp_hardware_options asking = session->hardware;
  tp_status status = out.samples && out.depth ? get_ready(&out, error) : TP_NO_MEMORY(error);
  session->hardware.confirm = NULL;
  if (status == TP_OK) status = go_round(&out, model, error);
  session->hardware = asking;
  for (int leg = 0; leg <= TP_CALIBRATION_POSES; leg++) tp_plan_free(&out.legs[leg]);
  tp_plan_free(&out.whole);
  tp_episode_free(&out.episode);
  tp_checker_close(&out.checker);
  tp_backend_close(out.backend);
  for (int i = 0; out.depth && i < rig->depth_count * TP_CALIBRATION_POSES; i++)
    tp_placed_frame_free(&out.depth[i / TP_CALIBRATION_POSES][i % TP_CALIBRATION_POSES]);
  free(out.depth);
  free(out.samples);
  return status;
}
