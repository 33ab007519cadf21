// Counts the points in each voxel of an endless grid, up to four. The voxels lie in bricks of
// 4 x 4 x 4 with a bit for each, so that the table of a large cloud stays in the cache.
#ifndef INFER_POINTS_VOXEL_CENSUS_H_
#define INFER_POINTS_VOXEL_CENSUS_H_

#include "infer/points/voxel_hash.h"

enum { TP_CENSUS_MOST = 4, TP_CENSUS_BATCH = 256 };

typedef struct {
  uint64_t over[TP_CENSUS_MOST];  // the voxels that hold over 0, 1, 2 and 3 points
} tp_brick;

// Start from tp_census_make.
typedef struct {
  tp_voxels places;  // of the bricks. It has `failed` once memory has run out
  tp_brick *bricks;
  int capacity;
} tp_census;

typedef struct {
  int brick;
  uint8_t voxel;    // x + 4 y + 16 z in that
  uint8_t earlier;  // points in it, up to TP_CENSUS_MOST
} tp_census_entry;

tp_census tp_census_make(float voxel_size);
void tp_census_free(tp_census *census);

// Takes at most TP_CENSUS_BATCH points, and writes where each went. False if memory has run out.
bool tp_census_add(tp_census *census, const tp_vec3 *points, int count, tp_census_entry *entries);
// Moves the points that are among the first `most` of their voxels to `kept`, which may be
// `points`, and counts them.
int tp_census_thin(tp_census *census, const tp_vec3 *points, int count, int most, tp_vec3 *kept);

// Whether a voxel holds over so many points, which is less than TP_CENSUS_MOST.
static inline bool tp_census_holds_over(const tp_census *census, tp_census_entry at, int count) {
  return census->bricks[at.brick].over[count] >> at.voxel & 1U;
}
// The same for the 3 x 3 x 3 voxels round it, together.
bool tp_census_surround_holds_over(const tp_census *census, tp_census_entry at, int count);

#endif
