// How fast simulated arms step, for `thread bench sac`.
#ifndef EVAL_SPEED_STEP_SPEED_H_
#define EVAL_SPEED_STEP_SPEED_H_

#include "kernels/backend.h"

typedef struct {
  int arms;        // in the batch. MuJoCo has a few for each thread
  double seconds;  // to keep going for, in each simulator
  bool alone;      // leaves MuJoCo out
} tp_step_trial;

// Control steps a second, summed over the arms, by the median step of them all.
typedef struct {
  double dynamics;  // of tp_batch_sim_run alone: the operation, and its copies to and from the host
  double batched;   // with each arm's command and reading, on the host's threads
  double mujoco;    // the same work in MuJoCo, which also watches for collisions
  tp_vec3 tip;      // of the batch's first arm after a few steps, to compare back ends by
} tp_step_rates;

// The default robot sways its soft arm and its joints before the wall of `tight`.
tp_status tp_time_steps(tp_backend *backend, const tp_step_trial *trial, tp_step_rates *rates,
                        tp_error *error);

#endif
