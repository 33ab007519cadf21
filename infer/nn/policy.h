// A policy: a perceptron from observations to actions in [-1, 1], and its model file.
#ifndef INFER_NN_POLICY_H_
#define INFER_NN_POLICY_H_

#include "core/io/hdf5.h"
#include "infer/nn/executor.h"

enum {
  TP_MAX_OBSERVATIONS = 512,
  TP_MAX_ACTIONS = 128,
  TP_MAX_HIDDEN_LAYERS = 4,
  TP_MAX_HIDDEN_WIDTH = 4096,
  TP_MAX_FACTS = 24,
};

typedef enum {
  TP_POLICY_RESIDUAL,
  TP_POLICY_BC,
  TP_POLICY_RL,
  TP_POLICY_BC_RL,
  TP_POLICY_PRESSURE,   // from a soft arm's shape to its pressures; see
                        // host/safety/rig_calibration.h
  TP_POLICY_INSERTION,  // of a cable into a clip; it has no robot
} tp_policy_kind;

typedef struct {
  int observations, actions;
  int hidden[TP_MAX_HIDDEN_LAYERS];  // the ReLU layers' widths; a 0 ends them early
} tp_policy_shape;

typedef struct {
  char name[TP_NAME_SIZE];
  double value;
} tp_fact;

// In the host's memory.
typedef struct {
  tp_policy_kind kind;
  tp_policy_shape shape;
  tp_robot robot;  // that it was made for
  // The network is given (observation - mean) / deviation.
  float mean[TP_MAX_OBSERVATIONS], deviation[TP_MAX_OBSERVATIONS];

  // A row of `output` holds a Gaussian's means, then the logs of its deviations. An action is the
  // tanh of a draw from it, or outside training of its mean.
  tp_network *network;
  int input, output;  // buffers
  float *weights;

  tp_fact facts[TP_MAX_FACTS];
  int fact_count;
} tp_policy;

// "residual", "bc", "rl", "bc-rl", "pressure" or "insertion".
const char *tp_policy_kind_name(tp_policy_kind kind);

// Random weights, means of 0 and deviations of 1. It copies the robot; with NULL only an
// insertion can be saved.
tp_status tp_policy_create(tp_policy_kind kind, tp_policy_shape shape, const tp_robot *robot,
                           uint64_t seed, tp_policy *policy, tp_error *error);
tp_status tp_policy_load(const char *path, tp_policy *policy, tp_error *error);
tp_status tp_policy_save(const char *path, const tp_policy *policy, tp_error *error);
// The same within a file that holds more.
void tp_h5_read_policy(tp_h5 *file, tp_policy *policy);
void tp_h5_write_policy(tp_h5 *file, const tp_policy *policy);
// Safe on a zeroed policy and after a failed load.
void tp_policy_free(tp_policy *policy);
// Whether a model file holds a policy rather than a denoiser. False if it cannot be read.
bool tp_is_policy_file(const char *path);

// Numbers that the file keeps as attributes and `thread info` shows, such as `trained_steps`.
// A name is one word.
void tp_policy_set_fact(tp_policy *policy, const char *name, double value);
double tp_policy_fact(const tp_policy *policy, const char *name, double fallback);

int tp_hidden_layers(const int hidden[TP_MAX_HIDDEN_LAYERS]);
// Adds ReLU layers and a linear head to a network, with PyTorch's first weights. Returns the head's
// buffer, which is an output.
int tp_perceptron(tp_network *net, int x, const int hidden[TP_MAX_HIDDEN_LAYERS], int outputs,
                  const char *name);

// A copy of the means and deviations, in the pool's memory.
tp_scaling tp_policy_scaling(const tp_policy *policy, tp_pool *memory);

// A policy on a back end.
typedef struct {
  const tp_policy *policy;
  tp_executor runner;
  tp_scaling scaling;
  const float *weights;
  tp_pool memory;
} tp_actor;

// Takes the weights as they are now. `policy` must outlive the actor, which needs closing even
// after a failure.
tp_status tp_actor_open(tp_backend *backend, const tp_policy *policy, int max_items,
                        tp_actor *actor, tp_error *error);
// Safe on a zeroed actor.
void tp_actor_close(tp_actor *actor);
// The deterministic actions. Both arrays are in the back end's memory.
// observations: [items, observations]; actions: [items, actions]
void tp_actor_act(const tp_actor *actor, const float *observations, int items, float *actions);

#endif
