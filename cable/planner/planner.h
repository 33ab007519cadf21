// A router is a planner of cable routes: it picks the next skill and its clip, or says that the
// route is done.
#ifndef CABLE_PLANNER_PLANNER_H_
#define CABLE_PLANNER_PLANNER_H_

#include "cable/planner/views.h"
#include "cable/skills/skills.h"

// A decision is TP_SKILLS * clip + skill, with the clips counted along the route; or this.
enum { TP_ROUTE_DONE = TP_CLIPS * TP_SKILLS, TP_DECISIONS, TP_MAX_DECISIONS = 50 };
typedef enum { TP_TOLD_NOTHING, TP_TOLD_FLEXIBLE, TP_TOLD_STIFF, TP_HINTS } tp_hint;

#define TP_CLIP_NAMES "red green blue"

typedef struct {
  tp_hint hint;
  int count;  // of decisions so far
  const int *decisions;
  const tp_picture *views;  // [TP_ROUTE_VIEWS], or NULL for a router that does not look
  const int *colours;       // of the clips, as they were seen
  const tp_board *truth;    // for such a router alone
} tp_situation;

typedef struct {
  void *self;
  int view_width;  // 0 if it reads the true state
  tp_status (*decide)(void *self, const tp_situation *now, int *decision, tp_error *error);
  // Its views keep the clips' colours. Otherwise they are red, green and blue along the route.
  bool sees_colours;
} tp_router;

static inline void tp_router_views(tp_router router, const tp_snapshot *snapshot, uint64_t look,
                                   const tp_picture views[TP_ROUTE_VIEWS]) {
  tp_snapshot shown = *snapshot;
  for (int i = 0; !router.sees_colours && i < TP_CLIPS; i++) shown.colours[i] = i;
  for (int view = 0; view < TP_ROUTE_VIEWS; view++)
    tp_route_render(&shown, view, look, &views[view]);
}

// It flattens only after a fixed number of insertions have not routed a clip. With `misleads`, its
// first insertion at each clip is a wrong one.
tp_router tp_oracle_router(bool misleads);
// Flattens whenever the cable's front leaves a band round the clip's axis.
tp_router tp_symbolic_router(void);

// Decisions to play whatever happens, after which the route is said to be done.
typedef struct {
  int count;
  int decisions[TP_MAX_DECISIONS];
  bool by_colour;  // its clips are the red, the green and the blue, wherever those stand
} tp_script;

// Its decision after `count` others, with the clip counted along the route.
int tp_script_decision(const tp_script *script, int count, const int colours[TP_CLIPS]);
// Plays the script of the hint that it is given, and borrows them.
tp_router tp_blind_router(const tp_script scripts[TP_HINTS]);
// The same decision, with its clip counted along the route in place of by colour.
int tp_decision_by_place(int decision, const int colours[TP_CLIPS]);

static inline bool tp_is_insertion(int decision) {
  return decision != TP_ROUTE_DONE && decision % TP_SKILLS < TP_INSERTIONS;
}

#endif
