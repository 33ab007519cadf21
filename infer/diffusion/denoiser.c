#include "infer/diffusion/denoiser.h"

#include <string.h>

// Scales the first weights of layers whose result should start out small.
#define QUIET 0.1F

typedef struct {
  tp_network *net;
  const tp_network_config *config;
  int memories[TP_MAX_LAYERS];  // each layer's keys and values
} builder;

static int shared_input(const builder *b, int rows, int width) {
  return tp_network_input(b->net, (tp_buffer){.rows = rows, .width = width, .shared = true});
}

// The layers that see every frame or token do nearly all the work, so they alone round. The goal,
// the start and the points come in at full precision.
static void round_the_bulk(tp_network *net) {
  for (const tp_layer *layer = net->layers; layer < net->layers + net->layer_count; layer++) {
    const tp_buffer *in = &net->buffers[layer->x];
    if (layer->kind != TP_LAYER_LINEAR || in->rows <= 2 || in->width <= TP_OPENING_TOKEN) continue;
    net->parameters[layer->weight].rounds = true;
  }
}

// A modality's projection, and its type embedding.
static int token(const builder *b, int x, const char *modality) {
  x = tp_network_linear(b->net, x, (tp_linear){.outputs = b->config->width}, "%s_projection",
                        modality);
  return tp_network_embedding(b->net, x, 1, "%s_type", modality);
}

static int keys_and_values(const builder *b, int tokens, int layer) {
  return tp_network_linear(b->net, tokens, (tp_linear){.outputs = 2 * b->config->width},
                           "layers.%d.cross_keys_values", layer);
}

static void describe_scene(builder *b, int points) {
  int x = points;
  for (int i = 0; i < TP_POINT_LAYERS; i++) {
    const tp_linear lift = {.outputs = b->config->point_widths[i], .activation = TP_RELU};
    x = tp_network_linear(b->net, x, lift, "point_encoder.%d", i);
  }
  x = token(b, x, "point");
  for (int i = 0; i < b->config->layers; i++) b->memories[i] = keys_and_values(b, x, i);
}

static int perceptron(const builder *b, int x, int hidden, int residual, const char *name) {
  const tp_linear in = {.outputs = hidden, .activation = TP_GELU};
  const tp_linear out = {.outputs = b->config->width, .residual = residual};
  x = tp_network_linear(b->net, x, in, "%s_in", name);
  return tp_network_linear(b->net, x, out, "%s_out", name);
}

// Returns the row that an anchored network adds to every frame, or 0.
static int describe_task(builder *b, int start, int goal) {
  const int start_token = token(b, start, "start");
  const int goal_token = token(b, goal, "goal");
  const int tokens = tp_network_stack(b->net, start_token, goal_token);
  for (int i = 0; i < b->config->layers; i++) {
    b->memories[i] = tp_network_stack(b->net, b->memories[i], keys_and_values(b, tokens, i));
  }
  if (!b->config->anchored) return 0;
  const int task = tp_network_add(b->net, start_token, goal_token);
  return perceptron(b, task, 2 * b->config->feedforward, task, "task");
}

// Closes a residual branch.
static int merge(const builder *b, int x, int branch, int layer, const char *name) {
  const tp_linear out = {
      .outputs = b->config->width, .residual = x, .gain = 1 / sqrtf(3 * (float)b->config->layers)};
  return tp_network_linear(b->net, branch, out, "layers.%d.%s_out", layer, name);
}

// Opens one.
static int branch(const builder *b, int x, tp_linear in, int layer, const char *name) {
  x = tp_network_norm(b->net, x, "layers.%d.%s_norm", layer, name);
  return tp_network_linear(b->net, x, in, "layers.%d.%s_in", layer, name);
}

static int describe_layer(const builder *b, int x, int layer) {
  const tp_network_config *config = b->config;
  int y = branch(b, x, (tp_linear){.outputs = 3 * config->width}, layer, "self");
  x = merge(b, x, tp_network_attention(b->net, y, 0, config->heads), layer, "self");
  y = branch(b, x, (tp_linear){.outputs = config->width}, layer, "cross");
  x = merge(b, x, tp_network_attention(b->net, y, b->memories[layer], config->heads), layer,
            "cross");
  const tp_linear widen = {.outputs = config->feedforward, .activation = TP_GELU};
  return merge(b, x, branch(b, x, widen, layer, "feedforward"), layer, "feedforward");
}

static int describe_step(const builder *b, int time_row, int noisy, int task) {
  const tp_network_config *config = b->config;
  const tp_linear in = {.outputs = config->width, .gain = config->predicts_noise ? 1 : QUIET};
  int x = tp_network_linear(b->net, noisy, in, "frame_projection");
  x = tp_network_embedding(b->net, x, TP_PATH_WAYPOINTS, "frame_positions");
  x = tp_network_add(b->net, x, time_row);
  if (task) x = tp_network_add(b->net, x, task);
  for (int i = 0; i < config->layers; i++) x = describe_layer(b, x, i);
  x = tp_network_norm(b->net, x, "output_norm");
  return tp_network_linear(b->net, x, (tp_linear){.outputs = TP_WAYPOINT_SIZE, .gain = QUIET},
                           "output");
}

tp_status tp_denoiser_describe(const tp_network_config *config, tp_denoiser *denoiser,
                               tp_error *error) {
  builder b = {.net = &denoiser->network, .config = config};
  denoiser->points = shared_input(&b, config->scene_tokens, tp_token_width(config));
  denoiser->start = shared_input(&b, 1, TP_WAYPOINT_SIZE);
  denoiser->goal = shared_input(&b, 1, config->anchored ? 6 : 3);
  denoiser->time = shared_input(&b, 1, config->width);
  denoiser->noisy =
      tp_network_input(b.net, (tp_buffer){.rows = TP_PATH_WAYPOINTS, .width = TP_WAYPOINT_SIZE});

  b.net->stage = TP_STAGE_SCENE;
  describe_scene(&b, denoiser->points);
  b.net->stage = TP_STAGE_TASK;
  const int task = describe_task(&b, denoiser->start, denoiser->goal);
  b.net->stage = TP_STAGE_TIME;
  denoiser->time_row = perceptron(&b, denoiser->time, config->width, 0, "time");
  b.net->stage = TP_STAGE_STEP;
  denoiser->output =
      tp_network_output(b.net, describe_step(&b, denoiser->time_row, denoiser->noisy, task));
  round_the_bulk(b.net);
  return tp_network_finish(b.net, error);
}

// Slow cosines make neighbouring frames alike, so trajectories are smooth from the first step.
static void initialise_positions(const tp_parameter *positions, float *table) {
  enum { HARMONICS = 4 };
  for (int frame = 0; frame < positions->rows; frame++) {
    for (int i = 0; i < positions->width; i++) {
      const float half_turns = HARMONICS * (float)(i + 1) / (float)positions->width;
      table[frame * positions->width + i] =
          cosf(TP_PI * half_turns * tp_waypoint_phase(frame) + (float)i * 2.4F);
    }
  }
}

void tp_denoiser_initialise(const tp_denoiser *denoiser, uint64_t seed, float *weights) {
  const tp_network *net = &denoiser->network;
  tp_network_initialise(net, seed, weights);
  for (int i = 0; i < net->parameter_count; i++) {
    const tp_parameter *parameter = &net->parameters[i];
    if (strcmp(parameter->name, "frame_positions") != 0) continue;
    initialise_positions(parameter, weights + parameter->offset);
  }
}

void tp_noise_schedule(const tp_diffusion_config *config, tp_noise_level *levels) {
  const double rise = ((double)config->last_beta - config->first_beta) / (config->timesteps - 1);
  double signal_power = 1;
  for (int t = 0; t < config->timesteps; t++) {
    signal_power *= 1 - (config->first_beta + rise * t);
    levels[t] = (tp_noise_level){(float)sqrt(signal_power), (float)sqrt(1 - signal_power), t};
  }
}

int tp_ddim_timestep(const tp_diffusion_config *config, int step, int steps) {
  const double left = (double)(steps + 1 - step) / steps;
  return (int)((config->timesteps - 1) * pow(left, config->spacing));
}
