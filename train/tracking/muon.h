// Muon (Jordan and others, 2024), on the CPU: a linear layer's weight steps along the orthogonal
// matrix nearest to its gradient's momentum. Weak directions then learn as fast as strong ones.
#ifndef TRAIN_TRACKING_MUON_H_
#define TRAIN_TRACKING_MUON_H_

#include "infer/nn/network.h"
#include "kernels/backend.h"

typedef struct {
  const tp_network *network;
  float *momentum;    // a block like the weights
  float *scratch[4];  // each holds any weight, or a square as wide
  tp_pool memory;
} tp_muon;

// `network` must outlive it. Close it even if this fails.
tp_status tp_muon_open(tp_backend *backend, const tp_network *network, tp_muon *muon,
                       tp_error *error);
// Safe on a zeroed one.
void tp_muon_close(tp_muon *muon);
// Moves the linear layers' weights, about as far as Adam would at that rate, and zeroes their part
// of `gradient`. The rest is left for another optimiser.
void tp_muon_step(tp_muon *muon, float learning_rate, float *gradient, float *weights);

#endif
