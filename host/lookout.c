#include "host/lookout.h"

#include <stdlib.h>
#include <string.h>

#include "infer/reach.h"
#include "infer/voxels.h"

// Close-up images are far denser than a scan, and their noise would thicken what is known. m
static const float kVoxel = 0.003F;
static const float kKnownRange = 0.004F;
static const float kExplainedRange = 0.006F;

static bool shows_news(const tp_checker *checker, const tp_cloud *image) {
  const float reach = tp_reach_bound(&checker->robot->arm);
  for (const tp_vec3 *point = image->points; point < image->points + image->count; point++) {
    if (tp_norm(*point) > reach || point->z < checker->safety.floor + kExplainedRange) continue;
    if (tp_obstacles_distance(&checker->world.host, *point, kExplainedRange) >= kExplainedRange)
      return true;
  }
  return false;
}

static void *grown(void *block, bool owned, size_t used, size_t added) {
  void *larger = realloc(owned ? block : NULL, used + added + 1);
  if (larger && !owned && used > 0) memcpy(larger, block, used);
  return larger;
}

// A scan with no origins gets none, since rays would then be taken to account for all of it.
static tp_status join(tp_lookout *lookout, const tp_index *known, const tp_cloud *image,
                      tp_error *error) {
  tp_cloud *cloud = &lookout->cloud;
  tp_vec3 *points = grown(cloud->points, lookout->owns_cloud, cloud->count * sizeof *points,
                          image->count * sizeof *points);
  if (!points) return TP_NO_MEMORY(error);
  tp_view *views =
      grown(cloud->views, lookout->owns_cloud, cloud->view_count * sizeof *views, sizeof *views);
  if (!views && !lookout->owns_cloud) {
    free(points);
    return TP_NO_MEMORY(error);
  }
  cloud->points = points;
  if (!views) return TP_NO_MEMORY(error);
  cloud->views = views;
  lookout->owns_cloud = true;
  const int first = cloud->count;
  for (const tp_vec3 *point = image->points; point < image->points + image->count; point++) {
    if (tp_index_nearest(known, *point, kKnownRange).distance >= kKnownRange)
      points[cloud->count++] = *point;
  }
  if (cloud->view_count > 0 && image->view_count > 0)
    views[cloud->view_count++] = (tp_view){image->views->origin, first, cloud->count - first};
  return TP_OK;
}

tp_status tp_lookout_look(tp_lookout *lookout, const tp_checker *checker, bool thorough, bool *grew,
                          tp_error *error) {
  tp_cloud image = {0};
  tp_voxels voxels = tp_voxels_make(kVoxel);
  tp_status status = lookout->driver.look(lookout->driver.self, &image, error);
  *grew = status == TP_OK && (thorough || shows_news(checker, &image));
  if (*grew) {
    image.count = tp_voxels_keep_first(&voxels, image.points, image.count, image.points);
    status = voxels.failed ? TP_NO_MEMORY(error)
                           : join(lookout, &checker->world.host.seen, &image, error);
  }
  tp_voxels_free(&voxels);
  tp_cloud_free(&image);
  return status;
}

void tp_lookout_free(tp_lookout *lookout) {
  if (lookout->owns_cloud) tp_cloud_free(&lookout->cloud);
}
