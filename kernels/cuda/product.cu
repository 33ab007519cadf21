#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/cuda/product.cuh"
#include "kernels/cuda/runs.cuh"

namespace tp_cuda {
namespace {

constexpr const char *kAction = "a matrix product";

// These lie on the stack, since an operation allocates nothing.
struct Descriptors {
  cublasLtMatmulDescOpaque_t operation;
  cublasLtMatrixLayoutOpaque_t a, b, result;
};

// Slices of a block of parameters may be aligned to one float only. Past 16 bytes nothing is
// gained, and claiming no more lets slices share their plans.
unsigned least_alignment(std::initializer_list<const void *> arrays) {
  uintptr_t bits = 16;
  for (const void *array : arrays) bits |= reinterpret_cast<uintptr_t>(array);
  return static_cast<unsigned>(bits & (~bits + 1));
}

ProductShape shape_of(const Product &p) {
  return {p.m,
          p.n,
          p.k,
          p.a.operation,
          p.b.operation,
          p.epilogue,
          least_alignment({p.a.values, p.b.values, p.result, p.addend, p.bias}),
          least_alignment({p.bias}),
          p.bf16 ? CUDA_R_16BF : CUDA_R_32F};
}

void lay_out(Device &device, cublasLtMatrixLayout_t layout, cublasOperation_t operation, int rows,
             int columns, bool bf16) {
  if (operation == CUBLAS_OP_T) std::swap(rows, columns);
  check(device, kAction,
        cublasLtMatrixLayoutInit(layout, bf16 ? CUDA_R_16BF : CUDA_R_32F, rows, columns,
                                 bf16 ? rounded_stride(rows) : rows));
}

bool describe(Device &device, const Product &product, Descriptors &described) {
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    check(device, kAction,
          cublasLtMatmulDescSetAttribute(&described.operation, attribute, &value, sizeof value));
  };
  check(device, kAction,
        cublasLtMatmulDescInit(&described.operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  set(CUBLASLT_MATMUL_DESC_TRANSA, static_cast<int32_t>(product.a.operation));
  set(CUBLASLT_MATMUL_DESC_TRANSB, static_cast<int32_t>(product.b.operation));
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, static_cast<uint32_t>(product.epilogue));
  if (product.bias) set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, static_cast<const void *>(product.bias));
  lay_out(device, &described.a, product.a.operation, product.m, product.k, product.bf16);
  lay_out(device, &described.b, product.b.operation, product.k, product.n, product.bf16);
  lay_out(device, &described.result, CUBLAS_OP_N, product.m, product.n, false);
  return device.status == TP_OK;
}

ProductPlan make_plan(Device &device, const ProductShape &shape, Descriptors &described) {
  cublasLtMatmulPreferenceOpaque_t preference = {};
  const auto set = [&](cublasLtMatmulPreferenceAttributes_t attribute, auto value) {
    check(device, kAction,
          cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &value, sizeof value));
  };
  check(device, kAction, cublasLtMatmulPreferenceInit(&preference));
  set(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, static_cast<uint64_t>(kWorkspaceBytes));
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, shape.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, shape.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, shape.alignment);
  set(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, shape.alignment);

  cublasLtMatmulHeuristicResult_t best = {};
  int found = 0;
  const cublasStatus_t result = cublasLtMatmulAlgoGetHeuristic(
      device.blas, &described.operation, &described.a, &described.b, &described.result,
      &described.result, &preference, 1, &best, &found);
  if (result != CUBLAS_STATUS_NOT_SUPPORTED) check(device, kAction, result);
  return {shape, found > 0 && best.state == CUBLAS_STATUS_SUCCESS, best.algo};
}

// NULL after a failure.
ProductPlan *find_plan(Device &device, const Product &product, Descriptors &described) {
  static_assert(std::has_unique_object_representations_v<ProductShape>);
  const ProductShape shape = shape_of(product);
  for (size_t i = 0; i < std::min(device.plans_made, size_t{kMaxPlans}); i++) {
    if (memcmp(&device.plans[i].shape, &shape, sizeof shape) == 0) return &device.plans[i];
  }
  const ProductPlan plan = make_plan(device, shape, described);
  if (device.status != TP_OK) return nullptr;
  return &(device.plans[device.plans_made++ % kMaxPlans] = plan);
}

}  // namespace

bool try_multiply(Device &device, const Product &product) {
  Descriptors described = {};
  if (!describe(device, product, described)) return false;
  ProductPlan *plan = find_plan(device, product, described);
  if (!plan || !plan->supported) return false;

  end_chain(device);
  const float alpha = 1;
  const float beta = product.addend ? 1 : 0;
  const cublasStatus_t result = cublasLtMatmul(
      device.blas, &described.operation, &alpha, product.a.values, &described.a, product.b.values,
      &described.b, &beta, product.addend ? product.addend : product.result, &described.result,
      product.result, &described.result, &plan->algorithm, device.workspace, kWorkspaceBytes,
      device.stream);
  plan->supported = result != CUBLAS_STATUS_NOT_SUPPORTED;
  return plan->supported && check(device, kAction, result);
}

void multiply(Device &device, const Product &product) {
  if (!try_multiply(device, product)) fail(device, kAction, "cuBLASLt has no algorithm for it");
}

}  // namespace tp_cuda
