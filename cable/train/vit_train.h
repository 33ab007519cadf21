// Fitting the compact router to rollouts. Each example is drawn afresh, in new colours, and half of
// them mirrored.
#ifndef CABLE_TRAIN_VIT_TRAIN_H_
#define CABLE_TRAIN_VIT_TRAIN_H_

#include "cable/train/rollouts.h"
#include "train/common/optimiser.h"
#include "train/common/train_loop.h"

enum { TP_DEFAULT_VISION_STEPS = 4000 };

// Start from the first five. It must not move.
typedef struct {
  tp_backend *backend;
  const tp_rollouts *rollouts;
  tp_labelling labelling;
  int steps;
  uint64_t seed;

  tp_classifier vision;
  tp_optimiser optimiser;
  tp_executor runner;
  int *usable, usable_count;  // the turns that have a label
  tp_vision_inputs inputs;
  int *labels;  // this and the next are in the back end's memory
  float *losses;
  tp_pool memory, host_memory;
} tp_vision_training;

// Close it even if this fails.
tp_status tp_vision_training_open(tp_vision_training *training, tp_job *job, tp_error *error);
void tp_vision_training_close(tp_vision_training *training);

#endif
