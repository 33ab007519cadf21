// The simulated board before an emulated G1. The fingertips are where the arm truly puts them, and
// close as far as the hand's motors have. No skill or planner may read any of this.
#ifndef CABLE_RIG_EMULATED_BOARD_H_
#define CABLE_RIG_EMULATED_BOARD_H_

#include "cable/rig/emulated_body.h"
#include "cable/rig/rig_file.h"
#include "cable/sim/camera.h"
#include "envs/sim/collision_monitor.h"

// Start from the first two. It must not move.
typedef struct {
  const tp_g1_rig *rig;
  tp_emulated_g1 body;  // from its own first three

  tp_cable cable;  // whose watcher may be set
  tp_board_camera camera;
  uint64_t look;
  tp_scene scene;
  tp_arm arm;  // with its fingertips as they are now
  tp_collision_monitor monitor;
  float joint_room;  // rad, the least from any joint to its limit so far
} tp_emulated_board;

// Close it even if this fails.
tp_status tp_emulated_board_open(tp_emulated_board *emulated, tp_error *error);
void tp_emulated_board_close(tp_emulated_board *emulated);
// A new board, and a newly drawn robot at its home. From then on the emulation fails with TP_UNSAFE
// as "collision" if the arm or the hand touches the table, a clip or the robot, as "joint_limit" if
// a joint comes to one, and as tp_cable_advance does.
tp_status tp_emulated_board_lay(tp_emulated_board *emulated, const tp_board *board, uint64_t seed,
                                tp_error *error);
// The arm's capsules, in the board's frame and without its fingertips. Returns how many.
int tp_emulated_arm_parts(const tp_emulated_board *emulated, tp_round_part parts[TP_MAX_ARM_PARTS]);
const tp_shot *tp_emulated_board_shoot(tp_emulated_board *emulated);

#endif
