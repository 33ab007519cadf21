#include "train/rl/arm_vec_env.h"

#include <stdlib.h>
#include <string.h>

#include "host/control/controller.h"
#include "host/policy/observation.h"
#include "train/common/checkpoint.h"
#include "train/rl/batch_sim.h"

enum { EPISODE_STREAM = 0xA235 };

// With its actions, all that an episode under way depends on.
typedef struct {
  int episode;  // of this arm
  int stage, steps;
} episode_position;

typedef struct {
  tp_curriculum curriculum;
  double episodes, collisions, tip_distances;  // sums since the log's last row
} tally;

// What every rank knows of an arm.
typedef struct {
  tp_sim_arm arm;
  int episode, stage, scene;
  double engine_seconds;
  tp_score score;  // of the episode that the latest step ended, if it did
  int ended_stage;
} env;

// What only the rank that simulates it has.
typedef struct {
  tp_arm_vec_env *arms;
  const tp_sim_arm *arm;
  tp_sim *sim;  // NULL in a batch
  tp_driver driver;
  bool unseen;   // its episode has begun, and waits to be described
  bool stopped;  // by its controller
  tp_controller controller;
} simulation;

// The arms on the host, ready to upload.
typedef struct {
  tp_raw_observation *raws;
  float *extras;
} description;

struct tp_arm_vec_env {
  tp_backend *backend;
  const tp_scene_pool *pool;
  tp_arm_task task;
  int count, max_steps;
  tp_vec_env batch;
  tally tally;
  double first_engine_seconds;

  tp_batch_sim *sims;  // NULL if each arm has a MuJoCo of its own
  env *envs;
  simulation *simulations;
  float *history, *rewards;           // [count, max_steps, actions] and [count]
  description reached, current;       // before and after any reset
  const episode_position *positions;  // while they are replayed
  tp_pool host_memory;

  description uploaded;
  tp_clearances *measured;
  tp_pool memory;
};

static size_t history_size(const tp_arm_vec_env *arms, int count) {
  return (size_t)count * arms->max_steps * (size_t)arms->task.actions;
}

static float *action_at(const tp_arm_vec_env *arms, int number, int step) {
  return arms->history + history_size(arms, number) + (ptrdiff_t)step * arms->task.actions;
}

// Senses the arm. Returns whether its episode goes on.
static bool describe(tp_arm_vec_env *arms, int number, tp_step_event event) {
  env *own = &arms->envs[number];
  const tp_driver *driver = &arms->simulations[number].driver;
  tp_raw_observation *raw = &arms->current.raws[number];
  (void)driver->read(driver->self, &own->arm.state, NULL);
  if (event == TP_STEP_FIRST && arms->task.begin) arms->task.begin(arms->task.self, &own->arm);
  *raw = tp_observe_arm(&arms->pool->settings.robot->arm, &own->arm.state,
                        own->arm.pooled->scene.goal, event);
  raw->cloud = own->scene;
  return arms->task.describe(arms->task.self, &own->arm, raw,
                             arms->current.extras + (ptrdiff_t)number * arms->task.extras);
}

static tp_command command_arm(void *self) {
  const simulation *own = self;
  return own->arms->task.command(own->arms->task.self, own->arm, own->arm->action);
}

static double engine_seconds(const simulation *running) {
  return running->sim ? tp_sim_engine_seconds(running->sim) : 0;
}

static void end_simulation(simulation *running) {
  tp_controller_close(&running->controller);
  tp_sim_close(running->sim);
}

static tp_status begin_episode(void *self, tp_env which, tp_error *error) {
  tp_arm_vec_env *arms = self;
  const tp_robot *robot = arms->pool->settings.robot;
  env *own = &arms->envs[which.number];
  simulation *running = &arms->simulations[which.number];
  end_simulation(running);
  *running = (simulation){arms, .arm = &own->arm, .unseen = true};
  tp_random random =
      tp_random_stream(arms->pool->settings.seed + EPISODE_STREAM,
                       (uint64_t)own->episode * TP_MAX_ARMS + (uint64_t)which.number);
  own->scene = tp_scene_pool_draw(arms->pool, own->stage, &random);
  own->arm = (tp_sim_arm){which.number, .pooled = &arms->pool->scenes[own->scene]};
  const uint64_t seed = (uint64_t)tp_random_below(&random, TP_FIRST_SCORING_SEED);
  const tp_scene *scene = &own->arm.pooled->scene;
  if (arms->sims) {
    TP_TRY(tp_batch_sim_start(arms->sims, which.number, TP_DYNAMICS_ORDINARY, scene, seed, error));
    running->driver = tp_batch_sim_driver(arms->sims, which.number);
  } else {
    TP_TRY(tp_sim_open(robot, scene, seed, &running->sim, error));
    running->driver = tp_sim_driver(running->sim);
  }
  own->engine_seconds += engine_seconds(running);
  const tp_control control = {robot, running->driver, .open_loop = true,
                              .learner = {running, command_arm}};
  return tp_controller_open(&control, NULL, &running->controller, error);
}

// Runs a job for each of this rank's arms.
static tp_status for_each_arm(tp_arm_vec_env *arms, tp_status (*run)(void *, int, int, tp_error *),
                              tp_error *error) {
  const tp_backend *backend = arms->backend;
  return tp_jobs_run(
      &(tp_jobs){arms->count, backend->threads, arms, run, .ranks = backend->device.ranks}, error);
}

// Carries out the starts and commands that wait in a batch.
static tp_status run_batch(tp_arm_vec_env *arms, tp_error *error) {
  if (!arms->sims) return TP_OK;
  return tp_ranks_agree(arms->backend->device.ranks, tp_batch_sim_run(arms->sims, error), error);
}

static tp_status describe_start(void *self, int number, int worker, tp_error *error) {
  (void)worker, (void)error;
  tp_arm_vec_env *arms = self;
  if (arms->simulations[number].unseen) (void)describe(arms, number, TP_STEP_FIRST);
  arms->simulations[number].unseen = false;
  return TP_OK;
}

// Sends the next action of the arm's history.
static tp_status act(void *self, int number, int worker, tp_error *error) {
  (void)worker, (void)error;
  tp_arm_vec_env *arms = self;
  env *own = &arms->envs[number];
  simulation *running = &arms->simulations[number];
  own->arm.action = action_at(arms, number, own->arm.steps);
  own->engine_seconds -= engine_seconds(running);
  running->stopped =
      tp_controller_step(&running->controller, &(bool){false}, &(tp_error){0}) != TP_OK;
  own->engine_seconds += engine_seconds(running);
  return TP_OK;
}

// Once that action has been carried out. Whatever stops the controller ends the episode.
static tp_ending conclude(tp_arm_vec_env *arms, int number) {
  env *own = &arms->envs[number];
  own->arm.steps++;
  const bool goes_on = describe(arms, number, TP_STEP_MOVED) && own->arm.steps < arms->max_steps;
  const bool stopped = arms->simulations[number].stopped ||
                       (arms->sims && tp_batch_sim_score(arms->sims, number).diverged);
  return stopped ? TP_TERMINATED : goes_on ? TP_GOES_ON : TP_TRUNCATED;
}

static tp_status prepare(void *self, const float *actions, tp_error *error) {
  tp_arm_vec_env *arms = self;
  const ptrdiff_t width = arms->task.actions;
  for (int i = 0; i < arms->count; i++)
    memcpy(action_at(arms, i, arms->envs[i].arm.steps), actions + i * width,
           sizeof *actions * width);
  if (arms->sims) TP_TRY(for_each_arm(arms, act, error));
  return run_batch(arms, error);
}

// MuJoCo steps here, so that no thread waits while another opens its next episode.
static tp_status step_arm(void *self, tp_env which, const float *action, tp_env_step *taken,
                          tp_error *error) {
  (void)action;
  tp_arm_vec_env *arms = self;
  env *own = &arms->envs[which.number];
  const ptrdiff_t extras = arms->task.extras, at = which.number;
  if (!arms->sims) TP_TRY(act(arms, which.number, which.worker, error));
  taken->ending = conclude(arms, which.number);
  arms->reached.raws[at] = arms->current.raws[at];
  memcpy(arms->reached.extras + at * extras, arms->current.extras + at * extras,
         sizeof(float) * extras);
  arms->current.raws[at].event = TP_STEP_IDLE;
  if (taken->ending == TP_GOES_ON) return TP_OK;
  own->score = arms->sims ? tp_batch_sim_score(arms->sims, which.number)
                          : tp_sim_score(arms->simulations[at].sim);
  taken->success = own->score.success;
  own->ended_stage = own->stage;
  own->stage = arms->tally.curriculum.stage;
  own->episode++;
  return TP_OK;
}

// Brings in the other ranks' arms, whose pointers mean nothing here.
static void merge_arms(tp_arm_vec_env *arms) {
  tp_ranks *ranks = arms->backend->device.ranks;
  tp_ranks_merge(ranks, arms->envs, arms->count, sizeof(env));
  for (int i = 0; i < arms->count; i++) {
    if (!arms->simulations[i].driver.self) arms->envs[i].arm.action = NULL;
    arms->envs[i].arm.pooled = &arms->pool->scenes[arms->envs[i].scene];
  }
}

static void observe(tp_arm_vec_env *arms, const description *described, float *observations) {
  tp_backend *backend = arms->backend;
  const size_t count = (size_t)arms->count, extras = sizeof(float) * arms->task.extras;
  tp_ranks_merge(backend->device.ranks, described->raws, arms->count, sizeof *described->raws);
  tp_ranks_merge(backend->device.ranks, described->extras, arms->count, extras);
  backend->ops->upload(backend, arms->uploaded.raws, described->raws,
                       count * sizeof *described->raws);
  if (extras > 0)
    backend->ops->upload(backend, arms->uploaded.extras, described->extras, count * extras);
  TP_RUN(backend, clearances, .count = arms->count, .clouds = arms->pool->clouds,
         .raws = arms->uploaded.raws, .measured = arms->measured);
  const tp_arm_batch batch = {arms->count, arms->uploaded.raws, arms->measured,
                              arms->uploaded.extras};
  arms->task.observe(arms->task.self, backend, &batch, observations);
}

// For the raw observations that were last observed.
static void pay(tp_arm_vec_env *arms, float *on_device, float *on_host) {
  TP_RUN(arms->backend, reward, .count = arms->count, .weights = arms->task.rewards,
         .raws = arms->uploaded.raws, .measured = arms->measured, .rewards = on_device);
  arms->backend->ops->download(arms->backend, on_host, on_device, sizeof(float) * arms->count);
}

static tp_status measure(void *self, const tp_env_outcome *device, const tp_env_outcome *stepped,
                         tp_error *error) {
  tp_arm_vec_env *arms = self;
  TP_TRY(run_batch(arms, error));
  TP_TRY(for_each_arm(arms, describe_start, error));
  merge_arms(arms);
  if (stepped) observe(arms, &arms->reached, device->reached);
  if (stepped) pay(arms, device->reward, stepped->reward);
  observe(arms, &arms->current, device->observation);
  for (int i = 0; stepped && i < arms->count; i++) {
    const env *own = &arms->envs[i];
    if (stepped->ending[i] == TP_GOES_ON) continue;
    arms->tally.episodes++;
    arms->tally.collisions += own->score.collision;
    arms->tally.tip_distances += own->score.tip_distance;
    if (arms->pool->settings.curriculum)
      tp_curriculum_record(&arms->tally.curriculum, own->ended_stage, own->score.success);
  }
  return TP_OK;
}

// The saved state is the tally, then the positions, then the history.
static size_t history_offset(const tp_arm_vec_env *arms) {
  return sizeof(tally) + (size_t)arms->count * sizeof(episode_position);
}

static tp_status save(void *self, void *state, tp_error *error) {
  (void)error;
  const tp_arm_vec_env *arms = self;
  episode_position *positions = (episode_position *)((tally *)state + 1);
  *(tally *)state = arms->tally;
  for (int i = 0; i < arms->count; i++)
    positions[i] =
        (episode_position){arms->envs[i].episode, arms->envs[i].stage, arms->envs[i].arm.steps};
  memcpy(positions + arms->count, arms->history, history_size(arms, arms->count) * sizeof(float));
  return TP_OK;
}

static bool is_behind(const tp_arm_vec_env *arms, int number) {
  return arms->envs[number].arm.steps < arms->positions[number].steps;
}

// An arm's steps are -1 until its episode has begun again.
static tp_status replay_action(void *self, int number, int worker, tp_error *error) {
  tp_arm_vec_env *arms = self;
  if (arms->envs[number].arm.steps < 0)
    return begin_episode(arms, (tp_env){number, .worker = worker}, error);
  return is_behind(arms, number) ? act(arms, number, worker, error) : TP_OK;
}

static tp_status replay_outcome(void *self, int number, int worker, tp_error *error) {
  (void)worker, (void)error;
  tp_arm_vec_env *arms = self;
  arms->current.raws[number].event = TP_STEP_IDLE;
  if (!arms->simulations[number].unseen && is_behind(arms, number)) (void)conclude(arms, number);
  return TP_OK;
}

static bool is_below(int value, int limit) {
  return value >= 0 && value < limit;
}

static tp_status restore(void *self, const void *state, tp_error *error) {
  tp_arm_vec_env *arms = self;
  tp_backend *backend = arms->backend;
  arms->tally = *(const tally *)state;
  arms->positions = (const episode_position *)((const tally *)state + 1);
  memcpy(arms->history, arms->positions + arms->count,
         history_size(arms, arms->count) * sizeof(float));
  int longest = 0;
  for (int i = 0; i < arms->count; i++) {
    const episode_position *place = &arms->positions[i];
    if (!is_below(place->steps, arms->max_steps) || !is_below(place->stage, TP_STAGES) ||
        !is_below(arms->tally.curriculum.stage, TP_STAGES))
      return TP_REJECT(error, "the saved state of arm %d is out of range", i);
    arms->envs[i] = (env){.arm.steps = -1, .episode = place->episode, .stage = place->stage};
    *tp_vec_env_under_way(&arms->batch, i) = (tp_episode_sums){1, .steps = place->steps};
    if (place->steps > longest) longest = place->steps;
  }
  for (int done = 0; done <= longest; done++) {
    TP_TRY(for_each_arm(arms, replay_action, error));
    TP_TRY(run_batch(arms, error));
    TP_TRY(for_each_arm(arms, replay_outcome, error));
    TP_TRY(measure(arms, &arms->batch.outcome, NULL, error));
    if (done > 0) pay(arms, arms->batch.outcome.reward, arms->rewards);
    for (int i = 0; done > 0 && i < arms->count; i++)
      tp_vec_env_under_way(&arms->batch, i)->reward += arms->rewards[i];
  }
  arms->first_engine_seconds += tp_arm_vec_env_engine_seconds(arms);
  return backend->ops->finish(backend, error);
}

static void report(void *self, double values[TP_MAX_OWN_COLUMNS]) {
  tp_arm_vec_env *arms = self;
  const tally sums = arms->tally;
  values[0] = arms->pool->settings.curriculum ? (double)tp_arm_vec_env_stage(arms) : NAN;
  values[1] = sums.episodes > 0 ? sums.collisions / sums.episodes : NAN;
  values[2] = sums.episodes > 0 ? sums.tip_distances / sums.episodes : NAN;
  arms->tally = (tally){.curriculum = sums.curriculum};
}

static description take_description(const tp_arm_vec_env *arms, tp_pool *memory) {
  return (description){
      tp_pool_take(memory, arms->count, sizeof(tp_raw_observation)),
      tp_pool_take(memory, (size_t)arms->count * arms->task.extras + 1, sizeof(float))};
}

tp_status tp_arm_vec_env_open(tp_backend *backend, const tp_scene_pool *pool,
                              const tp_arm_task *task, int count, tp_arm_vec_env **made,
                              tp_error *error) {
  if (count < 1 || count > TP_MAX_ARMS)
    return TP_REJECT(error, "the number of arms must be from 1 to %d", TP_MAX_ARMS);
  tp_arm_vec_env *arms = *made = malloc(sizeof *arms);
  if (!arms) return TP_NO_MEMORY(error);
  *arms = (tp_arm_vec_env){backend,
                           pool,
                           *task,
                           count,
                           tp_steps_in(&pool->settings.robot->arm, TP_EPISODE_TIME),
                           .memory.backend = backend};
  tp_pool *host = &arms->host_memory;
  arms->envs = tp_pool_take(host, count, sizeof(env));
  arms->simulations = tp_pool_take(host, count, sizeof(simulation));
  arms->history = tp_pool_take(host, history_size(arms, count), sizeof(float));
  arms->rewards = tp_pool_take(host, count, sizeof(float));
  arms->reached = take_description(arms, host);
  arms->current = take_description(arms, host);
  arms->uploaded = take_description(arms, &arms->memory);
  arms->measured = tp_pool_take(&arms->memory, count, sizeof(tp_clearances));
  TP_TRY(tp_pool_status(host, error));
  TP_TRY(tp_pool_status(&arms->memory, error));
  if (task->batched)
    TP_TRY(tp_batch_sim_open(backend, pool->settings.robot, count, &arms->sims, error));
  const tp_env_task all = {arms,
                           count,
                           task->observations,
                           task->actions,
                           .threads = backend->threads,
                           .fingerprint = tp_fingerprint(pool->fingerprint + task->batched,
                                                         &task->rewards, sizeof(tp_rewards)),
                           begin_episode,
                           step_arm,
                           .ranks = backend->device.ranks,
                           prepare,
                           measure,
                           save,
                           restore};
  TP_TRY(tp_vec_env_open(backend, &all, &arms->batch, error));
  arms->batch.state_size = history_offset(arms) + history_size(arms, count) * sizeof(float);
  arms->batch.log = (tp_env_log){"stage,collision,tip_distance", arms, report};
  arms->first_engine_seconds = tp_arm_vec_env_engine_seconds(arms);
  return backend->ops->finish(backend, error);
}

void tp_arm_vec_env_close(tp_arm_vec_env *arms) {
  if (!arms) return;
  for (int i = 0; arms->simulations && i < arms->count; i++) end_simulation(&arms->simulations[i]);
  tp_vec_env_close(&arms->batch);
  tp_batch_sim_close(arms->sims);
  tp_pool_release(&arms->memory);
  tp_pool_release(&arms->host_memory);
  free(arms);
}

const tp_vec_env *tp_arm_vec_env_batch(const tp_arm_vec_env *arms) {
  return &arms->batch;
}

const tp_sim_arm *tp_arm_vec_env_at(const tp_arm_vec_env *arms, int number) {
  return &arms->envs[number].arm;
}

int tp_arm_vec_env_stage(const tp_arm_vec_env *arms) {
  return arms->tally.curriculum.stage + 1;
}

double tp_arm_vec_env_engine_seconds(const tp_arm_vec_env *arms) {
  double sum = 0;
  for (int i = 0; i < arms->count; i++)
    sum += arms->simulations[i].sim ? arms->envs[i].engine_seconds : 0;
  return sum / arms->backend->threads - arms->first_engine_seconds;
}
