// A group of arms that follow courses under a recurrent policy (host/policy/recurrent.h), and the
// gradient of their error in its weights.
//
// The arms move in the batched simulator, under rough dynamics. The gradient goes back through time
// by the model of host/control/soft_dynamics.h, which is given each arm's hidden values. The policy
// never sees those.
#ifndef TRAIN_TRACKING_UNROLL_H_
#define TRAIN_TRACKING_UNROLL_H_

#include "core/util/random.h"
#include "infer/nn/policy.h"

enum { TP_UNROLLED_ARMS = 32 };

typedef struct tp_unroll tp_unroll;

// Means over a stretch's arms and steps, in m^2.
typedef struct {
  double tip;
  double loss;  // that, with the squared error of the body behind the tip
} tp_stretch_error;

// Each stretch is `steps` long. It computes on one thread of the CPU. `policy` gives the network
// and the robot, and must outlive the arms. Close them even if this fails.
tp_status tp_unroll_open(const tp_policy *policy, int steps, tp_unroll **made, tp_error *error);
// Takes NULL too.
void tp_unroll_close(tp_unroll *self);

// Begins new episodes, of up to so many stretches.
tp_status tp_unroll_begin(tp_unroll *self, int stretches, tp_random random, tp_error *error);
// Runs their next stretch.
tp_status tp_unroll_forward(tp_unroll *self, const float *weights, tp_stretch_error *found,
                            tp_error *error);
// Adds the gradient of that stretch's loss, times `weight`, to a block like the weights.
void tp_unroll_backward(tp_unroll *self, const float *weights, float weight, float *gradient);

#endif
