// The map as the host's searches meet it: each question first reveals what it depends on.
#ifndef INFER_CHECK_WORKSPACE_H_
#define INFER_CHECK_WORKSPACE_H_

#include "infer/world/map.h"
#include "kernels/collision/sweep.h"
#include "kernels/trajopt/waypoint_cost.h"

typedef struct {
  tp_map *map;
  bool through_hidden;  // only solids count
  tp_task task;         // each call below renews its obstacles
} tp_workspace;

// Reveals all that pricing the pose will feel.
void tp_reveal_comfort(tp_workspace *space, const float *config);
// Reveals the walls of the blind passages.
void tp_reveal_passages(tp_workspace *space);
// These reveal all within `room` of the body: along a straight move, and along the moves between
// configs [count, dof].
void tp_reveal_move(tp_workspace *space, const float *from, const float *to, float room);
void tp_reveal_motion(tp_workspace *space, const float *configs, int count, float room);

// No point of the body goes farther than this in a straight move. m
float tp_body_travel(const tp_arm *arm, const float *from, const float *to);

// The operation `sweep` on the host, for a motion that has been revealed.
void tp_sweep_on_host(const tp_sweep_args *args);
// tp_price_waypoint on the host, for a pose that has been revealed.
void tp_price_pose(const tp_task *task, const float *config, bool last, tp_waypoint_cost *cost);

// As tp_obstacles_distance.
float tp_workspace_distance(tp_workspace *space, tp_vec3 point, float limit);
// As tp_nearest_surface.
tp_neighbour tp_workspace_surface(tp_workspace *space, tp_vec3 point, float limit);

#endif
