// The frontier that the back end under test finds ahead, against the host's own and the map's
// rules.
#include "envs/sim/depth_camera.h"
#include "infer/check/device_frontier.h"
#include "tests/support/device.h"
#include "tests/support/maps.h"

static const float kRevealed = 0.3F;  // m, round the goal

static void prepare(const tp_evidence *evidence, tp_vec3 goal, tp_map *map) {
  map_of(evidence, map);
  tp_map_add_passage(map,
                     (tp_capsule){tp_along(goal, tp_vec(-1, 0, 0), 0.2F), goal, .radius = 0.03F});
}

// Rounding may put a corner on the other side, so a few points may differ.
static void expect_nearly_within(const tp_point_bvh *some, const tp_point_bvh *all) {
  int strays = 0;
  for (int i = 0; i < some->leaf_count * TP_BVH_LEAF; i++) {
    const tp_vec3 point = tp_bvh_point(&some->leaves[i / TP_BVH_LEAF], i % TP_BVH_LEAF);
    strays += point.x != TP_BVH_FAR && !(tp_bvh_nearest(all, point, 0.01F).distance < 1e-5F);
  }
  assert_true(some->count > 5000);
  assert_in_range(strays, 0, some->count / 200);
}

static void expect_on_the_boundary(const tp_map *map) {
  const tp_point_bvh *frontier = &map->blocks.frontier.index;
  const tp_frame *axes = &map->blocks.lattice.frame;
  int strays = 0;
  for (int i = 0; i < frontier->leaf_count; i++) {
    const tp_vec3 point = tp_bvh_point(&frontier->leaves[i], 0);
    bool borders = false;
    for (int k = 0; k < 6; k++) {
      const tp_vec3 axis = k < 2 ? axes->x : k < 4 ? axes->y : axes->z;
      const float step = map->blocks.lattice.step / (k % 2 ? -TP_EIGHTHS : TP_EIGHTHS);
      borders |= tp_map_state_at(map, tp_along(point, axis, step)) == TP_PLACE_HIDDEN;
    }
    strays += !borders || tp_map_state_at(map, point) == TP_PLACE_HIDDEN;
  }
  assert_in_range(strays, 0, frontier->leaf_count / 100);
}

static void it_is_the_hosts_frontier_until_the_map_changes(void **state) {
  tp_error error;
  tp_scene scene;
  tp_evidence evidence = {0};
  tp_map ahead = {0}, lazy = {0};
  expect_ok(tp_scene_sample(TP_FAMILY_POSTS, 1, &shared_robot(ROBOT_UR5)->arm, &scene, &error));
  expect_ok(tp_scene_scan(&scene, 1, &evidence.cloud, &error));
  prepare(&evidence, scene.goal, &ahead);
  prepare(&evidence, scene.goal, &lazy);
  ahead.blocks.reach = tp_norm(scene.goal);  // so that the host has to build some itself
  expect_ok(tp_find_frontier_ahead(*state, &ahead, &error));
  assert_non_null(ahead.blocks.found_ahead);
  for (int changes = 0; changes < 2; changes++) {
    tp_map_reveal(&ahead, scene.goal, kRevealed, true);
    tp_map_reveal(&lazy, scene.goal, kRevealed, true);
    expect_nearly_within(&ahead.blocks.frontier.index, &lazy.blocks.frontier.index);
    expect_nearly_within(&lazy.blocks.frontier.index, &ahead.blocks.frontier.index);
    expect_on_the_boundary(&ahead);
    const tp_capsule wide = {tp_scale(scene.goal, 0.6F), scene.goal, .radius = 0.15F};
    tp_map_add_passage(&ahead, wide);
    tp_map_add_passage(&lazy, wide);
  }
  tp_map_free(&ahead);
  tp_map_free(&lazy);
  tp_evidence_free(&evidence);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_is_the_hosts_frontier_until_the_map_changes)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
