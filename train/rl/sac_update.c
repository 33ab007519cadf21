// One update. All that changes from one to the next is first written to the back end's memory, so
// the rest can be replayed as a graph.
#include "train/rl/sac.h"

// The operations that follow treat each of so many items by itself.
static void fuse(const tp_sac *sac, int items) {
  sac->backend->ops->fuse(sac->backend, tp_executor_fusion(&sac->critic_runner, items));
}

static float *actor_input(const tp_sac *sac) {
  return sac->actor_runner.values[sac->policy->input];
}

static float *head(const tp_sac *sac) {
  return sac->actor_runner.values[sac->policy->output];
}

static float *dhead(const tp_sac *sac) {
  return sac->actor_runner.gradients[sac->policy->output];
}

static float *critic_input(const tp_sac *sac) {
  return sac->critic_runner.values[sac->critic_input];
}

static float *value(const tp_sac *sac, int critic) {
  return sac->critic_runner.values[sac->critic_outputs[critic]];
}

static float *dvalue(const tp_sac *sac, int critic) {
  return sac->critic_runner.gradients[sac->critic_outputs[critic]];
}

// A forward pass on rows that lie elsewhere than in the runner's input.
static void run_on(tp_executor *runner, int input, float *rows, const float *weights, int items) {
  float *own = runner->values[input];
  runner->values[input] = rows;
  tp_executor_forward(runner, weights, items);
  runner->values[input] = own;
}

static const float *own_noise(const tp_sac *sac, bool next) {
  return sac->noise + ((size_t)next * sac->settings.batch + sac->share.first) * sac->replay.actions;
}

// Writes the actions for the observations, or for the next ones, into the critics' rows `pairs`.
static void draw_from_actor(tp_sac *sac, bool next, float *pairs) {
  const tp_replay *replay = &sac->replay;
  const int batch = sac->share.count;
  const size_t first = next ? batch : 0;
  run_on(&sac->actor_runner, sac->policy->input, next ? sac->next : actor_input(sac),
         sac->actor.weights, batch);
  TP_RUN(sac->backend, squash, .count = batch, .actions = replay->actions, .head = head(sac),
         .noise = own_noise(sac, next), .action = pairs + replay->observations,
         .stride = replay->observations + replay->actions, .log_chance = sac->log_chance + first);
}

static void find_targets(tp_sac *sac) {
  const int batch = sac->share.count;
  TP_RUN(sac->backend, gather_transitions, .count = batch, .replay = sac->replay,
         .picks = sac->picks + sac->share.first, .now = actor_input(sac), .next = sac->next,
         .taken = critic_input(sac), .following = sac->following, .reward = sac->reward,
         .goes_on = sac->goes_on);
  draw_from_actor(sac, true, sac->following);
  run_on(&sac->critic_runner, sac->critic_input, sac->following, sac->critics.average, batch);
  TP_RUN(sac->backend, soft_target, .count = batch, .discount = sac->settings.discount,
         .reward = sac->reward, .goes_on = sac->goes_on, .value1 = value(sac, 0),
         .value2 = value(sac, 1), .log_chance = sac->log_chance + batch,
         .log_temperature = sac->log_temperature.weights, .target = sac->target);
}

// The targets move here too: nothing later in the update reads them or changes the critics.
static void teach_critics(tp_sac *sac) {
  const int batch = sac->share.count;
  tp_executor *runner = &sac->critic_runner;
  tp_executor_forward(runner, sac->critics.weights, batch);
  TP_RUN(sac->backend, critic_loss, .count = batch, .value1 = value(sac, 0),
         .value2 = value(sac, 1), .target = sac->target, .loss = sac->critic_loss,
         .dvalue1 = dvalue(sac, 0), .dvalue2 = dvalue(sac, 1));
  float *dinput = runner->gradients[sac->critic_input];
  runner->gradients[sac->critic_input] = NULL;  // only the actor needs it
  tp_executor_backward(runner, sac->critics.weights, batch, sac->critics.gradient);
  runner->gradients[sac->critic_input] = dinput;
  fuse(sac, 0);
  tp_optimiser_finish_step(&sac->critics);
}

static void pull_to_anchor(tp_sac *sac) {
  const int batch = sac->share.count;
  const int actions = sac->replay.actions;
  run_on(&sac->anchor, sac->policy->input, actor_input(sac), sac->anchor.settings.frozen, batch);
  TP_RUN(sac->backend, squash, .count = batch, .actions = actions,
         .head = sac->anchor.values[sac->policy->output], .action = sac->anchor_actions,
         .stride = actions);
  TP_RUN(sac->backend, imitate, .count = batch, .actions = actions,
         .weight = sac->settings.anchoring, .head = head(sac), .samples = sac->anchor_actions,
         .accumulate = true, .dhead = dhead(sac));
}

static void teach_actor(tp_sac *sac) {
  const tp_sac_settings *settings = &sac->settings;
  const tp_replay *replay = &sac->replay;
  const int batch = sac->share.count;
  const tp_executor *critics = &sac->critic_runner;
  tp_executor_forward(critics, sac->critics.weights, batch);
  TP_RUN(sac->backend, actor_loss, .count = batch, .value1 = value(sac, 0), .value2 = value(sac, 1),
         .log_chance = sac->log_chance, .log_temperature = sac->log_temperature.weights,
         .loss = sac->actor_loss, .dvalue1 = dvalue(sac, 0), .dvalue2 = dvalue(sac, 1));
  tp_executor_backward(critics, sac->critics.weights, batch, NULL);
  TP_RUN(sac->backend, squash_backward, .count = batch, .actions = replay->actions,
         .head = head(sac), .noise = own_noise(sac, false),
         .action = critic_input(sac) + replay->observations,
         .daction = critics->gradients[sac->critic_input] + replay->observations,
         .stride = replay->observations + replay->actions,
         .log_temperature = sac->log_temperature.weights, .dhead = dhead(sac));
  if (settings->anchoring > 0) pull_to_anchor(sac);
  tp_executor_backward(&sac->actor_runner, sac->actor.weights, batch, sac->actor.gradient);
  fuse(sac, 0);
  tp_optimiser_finish_step(&sac->actor);
}

static void teach_temperature(tp_sac *sac) {
  const tp_sac_settings *settings = &sac->settings;
  fuse(sac, sac->backend->device.ranks ? 0 : 1);
  TP_RUN(sac->backend, temperature_loss, .count = 1, .batch = sac->share.count,
         .target_entropy = settings->target_entropy * (float)sac->replay.actions,
         .log_chance = sac->log_chance, .critic_loss = sac->critic_loss,
         .actor_loss = sac->critics_only ? NULL : sac->actor_loss,
         .log_temperature = sac->log_temperature.weights,
         .dlog_temperature = sac->log_temperature.gradient, .sums = sac->sums);
  if (!sac->critics_only) {
    tp_start_mean(sac->backend, sac->log_temperature.gradient, 1, settings->batch);
    tp_await_means(sac->backend);
    tp_optimiser_finish_step(&sac->log_temperature);
  }
  fuse(sac, 0);
}

// The temperature moves last, since both other losses use the old one.
static void teach(void *context) {
  tp_sac *sac = context;
  fuse(sac, sac->share.count);
  find_targets(sac);
  teach_critics(sac);
  fuse(sac, sac->share.count);
  draw_from_actor(sac, false, critic_input(sac));
  if (!sac->critics_only) teach_actor(sac);
  teach_temperature(sac);
}

void tp_sac_learn(tp_sac *sac) {
  const tp_sac_settings *settings = &sac->settings;
  sac->critics_only = sac->critics.steps < settings->critic_warm_up;
  fuse(sac, 1);
  tp_optimiser_begin_step(&sac->critics, settings->learning_rate, 1 - settings->polyak);
  if (!sac->critics_only) {
    // At first the average is a plain mean, so that it holds nothing of the random first weights.
    const float plain = (float)sac->actor.steps / (float)(sac->actor.steps + 1);
    tp_optimiser_begin_step(&sac->actor, settings->actor_learning_rate,
                            tp_min(settings->averaging, plain));
    tp_optimiser_begin_step(&sac->log_temperature, settings->learning_rate, 0);
  }
  fuse(sac, 0);
  sac->backend->ops->repeat(sac->backend, &sac->graphs[sac->critics_only], teach, sac);
}

void tp_sac_update(tp_sac *sac) {
  const int batch = sac->settings.batch;
  const int update = sac->critics.steps;
  fuse(sac, 1);
  TP_RUN(sac->backend, draw_picks, .count = batch, .limit = tp_sac_filled(sac),
         .seed = tp_sac_seed(sac, TP_SAC_PICKS, update), .picks = sac->picks);
  TP_RUN(sac->backend, draw_noise, .count = tp_sac_noise_chunks(sac, 2 * batch),
         .seed = tp_sac_seed(sac, TP_SAC_NOISE, update), .noise = sac->noise);
  tp_sac_learn(sac);
}
