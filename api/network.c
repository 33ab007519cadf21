// A model's network, for other frameworks.
#include "api/context.h"
#include "cable/perception/segmenter.h"
#include "cable/planner/vit.h"
#include "infer/diffusion/denoiser.h"
#include "infer/nn/standalone.h"

static tp_status open_policy(const char *path, tp_net **net, tp_error *error) {
  tp_policy policy;
  TP_TRY(tp_policy_load(path, &policy, error));
  const tp_net_parts parts = {policy.network,
                              policy.weights,
                              policy.output,
                              {{"observation", policy.input}},
                              .policy = &policy};
  const tp_status status = tp_net_make(&parts, net, error);
  tp_policy_free(&policy);
  return status;
}

static tp_status open_denoiser(const char *path, tp_net **net, tp_error *error) {
  tp_model model;
  TP_TRY(tp_model_load(path, &model, error));
  const tp_denoiser *own = model.denoiser;
  const tp_net_parts parts = {&own->network,
                              model.weights,
                              own->output,
                              {{"points", own->points},
                               {"start", own->start},
                               {"goal", own->goal},
                               {"time", own->time},
                               {"noisy", own->noisy}},
                              .facts = cJSON_CreateObject()};
  cJSON_AddStringToObject(parts.facts, "config", model.config.text);
  cJSON_AddItemToObject(parts.facts, "normaliser_mean",
                        cJSON_CreateFloatArray(model.normaliser.mean, TP_WAYPOINT_SIZE));
  cJSON_AddItemToObject(parts.facts, "normaliser_deviation",
                        cJSON_CreateFloatArray(model.normaliser.deviation, TP_WAYPOINT_SIZE));
  const tp_status status = tp_net_make(&parts, net, error);
  tp_model_free(&model);
  return status;
}

static tp_status open_classifier(const tp_classifier_kind *kind, const char *path, tp_net **net,
                                 tp_error *error) {
  tp_classifier classifier;
  tp_status status = tp_classifier_load(kind, path, &classifier, error);
  tp_net_parts parts = {classifier.network, classifier.weights, classifier.scores, .facts = NULL};
  for (int i = 0; i < TP_MAX_CLASSIFIER_INPUTS; i++)
    parts.inputs[i] = (tp_net_input){kind->inputs[i], classifier.inputs[i]};
  if (status == TP_OK) status = tp_net_make(&parts, net, error);
  tp_classifier_free(&classifier);
  return status;
}

static tp_status open_net(const char *name_or_path, tp_net **net, tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_model_find(name_or_path, path, error));
  if (tp_is_classifier_file(&tp_vision_kind, path))
    return open_classifier(&tp_vision_kind, path, net, error);
  if (tp_is_classifier_file(&tp_segmenter_kind, path))
    return open_classifier(&tp_segmenter_kind, path, net, error);
  return (tp_is_policy_file(path) ? open_policy : open_denoiser)(path, net, error);
}

tp_status tp_net_open(const char *name_or_path, tp_net **net, tp_error *error) {
  *net = NULL;
  return API_AMONG_FILES(open_net(name_or_path, net, error));
}

tp_status tp_sampled_input(const tp_context *context, int value, int count, float *values,
                           tp_error *error) {
  const tp_planner *planner = context->agent.planner;
  const tp_executor *runner = planner ? tp_planner_network(planner) : NULL;
  if (!runner) return TP_REJECT(error, "the denoiser has not been shown this scene; sample first");
  const tp_network *network = runner->network;
  const tp_buffer *input =
      &network->buffers[value > 0 && value <= network->last_buffer ? value : 0];
  if (!input->kept || count != input->rows * input->width)
    return TP_REJECT(error, "the planner's model has no such input, so it is another network");
  runner->backend->ops->download(runner->backend, values, runner->values[value],
                                 sizeof *values * count);
  return runner->backend->ops->finish(runner->backend, error);
}
