// The passes of one physics step along an arm, each for one link of one lane. Together they are the
// articulated-body algorithm on the soft links, whose mount moves as the servos say. None of these
// branches, so the CPU takes a whole group at once.
#ifndef KERNELS_DYNAMICS_CHAIN_H_
#define KERNELS_DYNAMICS_CHAIN_H_

#include "core/robot/soft_links.h"
#include "kernels/dynamics/arm_lanes.h"

typedef struct {
  float seconds;
  float elapsed;  // s, of the control period before this step
  float first;    // 1 in that period's first step, else 0
  // The forces are those that follow the step by these times. Damping always looks ahead as in
  // MuJoCo's model, and the springs do so where a long step would be unstable.
  float damping_lead, spring_lead;  // s
} tp_physics_step;

// Its sine and cosine as x and y, to a part in a million. The C library's do not vectorise.
TP_INLINE tp_vec3 tp_sine_cosine(float angle) {
  const float whole = 12582912;  // a sum with this has no bits for a fraction
  const float turns = (angle * (0.5F / TP_PI) + whole) - whole;
  // The first part of 2 pi is short, so that its product is exact.
  const float half = 0.5F * (angle - turns * 6.28125F - turns * 1.9353072e-3F), s = half * half;
  const float sine_tail = 1.0F / 5040 - s * (1.0F / 362880 - s * (1.0F / 39916800));
  const float cosine_tail = 1.0F / 40320 - s * (1.0F / 3628800 - s * (1.0F / 479001600));
  const float sine = half * (1 - s * (1.0F / 6 - s * (1.0F / 120 - s * sine_tail)));
  const float cosine = 1 - s * (0.5F - s * (1.0F / 24 - s * (1.0F / 720 - s * cosine_tail)));
  return tp_vec(2 * sine * cosine, 1 - 2 * sine * sine, 0);
}

// Gravity acts as an upward acceleration of the base.
TP_INLINE void tp_place_base(tp_group_lanes *group, int lane) {
  const tp_link_motion motion = {tp_twist_zero(),
                                 tp_twist_of(tp_vec(0, 0, TP_GRAVITY), tp_vec(0, 0, 0))};
  tp_set_frame(&group->frame, lane, tp_frame_identity());
  tp_set_motion(&group->motion, lane, motion);
}

TP_INLINE void tp_place_rigid_link(tp_group_lanes *group, int lane, const tp_joint *joint,
                                   const tp_joint_lanes *course, const tp_physics_step *step) {
  const float slides = (float)joint->slides, turns = 1 - slides;
  const float change = step->first * (course->speed[lane] - course->old_speed[lane]);
  const float value = course->start[lane] + step->elapsed * course->speed[lane];
  const tp_vec3 angle = tp_sine_cosine(turns * value);
  tp_frame moved = tp_turn_about(joint->axis, angle.x, angle.y);
  moved.origin = tp_scale(joint->axis, slides * value);
  const tp_frame before = tp_get_frame(&group->frame, lane);
  const tp_frame local = tp_compose(&joint->origin, &moved), frame = tp_compose(&before, &local);
  const tp_vec3 direction = tp_rotate(&frame, joint->axis);
  tp_twist axis = tp_twist_about(tp_scale(direction, turns), frame.origin);
  axis.linear = tp_along(axis.linear, direction, slides);
  tp_link_motion motion =
      tp_past_joint(tp_get_motion(&group->motion, lane), axis, course->speed[lane] - change);
  motion.acceleration = tp_twist_along(motion.acceleration, axis, change / step->seconds);
  tp_set_frame(&group->frame, lane, frame);
  tp_set_motion(&group->motion, lane, motion);
}

// From here on all is about the mount, where floats keep more of a light link's inertia.
TP_INLINE void tp_place_mount(tp_group_lanes *group, int lane, const tp_frame *mount) {
  const tp_frame link = tp_get_frame(&group->frame, lane);
  tp_frame frame = tp_compose(&link, mount);
  tp_link_motion motion = tp_get_motion(&group->motion, lane);
  motion.velocity.linear = tp_twist_velocity(&motion.velocity, frame.origin);
  motion.acceleration.linear = tp_twist_velocity(&motion.acceleration, frame.origin);
  tp_set_vec3(&group->mount, lane, frame.origin);
  frame.origin = tp_vec(0, 0, 0);
  tp_set_frame(&group->frame, lane, frame);
  tp_set_motion(&group->motion, lane, motion);
}

typedef struct {
  tp_twist first, second, slide;
} tp_link_axes;

TP_INLINE tp_link_axes tp_axes_of(const tp_link_lanes *link, int lane) {
  const tp_vec3 corner = tp_get_vec3(&link->corner, lane);
  const tp_link_axes axes = {tp_twist_about(tp_get_vec3(&link->first, lane), corner),
                             tp_twist_about(tp_get_vec3(&link->y, lane), corner),
                             tp_twist_of(tp_get_vec3(&link->z, lane), tp_vec(0, 0, 0))};
  return axes;
}

// The point `along` metres from the link's own origin, which its slide carries from the corner.
TP_INLINE tp_vec3 tp_link_point(const tp_link_lanes *link, int lane, float along) {
  return tp_along(tp_get_vec3(&link->corner, lane), tp_get_vec3(&link->z, lane),
                  link->position.z[lane] + along);
}

TP_INLINE void tp_place_soft_link(tp_group_lanes *group, int lane, tp_link_lanes *link,
                                  float length) {
  const tp_frame before = tp_get_frame(&group->frame, lane), from = tp_quarter_turn(&before);
  const tp_vec3 a = tp_sine_cosine(link->position.x[lane]);
  const tp_vec3 b = tp_sine_cosine(link->position.y[lane]);
  const tp_vec3 y = tp_along(tp_scale(from.y, a.y), from.z, a.x);
  const tp_vec3 tilted = tp_along(tp_scale(from.z, a.y), from.y, -a.x);
  const tp_vec3 z = tp_along(tp_scale(tilted, b.y), from.x, b.x);
  tp_set_vec3(&link->corner, lane, from.origin);
  tp_set_vec3(&link->first, lane, from.x);
  tp_set_vec3(&link->y, lane, y);
  tp_set_vec3(&link->z, lane, z);
  const tp_link_axes axes = tp_axes_of(link, lane);
  tp_link_motion motion = tp_get_motion(&group->motion, lane);
  motion = tp_past_joint(motion, axes.first, link->speed.x[lane]);
  motion = tp_past_joint(motion, axes.second, link->speed.y[lane]);
  motion = tp_past_joint(motion, axes.slide, link->speed.z[lane]);
  const tp_frame end = {tp_cross(y, z), y, z, tp_link_point(link, lane, length)};
  tp_set_frame(&group->frame, lane, end);
  tp_set_motion(&group->motion, lane, motion);
  tp_set_motion(&link->motion, lane, motion);
}

// Turns back at the tip, where the load is.
TP_INLINE void tp_hang_load(tp_group_lanes *group, int lane) {
  const tp_mat3 none = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
  tp_articulated body = {none, none, none, tp_twist_zero()};
  const tp_link_motion motion = tp_get_motion(&group->motion, lane);
  tp_add_point_mass(&body, &motion, group->load[lane], tp_get_vec3(&group->frame.origin, lane));
  tp_set_articulated(&group->beyond, lane, &body);
  tp_set_twist(&group->acceleration, lane, tp_twist_zero());
}

// A link is a rod, with the same inertia about any axis across it.
TP_INLINE void tp_add_rod(tp_articulated *body, const tp_link_lanes *link, int lane,
                          const tp_soft_link *rod) {
  const tp_link_motion motion = tp_get_motion(&link->motion, lane);
  const tp_vec3 z = tp_get_vec3(&link->z, lane), excess = tp_scale(z, rod->along - rod->across);
  const tp_vec3 turn = motion.velocity.angular, quickening = motion.acceleration.angular;
  const tp_vec3 moment =
      tp_along(tp_along(tp_scale(quickening, rod->across), excess, tp_dot(z, quickening)),
               tp_cross(turn, excess), tp_dot(z, turn));
  tp_add_point_mass(body, &motion, rod->mass, tp_link_point(link, lane, rod->length / 2));
  body->angular = tp_add_diagonal(tp_add_outer(body->angular, excess, z), rod->across);
  body->bias.angular = tp_add(body->bias.angular, moment);
}

// The rest position first goes the share `followed` of its way to the target.
TP_INLINE void tp_articulate_link(tp_group_lanes *group, int lane, tp_link_lanes *link,
                                  const tp_soft_link *rod, const tp_physics_step *step,
                                  float followed) {
  const tp_vec3 rest = tp_lerp(tp_get_vec3(&link->rest, lane), tp_get_vec3(&link->target, lane),
                               followed * group->moves[lane]);
  const float damping = rod->damping + step->spring_lead;
  const tp_vec3 stretch = tp_along(tp_sub(rest, tp_get_vec3(&link->position, lane)),
                                   tp_get_vec3(&link->speed, lane), -damping);
  const float bending = group->stiffness[lane] * rod->bending;
  const float axial = group->stiffness[lane] * rod->axial, inertia = step->damping_lead * damping;
  const tp_joint_load loads[3] = {{bending * stretch.x, bending * inertia},
                                  {bending * stretch.y, bending * inertia},
                                  {axial * stretch.z, axial * inertia}};
  const tp_link_axes axes = tp_axes_of(link, lane);
  tp_articulated body = tp_get_articulated(&group->beyond, lane);
  tp_add_rod(&body, link, lane, rod);
  const tp_joint_response slide = tp_free_joint(&body, axes.slide, loads[2]);
  const tp_joint_response second = tp_free_joint(&body, axes.second, loads[1]);
  const tp_joint_response first = tp_free_joint(&body, axes.first, loads[0]);
  tp_set_articulated(&group->beyond, lane, &body);
  tp_set_vec3(&link->rest, lane, rest);
  tp_set_vec3(&link->free, lane, tp_vec(first.free, second.free, slide.free));
  tp_set_twist(&link->coupling[0], lane, first.coupling);
  tp_set_twist(&link->coupling[1], lane, second.coupling);
  tp_set_twist(&link->coupling[2], lane, slide.coupling);
}

// Semi-implicit Euler, as MuJoCo's.
TP_INLINE void tp_advance_link(tp_group_lanes *group, int lane, tp_link_lanes *link,
                               float seconds) {
  const tp_link_axes axes = tp_axes_of(link, lane);
  tp_twist before = tp_get_twist(&group->acceleration, lane);
  tp_vec3 own = tp_get_vec3(&link->free, lane);
  own.x -= tp_twist_dot(tp_get_twist(&link->coupling[0], lane), before);
  before = tp_twist_along(before, axes.first, own.x);
  own.y -= tp_twist_dot(tp_get_twist(&link->coupling[1], lane), before);
  before = tp_twist_along(before, axes.second, own.y);
  own.z -= tp_twist_dot(tp_get_twist(&link->coupling[2], lane), before);
  tp_set_twist(&group->acceleration, lane, tp_twist_along(before, axes.slide, own.z));
  const float taken = seconds * group->moves[lane];
  const tp_vec3 speed = tp_along(tp_get_vec3(&link->speed, lane), own, taken);
  tp_set_vec3(&link->speed, lane, speed);
  tp_set_vec3(&link->position, lane, tp_along(tp_get_vec3(&link->position, lane), speed, taken));
}

#endif
