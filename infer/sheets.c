#include "infer/sheets.h"

static const float kFinestCell = 0.03F;
static const float kSurround = 1.25F;  // in reaches: a wall's farther parts may hold a rim
static const float kSameWay = 0.5F;    // the cosine within which another cell may share a face
static const float kEchoRange = 0.05F;
static const float kEchoSpacing = 3;
static const float kGrazing = 0.03F;  // radians
static const float kFloorRange = 0.02F;

enum { CELL_SIZES = 5 };  // each twice the last

typedef struct {
  tp_survey survey;
  tp_sheets *sheets;
  int face_count;  // those out of reach included
  int unclaimed;
  tp_pool *pool;
} finder;

// Adds at most `most` unclaimed points, evenly from the listed cells or, with no list, from all the
// cells that may share the patch's face.
static void add_samples(const tp_survey *survey, const int *cells, int cell_count, tp_vec3 normal,
                        int most, tp_fit_samples *samples) {
  const int wanted = samples->count + most;
  const int picks = cell_count < most ? cell_count : most;
  for (int k = 0; k < TP_CELL_SAMPLES; ++k) {
    for (int i = 0; i < picks && samples->count < wanted; ++i) {
      const int at = (int)((long long)i * cell_count / picks);
      const tp_cell *cell = &survey->patches.cells[cells ? cells[at] : at];
      if (k >= cell->sample_count || survey->cell_of[cell->samples[k]] == TP_NO_CELL) continue;
      if (fabsf(tp_dot(cell->normal, normal)) < kSameWay) continue;
      samples->points[samples->count++] = survey->cloud->points[cell->samples[k]];
    }
  }
}

// Whether the samples are just the outliers of the floor, or of a much denser sheet.
static bool is_echo(const finder *f, const tp_fit_samples *samples, float spacing) {
  int echoes = 0;
  for (int i = 0; i < samples->own; ++i) {
    bool echo = samples->points[i].z < f->survey.settings->floor + kFloorRange;
    for (int k = 0; k < f->sheets->count && !echo; ++k) {
      const tp_built_sheet *built = &f->sheets->all[k];
      echo = spacing > kEchoSpacing * built->spacing &&
             tp_sheet_distance(&built->sheet, samples->points[i]) < kEchoRange;
    }
    echoes += echo;
  }
  return echoes * 4 > samples->own * 3;
}

// No sensor sees a surface edge on: that is the plane of a laser's sweep, or a depth image's
// fringe.
static bool is_edge_on(const tp_cloud *cloud, const tp_face_fit *fit) {
  for (int i = 0; i < cloud->view_count; ++i) {
    const tp_vec3 eye = tp_face_flatten(&fit->face, cloud->views[i].origin);
    if (fabsf(eye.z) > kGrazing * hypotf(eye.x, eye.y) + fit->tolerance) return false;
  }
  return cloud->view_count > 0;
}

// Sets `claimed` if the patch yields a sheet.
static tp_status try_patch(finder *f, const tp_flat_patch *patch, bool *claimed, tp_error *error) {
  const tp_survey *survey = &f->survey;
  tp_fit_samples samples = {.doubtful = survey->patches.cell_size > kFinestCell};
  add_samples(survey, patch->cells, patch->cell_count, patch->normal, TP_FIT_SAMPLES / 2, &samples);
  samples.own = samples.count;
  if (samples.own == 0 || is_echo(f, &samples, patch->spacing)) return TP_OK;
  add_samples(survey, NULL, survey->patches.cell_count, patch->normal, TP_FIT_SAMPLES / 2,
              &samples);
  tp_face_fit fit;
  if (!tp_face_fit_samples(&samples, survey->cloud, survey->settings->viewpoint, &fit))
    return TP_OK;

  if (is_edge_on(survey->cloud, &fit)) return TP_OK;

  tp_built_sheet built;
  const int count = tp_sheet_build(survey, &fit, patch->spacing, f->pool, &built);
  TP_TRY(tp_pool_status(f->pool, error));
  if (count == 0) return TP_OK;
  *claimed = true;
  f->unclaimed -= count;
  if (++f->face_count > TP_MAX_SHEETS) {
    return TP_REJECT(error,
                     "the cloud shows more than %d separate surfaces round the robot; crop it to "
                     "the work area",
                     TP_MAX_SHEETS);
  }
  if (built.in_reach) f->sheets->all[f->sheets->count++] = built;
  return TP_OK;
}

// Tries every patch of the unclaimed points once. Sets `claimed` if any yields a sheet.
static tp_status try_patches(finder *f, float cell_size, bool *claimed, tp_error *error) {
  tp_survey *survey = &f->survey;
  tp_pool pool = {0};
  survey->patches = tp_patches_find(survey->cloud, cell_size, survey->cell_of, &pool);
  tp_status status = tp_pool_status(&pool, error);
  for (int i = 0; i < survey->patches.patch_count && status == TP_OK; ++i) {
    status = try_patch(f, &survey->patches.patches[i], claimed, error);
  }
  tp_pool_release(&pool);
  return status;
}

static tp_status find_all(finder *f, tp_error *error) {
  const tp_survey *survey = &f->survey;
  const float surround = kSurround * survey->settings->reach;
  const int count = survey->cloud->count;
  int unclaimed = 0;
  for (int i = 0; i < count; ++i) {
    const tp_vec3 point = survey->cloud->points[i];
    const bool usable =
        tp_dot(point, point) <= surround * surround && !tp_world_on_floor(survey->settings, point);
    survey->cell_of[i] = usable ? 0 : TP_NO_CELL;
    unclaimed += usable;
  }
  f->unclaimed = unclaimed;
  for (int size = 0; size < CELL_SIZES && f->unclaimed >= TP_FEWEST_FACE_POINTS;) {
    bool claimed = false;
    TP_TRY(try_patches(f, ldexpf(kFinestCell, size), &claimed, error));

    size += !claimed;
  }
  return TP_OK;
}

tp_status tp_sheets_find(const tp_cloud *cloud, const tp_world_settings *settings, tp_pool *pool,
                         tp_sheets *sheets, tp_error *error) {
  *sheets = (tp_sheets){.all = tp_pool_take(pool, TP_MAX_SHEETS, sizeof *sheets->all)};
  tp_pool scratch = {0};
  finder f = {.survey = {.cloud = cloud,
                         .settings = settings,
                         .cell_of = tp_pool_take(&scratch, cloud->count, sizeof(int)),
                         .flat = tp_pool_take(&scratch, cloud->count, sizeof(tp_vec3)),
                         .next = tp_pool_take(&scratch, cloud->count, sizeof(int))},
              .sheets = sheets,
              .pool = pool};
  const tp_status status =
      pool->failed || scratch.failed ? TP_NO_MEMORY(error) : find_all(&f, error);
  tp_pool_release(&scratch);
  return status;
}
