// Things that move, as rods with round ends: the arm in a camera's view, and what enters its cell.
#ifndef ENVS_SIM_RODS_H_
#define ENVS_SIM_RODS_H_

#include "envs/sim/centerline.h"
#include "envs/sim/ray_cast.h"

enum {
  TP_SEGMENT_RODS = 6,
  TP_MAX_RODS = TP_MAX_NODES + TP_SEGMENT_RODS * TP_MAX_SEGMENTS + TP_MAX_ATTACHMENTS + 8,
};

typedef struct {
  tp_vec3 from, to;
  float radius;
} tp_rod;

typedef struct {
  int count;
  tp_rod all[TP_MAX_RODS];
} tp_rods;

// Replaces them with the arm's, which leave room for eight more.
void tp_rods_of_arm(const tp_arm *arm, const tp_centerline *body, tp_rods *rods);
// From the nearest one's surface, and negative inside.
float tp_rods_distance(const tp_rods *rods, tp_vec3 point);
// Shortens the ranges of the rays that meet one. A rod that holds the rays' origin is left out.
void tp_cast_rods(const tp_rods *rods, const tp_ray_grid *rays);

#endif
