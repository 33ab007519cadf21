// The table of `thread batch`: goals, each of which may have a start, a scene and a seed.
#ifndef CLI_PROBLEM_TABLE_H_
#define CLI_PROBLEM_TABLE_H_

#include "cli/options.h"
#include "infer/tasks/target_table.h"
#include "threadplan/threadplan.h"

enum { CLI_MAX_PROBLEMS = 100000 };

typedef struct {
  float start[CLI_MAX_NUMBERS];
  uint64_t seed;
  int scene;  // its place in the table's list, or -1
} cli_problem_row;

// The caller sets the first two, and frees it either way.
typedef struct {
  tp_robot_facts robot;
  cli_problem_row usual;  // for whatever a row leaves out
  int count, scene_count;
  tp_target *goals;       // [count]
  cli_problem_row *rows;  // [count]
  char **scenes;          // [scene_count], each a different file
} cli_problem_table;

tp_status cli_read_problems(const char *path, cli_problem_table *table, tp_error *error);
void cli_problem_table_free(cli_problem_table *table);

#endif
