// Linear layers. A row-major [rows, columns] is cuBLASLt's [columns, rows], so each product is
// taken transposed: y^T = weight x^T.
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/rounding.cuh"

namespace tp_cuda {
namespace {

// `product` may be y or pre_activation.
__global__ void finish_linear_kernel(tp_linear_args a, const float *product) {
  const size_t index = thread_in_grid();
  if (index >= static_cast<size_t>(a.rows) * a.outputs) return;
  const float sum = product[index] + (a.bias ? a.bias[index % a.outputs] : 0);
  const float residual = a.residual ? a.residual[index] : 0;
  if (a.pre_activation) a.pre_activation[index] = sum;
  a.y[index] = tp_activate(a.activation, sum) + residual;
}

__global__ void activation_backward_kernel(tp_activation_backward_args a) {
  const size_t index = thread_in_grid();
  if (index >= static_cast<size_t>(a.count)) return;
  a.dx[index] = a.dy[index] * tp_activation_slope(a.activation, a.pre_activation[index]);
}

// An epilogue would add the residual before the activation, and its ReLU would hide a NaN.
bool try_fused(Device &device, const tp_linear_args &a, Product product) {
  const bool gelu = a.activation == TP_GELU;
  if (a.pre_activation || a.activation == TP_RELU || (gelu && a.residual)) return false;

  product.addend = a.residual;
  product.bias = a.bias;
  if (a.bias) product.epilogue = CUBLASLT_EPILOGUE_BIAS;
  if (gelu) product.epilogue = a.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  return try_multiply(device, product);
}

void run_unfused(Device &device, const tp_linear_args &a, const Product &product) {
  multiply(device, product);
  launch(device, thread_each("linear", static_cast<size_t>(a.rows) * a.outputs),
         finish_linear_kernel, a, product.result);
}

// For when y holds the residual, and so cannot take the product.
void run_through_scratch(Device &device, const tp_linear_args &a) {
  const int step = kScratchFloats / a.outputs;
  if (step == 0) return fail(device, "linear", "the layer has too many outputs");
  for (int first = 0; first < a.rows; first += step) {
    tp_linear_args part = a;
    part.rows = std::min(step, a.rows - first);
    part.x += static_cast<size_t>(first) * a.inputs;
    part.y += static_cast<size_t>(first) * a.outputs;
    part.residual = part.y;
    run_unfused(device, part, bare_product(device, part, device.scratch));
  }
}

}  // namespace

Product bare_product(Device &device, const tp_linear_args &a, float *result) {
  const void *x = factor_of(device, {a.x, a.rows, a.inputs}, a.bf16, kInputSlot);
  const void *weight =
      a.packed ? a.packed : factor_of(device, {a.weight, a.outputs, a.inputs}, a.bf16, kWeightSlot);
  return {a.outputs, a.rows, a.inputs, {weight, CUBLAS_OP_T}, {x, CUBLAS_OP_N}, result, a.bf16};
}

void linear(tp_backend *backend, const tp_linear_args *args) {
  Device &device = device_of(backend);
  const tp_linear_args &a = *args;
  if (a.rows == 0) return;
  const Product product = bare_product(device, a, a.pre_activation ? a.pre_activation : a.y);
  if (try_fused(device, a, product)) return;
  product.result == a.residual ? run_through_scratch(device, a) : run_unfused(device, a, product);
}

void linear_backward(tp_backend *backend, const tp_linear_backward_args *args) {
  Device &device = device_of(backend);
  const tp_linear_backward_args &a = *args;
  if (a.rows == 0) return;
  add_column_sums(device, {a.rows, a.outputs, 1, 1, a.dbias}, MatrixTerm{a.dy, a.outputs});
  const void *dy = factor_of(device, {a.dy, a.rows, a.outputs}, a.bf16, kGradientSlot);
  if (a.dweight) {  // dweight^T += x^T dy
    const void *x = factor_of(device, {a.x, a.rows, a.inputs}, a.bf16, kInputSlot);
    multiply(device, {a.inputs, a.outputs, a.rows, Factor{x, CUBLAS_OP_N}, Factor{dy, CUBLAS_OP_T},
                      a.dweight, a.bf16, a.dweight});
  }
  if (a.dx) {  // dx^T = weight^T dy^T
    const void *weight = factor_of(device, {a.weight, a.outputs, a.inputs}, a.bf16, kWeightSlot);
    multiply(device, {a.inputs, a.rows, a.outputs, Factor{weight, CUBLAS_OP_N},
                      Factor{dy, CUBLAS_OP_N}, a.dx, a.bf16, a.accumulate ? a.dx : nullptr});
  }
}

void activation_backward(tp_backend *backend, const tp_activation_backward_args *args) {
  launch(device_of(backend), thread_each("activation_backward", args->count),
         activation_backward_kernel, *args);
}

}  // namespace tp_cuda
