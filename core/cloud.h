// Point clouds in the robot's base frame, in metres.
#ifndef CORE_CLOUD_H_
#define CORE_CLOUD_H_

#include "core/status.h"
#include "core/vec3.h"

// A run of points that one sensor pose produced.
typedef struct {
  tp_vec3 origin;
  int first, count;
} tp_view;

typedef struct {
  tp_vec3 *points;  // all finite
  int count;
  tp_view *views;  // none where the sensors' origins are unknown
  int view_count;
} tp_cloud;

// What a file held, at its own precision.
typedef struct {
  const char *format;  // such as "PLY binary_little_endian"; static
  int stored_count;    // with the points that are not finite
  double min[3], max[3];
} tp_cloud_facts;

// Reads PLY or PCD and drops the points that are not finite. A file with none left is rejected.
tp_status tp_cloud_read(const char *path, tp_cloud *cloud, tp_error *error);
tp_status tp_cloud_read_with_facts(const char *path, tp_cloud *cloud, tp_cloud_facts *facts,
                                   tp_error *error);
// Safe on a zeroed cloud and after a failed read.
void tp_cloud_free(tp_cloud *cloud);

#endif
