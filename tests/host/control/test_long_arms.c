// Long and heavy arms under the controller, judged by the simulator's true geometry.
#include <stdlib.h>
#include <string.h>

#include "envs/generators/witness.h"
#include "host/control/stray_guard.h"
#include "host/policy/action_space.h"
#include "infer/planning/retime.h"
#include "rig/session.h"
#include "tests/support/robots.h"

enum { FIRST_SEED = 400000 };

static tp_robot load(const char *name, const char *line, const char *with_count) {
  tp_error error;
  tp_robot shipped, robot;
  expect_ok(tp_robot_load(name, &shipped, &error));
  expect_ok(tp_robot_parse(edited(shipped.description, line, with_count), shipped.rigid_model,
                           &robot, &error));
  tp_robot_free(&shipped);
  return robot;
}

#define SNAKE(count) load("ur5-snake8", "count: 8", "count: " #count)
// With `count` times the shipped segments.
#define SOFT(count) load("ur5-soft2", "lag: 0.1", "lag: 0.1\n    count: " #count)

typedef struct {
  float stray;  // m, the most of any point, over the plan's second half
  tp_score score;
  tp_learnt learnt;
} outcome;

static outcome track(const tp_robot *robot, const tp_scene *scene, uint64_t seed,
                     const tp_plan *plan) {
  const tp_arm *arm = &robot->arm;
  tp_error error;
  tp_sim *sim;
  tp_episode episode = {0};
  outcome result = {0};
  expect_ok(tp_sim_open(robot, scene, seed, &sim, &error));
  tp_control control = tp_simulated_control(robot, sim);
  control.plan = plan;
  control.learnt = &result.learnt;
  expect_ok(tp_control_run(&control, &episode, NULL, &error));
  for (int f = episode.plan_starts[0] + plan->frame_count / 2; f < episode.frame_count; f++) {
    float config[TP_MAX_DOF];
    tp_plan_at(plan, arm->dof, (float)(f - episode.plan_starts[0]), config);
    const tp_state planned = tp_ideal_state(arm, config);
    for (int k = 0; k < tp_backbone_count(arm); k++) {
      const float gap = tp_distance(planned.backbone[k], episode.states[f].backbone[k]);
      if (!(gap <= result.stray)) result.stray = gap;
    }
  }
  result.score = tp_sim_score(sim);
  tp_episode_free(&episode);
  tp_sim_close(sim);
  return result;
}

static outcome go_down_a_duct(const tp_robot *robot, uint64_t seed) {
  tp_error error;
  tp_scene scene;
  tp_witness witness;
  tp_plan plan = {0};
  float clearances[TP_WITNESS_FRAMES];
  for (int f = 0; f < TP_WITNESS_FRAMES; f++) clearances[f] = 0.012F;
  expect_ok(tp_scene_witness(TP_FAMILY_DUCT, seed, &robot->arm, &scene, &witness, &error));
  expect_ok(
      tp_time_path(&robot->arm, witness.configs, TP_WITNESS_FRAMES, clearances, &plan, &error));
  scene.floor = -1;  // which a heavy arm would sag onto before its first command
  const outcome result = track(robot, &scene, seed, &plan);
  assert_true(result.score.success);
  assert_false(result.score.collision);
  tp_plan_free(&plan);
  tp_scene_free(&scene);
  return result;
}

static void a_snake_keeps_its_whole_body_on_the_plan(void **state) {
  (void)state;
  tp_robot robot = SNAKE(8);
  for (uint64_t seed = FIRST_SEED; seed < FIRST_SEED + 3; seed++) {
    const outcome result = go_down_a_duct(&robot, seed);
    expect_between(result.stray, 0, 0.002);
    // Ignorance would miss the gains by 0.058, and the stiffness by up to 0.2.
    const tp_sim_hidden hidden = tp_sim_draw_hidden(seed);
    double squares = 0;
    for (int i = 0; i < 24; i++)
      squares += i % 3 == 2 ? 0 : pow(result.learnt.model.gains[i] - hidden.gains[i], 2) / 16;
    expect_between(sqrt(squares), 0, 0.03);
    expect_near(result.learnt.model.compliance * hidden.stiffness, 1, 0.08);
  }
  tp_robot_free(&robot);
}

// It starts a quarter of a metre below its plan, and swinging.
static void a_heavy_arm_gets_down_a_duct(void **state) {
  (void)state;
  tp_robot robot = SOFT(2);
  for (uint64_t seed = FIRST_SEED; seed < FIRST_SEED + 2; seed++)
    expect_between(go_down_a_duct(&robot, seed).stray, 0, 0.01);  // a third of the least room
  tp_robot_free(&robot);
}

// The wrist turns it from level to upright, where its own weight nearly buckles it.
static void long_arms_stay_on_a_plan_in_free_air(void **state) {
  (void)state;
  tp_robot robots[] = {SOFT(2), SNAKE(16)};
  for (int r = 0; r < 2; r++) {
    const tp_arm *arm = &robots[r].arm;
    tp_error error;
    tp_scene scene = {.floor = -2};
    tp_plan plan = {0};
    float end[TP_MAX_DOF];
    memcpy(scene.start, arm->home, sizeof end);
    memcpy(end, arm->home, sizeof end);
    end[3] -= TP_PI / 2;
    expect_ok(tp_time_gentle_move(arm, scene.start, end, &plan, &error));
    expect_between(tp_tip_frame_at(arm, end).z.z, 0.85, 1);
    expect_between(track(&robots[r], &scene, FIRST_SEED, &plan).stray, 0, 0.005);
    tp_plan_free(&plan);
    tp_robot_free(&robots[r]);
  }
}

static void a_winding_shape_is_recovered_from_its_points(void **state) {
  (void)state;
  tp_robot robot = SNAKE(16);
  const tp_arm *arm = &robot.arm;
  assert_int_equal(tp_backbone_count(arm), 256);
  for (uint64_t seed = 0; seed < 20; seed++) {
    float config[TP_MAX_DOF], estimate[TP_MAX_DOF];
    tp_random random = tp_random_stream(seed, 1);
    random_config(arm, &random, config);
    const tp_state sensed = tp_ideal_state(arm, config);
    tp_estimate_config(arm, &sensed, estimate);
    for (int i = 0; i < arm->dof; i++) expect_near(estimate[i], config[i], 0.02);
  }
  tp_robot_free(&robot);
}

static void a_body_that_strays_is_stopped_though_its_tip_does_not(void **state) {
  (void)state;
  tp_robot robot = SNAKE(8);
  tp_error error;
  const tp_stray_guard guard = {&robot, &(tp_rig_limits){.joint_error = 0.02F, .tip_error = 0.03F},
                                &(tp_plan){.frame_count = 1, .configs = robot.arm.home},
                                .guards_soft = true};
  tp_state sensed = tp_ideal_state(&robot.arm, robot.arm.home);
  sensed.backbone[102].y += 0.029F;
  expect_ok(tp_guard_stray(&guard, &sensed, &error));
  sensed.backbone[102].y += 0.002F;
  expect_failure(tp_guard_stray(&guard, &sensed, &error), TP_UNSAFE, "segment 4 is 31 mm off");
  tp_robot_free(&robot);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_snake_keeps_its_whole_body_on_the_plan),
      cmocka_unit_test(a_heavy_arm_gets_down_a_duct),
      cmocka_unit_test(long_arms_stay_on_a_plan_in_free_air),
      cmocka_unit_test(a_winding_shape_is_recovered_from_its_points),
      cmocka_unit_test(a_body_that_strays_is_stopped_though_its_tip_does_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
