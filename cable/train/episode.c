#include "cable/train/episode.h"

#include <string.h>

enum { FORGIVEN = 2 };

tp_board tp_board_of_snapshot(const tp_snapshot *snapshot, bool stiff) {
  tp_board board = {.stiff = stiff};
  memcpy(board.clips, snapshot->clips, sizeof board.clips);
  memcpy(board.colours, snapshot->colours, sizeof board.colours);
  memcpy(board.particles, snapshot->particles[2], sizeof board.particles);
  return board;
}

tp_hint tp_hint_for(tp_setting setting, bool stiff) {
  if (setting == TP_STIFFNESS_HIDDEN) return TP_TOLD_NOTHING;
  return stiff ? TP_TOLD_STIFF : TP_TOLD_FLEXIBLE;
}

static tp_snapshot snapshot_of(const tp_board *before, const tp_board *held, const tp_board *now,
                               int clip) {
  tp_snapshot snapshot = {.clip = clip};
  const tp_board *moments[] = {before, held, now};
  memcpy(snapshot.clips, now->clips, sizeof snapshot.clips);
  memcpy(snapshot.colours, now->colours, sizeof snapshot.colours);
  for (int i = 0; i < 3; i++)
    memcpy(snapshot.particles[i], moments[i]->particles, sizeof now->particles);
  return snapshot;
}

static tp_status look(tp_route_stage *stage, tp_board *sensed, tp_error *error) {
  TP_TRY(stage->manipulator.look(stage->manipulator.self, &stage->shot, error));
  TP_TRY(tp_eyes_label(stage->eyes, stage->shot, error));
  return tp_eyes_find_cable(stage->eyes, stage->shot, sensed, &(int){0}, error);
}

static void judge(tp_routing *routing) {
  routing->routed = routing->failed_insertions = 0;
  memset(routing->successful, 0, sizeof routing->successful);
  for (int clip = 0; clip < TP_CLIPS; clip++) {
    if (!tp_is_routed(&routing->board, clip)) continue;
    routing->routed++;
    int left = FORGIVEN + 1;
    for (int i = routing->count - 1; i >= 0; i--) {
      const int decision = routing->decisions[i];
      if (!tp_is_insertion(decision) || decision / TP_SKILLS != clip) continue;
      routing->successful[i] = !routing->was_routed[i] && left-- > 0;
      routing->failed_insertions += !routing->successful[i];
    }
  }
}

static tp_status conclude(const tp_route_stage *stage, tp_status status, tp_routing *routing,
                          const tp_error *error) {
  routing->board = stage->truth ? *stage->truth : routing->sensed;
  judge(routing);
  if (status != TP_OK) routing->ended = true, routing->ending = *error;
  return status == TP_UNSAFE ? TP_OK : status;
}

tp_status tp_route_begin(tp_route_stage *stage, tp_routing *routing, tp_error *error) {
  *routing = (tp_routing){routing->setting, routing->seed, .hint = routing->hint};
  tp_board *sensed = &routing->sensed;
  tp_status status = look(stage, sensed, error);
  if (status == TP_OK) status = tp_eyes_find_clips(stage->eyes, stage->shot, sensed, error);
  routing->snapshots[0] = snapshot_of(sensed, sensed, sensed, 0);
  return conclude(stage, status, routing, error);
}

// A key frame in which the hand hides too much of the cable shows it as it was.
static tp_status run_skill(tp_route_stage *stage, int decision, tp_routing *routing,
                           tp_error *error) {
  const tp_manipulator *robot = &stage->manipulator;
  const int clip = decision / TP_SKILLS;
  const tp_board before = routing->sensed;
  tp_board held = before, now = before;
  tp_pinch pinch;
  TP_TRY(tp_skills_pinch(stage->skills, &before, clip, decision % TP_SKILLS, &pinch, error));
  if (pinch.count > 1) {
    TP_TRY(robot->carry(robot->self, &pinch, error));
    const tp_status seen = stage->skips_key_frames ? TP_OK : look(stage, &held, error);
    if (seen == TP_UNSAFE && strcmp(error->reason, "not_seen") == 0) {
      held = before;
    } else {
      TP_TRY(seen);
    }
    TP_TRY(robot->release(robot->self, error));
  }
  TP_TRY(look(stage, &now, error));
  routing->sensed = now;
  routing->snapshots[routing->count] = snapshot_of(&before, &held, &now, clip);
  if (routing->count < TP_MAX_DECISIONS) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "out_of_decisions", "the route was not done in %d decisions",
                 TP_MAX_DECISIONS);
}

tp_status tp_route_act(tp_route_stage *stage, int decision, tp_routing *routing, tp_error *error) {
  if (routing->ended) return TP_REJECT(error, "the episode has ended");
  if (decision < 0 || decision > TP_ROUTE_DONE)
    return TP_REJECT(error, "a decision is from 0 to %d", TP_ROUTE_DONE);
  const bool done = routing->ended = decision == TP_ROUTE_DONE;
  routing->was_routed[routing->count] =
      !done && tp_is_routed(&routing->board, decision / TP_SKILLS);
  routing->decisions[routing->count++] = decision;
  routing->snapshots[routing->count] = routing->snapshots[routing->count - 1];
  tp_status status = done ? TP_OK : run_skill(stage, decision, routing, error);
  if (done && tp_routed_count(&routing->board) < TP_CLIPS)
    status =
        TP_FAIL(error, TP_UNSAFE, "stopped_early", "the planner stopped before the route was done");
  return conclude(stage, status, routing, error);
}

static tp_status play(tp_route_stage *stage, tp_router router, const tp_picture *views,
                      tp_routing *routing, tp_error *error) {
  TP_TRY(tp_route_begin(stage, routing, error));
  while (!routing->ended) {
    if (views) tp_router_views(router, &routing->snapshots[routing->count], routing->seed, views);
    const tp_situation now = {routing->hint,           routing->count,
                              routing->decisions,      views,
                              routing->sensed.colours, views ? NULL : &routing->board};
    int decision = TP_ROUTE_DONE;
    TP_TRY(router.decide(router.self, &now, &decision, error));
    if (stage->decided) stage->decided(stage->self, routing, stage->shot, views, decision);
    TP_TRY(tp_route_act(stage, decision, routing, error));
  }
  return TP_OK;
}

tp_status tp_route_play(tp_route_stage *stage, tp_router router, tp_routing *routing,
                        tp_error *error) {
  tp_picture views[TP_ROUTE_VIEWS];
  tp_status status = tp_views_allocate(router.view_width, views, error);
  if (status == TP_OK)
    status = play(stage, router, router.view_width ? views : NULL, routing, error);
  tp_views_free(views);
  return status;
}
