#include <stdlib.h>

#include "cable/planner/prompt.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/routing.h"

typedef struct {
  const char *from, *output, *export;
  int episodes, examples;
  tp_workers workers;
  tp_rollouts rollouts;
} job;

static tp_status make(cli_call *call, job *work, tp_error *error) {
  work->workers.progress = cli_progress("rollouts");
  if (!work->output && !work->export) return CLI_MISUSE(call, error, "give -o or --export");
  if (work->export && tp_file_exists(work->export))
    return TP_REJECT(error, "%s exists; choose another folder", work->export);
  work->workers.device = call->device;
  work->workers.threads = call->threads;
  TP_TRY(work->from ? tp_rollouts_read(work->from, &work->rollouts, error)
                    : tp_rollouts_collect(&work->workers, work->episodes, call->seed,
                                          &work->rollouts, error));
  cli_report_rollouts(call, &work->rollouts);
  if (work->output) TP_TRY(tp_rollouts_write(work->output, &work->rollouts, error));
  if (work->export) {
    work->workers.progress = cli_progress("drawing");
    int count = 0;
    TP_TRY(tp_rollouts_export(&work->rollouts, work->examples, work->export, &work->workers, &count,
                              error));
    cli_report_count(call, "examples", count);
  }
  cli_report_message(call, "Wrote %s", work->export ? work->export : work->output);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.episodes = TP_DEFAULT_ROLLOUTS, .examples = 10000};
  const cli_option options[] = {
      {"ROLLOUTS.h5", .input = &work.from},
      {"--output", "ROLLOUTS.h5", "the rollouts to write", .output = &work.output},
      {"--count", "N", "episodes (default: 3000)", .integer = &work.episodes, .low = 1,
       .high = TP_MAX_ROLLOUTS},
      CLI_SKILLS_OPTION(&work.workers),
      {"--export", "FOLDER", "write a data set for TRL and LLaMA-Factory", .text = &work.export},
      {"--examples", "N", "the most in that (default: 10000)", .integer = &work.examples, .low = 1,
       .high = 1e7},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = make(call, &work, error);
  free(work.rollouts.turns);
  return status;
}

const cli_command cli_rollouts = {
    .name = "rollouts",
    .usage = "[ROLLOUTS.h5] [-o ROLLOUTS.h5] [--export FOLDER]",
    .summary = "Route cables with an oracle and relabel its decisions, or export those",
    .example = "thread rollouts -o rollouts.h5",
    .run = run,
};
