// Forward kinematics and analytic Jacobians of a hybrid arm, for C and CUDA alike.
#ifndef CORE_ROBOT_KINEMATICS_H_
#define CORE_ROBOT_KINEMATICS_H_

#include <stddef.h>

#include "core/robot/arm.h"

// A material point of the centre line.
typedef struct {
  int piece;
  float fraction;  // 0 at the piece's start, 1 at its end
} tp_place;

// Where everything is at one configuration, in the base frame.
typedef struct {
  tp_frame links[TP_MAX_JOINTS + 1];
  tp_vec3 nodes[TP_MAX_NODES];
  tp_frame bases[TP_MAX_SEGMENTS + 1];  // each segment's base, then the tip
  tp_vec3 soft[TP_MAX_SEGMENTS];        // kx, ky, strain
} tp_pose;

// A unit rate of one coordinate moves a point p beyond it by linear + angular x p.
typedef struct {
  tp_vec3 linear, angular;
} tp_twist;

TP_INLINE int tp_rigid_pieces(const tp_arm *arm) {
  return arm->node_count - 1;
}
TP_INLINE int tp_piece_count(const tp_arm *arm) {
  return arm->node_count - 1 + arm->segment_count;
}
TP_INLINE float tp_arm_length(const tp_arm *arm) {
  return arm->arc[tp_piece_count(arm)];
}
// With the attachments.
TP_INLINE int tp_body_pieces(const tp_arm *arm) {
  return tp_piece_count(arm) + arm->attachment_count;
}
// NULL for a piece of the centre line.
TP_INLINE const tp_attachment *tp_attachment_of(const tp_arm *arm, int piece) {
  return piece < tp_piece_count(arm) ? NULL : &arm->attachments[piece - tp_piece_count(arm)];
}

// Attachments lie on the centre line's continuation, far apart, so that one length names any place.
#define TP_ATTACHMENT_ARCS 32.0F
TP_INLINE float tp_piece_arc(const tp_arm *arm, int piece) {
  const int attachment = piece - tp_piece_count(arm);
  return attachment < 0 ? arm->arc[piece]
                        : tp_arm_length(arm) + TP_ATTACHMENT_ARCS * (float)(attachment + 1);
}
TP_INLINE float tp_piece_length(const tp_arm *arm, int piece) {
  const tp_attachment *attachment = tp_attachment_of(arm, piece);
  return attachment ? tp_max(tp_distance(attachment->from, attachment->to), 1e-3F)
                    : arm->arc[piece + 1] - arm->arc[piece];
}
TP_INLINE float tp_piece_radius(const tp_arm *arm, int piece) {
  const int segment = piece - tp_rigid_pieces(arm);
  if (segment >= arm->segment_count) return arm->attachments[segment - arm->segment_count].radius;
  return segment < 0 ? arm->nodes[piece + 1].radius : arm->segments[segment].radius;
}
TP_INLINE float tp_tip_radius(const tp_arm *arm) {
  return tp_piece_radius(arm, tp_piece_count(arm) - 1);
}
TP_INLINE float tp_soft_length(const tp_arm *arm) {
  return tp_arm_length(arm) - arm->arc[tp_rigid_pieces(arm)];
}
// From the second joint, the shoulder, through the others to the tip.
TP_INLINE float tp_arm_reach(const tp_arm *arm) {
  float reach = tp_norm(arm->mount.origin) + tp_soft_length(arm);
  for (int j = 2; j < arm->joint_count; j++) reach += tp_norm(arm->joints[j].origin.origin);
  return reach;
}
// Whether it may touch the floor.
TP_INLINE bool tp_piece_stands(const tp_arm *arm, int piece) {
  const tp_attachment *attachment = tp_attachment_of(arm, piece);
  return attachment ? attachment->stands : piece == 0 && !arm->column_swings;
}

TP_INLINE tp_place tp_place_on(int piece, float fraction) {
  const tp_place place = {piece, fraction};
  return place;
}
TP_INLINE tp_place tp_tip_place(const tp_arm *arm) {
  return tp_place_on(tp_piece_count(arm) - 1, 1);
}
// The place `arc` metres along the centre line at rest.
TP_INLINE tp_place tp_place_at(const tp_arm *arm, float arc) {
  int piece = tp_body_pieces(arm) - 1;
  while (piece > 0 && arc < tp_piece_arc(arm, piece)) piece--;
  return tp_place_on(piece,
                     tp_min((arc - tp_piece_arc(arm, piece)) / tp_piece_length(arm, piece), 1));
}
// One of `count` places that are evenly spaced from the base to the tip.
TP_INLINE tp_place tp_even_place(const tp_arm *arm, int point, int count) {
  return tp_place_at(arm, tp_arm_length(arm) * ((float)point / (float)(count - 1)));
}
// A longer arm gets more points, so that each of its segments still has several.
TP_INLINE int tp_backbone_count(const tp_arm *arm) {
  const int count = TP_MAX_BACKBONE_POINTS / TP_MAX_SEGMENTS * arm->segment_count;
  return count > TP_BACKBONE_POINTS ? count : TP_BACKBONE_POINTS;
}
TP_INLINE tp_vec3 tp_backbone_tip(const tp_arm *arm, const tp_vec3 *backbone) {
  return backbone[tp_backbone_count(arm) - 1];
}
TP_INLINE tp_place tp_backbone_place(const tp_arm *arm, int point) {
  return tp_even_place(arm, point, tp_backbone_count(arm));
}

// Functions of an arc's turning angle t that stay finite as it straightens.
typedef struct {
  float a;  // sin t / t
  float b;  // (1 - cos t) / t^2
  float c;  // (1 - a) / t^2
  float d;  // (1/2 - b) / t^2
} tp_arc_terms;

TP_INLINE tp_arc_terms tp_arc_terms_of(float angle_squared) {
  const float s = angle_squared;
  tp_arc_terms terms;
  if (s < 4) {  // the closed forms cancel badly here
    const float c_tail = 1.0F / 362880 - s * (1.0F / 39916800 - s * (1.0F / 6227020800.0F));
    const float d_tail = 1.0F / 3628800 - s * (1.0F / 479001600 - s * (1.0F / 87178291200.0F));
    terms.c = 1.0F / 6 - s * (1.0F / 120 - s * (1.0F / 5040 - s * c_tail));
    terms.d = 1.0F / 24 - s * (1.0F / 720 - s * (1.0F / 40320 - s * d_tail));
  } else {
    const float angle = sqrtf(s);
    terms.c = (1 - sinf(angle) / angle) / s;
    terms.d = (0.5F - (1 - cosf(angle)) / s) / s;
  }
  terms.a = 1 - s * terms.c;
  terms.b = 0.5F - s * terms.d;
  return terms;
}

// The frame at the end of an arc that leaves the origin along z.
TP_INLINE tp_frame tp_arc_end(float kx, float ky, float length) {
  const float u = kx * length;
  const float v = ky * length;
  const tp_arc_terms t = tp_arc_terms_of(u * u + v * v);
  const tp_frame end = {{1 - t.b * u * u, -t.b * u * v, -t.a * u},
                        {-t.b * u * v, 1 - t.b * v * v, -t.a * v},
                        {t.a * u, t.a * v, 1 - t.b * (u * u + v * v)},
                        {length * t.b * u, length * t.b * v, length * t.a}};
  return end;
}

// How the end of an arc of `rest_length` moves with kx, ky and strain, in the arc's base frame.
// Here `linear` is the velocity of that end.
TP_INLINE void tp_arc_rates(tp_vec3 soft, float rest_length, tp_twist rates[3]) {
  const float length = rest_length * (1 + soft.z);
  const float u = soft.x * length;
  const float v = soft.y * length;
  const tp_arc_terms t = tp_arc_terms_of(u * u + v * v);
  const float b_slope = 2 * t.d - t.c;
  const tp_vec3 common = tp_vec(u * b_slope, v * b_slope, t.c - t.b);
  const tp_vec3 turn = tp_vec(-v, u, 0);
  rates[0].linear = tp_scale(tp_along(tp_vec(t.b, 0, 0), common, u), length * length);
  rates[1].linear = tp_scale(tp_along(tp_vec(0, t.b, 0), common, v), length * length);
  for (int i = 0; i < 2; i++) {
    const tp_vec3 axis = i == 0 ? tp_vec(0, length, 0) : tp_vec(-length, 0, 0);
    const tp_vec3 swing = tp_cross(turn, axis);
    rates[i].angular = tp_along(tp_along(axis, swing, t.b), tp_cross(turn, swing), t.c);
  }
  rates[2].linear = tp_scale(tp_vec(t.a * u, t.a * v, 1 - t.b * (u * u + v * v)), rest_length);
  rates[2].angular = tp_vec(-soft.y * rest_length, soft.x * rest_length, 0);
}

// About the unit axis `n`, by the angle that has this sine and cosine.
TP_INLINE tp_frame tp_turn_about(tp_vec3 n, float sine, float c) {
  const tp_vec3 s = tp_scale(n, sine);
  const tp_frame turn = {tp_along(tp_vec(c, s.z, -s.y), n, (1 - c) * n.x),
                         tp_along(tp_vec(-s.z, c, s.x), n, (1 - c) * n.y),
                         tp_along(tp_vec(s.y, -s.x, c), n, (1 - c) * n.z),
                         {0, 0, 0}};
  return turn;
}

TP_INLINE tp_frame tp_joint_motion(const tp_joint *joint, float value) {
  if (!joint->slides) return tp_turn_about(joint->axis, sinf(value), cosf(value));
  tp_frame motion = tp_frame_identity();
  motion.origin = tp_scale(joint->axis, value);
  return motion;
}

// A pose is made in three stages, of which a team can share the first and the last. First each
// joint's frame and each segment's end is set in the frame before it.
TP_INLINE void tp_pose_joint(const tp_arm *arm, const float *config, int j, tp_pose *pose) {
  const tp_frame motion = tp_joint_motion(&arm->joints[j], config[j]);
  pose->links[j + 1] = tp_compose(&arm->joints[j].origin, &motion);
}

TP_INLINE void tp_pose_segment(const tp_arm *arm, const float *config, int s, tp_pose *pose) {
  const int at = arm->joint_count + 3 * s;
  const tp_vec3 soft = tp_vec(config[at], config[at + 1], config[at + 2]);
  pose->soft[s] = soft;
  pose->bases[s + 1] = tp_arc_end(soft.x, soft.y, arm->segments[s].length * (1 + soft.z));
}

// Then those are chained from the base.
TP_INLINE void tp_pose_chain(const tp_arm *arm, tp_pose *pose) {
  tp_frame frame = pose->links[0] = tp_frame_identity();
  for (int j = 1; j <= arm->joint_count; j++)
    frame = pose->links[j] = tp_compose(&frame, &pose->links[j]);
  frame = pose->bases[0] = tp_compose(&frame, &arm->mount);
  for (int s = 1; s <= arm->segment_count; s++)
    frame = pose->bases[s] = tp_compose(&frame, &pose->bases[s]);
}

TP_INLINE void tp_pose_node(const tp_arm *arm, int n, tp_pose *pose) {
  pose->nodes[n] = tp_transform(&pose->links[arm->nodes[n].link], arm->nodes[n].at);
}

TP_INLINE void tp_pose_arm(const tp_arm *arm, const float *config, tp_pose *pose) {
  for (int j = 0; j < arm->joint_count; j++) tp_pose_joint(arm, config, j, pose);
  for (int s = 0; s < arm->segment_count; s++) tp_pose_segment(arm, config, s, pose);
  tp_pose_chain(arm, pose);
  for (int n = 0; n < arm->node_count; n++) tp_pose_node(arm, n, pose);
}

TP_INLINE tp_vec3 tp_pose_tip(const tp_arm *arm, const tp_pose *pose) {
  return pose->bases[arm->segment_count].origin;
}

TP_INLINE const tp_frame *tp_pose_carrier(const tp_arm *arm, const tp_pose *pose,
                                          const tp_attachment *attachment) {
  return attachment->link == TP_ON_TIP ? &pose->bases[arm->segment_count]
                                       : &pose->links[attachment->link];
}

TP_INLINE tp_vec3 tp_pose_point(const tp_arm *arm, const tp_pose *pose, tp_place place) {
  const int s = place.piece - tp_rigid_pieces(arm);
  if (s < 0) return tp_lerp(pose->nodes[place.piece], pose->nodes[place.piece + 1], place.fraction);
  if (s >= arm->segment_count) {
    const tp_attachment *attachment = &arm->attachments[s - arm->segment_count];
    return tp_transform(tp_pose_carrier(arm, pose, attachment),
                        tp_lerp(attachment->from, attachment->to, place.fraction));
  }
  const tp_vec3 soft = pose->soft[s];
  const float length = arm->segments[s].length * (1 + soft.z) * place.fraction;
  return tp_transform(&pose->bases[s], tp_arc_end(soft.x, soft.y, length).origin);
}

TP_INLINE void tp_pose_even_points(const tp_arm *arm, const tp_pose *pose, int count,
                                   tp_vec3 *points) {
  for (int k = 0; k < count; k++)
    points[k] = tp_pose_point(arm, pose, tp_even_place(arm, k, count));
}

// backbone: [tp_backbone_count]
TP_INLINE void tp_pose_backbone(const tp_arm *arm, const tp_pose *pose, tp_vec3 *backbone) {
  tp_pose_even_points(arm, pose, tp_backbone_count(arm), backbone);
}

TP_INLINE tp_pose tp_pose_at(const tp_arm *arm, const float *config) {
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  return pose;
}

TP_INLINE void tp_backbone_at(const tp_arm *arm, const float *config, tp_vec3 *backbone) {
  const tp_pose pose = tp_pose_at(arm, config);
  tp_pose_backbone(arm, &pose, backbone);
}

// The denoiser and its demonstrations have TP_BACKBONE_POINTS, whatever the arm.
TP_INLINE void tp_coarse_backbone_at(const tp_arm *arm, const float *config, tp_vec3 *backbone) {
  const tp_pose pose = tp_pose_at(arm, config);
  tp_pose_even_points(arm, &pose, TP_BACKBONE_POINTS, backbone);
}

TP_INLINE tp_frame tp_tip_frame_at(const tp_arm *arm, const float *config) {
  return tp_pose_at(arm, config).bases[arm->segment_count];
}

TP_INLINE tp_vec3 tp_tip_at(const tp_arm *arm, const float *config) {
  return tp_tip_frame_at(arm, config).origin;
}

TP_INLINE tp_goal tp_goal_at(const tp_arm *arm, const float *config) {
  tp_goal goal = {tp_tip_at(arm, config), {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0, 0, true, {0}};
  for (int i = 0; i < arm->dof; i++) goal.config[i] = config[i];
  return goal;
}

TP_INLINE tp_twist tp_joint_twist(const tp_arm *arm, const tp_pose *pose, int j) {
  const tp_frame *link = &pose->links[j + 1];
  const tp_vec3 axis = tp_rotate(link, arm->joints[j].axis);
  const tp_twist slide = {axis, {0, 0, 0}}, turn = {tp_cross(link->origin, axis), axis};
  return arm->joints[j].slides ? slide : turn;
}

// Writes the segment's three of `twists` [dof].
TP_INLINE void tp_segment_twists(const tp_arm *arm, const tp_pose *pose, int s, tp_twist *twists) {
  tp_twist rates[3];
  tp_arc_rates(pose->soft[s], arm->segments[s].length, rates);
  for (int i = 0; i < 3; i++) {
    const tp_vec3 angular = tp_rotate(&pose->bases[s], rates[i].angular);
    const tp_twist twist = {tp_add(tp_rotate(&pose->bases[s], rates[i].linear),
                                   tp_cross(pose->bases[s + 1].origin, angular)),
                            angular};
    twists[arm->joint_count + 3 * s + i] = twist;
  }
}

// twists: [dof]
TP_INLINE void tp_pose_twists(const tp_arm *arm, const tp_pose *pose, tp_twist *twists) {
  for (int j = 0; j < arm->joint_count; j++) twists[j] = tp_joint_twist(arm, pose, j);
  for (int s = 0; s < arm->segment_count; s++) tp_segment_twists(arm, pose, s, twists);
}

TP_INLINE tp_vec3 tp_twist_velocity(const tp_twist *twist, tp_vec3 point) {
  return tp_add(twist->linear, tp_cross(twist->angular, point));
}

// Writes d point / d coordinate for the coordinates that can move the place, which are always the
// first ones, and returns their number.
TP_INLINE int tp_pose_jacobian(const tp_arm *arm, const tp_pose *pose, const tp_twist *twists,
                               tp_place place, tp_vec3 *columns) {
  const tp_vec3 point = tp_pose_point(arm, pose, place);
  const int s = place.piece - tp_rigid_pieces(arm);
  const tp_attachment *attachment = tp_attachment_of(arm, place.piece);
  int before = s < 0 ? arm->nodes[place.piece].link : arm->joint_count + 3 * s;
  if (attachment) before = attachment->link == TP_ON_TIP ? arm->dof : attachment->link;
  for (int i = 0; i < before; i++) columns[i] = tp_twist_velocity(&twists[i], point);
  if (attachment) return before;
  if (s < 0) {  // the joints between the piece's two nodes move its far end alone
    const int count = arm->nodes[place.piece + 1].link;
    for (int i = before; i < count; i++) {
      const tp_vec3 far_end = tp_twist_velocity(&twists[i], pose->nodes[place.piece + 1]);
      columns[i] = tp_scale(far_end, place.fraction);
    }
    return count;
  }
  tp_twist rates[3];
  tp_arc_rates(pose->soft[s], arm->segments[s].length * place.fraction, rates);
  for (int i = 0; i < 3; i++) columns[before + i] = tp_rotate(&pose->bases[s], rates[i].linear);
  return before + 3;
}

// Moves a configuration to the nearest one within the limits.
TP_INLINE void tp_clamp_config(const tp_arm *arm, float *config) {
  for (int s = 0; s < arm->segment_count; s++) {
    float *k = &config[arm->joint_count + 3 * s];
    const float curvature = sqrtf(k[0] * k[0] + k[1] * k[1]);
    if (curvature > arm->segments[s].max_curvature) {
      const float scale = arm->segments[s].max_curvature / curvature * (1 - 1e-6F);
      k[0] *= scale;
      k[1] *= scale;
    }
  }
  for (int i = 0; i < arm->dof; i++) config[i] = tp_clamp(config[i], arm->lower[i], arm->upper[i]);
}

#endif
