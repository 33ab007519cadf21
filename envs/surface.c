#include "envs/surface.h"

#include <stdlib.h>

#include "envs/wall_pieces.h"

typedef struct {
  float pitch, reach;
  tp_frame frame;          // of the shape in hand
  const tp_wall *pierced;  // whose holes are left out, or NULL
  tp_cloud *cloud;
  int capacity;
  bool failed;
} sampler;

static int steps_over(const sampler *s, float length) {
  return (int)tp_max(ceilf(length / s->pitch), 1);
}

static void add_point(sampler *s, tp_vec3 local) {
  for (int h = 0; s->pierced && h < s->pierced->hole_count; h++) {
    if (tp_hole_distance(&s->pierced->holes[h], local.y, local.z) < 0) return;
  }
  const tp_vec3 point = tp_transform(&s->frame, local);
  if (tp_dot(point, point) > s->reach * s->reach || s->failed) return;
  if (s->cloud->count == s->capacity) {
    s->capacity = 2 * s->capacity + (1 << 17);
    tp_vec3 *grown = realloc(s->cloud->points, (size_t)s->capacity * sizeof *grown);
    s->failed = !grown;
    if (!grown) return;
    s->cloud->points = grown;
  }
  s->cloud->points[s->cloud->count++] = point;
}

static void add_line(sampler *s, tp_vec3 from, tp_vec3 to) {
  const int steps = steps_over(s, tp_distance(from, to));
  for (int i = 0; i <= steps; i++) add_point(s, tp_lerp(from, to, (float)i / (float)steps));
}

// The surface that a line sweeps as one end goes from a to b and the other from c to d.
static void add_ruled(sampler *s, tp_vec3 a, tp_vec3 b, tp_vec3 c, tp_vec3 d) {
  const int steps = steps_over(s, tp_max(tp_distance(a, b), tp_distance(c, d)));
  for (int i = 0; i <= steps; i++) {
    const float t = (float)i / (float)steps;
    add_line(s, tp_lerp(a, b, t), tp_lerp(c, d, t));
  }
}

static void add_box(sampler *s, tp_vec3 centre, tp_vec3 size) {
  const tp_vec3 edges[3] = {{size.x, 0, 0}, {0, size.y, 0}, {0, 0, size.z}};
  for (int face = 0; face < 6; face++) {
    const tp_vec3 a = tp_along(tp_along(centre, size, -0.5F), edges[face % 3], face < 3 ? 0 : 1);
    const tp_vec3 b = tp_add(a, edges[(face + 1) % 3]);
    add_ruled(s, a, b, tp_add(a, edges[(face + 2) % 3]), tp_add(b, edges[(face + 2) % 3]));
  }
}

static void add_cylinder(sampler *s, tp_vec3 size) {
  const int sides = steps_over(s, TP_PI * size.x);
  for (int i = 0; i < sides; i++) {
    const float angle = 2 * TP_PI * (float)i / (float)sides;
    const tp_vec3 top = tp_scale(tp_vec(size.x * cosf(angle), size.x * sinf(angle), size.z), 0.5F);
    const tp_vec3 bottom = tp_vec(top.x, top.y, -top.z);
    add_line(s, top, bottom);
    add_line(s, top, tp_vec(0, 0, top.z));
    add_line(s, bottom, tp_vec(0, 0, bottom.z));
  }
}

static void add_wall(sampler *s, const tp_wall *wall) {
  s->frame = tp_wall_frame(wall);
  s->pierced = NULL;
  for (const tp_hole *hole = wall->holes; hole < wall->holes + wall->hole_count; hole++) {
    tp_outline rim;
    tp_hole_outline(hole, &rim);
    for (int i = 0, before = rim.count - 1; i < rim.count; before = i++) {
      const tp_vec3 a = tp_vec(0, (float)rim.y[before], (float)rim.z[before]);
      const tp_vec3 b = tp_vec(0, (float)rim.y[i], (float)rim.z[i]);
      add_ruled(s, a, b, tp_vec(wall->thickness, a.y, a.z), tp_vec(wall->thickness, b.y, b.z));
    }
  }
  s->pierced = wall;
  add_box(s, tp_vec(wall->thickness / 2, 0, wall->height / 2),
          tp_vec(wall->thickness, wall->width, wall->height));
  s->pierced = NULL;
}

tp_status tp_scene_surface(const tp_scene *scene, float pitch, float reach, tp_cloud *cloud,
                           tp_error *error) {
  *cloud = (tp_cloud){0};
  sampler s = {.pitch = pitch, .reach = reach, .frame = tp_frame_identity(), .cloud = cloud};
  for (int i = 0; i < scene->meshes.mesh.count; i++) {
    const tp_vec3 *c = scene->meshes.mesh.triangles[i].corners;
    add_ruled(&s, c[0], c[1], c[0], c[2]);
  }
  for (int w = 0; w < scene->wall_count; w++) add_wall(&s, &scene->walls[w]);
  for (int i = 0; i < tp_scene_solid_count(scene); i++) {
    const tp_solid solid = tp_scene_solid(scene, i);
    s.frame = solid.frame;
    if (solid.round) {
      add_cylinder(&s, solid.size);
    } else {
      add_box(&s, tp_vec(0, 0, 0), solid.size);
    }
  }
  return s.failed ? TP_NO_MEMORY(error) : TP_OK;
}
