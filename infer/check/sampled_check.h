// A fast test of a rigid arm's straight moves, for the search. It samples them, sixteen poses at a
// time, so it proves nothing: what the search finds is refined, and then checked like any plan.
#ifndef INFER_CHECK_SAMPLED_CHECK_H_
#define INFER_CHECK_SAMPLED_CHECK_H_

#include "infer/check/workspace.h"

enum { TP_MAX_SAMPLED_PAIRS = 256 };

// The pieces that one link moves, in a ball about the middle of the first.
typedef struct {
  int count, pieces[TP_MAX_PIECES];
  float radius;
} tp_link_group;

// A stretch of one capsule, and a later one that it can meet.
typedef struct {
  int near, far;
  float from, to;  // fractions of `near`
} tp_sampled_pair;

// What a survey of random poses shows of an arm.
typedef struct {
  bool usable;                  // it is rigid, with no furniture and not too many pairs
  float levers[TP_MAX_JOINTS];  // how far a unit of each joint moves the body. m
  float spacing;                // of the samples, by those levers
  tp_body body;                 // for its radii and its lengths
  tp_link_group groups[TP_MAX_JOINTS + 1];
  int pair_count;
  tp_sampled_pair pairs[TP_MAX_SAMPLED_PAIRS];
} tp_sampled_check;

void tp_sampled_check_prepare(const tp_arm *arm, tp_sampled_check *check);
// The link that carries a piece of a rigid arm.
int tp_link_of_piece(const tp_arm *arm, int piece);

// As tp_move_is_clear, but for the pose at `from`.
bool tp_move_seems_clear(const tp_sampled_check *check, tp_workspace *space, const float *from,
                         const float *to, float spare);

#endif
