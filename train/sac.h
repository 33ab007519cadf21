// Soft actor-critic, as Stable-Baselines3 computes it. The networks and the replay buffer lie in
// the back end's memory, and neither acting nor an update waits for it.
#ifndef TRAIN_SAC_H_
#define TRAIN_SAC_H_

#include "infer/policy.h"
#include "train/checkpoint.h"
#include "train/environments.h"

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
  float imitation;     // the weight, in the actor's loss, of its squared distance from the lessons
} tp_sac_settings;

// Stable-Baselines3's.
tp_sac_settings tp_sac_defaults(void);

// Actions to imitate, on the host.
typedef struct {
  int count;
  const float *observations;  // [count, observations], unscaled
  const float *actions;       // [count, actions], within [-1, 1]
} tp_lessons;

#endif
