// A map as points to be drawn: its frontier, a haze in hidden space, and how a run changed it.
#ifndef INFER_DISPLAY_MAP_SAMPLES_H_
#define INFER_DISPLAY_MAP_SAMPLES_H_

#include "core/records/replay_data.h"
#include "infer/world/map.h"

// The whole frontier would enclose the picture, so only this ball is drawn.
typedef struct {
  tp_vec3 centre;
  float radius;
} tp_work_area;

// Round the tip of a backbone, a goal and an unseen place. Either of those two may be NULL.
tp_work_area tp_find_work_area(const tp_arm *arm, const tp_vec3 *backbone, const tp_vec3 *goal,
                               const tp_vec3 *unseen);

// The caller frees both zeroed clouds either way.
tp_status tp_sample_map(tp_map *map, tp_work_area area, tp_cloud *frontier, tp_cloud *hidden,
                        tp_error *error);
// Fills the data's `returns` and `hidden` by its cameras' log. The map is as a run of so many
// frames left it, and was built from `given`.
tp_status tp_sample_map_growth(tp_map *map, const tp_cloud *given, tp_work_area area,
                               int frame_count, tp_replay_data *data, tp_error *error);

#endif
