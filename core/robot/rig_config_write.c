#include <string.h>

#include "core/math/rotation.h"
#include "core/robot/rig_config.h"
#include "core/util/text.h"

static void put_text(FILE *stream, const char *key, const char *text) {
  fprintf(stream, "%s: \"", key);
  for (const unsigned char *letter = (const unsigned char *)text; *letter; letter++) {
    const bool plain = *letter >= ' ' && !strchr("\"\\\x7f", *letter);
    fprintf(stream, plain ? "%c" : "\\x%02x", *letter);
  }
  fputs("\"\n", stream);
}

static void put_device(FILE *stream, const char *key, const char *kinds, int kind,
                       const tp_address *address) {
  char word[TP_HINT_SIZE];
  fprintf(stream, "%s:\n  kind: %s\n", key, tp_word_at(kinds, kind, word));
  put_text(stream, address->port ? "  host" : "  device", address->name);
  if (address->port) fprintf(stream, "  port: %d\n", address->port);
  if (address->baud) fprintf(stream, "  baud: %d\n", address->baud);
}

static void put_frame(FILE *stream, const char *key, const tp_frame *frame) {
  const tp_vec3 at = frame->origin, rpy = tp_frame_rpy(frame);
  fprintf(stream, "  %s: {at: [%g, %g, %g], rpy: [%g, %g, %g]}\n", key, at.x, at.y, at.z, rpy.x,
          rpy.y, rpy.z);
}

static void put_regulators(FILE *stream, const tp_rig_regulators *regulators) {
  put_device(stream, regulators->are_tendons ? "tendons" : "regulators", TP_REGULATOR_KINDS,
             regulators->kind, &regulators->address);
  fprintf(stream, "  unit: %d\n  first_register: %d\n", regulators->unit,
          regulators->first_register);
  if (!regulators->are_tendons) fprintf(stream, "  full_value: %d\n", regulators->full_value);
  fprintf(stream, "  full_%s: %g\n", regulators->are_tendons ? "curvature" : "pressure",
          regulators->full_pressure);
}

static void put_sensor(FILE *stream, const tp_rig_soft *soft, const tp_rig_sensor *sensor) {
  if (soft->sensing != TP_SENSES_TIP) {
    put_device(stream, "shape_sensor", TP_SENSING_KINDS, soft->sensing, &sensor->address);
    if (soft->points) fprintf(stream, "  count: %d\n", soft->points);
    return;
  }
  put_device(stream, "tip_sensor", TP_SENSOR_KINDS, sensor->kind, &sensor->address);
  fprintf(stream, "  station: %d\n  hemisphere: [%g, %g, %g]\n", sensor->station,
          sensor->hemisphere.x, sensor->hemisphere.y, sensor->hemisphere.z);
}

// A served rig's are all streams.
static void put_depth_camera(FILE *stream, const tp_rig_depth_camera *camera) {
  char word[TP_HINT_SIZE];
  const tp_camera_pose *pose = &camera->pose;
  const tp_vec3 at = pose->frame.origin, rpy = tp_frame_rpy(&pose->frame);
  fprintf(stream, "- kind: stream\n  port: %d\n", camera->address.port);
  put_text(stream, "  host", camera->address.name);
  fprintf(stream, "  mount: %s\n  at: [%g, %g, %g]\n  rpy: [%g, %g, %g]\n",
          tp_word_at(TP_MOUNTS, camera->mount, word), at.x, at.y, at.z, rpy.x, rpy.y, rpy.z);
  if (!tp_needs_calibration(camera))
    fprintf(stream, "  position_error: %g\n  angle_error: %g\n", pose->position_error,
            pose->angle_error);
  fprintf(stream, "  near: %g\n  range: %g\n  noise: %g\n  stale_after: %g\n", camera->near,
          camera->range, camera->noise, camera->stale_after);
}

static void put_devices(FILE *stream, const tp_rig *rig) {
  put_device(stream, "arm", TP_ARM_KINDS, rig->arm.kind, &rig->arm.address);
  if (rig->arm.kind == TP_ARM_UR) fprintf(stream, "  script_port: %d\n", rig->arm.script_port);
  if (rig->arm.has_kinematics) put_text(stream, "  kinematics", rig->arm.kinematics);
  if (rig->has_regulators) put_regulators(stream, &rig->regulators);
  if (rig->has_sensor) put_sensor(stream, &rig->soft, &rig->sensor);
  if (rig->depth_count > 0) fputs("depth_cameras:\n", stream);
  for (int i = 0; i < rig->depth_count; i++) put_depth_camera(stream, &rig->depth[i]);
  const tp_rig_camera *camera = &rig->camera;
  if (!camera->kind) return;
  put_device(stream, "camera", TP_CAMERA_KINDS, camera->kind, &camera->address);
  fprintf(stream, "  width: %d\n  height: %d\n  focal: %g\n", camera->width, camera->height,
          camera->focal);
}

tp_status tp_rig_write(const char *path, const tp_rig *rig, tp_error *error) {
  tp_output output;
  TP_TRY(tp_output_open(path, &output, error));
  FILE *stream = output.stream;
  put_text(stream, "robot", rig->robot);
  put_text(stream, "calibration", rig->calibration);
  put_devices(stream, rig);
  if (rig->has_tip_frames || rig->soft.points || rig->camera.kind) fputs("frames:\n", stream);
  if (rig->has_tip_frames) put_frame(stream, "source", &rig->frames.source);
  if (rig->has_tip_frames) put_frame(stream, "sensor", &rig->frames.sensor);
  if (rig->soft.points) put_frame(stream, "shape", &rig->frames.shape);
  if (rig->camera.kind) put_frame(stream, "camera", &rig->frames.camera);
  fprintf(stream, "errors: {sensor: %g, registration: %g, tracking: %g}\nfloor: %g\n",
          rig->errors.sensor, rig->errors.registration, rig->errors.tracking, rig->floor);
  if (rig->period > 0) fprintf(stream, "control_period: %g\n", rig->period);
  const tp_rig_limits *limits = &rig->limits;
  fprintf(stream,
          "limits:\n  speed: %g\n  joint_error: %g\n  tip_error: %g\n"
          "  corridor: %g\n  stale_after: %g\n  patience: %g\n  safe_state: %s\n",
          limits->speed, limits->joint_error, limits->tip_error, limits->corridor,
          limits->stale_after, limits->patience, limits->vents ? "vent" : "hold");
  if (limits->touch > 0) fprintf(stream, "  touch: %g\n", limits->touch);
  if (limits->pressure > 0) fprintf(stream, "  pressure: %g\n", limits->pressure);
  const tp_rig_emulator *emulator = &rig->emulator;
  if (emulator->present) {
    fprintf(stream, "emulator:\n  served: %s\n  seed: %d\n", emulator->served ? "true" : "false",
            emulator->seed);
    if (emulator->scene[0]) put_text(stream, "  scene", emulator->scene);
  }
  return tp_output_commit(&output, error);
}
