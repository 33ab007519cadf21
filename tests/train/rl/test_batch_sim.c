// The back end's own dynamics, against MuJoCo.
#include <string.h>

#include "core/robot/kinematics.h"
#include "envs/sim/mujoco_model.h"
#include "tests/support/device.h"
#include "tests/support/robots.h"
#include "train/rl/batch_sim.h"

enum { STEPS = 30, SEED = 5, LATE_ARM = TP_GROUP_ARMS + 2, ARMS = LATE_ARM + 1 };

// One arm in both simulators.
typedef struct {
  const tp_arm *arm;
  tp_sim *reference;
  tp_batch_sim *sims;
  float worst, worst_reading;  // m, between the true backbones, and between the sensed tips
} twins;

static void compare(twins *pair) {
  tp_state wanted, actual;
  tp_error error;
  tp_sim_truth(pair->reference, &wanted);
  tp_batch_sim_truth(pair->sims, LATE_ARM, &actual);
  for (int k = 0; k < tp_backbone_count(pair->arm); k++) {
    const float apart = tp_distance(actual.backbone[k], wanted.backbone[k]);
    expect_between(apart, 0, 1);
    pair->worst = tp_max(pair->worst, apart);
  }
  const tp_driver ours = tp_batch_sim_driver(pair->sims, LATE_ARM);
  expect_ok(ours.read(ours.self, &actual, &error));
  expect_ok(tp_sim_driver(pair->reference).read(pair->reference, &wanted, &error));
  expect_near(actual.time, wanted.time, 0);
  const float apart = tp_distance(actual.tip.origin, wanted.tip.origin) +
                      tp_distance(tp_backbone_tip(pair->arm, actual.backbone),
                                  tp_backbone_tip(pair->arm, wanted.backbone));
  expect_between(apart, 0, 1);
  pair->worst_reading = tp_max(pair->worst_reading, apart);
}

static twins open_twins(tp_backend *backend, const tp_robot *robot, tp_dynamics dynamics,
                        const tp_scene *scene) {
  tp_error error;
  twins pair = {.arm = &robot->arm};
  expect_ok(tp_sim_open_under(dynamics, robot, scene, SEED, &pair.reference, &error));
  expect_ok(tp_batch_sim_open(backend, robot, ARMS, &pair.sims, &error));
  expect_ok(tp_batch_sim_start(pair.sims, LATE_ARM, dynamics, scene, SEED, &error));
  expect_ok(tp_batch_sim_run(pair.sims, &error));
  compare(&pair);
  return pair;
}

static void send_to(tp_batch_sim *sims, int number, const tp_command *command) {
  tp_error error;
  const tp_driver driver = tp_batch_sim_driver(sims, number);
  expect_ok(driver.send(driver.self, command, &error));
}

static void move_twins(twins *pair, const tp_command *command) {
  tp_error error;
  expect_ok(tp_sim_driver(pair->reference).send(pair->reference, command, &error));
  send_to(pair->sims, LATE_ARM, command);
  expect_ok(tp_batch_sim_run(pair->sims, &error));
  compare(pair);
}

static void close_twins(twins *pair) {
  tp_sim_close(pair->reference);
  tp_batch_sim_close(pair->sims);
}

static const tp_scene *empty_room(const tp_arm *arm) {
  static tp_scene scene;
  scene = (tp_scene){.floor = -5};
  memcpy(scene.start, arm->home, sizeof scene.start);
  scene.start[arm->joint_count] = 2;
  return &scene;
}

// The joints swing beyond their limits of speed and acceleration, and each soft value jumps about.
static tp_command rough_command(const tp_arm *arm, int step, float share) {
  tp_command command = {0};
  tp_random random = tp_random_stream(1, (uint64_t)step / 2);
  for (int j = 0; j < arm->joint_count; j++)
    command.joints[j] = arm->home[j] + 0.3F * share * sinf(0.2F * (float)(step * (1 + j % 3)));
  for (int i = 0; i < 3 * arm->segment_count; i++)
    command.soft[i] = share * tp_random_uniform(&random, -1, 1) * (i % 3 == 2 ? 0.17F : 12);
  return command;
}

static void a_free_arm_moves_as_in_mujoco(void **state) {
  const struct {
    int robot;
    tp_dynamics dynamics;
    float share, tolerance;
  } cases[] = {{ROBOT_UR5, TP_DYNAMICS_ORDINARY, 0.2F, 0.00015F},
               {ROBOT_UR5, TP_DYNAMICS_ORDINARY, 1, 0.0015F},
               {ROBOT_UR5, TP_DYNAMICS_ROUGH, 1, 0.0015F},
               {ROBOT_SEVEN, TP_DYNAMICS_ORDINARY, 0.2F, 0.0005F},
               {ROBOT_LIFT, TP_DYNAMICS_ORDINARY, 0.2F, 0.0005F},
               {ROBOT_SNAKE, TP_DYNAMICS_ORDINARY, 0.2F, 0.003F}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const tp_robot *robot = shared_robot(cases[i].robot);
    twins pair = open_twins(*state, robot, cases[i].dynamics, empty_room(&robot->arm));
    if (cases[i].dynamics == TP_DYNAMICS_ORDINARY) expect_between(pair.worst, 0, 1e-5);
    for (int step = 0; step < STEPS; step++) {
      const tp_command command = rough_command(&robot->arm, step, cases[i].share);
      move_twins(&pair, &command);
    }
    expect_between(pair.worst, 0, cases[i].tolerance);
    expect_between(pair.worst_reading, 0, cases[i].tolerance);
    assert_false(tp_batch_sim_score(pair.sims, LATE_ARM).collision);
    close_twins(&pair);
  }
}

// The straight arm's tip is at x = 0.63 and z = 0.38, less its sag. The wall keeps it 20 to 80 mm
// from where each push would take it. MuJoCo's friction is given Coulomb's round cone in place of
// the simulator's pyramid, along whose edges a sliding tip drifts.
static void a_wall_stops_the_arm_as_in_mujoco(void **state) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const tp_hole round = {0, 0.36F, .diameter = 0.06F}, square = {0, 0.36F, 0, 0.07F, 0.07F};
  const struct {
    tp_wall wall;
    float push[3], tolerance;
  } cases[] = {
      {{0.57F, 0, 0.02F, DEFAULT_WALL, 1, .holes = {round}}, {3, 0, 0}, 0.007F},
      {{0.57F, 0, 0.02F, DEFAULT_WALL, 1, .holes = {round}}, {-2, 3, 0.1F}, 0.002F},
      {{0.57F, 0.3F, 0.02F, DEFAULT_WALL, 1, .holes = {square}}, {2, 3, -0.1F}, 0.005F},
      {{0.66F, 0, 0.02F, DEFAULT_WALL, .hole_count = 0}, {0, 0, 0.12F}, 0.0015F},     // it sticks
      {{0.66F, 0.7F, 0.02F, DEFAULT_WALL, .hole_count = 0}, {0, 0, 0.15F}, 0.003F}};  // it slides
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    static tp_scene scene;
    scene = (tp_scene){1, .walls = {cases[i].wall}};
    memcpy(scene.start, robot->arm.home, sizeof scene.start);
    twins pair = open_twins(*state, robot, TP_DYNAMICS_ORDINARY, &scene);
    tp_sim_physics(pair.reference)->model->opt.cone = mjCONE_ELLIPTIC;
    assert_false(tp_sim_score(pair.reference).collision);
    tp_command command = {0};
    memcpy(command.joints, robot->arm.home, sizeof command.joints);
    for (int step = 0; step < STEPS; step++) {
      const float share = step < 2 * STEPS / 3 ? tp_min((float)step / 10, 1) : 0;
      for (int k = 0; k < 6; k++) command.soft[k] = share * cases[i].push[k % 3];
      move_twins(&pair, &command);
    }
    assert_true(tp_sim_score(pair.reference).collision);
    assert_true(tp_batch_sim_score(pair.sims, LATE_ARM).collision);
    expect_between(pair.worst, 0, cases[i].tolerance);
    close_twins(&pair);
  }
}

// Arm 0 is alone in its group, and arm LATE_ARM pauses while its neighbour starts and moves.
static void an_arm_does_not_depend_on_the_others(void **state) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const tp_scene *room = empty_room(&robot->arm);
  tp_batch_sim *sims = NULL;
  tp_error error;
  expect_ok(tp_batch_sim_open(*state, robot, ARMS, &sims, &error));
  expect_ok(tp_batch_sim_start(sims, 0, TP_DYNAMICS_ROUGH, room, SEED, &error));
  expect_ok(tp_batch_sim_start(sims, LATE_ARM, TP_DYNAMICS_ROUGH, room, SEED, &error));
  expect_ok(tp_batch_sim_run(sims, &error));
  for (int step = 0; step < 4; step++) {
    const tp_command command = rough_command(&robot->arm, step, 1);
    send_to(sims, 0, &command);
    send_to(sims, LATE_ARM, &command);
    expect_ok(tp_batch_sim_start(sims, LATE_ARM - 1, TP_DYNAMICS_ROUGH, room, step, &error));
    expect_ok(tp_batch_sim_run(sims, &error));
    send_to(sims, LATE_ARM - 1, &command);
    expect_ok(tp_batch_sim_run(sims, &error));
  }
  tp_state alone, crowded;
  tp_batch_sim_truth(sims, 0, &alone);
  tp_batch_sim_truth(sims, LATE_ARM, &crowded);
  assert_memory_equal(alone.backbone, crowded.backbone, sizeof alone.backbone);
  tp_batch_sim_close(sims);
}

static void what_it_cannot_simulate_is_refused(void **state) {
  tp_batch_sim *sims = NULL;
  tp_error error;
  assert_int_equal(tp_batch_sim_open(*state, shared_robot(ROBOT_TOOLED), 1, &sims, &error),
                   TP_BAD_INPUT);
  assert_int_equal(tp_batch_sim_open(*state, shared_robot(ROBOT_RIGID), 1, &sims, &error),
                   TP_BAD_INPUT);
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  expect_ok(tp_batch_sim_open(*state, robot, 1, &sims, &error));
  static const tp_scene posts = {.post_count = 1};
  assert_int_equal(tp_batch_sim_start(sims, 0, TP_DYNAMICS_ORDINARY, &posts, 0, &error),
                   TP_BAD_INPUT);
  static const tp_scene absurd = {.start = {NAN}};
  expect_ok(tp_batch_sim_start(sims, 0, TP_DYNAMICS_ORDINARY, &absurd, 0, &error));
  const tp_driver driver = tp_batch_sim_driver(sims, 0);
  const tp_command command = {0};
  assert_int_equal(driver.send(driver.self, &command, &error), TP_BAD_INPUT);  // before it settles
  expect_ok(tp_batch_sim_run(sims, &error));
  assert_true(tp_batch_sim_score(sims, 0).diverged);
  assert_int_equal(driver.send(driver.self, &command, &error), TP_DEVICE);
  expect_ok(tp_batch_sim_start(sims, 0, TP_DYNAMICS_ORDINARY, empty_room(&robot->arm), 0, &error));
  expect_ok(tp_batch_sim_run(sims, &error));
  assert_false(tp_batch_sim_score(sims, 0).diverged);
  tp_batch_sim_close(sims);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_free_arm_moves_as_in_mujoco),
      cmocka_unit_test(a_wall_stops_the_arm_as_in_mujoco),
      cmocka_unit_test(an_arm_does_not_depend_on_the_others),
      cmocka_unit_test(what_it_cannot_simulate_is_refused),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
