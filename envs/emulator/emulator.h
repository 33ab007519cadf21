// A whole rig in MuJoCo, behind its devices' own protocols on pseudo-terminals and loopback.
//
// The rig's seed draws what a calibration must find: the chambers, the true frames, which lie
// centimetres and degrees from the rig file's, and the camera's focal length.
#ifndef ENVS_EMULATOR_EMULATOR_H_
#define ENVS_EMULATOR_EMULATOR_H_

#include "core/robot/rig_config.h"
#include "core/util/clock.h"
#include "envs/sim/sim.h"

typedef struct {
  const tp_robot *robot;  // must outlive the emulator
  // Or NULL for an empty room, with a ball before the camera to calibrate it by.
  const tp_scene *scene;
  uint64_t seed;        // of the noise, and of the simulator's hidden stiffness and gains
  bool pressurised;     // to the scene's start; otherwise it starts vented
  const char *ur_host;  // a loopback address at which a UR keeps the rig's ports, or NULL
} tp_emulation;

typedef struct tp_emulator tp_emulator;

// Replaces the rig's addresses with the emulator's. It never touches the rig's own.
tp_status tp_emulator_open(tp_rig *rig, const tp_emulation *settings, tp_emulator **emulator,
                           tp_error *error);
// Takes NULL too.
void tp_emulator_close(tp_emulator *emulator);

// Takes in what clients have sent, and then runs the devices and the physics until `time`, in
// seconds since it opened. A simulation that diverges cuts every link, and fails from then on.
tp_status tp_emulator_run(tp_emulator *emulator, double time, tp_error *error);
// For drivers in the same thread: the emulator runs whenever they sleep, as fast as it can.
tp_clock tp_emulator_clock(tp_emulator *emulator);

// For scoring and for tests: no method may read these.
tp_sim *tp_emulator_sim(tp_emulator *emulator);
const tp_rig *tp_emulator_true_rig(const tp_emulator *emulator);

#endif
