// `thread run` and `thread view` on a shipped scene, for a first look with no files of one's own.
#include <string.h>

#include "cli/options.h"
#include "cli/report.h"

// Runs another command as part of this one, on the same device. Its results join ours.
static tp_status run_part(cli_call *call, const cli_command *command, const char *input,
                          const char *output, tp_error *error) {
  const char *words[] = {command->name,
                         "--robot",
                         "ur5-snake8",
                         "--output",
                         output,
                         "--device",
                         call->device_name,
                         "--precision",
                         call->device.fp32 ? "fp32" : "auto",
                         "--",
                         input};
  cli_call part = *call;
  part.command = command;
  part.argc = sizeof words / sizeof *words;
  part.argv = words;
  const tp_status status = command->run(&part, error);
  tp_claim_close(&part.output);
  call->results = part.results;
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  const char *page = "demo.html";
  const cli_option options[] = {
      {"--output", "OUT.html", "the replay (default: demo.html); the episode goes to OUT.h5",
       .output = &page, .keeps_old = true},
      CLI_FORCE_OPTION(call),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  if (!tp_path_ends_in(page, ".html"))
    return CLI_MISUSE(call, error, "%s: the output's name must end in .html", page);
  // The page comes last, so its place is tried before the arm moves.
  TP_TRY(tp_claim_open(page, tp_is_our_drawing, call->force, &call->output, error));
  tp_claim_close(&call->output);
  char scene[TP_PATH_SIZE], episode[TP_PATH_SIZE];
  TP_TRY(tp_path_format(scene, error, "%s/configs/scenes/wing-box.yaml", tp_data_folder()));
  TP_TRY(tp_path_format(episode, error, "%.*s.h5", (int)(strrchr(page, '.') - page), page));
  cli_report_line(call,
                  "Winding a simulated snake arm through a wing box, which it maps as it goes");
  TP_TRY(run_part(call, &cli_run, scene, episode, error));
  TP_TRY(run_part(call, &cli_view, episode, page, error));
  cli_report_message(call, "Open %s in a browser", page);
  return TP_OK;
}

const cli_command cli_demo = {
    .name = "demo",
    .usage = "[-o OUT.html]",
    .summary = "Thread a simulated arm through a wing box, and write a replay",
    .example = "thread demo -o demo.html",
    .run = run,
};
