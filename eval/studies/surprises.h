// What a run does about things that its scan did not show: a ball that enters its path, and a pane
// of glass. Each scene is first run undisturbed, which tells where the arm will be, and when.
#ifndef EVAL_STUDIES_SURPRISES_H_
#define EVAL_STUDIES_SURPRISES_H_

#include "eval/benchmark.h"

// A ball appears no nearer than the arm would get in this time: 0.2 s to see it, and its braking. s
#define TP_STOPPING_TIME 0.4
enum { TP_TIMELY_STEPS = 3 };

typedef struct {
  int runs;  // that had a path to put it in
  int touched;
  int brief, brief_arrived;  // balls that left again, and the runs that then reached their goal
  int lasting_arrived;       // round a ball that stayed
} tp_intruder_study;

// On the benchmark's rig.
tp_status tp_study_intruders(const tp_benchmark *benchmark, tp_intruder_study *study,
                             tp_error *error);

typedef struct {
  int runs;
  int false_stops;      // for a touch, in the undisturbed runs, all of which count
  int noticed, timely;  // at all, and within TP_TIMELY_STEPS of the first step in contact
  int backed_off;       // and ended clear of the pane
  double mark_error;    // m, the median from the marked place to the pane
} tp_glass_study;

tp_status tp_study_glass(const tp_benchmark *benchmark, tp_glass_study *study, tp_error *error);

#endif
