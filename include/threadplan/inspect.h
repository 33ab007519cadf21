// Seeing a region or a surface with a camera at the tip, as `thread inspect` does.
// docs/inspection.md has examples.
#ifndef THREADPLAN_INSPECT_H_
#define THREADPLAN_INSPECT_H_

#include "threadplan/rig.h"

#ifdef __cplusplus
extern "C" {
#endif

// It looks along the tip, with the tip's x axis to the right. Zero takes each default.
typedef struct {
  float field[2];   // rad, across and down. One alone is of a 4:3 image; the default is 90 degrees
  float min_range;  // m; the default is 0.02
  float max_range;  // m; the default is 0.3
  float incidence;  // rad, the most between a ray and the normal; the default is 70 degrees
} tp_tip_camera;

// Each pointer may be NULL, and each number 0.
typedef struct {
  // Two opposite corners of the box whose surfaces are to be seen. With no surface either, it is
  // the simulated scene's own.
  const tp_vec3 *region;
  // For a tour, in place of that or within it: points on the scene's surface, or a mesh's or a
  // cloud's file in the units and the frame of the scene's first.
  const tp_cloud *surface;
  const char *surface_file;
  tp_tip_camera camera;
  float spacing;  // m, between the samples of the surface by which shares are counted
  uint64_t seed;

  const float *start;  // of a tour: [dof], or NULL for the simulated scene's start, or else home
  int attempts;        // of a tour's search, at most
  int max_views;       // of an exploration
  const tp_operator *person;  // required to explore on a rig

  // The files to write. A tour's output is its plan, and an exploration's its cloud, as PLY.
  const char *output;
  const char *missed;   // as PLY
  const char *episode;  // of an exploration. A rig's is by default OUTPUT.h5
} tp_inspect_request;

// What a tour or an exploration saw. Free it with tp_inspection_free.
typedef struct {
  float area;       // m^2, of the surface. An exploration adds the edge of what is still hidden
  float seen;       // the share of that
  tp_cloud missed;  // samples of the rest
  int viewpoint_count;
  tp_frame *viewpoints;   // where the arm rests to look, in order
  int *viewpoint_frames;  // of the motion or of the episode
  tp_motion motion;       // of a tour: checked, and back at its start in the end
  tp_cloud cloud;         // of an exploration, with a view for each viewpoint
} tp_inspection;

// Plans a tour of the context's scene, or with none of the simulated scene's exact shapes. Nothing
// moves. TP_UNSAFE means that none of the surface can be seen. After a failure the result is empty
// and no file is written.
tp_status tp_plan_tour(tp_context *context, const tp_inspect_request *request,
                       tp_inspection *inspection, tp_error *error);
// Moves the context's rig, or else its simulated arm, into the region and out again. It starts from
// the context's scene, or with none from a scan of the simulated one. If the arm has moved, the
// files and the result hold what it gathered even after a failure. Free the result either way.
tp_status tp_explore_region(tp_context *context, const tp_inspect_request *request,
                            tp_inspection *inspection, tp_error *error);
// Frees the arrays of a result.
void tp_inspection_free(tp_inspection *inspection);

#ifdef __cplusplus
}
#endif

#endif
