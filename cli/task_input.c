#include "cli/task_input.h"

#include <string.h>

#include "core/math/vec3.h"
#include "infer/tasks/target_table.h"

tp_status cli_count_tasks(const cli_call *call, const cli_scene_input *seen,
                          const cli_task_input *task, int *count, tp_error *error) {
  *count = cli_has_goal(seen) + (task->joints.count > 0) + !!task->goals + !!task->follow +
           !!task->request.file;
  if (*count > 1)
    return CLI_MISUSE(call, error,
                      "give only one of --goal, --goal-joints, --goals, --follow and --task");
  if (seen->direction.count && (task->joints.count || task->request.file))
    return CLI_MISUSE(call, error, "--direction does not go with --goal-joints or --task");
  return TP_OK;
}

static tp_status take_axes(const cli_call *call, const cli_scene_input *seen, cli_task_input *task,
                           tp_error *error) {
  tp_task_step *step = &task->step;
  memcpy(&step->direction, seen->direction.values, sizeof step->direction);
  memcpy(&step->x_axis, task->x_axis.values, sizeof step->x_axis);
  if (task->x_axis.count && tp_norm(step->x_axis) <= 1e-6F)
    return CLI_MISUSE(call, error, "--x-axis points nowhere");
  if (!task->orientation.count) return TP_OK;
  if (seen->direction.count || task->x_axis.count)
    return CLI_MISUSE(call, error,
                      "--orientation gives both axes, so leave out --direction and --x-axis");
  const tp_status status =
      tp_orient(task->orientation.values, &step->direction, &step->x_axis, error);
  if (status != TP_OK) tp_error_prefix(error, "--orientation");
  return status;
}

tp_status cli_take_task(cli_call *call, const cli_scene_input *seen, tp_context *context,
                        cli_task_input *task, tp_error *error) {
  tp_task_step *step = &task->step;
  task->request.seed = call->seed;
  TP_TRY(cli_find_goal(call, seen, context, &task->point, error));
  if (task->request.file) return TP_OK;
  TP_TRY(take_axes(call, seen, task, error));
  TP_TRY(cli_take_joints(call, "--goal-joints", &task->joints, tp_robot_of(context), task->config,
                         error));
  memcpy(&step->tool, task->tool.values, sizeof step->tool);
  step->action = task->follow ? TP_TASK_FOLLOW : TP_TASK_REACH;
  step->file = task->follow ? task->follow : task->goals;
  step->points = cli_has_goal(seen) ? &task->point : NULL;
  step->joints = task->joints.count ? task->config : NULL;
  step->count = 1;
  task->request.steps = step;
  task->request.step_count = 1;
  return TP_OK;
}

tp_status cli_take_start(const cli_call *call, const cli_start_input *given, tp_context *context,
                         float *start, tp_error *error) {
  const tp_robot_facts robot = tp_robot_of(context);
  tp_motion before = {0};
  if (given->after && (given->joints.count || given->soft.count))
    return CLI_MISUSE(call, error, "--after gives the start, so leave out --joints and --soft");
  if (given->after) TP_TRY(tp_read_motion(context, given->after, &before, error));
  memcpy(start,
         given->after ? before.configs + (size_t)(before.frame_count - 1) * robot.dof : robot.home,
         sizeof *start * robot.dof);
  tp_motion_free(&before);
  TP_TRY(cli_take_joints(call, "--joints", &given->joints, robot, start, error));
  return cli_take_config(call, "--soft", &given->soft, 3 * robot.segment_count,
                         start + robot.joint_count, error);
}
