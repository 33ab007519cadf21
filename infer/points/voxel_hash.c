#include "infer/points/voxel_hash.h"

#include <stdlib.h>

#include "core/util/clones.h"

enum { AXIS_BITS = 21, FIRST_SLOT_BITS = 12, BATCH = 256, BRICK_BITS = 2 };

// The keys of cubes that are 1 << `shift` voxels wide, and each point's place in its own. Points
// more than a million voxels from the origin share the outermost ones.
TP_CLONED_WIDE static void locate(const tp_vec3 *points, int count, float per_metre, int shift,
                                  uint64_t *keys, int *places) {
  const float half = 1U << (AXIS_BITS - 1U), low = 8, high = 2 * half - 8;
  const int within = (1 << shift) - 1;
  for (int i = 0; i < count; ++i) {
    const int x = (int)tp_clamp(points[i].x * per_metre + half, low, high);
    const int y = (int)tp_clamp(points[i].y * per_metre + half, low, high);
    const int z = (int)tp_clamp(points[i].z * per_metre + half, low, high);
    keys[i] = (uint64_t)(x >> shift) | (uint64_t)(y >> shift) << (unsigned)AXIS_BITS |
              (uint64_t)(z >> shift) << (2U * AXIS_BITS);
    places[i] = (x & within) | (y & within) << BRICK_BITS | (z & within) << 2 * BRICK_BITS;
  }
}

// The slot that holds the key, or the empty one where it belongs.
static int *slot_of(const tp_voxels *voxels, uint64_t key) {
  const uint64_t last = (1ULL << voxels->slot_bits) - 1;
  uint64_t slot = ((key ^ (key >> 29U)) * 0x9E3779B97F4A7C15ULL) >> (64 - voxels->slot_bits);
  while (voxels->slots[slot] && voxels->keys[voxels->slots[slot] - 1] != key) {
    slot = (slot + 1) & last;
  }
  return &voxels->slots[slot];
}

// Makes room for a batch of new voxels, keeping the table at most a quarter full.
static bool reserve(tp_voxels *voxels) {
  if (voxels->failed) return false;
  if ((size_t)voxels->count + BATCH <= ((size_t)1 << voxels->slot_bits) / 4) return true;
  const unsigned bits = voxels->slots ? voxels->slot_bits + 2 : FIRST_SLOT_BITS;
  uint64_t *keys = realloc(voxels->keys, ((size_t)1 << bits) / 4 * sizeof *keys);
  if (keys) voxels->keys = keys;
  int *slots = keys ? calloc((size_t)1 << bits, sizeof *slots) : NULL;
  voxels->failed = !slots;
  if (!slots) return false;
  free(voxels->slots);
  voxels->slots = slots;
  voxels->slot_bits = bits;
  for (int i = 0; i < voxels->count; ++i) *slot_of(voxels, keys[i]) = i + 1;
  return true;
}

static void look_up(tp_voxels *voxels, const uint64_t *keys, int count, int *voxel_of) {
  if (!reserve(voxels)) {
    for (int i = 0; i < count; ++i) voxel_of[i] = 0;
    return;
  }
  tp_voxels table = *voxels;  // a copy, which the stores below cannot alias
  for (int i = 0; i < count; ++i) {
    const uint64_t key = keys[i];
    int *slot = slot_of(&table, key);
    if (!*slot) {
      table.keys[table.count] = key;
      *slot = ++table.count;
    }
    voxel_of[i] = *slot - 1;
  }
  voxels->count = table.count;
}

static void assign_batch(tp_voxels *voxels, const tp_vec3 *points, int count, int *voxel_of) {
  uint64_t keys[BATCH];
  locate(points, count, voxels->per_metre, 0, keys, voxel_of);
  look_up(voxels, keys, count, voxel_of);
}

void tp_voxels_assign_bricks(tp_voxels *voxels, const tp_vec3 *points, int count, int *brick_of,
                             int *places) {
  uint64_t keys[BATCH];
  locate(points, count, voxels->per_metre, BRICK_BITS, keys, places);
  look_up(voxels, keys, count, brick_of);
}

static int batch_size(int left) {
  return left < BATCH ? left : BATCH;
}

tp_voxels tp_voxels_make(float size) {
  return (tp_voxels){.per_metre = 1 / size};
}

void tp_voxels_free(tp_voxels *voxels) {
  free(voxels->keys);
  free(voxels->slots);
  *voxels = (tp_voxels){0};
}

void tp_voxels_assign(tp_voxels *voxels, const tp_vec3 *points, int count, int *voxel_of) {
  for (int first = 0; first < count; first += BATCH) {
    assign_batch(voxels, points + first, batch_size(count - first), voxel_of + first);
  }
}

int tp_voxels_keep_first(tp_voxels *voxels, const tp_vec3 *points, int count, tp_vec3 *kept) {
  const int known = voxels->count;
  int kept_count = 0;
  for (int first = 0; first < count; first += BATCH) {
    int voxel_of[BATCH];
    const int size = batch_size(count - first);
    assign_batch(voxels, points + first, size, voxel_of);
    for (int i = 0; i < size; ++i) {
      kept[kept_count] = points[first + i];
      kept_count += voxel_of[i] == known + kept_count;
    }
  }
  return kept_count;
}

int tp_voxels_beside(const tp_voxels *voxels, int voxel, int place) {
  const uint64_t row = 1ULL << (unsigned)AXIS_BITS;
  const uint64_t layer = row * row;
  const uint64_t corner = voxels->keys[voxel] - 1 - row - layer;
  return *slot_of(voxels, corner + place % 3 + place / 3 % 3 * row + place / 9 * layer) - 1;
}

int tp_voxels_around(const tp_voxels *voxels, int voxel, int around[TP_VOXEL_BLOCK]) {
  int count = 0;
#pragma GCC unroll 27
  for (int place = 0; place < TP_VOXEL_BLOCK; ++place) {
    around[count] = tp_voxels_beside(voxels, voxel, place);
    count += around[count] >= 0;
  }
  return count;
}
