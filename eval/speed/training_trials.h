// Training as jobs for tp_choose_device. A trial takes a few steps from the same weights on each
// device, compares the losses and the changes of the weights, and then times more steps.
#ifndef EVAL_SPEED_TRAINING_TRIALS_H_
#define EVAL_SPEED_TRAINING_TRIALS_H_

#include "infer/diffusion/config.h"
#include "kernels/device_choice.h"
#include "train/rl/learner.h"

// Its unit is a step, and 0 `steps` takes the config's number. The job borrows `config`.
tp_device_job tp_denoiser_job(const tp_model_config *config, int steps);

typedef struct {
  tp_policy_shape shape;
  tp_learning_settings learning;
  int environments;
  bool batched;  // whether they are arms that the back end moves
} tp_sac_run;

// Its unit is an update, with its share of such arms' steps. The job borrows `run`.
tp_device_job tp_sac_job(const tp_sac_run *run);

#endif
