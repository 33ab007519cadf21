// A robot file: one description for the kinematics, the collision model and the simulator.
#ifndef CORE_ROBOT_H_
#define CORE_ROBOT_H_

#include "core/arm.h"
#include "core/status.h"

enum { TP_NAME_SIZE = 64 };

typedef struct {
  tp_arm arm;
  char name[TP_NAME_SIZE];
  char joint_names[TP_MAX_JOINTS][TP_NAME_SIZE];
  char link_names[TP_MAX_JOINTS + 1][TP_NAME_SIZE];
  // Owned texts that rebuild this robot with no other file; plans and models store them.
  char *description;  // the YAML
  char *rigid_model;  // the MJCF or URDF
} tp_robot;

// Takes a shipped robot's name, a YAML file's path, or NULL for the default robot.
tp_status tp_robot_load(const char *name_or_path, tp_robot *robot, tp_error *error);
tp_status tp_robot_parse(const char *description, const char *rigid_model, tp_robot *robot,
                         tp_error *error);
// Safe on a zeroed robot and after a failed load.
void tp_robot_free(tp_robot *robot);

#endif
