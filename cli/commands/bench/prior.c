#include "eval/studies/prior.h"

#include <stdlib.h>

#include "api/context.h"
#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "core/util/quantile.h"

typedef struct {
  int scenes;
  const char *family_names;
  cli_planning planning;
  tp_prior_study study;
  double *columns;  // [4, scenes]: the two times, then the two clearances
} job;

static double share_below(const double *values, int count, double limit) {
  int below = 0;
  for (int i = 0; i < count; i++) below += values[i] <= limit && isfinite(values[i]);
  return (double)below / count;
}

// The equal time is that in which the default makes three quarters of its plans.
static void report_family(cli_call *call, const job *work, cJSON *rows) {
  static const char *const methods[] = {"default", "no_prior"};
  static const char *const clouds[] = {"own_cloud", "other_cloud"};
  const int count = work->scenes;
  const double ever = share_below(work->columns, count, INFINITY);
  const double budget = tp_quantile(work->columns, count, 0.75 * ever * (count - 1) / count);
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddStringToObject(row, "family", tp_family_name(work->study.family));
  cJSON_AddNumberToObject(row, "equal_time_ms", 1e3 * budget);
  double figures[2][5];
  for (int k = 0; k < 2; k++) {
    double *seconds = work->columns + k * count;
    double *clearances = work->columns + (2 + k) * count;
    cJSON *method = cJSON_AddObjectToObject(row, methods[k]);
    cJSON *cloud = cJSON_AddObjectToObject(row, clouds[k]);
    cJSON_AddNumberToObject(method, "solved_in_equal_time",
                            figures[k][0] = share_below(seconds, count, budget));
    cJSON_AddNumberToObject(method, "solved",
                            figures[k][1] = share_below(seconds, count, INFINITY));
    cJSON_AddNumberToObject(method, "median_ms",
                            figures[k][2] = 1e3 * tp_quantile(seconds, count, 0.5));
    cJSON_AddNumberToObject(cloud, "clear", figures[k][3] = 1 - share_below(clearances, count, 0));
    cJSON_AddNumberToObject(cloud, "median_clearance",
                            figures[k][4] = tp_quantile(clearances, count, 0.5));
  }
  cli_report_line(
      call,
      "%-10s %5.1f ms  %5.1f%% %5.1f%%  %5.1f%% %5.1f%%  %6.1f %6.1f  %5.1f%% %5.1f%%  %6.1f %6.1f",
      tp_family_name(work->study.family), 1e3 * budget, 100 * figures[0][0], 100 * figures[1][0],
      100 * figures[0][1], 100 * figures[1][1], figures[0][2], figures[1][2], 100 * figures[0][3],
      100 * figures[1][3], 1e3 * figures[0][4], 1e3 * figures[1][4]);
}

static tp_status run_family(const cli_call *call, job *work, tp_error *error) {
  const uint64_t first_seed = cli_first_scored_seed(call);
  tp_status status = TP_OK;
  for (int i = 0; i < work->scenes && status == TP_OK; i++) {
    tp_prior_trial trial = {0};
    status = tp_prior_trial_run(&work->study, first_seed + (uint64_t)i, &trial, error);
    for (int k = 0; k < 2; k++) {
      work->columns[k * work->scenes + i] = trial.seconds[k];
      work->columns[(2 + k) * work->scenes + i] = trial.clearances[k];
    }
    cli_show_progress(tp_family_name(work->study.family), i + 1, work->scenes, NULL);
  }
  return status;
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  cli_planning *planning = &work->planning;
  tp_prior_study *study = &work->study;
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  TP_TRY(tp_families_parse(work->family_names, families, &count, error));
  TP_TRY(cli_open(call, planning, error));
  const tp_planner_settings without = {.kind = TP_PLANNER_NO_PRIOR, .safety = TP_DEFAULT_SAFETY};
  *study = (tp_prior_study){.robot = &planning->context->robot,
                            .planners[0] = planning->context->agent.planner};
  TP_TRY(tp_planner_open(planning->context->backend, study->robot, NULL, &without,
                         &study->planners[1], error));
  TP_TRY(tp_sampler_open(planning->context->backend, &planning->context->agent.model, 1,
                         &study->sampler, error));
  work->columns = calloc((size_t)work->scenes, sizeof(double[4]));
  cJSON *rows = cli_report_rows(call, "rows");
  if (!work->columns) return TP_NO_MEMORY(error);
  cli_report_text(call, "backend", planning->context->backend->name);
  cli_report_count(call, "scenes", work->scenes);
  cli_report_line(call, "\n%-10s %-8s  %-44s  %s", "", "", "default | no-prior",
                  "raw samples: own | other cloud");
  cli_report_line(call, "%-10s %-8s  %-13s  %-13s  %-13s  %-13s  %s", "family", "time",
                  "solved by then", "solved at all", "median ms", "clear", "median gap, mm");
  for (int i = 0; i < count; i++) {
    study->family = families[i];
    TP_TRY(run_family(call, work, error));
    report_family(call, work, rows);
  }
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.scenes = 300,
              .family_names = "tunnel,hook,two-walls,posts",
              .planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      {"--family", "NAME[,NAME...]", "the families (default: tunnel, hook, two-walls and posts)",
       .text = &work.family_names},
      {"--scenes", "N", "scenes of each family, from --seed on (default: 300, from 1000000)",
       .integer = &work.scenes, .low = 1, .high = 100000},
      {"--model", "NAME|FILE", "a denoiser for ur5-soft2 (default: varied)",
       .input = &work.planning.settings.model},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  free(work.columns);
  tp_sampler_close(work.study.sampler);
  tp_planner_close(work.study.planners[1]);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_bench_prior = {
    .name = "bench prior",
    .usage = "[--family NAME[,NAME...]]",
    .summary =
        "Compare planning with and without the network, and its samples given the wrong cloud",
    .example = "thread bench prior --threads 2",
    .run = run,
};
