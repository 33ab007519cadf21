#include "cli/options.h"
#include "cli/report.h"
#include "core/hdf5.h"

static tp_status run(cli_call *call, tp_error *error) {
  const char *path = NULL;
  const cli_option options[] = {{"FILE", .input = &path, .required = true}, {0}};
  TP_TRY(cli_parse(call, options, error));
  tp_h5 file;
  tp_h5_open(&file, path, NULL, error);
  TP_TRY(tp_h5_close(&file));
  cli_report_text(call, "format", file.format);
  return TP_OK;
}

const cli_command cli_info = {
    .name = "info",
    .usage = "FILE",
    .summary = "Describe a cloud, plan, episode, set of demonstrations, model, robot or scene",
    .example = "thread info scan.ply --json",
    .run = run,
};
