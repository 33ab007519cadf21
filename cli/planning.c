#include "cli/planning.h"

#include <string.h>

#include "cli/report.h"

tp_status cli_planning_load(cli_planning *planning, tp_error *error) {
  if (planning->method_name) {
    TP_TRY(tp_method_parse(planning->method_name, &planning->settings.method, error));
  }
  if (planning->constant_residual.count > 0) {
    const float *offset = planning->constant_residual.values;
    planning->settings.constant_residual = true;
    planning->settings.residual = tp_vec(offset[0], offset[1], offset[2]);
  }
  return tp_robot_load(planning->robot_name, &planning->robot, error);
}

tp_status cli_planning_open(const cli_call *call, cli_planning *planning, tp_error *error) {
  TP_TRY(cli_planning_load(planning, error));
  TP_TRY(tp_backend_open(call->device, call->threads, &planning->backend, error));
  TP_TRY(tp_agent_open(planning->backend, &planning->robot, &planning->settings, &planning->agent,
                       error));
  if (planning->agent.left_out.reason) {
    cli_note("the residual policy is left out: %s", planning->agent.left_out.message);
  }
  const tp_model *model = &planning->agent.model;
  if (model->weights && strcmp(planning->robot.name, model->robot.name) != 0) {
    cli_note("the model was trained for %s, so its samples may suit %s badly", model->robot.name,
             planning->robot.name);
  }
  return TP_OK;
}

void cli_planning_close(cli_planning *planning) {
  tp_agent_close(&planning->agent);
  tp_backend_close(planning->backend);
  tp_robot_free(&planning->robot);
}
