// The lattice on which the map is sampled. Its points are grouped in blocks of 8 x 8 x 8, which are
// built when the arm first comes near, and those in regions of 4 x 4 x 4, a bit for each.
#ifndef KERNELS_MAP_LATTICE_H_
#define KERNELS_MAP_LATTICE_H_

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
TP_INLINE tp_vec3 tp_lattice_place(const tp_lattice *lattice, tp_vec3 point) {
  return tp_scale(tp_untransform(&lattice->frame, point), 1 / lattice->step);
}

TP_INLINE tp_vec3 tp_lattice_point(const tp_lattice *lattice, tp_vec3 place) {
  return tp_transform(&lattice->frame, tp_scale(place, lattice->step));
}

TP_INLINE tp_vec3 tp_block_corner(const int block[3]) {
  return tp_scale(tp_vec((float)block[0], (float)block[1], (float)block[2]), TP_BLOCK_SIDE);
}

// Of the cube that reaches `side` steps from a block's corner.
TP_INLINE tp_vec3 tp_cube_middle(const tp_lattice *lattice, const int block[3], int side) {
  const float half = (float)side / 2;
  return tp_lattice_point(lattice, tp_add(tp_block_corner(block), tp_vec(half, half, half)));
}

// A region's blocks are numbered along x, then y, then z, from its `first`.
TP_INLINE void tp_region_block(const int first[3], int number, int block[3]) {
  block[0] = first[0] + (number & 3);
  block[1] = first[1] + (number >> 2 & 3);
  block[2] = first[2] + (number >> 4);
}

// The place of a block's point along a space-filling curve through the block.
enum { TP_BLOCK_CELLS = TP_BLOCK_SIDE * TP_BLOCK_SIDE * TP_BLOCK_SIDE };
TP_INLINE int tp_spread_three_bits(int bits) {
  return (bits & 1) | (bits & 2) << 2 | (bits & 4) << 4;
}
TP_INLINE int tp_block_cell(int x, int y, int z) {
  return tp_spread_three_bits(x) | tp_spread_three_bits(y) << 1 | tp_spread_three_bits(z) << 2;
}

#endif
