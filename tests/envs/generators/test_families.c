// Each family against the benchmark's table: every figure stays in its range, and fills it.
#include "core/robot/kinematics.h"
#include "envs/scene/scene.h"
#include "tests/support/robots.h"

enum { DRAWS = 400 };

static tp_scene scenes[DRAWS];

static void draw(tp_family family, int robot) {
  tp_error error;
  for (int i = 0; i < DRAWS; i++) {
    expect_ok(tp_scene_sample(family, i, &shared_robot(robot)->arm, &scenes[i], &error));
  }
}

#define expect_range(value, low, high)                                      \
  do {                                                                      \
    double least = INFINITY, most = -INFINITY;                              \
    for (const tp_scene *s = scenes; s < scenes + DRAWS; s++) {             \
      expect_between(value, (low)-1e-5, (high) + 1e-5);                     \
      least = fmin(least, value);                                           \
      most = fmax(most, value);                                             \
    }                                                                       \
    expect_between(most - least, 0.95 * ((high) - (low)) - 1e-5, INFINITY); \
  } while (0)

static const tp_hole *target(const tp_scene *s) {
  return &s->walls[0].holes[0];
}

// From the target's centre on the back face, in the wall's frame.
static tp_vec3 goal_offset(const tp_scene *s) {
  const tp_wall *wall = &s->walls[0];
  const float x = s->goal.x - wall->distance;
  return tp_vec(cosf(wall->yaw) * x + sinf(wall->yaw) * s->goal.y - wall->thickness,
                cosf(wall->yaw) * s->goal.y - sinf(wall->yaw) * x - target(s)->y,
                s->goal.z - target(s)->z);
}

static tp_vec3 start_tip(const tp_scene *s) {
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  tp_pose pose;
  tp_pose_arm(arm, s->start, &pose);
  return tp_pose_tip(arm, &pose);
}

static void expect_usual_wall(tp_family family) {
  if (family != TP_FAMILY_TWO_WALLS) expect_range(s->wall_count, 1, 1);
  if (family != TP_FAMILY_NUMBER) expect_range(s->walls[0].hole_count, 1, 1);
  if (family != TP_FAMILY_DISTANCE) expect_range(s->walls[0].distance, 0.8, 0.8);
  if (family != TP_FAMILY_ANGLE) expect_range(s->walls[0].yaw, 0, 0);
  if (family != TP_FAMILY_TUNNEL) expect_range(s->walls[0].thickness, 0.02, 0.02);
  if (family != TP_FAMILY_POSTS) expect_range(s->post_count, 0, 0);
  if (family != TP_FAMILY_POSTS) expect_range(s->scan.x, 0.5, 0.5);
  if (family != TP_FAMILY_SIZE) expect_range(target(s)->y, -0.2, 0.2);
  if (family != TP_FAMILY_SIZE) expect_range(target(s)->z, 0.25, 0.45);
  if (family != TP_FAMILY_HOOK && family != TP_FAMILY_TWO_WALLS) {
    expect_range(tp_distance(goal_offset(s), tp_vec(0.08F, 0, 0)), 0, 0);
  }
}

static void expect_clear_start(const tp_arm *arm, const tp_scene *scene) {
  tp_pose pose;
  tp_pose_arm(arm, scene->start, &pose);
  expect_between(tp_pose_tip(arm, &pose).z, 0.1, 2);
  const tp_wall *wall = &scene->walls[0];
  for (int i = 0; i <= 300; i++) {
    const tp_place place = tp_place_at(arm, tp_arm_length(arm) * (float)i / 300);
    const tp_vec3 p = tp_pose_point(arm, &pose, place);
    const float room = tp_piece_radius(arm, place.piece) + 0.0199F;
    expect_between(cosf(wall->yaw) * (wall->distance - p.x) - sinf(wall->yaw) * p.y, room, 2);
    for (const tp_post *post = scene->posts; post < scene->posts + scene->post_count; post++) {
      expect_between(hypotf(p.x - post->x, p.y - post->y) - post->radius, room, 2);
    }
  }
}

static void every_family_has_the_usual_parts(void **state) {
  (void)state;
  const float diameters[TP_FAMILY_COUNT][2] = {
      {0.05F, 0.2F},  {0.05F, 0.2F}, {0.05F, 0.2F},  {0.05F, 0.2F},  {0.05F, 0.2F},
      {0.05F, 0.05F}, {0.06F, 0.1F}, {0.06F, 0.12F}, {0.08F, 0.12F}, {0.08F, 0.2F}};
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  for (int family = 0; family <= TP_FAMILY_POSTS; family++) {
    draw(family, ROBOT_UR5);
    expect_usual_wall(family);
    expect_range(target(s)->diameter, diameters[family][0], diameters[family][1]);
    for (int i = 0; i < DRAWS; i++) expect_clear_start(arm, &scenes[i]);
  }
}

static void size_and_its_starts(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  draw(TP_FAMILY_SIZE, ROBOT_UR5);
  expect_range(hypot(target(s)->y, target(s)->z - 0.35), 0, 0);
  for (int j = 0; j < 6; j++) expect_range(s->start[j] - arm->home[j], -0.25, 0.25);
  for (int i = 6; i < 12; i++) {
    const double bound = i % 3 < 2 ? 3 : 0;
    expect_range(s->start[i], -bound, bound);
  }
}

static void number(void **state) {
  (void)state;
  draw(TP_FAMILY_NUMBER, ROBOT_UR5);
  expect_range(s->walls[0].hole_count, 2, 4);
  expect_range(s->walls[0].holes[1].y, -0.35, 0.35);
  expect_range(s->walls[0].holes[1].z, 0.15, 0.6);
  expect_range(s->walls[0].holes[1].diameter, 0.05, 0.2);
  for (int i = 0; i < DRAWS; i++) {
    const tp_hole *holes = scenes[i].walls[0].holes;
    for (const tp_hole *a = holes; a < holes + scenes[i].walls[0].hole_count; a++) {
      for (const tp_hole *b = holes; b < a; b++) {
        expect_between(hypotf(a->y - b->y, a->z - b->z), 0.75 * (a->diameter + b->diameter), 1);
      }
    }
  }
}

static void angle_distance_and_tunnel(void **state) {
  (void)state;
  draw(TP_FAMILY_ANGLE, ROBOT_UR5);
  expect_range(s->walls[0].yaw * 180 / M_PI, -30, 30);
  expect_range(fabsf(s->walls[0].yaw) * 180 / M_PI, 10, 30);
  draw(TP_FAMILY_DISTANCE, ROBOT_UR5);
  expect_range(s->walls[0].distance, 0.7, 0.9);
  expect_range(fabs(s->walls[0].distance - 0.8), 0.04, 0.1);
  draw(TP_FAMILY_TUNNEL, ROBOT_UR5);
  expect_range(s->walls[0].thickness, 0.08, 0.14);
}

// Of the circle that leaves the axis 0.01 behind the wall and passes through the goal.
static double hook_curvature(const tp_scene *s) {
  const tp_vec3 chord = tp_sub(goal_offset(s), tp_vec(0.01F, 0, 0));
  return 2 * hypotf(chord.y, chord.z) / tp_dot(chord, chord);
}

static void hook(void **state) {
  (void)state;
  draw(TP_FAMILY_HOOK, ROBOT_UR5);
  expect_range(hook_curvature(s), 5, 9);
  expect_range(asin((goal_offset(s).x - 0.01) * hook_curvature(s)) / hook_curvature(s), 0.15, 0.15);
  expect_range(atan2f(goal_offset(s).z, goal_offset(s).y), -M_PI, M_PI);
}

static tp_vec3 second_hole_offset(const tp_scene *s) {
  return tp_vec(0, s->walls[1].holes[0].y - target(s)->y, s->walls[1].holes[0].z - target(s)->z);
}

static void two_walls(void **state) {
  (void)state;
  draw(TP_FAMILY_TWO_WALLS, ROBOT_UR5);
  expect_range(s->wall_count, 2, 2);
  expect_range(s->walls[1].distance, 0.92, 0.92);
  expect_range(s->walls[1].holes[0].diameter, 0.08, 0.12);
  expect_range(tp_norm(second_hole_offset(s)), 0, 0.04);
  expect_range(atan2f(second_hole_offset(s).z, second_hole_offset(s).y), -M_PI, M_PI);
  expect_range(
      tp_distance(goal_offset(s), tp_along(tp_vec(0.17F, 0, 0), second_hole_offset(s), 1.5F)), 0,
      0);
}

static void posts(void **state) {
  (void)state;
  draw(TP_FAMILY_POSTS, ROBOT_UR5);
  expect_range(s->post_count, 2, 2);
  expect_range(s->scan.x, 0.3, 0.3);
  for (int p = 0; p < 2; p++) expect_range(s->posts[p].radius, 0.015, 0.025);
  expect_range(start_tip(s).x > 0.64, 1, 1);
  expect_range(fabsf(start_tip(s).y - target(s)->y), 0.2, 0.4);
  expect_range(s->posts[0].y - (start_tip(s).y + target(s)->y) / 2, 0, 0);
  expect_range(start_tip(s).x - s->posts[0].x, 0, 0.03);
  expect_range((s->posts[1].y - target(s)->y) * (target(s)->y > start_tip(s).y ? 1 : -1), 0.1,
               0.14);
  expect_range(s->posts[1].x, 0.66, 0.74);
}

static void other_robots_meet_scaled_walls_or_a_message(void **state) {
  (void)state;
  tp_error error;
  tp_robot small;
  expect_ok(tp_robot_load("mycobot280-soft1", &small, &error));
  tp_arm arm = small.arm;
  tp_robot_free(&small);
  draw(TP_FAMILY_SCALED, ROBOT_UR5);
  expect_range(target(s)->diameter, 1.3 * 0.038, 5 * 0.038);
  tp_scene scene;
  for (int i = 0; i < 20; i++) {
    expect_ok(tp_scene_sample(TP_FAMILY_SCALED, i, &arm, &scene, &error));
    expect_near_point(scene.goal, tp_scale(scenes[i].goal, 0.36F), 1e-6);
    expect_near(target(&scene)->diameter, target(&scenes[i])->diameter * 30 / 38, 1e-6);
  }
  arm.segments[0].length = 2;
  arm.arc[tp_piece_count(&arm)] += 2;
  arm.segments[0].max_curvature = 0.1F;
  expect_failure(tp_scene_sample(TP_FAMILY_SIZE, 0, &arm, &scene, &error), TP_BAD_INPUT,
                 "does not suit this robot");
}

static void names(void **state) {
  (void)state;
  tp_error error;
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  expect_ok(
      tp_families_parse("size,position,number,angle,distance,tight,tunnel,hook,two-walls,posts",
                        families, &count, &error));
  assert_int_equal(count, 10);
  for (int i = 0; i < count; i++) assert_int_equal(families[i], i);
  expect_failure(tp_families_parse("size,tigth", families, &count, &error), TP_BAD_INPUT,
                 "'tigth'");
  expect_failure(tp_families_parse("size,", families, &count, &error), TP_BAD_INPUT, "''");
  expect_failure(tp_families_parse("hook,hook", families, &count, &error), TP_BAD_INPUT, "twice");
  expect_ok(tp_families_parse_turns("hook,size,hook", 3, families, &count, &error));
  assert_int_equal(count, 3);
  assert_int_equal(families[2], TP_FAMILY_HOOK);
  expect_failure(tp_families_parse_turns("hook,size,hook", 2, families, &count, &error),
                 TP_BAD_INPUT, "over 2");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_family_has_the_usual_parts),
      cmocka_unit_test(size_and_its_starts),
      cmocka_unit_test(number),
      cmocka_unit_test(angle_distance_and_tunnel),
      cmocka_unit_test(hook),
      cmocka_unit_test(two_walls),
      cmocka_unit_test(posts),
      cmocka_unit_test(other_robots_meet_scaled_walls_or_a_message),
      cmocka_unit_test(names),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
