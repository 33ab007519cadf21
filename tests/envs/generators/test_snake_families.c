// The families for long arms, measured by brute force and with rays.
#include "core/math/rotation.h"
#include "core/robot/kinematics.h"
#include "envs/generators/witness.h"
#include "envs/scene/scene_mesh.h"
#include "envs/sim/depth_camera.h"
#include "envs/sim/ray_cast.h"
#include "envs/sim/score.h"
#include "eval/snakes.h"
#include "tests/support/robots.h"

enum { LAST = TP_WITNESS_FRAMES - 1 };

static const tp_family kFamilies[] = {TP_FAMILY_DEEP, TP_FAMILY_DUCT, TP_FAMILY_WING_BOX,
                                      TP_FAMILY_DEEP_HELD_OUT};
static const float kWidth = 0.025F;  // m, of the snake

static tp_robot snake;
static tp_scene scene;
static tp_witness witness;

static void take_snake(int segments) {
  tp_error error;
  tp_robot_free(&snake);
  expect_ok(tp_snake_load(segments, &snake, &error));
  assert_int_equal(snake.arm.segment_count, segments);
}

static void draw(tp_family family, int seed) {
  tp_error error;
  expect_ok(tp_scene_witness(family, seed, &snake.arm, &scene, &witness, &error));
}

static tp_vec3 tip_at(int frame) {
  return tp_tip_at(&snake.arm, &witness.configs[frame * snake.arm.dof]);
}

// Of the whole body, at points 5 mm apart and at three instants between each two frames.
static float least_gap(void) {
  const tp_arm *arm = &snake.arm;
  float least = INFINITY;
  for (int step = 0; step <= 3 * LAST; step++) {
    const float *from = &witness.configs[step / 3 * arm->dof];
    const float *to = step % 3 ? from + arm->dof : from;
    float config[TP_MAX_DOF] = {0};
    for (int i = 0; i < arm->dof; i++) {
      config[i] = from[i] + (to[i] - from[i]) * (float)(step % 3) / 3;
      expect_between(config[i], arm->lower[i], arm->upper[i]);
    }
    const tp_pose pose = tp_pose_at(arm, config);
    for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
      const int points = 1 + (int)(tp_piece_length(arm, piece) / 0.005F);
      for (int i = 0; i <= points; i++) {
        const tp_vec3 at = tp_pose_point(arm, &pose, tp_place_on(piece, (float)i / (float)points));
        least = tp_min(least, tp_scene_distance(&scene, at) - tp_piece_radius(arm, piece));
      }
    }
  }
  return least;
}

static void every_witness_has_its_room_for_any_number_of_segments(void **state) {
  (void)state;
  tp_error error;
  for (int segments = 2; segments <= TP_MAX_SEGMENTS; segments += segments < 4 ? 1 : 2) {
    take_snake(segments);
    for (int f = 0; f < 4; f++) {
      if (segments != 8 && f != segments % 3) continue;
      draw(kFamilies[f], segments);
      expect_ok(tp_scene_check_scan(&scene, &error));
      assert_memory_equal(witness.configs, scene.start, sizeof(float) * snake.arm.dof);
      expect_between(least_gap(), 0.012, 0.052);
      expect_near_point(tip_at(LAST), scene.goal, 0.001);
      assert_false(
          tp_score_motion(&scene, &snake.arm, witness.configs, TP_WITNESS_FRAMES).collision);
      expect_near(tp_tip_at(&snake.arm, snake.arm.home).x - scene.scan.x, 0.23, 0.001);
    }
  }
  tp_robot rigid;
  expect_ok(tp_robot_load("ur5", &rigid, &error));
  expect_failure(tp_scene_sample(TP_FAMILY_DEEP, 0, &rigid.arm, &scene, &error), TP_BAD_INPUT,
                 "no soft arm");
  tp_robot_free(&rigid);
}

// The least, the greatest and the mean of a figure that should be uniform.
typedef struct {
  double low, high, sum;
  int count;
} tally;

static void add(tally *seen, double value) {
  seen->low = seen->count ? fmin(seen->low, value) : value;
  seen->high = seen->count ? fmax(seen->high, value) : value;
  seen->sum += value;
  seen->count++;
}

static void expect_uniform(const tally *seen, double low, double high, double slack) {
  const double span = high - low;
  expect_between(seen->low, low - slack, low + 5 * span / seen->count);
  expect_between(seen->high, high - 5 * span / seen->count, high + slack);
  expect_near(seen->sum / seen->count, low + span / 2, 3 * span / sqrt(12 * seen->count));
}

// Of the circle through three places of the tip.
static double curvature_at(int frame, int apart) {
  const tp_vec3 a = tp_sub(tip_at(frame + apart), tip_at(frame));
  const tp_vec3 b = tp_sub(tip_at(frame - apart), tip_at(frame));
  return 2 * tp_norm(tp_cross(tp_unit(a), tp_unit(b))) / tp_distance(a, b);
}

static void the_tip_follows_the_benchmarks_curve(void **state) {
  (void)state;
  take_snake(8);
  tally bends[3] = {0}, sideways = {0}, heights = {0};
  tp_error error;
  for (int seed = 0; seed < 40; seed++) {
    expect_ok(tp_scene_witness(TP_FAMILY_DEEP, seed, &snake.arm, &(tp_scene){0}, &witness, &error));
    expect_near(tip_at(1).x, 1.23, 0.021);
    add(&sideways, tip_at(1).y);
    add(&heights, tip_at(1).z);
    expect_between(tp_unit(tp_sub(tip_at(3), tip_at(1))).x, cos(25.2 * M_PI / 180), 1);
    double length = 0;
    for (int f = 1; f < LAST; f++) length += tp_distance(tip_at(f), tip_at(f + 1));
    expect_near(length, 0.45, 0.001);
    // These stretches lie within one bend each, however long the straight part is.
    add(&bends[0], curvature_at(7, 1));
    add(&bends[1], curvature_at(13, 2));
    add(&bends[2], curvature_at(LAST - 2, 2));
  }
  for (int b = 0; b < 3; b++) expect_uniform(&bends[b], 2, 7, 0.3);
  expect_uniform(&sideways, -0.2, 0.2, 0.001);
  expect_uniform(&heights, 0.28, 0.48, 0.001);
}

// Among the exact shapes, or in their CAD.
static int escaping_rays(tp_vec3 origin, const tp_mesh_bvh *cad) {
  enum { SIDE = 48 };
  tp_vec3 directions[SIDE * SIDE];
  float ranges[SIDE * SIDE];
  for (int i = 0; i < SIDE * SIDE; i++) directions[i] = tp_spiral_direction(i, SIDE * SIDE);
  if (!cad) tp_cast_rays(&scene, false, &(tp_ray_grid){origin, SIDE, SIDE, directions, ranges});
  int escaped = 0;
  for (int i = 0; i < SIDE * SIDE; i++)
    escaped += !((cad ? tp_mesh_ray(cad, origin, directions[i], 2) : ranges[i]) < 1);
  return escaped;
}

// Light gets out by the opening, and with a lid on that, nowhere.
static void expect_one_opening(tp_vec3 centre, tp_vec3 axis, float diameter) {
  scene.floor = -10;
  assert_true(escaping_rays(tip_at(6), NULL) > 0);
  const tp_frame lid = tp_frame_across(centre, axis);
  tp_scene_add_solid(
      &scene, tp_solid_at(centre, tp_frame_rpy(&lid), tp_vec(diameter, diameter, 0.004F), true));
  tp_error error;
  tp_mesh_bvh cad = {0};
  expect_ok(tp_scene_mesh(&scene, &cad.mesh, &error));
  expect_ok(tp_mesh_bvh_build(&cad, &error));
  for (int f = 6; f <= LAST; f += 3)
    assert_int_equal(escaping_rays(tip_at(f), NULL) + escaping_rays(tip_at(f), &cad), 0);
  tp_mesh_bvh_free(&cad);
}

static void a_duct_has_its_bore_and_one_way_in(void **state) {
  (void)state;
  take_snake(8);
  tally bores = {0};
  for (int seed = 0; seed < 6; seed++) {
    draw(TP_FAMILY_DUCT, seed);
    const float bore = 2 * tp_scene_distance(&scene, scene.goal);
    add(&bores, bore / kWidth);
    for (int f = 6; f < LAST; f++)
      expect_near(2 * tp_scene_distance(&scene, tip_at(f)), bore, 0.002);
    const tp_vec3 axis = tp_unit(tp_sub(tip_at(3), tip_at(1)));
    if (seed < 2) expect_one_opening(tp_along(tip_at(1), axis, 0.08F), axis, bore + 0.008F);
  }
  expect_uniform(&bores, 2.5, 5, 0.08);  // the staves' flats lie 2% inside the circle
}

static void a_wing_box_has_three_ribs_and_one_way_in(void **state) {
  (void)state;
  take_snake(8);
  tally holes = {0};
  for (int seed = 0; seed < 16; seed++) {
    draw(TP_FAMILY_WING_BOX, seed);
    assert_int_equal(scene.wall_count, 4);
    const tp_box inside = scene.region;
    for (int w = 0; w < 4; w++) {
      assert_int_equal(scene.walls[w].hole_count, 1);
      add(&holes, scene.walls[w].holes[0].diameter / kWidth);
      expect_between(
          (w < 3 ? scene.walls[w + 1].distance : inside.high.x) - scene.walls[w].distance, 0.06,
          0.25);
    }
    expect_between(scene.goal.x, scene.walls[3].distance + 0.03, inside.high.x - 0.049);
    // Each corner of the region touches the box from inside.
    for (int corner = 0; corner < 8; corner++) {
      const tp_vec3 at = tp_vec((corner & 1 ? inside.high : inside.low).x,
                                (corner & 2 ? inside.high : inside.low).y,
                                (corner & 4 ? inside.high : inside.low).z);
      expect_near(tp_scene_distance(&scene, at), 0, 1e-6);
      expect_between(tp_scene_distance(&scene, tp_lerp(at, scene.goal, 0.02F)), 1e-4, 0.02);
    }
    const tp_wall *skin = scene.walls;
    const tp_frame frame = tp_wall_frame(skin);
    if (seed < 4)
      expect_one_opening(tp_transform(&frame, tp_vec(0, skin->holes[0].y, skin->holes[0].z)),
                         frame.x, skin->holes[0].diameter + 0.002F);
  }
  expect_uniform(&holes, 2.5, 4, 1e-5);
}

static int free_snake(void **state) {
  (void)state;
  tp_robot_free(&snake);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_witness_has_its_room_for_any_number_of_segments),
      cmocka_unit_test(the_tip_follows_the_benchmarks_curve),
      cmocka_unit_test(a_duct_has_its_bore_and_one_way_in),
      cmocka_unit_test(a_wing_box_has_three_ribs_and_one_way_in),
  };
  return cmocka_run_group_tests(tests, NULL, free_snake);
}
