#include "infer/perception/clean.h"

#include <stdlib.h>

#include "infer/voxels.h"
#include "kernels/capsules.h"

static const float kSteepest = 40;  // depth over width, across two pixels, that a surface may have
static const float kLeastNoise = 0.004F, kNoisePerMetre = 0.004F;  // m
static const float kStrayVoxel = 0.01F, kSurroundVoxel = 0.15F, kOnSheet = 0.003F;
static const float kBodyPadding = 0.01F;

enum { MOST_TOGETHER = 2, DENSE = 4 };  // points in a block of voxels, and in one

// There x over z grows steadily along a row, and hardly changes down a column.
bool tp_is_in_optical_frame(const tp_cloud *image, int width) {
  int tested = 0, agreeing = 0;
  const int step = width / 8 + 1, down = (image->count / width / 8 + 1) * width;
  for (int i = 0; i + step + down < image->count; i += image->count / 1000 + 1) {
    const tp_vec3 at = image->points[i], right = image->points[i + step],
                  below = image->points[i + down];
    if (i % width + step >= width || !(at.z * right.z * below.z != 0) ||
        isnan(at.z + right.z + below.z))
      continue;
    const float across = right.x / right.z - at.x / at.z;
    tested++;
    agreeing += at.z > 0 && fabsf(below.x / below.z - at.x / at.z) < 0.05F * across &&
                fabsf(right.y / right.z - at.y / at.z) < 0.05F * across;
  }
  return tested >= 8 && agreeing >= 0.95 * tested;
}

// Whether the surface through the two pixels to one side goes on through this one.
static bool continues(const tp_vec3 *at, ptrdiff_t step, bool has_second, float noise) {
  if (fabsf(at->z - at[step].z) <= noise) return true;
  if (!has_second) return false;
  const float expected = 1 / (2 / at[step].z - 1 / at[2 * step].z);
  return fabsf(at->z - expected) <= noise + 0.25F * fabsf(at[step].z - at[2 * step].z);
}

static bool hangs(const tp_vec3 *at, ptrdiff_t step, int place, int size) {
  if (place < 1 || place > size - 2) return false;
  const tp_vec3 a = at[-step], b = at[step];
  if (!((at->z - a.z) * (b.z - at->z) > 0)) return false;
  const float pitch = tp_min(a.z, b.z) * hypotf(a.x / a.z - b.x / b.z, a.y / a.z - b.y / b.z) / 2;
  const float noise = kLeastNoise + kNoisePerMetre * at->z;
  return fabsf(a.z - b.z) > tp_min(kSteepest * pitch, 0.05F + 4 * noise) &&
         fabsf(a.z - b.z) > 4 * noise && !continues(at, -step, place > 1, noise) &&
         !continues(at, step, place < size - 2, noise);
}

tp_status tp_drop_flying_pixels(tp_cloud *image, int width, int *count, tp_error *error) {
  bool *flying = calloc((size_t)image->count, sizeof *flying);
  if (!flying) return TP_NO_MEMORY(error);
  const int height = image->count / width;
  for (int row = 0, i = 0; row < height; row++) {
    for (int column = 0; column < width; column++, i++)
      flying[i] = hangs(&image->points[i], 1, column, width) ||
                  hangs(&image->points[i], width, row, height);
  }
  for (int i = 0; i < image->count; i++) {
    if (flying[i]) image->points[i].x = NAN;
    *count += flying[i];
  }
  free(flying);
  return TP_OK;
}

typedef struct {
  tp_voxels fine, coarse;
  int *voxel_of, *sizes;  // by point, and by fine voxel
  tp_vec3 *places;        // a point of each fine voxel
  int *coarse_of;         // by fine voxel
  bool *dense;            // by coarse voxel
  bool *lone;             // by fine voxel
  tp_pool memory;
} census;

static tp_status take_census(const tp_cloud *cloud, census *all, tp_error *error) {
  all->voxel_of = tp_pool_take(&all->memory, cloud->count, sizeof(int));
  TP_TRY(tp_pool_status(&all->memory, error));
  tp_voxels_assign(&all->fine, cloud->points, cloud->count, all->voxel_of);
  const int count = all->fine.count;
  all->sizes = tp_pool_take(&all->memory, count, sizeof(int));
  all->places = tp_pool_take(&all->memory, count, sizeof(tp_vec3));
  all->coarse_of = tp_pool_take(&all->memory, count, sizeof(int));
  all->dense = tp_pool_take(&all->memory, count, sizeof(bool));
  all->lone = tp_pool_take(&all->memory, count, sizeof(bool));
  if (all->memory.failed || all->fine.failed) return TP_NO_MEMORY(error);
  for (int i = 0; i < cloud->count; i++) {
    if (all->sizes[all->voxel_of[i]]++ == 0) all->places[all->voxel_of[i]] = cloud->points[i];
  }
  tp_voxels_assign(&all->coarse, all->places, count, all->coarse_of);
  for (int v = 0; v < count; v++) all->dense[all->coarse_of[v]] |= all->sizes[v] >= DENSE;
  return all->coarse.failed ? TP_NO_MEMORY(error) : TP_OK;
}

static bool is_lone(const census *all, int voxel) {
  int around[TP_VOXEL_BLOCK], together = 0;
  if (all->sizes[voxel] > MOST_TOGETHER) return false;
  for (int k = tp_voxels_around(&all->fine, voxel, around) - 1; k >= 0; k--)
    together += all->sizes[around[k]];
  if (together > MOST_TOGETHER) return false;
  for (int k = tp_voxels_around(&all->coarse, all->coarse_of[voxel], around) - 1; k >= 0; k--) {
    if (all->dense[around[k]]) return true;
  }
  return false;
}

// A sparsely sampled surface is lone points too, so those that make one or lie on one stay.
static void drop_off_sheets(tp_cloud *cloud, const tp_world_settings *settings, const census *all,
                            int *count) {
  tp_world world = {0};
  const bool surveyed = tp_world_survey(cloud, settings, &world, &(tp_error){0}) == TP_OK;
  for (int i = 0; surveyed && i < cloud->count; i++) {
    bool stray = all->lone[all->voxel_of[i]];
    for (int s = 0; stray && s < world.host.sheet_count; s++)
      stray = tp_sheet_distance(&world.host.sheets[s], cloud->points[i]) > kOnSheet;
    if (stray) cloud->points[i].x = NAN;
    *count += stray;
  }
  tp_world_free(&world);
}

tp_status tp_drop_strays(tp_cloud *cloud, const tp_world_settings *settings, int *count,
                         tp_error *error) {
  census all = {.fine = tp_voxels_make(kStrayVoxel), .coarse = tp_voxels_make(kSurroundVoxel)};
  const tp_status status = take_census(cloud, &all, error);
  int lone = 0;
  for (int v = 0; status == TP_OK && v < all.fine.count; v++) {
    const tp_vec3 place = all.places[v];
    all.lone[v] = tp_norm(place) <= settings->reach && !tp_world_on_floor(settings, place) &&
                  is_lone(&all, v);
    lone += all.lone[v];
  }
  if (lone > 0) drop_off_sheets(cloud, settings, &all, count);
  tp_voxels_free(&all.fine);
  tp_voxels_free(&all.coarse);
  tp_pool_release(&all.memory);
  return status;
}

int tp_drop_body(tp_cloud *cloud, const tp_arm *arm, const float *config) {
  tp_pose pose;
  tp_body body;
  tp_pose_arm(arm, config, &pose);
  tp_body_of(arm, &pose, &body);
  tp_box bounds = tp_box_empty();
  float widest = 0;
  for (const tp_capsule *capsule = body.capsules; capsule < body.capsules + body.count; capsule++) {
    bounds = tp_box_add(tp_box_add(bounds, capsule->from), capsule->to);
    widest = tp_max(widest, capsule->radius + kBodyPadding);
  }
  int count = 0;
  for (tp_vec3 *point = cloud->points; point < cloud->points + cloud->count; point++) {
    bool inside = false;
    for (int k = 0; !inside && k < body.count && tp_box_gap(bounds, *point) <= widest * widest;
         k++) {
      const tp_capsule *capsule = &body.capsules[k];
      const tp_vec3 way = tp_sub(capsule->to, capsule->from);
      const float along =
          tp_clamp(tp_dot(tp_sub(*point, capsule->from), way) / (tp_dot(way, way) + 1e-12F), 0, 1);
      inside = tp_distance(*point, tp_along(capsule->from, way, along)) <=
               capsule->radius + kBodyPadding;
    }
    if (inside) point->x = NAN;
    count += inside;
  }
  return count;
}
