#include "drivers/g1.h"

#include <stdio.h>
#include <string.h>

#include "core/io/yaml.h"
#include "core/util/dynamic_library.h"

enum { THUMB_JOINTS = 3, FINGER_JOINTS = 2 };
static const float kSpeed = 1, kAcceleration = 2;  // far below the motors' own

// The right side's. On the left, a joint that is `mirrored` turns the other way.
static const struct {
  const char *name;
  float lower, upper;
  bool mirrored;
} kJoints[2][TP_G1_JOINTS] = {{{"shoulder_pitch", -3.089F, 2.670F, false},
                               {"shoulder_roll", -2.251F, 1.588F, true},
                               {"shoulder_yaw", -2.618F, 2.618F, true},
                               {"elbow", -1.047F, 2.094F, false},
                               {"wrist_roll", -1.972F, 1.972F, true},
                               {"wrist_pitch", -1.614F, 1.614F, false},
                               {"wrist_yaw", -1.614F, 1.614F, true}},
                              {{"thumb_0", -1.047F, 1.047F, false},
                               {"thumb_1", -1.047F, 0.611F, true},
                               {"thumb_2", -1.745F, 0, true},
                               {"finger_a_0", 0, 1.57F, true},
                               {"finger_a_1", 0, 1.745F, true},
                               {"finger_b_0", 0, 1.57F, true},
                               {"finger_b_1", 0, 1.745F, true}}};

tp_status tp_g1_load(const tp_g1_module **module, tp_error *error) {
  static const tp_library library = {"libthreadplan_g1.so", "tp_", "g1 ", "no_dds",
                                     .need =
                                         "the G1's module cannot be loaded; install cyclonedds-dev "
                                         "and cyclonedds-tools, and build again"};
  return tp_load_library(&library, module, error);
}

void tp_g1_describe(const tp_g1_part *part, tp_robot *robot) {
  memset(robot, 0, sizeof *robot);
  tp_arm *arm = &robot->arm;
  arm->period = TP_CONTROL_PERIOD;
  arm->joint_count = arm->dof = TP_G1_JOINTS;
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const float lower = kJoints[part->hand][j].lower, upper = kJoints[part->hand][j].upper;
    const bool flips = part->left && kJoints[part->hand][j].mirrored;
    snprintf(robot->joint_names[j], TP_NAME_SIZE, "%s", kJoints[part->hand][j].name);
    arm->lower[j] = flips ? -upper : lower;
    arm->upper[j] = flips ? -lower : upper;
    arm->max_speed[j] = kSpeed;
    arm->max_acceleration[j] = kAcceleration;
  }
}

float tp_g1_mirror_sign(int joint) {
  return kJoints[0][joint].mirrored ? -1 : 1;
}

const char *tp_g1_joint_name(int motor, char name[TP_NAME_SIZE]) {
  static const char *const waist[] = {"yaw", "roll", "pitch"};
  if (motor < TP_G1_LEFT_ARM) {
    snprintf(name, TP_NAME_SIZE, "waist_%s_joint", waist[motor - TP_G1_WAIST]);
    return name;
  }
  const int part = (motor - TP_G1_LEFT_ARM) / TP_G1_JOINTS;
  const int joint = (motor - TP_G1_LEFT_ARM) % TP_G1_JOINTS;
  const bool left = part % 2 == 0, hand = part >= 2;
  const char *side = left ? "left" : "right";
  if (hand && joint >= THUMB_JOINTS) {  // the left hand has its middle finger first
    const bool is_first = joint < THUMB_JOINTS + FINGER_JOINTS;
    snprintf(name, TP_NAME_SIZE, "%s_hand_%s_%d_joint", side, is_first == left ? "middle" : "index",
             (joint - THUMB_JOINTS) % FINGER_JOINTS);
  } else {
    snprintf(name, TP_NAME_SIZE, "%s_%s%s_joint", side, hand ? "hand_" : "",
             kJoints[hand][joint].name);
  }
  return name;
}

static float frozen_angle(tp_yaml_node frozen, const char *name) {
  for (int i = tp_yaml_count(frozen, 0, INT16_MAX) - 1; i >= 0; i--) {
    const tp_yaml_node joint = tp_yaml_item(frozen, i);
    if (strcmp(tp_yaml_text(tp_yaml_get(joint, "name")), name) == 0)
      return tp_yaml_float(tp_yaml_get(joint, "at"), -2 * TP_PI, 2 * TP_PI);
  }
  return NAN;
}

tp_status tp_g1_posture(const tp_robot *robot, bool *left, float *angles, tp_error *error) {
  char name[TP_NAME_SIZE];
  *left = strcmp(robot->joint_names[0], tp_g1_joint_name(TP_G1_LEFT_ARM, name)) == 0;
  const int first = tp_g1_first_motor(*left, false);
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    if (strcmp(robot->joint_names[j], tp_g1_joint_name(first + j, name)) != 0)
      return TP_REJECT(error, "%s is no arm of a G1: its joint %d is not %s", robot->name, j + 1,
                       name);
  }
  if (robot->arm.dof != TP_G1_JOINTS)
    return TP_REJECT(error, "%s is no arm of a G1, which has seven joints and no soft segment",
                     robot->name);
  tp_yaml yaml;
  const tp_yaml_node frozen =
      tp_yaml_get(tp_yaml_parse(&yaml, robot->description, robot->name, error), "frozen");
  for (int motor = 0; motor < TP_G1_MOTORS; motor++)
    angles[motor] = motor < TP_G1_WAIST ? NAN : frozen_angle(frozen, tp_g1_joint_name(motor, name));
  memcpy(angles + first, robot->arm.home, sizeof(float[TP_G1_JOINTS]));
  return tp_yaml_close(&yaml);
}
