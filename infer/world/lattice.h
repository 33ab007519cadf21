// The lattice on which the map is sampled. Its points are grouped in blocks of 8 x 8 x 8, which are
// built when the arm first comes near, and those in regions of 4 x 4 x 4, a bit for each.
#ifndef INFER_WORLD_LATTICE_H_
#define INFER_WORLD_LATTICE_H_

#include "core/math/vec3.h"

enum { TP_BLOCK_SIDE = 8, TP_REGION_SIDE = 4, TP_REGION_BLOCKS = 64 };

typedef struct {
  // Unit axes from the lattice's corner. They lie askew to the base's, so that a shadow thinner
  // than a step cannot lie between two of its planes.
  tp_frame frame;
  float step;   // m
  int regions;  // along each axis
} tp_lattice;

// In steps.
static inline tp_vec3 tp_lattice_place(const tp_lattice *lattice, tp_vec3 point) {
  return tp_scale(tp_untransform(&lattice->frame, point), 1 / lattice->step);
}

static inline tp_vec3 tp_lattice_point(const tp_lattice *lattice, tp_vec3 place) {
  return tp_transform(&lattice->frame, tp_scale(place, lattice->step));
}

static inline tp_vec3 tp_block_corner(const int block[3]) {
  return tp_scale(tp_vec((float)block[0], (float)block[1], (float)block[2]), TP_BLOCK_SIDE);
}

// The place of a block's point along a space-filling curve through the block.
enum { TP_BLOCK_CELLS = TP_BLOCK_SIDE * TP_BLOCK_SIDE * TP_BLOCK_SIDE };
static inline int tp_spread_three_bits(int bits) {
  return (bits & 1) | (bits & 2) << 2 | (bits & 4) << 4;
}
static inline int tp_block_cell(int x, int y, int z) {
  return tp_spread_three_bits(x) | tp_spread_three_bits(y) << 1 | tp_spread_three_bits(z) << 2;
}

#endif
