// The pinch that each skill makes, from the board as it was seen. Each keeps within the wrist's
// range and clear of the clips, and so may be cut short or have no waypoints.
#ifndef CABLE_SKILLS_MOTIONS_H_
#define CABLE_SKILLS_MOTIONS_H_

#include "cable/sim/manipulator.h"

enum { TP_SLIDING_ACTIONS = 4, TP_LIFTING_ACTIONS = 6 };

// The action is how far back to pinch, the head's offset and the angle at which it is aimed, the
// share of the room that is pushed, and if it `lifts` the height and the pitch. Each is in [-1, 1].
tp_pinch tp_insertion_pinch(const tp_board *sensed, int clip, bool lifts, const float *action);
tp_pinch tp_pull_pinch(const tp_board *sensed, int clip);
tp_pinch tp_flatten_pinch(const tp_board *sensed, int clip);

#endif
