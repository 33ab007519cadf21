// Sums over a job of one rank, which on a GPU go through NCCL, and are recorded in a graph.
#include <dlfcn.h>

#include "tests/support/device.h"

static void broadcast(tp_ranks *ranks, int from_rank, void *bytes, int size) {
  (void)ranks, (void)from_rank, (void)bytes, (void)size;
}

static void start_sum(tp_ranks *ranks, float *values, int count) {
  (void)ranks, (void)values, (void)count;
}

static void await_sums(tp_ranks *ranks) {
  (void)ranks;
}

static void abandon(tp_ranks *ranks, const tp_error *failure) {
  (void)ranks;
  fail_msg("%s", failure->message);
}

static int open_calls;

static void watch(tp_ranks *ranks, bool entering) {
  (void)ranks;
  open_calls += entering ? 1 : -1;
}

typedef struct {
  tp_backend *backend;
  float *values;
} job;

static void double_sum_and_triple(void *context) {
  const job *work = context;
  TP_RUN(work->backend, scale, .count = 1, .factor = 2, .values = work->values);
  tp_start_mean(work->backend, work->values, 1, 1);
  tp_await_means(work->backend);
  TP_RUN(work->backend, scale, .count = 1, .factor = 3, .values = work->values);
}

static void a_sum_keeps_its_place_in_repeated_work(void **state) {
  tp_error error;
  tp_ranks alone = {.count = 1,
                    .local_count = 1,
                    .broadcast = broadcast,
                    .start_sum = start_sum,
                    .await_sums = await_sums,
                    .abandon = abandon,
                    .watch = watch};
  tp_device device = ((tp_backend *)*state)->device;
  if (device.kind == TP_CUDA && !dlopen("libnccl.so.2", RTLD_NOW)) skip();
  device.ranks = &alone;
  job work = {0};
  float value = 1;
  tp_graph graph = {0};
  expect_ok(tp_backend_open(device, 1, &work.backend, &error));
  work.values = device_put(work.backend, &value, sizeof value);
  for (int i = 0; i < 3; i++)
    work.backend->ops->repeat(work.backend, &graph, double_sum_and_triple, &work);
  device_get(work.backend, &value, work.values, sizeof value);
  work.backend->ops->forget(work.backend, &graph);
  device_close((void **)&work.backend);
  expect_near(value, 6 * 6 * 6, 0);
  assert_int_equal(open_calls, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_sum_keeps_its_place_in_repeated_work)};
  return cmocka_run_group_tests(tests, device_open, device_close);
}
