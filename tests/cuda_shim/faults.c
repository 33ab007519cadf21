// The CUDA back end on machines and calls that fail, as the shim plays them.
#include <stdlib.h>

#include "core/util/dynamic_library.h"
#include "tests/support/device.h"

static void simulate(const char *fault) {
  assert_int_equal(setenv("TP_SHIM_FAULT", fault, 1), 0);
}

static void an_unusable_gpu_is_refused(void **state) {
  (void)state;
  const char *cases[][2] = {{"no_driver", "no GPU"},
                            {"old_gpu", "sm_70"},
                            {"full_memory", "the GPU is out of memory"},
                            {"no_room_for_stacks", "reserving stacks: the GPU is out of memory"},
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

static void warm_work_waits_once_and_allocates_nothing(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  device_counts before;
  for (int run = 0; run < 2; run++) {
    before = device_counts_since(NULL);
    tp_pool pool = {.backend = backend};
    float host[1000] = {3};
    float *values = tp_pool_copy(&pool, host, 1000, sizeof(float));
    TP_RUN(backend, scale, .count = 1000, .factor = 2, .values = values);
    backend->ops->download(backend, host, values, sizeof host);
    expect_ok(backend->ops->finish(backend, &error));
    tp_pool_release(&pool);
    expect_near(host[0], 6, 0);
    assert_int_equal(device_counts_since(&before).allocations, run == 0);
  }
  const device_counts warm = device_counts_since(&before);
  assert_int_equal(warm.launches, 1);
  assert_int_equal(warm.copies, 3);
  assert_int_equal(warm.waits, 1);
}

static void a_released_block_is_refused(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  float *values = backend->ops->allocate(backend, sizeof(float));
  backend->ops->release(backend, values);
  TP_RUN(backend, scale, .count = 1, .values = values);
  expect_failure(backend->ops->finish(backend, &error), TP_DEVICE, "outside device memory");
  backend->ops->release(backend, values);
  expect_failure(backend->ops->finish(backend, &error), TP_DEVICE, "no live block");
}

static void each_back_end_uses_its_own_gpu_and_restores_the_callers(void **state) {
  tp_error error;
  int (*get_context)(void **) = NULL;
  expect_ok(tp_load_library(&(tp_library){"libcuda.so.1", "cu", "CtxGetCurrent ", "", "", false},
                            &get_context, &error));
  tp_backend *backends[2] = {*state};
  expect_ok(tp_backend_open((tp_device){TP_CUDA, .gpu = 1}, 1, &backends[1], &error));
  for (int i = 0; i < 4; i++) {
    float value = 3;
    float *held = device_put(backends[i % 2], &value, sizeof value);
    TP_RUN(backends[i % 2], scale, .count = 1, .factor = 2, .values = held);
    device_get(backends[i % 2], &value, held, sizeof value);
    expect_near(value, 6, 0);
  }
  device_close((void **)&backends[1]);
  void *context = &error;
  get_context(&context);
  assert_null(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(warm_work_waits_once_and_allocates_nothing),
      cmocka_unit_test(a_released_block_is_refused),
      cmocka_unit_test(each_back_end_uses_its_own_gpu_and_restores_the_callers),
      cmocka_unit_test(an_unusable_gpu_is_refused),
      cmocka_unit_test(running_out_of_memory_is_explained),
      cmocka_unit_test(the_first_failure_stops_what_follows),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
