#include <stdlib.h>

#include "api/context.h"
#include "cli/commands/bench/benchmark_setup.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "core/util/text.h"
#include "eval/studies/surprises.h"

#define STUDIES "runs intruders glass"

typedef struct {
  int episodes;
  const char *family_names, *study;
  cli_planning planning;
} job;

static void add_counts(cJSON *row, const char *names, const int *counts, int count) {
  for (int i = 0; i < count; i++)
    cJSON_AddNumberToObject(row, tp_word_at(names, i, (char[TP_HINT_SIZE]){0}), counts[i]);
}

static tp_status score_runs(cli_call *call, const tp_benchmark *benchmark, cJSON *row,
                            tp_error *error) {
  tp_trial *trials = calloc((size_t)benchmark->episodes, sizeof *trials);
  const tp_status status =
      trials ? tp_benchmark_run(benchmark, trials, error) : TP_NO_MEMORY(error);
  int clean = 0, collisions = 0;
  for (const tp_trial *trial = trials; status == TP_OK && trial < trials + benchmark->episodes;
       trial++) {
    clean += tp_is_clean_success(trial);
    collisions += trial->score.collision;
    if (!tp_is_clean_success(trial))
      cli_note("seed %llu: %s", (unsigned long long)trial->seed,
               trial->score.collision ? "collision"
               : trial->reason[0]     ? trial->reason
                                      : "missed_goal");
  }
  free(trials);
  TP_TRY(status);
  add_counts(row, "clean collisions", (int[]){clean, collisions}, 2);
  cli_report_line(call, "%s: %d of %d runs were clean, and %d collided",
                  tp_family_name(benchmark->family), clean, benchmark->episodes, collisions);
  return TP_OK;
}

static tp_status score_intruders(cli_call *call, const tp_benchmark *benchmark, cJSON *row,
                                 tp_error *error) {
  tp_intruder_study found;
  if (!benchmark->rig)
    return CLI_MISUSE(call, error, "intruders enter a rig's cell, so give --rig");
  TP_TRY(tp_study_intruders(benchmark, &found, error));
  add_counts(
      row, "runs touched brief brief_arrived lasting_arrived",
      (int[]){found.runs, found.touched, found.brief, found.brief_arrived, found.lasting_arrived},
      5);
  cli_report_line(call,
                  "%s: the arm collided in %d of %d runs. It reached its goal after %d of %d balls "
                  "that left, and round %d of %d that stayed",
                  tp_family_name(benchmark->family), found.touched, found.runs, found.brief_arrived,
                  found.brief, found.lasting_arrived, found.runs - found.brief);
  return TP_OK;
}

static tp_status score_glass(cli_call *call, const tp_benchmark *benchmark, cJSON *row,
                             tp_error *error) {
  tp_glass_study found;
  TP_TRY(tp_study_glass(benchmark, &found, error));
  add_counts(row, "runs noticed timely backed_off false_stops",
             (int[]){found.runs, found.noticed, found.timely, found.backed_off, found.false_stops},
             5);
  cJSON_AddNumberToObject(row, "mark_error", found.mark_error);
  cli_report_line(
      call,
      "%s: of %d panes, %d were noticed, %d within %d steps, and the arm backed off %d. "
      "The median mark was %.1f mm off. %d of %d runs with no pane stopped for a touch",
      tp_family_name(benchmark->family), found.runs, found.noticed, found.timely, TP_TIMELY_STEPS,
      found.backed_off, 1000 * found.mark_error, found.false_stops, benchmark->episodes);
  return TP_OK;
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  const int study = tp_word_index(STUDIES, work->study);
  if (study < 0) return CLI_MISUSE(call, error, "--study takes runs, intruders or glass");
  TP_TRY(tp_families_parse(work->family_names, families, &count, error));
  tp_benchmark benchmark;
  TP_TRY(cli_open_benchmark(call, &work->planning, work->episodes, &benchmark, error));
  cJSON *rows = cli_report_rows(call, "rows");
  for (int i = 0; i < count; i++) {
    cJSON *row = cJSON_CreateObject();
    cJSON_AddItemToArray(rows, row);
    cJSON_AddStringToObject(row, "family", tp_family_name(benchmark.family = families[i]));
    benchmark.progress = cli_progress(tp_family_name(families[i]));
    TP_TRY((study == 0   ? score_runs
            : study == 1 ? score_intruders
                         : score_glass)(call, &benchmark, row, error));
  }
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {100, "hook,two-walls,grown", "runs", cli_planning_defaults(NULL)};
  tp_settings *settings = &work.planning.settings;
  const cli_option options[] = {
      {"--study", "NAME", "runs, intruders or glass (default: runs)", .text = &work.study},
      {"--rig", "FILE", "run on this emulated and calibrated rig", .input = &settings->rig},
      {"--family", "NAME[,NAME...]", "the families (default: hook, two-walls and grown)",
       .text = &work.family_names},
      {"--episodes", "N", "of each, from --seed on (default: 100, from 1000000)",
       .integer = &work.episodes, .low = 1, .high = 100000},
      CLI_DYNAMICS_OPTION(&work.planning),
      {"--no-camera", NULL, "do not look through any camera", .on = &settings->no_camera},
      CLI_TIMEOUT_OPTION(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_bench_rig = {
    .name = "bench rig",
    .usage = "[--rig FILE] [--study runs|intruders|glass]",
    .summary = "Score an emulated rig with its cameras, and against things that no scan showed",
    .example = "thread bench rig --study glass --dynamics rough --episodes 5",
    .run = run,
};
