#include "infer/views/range_image.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"

// One block holds the three planes, and then the tiles.
size_t tp_range_image_lay_out(tp_range_image *image, int16_t *values) {
  const size_t pixels = (size_t)image->columns * image->rows;
  size_t used = 3 * pixels;
  for (int level = 0; level < TP_TILE_LEVELS; level++) {
    if (values) image->tiles[level] = (tp_depth_bounds *)(values + used);
    used += 4 * (size_t)tp_tiles_along(image->columns, level) * tp_tiles_along(image->rows, level);
  }
  image->measured = values;
  if (values) {
    image->free_to = values + pixels;
    image->hidden_from = image->free_to + pixels;
  }
  return used;
}

bool tp_range_image_allocate(tp_range_image *image) {
  tp_range_image_lay_out(image, calloc(tp_range_image_lay_out(image, NULL), sizeof(int16_t)));
  return image->measured != NULL;
}

bool tp_range_image_copy(const tp_range_image *image, tp_range_image *copy) {
  *copy = *image;
  if (!tp_range_image_allocate(copy)) return false;
  memcpy(copy->measured, image->measured,
         tp_range_image_lay_out(copy, copy->measured) * sizeof(int16_t));
  return true;
}

void tp_range_image_free(tp_range_image *image) {
  free(image->measured);
  image->measured = NULL;
}

enum { SIDE = 1 << TP_FIRST_TILE_SHIFT, WIDTH = 64 * SIDE };

// Down the columns first, where it vectorises.
static void bound_strip(const tp_range_image *image, int row, int first, tp_depth_bounds *tiles) {
  const int count = image->columns - first < WIDTH ? image->columns - first : WIDTH;
  int16_t low[2][WIDTH], high[2][WIDTH];
  for (int plane = 0; plane < 2; plane++) {
    const int16_t *at =
        (plane ? image->hidden_from : image->free_to) + row * image->columns + first;
    for (int i = 0; i < count; i++) low[plane][i] = high[plane][i] = at[i];
    for (int k = 1; k < SIDE && row + k < image->rows; k++) {
      at += image->columns;
      for (int i = 0; i < count; i++) {
        low[plane][i] = tp_nearer(low[plane][i], at[i]);
        high[plane][i] = tp_farther(high[plane][i], at[i]);
      }
    }
  }
  for (int i = 0; i < count; i += SIDE) {
    tp_depth_bounds tile = tp_no_bounds();
    for (int k = i; k < i + SIDE && k < count; k++)
      tile = tp_join_bounds(tile, (tp_depth_bounds){low[0][k], low[1][k], high[0][k], high[1][k]});
    tiles[(first + i) / SIDE] = tile;
  }
}

TP_CLONED void tp_range_image_bound(tp_range_image *image) {
  for (int row = 0; row < tp_tiles_along(image->rows, 0); row++) {
    for (int first = 0; first < image->columns; first += WIDTH)
      bound_strip(image, row * SIDE, first,
                  image->tiles[0] + row * tp_tiles_along(image->columns, 0));
  }
  for (int level = 1; level < TP_TILE_LEVELS; level++) {
    const int fine = tp_tiles_along(image->columns, level - 1);
    const int coarse = tp_tiles_along(image->columns, level);
    tp_depth_bounds *tiles = image->tiles[level];
    for (int i = 0; i < coarse * tp_tiles_along(image->rows, level); i++) tiles[i] = tp_no_bounds();
    for (int row = 0; row < tp_tiles_along(image->rows, level - 1); row++) {
      for (int column = 0; column < fine; column++) {
        tp_depth_bounds *tile = &tiles[row / 2 * coarse + column / 2];
        *tile = tp_join_bounds(*tile, image->tiles[level - 1][row * fine + column]);
      }
    }
  }
}

tp_ray_verdict tp_range_image_verdict(const tp_range_image *image, tp_vec3 centre, float radius) {
  const tp_vec3 at = tp_range_image_project(image, centre);
  const int entry = tp_range_image_entry(image, at);
  if (entry < 0 || at.z < 2 * radius) return TP_RAYS_SAY_NOTHING;
  const int near = (int)((at.z - radius) / TP_DEPTH_UNIT),
            far = (int)((at.z + radius) / TP_DEPTH_UNIT);
  const int nearest = image->measured[entry];
  // A patch with no return may be the very thing in question.
  if (nearest <= far) return nearest >= near ? TP_RAYS_END_THERE : TP_RAYS_SAY_NOTHING;
  const int half = 1 + (int)(image->focal[0] * radius / at.z);
  const int column = (int)at.x, row = (int)at.y;
  if (column < half || row < half || column + half >= image->columns || row + half >= image->rows)
    return TP_RAYS_SAY_NOTHING;
  for (int v = row - half; v <= row + half; v++) {
    for (int u = column - half; u <= column + half; u++) {
      if (image->free_to[v * image->columns + u] <= far) return TP_RAYS_SAY_NOTHING;
    }
  }
  return TP_RAYS_PASS_THROUGH;
}
