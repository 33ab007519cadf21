#include "host/control/agent.h"

#include <string.h>

#include "core/util/files.h"
#include "core/util/random.h"
#include "core/util/text.h"
#include "host/control/shape_fit.h"
#include "host/control/soft_load.h"
#include "infer/diffusion/denoiser.h"
#include "infer/planning/workspace_astar.h"

static const tp_method_traits kMethods[TP_METHOD_COUNT] = {
    [TP_METHOD_DEFAULT] = {"default", .feedback = true, .replans = true, .residual = true},
    [TP_METHOD_NO_PRIOR] = {"no-prior", .planner = TP_PLANNER_NO_PRIOR, .feedback = true,
                            .replans = true, .residual = true},
    [TP_METHOD_NETWORK_ONLY] = {"network-only", .planner = TP_PLANNER_NETWORK, .feedback = true,
                                .replans = true, .residual = true},
    [TP_METHOD_PAPER] = {"paper", .planner = TP_PLANNER_PAPER, .replans = true, .residual = true},
    [TP_METHOD_DIFFUSION] = {"diffusion", .planner = TP_PLANNER_PAPER},
    [TP_METHOD_BC] = {"bc", TP_SOURCE_POLICY, .policy = TP_POLICY_BC},
    [TP_METHOD_RL] = {"rl", TP_SOURCE_POLICY, .policy = TP_POLICY_RL},
    [TP_METHOD_BC_RL] = {"bc-rl", TP_SOURCE_POLICY, .policy = TP_POLICY_BC_RL},
    [TP_METHOD_EXPERT] = {"expert", TP_SOURCE_EXPERT, .feedback = true},
};

tp_method_traits tp_method_traits_of(tp_method method) {
  return kMethods[method];
}

tp_status tp_method_parse(const char *name, tp_method *method, tp_error *error) {
  char names[TP_HINT_SIZE] = "";
  for (int i = 0; i < TP_METHOD_COUNT; i++) tp_word_append(names, sizeof names, kMethods[i].name);
  const int index = tp_word_index(names, name);
  if (index < 0)
    return TP_REJECT(error, "there is no method '%s'; %s", name,
                     tp_word_hint(names, name, (char[TP_HINT_SIZE]){0}));
  *method = (tp_method)index;
  return TP_OK;
}

// A shipped policy beats feedback alone only on the arm and under the dynamics that it has learnt.
static tp_status open_on_feedback(const tp_agent_settings *settings, tp_agent *agent,
                                  tp_error *error) {
  char path[TP_PATH_SIZE];
  agent->traits.residual = false;
  if (!settings->rough) return TP_OK;
  TP_TRY(tp_data_find((tp_data_kind){"policy", "models", ".h5"}, TP_ROUGH_POLICY, path, error));
  TP_TRY(tp_residual_open(agent->residual_backend, NULL, path, &agent->residual, error));
  const tp_arm *learnt = &agent->residual.policy.robot.arm, *arm = &agent->robot->arm;
  agent->traits.residual = tp_same_arm(learnt, arm) && learnt->period == arm->period &&
                           tp_level_sag(learnt) == tp_level_sag(arm);
  return TP_OK;
}

static tp_status suits_given(const tp_agent_settings *settings, const tp_agent *agent,
                             tp_error *error) {
  const tp_residual *residual = &agent->residual;
  const double period = residual->policy.robot.arm.period;
  if ((residual->remembers || residual->recurs) && !agent->traits.feedback)
    return TP_REJECT(error, "%s: needs feedback, which the method %s has none of",
                     settings->policy_path, agent->traits.name);
  if (!residual->recurs) return TP_OK;
  if (!settings->rough)
    return TP_REJECT(error, "%s: was trained under rough dynamics, and runs only under those",
                     settings->policy_path);
  if (period == agent->robot->arm.period) return TP_OK;
  return TP_REJECT(error, "%s: was trained for a control period of %g s, and this robot's is %g s",
                   settings->policy_path, period, agent->robot->arm.period);
}

tp_status tp_agent_add_residual(const tp_agent_settings *settings, tp_agent *agent,
                                tp_error *error) {
  const bool is_given =
      settings->policy_path || settings->constant_residual || settings->blank_policy;
  agent->traits.residual =
      kMethods[settings->method].residual && (is_given || agent->robot->arm.segment_count > 0);
  tp_residual_close(&agent->residual);
  if (!agent->traits.residual) return TP_OK;
  TP_TRY(tp_residual_suits(agent->robot, error));
  if (settings->constant_residual)
    return tp_residual_fix(settings->residual, &agent->residual, error);
  if (!agent->residual_backend)
    TP_TRY(tp_backend_open((tp_device){TP_CPU, .fp32 = agent->backend->device.fp32}, 1,
                           &agent->residual_backend, error));
  if (settings->blank_policy)
    return tp_residual_open_blank(agent->residual_backend, agent->robot, &agent->residual, error);
  if (!is_given && agent->traits.feedback) return open_on_feedback(settings, agent, error);
  TP_TRY(tp_residual_open(agent->residual_backend, agent->robot, settings->policy_path,
                          &agent->residual, error));
  return suits_given(settings, agent, error);
}

// Each tensor keeps its own mean and deviation, and every run draws the same noise.
static void replace_with_noise(const tp_network *network, float *weights) {
  for (int p = 0; p < network->parameter_count; p++) {
    float *values = weights + network->parameters[p].offset;
    const int count = tp_parameter_size(&network->parameters[p]);
    double mean = 0, variance = 0;
    for (int i = 0; i < count; i++) mean += (double)values[i] / count;
    for (int i = 0; i < count; i++) variance += (values[i] - mean) * (values[i] - mean) / count;
    tp_random random = tp_random_stream(0, (uint64_t)p);
    for (int i = 0; i < count; i++)
      values[i] = (float)(mean + sqrt(variance) * tp_random_normal(&random));
  }
}

const char *tp_usual_model(tp_method method, const tp_arm *arm) {
  if (kMethods[method].planner == TP_PLANNER_PAPER) return TP_PAPERS_MODEL;
  return tp_is_long_arm(arm) ? TP_SNAKE_MODEL : TP_DEFAULT_MODEL;
}

static tp_status load_model(const char *name, bool noise, tp_model *model, tp_error *error) {
  TP_TRY(tp_model_load(name, model, error));
  if (noise) replace_with_noise(&model->denoiser->network, model->weights);
  return TP_OK;
}

// A model that the user names works alone.
static tp_status load_models(const tp_agent_settings *settings, tp_agent *agent, tp_error *error) {
  const tp_arm *arm = &agent->robot->arm;
  const char *given = settings->model_path, *usual = tp_usual_model(settings->method, arm);
  TP_TRY(load_model(given ? given : usual, settings->noise_weights, &agent->model, error));
  if (given || arm->segment_count == 0 || strcmp(usual, TP_DEFAULT_MODEL) != 0) return TP_OK;
  return load_model(TP_CLUTTER_MODEL, settings->noise_weights, &agent->clutter_model, error);
}

tp_status tp_agent_open(tp_backend *backend, const tp_robot *robot,
                        const tp_agent_settings *settings, tp_agent *agent, tp_error *error) {
  *agent = (tp_agent){.robot = robot, .traits = kMethods[settings->method], .backend = backend};
  agent->traits.feedback &= !settings->no_feedback;
  agent->traits.residual &= !settings->no_residual;
  if (agent->traits.source == TP_SOURCE_POLICY) {
    return tp_baseline_open(backend, robot, agent->traits.policy, settings->policy_path,
                            &agent->baseline, error);
  }
  if (agent->traits.source != TP_SOURCE_PLANNER) return TP_OK;
  if (agent->traits.residual) TP_TRY(tp_agent_add_residual(settings, agent, error));
  tp_planner_settings planner = settings->planner;
  planner.kind = agent->traits.planner;
  if (settings->model)
    return tp_planner_open(backend, robot, settings->model, &planner, &agent->planner, error);
  if (planner.kind != TP_PLANNER_NO_PRIOR) TP_TRY(load_models(settings, agent, error));
  planner.clutter_model = tp_agent_clutter_model(agent);
  return tp_planner_open(backend, robot, &agent->model, &planner, &agent->planner, error);
}

void tp_agent_close(tp_agent *agent) {
  tp_residual_close(&agent->residual);
  tp_backend_close(agent->residual_backend);
  tp_planner_close(agent->planner);
  tp_model_free(&agent->model);
  tp_model_free(&agent->clutter_model);
  tp_baseline_close(&agent->baseline);
}
