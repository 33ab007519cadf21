#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/nn/activation.h"
#include "tests/support/device.h"

static void pool_blocks_are_zeroed_aligned_and_copied(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  tp_pool pool = {.backend = backend};
  const int values[3] = {7, -8, 9};
  int read[3];
  const int *zeros = tp_pool_take(&pool, 3, sizeof(int));
  int *copy = tp_pool_copy(&pool, values, 3, sizeof(int));
  assert_non_null(tp_pool_copy(&pool, NULL, 0, sizeof(int)));
  expect_ok(tp_pool_status(&pool, &error));
  assert_int_equal((uintptr_t)zeros % 256, 0);
  device_get(backend, read, zeros, sizeof read);
  assert_memory_equal(read, ((int[3]){0}), sizeof read);
  backend->ops->zero(backend, copy + 1, sizeof(int));
  device_get(backend, read, copy, sizeof read);
  assert_memory_equal(read, ((int[3]){7, 0, 9}), sizeof read);
  tp_pool_release(&pool);
  assert_ptr_equal(pool.backend, backend);
}

static void a_pool_remembers_a_failure_until_released(void **state) {
  tp_backend *backends[] = {*state, NULL};
  for (int i = 0; i < 2; i++) {
    tp_error error;
    tp_pool pool = {.backend = backends[i]};
    assert_null(tp_pool_take(&pool, SIZE_MAX / 4 + 2, 4));  // wraps round to 4 bytes
    assert_non_null(tp_pool_take(&pool, 1, 4));
    expect_failure(tp_pool_status(&pool, &error), TP_SYSTEM, "out of memory");
    tp_pool_release(&pool);
    expect_ok(tp_pool_status(&pool, &error));
  }
}

static void opening_checks_its_settings(void **state) {
  (void)state;
  tp_error error;
  tp_backend *backend = NULL;
  expect_failure(tp_backend_open(TP_DEVICE_CPU, -1, &backend, &error), TP_BAD_INPUT, "threads");
  expect_failure(tp_backend_open(TP_DEVICE_CPU, TP_MAX_THREADS + 1, &backend, &error), TP_BAD_INPUT,
                 "threads");
  assert_int_equal(setenv("THREAD_CPU_LEVEL", "avx3", 1), 0);
  expect_failure(tp_backend_open(TP_DEVICE_CPU, 1, &backend, &error), TP_BAD_INPUT, "avx3");
  assert_null(backend);
  assert_int_equal(setenv("THREAD_CPU_LEVEL", "baseline", 1), 0);
  expect_ok(tp_backend_open(TP_DEVICE_CPU, 2, &backend, &error));
  assert_string_equal(backend->name, "cpu (baseline, fp32, 2 threads)");
  tp_backend_close(backend);
  assert_int_equal(unsetenv("THREAD_CPU_LEVEL"), 0);
}

static void auto_takes_the_cpu_for_short_work(void **state) {
  (void)state;
  tp_error error;
  tp_backend *chosen = NULL;
  expect_ok(tp_backend_open(TP_DEVICE_AUTO, 0, &chosen, &error));
  assert_true(chosen->threads >= 1);
  assert_true(chosen->on_host);
  tp_backend_close(chosen);
}

static void the_exponential_is_accurate(void **state) {
  (void)state;
  for (int i = -12600; i <= 12600; i++) {
    const float x = (float)i / 100;
    expect_near(tp_exp2(x) / exp2((double)x), 1, 3e-7);
  }
  expect_near(tp_exp(1), M_E, 1e-6);
  expect_between(tp_exp(-INFINITY), 0, 2e-38);
  assert_true(isnan(tp_exp(NAN)));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pool_blocks_are_zeroed_aligned_and_copied),
      cmocka_unit_test(a_pool_remembers_a_failure_until_released),
      cmocka_unit_test(opening_checks_its_settings),
      cmocka_unit_test(auto_takes_the_cpu_for_short_work),
      cmocka_unit_test(the_exponential_is_accurate),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
