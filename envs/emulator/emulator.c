#include "envs/emulator/emulator.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "core/robot/kinematics.h"
#include "core/robot/ur_calibration.h"
#include "envs/emulator/devices.h"
#include "envs/emulator/pneumatics.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/mujoco_model.h"

enum { RIG_STREAM = 0xE301, NOISE_STREAM, DEPTH_STREAM };
enum { SLICES_A_STEP = 5, WIRES = 7 + TP_MAX_DEPTH_CAMERAS };
enum { FEWEST_REGISTERS = 16 };  // of an analogue output module

enum { STEPS_A_RECORD = 10 };  // of the physics, between two lines of the log
static const double kSlice = TP_PHYSICS_PERIOD / SLICES_A_STEP;
static const double kExposure = 0.04, kCb3Cycle = 0.008;  // s
static const double kSettlingTime =
    0.6;  // s, that the log goes on for, to show where the arm rests
static const float kBallRange = 2, kBallRadius = 0.05F;  // in lengths of the soft arm
static const float kEvenDeviation = 0.577F;  // of an even spread, as a share of its bound
static const float kUsualLength = 0.3F;      // m, in their place for a rigid or long one

struct tp_emulator {
  tp_rig rig;             // with the true frames and focal length
  const tp_robot *robot;  // the true one: the caller's, or `calibrated`
  tp_robot calibrated;
  tp_scene scene;
  tp_vec3 ball;
  float ball_radius;
  tp_sim *sim;
  tp_pneumatics segments[TP_MAX_SEGMENTS];
  tp_plant plant;
  long slices;
  double commanded_at;  // NAN until then
  tp_emulated_mycobot mycobot;
  tp_emulated_ur ur;
  tp_emulated_regulators regulators;
  tp_emulated_polhemus tracker;
  tp_emulated_shape_sensor shape_sensor;
  tp_wire camera;
  int pictures;
  tp_emulated_depth depth[TP_MAX_DEPTH_CAMERAS];
  tp_wire *wires[WIRES];
  FILE *log;
  tp_status status;
  tp_error error;
};

static void disturb(tp_frame *frame, float max_shift, float max_turn, tp_random *random) {
  float values[6];
  for (int i = 0; i < 6; i++) values[i] = tp_random_uniform(random, -1, 1);
  const tp_frame change =
      tp_frame_turned(tp_scale(tp_vec(values[0], values[1], values[2]), max_shift),
                      tp_scale(tp_vec(values[3], values[4], values[5]), max_turn));
  *frame = tp_compose(frame, &change);
}

static void draw_rig(tp_emulator *emulator) {
  tp_rig *rig = &emulator->rig;
  tp_random random = tp_random_stream((uint64_t)rig->emulator.seed, RIG_STREAM);
  if (rig->has_tip_frames) disturb(&rig->frames.source, 0.02F, 0.1F, &random);
  if (rig->has_tip_frames) disturb(&rig->frames.sensor, 0.004F, 0.1F, &random);
  disturb(&rig->frames.camera, 0.003F, 0.06F, &random);
  rig->camera.focal *= tp_random_uniform(&random, 0.95F, 1.05F);
  for (int s = 0; s < emulator->robot->arm.segment_count; s++)
    emulator->segments[s] = tp_pneumatics_sample(&emulator->robot->arm.segments[s], &random);
  if (rig->soft.points) disturb(&rig->frames.shape, 0.002F, 0.03F, &random);
  for (tp_rig_depth_camera *camera = rig->depth; camera < rig->depth + rig->depth_count; camera++) {
    tp_camera_pose *pose = &camera->pose;
    if (!tp_needs_calibration(camera)) {
      disturb(&pose->frame, pose->position_error / kEvenDeviation,
              pose->angle_error / kEvenDeviation, &random);
    } else {
      disturb(&pose->frame, camera->mount == TP_MOUNT_BASE ? 0.02F : 0.004F, 0.04F, &random);
    }
  }
}

// A register's value at the rig's greatest pressure.
static float top_value(const tp_rig *rig) {
  return rig->limits.pressure / rig->regulators.full_pressure * (float)rig->regulators.full_value;
}

static bool is_under_way(const tp_emulator *emulator, float at, float lasts) {
  const double start = isnan(at) ? 0 : emulator->commanded_at + at;
  return emulator->plant.now >= start && emulator->plant.now < start + lasts;
}

static bool is_in_force(const tp_emulator *emulator, const tp_fault *fault) {
  return is_under_way(emulator, fault->at, fault->lasts);
}

static unsigned faults_of(const tp_emulator *emulator, tp_rig_part part) {
  const tp_rig_emulator *settings = &emulator->rig.emulator;
  unsigned faults = 0;
  for (int i = 0; i < settings->fault_count; i++) {
    const tp_fault *fault = &settings->faults[i];
    if (fault->part == part && is_in_force(emulator, fault)) faults |= 1U << fault->kind;
  }
  return faults;
}

// That of the last such fault in the list that is in force, or else 1.
static double value_of(const tp_emulator *emulator, tp_fault_kind kind) {
  const tp_rig_emulator *settings = &emulator->rig.emulator;
  for (int i = settings->fault_count - 1; i >= 0; i--) {
    const tp_fault *fault = &settings->faults[i];
    if (fault->kind == kind && is_in_force(emulator, fault)) return fault->value;
  }
  return 1;
}

static void find_shape(tp_emulator *emulator, float *soft) {
  const tp_rig *rig = &emulator->rig;
  const int segments = emulator->robot->arm.segment_count;
  float given[3 * TP_MAX_SEGMENTS] = {0};  // a rest shape, or shares of the greatest pressure
  for (int i = 0; i < 3 * segments; i++) {
    const uint16_t value = emulator->regulators.outputs[i];
    given[i] = rig->soft.takes_shapes ? tp_set_point(&rig->regulators, i, value)
                                      : (float)value / top_value(rig);
  }
  if (tp_has_fault(faults_of(emulator, TP_PART_REGULATORS), TP_FAULT_JAM)) given[0] = 0;
  if (rig->soft.takes_shapes) memcpy(soft, given, sizeof(float[3]) * segments);
  for (int s = 0; !rig->soft.takes_shapes && s < segments; s++)
    tp_pneumatics_drive(&emulator->segments[s], given + 3 * s, soft + 3 * s);
}

// Tendons' gains are the rig's own, which a calibration must find.
static tp_status open_sim(tp_emulator *emulator, uint64_t seed, tp_error *error) {
  tp_sim_hidden hidden = tp_sim_draw_hidden(seed);
  const tp_sim_hidden own = tp_sim_draw_hidden((uint64_t)emulator->rig.emulator.seed);
  if (emulator->rig.soft.takes_shapes) memcpy(hidden.gains, own.gains, sizeof own.gains);
  return tp_sim_open_with(emulator->robot, &emulator->scene, &hidden, seed, &emulator->sim, error);
}

static tp_frame true_tip(const tp_emulator *emulator) {
  return tp_physics_tip(tp_sim_physics(emulator->sim), &emulator->robot->arm);
}

static void sense(tp_emulator *emulator) {
  const tp_rig_frames *frames = &emulator->rig.frames;
  const tp_frame tip = true_tip(emulator), to_source = tp_frame_inverse(&frames->source);
  const tp_frame sensor = tp_compose(&tip, &frames->sensor);
  emulator->plant.sensor = tp_compose(&to_source, &sensor);
  memcpy(emulator->plant.joints, tp_sim_physics(emulator->sim)->data->qpos,
         sizeof emulator->plant.joints);
  emulator->plant.stepped_at = emulator->plant.now;
}

static tp_status open_physics(tp_emulator *emulator, const tp_emulation *settings,
                              tp_error *error) {
  const tp_arm *arm = &emulator->robot->arm;
  tp_scene *scene = &emulator->scene;
  if (settings->scene) *scene = *settings->scene;
  if (!settings->scene) memcpy(scene->start, arm->home, sizeof scene->start);
  float *soft = scene->start + arm->joint_count;
  for (int s = 0;
       settings->pressurised && !emulator->rig.soft.takes_shapes && s < arm->segment_count; s++) {
    float pressures[TP_CHAMBERS];
    tp_pneumatics_place(&emulator->segments[s], soft + 3 * s, pressures);
    for (int i = 0; i < TP_CHAMBERS; i++)
      emulator->regulators.registers[3 * s + i] = emulator->regulators.outputs[3 * s + i] =
          (uint16_t)(pressures[i] * top_value(&emulator->rig));
  }
  find_shape(emulator, soft);
  TP_TRY(open_sim(emulator, settings->seed, error));
  emulator->shape_sensor = (tp_emulated_shape_sensor){.settings = emulator->rig.soft,
                                                      emulator->rig.frames.shape,
                                                      arm,
                                                      tp_sim_physics(emulator->sim)};
  sense(emulator);
  for (int j = 0; j < TP_EMULATED_JOINTS; j++)
    emulator->mycobot.position[j] = emulator->mycobot.reported[j] = emulator->ur.sample[j] =
        emulator->ur.position[j] = emulator->ur.wanted[j] = scene->start[j];
  const tp_frame tip = true_tip(emulator);
  const bool is_usual = arm->segment_count > 0 && arm->segment_count <= TP_MAX_SENSED_SEGMENTS;
  const float length = is_usual ? tp_soft_length(arm) : kUsualLength;
  emulator->ball = tp_along(tip.origin, tip.z, kBallRange * length);
  emulator->ball_radius = settings->scene ? 0 : kBallRadius * length;
  return TP_OK;
}

static tp_status open_wire(tp_emulator *emulator, tp_wire *wire, const char *name, const char *host,
                           tp_address *address, tp_error *error) {
  snprintf(address->name, sizeof address->name, "%s", host ? host : "127.0.0.1");
  if (!host) address->port = 0;
  return tp_wire_open(wire, name, emulator->log, address, error);
}

static tp_wire *sensor_wire(tp_emulator *emulator) {
  return emulator->rig.soft.sensing == TP_SENSES_TIP ? &emulator->tracker.wire
                                                     : &emulator->shape_sensor.wire;
}

static tp_status open_soft_wires(tp_emulator *emulator, tp_rig *rig, tp_error *error) {
  TP_TRY(open_wire(emulator, &emulator->regulators.wire,
                   rig->soft.takes_shapes ? "tendons" : "regulators", NULL,
                   &rig->regulators.address, error));
  return open_wire(emulator, sensor_wire(emulator),
                   rig->soft.sensing == TP_SENSES_TIP ? "tip_sensor" : "shape_sensor", NULL,
                   &rig->sensor.address, error);
}

static tp_status open_wires(tp_emulator *emulator, tp_rig *rig, const char *ur_host,
                            tp_error *error) {
  if (rig->arm.kind == TP_ARM_UR) {
    tp_address script = {.port = rig->arm.script_port};
    TP_TRY(open_wire(emulator, &emulator->ur.wire, "arm", ur_host, &rig->arm.address, error));
    TP_TRY(open_wire(emulator, &emulator->ur.script, "script", ur_host, &script, error));
    rig->arm.script_port = script.port;
  } else {
    TP_TRY(open_wire(emulator, &emulator->mycobot.wire, "arm", NULL, &rig->arm.address, error));
  }
  if (rig->has_regulators) TP_TRY(open_soft_wires(emulator, rig, error));
  for (int i = 0; i < rig->depth_count; i++) {
    rig->depth[i].kind = TP_DEPTH_STREAM;
    TP_TRY(open_wire(emulator, &emulator->depth[i].wire, "depth_cameras", NULL,
                     &rig->depth[i].address, error));
  }
  if (!rig->camera.kind) return TP_OK;
  rig->camera.kind = TP_CAMERA_SNAPSHOT;  // only the kernel can make a V4L2 device
  return open_wire(emulator, &emulator->camera, "camera", NULL, &rig->camera.address, error);
}

// Unless the rig says which, the controller is the older one that can keep its period.
static tp_status build_ur(tp_emulator *emulator, tp_error *error) {
  const tp_rig_emulator *settings = &emulator->rig.emulator;
  const tp_robot *robot = emulator->robot;
  emulator->ur.is_e_series = settings->controller == TP_UR_ANY
                                 ? robot->arm.period < kCb3Cycle
                                 : settings->controller == TP_UR_E_SERIES;
  emulator->ur.kinematics = tp_ur_kinematics_of_arm(&robot->arm, NULL);
  if (!settings->kinematics[0]) return TP_OK;
  TP_TRY(tp_ur_kinematics_read(settings->kinematics, &emulator->ur.kinematics, error));
  TP_TRY(tp_robot_parse(robot->description, robot->rigid_model, &emulator->calibrated, error));
  emulator->calibrated.arm.period = robot->arm.period;
  emulator->robot = &emulator->calibrated;
  return tp_ur_calibrate(settings->kinematics, &emulator->calibrated, error);
}

static tp_status open_all(tp_emulator *emulator, tp_rig *rig, const tp_emulation *settings,
                          tp_error *error) {
  if (rig->has_own_driver || emulator->robot->arm.joint_count != TP_EMULATED_JOINTS)
    return TP_REJECT(error, "only a six-joint robot on the shipped drivers can be emulated");
  if (rig->emulator.log[0]) {
    emulator->log = fopen(rig->emulator.log, "a");
    if (!emulator->log) return tp_file_failure(rig->emulator.log, "write", errno, error);
    setvbuf(emulator->log, NULL, _IOLBF, BUFSIZ);
  }
  emulator->regulators.settings = rig->regulators;
  const int channels = 3 * emulator->robot->arm.segment_count;
  emulator->regulators.count = channels > FEWEST_REGISTERS ? channels : FEWEST_REGISTERS;
  emulator->tracker.settings = rig->sensor;
  if (rig->arm.kind == TP_ARM_UR) TP_TRY(build_ur(emulator, error));
  draw_rig(emulator);
  TP_TRY(open_physics(emulator, settings, error));
  return open_wires(emulator, rig, settings->ur_host, error);
}

tp_status tp_emulator_open(tp_rig *rig, const tp_emulation *settings, tp_emulator **emulator,
                           tp_error *error) {
  tp_emulator *made = *emulator = calloc(1, sizeof *made);
  if (!made) return TP_NO_MEMORY(error);
  made->rig = *rig;
  made->robot = settings->robot;
  made->plant.noise = tp_random_stream(settings->seed, NOISE_STREAM);
  made->commanded_at = NAN;
  tp_wire *const wires[WIRES] = {
      &made->mycobot.wire, &made->ur.wire,           &made->ur.script, &made->regulators.wire,
      &made->tracker.wire, &made->shape_sensor.wire, &made->camera};
  memcpy(made->wires, wires, sizeof wires);
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) {
    tp_emulated_depth *camera = &made->depth[i];
    tp_random random = tp_random_stream(settings->seed, DEPTH_STREAM + i);
    made->wires[WIRES - 1 - i] = &camera->wire;
    camera->scene = &made->scene;
    camera->near = rig->depth[i].near;
    camera->seed = tp_random_bits(&random);
  }
  const tp_status status = open_all(made, rig, settings, error);
  if (status != TP_OK) {
    tp_emulator_close(made);
    *emulator = NULL;
  }
  return status;
}

void tp_emulator_close(tp_emulator *emulator) {
  if (!emulator) return;
  if (emulator->log && emulator->plant.commanded)
    tp_emulator_run(emulator, emulator->plant.now + kSettlingTime, &(tp_error){0});
  for (int i = 0; i < WIRES; i++) tp_wire_close(emulator->wires[i]);
  tp_sim_close(emulator->sim);
  tp_robot_free(&emulator->calibrated);
  if (emulator->log) fclose(emulator->log);
  free(emulator);
}

static tp_status serve_camera(tp_emulator *emulator, tp_error *error) {
  tp_wire *wire = &emulator->camera;
  if (emulator->pictures == wire->clients) return TP_OK;
  emulator->pictures = wire->clients;
  const tp_rig_camera *camera = &emulator->rig.camera;
  const tp_frame tip = true_tip(emulator);
  const tp_frame optical = tp_compose(&tip, &emulator->rig.frames.camera);
  tp_picture picture;
  TP_TRY(tp_picture_allocate(camera->width, camera->height, &picture, error));
  tp_scene_photograph(&emulator->scene, &optical, camera->focal, emulator->ball,
                      emulator->ball_radius, &picture);
  char header[32];
  const int size =
      snprintf(header, sizeof header, "P6\n%d %d\n255\n", camera->width, camera->height);
  const double ready = emulator->plant.now + kExposure;
  tp_wire_reply(wire, header, (size_t)size, ready, 0);
  tp_wire_reply(wire, picture.rgb, 3 * (size_t)camera->width * (size_t)camera->height, ready, 0);
  tp_picture_free(&picture);
  return TP_OK;
}

static void turn_to(tp_emulator *emulator, tp_rig_part part, tp_wire *wire) {
  emulator->plant.faults = faults_of(emulator, part);
  if (tp_has_fault(emulator->plant.faults, TP_FAULT_CUT)) tp_wire_hang_up(wire);
}

static tp_status serve(tp_emulator *emulator, tp_error *error) {
  tp_plant *plant = &emulator->plant;
  const bool is_ur = emulator->rig.arm.kind == TP_ARM_UR;
  plant->slider = value_of(emulator, TP_FAULT_SLIDER);
  plant->speed_scaling = value_of(emulator, TP_FAULT_SPEED_SCALING);
  turn_to(emulator, TP_PART_ARM, is_ur ? &emulator->ur.wire : &emulator->mycobot.wire);
  if (is_ur) tp_emulated_ur_serve(&emulator->ur, plant);
  if (!is_ur) tp_emulated_mycobot_serve(&emulator->mycobot, plant);
  if (plant->commanded && isnan(emulator->commanded_at)) emulator->commanded_at = plant->now;
  turn_to(emulator, TP_PART_REGULATORS, &emulator->regulators.wire);
  tp_emulated_regulators_serve(&emulator->regulators, plant);
  turn_to(emulator, TP_PART_SENSOR, sensor_wire(emulator));
  if (emulator->rig.has_tip_frames) tp_emulated_polhemus_serve(&emulator->tracker, plant);
  tp_emulated_shape_sensor_serve(&emulator->shape_sensor, plant);
  TP_TRY(serve_camera(emulator, error));
  for (int i = 0; i < emulator->rig.depth_count; i++) {
    turn_to(emulator, TP_PART_DEPTH, &emulator->depth[i].wire);
    TP_TRY(tp_emulated_depth_serve(&emulator->depth[i], plant, error));
  }
  for (int i = 0; i < WIRES; i++) tp_wire_speak(emulator->wires[i], plant->now);
  return TP_OK;
}

static void log_truth(const tp_emulator *emulator) {
  fprintf(emulator->log, "%.3f truth", emulator->plant.now);
  for (int j = 0; j < TP_EMULATED_JOINTS; j++)
    fprintf(emulator->log, " %.5f", emulator->plant.joints[j]);
  for (int i = 0; i < 3 * emulator->robot->arm.segment_count; i++)
    fprintf(emulator->log, " %d", emulator->regulators.outputs[i]);
  const tp_vec3 tip = true_tip(emulator).origin;
  fprintf(emulator->log, "\n%.3f tip %.5f %.5f %.5f\n", emulator->plant.now, tip.x, tip.y, tip.z);
}

// The arm and the intruders, whose gaps from it are scored.
static void find_rods(tp_emulator *emulator, tp_rods *rods) {
  const tp_rig_emulator *settings = &emulator->rig.emulator;
  tp_centerline body;
  tp_physics_centerline(tp_sim_physics(emulator->sim), &emulator->robot->arm, &body);
  tp_rods_of_arm(&emulator->robot->arm, &body, rods);
  int count = rods->count;
  for (int i = 0; i < settings->intruder_count; i++) {
    const tp_intruder *ball = &settings->intruders[i];
    if (!is_under_way(emulator, ball->at, ball->lasts)) continue;
    tp_sim_note_gap(emulator->sim, tp_rods_distance(rods, ball->centre) - ball->radius);
    rods->all[count++] = (tp_rod){ball->centre, ball->centre, ball->radius};
  }
  rods->count = count;
}

static void expose(tp_emulator *emulator) {
  const tp_rig *rig = &emulator->rig;
  const bool is_due =
      rig->depth_count > 0 && tp_emulated_depth_is_due(emulator->depth, emulator->plant.now);
  if (!is_due && rig->emulator.intruder_count == 0) return;
  tp_exposure now = {.time = emulator->plant.now};
  find_rods(emulator, &now.rods);
  const tp_frame mounts[] = {
      [TP_MOUNT_TIP] = true_tip(emulator),
      [TP_MOUNT_FLANGE] = tp_physics_mount(tp_sim_physics(emulator->sim), &emulator->robot->arm),
      [TP_MOUNT_BASE] = tp_frame_identity()};
  for (int i = 0; i < rig->depth_count && is_due; i++) {
    now.optical = tp_compose(&mounts[rig->depth[i].mount], &rig->depth[i].pose.frame);
    *tp_emulated_depth_expose(&emulator->depth[i]) = now;
  }
}

static tp_status step_physics(tp_emulator *emulator, tp_error *error) {
  tp_plant *plant = &emulator->plant;
  plant->faults = faults_of(emulator, TP_PART_ARM);
  if (emulator->rig.arm.kind == TP_ARM_UR) {
    tp_emulated_ur_drive(&emulator->ur, plant, TP_PHYSICS_PERIOD);
  } else {
    tp_emulated_mycobot_drive(&emulator->mycobot, plant, TP_PHYSICS_PERIOD);
  }
  float soft[3 * TP_MAX_SEGMENTS];
  find_shape(emulator, soft);
  TP_TRY(tp_sim_tick(emulator->sim, plant->velocities, soft, error));
  sense(emulator);
  expose(emulator);
  if (emulator->slices % (SLICES_A_STEP * STEPS_A_RECORD) != 0) return TP_OK;
  if (emulator->log) log_truth(emulator);
  // One that is served may run for days.
  return emulator->rig.emulator.served ? TP_OK : tp_sim_record(emulator->sim, error);
}

static tp_status run_until(tp_emulator *emulator, double time, tp_error *error) {
  for (int i = 0; i < WIRES; i++) tp_wire_listen(emulator->wires[i], emulator->plant.now);
  while (emulator->plant.now < time - kSlice / 100) {
    emulator->plant.now = (double)++emulator->slices * kSlice;
    if (emulator->slices % SLICES_A_STEP == 0) TP_TRY(step_physics(emulator, error));
    TP_TRY(serve(emulator, error));
  }
  return TP_OK;
}

tp_status tp_emulator_run(tp_emulator *emulator, double time, tp_error *error) {
  if (emulator->status == TP_OK) emulator->status = run_until(emulator, time, &emulator->error);
  if (emulator->status == TP_OK) return TP_OK;
  for (int i = 0; i < WIRES; i++) tp_wire_close(emulator->wires[i]);
  emulator->plant.now = fmax(emulator->plant.now, time);
  *error = emulator->error;
  return emulator->status;
}

static double clock_now(void *self) {
  return ((const tp_emulator *)self)->plant.now;
}

static void clock_sleep(void *self, double time) {
  tp_error kept_for_later;
  tp_emulator_run(self, time, &kept_for_later);
}

tp_clock tp_emulator_clock(tp_emulator *emulator) {
  return (tp_clock){emulator, clock_now, clock_sleep};
}

tp_sim *tp_emulator_sim(tp_emulator *emulator) {
  return emulator->sim;
}

const tp_rig *tp_emulator_true_rig(const tp_emulator *emulator) {
  return &emulator->rig;
}
