#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/tensor.h"

typedef struct {
  int batch, sharing, heads, head_size, queries, keys;
  int q_gap, kv_gap;  // unused floats after each row
} shape;

static const shape shapes[] = {
    {1, 1, 1, 1, 1, 1, 0, 0},        {2, 2, 2, 32, 32, 130, 0, 64},
    {2, 1, 2, 64, 32, 32, 256, 256}, {6, 3, 2, 7, 13, 5, 3, 1},
    {1, 1, 1, 20, 130, 189, 1, 0},   {2, 1, 3, 16, 1, 66, 0, 5},
    {1, 1, 1, 70, 33, 1, 0, 0},      {1, 1, 1, TP_MAX_HEAD_SIZE, 2, TP_MAX_KEYS, 0, 0},
};
enum { SHAPES = sizeof shapes / sizeof *shapes };

typedef struct {
  tp_attention_args args;
  tensor q, k, v, y, log_sum;
} layer;

static void attend(const layer *l, ptrdiff_t entry, ptrdiff_t head, ptrdiff_t query) {
  const tp_attention_args *a = &l->args;
  const ptrdiff_t row = entry * a->queries + query;
  const double *q = l->q.host + row * a->q_stride + head * a->head_size;
  const ptrdiff_t first = entry / a->sharing * a->keys * a->kv_stride + head * a->head_size;
  double *y = l->y.host + (row * a->heads + head) * a->head_size;
  double total = 0;
  for (int d = 0; d < a->head_size; d++) y[d] = 0;
  for (ptrdiff_t key = 0; key < a->keys; key++) {
    const ptrdiff_t at = first + key * a->kv_stride;
    double score = 0;
    for (int d = 0; d < a->head_size; d++) score += q[d] * l->k.host[at + d];
    const double weight = exp(score / sqrt(a->head_size));
    total += weight;
    for (int d = 0; d < a->head_size; d++) y[d] += weight * l->v.host[at + d];
  }
  for (int d = 0; d < a->head_size; d++) y[d] /= total;
  l->log_sum.host[(entry * a->heads + head) * a->queries + query] = log(total);
}

static void reference(const void *context) {
  const layer *l = context;
  for (int entry = 0; entry < l->args.batch; entry++) {
    for (int head = 0; head < l->args.heads; head++) {
      for (int query = 0; query < l->args.queries; query++) attend(l, entry, head, query);
    }
  }
}

// The gaps are NaN, and the last row has none, so the guard zone follows it.
static tensor strided(tp_backend *backend, int rows, int width, int gap) {
  const tensor values = tensor_random(backend, rows * (width + gap) - gap, 2);
  for (int i = 0; i < values.count; i++) {
    if (i % (width + gap) >= width) values.host[i] = NAN;
  }
  tensor_send(backend, values);
  return values;
}

static layer make_layer(tp_backend *backend, shape s) {
  const int width = s.heads * s.head_size;
  layer l;
  l.q = strided(backend, s.batch * s.queries, width, s.q_gap);
  l.k = strided(backend, s.batch / s.sharing * s.keys, width, s.kv_gap);
  l.v = strided(backend, s.batch / s.sharing * s.keys, width, s.kv_gap);
  l.y = tensor_blank(backend, s.batch * s.queries * width);
  l.log_sum = tensor_blank(backend, s.batch * s.heads * s.queries);
  l.args = (tp_attention_args){.batch = s.batch,
                               .heads = s.heads,
                               .head_size = s.head_size,
                               .queries = s.queries,
                               .keys = s.keys,
                               .sharing = s.sharing,
                               .q = l.q.device,
                               .k = l.k.device,
                               .v = l.v.device,
                               .q_stride = width + s.q_gap,
                               .kv_stride = width + s.kv_gap,
                               .y = l.y.device,
                               .log_sum = l.log_sum.device};
  return l;
}

static void check_forward(tp_backend *backend, const layer *l, double tolerance) {
  backend->ops->attention(backend, &l->args);
  reference(l);
  expect_tensor(backend, l->y, tolerance);
  if (l->args.log_sum) expect_tensor(backend, l->log_sum, tolerance);
}

static void nan_stays_with_its_query_or_head(void **state) {
  layer l = make_layer(*state, (shape){4, 2, 2, 8, 5, 9, 0, 0});
  l.q.host[16 + 3] = NAN;
  l.k.host[l.k.count - 20] = NAN;
  l.v.host[9] = NAN;
  tensor_send(*state, l.q);
  tensor_send(*state, l.k);
  tensor_send(*state, l.v);
  l.args.log_sum = NULL;
  check_forward(*state, &l, 1e-5);
  tensors_clear(*state);
}

// Scores of +-200 are past what a float's exponential holds, and lie 1.5e-5 apart.
static void large_scores_do_not_overflow(void **state) {
  const layer l = make_layer(*state, (shape){1, 1, 1, 4, 6, 11, 0, 0});
  for (int i = 0; i < l.q.count; i += 4) l.q.host[i] = i % 8 ? 20 : -20;
  for (int i = 0; i < l.k.count; i += 4) l.k.host[i] = 20;
  tensor_send(*state, l.q);
  tensor_send(*state, l.k);
  check_forward(*state, &l, 1e-4);
  tensors_clear(*state);
}

static void forward_and_gradients_match_a_plain_loop(void **state) {
  tp_backend *backend = *state;
  for (int i = 0; i < SHAPES; i++) {
    const layer l = make_layer(backend, shapes[i]);
    check_forward(backend, &l, 1e-5);
    const tensor_function function = {reference, &l, l.y, tensor_random(backend, l.y.count, 1)};
    const tensor dq = tensor_blank(backend, l.q.count);
    const tensor dk = tensor_blank(backend, l.k.count);
    const tensor dv = tensor_blank(backend, l.v.count);
    TP_RUN(backend, attention_backward, .forward = l.args, .dy = function.dy.device,
           .dq = dq.device, .dk = dk.device, .dv = dv.device);
    expect_gradient(backend, &function, l.q, dq);
    expect_gradient(backend, &function, l.k, dk);
    expect_gradient(backend, &function, l.v, dv);
    tensors_clear(backend);
  }
}

// Where cuDNN cannot serve, our own kernel does.
static void cudnn_matches_a_plain_loop(void **state) {
  static const shape suited[] = {{2, 1, 2, 64, 32, 130, 256, 128}, {4, 2, 3, 32, 32, 32, 0, 0}};
  tp_backend *backend = *state;
  if (backend->on_host || !backend->bf16) return;
  const char *fault = getenv("TP_SHIM_FAULT");
  backend->device.cudnn = true;
  for (int i = 0; i < 4; i++) {
    layer l = make_layer(backend, suited[i % 2]);
    l.args.bf16 = true;
    if (l.args.sharing > 1) l.args.log_sum = NULL;
    check_forward(backend, &l, 3e-2);
    tensors_clear(backend);
  }
  if (fault) assert_int_equal(backend->device.cudnn, strcmp(fault, "no_cudnn_engine") != 0);
  print_message("cuDNN %s\n", backend->device.cudnn ? "served" : "did not serve");
  backend->device.cudnn = false;
}

int main(void) {
  // NaN goes first, so that any it leaves in a back end's scratch would spoil the others.
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nan_stays_with_its_query_or_head),
      cmocka_unit_test(large_scores_do_not_overflow),
      cmocka_unit_test(forward_and_gradients_match_a_plain_loop),
      cmocka_unit_test(cudnn_matches_a_plain_loop),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
