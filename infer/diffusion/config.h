// A model's config: its size, its sampling and its training. docs/training.md lists the keys.
#ifndef INFER_DIFFUSION_CONFIG_H_
#define INFER_DIFFUSION_CONFIG_H_

#include "core/robot/robot.h"
#include "kernels/diffusion/losses.h"

enum { TP_POINT_LAYERS = 3, TP_MAX_LAYERS = 24, TP_MAX_TIMESTEPS = 4096 };

typedef struct {
  int width, layers, heads, feedforward;
  int point_widths[TP_POINT_LAYERS];
  int scene_tokens;
  float token_radius;  // tokens spread within this of the goal, m; 0 draws them uniformly
  bool predicts_noise;
  bool anchored;  // every frame is told the start and goal, and is predicted relative to the start
  bool sees_openings;  // some scene tokens describe the openings nearest to the goal
  bool faces_goal;     // it works in a frame that is turned about the base to face the goal
  float grid_cell;     // m. If it is not 0, the tokens are patches of a grid of such cells
  int local_tokens;    // so many of those are finer patches, along a first estimate's last pose
} tp_network_config;

// A token is a point, and with `sees_openings` also a normal, a radius and a depth.
// With `grid_cell` it is a cube of cells and its place.
enum {
  TP_OPENING_TOKEN = 8,
  TP_PATCH_SIDE = 4,
  TP_PATCH_CELLS = TP_PATCH_SIDE * TP_PATCH_SIDE * TP_PATCH_SIDE,
  TP_PATCH_TOKEN = TP_PATCH_CELLS + 3,
  TP_MAX_GRID_PATCHES = 6,  // along a side
  TP_MAX_LOCAL_TOKENS = 32,
};
static inline int tp_token_width(const tp_network_config *config) {
  if (config->grid_cell > 0) return TP_PATCH_TOKEN;
  return config->sees_openings ? TP_OPENING_TOKEN : 3;
}
static inline int tp_grid_patches(const tp_network_config *config) {
  return (int)lroundf(cbrtf((float)(config->scene_tokens - config->local_tokens)));
}

typedef struct {
  int timesteps;
  float first_beta, last_beta;
  int steps;      // of DDIM
  float spacing;  // the power that spaces them: 2 is quadratic
  float guidance_strength, guidance_start;
  float collision_weight;  // m
} tp_diffusion_config;

typedef struct {
  int steps, batch;
  float learning_rate, warm_up, weight_decay, gradient_clip, averaging;
  float timestep_power;  // timesteps are drawn as a uniform number to this power
  float restart_share;   // of trajectories, which begin part-way along
  float stop_share;      // of trajectories, which end early,
  float stop_distance;   // up to this far from their goal, m
  float blind_share;     // of trajectories, which are shown an empty cloud
  float validation_share;
  float loss_weights[TP_LOSS_TERMS];
  float tip_track;  // see tp_loss_settings
} tp_training_config;

typedef struct {
  char name[TP_NAME_SIZE];
  tp_network_config network;
  tp_diffusion_config diffusion;
  tp_training_config training;
  char *text;  // the YAML, owned
} tp_model_config;

// Takes a shipped config's name, a YAML file's path, or NULL for `compact`.
tp_status tp_model_config_load(const char *name_or_path, tp_model_config *config, tp_error *error);
tp_status tp_model_config_parse(const char *text, tp_model_config *config, tp_error *error);
// Safe on a zeroed config and after a failed load.
void tp_model_config_free(tp_model_config *config);
// Whether the weights of one serve the other.
bool tp_same_network(const tp_network_config *a, const tp_network_config *b);

#endif
