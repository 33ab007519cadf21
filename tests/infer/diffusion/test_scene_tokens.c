#include <stdlib.h>

#include "infer/diffusion/scene_grid.h"
#include "infer/diffusion/scene_tokens.h"
#include "tests/support/robots.h"

enum { TOKENS = 62 };

static const tp_network_config near_goal = {.scene_tokens = TOKENS, .token_radius = 0.4F};
static const tp_network_config uniform = {.scene_tokens = TOKENS};
static const tp_vec3 goal = {0.9F, 0.1F, 0.35F};
static const float hole_radius = 0.06F;

// A wall 0.1 before the goal, with a hole. With a `crowding` above 1, one corner is scanned far
// more densely than the rest.
static tp_cloud wall(int count, float crowding) {
  const tp_cloud cloud = {.points = calloc(count, sizeof(tp_vec3)), .count = count};
  if (!cloud.points) abort();
  tp_random random = {(uint64_t)count};
  for (int i = 0; i < count;) {
    const float y = powf(tp_random_uniform(&random, 0, 1), crowding) - 0.5F;
    const float z = powf(tp_random_uniform(&random, 0, 1), crowding) - 0.5F;
    if (hypotf(y, z) > hole_radius) cloud.points[i++] = tp_add(goal, tp_vec(-0.1F, y, z));
  }
  return cloud;
}

static float gap_to(const tp_vec3 *tokens, tp_vec3 point) {
  float least = INFINITY;
  for (int i = 0; i < TOKENS; i++) least = tp_min(least, tp_distance(tokens[i], point));
  return least;
}

static float mean_range(const tp_vec3 *tokens) {
  float sum = 0;
  for (int i = 0; i < TOKENS; i++) sum += tp_norm(tokens[i]);
  return sum / TOKENS;
}

static void tokens_follow_the_surface_and_not_its_sampling(void **state) {
  (void)state;
  tp_cloud clouds[] = {wall(4096, 1), wall(90000, 2), wall(2000000, 1)};
  tp_vec3 tokens[3][TOKENS];
  for (int c = 0; c < 3; c++) {
    tp_choose_tokens(&near_goal, &clouds[c], goal, c, tokens[c]);
    expect_near(mean_range(tokens[c]) / mean_range(tokens[0]), 1, 0.08);
    for (int i = 0; i < TOKENS; i++) {
      const tp_vec3 token = tokens[c][i];
      expect_near(token.x, -1, 1e-5);
      expect_between(hypotf(token.y, token.z), hole_radius / TP_GOAL_UNIT - 1e-5, 4);
      expect_between(gap_to(tokens[0], token), 0, 0.4 * tp_norm(token));
    }
    for (int i = 0; i < 12; i++) {  // the rim is shown all round
      const tp_vec3 rim = tp_vec(-1, 0.6F * cosf((float)i), 0.6F * sinf((float)i));
      expect_between(gap_to(tokens[c], rim), 0, 0.5);
    }
    free(clouds[c].points);
  }
}

static void uniform_tokens_are_distinct_points_from_all_over(void **state) {
  (void)state;
  enum { COUNT = 5000 };
  static tp_vec3 points[COUNT];
  for (int i = 0; i < COUNT; i++) points[i] = tp_vec((float)i / COUNT, i < COUNT / 2 ? 1 : NAN, 2);
  tp_vec3 tokens[TOKENS];
  tp_vec3 others[TOKENS];
  tp_choose_tokens(&uniform, &(tp_cloud){.points = points, .count = COUNT}, goal, 1, tokens);
  tp_choose_tokens(&uniform, &(tp_cloud){.points = points, .count = COUNT}, goal, 2, others);
  assert_memory_not_equal(tokens, others, sizeof tokens);
  for (int i = 0; i < TOKENS; i++) {
    expect_near(tokens[i].y, 1, 0);
    expect_between(gap_to(tokens, tp_vec(0.5F * (float)i / TOKENS, 1, 2)), 0, 0.02);
    for (int j = 0; j < i; j++) assert_true(tokens[i].x != tokens[j].x);
  }
}

static void tiny_clouds_repeat_and_empty_ones_give_zeros(void **state) {
  (void)state;
  tp_vec3 points[] = {{NAN, 0, 0}, {1e30F, 0, 0}, {0.8F, 0.1F, 0.35F}, {0.9F, 0.3F, 0.35F}};
  const tp_vec3 wanted[2][2] = {{{-1, 0, 0}, {0, 2, 0}}, {points[2], points[3]}};
  for (int trial = 0; trial < 10; trial++) {
    const int count = trial / 2;
    tp_vec3 tokens[TOKENS];
    tp_choose_tokens(trial % 2 ? &uniform : &near_goal,
                     &(tp_cloud){.points = count ? points : NULL, .count = count}, goal, 3, tokens);
    if (count <= 2) expect_near(mean_range(tokens), 0, 0);
    for (int i = 2; i < count; i++) expect_near(gap_to(tokens, wanted[trial % 2][i - 2]), 0, 1e-5);
  }
}

// By brute force, from the place that each token gives for itself.
static void a_grid_holds_each_cells_distance_from_the_cloud(void **state) {
  (void)state;
  enum { PATCHES = 27 };
  const float cell = 0.03F, yaw = 0.4F, scale = 1.5F;
  const tp_network_config config = {.scene_tokens = PATCHES, .grid_cell = cell};
  const tp_cloud cloud = wall(900, 1);
  cloud.points[0].y = NAN;
  cloud.points[1].z = 1e30F;
  static float tokens[PATCHES][TP_PATCH_TOKEN];
  tp_make_tokens(&config, &(tp_conditioning){.cloud = &cloud, .goal = goal},
                 (tp_stance){yaw, scale}, tokens[0]);
  tp_box centres = tp_box_empty();
  int marked = 0;
  for (int i = 0; i < PATCHES * TP_PATCH_CELLS; i++) {
    const float *token = tokens[i / TP_PATCH_CELLS], *place = token + TP_PATCH_CELLS;
    const tp_vec3 within = tp_vec((float)(i & 3), (float)(i >> 2 & 3), (float)(i >> 4 & 3));
    const tp_vec3 at = tp_along(tp_scale(tp_vec(place[0], place[1], place[2]), TP_GOAL_UNIT),
                                tp_sub(within, tp_vec(1.5F, 1.5F, 1.5F)), cell);
    const tp_vec3 turned =
        tp_vec(cosf(yaw) * at.x - sinf(yaw) * at.y, sinf(yaw) * at.x + cosf(yaw) * at.y, at.z);
    float least = TP_GRID_RANGE;
    for (int p = 2; p < cloud.count; p++)
      least = tp_min(least,
                     tp_distance(cloud.points[p], tp_along(goal, turned, scale)) / (scale * cell));
    const float held = (1 - token[i % TP_PATCH_CELLS]) * TP_GRID_RANGE / 2;
    expect_between(held, least - 1e-3, least + (least < 1 ? 1e-3 : least < 2 ? 0.6 : 1));
    marked += least < 1;
    centres = tp_box_add(centres, at);
  }
  expect_between(marked, 100, 400);
  expect_near_point(tp_box_size(centres), tp_vec(11 * cell, 11 * cell, 11 * cell), 1e-5);
  expect_between(centres.high.x, cell, 3 * cell);
  free(cloud.points);
}

static void local_patches_hold_exact_distances_round_their_places(void **state) {
  (void)state;
  enum { LOCAL = 2 };
  const float yaw = 0.4F, scale = 1.5F, cell = scale * 0.014F;
  const tp_network_config config = {
      .scene_tokens = 1 + LOCAL, .grid_cell = 0.032F, .local_tokens = LOCAL};
  const tp_cloud cloud = wall(900, 1);
  cloud.points[0].y = NAN;
  const tp_vec3 places[LOCAL] = {cloud.points[1], tp_add(cloud.points[2], tp_vec(0.03F, 0, 0))};
  const tp_conditioning scene = {.cloud = &cloud, .goal = goal};
  const tp_frame turn = tp_stance_frame((tp_stance){yaw, 1});
  float tokens[1 + LOCAL][TP_PATCH_TOKEN] = {[LOCAL] = {7}};
  tp_make_tokens(&config, &scene, (tp_stance){yaw, scale}, tokens[0]);
  expect_near(tokens[LOCAL][0], 0, 0);
  tp_add_local_tokens(&config, &scene, (tp_stance){yaw, scale}, places, tokens[0]);
  for (int t = 0; t < LOCAL; t++) {
    const float *token = tokens[1 + t], *place = token + TP_PATCH_CELLS;
    const tp_vec3 offset = tp_rotate(&turn, tp_vec(place[0], place[1], place[2]));
    expect_near_point(tp_along(goal, offset, scale * TP_GOAL_UNIT), places[t], 1e-5);
    for (int i = 0; i < TP_PATCH_CELLS; i++) {
      const tp_vec3 within = tp_vec((float)(i & 3), (float)(i >> 2 & 3), (float)(i >> 4 & 3));
      const tp_vec3 at =
          tp_along(places[t], tp_rotate(&turn, tp_sub(within, tp_vec(1.5F, 1.5F, 1.5F))), cell);
      float least = 3.2F;
      for (int p = 1; p < cloud.count; p++)
        least = tp_min(least, tp_distance(cloud.points[p], at) / cell);
      expect_near(token[i], 2.5 * (1 - least / 3.2), 1e-3);
    }
  }
  free(cloud.points);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tokens_follow_the_surface_and_not_its_sampling),
      cmocka_unit_test(uniform_tokens_are_distinct_points_from_all_over),
      cmocka_unit_test(tiny_clouds_repeat_and_empty_ones_give_zeros),
      cmocka_unit_test(a_grid_holds_each_cells_distance_from_the_cloud),
      cmocka_unit_test(local_patches_hold_exact_distances_round_their_places),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
