#include <string.h>

#include "envs/sim/mujoco_model.h"
#include "envs/sim/sim.h"
#include "tests/support/robots.h"

enum { TIP = TP_BACKBONE_POINTS - 1 };

static const tp_sim_hidden nominal = {1, .gains = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}};

typedef struct {
  const tp_arm *arm;
  tp_sim *sim;
  tp_driver driver;
  tp_state truth;
} rig;

static tp_scene at_home(const tp_robot *robot) {
  tp_scene scene = {0};
  memcpy(scene.start, robot->arm.home, sizeof scene.start);
  return scene;
}

static rig open_rig(const tp_robot *robot, const tp_scene *scene, const tp_sim_hidden *hidden) {
  tp_error error;
  rig made = {.arm = &robot->arm};
  expect_ok(tp_sim_open_with(robot, scene, hidden, 1, &made.sim, &error));
  made.driver = tp_sim_driver(made.sim);
  tp_sim_truth(made.sim, &made.truth);
  return made;
}

static tp_command command_of(const tp_arm *arm, const float *config) {
  tp_command command = {0};
  memcpy(command.joints, config, sizeof(float) * arm->joint_count);
  memcpy(command.soft, config + arm->joint_count, sizeof(float) * 3 * arm->segment_count);
  return command;
}

static void hold(rig *test, const float *config, int steps) {
  tp_error error;
  const tp_command command = command_of(test->arm, config);
  for (int i = 0; i < steps; i++) expect_ok(test->driver.send(test->driver.self, &command, &error));
  tp_sim_truth(test->sim, &test->truth);
}

static rig open_weightless(const tp_robot *robot, const tp_sim_hidden *hidden) {
  const tp_scene scene = at_home(robot);
  rig made = open_rig(robot, &scene, hidden);
  tp_sim_physics(made.sim)->model->opt.gravity[2] = 0;
  hold(&made, scene.start, 30);
  return made;
}

static tp_vec3 ideal_point(const tp_arm *arm, const float *config, int point) {
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  return tp_pose_point(arm, &pose, tp_backbone_place(arm, point));
}

// The spine's straight spans cut the sharpest arc by this much.
static double span_sagitta(const tp_arm *arm) {
  double most = 0;
  for (const tp_segment *s = arm->segments; s < arm->segments + arm->segment_count; s++) {
    const double span = s->length * (1 + s->max_strain) / TP_SEGMENT_SPANS;
    most = fmax(most, s->max_curvature * span * span / 8);
  }
  return most;
}

static void without_gravity_the_arm_is_the_arc_model(void **state) {
  (void)state;
  tp_random random = {8};
  for (int which = 0; which < ROBOT_COUNT; which++) {
    rig test = open_weightless(shared_robot(which), &nominal);
    const double between = 1.5 * span_sagitta(test.arm);
    for (int trial = 0; trial < 5; trial++) {
      float config[TP_MAX_DOF];
      random_config(test.arm, &random, config);
      for (int j = 0; j < test.arm->joint_count; j++) config[j] = test.arm->home[j] + 0.05F;
      hold(&test, config, 40);
      for (int k = 0; k <= TIP; k++) {
        expect_near_point(test.truth.backbone[k], ideal_point(test.arm, config, k),
                          k == TIP ? 1e-5 : between);
      }
    }
    tp_sim_close(test.sim);
  }
}

static float sag(const tp_robot *robot, const tp_scene *scene, float stiffness) {
  tp_sim_hidden hidden = nominal;
  hidden.stiffness = stiffness;
  const rig test = open_rig(robot, scene, &hidden);
  tp_sim_close(test.sim);
  return ideal_point(&robot->arm, scene->start, TIP).z - test.truth.backbone[TIP].z;
}

static void the_sag_is_a_cantilevers(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const double beam = 0.4 * 9.81 * pow(0.3, 4) / (8 * 0.12);
  tp_scene scene = at_home(robot);
  for (int roll = 0; roll < 3; roll++) {
    scene.start[5] = 0.7F * (float)roll;
    expect_near(sag(robot, &scene, 1), beam, 0.01 * beam);
    expect_near(sag(robot, &scene, 0.8F), beam / 0.8, 0.015 * beam / 0.8);
    expect_near(sag(robot, &scene, 10), beam / 10, 0.01 * beam / 10);
  }
}

// By virtual work, for a level arc that bends but does not twist. At an angle t before the tip,
// the weight's bending moment is w R^2 (1 - cos t), and a unit load's is R sin t.
static void a_bent_arm_sags_without_twisting(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const double curvature = 6;
  const double beam = 0.4 * 9.81 * pow(1 - cos(0.3 * curvature), 2) / 2 / pow(curvature, 4) / 1.2;
  tp_scene scene = at_home(robot);
  for (int roll = 0; roll < 4; roll++) {
    scene.start[5] = (float)roll * TP_PI / 4;
    tp_pose pose;
    tp_pose_arm(&robot->arm, scene.start, &pose);
    scene.start[6] = scene.start[9] = (float)curvature * pose.bases[0].x.y;
    scene.start[7] = scene.start[10] = (float)curvature * pose.bases[0].y.y;
    expect_near(sag(robot, &scene, 10), beam, 0.03 * beam);
  }
}

// The area above a step response is the sum of the time constants: the lag's and the damping's.
static void the_soft_arm_lags_its_command(void **state) {
  (void)state;
  rig test = open_weightless(shared_robot(ROBOT_UR5), &nominal);
  float config[TP_MAX_DOF];
  memcpy(config, test.arm->home, sizeof config);
  config[9] = 1;
  const tp_vec3 end = ideal_point(test.arm, config, TIP);
  const float whole = tp_distance(test.truth.backbone[TIP], end);
  double area = TP_CONTROL_PERIOD / 2;
  for (int step = 0; step < 40; step++) {
    hold(&test, config, 1);
    area += TP_CONTROL_PERIOD * tp_distance(test.truth.backbone[TIP], end) / whole;
  }
  expect_near(area, 0.1 + 0.05, 0.006);
  tp_sim_close(test.sim);
}

static void soft_commands_are_clipped_then_scaled(void **state) {
  (void)state;
  const tp_sim_hidden hidden = {1.2F, .gains = {0.9F, 1.1F, 0.95F, 1.05F, 1, 1.1F}};
  rig test = open_weightless(shared_robot(ROBOT_UR5), &hidden);
  float sent[TP_MAX_DOF] = {[6] = 30, -40, 0.4F, 2, 1, -0.3F};
  float reached[TP_MAX_DOF] = {[6] = 8.4F * 0.9F, -11.2F * 1.1F, 0.15F * 0.95F, 2.1F, 1, -0.165F};
  for (int j = 0; j < 6; j++) sent[j] = reached[j] = test.arm->home[j];
  hold(&test, sent, 40);
  expect_near_point(test.truth.backbone[TIP], ideal_point(test.arm, reached, TIP), 1e-5);
  tp_sim_close(test.sim);
}

static void hidden_values_fill_their_ranges(void **state) {
  (void)state;
  float low[2] = {1, 1}, high[2] = {1, 1};
  for (int seed = 0; seed < 500; seed++) {
    const tp_sim_hidden hidden = tp_sim_draw_hidden(seed);
    const float values[2] = {hidden.stiffness, hidden.gains[seed % 6]};
    for (int i = 0; i < 2; i++) {
      low[i] = tp_min(low[i], values[i]);
      high[i] = tp_max(high[i], values[i]);
    }
  }
  expect_near(low[0], 0.805, 0.005);
  expect_near(high[0], 1.195, 0.005);
  expect_near(low[1], 0.903, 0.003);
  expect_near(high[1], 1.097, 0.003);
}

// Every joint swings between its full speeds at its full acceleration.
static void the_flange_tracks_at_the_limits(void **state) {
  (void)state;
  for (int which = 0; which < ROBOT_COUNT; which++) {
    tp_scene scene = at_home(shared_robot(which));
    rig test = open_rig(shared_robot(which), &scene, &nominal);
    const tp_arm *arm = test.arm;
    int flange = TIP;
    while (tp_backbone_place(arm, flange).piece >= tp_rigid_pieces(arm)) flange--;
    for (int step = 1; step <= 200; step++) {
      const int rise = abs((step + 15) % 20 - 10) - 5;
      for (int j = 0; j < arm->joint_count; j++) {
        const double velocity = rise * TP_CONTROL_PERIOD * arm->max_acceleration[j];
        scene.start[j] += (float)(velocity * TP_CONTROL_PERIOD) * (j % 2 ? -1.0F : 1.0F);
      }
      hold(&test, scene.start, 1);
      expect_near_point(test.truth.backbone[flange], ideal_point(arm, scene.start, flange), 2e-4);
    }
    tp_sim_close(test.sim);
  }
}

static void wild_joint_commands_are_limited(void **state) {
  (void)state;
  tp_scene scene = at_home(shared_robot(ROBOT_UR5));
  rig test = open_rig(shared_robot(ROBOT_UR5), &scene, &nominal);
  scene.start[0] += 1;
  scene.start[5] = -1e6F;
  float speed = 0, top_speed = 0;
  for (int step = 0; step < 150; step++) {
    const float before = test.truth.joints[5];
    hold(&test, scene.start, 1);
    const float now = (before - test.truth.joints[5]) / (float)TP_CONTROL_PERIOD;
    expect_near((now - speed) / TP_CONTROL_PERIOD, 0, 4.05);
    speed = now;
    top_speed = tp_max(top_speed, speed);
    expect_between(test.truth.joints[0], -1, scene.start[0] + 1e-4);
    expect_between(test.truth.joints[5], -2 * TP_PI - 1e-4, 0);
  }
  expect_near(top_speed, 1, 0.005);
  expect_near(test.truth.joints[0], scene.start[0], 1e-5);
  expect_near(test.truth.joints[5], -2 * TP_PI, 1e-5);
  tp_sim_close(test.sim);
}

static void only_the_soft_points_are_noisy(void **state) {
  (void)state;
  const tp_scene scene = at_home(shared_robot(ROBOT_UR5));
  rig test = open_rig(shared_robot(ROBOT_UR5), &scene, &nominal);
  tp_error error;
  double squares = 0;
  for (int step = 1; step <= 300; step++) {
    hold(&test, scene.start, 1);
    tp_state sensed;
    expect_ok(test.driver.read(test.driver.self, &sensed, &error));
    expect_near(sensed.time, step * 0.05, 1e-9);
    assert_memory_equal(sensed.joints, test.truth.joints, sizeof sensed.joints);
    assert_memory_equal(sensed.backbone, test.truth.backbone, 53 * sizeof(tp_vec3));
    for (int k = 53; k <= TIP; k++) {
      squares += pow(tp_distance(sensed.backbone[k], test.truth.backbone[k]), 2);
    }
  }
  expect_near(sqrt(squares / (300 * 11 * 3)), 0.0005, 1e-5);
  const tp_score score = tp_sim_score(test.sim);
  assert_false(score.collision || score.diverged);
  expect_near(score.smoothness, 0, 1e-8);
  tp_sim_close(test.sim);
}

// The flange is sent to x = 0.75, which would put the tip 0.25 m behind the wall's face.
static rig push_at(const tp_hole *hole, float distance, int steps) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_scene scene = at_home(robot);
  scene.wall_count = 1;
  scene.walls[0] = (tp_wall){
      distance, 0, 0.02F, DEFAULT_WALL, hole != NULL, .holes = {hole ? *hole : (tp_hole){0}}};
  rig test = open_rig(robot, &scene, &nominal);
  const float end[6] = {-0.2F, -0.9F, 0.9F, 0, 1.37F, 0};
  for (int step = 1; step <= steps + 20; step++) {
    for (int j = 0; j < 6; j++) {
      const float home = robot->arm.home[j];
      scene.start[j] = home + (end[j] - home) * tp_min(1, (float)step / (float)steps);
    }
    hold(&test, scene.start, 1);
  }
  return test;
}

static void a_wall_stops_the_soft_arm_and_a_hole_does_not(void **state) {
  (void)state;
  rig test = push_at(&(tp_hole){-0.03F, 0.35F, 0.14F, 0, 0}, 0.8F, 40);
  expect_between(test.truth.backbone[TIP].x, 1, 1.1);
  assert_false(tp_sim_score(test.sim).collision);
  tp_sim_close(test.sim);
  test = push_at(NULL, 0.9F, 60);
  for (int k = 0; k <= TIP; k++) expect_between(test.truth.backbone[k].x, -1, 0.9 - 0.017);
  const tp_score score = tp_sim_score(test.sim);
  assert_true(score.collision && !score.backbone_in_wall && !score.diverged);
  tp_sim_close(test.sim);
}

// The soft arm goes through the slot, and the wrist, 80 mm wide, does not.
static void a_wall_stalls_the_rigid_arm(void **state) {
  (void)state;
  const rig test = push_at(&(tp_hole){-0.03F, 0.37F, 0, 0.3F, 0.1F}, 0.66F, 60);
  const tp_score score = tp_sim_score(test.sim);
  assert_true(score.collision && !score.diverged);
  expect_between(score.clearance, -0.004, 0);
  expect_between(test.truth.joints[1], -2, -0.95);
  tp_sim_close(test.sim);
}

static void the_floor_holds_the_arm_up(void **state) {
  (void)state;
  tp_scene scene = at_home(shared_robot(ROBOT_UR5));
  rig test = open_rig(shared_robot(ROBOT_UR5), &scene, &nominal);
  scene.start[1] = 0;
  hold(&test, scene.start, 60);
  for (int k = 2; k <= TIP; k++) expect_between(test.truth.backbone[k].z, 0.016, 1);
  assert_true(tp_sim_score(test.sim).collision);
  tp_sim_close(test.sim);
}

static void divergence_fails_the_episode(void **state) {
  (void)state;
  const double upsets[2] = {NAN, 1e12};
  for (int i = 0; i < 2; i++) {
    tp_scene scene = at_home(shared_robot(ROBOT_UR5));
    scene.goal = tp_vec(0.63F, 0, 0.35F);
    rig test = open_rig(shared_robot(ROBOT_UR5), &scene, &nominal);
    tp_error error;
    tp_command command = command_of(test.arm, scene.start);
    command.soft[5] = NAN;
    expect_failure(test.driver.send(test.sim, &command, &error), TP_DEVICE, "not finite");
    command.soft[5] = 0;
    assert_true(tp_sim_score(test.sim).success);
    tp_sim_physics(test.sim)->data->qvel[20] = upsets[i];
    for (int again = 0; again < 2; again++) {
      expect_failure(test.driver.send(test.sim, &command, &error), TP_DEVICE, "diverged");
      assert_string_equal(error.reason, "diverged");
    }
    const tp_score score = tp_sim_score(test.sim);
    assert_true(score.diverged && !score.success && isfinite(score.tip_distance));
    tp_sim_close(test.sim);
  }
}

static void threads_repeat_each_others_episodes(void **state) {
  (void)state;
  const tp_robot *robot = shared_robot(ROBOT_SEVEN);
  tp_error error;
  tp_scene scene;
  expect_ok(tp_scene_sample(TP_FAMILY_NUMBER, 3, &robot->arm, &scene, &error));
  tp_command command = command_of(&robot->arm, scene.start);
  command.joints[1] += 1.1F;
  command.joints[3] -= 1;
  tp_state ends[4] = {0};
  bool collided[4] = {0};
#pragma omp parallel for num_threads(2)
  for (int run = 0; run < 4; run++) {
    tp_error own;
    tp_sim *sim = NULL;
    if (tp_sim_open(robot, &scene, run / 3, &sim, &own) != TP_OK) continue;
    const tp_driver driver = tp_sim_driver(sim);
    for (int step = 0; step < 20; step++) driver.send(sim, &command, &own);
    driver.read(sim, &ends[run], &own);
    collided[run] = tp_sim_score(sim).collision;
    tp_sim_close(sim);
  }
  assert_true(collided[0]);
  expect_near(ends[0].time, 1, 1e-9);
  for (int run = 1; run < 3; run++) assert_memory_equal(&ends[run], &ends[0], sizeof ends[0]);
  assert_memory_not_equal(&ends[3], &ends[0], sizeof ends[0]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(without_gravity_the_arm_is_the_arc_model),
      cmocka_unit_test(the_sag_is_a_cantilevers),
      cmocka_unit_test(a_bent_arm_sags_without_twisting),
      cmocka_unit_test(the_soft_arm_lags_its_command),
      cmocka_unit_test(soft_commands_are_clipped_then_scaled),
      cmocka_unit_test(hidden_values_fill_their_ranges),
      cmocka_unit_test(the_flange_tracks_at_the_limits),
      cmocka_unit_test(wild_joint_commands_are_limited),
      cmocka_unit_test(only_the_soft_points_are_noisy),
      cmocka_unit_test(a_wall_stops_the_soft_arm_and_a_hole_does_not),
      cmocka_unit_test(a_wall_stalls_the_rigid_arm),
      cmocka_unit_test(the_floor_holds_the_arm_up),
      cmocka_unit_test(divergence_fails_the_episode),
      cmocka_unit_test(threads_repeat_each_others_episodes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
