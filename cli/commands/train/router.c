#include <stdlib.h>

#include "cli/report.h"
#include "cli/routing.h"
#include "cli/training.h"
#include "core/util/text.h"

static tp_status run(cli_call *call, tp_error *error) {
  const char *path = NULL, *labels = "relabelled";
  tp_training training = {0};
  tp_rollouts rollouts = {0};
  tp_vision_training settings = {.rollouts = &rollouts, .steps = TP_DEFAULT_VISION_STEPS};
  const cli_option options[] = {
      {"--rollouts", "ROLLOUTS.h5", "from 'thread rollouts'", .input = &path, .required = true},
      CLI_TRAINING_OPTIONS(&training),
      {"--steps", "N", "of 64 examples (default: 4000)", .integer = &settings.steps, .low = 1,
       .high = 1e9},
      {"--labels", "NAME", "relabelled (default), or as ablations oracle or no-failures",
       .text = &labels},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const int labelling = tp_word_index(TP_LABELLING_NAMES, labels);
  if (labelling < 0) return CLI_MISUSE(call, error, "--labels is one of: " TP_LABELLING_NAMES);
  settings.labelling = labelling;
  settings.seed = call->seed;
  TP_TRY(tp_training_check(&training, error));
  tp_status status = tp_rollouts_read(path, &rollouts, error);
  if (status == TP_OK)
    status = tp_fit_router(&(tp_routing_study){.workers = {call->device, .threads = call->threads},
                                               .console = CLI_CONSOLE},
                           settings, training, error);
  free(rollouts.turns);
  TP_TRY(status);
  cli_report_message(call, "Wrote %s.", training.output);
  return TP_OK;
}

const cli_command cli_train_router = {
    .name = "train router",
    .usage = "--rollouts ROLLOUTS.h5 -o ROUTER.h5",
    .summary = "Train the vision network that plans a cable's route",
    .example = "thread train router --rollouts rollouts.h5 -o router.h5",
    .run = run,
};
