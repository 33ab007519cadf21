// Runs a network (infer/nn/network.h) on a back end. Every array is in the back end's memory.
#ifndef INFER_NN_EXECUTOR_H_
#define INFER_NN_EXECUTOR_H_

#include "infer/nn/network.h"
#include "kernels/backend.h"

typedef struct {
  int max_items;
  bool shares;  // a batch has one of each shared buffer, not one for each item
  bool trains;  // keeps what the backward pass needs; otherwise buffers are reused
  // Weights that will not change, to be packed for speed, or NULL. Passes must be given the same.
  const float *frozen;
  // If not 0, the items are this rank's share of so many, and a backward pass ends with the
  // weights' gradient averaged over the ranks. That gradient must start at zero.
  int joint_items;
} tp_executor_settings;

typedef struct {
  tp_backend *backend;
  const tp_network *network;
  tp_executor_settings settings;
  // By buffer. Callers use those of inputs and outputs alone.
  float *values[TP_MAX_BUFFERS];
  float *gradients[TP_MAX_BUFFERS];

  float *saved[TP_MAX_BUFFERS];  // by layer, for its backward pass
  void *packed[TP_MAX_PARAMETERS];
  // Copies in bfloat16, for a back end that reads them; each may be NULL.
  uint16_t *rounded[TP_MAX_BUFFERS];
  uint16_t *rounded_weights;  // as stage 0 last saw them
  float *unwanted;            // takes the gradients that an operation cannot leave out
  tp_pool memory;
} tp_executor;

// Reserves all memory. `network` must outlive the runner, which needs closing even after a failure.
tp_status tp_executor_open(tp_backend *backend, const tp_network *network,
                           tp_executor_settings settings, tp_executor *runner, tp_error *error);
// Safe on a zeroed runner.
void tp_executor_close(tp_executor *runner);

// The promise (see `fuse` in kernels/ops.h) that a pass makes. A caller that makes the same one has
// its own operations joined with the pass's.
tp_fusion tp_executor_fusion(const tp_executor *runner, int items);

void tp_executor_forward(const tp_executor *runner, const float *weights, int items);
// Runs one stage. What it gives later stages holds until it, or an earlier stage, runs again.
void tp_executor_stage(const tp_executor *runner, const float *weights, int items, int stage);
// Follows a forward pass, once the caller has written every output's gradient, which it uses up.
// Adds to `gradient`, a block like the weights; with NULL it finds only the inputs' gradients.
void tp_executor_backward(const tp_executor *runner, const float *weights, int items,
                          float *gradient);

#endif
