#include "eval/studies/confidence.h"

#include <stdlib.h>

#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "eval/benchmark.h"

enum { CONDITIONS = 4, MEASURING_EPISODES = 60, FIRST_MEASURING_SEED = 400000 };

static const float kBinEdges[] = {0, 0.2F, 0.4F, 0.6F, 0.8F, 0.95F, 0.99F, 1.01F};

typedef struct {
  int episodes;
  tp_robot robot;
  tp_confidence_trial *trials;  // [CONDITIONS, episodes]
} job;

// Reports the plans whose confidence lies in a range. Returns their number times how far their mean
// confidence is from the share that ran clear.
static double report_group(cli_call *call, const char *label, const tp_confidence_trial *trials,
                           int count, const float range[2], cJSON *rows) {
  int plans = 0;
  int clear = 0;
  double stated = 0;
  for (const tp_confidence_trial *trial = trials; trial < trials + count; trial++) {
    if (!trial->planned || trial->confidence < range[0] || trial->confidence >= range[1]) continue;
    plans++;
    clear += !trial->touched;
    stated += trial->confidence;
  }
  if (plans == 0) return 0;
  const tp_rate rate = tp_wilson_rate(clear, plans);
  cli_report_line(call, "%-42s %6d %9.1f%% %9.1f%% (%.1f to %.1f)", label, plans,
                  100 * stated / plans, 100 * rate.rate, 100 * rate.low, 100 * rate.high);
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddStringToObject(row, "group", label);
  cJSON_AddNumberToObject(row, "plans", plans);
  cJSON_AddNumberToObject(row, "confidence", stated / plans);
  cJSON_AddNumberToObject(row, "without_contact", rate.rate);
  return fabs(stated - clear);
}

// On other seeds, through holes too wide to guide the arm.
static tp_status measure_tracking(tp_confidence_study study, tp_confidence_trial *trials,
                                  float *deviation, tp_error *error) {
  study.uncertainty.tracking = 0.015F;
  study.first_seed = FIRST_MEASURING_SEED;
  study.episodes = study.episodes < MEASURING_EPISODES ? study.episodes : MEASURING_EPISODES;
  TP_TRY(tp_confidence_study_run(&study, trials, error));
  float sum = 0;
  int count = 0;
  for (int i = 0; i < study.episodes; i++) {
    sum += trials[i].squared_error;
    count += trials[i].planned;
  }
  *deviation = sqrtf(sum / tp_max((float)count, 1));
  return TP_OK;
}

static tp_status run_condition(cli_call *call, job *work, int condition, cJSON *rows,
                               tp_error *error) {
  tp_confidence_study study = {
      .robot = &work->robot,
      .feedback = condition < 2,
      .uncertainty.sensor = 0.001F * (float)(1 + condition % 2),
      .first_seed = cli_first_scored_seed(call) + (uint64_t)(condition * work->episodes),
      .episodes = work->episodes,
      .threads = call->threads};
  tp_confidence_trial *trials = work->trials + condition * work->episodes;
  TP_TRY(measure_tracking(study, trials, &study.uncertainty.tracking, error));
  study.progress = cli_progress("episodes");
  TP_TRY(tp_confidence_study_run(&study, trials, error));
  char label[TP_NAME_SIZE];
  snprintf(label, sizeof label, "noise %.0f mm, %s (tracks to %.2f mm)",
           1e3 * study.uncertainty.sensor, study.feedback ? "feedback" : "open loop",
           1e3 * study.uncertainty.tracking);
  report_group(call, label, trials, work->episodes, (float[]){0, INFINITY}, rows);
  return TP_OK;
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  TP_TRY(tp_robot_load(NULL, &work->robot, error));
  const int total = CONDITIONS * work->episodes;
  work->trials = calloc((size_t)total, sizeof *work->trials);
  if (!work->trials) return TP_NO_MEMORY(error);
  cJSON *conditions = cli_report_rows(call, "conditions"), *bins = cli_report_rows(call, "bins");
  cli_report_line(call, "%-42s %6s %10s %10s", "", "plans", "confidence", "no contact");
  for (int i = 0; i < CONDITIONS; i++) TP_TRY(run_condition(call, work, i, conditions, error));
  cli_report_line(call, "%s", "");
  double gap = 0;
  for (size_t bin = 0; bin + 1 < sizeof kBinEdges / sizeof *kBinEdges; bin++) {
    char label[TP_NAME_SIZE];
    snprintf(label, sizeof label, "confidence %g to %g", kBinEdges[bin],
             fminf(kBinEdges[bin + 1], 1));
    gap += report_group(call, label, work->trials, total, &kBinEdges[bin], bins);
  }
  int plans = 0;
  for (int i = 0; i < total; i++) plans += work->trials[i].planned;
  cli_report_line(call, "%s", "");
  cli_report_number(call, "calibration_error", gap / plans, "%.3f");
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.episodes = 600};
  const cli_option options[] = {
      {"--episodes", "N",
       "plans in each of four conditions, from --seed on (default: 600, from 1000000)",
       .integer = &work.episodes, .low = 1, .high = 100000},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  free(work.trials);
  tp_robot_free(&work.robot);
  return status;
}

const cli_command cli_bench_confidence = {
    .name = "bench confidence",
    .usage = "[--episodes N]",
    .summary = "Set the confidence of plans against how often they run without contact",
    .example = "thread bench confidence --episodes 200",
    .run = run,
};
