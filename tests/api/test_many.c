// A batch against single plans, each of which is made by a context that has made no other.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/expect.h"
#include "threadplan/many.h"
#include "threadplan/plugin.h"
#include "threadplan/simulator.h"

enum { SCENES = 2, PROBLEMS = 7 };

#ifdef __SANITIZE_THREAD__
enum { MOST_THREADS = 1 };  // it cannot see OpenMP's barriers
#else
enum { MOST_THREADS = 3 };
#endif

static tp_simulator *simulators[SCENES];
static tp_briefing briefings[SCENES];
static tp_error error;

static int draw_scenes(void **state) {
  (void)state;
  for (int i = 0; i < SCENES; i++) {
    if (tp_simulator_open(NULL, &simulators[i], &error) ||
        tp_simulator_reset(simulators[i], "position", 5 + i, &error) ||
        tp_simulator_briefing(simulators[i], &briefings[i], &error))
      return 1;
  }
  return 0;
}

static int close_scenes(void **state) {
  (void)state;
  for (int i = 0; i < SCENES; i++) tp_simulator_close(simulators[i]);
  return 0;
}

static tp_context *open_in(const tp_cloud *cloud, int threads) {
  tp_settings settings = tp_default_settings();
  const char *device = getenv("THREAD_TEST_DEVICE");
  settings.device = device ? device : "cpu";
  settings.threads = threads;
  settings.timeout = 600;
  tp_context *context = NULL;
  assert_int_equal(tp_open(&settings, &context, &error), TP_OK);
  assert_int_equal(tp_set_cloud(context, cloud, &error), TP_OK);
  return context;
}

static void expect_same(const tp_answer *got, const tp_answer *alone) {
  assert_int_equal(got->status, alone->status);
  assert_int_equal(got->motion.frame_count, alone->motion.frame_count);
  if (alone->status != TP_OK) {
    assert_string_equal(got->error.message, alone->error.message);
    return;
  }
  assert_memory_equal(got->motion.configs, alone->motion.configs,
                      sizeof(float[12]) * alone->motion.frame_count);
  assert_true(got->motion.clearance == alone->motion.clearance);
  assert_true(got->motion.confidence == alone->motion.confidence);
}

static void each_answer_is_a_single_plans(void **state) {
  (void)state;
  const tp_request own = briefings[0].request, other = briefings[1].request;
  float turned[12];
  memcpy(turned, own.start, sizeof turned);
  turned[0] += 0.1F;
  const tp_cloud empty = {0};
  const tp_problem problems[PROBLEMS] = {
      {.request = own},
      {other, .cloud = &briefings[1].cloud},
      {.request = {.goal = {3, 0, 0.3F}}},
      {.request = {own.goal, .start = turned, .seed = 9}},
      {own, .cloud = &empty},
      {{other.goal, .start = turned, .seed = 4}, .cloud = &briefings[1].cloud},
      {.request = {.goal = {NAN, 0, 0}}}};
  const tp_status statuses[PROBLEMS] = {TP_OK,        TP_OK, TP_UNSAFE,   TP_OK,
                                        TP_BAD_INPUT, TP_OK, TP_BAD_INPUT};
  tp_answer alone[PROBLEMS] = {0}, answers[PROBLEMS];
  for (int i = 0; i < PROBLEMS; i++) {
    const tp_cloud *cloud = problems[i].cloud;
    tp_context *context = open_in(&briefings[0].cloud, 1);
    if (cloud) alone[i].status = tp_set_cloud(context, cloud, &alone[i].error);
    if (alone[i].status == TP_OK)
      alone[i].status =
          tp_plan_motion(context, &problems[i].request, &alone[i].motion, &alone[i].error);
    assert_int_equal(alone[i].status, statuses[i]);
    tp_close(context);
  }
  for (int threads = 1; threads <= MOST_THREADS; threads += 2) {
    tp_context *context = open_in(&briefings[0].cloud, threads);
    assert_int_equal(tp_plan_many(context, problems, PROBLEMS, answers, &error), TP_OK);
    for (int i = 0; i < PROBLEMS; i++) expect_same(&answers[i], &alone[i]);
    tp_answers_free(answers, PROBLEMS);
    // Its threads must not keep a map of the scene that was.
    assert_int_equal(tp_set_cloud(context, &briefings[1].cloud, &error), TP_OK);
    assert_int_equal(tp_plan_many(context, &(tp_problem){.request = other}, 1, answers, &error),
                     TP_OK);
    expect_same(answers, &alone[1]);
    tp_answers_free(answers, 1);
    tp_close(context);
  }
  tp_answers_free(alone, PROBLEMS);
}

static void a_plan_may_start_where_the_latest_ended(void **state) {
  (void)state;
  tp_context *context = open_in(&briefings[0].cloud, MOST_THREADS);
  tp_motion in;
  tp_answer out, alone = {0};
  assert_int_equal(tp_plan_motion(context, &briefings[0].request, &in, &error), TP_OK);
  const tp_problem back = {
      .request = {{0.6F, 0, 0.4F}, .start = in.configs + 12 * (in.frame_count - 1)}};
  assert_int_equal(tp_plan_many(context, &back, 1, &out, &error), TP_OK);
  assert_int_equal(tp_plan_motion(context, &back.request, &alone.motion, &error), TP_OK);
  expect_same(&out, &alone);
  tp_answers_free(&out, 1);
  tp_answers_free(&alone, 1);
  tp_motion_free(&in);
  tp_close(context);
}

static tp_status fail_later(void *calls, const tp_plugin_request *request, tp_seeds *seeds,
                            tp_error *fault) {
  (void)seeds;
  ++*(int *)calls;
  *fault = (tp_error){"device_failed", "the plug-in gave up"};
  return request->seed == 1 ? TP_DEVICE : TP_OK;
}

static void a_failure_that_is_no_refusal_empties_every_answer(void **state) {
  (void)state;
  tp_context *context = open_in(&briefings[0].cloud, MOST_THREADS);
  int calls = 0;
  assert_int_equal(tp_set_plugin(context, &(tp_plugin){&calls, .seed = fail_later}, &error), TP_OK);
  const tp_vec3 goal = {0.6F, 0, 0.4F};
  const tp_problem problems[] = {{.request = {.goal = goal}}, {.request = {goal, .seed = 1}}};
  tp_answer answers[2];
  assert_int_not_equal(tp_plan_many(context, problems, 2, answers, &error), TP_OK);
  assert_true(calls >= 2 && strstr(error.message, "gave up"));
  for (int i = 0; i < 2; i++) assert_true(answers[i].status != TP_OK && !answers[i].motion.configs);
  assert_int_equal(tp_plan_many(context, NULL, 0, NULL, &error), TP_OK);
  assert_int_equal(tp_plan_many(context, NULL, -1, NULL, &error), TP_BAD_INPUT);
  tp_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_answer_is_a_single_plans),
      cmocka_unit_test(a_plan_may_start_where_the_latest_ended),
      cmocka_unit_test(a_failure_that_is_no_refusal_empties_every_answer),
  };
  return cmocka_run_group_tests(tests, draw_scenes, close_scenes);
}
