// The shim catches what it claims to: each test breaks one rule.
#include <cublasLt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "tests/cuda_shim/shim.h"

extern "C" {
#include "tests/support/expect.h"
}

extern __shared__ float tp_shared[];

namespace {

constexpr int kThreads = 64;
constexpr size_t kBytes = kThreads * sizeof(float);

cudaStream_t stream;
float *values;  // [kThreads], on the device

int set_up(void ** /*state*/) {
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return cudaMalloc(reinterpret_cast<void **>(&values), kBytes);
}

int tear_down(void ** /*state*/) {
  cudaDeviceReset();
  cudaStreamDestroy(stream);
  return cudaFree(values);
}

template <class Argument>
cudaError_t run(void (*kernel)(Argument), Argument argument, dim3 grid = 1, dim3 block = kThreads,
                size_t shared_bytes = kBytes) {
  const cudaLaunchConfig_t config = {grid, block, shared_bytes, stream};
  const cudaError_t result = cudaLaunchKernelEx(&config, kernel, argument);
  return result == cudaSuccess ? cudaStreamSynchronize(stream) : result;
}

void expect_refusal(int status, const char *words) {
  assert_int_not_equal(status, 0);
  assert_non_null(strstr(shim::last_rule, words));
  cudaDeviceReset();
}

int count_nans() {
  float read[kThreads];
  cudaMemcpyAsync(read, values, kBytes, cudaMemcpyDeviceToHost, stream);
  assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
  int count = 0;
  for (const float value : read) count += std::isnan(value);
  return count;
}

// ASan ends the process where the shim alone would return an error.
bool fails_or_dies(int (*action)()) {
  const pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, [](int /*signal*/) { _exit(1); });
    close(STDERR_FILENO);
    _exit(action());
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status != 0;
}

template <bool kWaits>
__global__ void reverse(float *out) {
  tp_shared[threadIdx.x] = 1;
  if (kWaits) __syncthreads();
  out[threadIdx.x] = tp_shared[kThreads - 1 - threadIdx.x];
}

void unwritten_memory_and_missing_barriers_give_nan(void ** /*state*/) {
  assert_int_equal(count_nans(), kThreads);
  assert_int_equal(run(reverse<true>, values), cudaSuccess);
  assert_int_equal(count_nans(), 0);
  assert_int_equal(run(reverse<false>, values), cudaSuccess);
  assert_int_equal(count_nans(), kThreads / 2);
}

__global__ void wait_below(unsigned limit) {
  if (threadIdx.x < limit) __syncthreads();
}

__global__ void shuffle_below(unsigned limit) {
  if (threadIdx.x < limit) __shfl_xor_sync(~0U, 0, 1);
}

void divergence_is_refused(void ** /*state*/) {
  expect_refusal(run(wait_below, 32U), "divergent barrier within a block");
  expect_refusal(run(shuffle_below, 40U), "within a warp");
  expect_refusal(run(shuffle_below, 40U, 1, 40), "lanes that do not exist");
  assert_int_equal(run(shuffle_below, 32U), cudaSuccess);
}

void launch_limits_hold(void ** /*state*/) {
  expect_refusal(run(wait_below, 0U, 0), "a grid");
  expect_refusal(run(wait_below, 0U, {1, 65536}), "a grid");
  expect_refusal(run(wait_below, 0U, 1, {64, 17}), "a block");
  expect_refusal(run(wait_below, 0U, 1, 1, 49 << 10), "shared memory");
}

struct Nested {
  int count;
  struct {
    float scale[3];
    const float *arrays[2];
  } inner;
};

__global__ void take(Nested /*nested*/) {}

void host_and_device_memory_stay_apart(void ** /*state*/) {
  float host[kThreads + 1] = {};
  assert_int_equal(run(take, Nested{1, {{2, 3, 4}, {values, nullptr}}}), cudaSuccess);
  expect_refusal(run(take, Nested{1, {{2, 3, 4}, {values, host}}}), "outside device memory");
  expect_refusal(cudaMemcpyAsync(values, host, sizeof host, cudaMemcpyHostToDevice, stream), "end");
  assert_true(fails_or_dies([] { return *static_cast<volatile float *>(values) == 42 ? 1 : 0; }));
}

void writes_out_of_bounds_are_caught(void ** /*state*/) {
  assert_false(fails_or_dies([] { return run(reverse<true>, values) + cudaFree(values); }));
  assert_true(fails_or_dies([] { return run(reverse<true>, values + 1) + cudaFree(values); }));
  assert_true(fails_or_dies([] { return +run(reverse<true>, values, 1, kThreads, kBytes - 4); }));
}

// A [2, 3] times B [3, 4], with A at `a` and no preference stated.
cublasStatus_t multiply(const float *a, int32_t a_operation, int a_leading) {
  cublasLtHandle_t handle = nullptr;
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t layouts[3];
  cublasLtMatmulPreferenceOpaque_t preference;
  cublasLtMatmulHeuristicResult_t best;
  int found = 0;
  void *result = nullptr;
  const float scales[] = {1, 0};
  cudaMalloc(&result, kBytes);
  cublasLtCreate(&handle);
  cublasLtMatmulDescInit(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &a_operation, 4);
  cublasLtMatrixLayoutInit(&layouts[0], CUDA_R_32F, 2, 3, a_leading);
  cublasLtMatrixLayoutInit(&layouts[1], CUDA_R_32F, 3, 4, 3);
  cublasLtMatrixLayoutInit(&layouts[2], CUDA_R_32F, 2, 4, 2);
  cublasLtMatmulPreferenceInit(&preference);
  cublasStatus_t status =
      cublasLtMatmulAlgoGetHeuristic(handle, &operation, &layouts[0], &layouts[1], &layouts[2],
                                     &layouts[2], &preference, 1, &best, &found);
  if (found) {
    status = cublasLtMatmul(handle, &operation, &scales[0], a, &layouts[0], values, &layouts[1],
                            &scales[1], result, &layouts[2], result, &layouts[2], &best.algo,
                            values, 0, stream);
  }
  cublasLtDestroy(handle);
  cudaFree(result);
  return status;
}

void products_follow_the_library_rules(void ** /*state*/) {
  assert_int_equal(multiply(values, CUBLAS_OP_N, 2), CUBLAS_STATUS_SUCCESS);
  expect_refusal(multiply(values, CUBLAS_OP_T, 2), "do not agree");
  expect_refusal(multiply(values, CUBLAS_OP_N, 1), "leading dimension");
  expect_refusal(multiply(values, CUBLAS_OP_N, 32), "outside device memory");
  expect_refusal(multiply(values + 4, CUBLAS_OP_N, 2), "less aligned");
}

__global__ void count_up(float *out) {
  out[threadIdx.x] = out[threadIdx.x] + 1;
}

__global__ void clear(float *out) {
  out[threadIdx.x] = 0;
}

void a_stream_that_nothing_waits_for_runs_late(void ** /*state*/) {
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaMemsetAsync(values, shim::kPoison, kBytes, stream);
  const cudaLaunchConfig_t config = {1, kThreads, 0, side};
  cudaLaunchKernelEx(&config, clear, values);
  assert_int_equal(count_nans(), kThreads);
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event, 0);
  assert_int_equal(count_nans(), 0);

  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  cudaEventRecord(event, stream);
  cudaStreamWaitEvent(side, event, 0);
  cudaLaunchKernelEx(&config, clear, values);
  expect_refusal(cudaStreamEndCapture(stream, &graph), "not waited for");
  cudaEventDestroy(event);
  cudaStreamDestroy(side);
}

void a_capture_holds_only_work_on_the_device(void ** /*state*/) {
  float read[kThreads];
  void *more = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t recording = nullptr;
  assert_int_equal(run(clear, values), cudaSuccess);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
  expect_refusal(run(count_up, values), "a wait during");
  expect_refusal(cudaMalloc(&more, 1), "an allocation during");
  expect_refusal(cudaMemcpyAsync(read, values, kBytes, cudaMemcpyDeviceToHost, stream), "the host");
  assert_int_equal(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphInstantiateWithFlags(&recording, graph, 0);
  for (int i = 0; i < 2; i++) cudaGraphLaunch(recording, stream);
  cudaMemcpyAsync(read, values, kBytes, cudaMemcpyDeviceToHost, stream);
  cudaStreamSynchronize(stream);
  assert_true(read[0] == 2);
  cudaGraphExecDestroy(recording);
  cudaGraphDestroy(graph);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(unwritten_memory_and_missing_barriers_give_nan),
      cmocka_unit_test(divergence_is_refused),
      cmocka_unit_test(launch_limits_hold),
      cmocka_unit_test(host_and_device_memory_stay_apart),
      cmocka_unit_test(writes_out_of_bounds_are_caught),
      cmocka_unit_test(products_follow_the_library_rules),
      cmocka_unit_test(a_stream_that_nothing_waits_for_runs_late),
      cmocka_unit_test(a_capture_holds_only_work_on_the_device),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
