#include "infer/diffusion/scene_grid.h"

#include <string.h>

#include "core/util/clones.h"

// A point is felt in the cells round it, and each spreading carries it one cell farther.
enum { SPREADINGS = 2, BORDER = SPREADINGS, MAX_PROBES = 65536 };
enum { MAX_SIDE = TP_PATCH_SIDE * TP_MAX_GRID_PATCHES + 2 * BORDER };
_Static_assert(TP_GRID_RANGE == SPREADINGS + 1, "the spreadings must cover the range");

// The arm comes from the base's side, so only this share of the grid lies beyond the goal.
static const float kBeyond = 0.1875F;
// A local patch's cell, in the grid's. Its values lie apart from the grid's, so that the one
// encoder can tell the two kinds of token apart.
static const float kLocalCell = 0.4375F, kLocalRange = 3.2F, kLocalPeak = 2.5F;

// Distances in cells, with x changing fastest. Those of the border are not to be trusted.
typedef struct {
  int side;
  float cells[MAX_SIDE * MAX_SIDE * MAX_SIDE];
} grid;

float tp_grid_side(const tp_network_config *config) {
  return config->grid_cell * (float)(TP_PATCH_SIDE * tp_grid_patches(config));
}

// Lowers the squared distances of the eight cells round `at`, which is in cells from the first.
static void mark(grid *all, tp_vec3 at) {
  const float last = (float)(all->side - 1);
  if (!(at.x >= 0 && at.x < last && at.y >= 0 && at.y < last && at.z >= 0 && at.z < last)) return;
  const int x = (int)at.x, y = (int)at.y, z = (int)at.z;
  const tp_vec3 past = tp_sub(at, tp_vec((float)x, (float)y, (float)z));
  float *first = &all->cells[(z * all->side + y) * all->side + x];
  for (int k = 0; k < 2; k++) {
    for (int j = 0; j < 2; j++) {
      const float dy = past.y - (float)j, dz = past.z - (float)k, across = dy * dy + dz * dz;
      float *row = first + (k * all->side + j) * all->side;
      row[0] = tp_min(row[0], across + past.x * past.x);
      row[1] = tp_min(row[1], across + (1 - past.x) * (1 - past.x));
    }
  }
}

// A step of a chamfer transform, over all 26 neighbours. Rows run into each other, which spoils one
// more layer of the border.
static void spread(const grid *from, grid *to) {
  const int side = to->side = from->side, count = side * side * side, edge = (side + 1) * side + 1;
  memcpy(to->cells, from->cells, sizeof(float) * count);
  for (int row = 0; row < 9; row++) {
    const int j = row % 3 - 1, k = row / 3 - 1;
    const float straight = sqrtf((float)(j * j + k * k)),
                aslant = sqrtf((float)(j * j + k * k + 1));
    const float *beside = from->cells + (k * side + j) * side + edge;
    float *cells = to->cells + edge;
#pragma omp simd
    for (int i = 0; i < count - 2 * edge; i++) {
      const float ends = tp_min(beside[i - 1], beside[i + 1]);
      cells[i] = tp_min(cells[i], tp_min(beside[i] + straight, ends + aslant));
    }
  }
}

// `view` takes a point to cells from the first.
TP_CLONED static void measure(const tp_cloud *cloud, tp_frame view, grid *all) {
  const int count = all->side * all->side * all->side;
  for (int i = 0; i < count; i++) all->cells[i] = TP_GRID_RANGE * TP_GRID_RANGE;
  // An odd stride does not keep to the same columns of a depth image.
  const int stride = (cloud->count / MAX_PROBES + (cloud->count > MAX_PROBES)) | 1;
  for (int i = 0; i < cloud->count; i += stride) mark(all, tp_transform(&view, cloud->points[i]));
  for (int i = 0; i < count; i++) all->cells[i] = sqrtf(all->cells[i]);
  grid once;
  spread(all, &once);
  spread(&once, all);
}

// x, y and z are those of the patch's first cell.
static void copy_patch(const grid *all, int x, int y, int z, float *token) {
  for (int row = 0; row < TP_PATCH_SIDE * TP_PATCH_SIDE; row++, token += TP_PATCH_SIDE) {
    const float *cells =
        &all->cells[((z + row / TP_PATCH_SIDE) * all->side + y + row % TP_PATCH_SIDE) * all->side];
    for (int i = 0; i < TP_PATCH_SIDE; i++) token[i] = 1 - 2.0F / TP_GRID_RANGE * cells[x + i];
  }
}

// Goes on from `view` to cells from `origin`.
static tp_frame in_cells(const tp_frame *view, tp_vec3 origin, float cell) {
  return (tp_frame){tp_scale(view->x, 1 / cell), tp_scale(view->y, 1 / cell),
                    tp_scale(view->z, 1 / cell), tp_scale(tp_sub(view->origin, origin), 1 / cell)};
}

void tp_grid_tokens(const tp_network_config *config, const tp_cloud *cloud, const tp_frame *view,
                    float *tokens) {
  const int patches = tp_grid_patches(config);
  const float cell = config->grid_cell;
  const tp_vec3 first = tp_along(tp_scale(tp_vec(kBeyond - 1, -0.5F, -0.5F), tp_grid_side(config)),
                                 tp_vec(cell, cell, cell), 0.5F - BORDER);
  grid all;
  all.side = TP_PATCH_SIDE * patches + 2 * BORDER;
  measure(cloud, in_cells(view, first, cell), &all);

  for (int t = 0; t < patches * patches * patches; t++, tokens += TP_PATCH_TOKEN) {
    const int x = BORDER + TP_PATCH_SIDE * (t % patches),
              y = BORDER + TP_PATCH_SIDE * (t / patches % patches),
              z = BORDER + TP_PATCH_SIDE * (t / (patches * patches));
    copy_patch(&all, x, y, z, tokens);
    const float half = (TP_PATCH_SIDE - 1) / 2.0F;
    const tp_vec3 middle = tp_vec((float)x + half, (float)y + half, (float)z + half);
    const tp_vec3 place = tp_scale(tp_along(first, middle, cell), 1 / TP_GOAL_UNIT);
    memcpy(tokens + TP_PATCH_CELLS, &place, sizeof place);
  }
  memset(tokens, 0, sizeof(float[TP_PATCH_TOKEN]) * config->local_tokens);
}

// `view` takes a point to cells from the patch's middle.
TP_CLONED static void measure_patch(const tp_cloud *cloud, tp_frame view, float *cells) {
  const float half = (TP_PATCH_SIDE - 1) / 2.0F, reach = kLocalRange + half * sqrtf(3);
  float x[TP_PATCH_CELLS], y[TP_PATCH_CELLS], z[TP_PATCH_CELLS], squares[TP_PATCH_CELLS];
  for (int i = 0; i < TP_PATCH_CELLS; i++) {
    const int row = i / TP_PATCH_SIDE, layer = row / TP_PATCH_SIDE;
    x[i] = (float)(i % TP_PATCH_SIDE) - half;
    y[i] = (float)(row % TP_PATCH_SIDE) - half;
    z[i] = (float)layer - half;
    squares[i] = kLocalRange * kLocalRange;
  }
  for (const tp_vec3 *point = cloud->points; point < cloud->points + cloud->count; point++) {
    const tp_vec3 at = tp_transform(&view, *point);
    if (!(tp_dot(at, at) < reach * reach)) continue;
#pragma omp simd
    for (int i = 0; i < TP_PATCH_CELLS; i++) {
      const float dx = at.x - x[i], dy = at.y - y[i], dz = at.z - z[i];
      squares[i] = tp_min(squares[i], dx * dx + dy * dy + dz * dz);
    }
  }
  for (int i = 0; i < TP_PATCH_CELLS; i++)
    cells[i] = kLocalPeak * (1 - sqrtf(squares[i]) / kLocalRange);
}

void tp_local_patches(const tp_network_config *config, const tp_cloud *cloud, const tp_frame *view,
                      const tp_vec3 *places, float *tokens) {
  for (int t = 0; t < config->local_tokens; t++, tokens += TP_PATCH_TOKEN) {
    const tp_vec3 middle = tp_transform(view, places[t]);
    measure_patch(cloud, in_cells(view, middle, kLocalCell * config->grid_cell), tokens);
    const tp_vec3 place = tp_scale(middle, 1 / TP_GOAL_UNIT);
    memcpy(tokens + TP_PATCH_CELLS, &place, sizeof place);
  }
}
