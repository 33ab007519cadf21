// The shipped robots' capsules against their makers' collision meshes.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sensor/mesh.h"
#include "core/util/files.h"
#include "kernels/collision/capsules.h"
#include "tests/support/robots.h"

enum { LINKS = 7, MAX_POINTS = 64, POSES = 20, DIRECTIONS = 60 };

static const char *const kRobots[] = {"ur5-soft2", "ur5e-soft2", "mycobot280-soft1"};

typedef struct {
  tp_vec3 points[LINKS][MAX_POINTS];
  int counts[LINKS];
} extremes;

static void read_extremes(const char *robot, extremes *all) {
  tp_error error;
  char *text = NULL, *rest = NULL;
  expect_ok(
      tp_file_read(TP_SOURCE_DIR "/tests/data/maker_extremes.txt", 1 << 20, &text, NULL, &error));
  *all = (extremes){0};
  for (char *at = strtok_r(text, "\n", &rest); at; at = strtok_r(NULL, "\n", &rest)) {
    if (strncmp(at, robot, strlen(robot)) != 0) continue;
    const long link = strtol(at + strlen(robot), &at, 10);
    while (*at) {
      const float x = strtof(at, &at), y = strtof(at, &at), z = strtof(at, &at);
      all->points[link][all->counts[link]++] = tp_scale(tp_vec(x, y, z), 1e-3F);
    }
  }
  free(text);
  for (int link = 0; link < LINKS; link++) assert_in_range(all->counts[link], 12, MAX_POINTS);
}

static void pose_at_random(const tp_arm *arm, tp_random *random, tp_pose *pose, tp_body *body) {
  float config[TP_MAX_DOF] = {0};
  random_config(arm, random, config);
  tp_pose_arm(arm, config, pose);
  tp_body_of(arm, pose, body);
}

// How far the points stand outside the rigid arm's capsules, at the most. Negative if none does.
static float overhang(const tp_arm *arm, const tp_body *body, const tp_vec3 *points, int count) {
  float least = INFINITY;
  for (int i = 0; i < body->count; i++) {
    const tp_capsule *capsule = &body->capsules[i];
    if (i >= tp_rigid_pieces(arm) && i < body->chained) continue;
    float most = -INFINITY;
    for (const tp_vec3 *point = points; point < points + count; point++)
      most =
          tp_max(most, tp_distance(*point, tp_nearest_between(capsule->from, capsule->to, *point)));
    least = tp_min(least, most - capsule->radius);
  }
  return least;
}

// How far the capsules that cover the meshes reach along a direction, beyond the meshes themselves.
static float slack_along(const tp_pose *pose, const tp_body *body, const extremes *all,
                         tp_vec3 direction) {
  float real = -INFINITY, covered = -INFINITY;
  for (int link = 0; link < LINKS; link++) {
    for (int i = 0; i < all->counts[link]; i++)
      real =
          tp_max(real, tp_dot(tp_transform(&pose->links[link], all->points[link][i]), direction));
  }
  for (const tp_capsule *c = body->capsules + body->chained; c < body->capsules + body->count; c++)
    covered =
        tp_max(covered, tp_max(tp_dot(c->from, direction), tp_dot(c->to, direction)) + c->radius);
  return covered - real;
}

static void the_capsules_hold_the_makers_extreme_points_tightly(void **state) {
  (void)state;
  const float loosest[] = {0.035F, 0.04F, 0.02F};
  for (int r = 0; r < 3; r++) {
    tp_error error;
    tp_robot robot;
    extremes all;
    expect_ok(tp_robot_load(kRobots[r], &robot, &error));
    read_extremes(kRobots[r], &all);
    tp_random random = tp_random_stream(1, r);
    for (int p = 0; p < POSES; p++) {
      tp_pose pose;
      tp_body body = {0};
      pose_at_random(&robot.arm, &random, &pose, &body);
      for (int link = 0; link < LINKS; link++) {
        for (int i = 0; i < all.counts[link]; i++) {
          const tp_vec3 point = tp_transform(&pose.links[link], all.points[link][i]);
          expect_between(overhang(&robot.arm, &body, &point, 1), -1, 0);
        }
      }
      for (int d = DIRECTIONS / 2; d < DIRECTIONS; d++)  // not down, where the base is mounted
        expect_between(slack_along(&pose, &body, &all, tp_spiral_direction(d, DIRECTIONS)), -1,
                       loosest[r]);
    }
    tp_robot_free(&robot);
  }
}

// Quarters a triangle until one capsule holds each part.
static void expect_held(const tp_arm *arm, const tp_body *body, const tp_vec3 *c, int depth) {
  const float outside = overhang(arm, body, c, 3);
  if (outside <= 0) return;
  if (depth == 12) fail_msg("(%g, %g, %g) is %g m outside", c->x, c->y, c->z, outside);
  const tp_vec3 m[] = {tp_lerp(c[0], c[1], 0.5F), tp_lerp(c[1], c[2], 0.5F),
                       tp_lerp(c[2], c[0], 0.5F)};
  for (int k = 0; k < 3; k++)
    expect_held(arm, body, (tp_vec3[]){c[k], m[k], m[(k + 2) % 3]}, depth + 1);
  expect_held(arm, body, m, depth + 1);
}

// Where the maker's URDF puts each mesh, in our links' frames. `heights` are along their z axes.
static tp_frame mesh_frame(int link, const float *heights) {
  const float q = TP_PI / 2;
  const tp_vec3 turns[LINKS] = {{0, 0, 0}, {0, 0, 2 * q}, {q, 0, -q}, {q, 0, -q},
                                {q, 0, 0}, {0, 0, 0},     {q, 0, 0}};
  return tp_frame_at(tp_vec(0, 0, heights[link]), turns[link]);
}

static void the_capsules_hold_every_triangle_of_the_ur_meshes(void **state) {
  (void)state;
  static const char *const folders[] = {"ur5", "ur5e"};
  static const char *const files[LINKS] = {"base",   "shoulder", "upperarm", "forearm",
                                           "wrist1", "wrist2",   "wrist3"};
  static const float heights[][LINKS] = {
      {0, 0.089159F, 0.13585F, 0.0165F, 0.01615F, -0.00035F, 0.0005F},
      {0, 0.1625F, 0.138F, 0.007F, 0.0063F, 0, 0.0007F}};
  if (!tp_is_folder(TP_SOURCE_DIR "/../shared/robots/ur5e")) {
    print_message("The makers' meshes are not here, so only their extreme points were tried.\n");
    skip();
  }
  for (int r = 0; r < 2; r++) {
    tp_error error;
    tp_robot robot;
    expect_ok(tp_robot_load(kRobots[r], &robot, &error));
    tp_random random = tp_random_stream(2, r);
    for (int trial = 0; trial < 4 * LINKS; trial++) {
      const int link = trial % LINKS;
      char path[TP_PATH_SIZE];
      tp_mesh mesh = {0};
      snprintf(path, sizeof path, TP_SOURCE_DIR "/../shared/robots/%s/%s.stl", folders[r],
               files[link]);
      expect_ok(tp_mesh_append_file(path, &mesh, &error));
      tp_pose pose;
      tp_body body = {0};
      pose_at_random(&robot.arm, &random, &pose, &body);
      const tp_frame local = mesh_frame(link, heights[r]),
                     frame = tp_compose(&pose.links[link], &local);
      for (tp_triangle *t = mesh.triangles; t < mesh.triangles + mesh.count; t++) {
        for (int k = 0; k < 3; k++) t->corners[k] = tp_transform(&frame, t->corners[k]);
        expect_held(&robot.arm, &body, t->corners, 0);
      }
      tp_mesh_free(&mesh);
    }
    tp_robot_free(&robot);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_capsules_hold_the_makers_extreme_points_tightly),
      cmocka_unit_test(the_capsules_hold_every_triangle_of_the_ur_meshes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
