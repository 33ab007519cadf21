#include "cli/routing.h"

#include <stdlib.h>

#include "cli/report.h"

void cli_report_rollouts(cli_call *call, const tp_rollouts *rollouts) {
  int dropped = 0, flattens = 0;
  for (const tp_turn *turn = rollouts->turns; turn < rollouts->turns + rollouts->count; turn++) {
    dropped += turn->label == TP_DROPPED;
    flattens += turn->label % TP_SKILLS == TP_FLATTEN;
  }
  cli_report_count(call, "decisions", rollouts->count);
  cli_report_count(call, "dropped", dropped);
  cli_report_count(call, "relabelled", flattens);
}

tp_status cli_describe_rollouts(cli_call *call, const char *path, tp_error *error) {
  tp_rollouts rollouts;
  const tp_status status = tp_rollouts_read(path, &rollouts, error);
  if (status == TP_OK) cli_report_text(call, "format", TP_ROLLOUTS_FORMAT);
  if (status == TP_OK) cli_report_rollouts(call, &rollouts);
  free(rollouts.turns);
  return status;
}

tp_status cli_describe_router(cli_call *call, const char *path, tp_error *error) {
  const tp_classifier_kind *kind =
      tp_is_classifier_file(&tp_segmenter_kind, path) ? &tp_segmenter_kind : &tp_vision_kind;
  tp_classifier classifier;
  const tp_status status = tp_classifier_load(kind, path, &classifier, error);
  if (status == TP_OK) {
    cli_report_text(call, "format", kind->format);
    cli_report_count(call, "parameters", tp_network_weight_count(classifier.network));
    cli_report_count(call, "trained_steps", classifier.trained_steps);
  }
  tp_classifier_free(&classifier);
  return status;
}
