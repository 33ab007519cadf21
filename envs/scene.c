// Exact distances to a scene's shapes.
#include "envs/scene.h"

// The distance to the intersection of two shapes that extend along orthogonal directions.
static float intersect(float a, float b) {
  return a > 0 && b > 0 ? sqrtf(a * a + b * b) : tp_max(a, b);
}

// The distance to the interval from 0 to `size`.
static float interval_distance(float value, float size) {
  return tp_max(-value, value - size);
}

tp_frame tp_wall_frame(const tp_wall *wall) {
  const float c = cosf(wall->yaw);
  const float s = sinf(wall->yaw);
  return (tp_frame){{c, s, 0}, {-s, c, 0}, {0, 0, 1}, {wall->distance, 0, 0}};
}

tp_vec3 tp_hole_half_size(const tp_hole *hole) {
  return hole->diameter > 0 ? tp_vec(0, hole->diameter / 2, hole->diameter / 2)
                            : tp_vec(0, hole->width / 2, hole->height / 2);
}

float tp_hole_distance(const tp_hole *hole, float y, float z) {
  const float dy = y - hole->y;
  const float dz = z - hole->z;
  if (hole->diameter > 0) return sqrtf(dy * dy + dz * dz) - hole->diameter / 2;
  return intersect(fabsf(dy) - hole->width / 2, fabsf(dz) - hole->height / 2);
}

// Exact because the holes lie apart and inside the wall.
float tp_wall_distance(const tp_wall *wall, tp_vec3 point_in_wall_frame) {
  const tp_vec3 p = point_in_wall_frame;
  float in_face =
      intersect(fabsf(p.y) - TP_WALL_HALF_WIDTH, interval_distance(p.z, TP_SCENE_HEIGHT));
  for (int h = 0; h < wall->hole_count; h++) {
    in_face = tp_max(in_face, -tp_hole_distance(&wall->holes[h], p.y, p.z));
  }
  return intersect(in_face, interval_distance(p.x, wall->thickness));
}

float tp_post_distance(const tp_post *post, tp_vec3 point) {
  const float from_axis = tp_norm(tp_vec(point.x - post->x, point.y - post->y, 0));
  return intersect(from_axis - post->radius, interval_distance(point.z, TP_SCENE_HEIGHT));
}

float tp_scene_distance(const tp_scene *scene, tp_vec3 point) {
  float distance = INFINITY;
  for (int w = 0; w < scene->wall_count; w++) {
    const tp_frame frame = tp_wall_frame(&scene->walls[w]);
    distance = tp_min(distance, tp_wall_distance(&scene->walls[w], tp_untransform(&frame, point)));
  }
  for (int p = 0; p < scene->post_count; p++) {
    distance = tp_min(distance, tp_post_distance(&scene->posts[p], point));
  }
  return distance;
}
