#include "host/policies.h"

#include "core/files.h"
#include "core/kinematics.h"

static bool is_close(float a, float b) {
  return fabsf(a - b) <= 1e-4F * fabsf(a);
}

static bool is_same_segment(const tp_segment *a, const tp_segment *b) {
  return is_close(a->length, b->length) && is_close(a->radius, b->radius) &&
         is_close(a->max_strain, b->max_strain) && is_close(a->density, b->density) &&
         is_close(a->bending_stiffness, b->bending_stiffness) &&
         is_close(a->axial_stiffness, b->axial_stiffness) && is_close(a->damping, b->damping) &&
         is_close(a->lag, b->lag);
}

// By the numbers that a policy feels, since a name may be kept or changed at will.
static bool is_same_arm(const tp_arm *a, const tp_arm *b) {
  bool same = a->joint_count == b->joint_count && a->node_count == b->node_count &&
              a->segment_count == b->segment_count;
  for (int piece = 0; same && piece <= tp_piece_count(a); piece++) {
    same = is_close(a->arc[piece], b->arc[piece]);
  }
  for (int s = 0; same && s < a->segment_count; s++) {
    same = is_same_segment(&a->segments[s], &b->segments[s]);
  }
  return same;
}

tp_status tp_policy_load_for(tp_policy_kind kind, const char *path, const tp_robot *robot,
                             tp_policy *policy, tp_error *error) {
  const char *name = tp_policy_kind_name(kind);
  char shipped[TP_PATH_SIZE];
  if (!path) {
    TP_TRY(tp_data_find((tp_data_kind){"policy", "models", ".h5"}, name, shipped, error));
    path = shipped;
  }
  TP_TRY(tp_policy_load(path, policy, error));
  if (policy->kind != kind) {
    return TP_REJECT(error, "%s: its policy is of the kind %s, and this method takes %s", path,
                     tp_policy_kind_name(policy->kind), name);
  }
  if (is_same_arm(&policy->robot.arm, &robot->arm)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "other_robot",
                 "%s: was trained for an arm (%s) that differs from this one (%s); make one with "
                 "'thread train %s --robot FILE' and give it as --policy",
                 path, policy->robot.name, robot->name, name);
}
