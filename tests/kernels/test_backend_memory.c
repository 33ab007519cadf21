// Blocks and copies of the back end under test.
#include <stdlib.h>
#include <string.h>

#include "tests/support/device.h"

// More than a GPU's back end can hold in its pinned memory at once.
enum { LARGE = 2500001, PIECES = 7 };

static void uploads_keep_the_values_that_they_were_given(void **state) {
  tp_backend *backend = *state;
  tp_error error;
  tp_pool pool = {.backend = backend};
  int *values = tp_pool_take(&pool, LARGE, sizeof(int));
  int *host = malloc(LARGE * sizeof(int));
  assert_non_null(host);
  for (int piece = 0; piece < PIECES; piece++) {
    const tp_share share = tp_share_of(piece, PIECES, LARGE);
    for (int i = 0; i < share.count; i++) host[i] = share.first + i;
    backend->ops->upload(backend, values + share.first, host, share.count * sizeof(int));
  }
  memset(host, 0, LARGE * sizeof(int));
  backend->ops->download(backend, host, values, LARGE * sizeof(int));
  expect_ok(backend->ops->finish(backend, &error));
  int wrong = 0;
  for (int i = 0; i < LARGE; i++) wrong += host[i] != i;
  free(host);
  tp_pool_release(&pool);
  assert_int_equal(wrong, 0);
}

static void a_block_that_is_used_again_is_zero(void **state) {
  tp_backend *backend = *state;
  for (int run = 0; run < 3; run++) {
    int value = -1;
    int *block = backend->ops->allocate(backend, sizeof value);
    assert_int_equal((uintptr_t)block % 256, 0);
    device_get(backend, &value, block, sizeof value);
    assert_int_equal(value, 0);
    backend->ops->upload(backend, block, &(int){7}, sizeof value);
    backend->ops->release(backend, block);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(uploads_keep_the_values_that_they_were_given),
      cmocka_unit_test(a_block_that_is_used_again_is_zero),
  };
  return cmocka_run_group_tests(tests, device_open, device_close);
}
