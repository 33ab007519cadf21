// SAC's memory, and its dealings with the environments. sac_update.c learns.
#include "train/rl/sac.h"

#include <limits.h>
#include <stdlib.h>

tp_sac_settings tp_sac_defaults(void) {
  return (tp_sac_settings){.batch = 256,
                           .buffer = 1000000,
                           .learning_rate = 3e-4F,
                           .actor_learning_rate = 3e-4F,
                           .discount = 0.99F,
                           .polyak = 0.005F,
                           .temperature = 1,
                           .target_entropy = -1};
}

static tp_status check(const tp_sac *sac, tp_error *error) {
  const tp_sac_settings *settings = &sac->settings;
  const int max_rows = INT_MAX / tp_replay_width(sac->replay);
  if (settings->buffer < sac->environments || settings->buffer > max_rows) {
    return TP_REJECT(error, "the buffer must hold %d to %d transitions, not %d", sac->environments,
                     max_rows, settings->buffer);
  }
  if (tp_ranks_count(sac->backend->device.ranks) > settings->batch) {
    return TP_REJECT(error, "%d ranks cannot share a batch of %d",
                     sac->backend->device.ranks->count, settings->batch);
  }
  if (!(settings->temperature > 0)) return TP_REJECT(error, "the temperature must be above 0");

  return TP_OK;
}

static tp_status open_adam(tp_sac *sac, const tp_network *net, const float *weights,
                           tp_optimiser *optimiser, tp_error *error) {
  const tp_optimiser_settings adam = {.beta1 = 0.9F, .beta2 = 0.999F, .gradient_clip = INFINITY};
  return tp_optimiser_open(sac->backend, net, weights, adam, optimiser, error);
}

static tp_status open_actor(tp_sac *sac, tp_error *error) {
  const tp_policy *policy = sac->policy;

  TP_TRY(open_adam(sac, policy->network, policy->weights, &sac->actor, error));
  TP_TRY(tp_executor_open(sac->backend, policy->network,
                          (tp_executor_settings){.max_items = sac->environments}, &sac->explorer,
                          error));
  const tp_executor_settings settings = {
      .max_items = sac->share.count, .trains = true, .joint_items = sac->settings.batch};
  return tp_executor_open(sac->backend, policy->network, settings, &sac->actor_runner, error);
}

static tp_status open_critics(tp_sac *sac, tp_error *error) {
  const tp_policy_shape *shape = &sac->policy->shape;
  const int *hidden = sac->settings.critic_hidden[0] ? sac->settings.critic_hidden : shape->hidden;
  tp_network *net = sac->critic_network = calloc(1, sizeof *net);
  if (!net) return TP_NO_MEMORY(error);
  sac->critic_input = tp_network_input(
      net, (tp_buffer){
               .rows = 1, .width = shape->observations + shape->actions, .needs_gradient = true});
  sac->critic_outputs[0] = tp_perceptron(net, sac->critic_input, hidden, 1, "critic1");
  sac->critic_outputs[1] = tp_perceptron(net, sac->critic_input, hidden, 1, "critic2");
  TP_TRY(tp_network_finish(net, error));
  const tp_executor_settings settings = {
      .max_items = sac->share.count, .trains = true, .joint_items = sac->settings.batch};
  TP_TRY(tp_executor_open(sac->backend, net, settings, &sac->critic_runner, error));

  float *weights = malloc((size_t)net->size * sizeof(float));
  if (!weights) return TP_NO_MEMORY(error);
  tp_network_initialise(net, tp_sac_seed(sac, TP_SAC_FIRST_WEIGHTS, 0), weights);
  const tp_status status = open_adam(sac, net, weights, &sac->critics, error);
  free(weights);
  return status;
}

static tp_status open_temperature(tp_sac *sac, tp_error *error) {
  tp_network *one_weight = calloc(1, sizeof *one_weight);
  if (!one_weight) return TP_NO_MEMORY(error);
  one_weight->size = 1;
  const float first = logf(sac->settings.temperature);
  const tp_status status = open_adam(sac, one_weight, &first, &sac->log_temperature, error);
  free(one_weight);
  return status;
}

static float *take_noise(tp_sac *sac, int rows) {
  const int chunks = tp_sac_noise_chunks(sac, rows);
  return tp_pool_take(&sac->memory, (size_t)chunks * TP_NOISE_CHUNK, sizeof(float));
}

static tp_status reserve(tp_sac *sac, tp_error *error) {
  tp_pool *memory = &sac->memory;
  tp_replay *replay = &sac->replay;
  const size_t batch = (size_t)sac->settings.batch;
  replay->rows = tp_pool_take(memory, replay->capacity, tp_replay_width(*replay) * sizeof(float));
  sac->scaling = tp_policy_scaling(sac->policy, memory);
  sac->actions = tp_pool_take(memory, sac->environments, replay->actions * sizeof(float));
  sac->exploration = take_noise(sac, sac->environments);
  sac->picks = tp_pool_take(memory, batch, sizeof(int));

  sac->noise = take_noise(sac, 2 * (int)batch);
  sac->log_chance = tp_pool_take(memory, 2 * batch, sizeof(float));
  sac->next = tp_pool_take(memory, batch * replay->observations, sizeof(float));
  sac->following =
      tp_pool_take(memory, batch * (replay->observations + replay->actions), sizeof(float));
  float **columns[] = {&sac->reward, &sac->goes_on, &sac->target, &sac->critic_loss,
                       &sac->actor_loss};
  for (size_t i = 0; i < sizeof columns / sizeof *columns; i++) {
    *columns[i] = tp_pool_take(memory, batch, sizeof(float));
  }
  sac->sums = tp_pool_take(memory, 1, sizeof *sac->sums);
  return tp_pool_status(memory, error);
}

static tp_status open_anchor(tp_sac *sac, tp_error *error) {
  const tp_policy *policy = sac->policy;
  const tp_executor_settings settings = {
      .max_items = sac->share.count,
      .frozen = tp_pool_copy(&sac->memory, policy->weights, policy->network->size, sizeof(float))};
  sac->anchor_actions =
      tp_pool_take(&sac->memory, sac->share.count, sac->replay.actions * sizeof(float));
  TP_TRY(tp_pool_status(&sac->memory, error));
  return tp_executor_open(sac->backend, policy->network, settings, &sac->anchor, error);
}

tp_status tp_sac_open(tp_backend *backend, const tp_sac_request *request, tp_sac *sac,
                      tp_error *error) {
  const tp_policy_shape *shape = &request->policy->shape;
  *sac = (tp_sac){.backend = backend,
                  .policy = request->policy,
                  .settings = request->settings,
                  .environments = request->environments,

                  .seed = request->seed,
                  .share = tp_ranks_share(backend->device.ranks, request->settings.batch),
                  .replay = {request->settings.buffer, shape->observations, shape->actions, NULL},
                  .memory.backend = backend};
  TP_TRY(check(sac, error));
  TP_TRY(open_critics(sac, error));
  TP_TRY(open_actor(sac, error));
  TP_TRY(open_temperature(sac, error));
  TP_TRY(reserve(sac, error));
  return sac->settings.anchoring > 0 ? open_anchor(sac, error) : TP_OK;
}

void tp_sac_close(tp_sac *sac) {
  for (int i = 0; sac->backend && i < 2; i++)
    sac->backend->ops->forget(sac->backend, &sac->graphs[i]);
  tp_executor_close(&sac->explorer);
  tp_executor_close(&sac->anchor);
  tp_executor_close(&sac->actor_runner);
  tp_executor_close(&sac->critic_runner);
  tp_optimiser_close(&sac->actor);
  tp_optimiser_close(&sac->critics);
  tp_optimiser_close(&sac->log_temperature);
  tp_pool_release(&sac->memory);
  free(sac->critic_network);
  sac->critic_network = NULL;
}

uint64_t tp_sac_seed(const tp_sac *sac, tp_sac_purpose purpose, int number) {
  return tp_random_stream(sac->seed, (uint64_t)purpose << 32U | (uint64_t)number).state;
}

int tp_sac_noise_chunks(const tp_sac *sac, int rows) {
  return (rows * sac->replay.actions + TP_NOISE_CHUNK - 1) / TP_NOISE_CHUNK;
}

int tp_sac_filled(const tp_sac *sac) {
  return sac->stored < sac->replay.capacity ? sac->stored : sac->replay.capacity;
}

void tp_sac_explore(tp_sac *sac, const float *observation, bool uniform) {
  const tp_policy *policy = sac->policy;
  const int count = sac->environments;
  const int actions = policy->shape.actions;
  const uint64_t seed = tp_sac_seed(sac, TP_SAC_EXPLORATION, sac->stored);
  TP_RUN(sac->backend, scale_observations, .count = count, .scaling = sac->scaling,
         .observations = observation, .scaled = sac->explorer.values[policy->input]);
  if (uniform) {
    TP_RUN(sac->backend, draw_actions, .count = count * actions, .seed = seed,
           .actions = sac->actions);
    return;
  }
  TP_RUN(sac->backend, draw_noise, .count = tp_sac_noise_chunks(sac, count), .seed = seed,
         .noise = sac->exploration);
  tp_executor_forward(&sac->explorer, sac->actor.weights, count);
  TP_RUN(sac->backend, squash, .count = count, .actions = actions,
         .head = sac->explorer.values[policy->output], .noise = sac->exploration,
         .action = sac->actions, .stride = actions);
}

void tp_sac_store(tp_sac *sac, const tp_vec_env *environments) {
  TP_RUN(sac->backend, store_transitions, .count = sac->environments, .replay = sac->replay,
         .first = sac->stored % sac->replay.capacity, .scaling = sac->scaling,
         .scaled = sac->explorer.values[sac->policy->input], .actions = sac->actions,
         .reached = environments->outcome.reached, .reward = environments->outcome.reward,
         .ending = environments->outcome.ending);
  sac->stored += sac->environments;
}
