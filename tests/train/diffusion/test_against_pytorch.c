// The cases in tests/data come from bench/record_cases.py, in double precision.
#include <stdlib.h>

#include "core/io/hdf5.h"
#include "infer/diffusion/sampler.h"
#include "infer/points/point_bvh_build.h"
#include "tests/support/device.h"
#include "tests/support/scratch.h"
#include "train/diffusion/loss.h"

enum { ITEMS = 2, TOKENS = 3, KEPT_FRAMES = 4, FRAME_STRIDE = 10, CLOUD = 11 };

static const char *const paths[] = {"pytorch_full.h5", "pytorch_compact.h5"};

typedef struct {
  tp_model model;
  uint64_t seed;
  tp_vec3 backbones[TP_PATH_WAYPOINTS][TP_BACKBONE_POINTS], goal;

  tp_vec3 tokens[ITEMS][TOKENS];
  float first_frames[ITEMS], timesteps[ITEMS];
  float output[ITEMS][KEPT_FRAMES][TP_WAYPOINT_SIZE];
  float losses[TP_LOSS_TERMS + 1];
  float *gradient;  // parameter by parameter, in the order of their names

  tp_vec3 seen, cloud[CLOUD];
  float keep_off[TP_BACKBONE_POINTS];
  tp_vec3 sample[ITEMS][KEPT_FRAMES][TP_DELTAS];
} recording;

static void read_recording(const char *path, recording *r) {
  tp_error error;
  expect_ok(tp_model_load(path, &r->model, &error));
  tp_h5 file;
  tp_h5_open(&file, path, NULL, &error);
  r->seed = (uint64_t)tp_h5_read_integer(&file, "seed", 0);
  tp_h5_read_floats(&file, "case/backbone", TP_H5_SHAPE(TP_PATH_WAYPOINTS, TP_BACKBONE_POINTS, 3),
                    r->backbones);
  tp_h5_read_floats(&file, "case/goal", TP_H5_SHAPE(3), &r->goal);
  tp_h5_read_floats(&file, "case/tokens", TP_H5_SHAPE(ITEMS, TOKENS, 3), r->tokens);
  tp_h5_read_floats(&file, "case/first_frames", TP_H5_SHAPE(ITEMS), r->first_frames);
  tp_h5_read_floats(&file, "case/timesteps", TP_H5_SHAPE(ITEMS), r->timesteps);
  tp_h5_read_floats(&file, "case/output", TP_H5_SHAPE(ITEMS, KEPT_FRAMES, TP_WAYPOINT_SIZE),
                    r->output);
  tp_h5_read_floats(&file, "case/losses", TP_H5_SHAPE(TP_LOSS_TERMS + 1), r->losses);
  const int weights = tp_network_weight_count(&r->model.denoiser->network);
  r->gradient = tp_h5_load_floats(&file, "case/gradient", TP_H5_SHAPE(weights));
  tp_h5_read_floats(&file, "case/seen", TP_H5_SHAPE(3), &r->seen);
  tp_h5_read_floats(&file, "case/cloud", TP_H5_SHAPE(CLOUD, 3), r->cloud);
  tp_h5_read_floats(&file, "case/keep_off", TP_H5_SHAPE(TP_BACKBONE_POINTS), r->keep_off);
  tp_h5_read_floats(&file, "case/sample", TP_H5_SHAPE(ITEMS, KEPT_FRAMES, TP_DELTAS, 3), r->sample);
  expect_ok(tp_h5_close(&file));
}

static void free_recording(recording *r) {
  free(r->gradient);
  tp_model_free(&r->model);
}

// Every value is within `tolerance` times the largest wanted one.
static void expect_close(tp_backend *backend, const void *on_device, const float *wanted, int count,
                         double tolerance) {
  double largest = 0;
  for (int i = 0; i < count; i++) largest = fmax(largest, fabsf(wanted[i]));
  float *actual = calloc(count + 1, sizeof(float));
  if (!actual) abort();
  device_get(backend, actual, on_device, count * sizeof(float));
  for (int i = 0; i < count; i++) expect_near(actual[i], wanted[i], tolerance * largest);
  free(actual);
}

static void expect_gradients(tp_backend *backend, const recording *r, const float *gradient) {
  const tp_network *net = &r->model.denoiser->network;
  for (int i = 0; i < net->parameter_count; i++) {
    const tp_parameter *parameter = &net->parameters[i];
    const float *wanted = r->gradient;
    for (int j = 0; j < net->parameter_count; j++) {
      if (strcmp(net->parameters[j].name, parameter->name) >= 0) continue;
      wanted += tp_parameter_size(&net->parameters[j]);
    }
    expect_close(backend, gradient + parameter->offset, wanted, tp_parameter_size(parameter), 1e-4);
  }
}

static void check_training(tp_backend *backend, recording *r) {
  tp_noise_level schedule[TP_MAX_TIMESTEPS];
  tp_noise_schedule(&r->model.config.diffusion, schedule);
  tp_excerpt excerpts[ITEMS];
  tp_noise_level levels[ITEMS];
  for (int i = 0; i < ITEMS; i++) {
    excerpts[i] =
        (tp_excerpt){.first = r->first_frames[i], .last = TP_PATH_WAYPOINTS - 1, .goal = r->goal};
    levels[i] = schedule[(int)r->timesteps[i]];
  }
  tp_error error;
  tp_objective objective;
  const tp_demos demos = {.count = 1, .backbones = r->backbones[0]};
  expect_ok(tp_objective_open(backend, &r->model, &demos, &objective, &error));
  const size_t bytes = r->model.denoiser->network.size * sizeof(float);
  float *gradient = device_put(backend, NULL, bytes);
  backend->ops->zero(backend, gradient, bytes);
  const tp_batch batch = {0, ITEMS, excerpts, levels, (float *)r->tokens[0], r->seed};
  tp_objective_load(&objective, &batch);
  tp_objective_run(&objective, device_put(backend, r->model.weights, bytes), gradient);
  const tp_loss loss = tp_objective_loss(&objective);

  for (int i = 0; i < ITEMS * KEPT_FRAMES; i++) {
    const int row = i / KEPT_FRAMES * TP_PATH_WAYPOINTS + i % KEPT_FRAMES * FRAME_STRIDE;
    expect_close(backend, objective.denoising.output + row * TP_WAYPOINT_SIZE,
                 r->output[i / KEPT_FRAMES][i % KEPT_FRAMES], TP_WAYPOINT_SIZE, 2e-5);
  }
  for (int i = 0; i < TP_LOSS_TERMS; i++) expect_near(loss.terms[i] / r->losses[i], 1, 1e-4);
  expect_near(loss.total / r->losses[TP_LOSS_TERMS], 1, 1e-5);
  expect_gradients(backend, r, gradient);
  tp_objective_close(&objective);
}

static void check_sampling(tp_backend *backend, recording *r) {
  tp_error error;
  tp_pool host = {0};
  tp_pool device = {.backend = backend};
  const tp_point_bvh built = tp_point_bvh_build(r->cloud, CLOUD, &host);
  const tp_point_bvh index = tp_point_bvh_upload(&built, &device);
  tp_sampler *sampler = NULL;
  expect_ok(tp_sampler_open(backend, &r->model, ITEMS, &sampler, &error));
  tp_sampler_see(
      sampler,
      &(tp_conditioning){.cloud = &(tp_cloud){.points = &r->seen, .count = 1}, .goal = r->goal}, 1);
  const tp_sample_request request = {.candidates = ITEMS,
                                     .seed = r->seed,
                                     .start = r->backbones[0],
                                     .goal = r->goal,
                                     .index = &index,
                                     .keep_off = r->keep_off};
  const tp_vec3 *sample = tp_sampler_draw(sampler, &request);
  for (int i = 0; i < ITEMS * KEPT_FRAMES; i++) {
    const int row = i / KEPT_FRAMES * TP_PATH_WAYPOINTS + i % KEPT_FRAMES * FRAME_STRIDE;
    expect_close(backend, sample + row * TP_BACKBONE_POINTS + 1,
                 (const float *)r->sample[i / KEPT_FRAMES][i % KEPT_FRAMES], TP_WAYPOINT_SIZE,
                 2e-5);
  }
  tp_sampler_close(sampler);
  tp_pool_release(&device);
  tp_pool_release(&host);
}

static void check_cases(tp_backend *backend, void (*check)(tp_backend *, recording *)) {
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    static recording r;
    read_recording(test_data_path(paths[i]), &r);
    check(backend, &r);
    free_recording(&r);
  }
}

static void outputs_losses_and_gradients_match(void **state) {
  check_cases(*state, check_training);
}

static void guided_samples_match(void **state) {
  check_cases(*state, check_sampling);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(outputs_losses_and_gradients_match),
      cmocka_unit_test(guided_samples_match),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
