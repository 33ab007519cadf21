#include "infer/diffusion/transfer.h"

#include <string.h>

#include "infer/diffusion/scene_tokens.h"
#include "infer/planning/ik.h"
#include "infer/planning/workspace_astar.h"

// A sample begins at the network's start, and the gap to the true one closes over so many frames.
static const float kJoiningFrames = 12;

static bool same_shape(const tp_arm *a, const tp_arm *b) {
  if (a->dof != b->dof || a->joint_count != b->joint_count) return false;
  tp_vec3 backbones[2][TP_BACKBONE_POINTS];
  tp_coarse_backbone_at(a, b->home, backbones[0]);
  tp_coarse_backbone_at(b, b->home, backbones[1]);
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    if (tp_distance(backbones[0][k], backbones[1][k]) > 0.001F) return false;
  }
  return true;
}

tp_transfer tp_transfer_between(const tp_arm *own, const tp_arm *arm) {
  if (same_shape(arm, own)) return (tp_transfer){TP_TRANSFER_NONE, arm, own, 1, 0};
  if (tp_is_long_arm(arm) && tp_is_long_arm(own))
    return (tp_transfer){TP_TRANSFER_MOVED, arm, own, 1, 1};
  const float scale = tp_arm_reach(arm) / tp_arm_reach(own);
  return (tp_transfer){TP_TRANSFER_SCALED, arm, own, scale,
                       tp_arm_length(arm) / (scale * tp_arm_length(own))};
}

// It lies in line with the goal, so that a network which faces its goal turns as it would at home.
static tp_vec3 moved_base(const tp_transfer *transfer, tp_vec3 goal) {
  const tp_vec3 tip = tp_tip_at(transfer->arm, transfer->arm->home);
  const tp_vec3 own_tip = tp_tip_at(transfer->own, transfer->own->home);
  return tp_scale(tp_unit(tp_vec(goal.x, goal.y, 0)),
                  hypotf(tip.x, tip.y) - hypotf(own_tip.x, own_tip.y));
}

void tp_transfer_start(const tp_transfer *transfer, const float *config, tp_vec3 goal,
                       tp_vec3 *backbone) {
  if (transfer->kind == TP_TRANSFER_NONE) {
    tp_coarse_backbone_at(transfer->arm, config, backbone);
    return;
  }
  const bool moved = transfer->kind == TP_TRANSFER_MOVED;
  const tp_vec3 base = moved ? moved_base(transfer, goal) : tp_vec(0, 0, 0);
  const tp_frame tip = tp_tip_frame_at(transfer->arm, config);
  const tp_vec3 place = tp_sub(tip.origin, base);
  const tp_stance stance = {atan2f(place.y, place.x), transfer->scale};
  // A long arm's tip may point anywhere, and aiming a straight one so would take it far from home.
  const tp_vec3 heading = moved ? tp_vec(0, 0, 0) : tp_unit(tp_to_stance(stance, tip.z));
  float own_config[TP_MAX_DOF];
  memcpy(own_config, transfer->own->home, sizeof own_config);
  tp_ik(transfer->own, &(tp_tip_target){tp_to_stance(stance, place), heading, .hold_soft = true},
        own_config);
  tp_coarse_backbone_at(transfer->own, own_config, backbone);
  const tp_frame back = tp_stance_frame(stance);
  for (int k = 0; k < TP_BACKBONE_POINTS; k++)
    backbone[k] = tp_add(tp_rotate(&back, backbone[k]), base);
}

// The point of one of the network's backbones that is so far behind its tip. Behind its soft part
// the line runs straight on towards `mount`.
static tp_vec3 point_behind(const tp_arm *own, const tp_vec3 *backbone, float behind,
                            tp_vec3 mount) {
  const int last = TP_BACKBONE_POINTS - 1;
  const float along = tp_min(behind, tp_soft_length(own));
  const float at = tp_min((float)last * (1 - along / tp_arm_length(own)), (float)last - 1e-3F);
  const tp_vec3 point = tp_lerp(backbone[(int)at], backbone[(int)at + 1], at - floorf(at));
  return tp_along(point, tp_unit(tp_sub(mount, point)), behind - along);
}

void tp_transfer_sample(const tp_transfer *transfer, const float *start, tp_vec3 *backbones) {
  const tp_arm *arm = transfer->arm;
  const tp_pose pose = tp_pose_at(arm, start);
  tp_vec3 gaps[TP_BACKBONE_POINTS];  // from the first backbone to the true start
  tp_pose_even_points(arm, &pose, TP_BACKBONE_POINTS, gaps);
  for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++, backbones += TP_BACKBONE_POINTS) {
    tp_vec3 sampled[TP_BACKBONE_POINTS];
    memcpy(sampled, backbones, sizeof sampled);
    const float left = tp_max(1 - (float)frame / kJoiningFrames, 0);
    for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
      const float behind = tp_arm_length(arm) * (1 - (float)k / (TP_BACKBONE_POINTS - 1));
      const tp_vec3 point = point_behind(transfer->own, sampled, behind, pose.bases[0].origin);
      if (frame == 0) gaps[k] = tp_sub(gaps[k], point);
      backbones[k] = tp_along(point, gaps[k], left * left);
    }
  }
}
