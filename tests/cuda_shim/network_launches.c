// A small network's work stays joined in a few kernels. An operation that could no longer be part
// of a chain would still be right, so no other test would notice.
#include "infer/diffusion/sampler.h"
#include "tests/support/diffusion.h"
#include "train/diffusion/trainer.h"
#include "train/rl/sac.h"

static void expect_launches(tp_backend *backend, const device_counts *before, long most) {
  tp_error error;
  expect_ok(backend->ops->finish(backend, &error));
  const device_counts counts = device_counts_since(before);
  assert_in_range(counts.launches, 1, most);
  assert_int_equal(counts.allocations, 0);
}

static void a_draw_of_two_steps(void **state) {
  tp_error error;
  tp_model model;
  tp_sampler *sampler = NULL;
  expect_ok(tp_model_load("compact", &model, &error));
  expect_ok(tp_sampler_open(*state, &model, 2, &sampler, &error));
  const tp_vec3 start[TP_BACKBONE_POINTS] = {0};
  const long most[] = {9, 1};  // the second is a graph
  for (int i = 0; i < 2; i++) {
    const device_counts before = device_counts_since(NULL);
    tp_sampler_draw(sampler, &(tp_sample_request){.candidates = 2, .steps = 2, .start = start});
    expect_launches(*state, &before, most[i]);
  }
  tp_sampler_close(sampler);
  tp_model_free(&model);
}

static void a_training_step(void **state) {
  tp_error error;
  tp_model model;
  tp_demos demos;
  tp_trainer *trainer = NULL;
  tp_loss loss;
  expect_ok(tp_model_load("compact", &model, &error));
  model.config.training.batch = 2;
  tiny_demos(&model.robot.arm, 4, &demos);
  expect_ok(tp_trainer_open(*state, &model, &demos, (tp_trainer_settings){0}, &trainer, &error));
  const device_counts before = device_counts_since(NULL);
  expect_ok(tp_trainer_step(trainer, &loss, &error));
  expect_launches(*state, &before, 15);
  tp_trainer_close(trainer);
  tp_demos_free(&demos);
  tp_model_free(&model);
}

static void an_update_of_sac(void **state) {
  tp_error error;
  tp_policy policy;
  const tp_policy_shape shape = {28, 3, {64, 64}};
  expect_ok(tp_policy_create(TP_POLICY_RL, shape, NULL, 0, &policy, &error));
  tp_sac_request request = {.policy = &policy, .settings = tp_sac_defaults(), .environments = 1};
  request.settings.batch = request.settings.buffer = 8;
  tp_sac sac;
  expect_ok(tp_sac_open(*state, &request, &sac, &error));
  sac.stored = 8;
  const long most[] = {8, 2};  // the draws, and then a graph
  for (int i = 0; i < 2; i++) {
    const device_counts before = device_counts_since(NULL);
    tp_sac_update(&sac);
    expect_launches(*state, &before, most[i]);
  }
  tp_sac_close(&sac);
  tp_policy_free(&policy);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_draw_of_two_steps),
      cmocka_unit_test(a_training_step),
      cmocka_unit_test(an_update_of_sac),
  };
  return cmocka_run_group_tests(tests, device_open_rounding, device_close);
}
