#include "infer/check/device_map.h"

#include "infer/points/point_bvh_build.h"

// A megabyte each, which holds what a plan through a wall reveals.
enum { FEWEST_NODES = 5000, FEWEST_LEAVES = 5000 };

tp_status tp_device_map_begin(tp_backend *backend, const tp_map *map, tp_device_map *copy,
                              tp_error *error) {
  const tp_obstacles host = tp_map_obstacles(map, false);
  copy->returns.leaf_count = copy->thinned.leaf_count = copy->frontier.leaf_count = 0;
  tp_pool_release(&copy->memory);
  copy->memory.backend = backend;
  copy->triangles = tp_triangle_bvh_upload(&host.triangles, &copy->memory);
  copy->boxes = tp_pool_copy(&copy->memory, host.boxes, TP_MAX_BOXES, sizeof(tp_box));
  return tp_pool_status(&copy->memory, error);
}

static bool make_room(tp_backend *backend, const tp_point_bvh *host, tp_device_index *copy) {
  if (host->node_count <= copy->node_capacity && host->leaf_count <= copy->leaf_capacity)
    return true;
  tp_pool_release(&copy->memory);
  *copy = (tp_device_index){.node_capacity = FEWEST_NODES + 2 * host->node_count,
                            .leaf_capacity = FEWEST_LEAVES + 2 * host->leaf_count,
                            .memory.backend = backend};
  copy->nodes = tp_pool_take(&copy->memory, copy->node_capacity, sizeof *copy->nodes);
  copy->leaves = tp_pool_take(&copy->memory, copy->leaf_capacity, sizeof *copy->leaves);
  if (copy->memory.failed) copy->node_capacity = copy->leaf_capacity = 0;
  return !copy->memory.failed;
}

// A new block changes the boxes above it, so the nodes are sent whole.
static tp_point_bvh send(tp_backend *backend, const tp_block_index *blocks, tp_device_index *copy) {
  tp_point_bvh index = blocks->index;
  if (index.count == 0 || !make_room(backend, &index, copy)) return (tp_point_bvh){0};
  const int sent = copy->clearings == blocks->clearings ? copy->leaf_count : 0;
  if (sent < index.leaf_count) {
    backend->ops->upload(backend, copy->nodes, index.nodes, index.node_count * sizeof *index.nodes);
    backend->ops->upload(backend, copy->leaves + sent, index.leaves + sent,
                         (index.leaf_count - sent) * sizeof *index.leaves);
  }
  copy->leaf_count = index.leaf_count;
  copy->clearings = blocks->clearings;
  index.nodes = copy->nodes;
  index.leaves = copy->leaves;
  return index;
}

tp_obstacles tp_device_map_obstacles(tp_backend *backend, const tp_map *map, bool with_frontier,
                                     tp_device_map *copy) {
  const tp_blocks *blocks = &map->blocks;
  tp_obstacles obstacles = {.returns = send(backend, &blocks->returns, &copy->returns),
                            .thinned = send(backend, &blocks->thinned, &copy->thinned),
                            .triangles = copy->triangles,
                            .box_count = map->settings.keep_out.count,
                            .boxes = copy->boxes};
  if (with_frontier) obstacles.frontier = send(backend, &blocks->frontier, &copy->frontier);
  return obstacles;
}

tp_status tp_device_map_status(const tp_device_map *copy, tp_error *error) {
  TP_TRY(tp_pool_status(&copy->returns.memory, error));
  TP_TRY(tp_pool_status(&copy->thinned.memory, error));
  return tp_pool_status(&copy->frontier.memory, error);
}

void tp_device_map_free(tp_device_map *copy) {
  tp_pool_release(&copy->returns.memory);
  tp_pool_release(&copy->thinned.memory);
  tp_pool_release(&copy->frontier.memory);
  tp_pool_release(&copy->memory);
  *copy = (tp_device_map){0};
}
