#include "cable/train/blind.h"

#include <stdlib.h>
#include <string.h>

enum {
  SEARCH_STREAM = 0xB11D,
  LONGEST = TP_MAX_DECISIONS - 1,  // the last decision says that the route is done
  HEATS = 3,
  CULL = 3,    // after a heat one list in this many goes on, to this many times the boards
  KEPT = 3,    // lists that a race hands on to the next
  RUN_ON = 3,  // decisions past its best end, which a list is played to
  FIRST_LENGTH = 30,
};
static const float kClipWorth = 0.02F;  // beside a whole route's 1: it settles ties

// A list may stop anywhere, so one play scores all its beginnings.
typedef struct {
  tp_script script;
  bool is_kept;  // from the last race, so that it runs in every heat
  float scores[LONGEST + 1];
  int best_end;
} entrant;

typedef struct {
  tp_board_simulator simulator;
  tp_routing routing;
} saved_episode;

typedef struct {
  tp_worker *worker;
  tp_blind_search settings;
  tp_random random;
  uint64_t next_seed;
  int count;
  entrant lists[TP_MAX_BLIND_LISTS];
  saved_episode after[LONGEST + 1];  // so many decisions of the list that was last played
} search_state;

static int shared_length(const tp_script *one, const tp_script *other) {
  int count = 0;
  while (count < one->count && count < other->count &&
         one->decisions[count] == other->decisions[count])
    count++;
  return count;
}

static int by_decisions(const void *first, const void *second) {
  const tp_script *one = &((const entrant *)first)->script,
                  *other = &((const entrant *)second)->script;
  const int shared = shared_length(one, other);
  return shared < one->count && shared < other->count
             ? one->decisions[shared] - other->decisions[shared]
             : one->count - other->count;
}

static int by_score(const void *first, const void *second) {
  const entrant *one = first, *other = second;
  const float lead = one->scores[one->best_end] - other->scores[other->best_end];
  return lead != 0 ? (lead > 0 ? -1 : 1) : by_decisions(first, second);
}

// The clips' six orders take turns, so that no list gains from a run of one order.
static tp_status lay_board(search_state *all, int board, tp_error *error) {
  saved_episode *start = all->after;
  for (;; all->next_seed++) {
    const tp_board next = tp_board_sample(all->settings.setting, all->next_seed);
    if (tp_hint_for(all->settings.setting, next.stiff) == all->settings.hint &&
        2 * next.colours[0] + (next.colours[1] > next.colours[2]) == board % 6)
      break;
  }
  start->routing = (tp_routing){all->settings.setting, .seed = all->next_seed++};
  TP_TRY(tp_worker_lay(all->worker, &start->routing, error));
  TP_TRY(tp_route_begin(&all->worker->stage, &start->routing, error));
  start->simulator = all->worker->simulator;
  return TP_OK;
}

// The first `known` decisions have been played already.
static tp_status play(search_state *all, entrant *list, int known, tp_error *error) {
  tp_worker *worker = all->worker;
  for (int end = 1; end <= list->script.count; end++) {
    saved_episode *now = &all->after[end];
    if (end > known) *now = now[-1];
    if (end > known && !now->routing.ended) {
      worker->simulator = now->simulator;
      const int decision = tp_script_decision(&list->script, end - 1, now->routing.sensed.colours);
      TP_TRY(tp_route_act(&worker->stage, decision, &now->routing, error));
      now->simulator = worker->simulator;
    }
    const int routed = now->routing.ended ? 0 : tp_routed_count(&now->routing.board);
    list->scores[end] += routed == TP_CLIPS ? 1 : kClipWorth * (float)routed;
  }
  return TP_OK;
}

// In the order of a dictionary, each list can start from where it parts from the one before.
static tp_status run_heat(search_state *all, int first_board, int end_board, tp_error *error) {
  entrant *lists = all->lists, *end = lists + all->count;
  qsort(lists, (size_t)all->count, sizeof *lists, by_decisions);
  for (int board = first_board; board < end_board; board++) {
    TP_TRY(lay_board(all, board, error));
    for (entrant *list = lists; list < end; list++)
      TP_TRY(play(all, list, list > lists ? shared_length(&list[-1].script, &list->script) : 0,
                  error));
  }
  for (entrant *list = lists; list < end; list++) {
    list->best_end = 0;
    for (int i = 1; i <= list->script.count; i++) {
      if (list->scores[i] > list->scores[list->best_end]) list->best_end = i;
    }
  }
  qsort(lists, (size_t)all->count, sizeof *lists, by_score);
  return TP_OK;
}

// Successive halving, after Jamieson and Talwalkar, but by thirds. It leaves the best first.
static tp_status race(search_state *all, tp_error *error) {
  for (int heat = 0, played = 0; heat < HEATS; heat++) {
    int boards = all->settings.boards;
    for (int later = heat + 1; later < HEATS; later++) boards = (boards + CULL - 1) / CULL;
    const int through = heat ? (all->count + CULL - 1) / CULL : all->count, entered = all->count;
    all->count = through;
    for (int i = through; i < entered; i++) {
      if (all->lists[i].is_kept) all->lists[all->count++] = all->lists[i];
    }
    TP_TRY(run_heat(all, played, boards, error));
    played = boards;
  }
  return TP_OK;
}

static int draw(search_state *all, int count) {
  return tp_random_below(&all->random, count);
}

static void put(tp_script *script, int place, int decision) {
  for (int i = script->count; i > place; i--) script->decisions[i] = script->decisions[i - 1];
  script->decisions[place] = decision;
  if (script->count < LONGEST) script->count++;
}

// Round and round the clips, or to and fro, with the same visit to each: perhaps a pull, and then
// up to four insertions of one or two kinds.
static tp_script draw_rounds(search_state *all, int number) {
  static const int to_and_fro[] = {0, 1, 2, 1};
  const int pushes = 1 + number % 4, kinds[2] = {number % TP_INSERTIONS, draw(all, TP_INSERTIONS)};
  const bool pulls = number / (4 * TP_INSERTIONS) % 2, is_plain = number < 8 * TP_INSERTIONS;
  const bool turns_back = !is_plain && draw(all, 2);
  tp_script script = {.by_colour = all->settings.by_colour};
  if (!is_plain && draw(all, 2)) put(&script, 0, TP_FLATTEN);
  for (int visit = 0; script.count < FIRST_LENGTH && (script.by_colour || visit < TP_CLIPS);
       visit++) {
    const int first = TP_SKILLS * (turns_back ? to_and_fro[visit % 4] : visit % TP_CLIPS);
    if (pulls && visit > 0) put(&script, script.count, first + TP_PULL);
    for (int i = 0; i < pushes; i++) put(&script, script.count, first + kinds[!is_plain && i % 2]);
  }
  return script;
}

// Drops, repeats, adds or replaces one decision, or moves it.
static void change(search_state *all, tp_script *script) {
  const int place = draw(all, script->count), old = script->decisions[place];
  enum { DROP, REPLACE, MOVE, REPEAT, ADD, CHANGES } const kind = draw(all, CHANGES);
  // A new decision has the old one's clip or the old one's skill.
  const int near = draw(all, 2) ? old - old % TP_SKILLS + draw(all, TP_SKILLS)
                                : (old + TP_SKILLS * (1 + draw(all, 2))) % TP_ROUTE_DONE;
  if (kind <= MOVE && script->count > 1)
    memmove(script->decisions + place, script->decisions + place + 1,
            sizeof old * (size_t)(--script->count - place));
  if (kind == MOVE) put(script, draw(all, script->count + 1), old);
  if (kind == REPEAT) put(script, place, old);
  if (kind == REPLACE || kind == ADD) put(script, place, near);
}

static bool is_entered(const search_state *all, const entrant *list) {
  for (int i = 0; i < all->count; i++) {
    if (by_decisions(&all->lists[i], list) == 0) return true;
  }
  return false;
}

static void enter_changes(search_state *all) {
  const int kept = all->count = all->count < KEPT ? all->count : KEPT;
  for (entrant *list = all->lists; list < all->lists + kept; list++) {
    if (list->best_end + RUN_ON < list->script.count) list->script.count = list->best_end + RUN_ON;
    *list = (entrant){list->script, .is_kept = true};
  }
  while (all->count < all->settings.lists) {
    entrant changed = {.script = all->lists[draw(all, 1 + draw(all, kept))].script};
    do change(all, &changed.script);
    while (draw(all, 2) || is_entered(all, &changed));
    all->lists[all->count++] = changed;
  }
}

static tp_status run_races(search_state *all, tp_error *error) {
  for (; all->count < all->settings.lists; all->count++)
    all->lists[all->count].script = draw_rounds(all, all->count);
  for (int i = 0; i < all->settings.races; i++) {
    if (i > 0) enter_changes(all);
    TP_TRY(race(all, error));
  }
  return TP_OK;
}

tp_status tp_search_blind(tp_worker *worker, tp_blind_search search, tp_script *script,
                          tp_error *error) {
  search_state *all = calloc(1, sizeof *all);
  if (!all) return TP_NO_MEMORY(error);
  all->worker = worker, all->settings = search;
  all->random = tp_random_stream(0, SEARCH_STREAM);
  const bool skipped = worker->stage.skips_key_frames;
  worker->stage.skips_key_frames = true;
  const tp_status status = run_races(all, error);
  worker->stage.skips_key_frames = skipped;
  *script = all->lists->script;
  script->count = all->lists->best_end;
  free(all);
  return status;
}
