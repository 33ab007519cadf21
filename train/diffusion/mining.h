// What a model makes of its demonstrations: its samples, and the ones that it does worst on.
#ifndef TRAIN_DIFFUSION_MINING_H_
#define TRAIN_DIFFUSION_MINING_H_

#include "infer/diffusion/sampler.h"
#include "train/diffusion/dataset.h"

enum { TP_SAMPLE_POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS };

typedef struct {
  tp_backend *backend;
  const tp_model *model;
  tp_sampler *sampler;  // the model's
  bool first_pass;      // of one step, and with no local tokens
} tp_demo_sampler;

// One unguided sample, of at most four steps, for a demonstration's start, goal and cloud.
// backbones: [TP_SAMPLE_POINTS], on the host
void tp_sample_demo(const tp_demo_sampler *by, const tp_examples *examples, int demo,
                    tp_vec3 *backbones);

// Renews the examples' `estimates`, from the model's first pass.
tp_status tp_estimate_examples(tp_backend *backend, const tp_model *model,
                               const tp_examples *examples, tp_error *error);

// How badly backbones [TP_SAMPLE_POINTS] fail a demonstration's task: how far they end from its
// goal, plus how deep its cloud reaches into the arm's leading part, summed along that part and
// averaged over the frames. m
tp_status tp_sample_fault(const tp_arm *arm, const tp_examples *examples, int demo,
                          const tp_vec3 *backbones, float *fault, tp_error *error);

// Samples each example that is trained on, and marks those with the worst faults as `hard`.
tp_status tp_mine_examples(tp_backend *backend, const tp_model *model, tp_examples *examples,
                           tp_error *error);

#endif
