#include <stdlib.h>

#include "core/math/rotation.h"
#include "envs/sim/rods.h"
#include "host/replan/replan.h"
#include "host/vision/mapped_view.h"
#include "host/vision/pose_history.h"
#include "infer/check/limits.h"
#include "infer/planning/retime.h"
#include "tests/support/maps.h"

static tp_error error;

static const tp_arm *arm(void) {
  return &shared_robot(ROBOT_UR5)->arm;
}

static tp_past_pose steady_pose(double time) {
  const float t = (float)time;
  return (tp_past_pose){
      time, tp_frame_turned(tp_vec(t, 2 * t, 0), tp_vec(0.3F * t, 0, 0.4F * t)), {t / 2}};
}

static void a_past_pose_is_that_of_its_moment(void **unused) {
  (void)unused;
  static tp_pose_history history = {.lock = PTHREAD_MUTEX_INITIALIZER};
  history.arm = arm();
  tp_past_pose found;
  assert_false(tp_pose_history_at(&history, 0, &found));
  for (int i = 0; i <= 300; i++) {
    found = steady_pose(0.02 * i);
    tp_pose_history_add(&history, &found);
  }
  tp_random random = tp_random_stream(1, 0);
  for (int i = 0; i < 100; i++) {
    const tp_past_pose wanted = steady_pose(tp_random_uniform(&random, 1, 6.045F));
    assert_true(tp_pose_history_at(&history, wanted.time, &found));
    expect_near_point(found.tip.origin, wanted.tip.origin, 1e-5);
    expect_between(tp_norm(tp_frame_turn(&found.tip, &wanted.tip)), 0, 1e-5);
    expect_near(found.config[0], wanted.config[0], 1e-5);
  }
  assert_false(tp_pose_history_at(&history, 0.8, &found));
  assert_false(tp_pose_history_at(&history, 6.1, &found));
  tp_pose_history_rest(&history);
  assert_true(tp_pose_history_at(&history, 60, &found));
  expect_near(found.config[0], 3, 1e-6);
}

enum { WIDTH = 480, HEIGHT = 360 };
static float depths[HEIGHT][WIDTH];
static const tp_depth_frame kFrame = {0, WIDTH, HEIGHT, 240, 240, 239.5F, 179.5F, *depths};
static const tp_rig_depth_camera kCamera = {.near = 0.07F, .range = 0.25F};

// A wall at 1 m, with a thing on the left that is too near to measure, and one on the right.
static void draw_frame(float unit) {
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    const int row = i / WIDTH, column = i % WIDTH;
    const bool in_band = abs(row - 180) < 40;
    depths[row][column] = (in_band && abs(column - 120) < 40   ? 0.05F
                           : in_band && abs(column - 360) < 40 ? 0.15F
                                                               : 1) /
                          unit;
  }
}

static void a_frame_frees_only_what_it_has_measured_within_its_range(void **unused) {
  (void)unused;
  const tp_camera_pose beyond_cell = {.frame =
                                          tp_frame_across(tp_vec(1, 0, 0.5F), tp_vec(1, 0, 0))};
  const tp_frame *camera = &beyond_cell.frame, base = tp_frame_identity();
  const tp_evidence evidence = {.cloud = {&(tp_vec3){-1, -1, 1}, .count = 1}};
  tp_placed_frame frame = {0};
  tp_mapped_view view;
  tp_map map = {0};
  draw_frame(1);
  expect_ok(
      tp_map_build(&evidence, &(tp_map_settings){arm(), .reach = 3, .threads = 1}, &map, &error));
  expect_ok(tp_map_place_robot(&map, arm()->home, &error));
  expect_ok(tp_frame_develop(&kCamera, &kFrame, &frame, &error));
  tp_frame_place(arm(), &base, arm()->home, &beyond_cell, &frame);
  expect_ok(tp_view_of_frame(&frame, &view, &error));
  expect_ok(tp_map_add_rays(&map, &view.solids, &view.rays, &error));
  static const struct {
    float across, depth;
    tp_place_state state;
  } places[] = {{0, 0.23F, TP_PLACE_FREE},       {0, 0.27F, TP_PLACE_HIDDEN},
                {-0.5F, 0.06F, TP_PLACE_HIDDEN}, {-0.5F, 0.2F, TP_PLACE_HIDDEN},
                {0.5F, 0.14F, TP_PLACE_FREE},    {0.5F, 0.16F, TP_PLACE_HIDDEN}};
  for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
    const tp_vec3 place = tp_scale(tp_vec(places[i].across, 0, 1), places[i].depth);
    assert_int_equal(tp_map_state_at(&map, tp_transform(camera, place)), places[i].state);
  }
  expect_near(surface_distance(&map, tp_transform(camera, tp_vec(0.075F, 0, 0.1F)), 1), 0.05,
              0.001);
  expect_near(surface_distance(&map, tp_transform(camera, tp_vec(-0.1F, 0, 0.25F)), 0.1F), 0.1,
              1e-6);
  tp_mapped_view_free(&view);
  tp_placed_frame_free(&frame);
  tp_map_free(&map);
}

static void a_frame_in_other_units_is_refused(void **unused) {
  (void)unused;
  tp_placed_frame frame = {0};
  draw_frame(0.001F);
  expect_failure(tp_frame_develop(&kCamera, &kFrame, &frame, &error), TP_DEVICE, "in metres");
  tp_depth_frame normalised = kFrame;
  normalised.fx = normalised.fy = 0.5F;
  expect_failure(tp_frame_develop(&kCamera, &normalised, &frame, &error), TP_DEVICE, "in pixels");
  tp_placed_frame_free(&frame);
}

static void intruders_come_and_go_and_the_rest_stays(void **unused) {
  (void)unused;
  enum { LASTING = 200, MOST = 700 };
  static tp_vec3 points[LASTING + MOST];
  const tp_vec3 low = {0.5F, -0.2F, 0.2F}, high = {0.9F, 0.2F, 0.6F};
  tp_random random = tp_random_stream(2, 0);
  for (int i = 0; i < LASTING; i++) points[i] = random_point(&random, low, high);
  const tp_evidence evidence = {
      .cloud = {points, LASTING, &(tp_view){.count = LASTING}, .view_count = 1}};
  tp_map map = {0};
  map_of(&evidence, &map);
  for (int round = 0; round < 12; round++) {
    const int count = round % 3 == 2 ? 0 : tp_random_below(&random, MOST);
    for (int i = 0; i < count; i++) points[LASTING + i] = random_point(&random, low, high);
    expect_ok(tp_map_set_intruders(&map, points + LASTING, count, &error));
    for (int probe = 0; probe < 30; probe++) {
      const tp_vec3 place = random_point(&random, low, high);
      float nearest = 0.1F;
      for (int i = 0; i < LASTING + count; i++)
        nearest = tp_min(nearest, tp_distance(place, points[i]));
      expect_near(surface_distance(&map, place, 0.1F), nearest, 1e-6);
    }
  }
  tp_map_free(&map);
}

static void a_ray_ends_where_marching_finds_a_rod(void **unused) {
  (void)unused;
  tp_random random = tp_random_stream(3, 0);
  int hits = 0;
  for (int i = 0; i < 300; i++) {
    const tp_vec3 low = {-0.3F, -0.3F, 0.3F}, high = {0.3F, 0.3F, 0.9F};
    const tp_vec3 from = random_point(&random, low, high);
    const tp_rods rods = {1, {{from, i % 4 ? random_point(&random, low, high) : from, 0.1F}}};
    tp_vec3 way = tp_unit(random_point(&random, low, high));
    float range = INFINITY, marched = 0;
    tp_cast_rods(&rods, &(tp_ray_grid){{0, 0, 0}, 1, 1, &way, &range});
    for (int step = 0; step < 3000 && marched < 2; step++)
      marched += tp_rods_distance(&rods, tp_scale(way, marched));
    expect_near(tp_min(range, 2), tp_min(marched, 2), 1e-3);
    hits += range < 2;
  }
  expect_between(hits, 30, 270);
}

// The first joint tells how far along the straight move a frame is, and the second must agree.
static void expect_on_path(const tp_plan *plan, float first, float last) {
  const int dof = arm()->dof;
  for (const float *at = plan->configs; at <= tp_plan_end(plan, dof); at += dof)
    expect_near(at[1] - arm()->home[1], (at[0] - arm()->home[0]) / 2, 1e-5);
  expect_near(plan->configs[0], first, 1e-5);
  expect_near(tp_plan_end(plan, dof)[0], last, 1e-5);
  expect_between(tp_motion_limit_use(arm(), plan->configs, plan->frame_count).share, 0, 1);
}

static void resuming_and_recoiling_keep_to_the_path_and_the_limits(void **unused) {
  (void)unused;
  const int dof = arm()->dof;
  float to[TP_MAX_DOF] = {0};
  for (int i = 0; i < dof; i++) to[i] = arm()->home[i] + (i == 0 ? 1.2F : i == 1 ? 0.6F : 0);
  tp_plan plan = {0}, halted = {0}, other = {0};
  expect_ok(tp_time_move(arm(), arm()->home, to, 2, &plan, &error));
  for (int frame = 1; frame < plan.frame_count; frame++) {
    expect_ok(tp_brake(arm(), &plan, frame, &halted, &error));
    expect_ok(tp_resume(arm(), &plan, (float)(frame + halted.frame_count - 1) / 2, &other, &error));
    expect_on_path(&other, tp_plan_end(&halted, dof)[0], to[0]);
    expect_ok(tp_recoil(arm(), &plan, frame, 0.05F, &other, &(int){0}, &error));
    const float *end = tp_plan_end(&other, dof), *met = plan.configs + (ptrdiff_t)frame * dof;
    expect_on_path(&other, arm()->home[0], end[0]);
    assert_true(end[0] < met[0]);
    assert_true(end[0] == arm()->home[0] ||
                tp_distance(tp_tip_at(arm(), end), tp_tip_at(arm(), met)) >= 0.05F);
  }
  tp_plan_free(&plan);
  tp_plan_free(&halted);
  tp_plan_free(&other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_past_pose_is_that_of_its_moment),
      cmocka_unit_test(a_frame_frees_only_what_it_has_measured_within_its_range),
      cmocka_unit_test(a_frame_in_other_units_is_refused),
      cmocka_unit_test(intruders_come_and_go_and_the_rest_stays),
      cmocka_unit_test(a_ray_ends_where_marching_finds_a_rod),
      cmocka_unit_test(resuming_and_recoiling_keep_to_the_path_and_the_limits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
