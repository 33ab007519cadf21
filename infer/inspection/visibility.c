#include "infer/inspection/visibility.h"

#include <stdlib.h>

#include "infer/points/point_bvh_build.h"

tp_status tp_sight_block(tp_sight *sight, const tp_mesh *mesh, const tp_surfel_map *scan,
                         tp_error *error) {
  tp_mesh all = {0};
  tp_status status = tp_surfel_map_tiles(scan, &all, error);
  if (status == TP_OK) status = tp_mesh_append(&all, mesh->triangles, mesh->count, error);
  tp_pool_release(&sight->memory);
  sight->occluders = tp_triangle_bvh_build(all.triangles, all.count, &sight->memory);
  tp_mesh_free(&all);
  return status == TP_OK ? tp_pool_status(&sight->memory, error) : status;
}

void tp_sight_free(tp_sight *sight) {
  tp_pool_release(&sight->memory);
}

static bool is_in_range(const tp_view_limits *limits, float least_cosine, tp_vec3 origin,
                        const tp_surfel *surfel) {
  const tp_vec3 back = tp_sub(origin, surfel->point);
  const float range = tp_norm(back), facing = tp_dot(back, surfel->normal);
  if (range < limits->near || range > limits->far) return false;
  return (surfel->either_side ? fabsf(facing) : facing) >= least_cosine * range ||
         tp_dot(surfel->normal, surfel->normal) == 0;
}

static tp_vec3 end_of_sight(tp_vec3 origin, const tp_surfel *surfel) {
  const tp_vec3 back = tp_sub(origin, surfel->point);
  if (tp_dot(surfel->normal, surfel->normal) == 0)
    return tp_along(surfel->point, tp_unit(back), surfel->lift);
  return tp_along(surfel->point, surfel->normal,
                  copysignf(surfel->lift, tp_dot(back, surfel->normal)));
}

bool tp_could_see(const tp_sight *sight, tp_vec3 origin, const tp_surfel *surfel) {
  return is_in_range(&sight->limits, cosf(sight->limits.incidence), origin, surfel) &&
         !tp_is_occluded(&sight->occluders, origin, end_of_sight(origin, surfel));
}

// Keeps the capsules that may show in the image. The camera looks out of any that holds it.
static void keep_in_view(const tp_frame *camera, const tp_view_limits *limits, tp_body *body) {
  const float slope = hypotf(tanf(limits->field[0] / 2), tanf(limits->field[1] / 2));
  int kept = 0;
  for (const tp_capsule *part = body->capsules; part < body->capsules + body->count; part++) {
    const tp_vec3 middle = tp_untransform(camera, tp_lerp(part->from, part->to, 0.5F));
    const float extent = tp_distance(part->from, part->to) / 2 + part->radius;
    const float gap =
        tp_distance(tp_nearest_between(part->from, part->to, camera->origin), camera->origin);
    const bool ahead = tp_max(tp_untransform(camera, part->from).z,
                              tp_untransform(camera, part->to).z) > -part->radius;
    if (ahead && gap > part->radius && gap < limits->far + part->radius &&
        hypotf(middle.x, middle.y) - slope * middle.z < extent * hypotf(1, slope))
      body->capsules[kept++] = *part;
  }
  body->count = kept;
}

static bool is_behind_body(const tp_body *body, tp_vec3 origin, tp_vec3 point) {
  const tp_capsule line = {origin, point, .length = 1};
  for (int i = 0; i < body->count; i++) {
    if (tp_capsule_separation(&body->capsules[i], &line, -1e6F).clearance < 0) return true;
  }
  return false;
}

int tp_list_seen(const tp_sight *sight, const float *config, const tp_surfel *surfels,
                 const int *among, int count, int *seen) {
  const tp_view_limits *limits = &sight->limits;
  const tp_pose pose = tp_pose_at(sight->arm, config);
  const tp_frame camera = pose.bases[sight->arm->segment_count];
  const float wide = tanf(limits->field[0] / 2), high = tanf(limits->field[1] / 2);
  const float least_cosine = cosf(limits->incidence);
  tp_body body = {0};
  tp_body_of(sight->arm, &pose, &body);
  keep_in_view(&camera, limits, &body);
  int found = 0;
  for (int i = 0; i < count; i++) {
    const tp_surfel *surfel = &surfels[among[i]];
    const tp_vec3 at = tp_untransform(&camera, surfel->point);
    if (tp_max(fabsf(at.x) - wide * at.z, fabsf(at.y) - high * at.z) > 0 ||
        !is_in_range(limits, least_cosine, camera.origin, surfel) ||
        tp_is_occluded(&sight->occluders, camera.origin, end_of_sight(camera.origin, surfel)) ||
        is_behind_body(&body, camera.origin, surfel->point))
      continue;
    if (seen) seen[found] = among[i];
    found++;
  }
  return found;
}

tp_status tp_unseen_add(tp_unseen_list *unseen, int first, int end, tp_error *error) {
  const size_t most = (size_t)unseen->count + (size_t)(end - first) + 1;
  int *grown = realloc(unseen->numbers, 2 * most * sizeof *grown);
  if (!grown) return TP_NO_MEMORY(error);
  unseen->numbers = grown;
  unseen->just_seen = grown + most;
  for (int number = first; number < end; number++) grown[unseen->count++] = number;
  return TP_OK;
}

int tp_unseen_strike(tp_unseen_list *unseen, const tp_sight *sight, const tp_surfel *surfels,
                     const float *config) {
  const int found =
      tp_list_seen(sight, config, surfels, unseen->numbers, unseen->count, unseen->just_seen);
  if (found == 0) return 0;
  int struck = 0;
  for (int i = 0; i < unseen->count; i++) {
    if (struck < found && unseen->numbers[i] == unseen->just_seen[struck]) {
      struck++;
    } else {
      unseen->numbers[i - struck] = unseen->numbers[i];
    }
  }
  unseen->count -= found;
  return found;
}

float tp_unseen_area(const tp_unseen_list *unseen, const tp_surfel *surfels) {
  double area = 0;
  for (int i = 0; i < unseen->count; i++) area += surfels[unseen->numbers[i]].area;
  return (float)area;
}

tp_status tp_unseen_points(const tp_unseen_list *unseen, const tp_surfel *surfels, tp_cloud *cloud,
                           tp_error *error) {
  tp_vec3 *grown = realloc(cloud->points, sizeof *grown * (cloud->count + unseen->count + 1U));
  if (!grown) return TP_NO_MEMORY(error);
  cloud->points = grown;
  for (int i = 0; i < unseen->count; i++) grown[cloud->count++] = surfels[unseen->numbers[i]].point;
  return TP_OK;
}

void tp_unseen_free(tp_unseen_list *unseen) {
  free(unseen->numbers);
  *unseen = (tp_unseen_list){0};
}
