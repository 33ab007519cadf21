#include "tests/support/diffusion.h"
#include "tests/support/scratch.h"
#include "train/diffusion/mining.h"
#include "train/diffusion/trainer.h"

enum { DEMOS = 60 };

typedef struct {
  tp_model model;
  tp_demos demos;
  tp_trainer *trainer;
} run;

static run prepare(const char *config) {
  run r = {0};
  tiny_model(config, &r.model);
  tiny_demos(&r.model.robot.arm, DEMOS, &r.demos);
  return r;
}

static void begin(tp_backend *backend, run *r, tp_trainer_settings settings) {
  tp_error error;
  expect_ok(tp_trainer_open(backend, &r->model, &r->demos, settings, &r->trainer, &error));
}

static tp_validation train_until(run *r, int step) {
  tp_error error;
  tp_loss loss;
  tp_validation validation;
  while (tp_trainer_steps_done(r->trainer) < step)
    expect_ok(tp_trainer_step(r->trainer, &loss, &error));
  expect_ok(tp_trainer_validate(r->trainer, &validation, &error));
  return validation;
}

static void end(run *r) {
  tp_trainer_close(r->trainer);
  tp_demos_free(&r->demos);
  tp_model_free(&r->model);
}

static void resume_part_way(tp_backend *backend, const char *config) {
  const tp_trainer_settings settings = {.steps = 20, .seed = 4};
  const char *path = scratch_path("run.checkpoint");
  tp_error error;
  run runs[] = {prepare(config), prepare(config), prepare(config)};
  for (int i = 0; i < 3; i++) {
    runs[i].demos.count = 6;  // each is sampled whenever estimates are renewed
    begin(backend, &runs[i], settings);
  }
  train_until(&runs[0], 20);
  train_until(&runs[1], 12);
  expect_ok(tp_trainer_save(runs[1].trainer, path, &error));
  expect_ok(tp_trainer_resume(runs[2].trainer, path, &error));
  assert_int_equal(tp_trainer_steps_done(runs[2].trainer), 12);
  train_until(&runs[2], 20);
  const size_t bytes = runs[0].model.denoiser->network.size * sizeof(float);
  assert_memory_equal(runs[0].model.weights, runs[2].model.weights, bytes);
  assert_memory_not_equal(runs[0].model.weights, runs[1].model.weights, bytes);
  for (int i = 0; i < 3; i++) end(&runs[i]);
}

// The second has local tokens, whose estimates were last renewed before the checkpoint.
static void a_resumed_run_equals_an_unbroken_one(void **state) {
  resume_part_way(*state, "compact");
  resume_part_way(*state, "deep");
}

static void resuming_refuses_any_other_run(void **state) {
  static const char *const words[] = {"other demonstrations", "other demonstrations",
                                      "another config",       "another number of steps",
                                      "another seed",         "other first weights"};
  const char *path = scratch_path("other.checkpoint");
  tp_error error;
  run r = prepare("full");
  begin(*state, &r, (tp_trainer_settings){.steps = 5});
  expect_ok(tp_trainer_save(r.trainer, path, &error));
  end(&r);
  for (int change = 0; change < 6; change++) {
    r = prepare("full");
    if (change == 0) r.demos.backbones[5000].y += 1e-6F;
    if (change == 1) r.demos.clouds[1].z += 1e-6F;
    if (change == 2) r.model.config.training.loss_weights[TP_LOSS_RIGID] = 0;
    if (change == 5) r.model.weights[3] = 0;
    begin(*state, &r, (tp_trainer_settings){.steps = 5 + (change == 3), .seed = change == 4});
    expect_failure(tp_trainer_resume(r.trainer, path, &error), TP_BAD_INPUT, words[change]);
    end(&r);
  }
}

static void training_teaches_unseen_goals(void **state) {
  enum { STEPS = 120 };
  run r = prepare("compact");
  r.model.config.training.validation_share = 0.2F;
  begin(*state, &r, (tp_trainer_settings){.steps = STEPS});
  const tp_validation before = train_until(&r, 0);
  const tp_validation after = train_until(&r, STEPS);
  assert_int_equal(after.scenes, DEMOS / 5);
  assert_int_equal(r.model.trained_steps, STEPS);
  expect_between(after.loss, 0, before.loss / 3);
  expect_between(after.tip_error, 0, before.tip_error / 3);
  end(&r);
}

static void a_loss_that_is_not_finite_stops_the_run(void **state) {
  run r = prepare("compact");
  r.model.weights[r.model.denoiser->network.size - TP_WAYPOINT_SIZE] = 1e30F;
  begin(*state, &r, (tp_trainer_settings){0});
  tp_error error;
  tp_loss loss;
  expect_failure(tp_trainer_step(r.trainer, &loss, &error), TP_BAD_INPUT, "step 1: the loss");
  end(&r);
}

static void held_out_scenes_are_never_trained_on(void **state) {
  (void)state;
  enum { SCENES = 7, ITEMS = 500 };
  run r = prepare("compact");
  const int size = r.demos.cloud_size;
  for (int n = SCENES; n < DEMOS; n++) {  // several demonstrations of each scene
    r.demos.goals[n] = r.demos.goals[n % SCENES];
    memcpy(r.demos.clouds + n * size, r.demos.clouds + n % SCENES * size, size * sizeof(tp_vec3));
  }
  tp_error error;
  tp_examples examples;
  expect_ok(tp_examples_split(&r.demos, 0.05F, &examples, &error));
  expect_between(examples.held_out, 8, 9);

  static tp_noise_level schedule[TP_MAX_TIMESTEPS];
  static tp_noise_level levels[ITEMS];
  static tp_excerpt excerpts[ITEMS];
  static float tokens[ITEMS * 5 * 3];
  tp_batch batch = {0, ITEMS, excerpts, levels, tokens, 0};
  r.model.config.training.batch = ITEMS;
  const tp_batch_request request = {&r.model.config, schedule, .threads = 1};
  tp_examples_draw(&examples, &request, &batch);
  double restarts = 0;
  double stops = 0;
  for (int i = 0; i < ITEMS; i++) {
    assert_int_not_equal(excerpts[i].trajectory % SCENES, examples.order[0] % SCENES);
    restarts += excerpts[i].first > 0;
    const tp_excerpt e = excerpts[i];
    if (e.last == TP_PATH_WAYPOINTS - 1) continue;
    stops++;
    const int row = e.trajectory * TP_PATH_WAYPOINTS + (int)e.last;
    const tp_vec3 tip = r.demos.backbones[row * TP_BACKBONE_POINTS + TP_DELTAS];
    assert_true(e.first < e.last);
    expect_near(tp_distance(e.goal, tip), 0, 0);
    expect_between(tp_distance(tip, r.demos.goals[e.trajectory]), 0,
                   r.model.config.training.stop_distance);
  }
  expect_between(stops / ITEMS, 0.02, r.model.config.training.stop_share);
  expect_near(restarts / ITEMS, r.model.config.training.restart_share, 0.07);
  tp_examples_free(&examples);
  end(&r);
}

// The cloud is one point, which lies 5 mm inside the last tip.
static void a_fault_is_the_miss_and_the_depth(void **state) {
  (void)state;
  run r = prepare("compact");
  const tp_arm *arm = &r.model.robot.arm;
  static tp_vec3 sample[TP_SAMPLE_POINTS];
  const tp_vec3 tip = sample[TP_SAMPLE_POINTS - 1] = tp_add(r.demos.goals[0], tp_vec(0.03F, 0, 0));
  for (int i = 0; i < r.demos.cloud_size; i++) r.demos.clouds[i] = tp_vec(NAN, NAN, NAN);
  r.demos.clouds[0] = tp_add(tip, tp_vec(0, 0, tp_tip_radius(arm) - 0.005F));
  tp_error error;
  float fault = NAN;
  expect_ok(tp_sample_fault(arm, &(tp_examples){.demos = &r.demos}, 0, sample, &fault, &error));
  expect_near(fault, 0.03 + 0.005 / TP_PATH_WAYPOINTS, 1e-6);
  end(&r);
}

// No sample comes near a goal that is 10 m away, as every fifth one is here.
static void mining_gives_the_failures_over_half_of_the_draws(void **state) {
  enum { ITEMS = 500 };
  run r = prepare("compact");
  for (int n = 0; n < DEMOS; n += 5) r.demos.goals[n].z += 10;
  tp_error error;
  tp_examples examples;
  expect_ok(tp_examples_split(&r.demos, 0, &examples, &error));
  expect_ok(tp_mine_examples(*state, &r.model, &examples, &error));

  static tp_noise_level schedule[TP_MAX_TIMESTEPS], levels[ITEMS];
  static tp_excerpt excerpts[ITEMS];
  static float tokens[ITEMS * 5 * 3];
  tp_batch batch = {0, ITEMS, excerpts, levels, tokens, 0};
  r.model.config.training.batch = ITEMS;
  tp_examples_draw(&examples, &(tp_batch_request){&r.model.config, schedule, .threads = 1}, &batch);
  double failures = 0;
  for (int i = 0; i < ITEMS; i++) failures += excerpts[i].trajectory % 5 == 0;
  expect_near(failures / ITEMS, 0.5 + 0.5 / 5, 0.06);
  tp_examples_free(&examples);
  end(&r);
}

static void demonstrations_have_unit_frames_and_straight_links(void **state) {
  (void)state;
  run r = prepare("compact");
  tp_error error;
  tp_examples examples;
  const tp_normaliser *normaliser = &r.model.normaliser;
  expect_ok(tp_examples_split(&r.demos, 0, &examples, &error));
  tp_examples_normaliser(&examples, &r.model.robot.arm, &r.model.normaliser);
  tp_loss_settings settings;
  tp_loss_settings_of(&r.model, &settings);
  expect_near(normaliser->deviation[0], 0.04 * settings.spacing, 1e-7);  // the column stands still

  double mean = 0;
  double square = 0;
  const int last = TP_WAYPOINT_SIZE - 2;
  for (int frame = 0; frame < DEMOS * TP_PATH_WAYPOINTS; frame++) {
    const float *p = (const float *)(r.demos.backbones + frame * TP_BACKBONE_POINTS);
    const double value =
        (p[last + 3] - p[last] - normaliser->mean[last]) / normaliser->deviation[last];
    mean += value / (DEMOS * TP_PATH_WAYPOINTS);
    square += value * value / (DEMOS * TP_PATH_WAYPOINTS);
    for (int i = 0; i < TP_STENCIL_VALUES; i++) {
      if (settings.straight[i] > 0)
        expect_near(p[i + 9] - 3 * p[i + 6] + 3 * p[i + 3] - p[i], 0, 1e-6);
    }
  }
  expect_near(mean, 0, 1e-4);
  expect_near(square, 1, 1e-4);
  tp_examples_free(&examples);
  end(&r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_resumed_run_equals_an_unbroken_one),
      cmocka_unit_test(resuming_refuses_any_other_run),
      cmocka_unit_test(training_teaches_unseen_goals),
      cmocka_unit_test(a_loss_that_is_not_finite_stops_the_run),
      cmocka_unit_test(held_out_scenes_are_never_trained_on),
      cmocka_unit_test(a_fault_is_the_miss_and_the_depth),
      cmocka_unit_test(mining_gives_the_failures_over_half_of_the_draws),
      cmocka_unit_test(demonstrations_have_unit_frames_and_straight_links),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
