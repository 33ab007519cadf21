// The parts that train the residual policy for rough dynamics.
#include <stdlib.h>
#include <string.h>

#include "host/policy/recurrent.h"
#include "infer/check/limits.h"
#include "tests/support/expect.h"
#include "tests/support/robots.h"
#include "train/tracking/course.h"
#include "train/tracking/muon.h"
#include "train/tracking/unroll.h"

enum { N = TP_SHORT_CHANNELS, VALUES = 3 * N };

static void a_course_is_long_enough_and_within_the_limits(void **state) {
  (void)state;
  tp_random random = tp_random_stream(1, 0);
  tp_course course = {0};
  tp_error error;
  for (int i = 0; i < 40; i++) {
    const tp_robot *robot = shared_robot(i % 2 ? ROBOT_UR5 : ROBOT_LIFT);
    expect_ok(tp_course_draw(&robot->arm, 100, &random, &course, &error));
    expect_between(course.plan.frame_count, 101, 400);
    expect_ok(tp_check_motion_limits(robot, course.plan.configs, course.plan.frame_count, &error));
  }
  tp_plan_free(&course.plan);
}

// `values` are a motion and then its targets.
static double weighted_end(const tp_soft_step *step, const double *values, const double *weights) {
  double end[VALUES], sum = 0;
  tp_soft_motion motion;
  memcpy(&motion, values, sizeof motion);
  tp_soft_advance(step, values + VALUES, 1.3, 0.03, &motion);
  memcpy(end, &motion, sizeof motion);
  for (int i = 0; i < VALUES; i++) sum += weights[i] * end[i];
  return sum;
}

// The step is linear, so a difference of any size is exact.
static void a_step_of_the_model_has_the_gradient_of_its_differences(void **state) {
  (void)state;
  const tp_arm *arm = &shared_robot(ROBOT_UR5)->arm;
  const tp_channels channels = tp_channels_of(arm);
  tp_soft_motion motion = {.shape = {2, -3, 0.05, 1, 4, -0.02}};
  const tp_soft_step step =
      tp_soft_step_at(arm, &channels, (const float *[]){arm->home, arm->home, arm->home}, &motion);
  tp_random random = tp_random_stream(2, 0);
  double weights[VALUES], gradient[VALUES + N], values[VALUES + N] = {0};
  for (int i = 0; i < VALUES; i++) weights[i] = tp_random_normal(&random);
  memcpy(&motion, weights, sizeof motion);
  tp_soft_advance_backward(&step, 1.3, 0.03, &motion, gradient + VALUES);
  memcpy(gradient, &motion, sizeof motion);
  const double before = weighted_end(&step, values, weights);
  for (int i = 0; i < VALUES + N; i++) {
    values[i] = 1;
    expect_near(gradient[i], weighted_end(&step, values, weights) - before, 1e-9);
    values[i] = 0;
  }
}

static double loss_under(tp_unroll *arms, const float *weights) {
  tp_error error;
  tp_stretch_error found;
  expect_ok(tp_unroll_begin(arms, 1, tp_random_stream(3, 0), &error));
  expect_ok(tp_unroll_forward(arms, weights, &found, &error));
  return found.loss;
}

// Of a parameter's rows and columns. A bias has one row.
typedef struct {
  int parameter, first_row, rows, first_column, columns;
} block;

// The loss's slope along the gradient's part in a block, over what that gradient says it is.
static double slope_ratio(tp_unroll *arms, const tp_policy *policy, const float *gradient,
                          block part) {
  const tp_parameter *parameter = &policy->network->parameters[part.parameter];
  const size_t bytes = policy->network->size * sizeof(float);
  float *moved = malloc(bytes);
  double squares = 0, losses[2];
  for (int pass = 0; pass < 3; pass++) {
    memcpy(moved, policy->weights, bytes);
    for (int i = 0; i < part.rows * part.columns; i++) {
      const int at = parameter->offset + (part.first_row + i / part.columns) * parameter->width +
                     part.first_column + i % part.columns;
      if (pass == 0) squares += pow(gradient[at], 2);
      if (pass > 0)
        moved[at] += (float)((pass == 1 ? 0.005 : -0.005) * gradient[at] / sqrt(squares));
    }
    if (pass > 0) losses[pass - 1] = loss_under(arms, moved);
  }
  free(moved);
  return (losses[0] - losses[1]) / 0.01 / sqrt(squares);
}

// The gradient is that of a model of arcs, and the loss that of the simulator's links. Each block
// reaches the loss by another way: through the commands, the readings or the memory.
static void the_gradient_through_time_is_near_the_simulators_own(void **state) {
  (void)state;
  enum { HIDDEN = 16, MEMORY = TP_MEMORY_VALUES, CONTROLS = TP_RECURRENT_ACTIONS - 2 * MEMORY };
  const tp_policy_shape shape = {TP_RECURRENT_OBSERVATIONS, TP_RECURRENT_ACTIONS, {HIDDEN}};
  tp_policy policy;
  tp_unroll *arms = NULL;
  tp_error error;
  expect_ok(
      tp_policy_create(TP_POLICY_RESIDUAL, shape, shared_robot(ROBOT_UR5), 1, &policy, &error));
  const tp_layer *layers = policy.network->layers;
  const tp_parameter *parameters = policy.network->parameters;
  // Its controls are made gentle, so that the arms stay near their courses.
  memset(policy.weights + parameters[layers[1].bias].offset, 0, CONTROLS * sizeof(float));
  for (int i = 0; i < CONTROLS * HIDDEN; i++)
    policy.weights[parameters[layers[1].weight].offset + i] *= 0.05F;
  expect_ok(tp_unroll_open(&policy, 16, &arms, &error));
  float *gradient = calloc(policy.network->size, sizeof(float));
  loss_under(arms, policy.weights);
  tp_unroll_backward(arms, policy.weights, 1, gradient);
  const block blocks[] = {{layers[1].bias, 0, 1, 0, N},
                          {layers[1].bias, 0, 1, N, N},
                          {layers[1].bias, 0, 1, 2 * N, N},
                          {layers[1].bias, 0, 1, 3 * N, 2},
                          {layers[1].weight, CONTROLS, MEMORY, 0, HIDDEN},
                          {layers[1].weight, CONTROLS + MEMORY, MEMORY, 0, HIDDEN},
                          {layers[0].weight, 0, HIDDEN, 0, TP_RECURRENT_OBSERVATIONS}};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
    expect_between(slope_ratio(arms, &policy, gradient, blocks[i]), 0.75, 1.25);
  free(gradient);
  tp_unroll_close(arms);
  tp_policy_free(&policy);
}

// The gradient has two orthogonal columns, one 30 times the other's length.
static void muon_moves_as_far_along_a_weak_direction_as_along_a_strong_one(void **state) {
  (void)state;
  tp_backend *backend = NULL;
  tp_policy policy;
  tp_muon muon;
  tp_error error;
  expect_ok(tp_backend_open(TP_DEVICE_CPU, 1, &backend, &error));
  expect_ok(tp_policy_create(TP_POLICY_INSERTION, (tp_policy_shape){2, 2, {0}}, NULL, 1, &policy,
                             &error));
  expect_ok(tp_muon_open(backend, policy.network, &muon, &error));
  const tp_parameter *parameters = policy.network->parameters;
  const int matrix = parameters[policy.network->layers->weight].offset;
  const int bias = parameters[policy.network->layers->bias].offset;
  float *gradient = calloc(policy.network->size, sizeof(float));
  const float signs[8] = {1, 1, 1, -1, -1, 1, 1, 1};
  for (int i = 0; i < 8; i++) gradient[matrix + i] = signs[i] * (i % 2 ? 1.0F : 30.0F);
  gradient[bias] = 1;
  memset(policy.weights, 0, policy.network->size * sizeof(float));
  tp_muon_step(&muon, 1, gradient, policy.weights);
  for (int i = 0; i < 8; i++) {
    expect_between(-signs[i] * policy.weights[matrix + i], 0.2 * 0.65, 0.2 * 1.25);
    expect_near(gradient[matrix + i], 0, 0);
  }
  expect_near(gradient[bias], 1, 0);
  expect_near(policy.weights[bias], 0, 0);
  free(gradient);
  tp_muon_close(&muon);
  tp_policy_free(&policy);
  tp_backend_close(backend);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_course_is_long_enough_and_within_the_limits),
      cmocka_unit_test(a_step_of_the_model_has_the_gradient_of_its_differences),
      cmocka_unit_test(the_gradient_through_time_is_near_the_simulators_own),
      cmocka_unit_test(muon_moves_as_far_along_a_weak_direction_as_along_a_strong_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
