// The G1's driver on the emulated robot, whose time passes only while the driver sleeps.
#include <dlfcn.h>

#include "cable/rig/emulated_body.h"
#include "cable/rig/limb.h"
#include "core/robot/kinematics.h"
#include "tests/support/expect.h"

static tp_error error;
static tp_robot robot;
static tp_emulated_g1 body = {.robot = &robot};

// The left hand is reflected to the right.
static tp_vec3 true_tip(bool left) {
  float joints[TP_MAX_DOF] = {0};
  for (int j = 0; j < TP_G1_JOINTS; j++)
    joints[j] =
        body.motors[tp_g1_first_motor(left, false) + j].angle * (left ? tp_g1_mirror_sign(j) : 1);
  return tp_tip_at(&robot.arm, joints);
}

// With both forearms level and the hands out in front, where they weigh the most.
static void stand(uint64_t seed) {
  for (int j = TP_G1_LEFT_ARM; j < TP_G1_LEFT_HAND; j++) body.posture[j] = 0;
  body.posture[TP_G1_LEFT_ARM] = body.posture[TP_G1_RIGHT_ARM] = -0.9F;
  body.posture[TP_G1_LEFT_ARM + 3] = body.posture[TP_G1_RIGHT_ARM + 3] = 0.9F;
  expect_ok(tp_emulated_g1_reset(&body, seed, &error));
  tp_sleep(tp_emulated_g1_clock(&body), 0.1);
}

// As one run of `thread g1` does it: a new driver, which knows nothing of the last.
static void command(const tp_robot *model, float shoulder_turn) {
  tp_g1_limb limb = {
      body.module, body.bus, {.clock = tp_emulated_g1_clock(&body), model}, .speed = TP_G1_SPEED};
  float from[TP_MAX_DOF] = {0}, to[TP_MAX_DOF] = {0};
  expect_ok(tp_g1_limb_open(&limb, &error));
  expect_ok(tp_g1_limb_start(&limb, from, &error));
  for (int j = 0; j < TP_G1_JOINTS; j++) to[j] = from[j] + (j == 0 ? shoulder_turn : 0);
  expect_ok(tp_g1_limb_jog(&limb, from, to, &error));
  tp_g1_limb_close(&limb);
  tp_sleep(limb.part.clock, 1);
}

static void springs_alone_let_the_arm_sag(void **state) {
  (void)state;
  stand(0);
  const tp_vec3 before = true_tip(false);
  body.orders.share = 1;
  for (int j = TP_G1_WAIST; j < TP_G1_LEFT_HAND; j++)
    body.orders.motors[j] = (tp_g1_order){body.posture[j], .stiffness = 60, .damping = 1.5F};
  tp_sleep(tp_emulated_g1_clock(&body), 2);
  expect_between(before.z - true_tip(false).z, 0.03, 0.1);
  expect_near(tp_distance(true_tip(true), true_tip(false)), 0, 1e-5);
}

static void held_arms_do_not_sink_over_ten_commands(void **state) {
  (void)state;
  for (int seed = 0; seed < 4; seed++) {
    stand(seed);
    const tp_vec3 before[2] = {true_tip(false), true_tip(true)};
    for (int i = 0; i < 10; i++) command(seed % 2 ? &robot : NULL, 0);
    for (int left = 0; left < 2; left++)
      expect_between(tp_distance(true_tip(left), before[left]), 0, 0.002);
  }
}

static void a_move_ends_on_its_target_though_the_weight_changes(void **state) {
  (void)state;
  for (int seed = 0; seed < 2; seed++) {
    stand(seed);
    command(seed % 2 ? &robot : NULL, 0.35F);
    const float target[TP_MAX_DOF] = {-0.55F, 0, 0, 0.9F};
    expect_between(tp_distance(true_tip(false), tp_tip_at(&robot.arm, target)), 0, 0.002);
  }
}

static int open_robot(void **state) {
  (void)state;
  expect_ok(tp_robot_load(TP_SOURCE_DIR "/configs/g1/stand-in.yaml", &robot, &error));
  expect_ok(body.module->join(&(tp_g1_address){0}, &body.bus, &error));
  expect_ok(tp_emulated_g1_open(&body, &error));
  return 0;
}

static int close_robot(void **state) {
  (void)state;
  tp_emulated_g1_close(&body);
  body.module->leave(body.bus);
  tp_robot_free(&robot);
  return 0;
}

int main(void) {
  // By its path, since ASan's dlopen does not search its caller's run path.
  void *module = dlopen(TP_BUILD_DIR "/libthreadplan_g1.so", RTLD_NOW);
  if (!module) return 77;
  body.module = dlsym(module, "tp_g1");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(springs_alone_let_the_arm_sag),
      cmocka_unit_test(held_arms_do_not_sink_over_ten_commands),
      cmocka_unit_test(a_move_ends_on_its_target_though_the_weight_changes),
  };
  return cmocka_run_group_tests(tests, open_robot, close_robot);
}
