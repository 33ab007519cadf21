// What `thread bench sac` measures. bench/sac.py does the same with other libraries.
#ifndef EVAL_SPEED_SAC_SPEED_H_
#define EVAL_SPEED_SAC_SPEED_H_

#include "train/rl/sac.h"

typedef struct {
  tp_policy_shape shape;
  int stored;      // random transitions in the buffer
  double seconds;  // to keep going for
} tp_update_trial;

typedef struct {
  double updates, flops;  // a second
} tp_update_rate;

// At tp_sac_defaults, by the median of short bursts.
tp_status tp_time_updates(tp_backend *backend, const tp_update_trial *trial, tp_update_rate *rate,
                          tp_error *error);

// All else is as in tp_learning_defaults, with one pendulum and two hidden layers.
typedef struct {
  int width;
  float learning_rate;
  int period, max_steps;  // between two scorings, and in all
  double solved;          // the least tp_pendulum_score
} tp_pendulum_trial;

// `*steps` is the first scoring that passed, or NaN.
tp_status tp_solve_pendulum(tp_backend *backend, const tp_pendulum_trial *trial, uint64_t seed,
                            double *steps, tp_error *error);

#endif
