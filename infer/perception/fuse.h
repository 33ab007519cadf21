// From the files that show a scene to its evidence, in the base frame.
#ifndef INFER_PERCEPTION_FUSE_H_
#define INFER_PERCEPTION_FUSE_H_

#include "core/sensor/scan_file.h"
#include "infer/check/checker.h"

// How far round the base meshes are sampled, and crowded views are kept.
#define TP_SURROUND_REACHES 1.3F

typedef struct {
  const tp_arm *arm;
  tp_safety safety;
  bool raw;    // keep flying pixels and strays
  bool crops;  // to `crop`. Rays and closed meshes stay whole, so it frees nothing
  tp_box crop;
  bool only_counts_cropped;  // and leaves them for tp_cloud_write
  bool points_only;          // sample closed meshes too, and make no range images
  float voxel;               // m, in each of which a view keeps one point; or 0
  const char *depth_model;   // for photographs; NULL takes the usual one
  int threads;
} tp_gathering;

// How many points were read, and why each was left out.
typedef struct {
  int64_t read, invalid, flying, body, cropped, thinned;
  double imaging_seconds;             // spent on range images, which is the map's work
  char columns[2 * TP_COLUMNS_SIZE];  // of any tables, those that were read as x, y and z
  bool has_near_limit;                // whether any view has one
} tp_gathered;

// The caller frees the evidence either way.
tp_status tp_gather(const tp_sources *sources, const tp_gathering *settings, tp_evidence *evidence,
                    tp_gathered *counts, tp_error *error);
// Adds one source's points, in its own frame and in metres, to a zeroed or earlier result. They
// may hold NaN, are rows of `width` or with 0 in no order, and are overwritten.
tp_status tp_gather_points(const tp_source *source, const tp_gathering *settings, tp_cloud *points,
                           int width, tp_evidence *evidence, tp_gathered *counts, tp_error *error);
// The same for a file's mesh, which is overwritten. A closed one is exact, and any other is a scan.
tp_status tp_gather_mesh(const tp_source *source, const tp_gathering *settings, tp_scan_file *file,
                         tp_evidence *evidence, tp_gathered *counts, tp_error *error);
// Points on the meshes near the arm, and the cloud's own, for what can take nothing else. The
// caller frees them either way.
tp_status tp_evidence_points(const tp_evidence *evidence, const tp_arm *arm, tp_cloud *cloud,
                             tp_error *error);

#endif
