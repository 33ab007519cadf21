// Maps, and plans made in them, against the true shapes of drawn scenes.
#include "envs/generators/witness.h"
#include "envs/sim/score.h"
#include "eval/columns.h"
#include "infer/planning/planner.h"
#include "tests/support/maps.h"

typedef struct {
  tp_backend *backend;
  tp_scene scene;
  tp_evidence evidence;
} fixture;

static const tp_arm *the_arm(void) {
  return &shared_robot(ROBOT_UR5)->arm;
}

static int open_fixture(void **state) {
  static fixture f;
  *state = &f;
  return tp_backend_open(TP_DEVICE_CPU, 1, &f.backend, &(tp_error){0});
}

static int close_fixture(void **state) {
  fixture *f = *state;
  tp_evidence_free(&f->evidence);
  tp_backend_close(f->backend);
  return 0;
}

static void draw(fixture *f, tp_family family, uint64_t seed, tp_given given) {
  tp_error error;
  tp_evidence_free(&f->evidence);
  expect_ok(tp_scene_sample(family, seed, the_arm(), &f->scene, &error));
  expect_ok(
      tp_give_scene(&f->scene, the_arm(), given, seed, &f->evidence, &(tp_gathered){0}, &error));
}

// Three deviations of the scan's noise. m
static const float kNoise = 0.003F;

static void no_place_that_is_seen_free_lies_inside_a_solid(void **state) {
  fixture *f = *state;
  tp_map map = {0};
  int inside = 0, seen_free = 0;
  for (int seed = 0; seed < 8; seed++) {
    draw(f, seed % 4 == 3 ? TP_FAMILY_GROWN_TIGHT : TP_FAMILY_GROWN, seed,
         seed % 2 ? TP_GIVEN_FIVE_VIEWS : TP_GIVEN_ONE_VIEW);
    map_of(&f->evidence, &map);
    tp_random random = tp_random_stream(seed, 0);
    for (int i = 0; i < 20000; i++) {
      const tp_solid solid = tp_scene_solid(&f->scene, i % tp_scene_solid_count(&f->scene));
      const tp_vec3 half = tp_along(tp_vec(0.005F, 0.005F, 0.005F), solid.size, 0.5F);
      const tp_vec3 at =
          tp_transform(&solid.frame, random_point(&random, tp_scale(half, -1), half));
      if (tp_is_on_floor(0, at)) continue;
      const float truth = tp_solid_distance(&solid, at);
      inside += truth < -kNoise;
      if (tp_map_state_at(&map, at) != TP_PLACE_FREE) continue;
      seen_free++;
      expect_between(truth, -kNoise, INFINITY);
    }
  }
  expect_between(inside, 10000, INFINITY);
  expect_between(seen_free, 10000, INFINITY);
  tp_map_free(&map);
}

// Returns how many points of the body's surface lie in a passage.
static int expect_known(const tp_map *map, const float *config) {
  enum { AROUND = 14 };
  const tp_arm *arm = the_arm();
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  int in_passage = 0;
  for (int piece = 0; piece < tp_body_pieces(arm); piece++) {
    const float radius = tp_piece_radius(arm, piece);
    const int steps = (int)ceilf(2 * tp_piece_length(arm, piece) / radius);
    for (int i = 0; i < (steps + 1) * AROUND; i++) {
      const int step = i / AROUND;
      const tp_vec3 centre =
          tp_pose_point(arm, &pose, tp_place_on(piece, (float)step / (float)steps));
      const tp_vec3 at =
          tp_along(centre, tp_spiral_direction(i % AROUND * 3 + step % 3, 3 * AROUND), radius);
      const tp_place_state found = tp_map_state_at(map, at);
      if (found == TP_PLACE_HIDDEN)
        fail_msg("piece %d is hidden at (%g, %g, %g)", piece, at.x, at.y, at.z);
      in_passage += found == TP_PLACE_PASSAGE;
      assert_true(found != TP_PLACE_PASSAGE || piece >= tp_rigid_pieces(arm));
    }
  }
  return in_passage;
}

static void a_plan_lies_in_known_space_or_its_passage(void **state) {
  fixture *f = *state;
  static const struct {
    tp_family family;
    tp_given given;
  } cases[] = {{TP_FAMILY_GROWN, TP_GIVEN_FIVE_VIEWS},    {TP_FAMILY_GROWN, TP_GIVEN_BARE_CLOUD},
               {TP_FAMILY_GROWN, TP_GIVEN_STEREO},        {TP_FAMILY_GROWN, TP_GIVEN_CAD},
               {TP_FAMILY_POSITION, TP_GIVEN_FIVE_VIEWS}, {TP_FAMILY_ANGLE, TP_GIVEN_BARE_CLOUD}};
  enum { CASES = sizeof cases / sizeof *cases, SEEDS = 3 };
  tp_error error;
  tp_planner *planner = NULL;
  tp_planner_settings settings = TP_DEFAULT_PLANNER;
  settings.kind = TP_PLANNER_NO_PRIOR;
  settings.timeout = TP_MAX_TIMEOUT;  // the attempts bound the search, on any machine alike
  expect_ok(
      tp_planner_open(f->backend, shared_robot(ROBOT_UR5), NULL, &settings, &planner, &error));
  const tp_scene *scene = &f->scene;
  int plans[CASES] = {0};
  for (int seed = 0; seed < CASES * SEEDS; seed++) {
    draw(f, cases[seed % CASES].family, seed, cases[seed % CASES].given);
    expect_ok(tp_planner_see(planner, &f->evidence,
                             &(tp_goal){scene->goal, .direction = scene->direction}, scene->start,
                             NULL, &error));
    tp_plan plan = {0};
    const tp_plan_request request = {scene->start, seed, .attempts = 6, .unexplained = true};
    const tp_status status =
        tp_planner_plan(planner, &request, &plan, &(tp_plan_report){0}, &error);
    if (status == TP_UNSAFE) continue;
    expect_ok(status);
    plans[seed % CASES]++;
    const tp_score score = tp_score_motion(scene, the_arm(), plan.configs, plan.frame_count);
    assert_true(score.success && !score.collision);
    int in_passage = 0;
    for (int frame = 0; frame < plan.frame_count; frame++) {
      in_passage += expect_known(&tp_planner_checker(planner)->map,
                                 plan.configs + (ptrdiff_t)frame * the_arm()->dof);
    }
    if (in_passage > 0) expect_between(plan.unseen_depth, 0.001, tp_soft_length(the_arm()));
    tp_plan_free(&plan);
  }
  for (int i = 0; i < CASES; i++) expect_between(plans[i], 1, SEEDS);
  tp_planner_close(planner);
}

enum { MOVES = TP_WITNESS_FRAMES - 1 };

typedef struct {
  tp_status statuses[MOVES];
  float clearances[MOVES];
  tp_first_unseen unseen;
  int frontier_points;
} check_results;

// The motion is moved aside by `turn` of the first joint.
static check_results check_witness(fixture *f, tp_witness witness, float turn, bool reveals_all) {
  const int dof = the_arm()->dof;
  for (int frame = 1; frame < TP_WITNESS_FRAMES; frame++) witness.configs[frame * dof] += turn;
  tp_error error;
  tp_checker checker;
  tp_safety safety = TP_DEFAULT_SAFETY;
  safety.margin = 0.008F;  // clearances are reported only below it
  expect_ok(tp_checker_open(f->backend, shared_robot(ROBOT_UR5), &safety, &checker, &error));
  expect_ok(
      tp_checker_see(&checker, &f->evidence, (tp_motion_context){.start = f->scene.start}, &error));
  if (reveals_all) tp_map_reveal(&checker.map, tp_vec(0, 0, 0), checker.map.settings.reach, true);
  check_results results;
  for (int move = MOVES - 1; move >= 0; move--) {
    const float *from = witness.configs + move * dof;
    results.statuses[move] = tp_check_motion(&checker, from, 2, &error);
    expect_ok(tp_pose_clearance(&checker, from + dof, &results.clearances[move], &error));
  }
  expect_ok(
      tp_find_first_unseen(&checker, witness.configs, TP_WITNESS_FRAMES, &results.unseen, &error));
  results.frontier_points = checker.map.blocks.frontier.index.count;
  tp_checker_close(&checker);
  return results;
}

static void revealing_lazily_gives_the_same_check_as_revealing_everything(void **state) {
  fixture *f = *state;
  tp_error error;
  int refused = 0, unseen = 0;
  for (int seed = 0; seed < 3; seed++) {
    tp_witness witness;
    draw(f, TP_FAMILY_GROWN, seed, seed == 1 ? TP_GIVEN_FIVE_VIEWS : TP_GIVEN_ONE_VIEW);
    expect_ok(tp_scene_witness(TP_FAMILY_GROWN, seed, the_arm(), &(tp_scene){0}, &witness, &error));
    const check_results lazy = check_witness(f, witness, 0.02F * (float)seed, false);
    const check_results whole = check_witness(f, witness, 0.02F * (float)seed, true);
    for (int move = 0; move < MOVES; move++) {
      assert_int_equal(lazy.statuses[move], whole.statuses[move]);
      expect_near(lazy.clearances[move], whole.clearances[move], 1e-6);
      refused += lazy.statuses[move] == TP_UNSAFE;
    }
    assert_int_equal(lazy.unseen.frame, whole.unseen.frame);
    expect_near_point(lazy.unseen.place, whole.unseen.place, 1e-6);
    expect_between(lazy.frontier_points, 0, whole.frontier_points / 4.0);
    unseen += lazy.unseen.frame < MOVES;
  }
  expect_between(refused, 5, 3 * MOVES - 5);
  expect_between(unseen, 1, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_place_that_is_seen_free_lies_inside_a_solid),
      cmocka_unit_test(a_plan_lies_in_known_space_or_its_passage),
      cmocka_unit_test(revealing_lazily_gives_the_same_check_as_revealing_everything),
  };
  return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
