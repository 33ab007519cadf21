#include "eval/studies/tracking.h"

#include "api/context.h"
#include "cli/commands/bench/benchmark_setup.h"
#include "cli/progress.h"
#include "cli/report.h"

typedef struct {
  int episodes;
  const char *family_names;
  cli_planning planning;
} job;

static void report_row(cli_call *call, const char *family, const char *key, const char *label,
                       const tp_tracking_row *found, cJSON *row) {
  const tp_rate clean = found->summary.clean_success;
  cJSON *object = cJSON_AddObjectToObject(row, key);
  cJSON_AddNumberToObject(object, "tracked", found->tracked);
  cJSON_AddNumberToObject(object, "rms_error", found->rms);
  cJSON_AddNumberToObject(object, "median_worst_error", found->usual_worst);
  cJSON_AddNumberToObject(object, "p95_worst_error", found->rare_worst);
  cJSON_AddNumberToObject(object, "clean_success", clean.rate);
  cJSON_AddNumberToObject(object, "collision", found->summary.collision.rate);
  cli_report_line(call, "%-12s %-15s %6.2f %6.1f %6.1f   %5.1f (%5.1f to %5.1f) %9.1f", family,
                  label, 1e3 * found->rms, 1e3 * found->usual_worst, 1e3 * found->rare_worst,
                  100 * clean.rate, 100 * clean.low, 100 * clean.high,
                  100 * found->summary.collision.rate);
}

static tp_status score_family(cli_call *call, tp_benchmark benchmark, bool alone, cJSON *rows,
                              tp_error *error) {
  const char *family = tp_family_name(benchmark.family);
  tp_tracking_study study;
  benchmark.progress = cli_progress(family);
  TP_TRY(tp_study_tracking(&benchmark, alone, &study, error));
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddStringToObject(row, "family", family);
  report_row(call, family, "alone", "no residual", &study.alone, row);
  if (alone) return TP_OK;
  report_row(call, family, "corrected", "with the policy", &study.corrected, row);
  cJSON_AddNumberToObject(row, "ratio", study.ratio);
  cJSON_AddItemToObject(row, "ratio_interval",
                        cJSON_CreateDoubleArray((double[]){study.low, study.high}, 2));
  cli_report_line(call, "%-12s %-15s %6.2f (%.2f to %.2f)", family, "ratio", study.ratio, study.low,
                  study.high);
  return TP_OK;
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  TP_TRY(tp_families_parse(work->family_names, families, &count, error));
  tp_benchmark benchmark;
  TP_TRY(cli_open_benchmark(call, &work->planning, work->episodes, &benchmark, error));
  const tp_context *context = work->planning.context;
  cJSON *rows = cli_report_rows(call, "rows");
  cli_report_line(call, "\n%-28s %-22s %s", "", "   tip's error, mm", "   % of episodes");
  cli_report_line(call, "%-28s %6s %6s %6s   %-22s %9s", "family", "RMS", "worst", "95%", "clean",
                  "collision");
  for (int i = 0; i < count; i++) {
    benchmark.family = families[i];
    TP_TRY(score_family(call, benchmark, !context->agent.traits.residual, rows, error));
  }
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {300, "tight,grown", cli_planning_defaults(NULL)};
  tp_settings *settings = &work.planning.settings;
  const cli_option options[] = {
      {"--family", "NAME[,NAME...]", "the families (default: tight and grown)",
       .text = &work.family_names},
      {"--episodes", "N", "episodes of each family, from --seed on (default: 300, from 1000000)",
       .integer = &work.episodes, .low = 1, .high = 100000},
      CLI_DYNAMICS_OPTION(&work.planning),
      {"--rig", "FILE", "run on this emulated and calibrated rig", .input = &settings->rig},
      {"--no-camera", NULL, "do not look through the tip's camera", .on = &settings->no_camera},
      CLI_METHOD_OPTION(&work.planning),
      CLI_SAMPLING_OPTIONS(&work.planning),
      CLI_POLICY_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_bench_tracking = {
    .name = "bench tracking",
    .usage = "[--dynamics rough] [--policy FILE]",
    .summary = "Measure the tip's error from its plans, with and without the residual policy",
    .example = "thread bench tracking --dynamics rough --episodes 20",
    .run = run,
};
