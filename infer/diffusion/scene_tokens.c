#include "infer/diffusion/scene_tokens.h"

#include <string.h>

#include "core/util/random.h"
#include "infer/diffusion/scene_grid.h"

_Static_assert(TP_MAX_TOKEN_VALUES >= TP_MAX_KEYS * TP_OPENING_TOKEN, "any tokens must fit");

enum {
  POOL = 1024,  // the points that tokens are chosen from; a power of two
  MAX_PROBES = 16384,
};

// No arm reaches this far, and the network should not see such numbers. m
#define FARTHEST 10.0F

typedef struct {
  float x[POOL], y[POOL], z[POOL];
  int count;
} pool;

static int common_divisor(int a, int b) {
  return b == 0 ? a : common_divisor(b, a % b);
}

// Visits the cloud in strides of the golden ratio, so that any number of visits cover it evenly.
static void gather(const tp_cloud *cloud, tp_vec3 centre, float radius, tp_random *random,
                   pool *near) {
  int stride = (int)(0.6180339887 * cloud->count);
  while (common_divisor(cloud->count, stride) > 1) stride++;
  const int probes = cloud->count < MAX_PROBES ? cloud->count : MAX_PROBES;
  int64_t at = tp_random_below(random, cloud->count);
  int count = 0;
  for (int i = 0; i < probes && count < POOL; i++) {
    const tp_vec3 offset = tp_sub(cloud->points[at], centre);
    near->x[count] = offset.x;
    near->y[count] = offset.y;
    near->z[count] = offset.z;
    count += tp_dot(offset, offset) < radius * radius;
    at += stride;
    if (at >= cloud->count) at -= cloud->count;
  }
  near->count = count;
}

static tp_vec3 pool_point(const pool *near, int i) {
  return tp_vec(near->x[i], near->y[i], near->z[i]);
}

// Positive floats order as their bits do. With the index in the lowest ones, finding the highest
// score is a maximum of integers, which vectorises.
static int highest(const float *scores, int count) {
  int32_t best = 0;
  for (int i = 0; i < count; i++) {
    int32_t bits;
    memcpy(&bits, &scores[i], sizeof bits);
    const int32_t key = (bits & -POOL) | i;
    best = key > best ? key : best;
  }
  return best % POOL;
}

// Farthest-point sampling, with distances taken in proportion to each point's own from the goal.
// It follows the surfaces' shape and not how densely they were scanned.
static void spread(const pool *near, int count, tp_vec3 *tokens) {
  const float softening = 0.02F;  // m
  float weights[POOL];
  float scores[POOL];
  for (int i = 0; i < near->count; i++) {
    const tp_vec3 point = pool_point(near, i);
    weights[i] = 1 / (tp_dot(point, point) + softening * softening);
    scores[i] = INFINITY;
  }
  int next = highest(weights, near->count);
  for (int t = 0; t < count; t++) {
    const tp_vec3 chosen = pool_point(near, next);
    tokens[t] = tp_scale(chosen, 1 / TP_GOAL_UNIT);
    for (int i = 0; i < near->count; i++) {
      const tp_vec3 gap = tp_sub(pool_point(near, i), chosen);
      scores[i] = tp_min(scores[i], weights[i] * tp_dot(gap, gap));
    }
    next = highest(scores, near->count);
  }
}

void tp_choose_tokens(const tp_network_config *config, const tp_cloud *cloud, tp_vec3 goal,
                      uint64_t seed, tp_vec3 *tokens) {
  const bool uniform = config->token_radius == 0;
  tp_random random = tp_random_stream(seed, 0);
  pool near = {0};
  gather(cloud, uniform ? tp_vec(0, 0, 0) : goal, uniform ? FARTHEST : config->token_radius,
         &random, &near);
  if (near.count == 0) {
    memset(tokens, 0, (size_t)config->scene_tokens * sizeof *tokens);
  } else if (uniform) {
    for (int t = 0; t < config->scene_tokens; t++) tokens[t] = pool_point(&near, t % near.count);
  } else {
    spread(&near, config->scene_tokens, tokens);
  }
}

tp_stance tp_stance_for(const tp_network_config *config, tp_vec3 goal, float scale) {
  return (tp_stance){config->faces_goal ? atan2f(goal.y, goal.x) : 0, scale};
}

tp_frame tp_stance_frame(tp_stance stance) {
  const float c = stance.scale * cosf(stance.yaw);
  const float s = stance.scale * sinf(stance.yaw);
  return (tp_frame){{c, s, 0}, {-s, c, 0}, {0, 0, stance.scale}, {0, 0, 0}};
}

tp_vec3 tp_to_stance(tp_stance stance, tp_vec3 point) {
  const tp_frame back = tp_stance_frame((tp_stance){-stance.yaw, 1 / stance.scale});
  return tp_rotate(&back, point);
}

tp_shown_openings tp_show_openings(const tp_surfaces *surfaces, tp_vec3 goal) {
  tp_shown_openings shown = {0};
  bool taken[TP_MAX_OPENINGS] = {0};
  for (int slot = 0; slot < TP_SHOWN_OPENINGS && slot < surfaces->opening_count; slot++) {
    int nearest = 0;
    float least = INFINITY;
    for (int i = 0; i < surfaces->opening_count; i++) {
      const float gap =
          tp_distance(surfaces->openings[i].centre, goal) - surfaces->openings[i].radius;
      if (taken[i] || gap >= least) continue;
      nearest = i;
      least = gap;
    }
    taken[nearest] = true;
    const tp_opening *opening = &surfaces->openings[nearest];
    shown.all[slot].centre = opening->centre;
    shown.all[slot].normal = opening->normal;
    shown.all[slot].radius = opening->radius;
    shown.all[slot].depth = surfaces->all[opening->surface].thickness;
  }
  return shown;
}

// An opening's lengths are from the goal too, and in the same unit.
static void describe_openings(const tp_conditioning *conditioning, tp_stance stance,
                              float *tokens) {
  const float per_unit = 1 / (TP_GOAL_UNIT * stance.scale);
  for (int i = 0;
       conditioning->openings && i < TP_SHOWN_OPENINGS && conditioning->openings->all[i].radius > 0;
       i++) {
    const tp_vec3 offset = tp_scale(
        tp_sub(conditioning->openings->all[i].centre, conditioning->goal), 1 / TP_GOAL_UNIT);
    const tp_vec3 place = tp_to_stance(stance, offset);
    const tp_vec3 normal = tp_unit(tp_to_stance(stance, conditioning->openings->all[i].normal));
    const float token[TP_OPENING_TOKEN] = {place.x,
                                           place.y,
                                           place.z,
                                           2 * normal.x,
                                           2 * normal.y,
                                           2 * normal.z,
                                           2 * per_unit * conditioning->openings->all[i].radius,
                                           2 * per_unit * conditioning->openings->all[i].depth};
    memcpy(tokens + i * TP_OPENING_TOKEN, token, sizeof token);
  }
}

float tp_shown_range(const tp_network_config *config) {
  const float least = 0.3F;
  return tp_max(config->grid_cell > 0 ? tp_grid_side(config) : config->token_radius, least);
}

tp_status tp_show_mesh(const tp_mesh *mesh, tp_vec3 goal, float range, float scale, tp_cloud *cloud,
                       tp_error *error) {
  enum { MAX_TRIANGLES = 16384 };
  const float pitch = 0.025F * scale;
  const tp_vec3 corner = tp_scale(tp_vec(1, 1, 1), range * scale);
  const tp_box region = {tp_sub(goal, corner), tp_add(goal, corner)};
  if (mesh->count <= MAX_TRIANGLES) return tp_mesh_sample(mesh, pitch, region, cloud, error);
  for (int i = 0; i < mesh->count; i += 1 + mesh->count / MAX_TRIANGLES)
    TP_TRY(tp_mesh_sample(&(tp_mesh){&mesh->triangles[i], 1}, pitch, region, cloud, error));
  return TP_OK;
}

// To the network's frame, with this point as the origin.
static tp_frame view_from(tp_stance stance, tp_vec3 point) {
  tp_frame back = tp_stance_frame((tp_stance){-stance.yaw, 1 / stance.scale});
  back.origin = tp_scale(tp_rotate(&back, point), -1);
  return back;
}

void tp_add_local_tokens(const tp_network_config *config, const tp_conditioning *conditioning,
                         tp_stance stance, const tp_vec3 *places, float *tokens) {
  const tp_frame view = view_from(stance, conditioning->goal);
  tp_local_patches(config, conditioning->cloud, &view, places,
                   tokens + (config->scene_tokens - config->local_tokens) * TP_PATCH_TOKEN);
}

void tp_make_tokens(const tp_network_config *config, const tp_conditioning *conditioning,
                    tp_stance stance, float *tokens) {
  const tp_frame back = view_from(stance, conditioning->goal);
  if (config->grid_cell > 0) {
    tp_grid_tokens(config, conditioning->cloud, &back, tokens);
    return;
  }
  const int width = tp_token_width(config);
  tp_network_config for_points = *config;
  for_points.scene_tokens -= config->sees_openings ? TP_SHOWN_OPENINGS : 0;
  for_points.token_radius *= stance.scale;
  tp_vec3 points[TP_MAX_KEYS];
  tp_choose_tokens(&for_points, conditioning->cloud, conditioning->goal, conditioning->seed,
                   points);
  memset(tokens, 0, (size_t)config->scene_tokens * width * sizeof *tokens);
  for (int t = 0; t < for_points.scene_tokens; t++, tokens += width) {
    const tp_vec3 point = tp_rotate(&back, points[t]);
    memcpy(tokens, &point, sizeof point);
  }
  if (config->sees_openings) describe_openings(conditioning, stance, tokens);
}
