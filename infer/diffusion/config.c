#include "infer/diffusion/config.h"

#include <stdlib.h>
#include <string.h>

#include "core/io/yaml.h"
#include "core/records/demos.h"
#include "core/util/files.h"
#include "kernels/nn/tensor_ops.h"

static int whole(tp_yaml_node section, const char *key, int low, int high) {
  return tp_yaml_int(tp_yaml_get(section, key), low, high);
}

static float number(tp_yaml_node section, const char *key, float low, float high) {
  return tp_yaml_float(tp_yaml_get(section, key), low, high);
}

static void check_grid(tp_yaml_node node, const tp_network_config *config) {
  const int patches = tp_grid_patches(config);
  if (patches * patches * patches + config->local_tokens != config->scene_tokens || patches < 1 ||
      patches > TP_MAX_GRID_PATCHES) {
    tp_yaml_reject(tp_yaml_get(node, "scene_tokens"),
                   "must be the cube of a number from 1 to %d, plus any local_tokens, since there "
                   "is a grid_cell",
                   TP_MAX_GRID_PATCHES);
  }
  if (config->sees_openings || config->token_radius > 0)
    tp_yaml_reject(tp_yaml_get(node, "grid_cell"), "goes with no sees_openings or token_radius");
}

static void read_network(tp_yaml_node node, tp_network_config *config) {
  enum { WIDEST = 4096 };
  tp_yaml_keys(node,
               "width layers heads feedforward point_widths scene_tokens token_radius predicts "
               "anchored sees_openings faces_goal grid_cell local_tokens");
  config->width = whole(node, "width", 2, WIDEST);
  config->layers = whole(node, "layers", 1, TP_MAX_LAYERS);
  config->heads = whole(node, "heads", 1, WIDEST);
  config->feedforward = whole(node, "feedforward", 1, 4 * WIDEST);
  const tp_yaml_node widths = tp_yaml_get(node, "point_widths");
  const int count = tp_yaml_count(widths, TP_POINT_LAYERS, TP_POINT_LAYERS);
  for (int i = 0; i < count; i++) {
    config->point_widths[i] = tp_yaml_int(tp_yaml_item(widths, i), 1, WIDEST);
  }
  config->scene_tokens = whole(node, "scene_tokens", 1, TP_MAX_KEYS - 2);
  config->token_radius = number(node, "token_radius", 0, 10);
  config->predicts_noise = tp_yaml_choice(tp_yaml_get(node, "predicts"), "trajectory noise") == 1;
  config->anchored = tp_yaml_bool_or(tp_yaml_get(node, "anchored"), false);
  config->sees_openings = tp_yaml_bool_or(tp_yaml_get(node, "sees_openings"), false);
  config->faces_goal = tp_yaml_bool_or(tp_yaml_get(node, "faces_goal"), false);
  config->grid_cell = tp_yaml_float_or(tp_yaml_get(node, "grid_cell"), 0, 1, 0);
  const tp_yaml_node local = tp_yaml_get(node, "local_tokens");
  config->local_tokens = tp_yaml_int_or(local, 0, TP_MAX_LOCAL_TOKENS, 0);
  if (node.yaml->status != TP_OK) return;
  if (config->grid_cell == 0 && config->local_tokens > 0)
    tp_yaml_reject(local, "needs a grid_cell");
  if (config->grid_cell > 0) check_grid(node, config);
  if (config->sees_openings && config->scene_tokens <= TP_SHOWN_OPENINGS) {
    tp_yaml_reject(tp_yaml_get(node, "scene_tokens"), "must be over %d, which openings take",
                   TP_SHOWN_OPENINGS);
  }
  if (config->width % 2 != 0) tp_yaml_reject(tp_yaml_get(node, "width"), "must be even");
  if (config->width % config->heads != 0 || config->width / config->heads > TP_MAX_HEAD_SIZE) {
    tp_yaml_reject(tp_yaml_get(node, "heads"),
                   "must divide the width of %d into parts of at most %d", config->width,
                   TP_MAX_HEAD_SIZE);
  }
}

static void read_diffusion(tp_yaml_node node, tp_diffusion_config *config) {
  tp_yaml_keys(node,
               "timesteps first_beta last_beta steps spacing guidance_strength guidance_start "
               "collision_weight");
  config->timesteps = whole(node, "timesteps", 2, TP_MAX_TIMESTEPS);
  config->first_beta = number(node, "first_beta", 1e-6F, 0.5F);
  // Beyond this the last timestep's signal is too faint to divide by.
  const float highest_beta = tp_min(0.5F, 30 / tp_max((float)config->timesteps, 1));
  config->last_beta = number(node, "last_beta", config->first_beta, highest_beta);
  config->steps = whole(node, "steps", 1, TP_MAX_TIMESTEPS);
  config->spacing = number(node, "spacing", 0.1F, 10);
  config->guidance_strength = number(node, "guidance_strength", 0, 100);
  config->guidance_start = number(node, "guidance_start", 0, 0.999F);
  config->collision_weight = number(node, "collision_weight", 0, 1);
}

static void read_training(tp_yaml_node node, tp_training_config *config) {
  tp_yaml_keys(node,
               "steps batch learning_rate warm_up weight_decay gradient_clip averaging "
               "timestep_power restart_share stop_share stop_distance blind_share "
               "validation_share");
  config->steps = whole(node, "steps", 1, 1000000000);
  config->batch = whole(node, "batch", 1, 4096);
  config->learning_rate = number(node, "learning_rate", 0, 1);
  config->warm_up = number(node, "warm_up", 0, 1);
  config->weight_decay = number(node, "weight_decay", 0, 1);
  config->gradient_clip = number(node, "gradient_clip", 1e-6F, 1e30F);
  config->averaging = number(node, "averaging", 0, 0.999999F);
  config->timestep_power = number(node, "timestep_power", 0.1F, 10);
  config->restart_share = number(node, "restart_share", 0, 1);
  config->stop_share = number(node, "stop_share", 0, 1);
  config->stop_distance = number(node, "stop_distance", 0, 10);
  config->blind_share = number(node, "blind_share", 0, 1);
  config->validation_share = number(node, "validation_share", 0, 0.5F);
}

static void read_losses(tp_yaml_node node, tp_training_config *config) {
  float *weights = config->loss_weights;
  tp_yaml_keys(node, "data curvature temporal rigid tip tip_track");
  weights[TP_LOSS_DATA] = number(node, "data", 0, 1e6F);
  weights[TP_LOSS_CURVATURE] = number(node, "curvature", 0, 1e6F);
  weights[TP_LOSS_TEMPORAL] = number(node, "temporal", 0, 1e6F);
  weights[TP_LOSS_RIGID] = number(node, "rigid", 0, 1e6F);
  weights[TP_LOSS_TIP] = number(node, "tip", 0, 1e6F);
  config->tip_track = tp_yaml_float_or(tp_yaml_get(node, "tip_track"), 0, 1e6F, 0);
}

// Reads `config->text`, and frees it on failure.
static tp_status read_config(const char *source, tp_model_config *config, tp_error *error) {
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_parse(&yaml, config->text, source, error);
  tp_yaml_keys(root, "name network diffusion training losses");
  (void)snprintf(config->name, sizeof config->name, "%s", tp_yaml_text(tp_yaml_get(root, "name")));
  read_network(tp_yaml_get(root, "network"), &config->network);
  read_diffusion(tp_yaml_get(root, "diffusion"), &config->diffusion);
  read_training(tp_yaml_get(root, "training"), &config->training);
  read_losses(tp_yaml_get(root, "losses"), &config->training);
  const tp_status status = tp_yaml_close(&yaml);
  if (status != TP_OK) tp_model_config_free(config);
  return status;
}

tp_status tp_model_config_load(const char *name_or_path, tp_model_config *config, tp_error *error) {
  memset(config, 0, sizeof *config);
  char path[TP_PATH_SIZE];
  const tp_data_kind kind = {"config", "configs/models", ".yaml"};
  TP_TRY(tp_data_find(kind, name_or_path ? name_or_path : "compact", path, error));
  TP_TRY(tp_yaml_read_text(path, &config->text, error));
  return read_config(path, config, error);
}

tp_status tp_model_config_parse(const char *text, tp_model_config *config, tp_error *error) {
  memset(config, 0, sizeof *config);
  config->text = strdup(text);
  if (!config->text) return TP_NO_MEMORY(error);
  return read_config("config", config, error);
}

void tp_model_config_free(tp_model_config *config) {
  free(config->text);
  config->text = NULL;
}

bool tp_same_network(const tp_network_config *a, const tp_network_config *b) {
  return a->width == b->width && a->layers == b->layers && a->heads == b->heads &&
         a->feedforward == b->feedforward &&
         memcmp(a->point_widths, b->point_widths, sizeof a->point_widths) == 0 &&
         (a->token_radius == 0) == (b->token_radius == 0) &&
         a->predicts_noise == b->predicts_noise && a->anchored == b->anchored &&
         a->sees_openings == b->sees_openings && a->faces_goal == b->faces_goal &&
         a->grid_cell == b->grid_cell &&
         (a->grid_cell == 0 || tp_grid_patches(a) == tp_grid_patches(b));
}
