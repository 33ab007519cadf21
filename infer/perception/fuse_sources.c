// Reading each of a scene's sources in turn, and thinning the whole.
#include <stdio.h>
#include <string.h>

#include "infer/perception/fuse.h"
#include "infer/perception/monocular_depth.h"
#include "infer/planning/ik.h"
#include "infer/points/voxel_hash.h"
#include "infer/world/placement.h"

// Past this many points, further views keep only those that fall in a new cube of this side (m)
// near the arm. Their rays are all in their range images.
enum { MAX_UNTHINNED = 4000000 };
static const float kCrowdedVoxel = 0.003F;

static tp_status add_file(const tp_source *source, const tp_gathering *settings, tp_scan_file *file,
                          tp_evidence *evidence, tp_gathered *counts, tp_error *error) {
  tp_gathering own = *settings;
  if (file->facts.cropped && !own.crops && !source->posed && source->unit == 0) {
    own.crops = true;
    own.crop = file->facts.crop;
  }
  // Points alone are for looking at, which is how a wrong pose is found.
  const tp_site site = {tp_reach_bound(own.arm), own.safety.floor, own.crops ? &own.crop : NULL,
                        own.safety.empty_world};
  if (!own.points_only) TP_TRY(tp_check_source(source, file, &site, error));
  tp_source placed = *source;
  placed.pose = file->pose;
  placed.has_near_limit |= file->facts.has_near_limit;
  counts->has_near_limit |= placed.has_near_limit;
  if (file->kind == TP_SCAN_MESH)
    return tp_gather_mesh(&placed, &own, file, evidence, counts, error);
  return tp_gather_points(&placed, &own, &file->points, file->facts.width, evidence, counts, error);
}

static void note_columns(const char *columns, tp_gathered *counts) {
  const size_t used = strlen(counts->columns);
  if (!strstr(counts->columns, columns))
    snprintf(counts->columns + used, sizeof counts->columns - used, "%s%s", used ? "; " : "",
             columns);
}

// Adds to `applied` the keys that bear on this source.
static tp_status gather_source(const tp_source *source, const tp_gathering *settings,
                               unsigned *applied, tp_evidence *evidence, tp_gathered *counts,
                               tp_error *error) {
  tp_scan_file file = {0};
  tp_status status = source->path[0] ? tp_scan_file_read(source, &file, error) : TP_OK;
  if (source->image[0]) file.applied |= TP_KEY_CAMERA_INFO | TP_KEY_RECTIFIED | TP_KEY_FROM_SENSOR;
  const unsigned keys = tp_source_keys(source);
  *applied |= keys & file.applied;
  if (status == TP_OK)
    status = tp_reject_keys(keys & ~source->shared & ~file.applied,
                            source->path[0] ? source->path : source->image, error);
  if (status == TP_OK && source->path[0]) {
    note_columns(file.facts.columns, counts);
    status = add_file(source, settings, &file, evidence, counts, error);
    if (status != TP_OK) tp_error_prefix(error, "%s", source->path);
  }
  tp_scan_file_free(&file);
  return status;
}

// Each view is thinned apart, since a point that another view has too is still a ray of this one.
static tp_status thin(float voxel, tp_cloud *cloud, tp_gathered *counts, tp_error *error) {
  const tp_view whole = {.count = cloud->count};
  bool failed = false;
  for (int i = 0; i == 0 || i < cloud->view_count; i++) {
    const tp_view *view = cloud->view_count ? &cloud->views[i] : &whole;
    tp_vec3 *points = cloud->points + view->first;
    tp_voxels voxels = tp_voxels_make(voxel);
    for (int k = tp_voxels_keep_first(&voxels, points, view->count, points); k < view->count; k++)
      points[k].x = NAN;
    failed |= voxels.failed;
    tp_voxels_free(&voxels);
  }
  counts->thinned += tp_cloud_compact(cloud);
  return failed ? TP_NO_MEMORY(error) : TP_OK;
}

// Thins the views from `first` on against each other and all that `voxels` has met.
static void thin_crowd(const tp_arm *arm, int first, tp_voxels *voxels, tp_cloud *cloud,
                       tp_gathered *counts) {
  const float far = TP_SURROUND_REACHES * tp_reach_bound(arm);
  int kept = cloud->views[first].first;
  for (tp_view *view = cloud->views + first; view < cloud->views + cloud->view_count; view++) {
    tp_vec3 *points = cloud->points + kept;
    int count = 0;
    for (int i = view->first; i < view->first + view->count; i++) {
      if (!tp_view_has_origin(view) || tp_norm(cloud->points[i]) <= far)
        points[count++] = cloud->points[i];
    }
    if (tp_view_has_origin(view)) count = tp_voxels_keep_first(voxels, points, count, points);
    *view = (tp_view){view->origin, kept, count};
    kept += count;
  }
  counts->thinned += cloud->count - kept;
  cloud->count = kept;
}

tp_status tp_gather(const tp_sources *sources, const tp_gathering *settings, tp_evidence *evidence,
                    tp_gathered *counts, tp_error *error) {
  *evidence = (tp_evidence){0};
  *counts = (tp_gathered){0};
  tp_cloud *cloud = &evidence->cloud;
  tp_voxels crowd = tp_voxels_make(kCrowdedVoxel);
  unsigned given = 0, applied = 0;
  tp_status status = TP_OK;
  for (int i = 0; i < sources->count && status == TP_OK; i++) {
    const int earlier = cloud->count > MAX_UNTHINNED ? cloud->view_count : 0;
    given |= tp_source_keys(&sources->all[i]);
    status = gather_source(&sources->all[i], settings, &applied, evidence, counts, error);
    if (status == TP_OK && earlier > 0 && earlier < cloud->view_count && !settings->points_only)
      thin_crowd(settings->arm, earlier, &crowd, cloud, counts);
  }
  if (status == TP_OK && crowd.failed) status = TP_NO_MEMORY(error);
  tp_voxels_free(&crowd);
  TP_TRY(status);
  TP_TRY(tp_reject_keys(given & ~applied, "any of these views", error));
  TP_TRY(tp_gather_photographs(sources, settings, evidence, counts, error));
  if (settings->voxel > 0) TP_TRY(thin(settings->voxel, cloud, counts, error));
  if (settings->crops && settings->only_counts_cropped)
    counts->cropped = cloud->count - tp_count_within(&settings->crop, cloud->points, cloud->count);
  return TP_OK;
}
