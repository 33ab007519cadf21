// The emulated devices, and the state that they share with the physics.
#ifndef ENVS_EMULATOR_DEVICES_H_
#define ENVS_EMULATOR_DEVICES_H_

#include "core/robot/ur_kinematics.h"
#include "core/util/random.h"
#include "envs/emulator/transport.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/mujoco_model.h"

enum { TP_EMULATED_JOINTS = 6, TP_EMULATED_REGISTERS = 3 * TP_MAX_SEGMENTS };

// What a device knows and does.
typedef struct {
  double now;
  unsigned faults;  // of the device that is being served; see tp_wire_reply
  tp_random noise;
  double joints[TP_EMULATED_JOINTS];      // as they truly are
  double velocities[TP_EMULATED_JOINTS];  // for the next physics step, which the arm sets
  double stepped_at;                      // when the joints were last so
  double slider, speed_scaling;           // of a UR
  tp_frame sensor;                        // in its source's frame
  bool commanded;                         // whether the arm has had a motion command
} tp_plant;

// Each starts zeroed but for its wires and what is noted. `serve` answers the requests that have
// come; an arm's `drive` comes before each physics step.
typedef struct {
  tp_wire wire;
  double position[TP_EMULATED_JOINTS];  // starts at the joints
  double target[TP_EMULATED_JOINTS], speeds[TP_EMULATED_JOINTS];
  double relaying_until, answering_until;
  double reported[TP_EMULATED_JOINTS];
  bool off, fresh_mode, paused, moving;
  int error;
} tp_emulated_mycobot;

void tp_emulated_mycobot_serve(tp_emulated_mycobot *arm, tp_plant *plant);
void tp_emulated_mycobot_drive(tp_emulated_mycobot *arm, tp_plant *plant, double period);

enum { TP_RTDE_FIELDS = 96, TP_RTDE_RECIPES = 32, TP_RTDE_REGISTERS = 48 };

typedef struct {
  int count;
  struct {
    int kind, index;
  } fields[TP_RTDE_FIELDS];
} tp_rtde_recipe;

typedef struct {
  tp_wire wire, script;
  bool is_e_series;                     // given
  tp_ur_kinematics kinematics;          // given
  double position[TP_EMULATED_JOINTS];  // starts at the joints
  double wanted[TP_EMULATED_JOINTS];
  int client;   // whose recipes these are
  int greeted;  // clients of the script's port, so far
  tp_rtde_recipe outputs, inputs[TP_RTDE_RECIPES];
  int input_count;
  double period, next_data;
  bool streaming, playing, protective_stop;
  double watchdog, fed_at;  // s; 0 with none
  int32_t integers[TP_RTDE_REGISTERS], echo;
  double doubles[TP_RTDE_REGISTERS];
  double served_at, sampled_at;
  double sample[TP_EMULATED_JOINTS];
} tp_emulated_ur;

void tp_emulated_ur_serve(tp_emulated_ur *arm, tp_plant *plant);
void tp_emulated_ur_drive(tp_emulated_ur *arm, tp_plant *plant, double period);
void tp_emulated_ur_greet(tp_wire *wire, const tp_ur_kinematics *kinematics, double now);

typedef struct {
  tp_wire wire;
  tp_rig_regulators settings;  // given
  int count;                   // given, of its registers
  uint16_t registers[TP_EMULATED_REGISTERS];
  uint16_t outputs[TP_EMULATED_REGISTERS];  // what the regulators are given
} tp_emulated_regulators;

void tp_emulated_regulators_serve(tp_emulated_regulators *regulators, tp_plant *plant);

typedef struct {
  tp_wire wire;
  tp_rig_sensor settings;  // given
  bool binary, centimetres, streaming;
  int items[16], item_count;
  tp_vec3 hemisphere;
  uint32_t sample;
  tp_frame pose, next_pose;  // a sample is a period old when it can be had
} tp_emulated_polhemus;

void tp_emulated_polhemus_serve(tp_emulated_polhemus *tracker, tp_plant *plant);

typedef struct {
  tp_wire wire;
  // These four are given. The frame is the true one.
  tp_rig_soft settings;
  tp_frame frame;
  const tp_arm *arm;
  const tp_physics *physics;
  uint32_t sample;
  tp_vec3 shape[TP_MAX_BACKBONE_POINTS];
} tp_emulated_shape_sensor;

void tp_emulated_shape_sensor_serve(tp_emulated_shape_sensor *sensor, tp_plant *plant);

// What a camera had before it at one moment. A frame is drawn only if it is asked for.
typedef struct {
  double time;
  tp_frame optical;
  tp_rods rods;
} tp_exposure;

enum { TP_KEPT_EXPOSURES = 4 };  // more than its latency holds

typedef struct {
  tp_wire wire;
  // These three are given.
  const tp_scene *scene;
  float near;
  uint64_t seed;
  tp_exposure exposures[TP_KEPT_EXPOSURES];  // a ring
  long exposed, unsent;                      // the numbers of the next ones
} tp_emulated_depth;

bool tp_emulated_depth_is_due(const tp_emulated_depth *camera, double now);
// The next exposure, for the caller to fill.
tp_exposure *tp_emulated_depth_expose(tp_emulated_depth *camera);
tp_status tp_emulated_depth_serve(tp_emulated_depth *camera, const tp_plant *plant,
                                  tp_error *error);

#endif
