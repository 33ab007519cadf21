#include "train/diffusion/mining.h"

#include <stdlib.h>
#include <string.h>

#include "infer/planning/workspace_astar.h"
#include "infer/points/point_bvh_build.h"

enum { MAX_STEPS = 4, EXAMPLES_PER_HARD_ONE = 5 };

typedef struct {
  float fault;
  int demo;
} ranking;

void tp_sample_demo(const tp_demo_sampler *by, const tp_examples *examples, int demo,
                    tp_vec3 *backbones) {
  const tp_demos *demos = examples->demos;
  const tp_cloud cloud = tp_examples_cloud(examples, demo);
  const int steps = by->first_pass ? 1 : by->model->config.diffusion.steps;
  const tp_sample_request request = {.candidates = 1,
                                     .steps = steps < MAX_STEPS ? steps : MAX_STEPS,
                                     .seed = (uint64_t)demo,
                                     .start = demos->backbones + (size_t)demo * TP_SAMPLE_POINTS,
                                     .goal = demos->goals[demo],
                                     .first_pass = by->first_pass};
  tp_sampler_see(by->sampler,
                 &(tp_conditioning){&cloud, demos->openings ? &demos->openings[demo] : NULL,
                                    request.goal, request.seed},
                 1);
  by->backend->ops->download(by->backend, backbones, tp_sampler_draw(by->sampler, &request),
                             TP_SAMPLE_POINTS * sizeof *backbones);
}

tp_status tp_estimate_examples(tp_backend *backend, const tp_model *model,
                               const tp_examples *examples, tp_error *error) {
  const size_t count = (size_t)model->config.network.local_tokens;
  tp_demo_sampler by = {backend, model, .first_pass = true};
  TP_TRY(tp_sampler_open(backend, model, 1, &by.sampler, error));
  for (int demo = 0; demo < examples->demos->count; demo++) {
    tp_vec3 sample[TP_SAMPLE_POINTS];
    tp_sample_demo(&by, examples, demo, sample);
    memcpy(examples->estimates + demo * count, sample + TP_SAMPLE_POINTS - count,
           count * sizeof *sample);
  }
  tp_sampler_close(by.sampler);
  return backend->ops->finish(backend, error);
}

tp_status tp_sample_fault(const tp_arm *arm, const tp_examples *examples, int demo,
                          const tp_vec3 *backbones, float *fault, tp_error *error) {
  const tp_cloud cloud = tp_examples_finite_cloud(examples, demo);
  tp_pool memory = {0};
  const tp_point_bvh index = tp_point_bvh_build(cloud.points, cloud.count, &memory);
  const int first = (int)ceilf(TP_DELTAS * (1 - tp_leading_length(arm) / tp_arm_length(arm)));
  float depth = 0;
  for (int k = first; k < TP_BACKBONE_POINTS; k++) {
    const float radius = tp_piece_radius(arm, tp_even_place(arm, k, TP_BACKBONE_POINTS).piece);
    for (int at = k; at < TP_SAMPLE_POINTS; at += TP_BACKBONE_POINTS)
      depth += radius - tp_bvh_nearest(&index, backbones[at], radius).distance;
  }
  *fault = tp_distance(backbones[TP_SAMPLE_POINTS - 1], examples->demos->goals[demo]) +
           depth / TP_PATH_WAYPOINTS;
  const tp_status status = tp_pool_status(&memory, error);
  tp_pool_release(&memory);
  return status;
}

static int worst_first(const void *left, const void *right) {
  const ranking *a = left, *b = right;
  if (a->fault != b->fault) return a->fault > b->fault ? -1 : 1;
  return a->demo - b->demo;
}

static tp_status rank_examples(tp_backend *backend, const tp_model *model, tp_sampler *sampler,
                               const tp_examples *examples, ranking *ranks, tp_error *error) {
  const int count = examples->demos->count - examples->held_out;
  for (int i = 0; i < count; i++) {
    tp_vec3 sample[TP_SAMPLE_POINTS];
    const int demo = ranks[i].demo = examples->order[examples->held_out + i];
    tp_sample_demo(&(tp_demo_sampler){backend, model, .sampler = sampler}, examples, demo, sample);
    TP_TRY(backend->ops->finish(backend, error));
    TP_TRY(tp_sample_fault(&model->robot.arm, examples, demo, sample, &ranks[i].fault, error));
    if (isnan(ranks[i].fault)) ranks[i].fault = INFINITY;
  }
  qsort(ranks, (size_t)count, sizeof *ranks, worst_first);
  return TP_OK;
}

tp_status tp_mine_examples(tp_backend *backend, const tp_model *model, tp_examples *examples,
                           tp_error *error) {
  const int count = examples->demos->count - examples->held_out;
  ranking *ranks = calloc((size_t)count, sizeof *ranks);
  if (!ranks) return TP_NO_MEMORY(error);
  tp_sampler *sampler = NULL;
  tp_status status = tp_sampler_open(backend, model, 1, &sampler, error);
  if (status == TP_OK) status = rank_examples(backend, model, sampler, examples, ranks, error);
  if (status == TP_OK) {
    for (int i = 0; i < count; i++) examples->order[examples->held_out + i] = ranks[i].demo;
    examples->hard = 1 + (count - 1) / EXAMPLES_PER_HARD_ONE;
  }
  tp_sampler_close(sampler);
  free(ranks);
  return status;
}
