#include "core/robot/kinematics.h"
#include "infer/diffusion/denoiser.h"
#include "infer/diffusion/sampler.h"
#include "infer/points/point_bvh_build.h"
#include "tests/support/diffusion.h"

enum { CANDIDATES = 2, FRAMES = CANDIDATES * TP_PATH_WAYPOINTS, SEED = 9 };

typedef tp_vec3 samples[FRAMES][TP_BACKBONE_POINTS];

static tp_vec3 home[TP_BACKBONE_POINTS];

// A model whose network gives `output` everywhere, and whose mean pose is `home`.
static void constant_model(const char *config, float output, tp_model *model) {
  tiny_model(config, model);
  const tp_network *net = &model->denoiser->network;
  for (int p = 0; p < net->parameter_count; p++) {
    const tp_parameter *parameter = &net->parameters[p];
    for (int i = 0; i < tp_parameter_size(parameter); i++) {
      model->weights[parameter->offset + i] = strcmp(parameter->name, "output.bias") ? 0 : output;
    }
  }
  tp_pose pose;
  tp_pose_arm(&model->robot.arm, model->robot.arm.home, &pose);
  tp_pose_backbone(&model->robot.arm, &pose, home);
}

static void draw(tp_backend *backend, const tp_model *model, tp_sample_request request,
                 samples drawn) {
  tp_error error;
  tp_sampler *sampler = NULL;
  request.start = home;
  if (request.candidates == 0) request.candidates = CANDIDATES;
  expect_ok(tp_sampler_open(backend, model, CANDIDATES, &sampler, &error));
  tp_sampler_see(sampler, &(tp_conditioning){.cloud = &(tp_cloud){0}, .goal = request.goal}, 1);
  device_get(backend, drawn, tp_sampler_draw(sampler, &request),
             sizeof(samples) / CANDIDATES * request.candidates);
  tp_sampler_close(sampler);
}

static double normalised(const tp_model *model, const tp_vec3 *backbone, int i) {
  const float *points = (const float *)backbone;
  return (points[i + 3] - points[i] - model->normaliser.mean[i]) / model->normaliser.deviation[i];
}

static void the_schedule_is_the_papers(void **state) {
  (void)state;
  tp_error error;
  tp_model_config config;
  expect_ok(tp_model_config_load("full", &config, &error));
  static tp_noise_level levels[TP_MAX_TIMESTEPS];
  tp_noise_schedule(&config.diffusion, levels);
  expect_near(pow(levels[0].noise, 2), 1e-4, 1e-10);
  expect_near(pow(levels[999].signal, 2), 4.0358e-5, 1e-9);  // DDPM's well-known last value
  expect_near(hypotf(levels[500].signal, levels[500].noise), 1, 1e-6);
  assert_int_equal(tp_ddim_timestep(&config.diffusion, 1, 700), 999);
  assert_int_equal(tp_ddim_timestep(&config.diffusion, 351, 700), 249);
  assert_int_equal(tp_ddim_timestep(&config.diffusion, 700, 700), 0);
  tp_model_config_free(&config);
}

// With a constant predicted noise every step finds the same clean trajectory as the first.
static void constant_noise_gives_the_first_estimate(void **state) {
  tp_backend *backend = *state;
  static float noise[FRAMES][TP_WAYPOINT_SIZE];
  float *on_device = device_put(backend, NULL, sizeof noise);
  TP_RUN(backend, draw_noise, .count = CANDIDATES * TP_TRAJECTORY_CHUNKS, .seed = SEED,
         .noise = on_device);
  device_get(backend, noise, on_device, sizeof noise);
  tp_model model;
  constant_model("full", 0.5F, &model);
  const double alpha_bar = 4.03583e-5;
  for (int steps = 1; steps <= 49; steps *= 7) {  // the last has repeated timesteps
    static samples drawn;
    draw(backend, &model, (tp_sample_request){.steps = steps, .seed = SEED}, drawn);
    for (int i = 0; i < FRAMES * TP_WAYPOINT_SIZE; i++) {
      const int frame = i / TP_WAYPOINT_SIZE;
      const double clean =
          (noise[frame][i % TP_WAYPOINT_SIZE] - sqrt(1 - alpha_bar) * 0.5) / sqrt(alpha_bar);
      expect_near(normalised(&model, drawn[frame], i % TP_WAYPOINT_SIZE),
                  frame % TP_PATH_WAYPOINTS ? clean : 0, 5e-3);
    }
  }
  tp_model_free(&model);
}

static void a_constant_trajectory_comes_back_after_the_start(void **state) {
  tp_model model;
  constant_model("compact", 0.5F, &model);
  model.config.network.anchored = false;
  static samples drawn;
  draw(*state, &model, (tp_sample_request){0}, drawn);
  for (int frame = 0; frame < FRAMES; frame++) {
    for (int i = 0; i < TP_WAYPOINT_SIZE; i++) {
      expect_near(normalised(&model, drawn[frame], i), frame % TP_PATH_WAYPOINTS ? 0.5 : 0, 1e-4);
    }
  }
  tp_model_free(&model);
}

static void a_candidate_depends_on_its_seed_and_not_on_the_others(void **state) {
  tp_model model;
  constant_model("compact", 0, &model);
  tp_denoiser_initialise(model.denoiser, 3, model.weights);
  static samples drawn[3];
  draw(*state, &model, (tp_sample_request){.seed = 1}, drawn[0]);
  draw(*state, &model, (tp_sample_request){.seed = 1, .candidates = 1}, drawn[1]);
  draw(*state, &model, (tp_sample_request){.seed = 2}, drawn[2]);
  const tp_vec3 tip = drawn[0][TP_PATH_WAYPOINTS - 1][TP_DELTAS];
  expect_between(tp_distance(tip, drawn[1][TP_PATH_WAYPOINTS - 1][TP_DELTAS]), 0, 1e-6);
  expect_between(tp_distance(tip, drawn[2][TP_PATH_WAYPOINTS - 1][TP_DELTAS]), 1e-5, 1);
  expect_between(tp_distance(tip, drawn[0][FRAMES - 1][TP_DELTAS]), 1e-5, 1);
  tp_model_free(&model);
}

// How far the last frame's point 60 ends from an obstacle that lies 10 mm beside it.
static float guided_distance(tp_backend *backend, const char *config, int steps, float keep_off) {
  tp_model model;
  constant_model(config, 0, &model);
  tp_normaliser_around(home, 1e-8F, &model.normaliser);  // so that the noise moves nothing
  const tp_vec3 obstacle = tp_add(home[60], tp_vec(0, 0.01F, 0));
  tp_pool host = {0};
  tp_pool device = {.backend = backend};
  const tp_point_bvh built = tp_point_bvh_build(&obstacle, 1, &host);
  const tp_point_bvh index = tp_point_bvh_upload(&built, &device);
  float radii[TP_BACKBONE_POINTS];
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) radii[k] = keep_off;
  static samples drawn;
  draw(backend, &model, (tp_sample_request){.steps = steps, .index = &index, .keep_off = radii},
       drawn);
  expect_between(tp_distance(drawn[0][60], home[60]), 0, 1e-6);
  tp_pool_release(&device);
  tp_pool_release(&host);
  tp_model_free(&model);
  return tp_distance(drawn[FRAMES - 1][60], obstacle);
}

static void guidance_lowers_the_penetration(void **state) {
  const double one_step = 60 * 0.05 * 0.0005;  // each of 60 deltas moves the point
  expect_near(guided_distance(*state, "compact", 2, 0.021F), 0.01 + one_step, 5e-5);
  expect_near(guided_distance(*state, "compact", 2, 0.009F), 0.01, 1e-6);
  // Eq. 10 gives the last two of four steps half and full strength.
  expect_near(guided_distance(*state, "full", 4, 0.021F), 0.01 + 1.5 * one_step, 5e-5);
  expect_between(guided_distance(*state, "full", 50, 0.021F), 0.021, 0.021 + one_step);
}

static void local_tokens_change_a_sample_and_leave_the_next_alone(void **state) {
  tp_model model;
  tiny_model("deep", &model);
  tp_coarse_backbone_at(&model.robot.arm, model.robot.arm.home, home);
  tp_error error;
  tp_sampler *sampler = NULL;
  expect_ok(tp_sampler_open(*state, &model, CANDIDATES, &sampler, &error));
  tp_sample_request request = {CANDIDATES, .seed = SEED, .start = home, .goal = home[TP_DELTAS]};
  const tp_cloud cloud = {.points = home, .count = TP_BACKBONE_POINTS};
  tp_sampler_see(sampler, &(tp_conditioning){.cloud = &cloud, .goal = request.goal}, 1);
  static samples drawn[4];
  for (int i = 0; i < 4; i++) {
    request.first_pass = i % 2 == 0;
    device_get(*state, drawn[i], tp_sampler_draw(sampler, &request), sizeof(samples));
  }
  assert_true(isfinite(drawn[1][FRAMES - 1][TP_DELTAS].x));
  assert_memory_not_equal(drawn[0], drawn[1], sizeof(samples));
  assert_memory_equal(drawn[0], drawn[2], sizeof(drawn) / 2);
  tp_sampler_close(sampler);
  tp_model_free(&model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_schedule_is_the_papers),
      cmocka_unit_test(constant_noise_gives_the_first_estimate),
      cmocka_unit_test(a_constant_trajectory_comes_back_after_the_start),
      cmocka_unit_test(a_candidate_depends_on_its_seed_and_not_on_the_others),
      cmocka_unit_test(guidance_lowers_the_penetration),
      cmocka_unit_test(local_tokens_change_a_sample_and_leave_the_next_alone),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
