// A cuBLASLt that holds its caller to the documented rules, in their strictest reading: every
// algorithm needs all the alignment and all the workspace that it was offered.
#include <cublasLt.h>

#include <algorithm>
#include <cmath>

#include "tests/cuda_shim/shim.h"

// Allocated only so that a leaked handle shows.
struct cublasLtContext {};

using namespace shim;

namespace {

using Layout = cublasLtMatrixLayoutOpaque_t;
enum Matrix { kA, kB, kC, kD, kMatrices };

struct Call {
  cublasLtMatmulDescOpaque_t operation;
  Layout layouts[kMatrices];
  const char *arrays[kMatrices];
  float alpha, beta;
};

// A column-major matrix, after its operation.
struct View {
  int64_t rows, columns, row_step, column_step;
};

View view(const Layout &layout, int32_t operation) {
  if (operation == CUBLAS_OP_T) return {layout.columns, layout.rows, layout.leading, 1};
  return {layout.rows, layout.columns, 1, layout.leading};
}

size_t bytes_of(const Layout &layout) {
  return ((layout.columns - 1) * layout.leading + layout.rows) *
         (layout.type == CUDA_R_16BF ? 2 : 4);
}

bool aligned(const void *memory, size_t bytes) {
  return reinterpret_cast<uintptr_t>(memory) % bytes == 0;
}

template <class Field>
cublasStatus_t set(Field &field, const void *value, size_t bytes) {
  if (bytes != sizeof(Field)) return refuse(CUBLAS_STATUS_INVALID_VALUE, "an attribute's size");
  memcpy(&field, value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

const char *shape_fault(const cublasLtMatmulDescOpaque_t &operation, const Layout *layouts) {
  for (int i = 0; i < kMatrices; i++) {
    if (layouts[i].rows < 1 || layouts[i].columns < 1) return "an empty matrix";
    if (layouts[i].leading < layouts[i].rows) return "a leading dimension is less than the rows";
  }
  if (layouts[kA].type != layouts[kB].type || layouts[kC].type != CUDA_R_32F ||
      layouts[kD].type != CUDA_R_32F) {
    return "the types of a product do not agree";
  }
  if (layouts[kA].type == CUDA_R_16BF &&
      (layouts[kA].leading % 8 != 0 || layouts[kB].leading % 8 != 0)) {
    return "a leading dimension is too odd for tensor cores";
  }
  const View a = view(layouts[kA], operation.a_operation);
  const View b = view(layouts[kB], operation.b_operation);
  for (const Layout &result : {layouts[kC], layouts[kD]}) {
    if (a.columns != b.rows || a.rows != result.rows || b.columns != result.columns) {
      return "the shapes of a product do not agree";
    }
  }
  return nullptr;
}

const char *algorithm_fault(const Call &call, const cublasLtMatmulAlgo_t &algorithm) {
  const cublasLtMatmulDescOpaque_t &chosen_for = algorithm.operation;
  if (memcmp(call.layouts, algorithm.layouts, sizeof call.layouts) != 0 ||
      call.operation.a_operation != chosen_for.a_operation ||
      call.operation.b_operation != chosen_for.b_operation ||
      call.operation.epilogue != chosen_for.epilogue) {
    return "an algorithm was chosen for another product";
  }
  for (int i = 0; i < kMatrices; i++) {
    if (!aligned(call.arrays[i], algorithm.preference.alignment[i])) {
      return "a matrix is less aligned than the heuristic was told";
    }
  }
  for (const size_t bytes : {8, 16}) {
    if (aligned(chosen_for.bias, bytes) && !aligned(call.operation.bias, bytes)) {
      return "a bias is less aligned than the one that the heuristic saw";
    }
  }
  return nullptr;
}

const char *memory_fault(const Call &call) {
  const char *result = call.arrays[kD];
  for (int i = 0; i < kMatrices; i++) {
    const char *array = call.arrays[i];
    const size_t bytes = bytes_of(call.layouts[i]);
    if (!on_device(array, bytes)) return "a matrix lies outside device memory";
    const bool overlaps = array < result + bytes_of(call.layouts[kD]) && result < array + bytes;
    if (overlaps && (i < kC || array != result)) return "a product overwrites its own input";
  }
  if ((call.operation.epilogue & CUBLASLT_EPILOGUE_BIAS) != 0 &&
      !on_device(call.operation.bias, call.layouts[kD].rows * sizeof(float))) {
    return "a bias lies outside device memory";
  }
  return nullptr;
}

double apply_epilogue(const cublasLtMatmulDescOpaque_t &operation, int64_t row, double x) {
  if (operation.epilogue & CUBLASLT_EPILOGUE_BIAS) x += operation.bias[row];
  if (operation.epilogue & CUBLASLT_EPILOGUE_RELU) return x > 0 ? x : 0;  // NaN too, as on a GPU
  if (operation.epilogue & CUBLASLT_EPILOGUE_GELU) {
    return x / 2 * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  }
  return x;
}

// memory_fault has checked the extents, so the sanitizers would only slow this down.
__attribute__((no_sanitize("address", "undefined"))) double dot(const float *a, int64_t a_step,
                                                                const float *b, int64_t b_step,
                                                                int64_t count) {
  double sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= count; i += 4) {
    for (int j = 0; j < 4; j++) sums[j] += a[(i + j) * a_step] * b[(i + j) * b_step];
  }
  for (; i < count; i++) sums[0] += a[i * a_step] * b[i * b_step];
  return sums[0] + sums[1] + sums[2] + sums[3];
}

std::vector<float> widened(const Call &call, Matrix matrix) {
  const Layout &layout = call.layouts[matrix];
  const size_t size = layout.type == CUDA_R_16BF ? 2 : 4;
  std::vector<float> values(bytes_of(layout) / size);
  if (size == sizeof(float)) memcpy(values.data(), call.arrays[matrix], bytes_of(layout));
  for (size_t i = 0; size == 2 && i < values.size(); i++) {
    const uint32_t bits = uint32_t{reinterpret_cast<const uint16_t *>(call.arrays[matrix])[i]}
                          << 16U;
    memcpy(&values[i], &bits, sizeof bits);
  }
  return values;
}

void multiply(const Call &call, float *result) {
  const std::vector<float> values[] = {widened(call, kA), widened(call, kB)};
  const auto *addend = reinterpret_cast<const float *>(call.arrays[kC]);
  const View a = view(call.layouts[kA], call.operation.a_operation);
  const View b = view(call.layouts[kB], call.operation.b_operation);
  for (int64_t column = 0; column < b.columns; column++) {
    for (int64_t row = 0; row < a.rows; row++) {
      double x =
          call.alpha * dot(values[kA].data() + row * a.row_step, a.column_step,
                           values[kB].data() + column * b.column_step, b.row_step, a.columns);
      if (call.beta != 0) x += call.beta * addend[column * call.layouts[kC].leading + row];
      result[column * call.layouts[kD].leading + row] =
          static_cast<float>(apply_epilogue(call.operation, row, x));
    }
  }
}

}  // namespace

const char *cublasLtGetStatusString(cublasStatus_t /*status*/) {
  return last_rule;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  *handle = new cublasLtContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutInit(cublasLtMatrixLayout_t layout, cudaDataType type,
                                        uint64_t rows, uint64_t columns, int64_t leading) {
  *layout = {static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading, type};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescInit(cublasLtMatmulDesc_t operation,
                                      cublasComputeType_t /*compute*/, cudaDataType /*scale*/) {
  *operation = {CUBLAS_OP_N, CUBLAS_OP_N, CUBLASLT_EPILOGUE_DEFAULT, nullptr};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSA) return set(operation->a_operation, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_TRANSB) return set(operation->b_operation, value, bytes);
  if (attribute == CUBLASLT_MATMUL_DESC_EPILOGUE) return set(operation->epilogue, value, bytes);
  return set(operation->bias, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceInit(cublasLtMatmulPreference_t preference) {
  *preference = {{256, 256, 256, 256}, 0};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
  return attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
             ? set(preference->workspace_bytes, value, bytes)
             : set(preference->alignment[attribute], value, bytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a_layout,
    cublasLtMatrixLayout_t b_layout, cublasLtMatrixLayout_t c_layout,
    cublasLtMatrixLayout_t d_layout, cublasLtMatmulPreference_t preference, int wanted,
    cublasLtMatmulHeuristicResult_t *results, int *found) {
  if (!handle || wanted < 1) return refuse(CUBLAS_STATUS_INVALID_VALUE, "no handle, or no room");
  const cublasLtMatmulAlgo_t algorithm = {
      *operation, {*a_layout, *b_layout, *c_layout, *d_layout}, *preference};
  if (const char *rule = shape_fault(*operation, algorithm.layouts)) {
    return refuse(CUBLAS_STATUS_INVALID_VALUE, rule);
  }
  if (simulates("no_epilogues") && operation->epilogue != CUBLASLT_EPILOGUE_DEFAULT) {
    return refuse(CUBLAS_STATUS_NOT_SUPPORTED, "no algorithm");
  }
  *results = {algorithm, CUBLAS_STATUS_SUCCESS};
  *found = 1;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const auto held = lock();
  const auto floats = [](const void *memory) { return static_cast<const float *>(memory); };
  const auto bytes = [](const void *memory) { return static_cast<const char *>(memory); };
  const Call call = {*operation,
                     {*a_layout, *b_layout, *c_layout, *d_layout},
                     {bytes(a), bytes(b), bytes(c), bytes(d)},
                     simulates("wrong_products") ? 2 : *floats(alpha),
                     *floats(beta)};
  const char *rule = handle && stream ? algorithm_fault(call, *algorithm) : "no handle or stream";
  if (!rule) rule = memory_fault(call);
  if (!rule && (workspace_bytes < algorithm->preference.workspace_bytes ||
                !aligned(workspace, 256) || !on_device(workspace, workspace_bytes))) {
    rule = "a workspace is too small, badly aligned or outside device memory";
  }
  if (rule) return refuse(CUBLAS_STATUS_INVALID_VALUE, rule);
  enqueue(stream, [=] {
    expose_all();
    multiply(call, static_cast<float *>(d));
    return nullptr;
  });
  return CUBLAS_STATUS_SUCCESS;
}
