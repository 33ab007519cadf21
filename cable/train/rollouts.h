// The oracle's decisions, and what a router is to learn from them.
#ifndef CABLE_TRAIN_ROLLOUTS_H_
#define CABLE_TRAIN_ROLLOUTS_H_

#include "cable/train/episode.h"
#include "cable/train/workers.h"

#define TP_ROLLOUTS_FORMAT "thread.rollouts"

enum { TP_DROPPED = -1, TP_MAX_ROLLOUTS = 100000, TP_DEFAULT_ROLLOUTS = 3000 };

#define TP_LABELLING_NAMES "relabelled oracle no-failures"
typedef enum {
  TP_RELABELLED,
  TP_AS_DECIDED,   // the oracle's own, less its wrong insertions
  TP_NO_FAILURES,  // relabelled, from the episodes in which it did not mislead
} tp_labelling;

typedef struct {
  tp_snapshot snapshot;
  int episode, hint, stiff, misled;
  int decision;
  int successful;  // as in tp_routing, with no flattening in between
  int label;       // the relabelled decision, or TP_DROPPED
} tp_turn;

typedef struct {
  int count;
  tp_turn *turns;  // for the caller to free, whatever fails
} tp_rollouts;

// The settings take turns. Where a property is hidden, the oracle misleads in every other episode.
tp_status tp_rollouts_collect(const tp_workers *workers, int episodes, uint64_t seed,
                              tp_rollouts *rollouts, tp_error *error);

int tp_turn_label(const tp_turn *turn, tp_labelling labelling);

tp_status tp_rollouts_write(const char *path, const tp_rollouts *rollouts, tp_error *error);
tp_status tp_rollouts_read(const char *path, tp_rollouts *rollouts, tp_error *error);

#endif
