#include "cli/training.h"

#include <string.h>

#include "cli/operator.h"
#include "cli/progress.h"
#include "cli/report.h"

static void show_progress(int done, int total, const tp_advance *advance) {
  if (advance->news[0]) cli_note("%s", advance->news);
  cli_show_progress("training", done, total, advance->note[0] ? advance->note : NULL);
}

tp_status cli_train(const tp_job *job, tp_training training, tp_error *error) {
  training.stop = cli_catch((const int[]){SIGINT, SIGTERM, SIGUSR1, 0});
  training.progress = show_progress;
  return tp_train(job, &training, error);
}

tp_status cli_choose_device(cli_call *call, tp_device_job job, tp_error *error) {
  char why_cpu[TP_HINT_SIZE];
  TP_TRY(tp_choose_device(&job, &call->device, call->threads, why_cpu, error));
  if (why_cpu[0]) cli_report_text(call, "why_cpu", why_cpu);
  (void)fflush(stdout);
  return TP_OK;
}

tp_status cli_hidden_widths(const cli_call *call, const cli_numbers *widths, tp_policy_shape *shape,
                            tp_error *error) {
  if (widths->count > 0) memset(shape->hidden, 0, sizeof shape->hidden);
  for (int i = 0; i < widths->count; i++) {
    const float width = widths->values[i];
    if (width < 1 || width > TP_MAX_HIDDEN_WIDTH || width != floorf(width)) {
      return CLI_MISUSE(call, error, "--hidden takes whole numbers from 1 to %d, not %g",
                        TP_MAX_HIDDEN_WIDTH, width);
    }
    shape->hidden[i] = (int)width;
  }
  return TP_OK;
}

void cli_report_policy(cli_call *call, const tp_policy *policy) {
  const tp_policy_shape *shape = &policy->shape;
  double hidden[TP_MAX_HIDDEN_LAYERS];
  for (int i = 0; i < TP_MAX_HIDDEN_LAYERS; i++) hidden[i] = shape->hidden[i];
  cli_report_text(call, "policy", tp_policy_kind_name(policy->kind));
  if (policy->robot.name[0]) cli_report_text(call, "robot", policy->robot.name);
  cli_report_count(call, "observations", shape->observations);
  cli_report_count(call, "actions", shape->actions);
  cli_report_doubles(call, "hidden", hidden, tp_hidden_layers(shape->hidden), "%g");
  cli_report_count(call, "parameters", tp_network_weight_count(policy->network));
  for (int i = 0; i < policy->fact_count; i++) {
    const tp_fact *fact = &policy->facts[i];
    cli_report_number(call, fact->name, fact->value,
                      fact->value == round(fact->value) ? "%.0f" : "%.4g");
  }
}
