// Which gaps between a sheet's points are open, and which are only the spaces between samples.
#ifndef INFER_GAPS_H_
#define INFER_GAPS_H_

#include "infer/raster.h"

typedef struct {
  float x, y;  // in the face's frame
  float radius;
  bool proven;
} tp_open_gap;

typedef struct {
  tp_open_gap *open;
  int open_count;
  float bore_depth;  // of the deepest bore seen
  tp_vec3 *rims;     // a flattened point for each cell along the rims
  int rim_count;
  // By raster cell. `opening` is tp_sheet_place's near the open areas, and -infinity elsewhere.
  float *opening;
  int *owner;  // the number in `open`, plus one
} tp_gaps;

// The result lies in `pool`, and is not to be used if that has failed. Adds the rims' marks.
tp_gaps tp_gaps_find(const tp_raster *raster, float wall_thickness, tp_pool *pool);

#endif
