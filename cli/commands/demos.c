#include "cli/planning.h"
#include "cli/report.h"
#include "cli/training.h"

enum { MAX_DEMOS = 100000, MAX_POINTS = 131072, MAX_TURNS = 64 };

typedef struct {
  const char *family_names, *robot_name, *output;
  bool witness;
  float cad_share, depth_spread;
  tp_robot robot;
  tp_demos demos;
} job;

static tp_status demonstrate(cli_call *call, job *work, tp_error *error) {
  tp_family families[MAX_TURNS];
  tp_demonstration_settings settings = {.robot = &work->robot,
                                        .families = families,
                                        .witness = work->witness,
                                        .cad_share = work->cad_share,
                                        .depth_spread = work->depth_spread,
                                        .seed = call->seed,
                                        .threads = call->threads,
                                        .ranks = call->device.ranks};
  TP_TRY(tp_families_parse_turns(work->family_names, MAX_TURNS, families, &settings.family_count,
                                 error));
  TP_TRY(tp_robot_load(work->robot_name, &work->robot, error));
  int replaced = 0;
  settings.progress = cli_progress("demos");
  TP_TRY(tp_demonstrate(&settings, &work->demos, &replaced, error));
  TP_TRY(TP_ON_LEADER(settings.ranks, error,
                      tp_demos_write(work->output, &work->demos, &work->robot, error)));
  cli_report_count(call, "demonstrations", work->demos.count);
  cli_report_count(call, "unsolved_scenes", replaced);
  cli_report_message(call, "Wrote %s", work->output);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.demos = {.cloud_size = TP_DEFAULT_DEMO_POINTS}};
  const cli_option options[] = {
      {"--family", "NAME[,NAME...]", "the families of scenes, taken in turn; one may come again",
       .text = &work.family_names, .required = true},
      {"--count", "N", "demonstrations in all", .integer = &work.demos.count, .low = 1,
       .high = MAX_DEMOS, .required = true},
      {"--output", "DEMOS.h5", "the file to write", .output = &work.output, .required = true},
      {"--points", "N", "points kept of each scan (default: 4096)",
       .integer = &work.demos.cloud_size, .low = 128, .high = MAX_POINTS},
      {"--cad", "SHARE",
       "the share of the clouds, from 0 to 1, that come from CAD and not from a scan",
       .number = &work.cad_share, .low = 0, .high = 1},
      {"--depth-spread", "M", "move a goal behind a hole up to this far along the hole's axis",
       .number = &work.depth_spread, .low = 0, .high = 1},
      {"--witness", NULL,
       "where a scene was grown round a motion, refine that in place of the expert's",
       .on = &work.witness},
      CLI_ROBOT_OPTION(&work.robot_name),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = demonstrate(call, &work, error);
  tp_demos_free(&work.demos);
  tp_robot_free(&work.robot);
  return status;
}

const cli_command cli_demos = {
    .name = "demos",
    .usage = "--family NAME[,NAME...] --count N -o DEMOS.h5",
    .summary = "Make collision-free demonstrations with an expert that knows the scene",
    .example = "thread demos --family size,position,number --count 3000 -o demos.h5",
    .run = run,
    .spans_ranks = true,
};
