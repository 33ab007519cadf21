// Getting on through space that the tip's camera has yet to see.
#ifndef HOST_REPLAN_EXPLORATION_H_
#define HOST_REPLAN_EXPLORATION_H_

#include "infer/planning/planner.h"

// tp_check_motion, from frame `from` on.
tp_status tp_check_rest(tp_checker *checker, const tp_plan *plan, int from, tp_error *error);

// The checked way back along a track. What `back` held is freed.
tp_status tp_plan_way_back(tp_checker *checker, const tp_plan *track, tp_plan *back,
                           tp_error *error);

// The part of a way through hidden space that may be followed.
typedef struct {
  tp_plan plan;           // empty if there is none. The caller frees it
  int braking_frame;      // up to which it is the way; 0 if it is the whole of it
  tp_first_unseen first;  // in the way's own frames
} tp_advance;

// Cuts the way so that it brakes before hidden space, and no earlier than frame `kept`. What lies
// before frame `from` is past, and is not checked.
tp_status tp_cut_to_seen(tp_checker *checker, const tp_plan *way, int from, int kept,
                         tp_advance *advance, tp_error *error);

// Plans in known space to a pose from which the tip's camera sees the place. Fails with TP_UNSAFE
// if it finds none. The planner is left aimed at `goal`.
typedef struct {
  const float *start;
  tp_vec3 place;
  tp_goal goal;
  uint64_t seed;
  int tries;   // that this run has made already
  float near;  // m, below which the camera measures nothing
} tp_vantage_request;

tp_status tp_plan_to_vantage(tp_planner *planner, const tp_vantage_request *request, tp_plan *plan,
                             tp_error *error);

#endif
