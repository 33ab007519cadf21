#include "infer/perception/filter.h"

#include <stdlib.h>

#include "infer/points/neighbours.h"
#include "infer/points/point_bvh_build.h"
#include "infer/points/voxel_census.h"
#include "kernels/collision/capsules.h"

static const float kSteepest = 40;  // depth over width, across two pixels, that a surface may have
static const float kMinNoise = 0.004F, kNoisePerMetre = 0.004F;  // m
static const float kStrayVoxel = 0.01F, kSurroundVoxel = 0.15F;
// A lone point lines up with neighbours within this range, if it is off their line by no more than
// a sensor's noise, or off their plane by this share of their distance, as on a drum.
static const float kNeighbourRange = 0.15F, kOnLine = 0.004F, kOnPlane = 0.2F;
static const float kBodyPadding = 0.01F;

enum { MAX_TOGETHER = 2, DENSE = 4 };  // points in a block of voxels, and in one
enum { LINE_NEIGHBOURS = 6, PLANE_NEIGHBOURS = 6 };
enum { WORTH_THREADS = 200 };  // lone voxels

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
  const float noise = kMinNoise + kNoisePerMetre * at->z;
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

// One of the first points of a voxel, which are all that a lone one has.
typedef struct {
  int point;
  tp_census_entry at;
} member;

typedef struct {
  bool dense;                  // one of its fine voxels is
  bool near_dense, near_lone;  // in the block round it
  bool has_lone;
} surround;

typedef struct {
  tp_census fine;
  tp_voxels coarse;
  member *firsts, *seconds;  // of each fine voxel, and of those that have a second point
  int count, second_count;
  int *lone;  // numbers in `firsts`
  int lone_count;
  tp_vec3 *places;      // [count]
  int *coarse_of;       // [count]
  surround *surrounds;  // by coarse voxel
  tp_pool memory;
} survey;

// False when memory has run out.
static bool take_census(const tp_cloud *cloud, survey *all) {
  // Little of either is ever touched.
  all->firsts = tp_pool_adopt(&all->memory, malloc(sizeof(member) * ((size_t)cloud->count + 1)));
  all->seconds = tp_pool_adopt(&all->memory, malloc(sizeof(member) * (cloud->count / 2 + 1)));
  int count = 0, second_count = 0;
  for (int first = 0; first < cloud->count; first += TP_CENSUS_BATCH) {
    tp_census_entry entries[TP_CENSUS_BATCH];
    const int left = cloud->count - first, size = left < TP_CENSUS_BATCH ? left : TP_CENSUS_BATCH;
    if (all->memory.failed || !tp_census_add(&all->fine, cloud->points + first, size, entries))
      return false;
    int early[TP_CENSUS_BATCH], early_count = 0;  // listed without a branch, since most are not
    for (int i = 0; i < size; i++) {
      early[early_count] = i;
      early_count += entries[i].earlier < MAX_TOGETHER;
    }
    for (int k = 0; k < early_count; k++) {
      const int is_second = entries[early[k]].earlier;
      member *added = is_second ? &all->seconds[second_count] : &all->firsts[count];
      added->point = first + early[k];
      added->at = entries[early[k]];
      count += 1 - is_second;
      second_count += is_second;
    }
  }
  all->count = count;
  all->second_count = second_count;
  return true;
}

static bool list_lone(const tp_cloud *cloud, float reach, survey *all) {
  all->lone = tp_pool_take(&all->memory, all->count, sizeof *all->lone);
  all->places = tp_pool_take(&all->memory, all->count, sizeof *all->places);
  for (int v = 0; v < all->count && !all->memory.failed; v++) {
    const tp_vec3 place = all->places[v] = cloud->points[all->firsts[v].point];
    if (tp_dot(place, place) <= reach * reach &&
        !tp_census_surround_holds_over(&all->fine, all->firsts[v].at, MAX_TOGETHER))
      all->lone[all->lone_count++] = v;
  }
  return !all->memory.failed;
}

// Where nothing near is sampled densely, a lone point may be a part of a sparse surface.
static bool keep_those_near_dense(survey *all) {
  all->coarse_of = tp_pool_take(&all->memory, all->count, sizeof *all->coarse_of);
  if (all->memory.failed) return false;
  tp_voxels_assign(&all->coarse, all->places, all->count, all->coarse_of);
  surround *cells = all->surrounds = tp_pool_take(&all->memory, all->coarse.count, sizeof *cells);
  if (all->memory.failed || all->coarse.failed) return false;
  for (int v = 0; v < all->count; v++)
    cells[all->coarse_of[v]].dense |=
        tp_census_holds_over(&all->fine, all->firsts[v].at, DENSE - 1);
  for (int i = 0; i < all->lone_count; i++) cells[all->coarse_of[all->lone[i]]].has_lone = true;
  for (int c = 0; c < all->coarse.count; c++) {
    int around[TP_VOXEL_BLOCK];
    const int count = cells[c].has_lone ? tp_voxels_around(&all->coarse, c, around) : 0;
    for (int k = 0; k < count; k++) cells[c].near_dense |= cells[around[k]].dense;
    for (int k = 0; k < count; k++) cells[around[k]].near_lone |= cells[c].near_dense;
  }
  int kept = 0;
  for (int i = 0; i < all->lone_count; i++) {
    all->lone[kept] = all->lone[i];
    kept += cells[all->coarse_of[all->lone[i]]].near_dense;
  }
  all->lone_count = kept;
  return true;
}

static bool is_on_a_line(const tp_point_bvh *sparse, tp_vec3 point) {
  tp_neighbour near[LINE_NEIGHBOURS];
  const int count = tp_nearest_few(sparse, point, kNeighbourRange, LINE_NEIGHBOURS, near);
  for (int a = 0; a < count; a++) {
    for (int b = a + 1; b < count; b++) {
      // Either the nearer neighbour lies between the other and the point, or the point between
      // them.
      const tp_vec3 inner = near[a].point, outer = near[b].point;
      if (tp_distance(inner, outer) > near[a].distance / 4 &&
          tp_min(tp_distance(point, tp_nearest_between(inner, outer, point)),
                 tp_distance(inner, tp_nearest_between(point, outer, inner))) <= kOnLine)
        return true;
    }
  }
  return false;
}

static bool is_on_a_surface(const tp_point_bvh *all, tp_vec3 point) {
  tp_neighbour near[PLANE_NEIGHBOURS];
  const int count = tp_nearest_few(all, point, kNeighbourRange, PLANE_NEIGHBOURS, near);
  tp_vec3 normal = {0};
  for (int a = 1; count == PLANE_NEIGHBOURS && a < count; a++) {
    for (int b = a + 1; b < count; b++) {
      const tp_vec3 spanned =
          tp_cross(tp_sub(near[a].point, near->point), tp_sub(near[b].point, near->point));
      if (tp_dot(spanned, spanned) > tp_dot(normal, normal)) normal = spanned;
    }
  }
  normal = tp_unit(normal);
  bool flat = count == PLANE_NEIGHBOURS;
  for (int i = 0; i < count; i++)
    flat &= fabsf(tp_dot(tp_sub(near[i].point, point), normal)) <= kOnPlane * near[i].distance;
  return flat;
}

// Of the voxels that may be a lone one's neighbours.
static tp_point_bvh index_voxels(const survey *all, bool sparse_alone, tp_pool *memory) {
  tp_vec3 *near = tp_pool_adopt(memory, malloc(sizeof *near * ((size_t)all->count + 1)));
  int count = 0;
  for (int v = 0; near && v < all->count; v++) {
    near[count] = all->places[v];
    count += all->surrounds[all->coarse_of[v]].near_lone &
             !(sparse_alone & tp_census_holds_over(&all->fine, all->firsts[v].at, MAX_TOGETHER));
  }
  return tp_point_bvh_build(near, count, memory);
}

// Each voxel speaks for its points. A wire's neighbours are sought among the sparse ones alone,
// since a wall behind it may be nearer.
static bool drop_unaligned(tp_cloud *cloud, survey *all, int threads, int *count) {
  uint64_t *strays = tp_pool_take(&all->memory, all->fine.places.count, sizeof *strays);
  if (!strays) return false;
  tp_pool memory[2] = {{0}};
  tp_point_bvh indices[2];
#pragma omp parallel num_threads(threads) if (all->lone_count > WORTH_THREADS)
  {
#pragma omp for schedule(dynamic)
    for (int sparse = 0; sparse < 2; sparse++)
      indices[sparse] = index_voxels(all, sparse, &memory[sparse]);
#pragma omp for schedule(dynamic, 32)
    for (int i = 0; i < all->lone_count; i++) {
      const tp_vec3 place = all->places[all->lone[i]];
      if (is_on_a_surface(&indices[0], place) || is_on_a_line(&indices[1], place)) continue;
      const tp_census_entry at = all->firsts[all->lone[i]].at;
#pragma omp atomic
      strays[at.brick] |= 1ULL << at.voxel;
    }
  }
  const bool failed = memory[0].failed || memory[1].failed;
  for (int i = 0; i < all->count + all->second_count && !failed; i++) {
    const member one = i < all->count ? all->firsts[i] : all->seconds[i - all->count];
    if (!(strays[one.at.brick] >> one.at.voxel & 1U)) continue;
    cloud->points[one.point].x = NAN;
    ++*count;
  }
  for (int k = 0; k < 2; k++) tp_pool_release(&memory[k]);
  return !failed;
}

tp_status tp_drop_strays(tp_cloud *cloud, float reach, int threads, int *count, tp_error *error) {
  survey all = {.fine = tp_census_make(kStrayVoxel), .coarse = tp_voxels_make(kSurroundVoxel)};
  bool done = take_census(cloud, &all) && list_lone(cloud, reach, &all);
  if (done && all.lone_count > 0) done = keep_those_near_dense(&all);
  if (done && all.lone_count > 0)
    done = drop_unaligned(cloud, &all, threads > 1 ? threads : 1, count);
  tp_census_free(&all.fine);
  tp_voxels_free(&all.coarse);
  tp_pool_release(&all.memory);
  return done ? TP_OK : TP_NO_MEMORY(error);
}

int tp_partition_body(tp_vec3 *points, int count, const tp_arm *arm, const float *config) {
  tp_body body = {0};
  const tp_pose pose = tp_pose_at(arm, config);
  tp_body_of(arm, &pose, &body);
  tp_box bounds = tp_box_empty();
  float widest = 0;
  for (const tp_capsule *capsule = body.capsules; capsule < body.capsules + body.count; capsule++) {
    bounds = tp_box_add(tp_box_add(bounds, capsule->from), capsule->to);
    widest = tp_max(widest, capsule->radius + kBodyPadding);
  }
  int kept = 0;
  for (int i = 0; i < count; i++) {
    const tp_vec3 point = points[i];
    bool inside = false;
    for (int k = 0; !inside && k < body.count && tp_box_gap(bounds, point) <= widest * widest;
         k++) {
      const tp_capsule *capsule = &body.capsules[k];
      inside = tp_distance(point, tp_nearest_between(capsule->from, capsule->to, point)) <=
               capsule->radius + kBodyPadding;
    }
    if (inside) continue;
    points[i] = points[kept];
    points[kept++] = point;
  }
  return kept;
}
