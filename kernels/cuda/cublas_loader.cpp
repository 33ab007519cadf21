// For a wheel, cuBLASLt is loaded at first use, as NCCL always is. It is too large for PyPI to take
// inside the wheel, and a portable wheel may link only to what it holds.
#include <cublasLt.h>
#include <dlfcn.h>

namespace {

void *find(const char *name) {
  static void *const library = dlopen(TP_CUBLASLT_LIBRARY, RTLD_NOW);
  return library ? dlsym(library, name) : nullptr;
}

}  // namespace

// The body of a function of cuBLASLt's, which calls the real one.
#define TP_FORWARD(name, ...)                                                \
  static const auto real = reinterpret_cast<decltype(&(name))>(find(#name)); \
  return real ? real(__VA_ARGS__) : CUBLAS_STATUS_NOT_SUPPORTED

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header is NVIDIA's.
const char *cublasLtGetStatusString(cublasStatus_t status) {
  const auto real = reinterpret_cast<decltype(&cublasLtGetStatusString)>(find(__func__));
  return real ? real(status)
              : TP_CUBLASLT_LIBRARY " was not found; install the wheel with its extra `cuda`";
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
  TP_FORWARD(cublasLtCreate, handle);
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
  TP_FORWARD(cublasLtDestroy, handle);
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t size,
                                                 cudaDataType type, uint64_t rows, uint64_t columns,
                                                 int64_t leading) {
  TP_FORWARD(cublasLtMatrixLayoutInit_internal, layout, size, type, rows, columns, leading);
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, size_t size,
                                               cublasComputeType_t compute, cudaDataType scale) {
  TP_FORWARD(cublasLtMatmulDescInit_internal, operation, size, compute, scale);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t attribute,
                                              const void *value, size_t bytes) {
  TP_FORWARD(cublasLtMatmulDescSetAttribute, operation, attribute, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t preference,
                                                     size_t size) {
  TP_FORWARD(cublasLtMatmulPreferenceInit_internal, preference, size);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t attribute,
                                                    const void *value, size_t bytes) {
  TP_FORWARD(cublasLtMatmulPreferenceSetAttribute, preference, attribute, value, bytes);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle,
                                              cublasLtMatmulDesc_t operation,
                                              cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                              cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                              cublasLtMatmulPreference_t preference, int wanted,
                                              cublasLtMatmulHeuristicResult_t *results,
                                              int *found) {
  TP_FORWARD(cublasLtMatmulAlgoGetHeuristic, handle, operation, a, b, c, d, preference, wanted,
             results, found);
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t operation,
                              const void *alpha, const void *a, cublasLtMatrixLayout_t a_layout,
                              const void *b, cublasLtMatrixLayout_t b_layout, const void *beta,
                              const void *c, cublasLtMatrixLayout_t c_layout, void *d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t *algorithm, void *workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  TP_FORWARD(cublasLtMatmul, handle, operation, alpha, a, a_layout, b, b_layout, beta, c, c_layout,
             d, d_layout, algorithm, workspace, workspace_bytes, stream);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
