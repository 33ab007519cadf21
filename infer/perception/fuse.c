#include "infer/perception/fuse.h"

#include <stdlib.h>
#include <string.h>

#include "core/sensor/mesh_topology.h"
#include "core/util/clock.h"
#include "infer/perception/filter.h"
#include "infer/planning/ik.h"
#include "infer/points/point_bvh_build.h"

static const float kMeshPitch = 0.003F, kLargestMesh = 100;  // m
static const float kOnSurface = 1e-4F;                       // m

static tp_frame pose_of(const tp_source *source) {
  return source->posed ? source->pose : tp_frame_identity();
}

// The grid of an image's points, which are still in its optical frame, by least squares.
static void find_grid(const tp_cloud *image, int width, tp_view_returns *grid) {
  for (int axis = 0; axis < 2; axis++) {
    double n = 0, sum_ray = 0, sum_pixel = 0, squares = 0, products = 0;
    for (int i = 0; i < image->count; i += (image->count / 1024) | 1) {
      const tp_vec3 point = image->points[i];
      if (!(point.z > 0) || isnan(point.x)) continue;
      const int row = i / width;
      const double ray = (axis ? point.y : point.x) / point.z, pixel = axis ? row : i % width;
      n++;
      sum_ray += ray;
      sum_pixel += pixel;
      squares += ray * ray;
      products += ray * pixel;
    }
    const double focal = (n * products - sum_ray * sum_pixel) / (n * squares - sum_ray * sum_ray);
    grid->focal[axis] = (float)fabs(focal);
    grid->centre[axis] = (float)((sum_pixel - focal * sum_ray) / copysign(n, focal));
  }
  if (!(grid->focal[0] >= 1 && grid->focal[1] >= 1 && isfinite(grid->focal[0] + grid->focal[1])))
    *grid = (tp_view_returns){0};
}

// Moves a run's points on the robot to its end, and returns how many others there are.
static int set_robot_aside(const tp_source *source, const tp_arm *arm, tp_vec3 *points, int count) {
  return source->shows_robot ? tp_partition_body(points, count, arm, source->config) : count;
}

// Makes the range images of the views that have origins, and then removes the robot.
static tp_status take_rays(const tp_source *source, const tp_gathering *settings,
                           tp_view_returns returns, tp_cloud *points, tp_evidence *evidence,
                           tp_gathered *counts, tp_error *error) {
  const tp_cloud *earlier = &evidence->cloud;
  const int first = earlier->view_count ? earlier->view_count : earlier->count > 0;
  const tp_view whole = {.origin.x = NAN, .count = points->count};
  for (int i = 0; i == 0 || i < points->view_count; i++) {
    const tp_view *view = points->view_count ? &points->views[i] : &whole;
    tp_vec3 *own = points->points + view->first;
    returns.view = first + i;
    returns.points = own;
    returns.count = set_robot_aside(source, settings->arm, own, view->count);
    returns.on_robot = own + returns.count;
    returns.on_robot_count = view->count - returns.count;
    returns.camera.origin = view->origin;
    returns.has_near_limit = source->has_near_limit;
    const double began = tp_real_time();
    if (tp_view_has_origin(view) && !settings->points_only)
      TP_TRY(tp_range_images_add(&evidence->images, &returns, error));
    counts->imaging_seconds += tp_real_time() - began;
    for (int k = returns.count; k < view->count; k++) own[k].x = NAN;
  }
  if (source->shows_robot) counts->body += tp_cloud_compact(points);
  return TP_OK;
}

// A point with no origin casts the only shadow that it has, so for planning it stays.
static void crop(const tp_gathering *settings, tp_cloud *points, tp_gathered *counts) {
  if (!settings->crops || settings->only_counts_cropped ||
      !(settings->points_only || tp_cloud_has_origins(points)))
    return;
  for (int i = 0; i < points->count; i++) {
    if (tp_box_gap(settings->crop, points->points[i]) > 0) points->points[i].x = NAN;
  }
  counts->cropped += tp_cloud_compact(points);
}

static void place(const tp_source *source, tp_cloud *points) {
  for (int i = 0; source->posed && i < points->count; i++)
    points->points[i] = tp_transform(&source->pose, points->points[i]);
  for (int i = 0; source->posed && i < points->view_count; i++)
    points->views[i].origin = tp_transform(&source->pose, points->views[i].origin);
}

static tp_status add_placed(const tp_source *source, const tp_gathering *settings,
                            tp_view_returns grid, tp_cloud *points, tp_evidence *evidence,
                            tp_gathered *counts, tp_error *error) {
  TP_TRY(take_rays(source, settings, grid, points, evidence, counts, error));
  crop(settings, points, counts);
  return tp_cloud_append(&evidence->cloud, points, error);
}

tp_status tp_gather_points(const tp_source *source, const tp_gathering *settings, tp_cloud *points,
                           int width, tp_evidence *evidence, tp_gathered *counts, tp_error *error) {
  counts->read += points->count;
  for (tp_vec3 *point = points->points; point < points->points + points->count; point++) {
    if (point->x == 0 && point->y == 0 && point->z == 0)
      *point = tp_vec(NAN, NAN, NAN);  // no return
  }
  const bool is_image = width > 0 && tp_is_in_optical_frame(points, width);
  if (is_image || source->from_sensor) TP_TRY(tp_cloud_give_view(points, tp_vec(0, 0, 0), error));
  tp_view_returns grid = {0};
  if (is_image && tp_norm(points->views->origin) == 0) find_grid(points, width, &grid);
  grid.aimed = grid.focal[0] > 0;
  grid.camera = pose_of(source);
  int flying = 0;
  if (is_image && !settings->raw) TP_TRY(tp_drop_flying_pixels(points, width, &flying, error));
  counts->invalid += tp_cloud_compact(points) - flying;
  place(source, points);
  if (!is_image && !settings->raw) {
    TP_TRY(
        tp_drop_strays(points, tp_reach_bound(settings->arm), settings->threads, &flying, error));
    if (flying > 0) tp_cloud_compact(points);
  }
  counts->flying += flying;
  return add_placed(source, settings, grid, points, evidence, counts, error);
}

static tp_box surround_of(const tp_arm *arm) {
  const float far = TP_SURROUND_REACHES * tp_reach_bound(arm);
  return (tp_box){{-far, -far, -far}, {far, far, far}};
}

tp_status tp_evidence_points(const tp_evidence *evidence, const tp_arm *arm, tp_cloud *cloud,
                             tp_error *error) {
  tp_cloud samples = {0};
  TP_TRY(tp_cloud_copy(&evidence->cloud, cloud, error));
  tp_status status = tp_mesh_sample(&evidence->mesh, kMeshPitch, surround_of(arm), &samples, error);
  if (status == TP_OK) status = tp_cloud_append(cloud, &samples, error);
  tp_cloud_free(&samples);
  return status;
}

// An exact mesh already holds what lies on its surface, such as the edges that CAD draws as lines.
static tp_status keep_off_surface(const tp_mesh *mesh, tp_cloud *points, tp_error *error) {
  if (points->count == 0) return TP_OK;
  tp_pool memory = {0};
  const tp_triangle_bvh surface = tp_triangle_bvh_build(mesh->triangles, mesh->count, &memory);
  const tp_status status = tp_pool_status(&memory, error);
  for (int i = 0; status == TP_OK && i < points->count; i++) {
    if (tp_triangle_nearest(&surface, points->points[i], kOnSurface).distance < kOnSurface)
      points->points[i].x = NAN;
  }
  tp_cloud_compact(points);
  tp_pool_release(&memory);
  return status;
}

static tp_cloud corners_of(const tp_mesh *mesh) {
  return (tp_cloud){.points = (tp_vec3 *)mesh->triangles, .count = 3 * mesh->count};
}

tp_status tp_gather_mesh(const tp_source *source, const tp_gathering *settings, tp_scan_file *file,
                         tp_evidence *evidence, tp_gathered *counts, tp_error *error) {
  const tp_mesh *mesh = &file->mesh;
  tp_cloud *points = &file->points, corners = corners_of(mesh), ends = corners_of(&file->wires);
  const float size = tp_box_longest(tp_box_join(tp_box_around(corners.points, corners.count),
                                                tp_box_around(ends.points, ends.count)));
  if (corners.count + ends.count > 0 && !(size <= kLargestMesh)) {
    return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                   "it is %.0f m across, so it seems to be in millimetres; give --units mm", size);
  }
  tp_cloud_compact(points);
  const bool may_be_exact = !settings->points_only && !source->shows_robot && !points->view_count;
  bool exact = may_be_exact && settings->safety.complete;
  if (may_be_exact && !exact) TP_TRY(tp_mesh_is_closed(mesh, &exact, error));
  place(source, &corners);
  place(source, &ends);
  place(source, points);
  const bool within_crop = settings->crops && settings->points_only;
  const tp_box region = within_crop ? settings->crop : surround_of(settings->arm);
  TP_TRY(tp_mesh_sample(&file->wires, kMeshPitch, region, points, error));
  if (exact) {
    TP_TRY(keep_off_surface(mesh, points, error));
    TP_TRY(tp_mesh_append(&evidence->mesh, mesh->triangles, mesh->count, error));
  } else {
    TP_TRY(tp_mesh_sample(mesh, kMeshPitch, region, points, error));
  }
  counts->read += points->count;
  if (points->view_count > 1) points->view_count = 0;
  if (points->view_count == 1) points->views->count = points->count;
  return add_placed(source, settings, (tp_view_returns){0}, points, evidence, counts, error);
}
