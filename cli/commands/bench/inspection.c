#include "eval/studies/inspection.h"

#include <stdlib.h>

#include "api/context.h"
#include "cli/planning.h"
#include "cli/report.h"
#include "core/util/text.h"

static const char *const kWays[TP_INSPECT_WAYS] = {"planned", "tracked", "explored"};

typedef struct {
  double reference[3];
  struct {
    double of_reference, least, seconds;
    int collisions, failures;
  } ways[TP_INSPECT_WAYS];
} totals;

static void report_score(cli_call *call, uint64_t seed, const tp_inspection_trial *trial, int way,
                         cJSON *rows) {
  const tp_inspection_score *own = &trial->ways[way];
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddNumberToObject(row, "seed", (double)seed);
  cJSON_AddStringToObject(row, "way", kWays[way]);
  cJSON_AddItemToObject(row, "reference", cJSON_CreateFloatArray(trial->reference, 3));
  cJSON_AddNumberToObject(row, "seen", own->seen);
  cJSON_AddNumberToObject(row, "of_reference", own->of_reference);
  cJSON_AddBoolToObject(row, "collision", own->collision);
  cJSON_AddStringToObject(row, "status", own->failure.reason ? own->failure.reason : "ok");
  cJSON_AddNumberToObject(row, "viewpoints", own->viewpoints);
  cJSON_AddNumberToObject(row, "duration", own->duration);
  cJSON_AddNumberToObject(row, "seconds", own->seconds);
  cli_report_line(call, "%-9llu%-9s%5.1f %5.1f %5.1f%%%7.1f%%%9.1f%%%7d%10.0f%8.2f%14.1f  %s%s",
                  (unsigned long long)seed, kWays[way], 100 * trial->reference[0],
                  100 * trial->reference[1], 100 * trial->reference[2], 100 * own->seen,
                  100 * own->of_reference, own->viewpoints, own->duration, own->seconds,
                  1000 * own->clearance, own->collision ? "COLLIDED " : "", own->failure.message);
}

static void report_totals(cli_call *call, const totals *sum, uint64_t ways, int scenes) {
  cli_report_line(
      call, "A quarter, a half and all of the reference's poses see %.1f%%, %.1f%% and %.1f%%",
      100 * sum->reference[0] / scenes, 100 * sum->reference[1] / scenes,
      100 * sum->reference[2] / scenes);
  for (unsigned way = 0; way < TP_INSPECT_WAYS; way++) {
    if (!(ways >> way & 1U)) continue;
    cli_report_number(call, kWays[way], sum->ways[way].of_reference / scenes, NULL);
    cli_report_line(call,
                    "%s: %.1f%% of the reference, and at least %.1f%%; %d collided and %d were "
                    "refused or stopped; %.2f s of processor time",
                    kWays[way], 100 * sum->ways[way].of_reference / scenes,
                    100 * sum->ways[way].least, sum->ways[way].collisions, sum->ways[way].failures,
                    sum->ways[way].seconds / scenes);
  }
  cli_report_message(call, "Scored %d scenes", scenes);
}

static void report(cli_call *call, const tp_inspection_study *study,
                   const tp_inspection_trial *trials) {
  cJSON *rows = cli_report_rows(call, "rows");
  totals sum = {0};
  cli_report_line(call, "%-9s%-9s%18s%8s%10s%7s%10s%8s%14s", "seed", "way", "reference", "seen",
                  "of that", "views", "motion s", "CPU s", "clearance mm");
  for (int i = 0; i < study->scenes; i++) {
    const tp_inspection_trial trial = trials[i];
    for (int k = 0; k < 3; k++) sum.reference[k] += trial.reference[k];
    for (unsigned way = 0; way < TP_INSPECT_WAYS; way++) {
      if (!(study->ways >> way & 1U)) continue;
      const tp_inspection_score *own = &trial.ways[way];
      report_score(call, study->first_seed + i, &trial, (int)way, rows);
      sum.ways[way].of_reference += own->of_reference;
      sum.ways[way].least = i ? fmin(sum.ways[way].least, own->of_reference) : own->of_reference;
      sum.ways[way].seconds += own->seconds;
      sum.ways[way].collisions += own->collision;
      sum.ways[way].failures += own->failure.reason != NULL;
    }
  }
  report_totals(call, &sum, study->ways, study->scenes);
}

static tp_status score(cli_call *call, const tp_inspection_study *study, tp_error *error) {
  tp_inspection_trial *trials = calloc((size_t)study->scenes, sizeof *trials);
  const tp_status status = trials ? tp_study_inspection(study, trials, error) : TP_NO_MEMORY(error);
  if (status == TP_OK) report(call, study, trials);
  free(trials);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  cli_planning planning = cli_planning_defaults(CLI_NO_MODEL);
  tp_inspection_study study = {
      .family = TP_FAMILY_WING_BOX, .limits = TP_USUAL_VIEW_LIMITS, .scenes = 20, .poses = 200000};
  const char *ways = "planned,tracked,explored";
  const cli_option options[] = {
      {"--episodes", "N", "scenes of wing-box (default: 20)", .integer = &study.scenes, .low = 1,
       .high = 100000},
      {"--ways", "NAME,...",
       "planned (a tour from CAD), tracked (the same in MuJoCo) and explored (default: all)",
       .text = &ways},
      {"--samples", "N", "reachable poses in each scene's reference (default: 200000)",
       .integer = &study.poses, .low = 100, .high = 5000000},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  TP_TRY(tp_word_set("planned tracked explored", "way", ways, &study.ways, error));
  planning.settings.robot = TP_SNAKE_ROBOT;
  tp_status status = cli_open(call, &planning, error);
  if (status == TP_OK) {
    study.robot = &planning.context->robot;
    study.device = planning.context->backend->device;
    study.threads = call->threads;
    study.first_seed = cli_first_scored_seed(call);
    study.progress = cli_progress("scenes");
    status = score(call, &study, error);
  }
  tp_close(planning.context);
  return status;
}

const cli_command cli_bench_inspection = {
    .name = "bench inspection",
    .usage = "[--episodes N] [--ways NAME,...]",
    .summary = "Score tours and exploring in a wing box against dense sampling of reachable poses",
    .example = "thread bench inspection --episodes 5 --ways planned",
    .run = run,
};
