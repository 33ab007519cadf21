// Points whose sensor is unknown. Each is as wide as its spacing, and they are taken to have been
// seen from the poses of `thread scan`.
#ifndef INFER_WORLD_BARE_CLOUD_H_
#define INFER_WORLD_BARE_CLOUD_H_

#include "core/robot/kinematics.h"
#include "core/sensor/cloud.h"
#include "infer/views/range_image_build.h"
#include "kernels/backend.h"

enum { TP_SCAN_POSES = 5 };

// How far the tip moves from its place at home for one of those views: sideways, and then back.
void tp_scan_offsets(const tp_arm *arm, int view, tp_vec3 *sideways, tp_vec3 *back);

// Its arrays lie in `memory`.
typedef struct {
  tp_vec3 *points;  // thinned, if they are very many
  float *half_widths;
  int count;
  tp_point_bvh index;
  // Balls of points round those that lie so far apart that the arm might pass between them.
  tp_vec3 *shells;
  int shell_count;
  tp_pool memory;
} tp_bare_cloud;

typedef struct {
  const tp_arm *arm;
  float reach;
  bool for_views;  // or else only the shells are of use
  int threads;
} tp_bare_request;

// Takes the cloud's points that have no origin, into a zeroed `bare`. Release its memory either
// way.
tp_status tp_bare_cloud_make(const tp_cloud *cloud, tp_bare_request request, tp_bare_cloud *bare,
                             tp_error *error);
// A virtual view. Its camera comes from above the base, and stops short of any point in its way.
tp_view_returns tp_bare_cloud_view(const tp_bare_cloud *bare, const tp_arm *arm, int view);

#endif
