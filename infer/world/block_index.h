// A point index that grows by one cubic block of space at a time. Its upper levels are an octree
// over the blocks, so nothing is ever rebuilt.
#ifndef INFER_WORLD_BLOCK_INDEX_H_
#define INFER_WORLD_BLOCK_INDEX_H_

#include "kernels/collision/point_bvh.h"

// Start from `levels`: there are 2^levels blocks along each axis.
typedef struct {
  int levels;
  tp_point_bvh index;  // borrows the arrays, which move as they grow
  tp_bvh_node *nodes;
  tp_bvh_leaf *leaves;
  int node_capacity, leaf_capacity;
  int clearings;  // between two of these, leaves are only ever added
  bool failed;    // memory ran out, and points were lost
} tp_block_index;

// Adds a block that is not in it yet. Points that are near in the list should be near in space.
void tp_block_index_add(tp_block_index *blocks, const int block[3], const tp_vec3 *points,
                        int count);
// Empties it, and keeps its memory.
void tp_block_index_clear(tp_block_index *blocks);
void tp_block_index_free(tp_block_index *blocks);

#endif
