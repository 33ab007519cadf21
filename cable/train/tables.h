// The tables of "THREAD: Task-Specific Hierarchical Reasoning for Adaptive DLO Routing".
#ifndef CABLE_TRAIN_TABLES_H_
#define CABLE_TRAIN_TABLES_H_

#include <cJSON.h>

#include "cable/train/eval.h"
#include "cable/train/vit_train.h"

typedef struct {
  const char *folder;  // for the ablations' routers, which are trained unless they are there. With
                       // NULL, they and the blind lists are left out
  bool quick;
  tp_workers workers;
  tp_route_trials trials;  // 0 episodes takes the default
  tp_console console;
  cJSON *insertion, *routing;  // lists, which gain the rows
  FILE *text;                  // for the tables as Markdown
  tp_rollouts rollouts;        // starts empty
} tp_routing_study;

tp_status tp_routing_tables(tp_routing_study *all, tp_error *error);
// Trains a router. `settings` has its first five but for the back end.
tp_status tp_fit_router(const tp_routing_study *all, tp_vision_training settings,
                        tp_training training, tp_error *error);

#endif
