// One routing episode: look, decide, pinch, and again.
#ifndef CABLE_TRAIN_EPISODE_H_
#define CABLE_TRAIN_EPISODE_H_

#include "cable/perception/eyes.h"
#include "cable/planner/planner.h"

// Start from the first three. It is plain data.
typedef struct {
  tp_setting setting;
  uint64_t seed;  // draws the colours of the planner's views, and a simulated board
  tp_hint hint;

  int count;
  int decisions[TP_MAX_DECISIONS];
  tp_snapshot snapshots[TP_MAX_DECISIONS + 1];  // on which each was made, and then the latest
  tp_board sensed;                              // as it was last seen
  bool ended;
  tp_error ending;  // why it is no success, if `reason` is set

  // The score, which is of the truth where that is known, and else of what was seen.
  tp_board board;
  bool was_routed[TP_MAX_DECISIONS];  // each decision's clip, before it
  int routed;
  // The insertion that routes a clip, and up to two just before it, count as successful.
  bool successful[TP_MAX_DECISIONS];
  int failed_insertions;  // the others, at the clips that are routed
} tp_routing;

// What an episode runs on. All of it is borrowed.
typedef struct {
  tp_manipulator manipulator;
  tp_eyes *eyes;
  const tp_skills *skills;
  const tp_board *truth;  // as it is at any moment, for the score and the oracles; or NULL
  bool skips_key_frames;  // saves the look with the cable held, if no planner is shown that
  // Is called once each decision is made, with the views if the router looks; or is NULL.
  void (*decided)(void *self, const tp_routing *routing, const tp_shot *shot,
                  const tp_picture *views, int decision);
  void *self;
  const tp_shot *shot;  // the latest, which the episode sets
} tp_route_stage;

tp_board tp_board_of_snapshot(const tp_snapshot *snapshot, bool stiff);
tp_hint tp_hint_for(tp_setting setting, bool stiff);

// An episode that goes badly has `ended`, and each of these is still TP_OK.
// Takes the first look. The clips are found then, and are taken not to move.
tp_status tp_route_begin(tp_route_stage *stage, tp_routing *routing, tp_error *error);
// Carries out one decision, and looks again.
tp_status tp_route_act(tp_route_stage *stage, int decision, tp_routing *routing, tp_error *error);
// Begins, and acts on the router's decisions to the end.
tp_status tp_route_play(tp_route_stage *stage, tp_router router, tp_routing *routing,
                        tp_error *error);

#endif
