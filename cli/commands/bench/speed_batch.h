// The part of `thread bench speed` that times tp_plan_many beside a loop of single plans.
#ifndef CLI_COMMANDS_BENCH_SPEED_BATCH_H_
#define CLI_COMMANDS_BENCH_SPEED_BATCH_H_

#include "cli/command.h"
#include "threadplan/threadplan.h"

// It changes the context's scene.
tp_status cli_time_batches(cli_call *call, tp_context *context, int per_family, tp_error *error);

#endif
