// The soft arm as a chain of short links on springs, for C and CUDA alike. MuJoCo's model and the
// back end's own dynamics are both built from this.
//
// Each link is a chord of its segment's arc, so the chain's corners lie on the arc. A link starts
// with a hinge about x and one about y, then slides along z. It is set a quarter turn about z from
// the link before: the hinges' order then alternates, and the bias of either order cancels.
#ifndef CORE_ROBOT_SOFT_LINKS_H_
#define CORE_ROBOT_SOFT_LINKS_H_

#include "core/robot/kinematics.h"

enum {
  TP_SEGMENT_LINKS = 6,
  TP_MAX_SOFT_LINKS = TP_MAX_SEGMENTS * TP_SEGMENT_LINKS,
};

#define TP_PHYSICS_PERIOD 0.005  // s, the longest step that the model is made for
#define TP_SAGGING_TIME 1.0      // s, for which an arm is left to itself before an episode
#define TP_GRAVITY 9.81F         // m/s^2
#define TP_FRICTION 0.5F         // between the arm and anything that it touches

// The physics steps in a control period.
TP_INLINE int tp_physics_steps(const tp_arm *arm) {
  return (int)ceil(arm->period / TP_PHYSICS_PERIOD - 1e-9);
}

TP_INLINE float tp_link_length(const tp_segment *segment) {
  return segment->length / TP_SEGMENT_LINKS;
}

// As the robot file states it.
typedef struct {
  float length, radius;  // m
  float mass;            // kg
  float across, along;   // kg m^2, the moments of inertia about its middle
  float bending, axial;  // N m/rad of either hinge, and N/m of the slide
  float damping;         // s, times stiffness. One physics step or more keeps any spring stable
} tp_soft_link;

TP_INLINE float tp_half_link_compliance(const tp_segment *segment) {
  return tp_link_length(segment) / 2 / segment->bending_stiffness;
}

// A corner bends for half of the link on either side.
TP_INLINE tp_soft_link tp_soft_link_at(const tp_arm *arm, int number) {
  const tp_segment *segment = &arm->segments[number / TP_SEGMENT_LINKS];
  const float length = tp_link_length(segment), mass = segment->density * length;
  const float radius_squared = segment->radius * segment->radius;
  const float before =
      number > 0 ? tp_half_link_compliance(&arm->segments[(number - 1) / TP_SEGMENT_LINKS]) : 0;
  const tp_soft_link link = {length,
                             segment->radius,
                             mass,
                             mass * (radius_squared / 4 + length * length / 12),
                             mass * radius_squared / 2,
                             1 / (before + tp_half_link_compliance(segment)),
                             segment->axial_stiffness / length,
                             tp_max(segment->damping, (float)TP_PHYSICS_PERIOD)};
  return link;
}

// `frame`, a quarter turn on about its z axis.
TP_INLINE tp_frame tp_quarter_turn(const tp_frame *frame) {
  const tp_frame turned = {frame->y, tp_scale(frame->x, -1), frame->z, frame->origin};
  return turned;
}

// Where a walk along the chain has got to. Both start as the identity.
typedef struct {
  tp_frame link, on_arc;
} tp_link_walk;

// The arc that each link of a segment spans, for its (kx, ky, strain).
TP_INLINE tp_frame tp_link_arc(const tp_segment *segment, const float *soft) {
  return tp_arc_end(soft[0], soft[1], tp_link_length(segment) * (1 + soft[2]));
}

// Returns the two angles and the slide that lay the next link along the chord of `arc`.
TP_INLINE tp_vec3 tp_lay_link(tp_link_walk *walk, const tp_segment *segment, const tp_frame *arc) {
  const tp_vec3 direction = tp_rotate(&walk->on_arc, tp_unit(arc->origin));
  const tp_frame from = tp_quarter_turn(&walk->link);
  const tp_vec3 local = tp_unrotate(&from, direction);
  walk->link.y = tp_rotate(&from, tp_unit(tp_vec(0, local.z, -local.y)));
  walk->link.z = direction;
  walk->link.x = tp_cross(walk->link.y, direction);
  walk->on_arc = tp_compose(&walk->on_arc, arc);
  return tp_vec(atan2f(-local.y, local.z), asinf(local.x),
                tp_norm(arc->origin) - tp_link_length(segment));
}

#endif
