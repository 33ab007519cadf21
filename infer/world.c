#include "infer/world.h"

#include <stdlib.h>
#include <string.h>

#include "infer/index_build.h"
#include "infer/raster.h"
#include "infer/sheets.h"
#include "infer/voxels.h"

static const float kMostReach = 1000;
static const float kBoreOverrun = 0.01F;  // how far a back face may lie past its bore's last point

// The work on the points alone, which runs beside the search for sheets.
typedef struct {
  tp_vec3 *thinned;
  int thinned_count;
  tp_voxels voxels;  // those that `thinned` fills
  tp_pool scratch;
} thinning;

static void index_seen(const tp_cloud *cloud, const tp_world_settings *settings, thinning *thin,
                       tp_world *world) {
  tp_vec3 *points = tp_pool_take(&thin->scratch, cloud->count, sizeof *points);
  if (!points) return;
  const tp_world_settings limits = *settings;
  int in_reach = 0;
  int count = 0;
  for (int i = 0; i < cloud->count; ++i) {
    const tp_vec3 point = cloud->points[i];
    if (!(tp_dot(point, point) <= limits.reach * limits.reach)) continue;
    ++in_reach;
    if (!tp_world_on_floor(&limits, point)) points[count++] = point;
  }
  world->points_in_reach = in_reach;
  world->host.seen = tp_index_build(points, count, &world->host_memory);
  thin->thinned = points;
  thin->thinned_count = tp_voxels_keep_first(&thin->voxels, points, count, points);
}

static void index_hidden(const tp_sheets *sheets, thinning *thin, tp_world *world) {
  size_t total = thin->thinned_count;
  for (int i = 0; i < sheets->count; ++i) total += sheets->all[i].hidden_count;
  tp_vec3 *points = tp_pool_take(&thin->scratch, total, sizeof *points);
  if (thin->scratch.failed) return;
  memcpy(points, thin->thinned, thin->thinned_count * sizeof *points);
  tp_vec3 *hidden = points + thin->thinned_count;
  int count = 0;
  for (int i = 0; i < sheets->count; ++i) {
    memcpy(hidden + count, sheets->all[i].hidden, sheets->all[i].hidden_count * sizeof *hidden);
    count += sheets->all[i].hidden_count;
  }
  world->host.hidden = tp_index_build(hidden, count, &world->host_memory);
  count = thin->thinned_count + tp_voxels_keep_first(&thin->voxels, hidden, count, hidden);
  world->host.sparse = tp_index_build(points, count, &world->host_memory);
}

// Keeps the list in order, the widest first, and drops the narrowest when it is full.
static void list_opening(tp_opening opening, tp_world *world) {
  int at = world->opening_count;
  world->opening_count += at < TP_MAX_OPENINGS;
  for (; at > 0 && world->openings[at - 1].radius < opening.radius; --at) {
    if (at < TP_MAX_OPENINGS) world->openings[at] = world->openings[at - 1];
  }
  if (at < TP_MAX_OPENINGS) world->openings[at] = opening;
}

// A box is a sheet with no opening that ends on all sides. Its face is its widest one.
static tp_sheet sheet_of_box(tp_box box) {
  const tp_vec3 size = tp_box_size(box);
  const float thickness = tp_min(size.x, tp_min(size.y, size.z));
  tp_vec3 normal = size.y == thickness ? tp_vec(0, 1, 0) : tp_vec(0, 0, 1);
  if (size.x == thickness) normal = tp_vec(1, 0, 0);
  const tp_frame frame =
      tp_frame_across(tp_along(tp_lerp(box.low, box.high, 0.5F), normal, thickness / 2), normal);
  const float x = fabsf(tp_dot(frame.x, size)) / 2;
  const float y = fabsf(tp_dot(frame.y, size)) / 2;
  return (tp_sheet){
      .face.frame = frame, .thickness = thickness, .flatness = 1, .ends = {-x, -y, x, y}};
}

static void list_sheets(const tp_sheets *sheets, const tp_keep_out *zones, tp_world *world) {
  tp_sheet *list = tp_pool_take(&world->host_memory, sheets->count + zones->count, sizeof *list);
  if (!list) return;
  for (int i = 0; i < sheets->count; ++i) {
    const tp_built_sheet *built = &sheets->all[i];
    list[i] = built->sheet;
    world->labels[i] = built->owners;
    for (int k = 0; k < built->opening_count; ++k) {
      tp_opening opening = built->openings[k];
      opening.sheet = i;
      list_opening(opening, world);
    }
  }
  world->host.sheets = list;
  world->host.sheet_count = sheets->count;
  for (int i = 0; i < zones->count; ++i)
    list[world->host.sheet_count++] = sheet_of_box(zones->boxes[i]);
}

// The hole in a wall's back face is proven by the bore that leads to it from the front one.
static void share_proofs(tp_world *world) {
  for (int i = 0; i < world->opening_count; ++i) {
    tp_opening *opening = &world->openings[i];
    for (int k = 0; k < world->host.sheet_count; ++k) {
      const tp_sheet *sheet = &world->host.sheets[k];
      const float depth = -tp_face_flatten(&sheet->face, opening->centre).z;
      if (depth < 0 || depth > sheet->thickness + kBoreOverrun) continue;
      const int front = tp_world_opening_at(world, k, opening->centre);
      opening->proven |= front >= 0 && world->openings[front].proven;
    }
  }
}

static tp_obstacles upload(const tp_obstacles *host, tp_pool *pool) {
  tp_sheet sheets[TP_MAX_SLABS];
  for (int i = 0; i < host->sheet_count; ++i) {
    sheets[i] = host->sheets[i];
    if (!sheets[i].field) continue;
    const size_t cells = (size_t)sheets[i].columns * sheets[i].rows;
    sheets[i].field = tp_pool_copy(pool, sheets[i].field, cells, sizeof(float));
  }
  return (tp_obstacles){.seen = tp_index_upload(&host->seen, pool),
                        .hidden = tp_index_upload(&host->hidden, pool),
                        .sparse = tp_index_upload(&host->sparse, pool),
                        .sheet_count = host->sheet_count,
                        .sheets = tp_pool_copy(pool, sheets, host->sheet_count, sizeof *sheets)};
}

static tp_status build_on_host(int threads, const tp_cloud *cloud,
                               const tp_world_settings *settings, tp_world *world,
                               tp_error *error) {
  thinning thin = {.voxels = tp_voxels_make(TP_SPARSE_VOXEL)};
  tp_sheets sheets = {0};
  tp_status status = TP_OK;
#pragma omp parallel sections num_threads(threads)
  {
#pragma omp section
    if (!settings->complete)
      status = tp_sheets_find(cloud, settings, &world->sheet_memory, &sheets, error);
#pragma omp section
    index_seen(cloud, settings, &thin, world);
  }
  if (status == TP_OK) {
    index_hidden(&sheets, &thin, world);
    list_sheets(&sheets, &settings->keep_out, world);
    share_proofs(world);
    world->host_memory.failed |= thin.scratch.failed || thin.voxels.failed;
    status = tp_pool_status(&world->host_memory, error);
  }
  tp_voxels_free(&thin.voxels);
  tp_pool_release(&thin.scratch);
  return status;
}

tp_status tp_world_build(tp_backend *backend, const tp_cloud *cloud,
                         const tp_world_settings *settings, tp_world *world, tp_error *error) {
  tp_world_free(world);
  if (!(settings->wall_thickness >= 0 && settings->wall_thickness <= TP_MAX_WALL_THICKNESS)) {
    return TP_REJECT(error, "a wall's thickness must be from 0 to %g m, not %g",
                     TP_MAX_WALL_THICKNESS, settings->wall_thickness);
  }
  if (!(settings->reach > 0 && settings->reach <= kMostReach)) {
    return TP_REJECT(error, "the robot's reach must be above 0 and at most %g m, not %g",
                     kMostReach, settings->reach);
  }
  TP_TRY(build_on_host(backend->threads, cloud, settings, world, error));
  world->device_memory.backend = backend;
  world->device = backend->on_host ? world->host : upload(&world->host, &world->device_memory);
  return tp_pool_status(&world->device_memory, error);
}

tp_status tp_world_survey(const tp_cloud *cloud, const tp_world_settings *settings, tp_world *world,
                          tp_error *error) {
  tp_sheets sheets;
  TP_TRY(tp_sheets_find(cloud, settings, &world->sheet_memory, &sheets, error));
  list_sheets(&sheets, &settings->keep_out, world);
  return tp_pool_status(&world->host_memory, error);
}

void tp_world_free(tp_world *world) {
  tp_pool_release(&world->host_memory);
  tp_pool_release(&world->sheet_memory);
  tp_pool_release(&world->device_memory);
  *world = (tp_world){0};
}

int tp_world_opening_at(const tp_world *world, int sheet, tp_vec3 point) {
  const tp_sheet *own = &world->host.sheets[sheet];
  if (!own->field) return -1;
  const tp_vec3 flat = tp_face_flatten(&own->face, point);
  const int cell = tp_grid_cell(own->corner, own->cell, own->columns, own->rows, flat.x, flat.y);
  for (int i = 0; i < world->opening_count && cell >= 0; ++i) {
    const tp_opening *opening = &world->openings[i];
    if (opening->sheet == sheet && opening->label == world->labels[sheet][cell]) return i;
  }
  return -1;
}
