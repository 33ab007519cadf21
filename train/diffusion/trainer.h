// Trains the planner's denoiser on demonstrations. A step depends only on the seed, its number and
// the steps before it, so a resumed run equals an unbroken one bit for bit.
#ifndef TRAIN_DIFFUSION_TRAINER_H_
#define TRAIN_DIFFUSION_TRAINER_H_

#include "train/diffusion/loss.h"

typedef struct tp_trainer tp_trainer;

typedef struct {
  int steps;  // of the whole run; 0 takes the config's number
  uint64_t seed;
  bool mine;  // dwell on the demonstrations that the first weights do worst on
} tp_trainer_settings;

typedef struct {
  int scenes;  // where there are none to hold out, the figures are NaN
  double loss;
  double tip_error;  // the median distance from an unguided sample's last tip to its goal, m
} tp_validation;

// Starts from the model's weights, and fits its normaliser to the demonstrations unless it has been
// trained before. `model` and `demos` must outlive the trainer.
// Close it even if this fails.
tp_status tp_trainer_open(tp_backend *backend, tp_model *model, tp_demos *demos,
                          tp_trainer_settings settings, tp_trainer **opened, tp_error *error);
// Takes NULL too.
void tp_trainer_close(tp_trainer *trainer);

int tp_trainer_steps_done(const tp_trainer *trainer);
int tp_trainer_steps(const tp_trainer *trainer);
// Fails if the loss or its gradient is not finite; the trainer is then fit only for closing.
tp_status tp_trainer_step(tp_trainer *trainer, tp_loss *loss, tp_error *error);
// Gives the model the averaged weights, and scores them on the held-out scenes.
tp_status tp_trainer_validate(tp_trainer *trainer, tp_validation *validation, tp_error *error);

tp_status tp_trainer_save(tp_trainer *trainer, const char *path, tp_error *error);
// Refuses a checkpoint of a run that was given anything else.
tp_status tp_trainer_resume(tp_trainer *trainer, const char *path, tp_error *error);

#endif
