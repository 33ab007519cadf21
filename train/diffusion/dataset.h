// Demonstrations as the planner's training examples: their split, their statistics, their batches.
#ifndef TRAIN_DIFFUSION_DATASET_H_
#define TRAIN_DIFFUSION_DATASET_H_

#include "core/records/demos.h"
#include "core/sensor/cloud.h"
#include "infer/diffusion/model.h"
#include "kernels/backend.h"

typedef struct {
  const tp_demos *demos;
  int *order;            // [demos->count]: those held out for validation, then the rest
  int held_out;          // 0 where there is only one scene
  int hard;              // so many of the rest come first, and take half of all draws
  uint64_t fingerprint;  // of all the data
  tp_vec3 *estimates;    // [demos->count, local_tokens], for the local tokens; borrowed, or NULL
} tp_examples;

// Demonstrations with the same cloud and goal stay on one side. Needs freeing even after a failure.
tp_status tp_examples_split(const tp_demos *demos, float validation_share, tp_examples *examples,
                            tp_error *error);
void tp_examples_free(tp_examples *examples);

// Turns each demonstration about the base as the network's stance asks, and finds its openings in
// its cloud if the network needs them and none are recorded. Doing so again changes nothing.
tp_status tp_examples_prepare(const tp_model *model, int threads, tp_demos *demos, tp_error *error);

// It may hold rows of NaN, and is not to be freed.
tp_cloud tp_examples_cloud(const tp_examples *examples, int demo);
// The same up to the first such row.
tp_cloud tp_examples_finite_cloud(const tp_examples *examples, int demo);
// From the examples that are trained on.
void tp_examples_normaliser(const tp_examples *examples, const tp_arm *arm,
                            tp_normaliser *normaliser);
void tp_loss_settings_of(const tp_model *model, tp_loss_settings *settings);

// On the host: one rank's share of the config's batch.
typedef struct {
  int first, count;
  tp_excerpt *excerpts;    // [count]
  tp_noise_level *levels;  // [count]
  float *tokens;           // [count, scene_tokens, token width]
  uint64_t noise_seed;
} tp_batch;

typedef struct {
  const tp_model_config *config;
  const tp_noise_level *schedule;
  uint64_t seed;
  int number;       // of the batch
  bool validating;  // takes the held-out examples in order, and not the others at random
  int threads;
} tp_batch_request;

// Fills `batch->count` items, which depend on nothing but the request and the examples.
void tp_examples_draw(const tp_examples *examples, const tp_batch_request *request,
                      tp_batch *batch);

#endif
