// The map's points, built a block at a time where they are asked for. A plan comes near only a
// small part of what a scan shows.
#ifndef INFER_WORLD_BLOCKS_H_
#define INFER_WORLD_BLOCKS_H_

#include "core/util/status.h"
#include "infer/world/block_index.h"
#include "infer/world/free_space.h"
#include "kernels/map/region_frontier.h"

typedef enum { TP_LAYER_RETURNS, TP_LAYER_FRONTIER, TP_LAYER_COUNT } tp_map_layer;

// Returns that follow each other in their view, and lie in one block.
typedef struct {
  int first, count, view;
  int next;  // in its block's list, plus one
  int key;   // of that block
} tp_return_run;

typedef struct {
  uint64_t built[TP_LAYER_COUNT];  // a bit for each block
  uint64_t occupied;               // by returns
  bool classified;                 // as a whole, for the frontier
  int found_ahead;                 // its number in the blocks' list of that name, plus one
  int first[TP_REGION_BLOCKS];     // run of each block, plus one
} tp_region;

// Start from zeros and tp_blocks_open.
typedef struct {
  tp_lattice lattice;
  float reach, floor;
  int *region_of;  // by place: its number in `regions`, plus one
  tp_region *regions;
  int region_count, region_capacity;
  int count;        // of the returns that are kept
  tp_vec3 *points;  // those, and some others between them
  int point_count, point_capacity;
  tp_return_run *runs;
  int run_count, run_capacity;
  tp_block_index returns, thinned, frontier;
  // For each piece of the body, a capsule in which a layer is known to be built.
  tp_capsule built_round[TP_LAYER_COUNT][TP_MAX_PIECES];
  tp_region_frontier *found_ahead;  // of the regions that tp_blocks_list_mixed gave; or NULL. Owned
  tp_local_evidence local;
  int local_capacity;
  tp_vec3 *scratch;
  int scratch_capacity;
  bool has_all_returns;  // built, so that no query's answer depends on what was asked before
  uint64_t changes;      // grows whenever an index does, or is emptied
  bool failed;           // memory ran out, so the indices lack points
} tp_blocks;

// For everything within `reach` of the base's origin. Earlier blocks are emptied, and their
// memory is used again. Free them even if this fails.
tp_status tp_blocks_open(float reach, float floor, float step, tp_blocks *blocks, tp_error *error);
void tp_blocks_free(tp_blocks *blocks);

// Makes room for so many more returns.
void tp_blocks_reserve(tp_blocks *blocks, int count);
// The view of returns that no later one may clear.
enum { TP_NO_VIEW = INT32_MAX };
// Keeps those within reach and off the floor. Forget the layer afterwards if any of it is built.
void tp_blocks_add_returns(tp_blocks *blocks, const tp_vec3 *points, int count, int view);
// Takes back the latest runs, likewise.
void tp_blocks_drop_runs(tp_blocks *blocks, int count);
void tp_blocks_forget(tp_blocks *blocks, tp_map_layer layer);
// Copies the returns that are kept to points [count].
void tp_blocks_list_returns(const tp_blocks *blocks, tp_vec3 *points);

// Lists the first blocks [most, 3] of regions within reach that the frontier may pass through, and
// returns how many. Set `found_ahead` to their crossings, to spare the search for those.
int tp_blocks_list_mixed(tp_blocks *blocks, const tp_free_space *space, int most, int *firsts);

enum { TP_MAX_BALLS = 16 };
typedef struct {
  int count;
  float radius;
  tp_vec3 centres[TP_MAX_BALLS];
} tp_balls;

// Builds a layer wherever it meets one of the balls, which should lie close together.
void tp_blocks_build(tp_blocks *blocks, const tp_free_space *space, tp_map_layer layer,
                     const tp_balls *balls);

#endif
