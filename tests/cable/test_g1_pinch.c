// Pinches by the emulated G1, and the emulator's own judgement of them.
#include <dlfcn.h>
#include <string.h>

#include "cable/rig/session.h"
#include "core/robot/kinematics.h"
#include "tests/support/expect.h"

static tp_error error;
static tp_g1_session session;
static tp_board board;

// A straight, stiff cable whose head is 4 cm before the first clip.
static int begin(void **state) {
  (void)state;
  board = (tp_board){{{0, 0, 0, 0}, {0.12F, 0, 0, 0}, {0.24F, 0, 0, TP_CLIP_BASE}},
                     .stiff = true,
                     .colours = {0, 1, 2}};
  float x = -0.04F;
  for (int i = 0; i < TP_PARTICLES; x -= tp_cable_link(i++))
    board.particles[i] = tp_vec(x, 0, TP_CABLE_RADIUS);
  expect_ok(tp_g1_session_begin(&session, &board, 0, &error));
  return 0;
}

static void carry(tp_grip from, tp_grip to) {
  tp_pinch pinch = {2, .waypoints = {from, to}};
  memcpy(pinch.clips, board.clips, sizeof pinch.clips);
  expect_ok(tp_g1_manipulator(&session).carry(&session, &pinch, &error));
}

static void the_arm_carries_the_cable_and_goes_home(void **state) {
  (void)state;
  const tp_cable *cable = &session.emulated->cable;
  const tp_grip from = {tp_point_along(&cable->board, 0.05F), 0, 0},
                to = {{-0.06F, 0.03F, 0.02F}, 0.4F, 0};
  carry((tp_grip){{from.at.x, from.at.y, TP_PINCH_HEIGHT}, 0, 0}, to);
  expect_between(tp_distance(cable->hand.origin, to.at), 0, 0.003);  // by friction
  expect_near(tp_yaw_of(cable->hand.x), to.yaw, 0.02);
  expect_between(tp_distance(tp_point_along(&cable->board, 0.05F), to.at), 0, 0.004);
  expect_ok(tp_g1_manipulator(&session).release(&session, &error));
  float joints[TP_G1_JOINTS];
  tp_emulated_g1_joints(&session.emulated->body, joints);
  for (int j = 0; j < TP_G1_JOINTS; j++) expect_near(joints[j], session.robot.arm.home[j], 0.01);
  expect_near(tp_point_along(&cable->board, 0.05F).z, TP_CABLE_RADIUS, 0.002);
}

static void a_load_that_lets_go_does_not_throw_the_hand(void **state) {
  (void)state;
  tp_emulated_g1 *body = &session.emulated->body;
  const tp_grip grip = {{-0.09F, 0.05F, 0.02F}, 0, 0};
  carry(grip, grip);
  body->watch = NULL;  // which would set the push
  const float *end = tp_plan_end(&session.planner.legs[TP_LEG_CARRY], TP_G1_JOINTS);
  body->push = tp_scale(session.rig.board.x, -1.5F);
  expect_ok(tp_g1_limb_jog(&session.arm, end, end, &error));
  body->push = (tp_vec3){0};
  float joints[TP_MAX_DOF] = {0}, ahead = 0;
  for (int step = 0; step < 100; step++) {
    tp_emulated_g1_joints(body, joints);
    ahead = tp_untransform(&session.rig.board, tp_tip_at(&session.robot.arm, joints)).x - grip.at.x;
    expect_between(ahead, -0.015, step ? 0.001 : -0.004);
    tp_sleep(tp_emulated_g1_clock(body), 0.01);
  }
  expect_between(ahead, -0.003, 0.001);  // friction stops it short
}

// Each begins well, so only planning the whole pinch keeps the arm from setting off.
static void a_pinch_that_cannot_be_finished_moves_nothing(void **state) {
  (void)state;
  const tp_grip start = {{-0.09F, 0, TP_PINCH_HEIGHT}, 0, 0};
  const tp_vec3 ends[] = {{0.06F, 0, TP_PINCH_HEIGHT}, {-0.09F, 0.5F, 0.01F}};
  const tp_vec3 before = session.emulated->cable.hand.origin;
  for (int i = 0; i < 2; i++) {
    carry(start, (tp_grip){.at = ends[i]});
    assert_int_equal(session.declined, i + 1);
    assert_int_equal(strcmp(session.refusal.reason, "goal_out_of_reach") == 0, i == 1);
  }
  carry((tp_grip){.at = {-0.09F, 0, 0.003F}}, start);  // within the margin of the board
  assert_int_equal(session.declined, 3);
  expect_between(tp_distance(session.emulated->cable.hand.origin, before), 0, 0.001);
}

static void a_wrist_that_cannot_turn_so_far_turns_less(void **state) {
  (void)state;
  const tp_vec3 at = {-0.12F, 0, 0.03F};
  float yaw = 0;
  for (; session.turned == 0 && yaw < TP_PI; yaw += 0.2F) {
    tp_pinch pinch = {2, .waypoints = {{at, 0, 0}, {at, yaw, 0}}};
    memcpy(pinch.clips, board.clips, sizeof pinch.clips);
    expect_ok(tp_plan_pinch(&session.planner, session.robot.arm.home, &pinch, &error));
    if (session.planner.is_turned) carry(pinch.waypoints[0], pinch.waypoints[1]);
  }
  expect_between(yaw - 0.2F - tp_yaw_of(session.emulated->cable.hand.x), 0.1, 0.5);
}

// The motors are ordered there directly, past the driver and the check.
static void drive_to(const float *joints, const char *words) {
  tp_emulated_g1 *body = &session.emulated->body;
  body->module->take(body->bus, &body->orders);
  for (int step = 1; step <= 200; step++) {
    for (int j = 0; j < TP_G1_JOINTS; j++) {
      const float home = session.robot.arm.home[j];
      body->orders.motors[TP_G1_RIGHT_ARM + j].angle =
          home + (joints[j] - home) * (float)step / 200;
    }
    tp_sleep(tp_emulated_g1_clock(body), 0.01);
  }
  error = body->failure;
  expect_failure(body->status, TP_UNSAFE, words);
}

static void the_emulator_sees_each_kind_of_fault(void **state) {
  drive_to((const float[]){0, -0.35F, 0, 1.5F, 0, 0, 0}, "the table or a clip");
  begin(state);
  drive_to((const float[]){0, -0.1F, 2, 0, 0, 0, 0}, "touched the robot");
  begin(state);
  drive_to((const float[]){0.2F, -0.35F, 0, -0.1F, 2.2F, 0, 0}, "right_wrist_roll_joint");
}

static int open_rig(void **state) {
  (void)state;
  expect_ok(tp_g1_session_open(&session, "emulated", &error));
  return 0;
}

static int close_rig(void **state) {
  (void)state;
  tp_g1_session_close(&session);
  return 0;
}

int main(void) {
  // By its path, since ASan's dlopen does not search its caller's run path.
  if (!dlopen(TP_BUILD_DIR "/libthreadplan_g1.so", RTLD_NOW)) return 77;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup(the_arm_carries_the_cable_and_goes_home, begin),
      cmocka_unit_test_setup(a_load_that_lets_go_does_not_throw_the_hand, begin),
      cmocka_unit_test_setup(a_pinch_that_cannot_be_finished_moves_nothing, begin),
      cmocka_unit_test_setup(a_wrist_that_cannot_turn_so_far_turns_less, begin),
      cmocka_unit_test_setup(the_emulator_sees_each_kind_of_fault, begin),
  };
  return cmocka_run_group_tests(tests, open_rig, close_rig);
}
