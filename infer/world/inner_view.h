// Views that a camera takes in all directions from within an enclosure.
#ifndef INFER_WORLD_INNER_VIEW_H_
#define INFER_WORLD_INNER_VIEW_H_

#include "infer/world/map.h"

// As tp_map_add_rays. But seen from inside, the robot's own cell lies behind the enclosure's walls,
// and would all turn hidden. So only the rays that lead away from the base cast shadows, and
// no surface is continued past the image's edge. Not for an empty world, whose cell has no bound.
tp_status tp_map_add_inner_view(tp_map *map, const tp_cloud *view, const tp_view_returns *rays,
                                tp_error *error);

#endif
