// One thread's routes, by the simulator's hand or by a G1, and their recording. The command and the
// public interface both route through this.
#ifndef CABLE_RIG_ROUTE_RUN_H_
#define CABLE_RIG_ROUTE_RUN_H_

#include "cable/replay/recording.h"
#include "cable/rig/session.h"
#include "cable/train/workers.h"

// Starts zeroed but for the first two, and must not move.
typedef struct {
  bool records;
  tp_g1_session session;  // from its own first two

  bool has_rig;
  tp_worker worker;  // whose stage is the one to play on
  tp_cable *cable;   // the simulated one, or NULL on a real board
  tp_routing routing;
  tp_route_recording recording;
  int cable_frames;
} tp_route_run;

// Moves nothing. `rig` is as for tp_g1_rig_read, or NULL for the simulator's hand. Close it even if
// this fails.
tp_status tp_route_run_open(tp_route_run *run, const tp_workers *workers, const char *rig,
                            tp_error *error);
void tp_route_run_close(tp_route_run *run);
// Makes ready for tp_route_begin or tp_route_play: a simulated board is laid, and a G1 goes home.
// On a real board the caller then sets the routing's hint.
tp_status tp_route_run_lay(tp_route_run *run, tp_setting setting, uint64_t seed, tp_error *error);
// The replay of the route so far.
tp_status tp_route_run_write(tp_route_run *run, const char *path, tp_error *error);

// A simulated cable with its hand, and the arm of `emulated` unless that is NULL. Returns how many
// parts the robot has.
int tp_frame_of_cable(const tp_cable *cable, const tp_emulated_board *emulated,
                      tp_route_frame *frame);

// The planners that ship. The last two read the true state.
#define TP_ROUTER_NAMES "vision oracle symbolic"
enum { TP_VISION_ROUTER, TP_ORACLE_ROUTER, TP_SYMBOLIC_ROUTER };

static inline tp_router tp_informed_router(int kind) {
  return kind == TP_ORACLE_ROUTER ? tp_oracle_router(false) : tp_symbolic_router();
}

#endif
