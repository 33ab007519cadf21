// Exact distances to a scene's shapes.
#include "envs/scene/scene.h"

#include "envs/sim/score.h"

double tp_scene_time_limit(const tp_scene *scene) {
  return scene->long_episode ? TP_LONG_EPISODE_TIME : TP_EPISODE_TIME;
}

tp_solid tp_solid_at(tp_vec3 centre, tp_vec3 rpy, tp_vec3 size, bool round) {
  return (tp_solid){round, size, rpy, .frame = tp_frame_at(centre, rpy)};
}

tp_vec3 tp_solid_corner(const tp_solid *solid, int corner) {
  const tp_vec3 half = tp_scale(solid->size, 0.5F);
  return tp_transform(&solid->frame,
                      tp_vec(corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y,
                             corner & 4 ? half.z : -half.z));
}

void tp_scene_add_solid(tp_scene *scene, tp_solid solid) {
  int at = scene->solid_count++;
  for (; at > 0 && scene->solids[at - 1].round > solid.round; at--)
    scene->solids[at] = scene->solids[at - 1];
  scene->solids[at] = solid;
}

int tp_scene_solid_count(const tp_scene *scene) {
  return scene->post_count + scene->solid_count;
}

tp_solid tp_scene_solid(const tp_scene *scene, int index) {
  if (index >= scene->post_count) return scene->solids[index - scene->post_count];
  const tp_post *post = &scene->posts[index];
  tp_solid solid = {.round = true,
                    .size = {2 * post->radius, 2 * post->radius, TP_DEFAULT_HEIGHT},
                    .frame = tp_frame_identity()};
  solid.frame.origin = tp_vec(post->x, post->y, TP_DEFAULT_HEIGHT / 2);
  return solid;
}

void tp_scene_free(tp_scene *scene) {
  tp_mesh_bvh_free(&scene->meshes);
}

tp_vec3 tp_hole_half_size(const tp_hole *hole) {
  return hole->diameter > 0 ? tp_vec(0, hole->diameter / 2, hole->diameter / 2)
                            : tp_vec(0, hole->width / 2, hole->height / 2);
}

float tp_solid_distance(const tp_solid *solid, tp_vec3 point) {
  const tp_vec3 p = tp_untransform(&solid->frame, point);
  const tp_vec3 half = tp_scale(solid->size, 0.5F);
  const float across = solid->round
                           ? tp_norm(tp_vec(p.x, p.y, 0)) - half.x
                           : tp_intersection_distance(fabsf(p.x) - half.x, fabsf(p.y) - half.y);
  return tp_intersection_distance(across, fabsf(p.z) - half.z);
}

float tp_solids_distance(const tp_solid *solids, int count, tp_vec3 point, float limit) {
  for (const tp_solid *solid = solids; solid < solids + count; solid++) {
    // Most solids are ruled out by the sphere round them.
    const tp_vec3 offset = tp_sub(point, solid->frame.origin);
    const float reach = limit + tp_norm(solid->size) / 2;
    if (tp_dot(offset, offset) > reach * reach) continue;
    limit = tp_min(limit, tp_solid_distance(solid, point));
  }
  return limit;
}

float tp_clutter_distance(const tp_scene *scene, tp_vec3 point, float limit) {
  limit = tp_solids_distance(scene->solids, scene->solid_count, point, limit);
  for (int i = 0; i < scene->post_count; i++) {
    const tp_solid solid = tp_scene_solid(scene, i);
    limit = tp_min(limit, tp_solid_distance(&solid, point));
  }
  return limit > 0 ? tp_mesh_distance(&scene->meshes, point, limit) : limit;
}

float tp_scene_distance(const tp_scene *scene, tp_vec3 point) {
  float distance = INFINITY;
  for (int w = 0; w < scene->wall_count; w++) {
    const tp_frame frame = tp_wall_frame(&scene->walls[w]);
    distance = tp_min(distance, tp_wall_distance(&scene->walls[w], tp_untransform(&frame, point)));
  }
  return tp_clutter_distance(scene, point, distance);
}
