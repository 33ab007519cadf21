// Fitting against known configurations, the cost's gradient against finite differences, and the
// step against its dense equations in double precision.
#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/random.h"
#include "infer/points/point_bvh_build.h"
#include "tests/support/device.h"
#include "tests/support/distances.h"
#include "tests/support/walls.h"

enum { MAX_FLOATS = TP_PATH_WAYPOINTS * TP_MAX_DOF };

static void line_between(const tp_arm *arm, const float *from, const float *to, float *path) {
  for (int k = 0; k < TP_PATH_WAYPOINTS * arm->dof; k++) {
    const int frame = k / arm->dof;
    const int i = k % arm->dof;
    path[k] = from[i] + (to[i] - from[i]) * (float)frame / (TP_PATH_WAYPOINTS - 1);
  }
}

static void backbone_of(const tp_arm *arm, const float *config, tp_vec3 *backbone) {
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  tp_pose_backbone(arm, &pose, backbone);
}

static void fit_recovers(tp_backend *backend, tp_robot robot) {
  enum { COUNT = 3 };
  const tp_arm *arm = &robot.arm;
  static tp_vec3 backbones[COUNT * TP_PATH_WAYPOINTS][TP_BACKBONE_POINTS];
  float start[TP_MAX_DOF], end[TP_MAX_DOF], path[COUNT * MAX_FLOATS] = {0};
  config_near_home(arm, 9, 0.3F, 0.3F, start);
  for (int c = 0; c < COUNT; c++) {
    config_near_home(arm, (uint64_t)c, 0.5F, 0.5F, end);
    line_between(arm, start, end, path);
    for (int f = 0; f < TP_PATH_WAYPOINTS; f++)
      backbone_of(arm, path + f * arm->dof, backbones[c * TP_PATH_WAYPOINTS + f]);
  }
  const size_t bytes = (size_t)arm->dof * sizeof(float[COUNT][TP_PATH_WAYPOINTS]);
  float *fitted = device_put(backend, NULL, bytes);
  TP_RUN(backend, fit, .count = COUNT, .arm = device_put(backend, arm, sizeof *arm),
         .start = device_put(backend, start, sizeof start),
         .backbones = device_put(backend, backbones, sizeof backbones), .paths = fitted);
  device_get(backend, path, fitted, bytes);
  assert_memory_equal(path, start, (size_t)arm->dof * sizeof(float));
  for (int f = 0; f < COUNT * TP_PATH_WAYPOINTS; f++) {
    tp_vec3 backbone[TP_BACKBONE_POINTS];
    backbone_of(arm, path + f * arm->dof, backbone);
    for (int k = 0; k < TP_BACKBONE_POINTS; k++)
      expect_between(tp_distance(backbone[k], backbones[f][k]), 0, 0.004);
  }
  device_clear(backend);
}

static void fit_recovers_the_default_robot(void **state) {
  fit_recovers(*state, *shared_robot(ROBOT_UR5));
}
static void fit_recovers_the_seven_joint_robot(void **state) {
  fit_recovers(*state, *shared_robot(ROBOT_SEVEN));
}

typedef enum { RETURNS, FRONTIER, TRIANGLES, BOXES, OBSTACLE_KINDS } obstacle_kind;

// One path on the device, and a wall whose hole is near the home pose's axis.
typedef struct {
  tp_backend *backend;
  tp_robot robot;
  tp_pool memory;
  tp_refine_batch batch;
  size_t path_bytes;
} bench;

static const float kHoleY = 0.004F, kHoleZ = 0.385F, kHoleRadius = 0.03F, kThickness = 0.02F;

static tp_point_bvh wall_points(bench *b, float wall_x) {
  tp_pool host = {0};
  tp_cloud cloud =
      wall_cloud(&(test_wall){.x = wall_x,
                              .pitch = 0.006F,
                              .y = {-0.2F, 0.2F},
                              .z = {0.2F, 0.6F},
                              .holes = {{kHoleY, kHoleZ, 2 * kHoleRadius, kThickness}}});
  const tp_point_bvh built = tp_point_bvh_build(cloud.points, cloud.count, &host);
  const tp_point_bvh index = tp_point_bvh_upload(&built, &b->memory);
  tp_pool_release(&host);
  tp_cloud_free(&cloud);
  return index;
}

// Of boxes, or of their triangles, the hole is square.
static tp_obstacles make_wall(bench *b, obstacle_kind kind, float wall_x) {
  if (kind == FRONTIER) return (tp_obstacles){.frontier = wall_points(b, wall_x)};
  if (kind == RETURNS) {
    const tp_point_bvh points = wall_points(b, wall_x);
    return (tp_obstacles){.returns = points, .thinned = points};
  }
  const tp_box whole = {{wall_x, -0.2F, 0.2F}, {wall_x + kThickness, 0.2F, 0.6F}};
  tp_box sides[4] = {whole, whole, whole, whole};
  sides[0].high.y = kHoleY - kHoleRadius;
  sides[1].low.y = kHoleY + kHoleRadius;
  sides[2].high.z = kHoleZ - kHoleRadius;
  sides[3].low.z = kHoleZ + kHoleRadius;
  if (kind == BOXES)
    return (tp_obstacles){.box_count = 4, .boxes = device_put(b->backend, sides, sizeof sides)};
  tp_pool host = {0};
  tp_triangle triangles[4 * BOX_TRIANGLES];
  for (int i = 0; i < 4; i++) box_triangles(sides[i], triangles + i * BOX_TRIANGLES);
  const tp_triangle_bvh built = tp_triangle_bvh_build(triangles, 4 * BOX_TRIANGLES, &host);
  const tp_obstacles obstacles = {.triangles = tp_triangle_bvh_upload(&built, &b->memory)};
  tp_pool_release(&host);
  return obstacles;
}

static void open_bench_for(int robot, bench *b, tp_backend *backend, obstacle_kind kind,
                           float wall_x) {
  *b = (bench){.backend = backend, .robot = *shared_robot(robot), .memory.backend = backend};
  const tp_arm *arm = &b->robot.arm;
  b->path_bytes = (size_t)arm->dof * sizeof(float[TP_PATH_WAYPOINTS]);
  b->batch = (tp_refine_batch){
      .task = {.arm = device_put(backend, arm, sizeof *arm),
               .obstacles = make_wall(b, kind, wall_x),
               .goal.point = {0.64F, 0.01F, 0.39F},
               .margin = 0.002F},
      .waypoints = TP_PATH_WAYPOINTS,
      .length_weight = TP_LENGTH_WEIGHT,
      .settled = TP_SETTLED,
      .refinements = device_put(backend, NULL, sizeof(tp_refinement)),
      .trials = device_put(backend, NULL, b->path_bytes),
      .best = device_put(backend, NULL, b->path_bytes),
      .costs = device_put(backend, NULL, sizeof(tp_waypoint_cost[2][TP_PATH_WAYPOINTS])),
      .scratch = device_put(
          backend, NULL, (size_t)tp_refine_scratch(TP_PATH_WAYPOINTS, arm->dof) * sizeof(float))};
}

static void open_bench(bench *b, tp_backend *backend, obstacle_kind kind, float wall_x) {
  open_bench_for(ROBOT_UR5, b, backend, kind, wall_x);
}

static void close_bench(bench *b) {
  device_clear(b->backend);
  tp_pool_release(&b->memory);
}

static void evaluate(bench *b, const float *path, tp_refinement state, tp_waypoint_cost *costs) {
  b->backend->ops->upload(b->backend, b->batch.trials, path, b->path_bytes);
  b->backend->ops->upload(b->backend, b->batch.refinements, &state, sizeof state);
  TP_RUN(b->backend, evaluate, .count = TP_PATH_WAYPOINTS, .batch = b->batch);
  device_get(b->backend, costs, b->batch.costs, sizeof(tp_waypoint_cost[TP_PATH_WAYPOINTS]));
}

// In every coordinate of every frame, to a share of that frame's whole gradient.
static void expect_true_gradient(bench *b, const float *path, tp_refinement state,
                                 double tolerance) {
  const tp_arm *arm = &b->robot.arm;
  static tp_waypoint_cost at[TP_PATH_WAYPOINTS], sides[2][TP_PATH_WAYPOINTS];
  evaluate(b, path, state, at);
  for (int i = 0; i < arm->dof; i++) {
    const float step = 1e-4F / sqrtf(tp_coordinate_weight(arm, i));
    for (int side = 0; side < 2; side++) {
      float moved[MAX_FLOATS];
      memcpy(moved, path, b->path_bytes);
      for (int f = 0; f < TP_PATH_WAYPOINTS; f++) moved[f * arm->dof + i] += side ? step : -step;
      evaluate(b, moved, state, sides[side]);
    }
    for (int f = 0; f < TP_PATH_WAYPOINTS; f++) {
      double size = 0;  // of the whole gradient, over one such step
      for (int j = 0; j < arm->dof; j++)
        size += fabsf(at[f].model.gradient[j]) * 1e-4 / sqrtf(tp_coordinate_weight(arm, j));
      const double change = ((double)sides[1][f].model.cost - sides[0][f].model.cost) / 2;
      expect_near(at[f].model.gradient[i] * step, change,
                  tolerance * size + 2e-6 * at[f].model.cost + 1e-10);
    }
  }
}

static void gradient_near_a_hole_is_true(void **state) {
  for (int kind = 0; kind < OBSTACLE_KINDS; kind++) {
    bench b;
    open_bench(&b, *state, kind, 0.56F);
    float path[MAX_FLOATS];
    for (int f = 0; f < TP_PATH_WAYPOINTS; f++)
      config_near_home(&b.robot.arm, (uint64_t)f, 0.002F, 0.005F, path + f * b.robot.arm.dof);
    // The triangles' cost steps by a few percent where a contact falls out of TP_CONTACT_SPREAD.
    expect_true_gradient(&b, path, (tp_refinement){0}, kind == TRIANGLES ? 0.04 : 0.02);
    close_bench(&b);
  }
}

// The arm starts in the hole, and swings to within 2 mm of one side on the way.
static void swing_to_the_rim(const tp_arm *arm, float *path) {
  line_between(arm, arm->home, arm->home, path);
  for (int f = 0; f < TP_PATH_WAYPOINTS; f++)
    path[f * arm->dof] -= 0.009F * sinf(TP_PI * (float)f / (TP_PATH_WAYPOINTS - 1));
}

static void refinement_leaves_the_rim_whatever_it_is_made_of(void **state) {
  for (int kind = 0; kind < OBSTACLE_KINDS; kind++) {
    bench b;
    open_bench(&b, *state, kind, 0.56F);
    const tp_arm *arm = &b.robot.arm;
    float path[MAX_FLOATS];
    swing_to_the_rim(arm, path);
    static tp_waypoint_cost costs[TP_PATH_WAYPOINTS];
    evaluate(&b, path, (tp_refinement){0}, costs);
    expect_between(costs[TP_PATH_WAYPOINTS / 2].clearance, 0, 0.003);
    for (int step = 0; step < 12; step++) {
      TP_RUN(b.backend, lm_step, .count = 1, .batch = b.batch);
      TP_RUN(b.backend, evaluate, .count = TP_PATH_WAYPOINTS, .batch = b.batch);
    }
    device_get(b.backend, path, b.batch.best, b.path_bytes);
    tp_vec3 backbone[TP_BACKBONE_POINTS];
    backbone_of(arm, path + TP_PATH_WAYPOINTS / 2 * arm->dof, backbone);
    int k = 1;
    while (k < TP_BACKBONE_POINTS - 1 && backbone[k].x < 0.57F) k++;
    expect_between(hypotf(backbone[k].y - kHoleY, backbone[k].z - kHoleZ), 0, 0.004);
    close_bench(&b);
  }
}

static void the_fused_loop_takes_the_same_steps(void **state) {
  enum { STEPS = 3 };
  bench b;
  open_bench(&b, *state, RETURNS, 0.56F);
  const tp_arm *arm = &b.robot.arm;
  float seed[MAX_FLOATS], paths[2][MAX_FLOATS];
  tp_refinement states[2];
  swing_to_the_rim(arm, seed);
  for (int fused = 0; fused < 2; fused++) {
    b.backend->ops->upload(b.backend, b.batch.trials, seed, b.path_bytes);
    b.backend->ops->zero(b.backend, b.batch.refinements, sizeof(tp_refinement));
    for (int step = 0; step < STEPS && !fused; step++) {
      TP_RUN(b.backend, evaluate, .count = TP_PATH_WAYPOINTS, .batch = b.batch);
      TP_RUN(b.backend, lm_step, .count = 1, .batch = b.batch);
    }
    if (fused)
      TP_RUN(b.backend, refine, .count = 1, .batch = b.batch, .iterations = STEPS,
             .waypoint_memory =
                 device_put(b.backend, NULL, sizeof(tp_waypoint_memory[TP_REFINE_WARPS])));
    device_get(b.backend, paths[fused], b.batch.best, b.path_bytes);
    device_get(b.backend, &states[fused], b.batch.refinements, sizeof *states);
  }
  expect_near(states[1].cost, states[0].cost, 1e-3 * states[0].cost);
  for (int k = 0; k < TP_PATH_WAYPOINTS * arm->dof; k++)
    expect_near(paths[1][k], paths[0][k], 2e-5 / sqrtf(tp_coordinate_weight(arm, k % arm->dof)));
  const int middle = TP_PATH_WAYPOINTS / 2 * arm->dof;
  expect_between(fabsf(paths[1][middle] - seed[middle]), 0.001, 0.02);
  close_bench(&b);
}

static void a_body_through_a_wall_is_blocked(void **state) {
  for (int kind = 0; kind < OBSTACLE_KINDS; kind++) {
    bench b;
    open_bench(&b, *state, kind, 0.56F);
    const tp_arm *arm = &b.robot.arm;
    float path[MAX_FLOATS];
    line_between(arm, arm->home, arm->home, path);
    for (int f = 1; f < TP_PATH_WAYPOINTS; f += 2) path[f * arm->dof] += 0.1F + 0.003F * (float)f;
    static tp_waypoint_cost costs[TP_PATH_WAYPOINTS];
    evaluate(&b, path, (tp_refinement){0}, costs);
    for (int f = 0; f < TP_PATH_WAYPOINTS; f++) assert_int_equal(costs[f].blocked, f % 2);
    close_bench(&b);
  }
}

static bool is_rigid(const tp_arm *arm, float arc) {
  return arc < arm->arc[tp_rigid_pieces(arm)] || arc > tp_arm_length(arm) + 1;
}

static void gradient_at_the_floor_the_body_and_the_limits_is_true(void **state) {
  bench b;
  open_bench(&b, *state, RETURNS, 1.6F);
  const tp_arm *arm = &b.robot.arm;
  float path[MAX_FLOATS];
  int on_floor = 0, on_itself = 0;
  for (uint64_t seed = 0; on_floor + on_itself < TP_PATH_WAYPOINTS; seed++) {
    float *config = path + (on_floor + on_itself) * arm->dof;
    config_near_home(arm, seed, 2.5F, 0.9F, config);
    tp_pose pose;
    tp_body body = {0};
    tp_pose_arm(arm, config, &pose);
    tp_body_of(arm, &pose, &body);
    const tp_separation low = tp_floor_gap(arm, &body, 0);
    const tp_separation self = tp_self_gap(arm, &body, 1);
    // A chord's cover grows with curvature, which the model leaves out, so take rigid contacts.
    const bool floor_only =
        low.clearance < 0.01F && is_rigid(arm, low.arc) && self.clearance > 0.02F;
    const bool self_only = self.clearance < 0.01F && self.clearance > -0.03F &&
                           is_rigid(arm, self.arc) && is_rigid(arm, self.other_arc) &&
                           low.clearance > 0.02F;
    if (floor_only && on_floor < TP_PATH_WAYPOINTS / 2) on_floor++;
    if (self_only && on_itself < TP_PATH_WAYPOINTS / 2) on_itself++;
  }
  expect_true_gradient(&b, path, (tp_refinement){0}, 0.02);
  close_bench(&b);
}

// Adds weight (sum of stencil[k] x[first + k])^2 / 2 for coordinate i, with frame 0 fixed.
static void add_difference(double *rows, int dof, const float *path, int first, int i,
                           const double stencil[3], double weight) {
  const int width = (TP_PATH_WAYPOINTS - 1) * dof + 1;
  for (int k = 0; k < 3; k++) {
    for (int l = 0; l < 3 && first + k > 0; l++) {
      const double term = weight * stencil[k] * stencil[l];
      if (term == 0) continue;
      double *row = rows + ((first + k - 1) * dof + i) * width;
      row[width - 1] += term * path[(first + l) * dof + i];
      if (first + l > 0) row[(first + l - 1) * dof + i] += term;
    }
  }
}

// Stiff equations magnify rounding in the step, so it is held to what rounding leaves of each
// equation. rows: [matrix | right]
static void expect_solved(const tp_arm *arm, const double *rows, const float *path,
                          const float *trial) {
  const int dof = arm->dof, size = (TP_PATH_WAYPOINTS - 1) * dof;
  for (int k = 0; k < size; k++, rows += size + 1) {
    double sum = 0, rounding = 0;
    for (int j = 0; j < size; j++) {
      const double step = (double)path[dof + j] - trial[dof + j];
      sum += rows[j] * step;
      rounding += FLT_EPSILON * fabs(rows[j]) * (fabsf(path[dof + j]) + 2 * dof * fabs(step));
    }
    if (!tp_coordinate_locked(arm, k % dof)) expect_near(sum, rows[size], rounding);
  }
}

static void step_solves_the_dense_equations(tp_backend *backend, int robot, float wall_x) {
  bench b;
  open_bench_for(robot, &b, backend, RETURNS, wall_x);
  const tp_arm *arm = &b.robot.arm;
  if (robot != ROBOT_UR5)
    b.batch.task.goal.point = tp_add(tp_tip_at(arm, arm->home), tp_vec(0, 0.005F, 0.005F));
  const int dof = arm->dof, size = (TP_PATH_WAYPOINTS - 1) * dof, width = size + 1;
  float path[MAX_FLOATS], trial[MAX_FLOATS];
  for (int f = 0; f < TP_PATH_WAYPOINTS; f++)
    config_near_home(arm, (uint64_t)f, 0.002F, 0.005F, path + f * dof);
  static tp_waypoint_cost costs[TP_PATH_WAYPOINTS];
  b.batch.free_end = true;  // or the last frame would then be put back on the goal
  evaluate(&b, path, (tp_refinement){0}, costs);
  TP_RUN(b.backend, lm_step, .count = 1, .batch = b.batch);
  tp_refinement after;
  device_get(b.backend, &after, b.batch.refinements, sizeof after);
  device_get(b.backend, trial, b.batch.trials, b.path_bytes);

  double *rows = calloc((size_t)size * (size_t)width, sizeof *rows);
  for (int f = 0; f < TP_PATH_WAYPOINTS; f++) {
    for (int i = 0; i < dof; i++) {
      const double weight = tp_coordinate_weight(arm, i);
      if (f + 1 < TP_PATH_WAYPOINTS)
        add_difference(rows, dof, path, f, i, (double[]){-1, 1, 0}, TP_LENGTH_WEIGHT * weight);
      if (f + 2 < TP_PATH_WAYPOINTS)
        add_difference(rows, dof, path, f, i, (double[]){1, -2, 1}, TP_BEND_WEIGHT * weight);
      if (f == 0) continue;
      double *row = rows + ((f - 1) * dof + i) * width;
      row[size] += costs[f].model.gradient[i];
      row[(f - 1) * dof + i] += after.damping * weight;
      for (int j = 0; j < dof; j++)
        row[(f - 1) * dof + j] += costs[f].model.hessian[(i < j ? i : j) * dof + abs(j - i)];
    }
  }
  expect_solved(arm, rows, path, trial);
  free(rows);

  b.batch.free_end = false;
  evaluate(&b, path, (tp_refinement){0}, costs);
  TP_RUN(b.backend, lm_step, .count = 1, .batch = b.batch);
  device_get(b.backend, trial, b.batch.trials, b.path_bytes);
  tp_pose last;
  tp_pose_arm(arm, trial + size, &last);
  expect_between(tp_distance(tp_pose_tip(arm, &last), b.batch.task.goal.point), 0, 2e-4);
  close_bench(&b);
}

static void step_in_a_blocks_memory_is_true(void **state) {
  step_solves_the_dense_equations(*state, ROBOT_UR5, 0.56F);
}
static void step_too_large_for_a_blocks_memory_is_true(void **state) {
  step_solves_the_dense_equations(*state, ROBOT_SNAKE, 2.5F);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(fit_recovers_the_default_robot),
      cmocka_unit_test(fit_recovers_the_seven_joint_robot),
      cmocka_unit_test(gradient_near_a_hole_is_true),
      cmocka_unit_test(refinement_leaves_the_rim_whatever_it_is_made_of),
      cmocka_unit_test(a_body_through_a_wall_is_blocked),
      cmocka_unit_test(gradient_at_the_floor_the_body_and_the_limits_is_true),
      cmocka_unit_test(the_fused_loop_takes_the_same_steps),
      cmocka_unit_test(step_in_a_blocks_memory_is_true),
      cmocka_unit_test(step_too_large_for_a_blocks_memory_is_true),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
