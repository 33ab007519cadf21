// The solid must cover each true wall, and its true holes must stay open.
#include "core/random.h"
#include "tests/support/clouds.h"
#include "tests/support/expect.h"

static const float kArm = 0.019F;
static const float kArmWithMargin = 0.021F;

// The least distance to anything along the line through the wall at (y, z).
static float clearance_through(const tp_world *world, const sampled_wall *wall, float y, float z) {
  float least = 1;
  for (int k = -15; k <= 25; ++k) {
    least = tp_obstacles_distance(&world->host, wall_point(wall, y, z, 0.002F * (float)k), least);
  }
  return least;
}

// No place with the margin to spare touches the true wall, which goes on far past its scan.
static void expect_covered(const tp_world *world, const sampled_wall *wall) {
  tp_random random = {1};
  const float half = wall->curvature == 0 ? 1 : 0.4F;
  for (int i = 0; i < 8000; ++i) {
    const float range = i % 2 ? half : wall->hole_radius + 0.02F;
    const float y = (i % 2 ? 0 : wall->hole_y) + tp_random_uniform(&random, -range, range);
    const float z = (i % 2 ? 0 : wall->hole_z) + tp_random_uniform(&random, -range, range);
    const float depth = tp_random_uniform(&random, -0.015F, 0.035F);
    const float aside = wall->hole_radius - hypotf(y - wall->hole_y, z - wall->hole_z);
    const float truth = hypotf(tp_max(aside, 0), tp_max(fabsf(depth - 0.01F) - 0.01F, 0));
    if (truth >= kArm) continue;
    const float found = tp_obstacles_distance(&world->host, wall_point(wall, y, z, depth), 1);
    if (!(found < kArmWithMargin)) {
      fail_msg("pitch %g, pattern %d: (%g, %g, %g) is %g from the wall, but seems %g clear",
               wall->pitch, wall->pattern, y, z, depth, truth, found);
    }
  }
}

static void expect_sealed(tp_cloud *cloud, sampled_wall wall) {
  tp_world world = {0};
  world_from(cloud, &world);
  wall.hole_radius = 0;
  expect_covered(&world, &wall);
  assert_int_equal(world.opening_count, 0);
  tp_world_free(&world);
}

static void expect_open(tp_cloud *cloud, const sampled_wall *wall, bool proven) {
  tp_world world = {0};
  world_from(cloud, &world);
  expect_covered(&world, wall);
  if (world.opening_count == 0) fail_msg("pitch %g, pattern %d: shut", wall->pitch, wall->pattern);
  expect_between(clearance_through(&world, wall, wall->hole_y, wall->hole_z), kArmWithMargin, 1);
  const tp_opening *opening = &world.openings[0];
  const tp_vec3 centre = wall_point(wall, wall->hole_y, wall->hole_z, 0);
  expect_between(tp_distance(opening->centre, centre), 0, wall->pitch + 0.003F);
  expect_near(opening->radius, wall->hole_radius, 1.5F * wall->pitch + 0.003F);
  const tp_vec3 before = wall_point(wall, wall->hole_y, wall->hole_z, -1);
  expect_near(tp_dot(opening->normal, tp_sub(before, centre)), 1, 0.01);
  assert_int_equal(opening->proven, proven);
  assert_int_equal(tp_world_opening_at(&world, opening->sheet, centre), 0);
  assert_int_equal(tp_world_opening_at(&world, opening->sheet, wall_point(wall, -0.3F, 0, 0)), -1);
  tp_world_free(&world);
}

static void a_sealed_wall_is_solid_however_it_is_sampled(void **state) {
  (void)state;
  const float pitches[] = {0.004F, 0.011F, 0.02F, 0.03F, 0.05F, 0.08F, 0.12F};
  for (int i = 0; i < 21; ++i) {
    const sampled_wall wall = {.pattern = i % 3, .pitch = pitches[i / 3], .noise = i % 2 * 0.001F};
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &wall);
    expect_sealed(&cloud, wall);
  }
}

static void a_hole_stays_open_if_it_is_wider_than_the_sampling(void **state) {
  (void)state;
  const sampled_wall walls[] = {
      {.pitch = 0.002F, .hole_radius = 0.025F, .noise = 0.001F},
      {.pitch = 0.004F, .hole_radius = 0.025F},
      {.pitch = 0.005F, .hole_radius = 0.025F, .hole_y = 0.1F},
      {.pitch = 0.01F, .hole_radius = 0.03F, .hole_y = 0.103F, .noise = 0.001F},
      {.pitch = 0.02F, .hole_radius = 0.05F, .hole_z = -0.107F},
      {.pattern = WALL_RANDOM, .pitch = 0.003F, .hole_radius = 0.03F, .noise = 0.001F},
      {.pattern = WALL_RANDOM, .pitch = 0.01F, .hole_radius = 0.05F, .noise = 0.002F},
      {.pattern = WALL_LINES, .pitch = 0.01F, .hole_radius = 0.04F},
      {.pattern = WALL_LINES, .pitch = 0.03F, .hole_radius = 0.08F, .noise = 0.001F},
      {.pitch = 0.004F, .hole_radius = 0.03F, .yaw = 0.5F, .lean = 0.3F, .noise = 0.001F},
      {.pitch = 0.004F, .hole_radius = 0.04F, .hole_y = 0.1F, .curvature = 1, .noise = 0.001F},
      {.pitch = 0.01F, .hole_radius = 0.05F, .hole_y = 0.1F, .curvature = -0.7F},
  };
  for (size_t i = 0; i < sizeof walls / sizeof *walls; ++i) {
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &walls[i]);
    expect_open(&cloud, &walls[i], false);
  }
}

static void a_sparse_wall_is_solid_with_two_faces_or_a_fold(void **state) {
  (void)state;
  const float pitches[] = {0.01F, 0.03F, 0.06F};
  for (int i = 0; i < 12; ++i) {
    const sampled_wall wall = {.pattern = i % 2, .pitch = pitches[i / 4]};
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &wall);
    sampled_wall other = wall;
    other.depth = i / 2 % 2 ? 0.05F : 0;
    other.yaw = i / 2 % 2 ? 0 : 0.4F;
    cloud_add_wall(&cloud, &other);
    expect_sealed(&cloud, wall);
  }
}

static void duplicates_do_not_pass_for_density(void **state) {
  (void)state;
  const sampled_wall wall = {.pitch = 0.06F};
  tp_cloud cloud = {0};
  for (int copy = 0; copy < 200; ++copy) cloud_add_wall(&cloud, &wall);
  expect_sealed(&cloud, wall);
}

static void a_sparse_part_of_a_dense_wall_is_solid(void **state) {
  (void)state;
  const wall_area parts[] = {{-0.15F, -0.15F, 0.15F, 0.15F}, {0, -0.31F, 0.41F, 0.31F}};
  for (int i = 0; i < 4; ++i) {
    const sampled_wall dense = {.pitch = 0.004F, .blank = parts[i / 2]};
    const sampled_wall sparse = {.pattern = i % 2, .pitch = 0.05F, .area = parts[i / 2]};
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &dense);
    cloud_add_wall(&cloud, &sparse);
    expect_sealed(&cloud, dense);
  }
}

static void a_hole_is_judged_by_the_sampling_round_it(void **state) {
  (void)state;
  const wall_area middle = {-0.15F, -0.15F, 0.15F, 0.15F};
  const float pitches[2][2] = {{0.003F, 0.05F}, {0.012F, 0.003F}};
  for (int i = 0; i < 2; ++i) {
    const sampled_wall near = {.pitch = pitches[i][0], .area = middle, .hole_radius = 0.04F};
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &near);
    cloud_add_wall(&cloud, &(sampled_wall){.pitch = pitches[i][1], .blank = middle});
    expect_open(&cloud, &near, false);
  }
}

static void notches_and_strips_in_the_scan_are_solid(void **state) {
  (void)state;
  const wall_area blanks[] = {{-0.05F, -1, 0.05F, 1}, {-0.05F, 0.1F, 0.05F, 1}, {0.1F, 0, 1, 1}};
  for (int i = 0; i < 3; ++i) {
    const sampled_wall wall = {.pitch = 0.005F, .blank = blanks[i], .noise = 0.001F};
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &wall);
    expect_sealed(&cloud, wall);
  }
}

static void a_cut_hole_needs_a_bore_and_most_of_its_rim(void **state) {
  (void)state;
  sampled_wall wall = {.pitch = 0.004F, .hole_radius = 0.08F, .hole_z = 0.235F};
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &wall);
  expect_sealed(&cloud, wall);

  cloud_add_wall(&cloud, &wall);
  cloud_add_bore(&cloud, &wall, 0.02F);
  expect_open(&cloud, &wall, true);

  wall.hole_z = 0.29F;
  cloud_add_wall(&cloud, &wall);
  cloud_add_bore(&cloud, &wall, 0.02F);
  expect_sealed(&cloud, wall);
}

static void both_faces_and_the_bore_make_one_slab(void **state) {
  (void)state;
  const float thicknesses[] = {0.01F, 0.02F, 0.04F, 0.14F};
  for (int i = 0; i < 4; ++i) {
    const sampled_wall front = {.pitch = 0.005F, .hole_radius = i % 2 ? 0.1F : 0.03F};
    sampled_wall back = front;
    back.depth = thicknesses[i];
    tp_cloud cloud = {0};
    cloud_add_wall(&cloud, &back);
    cloud_add_wall(&cloud, &front);
    cloud_add_bore(&cloud, &front, back.depth);
    tp_world world = {0};
    world_from(&cloud, &world);
    expect_covered(&world, &front);
    assert_true(world.opening_count > 0 && world.openings[0].proven);
    expect_between(clearance_through(&world, &back, 0, 0), front.hole_radius - 0.004F, 1);
    const tp_vec3 within = wall_point(&back, 0.7F, 0, -0.001F);
    expect_near(tp_obstacles_distance(&world.host, within, 1), 0, 1e-6);
    expect_between(tp_obstacles_distance(&world.host, wall_point(&back, 0.7F, 0, 0.08F), 1), 0.059,
                   0.081);
    tp_world_free(&world);
  }
}

static void outliers_and_a_floor_change_nothing(void **state) {
  (void)state;
  const sampled_wall wall = {.pitch = 0.004F, .noise = 0.001F, .hole_radius = 0.04F};
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &wall);
  cloud_add_wall(
      &cloud, &(sampled_wall){
                  .pattern = WALL_RANDOM, .pitch = 0.04F, .noise = 0.012F, .hole_radius = 0.04F});
  cloud_add_panel(&cloud, tp_vec(-1, -1, 0), tp_vec(3, 0, 0), tp_vec(0, 2, 0), 0.02F);
  cloud_add(&cloud, tp_vec(3e38F, -3e38F, 1e20F));
  expect_open(&cloud, &wall, false);
}

static void a_far_wall_proves_a_hole_but_opens_no_edge(void **state) {
  (void)state;
  const sampled_wall wall = {.pitch = 0.005F, .hole_radius = 0.04F};
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &wall);
  cloud_add_panel(&cloud, tp_vec(1.4F, -0.8F, 0), tp_vec(0, 1.6F, 0), tp_vec(0, 0, 1), 0.01F);
  expect_open(&cloud, &wall, true);
}

// The cloud of a 0.2 m panel at x = 0.6 before a wall, as a sensor at (0.3, 0, 0.4) sees it.
static void add_panel_before_wall(tp_cloud *cloud) {
  cloud_add_wall(cloud,
                 &(sampled_wall){.pitch = 0.005F, .blank = {-0.166F, -0.166F, 0.166F, 0.166F}});
  cloud_add_wall(
      cloud, &(sampled_wall){.pitch = 0.003F, .depth = -0.2F, .area = {-0.1F, -0.1F, 0.1F, 0.1F}});
}

static void a_panel_ends_at_its_silhouette_and_its_shadow_is_solid(void **state) {
  (void)state;
  for (int with_origin = 0; with_origin < 2; ++with_origin) {
    tp_cloud cloud = {0};
    add_panel_before_wall(&cloud);
    if (with_origin) cloud_set_origin(&cloud, tp_vec(0.3F, 0, 0.4F));
    tp_world world = {0};
    world_from(&cloud, &world);
    expect_near(tp_obstacles_distance(&world.host, tp_vec(0.61F, 0, 0.4F), 1), 0, 1e-6);
    expect_near(tp_obstacles_distance(&world.host, tp_vec(0.61F, 0.2F, 0.4F), 1), 0.1, 0.006);
    expect_near(tp_obstacles_distance(&world.host, tp_vec(0.61F, 0, 0.6F), 1), 0.1, 0.006);
    assert_int_equal(world.opening_count, !with_origin);
    assert_false(world.openings[0].proven);
    tp_world_free(&world);
  }
}

static void a_doorway_is_open_where_a_sensor_saw_through_it(void **state) {
  (void)state;
  const sampled_wall wall = {.pitch = 0.005F, .blank = {-0.1F, -1, 0.1F, 0.1F}};
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &wall);
  cloud_add_wall(
      &cloud,
      &(sampled_wall){.pitch = 0.01F, .depth = 0.5F, .area = {-0.19F, -0.39F, 0.19F, 0.19F}});
  cloud_set_origin(&cloud, tp_vec(0.3F, 0, 0.4F));
  tp_world world = {0};
  world_from(&cloud, &world);
  expect_between(clearance_through(&world, &wall, 0, -0.05F), 0.08, 0.1);
  expect_near(clearance_through(&world, &wall, 0, -0.27F), 0, 1e-6);
  expect_near(clearance_through(&world, &wall, 0.6F, 0), 0, 1e-6);
  tp_world_free(&world);
}

static void the_faces_of_a_box_end_at_its_corners(void **state) {
  (void)state;
  const tp_vec3 low = {0.5F, 0.15F, 0.2F};
  const tp_vec3 sides[3] = {{0.2F, 0, 0}, {0, 0.25F, 0}, {0, 0, 0.3F}};
  tp_cloud cloud = {0};
  for (int face = 0; face < 6; ++face) {
    const tp_vec3 corner = face < 3 ? low : tp_add(low, sides[face % 3]);
    cloud_add_panel(&cloud, corner, sides[(face + 1) % 3], sides[(face + 2) % 3], 0.005F);
  }
  tp_world world = {0};
  world_from(&cloud, &world);
  assert_int_equal(world.host.sheet_count, 6);
  for (int i = 0; i < 8; ++i) {  // on the lines of its edges, 0.2 past a corner
    const tp_vec3 at = {i % 2 ? 0.5F : 0.7F, i / 2 % 2 ? 0.15F : 0.4F, i / 4 ? 0.7F : 0};
    expect_near(tp_obstacles_distance(&world.host, at, 1), 0.19, 0.02);
    expect_near(tp_obstacles_distance(&world.host, tp_vec(at.x, -0.05F, 0.35F), 1), 0.19, 0.02);
  }
  tp_world_free(&world);
}

static void posts_make_no_sheet(void **state) {
  (void)state;
  for (int apart = 1; apart <= 5; ++apart) {
    tp_cloud cloud = {0};
    for (int i = 0; i < 2 * 30 * 200; ++i) {
      const int level = i / 60;
      const float angle = TP_PI * (float)(i / 2 % 30) / 15;
      cloud_add(&cloud, tp_vec(0.7F + 0.025F * cosf(angle),
                               0.1F * (float)(i % 2 * apart) + 0.025F * sinf(angle),
                               0.004F * (float)level));
    }
    tp_world world = {0};
    world_from(&cloud, &world);
    assert_int_equal(world.host.sheet_count, 0);
    tp_world_free(&world);
  }
}

static void a_sheet_leads_to_its_opening_and_never_overstates_a_distance(void **state) {
  (void)state;
  const sampled_wall wall = {.pitch = 0.004F, .hole_radius = 0.05F, .hole_y = 0.1F, .yaw = 0.3F};
  tp_cloud cloud = {0};
  cloud_add_wall(&cloud, &wall);
  tp_world world = {0};
  world_from(&cloud, &world);
  tp_random random = {2};
  for (int i = 0; i < 2000; ++i) {
    const float angle = tp_random_uniform(&random, 0, 2 * TP_PI);
    const float radius = 0.02F * expf(tp_random_uniform(&random, 0, 4));
    const float depth = tp_random_uniform(&random, -0.1F, 0.1F);
    const tp_vec3 at = wall_point(&wall, 0.1F + radius * cosf(angle), radius * sinf(angle), depth);
    const tp_sheet_place place = tp_sheet_locate(world.host.sheets, at);
    const tp_vec3 to_axis = tp_unit(tp_sub(wall_point(&wall, 0.1F, 0, depth), at));
    expect_near(place.height, -depth, 1e-4);
    expect_near(place.opening, 0.055F - radius, 0.005F + 0.02F * radius);
    expect_between(tp_dot(place.toward, to_axis), 0.7, 1.001);
    const float solid = hypotf(tp_max(place.opening, 0), tp_max(fabsf(depth - 0.01F) - 0.01F, 0));
    expect_near(tp_sheet_distance(world.host.sheets, at), solid, 1e-4);
  }
  tp_world_free(&world);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_sealed_wall_is_solid_however_it_is_sampled),
      cmocka_unit_test(a_hole_stays_open_if_it_is_wider_than_the_sampling),
      cmocka_unit_test(a_sparse_wall_is_solid_with_two_faces_or_a_fold),
      cmocka_unit_test(duplicates_do_not_pass_for_density),
      cmocka_unit_test(a_sparse_part_of_a_dense_wall_is_solid),
      cmocka_unit_test(a_hole_is_judged_by_the_sampling_round_it),
      cmocka_unit_test(notches_and_strips_in_the_scan_are_solid),
      cmocka_unit_test(a_cut_hole_needs_a_bore_and_most_of_its_rim),
      cmocka_unit_test(both_faces_and_the_bore_make_one_slab),
      cmocka_unit_test(outliers_and_a_floor_change_nothing),
      cmocka_unit_test(a_far_wall_proves_a_hole_but_opens_no_edge),
      cmocka_unit_test(a_panel_ends_at_its_silhouette_and_its_shadow_is_solid),
      cmocka_unit_test(a_doorway_is_open_where_a_sensor_saw_through_it),
      cmocka_unit_test(the_faces_of_a_box_end_at_its_corners),
      cmocka_unit_test(posts_make_no_sheet),
      cmocka_unit_test(a_sheet_leads_to_its_opening_and_never_overstates_a_distance),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
