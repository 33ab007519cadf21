#include "infer/world/bare_cloud.h"

#include <stdlib.h>

#include "core/util/clones.h"
#include "infer/points/neighbours.h"
#include "infer/points/point_bvh_build.h"
#include "infer/points/voxel_census.h"

// To the left and up, and then back, in the arm's reach. Neighbours differ in place, and the first
// is near any usual start.
static const float kPlaces[TP_SCAN_POSES][2] = {
    {0, 0}, {0.11F, 0}, {0, 0.075F}, {-0.11F, 0}, {0, -0.075F}};
static const float kBack = 0.1F;

// A point's spacing is the distance to its third neighbour: a grid's pitch, and 0.94 of the pitch
// of as many random points. A square of this many spacings each way covers a turned grid.
enum { NEIGHBOURS = 3 };
static const float kHalfWidth = 0.6F;
static const float kMaxSpacing = 0.15F;  // m; a point with no neighbours so near is only itself
// A spacing within a point's own leaf is too wide, if anything. Past this it is sought exactly. m
static const float kRoughSpacing = 0.006F;
// Chance leaves gaps in a scatter that are much wider than its spacing. Where an arm might fit
// those, the spacing is multiplied by its own ratio to the nearest neighbour's distance, which on a
// grid is 1.
static const float kThinSpacing = 0.027F, kMinUneven = 1.4F, kMaxUneven = 2;
// Virtual pixels are no finer than this. m
static const float kVoxel = 0.003F;
static const float kFarVoxel = 0.015F;  // in reaches; a point out of reach only ends rays
enum { MAX_UNTHINNED = 100000, MAX_SHELL_POINTS = 200 };
static const float kCameraRoom = 0.03F;  // m

void tp_scan_offsets(const tp_arm *arm, int view, tp_vec3 *sideways, tp_vec3 *back) {
  const float reach = tp_arm_reach(arm);
  const tp_frame home = tp_tip_frame_at(arm, arm->home);
  const tp_frame across = tp_frame_across(home.origin, home.z);
  const float left = tp_dot(tp_cross(home.z, across.x), tp_vec(0, 0, 1)) < 0 ? -reach : reach;
  *sideways = tp_rotate(&across, tp_vec(left * kPlaces[view][0], left * kPlaces[view][1], 0));
  *back = tp_scale(home.z, -kBack * reach);
}

// The points within reach, or those beyond it.
typedef struct {
  tp_census census;
  int most;  // that a voxel keeps, or 0 for all
  tp_vec3 *points;
  int count;
} share;

// count: at most TP_CENSUS_BATCH
static void deal(const tp_vec3 *points, int count, float reach, share shares[2]) {
  for (int far = 0; far < 2 && shares[far].points; far++) {
    share *own = &shares[far];
    tp_vec3 *end = own->points + own->count;
    int size = 0;
    for (int i = 0; i < count; i++) {
      end[size] = points[i];
      size += (tp_dot(points[i], points[i]) > reach * reach) == far;
    }
    own->count += own->most ? tp_census_thin(&own->census, end, size, own->most, end) : size;
  }
}

// With no views to draw, a spacing under `unmeasured` is of no interest. Four points in a voxel
// that is half as wide show that, so any more there are left out.
static tp_status collect(const tp_cloud *cloud, float reach, float unmeasured, tp_bare_cloud *bare,
                         tp_error *error) {
  const tp_view whole = {.origin.x = NAN, .count = cloud->count};
  const tp_view *views = cloud->view_count ? cloud->views : &whole;
  const tp_view *end = views + (cloud->view_count ? cloud->view_count : 1);
  int total = 0;
  for (const tp_view *view = views; view < end; view++)
    total += tp_view_has_origin(view) ? 0 : view->count;
  const bool for_views = unmeasured == 0, many = total > MAX_UNTHINNED;
  share shares[2] = {{tp_census_make(for_views ? kVoxel : unmeasured / 2),
                      .most = for_views ? many : NEIGHBOURS + 1},
                     {tp_census_make(kFarVoxel * reach), .most = many}};
  for (int far = 0; far <= for_views; far++)
    shares[far].points =
        tp_pool_adopt(&bare->memory, malloc(sizeof(tp_vec3) * ((size_t)total + 1)));
  TP_TRY(tp_pool_status(&bare->memory, error));
  for (const tp_view *view = views; view < end; view++) {
    for (int left = view->count; left > 0 && !tp_view_has_origin(view); left -= TP_CENSUS_BATCH)
      deal(cloud->points + view->first + view->count - left,
           left < TP_CENSUS_BATCH ? left : TP_CENSUS_BATCH, reach, shares);
  }
  bare->points = shares[0].points;
  bare->count = shares[0].count;
  for (int i = shares[1].count - 1; i >= 0; i--) bare->points[bare->count++] = shares[1].points[i];
  for (int far = 0; far < 2; far++) {
    bare->memory.failed |= shares[far].census.places.failed;
    tp_census_free(&shares[far].census);
  }
  return tp_pool_status(&bare->memory, error);
}

// spacings: [TP_BVH_LEAF]
TP_CLONED_WIDE static void space_within_leaf(const tp_bvh_leaf *leaf, float *spacings) {
  float least[NEIGHBOURS][TP_BVH_LEAF];
  for (int k = 0; k < TP_BVH_LEAF; k++) least[0][k] = least[1][k] = least[2][k] = INFINITY;
  for (int other = 0; other < TP_BVH_LEAF; other++) {
    const tp_vec3 point = tp_bvh_point(leaf, other);
    TP_LANES
    for (int k = 0; k < TP_BVH_LEAF; k++) {
      const float gap = tp_bvh_point_gap(leaf, k, point);
      const float squared = gap < TP_SAME_POINT * TP_SAME_POINT ? INFINITY : gap;
      least[2][k] = tp_min(least[2][k], tp_max(least[1][k], squared));
      least[1][k] = tp_min(least[1][k], tp_max(least[0][k], squared));
      least[0][k] = tp_min(least[0][k], squared);
    }
  }
  for (int k = 0; k < TP_BVH_LEAF; k++) spacings[k] = sqrtf(least[2][k]);
}

static float exact_spacing(const tp_point_bvh *index, tp_vec3 point, float bound) {
  tp_neighbour found[NEIGHBOURS];
  const int count =
      tp_nearest_few(index, point, tp_min(1.001F * bound, kMaxSpacing), NEIGHBOURS, found);
  if (count < NEIGHBOURS) return 0;
  const float spacing = found[NEIGHBOURS - 1].distance;
  const float uneven = spacing / found[0].distance;
  return spacing < kThinSpacing || uneven < kMinUneven ? spacing
                                                       : spacing * tp_min(uneven, kMaxUneven);
}

// Returns how many points the leaf has.
static int measure_leaf(const tp_bare_cloud *bare, int number, float reach, float unmeasured,
                        float *half_widths) {
  const tp_bvh_leaf *leaf = &bare->index.leaves[number];
  space_within_leaf(leaf, half_widths);
  int k = 0;
  for (; k < TP_BVH_LEAF && leaf->x[k] != TP_BVH_FAR; k++) {
    const tp_vec3 point = tp_bvh_point(leaf, k);
    // Out of reach a point only ends rays, and its width matters as an angle.
    if (half_widths[k] > tp_max(kRoughSpacing, unmeasured) &&
        (tp_norm(point) <= reach || half_widths[k] > 4 * kRoughSpacing * tp_norm(point)))
      half_widths[k] = exact_spacing(&bare->index, point, half_widths[k]);
    half_widths[k] *= kHalfWidth;
  }
  return k;
}

// Lists the points again, in the index's order. A spacing under `unmeasured` is left rough.
static void measure_widths(float reach, float unmeasured, int threads, tp_bare_cloud *bare) {
  const int leaves = bare->index.leaf_count;
  float *widths = bare->half_widths =
      tp_pool_take(&bare->memory, leaves, sizeof(float[TP_BVH_LEAF]));
  int *sizes = tp_pool_take(&bare->memory, leaves, sizeof *sizes);
  bare->count = 0;
  if (bare->memory.failed) return;
#pragma omp parallel for schedule(dynamic, 32) num_threads(threads) if (leaves > 64)
  for (int i = 0; i < leaves; i++)
    sizes[i] = measure_leaf(bare, i, reach, unmeasured, widths + (ptrdiff_t)i * TP_BVH_LEAF);
  for (int i = 0; i < leaves; i++) {
    for (int k = 0; k < sizes[i]; k++) {
      bare->points[bare->count] = tp_bvh_point(&bare->index.leaves[i], k);
      widths[bare->count++] = widths[(ptrdiff_t)i * TP_BVH_LEAF + k];
    }
  }
}

// None where the arm is wider than the gaps. Otherwise they lie half a tip's radius apart.
static int shell_size(const tp_bare_cloud *bare, int point, float tip_radius, float reach) {
  const float radii = bare->half_widths[point] / tip_radius;
  if (radii <= kHalfWidth || tp_norm(bare->points[point]) > reach) return 0;
  return (int)tp_min(16 * TP_PI * radii * radii, MAX_SHELL_POINTS);
}

static void add_shells(float tip_radius, float reach, tp_bare_cloud *bare) {
  size_t total = 0;
  for (int i = 0; i < bare->count; i++) total += shell_size(bare, i, tip_radius, reach);
  bare->shells = tp_pool_take(&bare->memory, total, sizeof *bare->shells);
  for (int i = 0; i < bare->count && bare->shells && total > 0; i++) {
    const int size = shell_size(bare, i, tip_radius, reach);
    for (int k = 0; k < size; k++) {
      bare->shells[bare->shell_count++] =
          tp_along(bare->points[i], tp_spiral_direction(k, size), bare->half_widths[i]);
    }
  }
}

tp_status tp_bare_cloud_make(const tp_cloud *cloud, tp_bare_request request, tp_bare_cloud *bare,
                             tp_error *error) {
  const tp_arm *arm = request.arm;
  const float reach = request.reach;
  // Only a gap that the arm might fit gets a shell.
  const float unmeasured = request.for_views ? 0 : tp_min(tp_tip_radius(arm), kThinSpacing);
  TP_TRY(collect(cloud, request.for_views ? reach : reach + kMaxSpacing, unmeasured, bare, error));
  bare->index = tp_point_bvh_build(bare->points, bare->count, &bare->memory);
  measure_widths(reach, unmeasured, request.threads, bare);
  add_shells(tp_tip_radius(arm), reach, bare);
  return tp_pool_status(&bare->memory, error);
}

tp_view_returns tp_bare_cloud_view(const tp_bare_cloud *bare, const tp_arm *arm, int view) {
  tp_vec3 sideways, back;
  tp_scan_offsets(arm, view, &sideways, &back);
  const tp_vec3 wanted = tp_add(tp_tip_at(arm, arm->home), tp_add(sideways, back));
  const tp_vec3 above_base = tp_vec(0, 0, wanted.z);
  tp_vec3 origin = above_base;
  for (float left = tp_distance(above_base, wanted); left > 0;) {
    const float room = tp_bvh_nearest(&bare->index, origin, left + 2 * kCameraRoom).distance;
    if (room < 2 * kCameraRoom) break;
    const float step = tp_min(room - kCameraRoom, left);
    origin = tp_along(origin, tp_unit(tp_sub(wanted, above_base)), step);
    left -= step;
  }
  return (tp_view_returns){.points = bare->points,
                           .count = bare->count,
                           .half_widths = bare->half_widths,
                           .camera.origin = origin};
}
