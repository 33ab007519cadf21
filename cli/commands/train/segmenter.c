#include "cable/train/segmenter_train.h"
#include "cli/options.h"
#include "cli/report.h"

static tp_status run(cli_call *call, tp_error *error) {
  const char *output = NULL;
  int steps = TP_DEFAULT_SEGMENTER_STEPS;
  const cli_option options[] = {
      {"--output", "SEGMENTER.h5", "the model to write", .output = &output, .required = true},
      {"--steps", "N", "each with a new image (default: 8000)", .integer = &steps, .low = 1,
       .high = 1e7},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  tp_classifier segmenter;
  tp_status status = tp_segmenter_train(steps, call->seed, &segmenter, error);
  if (status == TP_OK) status = tp_classifier_save(output, &segmenter, error);
  tp_classifier_free(&segmenter);
  TP_TRY(status);
  cli_report_message(call, "Wrote %s.", output);
  return TP_OK;
}

const cli_command cli_train_segmenter = {
    .name = "train segmenter",
    .usage = "-o SEGMENTER.h5",
    .summary = "Train the network that finds a cable and its clips in an image",
    .example = "thread train segmenter -o segmenter.h5",
    .run = run,
};
