// What the commands of cable routing share.
#ifndef CLI_ROUTING_H_
#define CLI_ROUTING_H_

#include "cable/train/tables.h"
#include "cable/train/vit_train.h"
#include "cli/options.h"
#include "core/util/files.h"

// clang-format off
#define CLI_SKILLS_OPTION(workers) \
  {"--skills", "FOLDER", "with insert-flexible.h5 and the others (default: the shipped ones)", .text = &(workers)->skills}
// clang-format on

void cli_report_rollouts(cli_call *call, const tp_rollouts *rollouts);
tp_status cli_describe_rollouts(cli_call *call, const char *path, tp_error *error);
// Or a segmenter.
tp_status cli_describe_router(cli_call *call, const char *path, tp_error *error);

#endif
