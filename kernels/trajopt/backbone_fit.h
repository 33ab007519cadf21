// Fitting sampled backbones to the robot's own joints and curvatures.
#ifndef KERNELS_TRAJOPT_BACKBONE_FIT_H_
#define KERNELS_TRAJOPT_BACKBONE_FIT_H_

#include "kernels/trajopt/least_squares.h"
#include "kernels/trajopt/team_pose.h"

typedef struct {
  int count;  // candidates
  const tp_arm *arm;
  const float *start;        // [dof]
  const tp_vec3 *backbones;  // [count, TP_PATH_WAYPOINTS, TP_BACKBONE_POINTS]
  // 0, unless the backbones are another robot's. Their far end alone then counts, and this is the
  // ratio of this robot's spacing of points to theirs.
  float stretch;
  float *paths;   // [count, TP_PATH_WAYPOINTS, dof]; each begins at `start`
  tp_vec3 *tips;  // [count], where each backbone's tip ends; or NULL
} tp_fit_args;

// A point of the backbone that the fit heeds.
typedef struct {
  int point;
  tp_place place;
  float weight;
} tp_fit_point;

typedef struct {
  int point_count;
  tp_fit_point points[TP_BACKBONE_POINTS / 2];
  float config[TP_MAX_DOF], previous[TP_MAX_DOF];
  tp_team_pose posed;
  tp_quadratic model;
  tp_springs springs;
} tp_fit_memory;

TP_INLINE tp_vec3 tp_fit_target(const tp_vec3 *backbone, int point, float stretch) {
  const int last = TP_BACKBONE_POINTS - 1;
  if (stretch == 0 || point == last) return backbone[point];
  const float at = tp_clamp((float)last - stretch * (float)(last - point), 0, (float)last - 1e-3F);
  return tp_lerp(backbone[(int)at], backbone[(int)at + 1], at - floorf(at));
}

TP_INLINE void tp_list_fit_points(const tp_fit_args *args, tp_fit_memory *memory) {
  const float rigid_weight = 0.3F;
  const float tip_weight = 4;
  int count = 0;
  for (int k = TP_BACKBONE_POINTS - 1; k > 0;) {
    const tp_place place = tp_even_place(args->arm, k, TP_BACKBONE_POINTS);
    const bool rigid = place.piece < tp_rigid_pieces(args->arm);
    if (rigid && args->stretch > 0) break;
    const float soft_weight = k == TP_BACKBONE_POINTS - 1 ? tip_weight : 1;
    const tp_fit_point point = {k, place, rigid ? rigid_weight : soft_weight};
    memory->points[count++] = point;
    k -= rigid ? 5 : 2;  // neighbours say nearly the same
  }
  memory->point_count = count;
}

// Draws the listed points towards `target`: a lane each, and so all at once on a GPU.
TP_INLINE void tp_add_fit_springs(const tp_fit_args *args, const tp_vec3 *target, tp_team team,
                                  tp_fit_memory *memory) {
  const tp_arm *arm = args->arm;
  const tp_pose *pose = &memory->posed.pose;
  const int lane = TP_TEAM(team).lane, size = TP_TEAM(team).size;
  tp_springs *springs = &memory->springs;
  for (int first = 0; first < memory->point_count; first += size) {
    int count = arm->dof;
    if (first + lane < memory->point_count) {
      const tp_fit_point at = memory->points[first + lane];
      tp_vec3 columns[TP_MAX_DOF];
      const int moving = tp_pose_jacobian(arm, pose, memory->posed.twists, at.place, columns);
      if (size == 1) count = moving;
      tp_lay_out_jacobian(columns, moving, count, arm->dof,
                          springs->jacobians + lane * 3 * arm->dof);
      springs->springs[lane] =
          tp_even_spring(tp_sub(tp_pose_point(arm, pose, at.place),
                                tp_fit_target(target, at.point, args->stretch)),
                         at.weight);
    }
    tp_team_sync(team);
    tp_quadratic_add_springs(&memory->model, arm->dof, count, springs->springs, memory->point_count,
                             springs->jacobians, team);
    tp_team_sync(team);
  }
}

// One Gauss-Newton step towards `target`. The pull to the previous waypoint settles what a backbone
// leaves open, such as the last joint's roll.
TP_INLINE void tp_fit_step(const tp_fit_args *args, const tp_vec3 *target, tp_team team,
                           tp_fit_memory *memory) {
  const tp_arm *arm = args->arm;
  const float previous_weight = 0.01F;
  tp_quadratic *model = &memory->model;
  tp_quadratic_clear_as_team(model, arm->dof, team);
  tp_pose_as_team(arm, memory->config, team, &memory->posed);
  tp_add_fit_springs(args, target, team, memory);
  TP_EACH(i, arm->dof, team) {
    const float weight = previous_weight * tp_coordinate_weight(arm, i);
    model->gradient[i] += weight * (memory->config[i] - memory->previous[i]);
    model->hessian[i * arm->dof] += weight;
  }
  tp_quadratic_descend_as_team(model, arm, memory->config, team);
}

// Each waypoint starts from the one before, so the path stays on one branch of the kinematics.
TP_INLINE void tp_fit_element(const tp_fit_args *args, int index, tp_team team,
                              tp_fit_memory *memory) {
  const int dof = args->arm->dof;
  const long first = (long)index * TP_PATH_WAYPOINTS;
  const tp_vec3 *backbones = args->backbones + first * TP_BACKBONE_POINTS;
  if (tp_team_leads(team)) tp_list_fit_points(args, memory);
  if (tp_team_leads(team) && args->tips)
    args->tips[index] = backbones[TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS - 1];
  TP_EACH(i, TP_MAX_DOF, team) memory->config[i] = i < dof ? args->start[i] : 0;
  tp_team_sync(team);
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++) {
    for (int step = 0; step < 2 && frame > 0; step++)
      tp_fit_step(args, backbones + frame * TP_BACKBONE_POINTS, team, memory);
    TP_EACH(i, dof, team) {
      args->paths[(first + frame) * dof + i] = memory->previous[i] = memory->config[i];
    }
  }
}

#endif
