#include "infer/world/free_space.h"

static bool is_in_any(const tp_capsule *capsules, int count, tp_vec3 point) {
  for (int i = 0; i < count; i++) {
    if (tp_capsule_distance(&capsules[i], point) < 0) return true;
  }
  return false;
}

tp_place_state tp_free_space_at(const tp_free_space *space, tp_vec3 point) {
  tp_point_batch one;
  one.count = 1;
  one.x[0] = point.x;
  one.y[0] = point.y;
  one.z[0] = point.z;
  bool is_free = tp_is_on_floor(space->floor, point) || tp_meets_boxes(&space->declared, point, 0);
  bool hidden = false;
  for (int i = space->image_count - 1; i >= 0 && !is_free; i--)
    tp_range_image_test(&space->images[i], &one, &is_free, &hidden);
  if (is_free || is_in_any(space->track, space->track_count, point)) return TP_PLACE_FREE;
  hidden = hidden || tp_cell_distance(space, point, 0) > 0;
  for (int i = 0; i < space->image_count && !hidden; i++)
    hidden = tp_surface_extent_may_hide(&space->extents[i], point, 0);
  if (!hidden) return TP_PLACE_CELL;
  return is_in_any(space->passages, space->passage_count, point) ? TP_PLACE_PASSAGE
                                                                 : TP_PLACE_HIDDEN;
}
