// A real camera, through a program of the user's. It is given a folder, and writes colour.png and
// depth.png there, with depths in millimetres.
#ifndef CABLE_RIG_CAMERA_COMMAND_H_
#define CABLE_RIG_CAMERA_COMMAND_H_

#include "cable/rig/rig_file.h"
#include "cable/sim/manipulator.h"

// `shot` is zeroed or holds an earlier one. The caller frees it either way.
tp_status tp_command_shoot(const tp_g1_camera *camera, tp_shot *shot, tp_error *error);
void tp_command_shot_free(tp_shot *shot);

#endif
