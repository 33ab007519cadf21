// A G1 at its board, open: the manipulator through which the skills move a real or an emulated one.
#ifndef CABLE_RIG_SESSION_H_
#define CABLE_RIG_SESSION_H_

#include "cable/rig/emulated_board.h"
#include "cable/rig/limb.h"
#include "cable/rig/pinch_planner.h"

// Starts zeroed but for the first two, and must not move.
typedef struct {
  const volatile sig_atomic_t *signal;  // see tp_safety_monitor
  // Is asked before the first motion of a route, and may fail; or NULL.
  tp_status (*confirm)(tp_error *error);

  tp_g1_rig rig;
  tp_robot robot;
  tp_emulated_board *emulated;  // or NULL
  tp_g1_limb arm, hand;
  float open_hand[TP_G1_JOINTS];
  tp_pinch_planner planner;
  tp_shot shot;  // of a real camera
  bool holds;
  // Of this route: all that were asked for, those made with the wrist turned less, and those that
  // were out of reach or not clear even so.
  int pinches, turned, declined;
  tp_error refusal;  // of the latest that was declined
} tp_g1_session;

// Moves nothing. Close it even if this fails.
tp_status tp_g1_session_open(tp_g1_session *session, const char *rig_name, tp_error *error);
void tp_g1_session_close(tp_g1_session *session);
// Before each route: checks the posture, opens the hand and takes the arm home. An emulated rig is
// first given this board, which a real one ignores.
tp_status tp_g1_session_begin(tp_g1_session *session, const tp_board *board, uint64_t seed,
                              tp_error *error);
// Borrows the session.
tp_manipulator tp_g1_manipulator(tp_g1_session *session);

#endif
