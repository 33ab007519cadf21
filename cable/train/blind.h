// The search for the fixed list of decisions that routes the most boards.
#ifndef CABLE_TRAIN_BLIND_H_
#define CABLE_TRAIN_BLIND_H_

#include "cable/train/workers.h"

enum { TP_MAX_BLIND_LISTS = 64 };

typedef struct {
  tp_setting setting;
  tp_hint hint;    // only boards that give this one are played, so the setting must have some
  bool by_colour;  // see tp_script
  int races;
  int lists;   // in each race, up to TP_MAX_BLIND_LISTS
  int boards;  // that a race's last lists are played on
} tp_blind_search;

// Lists race on tuning boards, as they will be scored, and the worse ones drop out early. The first
// race is of regular rounds of the clips. Each later one is of the best so far and random changes
// to them, on new boards. The same search always gives the same list.
tp_status tp_search_blind(tp_worker *worker, tp_blind_search search, tp_script *script,
                          tp_error *error);

#endif
