#include <stdio.h>
#include <sys/resource.h>

#include "cli/peer.h"
#include "cli/planning.h"
#include "cli/report.h"
#include "core/files.h"

enum { COMPACT_CANDIDATES = 4 };

enum { COMPACT_STEP, FULL_STEP, COMPACT_TRAINING, FULL_TRAINING, RECIPE, ROWS };

static const struct {
  const char *key, *label;
} rows[ROWS] = {
    [COMPACT_STEP] = {"compact_step", "denoising step, compact, 4 candidates"},
    [FULL_STEP] = {"full_step", "denoising step, full, 1 candidate"},
    [COMPACT_TRAINING] = {"compact_training", "training step, compact"},
    [FULL_TRAINING] = {"full_training", "training step, full"},
    [RECIPE] = {"recipe", "the paper's recipe"},
};

typedef struct {
  int per_family, recipes;
  const char *python;
  bool eager;

  cli_planning planning;
  tp_speed_scenes scenes;
  tp_model_config full_config;
  tp_model full;
  tp_plan_timings plans;
  tp_timing ours[ROWS];
  cJSON *peer;
} job;

static double peak_megabytes(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
  return (double)usage.ru_maxrss / 1e6;
#else
  return (double)usage.ru_maxrss * 1024 / 1e6;
#endif
}

static cJSON *timing_json(tp_timing timing) {
  cJSON *object = cJSON_CreateObject();
  cJSON_AddNumberToObject(object, "median_ms", 1e3 * timing.median);
  cJSON_AddNumberToObject(object, "low_ms", 1e3 * timing.low);
  cJSON_AddNumberToObject(object, "high_ms", 1e3 * timing.high);
  return object;
}

static void report_row(cli_call *call, const char *label, tp_timing timing, const char *rest) {
  cli_report_line(call, "%-38s %9.2f %9.2f %9.2f%s", label, 1e3 * timing.median, 1e3 * timing.low,
                  1e3 * timing.high, rest);
}

static tp_status time_plans(cli_call *call, job *work, tp_error *error) {
  const cli_planning *planning = &work->planning;
  TP_TRY(tp_time_plans(planning->agent.planner, &planning->robot.arm, call->seed, work->per_family,
                       &work->plans, error));
  cli_report_text(call, "backend", planning->backend->name);
  cli_report_count(call, "scenes", work->per_family * TP_SPEED_FAMILIES);
  cli_report_count(call, "refused", work->plans.refused);
  cli_report_number(call, "scan_points", work->plans.points, "%.0f");
  cli_report_number(call, "peak_memory_mb", peak_megabytes(), "%.0f");
  cli_report_line(call, "\n%-38s %9s %9s %9s", "ms", "median", "10%", "90%");
  report_row(call, "a whole default plan", work->plans.all, "");
  cJSON *plan = timing_json(work->plans.all);
  for (int f = 0; f < TP_SPEED_FAMILIES; f++) {
    char label[TP_NAME_SIZE];
    (void)snprintf(label, sizeof label, "  %s", tp_family_name(f));
    report_row(call, label, work->plans.families[f], "");
    cJSON_AddItemToObject(plan, tp_family_name(f), timing_json(work->plans.families[f]));
  }
  cli_report_json(call, "plan", plan);
  return TP_OK;
}

static tp_status time_ours(const cli_call *call, job *work, tp_error *error) {
  tp_speed_scenes *scenes = &work->scenes;
  const tp_model *compact = &work->planning.agent.model;
  tp_timing *ours = work->ours;
  scenes->backend = work->planning.backend;
  scenes->robot = &work->planning.robot;
  TP_TRY(tp_speed_scenes_make(scenes, call->seed, work->recipes, error));
  TP_TRY(tp_model_config_load("full", &work->full_config, error));
  TP_TRY(tp_model_create(&work->full_config, scenes->robot, 0, &work->full, error));
  cli_note("Timing the denoisers and their training.");
  TP_TRY(tp_time_denoising(scenes, compact, COMPACT_CANDIDATES, &ours[COMPACT_STEP], error));
  TP_TRY(tp_time_denoising(scenes, &work->full, 1, &ours[FULL_STEP], error));
  TP_TRY(tp_time_training(scenes, &compact->config, &ours[COMPACT_TRAINING], error));
  TP_TRY(tp_time_training(scenes, &work->full_config, &ours[FULL_TRAINING], error));
  cli_note("Timing the paper's recipe.");
  return tp_time_recipe(scenes, &work->full, &ours[RECIPE], error);
}

static tp_status time_peer(job *work, tp_error *error) {
  char prepared[TP_PATH_SIZE];
  (void)snprintf(prepared, sizeof prepared, "%s/.deps/peer/bin/python", tp_data_folder());
  if (!work->python && !tp_file_exists(prepared)) {
    cli_note(
        "There is no peer to compare with: run bench/setup.sh, or name a Python with --python.");
    return TP_OK;
  }
  const cli_peer peer = {.python = work->python ? work->python : prepared,
                         .eager = work->eager,
                         .scenes = &work->scenes,
                         .compact = &work->planning.agent.model,
                         .candidates = COMPACT_CANDIDATES,
                         .full = &work->full};
  return cli_peer_run(&peer, &work->peer, error);
}

// NaN if the peer has not run.
static double peer_ms(const job *work, int row) {
  const cJSON *entry = cJSON_GetObjectItem(work->peer, rows[row].key);
  return cJSON_GetNumberValue(cJSON_GetObjectItem(entry, "median_ms"));
}

static void report_comparison(cli_call *call, const job *work) {
  cli_report_line(call, "\n%-38s %9s %9s %9s%s", "ms", "median", "10%", "90%",
                  work->peer ? "   PyTorch  ratio  its best form" : "");
  for (int i = 0; i < ROWS; i++) {
    const double ratio = peer_ms(work, i) / (1e3 * work->ours[i].median);
    const cJSON *entry = cJSON_GetObjectItem(work->peer, rows[i].key);
    const char *form = cJSON_GetStringValue(cJSON_GetObjectItem(entry, "form"));
    char rest[2 * TP_NAME_SIZE] = "";
    if (form) (void)snprintf(rest, sizeof rest, " %9.2f %6.2f  %s", peer_ms(work, i), ratio, form);
    report_row(call, rows[i].label, work->ours[i], rest);
    cJSON *ours = timing_json(work->ours[i]);
    cJSON_AddNumberToObject(ours, "ratio", ratio);
    cli_report_json(call, rows[i].key, ours);
  }
  cli_report_json(call, "peer",
                  work->peer ? cJSON_Duplicate(work->peer, true) : cJSON_CreateNull());
  const double speed_up = peer_ms(work, RECIPE) / (1e3 * work->plans.all.median);
  cli_report_number(call, "speed_up", speed_up, NULL);
  if (!work->peer) return;
  cli_report_line(call, "%s", "");
  cli_report_message(call,
                     "A default plan is %.0f times as fast as the paper's recipe in PyTorch %s.",
                     speed_up, cJSON_GetStringValue(cJSON_GetObjectItem(work->peer, "version")));
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  TP_TRY(cli_planning_open(call, &work->planning, error));
  // Plans come first, so that the peak memory is theirs.
  TP_TRY(time_plans(call, work, error));
  if (work->recipes == 0) return TP_OK;
  TP_TRY(time_ours(call, work, error));
  const tp_status status = time_peer(work, error);
  report_comparison(call, work);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.per_family = 50, .recipes = 3, .planning = CLI_PLANNING_DEFAULTS};
  const cli_option options[] = {
      {"--scenes", "N", "scenes of each family to plan in (default: 50)",
       .integer = &work.per_family, .low = 1, .high = 100000},
      {"--recipes", "N", "scenes for the paper's recipe (default: 3); 0 times the plans alone",
       .integer = &work.recipes, .low = 0, .high = TP_MOST_RECIPES},
      {"--python", "PROGRAM", "a Python with PyTorch (default: that of bench/setup.sh)",
       .text = &work.python},
      {"--eager", NULL, "spare the peer the minutes of torch.compile", .on = &work.eager},
      {"--model", "FILE", "the denoiser (default: the shipped one)",
       .input = &work.planning.settings.model_path},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  cJSON_Delete(work.peer);
  tp_model_free(&work.full);
  tp_model_config_free(&work.full_config);
  tp_speed_scenes_free(&work.scenes);
  cli_planning_close(&work.planning);
  return status;
}

const cli_command cli_bench_speed = {
    .name = "bench speed",
    .usage = "[--scenes N] [--recipes N] [--python PROGRAM]",
    .summary = "Time planning, sampling and training beside PyTorch",
    .example = "thread bench speed --threads 2 --device cpu",
    .run = run,
};
