#include "cable/train/rollouts.h"

#include <stdlib.h>

#include "core/util/quantile.h"

enum { FEATURES = 3, FRONT_LINKS = 4 };
static const double kKept = 0.99, kTypical = 0.9;

typedef struct {
  uint64_t seed;
  tp_rollouts *episodes;
} collection;

static tp_status roll_out(void *self, int job, tp_worker *worker, tp_error *error) {
  const collection *all = self;
  // Far above the scoring seeds.
  tp_routing routing = {.setting = job % TP_SETTINGS, .seed = ((all->seed + 1) << 32U) + job};
  const bool misled = routing.setting != TP_STIFFNESS_GIVEN && job / TP_SETTINGS % 2;
  TP_TRY(tp_route_cable(worker, tp_oracle_router(misled), &routing, error));
  tp_rollouts *own = &all->episodes[job];
  *own = (tp_rollouts){routing.count, calloc((size_t)routing.count + 1, sizeof(tp_turn))};
  if (!own->turns) return TP_NO_MEMORY(error);
  bool flattened[TP_CLIPS + 1] = {0};
  for (int i = routing.count - 1; i >= 0; i--) {
    const int decision = routing.decisions[i], clip = decision / TP_SKILLS;
    flattened[clip] |= decision % TP_SKILLS == TP_FLATTEN;
    // A push that only makes a routed clip sure has not failed.
    const bool tops_up = tp_is_insertion(decision) && routing.was_routed[i];
    own->turns[i] = (tp_turn){routing.snapshots[i],
                              job,
                              routing.hint,
                              routing.board.stiff,
                              misled,
                              decision,
                              (routing.successful[i] || tops_up) && !flattened[clip],
                              TP_DROPPED};
  }
  return TP_OK;
}

static bool is_wrong(const tp_turn *turn) {
  const tp_board board = tp_board_of_snapshot(&turn->snapshot, turn->stiff);
  return tp_is_insertion(turn->decision) &&
         turn->decision % TP_SKILLS !=
             (int)tp_matching_insertion(&board, turn->decision / TP_SKILLS);
}

// How far the front of the cable is from lying on the clip's axis before its mouth: to the side, in
// direction, and past the mouth outside it.
static void measure(const tp_turn *turn, double *features) {
  const tp_board board = tp_board_of_snapshot(&turn->snapshot, turn->stiff);
  const int clip = turn->decision / TP_SKILLS;
  const tp_frame frame = tp_clip_frame(&board.clips[clip]);
  const tp_vec3 head = tp_untransform(&frame, board.particles[0]);
  features[0] = fabsf(head.y);
  features[1] = 0;
  for (int link = 0; link < FRONT_LINKS; link++)
    features[1] = fmax(features[1],
                       fabsf(tp_turn_between(
                           board.clips[clip].yaw,
                           tp_yaw_of(tp_sub(board.particles[link], board.particles[link + 1])))));
  features[2] = tp_is_engaged(&board, clip, &(float){0}) ? 0 : fmax(head.x + 0.03, 0);
}

// The envelope is a box, in the proportions of what is typical of the successes.
static double excess(const tp_turn *turn, const double *box) {
  double features[FEATURES], most = 0;
  measure(turn, features);
  for (int f = 0; f < FEATURES; f++) most = fmax(most, features[f] / box[f]);
  return most;
}

static bool is_success_of(const tp_turn *turn, int skill) {
  return turn->successful && turn->decision % TP_SKILLS == skill && !is_wrong(turn);
}

static double bound_of(double *values, int count, double share) {
  return count ? tp_quantile(values, count, share) : 1e9;
}

static void fit_envelope(const tp_rollouts *rollouts, int skill, double *values, double *box) {
  const tp_turn *end = rollouts->turns + rollouts->count;
  for (int f = 0; f < FEATURES; f++) {
    int count = 0;
    for (const tp_turn *turn = rollouts->turns; turn < end; turn++) {
      if (!is_success_of(turn, skill)) continue;
      double features[FEATURES];
      measure(turn, features);
      values[count++] = features[f];
    }
    box[f] = bound_of(values, count, kTypical) + 1e-3;
  }
  int count = 0;
  for (const tp_turn *turn = rollouts->turns; turn < end; turn++) {
    if (is_success_of(turn, skill)) values[count++] = excess(turn, box);
  }
  const double scale = bound_of(values, count, kKept);
  for (int f = 0; f < FEATURES; f++) box[f] *= scale;
}

// The tail has left the first clip, which no insertion or flattening at that clip can mend.
static bool has_lost_tail(const tp_board *board) {
  return !tp_is_engaged(board, 0, &(float){0}) && tp_is_engaged(board, 1, &(float){0});
}

static tp_status relabel(tp_rollouts *rollouts, tp_error *error) {
  double *values = malloc(sizeof(double) * (rollouts->count + 1)), boxes[TP_INSERTIONS][FEATURES];
  if (!values) return TP_NO_MEMORY(error);
  for (int skill = 0; skill < TP_INSERTIONS; skill++)
    fit_envelope(rollouts, skill, values, boxes[skill]);
  free(values);
  for (tp_turn *turn = rollouts->turns; turn < rollouts->turns + rollouts->count; turn++) {
    const tp_board board = tp_board_of_snapshot(&turn->snapshot, turn->stiff);
    const int skill = turn->decision % TP_SKILLS;
    turn->label = skill == TP_FLATTEN ? TP_DROPPED : turn->decision;
    if (!tp_is_insertion(turn->decision)) continue;
    if (is_wrong(turn) || tp_is_tangled(&board) || has_lost_tail(&board)) {
      turn->label = TP_DROPPED;
    } else if (!turn->successful) {
      turn->label =
          excess(turn, boxes[skill]) > 1 ? turn->decision - skill + TP_FLATTEN : TP_DROPPED;
    }
  }
  return TP_OK;
}

tp_status tp_rollouts_collect(const tp_workers *workers, int episodes, uint64_t seed,
                              tp_rollouts *rollouts, tp_error *error) {
  collection all = {seed, calloc((size_t)episodes, sizeof(tp_rollouts))};
  *rollouts = (tp_rollouts){0};
  if (!all.episodes) return TP_NO_MEMORY(error);
  const tp_status status = tp_workers_run(workers, episodes, roll_out, &all, error);
  size_t count = 1;
  for (int i = 0; i < episodes; i++) count += all.episodes[i].count;
  if (status == TP_OK) rollouts->turns = calloc(count, sizeof(tp_turn));
  for (const tp_rollouts *one = all.episodes; one < all.episodes + episodes; one++) {
    for (int i = 0; rollouts->turns && i < one->count; i++)
      rollouts->turns[rollouts->count++] = one->turns[i];
    free(one->turns);
  }
  free(all.episodes);
  TP_TRY(status);
  return rollouts->turns ? relabel(rollouts, error) : TP_NO_MEMORY(error);
}

int tp_turn_label(const tp_turn *turn, tp_labelling labelling) {
  if (labelling == TP_AS_DECIDED) return is_wrong(turn) ? TP_DROPPED : turn->decision;
  return labelling == TP_NO_FAILURES && turn->misled ? TP_DROPPED : turn->label;
}
