// A transformer's layer on the back end under test, which may round it and join its operations,
// against the CPU's in fp32. test_network.c checks that one against finite differences.
#include <stdlib.h>

#include "core/util/random.h"
#include "infer/nn/executor.h"
#include "tests/support/device.h"

enum { ITEMS = 2, WIDTH = 64, FRAMES = 35, TOKENS = 37, FRAME_WIDTH = 21, INPUTS = 3 };

// bfloat16 keeps eight bits, and a few layers add their errors up.
#define ROUNDED_TOLERANCE 0.02
#define EXACT_TOLERANCE 2e-5

typedef struct {
  int heads;
  bool rounds, large, shares, trains;
} variant;

typedef struct {
  tp_network net;
  int inputs[INPUTS], output;
} example;

static int dense(tp_network *net, int x, tp_linear linear) {
  return tp_network_linear(net, x, linear, "linear%d", net->layer_count);
}

static int norm(tp_network *net, int x) {
  return tp_network_norm(net, x, "norm%d", net->layer_count);
}

static const example *describe(variant v) {
  static example e;
  e = (example){0};
  tp_network *net = &e.net;
  e.inputs[0] = tp_network_input(net, (tp_buffer){TOKENS, WIDTH, .shared = true});
  e.inputs[1] = tp_network_input(net, (tp_buffer){1, WIDTH, .shared = true});
  e.inputs[2] = tp_network_input(net, (tp_buffer){FRAMES, FRAME_WIDTH, .needs_gradient = true});
  const tp_linear pairs = {.outputs = 2 * WIDTH};
  const int tokens = tp_network_embedding(net, e.inputs[0], 1, "type");
  const int scene = tp_network_linear(net, tokens, pairs, "memory");
  const int memory =
      tp_network_stack(net, scene, tp_network_linear(net, e.inputs[1], pairs, "memory"));
  const int row = dense(net, e.inputs[1], (tp_linear){WIDTH, .activation = TP_GELU});

  int x = dense(net, e.inputs[2], (tp_linear){.outputs = WIDTH});
  x = tp_network_add(net, tp_network_embedding(net, x, FRAMES, "positions"), row);
  int y = dense(net, norm(net, x), (tp_linear){.outputs = 3 * WIDTH});
  x = dense(net, tp_network_attention(net, y, 0, v.heads), (tp_linear){WIDTH, .residual = x});
  y = dense(net, norm(net, x), (tp_linear){.outputs = WIDTH});
  x = dense(net, tp_network_attention(net, y, memory, v.heads), (tp_linear){WIDTH, .residual = x});
  y = dense(net, norm(net, x), (tp_linear){136, .activation = TP_GELU});
  x = dense(net, y, (tp_linear){WIDTH, .residual = x});
  e.output = tp_network_output(net, dense(net, norm(net, x), (tp_linear){.outputs = FRAME_WIDTH}));
  for (int i = 0; i < net->parameter_count; i++) {
    net->parameters[i].rounds = v.rounds && net->parameters[i].decays;
    if (net->parameters[i].rows == 0) net->parameters[i].deviation = 0.3F;
  }
  tp_error error;
  expect_ok(tp_network_finish(net, &error));
  if (v.large) net->size += 1 << 20;  // unused, but too many to count as small
  return &e;
}

static int size_of(const example *e, variant v, int buffer) {
  const tp_buffer *shape = &e->net.buffers[buffer];
  return shape->rows * shape->width * (shape->shared && v.shares ? 1 : ITEMS);
}

static void fill(tp_backend *backend, float *array, int count) {
  static float values[ITEMS * TOKENS * WIDTH];
  tp_random random = tp_random_stream(1, (uint64_t)count);
  for (int i = 0; i < count; i++) values[i] = tp_random_normal(&random);
  backend->ops->upload(backend, array, values, count * sizeof(float));
}

typedef struct {
  float output[ITEMS * FRAMES * FRAME_WIDTH], dframes[ITEMS * FRAMES * FRAME_WIDTH];
  float *gradient;
} results;

static void run(tp_backend *backend, const example *e, variant v, results *found) {
  const size_t size = (size_t)e->net.size;
  found->gradient = malloc(size * sizeof(float));
  assert_non_null(found->gradient);
  tp_network_initialise(&e->net, 0, found->gradient);
  tp_pool pool = {.backend = backend};
  const float *weights = tp_pool_copy(&pool, found->gradient, size, sizeof(float));
  float *gradient = tp_pool_take(&pool, size, sizeof(float));
  const tp_executor_settings settings = {ITEMS, v.shares, v.trains, v.trains ? NULL : weights, 0};
  tp_error error;
  tp_executor runner;
  expect_ok(tp_executor_open(backend, &e->net, settings, &runner, &error));
  for (int i = 0; i < INPUTS; i++) {
    fill(backend, runner.values[e->inputs[i]], size_of(e, v, e->inputs[i]));
  }
  tp_executor_forward(&runner, weights, ITEMS);
  device_get(backend, found->output, runner.values[e->output], sizeof found->output);
  if (v.trains) {
    fill(backend, runner.gradients[e->output], size_of(e, v, e->output));
    tp_executor_backward(&runner, weights, ITEMS, gradient);
    device_get(backend, found->dframes, runner.gradients[e->inputs[2]], sizeof found->dframes);
    device_get(backend, found->gradient, gradient, size * sizeof(float));
  }
  tp_executor_close(&runner);
  tp_pool_release(&pool);
}

static void expect_close(const float *found, const float *wanted, int count, double tolerance) {
  double misses = 0;
  double squares = 0;
  for (int i = 0; i < count; i++) {
    misses += pow(found[i] - wanted[i], 2);
    squares += pow(wanted[i], 2);
  }
  expect_near(sqrt(misses / squares), 0, tolerance);
}

// The reference counts as large, so it runs one operation at a time.
static void run_reference(tp_device device, variant v, results *wanted) {
  tp_error error;
  tp_backend *cpu = NULL;
  expect_ok(tp_backend_open(device, 1, &cpu, &error));
  v.large = true;
  run(cpu, describe(v), v, wanted);
  tp_backend_close(cpu);
}

static void compare(tp_backend *backend, variant v) {
  static results found;
  static results wanted;
  run_reference((tp_device){TP_CPU, .fp32 = true}, v, &wanted);
  const example *e = describe(v);
  run(backend, e, v, &found);

  const double tolerance = v.rounds ? ROUNDED_TOLERANCE : EXACT_TOLERANCE;
  expect_close(found.output, wanted.output, size_of(e, v, e->output), tolerance);
  if (v.trains) expect_close(found.dframes, wanted.dframes, size_of(e, v, e->output), tolerance);
  for (int i = 0; v.trains && i < e->net.parameter_count; i++) {
    const tp_parameter *parameter = &e->net.parameters[i];
    expect_close(found.gradient + parameter->offset, wanted.gradient + parameter->offset,
                 tp_parameter_size(parameter), tolerance);
  }
  free(found.gradient);
  free(wanted.gradient);
}

static void a_small_network_samples(void **state) {
  compare(*state, (variant){2, .rounds = true, .shares = true});
  compare(*state, (variant){2, .shares = true});
}

static void a_small_network_trains(void **state) {
  compare(*state, (variant){2, .rounds = true, .trains = true});
  compare(*state, (variant){2, .rounds = true, .shares = true, .trains = true});
  compare(*state, (variant){2, .trains = true});
}

// Heads of 64 and 32 take the tensor cores, and heads of 16 do not.
static void a_large_network_samples_and_trains(void **state) {
  compare(*state, (variant){1, .rounds = true, .large = true, .trains = true});
  compare(*state, (variant){2, .rounds = true, .large = true, .shares = true});
  compare(*state, (variant){4, .rounds = true, .large = true, .shares = true});
}

static void chains_on_the_cpu_change_no_bit(void **state) {
  (void)state;
  static results found;
  static results wanted;
  tp_error error;
  tp_backend *cpu = NULL;
  expect_ok(tp_backend_open(TP_DEVICE_CPU, 2, &cpu, &error));
  for (int i = 0; i < 8; i++) {
    const variant v = {2, .rounds = i % 2, .shares = i / 2 % 2, .trains = i / 4};
    run_reference(TP_DEVICE_CPU, v, &wanted);
    const example *e = describe(v);
    run(cpu, e, v, &found);
    assert_memory_equal(found.output, wanted.output, sizeof found.output);
    if (v.trains) assert_memory_equal(found.gradient, wanted.gradient, e->net.size * sizeof(float));
    free(found.gradient);
    free(wanted.gradient);
  }
  tp_backend_close(cpu);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_network_samples),
      cmocka_unit_test(a_small_network_trains),
      cmocka_unit_test(a_large_network_samples_and_trains),
      cmocka_unit_test(chains_on_the_cpu_change_no_bit),
  };
  return cmocka_run_group_tests(tests, device_open_rounding, device_close);
}
