#include "host/safety/rig_calibration.h"

#include <string.h>

#include "core/math/rotation.h"
#include "core/robot/ur_kinematics.h"

#define FACT(name) \
  { #name, offsetof(tp_rig_calibration, name) }
static const struct {
  const char *name;
  size_t offset;
} kFacts[] = {FACT(pressure),    FACT(focal),       FACT(position_error),
              FACT(angle_error), FACT(pixel_error), FACT(pressure_error),
              FACT(lag),         FACT(max_strain)};
enum { FACTS = sizeof kFacts / sizeof *kFacts };

// A frame is stored as rows: its axes, then its origin.
#define FRAME_SHAPE TP_H5_SHAPE(4, 3)

tp_status tp_rig_calibration_begin(const tp_rig *rig, const tp_robot *robot,
                                   tp_rig_calibration *model, tp_error *error) {
  *model = (tp_rig_calibration){.emulated = rig->emulator.present,
                                .soft = rig->soft,
                                .pressure = rig->limits.pressure,
                                .frames = rig->frames,
                                .has_references = true,
                                .stated = rig->frames,
                                .focal = NAN,
                                .pixel_error = NAN};
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) {
    model->depth[i].position_error = NAN;
    model->stated_depth[i] = rig->depth[i].pose.frame;
    model->depth_mounts[i] = rig->depth[i].mount;
  }
  if (model->pressure > 0) return TP_OK;  // its network will hold the robot
  for (int s = 0; s < robot->arm.segment_count; s++) {
    model->max_curvature[s] = robot->arm.segments[s].max_curvature;
    model->max_strain = tp_max(model->max_strain, robot->arm.segments[s].max_strain);
  }
  for (int i = 0; i < 3 * robot->arm.segment_count; i++) model->gains[i] = 1;
  return tp_robot_parse(robot->description, robot->rigid_model, &model->network.robot, error);
}

static void write_actuation(tp_h5 *file, const tp_rig_calibration *model) {
  const int segments = model->network.robot.arm.segment_count;
  if (model->pressure > 0) {
    tp_h5_write_policy(file, &model->network);
    tp_h5_write_floats(file, "hysteresis", TP_H5_SHAPE(3 * segments, TP_BACKLASHES),
                       model->hysteresis);
  } else {
    tp_h5_write_robot(file, &model->network.robot);
  }
  if (model->soft.takes_shapes)
    tp_h5_write_floats(file, "gains", TP_H5_SHAPE(segments, 3), model->gains);
  tp_h5_write_floats(file, "max_curvature", TP_H5_SHAPE(segments), model->max_curvature);
}

enum { NAME_SIZE = 48 };

static const char *camera_item(int number, const char *item, char name[NAME_SIZE]) {
  snprintf(name, NAME_SIZE, "depth_camera_%d/%s", number + 1, item);
  return name;
}

static void write_depth_camera(tp_h5 *file, const tp_rig_calibration *model, int i) {
  char name[NAME_SIZE];
  const tp_camera_pose *pose = &model->depth[i];
  if (isnan(pose->position_error)) return;
  tp_h5_write_floats(file, camera_item(i, "frame", name), FRAME_SHAPE, &pose->frame);
  tp_h5_write_floats(file, camera_item(i, "stated", name), FRAME_SHAPE, &model->stated_depth[i]);
  tp_h5_write_integer(file, camera_item(i, "mount", name), model->depth_mounts[i]);
  tp_h5_write_number(file, camera_item(i, "position_error", name), pose->position_error);
  tp_h5_write_number(file, camera_item(i, "angle_error", name), pose->angle_error);
}

// Returns whether it is sound.
static bool read_depth_camera(tp_h5 *file, tp_rig_calibration *model, int i) {
  char name[NAME_SIZE];
  tp_camera_pose *pose = &model->depth[i];
  pose->position_error = NAN;
  if (!tp_h5_has(file, camera_item(i, "frame", name))) return true;
  tp_h5_read_floats(file, name, FRAME_SHAPE, &pose->frame);
  tp_h5_read_floats(file, camera_item(i, "stated", name), FRAME_SHAPE, &model->stated_depth[i]);
  model->depth_mounts[i] = (tp_mount)tp_h5_read_integer(file, camera_item(i, "mount", name), -1);
  pose->position_error =
      (float)tp_h5_read_number(file, camera_item(i, "position_error", name), NAN);
  pose->angle_error = (float)tp_h5_read_number(file, camera_item(i, "angle_error", name), NAN);
  return tp_frame_is_rigid(&pose->frame, 1e-3F) && pose->position_error >= 0 &&
         pose->angle_error >= 0;
}

tp_status tp_rig_calibration_save(const char *path, const tp_rig_calibration *model,
                                  tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, TP_CALIBRATION_FORMAT, error);
  write_actuation(&file, model);
  tp_h5_write_integer(&file, "sensing", model->soft.sensing);
  tp_h5_write_integer(&file, "emulated", model->emulated);
  for (int i = 0; i < FACTS; i++)
    tp_h5_write_number(&file, kFacts[i].name,
                       *(const float *)((const char *)model + kFacts[i].offset));
  tp_h5_write_floats(&file, "frames/source", FRAME_SHAPE, &model->frames.source);
  tp_h5_write_floats(&file, "frames/sensor", FRAME_SHAPE, &model->frames.sensor);
  tp_h5_write_floats(&file, "frames/camera", FRAME_SHAPE, &model->frames.camera);
  tp_h5_write_floats(&file, "frames/stated", TP_H5_SHAPE(3, 4, 3), &model->stated);
  tp_h5_write_floats(&file, "vented", TP_H5_SHAPE(4), model->vented);
  if (model->soft.sensing == TP_SENSES_POINTS) {
    tp_h5_write_floats(&file, "frames/shape", FRAME_SHAPE, &model->frames.shape);
    tp_h5_write_floats(&file, "frames/stated_shape", FRAME_SHAPE, &model->stated.shape);
  }
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) write_depth_camera(&file, model, i);
  return tp_h5_close(&file);
}

// Returns whether it is sound, as the next does.
static bool read_actuation(tp_h5 *file, tp_rig_calibration *model) {
  if (model->pressure != 0) tp_h5_read_policy(file, &model->network);
  if (model->pressure == 0) tp_h5_read_robot(file, &model->network.robot);
  if (file->status != TP_OK) return false;
  const int segments = model->network.robot.arm.segment_count;
  tp_h5_read_floats(file, "max_curvature", TP_H5_SHAPE(segments), model->max_curvature);
  bool sound = (segments == 0 || (model->lag > 0 && model->lag < 2)) && model->max_strain >= 0;
  for (int s = 0; s < segments; s++) sound &= model->max_curvature[s] > 0;
  model->soft.takes_shapes = model->pressure == 0 && segments > 0;
  if (model->soft.takes_shapes)
    tp_h5_read_floats(file, "gains", TP_H5_SHAPE(segments, 3), model->gains);
  for (int i = 0; model->soft.takes_shapes && i < 3 * segments; i++)
    sound &= model->gains[i] >= TP_LEAST_GAIN && model->gains[i] <= TP_GREATEST_GAIN;
  if (model->pressure == 0) return sound;
  tp_h5_read_floats(file, "hysteresis", TP_H5_SHAPE(3 * segments, TP_BACKLASHES),
                    model->hysteresis);
  return sound && model->pressure > 0 && model->network.shape.observations == 3 * segments &&
         model->network.shape.actions == 3 * segments;
}

static bool read_sensing(tp_h5 *file, tp_rig_calibration *model) {
  const int64_t sensing = tp_h5_read_integer(file, "sensing", TP_SENSES_TIP);
  if (sensing < TP_SENSES_TIP || sensing > TP_SENSES_CURVATURES) return false;
  model->soft.sensing = (tp_sensing)sensing;
  tp_h5_read_floats(file, "frames/source", FRAME_SHAPE, &model->frames.source);
  tp_h5_read_floats(file, "frames/sensor", FRAME_SHAPE, &model->frames.sensor);
  tp_h5_read_floats(file, "frames/camera", FRAME_SHAPE, &model->frames.camera);
  model->has_references = tp_h5_has(file, "vented");
  if (model->has_references) {
    tp_h5_read_floats(file, "frames/stated", TP_H5_SHAPE(3, 4, 3), &model->stated);
    tp_h5_read_floats(file, "vented", TP_H5_SHAPE(4), model->vented);
  }
  model->frames.shape = model->stated.shape = tp_frame_identity();
  if (sensing == TP_SENSES_POINTS) {
    tp_h5_read_floats(file, "frames/shape", FRAME_SHAPE, &model->frames.shape);
    tp_h5_read_floats(file, "frames/stated_shape", FRAME_SHAPE, &model->stated.shape);
  }
  return model->position_error >= 0 && tp_frame_is_rigid(&model->frames.source, 1e-3F) &&
         tp_frame_is_rigid(&model->frames.sensor, 1e-3F) &&
         tp_frame_is_rigid(&model->frames.shape, 1e-3F);
}

static void read_model(tp_h5 *file, tp_rig_calibration *model) {
  model->emulated = tp_h5_read_integer(file, "emulated", 1) != 0;
  for (int i = 0; i < FACTS; i++)
    *(float *)((char *)model + kFacts[i].offset) =
        (float)tp_h5_read_number(file, kFacts[i].name, NAN);
  bool sound = read_actuation(file, model) && read_sensing(file, model);
  for (int i = 0; i < TP_MAX_DEPTH_CAMERAS; i++) sound &= read_depth_camera(file, model, i);
  if (!sound) tp_h5_reject(file, "is damaged; calibrate again");
}

tp_status tp_rig_calibration_may_replace(const tp_rig *rig, tp_error *error) {
  const char *path = rig->calibration;
  TP_TRY(tp_file_check_writable(path, error));
  if (!tp_file_exists(path)) return TP_OK;
  tp_h5 earlier;
  tp_h5_open(&earlier, path, TP_CALIBRATION_FORMAT, error);
  if (!earlier.format[0]) tp_h5_reject(&earlier, "is not a calibration, so it is not replaced");
  if (rig->emulator.present && !tp_h5_read_integer(&earlier, "emulated", 1))
    tp_h5_reject(&earlier, "is of a real rig, so an emulated one must name another `calibration`");
  return tp_h5_close(&earlier);
}

tp_status tp_rig_calibration_load(const char *path, tp_rig_calibration *model, tp_error *error) {
  memset(model, 0, sizeof *model);
  if (!tp_file_exists(path))
    return TP_FAIL(error, TP_BAD_INPUT, "not_calibrated",
                   "%s does not exist; run 'thread calibrate' first", path);
  tp_h5 file;
  tp_h5_open(&file, path, TP_CALIBRATION_FORMAT, error);
  read_model(&file, model);
  TP_TRY(tp_h5_close(&file));
  return model->pressure > 0 ? tp_rig_calibration_ready(model, error) : TP_OK;
}

// On a back end of its own, since the planner's may be busy in another thread.
tp_status tp_rig_calibration_ready(tp_rig_calibration *model, tp_error *error) {
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &model->backend, error));
  return tp_actor_open(model->backend, &model->network, 1, &model->actor, error);
}

void tp_rig_calibration_free(tp_rig_calibration *model) {
  tp_actor_close(&model->actor);
  tp_backend_close(model->backend);
  tp_policy_free(&model->network);
  model->backend = NULL;
}

static bool has_same_kinematics(const tp_arm *a, const tp_arm *b) {
  const tp_ur_kinematics both[2] = {tp_ur_kinematics_of_arm(a, NULL),
                                    tp_ur_kinematics_of_arm(b, NULL)};
  return tp_ur_kinematics_gap(&both[0], &both[1]) <= TP_UR_SAME_ARM;
}

// To the four decimals that `calibrate` prints.
static bool is_same_frame(const tp_frame *a, const tp_frame *b) {
  return tp_distance(a->origin, b->origin) < 2e-4F && tp_norm(tp_frame_turn(a, b)) < 3e-4F;
}

// The file may since have been given the frames that were found.
static bool has_same_frames(const tp_rig_calibration *model, const tp_rig_frames *now) {
  const tp_rig_frames *stated = &model->stated, *found = &model->frames;
  return (is_same_frame(&now->source, &stated->source) ||
          is_same_frame(&now->source, &found->source)) &&
         (is_same_frame(&now->sensor, &stated->sensor) ||
          is_same_frame(&now->sensor, &found->sensor)) &&
         (is_same_frame(&now->shape, &stated->shape) ||
          is_same_frame(&now->shape, &found->shape)) &&
         (isnan(model->focal) || is_same_frame(&now->camera, &stated->camera) ||
          is_same_frame(&now->camera, &found->camera));
}

static bool has_depth_camera(const tp_rig_calibration *model, const tp_rig_depth_camera *now,
                             int i) {
  return !isnan(model->depth[i].position_error) && model->depth_mounts[i] == now->mount &&
         (is_same_frame(&now->pose.frame, &model->stated_depth[i]) ||
          is_same_frame(&now->pose.frame, &model->depth[i].frame));
}

tp_camera_pose tp_rig_camera_pose(const tp_rig_calibration *model, const tp_rig *rig, int number) {
  return tp_needs_calibration(&rig->depth[number]) ? model->depth[number] : rig->depth[number].pose;
}

tp_status tp_rig_calibration_suits(const tp_rig_calibration *model, const tp_rig *rig,
                                   const tp_robot *robot, tp_error *error) {
  const char *cause = NULL;
  for (int i = 0; i < rig->depth_count; i++) {
    if (tp_needs_calibration(&rig->depth[i]) && !has_depth_camera(model, &rig->depth[i], i))
      cause = "before a depth camera was added or moved";
  }
  if (model->pressure != rig->limits.pressure) cause = "for another pressure limit";
  if (model->has_references && !has_same_frames(model, &rig->frames))
    cause = "before the rig's `frames` were changed";
  if (model->soft.sensing != rig->soft.sensing ||
      model->soft.takes_shapes != rig->soft.takes_shapes)
    cause = "for another kind of sensor or actuator";
  if (!tp_same_arm(&model->network.robot.arm, &robot->arm)) cause = "for another robot";
  if (rig->arm.has_kinematics && !has_same_kinematics(&model->network.robot.arm, &robot->arm))
    cause = "without this UR's factory calibration";
  if (model->emulated != rig->emulator.present)
    cause = model->emulated ? "on an emulator" : "on a real rig";
  if (!cause) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "not_calibrated", "%s was made %s; calibrate again",
                 rig->calibration, cause);
}

void tp_rig_calibration_narrow(const tp_rig_calibration *model, tp_arm *arm) {
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    tp_segment *segment = &arm->segments[i / 3];
    segment->lag = model->lag;
    segment->max_curvature = tp_min(segment->max_curvature, model->max_curvature[i / 3]);
    segment->max_strain = tp_min(segment->max_strain, model->max_strain);
    const int at = arm->joint_count + i;
    arm->upper[at] = i % 3 == 2 ? segment->max_strain : segment->max_curvature;
    arm->lower[at] = -arm->upper[at];
  }
}

// Registration and tracking err independently, so they add in quadrature; two deviations are kept.
float tp_rig_margin(const tp_rig_calibration *model, const tp_rig *rig) {
  const tp_rig_errors *errors = &rig->errors;
  const float tracking = tp_max(errors->tracking, model->position_error);
  return errors->sensor + 2 * hypotf(errors->registration, tracking);
}

// The tip's pose does not tell the segments' strains apart, so the network knows only their mean.
void tp_rig_calibration_pressures(const tp_rig_calibration *model, const float *rest_shape,
                                  float *shares) {
  const int count = model->network.shape.actions;
  float shape[3 * TP_MAX_SEGMENTS] = {0}, strain = 0;
  for (int i = 2; i < count; i += 3) strain += 3 * rest_shape[i] / (float)count;
  for (int i = 0; i < count; i++) shape[i] = i % 3 == 2 ? strain : rest_shape[i];
  tp_actor_act(&model->actor, shape, 1, shares);
  for (int i = 0; i < count; i++) shares[i] = (shares[i] / TP_PRESSURE_SPAN + 1) / 2;
}

static void command(void *self, const tp_arm *arm, const float *rest_shape, float *soft) {
  tp_rig_calibration *model = self;
  tp_rig_calibration_pressures(model, rest_shape, soft);
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    tp_chamber *chamber = &model->chambers[i];
    if (!model->commanded) *chamber = (tp_chamber){.pressure = tp_clamp(soft[i], 0, 1)};
    *chamber = tp_chamber_feeling(*chamber, model->hysteresis[i], soft[i]);
    soft[i] = model->pressure * chamber->pressure;
  }
  model->commanded = true;
}

static void command_tendons(void *self, const tp_arm *arm, const float *rest_shape, float *soft) {
  const tp_rig_calibration *model = self;
  for (int i = 0; i < 3 * arm->segment_count; i++) soft[i] = rest_shape[i] / model->gains[i];
  tp_clip_rest_shape(arm, soft);
}

tp_actuation tp_rig_calibration_actuation(tp_rig_calibration *model) {
  if (model) model->commanded = false;
  return (tp_actuation){model, model && model->soft.takes_shapes ? command_tendons : command};
}
