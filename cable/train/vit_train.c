#include "cable/train/vit_train.h"

#include <stdio.h>

#include "train/common/checkpoint.h"

enum { BATCH = 64, LOG_PERIOD = 10 };
static const float kLearningRate = 2e-3F, kWarmUp = 0.03F, kAveraging = 0.99F;

static void mirror(tp_snapshot *snapshot) {
  for (tp_clip *clip = snapshot->clips; clip < snapshot->clips + TP_CLIPS; clip++)
    *clip = (tp_clip){clip->x, -clip->y, -clip->yaw, clip->base};
  for (int i = 0; i < 3 * TP_PARTICLES; i++)
    snapshot->particles[i / TP_PARTICLES][i % TP_PARTICLES].y *= -1;
}

static int draw_example(const tp_vision_training *run, int item) {
  tp_random random = tp_random_stream(~run->seed, (uint64_t)run->optimiser.steps * BATCH + item);
  const tp_turn *turn =
      &run->rollouts->turns[run->usable[tp_random_below(&random, run->usable_count)]];
  tp_snapshot snapshot = turn->snapshot;
  if (tp_random_below(&random, 2)) mirror(&snapshot);
  const uint64_t look = tp_random_bits(&random);
  uint8_t pixels[TP_ROUTE_VIEWS][3 * TP_VISION_PIXELS];
  tp_picture views[TP_ROUTE_VIEWS];
  for (int view = 0; view < TP_ROUTE_VIEWS; view++)
    views[view] = (tp_picture){TP_VISION_WIDTH, TP_VISION_WIDTH / 2, pixels[view]};
  tp_router_views((tp_router){0}, &snapshot, look, views);
  tp_vision_encode(views, turn->hint, run->inputs, item);
  return tp_turn_label(turn, run->labelling);
}

static int steps_done(const void *self) {
  return ((const tp_vision_training *)self)->optimiser.steps;
}

static tp_status take_step(void *self, tp_advance *advance, tp_error *error) {
  tp_vision_training *run = self;
  tp_backend *backend = run->backend;
  tp_optimiser *optimiser = &run->optimiser;
  const int scores = run->vision.scores;
  int labels[BATCH];
#pragma omp parallel for schedule(dynamic, 4) num_threads(backend->threads)
  for (int item = 0; item < BATCH; item++) labels[item] = draw_example(run, item);
  tp_vision_upload(&run->vision, &run->runner, run->inputs, BATCH);
  backend->ops->upload(backend, run->labels, labels, sizeof labels);
  tp_executor_forward(&run->runner, optimiser->weights, BATCH);
  TP_RUN(backend, cross_entropy, .count = BATCH, .classes = TP_DECISIONS,
         .scores = run->runner.values[scores], .labels = run->labels, .losses = run->losses,
         .dscores = run->runner.gradients[scores]);
  tp_executor_backward(&run->runner, optimiser->weights, BATCH, optimiser->gradient);
  tp_optimiser_step(optimiser,
                    kLearningRate * tp_learning_rate_share(optimiser->steps, run->steps, kWarmUp),
                    kAveraging);
  float losses[BATCH];
  backend->ops->download(backend, losses, run->losses, sizeof losses);
  TP_TRY(backend->ops->finish(backend, error));
  float sum = 0;
  for (int item = 0; item < BATCH; item++) sum += losses[item];
  advance->values[0] = sum / BATCH;
  advance->logs = optimiser->steps % LOG_PERIOD == 0;
  snprintf(advance->note, TP_NOTE_SIZE, "loss %.3f", advance->values[0]);
  return isfinite(advance->values[0])
             ? TP_OK
             : TP_FAIL(error, TP_BAD_INPUT, "diverged", "the loss is not finite");
}

static void list_state(tp_vision_training *run, tp_checkpoint *state) {
  const uint64_t settings[] = {run->labelling, (uint64_t)run->steps, run->seed};
  const uint64_t data =
      tp_fingerprint(0, run->rollouts->turns, sizeof(tp_turn) * run->rollouts->count);
  *state = (tp_checkpoint){.backend = run->backend};
  tp_checkpoint_add(state, (tp_checkpoint_entry){"given", "rollouts", .subject = "other rollouts",
                                                 .fingerprint = data});
  tp_checkpoint_add(
      state, (tp_checkpoint_entry){"given", "settings", .subject = "other settings",
                                   .fingerprint = tp_fingerprint(0, settings, sizeof settings)});
  tp_checkpoint_add_optimiser(state, "router", &run->optimiser);
}

static tp_status save(void *self, const char *path, tp_error *error) {
  tp_checkpoint state;
  list_state(self, &state);
  return tp_checkpoint_save(&state, path, error);
}

static tp_status resume(void *self, const char *path, tp_error *error) {
  tp_checkpoint state;
  list_state(self, &state);
  return tp_checkpoint_restore(&state, path, error);
}

static tp_status write_model(void *self, const char *path, double seconds, tp_error *error) {
  (void)seconds;
  tp_vision_training *run = self;
  run->backend->ops->download(run->backend, run->vision.weights, run->optimiser.average,
                              sizeof(float) * run->optimiser.size);
  TP_TRY(run->backend->ops->finish(run->backend, error));
  run->vision.trained_steps = run->optimiser.steps;
  return tp_classifier_save(path, &run->vision, error);
}

tp_status tp_vision_training_open(tp_vision_training *training, tp_job *job, tp_error *error) {
  const tp_rollouts *rollouts = training->rollouts;
  const tp_classifier *vision = &training->vision;
  const tp_optimiser_settings adam = {
      .beta1 = 0.9F, .beta2 = 0.98F, .weight_decay = 0.05F, .gradient_clip = 1};
  training->memory.backend = training->backend;
  training->labels = tp_pool_take(&training->memory, BATCH, sizeof(int));
  training->losses = tp_pool_take(&training->memory, BATCH, sizeof(float));
  training->inputs = tp_vision_take_inputs(&training->host_memory, BATCH);
  training->usable = tp_pool_take(&training->host_memory, rollouts->count, sizeof(int));
  TP_TRY(tp_pool_status(&training->memory, error));
  TP_TRY(tp_pool_status(&training->host_memory, error));
  for (int i = 0; i < rollouts->count; i++) {
    if (tp_turn_label(&rollouts->turns[i], training->labelling) != TP_DROPPED)
      training->usable[training->usable_count++] = i;
  }
  if (training->usable_count == 0)
    return TP_REJECT(error, "the rollouts have no decision to learn");
  TP_TRY(tp_classifier_create(&tp_vision_kind, training->seed, &training->vision, error));
  TP_TRY(tp_optimiser_open(training->backend, vision->network, vision->weights, adam,
                           &training->optimiser, error));
  *job =
      (tp_job){training, "loss", training->steps, steps_done, take_step, save, resume, write_model};
  return tp_executor_open(training->backend, vision->network,
                          (tp_executor_settings){.max_items = BATCH, .trains = true},
                          &training->runner, error);
}

void tp_vision_training_close(tp_vision_training *training) {
  tp_executor_close(&training->runner);
  tp_optimiser_close(&training->optimiser);
  tp_classifier_free(&training->vision);
  tp_pool_release(&training->memory);
  tp_pool_release(&training->host_memory);
}
