#include "train/pendulum.h"

#include <stdlib.h>
#include <string.h>

#define PERIOD 0.05  // s
#define MOST_TORQUE 2.0
#define MOST_SPEED 8.0
#define UPRIGHT 0.2  // rad

enum { SCORED_ANGLES = 16, SCORED = 3 * SCORED_ANGLES };

typedef struct {
  tp_pendulum pendulum;
  tp_random random;
  double reward;  // of the episode so far
  int64_t steps;
} seat;

// What the learner reads, once on the host and once in the back end.
typedef struct {
  float *observation, *reached, *reward;
  int *ending;
} outcome;

struct tp_pendulums {
  tp_backend *backend;
  int count;
  uint64_t seed;
  seat *seats;
  float *actions;
  outcome host, device;
  tp_pool host_memory, memory;
};

static double from_upright(const tp_pendulum *pendulum) {
  return remainder(pendulum->angle, 2 * M_PI);
}

// A uniform rod of 1 kg and 1 m, under a gravity of 10.
double tp_pendulum_step(tp_pendulum *pendulum, float action) {
  const double torque = MOST_TORQUE * tp_clamp(action, -1, 1);
  const double lean = from_upright(pendulum);
  const double speed = pendulum->speed;
  const double acceleration = 15 * sin(pendulum->angle) + 3 * torque;
  pendulum->speed = fmax(-MOST_SPEED, fmin(speed + PERIOD * acceleration, MOST_SPEED));
  pendulum->angle += PERIOD * pendulum->speed;
  return -(lean * lean + 0.1 * speed * speed + 0.001 * torque * torque);
}

static void observe(const tp_pendulum *pendulum, float *observations, int index) {
  float *row = observations + (size_t)index * TP_PENDULUM_OBSERVATIONS;
  row[0] = (float)cos(pendulum->angle);
  row[1] = (float)sin(pendulum->angle);
  row[2] = (float)pendulum->speed;
}

static void begin_episode(seat *one) {
  one->pendulum.angle = tp_random_uniform(&one->random, -TP_PI, TP_PI);
  one->pendulum.speed = tp_random_uniform(&one->random, -1, 1);
  one->reward = 0;
  one->steps = 0;
}

static void publish(tp_pendulums *all) {
  tp_backend *backend = all->backend;
  const size_t column = (size_t)all->count * sizeof(float);
  const size_t table = TP_PENDULUM_OBSERVATIONS * column;
  for (int i = 0; i < all->count; i++) observe(&all->seats[i].pendulum, all->host.observation, i);
  backend->ops->upload(backend, all->device.observation, all->host.observation, table);
  backend->ops->upload(backend, all->device.reached, all->host.reached, table);
  backend->ops->upload(backend, all->device.reward, all->host.reward, column);
  backend->ops->upload(backend, all->device.ending, all->host.ending, all->count * sizeof(int));
}

static tp_status step(void *self, const float *actions, tp_episode_sums *ended, tp_error *error) {
  tp_pendulums *all = self;
  all->backend->ops->download(all->backend, all->actions, actions, all->count * sizeof(float));
  TP_TRY(all->backend->ops->finish(all->backend, error));
  for (int i = 0; i < all->count; i++) {
    seat *one = &all->seats[i];
    const double reward = tp_pendulum_step(&one->pendulum, all->actions[i]);
    one->reward += reward;
    all->host.reward[i] = (float)reward;
    all->host.ending[i] = ++one->steps < TP_PENDULUM_STEPS ? TP_GOES_ON : TP_TRUNCATED;
    observe(&one->pendulum, all->host.reached, i);
    if (all->host.ending[i] == TP_GOES_ON) continue;
    ended->episodes++;
    ended->reward += one->reward;
    ended->steps += (double)one->steps;
    ended->successes += fabs(from_upright(&one->pendulum)) < UPRIGHT;
    begin_episode(one);
  }
  publish(all);
  return TP_OK;
}

static tp_status save(void *self, void *state, tp_error *error) {
  (void)error;
  const tp_pendulums *all = self;
  memcpy(state, all->seats, all->count * sizeof(seat));
  return TP_OK;
}

static tp_status restore(void *self, const void *state, tp_error *error) {
  (void)error;
  tp_pendulums *all = self;
  memcpy(all->seats, state, all->count * sizeof(seat));
  publish(all);
  return TP_OK;
}

static outcome take_outcome(tp_pool *memory, int count) {
  const size_t row = TP_PENDULUM_OBSERVATIONS * sizeof(float);
  return (outcome){tp_pool_take(memory, count, row), tp_pool_take(memory, count, row),
                   tp_pool_take(memory, count, sizeof(float)),
                   tp_pool_take(memory, count, sizeof(int))};
}

tp_status tp_pendulums_open(tp_backend *backend, int count, uint64_t seed, tp_pendulums **pendulums,
                            tp_error *error) {
  tp_pendulums *all = *pendulums = malloc(sizeof *all);
  if (!all) return TP_NO_MEMORY(error);
  *all =
      (tp_pendulums){.backend = backend, .count = count, .seed = seed, .memory.backend = backend};
  all->seats = tp_pool_take(&all->host_memory, count, sizeof(seat));
  all->actions = tp_pool_take(&all->host_memory, count, sizeof(float));
  all->host = take_outcome(&all->host_memory, count);
  all->device = take_outcome(&all->memory, count);
  TP_TRY(tp_pool_status(&all->host_memory, error));
  TP_TRY(tp_pool_status(&all->memory, error));
  for (int i = 0; i < count; i++) {
    all->seats[i].random = tp_random_stream(~seed, (uint64_t)i);  // apart from the weights' streams
    begin_episode(&all->seats[i]);
  }
  publish(all);
  return TP_OK;
}

void tp_pendulums_close(tp_pendulums *pendulums) {
  if (!pendulums) return;
  tp_pool_release(&pendulums->host_memory);
  tp_pool_release(&pendulums->memory);
  free(pendulums);
}

tp_environments tp_pendulums_environments(tp_pendulums *pendulums) {
  return (tp_environments){.self = pendulums,
                           .count = pendulums->count,
                           .observations = TP_PENDULUM_OBSERVATIONS,
                           .actions = 1,
                           .observation = pendulums->device.observation,
                           .reached = pendulums->device.reached,
                           .reward = pendulums->device.reward,
                           .ending = pendulums->device.ending,
                           .step = step,
                           .state_size = pendulums->count * sizeof(seat),
                           .save = save,
                           .restore = restore,
                           .mark = pendulums->seed};
}

static tp_status play(tp_pendulums *all, const tp_actor *actor, double *score, tp_error *error) {
  float *actions = tp_pool_take(&all->memory, SCORED, sizeof(float));
  TP_TRY(tp_pool_status(&all->memory, error));
  for (int i = 0; i < SCORED; i++) {
    const int speed = i / SCORED_ANGLES - 1;
    all->seats[i].pendulum =
        (tp_pendulum){M_PI * ((2 * (i % SCORED_ANGLES) + 1.0) / SCORED_ANGLES - 1), speed};
  }
  publish(all);
  tp_episode_sums ended = {0};
  for (int i = 0; i < TP_PENDULUM_STEPS; i++) {
    tp_actor_act(actor, all->device.observation, SCORED, actions);
    TP_TRY(step(all, actions, &ended, error));
  }
  *score = ended.reward / ended.episodes;
  return TP_OK;
}

tp_status tp_pendulum_score(tp_backend *backend, const tp_policy *policy, double *score,
                            tp_error *error) {
  tp_pendulums *all = NULL;
  tp_actor actor = {0};
  tp_status status = tp_pendulums_open(backend, SCORED, 0, &all, error);
  if (status == TP_OK) status = tp_actor_open(backend, policy, SCORED, &actor, error);
  if (status == TP_OK) status = play(all, &actor, score, error);
  tp_actor_close(&actor);
  tp_pendulums_close(all);
  return status;
}
