// How far a pose is from a goal, and the cost of that.
#ifndef KERNELS_TRAJOPT_GOAL_COST_H_
#define KERNELS_TRAJOPT_GOAL_COST_H_

#include "kernels/trajopt/least_squares.h"

// Within a goal's tolerance, the pull to its middle keeps this share of its weight. The rest pulls
// only from beyond the inner share of the tolerance, so that what is left of a miss is allowed.
#define TP_PULL_WITHIN_TOLERANCE 0.002F
#define TP_INNER_TOLERANCE 0.8F

typedef struct {
  float distance;  // m
  float angle;     // rad, the greater of the two axes'
} tp_goal_miss;

// The point of the pose that is to be at the goal's.
TP_INLINE tp_vec3 tp_pose_tool(const tp_arm *arm, const tp_pose *pose, const tp_goal *goal) {
  return tp_transform(&pose->bases[arm->segment_count], goal->tool);
}

// 0 if `wanted` is zero.
TP_INLINE float tp_axis_miss(tp_vec3 axis, tp_vec3 wanted) {
  if (tp_dot(wanted, wanted) == 0) return 0;
  return 2 * asinf(tp_min(tp_distance(axis, wanted) / 2, 1));
}

TP_INLINE tp_goal_miss tp_goal_miss_of(const tp_arm *arm, const tp_pose *pose,
                                       const tp_goal *goal) {
  const tp_frame *tip = &pose->bases[arm->segment_count];
  const tp_goal_miss miss = {
      tp_distance(tp_pose_tool(arm, pose, goal), goal->point),
      tp_max(tp_axis_miss(tip->z, goal->direction), tp_axis_miss(tip->x, goal->x_axis))};
  return miss;
}

TP_INLINE void tp_add_tolerant_cost(int dof, const tp_vec3 *columns, tp_vec3 miss, float tolerance,
                                    float weight, tp_team team, tp_quadratic *model) {
  const float pull = tolerance > 0 ? TP_PULL_WITHIN_TOLERANCE : 1;
  tp_quadratic_add_vector_as_team(model, dof, columns, dof, miss, pull * weight, team);
  const float excess = tp_norm(miss) - TP_INNER_TOLERANCE * tolerance;
  if (tolerance == 0 || excess <= 0) return;
  const tp_vec3 outward = tp_unit(miss);
  float slopes[TP_MAX_DOF];
  for (int i = 0; i < dof; i++) slopes[i] = tp_dot(columns[i], outward);
  if (tp_team_leads(team)) tp_quadratic_add(model, dof, slopes, dof, excess, weight);
  tp_team_sync(team);
}

// For the goal's point. A miss counts as no longer than `longest`.
TP_INLINE void tp_add_position_cost(const tp_arm *arm, const tp_pose *pose, const tp_twist *twists,
                                    const tp_goal *goal, float longest, float weight, tp_team team,
                                    tp_quadratic *model) {
  const tp_vec3 tool = tp_pose_tool(arm, pose, goal), miss = tp_sub(tool, goal->point);
  tp_vec3 columns[TP_MAX_DOF];
  for (int i = 0; i < arm->dof; i++) columns[i] = tp_twist_velocity(&twists[i], tool);
  const float share = tp_norm(miss) > longest ? longest / tp_norm(miss) : 1;
  tp_add_tolerant_cost(arm->dof, columns, tp_scale(miss, share), share * goal->tolerance, weight,
                       team, model);
}

// For whichever of its two axes the goal gives.
TP_INLINE void tp_add_attitude_cost(const tp_arm *arm, const tp_pose *pose, const tp_twist *twists,
                                    const tp_goal *goal, float weight, tp_team team,
                                    tp_quadratic *model) {
  const tp_frame *tip = &pose->bases[arm->segment_count];
  for (int k = 0; k < 2; k++) {
    const tp_vec3 axis = k ? tip->x : tip->z, wanted = k ? goal->x_axis : goal->direction;
    if (tp_dot(wanted, wanted) == 0) continue;
    tp_vec3 columns[TP_MAX_DOF];
    for (int i = 0; i < arm->dof; i++) columns[i] = tp_cross(twists[i].angular, axis);
    const float chord = goal->angle_tolerance > 0 ? 2 * sinf(goal->angle_tolerance / 2) : 0;
    tp_add_tolerant_cost(arm->dof, columns, tp_sub(axis, wanted), chord, weight, team, model);
  }
}

#endif
