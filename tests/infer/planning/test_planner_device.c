// A whole plan on the back end under test, which the CPU's own check must pass.
#include "infer/planning/planner.h"
#include "tests/support/device.h"
#include "tests/support/walls.h"

// Of a plan after the first, as the shim counts them.
enum { MOST_LAUNCHES = 25, MOST_WAITS = 3 };

static const tp_vec3 kGoal = {0.9F, 0.1F, 0.35F};

static const test_wall kWall = {.x = 0.8F,
                                .pitch = 0.005F,
                                .y = {-0.3F, 0.4F},
                                .z = {0.05F, 0.7F},
                                .holes = {{0.1F, 0.35F, 0.06F, 0.02F}}};

static tp_planner *open_planner(tp_backend *backend, const tp_model *model,
                                const tp_evidence *evidence) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_error error;
  tp_planner *planner = NULL;
  expect_ok(tp_planner_open(backend, robot, model, &TP_DEFAULT_PLANNER, &planner, &error));
  expect_ok(
      tp_planner_see(planner, evidence, &(tp_goal){.point = kGoal}, robot->arm.home, NULL, &error));
  return planner;
}

static void plan_to(tp_planner *planner, tp_vec3 goal, uint64_t seed, tp_plan *plan,
                    tp_plan_report *report) {
  const float *home = shared_robot(ROBOT_UR5)->arm.home;
  tp_error error;
  expect_ok(tp_planner_place(planner, &(tp_goal){.point = goal}, home, NULL, &error));
  expect_ok(tp_planner_plan(planner, &(tp_plan_request){.start = home, .seed = seed}, plan, report,
                            &error));
}

// The back end keeps its copy of the map from plan to plan, but not past a new view or scene.
static void expect_new_returns_to_count(tp_planner *planner, const tp_evidence *evidence,
                                        tp_plan *plan) {
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  tp_checker *checker = tp_planner_checker(planner);
  tp_vec3 midway = tp_tip_at(arm, plan->configs + plan->frame_count / 2 * arm->dof);
  tp_error error;
  expect_ok(tp_planner_add_view(planner, &(tp_cloud){&midway, .count = 1}, NULL, &error));
  assert_int_equal(tp_check_plan(checker, plan, &error), TP_UNSAFE);
  assert_string_equal(error.reason, "collision");
  expect_ok(tp_planner_see(planner, evidence, &(tp_goal){.point = kGoal}, arm->home, NULL, &error));
  expect_ok(tp_check_plan(checker, plan, &error));
}

static void a_plan_repeats_within_its_budget_and_agrees_with_the_cpu(void **state) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_error error;
  tp_model model;
  tp_backend *cpu = NULL;
  expect_ok(tp_model_load(NULL, &model, &error));
  expect_ok(tp_backend_open((tp_device){TP_CPU, .fp32 = true}, 1, &cpu, &error));
  tp_cloud cloud = wall_cloud(&kWall);
  const tp_evidence evidence = {.cloud = cloud};
  tp_planner *tested = open_planner(*state, &model, &evidence);
  tp_planner *reference = open_planner(cpu, &model, &evidence);

  tp_plan plans[3] = {0};
  tp_plan_report reports[3];
  plan_to(tested, kGoal, 5, &plans[0], &reports[0]);
  // What this one builds of the map must not change the next.
  plan_to(tested, tp_add(kGoal, tp_vec(-0.01F, 0.004F, 0)), 6, &plans[1], &reports[1]);
  const device_counts before = device_counts_since(NULL);
  plan_to(tested, kGoal, 5, &plans[1], &reports[1]);
  const device_counts warm = device_counts_since(&before);
  plan_to(reference, kGoal, 5, &plans[2], &reports[2]);

  assert_in_range(warm.launches, before.launches > 0, MOST_LAUNCHES);
  assert_in_range(warm.waits, before.waits > 0, MOST_WAITS);
  assert_int_equal(warm.allocations, 0);
  expect_between(reports[0].goal_error, 0, 0.001);
  expect_near(reports[0].sample_error, reports[2].sample_error, 1e-4);
  assert_int_equal(plans[0].frame_count, plans[1].frame_count);
  assert_memory_equal(plans[0].configs, plans[1].configs,
                      sizeof(float) * plans[0].frame_count * robot->arm.dof);
  expect_ok(tp_check_plan(tp_planner_checker(reference), &plans[1], &error));
  expect_near(plans[0].clearance, plans[1].clearance, 1e-4);

  assert_true(plans[1].frame_count > 32);  // or the host would sweep it
  expect_new_returns_to_count(tested, &evidence, &plans[1]);

  for (int i = 0; i < 3; i++) tp_plan_free(&plans[i]);
  tp_planner_close(tested);
  tp_planner_close(reference);
  tp_cloud_free(&cloud);
  tp_backend_close(cpu);
  tp_model_free(&model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_plan_repeats_within_its_budget_and_agrees_with_the_cpu)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
