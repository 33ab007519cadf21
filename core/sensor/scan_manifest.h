// The files that show a scene, and where each was seen from. docs/perception.md has the layout.
#ifndef CORE_SENSOR_SCAN_MANIFEST_H_
#define CORE_SENSOR_SCAN_MANIFEST_H_

#include "core/robot/arm.h"
#include "core/sensor/camera_model.h"
#include "core/sensor/cloud.h"
#include "core/util/files.h"

enum { TP_MAX_SOURCES = 512 };

// What may be said of a source, and does not apply to every kind.
enum {
  TP_KEY_CAMERA_INFO = 1,
  TP_KEY_RECTIFIED = 2,
  TP_KEY_UNITS = 4,
  TP_KEY_COLUMNS = 8,
  TP_KEY_FROM_SENSOR = 16,
  TP_KEY_OPENGL_FRAME = 32,
};

// Zeroed means a file in the base frame and its format's own units.
typedef struct {
  char path[TP_PATH_SIZE];   // of a cloud, a mesh or a depth image; or empty
  char image[TP_PATH_SIZE];  // of a photograph; or empty
  char camera_info[TP_PATH_SIZE];
  tp_rectification rectified;
  char columns[TP_COLUMNS_SIZE];  // see tp_cloud_request; or empty
  double unit;                    // m
  bool posed;
  tp_frame pose;         // of the file's frame, in the base's
  double given_pose[7];  // the same as it was given, if tp_source_place set it
  bool from_sensor;      // that frame's origin is where the sensor was
  bool opengl_frame;     // and it looked along that frame's -z
  unsigned shared;       // the TP_KEY_ values that it has from the top of a views file
  bool has_near_limit;   // so a patch with no returns may be something that was too close
  bool shows_robot;
  float config[TP_MAX_DOF];  // at which it does
} tp_source;

typedef struct {
  int count;
  tp_source *all;  // for the caller to free
} tp_sources;

// "m", "cm", "mm", "in" or "ft", or a number of metres.
tp_status tp_unit_parse(const char *text, float *unit, tp_error *error);
// That, at the precision that a far origin needs.
tp_status tp_source_set_unit(tp_source *source, const char *text, tp_error *error);
tp_status tp_source_set_columns(tp_source *source, const char *columns, tp_error *error);
// From x, y, z, qx, qy, qz, qw.
tp_status tp_pose_parse(const float *values, tp_frame *pose, tp_error *error);
tp_status tp_source_place(tp_source *source, const double pose[7], tp_error *error);
// The base's origin in the file's frame, in metres and at the precision of the given pose.
void tp_source_base(const tp_source *source, double base[3]);
// The TP_KEY_ values that are set.
unsigned tp_source_keys(const tp_source *source);
// Refuses the first of these keys, if there is one, as having no effect on `what`.
tp_status tp_reject_keys(unsigned keys, const char *what, tp_error *error);

// A views file, or a folder that holds views.yaml.
bool tp_is_views_file(const char *path);
tp_status tp_sources_add(tp_sources *sources, const tp_source *source, tp_error *error);
// Adds the views that the path lists, or else the file itself, as `source` describes it.
tp_status tp_sources_add_path(const char *path, tp_source *source, const tp_arm *arm,
                              tp_sources *sources, tp_error *error);
// Adds the views that such a file lists.
tp_status tp_sources_read(const char *path, const tp_arm *arm, tp_sources *sources,
                          tp_error *error);
tp_status tp_sources_parse(const char *path, const char *text, const tp_arm *arm,
                           tp_sources *sources, tp_error *error);

#endif
