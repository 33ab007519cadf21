// The residual's offset, its check against the scene, and which policies a method accepts.
#include <string.h>

#include "host/control/agent.h"
#include "host/control/tracker.h"
#include "host/policy/observation.h"
#include "tests/support/device.h"
#include "tests/support/scratch.h"
#include "tests/support/walls.h"

static tp_state state_at(const tp_arm *arm, const float *config) {
  tp_state state = {0};
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  tp_pose_backbone(arm, &pose, state.backbone);
  memcpy(state.joints, config, (size_t)arm->joint_count * sizeof(float));
  return state;
}

static void an_offset_moves_the_tip_and_less_of_the_rest(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  tp_arm weightless = *arm;
  for (int s = 0; s < arm->segment_count; s++) weightless.segments[s].density = 0;
  for (uint64_t seed = 0; seed < 20; seed++) {
    float config[TP_MAX_DOF];
    config_near_home(arm, seed, 0.3F, 0.2F, config);
    const tp_state before = state_at(arm, config);
    tp_random random = tp_random_stream(seed, 1);
    const tp_vec3 offset =
        random_point(&random, tp_vec(-0.01F, -0.01F, -0.01F), tp_vec(0.01F, 0.01F, 0.01F));
    tp_tracker tracker = {.arm = &weightless, .actuation = tp_rest_shape_actuation()};
    const tp_command command = tp_tracker_step(
        &tracker, &(tp_plan){.frame_count = 1, .configs = config}, 0, &before, offset);
    assert_memory_equal(command.joints, config, 6 * sizeof(float));
    memcpy(config + 6, command.soft, 6 * sizeof(float));
    const tp_state after = state_at(arm, config);
    for (int k = 53; k < TP_BACKBONE_POINTS; k++) {
      const float along = 1 - (float)(63 - k) * 0.02749F / 0.3F;
      expect_near_point(after.backbone[k], tp_along(before.backbone[k], offset, along * along),
                        0.12 * tp_norm(offset));
    }
  }
}

static void actions_are_clipped_to_20_mm(void **state) {
  (void)state;
  expect_near_point(tp_residual_offset((float[]){3, -0.5F, -1.1F}), tp_vec(0.02F, -0.01F, -0.02F),
                    1e-9);
}

static void the_five_points_are_spread_along_the_soft_arm(void **state) {
  (void)state;
  const int wanted[] = {54, 56, 59, 61, 63};  // nearest to each 60 mm, at 27.5 mm a point
  for (int k = 0; k < TP_OBSERVED_POINTS; k++) {
    assert_int_equal(tp_observed_point(&shared_robot(ROBOT_UR5)->arm, k), wanted[k]);
  }
}

// The share of `offset` that is let through, for the arm at home and a wall at `x` whose hole, of
// that diameter, is `aside` in y from the arm's line.
static float share_allowed(tp_backend *backend, float x, float diameter, float aside,
                           tp_vec3 offset) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const tp_state state = state_at(&robot->arm, robot->arm.home);
  const tp_vec3 tip = state.backbone[TP_BACKBONE_POINTS - 1];
  tp_cloud cloud = wall_cloud(&(test_wall){.x = tip.x + x,
                                           .pitch = 0.004F,
                                           .y = {-0.3F, 0.3F},
                                           .z = {0.1F, 0.7F},
                                           .holes = {{tip.y + aside, tip.z, diameter, 0.02F}}});
  tp_checker checker;
  tp_error error;
  tp_safety safety = TP_DEFAULT_SAFETY;
  safety.complete = true;
  expect_ok(tp_checker_open(backend, robot, &safety, &checker, &error));
  expect_ok(tp_checker_see(&checker, &(tp_evidence){.cloud = cloud},
                           (tp_motion_context){.start = robot->arm.home}, &error));
  const tp_vec3 allowed = tp_residual_check(&checker, &state, offset, TP_COMFORT);
  tp_checker_close(&checker);
  tp_cloud_free(&cloud);
  return tp_dot(allowed, offset) / tp_dot(offset, offset);
}

static void a_correction_into_a_wall_is_refused(void **state) {
  const tp_vec3 forward = {0.02F, 0, 0};
  const tp_vec3 back = {-0.02F, 0, 0};
  expect_near(share_allowed(*state, 0.024F, 0.05F, 0.15F, forward), 0, 0);
  expect_near(share_allowed(*state, 0.024F, 0.05F, 0.15F, back), 1, 1e-6);
  expect_near(share_allowed(*state, 0.052F, 0.05F, 0.15F, forward), 0.5, 1e-6);
  expect_near(share_allowed(*state, 0.1F, 0.05F, 0.15F, forward), 1, 1e-6);
}

static void in_a_hole_a_correction_may_only_centre_the_arm(void **state) {
  expect_near(share_allowed(*state, -0.03F, 0.05F, 0.003F, tp_vec(0, 0.003F, 0)), 1, 1e-6);
  expect_near(share_allowed(*state, -0.03F, 0.05F, 0.003F, tp_vec(0, -0.003F, 0)), 0, 0);
  // Past the centre and on to the far side.
  expect_near(share_allowed(*state, -0.03F, 0.05F, 0.003F, tp_vec(0, 0.02F, 0)), 0.25, 1e-6);
}

static tp_status open_and_close(tp_backend *backend, int robot, tp_agent_settings settings,
                                bool *corrects, tp_error *error) {
  tp_agent agent;
  settings.planner = TP_DEFAULT_PLANNER;
  const tp_status status = tp_agent_open(backend, shared_robot(robot), &settings, &agent, error);
  *corrects = agent.traits.residual;
  // On a rig, another thread replans on that one while the policy acts.
  assert_ptr_not_equal(agent.residual.memory.backend, backend);
  tp_agent_close(&agent);
  return status;
}

static const char *saved_policy(tp_policy_kind kind, int observations) {
  tp_policy policy;
  tp_error error;
  const char *path = scratch_path("policy.h5");
  expect_ok(tp_policy_create(kind, (tp_policy_shape){observations, 3, {8}}, shared_robot(ROBOT_UR5),
                             0, &policy, &error));
  expect_ok(tp_policy_save(path, &policy, &error));
  tp_policy_free(&policy);
  return path;
}

static void a_policy_that_does_not_fit_is_never_applied(void **state) {
  tp_error error;
  bool corrects = false;
  tp_agent_settings settings = {.policy_path = saved_policy(TP_POLICY_RESIDUAL, 28)};
  expect_ok(open_and_close(*state, ROBOT_UR5, settings, &corrects, &error));
  assert_true(corrects);
  expect_failure(open_and_close(*state, ROBOT_SEVEN, settings, &corrects, &error), TP_BAD_INPUT,
                 "differs from this one");
  settings.policy_path = saved_policy(TP_POLICY_BC, 28);
  expect_failure(open_and_close(*state, ROBOT_UR5, settings, &corrects, &error), TP_BAD_INPUT,
                 "of the kind bc");
  settings.policy_path = saved_policy(TP_POLICY_RESIDUAL, 26);
  expect_failure(open_and_close(*state, ROBOT_UR5, settings, &corrects, &error), TP_BAD_INPUT,
                 "has 26 observations");

  for (int i = 0; i < 4; i++) {
    const int robot = i % 2 ? ROBOT_LIFT : ROBOT_UR5;
    expect_ok(
        open_and_close(*state, robot, (tp_agent_settings){.rough = i / 2}, &corrects, &error));
    assert_int_equal(corrects, robot == ROBOT_UR5 && i / 2);
  }
  settings = (tp_agent_settings){.constant_residual = true, .residual = {0, 0.021F, 0}};
  expect_failure(open_and_close(*state, ROBOT_UR5, settings, &corrects, &error), TP_BAD_INPUT,
                 "within 0.02 m");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_offset_moves_the_tip_and_less_of_the_rest),
      cmocka_unit_test(actions_are_clipped_to_20_mm),
      cmocka_unit_test(the_five_points_are_spread_along_the_soft_arm),
      cmocka_unit_test(a_correction_into_a_wall_is_refused),
      cmocka_unit_test(in_a_hole_a_correction_may_only_centre_the_arm),
      cmocka_unit_test(a_policy_that_does_not_fit_is_never_applied),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
