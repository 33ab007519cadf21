// The grown families against the monitor, and `behind` against the cameras.
#include <stdlib.h>
#include <string.h>

#include "core/robot/kinematics.h"
#include "envs/generators/witness.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/score.h"
#include "tests/support/robots.h"

static void expect_witness(tp_family family, int seed, const tp_arm *arm, float room) {
  tp_error error;
  tp_scene scene;
  tp_witness witness;
  expect_ok(tp_scene_witness(family, seed, arm, &scene, &witness, &error));
  expect_ok(tp_scene_check_scan(&scene, &error));
  assert_memory_equal(witness.configs, scene.start, sizeof(float) * arm->dof);
  for (int f = 0; f < TP_WITNESS_FRAMES; f++) {
    const float *config = &witness.configs[f * arm->dof];
    for (int i = 0; i < arm->dof; i++) expect_between(config[i], arm->lower[i], arm->upper[i]);
    for (int s = 0; s < arm->segment_count; s++) {
      const float *k = &config[arm->joint_count + 3 * s];
      expect_between(hypotf(k[0], k[1]), 0, arm->segments[s].max_curvature);
    }
  }
  const tp_score score = tp_score_motion(&scene, arm, witness.configs, TP_WITNESS_FRAMES);
  assert_false(score.collision);
  expect_between(score.tip_distance, 0, 0.001);
  expect_between(score.clearance, room, room + 0.04);
  for (int i = 0; i < scene.solid_count && arm == &shared_robot(ROBOT_UR5)->arm; i++) {
    const tp_vec3 size = scene.solids[i].size;
    expect_between(tp_min(size.x, tp_min(size.y, size.z)), 0.004 - 1e-6, 0.2);
  }
}

static void every_witness_reaches_its_goal_with_room(void **state) {
  (void)state;
  for (int seed = 0; seed < 40; seed++) {
    const tp_arm *arm = &shared_robot(seed % 8 ? ROBOT_UR5 : ROBOT_SEVEN)->arm;
    expect_witness(TP_FAMILY_GROWN, seed, arm, 0.012F);
    expect_witness(TP_FAMILY_GROWN_TIGHT, seed, arm, 0.005F);
    expect_witness(TP_FAMILY_GROWN_HELD_OUT, seed, arm, 0.012F);
    expect_witness(TP_FAMILY_GROWN_TIGHT_HELD_OUT, seed, arm, 0.005F);
  }
  tp_error error;
  tp_witness witness;
  expect_failure(tp_scene_witness(TP_FAMILY_BEHIND, 0, &shared_robot(ROBOT_UR5)->arm,
                                  &(tp_scene){0}, &witness, &error),
                 TP_BAD_INPUT, "no witness");
}

static tp_vec3 tip_at(const tp_arm *arm, const tp_witness *witness, int frame) {
  tp_pose pose;
  tp_pose_arm(arm, &witness->configs[frame * arm->dof], &pose);
  return tp_pose_tip(arm, &pose);
}

// The last bend is measured as the circle through three places of the tip.
static void the_tip_follows_the_benchmarks_curve(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  const int last = TP_WITNESS_FRAMES - 1;
  tp_error error;
  for (int seed = 0; seed < 40; seed++) {
    const bool tight = seed % 2;
    tp_witness witness;
    expect_ok(tp_scene_witness(tight ? TP_FAMILY_GROWN_TIGHT : TP_FAMILY_GROWN, seed, arm,
                               &(tp_scene){0}, &witness, &error));
    const tp_vec3 entry = tip_at(arm, &witness, 1);
    expect_near(entry.x, 0.73, 0.021);
    expect_near(entry.y, 0, 0.201);
    expect_near(entry.z, 0.38, 0.101);
    expect_between(tp_unit(tp_sub(tip_at(arm, &witness, 6), entry)).x, cos(25.1 * M_PI / 180), 1);
    double length = 0;
    for (int f = 1; f < last; f++)
      length += tp_distance(tip_at(arm, &witness, f), tip_at(arm, &witness, f + 1));
    expect_near(length, 0.2, 0.001);
    const tp_vec3 a = tp_sub(tip_at(arm, &witness, last), tip_at(arm, &witness, last - 5));
    const tp_vec3 b = tp_sub(tip_at(arm, &witness, last - 10), tip_at(arm, &witness, last - 5));
    const double curvature = 2 * tp_norm(tp_cross(tp_unit(a), tp_unit(b))) / tp_distance(a, b);
    expect_near(curvature, tight ? 7 : 4, tight ? 2.1 : 3.1);
  }
}

// Taking the hidden shapes away must change no pixel.
static void behind_hides_its_shapes(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  tp_error error;
  int walls = 0, hiding = 0, near_axis = 0;
  for (int seed = 0; seed < 200; seed++) {
    tp_scene scene;
    expect_ok(tp_scene_sample(TP_FAMILY_BEHIND, seed, arm, &scene, &error));
    const tp_solid *block = &scene.solids[0];
    const tp_hole *hole = &scene.walls[0].holes[0];
    const float back = scene.wall_count ? 0.82F : block->frame.origin.x + block->size.x / 2;
    expect_between(scene.goal.x - back, -1e-6, 0.2 + 1e-6);
    expect_between(tp_score_motion(&scene, arm, scene.start, 1).clearance, 0.0199, 1);
    walls += scene.wall_count;
    hiding += scene.solid_count > !scene.wall_count;
    near_axis += scene.wall_count && hypotf(scene.goal.y - hole->y, scene.goal.z - hole->z) <= 0.1F;
    if (seed >= 24) continue;
    tp_cloud with, without;
    expect_ok(tp_scene_scan(&scene, 1, &with, &error));
    scene.solid_count = !scene.wall_count;
    expect_ok(tp_scene_scan(&scene, 1, &without, &error));
    assert_int_equal(with.count, without.count);
    assert_true(memcmp((void *)with.points, (void *)without.points, sizeof(tp_vec3) * with.count) ==
                0);
    tp_cloud_free(&with);
    tp_cloud_free(&without);
  }
  expect_between(walls, 75, 125);
  expect_between(hiding, 190, 200);
  expect_near((double)near_axis / walls, 0.5, 0.15);
}

static void each_family_has_its_cameras_and_its_steps(void **state) {
  (void)state;
  tp_error error;
  for (int family = 0; family < TP_FAMILY_COUNT; family++) {
    tp_scene scene;
    expect_ok(tp_scene_sample(family, 3, &shared_robot(ROBOT_UR5)->arm, &scene, &error));
    const bool walled = family <= TP_FAMILY_VARIED, fine = family >= TP_FAMILY_GROWN;
    expect_near(tp_scene_time_limit(&scene), walled ? 12.8 : 30, 0);
    if (fine) expect_near(scene.scan.x, 0.4, 1e-6);
    tp_cloud cloud;
    expect_ok(tp_scene_scan(&scene, 1, &cloud, &error));
    if (!walled) assert_int_equal(cloud.count, fine ? 5 * 320 * 240 : 5 * 160 * 120);
    for (int i = 0; i < cloud.views[0].count && walled; i++)
      expect_between(tp_distance(cloud.points[i], cloud.views[0].origin), 0, 1.506);
    tp_cloud_free(&cloud);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_witness_reaches_its_goal_with_room),
      cmocka_unit_test(the_tip_follows_the_benchmarks_curve),
      cmocka_unit_test(behind_hides_its_shapes),
      cmocka_unit_test(each_family_has_its_cameras_and_its_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
