#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "cli/problem_table.h"
#include "cli/report.h"
#include "cli/task_input.h"
#include "threadplan/many.h"

typedef struct {
  const char *folder;
  char results[TP_PATH_SIZE];
  cli_start_input start;
  cli_planning planning;
  cli_scene_input seen;
  cli_task_input task;
  cli_problem_table table;
  tp_pool memory;  // holds the rest
  tp_problem *problems;
  tp_answer *answers;
} job;

// An earlier batch's plans go first, so that none is taken for the answer to a row that is refused.
static tp_status clear_folder(cli_call *call, job *work, tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_folder_make(work->folder, error));
  if (!call->force && tp_folder_holds(work->folder, "results.csv [0-9]*.h5"))
    return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                   "%s holds results already; choose another folder, or add --force", work->folder);
  TP_TRY(tp_path_format(work->results, error, "%s/results.csv", work->folder));
  if (tp_same_file(work->results, work->task.goals))
    return TP_REJECT(error, "%s: the output would replace the table of goals", work->results);
  TP_TRY(tp_claim_open(work->results, NULL, call->force, &call->output, error));
  for (int i = 0; i < work->table.count; i++) {
    TP_TRY(tp_path_format(path, error, "%s/%d.h5", work->folder, i + 1));
    if (work->start.after && tp_same_file(path, work->start.after))
      return TP_REJECT(error, "%s: the output would replace the input given as --after", path);
    work->problems[i].output = tp_pool_copy(&work->memory, path, strlen(path) + 1, 1);
  }
  TP_TRY(tp_pool_status(&work->memory, error));
  for (const tp_problem *own = work->problems; own < work->problems + work->table.count; own++) {
    if (call->force && tp_is_plan_file(own->output) && remove(own->output) != 0)
      return tp_file_failure(own->output, "remove", errno, error);
  }
  return TP_OK;
}

static tp_status pose_problems(const cli_call *call, job *work, tp_error *error) {
  const cli_problem_table *table = &work->table;
  const size_t count = (size_t)table->count;
  tp_task_step *steps = tp_pool_take(&work->memory, count, sizeof *steps);
  tp_task_request *tasks = tp_pool_take(&work->memory, count, sizeof *tasks);
  tp_scene_options *scenes = tp_pool_take(&work->memory, table->scene_count, sizeof *scenes);
  work->problems = tp_pool_take(&work->memory, count, sizeof *work->problems);
  work->answers = tp_pool_take(&work->memory, count, sizeof *work->answers);
  TP_TRY(tp_pool_status(&work->memory, error));
  for (int i = 0; i < table->scene_count; i++) {
    scenes[i] = work->seen.options;
    scenes[i].paths = (const char *const *)&table->scenes[i];
    scenes[i].count = 1;
  }
  memcpy(&work->task.step.tool, work->task.tool.values, sizeof(tp_vec3));
  for (int i = 0; i < table->count; i++) {
    const cli_problem_row *row = &table->rows[i];
    const tp_target *goal = &table->goals[i];
    if (row->scene < 0 && !cli_has_files(&work->seen) && !work->planning.settings.empty_world)
      return CLI_MISUSE(call, error, "%s: row %d names no scene, and no CLOUD is given",
                        work->task.goals, goal->row);
    steps[i] = work->task.step;
    steps[i].count = 1;
    steps[i].points = &goal->point;
    steps[i].direction = goal->direction;
    steps[i].x_axis = goal->x_axis;
    tasks[i] = (tp_task_request){&steps[i], 1, .start = row->start, row->seed};
    work->problems[i] =
        (tp_problem){.task = &tasks[i], .files = row->scene < 0 ? NULL : &scenes[row->scene]};
  }
  return TP_OK;
}

static const char *status_of(const tp_answer *answer) {
  return answer->status == TP_OK ? "ok" : answer->error.reason;
}

static double duration_of(const job *work, const tp_motion *motion) {
  return (motion->frame_count - 1) * work->table.robot.control_period;
}

static tp_status write_results(const job *work, tp_error *error) {
  tp_output output;
  TP_TRY(tp_output_open(work->results, &output, error));
  fputs("goal,row,status,plan,clearance,confidence,duration,message\n", output.stream);
  for (int i = 0; i < work->table.count; i++) {
    const tp_answer *answer = &work->answers[i];
    const tp_motion *motion = &answer->motion;
    fprintf(output.stream, "%d,%d,%s,", i + 1, work->table.goals[i].row, status_of(answer));
    if (answer->status == TP_OK) {
      fprintf(output.stream, "%d.h5,%.5f,%.4f,%.3f,", i + 1, motion->clearance, motion->confidence,
              duration_of(work, motion));
    } else {
      fputs(",,,,", output.stream);
      tp_csv_put_text(output.stream, answer->error.message);
    }
    fputc('\n', output.stream);
  }
  return tp_output_commit(&output, error);
}

static void report_answer(cli_call *call, const job *work, int number, cJSON *rows) {
  const tp_answer *answer = &work->answers[number];
  const tp_motion *motion = &answer->motion;
  const int line = work->table.goals[number].row;
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddNumberToObject(row, "row", line);
  cJSON_AddStringToObject(row, "status", status_of(answer));
  if (answer->status != TP_OK) {
    cJSON_AddStringToObject(row, "message", answer->error.message);
    cli_report_line(call, "goal %d, in row %d: %s", number + 1, line, answer->error.message);
    return;
  }
  if (work->folder) cJSON_AddStringToObject(row, "plan", work->problems[number].output);
  cJSON_AddNumberToObject(row, "clearance", motion->clearance);
  cJSON_AddNumberToObject(row, "confidence", motion->confidence);
  cJSON_AddNumberToObject(row, "duration", duration_of(work, motion));
}

static tp_status report(cli_call *call, const job *work, double seconds, tp_error *error) {
  const int count = work->table.count;
  cJSON *rows = cli_report_rows(call, "answers");
  int planned = 0, bad = 0;
  for (int i = 0; i < count; i++) {
    report_answer(call, work, i, rows);
    planned += work->answers[i].status == TP_OK;
    bad += work->answers[i].status == TP_BAD_INPUT;
  }
  cli_report_count(call, "goals", count);
  cli_report_count(call, "planned", planned);
  cli_report_number(call, "plan_ms", 1000 * seconds, "%.1f");
  if (work->folder) TP_TRY(write_results(work, error));
  if (bad) return TP_REJECT(error, "%d of the %d goals have bad input", bad, count);
  if (planned < count)
    return TP_FAIL(error, TP_UNSAFE, "some_refused", "%d of the %d goals have no safe plan",
                   count - planned, count);
  cli_report_message(call, "Every goal has a plan%s%s", work->folder ? ", in " : "",
                     work->folder ? work->folder : "");
  return TP_OK;
}

static tp_status plan_all(cli_call *call, job *work, tp_error *error) {
  cli_problem_table *table = &work->table;
  TP_TRY(cli_open(call, &work->planning, error));
  tp_context *context = work->planning.context;
  table->robot = tp_robot_of(context);
  table->usual = (cli_problem_row){.seed = call->seed, .scene = -1};
  cli_report_text(call, "robot", table->robot.name);
  TP_TRY(cli_take_start(call, &work->start, context, table->usual.start, error));
  TP_TRY(cli_read_problems(work->task.goals, table, error));
  TP_TRY(cli_take_scene_flags(call, &work->seen, table->robot, error));
  TP_TRY(pose_problems(call, work, error));
  if (cli_has_files(&work->seen)) TP_TRY(tp_load_scene(context, &work->seen.options, error));
  if (work->folder) TP_TRY(clear_folder(call, work, error));
  const double began = omp_get_wtime();
  TP_TRY(tp_plan_many(context, work->problems, table->count, work->answers, error));
  const tp_status status = report(call, work, omp_get_wtime() - began, error);
  tp_answers_free(work->answers, table->count);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      {"CLOUD", .inputs = &work.seen.files},
      {"--goals", "GOALS.csv",
       "a goal in each row: x, y, z, and optionally dx, dy, dz, start_1, start_2..., scene and "
       "seed",
       .input = &work.task.goals, .required = true},
      {"--output", "FOLDER", "where to put 1.h5, 2.h5... and results.csv (default: write nothing)",
       .text = &work.folder},
      CLI_FORCE_OPTION(call),
      CLI_TOLERANCE_OPTIONS(&work.task),
      CLI_JERK_OPTION(&work.planning),
      CLI_START_OPTIONS(&work.start),
      CLI_PLANNED_RIG_OPTION(&work.planning),
      CLI_SCENE_OPTIONS(&work.seen, &work.planning),
      CLI_BOX_OPTIONS(&work.planning),
      CLI_TRACKING_OPTION(&work.planning),
      CLI_METHOD_OPTION(&work.planning),
      CLI_SAMPLING_OPTIONS(&work.planning),
      CLI_FLOOR_OPTION(&work.planning),
      CLI_SAFETY_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = plan_all(call, &work, error);
  tp_pool_release(&work.memory);
  cli_problem_table_free(&work.table);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_batch = {
    .name = "batch",
    .usage = "[CLOUD...] --goals GOALS.csv [-o FOLDER]",
    .summary = "Plan to each goal of a table, from its own start and in its own scene",
    .example = "thread batch scan.ply --goals goals.csv -o plans",
    .run = run,
};
