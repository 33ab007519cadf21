// Each kind of goal and of arm, judged by forward kinematics and on the true shapes.
#include <string.h>

#include "envs/generators/witness.h"
#include "envs/sim/score.h"
#include "eval/columns.h"
#include "infer/planning/planner.h"
#include "tests/support/robots.h"

typedef struct {
  tp_backend *backend;
  tp_planner *planner;
  const tp_arm *arm;
  tp_scene scene;
  tp_witness witness;
  tp_evidence evidence;
  tp_plan plan;
  tp_error error;
} fixture;

static int open_fixture(void **state) {
  static fixture f;
  *state = &f;
  return tp_backend_open(TP_DEVICE_CPU, 1, &f.backend, &f.error);
}

static int close_fixture(void **state) {
  fixture *f = *state;
  tp_plan_free(&f->plan);
  tp_planner_close(f->planner);
  tp_evidence_free(&f->evidence);
  tp_backend_close(f->backend);
  return 0;
}

// Gives the planner the scene's CAD. Its attempts are bounded, and not its time.
static void see(fixture *f, int robot) {
  tp_error error;
  const tp_planner_settings settings = {TP_PLANNER_NO_PRIOR, .timeout = TP_MAX_TIMEOUT,
                                        .safety = TP_DEFAULT_SAFETY};
  f->arm = &shared_robot(robot)->arm;
  tp_planner_close(f->planner);
  tp_evidence_free(&f->evidence);
  expect_ok(tp_planner_open(f->backend, shared_robot(robot), NULL, &settings, &f->planner, &error));
  expect_ok(
      tp_give_scene(&f->scene, f->arm, TP_GIVEN_CAD, 0, &f->evidence, &(tp_gathered){0}, &error));
  expect_ok(tp_planner_see(f->planner, &f->evidence, NULL, f->scene.start, NULL, &error));
}

static void draw(fixture *f, int robot, tp_family family, uint64_t seed) {
  tp_error error;
  expect_ok(
      tp_scene_witness(family, seed, &shared_robot(robot)->arm, &f->scene, &f->witness, &error));
  see(f, robot);
}

static void parse(fixture *f, int robot, const char *text) {
  tp_error error;
  expect_ok(tp_scene_parse(text, &shared_robot(robot)->arm, &f->scene, &error));
  see(f, robot);
}

static const float *witness_at(const fixture *f, int frame) {
  return f->witness.configs + (ptrdiff_t)frame * f->arm->dof;
}

static tp_status plan(fixture *f, const float *start, tp_goal goal, tp_error *error) {
  tp_planner_aim(f->planner, goal);
  return tp_planner_plan(f->planner, &(tp_plan_request){start, .attempts = 12}, &f->plan,
                         &(tp_plan_report){0}, error);
}

// Returns the tip's last frame.
static tp_frame plan_clear(fixture *f, const float *start, tp_goal goal) {
  tp_error error;
  expect_ok(plan(f, start, goal, &error));
  const tp_score score = tp_score_motion(&f->scene, f->arm, f->plan.configs, f->plan.frame_count);
  assert_false(score.collision || score.diverged);
  expect_between(score.clearance, TP_DEFAULT_MARGIN - 0.0005, INFINITY);
  assert_memory_equal(f->plan.configs, start, sizeof *start * f->arm->dof);
  if (goal.is_config) assert_true(tp_plan_ends_at(&f->plan, f->arm->dof, goal.config));
  return tp_tip_frame_at(f->arm, tp_plan_end(&f->plan, f->arm->dof));
}

static void a_tool_reaches_a_full_pose(void **state) {
  fixture *f = *state;
  for (uint64_t seed = 0; seed < 3; seed++) {
    draw(f, ROBOT_UR5, TP_FAMILY_GROWN, seed);
    const tp_frame wanted = tp_tip_frame_at(f->arm, witness_at(f, TP_WITNESS_FRAMES - 1));
    const tp_vec3 tool = {0.01F, -0.02F, 0.04F}, point = tp_transform(&wanted, tool);
    // The roll is not the witness's, which the arm might come to by chance.
    const tp_frame rolled = {wanted.y, tp_scale(wanted.x, -1), wanted.z, wanted.origin};
    tp_frame end =
        plan_clear(f, f->scene.start,
                   (tp_goal){tp_transform(&rolled, tool), rolled.z, .x_axis = rolled.x, tool});
    expect_near_point(end.origin, rolled.origin, 0.003);
    expect_near_point(end.x, rolled.x, TP_ANGLE_TOLERANCE);
    expect_near_point(end.z, rolled.z, TP_ANGLE_TOLERANCE);
    end = plan_clear(f, f->scene.start, (tp_goal){point, .tool = tool});
    expect_near_point(tp_transform(&end, tool), point, TP_GOAL_TOLERANCE);
  }
}

static void a_tolerance_is_used_where_it_is_needed(void **state) {
  fixture *f = *state;
  tp_error error;
  parse(f, ROBOT_UR5, "boxes: [{at: [0.9, 0, 0.4], size: [0.1, 0.4, 0.4]}]\ngoal: [0.7, 0, 0.4]\n");
  const tp_vec3 on_face = {0.85F, 0.05F, 0.4F}, open = {0.7F, 0.1F, 0.3F};
  expect_failure(plan(f, f->scene.start, (tp_goal){on_face, .tolerance = 0.015F}, &error),
                 TP_UNSAFE, "the tip needs 21.0 mm");
  tp_frame end = plan_clear(f, f->scene.start, (tp_goal){on_face, .tolerance = 0.03F});
  expect_between(tp_distance(end.origin, on_face), 0.021, 0.03);
  end = plan_clear(f, f->scene.start, (tp_goal){open, .tolerance = 0.05F});
  expect_near_point(end.origin, open, 0.005);
  end = plan_clear(f, f->scene.start, (tp_goal){open, .tolerance = 1e-4F});
  expect_near_point(end.origin, open, 1e-4);
}

static void a_rigid_arm_goes_round_a_wall_to_its_joints(void **state) {
  fixture *f = *state;
  tp_error error;
  parse(f, ROBOT_RIGID,
        "boxes: [{at: [0.55, -0.35, 0.4], size: [0.7, 0.04, 0.8]}]\ngoal: [0.4, 0, 0.4]\n");
  float joints[TP_MAX_DOF] = {-1.7F, -1.2F, 1.5F, -0.3F, 1.1F, 0.5F};
  float line[2 * TP_MAX_DOF];
  memcpy(line, f->scene.start, sizeof(float[6]));
  memcpy(line + 6, joints, sizeof(float[6]));
  assert_true(tp_score_motion(&f->scene, f->arm, line, 2).collision);
  plan_clear(f, f->scene.start, tp_goal_at(f->arm, joints));
  const tp_vec3 point = tp_tip_at(f->arm, joints);
  expect_near_point(plan_clear(f, f->scene.start, (tp_goal){.point = point}).origin, point, 0.002);
  joints[0] = -0.7F;
  expect_failure(plan(f, f->scene.start, tp_goal_at(f->arm, joints), &error), TP_UNSAFE,
                 "at the goal: link");
  joints[2] = 3.3F;
  expect_failure(plan(f, f->scene.start, tp_goal_at(f->arm, joints), &error), TP_BAD_INPUT,
                 "at the goal: joint elbow_joint");
}

static float own_gap(const tp_arm *arm, const float *config) {
  tp_body body = {0};
  const tp_pose pose = tp_pose_at(arm, config);
  tp_body_of(arm, &pose, &body);
  return tp_self_gap(arm, &body, 1).clearance;
}

static void a_motion_may_end_with_links_inside_the_margin_but_not_pass_so(void **state) {
  fixture *f = *state;
  tp_error error;
  parse(f, ROBOT_RIGID,
        "boxes: [{at: [-1, 0, 0.2], size: [0.1, 0.1, 0.1]}]\ngoal: [0.4, 0, 0.4]\n");
  float folded[TP_MAX_DOF];
  memcpy(folded, f->scene.start, sizeof folded);
  folded[1] = -2.5F;
  while (own_gap(f->arm, folded) > 0.0012F) folded[2] += 0.0005F;
  plan_clear(f, f->scene.start, tp_goal_at(f->arm, folded));
  tp_plan both = {0};
  expect_ok(tp_plan_append(&both, &f->plan, f->arm->dof, &error));
  plan_clear(f, folded, tp_goal_at(f->arm, f->scene.start));
  expect_ok(tp_plan_append(&both, &f->plan, f->arm->dof, &error));
  expect_failure(tp_check_plan(tp_planner_checker(f->planner), &both, &error), TP_UNSAFE,
                 "does not clear the margin");
  tp_plan_free(&both);
}

static float distance_to_track(const fixture *f, int frames, tp_vec3 point) {
  float least = INFINITY;
  for (int frame = 1; frame < frames; frame++) {
    const float *config = f->plan.configs + (ptrdiff_t)frame * f->arm->dof;
    const tp_vec3 from = tp_tip_at(f->arm, config - f->arm->dof), to = tp_tip_at(f->arm, config);
    least = tp_min(least, tp_distance(point, tp_nearest_between(from, to, point)));
  }
  return least;
}

static void a_snake_goes_in_along_its_track_and_comes_out(void **state) {
  fixture *f = *state;
  const tp_family families[] = {TP_FAMILY_DEEP, TP_FAMILY_DUCT, TP_FAMILY_WING_BOX};
  for (int i = 0; i < 3; i++) {
    draw(f, ROBOT_SNAKE, families[i], 1);
    const tp_goal goal = {.point = f->scene.goal};
    expect_near_point(plan_clear(f, f->scene.start, goal).origin, goal.point, TP_GOAL_TOLERANCE);
    float inside[TP_MAX_DOF];
    memcpy(inside, tp_plan_end(&f->plan, f->arm->dof), sizeof *inside * f->arm->dof);
    const tp_pose pose = tp_pose_at(f->arm, inside);
    for (int s = 5; s < 8 && families[i] == TP_FAMILY_DUCT; s++)
      expect_between(distance_to_track(f, f->plan.frame_count, pose.bases[s].origin), 0, 0.025);
    plan_clear(f, inside, tp_goal_at(f->arm, f->scene.start));

    // From half way in, it goes on and does not start again.
    const float *half = witness_at(f, TP_WITNESS_FRAMES / 2);
    const float left = tp_distance(tp_tip_at(f->arm, half), goal.point);
    plan_clear(f, half, goal);
    for (int frame = 0; frame < f->plan.frame_count; frame++) {
      const tp_vec3 tip = tp_tip_at(f->arm, f->plan.configs + (ptrdiff_t)frame * f->arm->dof);
      expect_between(tp_distance(tip, goal.point), 0, left + 0.07);
    }
  }
}

static void skipping_chords_loses_no_pair(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_SNAKE)->arm;
  tp_random random = tp_random_stream(3, 0);
  int between_chords = 0;
  for (int i = 0; i < 300; i++) {
    float config[TP_MAX_DOF];
    memcpy(config, arm->home, sizeof config);
    const float kx = tp_random_uniform(&random, -12, 12);
    for (int at = arm->joint_count; at < arm->dof; at += 3) {
      config[at] = kx + tp_random_uniform(&random, -2, 2);
      config[at + 1] = tp_random_uniform(&random, -2, 2);
    }
    tp_body body = {0};
    const tp_pose pose = tp_pose_at(arm, config);
    tp_body_of(arm, &pose, &body);
    const tp_separation gap = tp_self_gap(arm, &body, 0.1F);
    body.first_chord = body.count;  // so none is skipped
    expect_near(gap.clearance, tp_self_gap(arm, &body, 0.1F).clearance, 1e-6);
    between_chords += gap.other_arc > tp_arm_length(arm) - tp_soft_length(arm);
  }
  expect_between(between_chords, 20, 300);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tool_reaches_a_full_pose),
      cmocka_unit_test(a_tolerance_is_used_where_it_is_needed),
      cmocka_unit_test(a_rigid_arm_goes_round_a_wall_to_its_joints),
      cmocka_unit_test(a_motion_may_end_with_links_inside_the_margin_but_not_pass_so),
      cmocka_unit_test(a_snake_goes_in_along_its_track_and_comes_out),
      cmocka_unit_test(skipping_chords_loses_no_pair),
  };
  return cmocka_run_group_tests(tests, open_fixture, close_fixture);
}
