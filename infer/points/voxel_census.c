#include "infer/points/voxel_census.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"

tp_census tp_census_make(float voxel_size) {
  return (tp_census){.places = tp_voxels_make(voxel_size)};
}

void tp_census_free(tp_census *census) {
  tp_voxels_free(&census->places);
  free(census->bricks);
  *census = (tp_census){0};
}

// Empties the bricks from `known` on.
static bool open_bricks(tp_census *census, int known) {
  const int count = census->places.count;
  if (count > census->capacity) {
    tp_brick *grown = realloc(census->bricks, sizeof *grown * 4 * count);
    if (!grown) return false;
    census->bricks = grown;
    census->capacity = 4 * count;
  }
  if (count > known) memset(census->bricks + known, 0, sizeof(tp_brick) * (count - known));
  return true;
}

bool tp_census_add(tp_census *census, const tp_vec3 *points, int count, tp_census_entry *entries) {
  int brick_of[TP_CENSUS_BATCH], voxel_of[TP_CENSUS_BATCH];
  const int known = census->places.count;
  tp_voxels_assign_bricks(&census->places, points, count, brick_of, voxel_of);
  census->places.failed = census->places.failed || !open_bricks(census, known);
  if (census->places.failed) return false;
  tp_brick *bricks = census->bricks;
  for (int i = 0; i < count; i++) {
    uint64_t *over = bricks[brick_of[i]].over, carry = 1ULL << voxel_of[i];
    int earlier = 0;
    for (int k = 0; k < TP_CENSUS_MOST; k++) {
      const uint64_t held = over[k];
      over[k] = held | carry;
      carry &= held;
      earlier += carry != 0;
    }
    entries[i] = (tp_census_entry){brick_of[i], (uint8_t)voxel_of[i], (uint8_t)earlier};
  }
  return true;
}

int tp_census_thin(tp_census *census, const tp_vec3 *points, int count, int most, tp_vec3 *kept) {
  int kept_count = 0;
  for (int first = 0; first < count; first += TP_CENSUS_BATCH) {
    tp_census_entry entries[TP_CENSUS_BATCH];
    const int size = count - first < TP_CENSUS_BATCH ? count - first : TP_CENSUS_BATCH;
    if (!tp_census_add(census, points + first, size, entries)) break;
    for (int i = 0; i < size; i++) {
      kept[kept_count] = points[first + i];
      kept_count += entries[i].earlier < most;
    }
  }
  return kept_count;
}

TP_CLONED bool tp_census_surround_holds_over(const tp_census *census, tp_census_entry at,
                                             int count) {
  // Along each axis, the voxels within a step of each of the four: in its own brick, and the next.
  static const uint64_t near[3][4][2] = {{{0x3333333333333333U, 0x8888888888888888U},
                                          {0x7777777777777777U, 0},
                                          {0xEEEEEEEEEEEEEEEEU, 0},
                                          {0xCCCCCCCCCCCCCCCCU, 0x1111111111111111U}},
                                         {{0x00FF00FF00FF00FFU, 0xF000F000F000F000U},
                                          {0x0FFF0FFF0FFF0FFFU, 0},
                                          {0xFFF0FFF0FFF0FFF0U, 0},
                                          {0xFF00FF00FF00FF00U, 0x000F000F000F000FU}},
                                         {{0x00000000FFFFFFFFU, 0xFFFF000000000000U},
                                          {0x0000FFFFFFFFFFFFU, 0},
                                          {0xFFFFFFFFFFFF0000U, 0},
                                          {0xFFFFFFFF00000000U, 0x000000000000FFFFU}}};
  const int x = at.voxel & 3, y = at.voxel >> 2 & 3, z = at.voxel >> 4;
  const int steps[3] = {x < 2 ? -1 : 1, y < 2 ? -3 : 3, z < 2 ? -9 : 9};
  for (int sides = 0; sides < 8 && count >= 0; sides++) {
    const int a = sides & 1, b = sides >> 1 & 1, c = sides >> 2;
    const uint64_t voxels = near[0][x][a] & near[1][y][b] & near[2][z][c];
    if (!voxels) continue;
    const int place = TP_VOXEL_BLOCK / 2 + a * steps[0] + b * steps[1] + c * steps[2];
    const int brick = sides ? tp_voxels_beside(&census->places, at.brick, place) : at.brick;
    for (int k = 0; brick >= 0 && k < TP_CENSUS_MOST; k++)
      count -= __builtin_popcountll(census->bricks[brick].over[k] & voxels);
  }
  return count < 0;
}
