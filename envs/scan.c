#include "envs/scan.h"

#include <stdlib.h>

#include "core/random.h"
#include "envs/stretch.h"

enum { VIEWS = TP_SCAN_VIEWS, COLUMNS = 160, ROWS = 120, FIRST_STREAM = 0x5CA0 };

#define FOCAL_LENGTH (COLUMNS / 2.0F)  // pixels: 90 degrees wide
#define MAX_RANGE 1.5F
#define RANGE_NOISE 0.001F

static inline tp_ray_part within_hole(const tp_hole *hole, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 offset = tp_vec(0, origin.y - hole->y, origin.z - hole->z);
  if (hole->diameter > 0) {
    return tp_within_round(TP_WHOLE_RAY, offset, tp_vec(0, direction.y, direction.z),
                           hole->diameter / 2);
  }
  const tp_ray_part across = tp_within_slab(TP_WHOLE_RAY, offset.y, direction.y, hole->width / 2);
  return tp_within_slab(across, offset.z, direction.z, hole->height / 2);
}

// The ray is in the wall's frame. One that enters by a hole can meet only that hole's bore.
static inline float wall_range(const tp_wall *wall, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 half = tp_vec(wall->thickness / 2, wall->width / 2, wall->height / 2);
  const tp_ray_part inside =
      tp_within_box(tp_sub(origin, tp_vec(half.x, 0, half.z)), direction, half);
  if (inside.enter > inside.leave) return INFINITY;
  for (int h = 0; h < wall->hole_count; h++) {
    const tp_ray_part open = within_hole(&wall->holes[h], origin, direction);
    if (open.enter <= inside.enter && inside.enter < open.leave) {
      return open.leave < inside.leave ? open.leave : INFINITY;
    }
  }
  return inside.enter;
}

// The ray is in the solid's frame.
static inline float solid_range(const tp_solid *solid, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 half = tp_scale(solid->size, 0.5F);
  if (!solid->round) return tp_entry(tp_within_box(origin, direction, half));
  const tp_ray_part along = tp_within_slab(TP_WHOLE_RAY, origin.z, direction.z, half.z);
  return tp_entry(tp_within_round(along, tp_vec(origin.x, origin.y, 0),
                                  tp_vec(direction.x, direction.y, 0), half.x));
}

// The scene from one origin, with what all of its rays share.
typedef struct {
  const tp_scene *scene;
  tp_vec3 origin;
  tp_frame walls[TP_MAX_WALLS];
  tp_vec3 origin_in_wall[TP_MAX_WALLS];
  int solid_count;
  tp_solid solids[TP_MAX_POSTS + TP_MAX_SOLIDS];
  tp_vec3 origin_in_solid[TP_MAX_POSTS + TP_MAX_SOLIDS];
} vantage;

static vantage vantage_of(const tp_scene *scene, tp_vec3 origin) {
  vantage from = {.scene = scene, .origin = origin};
  for (int w = 0; w < scene->wall_count; w++) {
    from.walls[w] = tp_wall_frame(&scene->walls[w]);
    from.origin_in_wall[w] = tp_untransform(&from.walls[w], origin);
  }
  from.solid_count = tp_scene_solid_count(scene);
  for (int i = 0; i < from.solid_count; i++) {
    from.solids[i] = tp_scene_solid(scene, i);
    from.origin_in_solid[i] = tp_untransform(&from.solids[i].frame, origin);
  }
  return from;
}

static inline float cast_ray(const vantage *from, tp_vec3 direction) {
  const tp_scene *scene = from->scene;
  float range = direction.z < 0 ? -from->origin.z / direction.z : INFINITY;
  for (int w = 0; w < scene->wall_count; w++) {
    range = tp_min(range, wall_range(&scene->walls[w], from->origin_in_wall[w],
                                     tp_unrotate(&from->walls[w], direction)));
  }
  for (int i = 0; i < from->solid_count; i++) {
    range = tp_min(range, solid_range(&from->solids[i], from->origin_in_solid[i],
                                      tp_unrotate(&from->solids[i].frame, direction)));
  }
  return scene->meshes.boxes ? tp_mesh_ray(&scene->meshes, from->origin, direction, range) : range;
}

float tp_scene_ray(const tp_scene *scene, tp_vec3 origin, tp_vec3 direction) {
  const vantage from = vantage_of(scene, origin);
  return cast_ray(&from, direction);
}

// Waves of unrelated lengths, so that no two places look alike.
static uint8_t shade_at(tp_vec3 place) {
  static const tp_vec3 waves[] = {
      {31, 47, -23}, {-67, 29, 83}, {101, -131, 59}, {-19, 173, 149}, {211, 97, -239}};
  float shade = 175;
  for (size_t i = 0; i < sizeof waves / sizeof *waves; i++)
    shade += 13 * sinf(tp_dot(waves[i], place));
  return isfinite(shade) ? (uint8_t)shade : 250;
}

tp_lens tp_scan_lens(void) {
  return tp_ideal_lens(COLUMNS, ROWS, FOCAL_LENGTH);
}

tp_status tp_scene_depth(const tp_scene *scene, const tp_frame *camera, const tp_lens *lens,
                         uint64_t seed, tp_depth_picture *depth, tp_error *error) {
  const vantage from = vantage_of(scene, camera->origin);
  tp_random random = tp_random_stream(seed, FIRST_STREAM);
  *depth = (tp_depth_picture){lens->width, lens->height,
                              calloc((size_t)lens->width * lens->height, sizeof(uint16_t))};
  if (!depth->values) return TP_NO_MEMORY(error);
  for (int row = 0; row < lens->height; row++) {
    for (int column = 0; column < lens->width; column++) {
      const tp_vec3 way = tp_unit(tp_lens_ray(lens, (float)column, (float)row));
      const float range = cast_ray(&from, tp_rotate(camera, way));
      if (range > MAX_RANGE) continue;
      depth->values[row * lens->width + column] = (uint16_t)lrintf(
          1000 * way.z * tp_max(range + RANGE_NOISE * tp_random_normal(&random), 0));
    }
  }
  return TP_OK;
}

void tp_scene_photograph(const tp_scene *scene, const tp_frame *camera, float focal, tp_vec3 ball,
                         float ball_radius, tp_picture *picture) {
  const vantage from = vantage_of(scene, camera->origin);
  const tp_vec3 to_ball = tp_sub(ball, camera->origin);
  uint8_t *rgb = picture->rgb;
  for (int row = 0; row < picture->height; row++) {
    for (int column = 0; column < picture->width; column++, rgb += 3) {
      const tp_vec3 pixel = tp_vec((float)column - (float)(picture->width - 1) / 2,
                                   (float)row - (float)(picture->height - 1) / 2, focal);
      const tp_vec3 direction = tp_rotate(camera, tp_unit(pixel));
      const float range = cast_ray(&from, direction);
      const float along = tp_dot(to_ball, direction);
      const bool on_ball =
          along > 0 && along < range && tp_norm(tp_cross(to_ball, direction)) < ball_radius;
      rgb[0] = rgb[1] = rgb[2] =
          on_ball ? 15 : shade_at(tp_along(camera->origin, direction, range));
    }
  }
}

// Appends the returns of a camera that looks along its z axis, with x to the right and y down.
static __attribute__((flatten)) void add_view(const tp_scene *scene, const tp_frame *camera,
                                              tp_random random, tp_cloud *cloud) {
  const int first = cloud->count;
  const vantage from = vantage_of(scene, camera->origin);
  for (int row = 0; row < ROWS; row++) {
    for (int column = 0; column < COLUMNS; column++) {
      const tp_vec3 pixel = tp_vec((float)column - (COLUMNS - 1) / 2.0F,
                                   (float)row - (ROWS - 1) / 2.0F, FOCAL_LENGTH);
      const tp_vec3 direction = tp_rotate(camera, tp_unit(pixel));
      const float range = cast_ray(&from, direction);
      if (range > MAX_RANGE) continue;
      const float sensed = range + RANGE_NOISE * tp_random_normal(&random);
      cloud->points[cloud->count++] = tp_along(camera->origin, direction, sensed);
    }
  }
  cloud->views[cloud->view_count++] = (tp_view){camera->origin, first, cloud->count - first};
}

tp_frame tp_scan_camera(const tp_scan_rig *rig, int view) {
  static const float places[VIEWS][2] = {
      {0, 0.38F}, {0.15F, 0.38F}, {-0.15F, 0.38F}, {0, 0.28F}, {0, 0.48F}};
  const tp_frame turn = tp_frame_at(tp_vec(0, 0, 0), tp_vec(0, 0, rig->yaw));
  const tp_frame camera = {{0, -1, 0},
                           {0, 0, -1},
                           {1, 0, 0},
                           {rig->x, rig->scale * places[view][0], rig->scale * places[view][1]}};
  return tp_compose(&turn, &camera);
}

tp_status tp_scene_check_scan(const tp_scene *scene, tp_error *error) {
  for (int v = 0; v < VIEWS; v++) {
    const tp_vec3 origin = tp_scan_camera(&scene->scan, v).origin;
    bool blocked = tp_scene_distance(scene, origin) <= 0;
    for (const tp_wall *wall = scene->walls; wall < scene->walls + scene->wall_count; wall++) {
      const tp_frame frame = tp_wall_frame(wall);
      const tp_vec3 local = tp_untransform(&frame, origin);
      blocked |= local.x >= 0 && fabsf(local.y) < wall->width / 2 && local.z < wall->height;
    }
    if (!blocked) continue;
    return TP_REJECT(error,
                     "the scan's camera at (%g, %g, %g) stands behind a wall's face or inside a "
                     "solid; give the scene a smaller scan_x",
                     origin.x, origin.y, origin.z);
  }
  return TP_OK;
}

static tp_status reserve_views(int views, tp_cloud *cloud, tp_error *error) {
  *cloud = (tp_cloud){.points = malloc(sizeof(tp_vec3) * views * COLUMNS * ROWS),
                      .views = malloc(sizeof(tp_view) * views)};
  if (cloud->points && cloud->views) return TP_OK;
  tp_cloud_free(cloud);
  return TP_NO_MEMORY(error);
}

tp_status tp_scene_scan(const tp_scene *scene, uint64_t seed, tp_cloud *cloud, tp_error *error) {
  *cloud = (tp_cloud){0};
  TP_TRY(tp_scene_check_scan(scene, error));
  TP_TRY(reserve_views(VIEWS, cloud, error));
  for (int v = 0; v < VIEWS; v++) {
    const tp_frame camera = tp_scan_camera(&scene->scan, v);
    add_view(scene, &camera, tp_random_stream(seed, FIRST_STREAM + v), cloud);
  }
  return TP_OK;
}

tp_status tp_scene_image(const tp_scene *scene, const tp_frame *camera, uint64_t seed,
                         tp_cloud *image, tp_error *error) {
  TP_TRY(reserve_views(1, image, error));
  add_view(scene, camera, tp_random_stream(seed, FIRST_STREAM + VIEWS), image);
  return TP_OK;
}

void tp_scan_spoil(uint64_t seed, tp_cloud *scan) {
  tp_random random = tp_random_stream(seed, FIRST_STREAM + VIEWS + 1);
  if (scan->count == 0 || tp_random_below(&random, 2)) return;
  const float kept_share = tp_random_below(&random, 2) ? 1 : tp_random_uniform(&random, 0.15F, 1);
  const float noise = tp_random_below(&random, 2) ? 0 : tp_random_uniform(&random, 0, 0.003F);
  const tp_vec3 patch = scan->points[tp_random_below(&random, scan->count)];
  const float patch_radius = tp_random_uniform(&random, -0.1F, 0.15F);
  const int kept_views = 1 + tp_random_below(&random, 2 * VIEWS);
  const int point_count = scan->count;
  scan->count = 0;
  for (int v = 0; v < scan->view_count; v++) {
    tp_view *view = &scan->views[v];
    const int first = scan->count;
    for (int i = view->first; i < view->first + view->count && v < kept_views; i++) {
      const tp_vec3 point = scan->points[i];
      if (tp_random_uniform(&random, 0, 1) > kept_share || tp_distance(point, patch) < patch_radius)
        continue;
      const float shift = noise > 0 ? noise * tp_random_normal(&random) : 0;
      scan->points[scan->count++] = tp_along(point, tp_unit(tp_sub(point, view->origin)), shift);
    }
    *view = (tp_view){view->origin, first, scan->count - first};
  }
  if (scan->count == 0) scan->count = point_count;  // nothing has been moved yet
  if (tp_random_below(&random, 3) == 0) scan->view_count = 0;
}
