// Points on the boundary between free and hidden space: one for each edge of the lattice that the
// boundary crosses, at most an eighth of a step on its free side.
#ifndef KERNELS_MAP_FRONTIER_H_
#define KERNELS_MAP_FRONTIER_H_

#include "kernels/map/free_space.h"
#include "kernels/map/lattice.h"

enum {
  TP_BLOCK_CORNERS = TP_BLOCK_SIDE + 1,  // along each axis
  TP_MAX_BLOCK_FRONTIER = 3 * TP_BLOCK_CELLS,
  TP_EIGHTHS = 8,
};

// Such a point, in a block. From the lowest, three bits each give x, y and z of its edge's first
// corner, and the eighths from the free end. Two give the edge's axis, and the last is set if the
// first corner is hidden.
typedef uint16_t tp_crossing;
enum { TP_EIGHTHS_BIT = 9, TP_AXIS_BIT = 12, TP_HIDDEN_FIRST_BIT = 14 };

typedef struct {
  bool is_free[TP_BLOCK_CORNERS * TP_BLOCK_CORNERS * TP_BLOCK_CORNERS];  // by z, y and x
  int count;
  tp_crossing crossings[TP_MAX_BLOCK_FRONTIER + 1];  // in the order of tp_block_cell
} tp_block_crossings;

// Takes steps from a block's corner to the base frame.
TP_INLINE tp_frame tp_block_steps(const tp_lattice *lattice, const int block[3]) {
  const tp_frame *axes = &lattice->frame;
  const tp_frame steps = {tp_scale(axes->x, lattice->step), tp_scale(axes->y, lattice->step),
                          tp_scale(axes->z, lattice->step),
                          tp_lattice_point(lattice, tp_block_corner(block))};
  return steps;
}

TP_INLINE tp_vec3 tp_crossing_point(const tp_frame *steps, int crossing) {
  const int axis = crossing >> TP_AXIS_BIT & 3, eighths = crossing >> TP_EIGHTHS_BIT & 7;
  const int along = crossing >> TP_HIDDEN_FIRST_BIT ? TP_EIGHTHS - eighths : eighths;
  const tp_vec3 at = tp_vec((float)((crossing & 7) * TP_EIGHTHS + (axis == 0 ? along : 0)),
                            (float)((crossing >> 3 & 7) * TP_EIGHTHS + (axis == 1 ? along : 0)),
                            (float)((crossing >> 6 & 7) * TP_EIGHTHS + (axis == 2 ? along : 0)));
  return tp_transform(steps, tp_scale(at, 1.0F / TP_EIGHTHS));
}

// Whether the boundary may pass through the cube that reaches `side` steps from a block's corner.
TP_INLINE bool tp_cube_is_mixed(const tp_free_space *space, const tp_lattice *lattice,
                                const int block[3], int side, tp_local_evidence *local) {
  const float half_diagonal = 0.8661F;  // of a unit cube
  return tp_free_space_is_mixed(space, tp_cube_middle(lattice, block, side),
                                half_diagonal * (float)side * lattice->step, local);
}

TP_INLINE void tp_set_batch_point(tp_point_batch *batch, int i, tp_vec3 point) {
  batch->x[i] = point.x;
  batch->y[i] = point.y;
  batch->z[i] = point.z;
}

// A block, and what decides its points.
typedef struct {
  const tp_free_space *space;
  const tp_local_evidence *local;
  tp_frame steps;
} tp_frontier_block;

TP_INLINE void tp_test_corners(const tp_frontier_block *block, tp_team team, bool *is_free) {
  const int rows = TP_BLOCK_CORNERS * TP_BLOCK_CORNERS, at_once = TP_POINT_BATCH / TP_BLOCK_CORNERS;
  TP_EACH(turn, (rows + at_once - 1) / at_once, team) {
    tp_point_batch batch;
    batch.count = 0;
    for (int row = turn * at_once; row < (turn + 1) * at_once && row < rows; row++) {
      const int y = row % TP_BLOCK_CORNERS, z = row / TP_BLOCK_CORNERS;
      const tp_vec3 start = tp_transform(&block->steps, tp_vec(0, (float)y, (float)z));
      for (int x = 0; x < TP_BLOCK_CORNERS; x++)
        tp_set_batch_point(&batch, batch.count + x, tp_along(start, block->steps.x, (float)x));
      batch.count += TP_BLOCK_CORNERS;
    }
    tp_free_space_test(block->space, block->local, &batch,
                       is_free + turn * at_once * TP_BLOCK_CORNERS);
  }
}

// Every third bit of a cell's number.
TP_INLINE int tp_cell_coordinate(int cell) {
  return (cell & 1) | (cell >> 2 & 2) | (cell >> 4 & 4);
}

// Each lies at the free end of its edge.
TP_INLINE void tp_list_crossings(tp_block_crossings *found) {
  const int strides[3] = {1, TP_BLOCK_CORNERS, TP_BLOCK_CORNERS * TP_BLOCK_CORNERS};
  int free_count = 0, count = 0;
  for (int i = 0; i < (int)sizeof found->is_free; i++) free_count += found->is_free[i];
  const bool is_mixed = free_count > 0 && free_count < (int)sizeof found->is_free;
  for (int cell = 0; is_mixed && cell < TP_BLOCK_CELLS; cell++) {
    const int x = tp_cell_coordinate(cell), y = tp_cell_coordinate(cell >> 1);
    const int z = tp_cell_coordinate(cell >> 2);
    const bool *own = &found->is_free[z * strides[2] + y * strides[1] + x];
    if (((own[0] ^ own[1]) | (own[0] ^ own[strides[1]]) | (own[0] ^ own[strides[2]])) == 0)
      continue;
    for (int axis = 0; axis < 3; axis++) {
      found->crossings[count] =
          (tp_crossing)(x | y << 3 | z << 6 | axis << TP_AXIS_BIT | !*own << TP_HIDDEN_FIRST_BIT);
      count += *own != own[strides[axis]];
    }
  }
  found->count = count;
}

// Moves crossings [count] along their edges, towards the hidden ends.
TP_INLINE void tp_bisect_crossings(const tp_frontier_block *block, int count,
                                   tp_crossing *crossings) {
  const tp_frame steps = block->steps;
  tp_point_batch batch;
  bool is_free[TP_POINT_BATCH];
  batch.count = count;
  for (int move = TP_EIGHTHS / 2 << TP_EIGHTHS_BIT; move >> TP_EIGHTHS_BIT; move /= 2) {
    for (int i = 0; i < count; i++)
      tp_set_batch_point(&batch, i, tp_crossing_point(&steps, crossings[i] + move));
    tp_free_space_test(block->space, block->local, &batch, is_free);
    for (int i = 0; i < count; i++) crossings[i] = (tp_crossing)(crossings[i] + move * is_free[i]);
  }
}

TP_INLINE void tp_find_crossings(const tp_frontier_block *block, tp_team team,
                                 tp_block_crossings *found) {
  tp_test_corners(block, team, found->is_free);
  tp_team_sync(team);
  if (tp_team_leads(team)) tp_list_crossings(found);
  tp_team_sync(team);
  TP_EACH(turn, (found->count + TP_POINT_BATCH - 1) / TP_POINT_BATCH, team) {
    const int left = found->count - turn * TP_POINT_BATCH;
    tp_bisect_crossings(block, left < TP_POINT_BATCH ? left : TP_POINT_BATCH,
                        found->crossings + turn * TP_POINT_BATCH);
  }
  tp_team_sync(team);
}

#endif
