// A map's copy on a back end whose memory is not the host's. It is sent only what has changed.
#ifndef INFER_CHECK_DEVICE_MAP_H_
#define INFER_CHECK_DEVICE_MAP_H_

#include "infer/world/map.h"
#include "kernels/backend.h"

typedef struct {
  tp_bvh_node *nodes;
  tp_bvh_leaf *leaves;
  int node_capacity, leaf_capacity;
  int leaf_count, clearings;  // of the host's index, when it was last sent
  tp_pool memory;
} tp_device_index;

// Start from zeros. Its memory is kept from one map to the next.
typedef struct {
  tp_device_index returns, thinned, frontier;
  tp_triangle_bvh triangles;
  const tp_box *boxes;
  tp_pool memory;
} tp_device_map;

// Sends what is fixed of a new map: its triangles and its boxes.
tp_status tp_device_map_begin(tp_backend *backend, const tp_map *map, tp_device_map *copy,
                              tp_error *error);
// As tp_map_obstacles, after sending the blocks that were built since the last call. A layer for
// which memory has run out is empty, and tp_device_map_status then fails.
tp_obstacles tp_device_map_obstacles(tp_backend *backend, const tp_map *map, bool with_frontier,
                                     tp_device_map *copy);
tp_status tp_device_map_status(const tp_device_map *copy, tp_error *error);
void tp_device_map_free(tp_device_map *copy);

#endif
