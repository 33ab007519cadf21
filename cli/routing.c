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

static void report_network(cli_call *call, const char *format, const tp_network *network,
                           int steps) {
  cli_report_text(call, "format", format);
  cli_report_count(call, "parameters", tp_network_weight_count(network));
  cli_report_count(call, "trained_steps", steps);
}

static tp_status describe_segmenter(cli_call *call, const char *path, tp_error *error) {
  tp_segmenter segmenter;
  const tp_status status = tp_segmenter_load(path, &segmenter, error);
  if (status == TP_OK)
    report_network(call, TP_SEGMENTER_FORMAT, segmenter.network, segmenter.trained_steps);
  tp_segmenter_free(&segmenter);
  return status;
}

tp_status cli_describe_router(cli_call *call, const char *path, tp_error *error) {
  tp_h5 file;
  tp_h5_open(&file, path, TP_SEGMENTER_FORMAT, &(tp_error){0});
  if (tp_h5_close(&file) == TP_OK) return describe_segmenter(call, path, error);
  tp_vision vision;
  const tp_status status = tp_vision_load(path, &vision, error);
  if (status == TP_OK) report_network(call, TP_ROUTER_FORMAT, vision.network, vision.trained_steps);
  tp_vision_free(&vision);
  return status;
}
