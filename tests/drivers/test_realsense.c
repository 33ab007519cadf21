// The driver against librealsense itself, with one of that library's software devices.
#include <stdlib.h>
#include <time.h>

#include "core/util/dynamic_library.h"
#include "drivers/depth_cameras.h"
#include "tests/support/expect.h"

#define LIBRARY TP_SOURCE_DIR "/.deps/realsense/lib/librealsense2.so"

enum { WIDTH = 48, HEIGHT = 32, STRIDE = 64, RATE = 30 };
enum { DEPTH = 1, COLOUR = 2, Z16 = 1, RGB8 = 5, SERIAL = 1, DEPTH_UNITS = 28 };
enum { HARDWARE_CLOCK = 0, GLOBAL_TIME = 2 };

typedef struct {
  int type, index, id, width, height, rate, bytes_a_pixel, format;
  int lens_width, lens_height;
  float cx, cy, fx, fy;
  int model;
  float distortion[5];
} video_stream;

typedef struct {
  void *pixels;
  void (*deleter)(void *);
  int stride, bytes_a_pixel;
  double milliseconds;
  int domain, number;
  void *profile;
  float unit;
} video_frame;

static struct {
  void *(*create_context)(int, void **);
  void *(*create_software_device)(void **);
  void (*software_device_register_info)(void *, int, const char *, void **);
  void *(*software_device_add_sensor)(void *, const char *, void **);
  void *(*software_sensor_add_video_stream)(void *, video_stream, void **);
  void (*software_sensor_add_read_only_option)(void *, int, float, void **);
  void (*context_add_software_device)(void *, void *, void **);
  void (*software_sensor_on_video_frame)(void *, video_frame, void **);
} rs;

static tp_error error;
static void *context, *device, *colour, *sensor, *profiles[3];
static const tp_rig_depth_camera kWanted = {
    .library = LIBRARY, .serial = "731", .width = WIDTH, .height = HEIGHT, .rate = RATE};

static video_stream stream_of(int type, int id, int width, int height) {
  return (video_stream){type,
                        0,
                        id,
                        width,
                        height,
                        RATE,
                        type == DEPTH ? 2 : 3,
                        type == DEPTH ? Z16 : RGB8,
                        width,
                        height,
                        23.25F,
                        15.5F,
                        40,
                        .fy = 41};
}

// Its first sensor gives colour, and the wanted size is the second of its depth sensor's.
static int plug_in(void **unused) {
  (void)unused;
  void *failure = NULL;
  context = rs.create_context(25000, &failure);
  device = rs.create_software_device(&failure);
  rs.software_device_register_info(device, SERIAL, "731", &failure);
  colour = rs.software_device_add_sensor(device, "Colour", &failure);
  sensor = rs.software_device_add_sensor(device, "Depth", &failure);
  rs.software_sensor_add_read_only_option(sensor, DEPTH_UNITS, 0.0001F, &failure);
  profiles[0] =
      rs.software_sensor_add_video_stream(colour, stream_of(COLOUR, 0, WIDTH, HEIGHT), &failure);
  profiles[1] = rs.software_sensor_add_video_stream(sensor, stream_of(DEPTH, 1, 96, 64), &failure);
  profiles[2] =
      rs.software_sensor_add_video_stream(sensor, stream_of(DEPTH, 2, WIDTH, HEIGHT), &failure);
  rs.context_add_software_device(context, device, &failure);
  return failure != NULL;
}

// The pixel at (row, column) is `first` + 100 row + column, in tenths of a millimetre.
static void expose(int first, double age, int domain) {
  static int number;
  void *failure = NULL;
  struct timespec wall;
  uint16_t *pixels = malloc(sizeof *pixels * STRIDE * HEIGHT);
  for (int i = 0; pixels && i < STRIDE * HEIGHT; i++)
    pixels[i] = i == 1 ? UINT16_MAX : (uint16_t)(first + 100 * (i / STRIDE) + i % STRIDE);
  clock_gettime(CLOCK_REALTIME, &wall);
  const double milliseconds = 1000 * ((double)wall.tv_sec - age) + 1e-6 * (double)wall.tv_nsec;
  rs.software_sensor_on_video_frame(sensor,
                                    (video_frame){pixels, free, 2 * STRIDE, 2, milliseconds, domain,
                                                  ++number, profiles[2], 0.0001F},
                                    &failure);
  assert_null(failure);
}

static void it_gives_the_newest_frame_in_metres_with_its_time(void **unused) {
  (void)unused;
  tp_depth_camera camera = {0};
  tp_depth_frame frame = {0};
  expect_ok(tp_realsense_open(&kWanted, context, &camera, &error));
  expect_ok(camera.take(camera.self, &frame, &error));
  assert_null(frame.depths);
  expose(9000, 200, GLOBAL_TIME);
  const double before = tp_real_time();
  expose(5000, 100, GLOBAL_TIME);
  expect_ok(camera.take(camera.self, &frame, &error));
  expect_between(frame.time, before - 100.01, tp_real_time() - 99.99);
  assert_true(frame.width == WIDTH && frame.height == HEIGHT && frame.fx == 40 && frame.fy == 41 &&
              frame.cx == 23.25F && frame.cy == 15.5F);
  for (int i = 0; i < WIDTH * HEIGHT; i++) {
    const int row = i / WIDTH;
    expect_near(frame.depths[i], i == 1 ? 0 : 0.5 + 0.01 * row + 0.0001 * (i % WIDTH), 1e-6);
  }
  frame.depths = NULL;
  expect_ok(camera.take(camera.self, &frame, &error));
  assert_null(frame.depths);
  expose(5000, 0, HARDWARE_CLOCK);
  expect_failure(camera.take(camera.self, &frame, &error), TP_DEVICE, "Global Time");
  camera.close(camera.self);
}

static void expect_refusal(const tp_rig_depth_camera *settings, tp_status status,
                           const char *words) {
  tp_depth_camera camera = {0};
  expect_failure(tp_realsense_open(settings, context, &camera, &error), status, words);
  camera.close(camera.self);
}

static void what_it_lacks_is_named(void **unused) {
  (void)unused;
  tp_rig_depth_camera other = kWanted;
  other.serial[0] = '9';
  expect_refusal(&other, TP_DEVICE, "one of those found: 731");
  other = kWanted;
  other.width = 640;
  expect_refusal(&other, TP_DEVICE, "it has: 96 by 64, 48 by 32");
  other.library[1] = '?';
  expect_refusal(&other, TP_SYSTEM, "needs librealsense");
}

int main(void) {
  const tp_library library = {LIBRARY, "rs2_",
                              "create_context create_software_device software_device_register_info "
                              "software_device_add_sensor software_sensor_add_video_stream "
                              "software_sensor_add_read_only_option context_add_software_device "
                              "software_sensor_on_video_frame ",
                              "no_device", .need = "librealsense"};
  if (!tp_file_exists(LIBRARY)) return 77;
  expect_ok(tp_load_library(&library, &rs, &error));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_gives_the_newest_frame_in_metres_with_its_time),
      cmocka_unit_test(what_it_lacks_is_named)};
  return cmocka_run_group_tests(tests, plug_in, NULL);
}
