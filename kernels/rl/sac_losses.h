// The squashed Gaussian, and the losses of soft actor-critic with their gradients. Each loss is a
// mean over the batch, and an element is one of the batch. A row of `head` holds the Gaussian's
// means, then the logs of its deviations.
#ifndef KERNELS_RL_SAC_LOSSES_H_
#define KERNELS_RL_SAC_LOSSES_H_

#include <stddef.h>

#include "kernels/nn/activation.h"
#include "kernels/team.h"

#define TP_MIN_LOG_DEVIATION (-20.0F)
#define TP_MAX_LOG_DEVIATION 2.0F
#define TP_SQUASH_EPSILON 1e-6F
#define TP_LOG_ROOT_TWO_PI 0.918938533F

TP_INLINE float tp_log_deviation(float unclamped) {
  return tp_clamp(unclamped, TP_MIN_LOG_DEVIATION, TP_MAX_LOG_DEVIATION);
}

// Within 2e-7, at a quarter of tanhf's cost.
TP_INLINE float tp_tanh(float x) {
  return copysignf(1 - 2 / (tp_exp(2 * fabsf(x)) + 1), x);
}

// action = tanh(mean + deviation noise)
typedef struct {
  int count, actions;
  const float *head;   // [count, 2 actions]
  const float *noise;  // [count, actions], or NULL for the mean's action
  float *action;       // [count, stride]
  int stride;
  float *log_chance;  // [count], the log of the action's density; or NULL
} tp_squash_args;

TP_INLINE void tp_squash_element(const tp_squash_args *args, int index) {
  const int actions = args->actions;
  const float *head = args->head + (size_t)index * 2 * actions;
  float log_chance = 0;
  for (int i = 0; i < actions; i++) {
    const float noise = args->noise ? args->noise[(size_t)index * actions + i] : 0;
    const float log_deviation = tp_log_deviation(head[actions + i]);
    const float action = tp_tanh(head[i] + tp_exp(log_deviation) * noise);
    args->action[(size_t)index * args->stride + i] = action;
    if (!args->log_chance) continue;
    log_chance -= 0.5F * noise * noise + log_deviation + TP_LOG_ROOT_TWO_PI +
                  logf(1 - action * action + TP_SQUASH_EPSILON);
  }
  if (args->log_chance) args->log_chance[index] = log_chance;
}

// The head's gradient, from the actions' and from the mean of temperature log_chance.
typedef struct {
  int count, actions;
  const float *head, *noise;
  const float *action, *daction;  // [count, stride]
  int stride;
  const float *log_temperature;
  float *dhead;
} tp_squash_backward_args;

TP_INLINE void tp_squash_backward_element(const tp_squash_backward_args *args, int index) {
  const int actions = args->actions;
  const float *head = args->head + (size_t)index * 2 * actions;
  float *dhead = args->dhead + (size_t)index * 2 * actions;
  const float dlog_chance = tp_exp(*args->log_temperature) / (float)args->count;
  for (int i = 0; i < actions; i++) {
    const size_t at = (size_t)index * args->stride + i;
    const float action = args->action[at];
    const float slope = 1 - action * action;
    const float log_deviation = tp_log_deviation(head[actions + i]);
    const float spread = tp_exp(log_deviation) * args->noise[(size_t)index * actions + i];
    dhead[i] = slope * (args->daction[at] + dlog_chance * 2 * action / (slope + TP_SQUASH_EPSILON));
    dhead[actions + i] = log_deviation == head[actions + i] ? dhead[i] * spread - dlog_chance : 0;
  }
}

// What the critics should say of each transition.
typedef struct {
  int count;
  float discount;
  const float *reward, *goes_on;
  const float *value1, *value2, *log_chance;  // of the next action, by the target critics
  const float *log_temperature;
  float *target;
} tp_soft_target_args;

TP_INLINE void tp_soft_target_element(const tp_soft_target_args *args, int index) {
  const float next = tp_min(args->value1[index], args->value2[index]) -
                     tp_exp(*args->log_temperature) * args->log_chance[index];
  args->target[index] = args->reward[index] + args->goes_on[index] * args->discount * next;
}

// Half the sum of the two squared errors.
typedef struct {
  int count;
  const float *value1, *value2, *target;
  float *loss, *dvalue1, *dvalue2;
} tp_critic_loss_args;

TP_INLINE void tp_critic_loss_element(const tp_critic_loss_args *args, int index) {
  const float miss1 = args->value1[index] - args->target[index];
  const float miss2 = args->value2[index] - args->target[index];
  args->loss[index] = 0.5F * (miss1 * miss1 + miss2 * miss2);
  args->dvalue1[index] = miss1 / (float)args->count;
  args->dvalue2[index] = miss2 / (float)args->count;
}

// temperature log_chance - the lower value. squash_backward takes the first term's gradient.
typedef struct {
  int count;
  const float *value1, *value2, *log_chance, *log_temperature;
  float *loss, *dvalue1, *dvalue2;
} tp_actor_loss_args;

TP_INLINE void tp_actor_loss_element(const tp_actor_loss_args *args, int index) {
  const bool first = args->value1[index] <= args->value2[index];
  const float slope = -1 / (float)args->count;
  args->loss[index] = tp_exp(*args->log_temperature) * args->log_chance[index] -
                      (first ? args->value1 : args->value2)[index];
  args->dvalue1[index] = first ? slope : 0;
  args->dvalue2[index] = first ? 0 : slope;
}

// The gradient of weight |tanh(mean) - sample|^2.
typedef struct {
  int count, actions;
  float weight;
  const float *head;
  const int *picks;      // of each row's sample, or NULL for the row itself
  const float *samples;  // [any, actions]
  bool accumulate;
  float *dhead;
} tp_imitate_args;

TP_INLINE void tp_imitate_element(const tp_imitate_args *args, int index) {
  const int actions = args->actions;
  const float *sample =
      args->samples + (size_t)(args->picks ? args->picks[index] : index) * actions;
  const size_t row = (size_t)index * 2 * actions;
  const float scale = 2 * args->weight / (float)args->count;
  for (int i = 0; i < actions; i++) {
    const float action = tp_tanh(args->head[row + i]);
    if (!args->accumulate) args->dhead[row + i] = args->dhead[row + actions + i] = 0;
    args->dhead[row + i] += scale * (action - sample[i]) * (1 - action * action);
  }
}

// Sums over updates, each of a mean over the batch.
typedef struct {
  float updates, critic_loss, temperature, entropy;
  float actor_updates, actor_loss;
} tp_sac_sums;

// The gradient of log_temperature (entropy - target_entropy), and the update's figures. There is
// one element.
typedef struct {
  int count, batch;
  float target_entropy;
  const float *log_chance, *critic_loss;  // [batch]
  const float *actor_loss;                // [batch], or NULL to give the figures alone
  const float *log_temperature;
  float *dlog_temperature;
  tp_sac_sums *sums;
} tp_temperature_loss_args;

TP_INLINE void tp_temperature_loss_element(const tp_temperature_loss_args *args, int index,
                                           tp_team team) {
  tp_sac_sums sums = args->sums[index];
  const float *actor_losses = args->actor_loss ? args->actor_loss : args->critic_loss;
  float entropy = 0;
  float critic_loss = 0;
  float actor_loss = 0;
  TP_EACH(i, args->batch, team) {
    entropy -= args->log_chance[i];
    critic_loss += args->critic_loss[i];
    actor_loss += actor_losses[i];
  }
  entropy = tp_team_sum(entropy) / (float)args->batch;
  critic_loss = tp_team_sum(critic_loss) / (float)args->batch;
  actor_loss = tp_team_sum(actor_loss) / (float)args->batch;
  if (team.lane > 0) return;
  sums.updates += 1;
  sums.critic_loss += critic_loss;
  sums.temperature += tp_exp(*args->log_temperature);
  sums.entropy += entropy;
  if (args->actor_loss) {
    sums.actor_updates += 1;
    sums.actor_loss += actor_loss;
    *args->dlog_temperature = entropy - args->target_entropy;
  }
  args->sums[index] = sums;
}

#endif
