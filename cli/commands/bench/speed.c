#include <stdio.h>
#include <sys/resource.h>

#include "api/context.h"
#include "cli/commands/bench/speed_batch.h"
#include "cli/commands/bench/speed_search.h"
#include "cli/planning.h"
#include "cli/report.h"
#include "core/util/text.h"
#include "eval/speed/peer.h"
#include "eval/speed/roofline.h"
#include "eval/speed/run_python.h"

enum { QUERIES = 16 * TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS };

typedef enum { PLANS, BATCH, SEARCH, STEPS, TRAINING, NEIGHBOURS, RECIPE } part;
static const char kParts[] = "plans batch search steps training neighbours recipe";

// `size` is the candidates of a step, or the points of a cloud.
static const struct {
  const char *key, *label;
  part part;
  bool full;
  int size;
} kRows[] = {
    {"compact_step_1", "denoising, compact, 1", STEPS, false, 1},
    {"compact_step_16", "denoising, compact, 16", STEPS, false, 16},
    {"compact_step_64", "denoising, compact, 64", STEPS, false, 64},
    {"full_step_1", "denoising, full, 1", STEPS, true, 1},
    {"full_step_16", "denoising, full, 16", STEPS, true, 16},
    {"full_step_64", "denoising, full, 64", STEPS, true, 64},
    {"compact_training", "training, compact", TRAINING, false, 0},
    {"full_training", "training, full", TRAINING, true, 0},
    {"neighbours_10000", "neighbours, 10 k", NEIGHBOURS, false, 10000},
    {"neighbours_100000", "neighbours, 100 k", NEIGHBOURS, false, 100000},
    {"neighbours_2000000", "neighbours, 2 M", NEIGHBOURS, false, 2000000},
    {"recipe", "the paper's recipe", RECIPE, true, 1},
};
enum { ROWS = sizeof kRows / sizeof *kRows };

typedef struct {
  int per_family, recipes;
  const char *python, *only;
  bool eager, alone;
  cli_search_timing search;

  uint64_t wanted;  // a bit for each part
  cli_planning planning;
  tp_speed_scenes scenes;
  tp_model_config full_config;
  tp_model compact, full;
  tp_neighbour_trial neighbours[TP_NEIGHBOUR_TRIALS];
  int neighbour_count;
  tp_machine_limits limits;
  tp_plan_timings plans;
  tp_timing ours[ROWS];
  double least[ROWS];        // s, at the machine's limits; 0 where that means nothing
  char timed[TP_HINT_SIZE];  // the rows' keys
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
  cli_report_line(call, "%-24s %9.3f %9.3f %9.3f%s", label, 1e3 * timing.median, 1e3 * timing.low,
                  1e3 * timing.high, rest);
}

static tp_status time_plans(cli_call *call, job *work, tp_error *error) {
  const cli_planning *planning = &work->planning;
  TP_TRY(tp_time_plans(planning->context->agent.planner, &planning->context->robot.arm, call->seed,
                       work->per_family, &work->plans, error));

  cli_report_count(call, "scenes", work->per_family * TP_SPEED_FAMILIES);
  cli_report_count(call, "refused", work->plans.refused);
  cli_report_number(call, "scan_points", work->plans.points, "%.0f");
  cli_report_number(call, "planning_peak_mb", peak_megabytes(), "%.0f");
  cli_report_line(call, "\n%-24s %9s %9s %9s", "ms", "median", "10%", "90%");
  report_row(call, "a whole default plan", work->plans.all, "");
  cJSON *plan = timing_json(work->plans.all);
  for (int f = 0; f < TP_SPEED_FAMILIES; f++) {
    char label[TP_NAME_SIZE];
    (void)snprintf(label, sizeof label, "  %s", tp_family_name(f));
    report_row(call, label, work->plans.families[f], "");
    cJSON_AddItemToObject(plan, tp_family_name(f), timing_json(work->plans.families[f]));
  }
  cli_report_json(call, "plan", plan);
  report_row(call, "a new goal, same scene", work->plans.goals, "");
  cli_report_json(call, "goal", timing_json(work->plans.goals));
  report_row(call, "a tip image, and a check", work->plans.looks, "");
  cli_report_json(call, "look", timing_json(work->plans.looks));
  return TP_OK;
}

static tp_status time_row(job *work, int row, tp_error *error) {
  tp_speed_scenes *scenes = &work->scenes;
  const tp_model *model = kRows[row].full ? &work->full : &work->compact;
  tp_timing *timing = &work->ours[row];
  tp_word_append(work->timed, sizeof work->timed, kRows[row].key);
  if (kRows[row].part == STEPS) {
    work->least[row] =
        tp_least_denoising_time(scenes->backend, &work->limits, model, kRows[row].size);
    return tp_time_denoising(scenes, model, kRows[row].size, timing, error);
  }
  if (kRows[row].part == TRAINING) {
    work->least[row] = tp_least_training_time(&work->limits, model);
    return tp_time_training(scenes, &model->config, timing, error);
  }
  if (kRows[row].part == RECIPE) return tp_time_recipe(scenes, &work->full, timing, error);
  tp_neighbour_trial *trial = &work->neighbours[work->neighbour_count++];
  *trial = (tp_neighbour_trial){.point_count = kRows[row].size, .query_count = QUERIES};
  TP_TRY(tp_neighbour_trial_make(scenes, trial, error));
  return tp_time_neighbours(scenes->backend, trial, timing, error);
}

static tp_status time_ours(cli_call *call, job *work, tp_error *error) {
  tp_speed_scenes *scenes = &work->scenes;
  scenes->backend = work->planning.context->backend;
  scenes->robot = &work->planning.context->robot;
  TP_TRY(tp_speed_scenes_make(scenes, call->seed, work->recipes, error));
  TP_TRY(tp_model_load(TP_COMPACT_MODEL, &work->compact, error));
  TP_TRY(tp_model_config_load("full", &work->full_config, error));
  TP_TRY(tp_model_create(&work->full_config, scenes->robot, 0, &work->full, error));
  TP_TRY(tp_measure_limits(scenes->backend, &work->limits, error));
  cli_report_line(call, "%s", "");
  cli_report_number(call, "limit_gflop_s", work->limits.flops / 1e9, "%.0f");
  cli_report_number(call, "limit_gb_s", work->limits.bytes / 1e9, "%.0f");
  for (int row = 0; row < ROWS; row++) {
    if (work->wanted >> kRows[row].part & 1U) TP_TRY(time_row(work, row, error));
  }
  cli_report_number(call, "peak_mb", peak_megabytes(), "%.0f");
  return TP_OK;
}

// NaN if the peer has not run.
static double peer_ms(const job *work, const char *key) {
  const cJSON *entry = cJSON_GetObjectItem(work->peer, key);
  return cJSON_GetNumberValue(cJSON_GetObjectItem(entry, "median_ms"));
}

static void compare_row(cli_call *call, const job *work, int row) {
  const char *key = kRows[row].key;
  const double ratio = peer_ms(work, key) / (1e3 * work->ours[row].median);
  const double share = work->least[row] > 0 ? work->least[row] / work->ours[row].median : NAN;
  const char *form =
      cJSON_GetStringValue(cJSON_GetObjectItem(cJSON_GetObjectItem(work->peer, key), "form"));
  char rest[2 * TP_NAME_SIZE];
  const int used = isnan(share) ? snprintf(rest, sizeof rest, "%9s", "")
                                : snprintf(rest, sizeof rest, " %7.0f%%", 100 * share);
  if (form)
    (void)snprintf(rest + used, sizeof rest - used, " %9.3f %6.2f  %s", peer_ms(work, key), ratio,
                   form);
  report_row(call, kRows[row].label, work->ours[row], rest);
  cJSON *ours = timing_json(work->ours[row]);
  cJSON_AddNumberToObject(ours, "share_of_limit", share);
  cJSON_AddNumberToObject(ours, "ratio", ratio);
  cli_report_json(call, key, ours);
}

static void report_comparison(cli_call *call, const job *work) {
  const cJSON *peak = cJSON_GetObjectItem(work->peer, "peak_mb");
  if (peak) cli_report_number(call, "peer_peak_mb", cJSON_GetNumberValue(peak), "%.0f");
  cli_report_line(call, "\n%-24s %9s %9s %9s %8s%s", "ms", "median", "10%", "90%", "of limit",
                  work->peer ? " best peer  ratio" : "");
  for (int row = 0; row < ROWS; row++) {
    if (work->wanted >> kRows[row].part & 1U) compare_row(call, work, row);
  }
  cli_report_json(call, "peer",
                  work->peer ? cJSON_Duplicate(work->peer, true) : cJSON_CreateNull());
  const double speed_up = peer_ms(work, "recipe") / (1e3 * work->plans.all.median);
  if (!isfinite(speed_up)) return;
  cli_report_number(call, "speed_up", speed_up, NULL);
  cli_report_line(call, "%s", "");
  cli_report_message(call, "A default plan is %.0f times as fast as the paper's recipe in PyTorch.",
                     speed_up);
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  work->wanted = ~0U;
  if (work->only) TP_TRY(tp_word_set(kParts, "part", work->only, &work->wanted, error));
  if (work->only && work->wanted >> SEARCH & 1U && !work->search.folder)
    return CLI_MISUSE(call, error, "the part `search` needs --motionbenchmaker");
  TP_TRY(cli_open(call, &work->planning, error));
  cli_report_text(call, "backend", work->planning.context->backend->name);
  // Plans come first, so that the first peak of memory is theirs.
  if (work->wanted >> PLANS & 1U) TP_TRY(time_plans(call, work, error));
  if (work->wanted >> BATCH & 1U)
    TP_TRY(cli_time_batches(call, work->planning.context, work->per_family, error));
  work->search.per_set = work->per_family;
  work->search.alone = work->alone;
  if (work->wanted >> SEARCH & 1U && work->search.folder)
    TP_TRY(cli_time_searches(call, &work->search, error));
  if (work->wanted < 1U << STEPS) return TP_OK;
  TP_TRY(time_ours(call, work, error));
  const tp_peer peer = {work->python,   work->eager, work->timed,     &work->scenes,
                        &work->compact, &work->full, work->neighbours};
  const tp_status status = work->alone ? TP_OK : tp_peer_run(&peer, &work->peer, error);
  if (status == TP_OK && !work->alone && !work->peer) cli_note(TP_NO_PEER);
  report_comparison(call, work);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.per_family = 50, .recipes = 3, .planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      {"--only", "PART[,PART...]",
       "some of plans, batch, search, steps, training, neighbours and recipe", .text = &work.only},
      {"--alone", NULL, "time no peer", .on = &work.alone},
      {"--scenes", "N", "scenes of each family to plan in (default: 50)",
       .integer = &work.per_family, .low = 1, .high = 100000},
      {"--motionbenchmaker", "FOLDER", "time the search on its UR5 problems, unpacked there",
       .input = &work.search.folder},
      {"--planner", "PROGRAM", "the search's peer (default: OMPL, from bench/setup.sh)",
       .text = &work.search.peer, .needs = "--motionbenchmaker"},
      {"--recipes", "N", "scenes for the paper's recipe (default: 3)", .integer = &work.recipes,
       .low = 1, .high = TP_MAX_RECIPES},
      {"--python", "PROGRAM", "a Python with the peers (default: that of bench/setup.sh)",
       .text = &work.python},
      {"--eager", NULL, "spare the peer the minutes of torch.compile", .on = &work.eager},
      {"--model", "NAME|FILE", "the denoiser of the plans (default: the shipped one)",
       .input = &work.planning.settings.model},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = measure(call, &work, error);
  cJSON_Delete(work.peer);
  for (int i = 0; i < work.neighbour_count; i++) tp_pool_release(&work.neighbours[i].memory);
  tp_model_free(&work.compact);
  tp_model_free(&work.full);
  tp_model_config_free(&work.full_config);
  tp_speed_scenes_free(&work.scenes);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_bench_speed = {
    .name = "bench speed",
    .usage = "[--only PART[,PART...]] [--alone]",
    .summary = "Time planning, sampling, training and the index beside their peers",
    .example = "thread bench speed --threads 2 --device cpu",
    .run = run,
};
