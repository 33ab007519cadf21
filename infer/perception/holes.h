// The openings that a cloud shows, found with no model.
#ifndef INFER_PERCEPTION_HOLES_H_
#define INFER_PERCEPTION_HOLES_H_

#include "infer/checker.h"

#define TP_PAST_THE_RIM 0.08F  // m

typedef struct {
  tp_vec3 centre;  // on the front face
  tp_vec3 axis;    // leading in
  float diameter;  // of the largest circle that fits
  float depth;     // to the far rim
  bool proven, fits;
} tp_found_hole;

typedef struct {
  int count;
  tp_found_hole all[TP_MAX_OPENINGS];  // proven ones first, and then by size
} tp_holes;

tp_status tp_find_holes(const tp_cloud *cloud, const tp_arm *arm, const tp_safety *safety,
                        tp_holes *holes, tp_error *error);

static inline tp_vec3 tp_hole_goal(const tp_found_hole *hole) {
  return tp_along(hole->centre, hole->axis, hole->depth + TP_PAST_THE_RIM);
}

#endif
