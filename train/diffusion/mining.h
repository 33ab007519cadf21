// Finding the demonstrations that a model does worst on, so that training can dwell on them.
#ifndef TRAIN_DIFFUSION_MINING_H_
#define TRAIN_DIFFUSION_MINING_H_

#include "infer/diffusion/sampler.h"
#include "train/diffusion/dataset.h"

enum { TP_SAMPLE_POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS };

// One unguided sample, of at most four steps, for a demonstration's start, goal and cloud. The
// sampler is the model's. backbones: [TP_SAMPLE_POINTS], on the host
void tp_sample_demo(tp_backend *backend, const tp_model *model, tp_sampler *sampler,
                    const tp_examples *examples, int demo, tp_vec3 *backbones);

// How badly backbones [TP_SAMPLE_POINTS] fail a demonstration's task: how far they end from its
// goal, plus how deep its cloud reaches into the arm's leading part, summed along that part and
// averaged over the frames. m
tp_status tp_sample_fault(const tp_arm *arm, const tp_examples *examples, int demo,
                          const tp_vec3 *backbones, float *fault, tp_error *error);

// Samples each example that is trained on, and marks those with the worst faults as `hard`.
tp_status tp_mine_examples(tp_backend *backend, const tp_model *model, tp_examples *examples,
                           tp_error *error);

#endif
