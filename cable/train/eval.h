// The rows of the source's three tables.
#ifndef CABLE_TRAIN_EVAL_H_
#define CABLE_TRAIN_EVAL_H_

#include "cable/train/rollouts.h"

typedef struct {
  int episodes;
  uint64_t first_seed;
} tp_route_trials;

typedef struct {
  int successes;
  double length, steps;  // means: m, and of an episode
} tp_insertion_row;

typedef struct {
  int successes, routed_clips, failed_insertions;
  double decisions;  // the mean
} tp_routing_row;

// Counts of decisions: all, and those whose fields the planner got right. Where the label is that
// the route is done, the clip and the skill are right if that is.
typedef struct {
  int decisions, done, clip, skill, exact;
} tp_open_loop_row;

// Shows the workers' vision network each labelled decision of the rollouts, with no simulation.
tp_status tp_study_open_loop(const tp_workers *workers, const tp_rollouts *rollouts,
                             tp_open_loop_row rows[TP_SETTINGS], tp_error *error);
tp_status tp_study_insertion(const tp_workers *workers, tp_route_trials trials, tp_skill scene,
                             tp_skill policy, tp_insertion_row *row, tp_error *error);
// A NULL router takes the workers' vision network. Any other must bear being used by several
// threads at once.
tp_status tp_study_routing(const tp_workers *workers, tp_route_trials trials, tp_setting setting,
                           const tp_router *router, tp_routing_row *row, tp_error *error);

#endif
