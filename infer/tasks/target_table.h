// Tables of goals, and of a path's points.
#ifndef INFER_TASKS_TARGET_TABLE_H_
#define INFER_TASKS_TARGET_TABLE_H_

#include "core/io/csv.h"

// A goal, or a point of a path.
typedef struct {
  tp_vec3 point, direction, x_axis;  // see tp_goal
  float joints[TP_MAX_JOINTS];
  int row;  // of its file, or its place in its list, from 1
} tp_target;

// Reads a table's other columns: it is shown the header, if there is one, and then each target's
// row.
typedef struct {
  void *self;
  tp_status (*header)(void *self, const tp_csv *csv, tp_error *error);
  tp_status (*row)(void *self, const tp_csv *csv, tp_error *error);
} tp_other_columns;

enum { TP_COLUMN_NAME_SIZE = 32 };
// In lower case, without its spaces, its marks and any unit in brackets. Returns `name`.
const char *tp_plain_column_name(const char *cell, char name[TP_COLUMN_NAME_SIZE]);

// Reads x, y and z, and with them either dx, dy and dz or qx, qy, qz and qw: by a header's names,
// or with none in that order. The caller frees `*targets` [*count] either way. `others` may be
// NULL.
tp_status tp_read_targets(const char *path, int most, const tp_other_columns *others,
                          tp_target **targets, int *count, tp_error *error);
// Sets the tip's axes from a quaternion x, y, z, w, which must be of about unit length.
tp_status tp_orient(const float *quaternion, tp_vec3 *direction, tp_vec3 *x_axis, tp_error *error);

#endif
