// What the CPU back end promises beyond the operations' values.
#include <float.h>
#include <string.h>

#include "core/util/random.h"
#include "tests/support/device.h"

enum { HEADS = 3, HEAD_SIZE = 24, WIDTH = HEADS * HEAD_SIZE, BATCH = 14, QUERIES = 45 };
enum { ROWS = BATCH * QUERIES, COUNT = ROWS * WIDTH };

// The arrays of a small network, each of COUNT floats.
enum {
  X,
  WEIGHT,
  NORMED,
  STATISTICS,
  KEPT,
  HIDDEN,
  Y,
  LOG_SUM,
  DQ,
  DK,
  DV,
  DWEIGHT,
  DBIAS,
  ARRAYS
};
typedef float arrays[ARRAYS][COUNT];

// Large enough that every operation is shared between threads.
static void run_every_operation(tp_backend *backend, arrays a) {
  memset(a, 0, sizeof(arrays));
  tp_random random = {1};
  for (int i = 0; i < COUNT; i++) {
    a[X][i] = tp_random_uniform(&random, -1, 1);
    a[WEIGHT][i] = tp_random_uniform(&random, -0.3F, 0.3F);
  }
  const tp_attention_args attention = {.batch = BATCH,
                                       .heads = HEADS,
                                       .head_size = HEAD_SIZE,
                                       .queries = QUERIES,
                                       .keys = 50,
                                       .sharing = 2,
                                       .q = a[HIDDEN],
                                       .k = a[NORMED],
                                       .v = a[X],
                                       .q_stride = WIDTH,
                                       .kv_stride = WIDTH,
                                       .y = a[Y],
                                       .log_sum = a[LOG_SUM]};
  TP_RUN(backend, add_rows, ROWS, WIDTH, 1, QUERIES, a[X], a[WEIGHT], .y = a[X]);
  TP_RUN(backend, layer_norm, ROWS, WIDTH, a[X], a[X], a[WEIGHT], a[NORMED],
         .statistics = a[STATISTICS]);
  TP_RUN(backend, linear, ROWS, WIDTH, WIDTH, a[NORMED], a[WEIGHT], .activation = TP_GELU,
         .pre_activation = a[KEPT], .y = a[HIDDEN]);
  backend->ops->attention(backend, &attention);
  TP_RUN(backend, attention_backward, attention, a[Y], a[DQ], a[DK], a[DV]);
  assert_true(backend->ops->reserve(backend, ROWS, WIDTH, WIDTH));
  TP_RUN(backend, linear_backward, ROWS, WIDTH, WIDTH, a[NORMED], a[WEIGHT], a[DQ], a[DK], true,
         a[DWEIGHT], a[DBIAS], backend->bf16, TP_GELU, .pre_activation = a[KEPT]);
  TP_RUN(backend, layer_norm_backward, ROWS, WIDTH, a[X], a[X], a[STATISTICS], a[DK], a[DV], true,
         a[DWEIGHT], a[DBIAS]);
  TP_RUN(backend, add_rows_backward, ROWS, WIDTH, 1, QUERIES, a[DV], .dtable = a[DWEIGHT]);
  TP_RUN(backend, copy_rows, ROWS, WIDTH, a[DV], a[DQ], WIDTH, WIDTH, true);
}

static bool run_on_threads(int threads, arrays a) {
  tp_error error;
  tp_backend *backend = NULL;
  if (tp_backend_open(TP_DEVICE_CPU, threads, &backend, &error) != TP_OK) return false;
  run_every_operation(backend, a);
  tp_backend_close(backend);
  return true;
}

static arrays results[3];

// Runs first, so that the two also race to generate the same kernels.
static void back_ends_work_side_by_side(void **state) {
  (void)state;
  bool ran[2];
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < 2; i++) ran[i] = run_on_threads(1 + i, results[i]);
  assert_true(ran[0] && ran[1] && run_on_threads(1, results[2]));
  assert_memory_equal(results[0], results[2], sizeof(arrays));
  assert_memory_equal(results[1], results[2], sizeof(arrays));
}

static void results_do_not_depend_on_the_threads(void **state) {
  (void)state;
  assert_true(run_on_threads(1, results[0]));
  for (int i = 0; i < COUNT; i++) expect_between(results[0][DQ][i], -1e3, 1e3);
  for (int threads = 2; threads <= 3; threads++) {
    assert_true(run_on_threads(threads, results[1]));
    assert_memory_equal(results[0], results[1], sizeof(arrays));
  }
}

static void denormals_are_flushed_only_inside_operations(void **state) {
  tp_backend *backend = *state;
  if (!backend->on_host) skip();
  float *values = results[0][X];
  for (int i = 0; i < COUNT; i++) values[i] = FLT_MIN / 4;
  TP_RUN(backend, add_rows, ROWS, WIDTH, 1, ROWS, values, values, .y = values);
#if defined(__SSE__) || defined(__aarch64__)
  for (int i = 0; i < COUNT; i++) expect_between(values[i], 0, 0);
#endif
  int kept = 0;
#pragma omp parallel for num_threads(2) reduction(+ : kept)
  for (int i = 0; i < 2; i++) {
    volatile float smallest = FLT_MIN;
    kept += smallest / 4 > 0;
  }
  assert_int_equal(kept, 2);
}

static void attention_past_its_limits_is_refused(void **state) {
  tp_backend *backend = *state;
  if (!backend->on_host) skip();
  tp_error error;
  tp_attention_args args = {
      .batch = 1, .heads = 1, .head_size = 1, .queries = 1, .keys = TP_MAX_KEYS + 1, .sharing = 1};
  backend->ops->attention(backend, &args);
  args.keys = 1;
  args.sharing = 0;
  backend->ops->attention(backend, &args);
  expect_failure(backend->ops->finish(backend, &error), TP_BAD_INPUT, "1024 keys");
  TP_RUN(backend, attention_backward, .forward = args);
  expect_failure(backend->ops->finish(backend, &error), TP_BAD_INPUT, "sharing");
  expect_ok(backend->ops->finish(backend, &error));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(back_ends_work_side_by_side),
      cmocka_unit_test(results_do_not_depend_on_the_threads),
      cmocka_unit_test(denormals_are_flushed_only_inside_operations),
      cmocka_unit_test(attention_past_its_limits_is_refused),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
