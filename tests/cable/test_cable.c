#include "cable/skills/insertion.h"
#include "cable/train/blind.h"
#include "tests/support/expect.h"

static tp_error error;

static tp_board straight_board(bool stiff) {
  tp_board board = {.clips = {{0, 0, 0, 0}, {1, 1, 0, 0}, {2, 2, 0, 0}}, .stiff = stiff};
  tp_board_thread_first(&board);
  return board;
}

static void a_clip_is_routed_only_through_its_channel(void **state) {
  (void)state;
  const tp_vec3 shifts[] = {
      {0, 0, 0}, {-0.02F, 0, 0}, {0, 0.02F, 0}, {0, 0, 0.022F}, {-0.06F, 0, 0}};
  for (int k = 0; k < 5; k++) {
    tp_board board = straight_board(false);
    for (int i = 0; i < TP_PARTICLES; i++)
      board.particles[i] = tp_add(board.particles[i], shifts[k]);
    float length = 0;
    assert_int_equal(tp_is_engaged(&board, 0, &length), k < 2);
    assert_int_equal(tp_routed_count(&board), k == 0);
    if (k != 2 && k != 3) assert_true(fabsf(length - 0.03F - shifts[k].x) < 1e-5F);
    assert_false(tp_is_tangled(&board));
    board.particles[0] = tp_add(board.particles[3], tp_vec(0, -0.01F, 0));
    board.particles[1] = tp_add(board.particles[3], tp_vec(0.002F, 0.01F, 0));
    assert_true(tp_is_tangled(&board));
  }
}

static tp_cable cable;

// A straight cable with its head at x = 0.045, and no clip near.
static void lay_straight(bool stiff) {
  tp_board board = straight_board(stiff);
  board.clips[0].y = 1;
  expect_ok(tp_cable_start(&cable, &board, 0, &error));
  tp_rod_lay(&cable.rod, &board, cable.rod.material, 0);
}

static void go(tp_frame hand, float closure, float seconds) {
  expect_ok(tp_cable_advance(&cable, &hand, closure, seconds, &error));
}

static tp_frame hold(int link) {
  const tp_vec3 at = tp_lerp(tp_lane(&cable.rod.at, link), tp_lane(&cable.rod.at, link + 1), 0.5F);
  const tp_frame hand = tp_grip_frame((tp_grip){.at = at});
  go(hand, 0, 0);
  go(hand, 1, 0.1F);
  assert_int_equal(cable.held, link);
  return hand;
}

// Beam theory gives w l^4 / (8 EI) for the stiff one, and the flexible one hangs.
static void a_held_cable_droops_by_its_stiffness(void **state) {
  (void)state;
  for (int stiff = 0; stiff < 2; stiff++) {
    lay_straight(stiff);
    tp_frame hand = hold(6);
    hand.origin.z += 0.1F;
    go(hand, 1, 1);
    go(hand, 1, 2);
    const tp_vec3 *at = cable.board.particles;
    const float droop = at[6].z + 6 * (at[6].z - at[7].z) - at[0].z;
    const float theory =
        TP_ROD_DENSITY * 9.81F * powf(6.5F * TP_SHORT_LINK, 4) / (8 * cable.rod.material.bending);
    assert_true(stiff ? fabsf(droop - theory) < 0.2F * theory : droop > 0.07F);
  }
}

static float roll_of(int link) {
  return atan2f(-cable.rod.normal.y[link], cable.rod.normal.z[link]);
}

// The board resists with a torque t for each metre, so the tail lags by t l^2 / (2 GJ).
static void a_turn_of_the_hand_twists_the_cable(void **state) {
  (void)state;
  lay_straight(true);
  const tp_material material = cable.rod.material;
  const float rubbing = material.friction * TP_ROD_DENSITY * 9.81F * TP_CABLE_RADIUS;
  hold(0);
  cable.mark = tp_vec(0, -sinf(0.6F), cosf(0.6F));  // as fingers that roll it would
  go(cable.hand, 1, 3);
  const float length = (TP_ROD_LINKS - 1.5F) * TP_SHORT_LINK;
  const float theory = rubbing * length * length / (2 * material.twisting);
  assert_true(roll_of(1) > 0.5F);
  assert_true(fabsf(roll_of(1) - roll_of(TP_ROD_LINKS - 1) - theory) < 0.1F * theory);
}

// Each link is a spring of 800 N/m, so the first one's stretch gives the pull.
static void dragging_takes_coulombs_force(void **state) {
  (void)state;
  lay_straight(false);
  tp_frame hand = hold(0);
  hand.origin.x += 0.04F;
  go(hand, 1, 2);
  const tp_vec3 *at = cable.board.particles;
  const float pull = 800 * (tp_distance(at[2], at[9]) / 7 - TP_SHORT_LINK);
  const float theory =
      cable.rod.material.friction * TP_ROD_DENSITY * 9.81F * TP_SHORT_LINK * (TP_ROD_NODES - 6);
  assert_true(fabsf(pull - theory) < 0.1F * theory);
}

static float sharpest_bend(void) {
  float most = 0;
  for (int i = 0; i < TP_ROD_LINKS - 1; i++)
    most = tp_max(most, tp_norm(tp_lane(&cable.rod.bend, i)));
  return most;
}

// The wire runs through a clip, and its front is swung to one side and let go.
static void a_wire_springs_back_from_a_gentle_bend_and_kinks_in_a_sharp_one(void **state) {
  (void)state;
  for (int sharp = 0; sharp < 2; sharp++) {
    const tp_board board = straight_board(true);
    expect_ok(tp_cable_start(&cable, &board, 0, &error));
    const tp_grip swung = {{0.035F, sharp ? -0.002F : 0.001F, 0.005F}, sharp ? 1.2F : 0.15F, 0};
    hold(0);
    go(tp_grip_frame(swung), 1, 0.5F);
    go(cable.hand, 0, 0.1F);
    go(tp_grip_frame((tp_grip){.at = {0, 0, 0.1F}}), 0, 0);
    expect_ok(tp_cable_settle(&cable, &error));
    assert_true(sharp ? sharpest_bend() > 0.25F : sharpest_bend() < 0.08F);
  }
}

static void the_fingers_push_the_cable_and_strike_what_is_fixed(void **state) {
  (void)state;
  lay_straight(false);
  go(tp_grip_frame((tp_grip){.at = {-0.03F, -0.03F, 0.005F}}), 0, 0);
  go(tp_grip_frame((tp_grip){.at = {-0.03F, 0, 0.005F}}), 0, 0.5F);
  // Half the opening, and a radius of the finger and of the cable.
  assert_true(fabsf(cable.board.particles[5].y - 0.018F) < 0.001F);
  const tp_vec3 struck[] = {{-0.03F, -0.1F, 0}, {0.007F, 1, 0.015F}};
  for (int i = 0; i < 2; i++) {
    const tp_frame hand = tp_grip_frame((tp_grip){.at = struck[i]});
    go(tp_grip_frame((tp_grip){.at = {struck[i].x, struck[i].y, 0.05F}}), 0, 0);
    assert_int_equal(tp_cable_advance(&cable, &hand, 0, 0.3F, &error), TP_UNSAFE);
    assert_string_equal(error.message, i ? "the hand struck a clip" : "the hand struck the board");
  }
}

static tp_worker worker;
static tp_routing routing;

static void divergence_and_a_pose_out_of_reach_fail_the_episode(void **state) {
  (void)state;
  for (int far = 0; far < 2; far++) {
    routing = (tp_routing){TP_STIFFNESS_GIVEN, .seed = 1};
    expect_ok(tp_worker_lay(&worker, &routing, &error));
    expect_ok(tp_route_begin(&worker.stage, &routing, &error));
    worker.simulator.cable.rod.velocity.x[3] = far ? 0 : NAN;
    for (int i = 0; far && i < TP_PARTICLES; i++) routing.sensed.particles[i].y += 0.2F;
    expect_ok(tp_route_act(&worker.stage, TP_FLATTEN, &routing, &error));
    assert_true(routing.ended);
    assert_string_equal(routing.ending.reason, far ? "unreachable" : "diverged");
  }
}

// The truth that the stage is given is used for the score alone.
static void a_route_is_the_same_with_no_truth_to_read(void **state) {
  (void)state;
  static tp_routing unscored;
  const tp_script script = {4, .decisions = {TP_FLATTEN, 0, 0, TP_SKILLS + TP_PULL}};
  const tp_script scripts[TP_HINTS] = {script, script, script};
  routing = unscored = (tp_routing){TP_STIFFNESS_GIVEN, .seed = 3};
  expect_ok(tp_route_cable(&worker, tp_blind_router(scripts), &routing, &error));
  tp_route_stage stage = worker.stage;
  stage.truth = NULL;
  expect_ok(tp_worker_lay(&worker, &unscored, &error));
  expect_ok(tp_route_play(&stage, tp_blind_router(scripts), &unscored, &error));
  assert_int_equal(routing.routed, 1);
  assert_memory_equal(routing.snapshots, unscored.snapshots, sizeof routing.snapshots);
}

// The oracle routes so many clips, and then this decision is made again and again.
static void route_and_repeat(uint64_t seed, int clips, int repeated, int times) {
  const tp_router oracle = tp_oracle_router(false);
  routing = (tp_routing){TP_STIFFNESS_GIVEN, .seed = seed};
  expect_ok(tp_worker_lay(&worker, &routing, &error));
  expect_ok(tp_route_begin(&worker.stage, &routing, &error));
  while (routing.routed < clips && !routing.ended) {
    int decision = 0;
    const tp_situation now = {.count = routing.count, routing.decisions, .truth = &routing.board};
    expect_ok(oracle.decide(oracle.self, &now, &decision, &error));
    expect_ok(tp_route_act(&worker.stage, decision, &routing, &error));
  }
  assert_int_equal(routing.routed, clips);
  for (int i = 0; i < times && !routing.ended; i++)
    expect_ok(tp_route_act(&worker.stage, repeated, &routing, &error));
}

static void needless_skills_draw_the_head_or_the_tail_out_of_a_clip(void **state) {
  (void)state;
  int heads = 0, tails = 0;
  for (uint64_t seed = 0; seed < 8; seed++) {
    route_and_repeat(seed, 1, TP_FLATTEN, 2);
    heads += routing.routed == 0;
  }
  for (uint64_t seed = 0; seed < 4; seed++) {
    route_and_repeat(seed, TP_CLIPS, 2 * TP_SKILLS + TP_INSERT_STIFF, 2);
    tails += !tp_is_routed(&routing.board, 0) && tp_is_routed(&routing.board, 2);
  }
  print_message("%d of 8 heads and %d of 4 tails came out\n", heads, tails);
  assert_true(heads >= 1 && tails >= 3);
}

// Of the first twenty boards. Those with a rope are given an empty list, and so take no time.
static int count_routed_wires(tp_script script) {
  int routed = 0;
  for (int seed = 0; seed < 20; seed++) {
    const tp_script scripts[TP_HINTS] = {[TP_TOLD_STIFF] = script};
    routing = (tp_routing){TP_STIFFNESS_GIVEN, .seed = (uint64_t)seed};
    expect_ok(tp_route_cable(&worker, tp_blind_router(scripts), &routing, &error));
    assert_true(routing.board.stiff || routing.count == 1);
    routed += !routing.ending.reason;
  }
  return routed;
}

static void the_search_finds_a_list_that_needs_the_clips_order(void **state) {
  (void)state;
  const tp_blind_search search = {TP_STIFFNESS_GIVEN, TP_TOLD_STIFF, .races = 2, .lists = 4,
                                  .boards = 3};
  tp_script script;
  expect_ok(tp_search_blind(&worker, search, &script, &error));
  const int in_order = count_routed_wires(script);
  script.by_colour = true;
  const int by_colour = count_routed_wires(script);
  print_message("%d routed in order, and %d by colour\n", in_order, by_colour);
  assert_true(in_order >= 3 && by_colour < in_order);
}

static int open_worker(void **state) {
  (void)state;
  return tp_worker_open(&(tp_workers){.device = TP_DEVICE_CPU}, &worker, &error);
}

static int close_worker(void **state) {
  (void)state;
  tp_worker_close(&worker);
  return 0;
}

static void a_view_shows_each_thing_where_it_is(void **state) {
  (void)state;
  enum { WIDTH = 160 };  // a millimetre a pixel
  static uint8_t rgb[WIDTH / 2][WIDTH][3];
  tp_snapshot snapshot = {.clips = {{1, 1, 0, 0}, {0.1F, 0.2F, TP_PI / 2, 0}, {2, 2, 0, 0}},
                          .clip = 1,
                          .colours = {0, 1, 2}};
  for (int i = 0; i < TP_PARTICLES; i++)
    snapshot.particles[2][i] = tp_vec(0.08F, 0.19F - 0.01F * (float)i, 0.004F);
  tp_route_render(&snapshot, TP_VIEW_NOW, 0, &(tp_picture){WIDTH, WIDTH / 2, rgb[0][0]});
  int cable = 0, clip = 0;
  for (int row = 0; row < WIDTH / 2; row++) {
    assert_int_equal(rgb[row][40][0] < 140, row >= 16 && row < 24);  // 20 mm to the clip's left
    cable += rgb[row][40][0] < 140;
    clip += rgb[row][112][1] > 2 * rgb[row][112][0];
  }
  assert_true(cable == 8 && clip == 24);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_clip_is_routed_only_through_its_channel),
      cmocka_unit_test(a_held_cable_droops_by_its_stiffness),
      cmocka_unit_test(a_turn_of_the_hand_twists_the_cable),
      cmocka_unit_test(dragging_takes_coulombs_force),
      cmocka_unit_test(a_wire_springs_back_from_a_gentle_bend_and_kinks_in_a_sharp_one),
      cmocka_unit_test(the_fingers_push_the_cable_and_strike_what_is_fixed),
      cmocka_unit_test(divergence_and_a_pose_out_of_reach_fail_the_episode),
      cmocka_unit_test(a_route_is_the_same_with_no_truth_to_read),
      cmocka_unit_test(needless_skills_draw_the_head_or_the_tail_out_of_a_clip),
      cmocka_unit_test(the_search_finds_a_list_that_needs_the_clips_order),
      cmocka_unit_test(a_view_shows_each_thing_where_it_is),
  };
  return cmocka_run_group_tests(tests, open_worker, close_worker);
}
