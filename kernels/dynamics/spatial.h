// Featherstone's spatial algebra, for C and CUDA alike. All values are in the base frame's axes and
// about one point, so none needs transforming from link to link. A tp_twist also holds an
// acceleration, or a force and its moment.
#ifndef KERNELS_DYNAMICS_SPATIAL_H_
#define KERNELS_DYNAMICS_SPATIAL_H_

#include "core/robot/kinematics.h"

TP_INLINE tp_twist tp_twist_of(tp_vec3 linear, tp_vec3 angular) {
  const tp_twist twist = {linear, angular};
  return twist;
}
TP_INLINE tp_twist tp_twist_zero(void) {
  return tp_twist_of(tp_vec(0, 0, 0), tp_vec(0, 0, 0));
}
// A turn about `axis` through `point`.
TP_INLINE tp_twist tp_twist_about(tp_vec3 axis, tp_vec3 point) {
  return tp_twist_of(tp_cross(point, axis), axis);
}
TP_INLINE tp_twist tp_force_at(tp_vec3 force, tp_vec3 point) {
  return tp_twist_of(force, tp_cross(point, force));
}
TP_INLINE tp_twist tp_twist_scale(tp_twist a, float s) {
  return tp_twist_of(tp_scale(a.linear, s), tp_scale(a.angular, s));
}
// a + s b
TP_INLINE tp_twist tp_twist_along(tp_twist a, tp_twist b, float s) {
  return tp_twist_of(tp_along(a.linear, b.linear, s), tp_along(a.angular, b.angular, s));
}
TP_INLINE float tp_twist_dot(tp_twist a, tp_twist b) {
  return tp_dot(a.linear, b.linear) + tp_dot(a.angular, b.angular);
}

// How a link moves.
typedef struct {
  tp_twist velocity, acceleration;
} tp_link_motion;

// That of the link beyond a joint which moves at a steady speed.
TP_INLINE tp_link_motion tp_past_joint(tp_link_motion motion, tp_twist axis, float speed) {
  const tp_twist v = motion.velocity;
  const tp_twist drift =
      tp_twist_of(tp_add(tp_cross(v.angular, axis.linear), tp_cross(v.linear, axis.angular)),
                  tp_cross(v.angular, axis.angular));
  const tp_link_motion next = {tp_twist_along(v, axis, speed),
                               tp_twist_along(motion.acceleration, drift, speed)};
  return next;
}

TP_INLINE tp_vec3 tp_point_acceleration(const tp_link_motion *motion, tp_vec3 point) {
  return tp_add(tp_twist_velocity(&motion->acceleration, point),
                tp_cross(motion->velocity.angular, tp_twist_velocity(&motion->velocity, point)));
}

// By columns.
typedef struct {
  tp_vec3 x, y, z;
} tp_mat3;

TP_INLINE tp_vec3 tp_mat3_times(tp_mat3 m, tp_vec3 v) {
  return tp_along(tp_along(tp_scale(m.x, v.x), m.y, v.y), m.z, v.z);
}
// m + a b^T
TP_INLINE tp_mat3 tp_add_outer(tp_mat3 m, tp_vec3 a, tp_vec3 b) {
  const tp_mat3 sum = {tp_along(m.x, a, b.x), tp_along(m.y, a, b.y), tp_along(m.z, a, b.z)};
  return sum;
}
TP_INLINE tp_mat3 tp_add_diagonal(tp_mat3 m, float value) {
  m.x.x += value, m.y.y += value, m.z.z += value;
  return m;
}

// A link with all that hangs on it. To give it the further acceleration `a` takes the force
// `bias` + inertia a, where the inertia is [linear, mixed; mixed^T, angular].
typedef struct {
  tp_mat3 linear, mixed, angular;
  tp_twist bias;
} tp_articulated;

TP_INLINE tp_twist tp_inertia_times(const tp_articulated *body, tp_twist a) {
  const tp_vec3 moment = tp_vec(tp_dot(body->mixed.x, a.linear), tp_dot(body->mixed.y, a.linear),
                                tp_dot(body->mixed.z, a.linear));
  return tp_twist_of(
      tp_add(tp_mat3_times(body->linear, a.linear), tp_mat3_times(body->mixed, a.angular)),
      tp_add(moment, tp_mat3_times(body->angular, a.angular)));
}

// Adds a b^T, which must be symmetric.
TP_INLINE void tp_add_inertia(tp_articulated *body, tp_twist a, tp_twist b) {
  body->linear = tp_add_outer(body->linear, a.linear, b.linear);
  body->mixed = tp_add_outer(body->mixed, a.linear, b.angular);
  body->angular = tp_add_outer(body->angular, a.angular, b.angular);
}

// Adds its inertia alone.
TP_INLINE void tp_add_point_inertia(tp_articulated *body, float mass, tp_vec3 point) {
  const tp_vec3 moment = tp_scale(point, mass);
  body->linear = tp_add_diagonal(body->linear, mass);
  body->mixed.x.y -= moment.z, body->mixed.x.z += moment.y;
  body->mixed.y.z -= moment.x, body->mixed.y.x += moment.z;
  body->mixed.z.x -= moment.y, body->mixed.z.y += moment.x;
  body->angular = tp_add_diagonal(tp_add_outer(body->angular, tp_scale(moment, -1), point),
                                  tp_dot(moment, point));
}

TP_INLINE void tp_add_point_mass(tp_articulated *body, const tp_link_motion *motion, float mass,
                                 tp_vec3 point) {
  tp_add_point_inertia(body, mass, point);
  body->bias =
      tp_twist_along(body->bias, tp_force_at(tp_point_acceleration(motion, point), point), mass);
}

// A joint's acceleration is `free`, less `coupling` times that of the link before it.
typedef struct {
  tp_twist coupling;
  float free;
} tp_joint_response;

// What acts in a joint itself.
typedef struct {
  float effort, armature;
} tp_joint_load;

// Turns `body` into what the link before the joint feels of it.
TP_INLINE tp_joint_response tp_free_joint(tp_articulated *body, tp_twist axis, tp_joint_load load) {
  const tp_twist momentum = tp_inertia_times(body, axis);
  const float inverse = 1 / (tp_twist_dot(axis, momentum) + load.armature);
  const tp_joint_response response = {tp_twist_scale(momentum, inverse),
                                      inverse * (load.effort - tp_twist_dot(axis, body->bias))};
  body->bias = tp_twist_along(body->bias, momentum, response.free);
  tp_add_inertia(body, tp_twist_scale(momentum, -1), response.coupling);
  return response;
}

#endif
