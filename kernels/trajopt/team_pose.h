// An arm's pose and twists, made by a team in memory that it shares.
#ifndef KERNELS_TRAJOPT_TEAM_POSE_H_
#define KERNELS_TRAJOPT_TEAM_POSE_H_

#include "core/robot/kinematics.h"
#include "kernels/team.h"

typedef struct {
  tp_pose pose;
  tp_twist twists[TP_MAX_DOF];
} tp_team_pose;

TP_INLINE void tp_pose_as_team(const tp_arm *arm, const float *config, tp_team team,
                               tp_team_pose *posed) {
  tp_pose *pose = &posed->pose;
  TP_EACH(j, arm->joint_count, team) tp_pose_joint(arm, config, j, pose);
  TP_EACH(s, arm->segment_count, team) tp_pose_segment(arm, config, s, pose);
  tp_team_sync(team);
  if (tp_team_leads(team)) tp_pose_chain(arm, pose);
  tp_team_sync(team);
  TP_EACH(n, arm->node_count, team) tp_pose_node(arm, n, pose);
  TP_EACH(j, arm->joint_count, team) posed->twists[j] = tp_joint_twist(arm, pose, j);
  TP_EACH(s, arm->segment_count, team) tp_segment_twists(arm, pose, s, posed->twists);
  tp_team_sync(team);
}

#endif
