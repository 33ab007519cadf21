#include "eval/speed/training_trials.h"

#include <omp.h>

#include "core/util/quantile.h"
#include "eval/speed/speed.h"
#include "eval/speed/step_speed.h"
#include "train/common/checkpoint.h"
#include "train/diffusion/trainer.h"

// A GPU runs the first step directly, records the second as a graph, and replays it in the third.
enum { COMPARED_STEPS = 3, MAX_STEPS = 64, SCENES = 3, TRANSITIONS = 4096, UPDATES_IN_A_STEP = 8 };
#define TIMING_SECONDS 0.2
// Products in bfloat16 move the loss a little, and turn Adam's steps where a gradient is near zero.
#define LOSS_TOLERANCE 0.05
#define MIN_LIKENESS 0.9
#define CUDNN_SHARE 0.97     // of our own time, under which it is faster by more than the noise
#define TIP_TOLERANCE 0.001  // m

// One device's part in a trial.
typedef struct {
  tp_backend *backend;
  double began, setup, step;  // s
  double loss;
  bool cudnn;     // served to the end
  float *change;  // [size], of the weights
  int size;
  tp_pool memory;
} attempt;

typedef struct {
  void *self;
  tp_status (*step)(void *self, tp_error *error);
  // Takes each weight away from its place in `weights`.
  tp_status (*subtract)(void *self, float *weights, double *loss, tp_error *error);
} learner;

static tp_status learn(const learner *task, int size, attempt *run, tp_error *error) {
  run->size = size;
  run->change = tp_pool_take(&run->memory, (size_t)size, sizeof(float));
  TP_TRY(tp_pool_status(&run->memory, error));
  TP_TRY(task->subtract(task->self, run->change, &run->loss, error));
  for (int i = 0; i < size; i++) run->change[i] = -run->change[i];
  double seconds[MAX_STEPS], timed = 0;
  int steps = 0;
  for (; steps < MAX_STEPS && (steps < COMPARED_STEPS || timed < TIMING_SECONDS); steps++) {
    const double began = omp_get_wtime();
    TP_TRY(task->step(task->self, error));
    seconds[steps] = omp_get_wtime() - began;
    if (steps + 1 >= COMPARED_STEPS) timed += seconds[steps];
    if (steps + 1 != COMPARED_STEPS) continue;
    run->setup = omp_get_wtime() - run->began;
    TP_TRY(task->subtract(task->self, run->change, &run->loss, error));
  }
  run->step = tp_quantile(seconds + COMPARED_STEPS - 1, steps - COMPARED_STEPS + 1, 0.5);
  run->setup -= COMPARED_STEPS * run->step;
  return TP_OK;
}

static tp_status compare(const attempt *cpu, const attempt *gpu, tp_error *error) {
  double product = 0, squares[2] = {0};
  for (int i = 0; i < cpu->size; i++) {
    product += (double)cpu->change[i] * gpu->change[i];
    squares[0] += (double)cpu->change[i] * cpu->change[i];
    squares[1] += (double)gpu->change[i] * gpu->change[i];
  }
  // It is the cosine between two changes of one length, and less if their lengths differ.
  const double likeness = product / fmax(squares[0], squares[1]);
  if (fabs(gpu->loss - cpu->loss) <= LOSS_TOLERANCE * fabs(cpu->loss) && likeness >= MIN_LIKENESS)
    return TP_OK;
  return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS,
                 "its loss was %.4g for %.4g, and it made %.0f%% of the change in the weights",
                 gpu->loss, cpu->loss, 100 * likeness);
}

typedef tp_status training(const void *subject, attempt *run, tp_error *error);

static tp_status try_on(training *train, const void *subject, tp_device device, int threads,
                        attempt *run, tp_error *error) {
  run->began = omp_get_wtime();
  TP_TRY(tp_backend_open(device, threads, &run->backend, error));
  const tp_status status = train(subject, run, error);
  run->cudnn = run->backend->device.cudnn;
  tp_backend_close(run->backend);
  return status;
}

// A small network's attention is fused with its other layers. Whatever goes wrong here only rules
// cuDNN out.
static void try_cudnn(training *train, const void *subject, tp_device device, const attempt *cpu,
                      tp_tuning *tuning) {
  if (cpu->size <= TP_SMALL_WEIGHTS || device.fp32) return;
  attempt run = {0};
  tp_error ignored;
  device.cudnn = true;
  tuning->cudnn = try_on(train, subject, device, 0, &run, &ignored) == TP_OK && run.cudnn &&
                  compare(cpu, &run, &ignored) == TP_OK && run.step < CUDNN_SHARE * tuning->gpu;
  if (tuning->cudnn) {
    tuning->gpu = run.step;
    tuning->setup = fmax(run.setup - cpu->setup, tuning->setup);
  }
  tp_pool_release(&run.memory);
}

static tp_status try_both(training *train, const void *subject, tp_device device, int threads,
                          tp_tuning *tuning, tp_error *error) {
  attempt cpu = {0}, gpu = {0};
  tp_status status =
      try_on(train, subject, (tp_device){TP_CPU, .fp32 = device.fp32}, threads, &cpu, error);
  if (status == TP_OK) status = try_on(train, subject, device, threads, &gpu, error);
  if (status == TP_OK) status = compare(&cpu, &gpu, error);
  tuning->cpu = cpu.step;
  tuning->gpu = gpu.step;
  tuning->setup = gpu.setup - cpu.setup;
  if (status == TP_OK) try_cudnn(train, subject, device, &cpu, tuning);
  tp_pool_release(&cpu.memory);
  tp_pool_release(&gpu.memory);
  return status;
}

typedef struct {
  tp_robot robot;
  tp_speed_scenes scenes;
  tp_model model;
  tp_trainer *trainer;
  tp_loss loss;
} denoiser;

static tp_status step_denoiser(void *self, tp_error *error) {
  denoiser *own = self;
  return tp_trainer_step(own->trainer, &own->loss, error);
}

static tp_status subtract_denoiser(void *self, float *weights, double *loss, tp_error *error) {
  denoiser *own = self;
  TP_TRY(tp_trainer_validate(own->trainer, &(tp_validation){0}, error));
  for (int i = 0; i < own->model.denoiser->network.size; i++) weights[i] -= own->model.weights[i];
  *loss = own->loss.total;
  return TP_OK;
}

static tp_status open_denoiser(const tp_model_config *config, tp_backend *backend, denoiser *own,
                               tp_error *error) {
  const tp_trainer_settings settings = {.steps = 1000};  // so that the learning rate starts low
  TP_TRY(tp_robot_load(NULL, &own->robot, error));
  own->scenes.robot = &own->robot;
  TP_TRY(tp_speed_scenes_make(&own->scenes, 0, SCENES, error));
  TP_TRY(tp_model_create(config, &own->robot, 0, &own->model, error));
  own->model.config.training.validation_share = 0;
  return tp_trainer_open(backend, &own->model, &own->scenes.demos, settings, &own->trainer, error);
}

static tp_status train_denoiser(const void *config, attempt *run, tp_error *error) {
  denoiser own = {0};
  tp_status status = open_denoiser(config, run->backend, &own, error);
  if (status == TP_OK)
    status = learn(&(learner){&own, step_denoiser, subtract_denoiser},
                   own.model.denoiser->network.size, run, error);
  tp_trainer_close(own.trainer);
  tp_model_free(&own.model);
  tp_speed_scenes_free(&own.scenes);
  tp_robot_free(&own.robot);
  return status;
}

static tp_status try_denoiser(const tp_device_job *job, tp_device gpu, int threads,
                              tp_tuning *tuning, tp_error *error) {
  return try_both(train_denoiser, job->subject, gpu, threads, tuning, error);
}

tp_device_job tp_denoiser_job(const tp_model_config *config, int steps) {
  tp_device_job job = {"", steps ? steps : config->training.steps, try_denoiser, config};
  (void)snprintf(job.name, sizeof job.name, "denoiser %08x, batch %d",
                 (uint32_t)tp_fingerprint(0, &config->network, sizeof config->network),
                 config->training.batch);
  return job;
}

static tp_status step_sac(void *self, tp_error *error) {
  tp_sac *sac = self;
  for (int i = 0; i < UPDATES_IN_A_STEP; i++) tp_sac_update(sac);
  return sac->backend->ops->finish(sac->backend, error);
}

static tp_status subtract_sac(void *self, float *weights, double *loss, tp_error *error) {
  const tp_sac *sac = self;
  tp_backend *backend = sac->backend;
  tp_pool memory = {0};
  const int size = sac->actor.size + sac->critics.size;
  float *own = tp_pool_take(&memory, (size_t)size, sizeof(float));
  TP_TRY(tp_pool_status(&memory, error));
  tp_sac_sums sums;
  backend->ops->download(backend, own, sac->actor.weights, sac->actor.size * sizeof(float));
  backend->ops->download(backend, own + sac->actor.size, sac->critics.weights,
                         sac->critics.size * sizeof(float));
  backend->ops->download(backend, &sums, sac->sums, sizeof sums);
  for (int i = 0; i < size; i++) weights[i] -= own[i];
  *loss = sums.critic_loss;
  tp_pool_release(&memory);
  return backend->ops->finish(backend, error);
}

static tp_status train_sac(const void *subject, attempt *run, tp_error *error) {
  const tp_sac_run *given = subject;
  tp_policy policy;
  TP_TRY(tp_policy_create(TP_POLICY_RL, given->shape, NULL, 0, &policy, error));
  tp_sac_request request = {&policy, given->learning.sac, .environments = 1};
  request.settings.buffer = TRANSITIONS;
  request.settings.critic_warm_up = 0;
  tp_sac sac;
  tp_status status = tp_sac_open(run->backend, &request, &sac, error);
  if (status == TP_OK) {
    sac.stored = TRANSITIONS;
    TP_RUN(run->backend, draw_actions, .count = TRANSITIONS * tp_replay_width(sac.replay),
           .actions = sac.replay.rows);
    status = learn(&(learner){&sac, step_sac, subtract_sac}, sac.actor.size + sac.critics.size, run,
                   error);
  }
  run->step /= UPDATES_IN_A_STEP;
  tp_sac_close(&sac);
  tp_policy_free(&policy);
  return status;
}

static tp_status try_arms(const tp_sac_run *run, tp_device gpu, int threads, tp_tuning *tuning,
                          tp_error *error) {
  const tp_step_trial trial = {run->environments, TIMING_SECONDS, .alone = true};
  tp_step_rates rates[2];
  for (int i = 0; i < 2; i++) {
    tp_backend *backend = NULL;
    TP_TRY(tp_backend_open(i ? gpu : TP_DEVICE_CPU, threads, &backend, error));
    const tp_status status = tp_time_steps(backend, &trial, &rates[i], error);
    tp_backend_close(backend);
    TP_TRY(status);
  }
  const double steps = run->environments / fmax(run->learning.updates, 1);
  tuning->cpu += steps / rates[0].batched;
  tuning->gpu += steps / rates[1].batched;
  const float apart = tp_distance(rates[0].tip, rates[1].tip);
  if (apart <= TIP_TOLERANCE) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS, "a simulated tip ended %.3g m away", apart);
}

static tp_status try_sac(const tp_device_job *job, tp_device gpu, int threads, tp_tuning *tuning,
                         tp_error *error) {
  const tp_sac_run *run = job->subject;
  TP_TRY(try_both(train_sac, run, gpu, threads, tuning, error));
  return run->batched ? try_arms(run, gpu, threads, tuning, error) : TP_OK;
}

tp_device_job tp_sac_job(const tp_sac_run *run) {
  const tp_learning_settings *learning = &run->learning;
  const double steps = (double)(learning->steps - learning->warm_up) / run->environments;
  tp_device_job job = {"", fmax(steps * learning->updates, 1), try_sac, run};
  const uint64_t sizes =
      tp_fingerprint(tp_fingerprint(0, &run->shape, sizeof run->shape), learning->sac.critic_hidden,
                     sizeof learning->sac.critic_hidden);
  const int used = snprintf(job.name, sizeof job.name, "sac %08x, batch %d", (uint32_t)sizes,
                            learning->sac.batch);
  if (run->batched)
    (void)snprintf(job.name + used, sizeof job.name - used, ", %d updates for %d arms",
                   learning->updates, run->environments);
  return job;
}
