// A G1 at a board: its file. docs/g1.md lists the keys.
#ifndef CABLE_RIG_RIG_FILE_H_
#define CABLE_RIG_RIG_FILE_H_

#include "core/records/plan.h"
#include "core/sensor/camera_model.h"
#include "core/util/text.h"
#include "drivers/g1.h"
#include "envs/scene/scene.h"

typedef struct {
  char command[TP_PATH_SIZE];  // or empty
  bool has_lens;
  tp_camera_model lens;
  tp_frame pose;  // of the optical frame, in the board's
} tp_g1_camera;

// Places are in the robot's base frame.
typedef struct {
  char robot[TP_PATH_SIZE];
  char interface[TP_HINT_SIZE];  // empty for a robot that is emulated in this process
  int domain;
  tp_frame board;  // level, on the table's top
  tp_box table;
  tp_boxes keep_out;
  float closed_hand[TP_G1_JOINTS];
  float speed;   // a share of the robot's limits
  float margin;  // m, from the fingertips to the board and the clips
  tp_g1_camera camera;
} tp_g1_rig;

// Takes a file's path, or "emulated" for the shipped example.
tp_status tp_g1_rig_read(const char *name_or_path, tp_g1_rig *rig, tp_error *error);

static inline bool tp_g1_rig_is_emulated(const tp_g1_rig *rig) {
  return !rig->interface[0];
}

#endif
