#include "cli/report.h"
#include "cli/task_input.h"

typedef struct {
  const char *output;
  cli_start_input start;
  cli_planning planning;
  cli_scene_input seen;
  cli_task_input task;
  tp_motion motion;
} job;

static tp_status make_plan(cli_call *call, job *work, tp_error *error) {
  float start[CLI_MAX_NUMBERS];
  int tasks = 0;
  TP_TRY(cli_count_tasks(call, &work->seen, &work->task, &tasks, error));
  if (tasks == 0)
    return CLI_MISUSE(call, error,
                      "--goal is required, or --goal-joints, --goals, --follow or --task");
  TP_TRY(cli_open(call, &work->planning, error));
  tp_context *context = work->planning.context;
  TP_TRY(cli_take_start(call, &work->start, context, start, error));
  TP_TRY(cli_load_scene(call, &work->seen, context, error));
  TP_TRY(cli_take_task(call, &work->seen, context, &work->task, error));
  tp_task_request request = work->task.request;
  request.start = start;
  TP_TRY(tp_plan_task(context, &request, &work->motion, error));
  TP_TRY(tp_save_motion(context, &work->motion, work->output, error));
  cli_report_message(call, "Wrote %s", work->output);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      CLI_CLOUD_ARGUMENT(&work.seen),
      CLI_GOAL_OPTIONS(&work.seen),
      CLI_TASK_OPTIONS(&work.task, &work.planning),
      {"--output", "PLAN.h5", "the plan to write; a name in .csv or .yaml exports it",
       .output = &work.output, .replaces = tp_is_plan_file, .required = true},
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
  const tp_status status = make_plan(call, &work, error);
  tp_motion_free(&work.motion);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_plan = {
    .name = "plan",
    .usage = "CLOUD... (--goal X,Y,Z|hole:N | --follow PATH.csv | --task TASK.yaml) -o PLAN.h5",
    .summary = "Plan a checked, timed motion to a goal, from a cloud, a mesh or images",
    .example = "thread plan scan.ply --goal 0.9,0.1,0.35 -o plan.h5",
    .run = run,
};
