#include "infer/sheet_build.h"

#include "infer/gaps.h"
#include "infer/sheet_ends.h"

static const float kFinestCell = 0.004F;
static const float kCellsPerPoint = 16;  // at most, so that a sparse sheet has a coarse raster
static const float kMostCells = 1U << 21U;
static const float kRough = 0.015F;  // a tolerance that no sensor's noise explains
static const float kMisfit = 5;      // pure noise gives 3.1
static const float kWellInside = 0.015F, kDepthBin = 0.01F;
static const float kHiddenPitch = 0.004F;
static const float kBoreStretch =
    1.025F;  // a bore is seen at a slant, so its last point falls short
// Cosines between a cell's normal and the sheet's.
static const float kAligned = 0.94F;
static const float kCrossing = 0.5F;

enum { RASTER_MARGIN = 3, FIELD_MARGIN = 6 };  // cells
enum { FEWEST_PAIRS = 200 };
enum { BALLS = 16 };  // along each piece of the robot

typedef struct {
  const tp_survey *survey;
  tp_face face;
  float front, back;  // the heights between which points are the sheet's own
  tp_box bounds;      // of those points
  tp_box core;        // of the ones in flat cells that face its way
  int point_count;
  tp_raster raster;
  tp_ends ends;
  tp_pool scratch;
} draft;

static bool is_curved(const tp_face *face) {
  return face->high[0] > face->low[0];
}

// Marks the sheet's own points in `next` for now. Other surfaces that cross its plane are not.
static void flatten_cloud(draft *d) {
  const tp_survey *survey = d->survey;
  const tp_face face = d->face;
  const int count = survey->cloud->count;
  const tp_vec3 *points = survey->cloud->points;
  const bool curved = is_curved(&face);
  const float aligned = curved ? kCrossing : kAligned;
  const float front = d->front;
  const float back = d->back;
  tp_box bounds = tp_box_empty();
  tp_box core = tp_box_empty();
  int own = 0;
  for (int i = 0; i < count; ++i) {
    const tp_vec3 flat =
        curved ? tp_face_flatten(&face, points[i]) : tp_untransform(&face.frame, points[i]);
    const int cell = survey->cell_of[i];
    survey->flat[i] = flat;
    survey->next[i] = false;
    if (flat.z > front || flat.z < back || cell == TP_NO_CELL) continue;
    const float agreement = fabsf(tp_dot(survey->patches.cells[cell].normal, face.frame.z));
    if (agreement >= aligned) {
      core = tp_box_add(core, flat);
    } else if (agreement >= kCrossing || agreement == 0) {  // 0 where it is not flat
      bounds = tp_box_add(bounds, flat);
    } else {
      continue;
    }
    survey->next[i] = true;
    ++own;
  }
  d->bounds = tp_box_join(bounds, core);
  d->core = core;
  d->point_count = own;
}

// The core with its edges, whose cells are not flat, but without what lies scattered farther off.
static tp_box outline_of(const draft *d) {
  const float edge = 2 * d->survey->patches.cell_size;
  const tp_box *core = &d->core;
  return (tp_box){
      {tp_max(d->bounds.low.x, core->low.x - edge), tp_max(d->bounds.low.y, core->low.y - edge), 0},
      {tp_min(d->bounds.high.x, core->high.x + edge), tp_min(d->bounds.high.y, core->high.y + edge),
       0}};
}

static void lay_raster(draft *d) {
  const tp_vec3 size = tp_box_size(d->bounds);
  const float cells = tp_min(kCellsPerPoint * (float)d->point_count, kMostCells);
  const float cell = tp_max(sqrtf(size.x * size.y / cells), kFinestCell);
  tp_raster *raster = &d->raster;
  raster->cell = cell;
  raster->corner[0] = d->bounds.low.x - RASTER_MARGIN * cell;
  raster->corner[1] = d->bounds.low.y - RASTER_MARGIN * cell;
  raster->columns = (int)(size.x / cell) + 2 + 2 * RASTER_MARGIN;
  raster->rows = (int)(size.y / cell) + 2 + 2 * RASTER_MARGIN;
  const size_t total = (size_t)raster->columns * raster->rows;
  raster->marks = tp_pool_take(&d->scratch, total, sizeof *raster->marks);
  raster->first = tp_pool_take(&d->scratch, total, sizeof *raster->first);
}

static void mark(const tp_raster *raster, tp_vec3 place, unsigned what) {
  const int cell = tp_raster_cell(raster, place);
  if (cell >= 0) raster->marks[cell] |= what;
}

static bool is_behind(const draft *d, tp_vec3 flat) {
  return flat.z < d->back - 2 * d->raster.tolerance;
}

// Notes what a point of another surface says of the sheet. True if it lies on or behind the face.
static bool heed_other(draft *d, int point) {
  const tp_vec3 flat = d->survey->flat[point];
  const bool on_floor = tp_world_on_floor(d->survey->settings, d->survey->cloud->points[point]);
  const bool level = fabsf(d->face.frame.z.z) > kAligned;
  if (!d->raster.has_rays && is_behind(d, flat) && (level || !on_floor)) {
    mark(&d->raster, flat, TP_MARK_THROUGH);
    tp_ends_see_past(&d->ends, flat, -flat.z);
  }
  if (on_floor) return false;
  tp_ends_see_point(&d->ends, flat);
  return flat.z <= d->front;
}

// Lists each cell's points, and marks the cells that hold surface.
static void place_points(draft *d) {
  const tp_raster raster = d->raster;
  const float back = d->back;
  const int count = d->survey->cloud->count;
  int *next = d->survey->next;
  for (int i = 0; i < count; ++i) {
    if (!next[i] && !heed_other(d, i)) continue;
    const int cell = tp_raster_cell(&raster, raster.flat[i]);
    if (cell < 0) continue;
    if (raster.flat[i].z >= back) raster.marks[cell] |= TP_MARK_SURFACE;
    next[i] = raster.first[cell];
    raster.first[cell] = i + 1;
  }
}

// Where the ray from a sensor through a point meets the face, by secants if that is curved.
static tp_vec3 meet_face(const draft *d, tp_vec3 origin, tp_vec3 eye, int point) {
  const tp_vec3 flat = d->survey->flat[point];
  float along = eye.z / (eye.z - flat.z);
  tp_vec3 place = tp_lerp(eye, flat, along);
  for (int round = 0; round < 3 && is_curved(&d->face); ++round) {
    place = tp_face_flatten(&d->face, tp_lerp(origin, d->survey->cloud->points[point], along));
    along *= eye.z / (eye.z - place.z);
  }
  return place;
}

static void follow_rays(draft *d, const tp_view *view) {
  const tp_vec3 eye = tp_face_flatten(&d->face, view->origin);
  for (int i = view->first; is_behind(d, eye) && i < view->first + view->count; ++i) {
    if (d->survey->flat[i].z > -d->back)
      tp_ends_see_past(&d->ends, meet_face(d, view->origin, eye, i), 0);
  }
  if (eye.z <= d->front) return;
  const tp_vec3 low = d->ends.bounds.low, high = d->ends.bounds.high;
  for (int i = view->first; i < view->first + view->count; ++i) {
    const tp_vec3 flat = d->survey->flat[i];
    if (is_behind(d, flat)) {
      const tp_vec3 place = meet_face(d, view->origin, eye, i);
      mark(&d->raster, place, TP_MARK_THROUGH);
      tp_ends_see_past(&d->ends, place, 0);
      tp_ends_see_ray(&d->ends, place);
    } else if (flat.z > 3 * d->front && flat.z < eye.z) {
      const tp_vec3 place = meet_face(d, view->origin, eye, i);
      mark(&d->raster, place, TP_MARK_SHADOW);
      tp_ends_see_ray(&d->ends, place);
    } else if (flat.z < eye.z &&
               (flat.x < low.x || flat.y < low.y || flat.x > high.x || flat.y > high.y)) {
      tp_ends_see_ray(&d->ends, flat);
    }
  }
}

static void heed_robot(draft *d, float thickness) {
  const tp_arm *arm = d->survey->settings->arm;
  const tp_pose *pose = d->survey->settings->pose;
  for (int i = 1; i < arm->node_count; ++i) {
    tp_ends_see_body(&d->ends, tp_face_flatten(&d->face, pose->nodes[i - 1]),
                     tp_face_flatten(&d->face, pose->nodes[i]));
  }
  for (int piece = 0; piece < tp_body_pieces(arm); ++piece) {
    const float radius = tp_piece_radius(arm, piece);
    for (int k = 0; k <= BALLS; ++k) {
      const tp_vec3 centre =
          tp_face_flatten(&d->face, tp_pose_point(arm, pose, tp_place_on(piece, (float)k / BALLS)));
      if (centre.z < radius && centre.z > -thickness - radius)
        tp_ends_see_ball(&d->ends, centre, radius);
    }
  }
}

static void end_sheet(draft *d, int opening_count, tp_sheet *sheet) {
  if (d->survey->settings->arm) heed_robot(d, sheet->thickness);
  const tp_box *outline = &d->ends.bounds;
  const float margin = d->raster.spacing;
  const float at[TP_SIDES] = {outline->low.x - margin, outline->low.y - margin,
                              outline->high.x + margin, outline->high.y + margin};
  for (int side = 0; side < TP_SIDES; ++side) {
    // Without rays, what lies behind a sheet with an opening may have been seen through that.
    const bool trusted = d->raster.has_rays || opening_count == 0;
    const float seen = trusted ? tp_ends_overhang(&d->ends, side, !d->raster.has_rays) : INFINITY;
    const float overhang = tp_min(seen, d->ends.to_body[side]);
    sheet->ends[side] = at[side] + (side < 2 ? -overhang : overhang);
  }
}

// The cells that are open or nearly so. Nothing is open past the raster, so this falls to its edge.
static tp_window trim_open_cells(const tp_raster *raster, float *opening) {
  tp_window open = {0};
  for (int row = 0; row < raster->rows; ++row) {
    const float to_row_edge = tp_min((float)row, (float)(raster->rows - 1 - row));
    for (int column = 0; column < raster->columns; ++column) {
      float *value = &opening[row * raster->columns + column];
      if (*value == -INFINITY) continue;
      const float to_edge = tp_min((float)column, (float)(raster->columns - 1 - column));
      *value = tp_min(*value, (tp_min(to_edge, to_row_edge) - 1) * raster->cell);
      if (*value > 0) open = tp_window_join(open, (tp_window){column, row, 1, 1});
    }
  }
  return open;
}

// Keeps the part of the raster round the open areas, and carries `opening` on between them.
static void store_field(const tp_raster *raster, const tp_gaps *gaps, tp_pool *pool,
                        tp_built_sheet *built) {
  const tp_window open = trim_open_cells(raster, gaps->opening);
  if (open.columns == 0) return;
  const tp_window window = tp_window_widen(open, FIELD_MARGIN);
  const int total = window.columns * window.rows;
  float *field = tp_pool_take(pool, total, sizeof *field);
  int *owners = tp_pool_take(pool, total, sizeof *owners);
  if (pool->failed) return;
  for (int i = 0; i < total; ++i) {
    const int cell = tp_window_cell(raster, window, i % window.columns, i / window.columns);
    field[i] = cell >= 0 && gaps->opening[cell] > 0 ? 0 : TP_GRID_FAR;
    owners[i] = cell >= 0 ? gaps->owner[cell] : 0;
  }
  pool->failed |= !tp_distance_transform(field, window.columns, window.rows);
  for (int i = 0; i < total; ++i) {
    const int cell = tp_window_cell(raster, window, i % window.columns, i / window.columns);
    const float near = cell >= 0 ? gaps->opening[cell] : -INFINITY;
    field[i] = field[i] < 2 && near > -INFINITY ? near : (0.5F - field[i]) * raster->cell;
  }
  built->owners = owners;
  tp_sheet *sheet = &built->sheet;
  sheet->field = field;
  sheet->columns = window.columns;
  sheet->rows = window.rows;
  sheet->cell = raster->cell;
  sheet->corner[0] = raster->corner[0] + (float)window.column * raster->cell;
  sheet->corner[1] = raster->corner[1] + (float)window.row * raster->cell;
}

static tp_vec3 on_face(const tp_face *face, float x, float y) {
  return tp_transform(&face->frame, tp_vec(x, y, tp_face_height(face, x, y)));
}

static void store_openings(const draft *d, const tp_gaps *gaps, tp_pool *pool,
                           tp_built_sheet *built) {
  const float thickness = built->sheet.thickness;
  const int steps = (int)tp_max(ceilf(thickness / kHiddenPitch), 1);
  tp_opening *openings = tp_pool_take(pool, gaps->open_count, sizeof *openings);
  tp_vec3 *hidden = tp_pool_take(pool, (size_t)gaps->rim_count * (steps + 1), sizeof *hidden);
  if (pool->failed) return;
  for (int i = 0; i < gaps->open_count; ++i) {
    const tp_open_gap *gap = &gaps->open[i];
    openings[i] = (tp_opening){.centre = on_face(&d->face, gap->x, gap->y),
                               .normal = tp_face_normal(&d->face, gap->x, gap->y),
                               .radius = gap->radius,
                               .proven = gap->proven,
                               .label = i + 1};
  }
  for (int i = 0; i < gaps->rim_count; ++i) {
    const tp_vec3 rim = on_face(&d->face, gaps->rims[i].x, gaps->rims[i].y);
    for (int k = 0; k <= steps; ++k) {
      const float depth = thickness * (float)k / (float)steps;
      hidden[built->hidden_count++] = tp_along(rim, d->face.frame.z, -depth);
    }
  }
  built->openings = openings;
  built->opening_count = gaps->open_count;
  built->hidden = hidden;
}

// Takes the points in the slab, its bores and its noise, but not those beyond an end.
static int claim_points(const draft *d, tp_built_sheet *built) {
  const tp_survey *survey = d->survey;
  const tp_sheet sheet = built->sheet;
  const float front = 2 * d->front;
  const float back = -sheet.thickness - front;
  const float reach = survey->settings->reach;
  const int count = survey->cloud->count;
  int claimed = 0;
  for (int i = 0; i < count; ++i) {
    const tp_vec3 flat = survey->flat[i];
    if (flat.z > front || flat.z < back || survey->cell_of[i] == TP_NO_CELL) continue;
    if (flat.x < sheet.ends[0] || flat.y < sheet.ends[1]) continue;
    if (flat.x > sheet.ends[2] || flat.y > sheet.ends[3]) continue;
    survey->cell_of[i] = TP_NO_CELL;
    ++claimed;
    built->in_reach = built->in_reach || tp_norm(survey->cloud->points[i]) <= reach;
  }
  return claimed;
}

// Cells that were seen through, less half of those that hold surface.
static int openness(const tp_raster *raster, tp_window window) {
  int balance = 0;
  for (int i = 0; i < window.columns * window.rows; ++i) {
    const unsigned marks =
        raster->marks[tp_window_cell(raster, window, i % window.columns, i / window.columns)];
    balance += marks & TP_MARK_SURFACE ? -1 : 2 * ((marks & TP_MARK_THROUGH) != 0);
  }
  return balance;
}

// Whether the face misses its points by far more than neighbouring ones miss each other.
static bool is_misfit(const draft *d) {
  const tp_raster *raster = &d->raster;
  float sum = 0, pairs = 0;
  for (int cell = 0; cell < raster->columns * raster->rows; ++cell) {
    const int first = raster->first[cell], second = first ? raster->next[first - 1] : 0;
    if (!second || raster->flat[first - 1].z < -d->front || raster->flat[second - 1].z < -d->front)
      continue;
    sum += fabsf(raster->flat[first - 1].z - raster->flat[second - 1].z);
    ++pairs;
  }
  return pairs >= FEWEST_PAIRS && d->front * pairs > kMisfit * sum;
}

// Pipes or drums that lie roughly in a plane are only their points. Unlike a rough wall with a
// doorway, they are seen past, or through along more than one side.
static bool is_tangle(const draft *d) {
  const tp_raster *raster = &d->raster;
  if (!raster->has_rays || d->front < kRough / 2) return false;
  if (tp_ends_show_an_object(&d->ends) && is_misfit(d)) return true;
  if (d->front < kRough) return false;
  const int columns = raster->columns, rows = raster->rows;
  const tp_window sides[TP_SIDES] = {{0, 0, columns / 4, rows},
                                     {0, 0, columns, rows / 4},
                                     {columns - columns / 4, 0, columns / 4, rows},
                                     {0, rows - rows / 4, columns, rows / 4}};
  int open_sides = 0;
  for (int side = 0; side < TP_SIDES; ++side) open_sides += openness(raster, sides[side]) > 0;
  return open_sides >= 2 && openness(raster, (tp_window){0, 0, columns, rows}) > 0;
}

// What looks like a deep bore may be a shelf behind a frame. The slab then stops at the depth where
// rays are first seen to run inside it.
static float deepest_solid(const draft *d, const tp_sheet *sheet, float least) {
  enum { BINS = 26, WITNESSES = 12, TESTED = 4000 };
  const tp_cloud *cloud = d->survey->cloud;
  int inside[BINS] = {0};
  for (const tp_view *view = cloud->views; view < cloud->views + cloud->view_count; ++view) {
    const tp_vec3 eye = tp_face_flatten(&d->face, view->origin);
    for (int i = view->first; eye.z > d->front && i < view->first + view->count;
         i += view->count / TESTED + 1) {
      const tp_vec3 flat = d->survey->flat[i];
      for (int bin = (int)(least / kDepthBin) + 1; bin < BINS && flat.z < -kDepthBin * (float)bin;
           ++bin) {
        const tp_vec3 at = tp_lerp(eye, flat, (eye.z + kDepthBin * (float)bin) / (eye.z - flat.z));
        inside[bin] += tp_sheet_sample(sheet, at.x, at.y).z < -kWellInside;
      }
    }
  }
  for (int bin = 0; bin < BINS; ++bin) {
    if (inside[bin] >= WITNESSES) return kDepthBin * (float)bin;
  }
  return INFINITY;
}

static int finish_sheet(draft *d, tp_pool *pool, tp_built_sheet *built) {
  const tp_survey *survey = d->survey;
  place_points(d);
  for (int i = 0; i < survey->cloud->view_count; ++i) follow_rays(d, &survey->cloud->views[i]);
  if (is_tangle(d)) return 0;
  const tp_gaps gaps = tp_gaps_find(&d->raster, survey->settings->wall_thickness, &d->scratch);
  if (d->scratch.failed) return 0;
  built->sheet.thickness = tp_max(survey->settings->wall_thickness, kBoreStretch * gaps.bore_depth);
  end_sheet(d, gaps.open_count, &built->sheet);
  store_field(&d->raster, &gaps, pool, built);
  const float least = survey->settings->wall_thickness;
  if (built->sheet.thickness > 2 * least && !pool->failed)
    built->sheet.thickness = tp_min(built->sheet.thickness, deepest_solid(d, &built->sheet, least));
  store_openings(d, &gaps, pool, built);

  return claim_points(d, built);
}

int tp_sheet_build(const tp_survey *survey, const tp_face_fit *fit, float spacing, tp_pool *pool,
                   tp_built_sheet *built) {
  *built = (tp_built_sheet){.sheet = {.face = fit->face, .flatness = tp_face_flatness(&fit->face)},
                            .spacing = spacing};
  draft d = {.survey = survey,
             .face = fit->face,
             .front = fit->tolerance,
             .back = -survey->settings->wall_thickness - fit->tolerance,
             .raster = {.next = survey->next,
                        .flat = survey->flat,
                        .tolerance = fit->tolerance,
                        .spacing = spacing,
                        .has_rays = survey->cloud->view_count > 0}};
  flatten_cloud(&d);
  if (!(d.core.high.x > d.core.low.x && d.core.high.y > d.core.low.y)) return 0;
  tp_ends_start(outline_of(&d), spacing, &d.ends);
  lay_raster(&d);
  const int claimed = d.scratch.failed ? 0 : finish_sheet(&d, pool, built);
  pool->failed |= d.scratch.failed;
  tp_pool_release(&d.scratch);
  return claimed;
}
