#include "eval/tables/tables.h"

#include <stdlib.h>
#include <string.h>

#include "api/context.h"
#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/routing.h"
#include "cli/training.h"
#include "eval/columns.h"
#include "eval/scene_export.h"

enum { MAX_EPISODES = 100000, MAX_DEMOS = 100000, QUICK_MAP_SCENES = 2 };

typedef struct {
  int episodes, training_steps, demos;
} budget;

static const budget kDefaultBudget = {TP_REPORTED_EPISODES, 1500, 3000};
static const budget kQuickBudget = {10, 40, 300};

typedef struct {
  const char *family_names, *variant_names, *config, *export, *column_names;
  cli_numbers segments;
  budget given;  // 0 where a flag is not
  bool train_only, routing_only;
  cli_planning planning;
  unsigned families;  // that --family names
  tp_tables_study study;
  tp_map_study map;
} job;

static bool wants_map(const job *work) {
  return work->column_names || work->map.problems || work->segments.count;
}

static tp_status read_families(job *work, tp_error *error) {
  if (!work->family_names) return TP_OK;
  tp_family families[TP_FAMILY_COUNT];
  int count = 0;
  TP_TRY(tp_families_parse(work->family_names, families, &count, error));
  bool for_snakes = true;
  for (int i = 0; i < count; i++) {
    work->families |= 1U << families[i];
    for_snakes &= tp_family_is_for_snakes(families[i]);
  }
  if (for_snakes && !work->map.robot_given) work->planning.settings.robot = TP_SNAKE_ROBOT;
  return TP_OK;
}

// An ablation leaves its own families only if --method names it.
static tp_status choose_rows(job *work, tp_error *error) {
  uint64_t chosen = 0;
  if (work->variant_names) TP_TRY(tp_variants_parse(work->variant_names, &chosen, error));
  for (int i = 0; i < TP_VARIANT_COUNT; i++) {
    tp_scored_variant *scored = &work->study.variants[i];
    scored->variant = tp_variant_at(i);
    const bool is_method = i < TP_METHOD_COUNT, named = chosen >> i & 1U;
    if (work->variant_names ? !named : !is_method && !work->study.folder) continue;
    const unsigned own = tp_group_families(scored->variant.group);
    scored->wanted = work->families ? work->families : own;
    if (!is_method && !named) scored->wanted &= own;
  }
  return TP_OK;
}

static tp_status choose_folder(const cli_call *call, job *work, tp_error *error) {
  tp_tables_study *study = &work->study;
  const bool selects = work->family_names || work->variant_names || work->given.episodes ||
                       call->seed_given || work->planning.settings.model || wants_map(work);
  const bool trains =
      work->config || work->given.training_steps || work->given.demos || work->train_only;
  if (work->export && (study->folder || work->variant_names || trains)) {
    return CLI_MISUSE(call, error, "--export runs nothing, so leave out -o, --method and training");
  }
  if (study->folder || work->export) return TP_OK;
  if (selects && trains) return CLI_MISUSE(call, error, "training needs a folder: add -o FOLDER");
  if (!selects) study->folder = study->quick ? "tables-quick" : "tables";
  return TP_OK;
}

// The models to train take after the main one unless --config says otherwise.
static tp_status load_config(job *work, tp_error *error) {
  const char *model_path = work->planning.settings.model;
  if (!model_path) return tp_model_config_load(work->config, &work->study.config, error);
  tp_model model;
  TP_TRY(tp_model_load(model_path, &model, error));
  const tp_status status =
      work->config ? tp_model_config_load(work->config, &work->study.config, error)
                   : tp_model_config_parse(model.config.text, &work->study.config, error);
  tp_model_free(&model);
  return status;
}

static int first_given(int flag, int fallback) {
  return flag ? flag : fallback;
}

static tp_status set_up(cli_call *call, job *work, tp_error *error) {
  tp_tables_study *study = &work->study;
  work->map.robot_given = work->planning.settings.robot != NULL;
  TP_TRY(read_families(work, error));
  TP_TRY(choose_folder(call, work, error));
  TP_TRY(choose_rows(work, error));
  TP_TRY(cli_settle(call, &work->planning, error));
  TP_TRY(api_open(&work->planning.settings, call->device, &work->planning.context, error));
  work->planning.context->settings.method = TP_METHOD_DEFAULT;
  TP_TRY(load_config(work, error));
  budget usual = study->quick ? kQuickBudget : kDefaultBudget;
  if (work->config && !study->quick) usual.training_steps = study->config.training.steps;
  study->training_steps = first_given(work->given.training_steps, usual.training_steps);
  study->demo_count = first_given(work->given.demos, usual.demos);
  study->trains_main_model = work->config && !work->planning.settings.model;
  study->console = CLI_CONSOLE;
  study->papers_model = !work->families;
  study->constant_given = work->planning.constant_residual.count > 0;
  study->benchmark = (tp_benchmark){.robot = &work->planning.context->robot,
                                    .agent = work->planning.context->settings,
                                    .device = call->device,
                                    .threads = call->threads,
                                    .looks = !study->papers_model,
                                    .dynamics = work->planning.context->dynamics,
                                    .first_seed = cli_first_scored_seed(call),
                                    .episodes = first_given(work->given.episodes, usual.episodes)};
  return TP_OK;
}

// A later run goes on in the same folder, which it knows by a part that `own` matches. Any other
// must hold nothing that `written` matches.
static tp_status check_folder(const cli_call *call, const char *folder, const char *own,
                              const char *written, tp_error *error) {
  if (call->force || (own && tp_folder_holds(folder, own)) || !tp_folder_holds(folder, written))
    return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                 "%s holds other files; choose another folder, or add --force", folder);
}

static tp_status export_scenes(cli_call *call, const job *work, tp_error *error) {
  const unsigned families = work->families ? work->families : tp_group_families(TP_GROUP_METHODS);
  tp_benchmark benchmark = work->study.benchmark;
  for (int family = 0; family < TP_FAMILY_COUNT; family++) {
    if (!(families >> family & 1U)) continue;
    char folder[TP_PATH_SIZE];
    TP_TRY(tp_path_format(folder, error, "%s/%s", work->export, tp_family_name(family)));
    TP_TRY(TP_ON_LEADER(call->device.ranks, error, check_folder(call, folder, NULL, "*", error)));
    TP_TRY(tp_folder_make(folder, error));
    benchmark.family = (tp_family)family;
    benchmark.progress = cli_progress(tp_family_name(family));
    TP_TRY(tp_benchmark_export(&benchmark, folder, error));
  }
  cli_report_count(call, "scenes", (int64_t)benchmark.episodes * __builtin_popcount(families));
  cli_report_bool(call, "quick", work->study.quick);
  cli_report_message(call, "Wrote %s", work->export);
  return TP_OK;
}

static tp_status make_folders(const char *folder, tp_error *error) {
  static const char *const parts[] = {"models", "episodes"};
  char path[TP_PATH_SIZE];
  for (int i = 0; i < 2; i++) {
    TP_TRY(tp_path_format(path, error, "%s/%s", folder, parts[i]));
    TP_TRY(tp_folder_make(path, error));
  }
  TP_TRY(tp_path_format(path, error, "%s/tables.md", folder));
  return tp_file_check_writable(path, error);
}

static tp_status train_models(cli_call *call, tp_tables_study *study, tp_error *error) {
  for (int i = 0; i < TP_VARIANT_COUNT; i++) {
    tp_scored_variant *scored = &study->variants[i];
    const tp_status status = scored->wanted ? tp_provide_model(study, scored, error) : TP_OK;
    if (!scored->missing.reason) TP_TRY(status);
    if (scored->missing.reason) cli_note("%s: %s", scored->variant.name, error->message);
  }
  cli_report_message(call, "The models are in %s/models", study->folder);
  return TP_OK;
}

static tp_status prepare(tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  TP_TRY(tp_prepare_variant(study, scored, error));
  if (!scored->variant.constant_residual) return TP_OK;
  if (!study->constant_given) TP_TRY(tp_seek_constant(study, scored, error));
  const tp_vec3 constant = tp_scale(scored->settings.residual, 1000);
  snprintf(scored->remark, sizeof scored->remark, "residual of %.1f, %.1f, %.1f mm (%s)",
           constant.x, constant.y, constant.z,
           study->constant_given ? "given" : "the best found on tuning seeds");
  return TP_OK;
}

static tp_status show_row(const cli_call *call, const tp_tables_study *study,
                          const tp_scored_variant *scored, unsigned families, cJSON *rows,
                          tp_error *error) {
  TP_TRY(tp_add_row(study, scored, families, rows, error));
  if (call->json) return TP_OK;
  cli_progress_clear();
  tp_put_markdown_row(stdout, cJSON_GetArrayItem(rows, cJSON_GetArraySize(rows) - 1), false);
  fflush(stdout);
  return TP_OK;
}

static tp_status score_variant(const cli_call *call, tp_tables_study *study,
                               tp_scored_variant *scored, cJSON *rows, tp_error *error) {
  if (!scored->wanted && !study->folder) return TP_OK;
  const tp_status status = prepare(study, scored, error);
  if (!scored->missing.reason) TP_TRY(status);
  for (int family = 0; family < TP_FAMILY_COUNT; family++) {
    if (!scored->missing.reason) TP_TRY(tp_gather_trials(study, scored, family, error));
    if (!(scored->wanted >> family & 1U)) continue;
    TP_TRY(show_row(call, study, scored, 1U << family, rows, error));
    if (family == TP_FAMILY_NUMBER && (~scored->wanted & TP_TRAINING_FAMILIES) == 0) {
      TP_TRY(show_row(call, study, scored, TP_TRAINING_FAMILIES, rows, error));
    }
  }
  return TP_OK;
}

static tp_status write_outputs(cli_call *call, const tp_tables_study *study, const char *notice,
                               tp_error *error) {
  cJSON *document = cJSON_CreateObject();
  cJSON_AddStringToObject(document, "notice", notice);
  cJSON_AddBoolToObject(document, "quick", study->quick);
  cJSON_AddStringToObject(document, "robot", study->benchmark.robot->name);
  cJSON_AddStringToObject(document, "backend", study->backend->name);
  cJSON_AddNumberToObject(document, "episodes", study->benchmark.episodes);
  cJSON_AddNumberToObject(document, "first_seed", (double)study->benchmark.first_seed);
  cJSON_AddStringToObject(document, "paper", tp_paper_credit);
  tp_status status = tp_add_tables(study, document, error);
  if (status == TP_OK) status = tp_write_tables(study, document, error);
  if (status == TP_OK) status = tp_write_charts(study, document, error);
  int missing = 0;
  const cJSON *table, *row;
  cJSON_ArrayForEach(table, tp_row_field(document, "tables")) {
    if (cJSON_IsTrue(tp_row_field(table, "by_hole"))) continue;
    cJSON_ArrayForEach(row, tp_row_field(table, "rows")) missing +=
        tp_row_field(row, "missing") != NULL;
  }
  cJSON_Delete(document);
  TP_TRY(status);
  cli_report_count(call, "missing_rows", missing);
  cli_report_message(call, "Wrote %s/tables.md, with its CSV, JSON and charts", study->folder);
  return TP_OK;
}

static tp_status tabulate(cli_call *call, job *work, tp_error *error) {
  tp_tables_study *study = &work->study;
  cJSON *rows = cli_report_rows(call, "rows");
  if (!rows) return TP_NO_MEMORY(error);
  cli_report_text(call, "robot", study->benchmark.robot->name);
  cli_report_count(call, "episodes", study->benchmark.episodes);
  cli_report_count(call, "first_seed", (int64_t)study->benchmark.first_seed);
  if (!call->json) tp_put_markdown_heading(stdout, false);
  for (int i = 0; i < TP_VARIANT_COUNT; i++) {
    TP_TRY(score_variant(call, study, &study->variants[i], rows, error));
  }
  char notice[TP_NOTICE_SIZE];
  tp_study_notice(study, notice);
  cli_report_line(call, "%s", "");
  cli_report_text(call, "notice", notice);
  if (study->folder)
    TP_TRY(TP_ON_LEADER(call->device.ranks, error, write_outputs(call, study, notice, error)));
  for (int i = 0; work->variant_names && i < TP_VARIANT_COUNT; i++) {
    const tp_scored_variant *scored = &study->variants[i];
    if (!scored->wanted || !scored->missing.reason) continue;
    *error = scored->missing;
    tp_error_prefix(error, "%s cannot run", scored->variant.name);
    return TP_BAD_INPUT;
  }
  return TP_OK;
}

static tp_status tabulate_routing(cli_call *call, job *work, FILE *text, tp_error *error) {
  tp_routing_study study = {work->study.folder,
                            work->study.quick,
                            {call->device, .threads = call->threads},
                            {work->given.episodes, cli_first_scored_seed(call)},
                            CLI_CONSOLE,
                            .text = text};
  study.insertion = cli_report_rows(call, "insertion");
  study.routing = cli_report_rows(call, "routing");
  return tp_routing_tables(&study, error);
}

static tp_status read_segment_counts(const cli_call *call, job *work, tp_error *error) {
  tp_map_study *map = &work->map;
  if (work->segments.count && map->robot_given)
    return CLI_MISUSE(call, error, "--segments makes its own robots, so leave out --robot");
  for (map->snake_count = 0; map->snake_count < work->segments.count; map->snake_count++) {
    const float count = work->segments.values[map->snake_count];
    if (count != floorf(count) || count < 1 || count > TP_MAX_SEGMENTS)
      return CLI_MISUSE(call, error, "--segments takes whole numbers from 1 to %d, not %g",
                        TP_MAX_SEGMENTS, count);
    map->segment_counts[map->snake_count] = (int)count;
  }
  return TP_OK;
}

static tp_status tabulate_map(cli_call *call, job *work, FILE *text, tp_error *error) {
  tp_map_study *map = &work->map;
  tp_benchmark benchmark = work->study.benchmark;
  map->every_column =
      work->column_names ? strcmp(work->column_names, "all") == 0 : !wants_map(work);
  if (work->column_names && !map->every_column)
    TP_TRY(tp_given_parse(work->column_names, &map->given, error));
  TP_TRY(read_segment_counts(call, work, error));
  if (work->variant_names) TP_TRY(tp_variants_parse(work->variant_names, &map->variants, error));
  if (work->study.quick && !work->given.episodes) benchmark.episodes = QUICK_MAP_SCENES;
  map->benchmark = &benchmark;
  map->progress = cli_progress(NULL);
  map->families = work->families;
  map->max_problems = work->given.episodes;
  const tp_status status = tp_map_tables(map, cli_report_rows(call, "map"), text, error);
  map->benchmark = NULL;
  return status;
}

// Prints the Markdown that `make` writes, and with a folder keeps it there as NAME.md.
static tp_status publish(cli_call *call, job *work, const char *name,
                         tp_status (*make)(cli_call *, job *, FILE *, tp_error *),
                         tp_error *error) {
  char *text = NULL, path[TP_PATH_SIZE];
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) return TP_NO_MEMORY(error);
  tp_status status = make(call, work, stream, error);
  fclose(stream);
  const char *folder = work->study.folder;
  if (status == TP_OK) cli_report_line(call, "%s", text);
  if (status == TP_OK && folder) status = tp_path_format(path, error, "%s/%s.md", folder, name);
  if (status == TP_OK && folder) status = tp_file_write(path, text, size, error);
  free(text);
  return status;
}

static tp_status carry_out(cli_call *call, job *work, tp_error *error) {
  tp_tables_study *study = &work->study;
  TP_TRY(set_up(call, work, error));
  if (work->export) return export_scenes(call, work, error);
  if (study->policies && !tp_is_folder(study->policies)) {
    tp_policy policy;
    TP_TRY(tp_policy_load(study->policies, &policy, error));
    tp_policy_free(&policy);
  }
  study->backend = work->planning.context->backend;
  if (study->folder)
    TP_TRY(TP_ON_LEADER(
        call->device.ranks, error,
        check_folder(call, study->folder, "episodes", "*.md *.csv *.json *.png", error)));
  if (study->folder) TP_TRY(make_folders(study->folder, error));
  cli_report_bool(call, "quick", study->quick);
  if (work->train_only) return train_models(call, study, error);
  tp_ranks *ranks = call->device.ranks;
  if (wants_map(work))
    return TP_ON_LEADER(ranks, error, publish(call, work, "map", tabulate_map, error));
  const bool selects = work->family_names || work->variant_names;
  if (work->routing_only && selects)
    return CLI_MISUSE(call, error, "--routing takes no --family or --method");
  if (work->routing_only || (study->folder && !selects))
    TP_TRY(TP_ON_LEADER(ranks, error, publish(call, work, "routing", tabulate_routing, error)));
  if (work->routing_only) return TP_OK;
  if (study->folder && !selects && !work->given.episodes)
    TP_TRY(TP_ON_LEADER(ranks, error, publish(call, work, "map", tabulate_map, error)));
  return tabulate(call, work, error);
}

static tp_status parse(cli_call *call, job *work, tp_error *error) {
  const cli_option options[] = {
      {"--output", "FOLDER",
       "where to keep the tables, models and episodes; a later run goes on there (default: tables, "
       "or none "
       "if --family, --method, --episodes, --seed or --model is given)",
       .text = &work->study.folder},
      CLI_FORCE_OPTION(call),
      {"--quick", NULL, "a small budget, to try the whole run", .on = &work->study.quick},
      {"--family", "NAME[,NAME...]", "the families to run (default: the paper's five, and tight)",
       .text = &work->family_names},
      {"--method", "NAME[,NAME...]", "the methods or ablations to run (default: all)",
       .text = &work->variant_names},
      {"--episodes", "N", "episodes of each family, from --seed on (default: 300, from 1000000)",
       .integer = &work->given.episodes, .low = 1, .high = MAX_EPISODES},
      CLI_DYNAMICS_OPTION(&work->planning),
      CLI_SAMPLING_OPTIONS(&work->planning),
      {"--policy", "FILE|FOLDER", "a policy, or a folder of KIND.h5, in place of the shipped ones",
       .input = &work->study.policies},
      {"--constant-residual", "X,Y,Z",
       "the offset of the row constant-residual, in metres (default: the best one found)",
       .numbers = &work->planning.constant_residual, .low = 3, .high = 3},
      CLI_GROUP(
          "Training",
          {"--config", "NAME|FILE", "train every model with this config; full is the paper's size",
           .input = &work->config},
          {"--train-steps", "N",
           "steps for each model that is trained (default: 1500, or --config's)",
           .integer = &work->given.training_steps, .low = 1, .high = 1e9},
          {"--demos", "N", "demonstrations to train them on (default: 3000)",
           .integer = &work->given.demos, .low = 1, .high = MAX_DEMOS},
          {"--train-only", NULL, "train the models, and run no episode", .on = &work->train_only}),
      {"--routing", NULL, "the tables of cable routing alone, with 100 episodes a row",
       .on = &work->routing_only},
      CLI_GROUP(
          "Scenes that are not walls",
          {"--given", "COLUMN[,COLUMN...]",
           "the table of scenes that are not walls alone: all, or cad, five-views, one-view, "
           "bare-cloud, stereo or looking",
           .text = &work->column_names},
          {"--motionbenchmaker", "FOLDER", "score its UR5 problems, unpacked there, in that table",
           .input = &work->map.problems},
          {"--segments", "N[,N...]",
           "plan from CAD for snakes of these many segments (default family: deep)",
           .numbers = &work->segments, .low = 1, .high = TP_MAX_SEGMENTS},
          {"--margin", "M",
           "the least clearance that plans keep, in metres (default: as `plan` takes)",
           .number = &work->planning.settings.margin, .needs = "--motionbenchmaker"},
          {"--one-at-a-time", NULL, "give each plan all the threads, to time it",
           .on = &work->map.one_at_a_time}),
      {"--export", "FOLDER", "write the scenes, their scans and their CAD there, and run nothing",
       .text = &work->export},
      {0}};
  return cli_parse(call, options, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job *work = calloc(1, sizeof *work);
  if (!work) return TP_NO_MEMORY(error);
  work->planning = cli_planning_defaults(CLI_NO_MODEL);
  tp_status status = parse(call, work, error);
  if (status == TP_OK) status = carry_out(call, work, error);
  for (int i = 0; i < TP_VARIANT_COUNT; i++) {
    for (int family = 0; family < TP_FAMILY_COUNT; family++) {
      free(work->study.variants[i].trials[family]);
    }
  }
  tp_demos_free(&work->study.demos);
  tp_robot_free(&work->study.rig_robot);
  tp_model_config_free(&work->study.config);
  tp_close(work->planning.context);
  free(work);
  return status;
}

const cli_command cli_bench_tables = {
    .name = "bench tables",
    .usage = "[-o FOLDER]",
    .summary = "Score every method on the benchmark, and write the paper's tables with charts",
    .example = "thread bench tables --family tight --method default --episodes 50",
    .run = run,
    .spans_ranks = true,
};
