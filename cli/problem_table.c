#include "cli/problem_table.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/text.h"

#define DIGITS "0123456789"

// Columns are numbered from 1 here, and 0 is none.
typedef struct {
  cli_problem_table *table;
  int scene, seed, starts[CLI_MAX_NUMBERS];
  double units[CLI_MAX_NUMBERS];  // of each start's column
  int start_count;
  int rows, room;
} reader;

static tp_status claim(int *role, const tp_csv *csv, int column, tp_error *error) {
  if (*role) return TP_REJECT(error, "the column '%.32s' comes twice", csv->cells[column]);
  *role = column + 1;
  return TP_OK;
}

static tp_status name_column(reader *read, const tp_csv *csv, int column, tp_error *error) {
  const tp_robot_facts *robot = &read->table->robot;
  char name[TP_COLUMN_NAME_SIZE];
  const char *cell = csv->cells[column];
  const size_t letters = strcspn(tp_plain_column_name(cell, name), DIGITS);
  const long number = strtol(name + letters, NULL, 10);
  if (tp_word_index("scene cloud scan", name) >= 0) return claim(&read->scene, csv, column, error);
  if (strcmp(name, "seed") == 0) return claim(&read->seed, csv, column, error);
  const bool numbered = name[letters] != 0;
  name[letters] = 0;
  // To pass over one of these would be to plan from another start than was meant.
  const bool starts = strncmp(name, "start", strlen("start")) == 0;
  if (!starts && !(numbered && tp_word_index("q j joint", name) >= 0)) return TP_OK;
  if (!starts || number < 1 || number > robot->dof)
    return TP_REJECT(error,
                     "the column '%.32s' is not read; give the start's joints as start_1 to "
                     "start_%d",
                     cell, robot->joint_count);
  const bool in_degrees = strstr(cell, "deg") || strstr(cell, "DEG") || strstr(cell, "°");
  read->units[number - 1] = in_degrees ? M_PI / 180 : 1;
  read->start_count++;
  return claim(&read->starts[number - 1], csv, column, error);
}

static tp_status take_header(void *self, const tp_csv *csv, tp_error *error) {
  reader *read = self;
  const tp_robot_facts *robot = &read->table->robot;
  for (int column = 0; column < csv->count; column++) TP_TRY(name_column(read, csv, column, error));
  int named = 0;
  while (named < read->start_count && read->starts[named]) named++;
  if (named == read->start_count && (!named || named == robot->joint_count || named == robot->dof))
    return TP_OK;
  return TP_REJECT(error,
                   "there is no column start_%d; this robot's start has %d joints, or %d values "
                   "with its soft shape",
                   named + 1, robot->joint_count, robot->dof);
}

static const char *cell_at(const tp_csv *csv, int column) {
  return column > 0 && column <= csv->count ? csv->cells[column - 1] : "";
}

static tp_status take_start(const reader *read, const tp_csv *csv, float *start, tp_error *error) {
  bool given = false;
  for (int i = 0; i < read->start_count; i++) given |= *cell_at(csv, read->starts[i]) != 0;
  for (int i = 0; i < read->start_count && given; i++) {
    double value = 0;
    if (!tp_csv_number(csv, read->starts[i] - 1, &value) || isnan(value))
      return TP_REJECT(error, "start_%d is '%.32s', which is not a finite number", i + 1,
                       cell_at(csv, read->starts[i]));
    start[i] = (float)(value * read->units[i]);
  }
  return TP_OK;
}

static tp_status take_seed(const char *cell, uint64_t *seed, tp_error *error) {
  if (!*cell) return TP_OK;
  char *rest = NULL;
  errno = 0;
  *seed = strtoull(cell, &rest, 10);
  if (strcmp(rest, ".0") == 0) rest += 2;  // as pandas writes a column that has empty cells
  if (errno == 0 && strspn(cell, DIGITS) > 0 && !*rest) return TP_OK;
  return TP_REJECT(error, "the seed '%.32s' is not a whole number from 0 to 2^64 - 1", cell);
}

static tp_status take_scene(cli_problem_table *table, const char *beside, const char *cell,
                            int *scene, tp_error *error) {
  char path[TP_PATH_SIZE];
  if (!*cell) return TP_OK;
  TP_TRY(tp_path_beside(beside, cell, path, error));
  for (*scene = table->scene_count - 1; *scene >= 0; --*scene) {
    if (strcmp(table->scenes[*scene], path) == 0) return TP_OK;
  }
  *scene = table->scene_count++;
  table->scenes[*scene] = strdup(path);
  return table->scenes[*scene] ? TP_OK : TP_NO_MEMORY(error);
}

static tp_status take_row(void *self, const tp_csv *csv, tp_error *error) {
  reader *read = self;
  cli_problem_table *table = read->table;
  if (read->rows == read->room) {
    read->room = 2 * read->room + 64;
    cli_problem_row *rows = realloc(table->rows, sizeof *rows * read->room);
    if (rows) table->rows = rows;
    char **scenes = rows ? realloc((void *)table->scenes, sizeof *scenes * read->room) : NULL;
    if (!scenes) return TP_NO_MEMORY(error);
    table->scenes = scenes;
  }
  cli_problem_row *row = &table->rows[read->rows++];
  *row = table->usual;
  TP_TRY(take_start(read, csv, row->start, error));
  TP_TRY(take_seed(cell_at(csv, read->seed), &row->seed, error));
  return take_scene(table, csv->path, cell_at(csv, read->scene), &row->scene, error);
}

tp_status cli_read_problems(const char *path, cli_problem_table *table, tp_error *error) {
  const tp_other_columns others = {&(reader){.table = table}, take_header, take_row};
  return tp_read_targets(path, CLI_MAX_PROBLEMS, &others, &table->goals, &table->count, error);
}

void cli_problem_table_free(cli_problem_table *table) {
  for (int i = 0; i < table->scene_count; i++) free(table->scenes[i]);
  free((void *)table->scenes);
  free(table->rows);
  free(table->goals);
}
