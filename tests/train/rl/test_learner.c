// What the learner learns, on episodes of one step whose answers are known.
#include "tests/support/device.h"
#include "train/rl/learner.h"

enum { COUNT = 16, ACTOR_LOSS = 6, TEMPERATURE = 7, ENTROPY = 8, OWN = 9 };

// The observation is 10 + 4 cue, and the reward 1 - steepness (action - cue / 2)^2.
typedef struct {
  tp_backend *backend;
  float steepness;
  tp_ending ending;
  tp_random random;
  float cues[COUNT];
  float *observation, *reward;
} guessing;

static void set_cues(guessing *game) {
  float observations[COUNT];
  for (int i = 0; i < COUNT; i++) {
    game->cues[i] = tp_random_uniform(&game->random, -1, 1);
    observations[i] = 10 + 4 * game->cues[i];
  }
  game->backend->ops->upload(game->backend, game->observation, observations, sizeof observations);
}

static tp_status guess(void *self, const float *actions, tp_episode_sums *ended, tp_error *error) {
  (void)error;
  guessing *game = self;
  float values[COUNT];
  device_get(game->backend, values, actions, sizeof values);
  for (int i = 0; i < COUNT; i++) {
    expect_between(values[i], -1, 1);
    values[i] = 1 - game->steepness * powf(values[i] - game->cues[i] / 2, 2);
    ended->reward += values[i];
  }
  ended->episodes += COUNT;
  game->backend->ops->upload(game->backend, game->reward, values, sizeof values);
  set_cues(game);
  return TP_OK;
}

static void report(void *self, double values[TP_MAX_OWN_COLUMNS]) {
  values[0] = ((const guessing *)self)->steepness;
}

static tp_vec_env environments_of(guessing *game) {
  int endings[COUNT];
  for (int i = 0; i < COUNT; i++) endings[i] = (int)game->ending;
  game->observation = device_put(game->backend, NULL, sizeof game->cues);
  game->reward = device_put(game->backend, NULL, sizeof game->cues);
  set_cues(game);
  return (tp_vec_env){.self = game,
                      .count = COUNT,
                      .observations = 1,
                      .actions = 1,
                      .outcome.observation = game->observation,
                      .outcome.reached = game->observation,
                      .outcome.reward = game->reward,
                      .outcome.ending = device_put(game->backend, endings, sizeof endings),
                      .step = guess,
                      .log = {"steepness", game, report}};
}

static tp_learning_settings quick_settings(void) {
  tp_learning_settings settings = tp_learning_defaults();
  settings.steps = 300 * COUNT;
  settings.warm_up = 4 * COUNT;
  settings.sac.batch = 32;
  settings.sac.learning_rate = settings.sac.actor_learning_rate = 0.01F;
  settings.sac.temperature = 1e-4F;
  return settings;
}

typedef struct {
  tp_status status;
  tp_advance last;
  float before[3], after[3];  // the deterministic actions for the cues -0.8, 0 and 0.8
} outcome;

static void ask(tp_backend *backend, const tp_policy *policy, float actions[3]) {
  tp_error error;
  tp_actor actor;
  const float observations[3] = {6.8F, 10, 13.2F};
  float *answers = device_put(backend, NULL, sizeof observations);
  expect_ok(tp_actor_open(backend, policy, 3, &actor, &error));
  tp_actor_act(&actor, device_put(backend, observations, sizeof observations), 3, answers);
  device_get(backend, actions, answers, sizeof observations);
  tp_actor_close(&actor);
}

static outcome learn(guessing game, tp_learning_settings settings) {
  tp_error error;
  tp_policy policy;
  outcome result = {0};
  expect_ok(
      tp_policy_create(TP_POLICY_RL, (tp_policy_shape){1, 1, {16}}, NULL, 0, &policy, &error));
  policy.mean[0] = 10;
  policy.deviation[0] = 4;
  ask(game.backend, &policy, result.before);
  const tp_vec_env environments = environments_of(&game);
  tp_learner *learner = NULL;
  expect_ok(tp_learner_open(game.backend, &policy, &environments, &settings, &learner, &error));
  const tp_job job = tp_learner_job(learner);
  while (result.status == TP_OK && job.steps_done(job.self) < job.steps) {
    result.status = job.advance(job.self, &result.last, &error);
  }
  expect_ok(tp_learner_update_policy(learner, &error));
  ask(game.backend, &policy, result.after);
  tp_learner_close(learner);
  tp_policy_free(&policy);
  device_clear(game.backend);
  return result;
}

// The emulated GPU would take minutes under the sanitizers. test_against_sb3.c checks its updates.
static void skip_on_the_shim(void) {
  if (device_counts_since(NULL).launches > 0) skip();
}

// With hardly any temperature, the actor's loss is minus the critics' value.
static void only_a_time_limit_bootstraps(void **state) {
  skip_on_the_shim();
  tp_learning_settings settings = quick_settings();
  settings.sac.discount = 0.5F;
  settings.sac.polyak = 0.1F;
  const outcome ended = learn((guessing){*state, .ending = TP_TERMINATED}, settings);
  const outcome cut = learn((guessing){*state, .ending = TP_TRUNCATED}, settings);
  expect_near(-ended.last.values[ACTOR_LOSS], 1, 0.05);
  expect_near(-cut.last.values[ACTOR_LOSS], 2, 0.05);
}

static void learns_the_best_action_at_the_target_entropy(void **state) {
  skip_on_the_shim();
  tp_learning_settings settings = quick_settings();
  settings.updates = 3;
  settings.sac.temperature = 0.1F;
  settings.sac.averaging = 0.98F;
  const outcome result = learn((guessing){*state, 4, .ending = TP_TERMINATED}, settings);
  for (int i = 0; i < 3; i++) expect_near(result.after[i], 0.4 * (i - 1), 0.1);
  expect_near(result.last.values[ENTROPY], -1, 0.4);
  expect_near(result.last.values[OWN], 4, 0);
}

static void a_strong_anchor_outweighs_the_reward(void **state) {
  tp_learning_settings settings = quick_settings();
  settings.sac.anchoring = 100;
  const outcome result = learn((guessing){*state, 1, .ending = TP_TERMINATED}, settings);
  for (int i = 0; i < 3; i++) expect_near(result.after[i], result.before[i], 0.05);
  expect_between(fabs(result.before[2] - 0.4), 0.1, 2);  // from the best action
}

static void the_critics_warm_up_alone(void **state) {
  tp_learning_settings settings = quick_settings();
  settings.steps = 20 * COUNT;
  settings.policy_warms_up = true;
  settings.sac.critic_warm_up = 16;
  const guessing game = {*state, 1, .ending = TP_TERMINATED};
  outcome result = learn(game, settings);
  assert_memory_equal(result.before, result.after, sizeof result.after);
  assert_true(isnan(result.last.values[ACTOR_LOSS]));
  expect_near(result.last.values[TEMPERATURE], 1e-4, 1e-9);
  settings.sac.critic_warm_up = 15;
  result = learn(game, settings);
  assert_memory_not_equal(result.before, result.after, sizeof result.after);
}

static void divergence_is_reported(void **state) {
  const outcome result =
      learn((guessing){*state, 1e30F, .ending = TP_TERMINATED}, quick_settings());
  assert_int_equal(result.status, TP_BAD_INPUT);
}

static void a_policy_for_another_task_is_refused(void **state) {
  tp_error error;
  tp_policy policy;
  expect_ok(tp_policy_create(TP_POLICY_RL, (tp_policy_shape){2, 1, {4}}, NULL, 0, &policy, &error));
  guessing game = {.backend = *state};
  const tp_vec_env environments = environments_of(&game);
  const tp_learning_settings settings = quick_settings();
  tp_learner *learner = NULL;
  expect_failure(tp_learner_open(*state, &policy, &environments, &settings, &learner, &error),
                 TP_BAD_INPUT, "has 2 observations");
  tp_learner_close(learner);
  tp_policy_free(&policy);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_a_time_limit_bootstraps),
                                     cmocka_unit_test(learns_the_best_action_at_the_target_entropy),
                                     cmocka_unit_test(a_strong_anchor_outweighs_the_reward),
                                     cmocka_unit_test(the_critics_warm_up_alone),
                                     cmocka_unit_test(divergence_is_reported),
                                     cmocka_unit_test(a_policy_for_another_task_is_refused)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
