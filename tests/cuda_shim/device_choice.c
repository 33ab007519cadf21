// `auto` on the shim's machines, with trials whose outcomes are given.
#include "kernels/device_choice.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/device.h"
#include "tests/support/scratch.h"

// The GPU takes half of the CPU's time, so it has saved 15% after 100 / 0.35 = 285.7 units.
static const tp_tuning kFast = {.cpu = 1, .gpu = 0.5, .setup = 100};
static const tp_tuning kSlow = {.cpu = 1, .gpu = 3};
static const tp_tuning kWrong = {.cpu = 1, .gpu = 0.5, .difference = "2 for 1"};

static int trials;

static tp_status play(const tp_device_job *job, tp_device gpu, int threads, tp_tuning *tuning,
                      tp_error *error) {
  const tp_tuning *outcome = job->subject;
  assert_true(gpu.kind == TP_CUDA && threads > 0);
  trials++;
  if (!outcome) return TP_NO_MEMORY(error);
  tuning->cpu = outcome->cpu;
  tuning->gpu = outcome->gpu;
  tuning->setup = outcome->setup;
  if (!outcome->difference[0]) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS, "%s", outcome->difference);
}

static void simulate(const char *fault) {
  assert_int_equal(setenv("TP_SHIM_FAULT", fault, 1), 0);
}

// NULL `words` expects the GPU.
static void expect_choice(tp_device_job job, int threads, const char *words) {
  tp_error error;
  tp_device device = TP_DEVICE_AUTO;
  char why[TP_HINT_SIZE];
  expect_ok(tp_choose_device(&job, &device, threads, why, &error));
  if (words ? !strstr(why, words) : why[0]) fail_msg("%s: the reason was '%s'", job.name, why);
  assert_int_equal(device.kind, words ? TP_CPU : TP_CUDA);
}

static void a_long_job_is_tried_once_for_each_driver(void **state) {
  (void)state;
  trials = 0;
  expect_choice((tp_device_job){"fast", 286, play, &kFast}, 1, NULL);
  expect_choice((tp_device_job){"fast", 285, play, &kFast}, 1, "too short to repay");
  assert_int_equal(trials, 1);
  simulate("other_driver");
  expect_choice((tp_device_job){"fast", 1e9, play, &kSlow}, 1, "3.00 times the CPU's time");
  simulate("");
  expect_choice((tp_device_job){"fast", 1e9, play, &kSlow}, 1, NULL);
  assert_int_equal(trials, 2);
}

static void a_wrong_or_failing_gpu_is_passed_over(void **state) {
  (void)state;
  trials = 0;
  for (int run = 0; run < 2; run++) {
    expect_choice((tp_device_job){"wrong", 1e9, play, &kWrong}, 1,
                  "differed from the CPU's: 2 for");
    expect_choice((tp_device_job){"failing", 1e9, play, NULL}, 1,
                  "trial of the job failed: out of");
  }
  assert_int_equal(trials, 3);  // a failure may pass, so it is not kept
}

static void a_short_job_takes_a_gpu_only_once_it_is_tuned(void **state) {
  (void)state;
  tp_error error;
  tp_tuning tuning;
  const tp_device_job job = {"short", .units = 1000};
  device_counts before = device_counts_since(NULL);
  expect_choice(job, 1, "run 'thread tune'");
  assert_int_equal(device_counts_since(&before).allocations, 0);
  expect_ok(
      tp_tune(&(tp_device_job){"short", 0, play, &kFast}, TP_DEVICE_AUTO, 1, &tuning, &error));
  assert_true(tuning.start > 0);
  expect_choice(job, 1, NULL);
  expect_choice(job, 2, "run 'thread tune'");
  simulate("other_driver");
  expect_choice(job, 1, "run 'thread tune'");
  simulate("no_room_for_stacks");
  expect_choice(job, 1, "out of memory");
  simulate("");
  before = device_counts_since(NULL);
  expect_choice((tp_device_job){"short", .units = 1}, 1, "too short to repay");
  assert_int_equal(device_counts_since(&before).allocations, 0);
}

static void a_damaged_record_counts_as_none(void **state) {
  (void)state;
  tp_error error;
  char pattern[TP_PATH_SIZE];
  const char *texts[] = {"{", "{\"cpu\": 1, \"gpu\": 0.1, \"difference\": \"\"}"};
  expect_choice((tp_device_job){"damaged", 1e9, play, &kFast}, 1, NULL);
  expect_ok(tp_path_format(pattern, &error, "%s/threadplan/.tuning/damaged*/*",
                           getenv("XDG_CACHE_HOME")));
  glob_t found;
  assert_int_equal(glob(pattern, 0, NULL, &found), 0);
  for (int i = 0; i < 2; i++) {
    expect_ok(tp_file_write(found.gl_pathv[0], texts[i], strlen(texts[i]), &error));
    expect_choice((tp_device_job){"damaged", .units = 1e9}, 1, "run 'thread tune'");
  }
  globfree(&found);
}

int main(void) {
  if (setenv("XDG_CACHE_HOME", scratch_path("cache"), 1) != 0) return EXIT_FAILURE;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_long_job_is_tried_once_for_each_driver),
      cmocka_unit_test(a_wrong_or_failing_gpu_is_passed_over),
      cmocka_unit_test(a_short_job_takes_a_gpu_only_once_it_is_tuned),
      cmocka_unit_test(a_damaged_record_counts_as_none),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
