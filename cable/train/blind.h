// The search for the fixed list of decisions that routes the most boards.
#ifndef CABLE_TRAIN_BLIND_H_
#define CABLE_TRAIN_BLIND_H_

#include "cable/train/workers.h"

enum { TP_MAX_BLIND_BEAM = 8, TP_MAX_BLIND_DEPTH = 8 };

typedef struct {
  int boards;  // of the seeds from 0, on which each list is played
  int beam;    // lists that are kept after each decision
  int depth;   // the most decisions at a clip, after the pull to it
} tp_blind_search;

// A beam search, clip by clip, over the insertions and flattening. A list that routes a clip may
// leave the cable badly for the next, so the best of every length goes on to that one.
tp_status tp_search_blind(tp_worker *worker, tp_setting setting, tp_blind_search search,
                          tp_script *script, tp_error *error);

#endif
