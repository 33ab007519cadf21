#include "train/rl/learner.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "train/common/checkpoint.h"

enum { LOG_ROWS = 200, COLUMNS_SIZE = 512 };

enum { UPDATES, EPISODES, RETURN, LENGTH, SUCCESS, CRITIC, ACTOR, TEMPERATURE, ENTROPY, OWN };
static const char columns[] =
    "updates,episodes,return,length,success,critic_loss,actor_loss,temperature,entropy";

struct tp_learner {
  tp_policy *policy;
  tp_vec_env environments;
  tp_learning_settings settings;
  tp_sac sac;
  tp_episode_sums ended;  // since the log's last row
  uint64_t settings_fingerprint, start_fingerprint;
  void *state;  // the environments', on its way to or from a checkpoint
  char columns[COLUMNS_SIZE];
  double updating_seconds;
};

tp_learning_settings tp_learning_defaults(void) {
  return (tp_learning_settings){
      .sac = tp_sac_defaults(), .steps = 1000000, .warm_up = 100, .updates = 1};
}

static tp_status check(const tp_learner *learner, tp_error *error) {
  const tp_vec_env *environments = &learner->environments;
  const tp_policy_shape *shape = &learner->policy->shape;
  const tp_learning_settings *settings = &learner->settings;
  if (shape->observations != environments->observations ||
      shape->actions != environments->actions) {
    return TP_REJECT(error, "the policy has %d observations and %d actions; the task has %d and %d",
                     shape->observations, shape->actions, environments->observations,
                     environments->actions);
  }
  if (environments->count < 1 || environments->state_size > INT_MAX) {
    return TP_REJECT(error, "the learner cannot take %d environments", environments->count);
  }
  const double rounds = ceil((double)settings->steps / environments->count);
  if (rounds < 1 || rounds * fmax(environments->count, settings->updates) > INT_MAX) {
    return TP_REJECT(error, "a run takes from 1 to %d steps, and no more updates", INT_MAX);
  }
  return TP_OK;
}

static void take_fingerprints(tp_learner *learner) {
  const tp_learning_settings *settings = &learner->settings;
  const tp_policy *policy = learner->policy;
  const int counts[] = {settings->steps, settings->warm_up, settings->policy_warms_up,
                        settings->updates, learner->environments.count};
  uint64_t fingerprint = tp_fingerprint(settings->seed, counts, sizeof counts);
  fingerprint = tp_fingerprint(fingerprint, &settings->sac, sizeof settings->sac);
  learner->settings_fingerprint = tp_fingerprint(fingerprint, &policy->shape, sizeof policy->shape);

  const size_t observation = policy->shape.observations * sizeof(float);

  fingerprint =
      tp_fingerprint(policy->kind, policy->weights, policy->network->size * sizeof(float));
  learner->start_fingerprint = tp_fingerprint(
      tp_fingerprint(fingerprint, policy->mean, observation), policy->deviation, observation);
}

tp_status tp_learner_open(tp_backend *backend, tp_policy *policy, const tp_vec_env *environments,
                          const tp_learning_settings *settings, tp_learner **opened,
                          tp_error *error) {
  tp_learner *learner = *opened = malloc(sizeof *learner);
  if (!learner) return TP_NO_MEMORY(error);
  *learner = (tp_learner){.policy = policy, .environments = *environments, .settings = *settings};
  TP_TRY(check(learner, error));
  tp_sac_request request = {.policy = learner->policy,
                            .settings = learner->settings.sac,
                            .environments = environments->count,
                            .seed = learner->settings.seed};
  const int64_t max_stored = (int64_t)learner->settings.steps + environments->count;
  if (request.settings.buffer > max_stored) request.settings.buffer = (int)max_stored;
  TP_TRY(tp_sac_open(backend, &request, &learner->sac, error));
  take_fingerprints(learner);
  (void)snprintf(learner->columns, COLUMNS_SIZE, "%s%s%s", columns,
                 environments->log.columns ? "," : "",
                 environments->log.columns ? environments->log.columns : "");
  learner->state = calloc(1, environments->state_size + 1);
  return learner->state ? TP_OK : TP_NO_MEMORY(error);
}

void tp_learner_close(tp_learner *learner) {
  if (!learner) return;
  tp_sac_close(&learner->sac);
  free(learner->state);
  free(learner);
}

static int steps_done(const void *self) {
  return ((const tp_learner *)self)->sac.stored;
}

// The only time that the host looks at an update, so this is where divergence shows.
static tp_status fetch_sums(const tp_sac *sac, tp_sac_sums *sums, tp_error *error) {
  sac->backend->ops->download(sac->backend, sums, sac->sums, sizeof *sums);
  TP_TRY(sac->backend->ops->finish(sac->backend, error));
  if (isfinite(sums->critic_loss + sums->actor_loss + sums->entropy)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "diverged",
                 "training diverged by step %d: a loss is not finite; lower the learning rate",
                 sac->stored);
}

// A mean over nothing is NaN, which leaves its cell empty.
static double mean(double sum, double count) {
  return count > 0 ? sum / count : NAN;
}

// Gives every rank the sums of the joint batches.
static void join_sums(const tp_sac *sac) {
  tp_start_mean(sac->backend, (float *)sac->sums, sizeof *sac->sums / sizeof(float),
                sac->settings.batch);
  tp_await_means(sac->backend);
}

static tp_status make_row(tp_learner *learner, tp_advance *advance, tp_error *error) {
  const tp_sac *sac = &learner->sac;
  const tp_episode_sums *ended = &learner->ended;
  tp_sac_sums sums;
  join_sums(sac);
  TP_TRY(fetch_sums(sac, &sums, error));
  double *row = advance->values;
  row[UPDATES] = sac->critics.steps;
  row[EPISODES] = ended->episodes;
  row[RETURN] = mean(ended->reward, ended->episodes);
  row[LENGTH] = mean(ended->steps, ended->episodes);
  row[SUCCESS] = mean(ended->successes, ended->episodes);
  row[CRITIC] = mean(sums.critic_loss, sums.updates);
  row[ACTOR] = mean(sums.actor_loss, sums.actor_updates);
  row[TEMPERATURE] = mean(sums.temperature, sums.updates);
  row[ENTROPY] = mean(sums.entropy, sums.updates);
  if (learner->environments.log.columns) {
    learner->environments.log.report(learner->environments.log.self, row + OWN);
  }
  advance->logs = true;
  if (ended->episodes > 0) {
    (void)snprintf(advance->note, TP_NOTE_SIZE, "return %.1f, success %.0f%%", row[RETURN],
                   100 * row[SUCCESS]);
  }
  learner->ended = (tp_episode_sums){0};
  sac->backend->ops->zero(sac->backend, sac->sums, sizeof sums);
  return TP_OK;
}

static tp_status advance_once(void *self, tp_advance *advance, tp_error *error) {
  tp_learner *learner = self;
  const tp_learning_settings *settings = &learner->settings;
  const tp_vec_env *environments = &learner->environments;
  tp_sac *sac = &learner->sac;
  const int64_t before = sac->stored;
  tp_sac_explore(sac, environments->outcome.observation,
                 before < settings->warm_up && !settings->policy_warms_up);
  TP_TRY(environments->step(environments->self, sac->actions, &learner->ended, error));
  tp_sac_store(sac, environments);
  const double started = omp_get_wtime();
  for (int i = 0; sac->stored > settings->warm_up && i < settings->updates; i++) {
    tp_sac_update(sac);
  }
  // Another rank's GPU may be waiting for these sums, so they end before this one waits on the
  // host.
  if (sac->backend->device.ranks) TP_TRY(sac->backend->ops->finish(sac->backend, error));
  learner->updating_seconds += omp_get_wtime() - started;
  const int64_t rows = (int64_t)sac->stored * LOG_ROWS / settings->steps;
  return rows > before * LOG_ROWS / settings->steps ? make_row(learner, advance, error) : TP_OK;
}

// Only the buffer's rows in use are kept, so `stored` decides the list.
static tp_checkpoint list_state(tp_learner *learner) {
  tp_sac *sac = &learner->sac;
  const tp_checkpoint_entry entries[] = {
      {"given", "settings", .subject = "other settings or another seed",
       .fingerprint = learner->settings_fingerprint},
      {"given", "task", .subject = "another task", .fingerprint = learner->environments.fingerprint,
       .generated = true},
      {"given", "start", .subject = "another first policy",
       .fingerprint = learner->start_fingerprint},
      {"replay", "stored", .counter = &sac->stored},
      {"replay", "rows", .block = sac->replay.rows,
       .size = tp_sac_filled(sac) * tp_replay_width(sac->replay)},
      {"log", "episodes", .bytes = &learner->ended, .size = sizeof learner->ended},
      {"log", "updates", .block = (float *)sac->sums, .size = sizeof *sac->sums / sizeof(float)},
      {"environments", "state", .bytes = learner->state,
       .size = (int)learner->environments.state_size}};
  tp_checkpoint checkpoint = {.backend = sac->backend};
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
    tp_checkpoint_add(&checkpoint, entries[i]);
  }
  tp_checkpoint_add_optimiser(&checkpoint, "actor", &sac->actor);
  tp_checkpoint_add_optimiser(&checkpoint, "critics", &sac->critics);
  tp_checkpoint_add_optimiser(&checkpoint, "log_temperature", &sac->log_temperature);
  return checkpoint;
}

static tp_status save(void *self, const char *path, tp_error *error) {
  tp_learner *learner = self;
  tp_sac_sums sums;
  TP_TRY(fetch_sums(&learner->sac, &sums, error));  // so as not to replace a sound checkpoint
  TP_TRY(learner->environments.save(learner->environments.self, learner->state, error));
  const tp_checkpoint checkpoint = list_state(learner);
  return tp_checkpoint_save(&checkpoint, path, error);
}

static tp_status resume(void *self, const char *path, tp_error *error) {
  enum { UP_TO_STORED = 4 };
  tp_learner *learner = self;
  tp_checkpoint checkpoint = list_state(learner);
  checkpoint.count = UP_TO_STORED;
  TP_TRY(tp_checkpoint_restore(&checkpoint, path, error));
  checkpoint = list_state(learner);
  TP_TRY(tp_checkpoint_restore(&checkpoint, path, error));
  return learner->environments.restore(learner->environments.self, learner->state, error);
}

tp_status tp_learner_update_policy(tp_learner *learner, tp_error *error) {
  const tp_sac *sac = &learner->sac;
  const float *weights = sac->settings.averaging > 0 ? sac->actor.average : sac->actor.weights;
  sac->backend->ops->download(sac->backend, learner->policy->weights, weights,
                              sac->actor.size * sizeof(float));
  return sac->backend->ops->finish(sac->backend, error);
}

double tp_learner_updating_seconds(const tp_learner *learner) {
  return learner->updating_seconds;
}

static tp_status write_model(void *self, const char *path, double seconds, tp_error *error) {
  tp_learner *learner = self;
  const tp_sac *sac = &learner->sac;
  TP_TRY(tp_learner_update_policy(learner, error));
  tp_policy_set_fact(learner->policy, "trained_steps", sac->stored);
  tp_policy_set_fact(learner->policy, "updates", sac->critics.steps);
  tp_policy_set_fact(learner->policy, "batch", sac->settings.batch);
  tp_policy_set_fact(learner->policy, "environments", sac->environments);
  tp_policy_set_fact(learner->policy, "seed", (double)sac->seed);
  tp_policy_set_fact(learner->policy, "seconds", seconds);
  return tp_policy_save(path, learner->policy, error);
}

tp_job tp_learner_job(tp_learner *learner) {
  return (tp_job){.self = learner,
                  .columns = learner->columns,
                  .steps = learner->settings.steps,
                  .steps_done = steps_done,
                  .advance = advance_once,
                  .save = save,
                  .resume = resume,
                  .write_model = write_model};
}
