#include "cable/train/blind.h"

#include <stdlib.h>
#include <string.h>

static const float kReach = 0.1F;  // m, beyond which a head counts for nothing

typedef struct {
  tp_board_simulator simulator;
  tp_routing routing;
} saved_episode;

// A list, and each board as it leaves it.
typedef struct {
  tp_script script;
  float score;
  saved_episode *episodes;
} candidate;

// The best first. It owns their episodes.
typedef struct {
  int count;
  candidate lists[TP_MAX_BLIND_BEAM + TP_MAX_BLIND_DEPTH];
} beam;

typedef struct {
  tp_worker *worker;
  tp_blind_search settings;
  beam open, next, finished;
} search_state;

static void clear(beam *lists) {
  while (lists->count > 0) free(lists->lists[--lists->count].episodes);
}

// Takes the candidate over. Of two that tie, the earlier stays ahead.
static void offer(beam *lists, int most, candidate one) {
  int place = lists->count++;
  for (; place > 0 && lists->lists[place - 1].score < one.score; place--)
    lists->lists[place] = lists->lists[place - 1];
  lists->lists[place] = one;
  if (lists->count > most) free(lists->lists[--lists->count].episodes);
}

// 1 for a board that is routed up to this clip, and a little for one whose head is nearly there.
static float worth(const tp_routing *routing, int clip) {
  const int routed = tp_routed_count(&routing->board);
  if (routing->ended || routed != clip) return !routing->ended && routed > clip ? 1 : 0;
  float length = 0;
  tp_is_engaged(&routing->board, clip, &length);
  return 0.1F * tp_max(0, 1 + length / kReach);
}

// With TP_ROUTE_DONE it only copies. The caller frees the episodes either way.
static tp_status extend(const search_state *all, const candidate *from, int decision,
                        candidate *longer, tp_error *error) {
  tp_worker *worker = all->worker;
  const size_t size = sizeof(saved_episode) * all->settings.boards;
  *longer = (candidate){from->script, from->score, malloc(size)};
  if (!longer->episodes) return TP_NO_MEMORY(error);
  memcpy(longer->episodes, from->episodes, size);
  if (decision == TP_ROUTE_DONE) return TP_OK;
  longer->script.decisions[longer->script.count++] = decision;
  longer->score = 0;
  for (saved_episode *one = longer->episodes; one < longer->episodes + all->settings.boards;
       one++) {
    worker->simulator = one->simulator;
    if (!one->routing.ended) TP_TRY(tp_route_act(&worker->stage, decision, &one->routing, error));
    one->simulator = worker->simulator;
    longer->score += worth(&one->routing, decision / TP_SKILLS);
  }
  return TP_OK;
}

static tp_status try_decision(search_state *all, const candidate *from, int decision, beam *into,
                              int most, tp_error *error) {
  candidate longer;
  const tp_status status = extend(all, from, decision, &longer, error);
  offer(into, most, longer);
  return status;
}

// From the lists in `finished`, and into it.
static tp_status search_clip(search_state *all, int clip, tp_error *error) {
  const int first = TP_SKILLS * clip;
  for (int i = 0; i < all->finished.count; i++)
    TP_TRY(try_decision(all, &all->finished.lists[i], clip ? first + TP_PULL : TP_ROUTE_DONE,
                        &all->open, TP_MAX_BLIND_DEPTH, error));
  clear(&all->finished);
  for (int depth = 0; depth < all->settings.depth; depth++) {
    for (int i = 0; i < TP_SKILLS * all->open.count; i++) {
      if (i % TP_SKILLS == TP_PULL) continue;
      TP_TRY(try_decision(all, &all->open.lists[i / TP_SKILLS], first + i % TP_SKILLS, &all->next,
                          all->settings.beam, error));
    }
    clear(&all->open);
    all->open = all->next;
    all->next.count = 0;
    TP_TRY(try_decision(all, all->open.lists, TP_ROUTE_DONE, &all->finished, TP_MAX_BLIND_DEPTH,
                        error));
  }
  clear(&all->open);
  return TP_OK;
}

static tp_status search_route(search_state *all, tp_setting setting, tp_error *error) {
  saved_episode *episodes = calloc((size_t)all->settings.boards, sizeof *episodes);
  if (!episodes) return TP_NO_MEMORY(error);
  offer(&all->finished, 1, (candidate){.episodes = episodes});
  for (int i = 0; i < all->settings.boards; i++) {
    episodes[i].routing = (tp_routing){setting, .seed = (uint64_t)i};
    TP_TRY(tp_worker_lay(all->worker, &episodes[i].routing, error));
    TP_TRY(tp_route_begin(&all->worker->stage, &episodes[i].routing, error));
    episodes[i].simulator = all->worker->simulator;
  }
  for (int clip = 0; clip < TP_CLIPS; clip++) TP_TRY(search_clip(all, clip, error));
  return TP_OK;
}

tp_status tp_search_blind(tp_worker *worker, tp_setting setting, tp_blind_search search,
                          tp_script *script, tp_error *error) {
  search_state all = {worker, .settings = search};
  const bool skipped = worker->stage.skips_key_frames;
  worker->stage.skips_key_frames = true;
  const tp_status status = search_route(&all, setting, error);
  worker->stage.skips_key_frames = skipped;
  if (status == TP_OK) *script = all.finished.lists[0].script;
  clear(&all.open);
  clear(&all.next);
  clear(&all.finished);
  return status;
}
