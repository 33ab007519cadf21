// A RealSense's depth sensor, through librealsense's C interface, which is loaded at first use.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/util/dynamic_library.h"
#include "drivers/depth_cameras.h"

// The library's own numbers.
enum { INFO_SERIAL = 1, STREAM_DEPTH = 1, FORMAT_Z16 = 1, HARDWARE_CLOCK = 0, API_VERSION = 25000 };

typedef struct {
  int width, height;
  float cx, cy, fx, fy;
  int model;
  float distortion[5];
} intrinsics;

// Its objects are opaque, and each call that can fail ends with the place for a new error.
typedef void **fault;
#define CALLS(X)                                                                     \
  X(void *, create_context, int, fault)                                              \
  X(void, delete_context, void *)                                                    \
  X(void *, query_devices, void *, fault)                                            \
  X(int, get_device_count, void *, fault)                                            \
  X(void, delete_device_list, void *)                                                \
  X(void *, create_device, void *, int, fault)                                       \
  X(void, delete_device, void *)                                                     \
  X(const char *, get_device_info, void *, int, fault)                               \
  X(void *, query_sensors, void *, fault)                                            \
  X(int, get_sensors_count, void *, fault)                                           \
  X(void, delete_sensor_list, void *)                                                \
  X(void *, create_sensor, void *, int, fault)                                       \
  X(void, delete_sensor, void *)                                                     \
  X(void *, get_stream_profiles, void *, fault)                                      \
  X(int, get_stream_profiles_count, void *, fault)                                   \
  X(void, delete_stream_profiles_list, void *)                                       \
  X(void *, get_stream_profile, void *, int, fault)                                  \
  X(void, get_stream_profile_data, void *, int *, int *, int *, int *, int *, fault) \
  X(void, get_video_stream_resolution, void *, int *, int *, fault)                  \
  X(void, get_video_stream_intrinsics, void *, intrinsics *, fault)                  \
  X(void *, create_frame_queue, int, fault)                                          \
  X(void, delete_frame_queue, void *)                                                \
  X(void, open, void *, void *, fault)                                               \
  X(void, start_queue, void *, void *, fault)                                        \
  X(void, stop, void *, fault)                                                       \
  X(void, close, void *, fault)                                                      \
  X(int, poll_for_frame, void *, void **, fault)                                     \
  X(const void *, get_frame_data, void *, fault)                                     \
  X(int, get_frame_data_size, void *, fault)                                         \
  X(int, get_frame_stride_in_bytes, void *, fault)                                   \
  X(float, depth_frame_get_units, void *, fault)                                     \
  X(double, get_frame_timestamp, void *, fault)                                      \
  X(int, get_frame_timestamp_domain, void *, fault)                                  \
  X(void, release_frame, void *)                                                     \
  X(const char *, get_error_message, void *)                                         \
  X(void, free_error, void *)
#define DECLARE(type, name, ...) type (*name)(__VA_ARGS__);
#define NAME(type, name, ...) TP_WORD(name)

typedef struct {
  struct {
    CALLS(DECLARE)
  } rs;
  void *failure;  // of the latest call
  void *own_context, *devices, *device, *sensors, *sensor, *profiles, *queue;
  bool is_open, is_started;
  intrinsics lens;
  float *depths;
} realsense;

static tp_status outcome(realsense *self, tp_error *error) {
  if (!self->failure) return TP_OK;
  tp_error_set(error, "device_failed", "librealsense: %s",
               self->rs.get_error_message(self->failure));
  self->rs.free_error(self->failure);
  self->failure = NULL;
  return TP_DEVICE;
}

// These return from the calling function if the library fails.
#define CALL(name, ...) TP_TRY((self->rs.name(__VA_ARGS__, &self->failure), outcome(self, error)))
#define GET(result, name, ...) \
  TP_TRY(((result) = self->rs.name(__VA_ARGS__, &self->failure), outcome(self, error)))

static tp_status find_device(realsense *self, void *context, const char *serial, tp_error *error) {
  char found[128] = "";
  int count = 0;
  GET(self->devices, query_devices, context);
  GET(count, get_device_count, self->devices);
  for (int i = 0; i < count; i++) {
    const char *own = NULL;
    GET(self->device, create_device, self->devices, i);
    GET(own, get_device_info, self->device, INFO_SERIAL);
    if (serial[0] ? strcmp(own, serial) == 0 : count == 1) return TP_OK;
    snprintf(found + strlen(found), sizeof found - strlen(found), "%s%s", i ? ", " : "", own);
    self->rs.delete_device(self->device);
    self->device = NULL;
  }
  if (count == 0)
    return TP_FAIL(error, TP_DEVICE, "no_device",
                   "no RealSense is found; check its cable, and librealsense's udev rules");
  return TP_FAIL(error, TP_DEVICE, "no_device", "give as its `serial` one of those found: %s",
                 found);
}

// Among the present sensor's. `modes` gains the sizes that it has at the wanted rate.
static tp_status find_profile(realsense *self, const tp_rig_depth_camera *wanted, void **profile,
                              char *modes, size_t size, tp_error *error) {
  int count = 0;
  GET(self->profiles, get_stream_profiles, self->sensor);
  GET(count, get_stream_profiles_count, self->profiles);
  for (int i = 0; i < count; i++) {
    int kind = 0, format = 0, rate = 0, width = 0, height = 0, unused = 0;
    GET(*profile, get_stream_profile, self->profiles, i);
    CALL(get_stream_profile_data, *profile, &kind, &format, &unused, &unused, &rate);
    if (kind != STREAM_DEPTH || format != FORMAT_Z16 || rate != wanted->rate) continue;
    CALL(get_video_stream_resolution, *profile, &width, &height);
    if (width == wanted->width && height == wanted->height) return TP_OK;
    snprintf(modes + strlen(modes), size - strlen(modes), "%s%d by %d", modes[0] ? ", " : "", width,
             height);
  }
  *profile = NULL;
  return TP_OK;
}

static tp_status find_sensor(realsense *self, const tp_rig_depth_camera *wanted, void **profile,
                             tp_error *error) {
  char modes[256] = "";
  int count = 0;
  GET(self->sensors, query_sensors, self->device);
  GET(count, get_sensors_count, self->sensors);
  for (int i = 0; i < count; i++) {
    GET(self->sensor, create_sensor, self->sensors, i);
    TP_TRY(find_profile(self, wanted, profile, modes, sizeof modes, error));
    if (*profile) return TP_OK;
    self->rs.delete_stream_profiles_list(self->profiles);
    self->rs.delete_sensor(self->sensor);
    self->profiles = self->sensor = NULL;
  }
  return TP_FAIL(
      error, TP_DEVICE, "no_device",
      "it gives no depth of %d by %d pixels at %d Hz. At that `rate` it has: %s. A USB 2 "
      "port or cable leaves it fewer",
      wanted->width, wanted->height, wanted->rate, modes[0] ? modes : "none");
}

static tp_status start(realsense *self, const tp_rig_depth_camera *settings, void *context,
                       tp_error *error) {
  void *profile = NULL;
  if (!context) GET(self->own_context, create_context, API_VERSION);
  TP_TRY(find_device(self, context ? context : self->own_context, settings->serial, error));
  TP_TRY(find_sensor(self, settings, &profile, error));
  CALL(get_video_stream_intrinsics, profile, &self->lens);
  for (int i = 0; i < 5; i++) {
    if (self->lens.distortion[i] != 0)
      return TP_FAIL(error, TP_DEVICE, "no_device", "its depth images are not rectified");
  }
  self->depths = malloc(sizeof *self->depths * self->lens.width * self->lens.height);
  if (!self->depths) return TP_NO_MEMORY(error);
  GET(self->queue, create_frame_queue, 1);  // so a new frame replaces the one before
  CALL(open, self->sensor, profile);
  self->is_open = true;
  CALL(start_queue, self->sensor, self->queue);
  self->is_started = true;
  return TP_OK;
}

static tp_status convert(realsense *self, void *taken, tp_depth_frame *frame, tp_error *error) {
  const intrinsics *lens = &self->lens;
  const uint8_t *bytes = NULL;
  int stride = 0, size = 0, domain = 0;
  float unit = 0;
  double milliseconds = 0;
  GET(domain, get_frame_timestamp_domain, taken);
  if (domain == HARDWARE_CLOCK)
    return TP_FAIL(error, TP_DEVICE, "absurd_reading",
                   "its frames are timed by its own clock; switch on its option Global Time");
  GET(milliseconds, get_frame_timestamp, taken);
  GET(bytes, get_frame_data, taken);
  GET(size, get_frame_data_size, taken);
  GET(stride, get_frame_stride_in_bytes, taken);
  GET(unit, depth_frame_get_units, taken);
  // A software device reports no size. A frame that the cable has cut short is a lost one.
  if (stride < 2 * lens->width || (size > 0 && size < stride * lens->height)) return TP_OK;
  for (int row = 0; row < lens->height; row++) {
    const uint16_t *values = (const uint16_t *)(bytes + (size_t)row * stride);
    for (int i = 0; i < lens->width; i++)
      self->depths[row * lens->width + i] = values[i] == UINT16_MAX ? 0 : unit * (float)values[i];
  }
  struct timespec wall;
  clock_gettime(CLOCK_REALTIME, &wall);
  const double age = (double)wall.tv_sec + 1e-9 * (double)wall.tv_nsec - milliseconds / 1000;
  *frame = (tp_depth_frame){
      tp_real_time() - age, lens->width, lens->height, lens->fx, lens->fy, lens->cx, lens->cy,
      self->depths};
  return TP_OK;
}

static tp_status take(void *camera, tp_depth_frame *frame, tp_error *error) {
  realsense *self = camera;
  void *taken = NULL;
  CALL(poll_for_frame, self->queue, &taken);
  if (!taken) return TP_OK;
  const tp_status status = convert(self, taken, frame, error);
  self->rs.release_frame(taken);
  return status;
}

static void close_camera(void *camera) {
  realsense *self = camera;
  if (self->is_started) self->rs.stop(self->sensor, NULL);
  if (self->is_open) self->rs.close(self->sensor, NULL);
  if (self->queue) self->rs.delete_frame_queue(self->queue);
  if (self->profiles) self->rs.delete_stream_profiles_list(self->profiles);
  if (self->sensor) self->rs.delete_sensor(self->sensor);
  if (self->sensors) self->rs.delete_sensor_list(self->sensors);
  if (self->device) self->rs.delete_device(self->device);
  if (self->devices) self->rs.delete_device_list(self->devices);
  if (self->own_context) self->rs.delete_context(self->own_context);
  free(self->depths);
  free(self);
}

tp_status tp_realsense_open(const tp_rig_depth_camera *settings, void *context,
                            tp_depth_camera *camera, tp_error *error) {
  realsense *self = calloc(1, sizeof *self);
  if (!self) return TP_NO_MEMORY(error);
  *camera = (tp_depth_camera){self, take, close_camera};
  const tp_library library = {settings->library[0] ? settings->library : "librealsense2.so", "rs2_",
                              CALLS(NAME), "no_device",
                              .need =
                                  "a RealSense needs librealsense; install its development "
                                  "package, or give its file as the camera's `library`"};
  TP_TRY(tp_load_library(&library, &self->rs, error));
  return start(self, settings, context, error);
}
