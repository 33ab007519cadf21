// Soft actor-critic, as Stable-Baselines3 computes it. The networks and the replay buffer lie in
// the back end's memory, and neither acting nor an update waits for it.
#ifndef TRAIN_RL_SAC_H_
#define TRAIN_RL_SAC_H_

#include "infer/nn/policy.h"
#include "train/common/optimiser.h"
#include "train/rl/vec_env.h"

typedef struct {
  int batch;
  int buffer;                                // transitions
  int critic_hidden[TP_MAX_HIDDEN_LAYERS];   // all 0 takes the policy's
  float learning_rate, actor_learning_rate;  // the first is the critics' and the temperature's
  float discount;
  float polyak;          // the share of the critics that the targets take in an update
  float temperature;     // the first
  float target_entropy;  // for each value of an action

  // Beyond Stable-Baselines3, and off at 0.
  int critic_warm_up;  // this many first updates leave the actor and the temperature alone
  float averaging;     // the final policy is a running average that keeps this share an update
  float anchoring;  // the weight, in the actor's loss, of its squared distance from its first self
} tp_sac_settings;

// Stable-Baselines3's.
tp_sac_settings tp_sac_defaults(void);

typedef struct {
  tp_backend *backend;
  const tp_policy *policy;
  tp_sac_settings settings;
  int environments;
  uint64_t seed;
  tp_share share;  // this rank's, of each batch. Every rank holds the whole buffer
  int stored;      // transitions so far, of which the buffer holds the latest

  tp_network *critic_network;  // both critics, on one input
  int critic_input, critic_outputs[2];
  tp_optimiser actor, critics, log_temperature;  // the critics' average is their targets
  tp_executor explorer, actor_runner, critic_runner;
  tp_executor anchor;  // the first actor, with `anchoring`

  // In the back end's memory.
  tp_replay replay;
  tp_scaling scaling;
  float *actions, *exploration;  // [environments, actions]
  int *picks;                    // [batch]
  float *noise;                  // [2, batch, actions]: for the observations, then the next ones
                                 // From here on `batch` is the share's size.
  float *log_chance;             // [2, batch], likewise
  float *next;                   // [batch, observations]
  float *following;              // [batch, observations + actions]
  float *reward, *goes_on, *target, *critic_loss, *actor_loss;  // [batch]
  float *anchor_actions;                                        // [batch, actions]
  tp_sac_sums *sums;
  tp_pool memory;
  tp_graph graphs[2];  // of an update: a whole one, and one of the critics alone
  bool critics_only;
} tp_sac;

typedef struct {
  const tp_policy *policy;  // the actor starts from its weights; it must outlive `sac`
  tp_sac_settings settings;
  int environments;
  uint64_t seed;
} tp_sac_request;

// Needs closing even after a failure.
tp_status tp_sac_open(tp_backend *backend, const tp_sac_request *request, tp_sac *sac,
                      tp_error *error);
// Safe on a zeroed one.
void tp_sac_close(tp_sac *sac);

// Fills `actions` with draws from the actor, or with uniform ones.
void tp_sac_explore(tp_sac *sac, const float *observation, bool uniform);
// Stores the step that the environments took with those actions.
void tp_sac_store(tp_sac *sac, const tp_vec_env *environments);
// Fills `picks` and `noise`, and learns from them.
void tp_sac_update(tp_sac *sac);
// Learns from those that are there.
void tp_sac_learn(tp_sac *sac);

// The rows of the buffer that are in use.
int tp_sac_filled(const tp_sac *sac);

// Every draw has a stream of its own, named by its purpose and its step or update, so there is no
// random state to keep.
typedef enum {
  TP_SAC_FIRST_WEIGHTS = 1,
  TP_SAC_EXPLORATION,
  TP_SAC_PICKS,
  TP_SAC_NOISE,

} tp_sac_purpose;

uint64_t tp_sac_seed(const tp_sac *sac, tp_sac_purpose purpose, int number);
// The elements of `draw_noise` that cover this many actions.
int tp_sac_noise_chunks(const tp_sac *sac, int rows);

#endif
