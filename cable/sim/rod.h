// The cable as an elastic rod on the board: masses joined by links that stretch, bend, twist and
// yield. It is stepped explicitly, and laid out so that each pass over it runs in vector registers.
#ifndef CABLE_SIM_ROD_H_
#define CABLE_SIM_ROD_H_

#include "cable/sim/board.h"

enum {
  TP_ROD_LINKS = 34,  // at most, each of TP_SHORT_LINK
  TP_ROD_NODES = TP_ROD_LINKS + 1,
  TP_ROD_LANES = 40,  // that each pass covers; those past the tail are inert
};

#define TP_ROD_STEP 0.0005F   // s
#define TP_ROD_DENSITY 0.03F  // kg/m

typedef struct {
  float x[TP_ROD_LANES + 8], y[TP_ROD_LANES + 8], z[TP_ROD_LANES + 8];
} tp_lanes;

typedef struct {
  float bending, twisting;  // N m^2
  float yield;              // the curvature, in 1/m, past which a bend stays
  float friction;           // on the board
} tp_material;

// Link i joins nodes i and i + 1, from the head, and joint i joins links i and i + 1.
typedef struct {
  tp_material material;
  int links;
  tp_lanes at, velocity;       // of nodes
  tp_lanes way, normal;        // of links: towards the tail, and a mark across it
  float spin[TP_ROD_LANES];    // rad/s about `way`
  tp_lanes bend;               // of joints, as axis times angle
  float set[2][TP_ROD_LANES];  // their bend at rest, about the mark and across it
  tp_lanes force;              // on nodes, and
  float torque[TP_ROD_LANES];  // about links, from outside; a step uses them up
} tp_rod;

static inline tp_vec3 tp_lane(const tp_lanes *lanes, int i) {
  return tp_vec(lanes->x[i], lanes->y[i], lanes->z[i]);
}

static inline void tp_set_lane(tp_lanes *lanes, int i, tp_vec3 value) {
  lanes->x[i] = value.x, lanes->y[i] = value.y, lanes->z[i] = value.z;
}

static inline void tp_rod_push(tp_rod *rod, int node, tp_vec3 force) {
  tp_set_lane(&rod->force, node, tp_add(tp_lane(&rod->force, node), force));
}

// At rest along the board's particles, with no twist, and cut to the nearest link. At ease it would
// lie in a level arc of this curvature.
void tp_rod_lay(tp_rod *rod, const tp_board *board, tp_material material, float curvature);
void tp_rod_step(tp_rod *rod);
// The root of the sum of the nodes' squared speeds, which is NaN if any is.
float tp_rod_speed(const tp_rod *rod);

#endif
