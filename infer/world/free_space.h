// The state of one place, by the rules of docs/map.md.
#ifndef INFER_WORLD_FREE_SPACE_H_
#define INFER_WORLD_FREE_SPACE_H_

#include "infer/world/surface_extent.h"
#include "kernels/map/free_space.h"

typedef enum {
  TP_PLACE_HIDDEN,
  TP_PLACE_PASSAGE,  // hidden, but a plan may enter it
  TP_PLACE_CELL,
  TP_PLACE_FREE,
} tp_place_state;

tp_place_state tp_free_space_at(const tp_free_space *space, tp_vec3 point);

#endif
