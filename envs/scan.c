#include "envs/scan.h"

#include <stdlib.h>

#include "core/random.h"

enum { VIEWS = 5, COLUMNS = 160, ROWS = 120, FIRST_STREAM = 0x5CA0 };

#define FOCAL_LENGTH (COLUMNS / 2.0F)  // pixels: 90 degrees wide
#define MAX_RANGE 1.5F
#define RANGE_NOISE 0.001F

// The stretch of a ray that lies within a convex shape; empty unless enter <= leave.
typedef struct {
  float enter, leave;
} stretch;

static const stretch whole_ray = {0, INFINITY};
static const stretch no_stretch = {INFINITY, 0};

// Keeps the part where |offset + t rate| <= half_size.
static inline stretch within_slab(stretch inside, float offset, float rate, float half_size) {
  if (rate == 0) return fabsf(offset) <= half_size ? inside : no_stretch;
  const float middle = -offset / rate;
  const float half = half_size / fabsf(rate);
  return (stretch){tp_max(inside.enter, middle - half), tp_min(inside.leave, middle + half)};
}

// Keeps the part where the length of offset + t rate is at most `radius`.
static inline stretch within_round(stretch inside, tp_vec3 offset, tp_vec3 rate, float radius) {
  const float speed_squared = tp_dot(rate, rate);
  const float middle = speed_squared > 0 ? -tp_dot(offset, rate) / speed_squared : 0;
  const tp_vec3 nearest = tp_along(offset, rate, middle);
  const float room = radius * radius - tp_dot(nearest, nearest);
  if (room <= 0) return no_stretch;
  const float half = sqrtf(room / speed_squared);
  return (stretch){tp_max(inside.enter, middle - half), tp_min(inside.leave, middle + half)};
}

static inline stretch within_height(float z, float rate) {
  return within_slab(whole_ray, z - TP_SCENE_HEIGHT / 2, rate, TP_SCENE_HEIGHT / 2);
}

static inline stretch within_hole(const tp_hole *hole, tp_vec3 origin, tp_vec3 direction) {
  const tp_vec3 offset = tp_vec(0, origin.y - hole->y, origin.z - hole->z);
  if (hole->diameter > 0) {
    return within_round(whole_ray, offset, tp_vec(0, direction.y, direction.z), hole->diameter / 2);
  }
  const stretch across = within_slab(whole_ray, offset.y, direction.y, hole->width / 2);
  return within_slab(across, offset.z, direction.z, hole->height / 2);
}

// The ray is in the wall's frame. One that enters by a hole can meet only that hole's bore.
static inline float wall_range(const tp_wall *wall, tp_vec3 origin, tp_vec3 direction) {
  stretch inside = within_height(origin.z, direction.z);
  inside = within_slab(inside, origin.x - wall->thickness / 2, direction.x, wall->thickness / 2);
  inside = within_slab(inside, origin.y, direction.y, TP_WALL_HALF_WIDTH);
  if (inside.enter > inside.leave) return INFINITY;
  for (int h = 0; h < wall->hole_count; h++) {
    const stretch open = within_hole(&wall->holes[h], origin, direction);
    if (open.enter <= inside.enter && inside.enter < open.leave) {
      return open.leave < inside.leave ? open.leave : INFINITY;
    }
  }
  return inside.enter;
}

static inline float post_range(const tp_post *post, tp_vec3 origin, tp_vec3 direction) {
  const stretch inside = within_round(within_height(origin.z, direction.z),
                                      tp_vec(origin.x - post->x, origin.y - post->y, 0),
                                      tp_vec(direction.x, direction.y, 0), post->radius);
  return inside.enter <= inside.leave ? inside.enter : INFINITY;
}

// The scene from one origin, with what all of its rays share.
typedef struct {
  const tp_scene *scene;
  tp_vec3 origin;
  tp_frame walls[TP_MAX_WALLS];
  tp_vec3 origin_in_wall[TP_MAX_WALLS];
} vantage;

static vantage vantage_of(const tp_scene *scene, tp_vec3 origin) {
  vantage from = {.scene = scene, .origin = origin};
  for (int w = 0; w < scene->wall_count; w++) {
    from.walls[w] = tp_wall_frame(&scene->walls[w]);
    from.origin_in_wall[w] = tp_untransform(&from.walls[w], origin);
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
  for (int p = 0; p < scene->post_count; p++) {
    range = tp_min(range, post_range(&scene->posts[p], from->origin, direction));
  }
  return range;
}

float tp_scene_ray(const tp_scene *scene, tp_vec3 origin, tp_vec3 direction) {
  const vantage from = vantage_of(scene, origin);
  return cast_ray(&from, direction);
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

static tp_status check_camera(const tp_scene *scene, tp_vec3 origin, tp_error *error) {
  bool blocked = tp_scene_distance(scene, origin) <= 0;
  for (int w = 0; w < scene->wall_count; w++) {
    const tp_frame frame = tp_wall_frame(&scene->walls[w]);
    blocked |= tp_untransform(&frame, origin).x >= 0;
  }
  if (!blocked) return TP_OK;
  return TP_REJECT(error,
                   "the scan's camera at (%g, %g, %g) stands behind a wall's face or inside a "
                   "post; give the scene a smaller scan_x",
                   origin.x, origin.y, origin.z);
}

tp_status tp_scene_scan(const tp_scene *scene, uint64_t seed, tp_cloud *cloud, tp_error *error) {
  const float x = scene->scan_x;
  const tp_vec3 origins[VIEWS] = {
      {x, 0, 0.38F}, {x, 0.15F, 0.38F}, {x, -0.15F, 0.38F}, {x, 0, 0.28F}, {x, 0, 0.48F}};
  *cloud = (tp_cloud){0};
  for (int v = 0; v < VIEWS; v++) TP_TRY(check_camera(scene, origins[v], error));
  cloud->points = malloc(sizeof(tp_vec3) * VIEWS * COLUMNS * ROWS);
  cloud->views = malloc(sizeof(tp_view) * VIEWS);
  if (!cloud->points || !cloud->views) {
    tp_cloud_free(cloud);
    return TP_NO_MEMORY(error);
  }
  for (int v = 0; v < VIEWS; v++) {
    const tp_frame camera = {{0, -1, 0}, {0, 0, -1}, {1, 0, 0}, origins[v]};
    add_view(scene, &camera, tp_random_stream(seed, FIRST_STREAM + v), cloud);
  }
  return TP_OK;
}
