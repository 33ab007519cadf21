// The flags that say what the arm is to do, beyond a plain goal, and where it starts.
#ifndef CLI_TASK_INPUT_H_
#define CLI_TASK_INPUT_H_

#include "cli/scene_input.h"
#include "threadplan/task.h"

// Starts zeroed, and must not move once it has given a request.
typedef struct {
  const char *goals, *follow;
  cli_numbers joints, orientation, x_axis, tool;
  tp_vec3 point;
  float config[TP_MAX_JOINTS];
  tp_task_step step;
  tp_task_request request;
} cli_task_input;

typedef struct {
  const char *after;
  cli_numbers joints, soft;
} cli_start_input;

// Rows for a table of options that has CLI_GOAL_OPTIONS too.
// clang-format off
#define CLI_POSED "--goal --goal-text --goals --follow"
#define CLI_TASK_OPTIONS(task, planning) CLI_GROUP(CLI_GOAL_GROUP, \
  {"--goal-joints", "Q1,Q2,...", "or end at these joints, with a straight soft arm", .numbers = &(task)->joints}, \
  {"--goals", "GOALS.csv", "or reach any one of this table's rows: x, y, z and optionally dx, dy, dz", .input = &(task)->goals}, \
  {"--follow", "PATH.csv", "or go to such a table's first row, and trace the rest with the tip", .input = &(task)->follow}, \
  {"--task", "TASK.yaml", "or take this file's steps: reach, follow, dwell, retrace and home", .input = &(task)->request.file}), \
  CLI_GROUP(CLI_DETAIL_GROUP, \
  {"--x-axis", "X,Y,Z", "with a direction: the way that the tip's x axis points, which fixes its roll", .numbers = &(task)->x_axis, .low = 3, .high = 3, .needs = CLI_POSED}, \
  {"--orientation", "QX,QY,QZ,QW", "the tip's orientation, in place of a direction and an x axis", .numbers = &(task)->orientation, .low = 4, .high = 4, .needs = CLI_POSED}, \
  CLI_TOLERANCE_OPTIONS(task), \
  {"--speed", "M/S", "the tip's speed along the path (default: 0.02)", .number = &(task)->step.speed, .low = 0.0001, .high = 10000, .needs = "--follow"}, \
  {"--max-gap", "M", "the widest gap that the path's rows may have (default: ten usual gaps, and at least 0.05)", .number = &(task)->step.max_gap, .low = 0.0001, .high = 20, .needs = "--follow"}, \
  CLI_JERK_OPTION(planning))
#define CLI_TOLERANCE_OPTIONS(task) \
  {"--tool", "X,Y,Z", "the point of the tip's frame that goes to the goal or along the path (default: 0,0,0)", .numbers = &(task)->tool, .low = 3, .high = 3, .needs = CLI_POSED}, \
  {"--tolerance", "M", "how far that point may miss, in metres (default: 0.002, or along a path 0.0005)", .number = &(task)->step.tolerance, .low = 0.0001, .high = 0.25, .needs = CLI_POSED}, \
  {"--angle-tolerance", "RAD", "how far the tip's axes may miss (default: 0.035)", .number = &(task)->step.angle_tolerance, .low = 0.001, .high = 3.1416, .needs = CLI_POSED}
#define CLI_JERK_OPTION(planning) \
  {"--max-jerk", "J", "the most that a joint's jerk may be, in rad/s^3 (default: no bound)", .number = &(planning)->settings.max_jerk, .low = 0.5, .high = 1e6}
#define CLI_START_OPTIONS(start) CLI_GROUP(CLI_START_GROUP, \
  {"--joints", "Q1,Q2,...", "the start's joints, in radians (default: home)", .numbers = &(start)->joints}, \
  {"--soft", "KX,KY,STRAIN,...", "the start's soft shape (default: straight)", .numbers = &(start)->soft}, \
  {"--after", "PLAN.h5", "start where this plan ends", .input = &(start)->after})
// clang-format on

// Fails if the flags give more than one thing to do.
tp_status cli_count_tasks(const cli_call *call, const cli_scene_input *seen,
                          const cli_task_input *task, int *count, tp_error *error);
// Completes the task's request, but for its start. It follows cli_load_scene.
tp_status cli_take_task(cli_call *call, const cli_scene_input *seen, tp_context *context,
                        cli_task_input *task, tp_error *error);
// Writes the start [dof]. The plan of --after becomes the context's latest.
tp_status cli_take_start(const cli_call *call, const cli_start_input *given, tp_context *context,
                         float *start, tp_error *error);

#endif
