// From a pinch to checked motions of a G1's arm.
#ifndef CABLE_RIG_PINCH_PLANNER_H_
#define CABLE_RIG_PINCH_PLANNER_H_

#include "cable/rig/rig_file.h"
#include "cable/sim/manipulator.h"
#include "infer/planning/planner.h"

// The fingers close before the carry, and open after it.
typedef enum {
  TP_LEG_APPROACH,  // to above the cable
  TP_LEG_DESCENT,
  TP_LEG_CARRY,
  TP_LEG_ASCENT,
  TP_LEG_RETURN,  // home
  TP_LEGS
} tp_pinch_leg;

// Start from the first two. It must not move.
typedef struct {
  const tp_g1_rig *rig;
  const tp_robot *robot;

  tp_plan legs[TP_LEGS];      // of the latest pinch
  bool is_turned;             // its hand turns less far than the skill asked
  float working[TP_MAX_DOF];  // the arm over the board's middle, from which its poses are sought
  tp_backend *backend;
  tp_planner *travel;  // which keeps above all that can stand on the table
  tp_checker checker;  // of what comes lower, against the table and the clips
  tp_checker body;     // of the same against the robot itself, with a wider margin
  tp_evidence raised_table, board;
} tp_pinch_planner;

// Fails if the hand cannot come to the board. Close it even then.
tp_status tp_pinch_planner_open(tp_pinch_planner *planner, tp_error *error);
void tp_pinch_planner_close(tp_pinch_planner *planner);
// Plans every leg, so that the arm never takes hold of what it cannot carry. It fails with
// TP_UNSAFE if one is out of reach or not clear, even with the wrist turned less. start:
// [TP_G1_JOINTS]
tp_status tp_plan_pinch(tp_pinch_planner *planner, const float *start, const tp_pinch *pinch,
                        tp_error *error);
// Plans the last leg alone.
tp_status tp_plan_return(tp_pinch_planner *planner, const float *start, tp_error *error);

// The robot's tip points down the fingers, and the board's hand up them. This turns each into the
// other.
static inline tp_frame tp_upturned(tp_frame frame) {
  return (tp_frame){frame.x, tp_scale(frame.y, -1), tp_scale(frame.z, -1), frame.origin};
}

// The table, then the parts of the clips that stand on it, in the base frame. Returns how many.
enum { TP_MAX_BOARD_SOLIDS = 1 + TP_CLIPS * TP_CLIP_PARTS };
int tp_board_solids(const tp_g1_rig *rig, const tp_clip *clips, tp_solid *solids);

#endif
