#include "cable/perception/eyes.h"
#include "tests/support/expect.h"

static tp_error error;
static tp_eyes eyes;
static tp_board_camera camera;
static tp_cable cable;

static float draw(tp_random *random, float most) {
  return tp_random_uniform(random, -most, most);
}

static void start(tp_random *random) {
  tp_board board = tp_board_lay(random, false, true);
  board.cut_off = 0;
  expect_ok(tp_cable_start(&cable, &board, 0, &error));
}

// The worst error of the particles that lie within 0.24 m of the head, and in the picture.
static float tracing_error(uint64_t look) {
  tp_board sensed = {0};
  tp_board_camera_shoot(&camera, &cable, NULL, 0, look);
  expect_ok(tp_eyes_label(&eyes, &camera.shot, &error));
  if (tp_eyes_find_cable(&eyes, &camera.shot, &sensed, &(int){0}, &error) != TP_OK) return INFINITY;
  float worst = 0;
  for (int node = 0; node <= 16; node++) {
    const tp_vec3 found = tp_point_along(&sensed, TP_SHORT_LINK * (float)node);
    float pixel[2];
    const tp_vec3 seen = tp_untransform(&camera.shot.pose, tp_lane(&cable.rod.at, node));
    if (!tp_camera_project(&camera.shot.lens, seen, pixel)) break;
    if (node <= TP_SHORT_LINKS || (node - TP_SHORT_LINKS) % 3 == 0)
      worst = tp_max(worst, tp_distance(found, tp_lane(&cable.rod.at, node)));
  }
  return worst;
}

// A loop of ten links behind the head. One strand drops onto the other, and they settle.
static void lay_loop(tp_random *random, bool head_on_top) {
  start(random);
  const float turn =
      tp_random_uniform(random, 245, 320) * TP_DEGREE * (tp_random_below(random, 2) ? 1.0F : -1.0F);
  float yaw = turn + draw(random, 0.3F);
  tp_vec3 at = tp_vec(-0.07F, draw(random, 0.02F), 0);
  for (int node = 0; node < TP_ROD_NODES; node++) {
    at.z = TP_CABLE_RADIUS +
           0.009F * tp_clamp((head_on_top ? 11 - (float)node : (float)node - 9) / 3, 0, 1);
    tp_set_lane(&cable.rod.at, node, at);
    at = tp_along(at, tp_heading(yaw), -TP_SHORT_LINK);
    if (node >= 5 && node < 14) yaw -= turn / 9;
  }
  cable.still_ticks = 0;
  expect_ok(tp_cable_settle(&cable, &error));
}

static void a_cable_that_crosses_itself_is_traced(void **state) {
  (void)state;
  int crossed = 0, traced = 0;
  for (int seed = 0; seed < 40; seed++) {
    tp_random random = tp_random_stream((uint64_t)seed, 1);
    lay_loop(&random, seed % 2);
    if (!tp_is_tangled(&cable.board)) continue;
    crossed++;
    traced += tracing_error((uint64_t)seed) < 0.01F;
  }
  print_message("%d of %d crossed cables were traced\n", traced, crossed);
  assert_true(crossed >= 25 && traced >= 0.9 * crossed);
}

static void the_cable_is_traced_under_the_hand(void **state) {
  (void)state;
  int traced = 0;
  for (int seed = 0; seed < 20; seed++) {
    tp_random random = tp_random_stream((uint64_t)seed, 2);
    start(&random);
    // The palm goes on the line from the lens to the cable.
    const tp_vec3 hidden = cable.board.particles[8];
    const tp_vec3 palm = tp_lerp(hidden, camera.shot.pose.origin, 0.15F);
    cable.hand = tp_grip_frame((tp_grip){.at = tp_sub(palm, tp_vec(0, 0, 0.06F))});
    traced += tracing_error((uint64_t)seed) < 0.008F;
    float pixel[2];
    assert_true(
        tp_camera_project(&camera.shot.lens, tp_untransform(&camera.shot.pose, hidden), pixel));
    assert_int_equal(camera.labels[lroundf(pixel[1]) * camera.shot.lens.width + lroundf(pixel[0])],
                     TP_MASK_HAND);
  }
  print_message("%d of 20 hidden cables were traced\n", traced);
  assert_true(traced >= 19);
}

// Straight on from its tail, the cable would run through the first clip.
static void no_cable_is_made_up_past_the_tail(void **state) {
  (void)state;
  tp_board board = {.clips = {{0, 0, 0, 0}, {0.1F, 0, 0, 0}, {0.18F, 0, 0, 0}},
                    .colours = {0, 1, 2},
                    .cut_off = 0.3F};
  for (int i = 0; i < TP_PARTICLES; i++)
    board.particles[i] =
        tp_vec(i ? board.particles[i - 1].x - tp_cable_link(i - 1) : 0.24F, 0, TP_CABLE_RADIUS);
  expect_ok(tp_cable_start(&cable, &board, 0, &error));
  tp_board_camera_shoot(&camera, &cable, NULL, 0, 0);
  expect_ok(tp_eyes_label(&eyes, &camera.shot, &error));
  expect_ok(tp_eyes_find_cable(&eyes, &camera.shot, &board, &(int){0}, &error));
  assert_true(tp_distance(board.particles[TP_LINKS], tp_vec(0.03F, 0, TP_CABLE_RADIUS)) < 0.006F);
  assert_true(!tp_is_routed(&board, 0) && tp_is_routed(&board, 1) && tp_is_routed(&board, 2));
}

// The segmenter was trained on none as fine as this.
static void another_lens_gives_the_labels_and_the_clips(void **state) {
  (void)state;
  tp_board_camera fine;
  const tp_camera_model lens = tp_ideal_lens(640, 400, 600);
  const tp_frame pose = tp_camera_aimed(tp_vec(0.1F, 0.3F, 0.4F), tp_vec(0.08F, 0, 0));
  expect_ok(tp_board_camera_open(&lens, &pose, &fine, &error));
  int raised = 0, right = 0;
  for (int seed = 0; seed < 6; seed++) {
    const tp_board truth = tp_board_sample(TP_BASES_HIDDEN, (uint64_t)seed);
    tp_board sensed = {0};
    expect_ok(tp_cable_start(&cable, &truth, 0, &error));
    cable.hand = tp_grip_frame((tp_grip){.at = cable.board.particles[5]});
    tp_board_camera_shoot(&fine, &cable, NULL, 0, (uint64_t)seed);
    expect_ok(tp_eyes_label(&eyes, &fine.shot, &error));
    for (int i = 0; i < lens.width * lens.height; i++) {
      if (fine.labels[i] == TP_MASK_BOARD || !tp_is_raised(eyes.heights[i])) continue;
      raised++, right += eyes.labels[i] == fine.labels[i];
    }
    expect_ok(tp_eyes_find_clips(&eyes, &fine.shot, &sensed, &error));
    assert_memory_equal(sensed.colours, truth.colours, sizeof truth.colours);
    for (int i = 0; i < TP_CLIPS; i++) {
      const tp_clip *found = &sensed.clips[i], *clip = &truth.clips[i];
      assert_true(hypotf(found->x - clip->x, found->y - clip->y) < 0.0015F);
      assert_true(fabsf(found->yaw - clip->yaw) < 0.08F && found->base == clip->base);
    }
  }
  print_message("%d of %d pixels were right\n", right, raised);
  assert_true(right >= 0.98 * raised && raised > 10000);
  tp_board_camera_close(&fine);
}

static int set_up(void **state) {
  (void)state;
  return tp_eyes_open(NULL, &eyes, &error) || tp_board_camera_open(NULL, NULL, &camera, &error);
}

static int tear_down(void **state) {
  (void)state;
  tp_eyes_close(&eyes);
  tp_board_camera_close(&camera);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_cable_that_crosses_itself_is_traced),
      cmocka_unit_test(the_cable_is_traced_under_the_hand),
      cmocka_unit_test(no_cable_is_made_up_past_the_tail),
      cmocka_unit_test(another_lens_gives_the_labels_and_the_clips),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
