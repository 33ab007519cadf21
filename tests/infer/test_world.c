// Worlds from the benchmark's scans, from real ones, and from clouds at the limits.
#include <unistd.h>

#include "core/random.h"
#include "core/robot.h"
#include "envs/scan.h"
#include "tests/support/clouds.h"
#include "tests/support/device.h"

static const float kArm = 0.019F;
static const float kArmWithMargin = 0.021F;

static void expect_target_open(const tp_world *world, const tp_wall *wall) {
  const tp_frame frame = tp_wall_frame(wall);
  const tp_hole *hole = &wall->holes[0];
  float least = 1;
  for (int k = -10; k <= 60; ++k) {
    const float depth = wall->thickness * (float)k / 50;
    const tp_vec3 on_axis = tp_transform(&frame, tp_vec(depth, hole->y, hole->z));
    least = tp_obstacles_distance(&world->host, on_axis, least);
  }
  expect_between(least, tp_min(hole->diameter / 2 - 0.003F, 0.03F), hole->diameter / 2 + 0.001F);
  const int opening =
      tp_world_opening_at(world, 0, tp_transform(&frame, tp_vec(0, hole->y, hole->z)));
  assert_true(opening >= 0 && world->openings[opening].proven);
  expect_near(world->openings[opening].radius, hole->diameter / 2, 0.0025);
  expect_between(world->host.sheets[0].thickness, wall->thickness - 0.001,
                 1.025 * wall->thickness + 0.004);
}

static void expect_wall_covered(const tp_world *world, tp_scene scene) {
  scene.wall_count = 1;
  scene.post_count = 0;
  const tp_wall *wall = &scene.walls[0];
  const tp_frame frame = tp_wall_frame(wall);
  tp_random random = {4};
  for (int i = 0; i < 4000; ++i) {
    const tp_hole *hole = &wall->holes[i % wall->hole_count];
    const float angle = tp_random_uniform(&random, 0, 2 * TP_PI);
    const float radius = hole->diameter / 2 + tp_random_uniform(&random, -kArm, i % 3 ? 0 : 0.8F);
    const float depth = tp_random_uniform(&random, -kArm, wall->thickness + kArm);
    const tp_vec3 at = tp_transform(
        &frame, tp_vec(depth, hole->y + radius * cosf(angle), hole->z + radius * sinf(angle)));
    if (at.z < kArm || tp_scene_distance(&scene, at) >= kArm) continue;
    expect_between(tp_obstacles_distance(&world->host, at, 1), 0, kArmWithMargin);
  }
}

static void scans_cover_the_wall_and_leave_its_hole_open(void **state) {
  tp_error error;
  tp_robot robot = {0};
  expect_ok(tp_robot_load(NULL, &robot, &error));
  const tp_world_settings settings = usual_world_settings();
  tp_world world = {0};
  for (int family = 0; family <= TP_FAMILY_POSTS; ++family) {
    tp_scene scene;
    tp_cloud cloud = {0};
    expect_ok(tp_scene_draw(family, family, &robot.arm, &scene, &error));
    expect_ok(tp_scene_scan(&scene, family, &cloud, &error));
    const tp_cloud without_origins = {.points = cloud.points, .count = cloud.count};
    for (int origins = 0; origins < 2; ++origins) {
      const tp_cloud *given = origins ? &cloud : &without_origins;
      expect_ok(tp_world_build(*state, given, &settings, &world, &error));
      assert_int_equal(world.host.sheet_count, scene.wall_count);
      expect_target_open(&world, &scene.walls[0]);
      expect_wall_covered(&world, scene);
    }
    tp_cloud_free(&cloud);
  }
  tp_world_free(&world);
  tp_robot_free(&robot);
}

static void only_points_in_reach_and_off_the_floor_are_indexed(void **state) {
  tp_error error;
  tp_vec3 points[] = {{1, 0, 0.003F}, {1, 0, -0.5F}, {1, 0, 0.01F}, {2, 0, 1}, {3e38F, 0, 3e38F}};
  const tp_world_settings settings = usual_world_settings();
  tp_world world = {0};
  expect_ok(tp_world_build(*state, &(tp_cloud){points, .count = 5}, &settings, &world, &error));
  assert_int_equal(world.points_in_reach, 3);
  assert_int_equal(world.host.seen.count, 1);
  expect_near(tp_index_point(world.host.sparse.leaves, 0).z, 0.01F, 0);

  expect_ok(tp_world_build(*state, &(tp_cloud){0}, &settings, &world, &error));
  assert_int_equal(world.points_in_reach, 0);
  expect_near(tp_obstacles_distance(&world.host, points[0], 5), 5, 0);
  tp_world_free(&world);
}

static void the_sparse_index_stays_near_every_point_and_reaches_the_device(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &(sampled_wall){.pitch = 0.003F, .noise = 0.001F, .hole_radius = 0.03F});
  const tp_world_settings settings = usual_world_settings();
  tp_world world = {0};
  expect_ok(tp_world_build(backend, &cloud, &settings, &world, &error));
  const tp_obstacles *host = &world.host;
  expect_between(host->sparse.count, 1, cloud.count / 2.0);

  enum { QUERIES = 200 };
  tp_vec3 queries[QUERIES];
  tp_neighbour found[QUERIES];
  for (int i = 0; i < QUERIES; ++i) {
    const tp_index *from = i % 2 ? &host->seen : &host->hidden;
    queries[i] = tp_index_point(&from->leaves[i * from->leaf_count / QUERIES], 0);
  }
  tp_neighbour *out = device_put(backend, NULL, sizeof found);
  TP_RUN(backend, nearest, .count = QUERIES, .index = world.device.sparse, .limit = 1,
         .queries = device_put(backend, queries, sizeof queries), .found = out);
  device_get(backend, found, out, sizeof found);
  for (int i = 0; i < QUERIES; ++i) expect_between(found[i].distance, 0, 1.8 * TP_SPARSE_VOXEL);

  tp_sheet sheet;
  float first_row[2];
  backend->ops->download(backend, &sheet, world.device.sheets, sizeof sheet);
  backend->ops->download(backend, first_row, sheet.field, sizeof first_row);
  assert_memory_equal(first_row, host->sheets[0].field, sizeof first_row);
  device_clear(backend);
  tp_world_free(&world);
  tp_cloud_free(&cloud);
}

static void a_table_top_does_not_continue_through_the_robot(void **state) {
  tp_error error;
  tp_cloud cloud = {0};
  cloud_add_panel(&cloud, tp_vec(0.5F, -0.3F, 0.2F), tp_vec(0.4F, 0, 0), tp_vec(0, 0.6F, 0), 0.01F);
  tp_robot robot;
  tp_pose pose;
  expect_ok(tp_robot_load(NULL, &robot, &error));
  tp_pose_arm(&robot.arm, robot.arm.home, &pose);
  tp_world_settings settings = usual_world_settings();
  settings.arm = &robot.arm;
  settings.pose = &pose;
  tp_world world = {0};
  expect_ok(tp_world_build(*state, &cloud, &settings, &world, &error));
  expect_near(tp_obstacles_distance(&world.host, tp_vec(0, 0, 0.19F), 1), 0.49, 0.01);
  expect_near(tp_obstacles_distance(&world.host, tp_vec(0.7F, 1, 0.19F), 1), 0, 0);
  tp_robot_free(&robot);
  tp_world_free(&world);
  tp_cloud_free(&cloud);
}

static void the_widest_openings_are_listed_and_all_are_open(void **state) {
  (void)state;
  enum { SIDE = 9 };
  tp_cloud cloud = {0};
  sampled_wall tiles[SIDE * SIDE];
  for (int i = 0; i < SIDE * SIDE; ++i) {
    const int row = i / SIDE;
    const float y = 0.12F * (float)(i % SIDE) - 0.5F;
    const float z = 0.12F * (float)row - 0.3F;
    tiles[i] = (sampled_wall){.pitch = 0.004F,
                              .area = {y - 0.06F, z - 0.06F, y + 0.056F, z + 0.056F},
                              .hole_y = y,
                              .hole_z = z,
                              .hole_radius = i < SIDE * SIDE - TP_MAX_OPENINGS ? 0.025F : 0.04F};
    cloud_add_wall(&cloud, &tiles[i]);
  }
  tp_world world = {0};
  world_from(&cloud, &world);
  assert_int_equal(world.opening_count, TP_MAX_OPENINGS);
  for (int i = 0; i < SIDE * SIDE; ++i) {
    const tp_vec3 centre = wall_point(&tiles[i], tiles[i].hole_y, tiles[i].hole_z, 0.01F);
    expect_between(tp_obstacles_distance(&world.host, centre, 1), kArmWithMargin, 0.041);
    assert_int_equal(tp_world_opening_at(&world, 0, centre) >= 0, tiles[i].hole_radius > 0.03F);
  }
  tp_world_free(&world);
}

static void too_many_surfaces_and_bad_settings_are_rejected(void **state) {
  tp_error error;
  tp_cloud cloud = {0};
  for (int i = 0; i <= TP_MAX_SHEETS; ++i) {
    const tp_vec3 corner = {0.15F * (float)i, 0, 0.1F};
    cloud_add_panel(&cloud, corner, tp_vec(0, 0.12F, 0), tp_vec(0, 0, 0.12F), 0.02F);
  }
  tp_world_settings settings = usual_world_settings();
  settings.reach = 50;
  tp_world world = {0};
  expect_failure(tp_world_build(*state, &cloud, &settings, &world, &error), TP_BAD_INPUT,
                 "more than 256 separate surfaces");
  settings.reach = INFINITY;
  expect_failure(tp_world_build(*state, &cloud, &settings, &world, &error), TP_BAD_INPUT, "reach");
  settings.wall_thickness = NAN;
  expect_failure(tp_world_build(*state, &cloud, &settings, &world, &error), TP_BAD_INPUT,
                 "thickness");
  tp_world_free(&world);
  tp_cloud_free(&cloud);
}

static void a_real_rooms_wall_is_solid_between_its_scan_lines(void **state) {
  const char *path = TP_SOURCE_DIR "/../shared/clouds/scene_room_opening.pcd";
  if (access(path, R_OK) != 0) skip();
  tp_error error;
  tp_cloud cloud = {0};
  expect_ok(tp_cloud_read(path, &cloud, &(tp_cloud_facts){0}, &error));
  const tp_world_settings settings = {.reach = 2, .floor = -1.25F, .wall_thickness = 0.02F};
  tp_world world = {0};
  expect_ok(tp_world_build(*state, &cloud, &settings, &world, &error));
  for (int i = 0; i < 100; ++i) {
    const tp_vec3 at = {0.01F * (float)i - 0.5F, -1.47F, 0.05F * (float)(i % 10)};
    float least = 1;
    for (int k = 0; k < world.host.sheet_count; ++k) {
      least = tp_min(tp_sheet_distance(&world.host.sheets[k], at), least);
    }
    expect_between(least, 0, kArm);
  }
  tp_world_free(&world);
  tp_cloud_free(&cloud);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(scans_cover_the_wall_and_leave_its_hole_open),
      cmocka_unit_test(only_points_in_reach_and_off_the_floor_are_indexed),
      cmocka_unit_test(the_sparse_index_stays_near_every_point_and_reaches_the_device),
      cmocka_unit_test(a_table_top_does_not_continue_through_the_robot),
      cmocka_unit_test(the_widest_openings_are_listed_and_all_are_open),
      cmocka_unit_test(too_many_surfaces_and_bad_settings_are_rejected),
      cmocka_unit_test(a_real_rooms_wall_is_solid_between_its_scan_lines),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
