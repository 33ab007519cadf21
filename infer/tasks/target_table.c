#include "infer/tasks/target_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/math/rotation.h"
#include "core/sensor/cloud_reader.h"
#include "core/util/text.h"

enum { MAX_TITLES = 32, POINT = 0, DIRECTION = 3, QUATERNION = 6, ROLES = 10 };

// What a column of each role after the point's may be called, without its spaces and marks.
static const char *const kNames[ROLES] = {[DIRECTION] = "dx dirx directionx i",
                                          "dy diry directiony j",
                                          "dz dirz directionz k",
                                          "qx quatx orientationx poseorientationx",
                                          "qy quaty orientationy poseorientationy",
                                          "qz quatz orientationz poseorientationz",
                                          "qw quatw orientationw poseorientationw"};
// To pass over one of these would be to trace another path than was meant.
static const char kUnread[] =
    "nx ny nz normalx normaly normalz rx ry rz ux uy uz vx vy vz tx ty tz ax ay az roll pitch yaw "
    "speed feed";

typedef struct {
  tp_csv csv;
  int columns[ROLES];  // -1 for a role that has none
  int width;           // of the header, or of the first row
  double unit;         // m
  int room;            // for so many targets
  const tp_other_columns *others;
} table;

tp_status tp_orient(const float *quaternion, tp_vec3 *direction, tp_vec3 *x_axis, tp_error *error) {
  const float *q = quaternion;
  const tp_frame frame = tp_frame_of_quaternion((tp_vec3){0}, (float[]){q[3], q[0], q[1], q[2]});
  *direction = frame.z;
  *x_axis = frame.x;
  if (fabsf(tp_norm(frame.z) - 1) <= 0.02F) return TP_OK;
  return TP_REJECT(error, "the quaternion (%g, %g, %g, %g) is not of unit length", q[0], q[1], q[2],
                   q[3]);
}

// Takes the next row that is no comment. One that no separator divides is divided at its spaces,
// as NumPy writes it.
static tp_status next_row(tp_csv *csv, tp_error *error) {
  TP_TRY(tp_csv_next(csv, error));
  if (csv->count != 1) return TP_OK;
  char *rest = NULL, *word = strtok_r(csv->cells[0], " ", &rest);
  for (csv->count = 0; word && csv->count < TP_CSV_MAX_COLUMNS; word = strtok_r(NULL, " ", &rest)) {
    if (csv->count > 0 || strcmp(word, "#") != 0) csv->cells[csv->count++] = word;
    if (csv->count == 0 && *rest) *--rest = '#';  // a comment's mark joins its first word
  }
  csv->count += csv->count == 0;
  csv->width = csv->count;
  return TP_OK;
}

static int numbers_in(const tp_csv *csv) {
  int count = 0;
  for (int i = 0; i < csv->count; i++)
    count += *csv->cells[i] && tp_csv_number(csv, i, &(double){0});
  return count;
}

const char *tp_plain_column_name(const char *cell, char name[TP_COLUMN_NAME_SIZE]) {
  int length = 0;
  for (; *cell && !strchr("([", *cell) && length < TP_COLUMN_NAME_SIZE - 1; cell++) {
    if (isalnum((unsigned char)*cell)) name[length++] = (char)tolower((unsigned char)*cell);
  }
  name[length] = 0;
  return name;
}

static int filled_roles(const table *read, int first, int count) {
  int filled = 0;
  for (int role = first; role < first + count; role++) filled += read->columns[role] >= 0;
  return filled;
}

static tp_status name_axes(table *read, tp_error *error) {
  const tp_csv *csv = &read->csv;
  for (int i = 0; i < csv->count; i++) {
    char name[TP_COLUMN_NAME_SIZE];
    if (i == read->columns[0] || i == read->columns[1] || i == read->columns[2]) continue;
    if (tp_word_index(kUnread, tp_plain_column_name(csv->cells[i], name)) >= 0)
      return TP_REJECT(error,
                       "the column '%.32s' is not read; give the way that the tip points as dx, dy "
                       "and dz, its whole pose as qx, qy, qz and qw, and a speed by --speed",
                       csv->cells[i]);
    for (int role = DIRECTION; role < ROLES; role++) {
      if (tp_word_index(kNames[role], name) >= 0) read->columns[role] = i;
    }
  }
  int pointing = filled_roles(read, DIRECTION, 3);
  const int turning = filled_roles(read, QUATERNION, 4);
  if (pointing == 1 && read->columns[DIRECTION] == 0) {  // an i that numbers the rows
    read->columns[DIRECTION] = -1;
    pointing = 0;
  }
  if (pointing % 3 == 0 && turning % 4 == 0 && !(pointing && turning)) return TP_OK;
  return TP_REJECT(error, "beside x, y and z, name either dx, dy and dz, or qx, qy, qz and qw");
}

static tp_status take_header(table *read, tp_error *error) {
  const tp_csv *csv = &read->csv;
  tp_cloud_facts facts = {0};
  tp_cloud_reader reader = {csv->path, .request = &(tp_cloud_request){0}, .facts = &facts, error};
  if (tp_cloud_choose_columns(&reader, (const char *const *)csv->cells, csv->count,
                              read->columns) != TP_OK)
    return TP_REJECT(error, "the header must name one x, y and z, all in one unit");
  read->width = csv->width;
  if (facts.unit > 0) read->unit = facts.unit;
  TP_TRY(name_axes(read, error));
  return read->others ? read->others->header(read->others->self, csv, error) : TP_OK;
}

static tp_status count_columns(table *read, tp_error *error) {
  const int count = read->width = read->csv.count;
  if (count != 3 && count != 6 && count != 7)
    return TP_REJECT(error,
                     "it has %d values, and with no header a row is x,y,z or x,y,z,dx,dy,dz or "
                     "x,y,z,qx,qy,qz,qw",
                     count);
  for (int i = 0; i < count; i++) read->columns[i >= 3 && count == 7 ? i + 3 : i] = i;
  return TP_OK;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, are values.
static bool is_comment(const tp_csv *csv) {
  const char *first = csv->cells[0];
  return *first == '#' && strcmp(first, "#N/A") != 0 &&
         (strchr(first, ' ') || !strpbrk(first, "!?"));
}

// Takes the row after the header, and if that gives the units the one after it.
static tp_status pass_units(table *read, tp_error *error) {
  tp_csv *csv = &read->csv;
  TP_TRY(next_row(csv, error));
  double units[3] = {0};
  for (int axis = 0; axis < 3 && numbers_in(csv) == 0 && read->columns[axis] < csv->count; axis++)
    units[axis] = tp_column_unit(csv->cells[read->columns[axis]]);
  if (units[0] == 0 || units[1] != units[0] || units[2] != units[0] ||
      strpbrk(csv->cells[read->columns[0]], "0123456789"))
    return TP_OK;
  read->unit = units[0];
  return next_row(csv, error);
}

// Passes over titles, and stops on the first row of values.
static tp_status find_rows(table *read, tp_error *error) {
  tp_csv *csv = &read->csv;
  for (int titles = 0; titles < MAX_TITLES; titles++) {
    csv->separator = 0;
    TP_TRY(next_row(csv, error));
    if (csv->count == 0) break;
    const char *const *names = (const char *const *)csv->cells;
    if (tp_columns_name_axes(names, csv->count)) {
      TP_TRY(take_header(read, error));
      return pass_units(read, error);
    }
    if (!is_comment(csv) && numbers_in(csv) > 1 && 2 * numbers_in(csv) > csv->count)
      return count_columns(read, error);
  }
  csv->line = 0;
  return TP_REJECT(error, "no row starts with three numbers or names x, y and z");
}

static tp_status take_values(const table *read, float values[ROLES], tp_error *error) {
  const tp_csv *csv = &read->csv;
  if (csv->count > read->width)
    return TP_REJECT(error, "it has %d values, where the table has %d columns", csv->count,
                     read->width);
  for (int role = 0; role < ROLES; role++) {
    const int column = read->columns[role];
    double value = 0;
    if (column >= 0 && (!tp_csv_number(csv, column, &value) || isnan(value))) {
      if (column >= csv->count || !*csv->cells[column])
        return TP_REJECT(error, "column %d has no value", column + 1);
      return TP_REJECT(error, "'%.32s' is not a finite number", csv->cells[column]);
    }
    values[role] = (float)(role < DIRECTION ? value * read->unit : value);
  }
  return TP_OK;
}

static tp_status take_target(const table *read, tp_target *target, tp_error *error) {
  float v[ROLES];
  TP_TRY(take_values(read, v, error));
  if (read->others) TP_TRY(read->others->row(read->others->self, &read->csv, error));
  *target = (tp_target){{v[0], v[1], v[2]}, {v[3], v[4], v[5]}, .row = read->csv.line};
  if (read->columns[QUATERNION] >= 0)
    return tp_orient(v + QUATERNION, &target->direction, &target->x_axis, error);
  if (read->columns[DIRECTION] < 0 || tp_norm(target->direction) > 1e-6F) return TP_OK;
  return TP_REJECT(error, "its direction points nowhere");
}

static tp_status read_rows(table *read, int most, tp_target **targets, int *count,
                           tp_error *error) {
  TP_TRY(find_rows(read, error));
  while (read->csv.count > 0) {
    if (*count == most) return TP_REJECT(error, "the table may have at most %d rows", most);
    if (*count == read->room) {
      read->room = 2 * read->room + 64;
      tp_target *grown = realloc(*targets, sizeof *grown * read->room);
      if (!grown) return TP_NO_MEMORY(error);
      *targets = grown;
    }
    if (!is_comment(&read->csv)) TP_TRY(take_target(read, *targets + (*count)++, error));
    TP_TRY(next_row(&read->csv, error));
  }
  return *count > 0 ? TP_OK : TP_REJECT(error, "no row follows the header");
}

tp_status tp_read_targets(const char *path, int most, const tp_other_columns *others,
                          tp_target **targets, int *count, tp_error *error) {
  table read = {.unit = 1, .others = others};
  memset(read.columns, -1, sizeof read.columns);
  *targets = NULL;
  *count = 0;
  tp_status status = tp_csv_open(path, &read.csv, error);
  if (status == TP_OK) {
    status = read_rows(&read, most, targets, count, error);
    if (status != TP_OK)
      tp_error_prefix(error, read.csv.line ? "%s: row %d" : "%s", path, read.csv.line);
  }
  tp_csv_close(&read.csv);
  return status;
}
