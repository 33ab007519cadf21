// The denoisers and policies behind the tables' rows. A file that the run makes is named after a
// fingerprint of all that went into it, so it is found again only while none of that has changed.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "eval/tables/tables.h"
#include "train/common/checkpoint.h"
#include "train/data/demonstrate.h"
#include "train/diffusion/trainer_job.h"

#define LARGEST_MODEL ((size_t)1 << 31U)  // bytes

static tp_status note_missing(tp_scored_variant *scored, tp_status status, const tp_error *error) {
  if (status == TP_BAD_INPUT) scored->missing = *error;
  return status;
}

static const float kDepthSpread = 0.1F;  // m, as for the shipped model

static tp_status make_demos(const tp_tables_study *study, int count, const char *path,
                            tp_error *error) {
  static const tp_family families[] = {TP_FAMILY_SIZE, TP_FAMILY_POSITION, TP_FAMILY_NUMBER};
  const tp_robot *robot = study->benchmark.robot;

  const tp_demonstration_settings settings = {
      .robot = robot,
      .families = families,
      .family_count = 3,
      .depth_spread = kDepthSpread,
      .progress = tp_console_progress(&study->console, "demos"),
      .threads = study->benchmark.threads,
      .ranks = study->benchmark.device.ranks};
  tp_demos demos = {.count = count, .cloud_size = TP_DEFAULT_DEMO_POINTS};
  int replaced = 0;
  tp_status status = tp_demonstrate(&settings, &demos, &replaced, error);
  if (status == TP_OK)
    status = TP_ON_LEADER(settings.ranks, error, tp_demos_write(path, &demos, robot, error));
  tp_demos_free(&demos);
  return status;
}

static tp_status load_demos(tp_tables_study *study, int count, tp_error *error) {
  if (study->demos.count == count) return TP_OK;
  tp_demos_free(&study->demos);
  tp_robot robot = *study->benchmark.robot;  // borrows its texts
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/models/spread-demos-%d.%016" PRIx64 ".h5", study->folder,
                        count, tp_robot_fingerprint(&robot)));
  if (!tp_file_exists(path)) TP_TRY(make_demos(study, count, path, error));
  return tp_demos_read(path, &study->demos, &robot, error);
}

static tp_status train(tp_tables_study *study, const tp_model_config *config,
                       const tp_weights_file *weights, tp_error *error) {
  study->console.note("Training %s", weights->path);
  TP_TRY(load_demos(study, weights->demos, error));
  tp_model model = {0};
  tp_denoiser_training training = {.model = &model};
  tp_status status = tp_model_create(config, study->benchmark.robot, 0, &model, error);
  if (status == TP_OK) {
    status = tp_trainer_open(study->backend, &model, &study->demos,
                             (tp_trainer_settings){.steps = study->training_steps},
                             &training.trainer, error);
  }
  if (status == TP_OK) {
    const tp_job job = tp_trainer_job(&training);
    status = study->console.train(
        &job,
        (tp_training){
            .output = weights->path, .resume = true, .ranks = study->benchmark.device.ranks},
        error);
  }
  tp_trainer_close(training.trainer);
  tp_model_free(&model);
  return status;
}

static tp_status find_or_train(tp_tables_study *study, tp_scored_variant *scored, tp_recipe recipe,
                               const tp_model_config *config, tp_error *error) {
  tp_weights_file *weights = &scored->model;
  weights->demos = recipe == TP_RECIPE_FEW_DEMOS ? TP_PAPERS_DEMOS : study->demo_count;
  const int budget[] = {study->training_steps, weights->demos};
  const uint64_t fingerprint = tp_fingerprint(tp_robot_fingerprint(study->benchmark.robot),
                                              config->text, strlen(config->text));
  TP_TRY(tp_path_format(weights->path, error, "%s/models/%s.%016" PRIx64 ".h5", study->folder,
                        tp_recipe_name(recipe),
                        tp_fingerprint(fingerprint, budget, sizeof budget)));
  if (tp_file_exists(weights->path)) return TP_OK;
  if (scored->wanted) return train(study, config, weights, error);
  return note_missing(scored, TP_REJECT(error, "its model has not been trained yet"), error);
}

static bool uses_denoiser(tp_method method) {
  const tp_method_traits traits = tp_method_traits_of(method);
  return traits.source == TP_SOURCE_PLANNER && traits.planner != TP_PLANNER_NO_PRIOR;
}

tp_status tp_provide_model(tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  if (!uses_denoiser(scored->variant.method)) return TP_OK;
  tp_recipe recipe = scored->variant.recipe;
  if (recipe == TP_RECIPE_MAIN && study->trains_main_model) recipe = TP_RECIPE_ALL_LOSSES;
  if (recipe == TP_RECIPE_MAIN) {
    const char *given = study->benchmark.agent.model_path;
    if (given) return tp_model_find(given, scored->model.path, error);
    scored->usual_model = !study->papers_model || scored->variant.group == TP_GROUP_RIG ||
                          tp_method_traits_of(scored->variant.method).planner == TP_PLANNER_PAPER;
    const char *name = scored->usual_model
                           ? tp_usual_model(scored->variant.method, &study->benchmark.robot->arm)
                           : TP_COMPACT_MODEL;
    return note_missing(scored, tp_model_find(name, scored->model.path, error), error);
  }
  if (!study->folder) {
    return note_missing(scored, TP_REJECT(error, "its model must be trained: add -o FOLDER"),
                        error);
  }
  tp_model_config config;
  tp_status status =
      note_missing(scored, tp_recipe_config(recipe, &study->config, &config, error), error);
  if (status == TP_OK) status = find_or_train(study, scored, recipe, &config, error);
  tp_model_config_free(&config);
  return status;
}

static tp_status fingerprint_file(tp_weights_file *weights, tp_error *error) {
  char *bytes = NULL;
  size_t size = 0;
  TP_TRY(tp_file_read(weights->path, LARGEST_MODEL, &bytes, &size, error));
  weights->fingerprint = tp_fingerprint(0, bytes, size);
  free(bytes);
  return TP_OK;
}

static tp_status describe_policy(tp_weights_file *weights, tp_error *error) {
  tp_policy policy;
  TP_TRY(tp_policy_load(weights->path, &policy, error));
  snprintf(weights->config, sizeof weights->config, "%s", tp_policy_kind_name(policy.kind));
  weights->steps = tp_policy_fact(&policy, "trained_steps", NAN);
  tp_policy_free(&policy);
  return fingerprint_file(weights, error);
}

// Leaves the path empty unless the flags give a policy of that kind.
static tp_status find_given_policy(const tp_tables_study *study, const char *kind,
                                   tp_weights_file *weights, tp_error *error) {
  if (!study->policies) return TP_OK;
  bool found = false;
  if (tp_is_folder(study->policies)) {
    TP_TRY(tp_path_format(weights->path, error, "%s/%s.h5", study->policies, kind));
    found = tp_file_exists(weights->path);
  } else {
    TP_TRY(tp_path_format(weights->path, error, "%s", study->policies));
    TP_TRY(describe_policy(weights, error));
    found = strcmp(weights->config, kind) == 0;
  }
  if (!found) *weights = (tp_weights_file){0};
  return TP_OK;
}

static tp_status describe_agent(const tp_agent *agent, const char *kind, tp_scored_variant *scored,
                                tp_error *error) {
  if (scored->model.path[0]) {
    memcpy(scored->model.config, agent->model.config.name, TP_NAME_SIZE);
    scored->model.steps = agent->model.trained_steps;
    TP_TRY(fingerprint_file(&scored->model, error));
  }
  if (agent->traits.source != TP_SOURCE_POLICY &&
      (!agent->traits.residual || scored->settings.constant_residual)) {
    scored->policy = (tp_weights_file){0};
    scored->settings.policy_path = NULL;
    return TP_OK;
  }
  if (!scored->policy.path[0]) {
    const char *name = agent->residual.recurs ? TP_ROUGH_POLICY : kind;
    TP_TRY(
        tp_data_find((tp_data_kind){"policy", "models", ".h5"}, name, scored->policy.path, error));
  }
  return describe_policy(&scored->policy, error);
}

tp_status tp_prepare_variant(tp_tables_study *study, tp_scored_variant *scored, tp_error *error) {
  TP_TRY(tp_provide_model(study, scored, error));
  const tp_method_traits traits = tp_method_traits_of(scored->variant.method);
  const char *kind =
      traits.source == TP_SOURCE_POLICY ? traits.name : tp_policy_kind_name(TP_POLICY_RESIDUAL);
  if (scored->variant.group == TP_GROUP_RIG) {
    TP_TRY(note_missing(scored, tp_provide_rig(study, scored, error), error));
  } else {
    TP_TRY(find_given_policy(study, kind, &scored->policy, error));
  }
  tp_agent_settings *settings = &scored->settings;
  *settings = tp_variant_settings(&scored->variant, study->benchmark.agent);
  settings->model_path = scored->model.path[0] && !scored->usual_model ? scored->model.path : NULL;
  settings->policy_path = scored->policy.path[0] ? scored->policy.path : NULL;
  tp_agent agent;
  tp_status status =
      tp_agent_open(study->backend, tp_benchmark_of(study, scored).robot, settings, &agent, error);
  if (status == TP_OK) status = describe_agent(&agent, kind, scored, error);
  tp_agent_close(&agent);
  return note_missing(scored, status, error);
}
