#include "envs/sim/rods.h"

void tp_rods_of_arm(const tp_arm *arm, const tp_centerline *body, tp_rods *rods) {
  rods->count = 0;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const int parts = tp_span_count(arm, piece) > 1 ? TP_SEGMENT_RODS : 1;
    for (int k = 0; k < parts; k++) {
      rods->all[rods->count++] = (tp_rod){
          tp_centerline_point(arm, body, tp_place_on(piece, (float)k / (float)parts)),
          tp_centerline_point(arm, body, tp_place_on(piece, (float)(k + 1) / (float)parts)),
          tp_piece_radius(arm, piece)};
    }
  }
}

static float rod_distance(const tp_rod *rod, tp_vec3 point) {
  return tp_distance(point, tp_nearest_between(rod->from, rod->to, point)) - rod->radius;
}

float tp_rods_distance(const tp_rods *rods, tp_vec3 point) {
  float least = INFINITY;
  for (int i = 0; i < rods->count; i++) least = tp_min(least, rod_distance(&rods->all[i], point));
  return least;
}

// The least t > 0 at which `from` + t `way` is `radius` from the origin, or INFINITY.
static float entry(tp_vec3 from, tp_vec3 way, float radius) {
  const float a = tp_dot(way, way), b = tp_dot(from, way);
  const float discriminant = b * b - a * (tp_dot(from, from) - radius * radius);
  const float t = (-b - sqrtf(tp_max(discriminant, 0))) / a;
  return discriminant >= 0 && t > 0 ? t : INFINITY;
}

static float rod_range(const tp_rod *rod, tp_vec3 origin, tp_vec3 way) {
  const tp_vec3 axis = tp_unit(tp_sub(rod->to, rod->from)), from = tp_sub(origin, rod->from);
  const float side = entry(tp_along(from, axis, -tp_dot(from, axis)),
                           tp_along(way, axis, -tp_dot(way, axis)), rod->radius);
  const float along = tp_dot(tp_along(from, way, side), axis);
  if (along >= 0 && along <= tp_distance(rod->from, rod->to)) return side;
  return tp_min(entry(from, way, rod->radius), entry(tp_sub(origin, rod->to), way, rod->radius));
}

void tp_cast_rods(const tp_rods *rods, const tp_ray_grid *rays) {
  for (const tp_rod *rod = rods->all; rod < rods->all + rods->count; rod++) {
    if (rod_distance(rod, rays->origin) <= 0) continue;
    // Only the rays within a cone meet the ball round it.
    const tp_vec3 to_middle = tp_sub(tp_lerp(rod->from, rod->to, 0.5F), rays->origin);
    const float extent = tp_distance(rod->from, rod->to) / 2 + rod->radius;
    const float tangent_squared = tp_dot(to_middle, to_middle) - extent * extent;
    const float least = tangent_squared > 0 ? sqrtf(tangent_squared) : -INFINITY;
    for (int i = 0; i < rays->width * rays->height; i++) {
      if (tp_dot(rays->directions[i], to_middle) < least) continue;
      rays->ranges[i] = tp_min(rays->ranges[i], rod_range(rod, rays->origin, rays->directions[i]));
    }
  }
}
