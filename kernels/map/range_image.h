// What the rays of one view show, on a pinhole camera's grid: how far each one is free, and from
// where it is hidden.
#ifndef KERNELS_MAP_RANGE_IMAGE_H_
#define KERNELS_MAP_RANGE_IMAGE_H_

#include <stddef.h>
#include <stdint.h>

#include "core/math/vec3.h"

// Depths are along the optical axis, in this unit. Farther ones count as the greatest. m
#define TP_DEPTH_UNIT 0.00025F
enum { TP_MAX_DEPTH = INT16_MAX - 1, TP_NEVER_HIDDEN = INT16_MAX };

TP_INLINE int16_t tp_nearer(int16_t a, int16_t b) {
  return (int16_t)(a < b ? a : b);
}

TP_INLINE int16_t tp_farther(int16_t a, int16_t b) {
  return (int16_t)(a > b ? a : b);
}

// Tiles of 4, 8, 16, ... pixels a side bound the depths within them.
enum { TP_FIRST_TILE_SHIFT = 2, TP_TILE_LEVELS = 6 };
typedef struct {
  int16_t min_free, min_hidden, max_free, max_hidden;
} tp_depth_bounds;

// The sensor's noise, as measured round one return.
typedef struct {
  tp_vec3 place;
  float deviation;  // m, along the ray
} tp_noise_sample;

enum { TP_NOISE_SAMPLES = 96 };

typedef struct {
  tp_frame camera;  // x right, y down and z forward
  float focal[2], centre[2];
  int columns, rows;
  int view;         // its number in the order of capture; one view may need several images
  bool is_virtual;  // no camera took it: it was drawn from a cloud with no origins

  // Each is [rows, columns], and pixel (r, c) reaches from (r, c) to (r + 1, c + 1). The last row
  // and column are spare: they free and hide nothing.
  int16_t *measured;  // the nearest return, or 0
  int16_t *free_to, *hidden_from;
  tp_depth_bounds *tiles[TP_TILE_LEVELS];

  int noise_count;
  tp_noise_sample noise[TP_NOISE_SAMPLES];
} tp_range_image;

TP_INLINE tp_depth_bounds tp_no_bounds(void) {
  const tp_depth_bounds none = {INT16_MAX, INT16_MAX, 0, 0};
  return none;
}

TP_INLINE tp_depth_bounds tp_join_bounds(tp_depth_bounds a, tp_depth_bounds b) {
  const tp_depth_bounds both = {
      tp_nearer(a.min_free, b.min_free), tp_nearer(a.min_hidden, b.min_hidden),
      tp_farther(a.max_free, b.max_free), tp_farther(a.max_hidden, b.max_hidden)};
  return both;
}

TP_INLINE int tp_tiles_along(int pixels, int level) {
  return ((pixels - 1) >> (TP_FIRST_TILE_SHIFT + level)) + 1;
}

// The tile that holds a pixel.
TP_INLINE const tp_depth_bounds *tp_range_image_tile(const tp_range_image *image, int level,
                                                     int column, int row) {
  const int shift = TP_FIRST_TILE_SHIFT + level;
  return &image->tiles[level]
                      [(row >> shift) * tp_tiles_along(image->columns, level) + (column >> shift)];
}

// A point's column and row, and its depth in metres.
TP_INLINE tp_vec3 tp_range_image_project(const tp_range_image *image, tp_vec3 point) {
  const tp_vec3 at = tp_untransform(&image->camera, point);
  return tp_vec(image->focal[0] * at.x / at.z + image->centre[0],
                image->focal[1] * at.y / at.z + image->centre[1], at.z);
}

// The inverse.
TP_INLINE tp_vec3 tp_range_image_lift(const tp_range_image *image, float column, float row,
                                      float depth) {
  const tp_vec3 ray = {(column - image->centre[0]) / image->focal[0],
                       (row - image->centre[1]) / image->focal[1], 1};
  return tp_transform(&image->camera, tp_scale(ray, depth));
}

// The pixel of a projected point, or -1 outside the image.
TP_INLINE int tp_range_image_entry(const tp_range_image *image, tp_vec3 projected) {
  const bool inside = projected.z > 0 && projected.x >= 0 && projected.y >= 0 &&
                      projected.x < (float)image->columns && projected.y < (float)image->rows;
  return inside ? (int)projected.y * image->columns + (int)projected.x : -1;
}

// The pixels that a ball may cover, by column and then row.
typedef struct {
  int low[2], high[2];
  bool inside;  // the image, all of it
} tp_footprint;

// False if the ball, which is in the camera's frame, lies wholly beside the image.
TP_INLINE bool tp_find_footprint(const tp_range_image *image, tp_vec3 at, float radius,
                                 tp_footprint *found) {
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

// A ball is judged by at most this many tiles along each side of its footprint, and one more.
enum { TP_TILES_ACROSS = 5 };

// What an image may show of a ball. An `all` is sure if true, and a `some` if false.
typedef struct {
  bool all_free, some_free, all_hidden, some_hidden;
} tp_visibility;

TP_INLINE tp_visibility tp_range_image_ball(const tp_range_image *image, tp_vec3 centre,
                                            float radius) {
  const tp_vec3 at = tp_untransform(&image->camera, centre);
  tp_footprint under;
  const tp_visibility nothing = {false, false, false, false};
  if (!tp_find_footprint(image, at, radius, &under)) return nothing;
  const int across =
      (int)tp_max((float)(under.high[0] - under.low[0]), (float)(under.high[1] - under.low[1]));
  int level = 0;
  while (level < TP_TILE_LEVELS - 1 && across >> (TP_FIRST_TILE_SHIFT + level) >= TP_TILES_ACROSS)
    level++;
  const int shift = TP_FIRST_TILE_SHIFT + level, stride = tp_tiles_along(image->columns, level);
  tp_depth_bounds bounds = tp_no_bounds();
  for (int row = under.low[1] >> shift; row <= under.high[1] >> shift; row++) {
    for (int column = under.low[0] >> shift; column <= under.high[0] >> shift; column++)
      bounds = tp_join_bounds(bounds, image->tiles[level][row * stride + column]);
  }
  const float near = tp_max(at.z - radius, 0) / TP_DEPTH_UNIT;
  const float far = tp_min((at.z + radius) / TP_DEPTH_UNIT, TP_MAX_DEPTH);
  const tp_visibility seen = {
      under.inside && far < (float)bounds.min_free, near < (float)bounds.max_free,
      under.inside && tp_min(near, TP_MAX_DEPTH) >= (float)bounds.max_hidden,
      far >= (float)bounds.min_hidden};
  return seen;
}

// Points by axis, so that projecting them vectorises. A GPU's thread has no vectors, and takes one
// row of a block's corners.
#ifdef __CUDA_ARCH__
enum { TP_POINT_BATCH = 9 };
#else
enum { TP_POINT_BATCH = 256 };
#endif
typedef struct {
  int count;
  float x[TP_POINT_BATCH], y[TP_POINT_BATCH], z[TP_POINT_BATCH];
} tp_point_batch;

// Sets the flags of the points that the image shows to be free, and hidden. `hidden` may be NULL.
// Points outside the image are looked up in its spare row or column.
TP_INLINE void tp_range_image_test(const tp_range_image *image, const tp_point_batch *points,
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

#endif
