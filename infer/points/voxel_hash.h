// Numbers the occupied cubes of an endless grid, in the order in which they are first met.
#ifndef INFER_POINTS_VOXEL_HASH_H_
#define INFER_POINTS_VOXEL_HASH_H_

#include <stdint.h>

#include "core/math/vec3.h"

enum { TP_VOXEL_BLOCK = 27 };

typedef struct {
  float per_metre;
  int count;
  uint64_t *keys;  // [count]
  int *slots;      // a hash table of voxel numbers plus one
  unsigned slot_bits;
  bool failed;  // memory ran out, and later points were given voxel 0
} tp_voxels;

tp_voxels tp_voxels_make(float size);
void tp_voxels_free(tp_voxels *voxels);

// Writes each point's voxel, adding the new ones.
void tp_voxels_assign(tp_voxels *voxels, const tp_vec3 *points, int count, int *voxel_of);
// The same for bricks of 4 x 4 x 4 voxels, which the table then holds in their place. It takes at
// most 256 points, and writes each one's place in its brick too, as x + 4 y + 16 z.
void tp_voxels_assign_bricks(tp_voxels *voxels, const tp_vec3 *points, int count, int *brick_of,
                             int *places);
// Moves the points that are first in a new voxel to `kept`, which may be `points`, and counts them.
int tp_voxels_keep_first(tp_voxels *voxels, const tp_vec3 *points, int count, tp_vec3 *kept);
// The voxel at x + 3 y + 9 z of the 3 x 3 x 3 block round one, or -1 if it is empty.
int tp_voxels_beside(const tp_voxels *voxels, int voxel, int place);
// Lists and counts the occupied voxels of the 3 x 3 x 3 block round one, itself among them.
int tp_voxels_around(const tp_voxels *voxels, int voxel, int around[TP_VOXEL_BLOCK]);

#endif
