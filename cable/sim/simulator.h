// The benchmark's manipulator: a hand that flies over the simulated board, and a camera.
#ifndef CABLE_SIM_SIMULATOR_H_
#define CABLE_SIM_SIMULATOR_H_

#include "cable/sim/camera.h"

// Starts zeroed. It is plain data, and a copy shares the camera.
typedef struct {
  tp_cable cable;
  tp_board_camera *camera;  // or NULL, if nothing looks
  tp_grip grip;
  tp_random random;  // of the hand's errors
  uint64_t look;
} tp_board_simulator;

// It keeps the camera and the cable's watcher.
tp_status tp_board_simulator_start(tp_board_simulator *simulator, const tp_board *board,
                                   uint64_t seed, tp_error *error);
// Borrows the simulator. A pinch fails as tp_cable_advance does, or as "unreachable".
tp_manipulator tp_simulated_manipulator(tp_board_simulator *simulator);

#endif
