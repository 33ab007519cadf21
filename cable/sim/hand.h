// The hand: two fingers under a palm and a wrist. Its frame's origin is between the fingertips,
// with x along the pinched cable towards the head and z up the fingers.
#ifndef CABLE_SIM_HAND_H_
#define CABLE_SIM_HAND_H_

#include "cable/sim/board.h"

enum { TP_FINGERS = 2, TP_HAND_PARTS = 4 };

#define TP_PINCH_HEIGHT 0.005F           // of the origin, on a cable that lies on the board
#define TP_TRAVEL_HEIGHT 0.05F           // that clears the clips
#define TP_WRIST_RANGE (60 * TP_DEGREE)  // of yaw to each side of the board's x

// A pose of the hand. A positive pitch raises the head.
typedef struct {
  tp_vec3 at;
  float yaw, pitch;
} tp_grip;

typedef struct {
  tp_vec3 ends[2];
  float radius;
} tp_round_part;

tp_frame tp_grip_frame(tp_grip grip);
tp_grip tp_grip_between(tp_grip from, tp_grip to, float share);
// The fingers come first. `closure` is 0 when they are open, and 1 when they hold the cable.
void tp_hand_parts(const tp_frame *hand, float closure, tp_round_part parts[TP_HAND_PARTS]);
// From the hand to the nearest clip, but at most 1 cm. It is negative where they overlap.
float tp_hand_clearance(const tp_frame *hand, float closure, const tp_clip clips[TP_CLIPS]);

#endif
