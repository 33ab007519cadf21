// The swept check against dense sampling in double precision.
#include <stdlib.h>
#include <string.h>

#include "core/util/random.h"
#include "infer/points/point_bvh_build.h"
#include "tests/support/device.h"
#include "tests/support/distances.h"
#include "tests/support/walls.h"

enum { MOMENTS = 48, POINTS = 130, FRONTIER = 40, TRIANGLES = 12, BOXES = 2, MOST_SHARES = 16 };

typedef struct {
  tp_cloud returns, frontier;
  tp_mesh mesh;
  const tp_box *boxes;
  int box_count;
} surroundings;

static void sweep_in_shares(tp_backend *backend, const tp_arm *arm, const surroundings *near,
                            const float *configs, int shares, tp_contact *contacts) {
  tp_pool host = {0};
  tp_pool device = {.backend = backend};
  const tp_point_bvh returns = tp_point_bvh_build(near->returns.points, near->returns.count, &host);
  const tp_point_bvh frontier =
      tp_point_bvh_build(near->frontier.points, near->frontier.count, &host);
  const tp_triangle_bvh mesh = tp_triangle_bvh_build(near->mesh.triangles, near->mesh.count, &host);
  tp_obstacles obstacles = {.returns = tp_point_bvh_upload(&returns, &device),
                            .frontier = tp_point_bvh_upload(&frontier, &device),
                            .triangles = tp_triangle_bvh_upload(&mesh, &device),
                            .box_count = near->box_count};
  if (near->boxes)
    obstacles.boxes = device_put(backend, near->boxes, (size_t)near->box_count * sizeof(tp_box));
  tp_contact shared[MOST_SHARES * TP_HAZARD_COUNT];
  const size_t bytes = shares * sizeof(tp_contact[TP_HAZARD_COUNT]);
  tp_contact *found = device_put(backend, NULL, bytes);
  TP_RUN(backend, sweep, .count = shares, .shares = shares,
         .arm = device_put(backend, arm, sizeof *arm), .obstacles = obstacles,
         .limit = {2, 2, 2, 2, 2},
         .configs = device_put(backend, configs, 2 * (size_t)arm->dof * sizeof(float)),
         .contacts = found);
  device_get(backend, shared, found, bytes);
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++)
    contacts[hazard] = tp_merge_shares(shared, shares, hazard);
  device_clear(backend);
  tp_pool_release(&device);
  tp_pool_release(&host);
}

static void sweep(tp_backend *backend, const tp_arm *arm, const surroundings *near,
                  const float *configs, tp_contact *contacts) {
  sweep_in_shares(backend, arm, near, configs, 1, contacts);
}

static double separation(tp_vec3 a, tp_vec3 b) {
  const double x = (double)a.x - b.x, y = (double)a.y - b.y, z = (double)a.z - b.z;
  return sqrt(x * x + y * y + z * z);
}

typedef struct {
  tp_vec3 point;
  double radius, arc;
  int piece;
  unsigned part;
} ball;

static int body_balls(const tp_arm *arm, const float *configs, float time, float spacing,
                      ball *balls) {
  float config[TP_MAX_DOF] = {0};
  for (int i = 0; i < arm->dof; i++)
    config[i] = configs[i] + time * (configs[arm->dof + i] - configs[i]);
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  int count = 0;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const int steps =
        TP_PIECE_PARTS * (int)ceilf(tp_piece_length(arm, piece) / spacing / TP_PIECE_PARTS);
    for (int k = 0; k <= steps; k++) {
      const float fraction = (float)k / (float)steps;
      balls[count++] = (ball){
          tp_pose_point(arm, &pose, tp_place_on(piece, fraction)), tp_piece_radius(arm, piece),
          tp_piece_arc(arm, piece) + fraction * tp_piece_length(arm, piece), piece,
          (unsigned)tp_min((float)(TP_PIECE_PARTS * k) / (float)steps, TP_PIECE_PARTS - 1)};
    }
  }
  return count;
}

static void note_obstacles(const surroundings *near, const ball *b, double *least) {
  double surface = INFINITY, hidden = INFINITY, keep_out = INFINITY;
  for (int i = 0; i < near->returns.count; i++)
    surface = fmin(surface, separation(b->point, near->returns.points[i]));
  for (int i = 0; i < near->mesh.count; i++)
    surface = fmin(surface, true_triangle_distance(&near->mesh.triangles[i], b->point));
  for (int i = 0; i < near->frontier.count; i++)
    hidden = fmin(hidden, separation(b->point, near->frontier.points[i]));
  for (int i = 0; i < near->box_count; i++)
    keep_out = fmin(keep_out, true_box_distance(near->boxes[i], b->point));
  least[TP_HAZARD_SURFACE] = fmin(least[TP_HAZARD_SURFACE], surface - b->radius);
  least[TP_HAZARD_HIDDEN] = fmin(least[TP_HAZARD_HIDDEN], hidden - b->radius);
  least[TP_HAZARD_KEEP_OUT] = fmin(least[TP_HAZARD_KEEP_OUT], keep_out - b->radius);
}

static void brute_force(const tp_arm *arm, const surroundings *near, const float *configs,
                        double *least) {
  static ball balls[2048];
  for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) least[hazard] = 2;
  for (int moment = 0; moment <= MOMENTS; moment++) {
    const int count = body_balls(arm, configs, (float)moment / MOMENTS, 0.004F, balls);
    for (const ball *b = balls; b < balls + count; b++) {
      note_obstacles(near, b, least);
      if (!tp_piece_stands(arm, b->piece))
        least[TP_HAZARD_FLOOR] = fmin(least[TP_HAZARD_FLOOR], b->point.z - b->radius);
      for (const ball *a = balls; moment % 4 == 0 && a->arc + arm->self_gap < b->arc; a++) {
        const tp_attachment *attachment = tp_attachment_of(arm, b->piece);
        if (a->piece == b->piece && a->piece < tp_rigid_pieces(arm)) continue;
        if (attachment && !(attachment->meets[a->piece] >> a->part & 1U)) continue;
        least[TP_HAZARD_SELF] =
            fmin(least[TP_HAZARD_SELF], separation(a->point, b->point) - a->radius - b->radius);
      }
    }
  }
}

// Seed 0 has a lone return. The others have returns, or triangles, or both, with all the rest. The
// result holds until the next call.
static surroundings scatter(uint64_t seed, tp_random *random) {
  static tp_vec3 points[POINTS + FRONTIER];
  static tp_triangle triangles[TRIANGLES];
  static tp_box boxes[BOXES];
  const tp_vec3 low = {-1, -1, 0}, high = {1, 1, 1.5F}, size = {0.2F, 0.2F, 0.2F};
  for (int i = 0; i < POINTS + FRONTIER; i++) points[i] = random_point(random, low, high);
  if (seed == 0) return (surroundings){.returns = {.points = points, .count = 1}};
  for (int i = 0; i < TRIANGLES; i++) {
    const tp_vec3 corner = random_point(random, low, high);
    for (int k = 0; k < 3; k++)
      triangles[i].corners[k] = random_point(random, corner, tp_add(corner, size));
  }
  for (int i = 0; i < BOXES; i++) {
    const tp_vec3 corner = random_point(random, low, high);
    boxes[i] = tp_box_between(corner, random_point(random, corner, tp_add(corner, size)));
  }
  return (surroundings){{.points = points, .count = seed % 3 == 2 ? 0 : POINTS},
                        {.points = points + POINTS, .count = FRONTIER},
                        {triangles, seed % 3 == 1 ? 0 : TRIANGLES},
                        boxes,
                        BOXES};
}

static void compare_with_brute_force(tp_backend *backend, tp_robot robot) {
  const tp_arm *arm = &robot.arm;
  for (uint64_t seed = 0; seed < 8; seed++) {
    float configs[2 * TP_MAX_DOF];
    config_near_home(arm, seed, 1.2F, 0.7F, configs);
    tp_random random = tp_random_stream(seed, 2);
    for (int i = 0; i < arm->dof; i++) {
      configs[arm->dof + i] =
          configs[i] + tp_random_uniform(&random, -1, 1) * arm->max_speed[i] / 20;
    }
    const surroundings near = scatter(seed, &random);
    tp_contact contacts[TP_HAZARD_COUNT];
    double wanted[TP_HAZARD_COUNT];
    sweep_in_shares(backend, arm, &near, configs, (int[]){1, 3, 1, MOST_SHARES}[seed % 4],
                    contacts);
    brute_force(arm, &near, configs, wanted);
    // Below: what sampling misses, and for the floor and the body the chords' cover of the soft
    // arm.
    const tp_segment *soft = &arm->segments[0];
    const double cover =
        soft->max_curvature * pow(soft->length * (1 + soft->max_strain) / TP_SEGMENT_CHORDS, 2) / 8;
    const double below[TP_HAZARD_COUNT] = {[TP_HAZARD_SURFACE] = 0.0003,
                                           [TP_HAZARD_KEEP_OUT] = 0.0003,
                                           [TP_HAZARD_HIDDEN] = 0.0003,
                                           [TP_HAZARD_FLOOR] = 0.0003 + cover,
                                           [TP_HAZARD_SELF] = 0.003 + 2 * cover};
    for (int hazard = 0; hazard < TP_HAZARD_COUNT; hazard++) {
      const double above = 1.05 * TP_SWEEP_TOLERANCE + 0.12 * fmax(-wanted[hazard], 0);
      expect_between(contacts[hazard].clearance, wanted[hazard] - below[hazard],
                     wanted[hazard] + above);
    }
  }
}

static void default_robot_matches_brute_force(void **state) {
  compare_with_brute_force(*state, *shared_robot(ROBOT_UR5));
}
static void seven_joint_robot_matches_brute_force(void **state) {
  compare_with_brute_force(*state, *shared_robot(ROBOT_SEVEN));
}

static void sliding_robot_matches_brute_force(void **state) {
  compare_with_brute_force(*state, *shared_robot(ROBOT_LIFT));
}

static void robot_with_tools_matches_brute_force(void **state) {
  compare_with_brute_force(*state, *shared_robot(ROBOT_TOOLED));
}

// The bounds that the proof rests on, against finite differences.
static void motion_bounds_hold(void **state) {
  (void)state;
  tp_robot robot = *shared_robot(ROBOT_TOOLED);
  const tp_arm *arm = &robot.arm;
  for (uint64_t seed = 0; seed < 200; seed++) {
    float configs[2 * TP_MAX_DOF];
    const float turn = seed % 2 ? 0.3F : 0;  // the joints' share would hide the soft arm's
    config_near_home(arm, seed, turn, 0.7F, configs);
    config_near_home(arm, seed + 1000, turn, 0.7F, configs + arm->dof);
    tp_motion_bound bounds[TP_MAX_PIECES];
    tp_bound_motion(arm, configs, configs + arm->dof, bounds);
    static ball at[3][256];
    const float step = 0.1F;
    int count = 0;
    for (int k = 0; k < 3; k++)
      count = body_balls(arm, configs, (float)(seed % 9 + (uint64_t)k) * step, 0.05F, at[k]);
    for (int i = 0; i < count; i++) {
      const tp_motion_bound *bound = &bounds[at[0][i].piece];
      const tp_vec3 middle = tp_lerp(at[0][i].point, at[2][i].point, 0.5F);
      expect_between(separation(at[0][i].point, at[1][i].point), 0, bound->speed * step + 1e-6);
      expect_between(2 * separation(middle, at[1][i].point), 0,
                     bound->acceleration * step * step + 1e-6);
    }
  }
}

// A ball of the given diameter on a thin stalk that slides along x, at a height of 1 m.
static tp_arm ball_on_a_slide(float diameter) {
  tp_arm arm = {.joint_count = 1,
                .segment_count = 1,
                .node_count = 2,
                .dof = 4,
                .arc = {0, 0.2F, 0.20001F},
                .self_gap = 0.3F};
  arm.joints[0] = (tp_joint){.origin = tp_frame_identity(), .axis = {1, 0, 0}, .slides = true};
  arm.joints[0].origin.origin = tp_vec(0, 0, 1);
  arm.nodes[0] = (tp_node){.link = 1, .at = {-0.2F, 0, 0}};
  arm.nodes[1] = (tp_node){.link = 1, .radius = 0.001F};
  arm.mount = (tp_frame){{0, 1, 0}, {0, 0, 1}, {1, 0, 0}, {0, 0, 0}};
  arm.segments[0] = (tp_segment){.length = 1e-5F, .radius = diameter / 2};
  return arm;
}

static float clearance_of(tp_backend *backend, const tp_arm *arm, const test_wall *wall,
                          const float *configs) {
  tp_cloud cloud = wall_cloud(wall);
  tp_contact contacts[TP_HAZARD_COUNT];
  sweep(backend, arm, &(surroundings){.returns = cloud}, configs, contacts);
  tp_cloud_free(&cloud);
  return contacts[TP_HAZARD_SURFACE].clearance;
}

static void only_a_smaller_ball_passes_a_hole(void **state) {
  const test_wall wall = {.x = 0.037F,
                          .pitch = 0.001F,
                          .y = {-0.05F, 0.05F},
                          .z = {0.95F, 1.05F},
                          .holes = {{0, 1, 0.05F}}};
  const float across[8] = {0, 0, 0, 0, 0.1F, 0, 0, 0};
  const tp_arm small = ball_on_a_slide(0.048F);
  const tp_arm large = ball_on_a_slide(0.052F);
  expect_between(clearance_of(*state, &small, &wall, across), 0.001 - 1e-6,
                 0.001 + TP_SWEEP_TOLERANCE);
  expect_between(clearance_of(*state, &large, &wall, across), -0.001 - 1e-6, -0.0008);
}

// The ball moves 0.1 m in one interval, along a face, past an edge, and through the triangle.
static void a_ball_meets_a_triangle_and_a_box_where_geometry_says(void **state) {
  const float across[8] = {0, 0, 0, 0, 0.1F, 0, 0, 0};
  const tp_arm arm = ball_on_a_slide(0.04F);
  tp_triangle triangles[] = {{{{-1, 0.023F, 0}, {1, 0.023F, 0}, {0, 0.023F, 3}}},
                             {{{0.037F, 0.025F, 0}, {0.037F, 0.025F, 2}, {0.037F, 1, 1}}},
                             {{{0.037F, -1, 0}, {0.037F, 1, 0}, {0.037F, 0, 3}}}};
  const tp_box boxes[] = {{{-1, 0.023F, 0}, {1, 1, 2}},
                          {{0.037F, 0.025F, 0}, {0.038F, 1, 2}},
                          {{0.037F, -1, 0}, {0.038F, 1, 2}}};
  const double wanted[] = {0.003, 0.005, -0.02};
  for (int i = 0; i < 3; i++) {
    tp_contact contacts[TP_HAZARD_COUNT];
    const surroundings near = {.mesh = {&triangles[i], 1}, .boxes = &boxes[i], .box_count = 1};
    sweep(*state, &arm, &near, across, contacts);
    const double most = wanted[i] + TP_SWEEP_TOLERANCE + 0.12 * fmax(-wanted[i], 0);
    expect_between(contacts[TP_HAZARD_SURFACE].clearance, wanted[i] - 1e-6, most);
    expect_between(contacts[TP_HAZARD_KEEP_OUT].clearance, wanted[i] - 1e-6, most);
  }
}

static void a_thin_wall_between_two_frames_is_hit(void **state) {
  tp_robot robot = *shared_robot(ROBOT_UR5);
  const tp_arm *arm = &robot.arm;
  // The base swings the tip by 13 cm, past a 1 mm blade that both frames clear by over 3 cm.
  float configs[3 * TP_MAX_DOF];
  for (int k = 0; k < 3; k++)
    memcpy(configs + k * arm->dof, arm->home, (size_t)arm->dof * sizeof(float));
  configs[0] -= 0.07F;
  configs[arm->dof] += 0.13F;
  tp_vec3 blade[2 * 41];
  for (int i = 0; i < 2 * 41; i++)
    blade[i] = tp_vec(0.6F, 0.001F * (float)(i % 2), 0.34F + 0.001F * (float)i);
  const tp_cloud cloud = {.points = blade, .count = 2 * 41};
  tp_contact contacts[TP_HAZARD_COUNT];
  sweep(*state, arm, &(surroundings){.returns = cloud}, configs, contacts);
  expect_between(contacts[TP_HAZARD_SURFACE].clearance, -0.019, -0.015);
  expect_between(contacts[TP_HAZARD_SURFACE].time, 0.25, 0.45);
  for (int end = 0; end < 2; end++) {
    float still[2 * TP_MAX_DOF];
    for (int i = 0; i < 2 * arm->dof; i++) still[i] = configs[end * arm->dof + i % arm->dof];
    sweep(*state, arm, &(surroundings){.returns = cloud}, still, contacts);
    expect_between(contacts[TP_HAZARD_SURFACE].clearance, 0.02, 0.07);
  }
}

static void a_thin_wall_between_two_backbone_points_is_hit(void **state) {
  tp_robot robot = *shared_robot(ROBOT_UR5);
  tp_arm *arm = &robot.arm;
  arm->segments[1].radius = 0.003F;  // so that the points' own balls do not touch the wall
  tp_pose pose;
  tp_vec3 backbone[TP_BACKBONE_POINTS];
  tp_pose_arm(arm, arm->home, &pose);
  tp_pose_backbone(arm, &pose, backbone);
  const test_wall wall = {.x = (backbone[61].x + backbone[62].x) / 2,
                          .pitch = 0.001F,
                          .y = {-0.03F, 0.03F},
                          .z = {0.35F, 0.41F}};
  expect_between(wall.x - backbone[61].x, 0.013, 0.014);
  float still[2 * TP_MAX_DOF];
  for (int i = 0; i < 2 * arm->dof; i++) still[i] = arm->home[i % arm->dof];
  expect_between(clearance_of(*state, arm, &wall, still), -0.003, -0.0018);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(default_robot_matches_brute_force),
      cmocka_unit_test(seven_joint_robot_matches_brute_force),
      cmocka_unit_test(sliding_robot_matches_brute_force),
      cmocka_unit_test(robot_with_tools_matches_brute_force),
      cmocka_unit_test(motion_bounds_hold),
      cmocka_unit_test(only_a_smaller_ball_passes_a_hole),
      cmocka_unit_test(a_ball_meets_a_triangle_and_a_box_where_geometry_says),
      cmocka_unit_test(a_thin_wall_between_two_frames_is_hit),
      cmocka_unit_test(a_thin_wall_between_two_backbone_points_is_hit),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
