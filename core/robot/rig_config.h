// A rig file: a real robot's devices, frames and limits. docs/rig-files.md lists the keys.
#ifndef CORE_ROBOT_RIG_CONFIG_H_
#define CORE_ROBOT_RIG_CONFIG_H_

#include <stdint.h>

#include "core/robot/arm.h"
#include "core/robot/rig_depth.h"
#include "core/util/files.h"
#include "threadplan/driver.h"

enum { TP_MAX_FAULTS = 8, TP_MAX_INTRUDERS = 8 };
// A pose has too few numbers for the shape of more.
enum { TP_MAX_SENSED_SEGMENTS = 2 };

// Each list of words is in the order of its enumeration.
#define TP_ARM_KINDS "mycobot ur"
typedef enum { TP_ARM_MYCOBOT, TP_ARM_UR } tp_arm_kind;
#define TP_REGULATOR_KINDS "modbus-rtu modbus-tcp"
typedef enum { TP_MODBUS_RTU, TP_MODBUS_TCP } tp_regulator_kind;
#define TP_SENSOR_KINDS "patriot liberty"
typedef enum { TP_PATRIOT, TP_LIBERTY } tp_sensor_kind;
#define TP_CAMERA_KINDS "none v4l2 snapshot"
typedef enum { TP_CAMERA_NONE, TP_CAMERA_V4L2, TP_CAMERA_SNAPSHOT } tp_camera_kind;

typedef struct {
  tp_arm_kind kind;
  tp_address address;
  int script_port;  // of a UR
  // The file of a UR's factory calibration; without `has_kinematics`, where that would be saved.
  char kinematics[TP_PATH_SIZE];
  bool has_kinematics;
} tp_rig_arm;

// Or a tendon controller. A register's value is `full_value` at `full_pressure`, or for tendons at
// that curvature and at a strain of 1. Those registers are signed.
typedef struct {
  tp_regulator_kind kind;
  tp_address address;
  int unit, first_register, full_value;
  float full_pressure;  // kPa, or 1/m
  bool are_tendons;
} tp_rig_regulators;

// The set point that is one unit of a channel's register.
static inline float tp_register_unit(const tp_rig_regulators *settings, int channel) {
  const bool is_strain = settings->are_tendons && channel % 3 == 2;
  return (is_strain ? 1 : settings->full_pressure) / (float)settings->full_value;
}

static inline float tp_set_point(const tp_rig_regulators *settings, int channel, uint16_t value) {
  const int number = settings->are_tendons ? (int16_t)value : value;
  return (float)number * tp_register_unit(settings, channel);
}

#define TP_SENSING_KINDS "tip points curvatures"
typedef enum { TP_SENSES_TIP, TP_SENSES_POINTS, TP_SENSES_CURVATURES } tp_sensing;
#define TP_COMMAND_KINDS "pressures rest-shapes"

// How the soft arm is driven and sensed, whoever's the driver is.
typedef struct {
  bool takes_shapes;  // rest shapes, and not pressures
  tp_sensing sensing;
  int points;  // that are sensed
} tp_rig_soft;

// The triples in a state's `shape`.
static inline int tp_shape_count(const tp_rig_soft *soft, int segment_count) {
  return soft->sensing == TP_SENSES_POINTS ? soft->points : segment_count;
}

// A shape sensor has only the address.
typedef struct {
  tp_sensor_kind kind;
  tp_address address;
  int station;
  tp_vec3 hemisphere;
} tp_rig_sensor;

typedef struct {
  tp_camera_kind kind;
  tp_address address;
  int width, height;
  float focal;  // pixels
} tp_rig_camera;

// Those that a rig has no use for are the identity.
typedef struct {
  tp_frame source;  // of the tip sensor, in the base frame
  tp_frame sensor;  // in the tip's frame
  tp_frame camera;  // its optical frame, in the tip's
  tp_frame shape;   // of a sensor of points, in the mount's
} tp_rig_frames;

// Standard deviations. m
typedef struct {
  float sensor, registration, tracking;
} tp_rig_errors;

typedef struct {
  float pressure;                // kPa, or 0 with no chambers
  float speed;                   // a share of the robot's limits
  float joint_error, tip_error;  // from the plan
  float corridor;                // m, round a confirmed plan
  float stale_after;             // s
  float touch;                   // m, by which the tip is held back in a touch; 0 takes the usual
  float patience;                // s, that the arm waits for something to leave its path
  bool vents;                    // after a fault; otherwise the pressures are held
} tp_rig_limits;

// Tendons count as regulators, and all the depth cameras as one part.
typedef enum { TP_PART_ARM, TP_PART_REGULATORS, TP_PART_SENSOR, TP_PART_DEPTH } tp_rig_part;

#define TP_FAULT_KINDS \
  "split delay drop garble cut freeze absurd jam slip protective-stop slider speed-scaling"
typedef enum {
  TP_FAULT_SPLIT,   // replies come in pieces
  TP_FAULT_DELAY,   // replies come late
  TP_FAULT_DROP,    // replies are lost
  TP_FAULT_GARBLE,  // replies have a wrong byte
  TP_FAULT_CUT,     // the link closes
  TP_FAULT_FREEZE,  // the same sample comes again and again, or the regulators keep their pressures
  TP_FAULT_ABSURD,  // readings are impossible
  TP_FAULT_JAM,     // the joints stick, or the first set point stays at zero
  TP_FAULT_SLIP,    // the joints stick, but report their commands
  TP_FAULT_PROTECTIVE_STOP,
  TP_FAULT_SLIDER,         // a UR's speed slider stands at the fault's value
  TP_FAULT_SPEED_SCALING,  // a UR's safety limits slow it to that share
} tp_fault_kind;

typedef struct {
  tp_rig_part part;
  tp_fault_kind kind;
  float at;     // s from the first motion command, or NAN if it is there from the start
  float lasts;  // s
  float value;
} tp_fault;

// A ball that stands in an emulated cell for a while. It pushes nothing.
typedef struct {
  tp_vec3 centre;
  float radius;
  float at, lasts;  // as a fault's
} tp_intruder;

#define TP_UR_CONTROLLERS "any cb3 e-series"
typedef enum { TP_UR_ANY, TP_UR_CB3, TP_UR_E_SERIES } tp_ur_controller;

// A rig that has this section is an emulated one.
typedef struct {
  bool present;
  bool served;  // by `thread emulate` at the rig's addresses; otherwise each command runs its own
  int seed;     // draws what is hidden
  char scene[TP_PATH_SIZE], log[TP_PATH_SIZE];  // or empty
  char kinematics[TP_PATH_SIZE];  // of a UR as it truly is, or empty if the rig's robot is right
  tp_ur_controller controller;
  tp_fault faults[TP_MAX_FAULTS];
  int fault_count;
  tp_intruder intruders[TP_MAX_INTRUDERS];
  int intruder_count;
} tp_rig_emulator;

// Its paths are absolute.
typedef struct {
  char robot[TP_PATH_SIZE], calibration[TP_PATH_SIZE];
  // A user's driver stands in for the arm, and for the soft arm's devices unless the rig has
  // those. It is in a library, or if that is empty the program sets `driver`.
  bool has_own_driver;
  const tp_driver *driver;
  char library[TP_PATH_SIZE], argument[TP_ADDRESS_SIZE];
  tp_rig_soft soft;
  bool has_regulators, has_sensor, has_tip_frames;
  tp_rig_arm arm;
  tp_rig_regulators regulators;
  tp_rig_sensor sensor;
  tp_rig_camera camera;
  tp_rig_depth_camera depth[TP_MAX_DEPTH_CAMERAS];
  int depth_count;
  const tp_depth_camera *supplied;  // by the program, for the cameras of that kind
  int supplied_count;
  tp_rig_frames frames;  // as far as known before a calibration
  tp_rig_errors errors;
  tp_rig_limits limits;
  float floor;
  float period;  // s, of control; 0 takes the robot's
  tp_rig_emulator emulator;
} tp_rig;

// Takes a file's path, or the name of a shipped example.
tp_status tp_rig_read(const char *name_or_path, tp_rig *rig, tp_error *error);
// Fails unless it has what such an arm needs, and no more. `name` is for the message.
tp_status tp_rig_suits(const tp_rig *rig, const char *name, const tp_arm *arm, tp_error *error);
// The parts' keys in this rig's file, in the order of tp_rig_part.
const char *tp_rig_part_names(const tp_rig *rig);
// Of a rig that has the shipped drivers.
tp_status tp_rig_write(const char *path, const tp_rig *rig, tp_error *error);

// Whether a shipped driver serves that part.
static inline bool tp_rig_has_part(const tp_rig *rig, tp_rig_part part) {
  if (part == TP_PART_DEPTH) return rig->depth_count > 0;
  if (part == TP_PART_ARM) return !rig->has_own_driver;
  return part == TP_PART_REGULATORS ? rig->has_regulators : rig->has_sensor;
}

// Whether a user's driver stands in for every part.
static inline bool tp_driver_is_whole(const tp_rig *rig) {
  return rig->has_own_driver && !rig->has_regulators;
}

static inline bool tp_rig_calibrates_depth(const tp_rig *rig) {
  bool any = false;
  for (int i = 0; i < rig->depth_count; i++) any |= tp_needs_calibration(&rig->depth[i]);
  return any;
}

// Whether nothing but this process is involved.
static inline bool tp_rig_is_internal(const tp_rig *rig) {
  return rig->emulator.present && !rig->emulator.served;
}

#endif
