// Linear layers. A row-major [rows, columns] is cuBLASLt's [columns, rows], so each product is
// taken transposed: y^T = weight x^T.
#include <algorithm>

#include "kernels/cuda/gradients.cuh"
#include "kernels/cuda/product.cuh"
#include "kernels/cuda/rounding.cuh"
#include "kernels/cuda/runs.cuh"

namespace tp_cuda {
namespace {

// `product` may be y or pre_activation.
__global__ void finish_linear_kernel(tp_linear_args a, const float *product) {
  const QuadPlace own = quad_of_thread(a.outputs);
  if (own.row >= a.rows) return;
  const Span all = {0, a.rows};
  Quad sum = view(product, all, a.outputs).read<kQuad>(own.row, own.column);
  Quad y = view(a.residual, all, a.outputs).read<kQuad>(own.row, own.column);
  add_to(sum, view(a.bias, {0, 1}, a.outputs).read<kQuad>(0, own.column));
  for (int i = 0; i < kQuad; i++) y.at[i] += tp_activate(a.activation, sum.at[i]);
  view(a.pre_activation, all, a.outputs).write(own.row, own.column, sum);
  view(a.y, all, a.outputs).write(own.row, own.column, y);
  write_rounded(a.rounded_y, own.row, own.column, a.outputs, y);
}

// x weight^T, with its factors made ready.
Product bare_product(Device &device, const tp_linear_args &a, float *result) {
  const void *x = factor_of(device, {a.x, a.rows, a.inputs, a.bf16 ? a.rounded_x : nullptr}, a.bf16,
                            kInputSlot);
  const void *weight =
      factor_of(device, {a.weight, a.outputs, a.inputs, a.packed}, a.bf16, kWeightSlot);
  return {a.outputs, a.rows, a.inputs, {weight, CUBLAS_OP_T}, {x, CUBLAS_OP_N}, result, a.bf16};
}

// An epilogue would add the residual before the activation, and its ReLU would hide a NaN.
bool try_fused(Device &device, const tp_linear_args &a, Product product) {
  const bool gelu = a.activation == TP_GELU;
  if (a.pre_activation || a.rounded_y || a.activation == TP_RELU || (gelu && a.residual)) {
    return false;
  }

  product.addend = a.residual;
  product.bias = a.bias;
  if (a.bias) product.epilogue = CUBLASLT_EPILOGUE_BIAS;
  if (gelu) product.epilogue = a.bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
  return try_multiply(device, product);
}

void run_unfused(Device &device, const tp_linear_args &a, const Product &product) {
  multiply(device, product);
  launch(device, quad_each("linear", a.rows, a.outputs), finish_linear_kernel, a, product.result);
}

// For when y holds the residual, and so cannot take the product.
void run_through_scratch(Device &device, const tp_linear_args &a) {
  const int step = kScratchFloats / a.outputs;
  if (step == 0) return fail(device, "linear", "the layer has too many outputs");
  float *scratch = take_scratch(device, kScratchFloats);
  for (int first = 0; first < a.rows; first += step) {
    tp_linear_args part = a;
    part.rows = std::min(step, a.rows - first);
    part.x += static_cast<size_t>(first) * a.inputs;
    part.y += static_cast<size_t>(first) * a.outputs;
    part.residual = part.y;
    part.rounded_x = nullptr;
    if (a.rounded_y) part.rounded_y += static_cast<size_t>(first) * a.outputs;
    run_unfused(device, part, bare_product(device, part, scratch));
  }
}

}  // namespace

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
  uint16_t *rounded = a.bf16 ? slot_for(device, {a.dy, a.rows, a.outputs}, kGradientSlot) : nullptr;
  float *exact = a.bf16 || a.activation == TP_IDENTITY ? nullptr : a.dy;
  take_slopes(device,
              {a.rows, a.outputs, a.dy, a.pre_activation, a.activation, exact, rounded, a.dbias});
  const void *dy = a.bf16 ? static_cast<void *>(rounded) : a.dy;
  if (a.dweight) {  // dweight^T += x^T dy
    const void *x = factor_of(device, {a.x, a.rows, a.inputs, a.bf16 ? a.rounded_x : nullptr},
                              a.bf16, kInputSlot);
    multiply(device, {a.inputs, a.outputs, a.rows, Factor{x, CUBLAS_OP_N}, Factor{dy, CUBLAS_OP_T},
                      a.dweight, a.bf16, a.dweight});
  }
  if (a.dx) {  // dx^T = weight^T dy^T
    const void *weight =
        factor_of(device, {a.weight, a.outputs, a.inputs, a.rounded_weight}, a.bf16, kWeightSlot);
    multiply(device, {a.inputs, a.rows, a.outputs, Factor{weight, CUBLAS_OP_N},
                      Factor{dy, CUBLAS_OP_N}, a.dx, a.bf16, a.accumulate ? a.dx : nullptr});
  }
}

}  // namespace tp_cuda
