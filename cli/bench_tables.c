#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "train/benchmark.h"

enum { REPORTED_EPISODES = 300, MOST_EPISODES = 100000 };

typedef struct {
  const char *family_names;
  int episodes;
  tp_family families[TP_FAMILY_COUNT];
  int family_count;
  cli_planning planning;
  tp_trial *trials;  // [family_count, episodes]
  cJSON *rows;
} job;

static void show_progress(void *progress, int done) {
  cli_progress_update(progress, done, NULL);
}

static void add_rate(cJSON *row, const char *key, tp_rate rate) {
  cJSON *object = cJSON_AddObjectToObject(row, key);
  cJSON_AddNumberToObject(object, "rate", rate.rate);
  cJSON_AddNumberToObject(object, "low", rate.low);
  cJSON_AddNumberToObject(object, "high", rate.high);
}

static void add_json_row(cJSON *rows, const char *method, const char *family, const tp_summary *sum,
                         cJSON *failed_seeds) {
  cJSON *row = cJSON_CreateObject();
  cJSON_AddStringToObject(row, "method", method);
  cJSON_AddStringToObject(row, "family", family);
  cJSON_AddNumberToObject(row, "episodes", sum->episodes);
  add_rate(row, "clean_success", sum->clean_success);
  add_rate(row, "success", sum->success);
  add_rate(row, "collision", sum->collision);
  add_rate(row, "backbone_in_wall", sum->backbone_in_wall);
  add_rate(row, "refusal", sum->refusal);
  cJSON_AddNumberToObject(row, "tip_distance", sum->tip_distance);
  cJSON_AddNumberToObject(row, "tip_distance_deviation", sum->tip_deviation);
  cJSON_AddNumberToObject(row, "smoothness", sum->smoothness);
  cJSON_AddNumberToObject(row, "sample_error", sum->sample_error);
  cJSON_AddNumberToObject(row, "plans", sum->plans);
  cJSON_AddNumberToObject(row, "colliding_plans", sum->colliding_plans);
  cJSON_AddItemToObject(row, "failed_seeds", failed_seeds);
  cJSON_AddItemToArray(rows, row);
}

static void print_heading(cli_call *call) {
  cli_report_line(
      call,
      "\n| Method | Family | Clean success %% | Success %% | Collision %% | Backbone in wall %% "
      "| Refused %% | Tip mm | Smoothness m² | Sample mm | Colliding plans |\n"
      "|---|---|---|---|---|---|---|---|---|---|---|");
}

static void print_row(cli_call *call, const char *method, const char *family,
                      const tp_summary *sum) {
  const tp_rate rates[] = {sum->clean_success, sum->success, sum->collision, sum->backbone_in_wall,
                           sum->refusal};
  char cells[5][32];
  for (int i = 0; i < 5; i++) {
    snprintf(cells[i], sizeof cells[i], "%.1f (%.1f–%.1f)", 100 * rates[i].rate, 100 * rates[i].low,
             100 * rates[i].high);
  }
  cli_report_line(call,
                  "| %s | %s | %s | %s | %s | %s | %s | %.1f ± %.1f | %.5f | %.1f | %d of %d |",
                  method, family, cells[0], cells[1], cells[2], cells[3], cells[4],
                  1000 * sum->tip_distance, 1000 * sum->tip_deviation, sum->smoothness,
                  1000 * sum->sample_error, sum->colliding_plans, sum->plans);
  fflush(stdout);
}

static cJSON *list_failed_seeds(const tp_benchmark *benchmark, const tp_trial *trials) {
  cJSON *seeds = cJSON_CreateArray();
  for (int i = 0; i < benchmark->episodes; i++) {
    if (trials[i].outcome.score.success && !trials[i].outcome.score.collision) continue;
    cJSON_AddItemToArray(seeds, cJSON_CreateNumber((double)benchmark->first_seed + i));
  }
  return seeds;
}

// The paper's Table I pools these.
static bool starts_with_training_families(const job *work) {
  return work->family_count >= 3 && work->families[0] == TP_FAMILY_SIZE &&
         work->families[1] == TP_FAMILY_POSITION && work->families[2] == TP_FAMILY_NUMBER;
}

static tp_status score_method(cli_call *call, job *work, tp_benchmark benchmark, tp_error *error) {
  const char *method = tp_method_traits_of(benchmark.agent.method).name;
  tp_summary summary;
  for (int f = 0; f < work->family_count; f++) {
    const char *family = tp_family_name(work->families[f]);
    tp_trial *trials = work->trials + (size_t)f * (size_t)work->episodes;
    cli_progress progress = cli_progress_start(family, 0, work->episodes);
    benchmark.family = work->families[f];
    benchmark.watcher = (tp_job_watcher){&progress, show_progress};
    const tp_status status = tp_benchmark_run(&benchmark, trials, error);
    cli_progress_clear(&progress);
    TP_TRY(status);
    TP_TRY(tp_summarise(trials, work->episodes, &summary, error));
    print_row(call, method, family, &summary);
    add_json_row(work->rows, method, family, &summary, list_failed_seeds(&benchmark, trials));
    if (f != 2 || !starts_with_training_families(work)) continue;
    TP_TRY(tp_summarise(work->trials, 3 * work->episodes, &summary, error));
    print_row(call, method, "Table I", &summary);
    add_json_row(work->rows, method, "Table I", &summary, cJSON_CreateNull());
  }
  return TP_OK;
}

static tp_status tabulate(cli_call *call, job *work, tp_error *error) {
  cli_planning *planning = &work->planning;
  TP_TRY(tp_families_parse(work->family_names, work->families, &work->family_count, error));
  TP_TRY(cli_planning_load(planning, error));
  work->trials = calloc((size_t)work->family_count * (size_t)work->episodes, sizeof(tp_trial));
  work->rows = cJSON_CreateArray();
  cli_report_json(call, "rows", work->rows);
  if (!work->trials || !work->rows) return TP_NO_MEMORY(error);
  tp_benchmark benchmark = {.robot = &planning->robot,
                            .agent = planning->settings,
                            .device = call->device,
                            .threads = omp_get_max_threads(),
                            .first_seed = call->seed_given ? call->seed : TP_FIRST_SCORING_SEED,
                            .episodes = work->episodes};
  benchmark.agent.planner.unchecked = true;
  cli_report_text(call, "robot", planning->robot.name);
  cli_report_text(call, "model",
                  planning->settings.model_path ? planning->settings.model_path : "shipped");
  cli_report_count(call, "episodes", work->episodes);
  cli_report_count(call, "first_seed", (int64_t)benchmark.first_seed);
  print_heading(call);
  for (int method = 0; method < TP_METHOD_COUNT; method++) {
    if (planning->method_name && (tp_method)method != planning->settings.method) continue;
    benchmark.agent.method = (tp_method)method;
    TP_TRY(score_method(call, work, benchmark, error));
  }
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.family_names = "size,position,number,angle,distance,tight",
              .episodes = REPORTED_EPISODES,
              .planning = CLI_PLANNING_DEFAULTS};
  const cli_option options[] = {
      {"--family", "NAME[,NAME...]", "the families (default: the paper's six)",
       .text = &work.family_names},
      {"--episodes", "N", "for each family, from --seed on (default: 300, from 1000000)",
       .integer = &work.episodes, .low = 1, .high = MOST_EPISODES},
      {"--method", "NAME", "default or diffusion (default: both)",
       .text = &work.planning.method_name},
      CLI_SAMPLING_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = tabulate(call, &work, error);
  free(work.trials);
  cli_planning_close(&work.planning);
  return status;
}

const cli_command cli_bench_tables = {
    .name = "bench tables",
    .usage = "",
    .summary = "Score the methods on the benchmark's scenes, with 95% intervals",
    .example = "thread bench tables --family tight --method default --episodes 50",
    .run = run,
};
