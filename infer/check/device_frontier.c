#include "infer/check/device_frontier.h"

#include <stdlib.h>

// A UR5's cell has a few hundred. The host builds any others as it needs them.
enum { MOST_REGIONS = 2048 };

static const tp_free_space *send_space(const tp_free_space *space, tp_range_image *images,
                                       tp_pool *device) {
  tp_free_space copy = *space;
  for (int i = 0; i < space->image_count; i++) {
    images[i] = space->images[i];
    const size_t count = tp_range_image_lay_out(&images[i], NULL);
    tp_range_image_lay_out(&images[i],
                           tp_pool_copy(device, space->images[i].measured, count, sizeof(int16_t)));
  }
  copy.images = tp_pool_copy(device, images, space->image_count, sizeof *images);
  copy.extents = tp_pool_copy(device, space->extents, space->image_count, sizeof *space->extents);
  copy.track = NULL;
  return tp_pool_copy(device, &copy, 1, sizeof copy);
}

static tp_status find(tp_map *map, tp_pool *host, tp_pool *device, tp_error *error) {
  tp_backend *backend = device->backend;
  tp_blocks *blocks = &map->blocks;
  int *firsts = tp_pool_take(host, MOST_REGIONS, sizeof(int[3]));
  tp_range_image *images = tp_pool_take(host, map->space.image_count, sizeof *images);
  TP_TRY(tp_pool_status(host, error));
  const int count = tp_blocks_list_mixed(blocks, &map->space, MOST_REGIONS, firsts);
  if (count == 0) return tp_map_status(map, error);
  const tp_region_frontier_args args = {count, send_space(&map->space, images, device),
                                        blocks->lattice,
                                        tp_pool_copy(device, firsts, count, sizeof(int[3])),
                                        tp_pool_take(device, count, sizeof(tp_region_frontier))};
  TP_TRY(tp_pool_status(device, error));
  blocks->found_ahead = malloc(count * sizeof *args.found);
  if (!blocks->found_ahead) return TP_NO_MEMORY(error);
  backend->ops->region_frontier(backend, &args);
  // A failed download gives zeros, which say that no block was found.
  backend->ops->download(backend, blocks->found_ahead, args.found, count * sizeof *args.found);
  return backend->ops->finish(backend, error);
}

tp_status tp_find_frontier_ahead(tp_backend *backend, tp_map *map, tp_error *error) {
  if (map->complete || map->blocks.found_ahead || map->space.track_count > 0 ||
      map->space.image_count > TP_MAX_REGION_IMAGES)
    return TP_OK;
  tp_pool host = {0}, device = {.backend = backend};
  const tp_status status = find(map, &host, &device, error);
  tp_pool_release(&device);
  tp_pool_release(&host);
  return status;
}
