// Linear layers in bfloat16, against plain loops over factors that are rounded beforehand.
#include <math.h>

#include "tests/support/tensor.h"

#define TOLERANCE 3e-5  // a hundredth of what the rounding itself changes

typedef struct {
  int rows, inputs, outputs;
} shape;

static const shape shapes[] = {{1, 1, 1},     {1, 189, 130}, {130, 3, 64},  {33, 130, 189},
                               {189, 130, 1}, {32, 128, 64}, {1030, 5, 17}, {5, 530, 7}};
enum { SHAPES = sizeof shapes / sizeof *shapes };

// Eight significant bits, with ties to even.
static void round_host(tensor values) {
  for (int i = 0; i < values.count; i++) {
    int exponent = 0;
    const double mantissa = frexp(values.host[i], &exponent);
    values.host[i] = ldexp(nearbyint(256 * mantissa), exponent - 8);
  }
}

static tensor factor(tp_backend *backend, int count, float size) {
  const tensor values = tensor_random(backend, count, size);
  round_host(values);
  return values;
}

static void add_product(shape size, tensor x, tensor weight, tensor y) {
  for (int at = 0; at < y.count; at++) {
    for (int k = 0; k < size.inputs; k++) {
      y.host[at] += x.host[at / size.outputs * size.inputs + k] *
                    weight.host[at % size.outputs * size.inputs + k];
    }
  }
}

static tp_linear_args layer_of(tp_backend *backend, shape size, tensor x, tensor weight, tensor y) {
  assert_true(backend->ops->reserve(backend, size.rows, size.inputs, size.outputs));
  return (tp_linear_args){
      size.rows,     size.inputs, size.outputs, .x = x.device, .weight = weight.device,
      .y = y.device, .bf16 = true};
}

// Each test runs twice: as it is, and as one item of a small network, which a GPU chains.
static void promise(tp_backend *backend, bool chained) {
  backend->ops->fuse(backend, (tp_fusion){chained, true});
}

static void forward_matches_and_passes_nan_on(void **state) {
  tp_backend *backend = *state;
  for (int i = 0; i < 4 * SHAPES; i++) {
    const shape size = shapes[i / 4];
    const tensor x = tensor_random(backend, size.rows * size.inputs, 2);
    if (size.rows > 1) x.host[size.inputs] = NAN;
    tensor_send(backend, x);
    round_host(x);
    const tensor weight =
        factor(backend, size.outputs * size.inputs, 2 / sqrtf((float)size.inputs));
    const tensor y = tensor_random(backend, size.rows * size.outputs, 1);
    tp_linear_args args = layer_of(backend, size, x, weight, y);
    tp_pool pool = {.backend = backend};
    args.residual = y.device;
    if (i % 2) {
      args.packed = tp_pool_adopt(
          &pool, backend->ops->pack(backend, weight.device, size.outputs, size.inputs, true));
    }
    promise(backend, i % 4 >= 2);
    backend->ops->linear(backend, &args);
    promise(backend, false);
    add_product(size, x, weight, y);
    expect_tensor(backend, y, TOLERANCE);
    tp_pool_release(&pool);
    tensors_clear(backend);
  }
}

static void gradients_match(void **state) {
  tp_backend *backend = *state;
  for (int i = 0; i < 2 * SHAPES; i++) {
    const shape *size = &shapes[i / 2];
    const tensor x = factor(backend, size->rows * size->inputs, 1);
    const tensor weight = factor(backend, size->outputs * size->inputs, 1);
    const tensor dy = factor(backend, size->rows * size->outputs, 1);
    const tensor dx = tensor_random(backend, x.count, 1);
    const tensor dweight = tensor_random(backend, weight.count, 1);
    assert_true(backend->ops->reserve(backend, size->rows, size->inputs, size->outputs));
    promise(backend, i % 2);
    TP_RUN(backend, linear_backward, size->rows, size->inputs, size->outputs, .x = x.device,
           .weight = weight.device, .dy = dy.device, .dx = dx.device, .accumulate = true,
           .dweight = dweight.device, .bf16 = true);
    promise(backend, false);
    for (int at = 0; at < dy.count; at++) {
      for (int k = 0; k < size->inputs; k++) {
        const int in_x = at / size->outputs * size->inputs + k;
        const int in_weight = at % size->outputs * size->inputs + k;
        dx.host[in_x] += dy.host[at] * weight.host[in_weight];
        dweight.host[in_weight] += dy.host[at] * x.host[in_x];
      }
    }
    expect_tensor(backend, dx, TOLERANCE);
    expect_tensor(backend, dweight, TOLERANCE);
    tensors_clear(backend);
  }
}

static void a_layer_with_no_room_reserved_is_refused(void **state) {
  tp_backend *backend = *state;
  enum { SIZE = 700 };
  const tensor x = tensor_random(backend, SIZE, 1);
  const tensor weight = tensor_random(backend, SIZE * SIZE, 1);
  TP_RUN(backend, linear, 1, SIZE, SIZE, .x = x.device, .weight = weight.device,
         .y = tensor_blank(backend, SIZE).device, .bf16 = true);
  tp_error error;
  expect_failure(backend->ops->finish(backend, &error), backend->on_host ? TP_BAD_INPUT : TP_DEVICE,
                 "no room");
  tensors_clear(backend);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(forward_matches_and_passes_nan_on),
      cmocka_unit_test(gradients_match),
      cmocka_unit_test(a_layer_with_no_room_reserved_is_refused),
  };
  return cmocka_run_group_tests(tests, device_open_rounding, device_close);
}
