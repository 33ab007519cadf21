#include "infer/views/range_image_build.h"

#include <limits.h>
#include <stdlib.h>

#include "core/math/aabb.h"
#include "core/util/clones.h"
#include "core/util/quantile.h"
#include "infer/views/noise.h"
#include "infer/world/patch_fill.h"

// Finer grids are pooled to about this, keeping the nearest return: 2 mm a pixel at 0.4 m.
static const float kDefaultFocal = 200;
// Tangents of half the field: the widest for one image, and a cube's face with its overlap.
static const float kWidestField = 1.8F, kFaceField = 1.06F;
// A grid as fine as its returns would alias into rows of empty pixels.
static const float kPixelsPerSpacing = 1.1F;
// An edge may lie anywhere between two rays. The default margin covers this much of that doubt, and
// a return that leaves more is made a pixel wider. m
static const float kEdgeDoubt = 0.002F;
static const float kNearestReturn = 0.005F;  // m
enum { SAMPLED = 2048, DENSITY_SIDE = 12, MIN_FOCAL = 8, BATCH = 256 };

// The returns as x / z, y / z and z, for one image. Those that it does not hold have a z of 0.
typedef struct {
  float *x, *y, *z;
  tp_box bounds;
  int count;
  int beyond;  // the field, to either side or behind
} projection;

TP_CLONED_WIDE static void project(const tp_view_returns *returns, const tp_frame *frame,
                                   float field, projection *found) {
  const tp_frame camera = *frame;
  const tp_vec3 *points = returns->points;
  float *xs = found->x, *ys = found->y, *zs = found->z;
  const int total = returns->count;
  // As integers, whose least and greatest vectorise.
  const float scale = 1 << 20;
  int low_x = INT_MAX, low_y = INT_MAX, high_x = INT_MIN, high_y = INT_MIN, count = 0, beyond = 0;
  for (int i = 0; i < total; i++) {
    const tp_vec3 at = tp_untransform(&camera, points[i]);
    const float per_depth = 1 / tp_max(at.z, kNearestReturn);
    const float across = at.x * per_depth, down = at.y * per_depth;
    const bool inside = (at.z >= kNearestReturn) & (tp_max(fabsf(across), fabsf(down)) <= field);
    xs[i] = across;
    ys[i] = down;
    zs[i] = inside ? at.z : 0;
    beyond += tp_max(fabsf(at.x), fabsf(at.y)) > field * at.z;
  }
  for (int i = 0; i < total; i++) {
    const bool inside = zs[i] != 0;
    const int x = (int)(scale * tp_clamp(xs[i], -field, field));
    const int y = (int)(scale * tp_clamp(ys[i], -field, field));
    const int outside = inside ? 0 : 1 << 24;
    low_x = x + outside < low_x ? x + outside : low_x;
    low_y = y + outside < low_y ? y + outside : low_y;
    high_x = x - outside > high_x ? x - outside : high_x;
    high_y = y - outside > high_y ? y - outside : high_y;
    count += inside;
  }
  found->bounds = (tp_box){{(float)(low_x - 1) / scale, (float)(low_y - 1) / scale, 0},
                           {(float)(high_x + 1) / scale, (float)(high_y + 1) / scale, 0}};
  found->count = count;
  found->beyond = beyond;
}

// From the sparser parts of the view, so that those do not fall apart into lone pixels.
static float focal_from_density(const tp_view_returns *returns, const projection *found) {
  const tp_vec3 size = tp_box_size(found->bounds), low = found->bounds.low;
  if (!(size.x * size.y > 0)) return kDefaultFocal;
  const int side = (int)tp_clamp(sqrtf((float)found->count / 16), 1, DENSITY_SIDE);
  const int stride = (returns->count / (2 * SAMPLED)) | 1;
  double counts[DENSITY_SIDE * DENSITY_SIDE] = {0};
  for (int i = 0; i < returns->count; i += stride) {
    const tp_vec3 ray = {found->x[i], found->y[i], found->z[i]};
    if (ray.z == 0) continue;
    const int column = (int)((ray.x - low.x) / size.x * ((float)side - 0.001F));
    counts[(int)((ray.y - low.y) / size.y * ((float)side - 0.001F)) * side + column] += stride;
  }
  int used = 0;
  for (int i = 0; i < side * side; i++) {
    if (counts[i] > 0) counts[used++] = counts[i];
  }
  if (used == 0) return kDefaultFocal;
  const float density = (float)tp_quantile(counts, used, 0.3) / (size.x * size.y);
  return tp_clamp((float)side * sqrtf(density) / kPixelsPerSpacing, MIN_FOCAL, kDefaultFocal);
}

// Returns the angle by which an edge may lie outside the last pixel that shows it.
static float lay_grid(const tp_view_returns *returns, const projection *found,
                      tp_range_image *image) {
  const float guessed = returns->focal[0] > 0 ? 0 : focal_from_density(returns, found);
  const float low[2] = {found->bounds.low.x, found->bounds.low.y};
  const float high[2] = {found->bounds.high.x, found->bounds.high.y};
  int sizes[2];
  for (int k = 0; k < 2; k++) {
    const float own = guessed > 0 ? guessed : returns->focal[k];
    const float pooled = tp_max(roundf(own / kDefaultFocal), 1);
    const float centre = (returns->centre[k] + 0.5F) / pooled;
    image->focal[k] = own / pooled;
    image->centre[k] = centre - floorf(image->focal[k] * low[k] + centre - 0.01F);
    sizes[k] = (int)(image->focal[k] * high[k] + image->centre[k] + 0.01F) + 2;
  }
  image->columns = sizes[0];
  image->rows = sizes[1];
  if (returns->half_widths) return 0;
  return guessed > 0 ? 1 / (kPixelsPerSpacing * guessed) : 0.5F / returns->focal[0];
}

static int16_t depth_of(float metres) {
  return (int16_t)tp_min(metres * (1 / TP_DEPTH_UNIT), TP_MAX_DEPTH);
}

// A pixel's nearest return so far: its depth, above its number. One minimum then keeps both, with
// no branch for a view that is pooled to mispredict.
typedef uint64_t sample;
static const sample kNoSample = UINT64_MAX;

static void keep_nearer(sample *samples, int pixel, int depth, int owner) {
  const sample offered = (sample)depth << 32U | (uint32_t)owner;
  samples[pixel] = offered < samples[pixel] ? offered : samples[pixel];
}

TP_CLONED_WIDE static void part_samples(const sample *samples, int count, int16_t *measured,
                                        int *owners) {
  for (int i = 0; i < count; i++) {
    const int depth = (int)(samples[i] >> 32U);
    measured[i] = (int16_t)(depth < 0 ? 0 : depth);
    owners[i] = depth < 0 ? 0 : (int)samples[i];
  }
}

// Returns that the image does not hold go to its last pixel, which is spare.
TP_CLONED_WIDE static void splat_points(const projection *rays, int count,
                                        const tp_range_image *image, sample *samples) {
  const int columns = image->columns, spare = columns * image->rows - 1;
  const float fx = image->focal[0], fy = image->focal[1];
  const float cx = image->centre[0], cy = image->centre[1];
  for (int first = 0; first < count; first += BATCH) {
    const int size = count - first < BATCH ? count - first : BATCH;
    const float *x = rays->x + first, *y = rays->y + first, *z = rays->z + first;
    int pixels[BATCH], depths[BATCH];
    for (int i = 0; i < size; i++) {
      const bool held = z[i] != 0;
      const float column = fx * x[i] + cx, row = fy * y[i] + cy;
      pixels[i] = (int)(held ? row : 0) * columns + (int)(held ? column : 0) + (held ? 0 : spare);
      depths[i] = (int)tp_min(z[i] * (1 / TP_DEPTH_UNIT), TP_MAX_DEPTH);
    }
    for (int i = 0; i < size; i++) keep_nearer(samples, pixels[i], depths[i], first + i);
  }
}

// The pixels that some returns cover: from a first one, so many more across and down.
typedef struct {
  int pixels[BATCH], across[BATCH], down[BATCH], depths[BATCH];
} footprints;

// Each return stands for a piece of a surface, which may slant by 45 degrees. One that the image
// does not hold covers no row.
TP_CLONED_WIDE static void find_footprints(const projection *rays, const float *half_widths,
                                           int first, int count, const tp_range_image *image,
                                           footprints *restrict found) {
  const int columns = image->columns;
  const float fx = image->focal[0], fy = image->focal[1];
  const float cx = image->centre[0], cy = image->centre[1];
  const float right = (float)(columns - 2), bottom = (float)(image->rows - 2);
  const float *x = rays->x + first, *y = rays->y + first, *z = rays->z + first;
  for (int i = 0; i < count; i++) {
    const float column = tp_clamp(fx * x[i] + cx, 0, right + 1);
    const float row = tp_clamp(fy * y[i] + cy, 0, bottom + 1);
    const float half = tp_max(fx * half_widths[first + i] / tp_max(z[i], kNearestReturn) - 0.5F, 0);
    const float depth = z[i] * tp_max(1 - half / fx, 0.5F);
    const int left = (int)tp_max(column - half, 0), top = (int)tp_max(row - half, 0);
    found->pixels[i] = top * columns + left;
    found->across[i] = (int)tp_min(column + half, right) - left;
    found->down[i] = (int)(z[i] == 0 ? -1 : tp_min(row + half, bottom)) - top;
    found->depths[i] = (int)tp_min(depth * (1 / TP_DEPTH_UNIT), TP_MAX_DEPTH);
  }
}

// Nearly all pieces are at most two pixels each way. Their corners are all of them, and take no
// loop, whose length would be mispredicted.
static void splat_pieces(const tp_view_returns *returns, const projection *rays,
                         const tp_range_image *image, sample *samples) {
  const int columns = image->columns;
  for (int first = 0; first < returns->count; first += BATCH) {
    const int size = returns->count - first < BATCH ? returns->count - first : BATCH;
    footprints all;
    find_footprints(rays, returns->half_widths, first, size, image, &all);
    for (int i = 0; i < size; i++) {
      const int pixel = all.pixels[i], across = all.across[i], down = all.down[i];
      const int depth = all.depths[i];
      const bool small = (unsigned)(across | down) <= 1;
      for (int k = 0; small && k < 4; k++)
        keep_nearer(samples, pixel + k / 2 * down * columns + k % 2 * across, depth, first + i);
      for (int v = 0; !small && v <= down; v++) {
        for (int u = 0; u <= across; u++)
          keep_nearer(samples, pixel + v * columns + u, depth, first + i);
      }
    }
  }
}

// As negative depths.
static void mark_robot(const tp_view_returns *returns, const tp_range_image *image,
                       int16_t *depths) {
  for (int i = 0; i < returns->on_robot_count; i++) {
    const tp_vec3 at = tp_range_image_project(image, returns->on_robot[i]);
    const int pixel = tp_range_image_entry(image, at);
    if (pixel >= 0) depths[pixel] = (int16_t)-depth_of(at.z);
  }
}

// Spreads each depth from `far` on to the eight pixels round it, and sets the spare ones to
// `nothing`. scratch: [rows + 2, columns]
TP_CLONED static void widen_far_returns(const tp_range_image *image, int16_t far, int16_t nothing,
                                        int16_t *plane, int16_t *scratch) {
  const int columns = image->columns, pixels = columns * image->rows;
  for (int i = 0; i < columns; i++) scratch[i] = scratch[columns + pixels + i] = INT16_MAX;
  for (int i = 0; i < pixels; i++)
    scratch[columns + i] = (int16_t)(plane[i] >= far ? plane[i] : INT16_MAX);
  for (int i = 0; i < pixels; i++)
    scratch[i] = tp_nearer(scratch[i], tp_nearer(scratch[i + columns], scratch[i + 2 * columns]));
  for (int i = 1; i < pixels - 1; i++)
    plane[i] =
        tp_nearer(tp_nearer(plane[i], scratch[i]), tp_nearer(scratch[i - 1], scratch[i + 1]));
  for (int row = 1; row < image->rows; row++) plane[row * columns - 1] = nothing;
  for (int column = 1; column <= columns; column++) plane[pixels - column] = nothing;
}

static void keep_to_range(int16_t range, tp_range_image *image) {
  image->noise_count = 0;
  for (int i = 0; i < image->columns * image->rows; i++) {
    if (image->hidden_from[i] >= range - 1) image->hidden_from[i] = TP_NEVER_HIDDEN;
  }
}

static void distrust_patches(tp_range_image *image) {
  for (int i = 0; i < image->columns * image->rows; i++) {
    if (!image->measured[i] && image->hidden_from[i] != TP_NEVER_HIDDEN) image->free_to[i] = 0;
  }
}

static bool develop(const tp_view_returns *returns, const projection *rays, float edge_angle,
                    tp_range_image *image) {
  const int pixels = image->columns * image->rows;
  sample *samples = malloc((sizeof *samples + sizeof(int)) * pixels);
  if (!samples) return false;
  int *owners = (int *)(samples + pixels);
  for (int i = 0; i < pixels; i++) samples[i] = kNoSample;
  if (returns->half_widths) {
    splat_pieces(returns, rays, image, samples);
  } else {
    splat_points(rays, returns->count, image, samples);
  }
  part_samples(samples, pixels, image->measured, owners);
  tp_measure_noise(image, returns->points, owners);
  int16_t *free_to = image->free_to, *hidden_from = image->hidden_from;
  mark_robot(returns, image, free_to);
  const bool filled = tp_fill_patches(image, free_to);
  for (int i = 0; i < pixels; i++) {
    const int16_t depth = free_to[i];
    hidden_from[i] = (int16_t)(depth > 0 ? depth : TP_NEVER_HIDDEN);
    free_to[i] = (int16_t)(depth > 0 ? depth : -depth);
  }
  if (returns->has_near_limit) distrust_patches(image);
  if (returns->range > 0) keep_to_range(depth_of(returns->range), image);
  const int16_t far = depth_of(kEdgeDoubt / tp_max(edge_angle, 1e-9F));
  widen_far_returns(image, far, 0, free_to, (int16_t *)owners);
  widen_far_returns(image, far, TP_NEVER_HIDDEN, hidden_from, (int16_t *)owners);
  free(samples);
  tp_range_image_bound(image);
  return filled;
}

tp_status tp_range_images_take(tp_range_images *images, tp_range_image *image, tp_error *error) {
  tp_range_image *grown = realloc(images->all, sizeof *grown * (images->count + 1));
  if (!grown) {
    tp_range_image_free(image);
    return TP_NO_MEMORY(error);
  }
  images->all = grown;
  grown[images->count++] = *image;
  return TP_OK;
}

static tp_status add_image(const tp_view_returns *returns, tp_frame camera, const projection *rays,
                           tp_range_images *images, tp_error *error) {
  if (rays->count == 0) return TP_OK;
  tp_range_image image = {
      .camera = camera, .view = returns->view, .is_virtual = returns->half_widths != NULL};
  const float edge_angle = lay_grid(returns, rays, &image);
  if (tp_range_image_allocate(&image) && develop(returns, rays, edge_angle, &image))
    return tp_range_images_take(images, &image, error);
  tp_range_image_free(&image);
  return TP_NO_MEMORY(error);
}

static tp_frame aim_at_returns(const tp_view_returns *returns) {
  const tp_vec3 origin = returns->camera.origin;
  tp_vec3 sum = {0};
  for (int i = 0; i < returns->count; i += (returns->count / SAMPLED) | 1)
    sum = tp_add(sum, tp_unit(tp_sub(returns->points[i], origin)));
  return tp_frame_across(origin, tp_norm(sum) > 0 ? tp_unit(sum) : tp_vec(1, 0, 0));
}

static tp_frame cube_face(const tp_frame *camera, int face) {
  const tp_vec3 axes[3] = {camera->x, camera->y, camera->z};
  const float sign = face < 3 ? 1 : -1;
  return (tp_frame){tp_scale(axes[face % 3], sign), axes[(face + 1) % 3],
                    tp_scale(axes[(face + 2) % 3], sign), camera->origin};
}

tp_status tp_range_images_add(tp_range_images *images, const tp_view_returns *returns,
                              tp_error *error) {
  if (returns->count == 0) return TP_OK;
  const size_t count = returns->count;
  float *memory = malloc(3 * sizeof *memory * count);
  if (!memory) return TP_NO_MEMORY(error);
  projection rays = {memory, memory + count, .z = memory + 2 * count};
  const tp_frame camera = returns->aimed ? returns->camera : aim_at_returns(returns);
  project(returns, &camera, kWidestField, &rays);
  const bool single = rays.beyond == 0;
  tp_status status = single ? add_image(returns, camera, &rays, images, error) : TP_OK;
  for (int face = 0; face < 6 && !single && status == TP_OK; face++) {
    const tp_frame side = cube_face(&camera, face);
    project(returns, &side, kFaceField, &rays);
    status = add_image(returns, side, &rays, images, error);
  }
  free(memory);
  return status;
}

void tp_range_images_free(tp_range_images *images) {
  for (int i = 0; i < images->count; i++) tp_range_image_free(&images->all[i]);
  free(images->all);
  *images = (tp_range_images){0};
}
