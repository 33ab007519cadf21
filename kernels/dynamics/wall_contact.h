// A soft link against a wall, as stiff springs with dampers and Coulomb friction. They act on the
// velocity after the step, so they enter the link's inertia and need no solver of their own.
#ifndef KERNELS_DYNAMICS_WALL_CONTACT_H_
#define KERNELS_DYNAMICS_WALL_CONTACT_H_

#include "core/math/wall.h"
#include "kernels/dynamics/chain.h"

#define TP_CONTACT_STIFFNESS 2e4F  // N/m: a push that buckles the arm sinks it a millimetre or so
// s, times the stiffness. A quarter of the depth is then undone in a step, as in MuJoCo.
#define TP_CONTACT_DAMPING (3 * (float)TP_PHYSICS_PERIOD)
#define TP_CREEP_SPEED 0.002F  // m/s, below which friction is viscous

typedef struct {
  tp_wall shape;  // of no thickness where there is none
  tp_frame frame;
} tp_placed_wall;

// The way out of the wall at a point that is `distance` from it, both in its frame.
TP_INLINE tp_vec3 tp_wall_normal(const tp_wall *wall, tp_vec3 p, float distance) {
  const float nudge = 1e-4F;  // m
  return tp_unit(tp_vec(tp_wall_distance(wall, tp_vec(p.x + nudge, p.y, p.z)) - distance,
                        tp_wall_distance(wall, tp_vec(p.x, p.y + nudge, p.z)) - distance,
                        tp_wall_distance(wall, tp_vec(p.x, p.y, p.z + nudge)) - distance));
}

typedef struct {
  float depth;  // m, or 0 where nothing touches
  tp_vec3 point, normal;
} tp_wall_touch;

// A capsule first meets a wall near where it crosses the plane of either face, here that at x =
// `face`. From there one projection onto the wall and back finds the place. All is in its frame.
TP_INLINE tp_wall_touch tp_touch_near_face(const tp_wall *wall, float face, tp_vec3 from,
                                           tp_vec3 to, float radius) {
  tp_wall_touch touch = {0, from, from};
  const float run = to.x - from.x;
  const float crossing = (face - from.x) / copysignf(tp_max(fabsf(run), 1e-6F), run);
  tp_vec3 centre = tp_lerp(from, to, tp_clamp(crossing, 0, 1));
  float distance = tp_wall_distance(wall, centre);
  if (distance * fabsf(run) > radius * tp_distance(from, to)) return touch;  // even at its slant
  const tp_vec3 nearest = tp_along(centre, tp_wall_normal(wall, centre, distance), -distance);
  centre = tp_nearest_between(from, to, nearest);
  distance = tp_wall_distance(wall, centre);
  if (distance >= radius) return touch;
  touch.depth = radius - distance;
  touch.normal = tp_wall_normal(wall, centre, distance);
  touch.point = tp_along(centre, touch.normal, -distance);
  return touch;
}

// The depth and its rate tell the force of the step before. That bounds the friction, and a contact
// that was pulling lets go.
TP_INLINE void tp_press_link(tp_articulated *body, const tp_link_motion *motion,
                             const tp_wall_touch *touch, float seconds) {
  const tp_vec3 point = touch->point, normal = touch->normal;
  const tp_vec3 velocity = tp_twist_velocity(&motion->velocity, point);
  const float leaving = tp_dot(velocity, normal);
  const bool touched_before = touch->depth + seconds * leaving > 0;
  const float pressing =
      touched_before ? TP_CONTACT_STIFFNESS * (touch->depth - TP_CONTACT_DAMPING * leaving) : 0;
  if (pressing < 0) return;
  const float sliding = tp_max(tp_norm(tp_along(velocity, normal, -leaving)), TP_CREEP_SPEED);
  // N s/m in every direction, and what the normal has beyond that.
  const float drag = TP_FRICTION * pressing / sliding;
  const float excess = TP_CONTACT_STIFFNESS * (TP_CONTACT_DAMPING + seconds) - drag;
  const tp_vec3 coming = tp_along(
      velocity, tp_sub(tp_point_acceleration(motion, point), tp_vec(0, 0, TP_GRAVITY)), seconds);
  const tp_vec3 force =
      tp_along(tp_scale(coming, -drag), normal,
               TP_CONTACT_STIFFNESS * touch->depth - excess * tp_dot(coming, normal));
  const tp_twist push = tp_force_at(normal, point);
  tp_add_point_inertia(body, seconds * drag, point);
  tp_add_inertia(body, push, tp_twist_scale(push, seconds * excess));
  body->bias = tp_twist_along(body->bias, tp_force_at(force, point), -1);
}

// Adds the link's contacts to what lies beyond it. Returns whether it has any.
TP_INLINE bool tp_meet_wall(tp_group_lanes *group, int lane, const tp_link_lanes *link,
                            const tp_soft_link *rod, const tp_placed_wall *wall, float seconds) {
  tp_frame frame = wall->frame;
  frame.origin = tp_sub(frame.origin, tp_get_vec3(&group->mount, lane));
  const float thickness = wall->shape.thickness;
  const tp_vec3 middle = tp_untransform(&frame, tp_link_point(link, lane, rod->length / 2));
  if (!(tp_interval_distance(middle.x, thickness) < rod->length / 2 + rod->radius)) return false;
  const tp_vec3 half = tp_scale(tp_unrotate(&frame, tp_get_vec3(&link->z, lane)), rod->length / 2);
  bool touches = false;
  for (int face = 0; face < 2; face++) {
    tp_wall_touch touch =
        tp_touch_near_face(&wall->shape, (float)face * thickness, tp_sub(middle, half),
                           tp_add(middle, half), rod->radius);
    if (!(touch.depth > 0)) continue;
    touch.point = tp_transform(&frame, touch.point);
    touch.normal = tp_rotate(&frame, touch.normal);
    const tp_link_motion motion = tp_get_motion(&link->motion, lane);
    tp_articulated body = tp_get_articulated(&group->beyond, lane);
    tp_press_link(&body, &motion, &touch, seconds);
    tp_set_articulated(&group->beyond, lane, &body);
    touches = true;
  }
  return touches;
}

#endif
