#include "envs/sim/depth_camera.h"
#include "infer/world/inner_view.h"
#include "tests/support/robots.h"

static tp_error error;

// What becomes of the place 0.1 behind a plate in the cell, once a camera has faced the plate.
static tp_place_state behind_plate(float heading, bool inner) {
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  static tp_scene scene;
  const tp_vec3 middle = {0.45F, 0.3F, 0.3F}, way = {heading, 0, 0};
  scene.solid_count = 0;
  tp_scene_add_solid(&scene,
                     tp_solid_at(middle, tp_vec(0, 0, 0), tp_vec(0.01F, 0.1F, 0.1F), false));
  const tp_frame camera = tp_frame_across(tp_along(middle, way, -0.15F), way);
  tp_cloud image, far = {&(tp_vec3){-1, -1, 1}, .count = 1};
  const tp_evidence evidence = {.cloud = far};
  tp_map map = {0};
  expect_ok(tp_scene_image(&scene, &camera, 0, &image, &error));
  expect_ok(
      tp_map_build(&evidence, &(tp_map_settings){arm, .reach = 2, .threads = 1}, &map, &error));
  expect_ok(tp_map_place_robot(&map, arm->home, &error));
  const tp_vec3 behind = tp_along(middle, way, 0.1F);
  assert_int_equal(tp_map_state_at(&map, behind), TP_PLACE_CELL);
  expect_ok((inner ? tp_map_add_inner_view : tp_map_add_rays)(&map, &image, NULL, &error));
  assert_int_equal(tp_map_state_at(&map, tp_along(middle, way, -0.05F)), TP_PLACE_FREE);
  const tp_place_state state = tp_map_state_at(&map, behind);
  tp_map_free(&map);
  tp_cloud_free(&image);
  return state;
}

static void only_a_view_that_looks_away_from_the_base_hides_the_cell(void **state) {
  (void)state;
  assert_int_equal(behind_plate(1, true), TP_PLACE_HIDDEN);
  assert_int_equal(behind_plate(-1, true), TP_PLACE_CELL);
  assert_int_equal(behind_plate(-1, false), TP_PLACE_HIDDEN);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_a_view_that_looks_away_from_the_base_hides_the_cell)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
