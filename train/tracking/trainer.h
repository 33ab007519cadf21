// Trains the residual policy for rough dynamics (host/policy/recurrent.h) by gradient descent on
// its tracking error (unroll.h). Results do not depend on the threads, and a resumed run equals an
// unbroken one.
#ifndef TRAIN_TRACKING_TRAINER_H_
#define TRAIN_TRACKING_TRAINER_H_

#include "infer/nn/policy.h"
#include "train/common/train_loop.h"

enum { TP_TRACKING_STEPS = 30000000 };  // of control, by default

typedef struct {
  const tp_robot *robot;
  const int *hidden;  // [TP_MAX_HIDDEN_LAYERS], or NULL for the default
  int steps, threads;
  uint64_t seed;
} tp_tracking_training;

typedef struct tp_tracking_trainer tp_tracking_trainer;

// Creates the zeroed `policy`, which must outlive the trainer. Close the one and free the other
// even if this fails.
tp_status tp_tracking_trainer_open(const tp_tracking_training *training, tp_policy *policy,
                                   tp_tracking_trainer **trainer, tp_error *error);
// Takes NULL too.
void tp_tracking_trainer_close(tp_tracking_trainer *self);
// The log has the tip's RMS error in an episode's first stretch and in its later ones, in metres.
tp_job tp_tracking_trainer_job(tp_tracking_trainer *self);

#endif
