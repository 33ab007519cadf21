// The routers that do not look: two read the true state, and one reads only the hint.
#include "cable/planner/planner.h"

enum { PATIENCE = 4, BANDED_PARTICLES = 5 };
static const float kFar = 0.08F, kBand = 0.03F;  // m

// A little more than routed, so that one who judges by eye has room to err.
static int first_unsure(const tp_board *board) {
  float length = 0;
  int clip = 0;
  while (clip < TP_CLIPS && tp_is_engaged(board, clip, &length) && length >= TP_SURE_LENGTH) clip++;
  return clip;
}

static tp_vec3 seen_from(const tp_board *board, int clip, int particle) {
  const tp_frame frame = tp_clip_frame(&board->clips[clip]);
  return tp_untransform(&frame, board->particles[particle]);
}

// Done, a pull, or else the matching insertion.
static int default_decision(const tp_situation *now) {
  const int clip = first_unsure(now->truth);
  if (clip == TP_CLIPS) return TP_ROUTE_DONE;
  const int last_clip = now->count ? now->decisions[now->count - 1] / TP_SKILLS : 0;
  const bool pulls = clip > last_clip || (clip > 0 && seen_from(now->truth, clip, 0).x < -kFar);
  return TP_SKILLS * clip + (int)(pulls ? TP_PULL : tp_matching_insertion(now->truth, clip));
}

static tp_status decide_as_oracle(void *self, const tp_situation *now, int *decision,
                                  tp_error *error) {
  (void)error;
  *decision = default_decision(now);
  if (!tp_is_insertion(*decision)) return TP_OK;
  const int first = *decision - *decision % TP_SKILLS;
  int tries = 0, in_a_row = 0;
  for (const int *past = now->decisions; past < now->decisions + now->count; past++) {
    const bool here = tp_is_insertion(*past) && *past - *past % TP_SKILLS == first;
    tries += here;
    in_a_row = here ? in_a_row + 1 : 0;
  }
  const tp_skill other = now->hint == TP_TOLD_STIFF ? TP_INSERT_LIFT : TP_INSERT_FLEXIBLE;
  if (self && tries == 0)
    *decision = first + (int)(*decision == first + TP_INSERT_STIFF ? other : TP_INSERT_STIFF);
  if (in_a_row >= PATIENCE) *decision = first + TP_FLATTEN;
  return TP_OK;
}

tp_router tp_oracle_router(bool misleads) {
  static char mark;
  return (tp_router){misleads ? &mark : NULL, .decide = decide_as_oracle};
}

static tp_status decide_by_band(void *self, const tp_situation *now, int *decision,
                                tp_error *error) {
  (void)self, (void)error;
  *decision = default_decision(now);
  if (!tp_is_insertion(*decision)) return TP_OK;
  const int clip = *decision / TP_SKILLS, flatten = TP_SKILLS * clip + TP_FLATTEN;
  if (now->count > 0 && now->decisions[now->count - 1] == flatten) return TP_OK;
  for (int i = 0; i < BANDED_PARTICLES; i++) {
    if (fabsf(seen_from(now->truth, clip, i).y) > kBand) *decision = flatten;
  }
  return TP_OK;
}

tp_router tp_symbolic_router(void) {
  return (tp_router){.decide = decide_by_band};
}

int tp_decision_by_place(int decision, const int colours[TP_CLIPS]) {
  for (int place = 0; decision != TP_ROUTE_DONE && place < TP_CLIPS; place++) {
    if (colours[place] == decision / TP_SKILLS) return TP_SKILLS * place + decision % TP_SKILLS;
  }
  return decision;
}

int tp_script_decision(const tp_script *script, int count, const int colours[TP_CLIPS]) {
  const int decision = count < script->count ? script->decisions[count] : TP_ROUTE_DONE;
  return script->by_colour ? tp_decision_by_place(decision, colours) : decision;
}

static tp_status decide_blindly(void *self, const tp_situation *now, int *decision,
                                tp_error *error) {
  (void)error;
  const tp_script *scripts = self;
  *decision = tp_script_decision(&scripts[now->hint], now->count, now->colours);
  return TP_OK;
}

tp_router tp_blind_router(const tp_script scripts[TP_HINTS]) {
  return (tp_router){(void *)scripts, .decide = decide_blindly};
}
