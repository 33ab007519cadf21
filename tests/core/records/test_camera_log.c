// The log finds a camera from its rays alone, and stays small and even however long a run is.
#include "core/math/rotation.h"
#include "core/records/camera_log.h"
#include "tests/support/expect.h"

enum { COLUMNS = 2 * TP_LOGGED_COLUMNS, ROWS = 2 * TP_LOGGED_ROWS, PIXELS = COLUMNS * ROWS };
static const float kFocal = 100, kLeft = 0.5F, kRight = 2;  // pixels, and the two halves' depths

static void a_look_gives_its_cameras_pose_and_image(void **state) {
  (void)state;
  static tp_vec3 points[PIXELS];
  const tp_frame camera = tp_frame_turned(tp_vec(1, 2, 3), tp_vec(0.4F, -1.1F, 2));
  for (int i = 0; i < PIXELS; i++) {
    const int row = i / COLUMNS, column = i % COLUMNS;
    const tp_vec3 ray = {((float)column + 0.5F - 0.5F * COLUMNS) / kFocal,
                         ((float)row + 0.5F - 0.5F * ROWS) / kFocal, 1};
    points[i] = tp_transform(&camera, tp_scale(ray, ray.x < 0 ? kLeft : kRight));
  }
  tp_camera_log log = {0};
  tp_camera_log_look(
      &log,
      &(tp_cloud){points, PIXELS, .views = &(tp_view){camera.origin, 0, PIXELS}, .view_count = 1});
  assert_int_equal(log.image_count, 1);
  expect_between(tp_distance(log.images->pose.x, camera.x), 0, 1e-3);
  expect_between(tp_distance(log.images->pose.z, camera.z), 0, 1e-3);
  expect_near(log.images->focal, kFocal / 2, 0.5);
  for (int row = 0; row < TP_LOGGED_ROWS; row++) {
    expect_near(log.images->depths[row][0], kLeft, 1e-3);
    expect_near(log.images->depths[row][TP_LOGGED_COLUMNS - 1], kRight, 1e-3);
  }
  tp_camera_log_free(&log);
}

static void a_long_run_keeps_each_camera_throughout(void **state) {
  (void)state;
  enum { FRAMES = 5000, CAMERAS = 2, LONGEST_GAP = 3 * FRAMES * CAMERAS / TP_MAX_LOGGED_IMAGES };
  const tp_camera_model lens = tp_ideal_lens(COLUMNS, ROWS, kFocal);
  const tp_frame pose = tp_frame_identity();
  tp_camera_log log = {0};
  for (int frame = 0; frame < FRAMES; frame++) {
    tp_camera_log_step(&log, frame);
    for (int camera = 0; camera < CAMERAS; camera++)
      tp_camera_log_image(&log, camera, &pose, &lens, &(tp_cloud){0});
  }
  int last[CAMERAS] = {0};
  for (const tp_logged_image *image = log.images; image < log.images + log.image_count; image++) {
    expect_between(image->frame - last[image->camera], 0, LONGEST_GAP);
    last[image->camera] = image->frame;
  }
  for (int camera = 0; camera < CAMERAS; camera++)
    expect_between(FRAMES - last[camera], 0, LONGEST_GAP);
  tp_camera_log_free(&log);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_look_gives_its_cameras_pose_and_image),
                                     cmocka_unit_test(a_long_run_keeps_each_camera_throughout)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
