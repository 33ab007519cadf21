#include "cli/planning.h"

#include <math.h>
#include <string.h>

#include "api/context.h"
#include "cli/report.h"

cli_planning cli_planning_defaults(const char *method) {
  cli_planning planning = {.settings = tp_default_settings()};
  planning.settings.margin = NAN;
  planning.settings.method = method;
  return planning;
}

tp_status cli_settle(cli_call *call, cli_planning *planning, tp_error *error) {
  tp_settings *settings = &planning->settings;
  if (planning->keep_out.count % 6 || planning->declared_free.count % 6)
    return TP_REJECT(error, "%s takes six numbers for each box",
                     planning->keep_out.count % 6 ? "--keep-out" : "--free");
  settings->keep_out = (const tp_vec3 *)planning->keep_out.values;
  settings->keep_out_count = planning->keep_out.count / 6;
  settings->free_boxes = (const tp_vec3 *)planning->declared_free.values;
  settings->free_box_count = planning->declared_free.count / 6;
  settings->constant_residual = cli_given(&planning->constant_residual);
  settings->exact_margin = !isnan(settings->margin);
  if (!settings->exact_margin) settings->margin = tp_default_settings().margin;
  if (!settings->device) settings->device = call->device_name;
  settings->fp32 = call->device.fp32;
  settings->threads = call->threads;
  settings->seed = call->seed;
  settings->force = call->force;
  settings->listener = cli_listener(call);
  return TP_OK;
}

tp_status cli_open(cli_call *call, cli_planning *planning, tp_error *error) {
  TP_TRY(cli_settle(call, planning, error));
  TP_TRY(api_open_for(&planning->settings, 1, &planning->context, error));
  if (planning->settings.family) cli_report_text(call, "family", planning->settings.family);
  return TP_OK;
}

tp_status cli_take_config(const cli_call *call, const char *flag, const cli_numbers *given,
                          int count, float *values, tp_error *error) {
  if (given->count && given->count != count)
    return CLI_MISUSE(call, error, "%s has %d values, and this robot needs %d", flag, given->count,
                      count);
  memcpy(values, given->values, (size_t)given->count * sizeof *values);
  return TP_OK;
}

tp_status cli_take_joints(const cli_call *call, const char *flag, const cli_numbers *given,
                          tp_robot_facts robot, float *joints, tp_error *error) {
  TP_TRY(cli_take_config(call, flag, given, robot.joint_count, joints, error));
  for (int j = 0; j < given->count && call->degrees; j++) {
    if (!robot.slides[j]) joints[j] = (float)(given->exact[j] * M_PI / 180);
  }
  return TP_OK;
}
