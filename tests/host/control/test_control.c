// The control loop, on an arm that is not the simulator: ideal joints, and springs with a lag and a
// gain error that the loop does not know.
#include <string.h>

#include "core/robot/kinematics.h"
#include "host/control/controller.h"
#include "infer/check/limits.h"
#include "infer/planning/retime.h"
#include "tests/support/expect.h"
#include "tests/support/walls.h"

typedef struct {
  const tp_arm *arm;
  float config[TP_MAX_DOF];
  int steps, stops;
  float slipping;  // 1/m a step, by which a snagged channel goes on bending
  int jams_at, fails_at, garbles_at, snags_at;  // steps; 0 for never
} mock_arm;

static bool is_due(const mock_arm *mock, int step) {
  return step > 0 && mock->steps >= step;
}

static tp_status mock_read(void *self, tp_state *state, tp_error *error) {
  (void)error;
  const mock_arm *mock = self;
  tp_pose pose;
  tp_pose_arm(mock->arm, mock->config, &pose);
  tp_pose_backbone(mock->arm, &pose, state->backbone);
  memcpy(state->joints, mock->config, sizeof state->joints);
  state->time = mock->steps * TP_CONTROL_PERIOD;
  if (is_due(mock, mock->garbles_at)) state->backbone[60].y = NAN;
  return TP_OK;
}

static tp_status mock_send(void *self, const tp_command *command, tp_error *error) {
  mock_arm *mock = self;
  const int joints = mock->arm->joint_count;
  assert_int_equal(mock->stops, 0);
  if (is_due(mock, mock->fails_at)) return TP_FAIL(error, TP_DEVICE, "device_failed", "unplugged");
  if (!is_due(mock, mock->jams_at))
    memcpy(mock->config, command->joints, (size_t)joints * sizeof(float));
  for (int i = joints; i < mock->arm->dof; i++) {
    mock->config[i] +=
        (1 - expf(-0.05F / 0.15F)) * (0.88F * command->soft[i - joints] - mock->config[i]);
  }
  if (is_due(mock, mock->snags_at))
    mock->config[joints] = -3 - mock->slipping * (float)(mock->steps - mock->snags_at);
  mock->steps++;
  return TP_OK;
}

static void mock_stop(void *self) {
  ((mock_arm *)self)->stops++;
}

typedef struct {
  tp_robot robot;
  tp_plan plan;
  mock_arm mock;
  tp_episode episode;
} rig;

static int open_rig(void **state) {
  static rig r;
  r = (rig){.robot = *shared_robot(ROBOT_UR5)};
  const tp_arm *arm = r.mock.arm = &r.robot.arm;
  for (int s = 0; s < arm->segment_count; s++) r.robot.arm.segments[s].density = 0;
  memcpy(r.mock.config, arm->home, sizeof arm->home);
  const float change[12] = {0.5F, 0.1F, -0.2F, 0.1F, 0.3F, 0, 3, -1, 0.05F, -2, 4, 0};
  float path[TP_PATH_WAYPOINTS][12];
  for (int f = 0; f < TP_PATH_WAYPOINTS; f++) {
    for (int i = 0; i < 12; i++)
      path[f][i] = arm->home[i] + change[i] * (float)f / (TP_PATH_WAYPOINTS - 1);
  }
  tp_error error;
  *state = &r;
  return (int)tp_time_path(arm, path[0], TP_PATH_WAYPOINTS, NULL, &r.plan, &error);
}

static int close_rig(void **state) {
  rig *r = *state;
  tp_episode_free(&r->episode);
  tp_plan_free(&r->plan);
  return 0;
}

enum { BRAKING_STEPS = 8 };

static tp_status drive(rig *r, tp_control control, tp_error *error) {
  control.robot = &r->robot;
  control.driver = (tp_driver){&r->mock, mock_read, mock_send, .stop = mock_stop};
  control.actuation = tp_rest_shape_actuation();
  control.time_limit = 12.8;
  tp_plan_report report;
  const tp_status status = tp_control_run(&control, &r->episode, &report, error);
  assert_int_equal(r->mock.stops, 1);
  return status;
}

static tp_status track(rig *r, tp_error *error) {
  return drive(r, (tp_control){.plan = &r->plan}, error);
}

static void feedback_removes_a_gain_error(void **state) {
  rig *r = *state;
  tp_error error;
  expect_ok(track(r, &error));
  tp_pose pose;
  tp_pose_arm(&r->robot.arm, r->plan.configs + (r->plan.frame_count - 1) * 12, &pose);
  // Left alone, the error would be over a centimetre.
  expect_between(tp_distance(r->episode.states[r->episode.frame_count - 1].backbone[63],
                             tp_pose_tip(&r->robot.arm, &pose)),
                 0, 1e-3);
}

static void a_jammed_joint_stops_the_arm(void **state) {
  rig *r = *state;
  r->mock.jams_at = 25;
  tp_error error;
  expect_failure(track(r, &error), TP_UNSAFE, "stopped: joint");
  expect_between(r->mock.steps, 26, 28 + BRAKING_STEPS);
}

static void a_snagged_tip_backs_off(void **state) {
  rig *r = *state;
  r->mock.snags_at = 25;
  tp_error error;
  expect_failure(track(r, &error), TP_UNSAFE, "backed off");
  // It slows from the next step on, and ends at rest behind that place.
  const tp_command *sent = r->episode.commands;
  const int last = r->episode.frame_count - 2;
  expect_between(sent[last].joints[0], sent[0].joints[0], sent[22].joints[0]);
  expect_between(sent[27].joints[0] - sent[26].joints[0], 0,
                 0.9 * (sent[25].joints[0] - sent[24].joints[0]));
  expect_near(sent[last].joints[0], sent[last - 1].joints[0], 0);
}

static void an_arm_that_strays_on_as_it_backs_off_brakes(void **state) {
  rig *r = *state;
  r->mock.snags_at = 25;
  r->mock.slipping = 0.3F;
  tp_error error;
  expect_failure(track(r, &error), TP_UNSAFE, "cut the backing off short");
  const tp_command *sent = r->episode.commands;
  expect_between(sent[r->episode.frame_count - 2].joints[0], sent[22].joints[0], INFINITY);
}

static void a_failed_device_stops_the_arm(void **state) {
  rig *r = *state;
  r->mock.fails_at = 5;
  tp_error error;
  expect_failure(track(r, &error), TP_DEVICE, "unplugged");
  assert_int_equal(r->episode.frame_count, 6);
}

static void a_garbled_state_stops_the_arm(void **state) {
  rig *r = *state;
  r->mock.garbles_at = 5;
  tp_error error;
  expect_failure(track(r, &error), TP_DEVICE, "not finite");
  expect_between(r->mock.steps, 5, 5 + BRAKING_STEPS);
}

static void nothing_is_sent_for_a_plan_that_starts_elsewhere_or_is_too_fast(void **state) {
  rig *r = *state;
  tp_error error;
  r->mock.config[1] += 0.1F;
  expect_failure(track(r, &error), TP_UNSAFE, "another start");
  tp_episode_free(&r->episode);
  r->mock.stops = 0;
  r->mock.config[1] -= 0.1F;
  r->plan.configs[10 * 12] += 0.1F;
  expect_failure(track(r, &error), TP_UNSAFE, "past its limit");
  assert_int_equal(r->mock.steps, 0);
}

static void replanning_makes_no_jump_and_no_stall(void **state) {
  rig *r = *state;
  const tp_arm *arm = &r->robot.arm;
  tp_error error;
  tp_backend *backend = NULL;
  tp_agent agent;
  expect_ok(tp_backend_open(TP_DEVICE_CPU, 1, &backend, &error));
  tp_agent_settings settings = TP_DEFAULT_AGENT;
  settings.planner.safety.complete = true;  // a blind passage slows the tip for its own reasons
  expect_ok(tp_agent_open(backend, &r->robot, &settings, &agent, &error));
  tp_cloud cloud = wall_cloud(&(test_wall){.x = 0.8F,
                                           .pitch = 0.004F,
                                           .y = {-0.4F, 0.4F},
                                           .z = {0.1F, 0.7F},
                                           .holes = {{0.2F, 0.4F, 0.08F, 0.02F}}});
  r->mock.config[0] -= 0.7F;  // far enough that the first replan comes before the hole
  const tp_vec3 goal = {0.9F, 0.2F, 0.4F};
  const tp_evidence evidence = {.cloud = cloud};
  expect_ok(
      drive(r, (tp_control){.agent = &agent, .evidence = &evidence, .goal.point = goal}, &error));
  const tp_episode *episode = &r->episode;
  assert_true(episode->plan_count > 1);
  assert_int_equal(episode->plan_starts[1], 32);

  static float driven[257 * 12];
  for (int f = 0; f < episode->frame_count; f++)
    memcpy(driven + f * 12, episode->states[f].joints, 6 * sizeof(float));
  expect_between(tp_motion_limit_use(arm, driven, episode->frame_count).share, 0, 1.0001);
  for (int f = 8; episode->states[f].backbone[63].x < 0.88F; f++) {
    expect_between(
        tp_distance(episode->states[f].backbone[63], episode->states[f + 1].backbone[63]), 0.002,
        0.025);
  }
  expect_between(tp_distance(episode->states[episode->frame_count - 1].backbone[63], goal), 0,
                 0.001);
  tp_cloud_free(&cloud);
  tp_agent_close(&agent);
  tp_backend_close(backend);
}

static void the_shape_is_recovered_from_its_points(void **state) {
  rig *r = *state;
  tp_error error;
  for (uint64_t seed = 0; seed < 50; seed++) {
    config_near_home(&r->robot.arm, seed, 1, 0.9F, r->mock.config);
    tp_state sensed;
    float estimate[TP_MAX_DOF];
    expect_ok(mock_read(&r->mock, &sensed, &error));
    tp_estimate_config(&r->robot.arm, &sensed, estimate);
    for (int i = 0; i < 12; i++)
      expect_near(estimate[i], r->mock.config[i], 1e-3 * r->robot.arm.upper[i]);
  }
}

// A level cantilever's moment is w (L - s)^2 / 2, so the mean over each half is 7/24 and 1/24 w
// L^2.
static void the_sag_offset_matches_beam_theory(void **state) {
  rig *r = *state;
  r->robot = *shared_robot(ROBOT_UR5);
  float soft[6];
  tp_rest_shape(&r->robot.arm, r->robot.arm.home, soft);
  expect_near(tp_level_sag(&r->robot.arm), 0.4 * 9.81 * pow(0.3, 4) / (8 * 0.12), 4e-4);
  const double unit = 0.4 * 9.81 * 0.3 * 0.3 / 0.12 / 24;
  expect_near(hypotf(soft[0], soft[1]), 7 * unit, 0.01 * unit);
  expect_near(hypotf(soft[3], soft[4]), unit, 0.01 * unit);
  tp_pose pose;
  tp_pose_arm(&r->robot.arm, r->robot.arm.home, &pose);
  expect_between(tp_unit(tp_rotate(&pose.bases[0], tp_vec(soft[0], soft[1], 0))).z, 0.999, 1.001);
}

int main(void) {
#define ON_RIG(test) cmocka_unit_test_setup_teardown(test, open_rig, close_rig)
  const struct CMUnitTest tests[] = {
      ON_RIG(feedback_removes_a_gain_error),
      ON_RIG(a_jammed_joint_stops_the_arm),
      ON_RIG(a_snagged_tip_backs_off),
      ON_RIG(an_arm_that_strays_on_as_it_backs_off_brakes),
      ON_RIG(a_failed_device_stops_the_arm),
      ON_RIG(a_garbled_state_stops_the_arm),
      ON_RIG(nothing_is_sent_for_a_plan_that_starts_elsewhere_or_is_too_fast),
      ON_RIG(replanning_makes_no_jump_and_no_stall),
      ON_RIG(the_shape_is_recovered_from_its_points),
      ON_RIG(the_sag_offset_matches_beam_theory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
