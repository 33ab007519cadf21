// The distance from a whole piece to an index, against dense samples of the piece.
#include "core/util/random.h"
#include "infer/points/point_bvh_build.h"
#include "kernels/collision/arc_nearest.h"
#include "tests/support/device.h"
#include "tests/support/walls.h"

enum { MOST_POINTS = 300, SAMPLES = 600 };

typedef struct {
  const tp_arm *arm;
  tp_pose pose;
  int piece;
  float from, to;
} stretch;

static tp_vec3 point_at(const stretch *own, float share) {
  const float fraction = own->from + share * (own->to - own->from);
  return tp_pose_point(own->arm, &own->pose, tp_place_on(own->piece, fraction));
}

static double sampled_distance(const stretch *own, const tp_vec3 *points, int count) {
  double least = INFINITY;
  for (int k = 0; k <= SAMPLES; k++) {
    const tp_vec3 at = point_at(own, (float)k / SAMPLES);
    for (int i = 0; i < count; i++) {
      const tp_vec3 off = tp_sub(points[i], at);
      least = fmin(least, tp_dot(off, off));
    }
  }
  return sqrt(least);
}

static void compare(const stretch *own, int count, tp_random *random) {
  tp_vec3 points[MOST_POINTS];
  const tp_vec3 middle = point_at(own, 0.5F), spread = {0.3F, 0.3F, 0.3F};
  for (int i = 0; i < count; i++)
    points[i] = random_point(random, tp_sub(middle, spread), tp_add(middle, spread));
  if (count > 5) points[5] = tp_vec(1e12F, 0, -1e12F);
  tp_pool memory = {0};
  const tp_point_bvh index = tp_point_bvh_build(points, count, &memory);
  tp_arc arc;
  tp_set_piece_arc(own->arm, &own->pose, own->piece, own->from, own->to, &arc);
  const double wanted = sampled_distance(own, points, count);
  const double gap = fabsf(arc.length) / SAMPLES / 2, rounding = 2e-6;
  const tp_neighbour found = tp_arc_nearest(&index, &arc, 2);
  expect_between(found.distance, sqrt(fmax(wanted * wanted - 3 * gap * gap, 0)) - rounding,
                 wanted + rounding);
  const tp_vec3 nearest = point_at(own, tp_arc_fraction(&arc, found.point));
  expect_between(tp_distance(nearest, found.point), found.distance - 1e-5, found.distance + 1e-5);
  const float under = 0.99F * found.distance, over = 1.01F * found.distance;
  expect_between(tp_arc_nearest(&index, &arc, under).distance, under, under);
  expect_near(tp_arc_nearest(&index, &arc, over).distance, found.distance, rounding);
  tp_pool_release(&memory);
}

// The curvatures run from none to a coil of over two turns.
static void every_kind_of_piece_matches_its_samples(void **state) {
  (void)state;
  static const float curvatures[] = {0, 1e-7F, 1e-3F, 0.5F, 8, 25, 40, 100};
  static const int counts[] = {1, 17, MOST_POINTS};
  const tp_arm *arm = &shared_robot(ROBOT_TOOLED)->arm;
  for (uint64_t seed = 0; seed < 24; seed++) {
    tp_random random = tp_random_stream(seed, 3);
    float config[TP_MAX_DOF];
    config_near_home(arm, seed, 1.2F, 0.7F, config);
    for (int at = arm->joint_count; at < arm->dof; at += 3) {
      const float angle = tp_random_uniform(&random, -TP_PI, TP_PI);
      config[at] = curvatures[seed % 8] * cosf(angle);
      config[at + 1] = curvatures[seed % 8] * sinf(angle);
    }
    stretch own = {arm, tp_pose_at(arm, config), .from = seed % 5 ? 0 : 0.4F,
                   .to = seed % 7 ? 1 : 1.2F};
    for (; own.piece < tp_body_pieces(arm); own.piece++) compare(&own, counts[seed % 3], &random);
  }
}

static void a_piece_of_no_length_is_a_point(void **state) {
  (void)state;
  const tp_vec3 place = {0.1F, 0.2F, 0.3F}, point = {0.1F, 0.5F, 0.7F};
  tp_pool memory = {0};
  const tp_point_bvh index = tp_point_bvh_build(&point, 1, &memory), empty = {0};
  tp_arc arc;
  tp_set_straight_arc(place, place, &arc);
  expect_between(tp_arc_nearest(&index, &arc, 2).distance, 0.5 - 1e-6, 0.5 + 1e-6);
  expect_between(tp_arc_fraction(&arc, point), 0, 1);
  expect_between(tp_arc_nearest(&empty, &arc, 2).distance, 2, 2);
  tp_pool_release(&memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_kind_of_piece_matches_its_samples),
      cmocka_unit_test(a_piece_of_no_length_is_a_point),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
