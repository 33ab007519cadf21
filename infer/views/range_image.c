#include "infer/views/range_image.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clones.h"

// A ball is judged by at most this many tiles along each side of its footprint, and one more.
enum { TILES_ACROSS = 5 };

static int tiles_along(int pixels, int level) {
  return ((pixels - 1) >> (TP_FIRST_TILE_SHIFT + level)) + 1;
}

const tp_depth_bounds *tp_range_image_tile(const tp_range_image *image, int level, int column,
                                           int row) {
  const int shift = TP_FIRST_TILE_SHIFT + level;
  return &image->tiles[level]
                      [(row >> shift) * tiles_along(image->columns, level) + (column >> shift)];
}

// One block holds the three planes, and then the tiles.
static size_t lay_out(tp_range_image *image) {
  const size_t pixels = (size_t)image->columns * image->rows;
  size_t used = 3 * pixels;
  for (int level = 0; level < TP_TILE_LEVELS; level++) {
    if (image->measured) image->tiles[level] = (tp_depth_bounds *)(image->measured + used);
    used += 4 * (size_t)tiles_along(image->columns, level) * tiles_along(image->rows, level);
  }
  if (image->measured) {
    image->free_to = image->measured + pixels;
    image->hidden_from = image->free_to + pixels;
  }
  return used;
}

bool tp_range_image_allocate(tp_range_image *image) {
  image->measured = NULL;
  image->measured = calloc(lay_out(image), sizeof *image->measured);
  lay_out(image);
  return image->measured != NULL;
}

bool tp_range_image_copy(const tp_range_image *image, tp_range_image *copy) {
  *copy = *image;
  if (!tp_range_image_allocate(copy)) return false;
  memcpy(copy->measured, image->measured, lay_out(copy) * sizeof *copy->measured);
  return true;
}

void tp_range_image_free(tp_range_image *image) {
  free(image->measured);
  image->measured = NULL;
}

static const tp_depth_bounds kNoBounds = {INT16_MAX, INT16_MAX, 0, 0};

static int16_t greater(int16_t a, int16_t b) {
  return (int16_t)(a > b ? a : b);
}

static tp_depth_bounds join(tp_depth_bounds a, tp_depth_bounds b) {
  return (tp_depth_bounds){tp_nearer(a.min_free, b.min_free), tp_nearer(a.min_hidden, b.min_hidden),
                           greater(a.max_free, b.max_free), greater(a.max_hidden, b.max_hidden)};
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
        high[plane][i] = greater(high[plane][i], at[i]);
      }
    }
  }
  for (int i = 0; i < count; i += SIDE) {
    tp_depth_bounds tile = kNoBounds;
    for (int k = i; k < i + SIDE && k < count; k++)
      tile = join(tile, (tp_depth_bounds){low[0][k], low[1][k], high[0][k], high[1][k]});
    tiles[(first + i) / SIDE] = tile;
  }
}

TP_CLONED void tp_range_image_bound(tp_range_image *image) {
  for (int row = 0; row < tiles_along(image->rows, 0); row++) {
    for (int first = 0; first < image->columns; first += WIDTH)
      bound_strip(image, row * SIDE, first, image->tiles[0] + row * tiles_along(image->columns, 0));
  }
  for (int level = 1; level < TP_TILE_LEVELS; level++) {
    const int fine = tiles_along(image->columns, level - 1);
    const int coarse = tiles_along(image->columns, level);
    tp_depth_bounds *tiles = image->tiles[level];
    for (int i = 0; i < coarse * tiles_along(image->rows, level); i++) tiles[i] = kNoBounds;
    for (int row = 0; row < tiles_along(image->rows, level - 1); row++) {
      for (int column = 0; column < fine; column++) {
        tp_depth_bounds *tile = &tiles[row / 2 * coarse + column / 2];
        *tile = join(*tile, image->tiles[level - 1][row * fine + column]);
      }
    }
  }
}

// The pixels that a ball may cover, by column and then row.
typedef struct {
  int low[2], high[2];
  bool inside;  // the image, all of it
} footprint;

// False if the ball, which is in the camera's frame, lies wholly beside the image.
static bool find_footprint(const tp_range_image *image, tp_vec3 at, float radius,
                           footprint *found) {
  const float lateral[2] = {at.x, at.y};
  const int sizes[2] = {image->columns, image->rows};
  found->inside = true;
  for (int k = 0; k < 2; k++) {
    const float first = -image->centre[k] / image->focal[k];
    const float last = ((float)sizes[k] - image->centre[k]) / image->focal[k];
    if (first * at.z - lateral[k] > radius * sqrtf(1 + first * first) ||
        lateral[k] - last * at.z > radius * sqrtf(1 + last * last))
      return false;
    float low = -1, high = (float)sizes[k];
    if (at.z > 1.01F * radius) {  // between the two tangents from the camera
      const float squared = at.z * at.z - radius * radius;
      const float half = radius * sqrtf(lateral[k] * lateral[k] + squared);
      low = image->centre[k] + image->focal[k] * (lateral[k] * at.z - half) / squared;
      high = image->centre[k] + image->focal[k] * (lateral[k] * at.z + half) / squared;
    }
    found->inside &= low >= 0 && high < (float)sizes[k];
    found->low[k] = (int)tp_clamp(low, 0, (float)(sizes[k] - 1));
    found->high[k] = (int)tp_clamp(high, 0, (float)(sizes[k] - 1));
  }
  return at.z + radius > 0;
}

tp_visibility tp_range_image_ball(const tp_range_image *image, tp_vec3 centre, float radius) {
  const tp_vec3 at = tp_untransform(&image->camera, centre);
  footprint under;
  if (!find_footprint(image, at, radius, &under)) return (tp_visibility){0};
  const int across =
      (int)tp_max((float)(under.high[0] - under.low[0]), (float)(under.high[1] - under.low[1]));
  int level = 0;
  while (level < TP_TILE_LEVELS - 1 && across >> (TP_FIRST_TILE_SHIFT + level) >= TILES_ACROSS)
    level++;
  const int shift = TP_FIRST_TILE_SHIFT + level, stride = tiles_along(image->columns, level);
  tp_depth_bounds bounds = kNoBounds;
  for (int row = under.low[1] >> shift; row <= under.high[1] >> shift; row++) {
    for (int column = under.low[0] >> shift; column <= under.high[0] >> shift; column++)
      bounds = join(bounds, image->tiles[level][row * stride + column]);
  }
  const float near = tp_max(at.z - radius, 0) / TP_DEPTH_UNIT;
  const float far = tp_min((at.z + radius) / TP_DEPTH_UNIT, TP_MAX_DEPTH);
  return (tp_visibility){
      .all_free = under.inside && far < (float)bounds.min_free,
      .some_free = near < (float)bounds.max_free,
      .all_hidden = under.inside && tp_min(near, TP_MAX_DEPTH) >= (float)bounds.max_hidden,
      .some_hidden = far >= (float)bounds.min_hidden};
}

// Points outside the image are looked up in its spare row or column.
TP_CLONED_WIDE void tp_range_image_test(const tp_range_image *image, const tp_point_batch *points,
                                        bool *seen_free, bool *hidden) {
  int entries[TP_POINT_BATCH], depths[TP_POINT_BATCH];
  const tp_frame camera = image->camera;
  const float columns = (float)image->columns, rows = (float)image->rows;
  const float fx = image->focal[0], fy = image->focal[1];
  const float cx = image->centre[0], cy = image->centre[1];
  const int count = points->count;
  for (int i = 0; i < count; i++) {
    const tp_vec3 at = tp_untransform(&camera, tp_vec(points->x[i], points->y[i], points->z[i]));
    const float per_depth = 1 / tp_max(at.z, 1e-6F);
    const float column = fx * at.x * per_depth + cx, row = fy * at.y * per_depth + cy;
    const bool before = tp_min(tp_min(column, row), at.z) < 0;
    const int whole_row = (int)tp_min(before ? rows : row, rows - 1);
    entries[i] = (int)((float)whole_row * columns) + (int)tp_clamp(column, 0, columns - 1);
    depths[i] = (int)tp_clamp(at.z * (1 / TP_DEPTH_UNIT), 0, TP_MAX_DEPTH);
  }
  const int16_t *free_to = image->free_to, *hidden_from = image->hidden_from;
  for (int i = 0; i < count; i++) seen_free[i] |= depths[i] < free_to[entries[i]];
  for (int i = 0; hidden && i < count; i++) hidden[i] |= depths[i] >= hidden_from[entries[i]];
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
