// The frontier of whole regions of the lattice at once: a block operation (see ops.h).
#ifndef KERNELS_MAP_REGION_FRONTIER_H_
#define KERNELS_MAP_REGION_FRONTIER_H_

#include "kernels/map/frontier.h"

#define TP_MAP_OPS(X) X(region_frontier, 1, 3 * TP_WARP)

// A plane through a region has about 1,800 crossings.
enum { TP_MAX_REGION_IMAGES = 64, TP_MAX_REGION_CROSSINGS = 6000 };

typedef struct {
  int found_blocks;                       // the first so many. The rest had no room
  uint16_t starts[TP_REGION_BLOCKS + 1];  // of each one's crossings
  tp_crossing crossings[TP_MAX_REGION_CROSSINGS];
} tp_region_frontier;

typedef struct {
  int count;
  const tp_free_space *space;  // with at most TP_MAX_REGION_IMAGES images, and no track
  tp_lattice lattice;
  const int *firsts;          // [count, 3], each region's first block
  tp_region_frontier *found;  // [count]
} tp_region_frontier_args;

typedef struct {
  bool is_mixed;
  tp_local_evidence local;
  int images[TP_MAX_REGION_IMAGES], extents[TP_MAX_REGION_IMAGES];
  const tp_capsule *capsules[TP_MAX_PASSAGES];
} tp_block_evidence;

typedef struct {
  tp_block_evidence blocks[TP_REGION_BLOCKS];
  tp_block_crossings latest;
} tp_region_frontier_memory;

TP_INLINE void tp_region_frontier_element(const tp_region_frontier_args *args, int index,
                                          tp_team team, tp_region_frontier_memory *memory) {
  const int *first = args->firsts + 3L * index;
  tp_region_frontier *found = &args->found[index];
  int block[3];
  TP_EACH(number, TP_REGION_BLOCKS, team) {
    tp_block_evidence *own = &memory->blocks[number];
    own->local.images = own->images;
    own->local.extents = own->extents;
    own->local.capsules = own->capsules;
    tp_region_block(first, number, block);
    own->is_mixed =
        tp_cube_is_mixed(args->space, &args->lattice, block, TP_BLOCK_SIDE, &own->local);
  }
  tp_team_sync(team);
  int number = 0, used = 0;
  for (; number < TP_REGION_BLOCKS; number++) {
    if (tp_team_leads(team)) found->starts[number] = (uint16_t)used;
    if (!memory->blocks[number].is_mixed) continue;
    tp_region_block(first, number, block);
    const tp_frontier_block own = {args->space, &memory->blocks[number].local,
                                   tp_block_steps(&args->lattice, block)};
    tp_find_crossings(&own, team, &memory->latest);
    const int count = memory->latest.count;
    if (used + count > TP_MAX_REGION_CROSSINGS) break;
    TP_EACH(i, count, team) found->crossings[used + i] = memory->latest.crossings[i];
    used += count;
  }
  if (!tp_team_leads(team)) return;
  found->found_blocks = number;
  found->starts[number] = (uint16_t)used;
}

#endif
