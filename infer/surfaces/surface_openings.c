#include "infer/surfaces/surface_openings.h"

#include <stdlib.h>

#include "core/util/clones.h"
#include "infer/surfaces/openings.h"

static const float kFinestCell = 0.004F;
static const float kCellsPerPoint = 16;  // at most, so that a sparse surface has a coarse raster
static const float kMaxCells = 1U << 21U;
static const float kRough = 0.015F;  // a tolerance that no sensor's noise explains
// A bore is seen at a slant, so its last point falls short.
static const float kBoreStretch = 1.025F;

enum { RASTER_MARGIN = 3, SIDES = 4, BATCH = 512, RUN = 64 };

typedef struct {
  const tp_opening_request *request;
  const tp_surface *surface;
  float front, back;  // the heights between which points are the surface's own
  tp_vec3 *flat;      // the points in the window that lie on the face or straight behind it
  int count, own_count;
  tp_surface_grid grid;
  tp_pool scratch;
} draft;

// Few of a scan's runs of points meet the window, and the rest cost only the first loop.
TP_CLONED_WIDE static void list_points(draft *d) {
  const tp_cloud cloud = *d->request->cloud;
  const tp_box window = d->request->window;
  const tp_height_field face = d->surface->face;
  const float front = d->front, back = d->back;
  // Without rays, a floor under a level surface is all that can show a hole in it.
  const bool with_floor = !d->grid.has_rays && tp_field_is_level(&face);
  const float floor = with_floor ? -INFINITY : d->request->settings->floor;
  tp_vec3 *listed = d->flat;
  int count = 0, own_count = 0;
  for (int first = 0; first < cloud.count; first += RUN) {
    const int size = cloud.count - first < RUN ? cloud.count - first : RUN;
    const tp_vec3 *points = cloud.points + first;
    float x[RUN], y[RUN], z[RUN];
    int kept[RUN], any = 0;
    for (int i = 0; i < size; ++i) {
      const tp_vec3 flat = tp_field_flatten(&face, points[i]);
      x[i] = flat.x;
      y[i] = flat.y;
      z[i] = flat.z;
      kept[i] = (flat.z <= front) & (flat.x >= window.low.x) & (flat.x <= window.high.x) &
                (flat.y >= window.low.y) & (flat.y <= window.high.y) &
                !tp_is_on_floor(floor, points[i]);
      any |= kept[i];
    }
    for (int i = 0; any && i < size; ++i) {
      listed[count] = tp_vec(x[i], y[i], z[i]);
      count += kept[i];
      own_count += kept[i] & (z[i] >= back);
    }
  }
  d->count = count;
  d->own_count = own_count;
}

static void lay_raster(draft *d) {
  const tp_box window = d->request->window;
  const tp_vec3 size = tp_box_size(window);
  const float cells = tp_min(kCellsPerPoint * (float)d->own_count, kMaxCells);
  const float cell = tp_max(sqrtf(size.x * size.y / cells), kFinestCell);
  tp_surface_grid *grid = &d->grid;
  grid->cell = cell;
  grid->corner[0] = window.low.x - RASTER_MARGIN * cell;
  grid->corner[1] = window.low.y - RASTER_MARGIN * cell;
  grid->columns = (int)(size.x / cell) + 2 + 2 * RASTER_MARGIN;
  grid->rows = (int)(size.y / cell) + 2 + 2 * RASTER_MARGIN;
  const size_t total = (size_t)grid->columns * grid->rows;
  grid->marks = tp_pool_take(&d->scratch, total, sizeof *grid->marks);
  grid->first = tp_pool_take(&d->scratch, total, sizeof *grid->first);
  grid->behind = tp_pool_take(&d->scratch, total, sizeof *grid->behind);
}

static bool is_behind(const draft *d, tp_vec3 flat) {
  return flat.z < d->back - 2 * d->grid.tolerance;
}

// Lists each cell's points, and marks the cells that hold surface.
static void place_points(draft *d, int *next) {
  const tp_surface_grid grid = d->grid;
  const float back = d->back;
  for (int i = 0; i < d->count; ++i) {
    const int cell = tp_surface_grid_cell(&grid, grid.flat[i]);
    if (cell < 0) continue;
    if (grid.flat[i].z >= back) grid.marks[cell] |= TP_MARK_SURFACE;
    if (!grid.has_rays && is_behind(d, grid.flat[i])) grid.behind[cell] = -grid.flat[i].z;
    next[i] = grid.first[cell];
    grid.first[cell] = i + 1;
  }
}

// The cell where the ray from a sensor through a point meets the face, by secants if that is
// curved.
static int cell_on_ray(const draft *d, tp_vec3 origin, tp_vec3 eye, tp_vec3 point, tp_vec3 flat) {
  float along = eye.z / (eye.z - flat.z);
  tp_vec3 place = tp_lerp(eye, flat, along);
  for (int round = 0; round < 3 && tp_field_is_curved(&d->surface->face); ++round) {
    place = tp_field_flatten(&d->surface->face, tp_lerp(origin, point, along));
    along *= eye.z / (eye.z - place.z);
  }
  return tp_surface_grid_cell(&d->grid, place);
}

// Only rays that meet the face squarely count, since the others may have been reflected.
static void follow_rays(draft *d, const tp_view *view) {
  const tp_vec3 eye = tp_field_flatten(&d->surface->face, view->origin);
  const tp_vec3 *points = d->request->cloud->points + view->first;
  for (int first = 0; first < view->count && eye.z > d->front; first += BATCH) {
    const int size = view->count - first < BATCH ? view->count - first : BATCH;
    tp_vec3 flat[BATCH];
    tp_field_flatten_all(&d->surface->face, points + first, size, flat);
    for (int i = 0; i < size; ++i) {
      const bool behind = is_behind(d, flat[i]);
      if (!behind && !(flat[i].z > 3 * d->front && flat[i].z < eye.z)) continue;
      const int cell = cell_on_ray(d, view->origin, eye, points[first + i], flat[i]);
      if (cell < 0) continue;
      if (!behind) {
        d->grid.marks[cell] |= TP_MARK_SHADOW;
      } else if (eye.z - flat[i].z >= TP_GRAZING_SINE * tp_distance(eye, flat[i])) {
        d->grid.behind[cell] = -flat[i].z;
      }
    }
  }
}

// Cells that were seen through, less half of those that hold surface.
static int openness(const tp_surface_grid *grid, tp_window window) {
  int balance = 0;
  for (int i = 0; i < window.columns * window.rows; ++i) {
    const int cell = tp_window_cell(grid, window, i % window.columns, i / window.columns);
    balance += grid->marks[cell] & TP_MARK_SURFACE ? -1 : 2 * (grid->behind[cell] > 0);
  }
  return balance;
}

// Pipes or drums that lie roughly in a plane have no openings. Unlike a rough wall with a doorway,
// they are seen through along more than one side.
static bool is_tangle(const tp_surface_grid *grid) {
  const int columns = grid->columns, rows = grid->rows;
  const tp_window sides[SIDES] = {{0, 0, columns / 4, rows},
                                  {0, 0, columns, rows / 4},
                                  {columns - columns / 4, 0, columns / 4, rows},
                                  {0, rows - rows / 4, columns, rows / 4}};
  int open_sides = 0;
  for (int side = 0; side < SIDES; ++side) open_sides += openness(grid, sides[side]) > 0;
  return open_sides >= 2 && openness(grid, (tp_window){0, 0, columns, rows}) > 0;
}

// The rays are followed only if some gap has no bore to prove it.
static tp_openings find_gaps(draft *d) {
  const tp_cloud *cloud = d->request->cloud;
  const tp_openings by_bores = tp_openings_find(&d->grid, &d->scratch);
  const bool rough = d->front >= kRough && by_bores.open_count > 0;
  if (!d->grid.has_rays || d->scratch.failed || !(by_bores.in_doubt || rough)) return by_bores;
  for (int i = 0; i < d->grid.columns * d->grid.rows; ++i) d->grid.marks[i] &= ~TP_MARK_RIM;
  for (int i = 0; i < cloud->view_count; ++i) follow_rays(d, &cloud->views[i]);
  if (d->front >= kRough && is_tangle(&d->grid)) return (tp_openings){0};
  return tp_openings_find(&d->grid, &d->scratch);
}

// Keeps the part of the raster round the gaps.
static tp_label_grid store_gaps(const tp_surface_grid *grid, const tp_openings *gaps,
                                tp_pool *pool) {
  const tp_window window = gaps->window;
  const int total = window.columns * window.rows;
  int *labels = total > 0 ? tp_pool_take(pool, total, sizeof *labels) : NULL;
  for (int i = 0; labels && i < total; ++i) {
    const int cell = tp_window_cell(grid, window, i % window.columns, i / window.columns);
    labels[i] = cell >= 0 ? gaps->owner[cell] : 0;
  }
  return (tp_label_grid){labels,
                         window.columns,
                         window.rows,
                         {grid->corner[0] + (float)window.column * grid->cell,
                          grid->corner[1] + (float)window.row * grid->cell},
                         grid->cell};
}

static bool is_squarely_seen_from(const tp_opening *opening, tp_vec3 origin) {
  return fabsf(tp_dot(tp_unit(tp_sub(origin, opening->centre)), opening->normal)) >=
         TP_GRAZING_SINE;
}

// Otherwise its bore may be a reflection.
static bool is_squarely_seen(const tp_opening_request *request, const tp_opening *opening) {
  const tp_cloud *cloud = request->cloud;
  for (int i = 0; i < cloud->view_count; ++i) {
    if (is_squarely_seen_from(opening, cloud->views[i].origin)) return true;
  }
  return cloud->view_count == 0 && is_squarely_seen_from(opening, request->settings->viewpoint);
}

static tp_opening *store_openings(const draft *d, const tp_openings *gaps, int *count,
                                  tp_pool *pool) {
  const tp_height_field *face = &d->surface->face;
  tp_opening *openings = tp_pool_take(pool, gaps->open_count, sizeof *openings);
  for (int i = 0; openings && i < gaps->open_count; ++i) {
    const tp_grid_opening *gap = &gaps->open[i];
    const tp_opening opening = {.centre = tp_field_point(face, gap->x, gap->y),
                                .normal = tp_field_normal(face, gap->x, gap->y),
                                .radius = gap->radius,
                                .proven = gap->proven,
                                .label = i + 1};
    if (is_squarely_seen(d->request, &opening)) openings[(*count)++] = opening;
  }
  return openings;
}

static tp_opening *search(draft *d, tp_surface *surface, int *count, tp_pool *pool) {
  list_points(d);
  if (d->own_count < TP_MIN_FIT_POINTS) return NULL;
  lay_raster(d);
  int *next = tp_pool_take(&d->scratch, d->count, sizeof *next);
  if (d->scratch.failed) return NULL;
  d->grid.next = next;
  place_points(d, next);
  const tp_openings gaps = find_gaps(d);
  if (d->scratch.failed) return NULL;
  surface->thickness = tp_max(TP_MIN_THICKNESS, kBoreStretch * gaps.bore_depth);
  surface->gaps = store_gaps(&d->grid, &gaps, pool);
  return store_openings(d, &gaps, count, pool);
}

tp_opening *tp_surface_find_openings(const tp_opening_request *request, tp_surface *surface,
                                     int *count, tp_pool *pool) {
  draft d = {.request = request,
             .surface = surface,
             .front = surface->tolerance,
             .back = -TP_MIN_THICKNESS - surface->tolerance,
             .flat = malloc(sizeof(tp_vec3) * ((size_t)request->cloud->count + 1)),
             .grid = {.tolerance = surface->tolerance, .has_rays = request->cloud->view_count > 0}};
  d.grid.flat = d.flat;
  *count = 0;
  tp_opening *openings = d.flat ? search(&d, surface, count, pool) : NULL;
  pool->failed |= !d.flat || d.scratch.failed;
  free(d.flat);
  tp_pool_release(&d.scratch);
  return openings;
}
