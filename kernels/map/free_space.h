// Which places are free and which are hidden. docs/map.md has the rules. Solids are no concern of
// this file: they are obstacles in their own right, whatever it says of their places.
#ifndef KERNELS_MAP_FREE_SPACE_H_
#define KERNELS_MAP_FREE_SPACE_H_

#include "core/math/aabb.h"
#include "kernels/collision/capsules.h"
#include "kernels/map/floor.h"
#include "kernels/map/range_image.h"
#include "kernels/map/surface_extent.h"

// How far the cell reaches beyond the arm. m
#define TP_CELL_ROOM 0.15F

enum { TP_MAX_PASSAGES = 2 };

// It borrows everything.
typedef struct {
  const tp_range_image *images;
  const tp_surface_extent *extents;  // one for each image
  int image_count;
  float floor;
  tp_vec3 cell_centre;  // the robot's base
  float cell_radius;    // infinite for an empty world
  tp_body first_body;
  tp_boxes declared;
  const tp_capsule *track;  // where the arm has been, with its margin
  int track_count;
  tp_capsule passages[TP_MAX_PASSAGES];  // see blind_passage.h
  int passage_count;
} tp_free_space;

// The few things that decide the points of one ball. The caller provides the lists' memory.
typedef struct {
  int *images, *extents;  // [image_count] each
  int image_count, extent_count;
  const tp_capsule **capsules;  // [track_count + TP_MAX_PASSAGES]
  int capsule_count;
  bool meets_cell, within_cell, meets_boxes;
} tp_local_evidence;

// Negative inside.
TP_INLINE float tp_capsule_distance(const tp_capsule *capsule, tp_vec3 point) {
  return tp_distance(point, tp_nearest_between(capsule->from, capsule->to, point)) -
         capsule->radius;
}

// Likewise, but only a bound inside.
TP_INLINE float tp_cell_distance(const tp_free_space *space, tp_vec3 point, float enough) {
  float distance = tp_distance(point, space->cell_centre) - space->cell_radius;
  for (int i = 0; i < space->first_body.count && distance > enough; i++)
    distance =
        tp_min(tp_capsule_distance(&space->first_body.capsules[i], point) - TP_CELL_ROOM, distance);
  return distance;
}

TP_INLINE bool tp_meets_boxes(const tp_boxes *boxes, tp_vec3 centre, float radius) {
  for (int i = 0; i < boxes->count; i++) {
    if (tp_box_gap(boxes->boxes[i], centre) <= radius * radius) return true;
  }
  return false;
}

// Returns whether one of them holds the whole ball.
TP_INLINE bool tp_list_capsules(const tp_capsule *capsules, int count, tp_vec3 centre, float radius,
                                tp_local_evidence *local) {
  for (int i = 0; i < count; i++) {
    const float distance = tp_capsule_distance(&capsules[i], centre);
    if (distance < -radius) return true;
    if (distance < radius) local->capsules[local->capsule_count++] = &capsules[i];
  }
  return false;
}

// False if the whole ball is surely free or surely hidden. Otherwise fills `local`.
TP_INLINE bool tp_free_space_is_mixed(const tp_free_space *space, tp_vec3 centre, float radius,
                                      tp_local_evidence *local) {
  if (tp_is_on_floor(space->floor - radius, centre)) return false;
  const float to_cell = tp_cell_distance(space, centre, -radius);
  local->image_count = local->extent_count = local->capsule_count = 0;
  local->meets_cell = to_cell < radius;
  local->within_cell = to_cell <= -radius;
  bool some_free = tp_is_on_floor(space->floor + radius, centre), some_hidden = false;
  // The latest views are the nearest, and settle most.
  for (int i = space->image_count - 1; i >= 0; i--) {
    const tp_visibility seen = tp_range_image_ball(&space->images[i], centre, radius);
    if (seen.all_free) return false;
    if (seen.all_hidden) local->meets_cell = false;
    if (seen.some_free || (seen.some_hidden && local->meets_cell))
      local->images[local->image_count++] = i;
    some_free |= seen.some_free;
    some_hidden |= seen.some_hidden;
  }
  for (int i = 0; i < space->image_count && local->meets_cell; i++) {
    if (tp_surface_extent_may_hide(&space->extents[i], centre, radius))
      local->extents[local->extent_count++] = i;
  }
  if (local->meets_cell && local->within_cell && !some_hidden && local->extent_count == 0)
    return false;
  if (tp_list_capsules(space->track, space->track_count, centre, radius, local) ||
      tp_list_capsules(space->passages, space->passage_count, centre, radius, local))
    return false;
  local->meets_boxes = tp_meets_boxes(&space->declared, centre, radius);
  return some_free || local->meets_cell || local->meets_boxes || local->capsule_count > 0;
}

TP_INLINE bool tp_is_in_cell(const tp_free_space *space, const tp_local_evidence *local,
                             tp_vec3 point) {
  if (!local->within_cell && tp_cell_distance(space, point, 0) > 0) return false;
  for (int i = 0; i < local->extent_count; i++) {
    if (tp_surface_extent_may_hide(&space->extents[local->extents[i]], point, 0)) return false;
  }
  return true;
}

TP_INLINE void tp_test_capsule(tp_capsule capsule, const tp_point_batch *points, bool *is_free) {
  const tp_vec3 way = tp_sub(capsule.to, capsule.from);
  const float per_length = 1 / tp_max(tp_dot(way, way), 1e-20F);
  const int count = points->count;
  float squared[TP_POINT_BATCH];
  for (int i = 0; i < count; i++) {
    const tp_vec3 at = tp_sub(tp_vec(points->x[i], points->y[i], points->z[i]), capsule.from);
    const tp_vec3 off = tp_along(at, way, -tp_clamp(tp_dot(at, way) * per_length, 0, 1));
    squared[i] = tp_dot(off, off);
  }
  for (int i = 0; i < count; i++) is_free[i] |= squared[i] < capsule.radius * capsule.radius;
}

// For points in such a ball. is_free: [points->count]
TP_INLINE void tp_free_space_test(const tp_free_space *space, const tp_local_evidence *local,
                                  const tp_point_batch *points, bool *is_free) {
  const int count = points->count;
  bool hidden[TP_POINT_BATCH];
  for (int i = 0; i < count; i++) hidden[i] = false;
  for (int i = 0; i < count; i++)
    is_free[i] = tp_is_on_floor(space->floor, tp_vec(0, 0, points->z[i]));
  for (int i = 0; i < local->image_count; i++) {
    tp_range_image_test(&space->images[local->images[i]], points, is_free,
                        local->meets_cell ? hidden : NULL);
  }
  for (int i = 0; i < local->capsule_count; i++)
    tp_test_capsule(*local->capsules[i], points, is_free);
  for (int i = 0; i < count && (local->meets_cell || local->meets_boxes); i++) {
    if (is_free[i]) continue;
    const tp_vec3 point = tp_vec(points->x[i], points->y[i], points->z[i]);
    is_free[i] = (local->meets_boxes && tp_meets_boxes(&space->declared, point, 0)) ||
                 (local->meets_cell && !hidden[i] && tp_is_in_cell(space, local, point));
  }
}

#endif
