#include "core/robot/rig_config.h"

#include <stdlib.h>
#include <string.h>

#include "core/io/yaml.h"
#include "core/util/text.h"

enum { RTDE_PORT = 30004, SCRIPT_PORT = 30001, MODBUS_PORT = 502 };

// Unless it is named, that of NAME.yaml is NAME.kinematics.yaml, if there is one.
static void find_kinematics(tp_yaml_node node, const char *file, tp_rig_arm *arm) {
  arm->has_kinematics = tp_yaml_present(node);
  if (arm->has_kinematics) {
    tp_yaml_path(node, file, arm->kinematics);
    return;
  }
  const size_t stem =
      tp_path_ends_in(file, ".yaml .yml") ? (size_t)(strrchr(file, '.') - file) : strlen(file);
  if (snprintf(arm->kinematics, TP_PATH_SIZE, "%.*s.kinematics.yaml", (int)stem, file) >=
      TP_PATH_SIZE)
    tp_yaml_reject(node, "is missing, and the rig file's path is too long to name it by");
  arm->has_kinematics = tp_file_exists(arm->kinematics);
}

static void read_arm(tp_yaml_node node, const char *file, tp_rig_arm *arm) {
  arm->kind = tp_yaml_choice(tp_yaml_get(node, "kind"), TP_ARM_KINDS);
  const bool is_ur = arm->kind == TP_ARM_UR;
  tp_yaml_keys(node, is_ur ? "kind host port script_port kinematics" : "kind device baud");
  arm->address = is_ur ? tp_rig_read_host(node, RTDE_PORT) : tp_rig_read_serial(node, 115200);
  arm->script_port = tp_yaml_int_or(tp_yaml_get(node, "script_port"), 1, TP_LAST_PORT, SCRIPT_PORT);
  if (is_ur) find_kinematics(tp_yaml_get(node, "kinematics"), file, arm);
}

static void read_regulators(tp_yaml_node node, bool are_tendons, tp_rig_regulators *regulators) {
  regulators->are_tendons = are_tendons;
  regulators->kind = tp_yaml_choice(tp_yaml_get(node, "kind"), TP_REGULATOR_KINDS);
  const bool is_tcp = regulators->kind == TP_MODBUS_TCP;
  char keys[TP_HINT_SIZE];
  snprintf(keys, sizeof keys, "kind %s unit first_register %s",
           is_tcp ? "host port" : "device baud",
           are_tendons ? "full_curvature" : "full_value full_pressure");
  tp_yaml_keys(node, keys);
  regulators->address =
      is_tcp ? tp_rig_read_host(node, MODBUS_PORT) : tp_rig_read_serial(node, 9600);
  regulators->unit = tp_yaml_int(tp_yaml_get(node, "unit"), 1, 247);
  regulators->first_register = tp_yaml_int(tp_yaml_get(node, "first_register"), 0, 65500);
  if (are_tendons) {
    regulators->full_value = INT16_MAX;
    regulators->full_pressure = tp_yaml_float(tp_yaml_get(node, "full_curvature"), 0.1F, 1000);
    return;
  }
  regulators->full_value = tp_yaml_int(tp_yaml_get(node, "full_value"), 100, 65535);
  regulators->full_pressure = tp_yaml_float(tp_yaml_get(node, "full_pressure"), 10, 2000);
}

// Beside a user's driver it has no address.
static void read_shape_sensor(tp_yaml_node node, tp_rig *rig) {
  rig->soft.sensing =
      TP_SENSES_POINTS + tp_yaml_choice(tp_yaml_get(node, "kind"), "points curvatures");
  const bool gives_points = rig->soft.sensing == TP_SENSES_POINTS;
  char keys[TP_HINT_SIZE];
  snprintf(keys, sizeof keys, "kind%s%s", gives_points ? " count" : "",
           tp_driver_is_whole(rig) ? "" : " host port");
  tp_yaml_keys(node, keys);
  if (gives_points)
    rig->soft.points = tp_yaml_int(tp_yaml_get(node, "count"), 3, TP_MAX_BACKBONE_POINTS);
  if (!tp_driver_is_whole(rig)) rig->sensor.address = tp_rig_read_host(node, 0);
}

static void read_sensor(tp_yaml_node node, tp_rig_sensor *sensor) {
  tp_yaml_keys(node, "kind device baud station hemisphere");
  sensor->kind = tp_yaml_choice(tp_yaml_get(node, "kind"), TP_SENSOR_KINDS);
  sensor->address = tp_rig_read_serial(node, 115200);
  sensor->station =
      tp_yaml_int_or(tp_yaml_get(node, "station"), 1, sensor->kind == TP_PATRIOT ? 2 : 16, 1);
  const tp_yaml_node hemisphere = tp_yaml_get(node, "hemisphere");
  sensor->hemisphere =
      tp_yaml_present(hemisphere) ? tp_unit(tp_rig_read_vector(hemisphere)) : tp_vec(1, 0, 0);
}

static void read_camera(tp_yaml_node node, tp_rig_camera *camera) {
  if (!tp_yaml_present(node)) return;
  camera->kind = tp_yaml_choice(tp_yaml_get(node, "kind"), TP_CAMERA_KINDS);
  if (camera->kind == TP_CAMERA_NONE) return;
  if (camera->kind == TP_CAMERA_V4L2) {
    tp_yaml_keys(node, "kind device width height focal");
    tp_rig_read_text(tp_yaml_get(node, "device"), camera->address.name, TP_ADDRESS_SIZE);
  } else {
    tp_yaml_keys(node, "kind host port width height focal");
    camera->address = tp_rig_read_host(node, 0);
  }
  camera->width = tp_yaml_int(tp_yaml_get(node, "width"), 16, 4096);
  camera->height = tp_yaml_int(tp_yaml_get(node, "height"), 16, 4096);
  camera->focal = tp_yaml_float(tp_yaml_get(node, "focal"), 10, 20000);
}

static tp_frame read_frame_if(bool is_needed, tp_yaml_node node) {
  if (!is_needed) return tp_frame_identity();
  tp_yaml_keys(node, "at rpy");
  return tp_rig_read_frame(node);
}

// Whether a user's driver needs a tip sensor's frames depends on the robot.
static void read_frames(tp_yaml_node node, tp_rig *rig) {
  const tp_yaml_node source = tp_yaml_get(node, "source");
  const bool gives_points = rig->soft.sensing == TP_SENSES_POINTS;
  rig->has_tip_frames = rig->soft.sensing == TP_SENSES_TIP &&
                        (tp_driver_is_whole(rig) ? tp_yaml_present(source) : rig->has_sensor);
  if (tp_yaml_present(node))
    tp_yaml_keys(node, gives_points          ? "shape camera"
                       : rig->has_tip_frames ? "source sensor camera"
                                             : "camera");
  rig->frames.source = read_frame_if(rig->has_tip_frames, source);
  rig->frames.sensor = read_frame_if(rig->has_tip_frames, tp_yaml_get(node, "sensor"));
  rig->frames.camera = read_frame_if(rig->camera.kind, tp_yaml_get(node, "camera"));
  rig->frames.shape = read_frame_if(gives_points, tp_yaml_get(node, "shape"));
}

static void read_errors(tp_yaml_node node, tp_rig_errors *errors) {
  tp_yaml_keys(node, "sensor registration tracking");
  errors->sensor = tp_yaml_float(tp_yaml_get(node, "sensor"), 0, 0.05F);
  errors->registration = tp_yaml_float(tp_yaml_get(node, "registration"), 0, 0.05F);
  errors->tracking = tp_yaml_float(tp_yaml_get(node, "tracking"), 0, 0.05F);
}

static void read_limits(tp_yaml_node node, tp_rig *rig) {
  tp_rig_limits *limits = &rig->limits;
  if (tp_yaml_present(node))
    tp_yaml_keys(
        node,
        "pressure speed joint_error tip_error touch corridor stale_after patience safe_state");
  const tp_yaml_node pressure = tp_yaml_get(node, "pressure");
  if (!rig->soft.takes_shapes && tp_driver_is_whole(rig)) {
    limits->pressure = tp_yaml_float_or(pressure, 1, 2000, 0);
  } else if (!rig->soft.takes_shapes && rig->has_regulators) {
    limits->pressure = tp_yaml_float(pressure, 1, rig->regulators.full_pressure);
  } else if (tp_yaml_present(pressure)) {
    tp_yaml_reject(pressure, "this rig has no chambers, so leave it out");
  }
  limits->speed = tp_yaml_float_or(tp_yaml_get(node, "speed"), 0.05F, 1, 0.25F);
  limits->joint_error = tp_yaml_float_or(tp_yaml_get(node, "joint_error"), 0.001F, 0.5F, 0.04F);
  limits->tip_error = tp_yaml_float_or(tp_yaml_get(node, "tip_error"), 0.001F, 0.2F, 0.02F);
  limits->touch = tp_yaml_float_or(tp_yaml_get(node, "touch"), 0.001F, 0.2F, 0);
  limits->corridor = tp_yaml_float_or(tp_yaml_get(node, "corridor"), 0.001F, 0.5F, 0.05F);
  // One reply may be lost, which leaves a reading nearly three periods old.
  limits->stale_after = tp_yaml_float_or(tp_yaml_get(node, "stale_after"), 0.06F, 2,
                                         tp_max(0.14F, 2.8F * rig->period));
  limits->patience = tp_yaml_float_or(tp_yaml_get(node, "patience"), 0, 3600, 5);
  const tp_yaml_node safe_state = tp_yaml_get(node, "safe_state");
  limits->vents = tp_yaml_present(safe_state) && tp_yaml_choice(safe_state, "hold vent") == 1;
  if (limits->vents && !tp_driver_is_whole(rig) && limits->pressure == 0)
    tp_yaml_reject(safe_state, "this rig has no chambers to vent");
}

// What each part's emulator acts out.
static const char *faults_of(tp_rig_part part, tp_arm_kind arm) {
#define ANY_PART "split delay drop garble cut freeze"
  if (part == TP_PART_REGULATORS) return ANY_PART " jam";
  if (part == TP_PART_DEPTH) return ANY_PART;
  if (part == TP_PART_SENSOR) return ANY_PART " absurd";
  return arm == TP_ARM_UR ? TP_FAULT_KINDS : ANY_PART " absurd jam slip protective-stop";
}

static void read_spell(tp_yaml_node node, float *at, float *lasts) {
  *at = tp_yaml_float_or(tp_yaml_get(node, "at"), 0, 1e6F, NAN);
  *lasts = tp_yaml_float_or(tp_yaml_get(node, "lasts"), TP_MIN_PERIOD, 1e6F, 1e6F);
}

static tp_intruder read_intruder(tp_yaml_node node) {
  tp_yaml_keys(node, "centre radius at lasts");
  tp_intruder intruder = {tp_rig_read_vector(tp_yaml_get(node, "centre")),
                          .radius = tp_yaml_float(tp_yaml_get(node, "radius"), 0.001F, 1)};
  read_spell(node, &intruder.at, &intruder.lasts);
  return intruder;
}

static tp_fault read_fault(tp_yaml_node node, const tp_rig *rig) {
  const tp_arm_kind arm = rig->arm.kind;
  const tp_yaml_node kind = tp_yaml_get(node, "kind");
  tp_fault fault = {0};
  tp_yaml_keys(node, "part kind at lasts value");
  fault.part = tp_yaml_choice(tp_yaml_get(node, "part"), tp_rig_part_names(rig));
  if (!tp_rig_has_part(rig, fault.part)) tp_yaml_reject(node, "the rig has no such part");
  fault.kind = tp_yaml_choice(kind, TP_FAULT_KINDS);
  if (tp_word_index(faults_of(fault.part, arm), tp_yaml_text(kind)) < 0) {
    tp_yaml_reject(kind, "'%s' cannot befall this part, whose faults are: %s", tp_yaml_text(kind),
                   faults_of(fault.part, arm));
  }
  read_spell(node, &fault.at, &fault.lasts);
  if (fault.kind == TP_FAULT_SLIDER || fault.kind == TP_FAULT_SPEED_SCALING) {
    fault.value = tp_yaml_float(tp_yaml_get(node, "value"), 0, 1);
  } else {
    tp_yaml_keys(node, "part kind at lasts");
  }
  return fault;
}

static void read_emulator(tp_yaml_node node, const char *file, tp_rig *rig) {
  tp_rig_emulator *emulator = &rig->emulator;
  emulator->present = tp_yaml_present(node);
  if (!emulator->present) return;
  tp_yaml_keys(node, rig->arm.kind == TP_ARM_UR
                         ? "served seed scene log faults intruders kinematics controller"
                         : "served seed scene log faults intruders");
  emulator->served = tp_yaml_bool_or(tp_yaml_get(node, "served"), false);
  emulator->seed = tp_yaml_int_or(tp_yaml_get(node, "seed"), 0, 1e9, 0);
  const tp_yaml_node scene = tp_yaml_get(node, "scene"), log = tp_yaml_get(node, "log");
  if (tp_yaml_present(scene)) tp_yaml_path(scene, file, emulator->scene);
  if (tp_yaml_present(log)) tp_yaml_path(log, file, emulator->log);
  const tp_yaml_node kinematics = tp_yaml_get(node, "kinematics");
  if (tp_yaml_present(kinematics)) tp_yaml_path(kinematics, file, emulator->kinematics);
  const tp_yaml_node controller = tp_yaml_get(node, "controller");
  if (tp_yaml_present(controller))
    emulator->controller = tp_yaml_choice(controller, TP_UR_CONTROLLERS);
  const tp_yaml_node faults = tp_yaml_get(node, "faults");
  emulator->fault_count = tp_yaml_count(faults, 0, TP_MAX_FAULTS);
  for (int i = 0; i < emulator->fault_count; i++)
    emulator->faults[i] = read_fault(tp_yaml_item(faults, i), rig);
  const tp_yaml_node intruders = tp_yaml_get(node, "intruders");
  emulator->intruder_count = tp_yaml_count(intruders, 0, TP_MAX_INTRUDERS);
  for (int i = 0; i < emulator->intruder_count; i++)
    emulator->intruders[i] = read_intruder(tp_yaml_item(intruders, i));
  if (emulator->served && emulator->fault_count + emulator->intruder_count > 0)
    tp_yaml_reject(emulator->fault_count ? faults : intruders,
                   "belong in the rig file that 'thread emulate' is given");
}

// Whether it is the other of two keys that is given.
static bool gives_other(tp_yaml_node root, const char *usual, const char *other) {
  const tp_yaml_node node = tp_yaml_get(root, other);
  if (tp_yaml_present(node) && tp_yaml_present(tp_yaml_get(root, usual)))
    tp_yaml_reject(node, "cannot stand beside `%s`", usual);
  return tp_yaml_present(node);
}

static void read_soft_devices(tp_yaml_node root, tp_rig *rig) {
  const bool tendons = rig->soft.takes_shapes = gives_other(root, "regulators", "tendons");
  const tp_yaml_node regulators = tp_yaml_get(root, tendons ? "tendons" : "regulators");
  rig->has_regulators = tp_yaml_present(regulators);
  if (rig->has_regulators) read_regulators(regulators, tendons, &rig->regulators);
  if (gives_other(root, "tip_sensor", "shape_sensor"))
    read_shape_sensor(tp_yaml_get(root, "shape_sensor"), rig);
  const tp_yaml_node tip_sensor = tp_yaml_get(root, "tip_sensor");
  rig->has_sensor = tp_yaml_present(tip_sensor) ||
                    (rig->soft.sensing != TP_SENSES_TIP && !tp_driver_is_whole(rig));
  if (tp_yaml_present(tip_sensor)) read_sensor(tip_sensor, &rig->sensor);
  if (rig->has_regulators && !rig->has_sensor)
    tp_yaml_reject(tip_sensor, "is missing, and so is `shape_sensor`");
  if (rig->has_sensor && !rig->has_regulators)
    tp_yaml_reject(regulators, "is missing, and so is `tendons`");
}

static void read_devices(tp_yaml_node root, const char *file, tp_rig *rig) {
  const tp_yaml_node driver = tp_yaml_get(root, "driver"), takes = tp_yaml_get(driver, "takes");
  rig->has_own_driver = gives_other(root, "arm", "driver");
  if (!rig->has_own_driver) read_arm(tp_yaml_get(root, "arm"), file, &rig->arm);
  read_soft_devices(root, rig);
  if (!rig->has_own_driver) return;
  gives_other(root, "driver", "emulator");
  if (tp_yaml_present(takes) && rig->has_regulators)
    tp_yaml_reject(takes, "the shipped driver commands this soft arm, so leave it out");
  if (tp_yaml_present(takes)) rig->soft.takes_shapes = tp_yaml_choice(takes, TP_COMMAND_KINDS) == 1;
  const bool supplied = tp_yaml_bool_or(tp_yaml_get(driver, "supplied"), false);
  tp_yaml_keys(driver, supplied ? "supplied takes" : "library argument supplied takes");
  if (supplied) return;
  tp_yaml_path(tp_yaml_get(driver, "library"), file, rig->library);
  const tp_yaml_node argument = tp_yaml_get(driver, "argument");
  if (tp_yaml_present(argument)) tp_rig_read_text(argument, rig->argument, sizeof rig->argument);
}

tp_status tp_rig_read(const char *name_or_path, tp_rig *rig, tp_error *error) {
  memset(rig, 0, sizeof *rig);
  char path[TP_PATH_SIZE], file[TP_PATH_SIZE];
  TP_TRY(tp_data_find((tp_data_kind){"rig", "configs/rigs", ".yaml"}, name_or_path, path, error));
  TP_TRY(tp_path_absolute(path, file, error));
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_open(&yaml, path, error);
  tp_yaml_keys(root,
               "robot calibration arm regulators tendons tip_sensor shape_sensor driver camera "
               "depth_cameras frames errors limits floor control_period emulator");
  const tp_yaml_node robot = tp_yaml_get(root, "robot");
  tp_rig_read_text(robot, rig->robot, sizeof rig->robot);
  if (strpbrk(rig->robot, "/.")) tp_yaml_path(robot, file, rig->robot);
  tp_yaml_path(tp_yaml_get(root, "calibration"), file, rig->calibration);
  read_devices(root, file, rig);
  read_camera(tp_yaml_get(root, "camera"), &rig->camera);
  rig->depth_count = tp_rig_read_depth(tp_yaml_get(root, "depth_cameras"), file, rig->depth);
  read_frames(tp_yaml_get(root, "frames"), rig);
  read_errors(tp_yaml_get(root, "errors"), &rig->errors);
  rig->floor = tp_yaml_float_or(tp_yaml_get(root, "floor"), -10, 10, 0);
  rig->period =
      tp_yaml_float_or(tp_yaml_get(root, "control_period"), TP_MIN_PERIOD, TP_MAX_PERIOD, 0);
  read_limits(tp_yaml_get(root, "limits"), rig);
  read_emulator(tp_yaml_get(root, "emulator"), file, rig);
  return tp_yaml_close(&yaml);
}

const char *tp_rig_part_names(const tp_rig *rig) {
  static const char *const names[2][2] = {
      {"arm regulators tip_sensor depth_cameras", "arm regulators shape_sensor depth_cameras"},
      {"arm tendons tip_sensor depth_cameras", "arm tendons shape_sensor depth_cameras"}};
  return names[rig->soft.takes_shapes][rig->soft.sensing != TP_SENSES_TIP];
}

// Between fewer, a bend's shape would be lost.
enum { POINTS_A_SEGMENT = 3 };

static tp_status sensor_suits(const tp_rig *rig, const tp_arm *arm, tp_error *error) {
  const int segments = arm->segment_count, least = POINTS_A_SEGMENT * segments + 1;
  if (rig->soft.sensing == TP_SENSES_POINTS && rig->soft.points < least)
    return TP_REJECT(error, "%d segments need at least %d sensed points", segments, least);
  if (rig->soft.sensing != TP_SENSES_TIP) return TP_OK;
  if (segments > TP_MAX_SENSED_SEGMENTS) {
    return TP_REJECT(
        error,
        "one tip sensor tells the shape of at most %d soft segments, and the robot has "
        "%d; give the rig a `shape_sensor`",
        TP_MAX_SENSED_SEGMENTS, segments);
  }
  return rig->has_tip_frames ? TP_OK : TP_REJECT(error, "`frames.source` is missing");
}

static tp_status suits(const tp_rig *rig, const tp_arm *arm, tp_error *error) {
  if (arm->segment_count == 0) {
    if (rig->soft.sensing == TP_SENSES_TIP && !rig->has_tip_frames && !rig->soft.takes_shapes &&
        rig->limits.pressure == 0)
      return TP_OK;
    return TP_REJECT(error,
                     "the robot has no soft arm, so leave out what would drive or sense one");
  }
  if (!rig->has_own_driver && !rig->has_regulators)
    return TP_REJECT(error, "the robot's soft arm needs `regulators` or `tendons`, and a sensor");
  TP_TRY(sensor_suits(rig, arm, error));
  if (!rig->soft.takes_shapes && rig->limits.pressure == 0)
    return TP_REJECT(error, "give `limits.pressure`, or `takes: rest-shapes` in `driver`");
  for (int s = 0; rig->regulators.are_tendons && s < arm->segment_count; s++) {
    if (arm->segments[s].command_curvature <= rig->regulators.full_pressure) continue;
    return TP_REJECT(error, "`full_curvature` is below segment %d's command_curvature, %g", s + 1,
                     arm->segments[s].command_curvature);
  }
  return TP_OK;
}

tp_status tp_rig_suits(const tp_rig *rig, const char *name, const tp_arm *arm, tp_error *error) {
  const tp_status status = suits(rig, arm, error);
  if (status != TP_OK) tp_error_prefix(error, "%s", name);
  return status;
}
