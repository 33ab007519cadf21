// Projects all of a map's lattice into its views on a back end, for a search that may go anywhere.
#ifndef INFER_CHECK_DEVICE_FRONTIER_H_
#define INFER_CHECK_DEVICE_FRONTIER_H_

#include "infer/world/map.h"
#include "kernels/backend.h"

// The host then has only to index the blocks that it comes near, until the map next changes. It
// does nothing for a map that has a track or very many views, which changes too often to repay it.
tp_status tp_find_frontier_ahead(tp_backend *backend, tp_map *map, tp_error *error);

#endif
