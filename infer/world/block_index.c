#include "infer/world/block_index.h"

#include <stdlib.h>

#include "infer/points/point_bvh_build.h"

static int leaves_for(int points) {
  return (points + TP_BVH_LEAF - 1) / TP_BVH_LEAF;
}

static void *grow(void *items, int used, int wanted, size_t size, int *capacity) {
  if (wanted <= *capacity) return items;
  const size_t bytes = 2 * (size_t)wanted * size + (1U << 16U);
  void *larger = aligned_alloc(TP_LEAF_ALIGNMENT, bytes - bytes % TP_LEAF_ALIGNMENT);
  if (!larger) return items;
  if (used > 0) memcpy(larger, items, used * size);
  free(items);
  *capacity = 2 * wanted;
  return larger;
}

static bool reserve(tp_block_index *blocks, int points) {
  tp_point_bvh *index = &blocks->index;
  const int leaves = index->leaf_count + leaves_for(points);
  const int nodes = index->node_count + 1 + TP_BVH_FAN * blocks->levels + leaves_for(points);
  index->leaves = blocks->leaves = grow(blocks->leaves, index->leaf_count, leaves,
                                        sizeof *blocks->leaves, &blocks->leaf_capacity);
  index->nodes = blocks->nodes =
      grow(blocks->nodes, index->node_count, nodes, sizeof *blocks->nodes, &blocks->node_capacity);
  blocks->failed |= leaves > blocks->leaf_capacity || nodes > blocks->node_capacity;
  return !blocks->failed;
}

// Makes `node` the root of a tree over the points, and returns their bounds.
static tp_box fill_subtree(tp_block_index *blocks, int node, const tp_vec3 *points, int count) {
  int per_child = TP_BVH_LEAF;
  while (per_child * TP_BVH_FAN < count) per_child *= TP_BVH_FAN;
  const bool has_leaves = per_child == TP_BVH_LEAF;
  const int children = (count + per_child - 1) / per_child;
  int *used = has_leaves ? &blocks->index.leaf_count : &blocks->index.node_count;
  const int first = *used;
  *used += children;
  tp_box boxes[TP_BVH_FAN];
  for (int k = 0; k < children; ++k, points += per_child, count -= per_child) {
    const int own = count < per_child ? count : per_child;
    boxes[k] = has_leaves ? tp_bvh_fill_leaf(points, own, &blocks->leaves[first + k])
                          : fill_subtree(blocks, first + k, points, own);
  }
  blocks->nodes[node].first_child = first;
  blocks->nodes[node].has_leaves = has_leaves;
  return tp_bvh_fill_node(boxes, children, &blocks->nodes[node]);
}

static void open_node(tp_block_index *blocks, int node) {
  tp_bvh_fill_node(NULL, 0, &blocks->nodes[node]);
  blocks->nodes[node].first_child = blocks->index.node_count;
  blocks->nodes[node].has_leaves = false;
  blocks->index.node_count += TP_BVH_FAN;
}

static tp_box box_of(const tp_bvh_node *node, int child) {
  return (tp_box){{node->low[0][child], node->low[1][child], node->low[2][child]},
                  {node->high[0][child], node->high[1][child], node->high[2][child]}};
}

// `level` counts the octree's levels below this node's children.
static tp_box insert(tp_block_index *blocks, int node, int level, const int block[3],
                     const tp_vec3 *points, int count) {
  tp_bvh_node *parent = &blocks->nodes[node];
  const int octant =
      (block[0] >> level & 1) | (block[1] >> level & 1) << 1 | (block[2] >> level & 1) << 2;
  const int child = parent->first_child + octant;
  const bool unused = isinf(parent->low[0][octant]);
  if (unused && level > 0) open_node(blocks, child);
  const tp_box added = level > 0 ? insert(blocks, child, level - 1, block, points, count)
                                 : fill_subtree(blocks, child, points, count);
  tp_bvh_set_box(parent, octant, unused ? added : tp_box_join(added, box_of(parent, octant)));
  return added;
}

// Queries start below the levels that have only one child.
static int first_fork(const tp_block_index *blocks) {
  int node = 0;
  for (int level = 0; level < blocks->levels; ++level) {
    int used = 0, last = 0;
    for (int k = 0; k < TP_BVH_FAN; ++k) {
      if (isinf(blocks->nodes[node].low[0][k])) continue;
      ++used;
      last = k;
    }
    if (used > 1) break;
    node = blocks->nodes[node].first_child + last;
  }
  return node;
}

void tp_block_index_add(tp_block_index *blocks, const int block[3], const tp_vec3 *points,
                        int count) {
  if (count == 0 || !reserve(blocks, count)) return;
  if (blocks->index.count == 0) {
    blocks->index.node_count = 1;
    open_node(blocks, 0);
  }
  insert(blocks, 0, blocks->levels - 1, block, points, count);
  blocks->index.count += count;
  blocks->index.root = first_fork(blocks);
}

void tp_block_index_clear(tp_block_index *blocks) {
  blocks->index = (tp_point_bvh){0};
  blocks->clearings++;
}

void tp_block_index_free(tp_block_index *blocks) {
  free(blocks->nodes);
  free(blocks->leaves);
  *blocks = (tp_block_index){0};
}
