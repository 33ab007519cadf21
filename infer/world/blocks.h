// The map's points, built a block at a time where they are asked for. A plan comes near only a
// small part of what a scan shows.
#ifndef INFER_WORLD_BLOCKS_H_
#define INFER_WORLD_BLOCKS_H_

#include "core/util/status.h"
#include "infer/world/block_index.h"
#include "infer/world/frontier.h"

typedef enum { TP_LAYER_RETURNS, TP_LAYER_FRONTIER, TP_LAYER_COUNT } tp_map_layer;

typedef struct {
  tp_vec3 point;
  int next;  // in its block's list, plus one
} tp_listed_return;

typedef struct {
  uint64_t built[TP_LAYER_COUNT];  // a bit for each block
  uint64_t occupied;               // by returns
  bool classified;                 // as a whole, for the frontier
  int first[TP_REGION_BLOCKS];     // return of each block, plus one
} tp_region;

// Start from zeros and tp_blocks_open.
typedef struct {
  tp_lattice lattice;
  float reach, floor;
  int *region_of;  // by place: its number in `regions`, plus one
  tp_region *regions;
  int region_count, region_capacity;
  tp_listed_return *listed;
  int *views;  // that saw each of those
  int count, capacity;
  tp_block_index returns, thinned, frontier;
  // For each piece of the body, a capsule in which a layer is known to be built.
  tp_capsule built_round[TP_LAYER_COUNT][TP_MAX_PIECES];
  tp_local_evidence local;
  int local_capacity;
  tp_vec3 *scratch;
  int scratch_capacity;
  bool has_all_returns;  // built, so that no query's answer depends on what was asked before
  uint64_t changes;      // grows whenever an index does, or is emptied
  bool failed;           // memory ran out, so the indices lack points
} tp_blocks;

// For everything within `reach` of the base's origin. Free them even if this fails.
tp_status tp_blocks_open(float reach, float floor, float step, tp_blocks *blocks, tp_error *error);
void tp_blocks_free(tp_blocks *blocks);

// Makes room for so many more returns.
void tp_blocks_reserve(tp_blocks *blocks, int count);
// The view of returns that no later one may clear.
enum { TP_NO_VIEW = INT32_MAX };
// Keeps those within reach and off the floor. Forget the layer afterwards if any of it is built.
void tp_blocks_add_returns(tp_blocks *blocks, const tp_vec3 *points, int count, int view);
void tp_blocks_forget(tp_blocks *blocks, tp_map_layer layer);
// Builds a layer wherever it meets a ball.
void tp_blocks_build(tp_blocks *blocks, const tp_free_space *space, tp_map_layer layer,
                     tp_vec3 centre, float radius);
// True only if nothing is left to build within `radius` of a line: of the returns, or of both
// layers.
bool tp_blocks_are_built(const tp_blocks *blocks, tp_capsule around, bool with_frontier);

#endif
