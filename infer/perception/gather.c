#include "infer/perception/gather.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/lens.h"
#include "core/mesh.h"
#include "infer/perception/clean.h"
#include "infer/perception/photographs.h"
#include "infer/reach.h"
#include "infer/voxels.h"

static const float kMeshPitch = 0.003F, kLargestMesh = 100;  // m
static const float kMeshSurround = 1.3F;                     // in reaches

static tp_frame pose_of(const tp_source *source) {
  return source->posed ? source->pose : tp_frame_identity();
}

// Rays speak for the whole cloud, so it keeps its origins only if every part has them.
static tp_status append(tp_cloud *cloud, tp_cloud *part, tp_error *error) {
  if (!cloud->points) {
    *cloud = *part;
    *part = (tp_cloud){0};
    return TP_OK;
  }
  if (part->count > INT_MAX / 4 - cloud->count)
    return TP_REJECT(error, "that makes over %d points", INT_MAX / 4);
  tp_vec3 *points =
      realloc(cloud->points, ((size_t)cloud->count + part->count + 1) * sizeof *points);
  if (points) cloud->points = points;
  tp_view *views =
      realloc(cloud->views, (cloud->view_count + part->view_count + 1) * sizeof *views);
  if (views) cloud->views = views;
  if (!points || !views) return TP_NO_MEMORY(error);
  memcpy(points + cloud->count, part->points, (size_t)part->count * sizeof *points);
  if (!part->view_count) cloud->view_count = 0;
  for (int i = 0; cloud->view_count && i < part->view_count; i++)
    views[cloud->view_count++] =
        (tp_view){part->views[i].origin, cloud->count + part->views[i].first, part->views[i].count};
  cloud->count += part->count;
  cloud->deviation = tp_max(cloud->deviation, part->deviation);
  return TP_OK;
}

// In the base frame.
static void cut(const tp_source *source, const tp_gathering *settings, tp_cloud *points,
                tp_gathered *counts) {
  for (int i = 0; settings->crops && i < points->count; i++) {
    if (tp_box_gap(settings->crop, points->points[i]) > 0) points->points[i].x = NAN;
  }
  if (settings->crops) counts->cropped += tp_cloud_compact(points);
  if (!source->shows_robot) return;
  counts->body += tp_drop_body(points, settings->arm, source->config);
  tp_cloud_compact(points);
}

static void place(const tp_source *source, tp_cloud *points) {
  for (int i = 0; source->posed && i < points->count; i++)
    points->points[i] = tp_transform(&source->pose, points->points[i]);
  for (int i = 0; source->posed && i < points->view_count; i++)
    points->views[i].origin = tp_transform(&source->pose, points->views[i].origin);
}

tp_status tp_gather_points(const tp_source *source, const tp_gathering *settings, tp_cloud *points,
                           int width, tp_cloud *cloud, tp_gathered *counts, tp_error *error) {
  counts->read += points->count;
  for (tp_vec3 *point = points->points; point < points->points + points->count; point++) {
    if (point->x == 0 && point->y == 0 && point->z == 0)
      *point = tp_vec(NAN, NAN, NAN);  // no return
  }
  const bool is_image = width > 0 && tp_is_in_optical_frame(points, width);
  if ((is_image || source->from_sensor) && !points->view_count) {
    free(points->views);
    points->views = malloc(sizeof *points->views);
    if (!points->views) return TP_NO_MEMORY(error);
    points->views[points->view_count++] = (tp_view){.count = points->count};
  }
  int flying = 0;
  if (is_image && !settings->raw) TP_TRY(tp_drop_flying_pixels(points, width, &flying, error));
  counts->invalid += tp_cloud_compact(points) - flying;
  place(source, points);
  cut(source, settings, points, counts);
  const tp_world_settings world = tp_survey_settings(settings->arm, &settings->safety);
  if (!is_image && !settings->raw) TP_TRY(tp_drop_strays(points, &world, &flying, error));
  if (flying > 0) tp_cloud_compact(points);
  counts->flying += flying;
  return append(cloud, points, error);
}

static void scale(tp_vec3 *points, size_t count, float unit) {
  for (size_t i = 0; unit > 0 && i < count; i++) {
    points[i] = tp_scale(points[i], unit);
    if (!isfinite(points[i].x + points[i].y + points[i].z)) points[i] = tp_vec(NAN, NAN, NAN);
  }
}

static tp_status cover_mesh(const tp_source *source, const tp_gathering *settings, tp_mesh *mesh,
                            tp_cloud *points, tp_error *error) {
  const tp_frame pose = pose_of(source);
  tp_box bounds = tp_box_empty();
  for (int i = 0; i < 3 * mesh->count; i++) {
    tp_vec3 *corner = &mesh->triangles[i / 3].corners[i % 3];
    *corner = tp_transform(&pose, tp_scale(*corner, source->unit > 0 ? source->unit : 1));
    bounds = tp_box_add(bounds, *corner);
  }
  if (mesh->count && !(tp_box_longest(bounds) <= kLargestMesh)) {
    return TP_FAIL(error, TP_BAD_INPUT, "cloud_units",
                   "it is %.0f m across, so it seems to be in millimetres; give --units mm",
                   tp_box_longest(bounds));
  }
  const float far = kMeshSurround * tp_reach_bound(settings->arm);
  const tp_box surround = {{-far, -far, -far}, {far, far, far}};
  return tp_mesh_sample(mesh, kMeshPitch, settings->crops ? settings->crop : surround, points,
                        error);
}

static tp_status gather_mesh(const tp_source *source, const tp_gathering *settings,
                             tp_cloud *points, tp_cloud *cloud, tp_gathered *counts,
                             tp_error *error) {
  tp_mesh mesh = {0};
  tp_cloud_free(points);
  tp_status status = tp_mesh_read_scene(source->path, &mesh, points, error);
  if (status == TP_OK) {
    scale(points->points, (size_t)points->count, source->unit);
    tp_cloud_compact(points);
    place(source, points);
    status = cover_mesh(source, settings, &mesh, points, error);
    if (status != TP_OK) tp_error_prefix(error, "%s", source->path);
  }
  tp_mesh_free(&mesh);
  TP_TRY(status);
  counts->read += points->count;
  cut(source, settings, points, counts);
  return append(cloud, points, error);
}

static tp_status read_depth(const tp_source *source, tp_cloud *points, int *width,
                            tp_error *error) {
  tp_depth_picture depth;
  tp_lens lens;
  tp_status status = tp_depth_read(source->path, &depth, error);
  if (status == TP_OK && (!source->camera_info[0] || !source->posed))
    status = TP_REJECT(error, "%s: a depth image needs its camera_info and its camera's pose",
                       source->path);
  if (status == TP_OK) status = tp_lens_read(source->camera_info, &lens, error);
  if (status == TP_OK)
    status = tp_lens_suits(&lens, depth.width, depth.height, source->path, error);
  if (status == TP_OK)
    status = tp_lens_lift(&lens, &depth, source->unit > 0 ? source->unit : 0.001F, points, error);
  *width = depth.width;
  free(depth.values);
  return status;
}

static tp_status gather_file(const tp_source *source, const tp_gathering *settings,
                             tp_cloud *points, tp_cloud *cloud, tp_gathered *counts,
                             tp_error *error) {
  if (tp_is_mesh_file(source->path))
    return gather_mesh(source, settings, points, cloud, counts, error);
  tp_cloud_facts facts = {0};
  tp_source seen = *source;
  if (tp_path_ends_in(source->path, ".png")) {
    seen.from_sensor = true;
    TP_TRY(read_depth(source, points, &facts.width, error));
  } else {
    TP_TRY(tp_cloud_read_whole(source->path, points, &facts, error));
    if (facts.faces > 0) return gather_mesh(source, settings, points, cloud, counts, error);
    scale(points->points, (size_t)points->count, source->unit);
    for (int i = 0; i < points->view_count; i++) scale(&points->views[i].origin, 1, source->unit);
  }
  return tp_gather_points(&seen, settings, points, facts.width, cloud, counts, error);
}

static tp_status thin(float voxel, tp_cloud *cloud, tp_gathered *counts, tp_error *error) {
  tp_voxels voxels = tp_voxels_make(voxel);
  for (int i = 0; i < cloud->count; i++) {
    if (tp_voxels_keep_first(&voxels, &cloud->points[i], 1, &(tp_vec3){0}) == 0)
      cloud->points[i].x = NAN;
  }
  counts->thinned = tp_cloud_compact(cloud);
  const bool failed = voxels.failed;
  tp_voxels_free(&voxels);
  return failed ? TP_NO_MEMORY(error) : TP_OK;
}

tp_status tp_gather(const tp_sources *sources, const tp_gathering *settings, tp_cloud *cloud,
                    tp_gathered *counts, tp_error *error) {
  *cloud = (tp_cloud){0};
  *counts = (tp_gathered){0};
  for (const tp_source *source = sources->all; source < sources->all + sources->count; source++) {
    tp_cloud points = {0};
    const tp_status status =
        source->path[0] ? gather_file(source, settings, &points, cloud, counts, error) : TP_OK;
    tp_cloud_free(&points);
    TP_TRY(status);
  }
  TP_TRY(tp_gather_photographs(sources, settings, cloud, counts, error));
  return settings->voxel > 0 ? thin(settings->voxel, cloud, counts, error) : TP_OK;
}
