// From a fitted face to a sheet, with its openings and their hidden rims.
#ifndef INFER_SHEET_BUILD_H_
#define INFER_SHEET_BUILD_H_

#include "infer/face_fit.h"
#include "infer/patches.h"
#include "infer/world.h"

// What the sheets of one cloud share. The arrays have an entry for each point.
typedef struct {
  const tp_cloud *cloud;
  const tp_world_settings *settings;
  tp_patches patches;
  int *cell_of;   // TP_NO_CELL once a sheet has claimed the point, or if none may
  tp_vec3 *flat;  // scratch
  int *next;      // scratch
} tp_survey;

// Everything lies in the pool that the sheet was built with.
typedef struct {
  tp_sheet sheet;
  const int *owners;  // like sheet.field: the number in `openings`, plus one
  const tp_opening *openings;
  int opening_count;
  const tp_vec3 *hidden;
  int hidden_count;
  float spacing;  // see tp_flat_patch
  bool in_reach;  // whether any of its points is
} tp_built_sheet;

// Claims the sheet's points, and returns how many. `built` is not to be used if the pool has failed
// or none was claimed.
int tp_sheet_build(const tp_survey *survey, const tp_face_fit *fit, float spacing, tp_pool *pool,
                   tp_built_sheet *built);

#endif
