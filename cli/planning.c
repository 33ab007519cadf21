#include "cli/planning.h"

#include <string.h>

#include "cli/report.h"

tp_status cli_planning_load(cli_planning *planning, tp_error *error) {
  if (planning->method_name) {
    TP_TRY(tp_method_parse(planning->method_name, &planning->settings.method, error));
  }
  TP_TRY(tp_robot_load(planning->robot_name, &planning->robot, error));
  TP_TRY(tp_model_load(planning->model_path, &planning->model, error));
  if (strcmp(planning->robot.name, planning->model.robot.name) != 0) {
    cli_note(
        "the model was trained for %s, so its samples may suit %s badly; plans are checked all the "
        "same",
        planning->model.robot.name, planning->robot.name);
  }
  return TP_OK;
}

tp_status cli_planning_open(const cli_call *call, cli_planning *planning, tp_error *error) {
  TP_TRY(cli_planning_load(planning, error));
  TP_TRY(tp_backend_open(call->device, call->threads, &planning->backend, error));
  return tp_planner_open(planning->backend, &planning->robot, &planning->model, &planning->settings,
                         &planning->planner, error);
}

void cli_planning_close(cli_planning *planning) {
  tp_planner_close(planning->planner);
  tp_backend_close(planning->backend);
  tp_model_free(&planning->model);
  tp_robot_free(&planning->robot);
}
