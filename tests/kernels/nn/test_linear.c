#include <math.h>

#include "tests/support/tensor.h"

#define TOLERANCE 1e-5

typedef struct {
  int rows, inputs, outputs;
} shape;

static const shape shapes[] = {{1, 1, 1},      {1, 189, 130}, {130, 3, 64},
                               {33, 130, 189}, {189, 130, 1}, {32, 128, 64},
                               {530, 5, 17},   {5, 530, 7},   {131, 2, 1030}};
enum { SHAPES = sizeof shapes / sizeof *shapes };

typedef struct {
  shape size;
  tp_activation activation;
  tensor x, weight, bias, residual, pre_activation, y;
} layer;

static double activate(tp_activation activation, double x) {
  if (activation == TP_RELU) return x < 0 ? 0 : x;
  if (activation == TP_GELU) return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  return x;
}

static void reference(const void *context) {
  const layer *l = context;
  const int inputs = l->size.inputs;
  for (int at = 0; at < l->y.count; at++) {
    const int row = at / l->size.outputs;
    const int output = at % l->size.outputs;
    double sum = l->bias.host ? l->bias.host[output] : 0;
    for (int k = 0; k < inputs; k++) {
      sum += l->x.host[row * inputs + k] * l->weight.host[output * inputs + k];
    }
    if (l->pre_activation.host) l->pre_activation.host[at] = sum;
    l->y.host[at] = activate(l->activation, sum) + (l->residual.host ? l->residual.host[at] : 0);
  }
}

static layer make_layer(tp_backend *backend, shape size) {
  layer l = {.size = size};
  l.x = tensor_random(backend, size.rows * size.inputs, 2);
  l.weight = tensor_random(backend, size.outputs * size.inputs, 2 / sqrtf((float)size.inputs));
  l.bias = tensor_random(backend, size.outputs, 1);
  l.y = tensor_blank(backend, size.rows * size.outputs);
  return l;
}

static void check_forward(tp_backend *backend, const layer *l, bool packed) {
  tp_pool pool = {.backend = backend};
  tp_linear_args args = {.rows = l->size.rows,
                         .inputs = l->size.inputs,
                         .outputs = l->size.outputs,
                         .x = l->x.device,
                         .weight = l->weight.device,
                         .bias = l->bias.device,
                         .activation = l->activation,
                         .residual = l->residual.device,
                         .pre_activation = l->pre_activation.device,
                         .y = l->y.device};
  if (packed) {
    args.packed = tp_pool_adopt(
        &pool, backend->ops->pack(backend, args.weight, args.outputs, args.inputs, false));
    args.weight = NULL;
    assert_false(pool.failed);
  }
  backend->ops->linear(backend, &args);
  reference(l);
  expect_tensor(backend, l->y, TOLERANCE);
  if (l->pre_activation.device) expect_tensor(backend, l->pre_activation, TOLERANCE);
  tp_pool_release(&pool);
  tensors_clear(backend);
}

static void forward_matches_a_plain_loop(void **state) {
  for (int i = 0; i < 2 * SHAPES; i++) {
    layer l = make_layer(*state, shapes[i / 2]);
    l.activation = (tp_activation)(i % 3);
    check_forward(*state, &l, i % 2);
  }
}

static void every_mix_of_options_matches(void **state) {
  enum { PACKED = 1, NO_BIAS = 2, KEPT = 4, MIXES = 8 };
  for (unsigned mix = 0; mix < MIXES * 3 * 3; mix++) {
    layer l = make_layer(*state, (shape){4, 9, 67});
    l.activation = (tp_activation)(mix / MIXES % 3);
    if (mix & NO_BIAS) l.bias = (tensor){0};
    if (mix & KEPT) l.pre_activation = tensor_blank(*state, l.y.count);
    const unsigned residual = mix / MIXES / 3;  // none, apart, in y
    if (residual > 0) l.residual = tensor_random(*state, l.y.count, 1);
    if (residual > 1) l.y = l.residual;
    check_forward(*state, &l, mix & PACKED);
  }
}

static void nan_reaches_its_own_row_and_column(void **state) {
  for (int i = 0; i < 6; i++) {
    layer l = make_layer(*state, (shape){7, 19, 35});
    l.activation = (tp_activation)(i % 3);
    l.x.host[2 * 19 + 18] = NAN;
    l.weight.host[34 * 19 + 1] = NAN;
    tensor_send(*state, l.x);
    tensor_send(*state, l.weight);
    check_forward(*state, &l, i % 2);
  }
}

static tensor make_gradient(tp_backend *backend, tensor of, bool added_to) {
  return added_to ? tensor_random(backend, of.count, 1) : tensor_blank(backend, of.count);
}

static void gradients_match_finite_differences(void **state) {
  tp_backend *backend = *state;
  for (int i = 0; i < 2 * SHAPES; i++) {
    const layer l = make_layer(backend, shapes[i / 2]);
    const tensor_function function = {reference, &l, l.y, tensor_random(backend, l.y.count, 1)};
    const tensor dx = make_gradient(backend, l.x, i % 2);
    const tensor dweight = make_gradient(backend, l.weight, true);
    const tensor dbias = make_gradient(backend, l.bias, true);
    tp_linear_backward_args args = {.rows = l.size.rows,
                                    .inputs = l.size.inputs,
                                    .outputs = l.size.outputs,
                                    .x = l.x.device,
                                    .weight = l.weight.device,
                                    .dy = function.dy.device,
                                    .dx = dx.device,
                                    .accumulate = i % 2};
    if (i % 2) {  // in two calls, each without the other's gradients
      backend->ops->linear_backward(backend, &args);
      args.dx = NULL;
    }
    args.dweight = dweight.device;
    args.dbias = dbias.device;
    backend->ops->linear_backward(backend, &args);
    expect_gradient(backend, &function, l.x, dx);
    expect_gradient(backend, &function, l.weight, dweight);
    expect_gradient(backend, &function, l.bias, dbias);
    tensors_clear(backend);
  }
}

static void slopes_match_finite_differences(void **state) {
  tp_backend *backend = *state;
  const int counts[] = {1, 130, 189, 33001};
  const double step = 1e-7;
  for (int i = 0; i < 4 * 3; i++) {
    const tp_activation activation = (tp_activation)(i % 3);
    const tensor x = tensor_random(backend, counts[i / 3], 6);
    const tensor dy = tensor_random(backend, x.count, 1);
    const tensor dx = tensor_random(backend, x.count, 0);
    if (x.count > 3 && activation != TP_IDENTITY) {
      x.host[0] = NAN;
      x.host[1] = -90;
      x.host[2] = 90;
      tensor_send(backend, x);
    }
    // With one row, the bias's gradient is that of the pre-activation.
    TP_RUN(backend, linear_backward, .rows = 1, .inputs = 1, .outputs = x.count, .dy = dy.device,
           .dbias = dx.device, .activation = activation, .pre_activation = x.device);
    for (int j = 0; j < x.count; j++) {
      const double rise =
          activate(activation, x.host[j] + step) - activate(activation, x.host[j] - step);
      dx.host[j] = dy.host[j] * rise / (2 * step);
    }
    expect_tensor(backend, dx, TOLERANCE);
    tensors_clear(backend);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(forward_matches_a_plain_loop),
      cmocka_unit_test(every_mix_of_options_matches),
      cmocka_unit_test(nan_reaches_its_own_row_and_column),
      cmocka_unit_test(gradients_match_finite_differences),
      cmocka_unit_test(slopes_match_finite_differences),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
