#include "train/diffusion/trainer.h"

#include <stdlib.h>

#include "core/util/quantile.h"
#include "train/common/checkpoint.h"
#include "train/diffusion/mining.h"

// Validation stays a small part of a run.
enum { MAX_VALIDATED = 256 };
// So many times in a run, the estimates that local tokens lie along are sampled anew.
enum { ESTIMATIONS = 4 };

struct tp_trainer {
  tp_backend *backend;
  tp_model *model;
  tp_trainer_settings settings;
  int earlier_steps;  // that the first weights had been trained for
  tp_examples examples;
  tp_objective objective;
  tp_optimiser optimiser;
  tp_checkpoint checkpoint;
  tp_noise_level schedule[TP_MAX_TIMESTEPS];
  tp_batch batch;
  int drawn_for;  // the step that the batch is for, or -1
  tp_graph graph;
  tp_pool host_memory;
};

static void add_mark(tp_trainer *trainer, const char *name, const char *subject,
                     uint64_t fingerprint) {
  tp_checkpoint_add(&trainer->checkpoint, (tp_checkpoint_entry){"given", name, .subject = subject,
                                                                .fingerprint = fingerprint});
}

// Checkpoints from before there were `grid_cell` and `tip_track` hold a hash of the rest.
static uint64_t config_fingerprint(const tp_model_config *config) {
  const size_t network = config->network.grid_cell > 0 ? sizeof config->network
                                                       : offsetof(tp_network_config, grid_cell);
  const size_t training = config->training.tip_track > 0 ? sizeof config->training
                                                         : offsetof(tp_training_config, tip_track);
  uint64_t hash = tp_fingerprint(0, &config->network, network);
  hash = tp_fingerprint(hash, &config->diffusion, sizeof config->diffusion);
  return tp_fingerprint(hash, &config->training, training);
}

static int estimates_bytes(const tp_trainer *trainer) {
  return trainer->examples.demos->count * trainer->model->config.network.local_tokens *
         (int)sizeof(tp_vec3);
}

static void describe_checkpoint(tp_trainer *trainer) {
  const tp_model *model = trainer->model;
  const tp_trainer_settings *settings = &trainer->settings;
  trainer->checkpoint.backend = trainer->backend;
  // Checkpoints from when an arm had at most four segments hold a hash of that many lengths.
  const tp_arm *arm = &model->robot.arm;
  const size_t lengths = TP_MAX_NODES + (arm->segment_count > 4 ? arm->segment_count : 4);
  add_mark(trainer, "demonstrations", "other demonstrations, or with them mined otherwise",
           tp_fingerprint(trainer->examples.fingerprint + settings->mine, arm->arc,
                          lengths * sizeof *arm->arc));
  add_mark(trainer, "config", "another config", config_fingerprint(&model->config));
  add_mark(trainer, "steps", "another number of steps",
           tp_fingerprint(0, &settings->steps, sizeof settings->steps));
  add_mark(trainer, "seed", "another seed",
           tp_fingerprint(0, &settings->seed, sizeof settings->seed));
  add_mark(trainer, "weights", "other first weights",
           tp_fingerprint(0, model->weights, model->denoiser->network.size * sizeof(float)));
  if (trainer->examples.estimates)
    tp_checkpoint_add(
        &trainer->checkpoint,
        (tp_checkpoint_entry){"denoiser", "estimates", .bytes = trainer->examples.estimates,
                              .size = estimates_bytes(trainer)});
  tp_checkpoint_add_optimiser(&trainer->checkpoint, "denoiser", &trainer->optimiser);
}

static tp_status reserve_batch(tp_trainer *trainer, tp_error *error) {
  const tp_model_config *config = &trainer->model->config;
  const tp_ranks *ranks = trainer->backend->device.ranks;
  if (tp_ranks_count(ranks) > config->training.batch) {
    return TP_REJECT(error, "%d ranks cannot share a batch of %d; raise the config's batch",
                     ranks->count, config->training.batch);
  }
  const tp_share share = tp_ranks_share(ranks, config->training.batch);
  const size_t count = (size_t)share.count;
  tp_pool *memory = &trainer->host_memory;
  trainer->drawn_for = -1;
  trainer->batch.first = share.first;
  trainer->batch.count = share.count;
  trainer->batch.excerpts = tp_pool_take(memory, count, sizeof(tp_excerpt));
  trainer->batch.levels = tp_pool_take(memory, count, sizeof(tp_noise_level));
  trainer->batch.tokens = tp_pool_take(memory, count * config->network.scene_tokens,
                                       tp_token_width(&config->network) * sizeof(float));
  if (config->network.local_tokens > 0)
    trainer->examples.estimates = tp_pool_take(memory, (size_t)estimates_bytes(trainer), 1);
  return tp_pool_status(memory, error);
}

tp_status tp_trainer_open(tp_backend *backend, tp_model *model, tp_demos *demos,
                          tp_trainer_settings settings, tp_trainer **opened, tp_error *error) {
  tp_trainer *trainer = *opened = malloc(sizeof *trainer);
  if (!trainer) return TP_NO_MEMORY(error);
  if (settings.steps == 0) settings.steps = model->config.training.steps;
  *trainer = (tp_trainer){.backend = backend,
                          .model = model,
                          .settings = settings,
                          .earlier_steps = model->trained_steps};
  const tp_training_config *config = &model->config.training;
  TP_TRY(tp_examples_prepare(model, trainer->backend->threads, demos, error));
  TP_TRY(tp_examples_split(demos, config->validation_share, &trainer->examples, error));
  if (model->trained_steps == 0) {
    tp_examples_normaliser(&trainer->examples, &model->robot.arm, &model->normaliser);
  }
  if (settings.mine) TP_TRY(tp_mine_examples(backend, model, &trainer->examples, error));
  tp_noise_schedule(&model->config.diffusion, trainer->schedule);
  TP_TRY(reserve_batch(trainer, error));
  TP_TRY(tp_objective_open(trainer->backend, model, demos, &trainer->objective, error));
  const tp_optimiser_settings adamw = {.beta1 = 0.9F,
                                       .beta2 = 0.99F,
                                       .weight_decay = config->weight_decay,
                                       .gradient_clip = config->gradient_clip};
  TP_TRY(tp_optimiser_open(trainer->backend, &model->denoiser->network, model->weights, adamw,
                           &trainer->optimiser, error));
  describe_checkpoint(trainer);
  return TP_OK;
}

void tp_trainer_close(tp_trainer *trainer) {
  if (!trainer) return;
  trainer->backend->ops->forget(trainer->backend, &trainer->graph);
  tp_optimiser_close(&trainer->optimiser);
  tp_objective_close(&trainer->objective);
  tp_examples_free(&trainer->examples);
  tp_pool_release(&trainer->host_memory);
  free(trainer);
}

int tp_trainer_steps_done(const tp_trainer *trainer) {
  return trainer->optimiser.steps;
}

int tp_trainer_steps(const tp_trainer *trainer) {
  return trainer->settings.steps;
}

static void draw(tp_trainer *trainer, int number, bool validating) {
  const tp_batch_request request = {.config = &trainer->model->config,
                                    .schedule = trainer->schedule,
                                    .seed = validating ? 0 : trainer->settings.seed,
                                    .number = number,
                                    .validating = validating,
                                    .threads = trainer->backend->threads};
  tp_examples_draw(&trainer->examples, &request, &trainer->batch);
  trainer->drawn_for = validating ? -1 : number;
}

static void learn(void *context) {
  tp_trainer *trainer = context;
  tp_objective_run(&trainer->objective, trainer->optimiser.weights, trainer->optimiser.gradient);
  tp_optimiser_finish_step(&trainer->optimiser);
}

static void take_averaged_weights(tp_trainer *trainer) {
  trainer->backend->ops->download(trainer->backend, trainer->model->weights,
                                  trainer->optimiser.average,
                                  trainer->optimiser.size * sizeof(float));
}

static tp_status renew_estimates(tp_trainer *trainer, tp_error *error) {
  const int period = 1 + (trainer->settings.steps - 1) / ESTIMATIONS;
  if (!trainer->examples.estimates || trainer->optimiser.steps % period != 0) return TP_OK;
  take_averaged_weights(trainer);
  trainer->drawn_for = -1;
  return tp_estimate_examples(trainer->backend, trainer->model, &trainer->examples, error);
}

tp_status tp_trainer_step(tp_trainer *trainer, tp_loss *loss, tp_error *error) {
  const tp_training_config *config = &trainer->model->config.training;
  tp_optimiser *optimiser = &trainer->optimiser;
  tp_backend *backend = trainer->backend;
  const int step = optimiser->steps;
  TP_TRY(renew_estimates(trainer, error));
  if (trainer->drawn_for != step) draw(trainer, step, false);
  tp_objective_load(&trainer->objective, &trainer->batch);
  const float share = tp_learning_rate_share(step, trainer->settings.steps, config->warm_up);
  // Early on the average forgets faster, or it would hold the random first weights for long.
  const float averaging = tp_min(config->averaging, (float)(step + 1) / ((float)step + 10));
  tp_optimiser_begin_step(optimiser, share * config->learning_rate, averaging);
  backend->ops->repeat(backend, &trainer->graph, learn, trainer);
  draw(trainer, step + 1, false);  // while a GPU works
  *loss = tp_objective_loss(&trainer->objective);

  float norm = 0;
  backend->ops->download(backend, &norm, optimiser->norm, sizeof norm);
  TP_TRY(backend->ops->finish(backend, error));
  if (isfinite(loss->total) && isfinite(norm)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "diverged",
                 "training diverged at step %d: the %s is not finite; lower the config's "
                 "learning_rate, or check that the demonstrations are in metres",
                 step + 1, isfinite(loss->total) ? "gradient" : "loss");
}

static double validation_loss(tp_trainer *trainer, int scenes) {
  const int size = trainer->model->config.training.batch;
  const int batches = (scenes + size - 1) / size;
  double sum = 0;
  for (int i = 0; i < batches; i++) {
    draw(trainer, i, true);
    tp_objective_load(&trainer->objective, &trainer->batch);
    tp_objective_run(&trainer->objective, trainer->optimiser.average, NULL);
    sum += tp_objective_loss(&trainer->objective).total;
  }
  return sum / batches;
}

static float tip_error(const tp_trainer *trainer, tp_sampler *sampler, int demo) {
  tp_vec3 sample[TP_SAMPLE_POINTS];
  tp_sample_demo(&(tp_demo_sampler){trainer->backend, trainer->model, .sampler = sampler},
                 &trainer->examples, demo, sample);
  return tp_distance(sample[TP_SAMPLE_POINTS - 1], trainer->examples.demos->goals[demo]);
}

tp_status tp_trainer_validate(tp_trainer *trainer, tp_validation *validation, tp_error *error) {
  tp_backend *backend = trainer->backend;
  tp_model *model = trainer->model;
  take_averaged_weights(trainer);
  model->trained_steps = trainer->earlier_steps + trainer->optimiser.steps;
  const int held_out = trainer->examples.held_out;
  const int scenes = held_out < MAX_VALIDATED ? held_out : MAX_VALIDATED;
  *validation = (tp_validation){.scenes = scenes, .loss = NAN, .tip_error = NAN};
  if (scenes > 0) {
    tp_sampler *sampler = NULL;
    TP_TRY(tp_sampler_open(backend, model, 1, &sampler, error));
    double errors[MAX_VALIDATED];
    for (int i = 0; i < scenes; i++)
      errors[i] = tip_error(trainer, sampler, trainer->examples.order[i]);
    tp_sampler_close(sampler);
    validation->tip_error = tp_quantile(errors, scenes, 0.5);
    validation->loss = validation_loss(trainer, scenes);
  }
  return backend->ops->finish(backend, error);
}

tp_status tp_trainer_save(tp_trainer *trainer, const char *path, tp_error *error) {
  return tp_checkpoint_save(&trainer->checkpoint, path, error);
}

tp_status tp_trainer_resume(tp_trainer *trainer, const char *path, tp_error *error) {
  return tp_checkpoint_restore(&trainer->checkpoint, path, error);
}
