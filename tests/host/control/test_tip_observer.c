// Feedback from a late tip sensor, against the simulator's truth.
#include <string.h>

#include "envs/sim/sim.h"
#include "host/control/controller.h"
#include "infer/planning/retime.h"
#include "rig/session.h"
#include "tests/support/expect.h"
#include "tests/support/robots.h"

typedef struct {
  tp_sim *sim;
  tp_plan plan;
  tp_controller run;
} trial;

// It swings the base and bends both segments, in an empty room.
static void begin(trial *test, const tp_sim_hidden *hidden, tp_agent *agent) {
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  tp_scene scene = {0};
  tp_error error;
  float end[TP_MAX_DOF];
  memcpy(scene.start, robot->arm.home, sizeof scene.start);
  memcpy(end, scene.start, sizeof end);
  end[0] += 0.5F, end[6] = 4, end[7] = -3, end[9] = -5, end[10] = 4;
  *test = (trial){0};
  expect_ok(tp_time_move(&robot->arm, scene.start, end, 50, &test->plan, &error));
  expect_ok(tp_sim_open_with(robot, &scene, hidden, 1, &test->sim, &error));
  tp_control control = tp_simulated_control(robot, test->sim);
  control.plan = &test->plan;
  control.agent = agent;
  expect_ok(tp_controller_open(&control, NULL, &test->run, &error));
}

static void end(trial *test) {
  tp_controller_close(&test->run);
  tp_sim_close(test->sim);
  tp_plan_free(&test->plan);
}

// The tip moves over 10 mm within the delay, and the backlash is worth 20 to 60 mm.
static void the_present_tip_is_known_and_kept_on_its_plan(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  for (uint64_t seed = 0; seed < 6; seed++) {
    const tp_sim_hidden hidden = tp_sim_draw(TP_DYNAMICS_ROUGH, seed);
    trial test;
    tp_error error;
    double known = 0, kept = 0, steps = 0;
    begin(&test, &hidden, NULL);
    for (bool done = false; !done;) {
      const tp_vec3 truth = tp_sim_tip(test.sim).origin;
      float wanted[TP_MAX_DOF] = {0};
      tp_plan_at(&test.plan, arm->dof, (float)test.run.frame, wanted);
      expect_ok(tp_controller_step(&test.run, &done, &error));
      if (test.run.frame < 5) continue;
      known += pow(tp_distance(test.run.state.tip.origin, truth), 2);
      kept += pow(tp_distance(tp_tip_at(arm, wanted), truth), 2);
      steps++;
    }
    expect_between(sqrt(known / steps), 0, 0.003);
    expect_between(sqrt(kept / steps), 0, 0.003);
    end(&test);
  }
}

// Feedback does the braking, from what its filter has learnt under the policy's commands.
static void the_policy_follows_a_given_plan_and_hands_over_to_brake(void **state) {
  (void)state;
  enum { BRAKING_FRAME = 30, SEEDS = 6 };
  const tp_robot *robot = shared_robot(ROBOT_UR5);
  const tp_agent_settings settings = {.method = TP_METHOD_NO_PRIOR, .rough = true};
  tp_backend *backend = NULL;
  tp_agent agent;
  tp_error error;
  double squares[2] = {0}, steps[2] = {0};  // before braking, and during it
  expect_ok(tp_backend_open(TP_DEVICE_CPU, 1, &backend, &error));
  expect_ok(tp_agent_open(backend, robot, &settings, &agent, &error));
  for (uint64_t seed = 0; seed < SEEDS; seed++) {
    const tp_sim_hidden hidden = tp_sim_draw(TP_DYNAMICS_ROUGH, seed);
    trial test;
    begin(&test, &hidden, &agent);
    while (tp_controller_step(&test.run, &(bool){false}, &error) == TP_OK) {
      if (test.run.frame < 10) continue;
      float wanted[TP_MAX_DOF] = {0};
      const bool brakes = test.run.frame > BRAKING_FRAME;
      tp_plan_at(test.run.plan, robot->arm.dof, (float)test.run.frame, wanted);
      squares[brakes] +=
          pow(tp_distance(tp_tip_at(&robot->arm, wanted), tp_sim_tip(test.sim).origin), 2);
      steps[brakes]++;
      if (test.run.frame == BRAKING_FRAME) tp_controller_recheck(&test.run, TP_UNSAFE, &error);
    }
    assert_int_equal(test.run.recurrent.steps, tp_lead_steps(&robot->arm) + BRAKING_FRAME);
    end(&test);
  }
  for (int i = 0; i < 2; i++) expect_between(sqrt(squares[i] / steps[i]), 0, 0.002);
  tp_agent_close(&agent);
  tp_backend_close(backend);
}

// The filter's model says that the arm follows, so only the readings can tell that it does not.
static void an_arm_whose_channel_is_dead_is_stopped(void **state) {
  (void)state;
  tp_sim_hidden hidden = tp_sim_draw(TP_DYNAMICS_ROUGH, 1);
  trial test;
  tp_error error;
  tp_status status = TP_OK;
  hidden.gains[0] = hidden.gains[1] = 0;
  begin(&test, &hidden, NULL);
  for (bool done = false; !done && status == TP_OK;)
    status = tp_controller_step(&test.run, &done, &error);
  expect_failure(status, TP_UNSAFE, "off its plan");
  end(&test);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_present_tip_is_known_and_kept_on_its_plan),
      cmocka_unit_test(the_policy_follows_a_given_plan_and_hands_over_to_brake),
      cmocka_unit_test(an_arm_whose_channel_is_dead_is_stopped),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
