// The simulated board: the cable, the clips and a hand whose pose is given from outside. It is
// plain data, so a copy is a saved state.
#ifndef CABLE_SIM_CABLE_H_
#define CABLE_SIM_CABLE_H_

#include "cable/sim/contacts.h"

#define TP_CABLE_FRAME 0.04  // s

typedef struct tp_cable tp_cable;

struct tp_cable {
  tp_board board;  // the truth, as of the last call or frame
  tp_frame hand;
  float closure;  // see tp_hand_parts
  tp_vec3 load;   // N, with which the fingers pull the cable that they hold, over the last tick
  int ticks;      // of 8 ms, so far
  // Is called every TP_CABLE_FRAME, or is NULL.
  void (*watch)(void *self, const tp_cable *cable);
  void *self;

  tp_rod rod;
  tp_contacts contacts;
  int held;                // the link between the fingers, or -1
  tp_vec3 seats[2], mark;  // where its nodes and its normal belong, in the hand's frame
  int still_ticks;
  float spare_seconds;  // that were asked for, and are less than a tick
};

// Lays the cable and lets it settle, with the hand open and high above the board. The seed draws
// the cable's material. It keeps `watch` and `self`, so the first must be set or NULL.
tp_status tp_cable_start(tp_cable *cable, const tp_board *board, uint64_t seed, tp_error *error);
// Time passes while the hand and the fingers go evenly to this pose and closure; with no time they
// jump there. As the closure reaches 1 they take hold of what lies between them. It fails with
// TP_UNSAFE, as "collision" if the hand strikes the board or a clip, or as "diverged".
tp_status tp_cable_advance(tp_cable *cable, const tp_frame *hand, float closure, float seconds,
                           tp_error *error);
// Until the cable lies still, or for a second.
tp_status tp_cable_settle(tp_cable *cable, tp_error *error);

#endif
