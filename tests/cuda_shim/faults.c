// The CUDA back end on machines and calls that fail, as the shim plays them.
#include <stdlib.h>

#include "tests/support/device.h"

static void simulate(const char *fault) {
  assert_int_equal(setenv("TP_SHIM_FAULT", fault, 1), 0);
}

static void an_unusable_gpu_is_refused(void **state) {
  (void)state;
  const char *cases[][2] = {{"no_driver", "no GPU"},
                            {"old_gpu", "sm_70"},
                            {"full_memory", "the GPU is out of memory"},
                            {"wrong_products", "a wrong result"}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    tp_error error;
    tp_backend *backend = NULL;
    simulate(cases[i][0]);
    expect_failure(tp_backend_open(TP_DEVICE_CUDA, 1, &backend, &error), TP_DEVICE, cases[i][1]);
    assert_null(backend);
  }
  simulate("");
}

static void running_out_of_memory_is_explained(void **state) {
  tp_error error;
  tp_pool pool = {.backend = *state};
  assert_null(tp_pool_take(&pool, 1000000, 1000000));
  expect_failure(tp_pool_status(&pool, &error), TP_SYSTEM,
                 "allocating 1000000000000 bytes: the GPU is out of memory");
  tp_pool_release(&pool);
  assert_non_null(tp_pool_take(&pool, 1, 1));
  expect_ok(pool.backend->ops->finish(pool.backend, &error));
  tp_pool_release(&pool);
}

static void the_first_failure_stops_what_follows(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  const float host[2] = {1, 2};
  float *values = device_put(backend, host, sizeof host);
  float read = -1;
  TP_RUN(backend, add_rows, .rows = 1, .width = 1, .repeat = 1, .period = 1, .x = values,
         .table = host, .y = values);
  TP_RUN(backend, attention, .head_size = TP_MAX_HEAD_SIZE + 1, .sharing = 1);
  TP_RUN(backend, copy_rows, .rows = 1, .width = 1, .from = values + 1, .to = values);
  backend->ops->download(backend, &read, values, sizeof read);
  expect_near(read, 0, 0);
  expect_failure(backend->ops->finish(backend, &error), TP_DEVICE, "add_rows");
  device_get(backend, &read, values, sizeof read);
  expect_near(read, 1, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_unusable_gpu_is_refused),
      cmocka_unit_test(running_out_of_memory_is_explained),
      cmocka_unit_test(the_first_failure_stops_what_follows),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
