#include "host/vision/cell_watch.h"

#include <stdlib.h>

static const float kLargestVoxel = 0.02F;  // m
static const float kGreatestDoubt = 0.2F;  // m; a camera is blind where it is less sure
// A thing is taken to go on this far behind what is seen of it, unless another camera sees there. m
static const float kThickness = 0.3F;
static const float kSameDepth = 1.5F;  // a camera that has come this much nearer asks again
// A real camera's false matches come in specks. A thing has at least these pixels, and this area
// (m^2).
enum { LEAST_PIXELS = 3 };
static const float kLeastArea = 0.0002F;

static float voxel_size(const tp_checker *checker) {
  return tp_min(kLargestVoxel, tp_tip_radius(&checker->robot->arm));
}

// NULL when memory has run out.
static tp_watched_voxel *voxel_at(tp_cell_watch *watch, tp_vec3 point) {
  int number = 0;
  tp_voxels_assign(&watch->voxels, &point, 1, &number);
  if (watch->voxels.failed) return NULL;
  if (number == watch->capacity) {
    const size_t capacity = 2 * (size_t)watch->capacity + 4096;
    void *watched = realloc(watch->watched, capacity * sizeof *watch->watched);
    if (watched) watch->watched = watched;
    void *intruders = realloc(watch->intruders, capacity * sizeof *watch->intruders);
    if (intruders) watch->intruders = intruders;
    watch->voxels.failed = !watched || !intruders;
    if (watch->voxels.failed) return NULL;
    watch->capacity = (int)capacity;
  }
  for (int i = 0; number == watch->watched_count && i < TP_MAX_DEPTH_CAMERAS; i++) {
    watch->watched[number].solid_at[i] = INFINITY;
    watch->watched[number].hidden_with[i] = -1;
  }
  if (number == watch->watched_count) watch->watched[watch->watched_count++].intrudes = false;
  return &watch->watched[number];
}

// What no view has shown may hold any surface.
static bool is_by_hidden_space(const tp_map *map, const tp_placed_frame *frame,
                               const tp_vec3 *points, int count, float side) {
  static const tp_vec3 probes[] = {{0, 0, 1}, {1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}};
  const tp_frame ray = tp_frame_across(*points, tp_unit(tp_sub(*points, frame->pose.origin)));
  for (int i = 0; i < count; i++) {
    for (size_t k = 0; k < sizeof probes / sizeof *probes; k++) {
      if (tp_map_state_at(map, tp_along(points[i], tp_rotate(&ray, probes[k]), side)) ==
          TP_PLACE_HIDDEN)
        return true;
    }
  }
  return false;
}

static float solid_gap(tp_checker *checker, tp_vec3 point, float limit) {
  const tp_arm *arm = &checker->robot->arm;
  for (int i = 0; i < arm->furniture_count; i++)
    limit = tp_min(limit, tp_furniture_distance(&arm->furniture[i], point));
  return limit > 0 ? tp_min(tp_workspace_surface(&checker->space, point, limit).distance, limit)
                   : 0;
}

// Nearly all returns are of known things, and their voxels remember that.
static bool is_unexplained(tp_cell_watch *watch, const tp_placed_frame *frame, int pixel,
                           int camera, tp_checker *checker) {
  const tp_map *map = &checker->map;
  const tp_vec3 point = frame->returns.points[pixel];
  const float depth = frame->depths[pixel];
  const tp_doubt doubt = tp_frame_doubt(frame, depth);
  const float drop = fabsf(point.z - frame->pose.origin.z) * doubt.along / depth;
  const float reach = map->settings.reach + doubt.side + doubt.along;
  if (doubt.side + doubt.along > kGreatestDoubt ||
      point.z - drop < map->settings.floor + doubt.side || tp_dot(point, point) > reach * reach)
    return false;
  tp_watched_voxel *voxel = voxel_at(watch, point);
  if (!voxel || voxel->solid_at[camera] <= kSameDepth * depth ||
      voxel->hidden_with[camera] == map->images.count || tp_frame_shows_arm(frame, pixel))
    return false;
  tp_vec3 points[TP_MAX_DOUBT_POINTS];
  const int count = tp_doubt_points(frame, pixel, doubt, points);
  for (int i = 0; i < count; i++) {
    if (solid_gap(checker, points[i], doubt.side) >= doubt.side) continue;
    voxel->solid_at[camera] = depth;
    return false;
  }
  if (!is_by_hidden_space(map, frame, points, count, doubt.side)) return true;
  voxel->hidden_with[camera] = map->images.count;
  return false;
}

// Moves the flagged pixels that are joined to `first` from the flags to `patch`. Returns their
// number, or 0 if they are a mere speck.
static int take_patch(tp_placed_frame *frame, int first, int *patch) {
  const int width = frame->lens.width;
  int count = 1;
  float area = 0;
  frame->intrudes[patch[0] = first] = false;
  for (int i = 0; i < count; i++) {
    const int pixel = patch[i];
    area += frame->depths[pixel] * frame->depths[pixel] / (frame->lens.fx * frame->lens.fy);
    for (int k = 0; k < 9; k++) {
      const int across = pixel % width + k % 3 - 1, other = pixel + (k / 3 - 1) * width + k % 3 - 1;
      if (across >= 0 && across < width && other >= 0 && other < frame->returns.count &&
          frame->intrudes[other])
        frame->intrudes[patch[count++] = other] = false;
    }
  }
  return count >= LEAST_PIXELS && area >= kLeastArea ? count : 0;
}

// pixels: scratch, one for each of the frame's
static void find_intruders(tp_cell_watch *watch, tp_placed_frame *frame, int camera,
                           tp_checker *checker, int *pixels) {
  int count = 0;
  for (int i = 0; i < frame->returns.count; i++)
    frame->intrudes[i] = frame->depths[i] > 0 && is_unexplained(watch, frame, i, camera, checker);
  for (int i = 0; i < frame->returns.count; i++) {
    if (frame->intrudes[i]) count += take_patch(frame, i, pixels + count);
  }
  for (int k = 0; k < count; k++) {
    const int i = pixels[k];
    frame->intrudes[i] = true;
    const tp_vec3 point = frame->returns.points[i];
    tp_watched_voxel *voxel = voxel_at(watch, point);
    if (!voxel || voxel->intrudes) continue;
    voxel->intrudes = true;
    // Returns close to the arm pass for its own, so a thing that borders on those may go on there.
    const tp_doubt doubt = tp_frame_doubt(frame, frame->depths[i]);
    const float blind = 2 * doubt.side + doubt.along,
                gap = tp_body_distance(&frame->body, point, blind);
    watch->intruders[watch->intruder_count++] =
        (tp_intruding_return){point,
                              tp_unit(tp_sub(point, frame->pose.origin)),
                              doubt.side / 2,
                              gap < blind ? gap : 0,
                              (int)(voxel - watch->watched),
                              camera};
  }
}

static void forget_departed(tp_cell_watch *watch, const tp_placed_frame *frame) {
  int kept = 0;
  for (int i = 0; i < watch->intruder_count; i++) {
    const tp_intruding_return intruder = watch->intruders[i];
    const bool stays = !tp_frame_sees_through(frame, intruder.place);
    watch->watched[intruder.voxel].intrudes = stays;
    if (stays) watch->intruders[kept++] = intruder;
  }
  watch->intruder_count = kept;
}

static bool another_sees_through(const tp_depth_rig *vision, int camera, tp_vec3 point) {
  for (int i = 0; i < vision->rig->depth_count; i++) {
    if (i != camera && tp_frame_sees_through(&vision->frames[i], point)) return true;
  }
  return false;
}

// One point for each voxel that it has been offered.
typedef struct {
  tp_voxels voxels;
  tp_vec3 *points;
  int count, capacity;
} point_set;

static void offer(point_set *set, tp_vec3 point) {
  if (set->voxels.failed || tp_voxels_keep_first(&set->voxels, &point, 1, &point) == 0) return;
  if (set->count == set->capacity) {
    void *grown = realloc(set->points, sizeof point * (set->capacity = 2 * set->capacity + 1024));
    set->voxels.failed = !grown;
    if (!grown) return;
    set->points = grown;
  }
  set->points[set->count++] = point;
}

// The point and 26 round it, but for those within `room` of the body.
static void offer_round(point_set *set, tp_vec3 point, float radius, const tp_body *body,
                        float room) {
  for (int k = 0; k < TP_VOXEL_BLOCK; k++) {
    const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
    const tp_vec3 beside = tp_along(point, tp_unit(tp_vec((float)x, (float)y, (float)z)), radius);
    if (tp_body_distance(body, beside, room) >= room) offer(set, beside);
  }
}

// Each intruder with what it hides, widened by its doubt. Where the arm stands is left free.
static tp_status lay_solids(tp_cell_watch *watch, const tp_depth_rig *vision,
                            const tp_checker *checker, tp_error *error) {
  const float size = voxel_size(checker), room = checker->margin + size / 2;
  const tp_placed_frame *latest = vision->frames;
  for (int i = 1; i < vision->rig->depth_count; i++)
    latest = vision->frames[i].time > latest->time ? &vision->frames[i] : latest;
  point_set core = {.voxels = tp_voxels_make(size)}, solids = {.voxels = tp_voxels_make(size)};
  for (int i = 0; i < watch->intruder_count; i++) {
    const tp_intruding_return *intruder = &watch->intruders[i];
    for (int step = 0; (float)step * size <= kThickness; step++) {
      const tp_vec3 point = tp_along(intruder->place, intruder->ray, (float)step * size);
      const int before = core.count;
      if (step == 0 || !another_sees_through(vision, intruder->camera, point)) offer(&core, point);
      if (core.count > before)
        offer_round(&solids, point, size / 2 + intruder->spread, &latest->body, room);
    }
    for (int step = 2; (float)step * size <= intruder->to_arm; step++)
      offer_round(&solids, intruder->place, (float)step * size, &latest->body, room);
  }
  const bool failed = core.voxels.failed || solids.voxels.failed;
  tp_voxels_free(&core.voxels);
  tp_voxels_free(&solids.voxels);
  free(core.points);
  free(watch->solids);
  watch->solids = solids.points;
  watch->solid_count = solids.count;
  return failed ? TP_NO_MEMORY(error) : TP_OK;
}

tp_status tp_cell_watch_update(tp_cell_watch *watch, tp_depth_rig *vision, tp_checker *checker,
                               tp_error *error) {
  if (watch->voxels.per_metre == 0) watch->voxels = tp_voxels_make(voxel_size(checker));
  for (int i = 0; i < vision->rig->depth_count; i++) {
    if (vision->is_new[i]) forget_departed(watch, &vision->frames[i]);
  }
  for (int i = 0; i < vision->rig->depth_count; i++) {
    if (!vision->is_new[i]) continue;
    int *pixels = malloc(sizeof *pixels * vision->frames[i].returns.count);
    if (!pixels) return TP_NO_MEMORY(error);
    find_intruders(watch, &vision->frames[i], i, checker, pixels);
    free(pixels);
  }
  if (watch->voxels.failed) return TP_NO_MEMORY(error);
  return watch->intruder_count + watch->solid_count > 0 ? lay_solids(watch, vision, checker, error)
                                                        : TP_OK;
}

void tp_cell_watch_free(tp_cell_watch *watch) {
  tp_voxels_free(&watch->voxels);
  free(watch->watched);
  free(watch->intruders);
  free(watch->solids);
  *watch = (tp_cell_watch){0};
}
