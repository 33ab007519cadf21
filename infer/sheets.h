// Finding the surfaces that a cloud implies.
#ifndef INFER_SHEETS_H_
#define INFER_SHEETS_H_

#include "infer/sheet_build.h"

typedef struct {
  tp_built_sheet *all;  // those with a point within reach, from the densest to the sparsest
  int count;
} tp_sheets;

// The result lies in `pool`. A cloud with more than TP_MAX_SHEETS surfaces is rejected.
tp_status tp_sheets_find(const tp_cloud *cloud, const tp_world_settings *settings, tp_pool *pool,
                         tp_sheets *sheets, tp_error *error);

#endif
