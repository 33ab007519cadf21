#include "infer/display/map_samples.h"

#include <stdlib.h>

#include "core/util/random.h"
#include "infer/planning/ik.h"
#include "infer/world/bare_cloud.h"

// The work area reaches this far round the places of interest, in the arm's reach.
static const float kSurround = 0.25F;
// In steps of the map's lattice: the pitch of the frontier's points, and how near a surface they
// would only draw it again. A return's shadow starts up to a pixel and its noise in front of it.
static const float kPitch = 2, kOnSurface = 2.5F;
// The haze is a jittered grid with this many points across the work area: few enough to see
// through.
enum { HAZE_SIDE = 32, HAZE_CELLS = HAZE_SIDE * HAZE_SIDE * HAZE_SIDE };
enum { MOST_RETURNS = 40000 };

tp_work_area tp_find_work_area(const tp_arm *arm, const tp_vec3 *backbone, const tp_vec3 *goal,
                               const tp_vec3 *unseen) {
  const tp_vec3 *tip = &backbone[tp_backbone_count(arm) - 1];
  // With no goal, the work lies ahead of the tip.
  const tp_vec3 ahead = tp_along(*tip, tp_unit(tp_sub(*tip, tip[-1])), tp_soft_length(arm));
  // A goal may be refused for lying far out of reach.
  const bool has_goal = goal && tp_norm(*goal) <= tp_reach_bound(arm);
  const tp_box box =
      tp_box_around((tp_vec3[]){*tip, has_goal ? *goal : ahead, unseen ? *unseen : *tip}, 3);
  return (tp_work_area){tp_lerp(box.low, box.high, 0.5F),
                        tp_norm(tp_box_size(box)) / 2 + kSurround * tp_arm_reach(arm)};
}

static tp_status reveal(tp_map *map, tp_work_area area, bool with_frontier, tp_error *error) {
  tp_map_reveal(map, area.centre, area.radius + kOnSurface * map->blocks.lattice.step,
                with_frontier);
  return tp_map_status(map, error);
}

static bool is_drawn(const tp_map *map, tp_work_area area, tp_vec3 point) {
  const tp_obstacles solids = tp_map_obstacles(map, false);
  const float near = kOnSurface * map->blocks.lattice.step;
  return tp_distance(point, area.centre) <= area.radius && point.z > map->settings.floor + near &&
         tp_obstacles_distance(&solids, point, 2 * near) > near;
}

static tp_status sample_frontier(const tp_map *map, tp_work_area area, tp_cloud *drawn,
                                 tp_error *error) {
  const tp_point_bvh *index = &map->blocks.frontier.index;
  drawn->points = malloc(sizeof(tp_vec3) * ((size_t)index->leaf_count * TP_BVH_LEAF + 1));
  if (!drawn->points) return TP_NO_MEMORY(error);
  for (const tp_bvh_leaf *leaf = index->leaves; leaf < index->leaves + index->leaf_count; leaf++) {
    for (int k = 0; k < TP_BVH_LEAF && leaf->x[k] != TP_BVH_FAR; k++) {
      const tp_vec3 point = tp_bvh_point(leaf, k);
      if (is_drawn(map, area, point)) drawn->points[drawn->count++] = point;
    }
  }
  tp_voxels voxels = tp_voxels_make(kPitch * map->blocks.lattice.step);
  drawn->count = tp_voxels_keep_first(&voxels, drawn->points, drawn->count, drawn->points);
  const bool failed = voxels.failed;
  tp_voxels_free(&voxels);
  return failed ? TP_NO_MEMORY(error) : TP_OK;
}

// The places of the haze, whatever their state.
static tp_status lay_haze(const tp_map *map, tp_work_area area, tp_cloud *haze, tp_error *error) {
  haze->points = malloc(sizeof(tp_vec3) * HAZE_CELLS);
  if (!haze->points) return TP_NO_MEMORY(error);
  tp_random random = tp_random_stream(0, 0);
  for (int cell = 0; cell < HAZE_CELLS; cell++) {
    float at[3];
    for (int axis = 0, rest = cell; axis < 3; axis++, rest /= HAZE_SIDE)
      at[axis] = 2 * ((float)(rest % HAZE_SIDE) + tp_random_uniform(&random, 0, 1)) / HAZE_SIDE - 1;
    const tp_vec3 point = tp_along(area.centre, tp_vec(at[0], at[1], at[2]), area.radius);
    if (is_drawn(map, area, point)) haze->points[haze->count++] = point;
  }
  return TP_OK;
}

tp_status tp_sample_map(tp_map *map, tp_work_area area, tp_cloud *frontier, tp_cloud *hidden,
                        tp_error *error) {
  TP_TRY(reveal(map, area, true, error));
  TP_TRY(sample_frontier(map, area, frontier, error));
  TP_TRY(lay_haze(map, area, hidden, error));
  const int count = hidden->count;
  hidden->count = 0;
  for (int i = 0; i < count; i++) {
    if (tp_map_state_at(map, hidden->points[i]) == TP_PLACE_HIDDEN)
      hidden->points[hidden->count++] = hidden->points[i];
  }
  return TP_OK;
}

typedef struct {
  const tp_map *map;
  const tp_camera_log *log;
  int first_view;  // that the run added
  float end;       // the frame after the last
} growth;

static float frame_of(const growth *run, int view) {
  return view < run->log->view_count ? (float)run->log->view_frames[view] : run->end - 1;
}

static bool is_added(const growth *run, int view) {
  return view >= run->first_view && view != TP_NO_VIEW;
}

static tp_status time_returns(const growth *run, tp_timed_points *timed, tp_error *error) {
  const tp_blocks *blocks = &run->map->blocks;
  const tp_return_run *end = blocks->runs + blocks->run_count;
  int count = 0;
  for (const tp_return_run *some = blocks->runs; some < end; some++)
    count += is_added(run, some->view) ? some->count : 0;
  const int stride = 1 + count / MOST_RETURNS;
  timed->all = malloc(sizeof *timed->all * (count / stride + 1));
  if (!timed->all) return TP_NO_MEMORY(error);
  for (const tp_return_run *some = blocks->runs; some < end; some++) {
    for (int i = 0; is_added(run, some->view) && i < some->count; i++) {
      if (--count % stride != 0) continue;
      timed->all[timed->count++] =
          (tp_timed_point){blocks->points[some->first + i], frame_of(run, some->view), run->end};
    }
  }
  return TP_OK;
}

// Space goes one way: from the cell to hidden, and from either to free. Where the arm has been is
// left aside, since a ray has nearly always been there first.
static tp_timed_point time_hiding(const growth *run, tp_vec3 place) {
  tp_free_space space = run->map->space;
  space.track_count = space.passage_count = space.image_count = 0;
  const tp_range_image *images = space.images, *end = images + run->map->space.image_count;
  while (images + space.image_count < end && !is_added(run, images[space.image_count].view))
    space.image_count++;
  const tp_place_state first = tp_free_space_at(&space, place);
  tp_timed_point timed = {place, first == TP_PLACE_HIDDEN ? 0 : run->end, run->end};
  tp_point_batch one;
  one.count = 1;
  one.x[0] = place.x;
  one.y[0] = place.y;
  one.z[0] = place.z;
  bool is_free = first == TP_PLACE_FREE, hidden = false;
  for (int i = space.image_count; images + i < end && !is_free; i++) {
    tp_range_image_test(&images[i], &one, &is_free, &hidden);
    if (is_free) timed.until = frame_of(run, images[i].view);
    if (timed.from == run->end &&
        (hidden || tp_surface_extent_may_hide(&space.extents[i], place, 0)))
      timed.from = frame_of(run, images[i].view);
  }
  return timed;
}

tp_status tp_sample_map_growth(tp_map *map, const tp_cloud *given, tp_work_area area,
                               int frame_count, tp_replay_data *data, tp_error *error) {
  const growth run = {map, &data->cameras,
                      given->view_count + (map->has_virtual_views ? TP_SCAN_POSES : 0),
                      (float)frame_count};
  TP_TRY(time_returns(&run, &data->returns, error));
  if (map->complete) return TP_OK;
  TP_TRY(reveal(map, area, false, error));
  tp_timed_points *hidden = &data->hidden;
  hidden->all = malloc(sizeof *hidden->all * HAZE_CELLS);
  if (!hidden->all) return TP_NO_MEMORY(error);
  tp_cloud haze = {0};
  TP_TRY(lay_haze(map, area, &haze, error));
  for (int i = 0; i < haze.count; i++) {
    const tp_timed_point timed = time_hiding(&run, haze.points[i]);
    if (timed.from < timed.until) hidden->all[hidden->count++] = timed;
  }
  tp_cloud_free(&haze);
  return TP_OK;
}
