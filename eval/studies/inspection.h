// How much of a scene's region a tour or an exploration sees, beside what any reachable pose can.
#ifndef EVAL_STUDIES_INSPECTION_H_
#define EVAL_STUDIES_INSPECTION_H_

#include "core/util/progress.h"
#include "envs/scene/scene.h"
#include "infer/check/checker.h"
#include "infer/inspection/visibility.h"

typedef enum {
  TP_INSPECT_PLANNED,   // a tour from CAD, on the ideal arm
  TP_INSPECT_TRACKED,   // that tour in MuJoCo
  TP_INSPECT_EXPLORED,  // in MuJoCo, from the five views and with no CAD
  TP_INSPECT_WAYS,
} tp_inspection_way;

typedef struct {
  const tp_robot *robot;
  tp_device device;
  int threads, scenes;
  uint64_t first_seed;
  tp_family family;
  tp_view_limits limits;
  int poses;      // that the reference samples
  uint64_t ways;  // a bit for each that is to be scored
  tp_progress progress;
} tp_inspection_study;

typedef struct {
  float seen;          // the share of the region's surface
  float of_reference;  // the share of what the reference sees
  bool collision;
  tp_error failure;  // if its reason is set: a refusal, or a guard's stop
  float clearance;   // m
  int viewpoints;
  double duration, seconds;  // of the motion, and of the processor: to plan a tour, or to explore
} tp_inspection_score;

typedef struct {
  // The share of the surface that a quarter, a half and all of the reference's poses see.
  float reference[3];
  tp_inspection_score ways[TP_INSPECT_WAYS];
} tp_inspection_trial;

// Fills trials [scenes], each on one thread.
tp_status tp_study_inspection(const tp_inspection_study *study, tp_inspection_trial *trials,
                              tp_error *error);

#endif
