// Updates and a Pendulum episode, against what bench/record_sac.py recorded from Stable-Baselines3
// and Gymnasium.
#include <stdio.h>
#include <stdlib.h>

#include "core/io/hdf5.h"
#include "tests/support/device.h"
#include "tests/support/scratch.h"
#include "train/rl/pendulum.h"
#include "train/rl/sac.h"

enum { OBSERVATIONS = 5, ACTIONS = 3, BATCH = 24, UPDATES = 3, MAX_VALUES = 2048 };

// The last result stays valid.
static const float *recorded(const char *name, tp_h5_shape shape) {
  static float values[MAX_VALUES];
  assert_true(tp_h5_count(shape) <= MAX_VALUES);
  tp_error error;
  tp_h5 file;
  tp_h5_open(&file, test_data_path("sb3_update.h5"), NULL, &error);
  tp_h5_read_floats(&file, name, shape, values);
  expect_ok(tp_h5_close(&file));
  return values;
}

static void *on_device(tp_backend *backend, const char *name, tp_h5_shape shape) {
  return device_put(backend, recorded(name, shape), tp_h5_count(shape) * sizeof(float));
}

// The recording joins the parameters with no padding.
static void recorded_weights(const char *moment, const char *name, const tp_network *net,
                             float block[MAX_VALUES]) {
  char dataset[TP_NAME_SIZE];
  (void)snprintf(dataset, sizeof dataset, "%s_%s", moment, name);
  const float *next = recorded(dataset, TP_H5_SHAPE(tp_network_weight_count(net)));
  assert_true(net->size <= MAX_VALUES);
  memset(block, 0, MAX_VALUES * sizeof(float));
  for (int i = 0; i < net->parameter_count; i++) {
    const int size = tp_parameter_size(&net->parameters[i]);
    memcpy(block + net->parameters[i].offset, next, size * sizeof(float));
    next += size;
  }
}

static void set_weights(const tp_sac *sac, const char *name, const tp_network *net, float *device) {
  float block[MAX_VALUES];
  recorded_weights("first", name, net, block);
  sac->backend->ops->upload(sac->backend, device, block, net->size * sizeof(float));
}

// A step is 0.02, so this is a part in 2,000 of one.
#define TOLERANCE 1e-5

static void expect_weights(const tp_sac *sac, const char *moment, const char *name,
                           const tp_network *net, const float *device) {
  float wanted[MAX_VALUES];
  float found[MAX_VALUES];
  recorded_weights(moment, name, net, wanted);
  device_get(sac->backend, found, device, net->size * sizeof(float));
  for (int i = 0; i < net->size; i++) expect_near(found[i], wanted[i], TOLERANCE);
}

static void expect_state(const tp_sac *sac, const char *moment, const char *temperature) {
  expect_weights(sac, moment, "critics", sac->critic_network, sac->critics.weights);
  expect_weights(sac, moment, "targets", sac->critic_network, sac->critics.average);
  expect_weights(sac, moment, "actor", sac->policy->network, sac->actor.weights);
  float found = 0;
  device_get(sac->backend, &found, sac->log_temperature.weights, sizeof found);
  const float wanted = *recorded(temperature, TP_H5_SHAPE(1));
  expect_near(found, wanted, 1e-6);
}

static void fill_buffer(tp_sac *sac) {
  tp_backend *backend = sac->backend;
  int endings[BATCH];
  const float *ending = recorded("ending", TP_H5_SHAPE(BATCH));
  for (int i = 0; i < BATCH; i++) endings[i] = (int)ending[i];
  tp_sac_explore(sac, on_device(backend, "observation", TP_H5_SHAPE(BATCH, OBSERVATIONS)), true);
  backend->ops->upload(backend, sac->actions, recorded("action", TP_H5_SHAPE(BATCH, ACTIONS)),
                       sizeof(float[BATCH][ACTIONS]));
  tp_sac_store(
      sac, &(tp_vec_env){
               .outcome.reached = on_device(backend, "reached", TP_H5_SHAPE(BATCH, OBSERVATIONS)),
               .outcome.reward = on_device(backend, "reward", TP_H5_SHAPE(BATCH)),
               .outcome.ending = device_put(backend, endings, sizeof endings)});
}

static void replay_update(tp_sac *sac, size_t update) {
  tp_backend *backend = sac->backend;
  int picks[BATCH];
  const float *pick = recorded("picks", TP_H5_SHAPE(UPDATES, BATCH)) + update * BATCH;
  for (int i = 0; i < BATCH; i++) picks[i] = (int)pick[i];
  backend->ops->upload(backend, sac->picks, picks, sizeof picks);
  const float *noise = recorded("noise", TP_H5_SHAPE(UPDATES, 2, BATCH, ACTIONS));
  backend->ops->upload(backend, sac->noise, noise + update * 2 * BATCH * ACTIONS,
                       sizeof(float[2][BATCH][ACTIONS]));
  backend->ops->zero(backend, sac->sums, sizeof *sac->sums);
  tp_sac_learn(sac);

  tp_sac_sums sums;
  device_get(backend, &sums, sac->sums, sizeof sums);
  const float *losses = recorded("losses", TP_H5_SHAPE(UPDATES, 2)) + 2 * update;
  expect_near(sums.critic_loss, losses[0], TOLERANCE);
  expect_near(sums.actor_loss, losses[1], TOLERANCE);
}

static void updates_match(void **state) {
  tp_error error;
  tp_policy policy;
  const tp_policy_shape shape = {OBSERVATIONS, ACTIONS, {12, 10}};
  expect_ok(tp_policy_create(TP_POLICY_RL, shape, NULL, 0, &policy, &error));
  tp_sac_request request = {
      .policy = &policy, .settings = tp_sac_defaults(), .environments = BATCH};
  request.settings.batch = request.settings.buffer = BATCH;
  request.settings.learning_rate = request.settings.actor_learning_rate = 0.02F;
  request.settings.polyak = 0.1F;
  request.settings.discount = 0.9F;
  request.settings.temperature = 0.5F;
  tp_sac sac;
  expect_ok(tp_sac_open(*state, &request, &sac, &error));
  set_weights(&sac, "actor", policy.network, sac.actor.weights);
  set_weights(&sac, "critics", sac.critic_network, sac.critics.weights);
  set_weights(&sac, "targets", sac.critic_network, sac.critics.average);
  fill_buffer(&sac);

  replay_update(&sac, 0);
  expect_state(&sac, "once", "once_log_temperature");
  // Adam's first step shows only a gradient's sign; later ones show its size.
  for (int i = 1; i < UPDATES; i++) replay_update(&sac, i);
  expect_state(&sac, "last", "last_log_temperature");
  tp_sac_close(&sac);
  tp_policy_free(&policy);
}

static void pendulum_matches(void **state) {
  (void)state;
  enum { ANGLE, SPEED, ACTION, REWARD, WIDTH };
  const float *row = recorded("pendulum", TP_H5_SHAPE(TP_PENDULUM_STEPS + 1, WIDTH));
  double fastest = 0;
  for (int i = 0; i < TP_PENDULUM_STEPS; i++) {
    tp_pendulum pendulum = {row[ANGLE], row[SPEED]};
    row += WIDTH;
    const double reward = tp_pendulum_step(&pendulum, row[ACTION]);
    expect_near(reward, row[REWARD], 1e-4);  // the angle, of up to 80 rad, is read as a float
    expect_near(pendulum.angle, row[ANGLE], 1e-5);
    expect_near(pendulum.speed, row[SPEED], 1e-5);
    fastest = fmax(fastest, fabs(pendulum.speed));
  }
  expect_near(fastest, 8, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(updates_match),
                                     cmocka_unit_test(pendulum_matches)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
