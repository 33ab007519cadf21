// The expert, judged by the exact shapes.
#include <string.h>

#include "core/records/plan.h"
#include "core/robot/kinematics.h"
#include "envs/sim/score.h"
#include "infer/check/limits.h"
#include "tests/support/robots.h"
#include "train/data/demonstrate.h"
#include "train/data/expert.h"

// Returns where the arm ends.
static tp_pose expect_solved(const tp_robot *robot, const tp_scene *scene, uint64_t seed,
                             float *end) {
  tp_error error;
  tp_plan plan = {0};
  expect_ok(tp_expert_plan(robot, scene, seed, &plan, &error));
  expect_ok(tp_check_motion_limits(robot, plan.configs, plan.frame_count, &error));
  assert_memory_equal(plan.configs, scene->start, robot->arm.dof * sizeof(float));
  const tp_score score = tp_score_motion(scene, &robot->arm, plan.configs, plan.frame_count);
  assert_false(score.collision);
  expect_between(score.clearance, 0.003, 1);
  expect_between(score.tip_distance, 0, 0.002);
  memcpy(end, tp_plan_end(&plan, robot->arm.dof), robot->arm.dof * sizeof(float));
  tp_plan_free(&plan);
  tp_pose pose;
  tp_pose_arm(&robot->arm, end, &pose);
  return pose;
}

static void every_hard_family_is_solved(void **state) {
  (void)state;
  const tp_family families[] = {TP_FAMILY_HOOK, TP_FAMILY_TWO_WALLS, TP_FAMILY_POSTS,
                                TP_FAMILY_VARIED};
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_error error;
  for (int seed = 0; seed < 12; seed++) {
    tp_scene scene;
    float end[TP_MAX_DOF];
    expect_ok(tp_scene_sample(families[seed % 4], seed, &robot->arm, &scene, &error));
    expect_solved(robot, &scene, seed, end);
  }
}

static tp_scene two_holes(const tp_robot *robot, float apart, tp_vec3 goal) {
  tp_scene scene = {
      .wall_count = 1,
      .goal = goal,
      .walls = {{0.8F,
                 0,
                 0.02F,
                 DEFAULT_WALL,
                 2,
                 {{-apart / 2, 0.38F, 0.07F, 0, 0}, {apart / 2, 0.38F, 0.07F, 0, 0}}}}};
  memcpy(scene.start, robot->arm.home, sizeof scene.start);
  return scene;
}

static void both_routes_are_kept(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const tp_scene scene = two_holes(robot, 0.1F, tp_vec(0.93F, 0, 0.38F));
  int left = 0;
  for (int seed = 0; seed < 12; seed++) {
    float end[TP_MAX_DOF];
    left += expect_solved(robot, &scene, seed, end).bases[1].origin.y > 0;
  }
  expect_between(left, 2, 10);
}

static void the_arm_leaves_one_hole_for_another(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_TOOLED);
  tp_scene scene = two_holes(robot, 0.4F, tp_vec(0.92F, 0.2F, 0.38F));
  float end[TP_MAX_DOF];
  expect_solved(robot, &scene, 0, end);
  memcpy(scene.start, end, sizeof end);
  scene.goal.y = -0.2F;
  scene.direction = tp_unit(tp_vec(1, 0, 0.5F));
  expect_near_point(expect_solved(robot, &scene, 0, end).bases[2].z, scene.direction, 0.035);
}

static void a_sealed_goal_is_given_up(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_scene scene = two_holes(robot, 0.1F, tp_vec(0.9F, 0, 0.38F));
  scene.walls[0].hole_count = 0;
  tp_error error;
  tp_plan plan = {0};
  expect_failure(tp_expert_plan(robot, &scene, 0, &plan, &error), TP_UNSAFE, "as wide as the tip");
}

static void a_witness_makes_a_clear_plan_within_the_limits(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_error error;
  tp_scene scene;
  tp_witness witness;
  tp_plan plan = {0};
  expect_ok(tp_scene_witness(TP_FAMILY_GROWN_TIGHT, 3, &robot->arm, &scene, &witness, &error));
  expect_ok(tp_witness_plan(robot, &scene, &witness, &plan, &error));
  expect_ok(tp_check_motion_limits(robot, plan.configs, plan.frame_count, &error));
  assert_memory_equal(plan.configs, scene.start, robot->arm.dof * sizeof(float));
  const tp_score score = tp_score_motion(&scene, &robot->arm, plan.configs, plan.frame_count);
  expect_between(score.clearance, 0.005, 0.045);
  expect_between(score.tip_distance, 0, 0.001);
  tp_plan_free(&plan);
}

static tp_demos demonstrate(int count, tp_demonstration_settings settings) {
  settings.robot = shared_robot(ROBOT_UR5);
  settings.families = (tp_family[]){TP_FAMILY_POSITION};
  settings.family_count = settings.threads = 1;
  tp_demos demos = {.count = count, .cloud_size = 256};
  tp_error error;
  expect_ok(tp_demonstrate(&settings, &demos, &(int){0}, &error));
  return demos;
}

// The wall of `position` fills x from 0.8 to 0.82.
static void only_clouds_from_cad_show_a_walls_back(void **state) {
  (void)state;
  for (int cad = 0; cad <= 1; cad++) {
    tp_demos demos = demonstrate(3, (tp_demonstration_settings){.cad_share = (float)cad});
    const tp_box back = {{0.819F, -1, 0.7F}, {0.821F, 1, 1}};
    assert_int_equal(tp_count_within(&back, demos.clouds, demos.count * demos.cloud_size) > 0, cad);
    tp_demos_free(&demos);
  }
}

static void spread_goals_lie_at_many_depths_past_the_face(void **state) {
  (void)state;
  tp_demos demos = demonstrate(6, (tp_demonstration_settings){.depth_spread = 0.12F});
  const tp_box goals = tp_box_around(demos.goals, demos.count);
  expect_between(goals.low.x, 0.81, 0.89);
  expect_between(goals.high.x, 0.91, 1.02);
  for (int i = 0; i < demos.count; i++) {
    const int last = (i + 1) * TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS - 1;
    expect_near_point(demos.backbones[last], demos.goals[i], 0.002);
  }
  tp_demos_free(&demos);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_hard_family_is_solved),
      cmocka_unit_test(both_routes_are_kept),
      cmocka_unit_test(the_arm_leaves_one_hole_for_another),
      cmocka_unit_test(a_sealed_goal_is_given_up),
      cmocka_unit_test(a_witness_makes_a_clear_plan_within_the_limits),
      cmocka_unit_test(only_clouds_from_cad_show_a_walls_back),
      cmocka_unit_test(spread_goals_lie_at_many_depths_past_the_face),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
