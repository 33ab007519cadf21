#include "train/tracking/trainer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "envs/sim/sim.h"
#include "host/policy/residual.h"
#include "train/common/checkpoint.h"
#include "train/common/optimiser.h"
#include "train/common/thread_pool.h"
#include "train/tracking/muon.h"
#include "train/tracking/unroll.h"

enum { EPISODE_STREAM = 0x9F01, GROUPS = 4, ROUND_UPDATES = 8, LOG_ROWS = 200 };

// Each update runs one stretch of every group's episodes, which last for so many. Most of the error
// is at the start, and the long ones keep the memory sound. All have ended when a round does.
static const int kStretches[GROUPS] = {1, 1, 2, ROUND_UPDATES};
static const double kStretchTime = 2;  // s
// A later stretch's loss, beside a first one's. In use there are more of them than here.
static const float kLaterWeight = 2.5F;
static const float kLossScale = 2e4F;  // 1/m^2, for gradients of about 1
static const float kMatrixRate = 4e-3F, kBiasRate = 2e-3F, kWarmUp = 0.02F;
static const float kFirstControls = 0.01F;               // of the head's usual first weights
static const float kFastestGate = 1, kSlowestGate = -2;  // the first biases

typedef struct {
  tp_unroll *arms;
  float *gradient;
  tp_stretch_error found;
} group;

// Sums since the log's last row, over first stretches and over later ones.
typedef struct {
  double squares[2], stretches[2];
} tally;

struct tp_tracking_trainer {
  tp_tracking_training given;
  tp_policy *policy;
  int update_steps, updates;  // the control steps of one, and how many the whole run has
  tp_backend *backend;
  tp_optimiser optimiser;  // holds all the weights, and moves the biases
  tp_muon muon;
  group groups[GROUPS];
  tally tally;
  tp_pool memory;
};

static bool begins(const tp_tracking_trainer *self, int number) {
  return self->optimiser.steps % kStretches[number] == 0;
}

static tp_status run_group(void *trainer, int number, int worker, tp_error *error) {
  (void)worker;
  tp_tracking_trainer *self = trainer;
  group *own = &self->groups[number];
  const uint64_t stream =
      EPISODE_STREAM + (((uint64_t)self->optimiser.steps * GROUPS + number) << 16U);
  if (begins(self, number))
    TP_TRY(tp_unroll_begin(own->arms, kStretches[number],
                           tp_random_stream(self->given.seed, stream), error));
  TP_TRY(tp_unroll_forward(own->arms, self->optimiser.weights, &own->found, error));
  memset(own->gradient, 0, self->optimiser.size * sizeof(float));
  tp_unroll_backward(own->arms, self->optimiser.weights,
                     kLossScale * (begins(self, number) ? 1 : kLaterWeight) / GROUPS,
                     own->gradient);
  return TP_OK;
}

// A rare episode has a far larger gradient than the rest, so its norm is held to 1.
static tp_status descend(tp_tracking_trainer *self, tp_error *error) {
  tp_optimiser *optimiser = &self->optimiser;
  float *gradient = optimiser->gradient, squares = 0;
  for (int i = 0; i < optimiser->size; i++) squares += gradient[i] * gradient[i];
  if (!isfinite(squares))
    return TP_FAIL(error, TP_SYSTEM, "diverged", "training diverged at update %d",
                   optimiser->steps);
  const float scale = 1 / sqrtf(tp_max(squares, 1));
  for (int i = 0; i < optimiser->size; i++) gradient[i] *= scale;
  const float share = tp_learning_rate_share(optimiser->steps, self->updates, kWarmUp);
  tp_muon_step(&self->muon, kMatrixRate * share, gradient, optimiser->weights);
  tp_optimiser_step(optimiser, kBiasRate * share, 0);
  return TP_OK;
}

static tp_status update(tp_tracking_trainer *self, tp_error *error) {
  tp_optimiser *optimiser = &self->optimiser;
  const int threads = self->given.threads < GROUPS ? self->given.threads : GROUPS;
  TP_TRY(tp_jobs_run(&(tp_jobs){GROUPS, threads, self, .run = run_group}, error));
  for (int number = 0; number < GROUPS; number++) {
    const group *own = &self->groups[number];
    for (int i = 0; i < optimiser->size; i++) optimiser->gradient[i] += own->gradient[i];
    self->tally.squares[!begins(self, number)] += own->found.tip;
    self->tally.stretches[!begins(self, number)]++;
  }
  return descend(self, error);
}

static tp_status advance(void *trainer, tp_advance *told, tp_error *error) {
  tp_tracking_trainer *self = trainer;
  const int rows_before = (int)((int64_t)self->optimiser.steps * LOG_ROWS / self->updates);
  for (int i = 0; i < ROUND_UPDATES; i++) TP_TRY(update(self, error));
  told->logs = (int64_t)self->optimiser.steps * LOG_ROWS / self->updates > rows_before;
  if (!told->logs) return TP_OK;
  for (int i = 0; i < 2; i++)
    told->values[i] = sqrt(self->tally.squares[i] / self->tally.stretches[i]);
  self->tally = (tally){0};
  snprintf(told->note, sizeof told->note, "tip's error %.2f mm, later %.2f mm",
           1000 * told->values[0], 1000 * told->values[1]);
  return TP_OK;
}

static int steps_done(const void *trainer) {
  const tp_tracking_trainer *self = trainer;
  return self->optimiser.steps * self->update_steps;
}

static tp_checkpoint describe(tp_tracking_trainer *self) {
  const tp_policy *policy = self->policy;
  const char *robot = policy->robot.description;
  const uint64_t settings[] = {self->given.seed, (uint64_t)self->updates};
  const tp_checkpoint_entry entries[] = {
      {"run", "settings", .subject = "another seed, length or network",
       .fingerprint = tp_fingerprint(tp_fingerprint(0, settings, sizeof settings), &policy->shape,
                                     sizeof policy->shape)},
      {"run", "robot", .subject = "another robot",
       .fingerprint = tp_fingerprint(0, robot, strlen(robot))},
      {"muon", "momentum", .block = self->muon.momentum, .size = self->optimiser.size},
      {"log", "errors", .bytes = &self->tally, .size = sizeof self->tally}};
  tp_checkpoint checkpoint = {.backend = self->backend};
  for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
    tp_checkpoint_add(&checkpoint, entries[i]);
  tp_checkpoint_add_optimiser(&checkpoint, "policy", &self->optimiser);
  return checkpoint;
}

static tp_status save(void *trainer, const char *path, tp_error *error) {
  const tp_checkpoint checkpoint = describe(trainer);
  return tp_checkpoint_save(&checkpoint, path, error);
}

static tp_status resume(void *trainer, const char *path, tp_error *error) {
  const tp_checkpoint checkpoint = describe(trainer);
  return tp_checkpoint_restore(&checkpoint, path, error);
}

static tp_status write_model(void *trainer, const char *path, double seconds, tp_error *error) {
  const tp_tracking_trainer *self = trainer;
  memcpy(self->policy->weights, self->optimiser.weights, self->optimiser.size * sizeof(float));
  tp_policy_set_fact(self->policy, "trained_steps", steps_done(self));
  tp_policy_set_fact(self->policy, "training_seconds", seconds);
  return tp_policy_save(path, self->policy, error);
}

// It begins by correcting almost nothing, with a memory that spans from a step to seconds.
static tp_status create_policy(const tp_tracking_training *training, tp_policy *policy,
                               tp_error *error) {
  tp_policy_shape shape = {TP_RECURRENT_OBSERVATIONS, TP_RECURRENT_ACTIONS, {192, 192}};
  if (training->hidden) memcpy(shape.hidden, training->hidden, sizeof shape.hidden);
  TP_TRY(tp_residual_suits(training->robot, error));
  TP_TRY(tp_dynamics_suit(TP_DYNAMICS_ROUGH, training->robot, error));
  TP_TRY(
      tp_policy_create(TP_POLICY_RESIDUAL, shape, training->robot, training->seed, policy, error));
  const tp_network *network = policy->network;
  const tp_layer *head = &network->layers[network->layer_count - 1];
  const tp_parameter *matrix = &network->parameters[head->weight];
  float *biases = policy->weights + network->parameters[head->bias].offset;
  const int controls = offsetof(tp_recurrent_action, content) / sizeof(float);
  for (int i = 0; i < controls * matrix->width; i++)
    policy->weights[matrix->offset + i] *= kFirstControls;
  memset(biases, 0, controls * sizeof(float));
  for (int i = 0; i < TP_MEMORY_VALUES; i++)
    biases[controls + TP_MEMORY_VALUES + i] =
        kFastestGate + (kSlowestGate - kFastestGate) * (float)i / TP_MEMORY_VALUES;
  return TP_OK;
}

tp_status tp_tracking_trainer_open(const tp_tracking_training *training, tp_policy *policy,
                                   tp_tracking_trainer **trainer, tp_error *error) {
  tp_tracking_trainer *self = *trainer = calloc(1, sizeof *self);
  if (!self) return TP_NO_MEMORY(error);
  TP_TRY(create_policy(training, policy, error));
  const int stretch = tp_steps_in(&policy->robot.arm, kStretchTime);
  self->given = *training;
  self->policy = policy;
  self->update_steps = GROUPS * TP_UNROLLED_ARMS * stretch;
  self->updates =
      ROUND_UPDATES * (1 + (training->steps - 1) / (ROUND_UPDATES * self->update_steps));
  TP_TRY(tp_backend_open(TP_DEVICE_CPU, 1, &self->backend, error));
  const tp_optimiser_settings adam = {.beta1 = 0.9F, .beta2 = 0.99F, .gradient_clip = INFINITY};
  TP_TRY(tp_optimiser_open(self->backend, policy->network, policy->weights, adam, &self->optimiser,
                           error));
  TP_TRY(tp_muon_open(self->backend, policy->network, &self->muon, error));
  for (group *own = self->groups; own < self->groups + GROUPS; own++) {
    own->gradient = tp_pool_take(&self->memory, self->optimiser.size, sizeof(float));
    TP_TRY(tp_unroll_open(policy, stretch, &own->arms, error));
  }
  return tp_pool_status(&self->memory, error);
}

void tp_tracking_trainer_close(tp_tracking_trainer *self) {
  if (!self) return;
  for (int i = 0; i < GROUPS; i++) tp_unroll_close(self->groups[i].arms);
  tp_muon_close(&self->muon);
  tp_optimiser_close(&self->optimiser);
  tp_backend_close(self->backend);
  tp_pool_release(&self->memory);
  free(self);
}

tp_job tp_tracking_trainer_job(tp_tracking_trainer *self) {
  return (tp_job){self,
                  "first_tip_error,later_tip_error",
                  self->updates * self->update_steps,
                  steps_done,
                  advance,
                  save,
                  resume,
                  write_model};
}
