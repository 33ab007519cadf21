#include "envs/sim/depth_camera.h"

#include <stdlib.h>

#include "core/util/random.h"
#include "envs/sim/ray_cast.h"
#include "envs/sim/stereo.h"

enum { VIEWS = TP_SCAN_VIEWS, COLUMNS = 160, ROWS = 120, FIRST_STREAM = 0x5CA0 };

#define MAX_RANGE 4.0F
#define MAX_PAPER_RANGE 1.5F
#define RANGE_NOISE 0.001F

// Waves of unrelated lengths, so that no two places look alike.
static uint8_t shade_at(tp_vec3 place) {
  static const tp_vec3 waves[] = {
      {31, 47, -23}, {-67, 29, 83}, {101, -131, 59}, {-19, 173, 149}, {211, 97, -239}};
  float shade = 175;
  for (size_t i = 0; i < sizeof waves / sizeof *waves; i++)
    shade += 13 * sinf(tp_dot(waves[i], place));
  return isfinite(shade) ? (uint8_t)shade : 250;
}

void tp_scene_photograph(const tp_scene *scene, const tp_frame *camera, float focal, tp_vec3 ball,
                         float ball_radius, tp_picture *picture) {
  enum { RUN = 1024 };  // pixels of a row that are cast together
  tp_vec3 directions[RUN];
  float ranges[RUN];
  const tp_vec3 to_ball = tp_sub(ball, camera->origin);
  uint8_t *rgb = picture->rgb;
  for (int row = 0; row < picture->height; row++) {
    for (int left = 0; left < picture->width; left += RUN) {
      const int count = picture->width - left < RUN ? picture->width - left : RUN;
      for (int i = 0; i < count; i++) {
        const tp_vec3 pixel = tp_vec((float)(left + i) - (float)(picture->width - 1) / 2,
                                     (float)row - (float)(picture->height - 1) / 2, focal);
        directions[i] = tp_rotate(camera, tp_unit(pixel));
      }
      tp_cast_rays(scene, false, &(tp_ray_grid){camera->origin, count, 1, directions, ranges});
      for (int i = 0; i < count; i++, rgb += 3) {
        const float along = tp_dot(to_ball, directions[i]);
        const bool on_ball = along > 0 && along < ranges[i] &&
                             tp_norm(tp_cross(to_ball, directions[i])) < ball_radius;
        rgb[0] = rgb[1] = rgb[2] =
            on_ball ? 15 : shade_at(tp_along(camera->origin, directions[i], ranges[i]));
      }
    }
  }
}

tp_camera_model tp_scan_rig_lens(const tp_scan_rig *rig) {
  const int factor = rig->high_resolution ? 2 : 1;
  return tp_ideal_lens(factor * COLUMNS, factor * ROWS,
                       (float)(factor * COLUMNS) / 2);  // 90 degrees
}

tp_camera_model tp_scan_lens(void) {
  return tp_scan_rig_lens(&TP_DEFAULT_SCAN);
}

// Writes each pixel's exact range and the z of its unit ray. The caller frees `*ranges`, which
// holds both, if this succeeds.
static tp_status cast_lens(const tp_scene *scene, const tp_rods *rods, const tp_frame *camera,
                           const tp_camera_model *lens, float **ranges, float **cosines,
                           tp_error *error) {
  const size_t count = (size_t)lens->width * lens->height;
  const tp_ray_grid rays = {camera->origin, lens->width, lens->height,
                            malloc(count * sizeof(tp_vec3)), calloc(2 * count, sizeof(float))};
  if (!rays.directions || !rays.ranges) {
    free(rays.directions);
    free(rays.ranges);
    return TP_NO_MEMORY(error);
  }
  *ranges = rays.ranges;
  *cosines = rays.ranges + count;
  for (int row = 0, i = 0; row < lens->height; row++) {
    for (int column = 0; column < lens->width; column++, i++) {
      const tp_vec3 way = tp_unit(tp_camera_ray(lens, (float)column, (float)row));
      rays.directions[i] = tp_rotate(camera, way);
      (*cosines)[i] = way.z;
    }
  }
  tp_cast_rays(scene, true, &rays);
  if (rods) tp_cast_rods(rods, &rays);
  free(rays.directions);
  return TP_OK;
}

static tp_status reserve_depth(const tp_camera_model *lens, tp_depth_picture *depth,
                               tp_error *error) {
  *depth = (tp_depth_picture){lens->width, lens->height,
                              calloc((size_t)lens->width * lens->height, sizeof(uint16_t))};
  return depth->values ? TP_OK : TP_NO_MEMORY(error);
}

tp_status tp_scene_depth(const tp_scene *scene, const tp_frame *camera, const tp_camera_model *lens,
                         uint64_t seed, tp_depth_picture *depth, tp_error *error) {
  float *ranges = NULL, *cosines = NULL;
  TP_TRY(reserve_depth(lens, depth, error));
  TP_TRY(cast_lens(scene, NULL, camera, lens, &ranges, &cosines, error));
  tp_random random = tp_random_stream(seed, FIRST_STREAM);
  for (int i = 0; i < lens->width * lens->height; i++) {
    if (ranges[i] > MAX_RANGE) continue;
    depth->values[i] = (uint16_t)lrintf(
        1000 * cosines[i] * tp_max(ranges[i] + RANGE_NOISE * tp_random_normal(&random), 0));
  }
  free(ranges);
  return TP_OK;
}

tp_status tp_scene_stereo_depth(const tp_scene *scene, const tp_frame *camera,
                                const tp_camera_model *lens, uint64_t seed, tp_depth_picture *depth,
                                tp_error *error) {
  return tp_scene_stereo_depth_among(scene, NULL, camera, lens, seed, depth, error);
}

tp_status tp_scene_stereo_depth_among(const tp_scene *scene, const tp_rods *rods,
                                      const tp_frame *camera, const tp_camera_model *lens,
                                      uint64_t seed, tp_depth_picture *depth, tp_error *error) {
  float *exact = NULL, *cosines = NULL;
  TP_TRY(reserve_depth(lens, depth, error));
  TP_TRY(cast_lens(scene, rods, camera, lens, &exact, &cosines, error));
  for (int i = 0; i < lens->width * lens->height; i++)
    exact[i] = exact[i] > MAX_RANGE ? INFINITY : exact[i] * cosines[i];
  tp_stereo_sense(exact, seed, depth);
  free(exact);
  return TP_OK;
}

// Appends the returns of a camera that looks along its z axis, with x to the right and y down. The
// rays' directions are kept in the cloud's spare room until the points replace them.
static void add_view(const tp_scene *scene, const tp_scan_rig *rig, const tp_frame *camera,
                     tp_random random, float *ranges, tp_cloud *cloud) {
  const int first = cloud->count;
  const tp_camera_model lens = tp_scan_rig_lens(rig);
  const tp_ray_grid rays = {camera->origin, lens.width, lens.height, cloud->points + first, ranges};
  for (int row = 0; row < lens.height; row++) {
    for (int column = 0; column < lens.width; column++) {
      const tp_vec3 pixel = tp_vec((float)column - lens.cx, (float)row - lens.cy, lens.fx);
      rays.directions[row * lens.width + column] = tp_rotate(camera, tp_unit(pixel));
    }
  }
  tp_cast_rays(scene, rig->sees_room, &rays);
  for (int i = 0; i < lens.width * lens.height; i++) {
    if (ranges[i] > (rig->sees_room ? MAX_RANGE : MAX_PAPER_RANGE)) continue;
    const float sensed = ranges[i] + RANGE_NOISE * tp_random_normal(&random);
    cloud->points[cloud->count++] = tp_along(camera->origin, rays.directions[i], sensed);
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

// Each view's noise has its own stream, from `stream` on.
static tp_status take_views(const tp_scene *scene, const tp_scan_rig *rig, const tp_frame *cameras,
                            int count, uint64_t seed, int stream, tp_cloud *cloud,
                            tp_error *error) {
  const tp_camera_model lens = tp_scan_rig_lens(rig);
  const size_t pixels = (size_t)lens.width * lens.height;
  *cloud = (tp_cloud){.points = malloc(sizeof(tp_vec3) * count * pixels),
                      .views = malloc(sizeof(tp_view) * count)};
  float *ranges = malloc(sizeof(float) * pixels);
  const bool has_memory = cloud->points && cloud->views && ranges;
  for (int v = 0; v < count && has_memory; v++)
    add_view(scene, rig, &cameras[v], tp_random_stream(seed, stream + v), ranges, cloud);
  free(ranges);
  if (has_memory) return TP_OK;
  tp_cloud_free(cloud);
  return TP_NO_MEMORY(error);
}

tp_status tp_scene_scan(const tp_scene *scene, uint64_t seed, tp_cloud *cloud, tp_error *error) {
  *cloud = (tp_cloud){0};
  TP_TRY(tp_scene_check_scan(scene, error));
  tp_frame cameras[VIEWS];
  for (int v = 0; v < VIEWS; v++) cameras[v] = tp_scan_camera(&scene->scan, v);
  return take_views(scene, &scene->scan, cameras, VIEWS, seed, FIRST_STREAM, cloud, error);
}

tp_status tp_scene_image(const tp_scene *scene, const tp_frame *camera, uint64_t seed,
                         tp_cloud *image, tp_error *error) {
  const tp_scan_rig rig = {.sees_room = true};
  return take_views(scene, &rig, camera, 1, seed, FIRST_STREAM + VIEWS, image, error);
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
