#include "train/diffusion/dataset.h"

#include <stdlib.h>

#include "core/robot/kinematics.h"
#include "infer/diffusion/scene_tokens.h"
#include "train/common/checkpoint.h"
#include "train/data/demonstrate.h"

enum { TRAJECTORY_POINTS = TP_PATH_WAYPOINTS * TP_BACKBONE_POINTS };

// The least deviation of a delta, as a share of the backbone's spacing.
#define DEVIATION_FLOOR 0.04F

static const float kLocalShare = 0.75F;

typedef struct {
  uint64_t scene;
  int demo;
} ranking;

static int by_scene(const void *left, const void *right) {
  const ranking *a = left;
  const ranking *b = right;
  if (a->scene != b->scene) return a->scene < b->scene ? -1 : 1;
  return a->demo - b->demo;
}

tp_cloud tp_examples_cloud(const tp_examples *examples, int demo) {
  const tp_demos *demos = examples->demos;
  return (tp_cloud){.points = demos->clouds + (size_t)demo * demos->cloud_size,
                    .count = demos->cloud_size};
}

tp_cloud tp_examples_finite_cloud(const tp_examples *examples, int demo) {
  tp_cloud cloud = tp_examples_cloud(examples, demo);
  const int rows = cloud.count;
  for (cloud.count = 0; cloud.count < rows && isfinite(tp_norm(cloud.points[cloud.count]));)
    cloud.count++;
  return cloud;
}

static void rank_scenes(tp_examples *examples, ranking *ranks) {
  const tp_demos *demos = examples->demos;
  for (int i = 0; i < demos->count; i++) {
    const tp_cloud cloud = tp_examples_cloud(examples, i);
    const uint64_t goal = tp_fingerprint(0, &demos->goals[i], sizeof(tp_vec3));
    ranks[i] = (ranking){tp_fingerprint(goal, cloud.points, cloud.count * sizeof(tp_vec3)), i};
    examples->fingerprint = tp_fingerprint(examples->fingerprint ^ ranks[i].scene,
                                           demos->backbones + (size_t)i * TRAJECTORY_POINTS,
                                           TRAJECTORY_POINTS * sizeof(tp_vec3));
  }
  qsort(ranks, demos->count, sizeof *ranks, by_scene);
}

tp_status tp_examples_split(const tp_demos *demos, float validation_share, tp_examples *examples,
                            tp_error *error) {
  *examples = (tp_examples){.demos = demos, .order = calloc(demos->count, sizeof(int))};
  ranking *ranks = calloc(demos->count, sizeof *ranks);
  if (!ranks || !examples->order) {
    free(ranks);
    return TP_NO_MEMORY(error);
  }
  rank_scenes(examples, ranks);
  int held = (int)ceilf(validation_share * (float)demos->count);
  while (held > 0 && held < demos->count && ranks[held].scene == ranks[held - 1].scene) held++;
  examples->held_out = held < demos->count ? held : 0;
  for (int i = 0; i < demos->count; i++) examples->order[i] = ranks[i].demo;
  free(ranks);
  return TP_OK;
}

static void turn_points(const tp_frame *turn, tp_vec3 *points, int count) {
  for (int i = 0; i < count; i++) points[i] = tp_unrotate(turn, points[i]);
}

static void face_goal(const tp_network_config *config, tp_demos *demos, int demo) {
  const tp_stance stance = tp_stance_for(config, demos->goals[demo], 1);
  if (fabsf(stance.yaw) < 1e-5F) return;
  const tp_frame turn = tp_stance_frame(stance);
  turn_points(&turn, &demos->goals[demo], 1);
  turn_points(&turn, demos->backbones + (size_t)demo * TRAJECTORY_POINTS, TRAJECTORY_POINTS);
  turn_points(&turn, demos->clouds + (size_t)demo * demos->cloud_size, demos->cloud_size);
  for (int i = 0; demos->openings && i < TP_SHOWN_OPENINGS; i++) {
    turn_points(&turn, &demos->openings[demo].all[i].centre, 1);
    turn_points(&turn, &demos->openings[demo].all[i].normal, 1);
  }
}

typedef struct {
  const tp_arm *arm;
  tp_demos *demos;
} opening_search;

static tp_status find_demo_openings(void *self, int demo, int worker, tp_error *error) {
  (void)worker;
  const opening_search *all = self;
  const tp_cloud cloud = tp_examples_finite_cloud(&(tp_examples){.demos = all->demos}, demo);
  return tp_demo_find_openings(all->arm, &cloud, all->demos, demo, error);
}

tp_status tp_examples_prepare(const tp_model *model, int threads, tp_demos *demos,
                              tp_error *error) {
  if (model->config.network.sees_openings && !demos->openings) {
    demos->openings = calloc((size_t)demos->count, sizeof *demos->openings);
    if (!demos->openings) return TP_NO_MEMORY(error);
    opening_search all = {&model->robot.arm, demos};
    TP_TRY(tp_jobs_run(
        &(tp_jobs){
            .count = demos->count, .threads = threads, .self = &all, .run = find_demo_openings},
        error));
  }
  for (int demo = 0; demo < demos->count; demo++) face_goal(&model->config.network, demos, demo);
  return TP_OK;
}

void tp_examples_free(tp_examples *examples) {
  free(examples->order);
  examples->order = NULL;
}

static float spacing_of(const tp_arm *arm) {
  return tp_arm_length(arm) / TP_DELTAS;
}

void tp_examples_normaliser(const tp_examples *examples, const tp_arm *arm,
                            tp_normaliser *normaliser) {
  const tp_demos *demos = examples->demos;
  double sums[TP_WAYPOINT_SIZE] = {0};
  double squares[TP_WAYPOINT_SIZE] = {0};
  for (int n = examples->held_out; n < demos->count; n++) {
    const tp_vec3 *trajectory = demos->backbones + (size_t)examples->order[n] * TRAJECTORY_POINTS;
    for (int first = 0; first < TRAJECTORY_POINTS; first += TP_BACKBONE_POINTS) {
      const float *points = (const float *)&trajectory[first];
      for (int i = 0; i < TP_WAYPOINT_SIZE; i++) {
        const double delta = points[i + 3] - points[i];
        sums[i] += delta;
        squares[i] += delta * delta;
      }
    }
  }
  const double frames = (double)(demos->count - examples->held_out) * TP_PATH_WAYPOINTS;
  const float least = DEVIATION_FLOOR * spacing_of(arm);
  for (int i = 0; i < TP_WAYPOINT_SIZE; i++) {
    const double mean = sums[i] / frames;
    normaliser->mean[i] = (float)mean;
    normaliser->deviation[i] =
        sqrtf(tp_max((float)(squares[i] / frames - mean * mean), least * least));
  }
}

void tp_loss_settings_of(const tp_model *model, tp_loss_settings *settings) {
  const tp_arm *arm = &model->robot.arm;
  const float *deviation = model->normaliser.deviation;
  memcpy(settings->weights, model->config.training.loss_weights, sizeof settings->weights);
  settings->tip_track = model->config.training.tip_track;
  settings->spacing = spacing_of(arm);
  settings->spread = sqrtf(tp_lane_dot(deviation, deviation, TP_WAYPOINT_SIZE) / TP_WAYPOINT_SIZE);
  bool straight[TP_STENCILS];
  int count = 0;
  for (int k = 0; k < TP_STENCILS; k++) {
    const int piece = tp_even_place(arm, k, TP_BACKBONE_POINTS).piece;
    straight[k] = piece < tp_rigid_pieces(arm) &&
                  tp_even_place(arm, k + 3, TP_BACKBONE_POINTS).piece == piece;
    count += straight[k];
  }
  for (int i = 0; i < TP_STENCIL_VALUES; i++) {
    settings->straight[i] = straight[i / 3] ? 1 / (float)count : 0;
  }
}

static bool happens(tp_random *random, float chance) {
  return tp_random_uniform(random, 0, 1) < chance;
}

static int choose_demo(const tp_examples *examples, const tp_batch_request *request, int64_t serial,
                       tp_random *random) {
  if (request->validating) return examples->order[serial % examples->held_out];
  const bool hard = examples->hard > 0 && happens(random, 0.5F);
  const int choices = hard ? examples->hard : examples->demos->count - examples->held_out;
  return examples->order[examples->held_out + tp_random_below(random, choices)];
}

// Ends the excerpt at its first frame that lies within `distance` of the goal, and moves the goal
// to that frame's tip.
static void stop_short(const tp_demos *demos, float distance, tp_excerpt *excerpt) {
  const tp_vec3 *tips =
      demos->backbones + (size_t)excerpt->trajectory * TRAJECTORY_POINTS + TP_DELTAS;
  for (int frame = (int)excerpt->first + 1; frame < TP_PATH_WAYPOINTS; frame++) {
    const tp_vec3 tip = tips[frame * TP_BACKBONE_POINTS];
    if (tp_distance(tip, excerpt->goal) > distance) continue;
    excerpt->last = (float)frame;
    excerpt->goal = tip;
    return;
  }
}

static tp_excerpt draw_excerpt(const tp_demos *demos, int demo, const tp_training_config *config,
                               tp_random *random) {
  tp_excerpt excerpt = {demo, 0, TP_PATH_WAYPOINTS - 1, demos->goals[demo]};
  if (happens(random, config->restart_share)) {
    excerpt.first = tp_random_uniform(random, 0, excerpt.last - 1);
  }
  if (happens(random, config->stop_share)) {
    stop_short(demos, tp_random_uniform(random, 0, config->stop_distance), &excerpt);
  }
  return excerpt;
}

static void draw_item(const tp_examples *examples, const tp_batch_request *request, int item,
                      tp_batch *batch) {
  const tp_model_config *config = request->config;
  const int place = batch->first + item;
  const int64_t serial = (int64_t)request->number * config->training.batch + place;
  tp_random random = tp_random_stream(request->seed, 2 * (uint64_t)serial);
  const int demo = choose_demo(examples, request, serial, &random);
  batch->excerpts[item] = draw_excerpt(examples->demos, demo, &config->training, &random);

  // Each item has its own band of noise levels, which steadies the batch's gradient.
  const float band =
      ((float)place + tp_random_uniform(&random, 0, 1)) / (float)config->training.batch;
  const float timesteps = (float)config->diffusion.timesteps;
  const float timestep = timesteps * powf(band, config->training.timestep_power);
  batch->levels[item] = request->schedule[(int)tp_min(timestep, timesteps - 1)];

  tp_cloud cloud = tp_examples_cloud(examples, demo);
  const tp_demos *demos = examples->demos;
  const bool blind = happens(&random, config->training.blind_share);
  if (blind) cloud.count = 0;
  const tp_conditioning conditioning = {&cloud,
                                        demos->openings && !blind ? &demos->openings[demo] : NULL,
                                        batch->excerpts[item].goal, tp_random_bits(&random)};
  const tp_network_config *network = &config->network;
  float *tokens = batch->tokens + (size_t)item * network->scene_tokens * tp_token_width(network);
  tp_make_tokens(network, &conditioning, (tp_stance){0, 1}, tokens);
  // An estimate is of a whole demonstration. The other examples teach the first pass.
  const bool ends_there = batch->excerpts[item].last == TP_PATH_WAYPOINTS - 1;
  if (examples->estimates && ends_there && happens(&random, kLocalShare))
    tp_add_local_tokens(network, &conditioning, (tp_stance){0, 1},
                        examples->estimates + (size_t)demo * network->local_tokens, tokens);
}

void tp_examples_draw(const tp_examples *examples, const tp_batch_request *request,
                      tp_batch *batch) {
  batch->noise_seed = tp_random_stream(request->seed, 2 * (uint64_t)request->number + 1).state;
#pragma omp parallel for num_threads(request->threads)
  for (int item = 0; item < batch->count; item++) draw_item(examples, request, item, batch);
}
