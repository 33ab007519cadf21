#include "infer/planning/ik.h"

enum { MAX_STEPS = 60 };
static const float kDirectionWeight = 0.05F;  // m^2 a radian squared
static const float kDamping = 0.01F;
static const float kLongestStep = 0.1F;  // m
static const float kConverged = 1e-10F;  // m^2

tp_goal_miss tp_ik_to_goal(const tp_arm *arm, const tp_goal *goal, bool hold_soft, float *config) {
  tp_goal exact = *goal;
  exact.tolerance = exact.angle_tolerance = 0;
  for (int step = 0;; step++) {
    tp_twist twists[TP_MAX_DOF];
    tp_quadratic model;
    const tp_pose pose = tp_pose_at(arm, config);
    tp_pose_twists(arm, &pose, twists);
    tp_quadratic_clear(&model, arm->dof);
    tp_add_position_cost(arm, &pose, twists, &exact, kLongestStep, 1, tp_alone(), &model);
    tp_add_attitude_cost(arm, &pose, twists, &exact, kDirectionWeight, tp_alone(), &model);
    if (model.cost < kConverged || step == MAX_STEPS) return tp_goal_miss_of(arm, &pose, goal);

    // Damping that grows with the miss keeps a stretched arm from swinging about its best pose.
    const float distance = tp_distance(tp_pose_tool(arm, &pose, goal), goal->point);
    for (int i = 0; i < arm->dof; i++) {
      const bool held = hold_soft && i >= arm->joint_count;
      const float damping = (kDamping + tp_min(distance, 1)) * tp_coordinate_weight(arm, i);
      tp_quadratic_add_coordinate(&model, arm->dof, i, 0, held ? TP_LOCK_WEIGHT : damping);
    }
    tp_quadratic_descend(&model, arm, config);
  }
}

float tp_ik(const tp_arm *arm, const tp_tip_target *target, float *config) {
  const tp_goal goal = {target->point, .direction = target->direction};
  return tp_ik_to_goal(arm, &goal, target->hold_soft, config).distance;
}

float tp_reach_bound(const tp_arm *arm) {
  float to_link[TP_MAX_JOINTS + 1] = {0};
  for (int j = 0; j < arm->joint_count; j++) {
    const float travel = arm->joints[j].slides ? tp_max(-arm->lower[j], arm->upper[j]) : 0;
    to_link[j + 1] = to_link[j] + tp_norm(arm->joints[j].origin.origin) + travel;
  }
  float bound = 0;
  for (int n = 1; n < arm->node_count; n++) {
    for (int end = n - 1; end <= n; end++) {
      const tp_node *node = &arm->nodes[end];
      bound = tp_max(bound, to_link[node->link] + tp_norm(node->at) + arm->nodes[n].radius);
    }
  }
  float along = to_link[arm->joint_count] + tp_norm(arm->mount.origin);
  for (int s = 0; s < arm->segment_count; s++) {
    along += arm->segments[s].length * (1 + arm->segments[s].max_strain);
    bound = tp_max(bound, along + arm->segments[s].radius);
  }
  for (const tp_attachment *attachment = arm->attachments;
       attachment < arm->attachments + arm->attachment_count; attachment++) {
    const float carrier = attachment->link == TP_ON_TIP ? along : to_link[attachment->link];
    bound = tp_max(bound, carrier + tp_max(tp_norm(attachment->from), tp_norm(attachment->to)) +
                              attachment->radius);
  }
  return bound;
}
