// A calibration against what the emulator hides.
#include "core/math/rotation.h"
#include "core/util/random.h"
#include "rig/calibration/calibrate.h"
#include "tests/support/expect.h"

static void expect_same_frame(const tp_frame *found, const tp_frame *truth, double shift,
                              double turn) {
  expect_between(tp_distance(found->origin, truth->origin), 0, shift);
  expect_between(tp_norm(tp_frame_turn(found, truth)), 0, turn);
}

static void calibrate(const char *name, int seed) {
  tp_error error;
  tp_robot robot;
  tp_rig_calibration model;
  tp_rig_session session = {.robot = &robot};
  expect_ok(tp_rig_read(name, &session.rig, &error));
  expect_ok(tp_robot_load(session.rig.robot, &robot, &error));
  session.rig.emulator = (tp_rig_emulator){.present = true, .seed = seed};
  session.rig.limits.speed = 1;
  session.rig.camera.width /= 2;
  session.rig.camera.height /= 2;
  session.rig.camera.focal /= 2;
  tp_calibration_run request = {&session, &(tp_evidence){0}, TP_DEFAULT_SAFETY,
                                .samples = TP_MIN_SAMPLES};
  request.safety.empty_world = true;
  expect_ok(tp_rig_session_open(&session, (tp_emulation){&robot, .seed = seed}, &error));
  expect_ok(tp_calibrate(&request, &model, &error));
  const tp_rig_frames truth = tp_emulator_true_rig(session.emulator)->frames;
  expect_between(tp_distance(truth.source.origin, session.rig.frames.source.origin), 0.005, 1);
  expect_same_frame(&model.frames.source, &truth.source, 0.001, 0.003);
  expect_same_frame(&model.frames.sensor, &truth.sensor, 0.0015, 0.01);
  if (session.rig.camera.kind) expect_same_frame(&model.frames.camera, &truth.camera, 0.005, 0.02);
  for (int i = 0; i < session.rig.depth_count; i++) {
    // Where it matters, the stated pose is far off, and the found one within its stated error.
    const tp_rig_depth_camera *camera = &tp_emulator_true_rig(session.emulator)->depth[i];
    const tp_camera_pose *found = &model.depth[i];
    const tp_vec3 ahead = {0, 0, camera->mount == TP_MOUNT_BASE ? 1.1F : camera->range};
    const tp_vec3 place = tp_transform(&camera->pose.frame, ahead);
    const float deviation = hypotf(found->position_error, found->angle_error * ahead.z);
    expect_between(tp_distance(tp_transform(&session.rig.depth[i].pose.frame, ahead), place),
                   3 * deviation, 1);
    expect_between(tp_distance(tp_transform(&found->frame, ahead), place), 0, 2 * deviation);
  }
  expect_between(model.position_error, 1e-5, 5e-4);
  expect_between(model.lag, 0.09, 0.16);
  assert_false(tp_sim_score(tp_emulator_sim(session.emulator)).collision);
  tp_rig_calibration_free(&model);
  tp_rig_session_close(&session);
  tp_robot_free(&robot);
}

static void a_mycobot_and_its_camera(void **state) {
  (void)state;
  calibrate("mycobot280", 1);
}

static void a_ur_whose_soft_arm_sags_and_its_depth_cameras(void **state) {
  (void)state;
  calibrate("ur5-depth", 2);
}

static void hysteresis_is_undone_along_any_history(void **state) {
  (void)state;
  const float weights[TP_BACKLASHES] = {0.1F, 0.2F, 0.3F};
  tp_random random = tp_random_stream(1, 0);
  tp_chamber chamber = {0};
  for (int i = 0; i < 500; i++) {
    const float felt = tp_random_uniform(&random, 0.4F, 0.6F);
    chamber = tp_chamber_feeling(chamber, weights, felt);
    expect_near(tp_chamber_feels(chamber, weights), felt, 1e-5);
  }
  chamber = tp_chamber_at(tp_chamber_at(chamber, 0), 0.5F);
  expect_near(tp_chamber_feels(chamber, weights), 0.5 - 0.1 * 0.02 - 0.2 * 0.05 - 0.3 * 0.1, 1e-6);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mycobot_and_its_camera),
      cmocka_unit_test(a_ur_whose_soft_arm_sags_and_its_depth_cameras),
      cmocka_unit_test(hysteresis_is_undone_along_any_history)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
