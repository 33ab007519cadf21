// Scaling observations, and the replay buffer.
#ifndef KERNELS_RL_SAC_REPLAY_H_
#define KERNELS_RL_SAC_REPLAY_H_

#include <stddef.h>

#include "core/util/random.h"
#include "kernels/team.h"

typedef enum {
  TP_GOES_ON,
  TP_TERMINATED,  // a true end: nothing follows it
  TP_TRUNCATED,   // a time limit: what would have followed still counts
} tp_ending;

typedef struct {
  int size;
  const float *mean, *deviation;  // [size]
} tp_scaling;

TP_INLINE void tp_scale_row(tp_scaling scaling, const float *from, float *to, tp_team team) {
  TP_EACH(i, scaling.size, team) to[i] = (from[i] - scaling.mean[i]) / scaling.deviation[i];
}

// An element is a row.
typedef struct {
  int count;
  tp_scaling scaling;
  const float *observations;  // [count, scaling.size]
  float *scaled;              // the same; may be `observations`
} tp_scale_observations_args;

TP_INLINE void tp_scale_observations_element(const tp_scale_observations_args *args, int index,
                                             tp_team team) {
  const size_t row = (size_t)index * args->scaling.size;
  tp_scale_row(args->scaling, args->observations + row, args->scaled + row, team);
}

TP_INLINE void tp_copy_floats(const float *from, float *to, int count, tp_team team) {
  TP_LANES
  TP_EACH(i, count, team) to[i] = from[i];
}

// A ring of transitions. A row holds an observation, its action, the next observation, the reward,
// and 1 or 0 for whether anything follows. Observations are scaled.
typedef struct {
  int capacity, observations, actions;
  float *rows;
} tp_replay;

TP_INLINE int tp_replay_width(tp_replay replay) {
  return 2 * replay.observations + replay.actions + 2;
}

// An element is an environment.
typedef struct {
  int count;
  tp_replay replay;
  int first;  // the row that the first one takes
  tp_scaling scaling;
  const float *scaled;   // [count, observations], before the step
  const float *actions;  // [count, actions]
  const float *reached;  // [count, observations], unscaled
  const float *reward;   // [count]
  const int *ending;     // [count]
} tp_store_transitions_args;

TP_INLINE void tp_store_transitions_element(const tp_store_transitions_args *args, int index,
                                            tp_team team) {
  const size_t observations = (size_t)args->replay.observations;
  const size_t actions = (size_t)args->replay.actions;
  const size_t slot = ((size_t)args->first + index) % args->replay.capacity;
  float *row = args->replay.rows + slot * tp_replay_width(args->replay);
  float *next = row + observations + actions;
  tp_copy_floats(args->scaled + index * observations, row, (int)observations, team);
  tp_copy_floats(args->actions + index * actions, row + observations, (int)actions, team);
  tp_scale_row(args->scaling, args->reached + index * observations, next, team);
  if (team.lane > 0) return;
  next[observations] = args->reward[index];
  next[observations + 1] = args->ending[index] == TP_TERMINATED ? 0 : 1;
}

// Whole numbers from 0 up to `limit`, which is left out.
typedef struct {
  int count, limit;
  uint64_t seed;
  int *picks;
} tp_draw_picks_args;

TP_INLINE void tp_draw_picks_element(const tp_draw_picks_args *args, int index) {
  tp_random random = tp_random_stream(args->seed, (uint64_t)index);
  args->picks[index] = tp_random_below(&random, args->limit);
}

// Uniform in [-1, 1].
typedef struct {
  int count;
  uint64_t seed;
  float *actions;
} tp_draw_actions_args;

TP_INLINE void tp_draw_actions_element(const tp_draw_actions_args *args, int index) {
  tp_random random = tp_random_stream(args->seed, (uint64_t)index);
  args->actions[index] = tp_random_uniform(&random, -1, 1);
}

// Lays out the picked transitions for the networks. An element is one of the batch.
typedef struct {
  int count;
  tp_replay replay;
  const int *picks;
  float *now, *next;  // [count, observations], for the actor
  // [count, observations + actions], for the critics. The actor fills in the second's actions.
  float *taken, *following;
  float *reward, *goes_on;  // [count]
} tp_gather_transitions_args;

TP_INLINE void tp_gather_transitions_element(const tp_gather_transitions_args *args, int index,
                                             tp_team team) {
  const int observations = args->replay.observations;
  const int pair = observations + args->replay.actions;
  const float *row = args->replay.rows + (size_t)args->picks[index] * tp_replay_width(args->replay);
  const float *next = row + pair;
#ifndef __CUDACC__  // a CPU thread takes the rows in turn, and none is in its cache
  enum { AHEAD = 8, LINE_FLOATS = 16 };
  const int width = tp_replay_width(args->replay);
  const int later = args->picks[index + AHEAD < args->count ? index + AHEAD : index];
  for (int i = 0; i < width + LINE_FLOATS - 1; i += LINE_FLOATS)
    __builtin_prefetch(args->replay.rows + (size_t)later * width + (i < width ? i : width - 1));
#endif
  TP_LANES
  TP_EACH(i, observations, team) {
    const float before = row[i];
    const float after = next[i];
    args->now[(size_t)index * observations + i] = args->taken[(size_t)index * pair + i] = before;
    args->next[(size_t)index * observations + i] = args->following[(size_t)index * pair + i] =
        after;
  }
  tp_copy_floats(row + observations, args->taken + (size_t)index * pair + observations,
                 args->replay.actions, team);
  if (team.lane > 0) return;
  args->reward[index] = next[observations];
  args->goes_on[index] = next[observations + 1];
}

// to[i] = from[picks[i]]. An element is a row.
typedef struct {
  int count, width;
  const int *picks;
  const float *from;
  float *to;
} tp_gather_rows_args;

TP_INLINE void tp_gather_rows_element(const tp_gather_rows_args *args, int index, tp_team team) {
  tp_copy_floats(args->from + (size_t)args->picks[index] * args->width,
                 args->to + (size_t)index * args->width, args->width, team);
}

#endif
