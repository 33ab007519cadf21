// Rows of configurations that are joined by straight, clear moves. The task's arrays are the
// host's.
#ifndef INFER_ROADMAP_H_
#define INFER_ROADMAP_H_

#include "core/random.h"
#include "core/status.h"
#include "kernels/frame_cost.h"

enum { TP_MAX_WAYPOINTS = 192 };

typedef struct {
  int count;
  float configs[TP_MAX_WAYPOINTS][TP_MAX_DOF];
} tp_way;

// Whether the whole move keeps `spare` more than the margin from the obstacles.
bool tp_move_is_clear(const tp_task *task, const float *from, const float *to, float spare);

// Joins two ways, each of which leads away from its own first configuration, into one from the
// first of `from` to the first of `to`. It tries straight moves, then `samples` steps of
// RRT-Connect. What it adds keeps `spare`. Fails with TP_UNSAFE if it finds nothing.
typedef struct {
  const tp_way *from, *to;
  float spare;
  int samples;
  tp_random random;
} tp_join_request;

tp_status tp_ways_join(const tp_task *task, tp_join_request request, tp_way *joined,
                       tp_error *error);

#endif
