// Layer normalisation, with a warp for each row.
#include "kernels/cuda/column_sums.cuh"
#include "kernels/cuda/rounding.cuh"

namespace tp_cuda {
namespace {

// What the kernel does for the layers on either side. Each part may be NULL.
struct Fusion {
  float *product;  // x itself, which still lacks the bias and the residual
  const float *bias, *residual;
  uint16_t *rounded;  // a copy of y
};

// A lane reads back only the columns that it wrote.
__global__ void layer_norm_kernel(tp_layer_norm_args a, Fusion fused) {
  const size_t row = thread_in_grid() / kWarp;
  if (row >= static_cast<size_t>(a.rows)) return;
  for (int i = lane_in_warp(); fused.product && i < a.width; i += kWarp) {
    const size_t at = row * a.width + i;
    fused.product[at] +=
        (fused.bias ? fused.bias[i] : 0) + (fused.residual ? fused.residual[at] : 0);
  }
  const float *x = a.x + row * a.width;
  const auto width = static_cast<float>(a.width);

  float sum = 0;
  for (int i = lane_in_warp(); i < a.width; i += kWarp) sum += x[i];
  const float mean = warp_sum(sum) / width;
  float squares = 0;
  for (int i = lane_in_warp(); i < a.width; i += kWarp) squares += (x[i] - mean) * (x[i] - mean);
  const float scale = 1 / sqrtf(warp_sum(squares) / width + TP_LAYER_NORM_EPSILON);

  for (int i = lane_in_warp(); i < a.width; i += kWarp) {
    const float y = (x[i] - mean) * scale * a.gain[i] + a.bias[i];
    a.y[row * a.width + i] = y;
    if (fused.rounded) fused.rounded[row * rounded_stride(a.width) + i] = to_bfloat16(y);
  }
  if (a.statistics && lane_in_warp() == 0) {
    a.statistics[2 * row] = mean;
    a.statistics[2 * row + 1] = scale;
  }
}

__device__ float normalised(const tp_layer_norm_backward_args &a, size_t row, int column) {
  return (a.x[row * a.width + column] - a.statistics[2 * row]) * a.statistics[2 * row + 1];
}

struct GainTerm {
  tp_layer_norm_backward_args a;
  __device__ float operator()(size_t row, int column) const {
    return a.dy[row * a.width + column] * normalised(a, row, column);
  }
};

__global__ void layer_norm_backward_kernel(tp_layer_norm_backward_args a) {
  const size_t row = thread_in_grid() / kWarp;
  if (row >= static_cast<size_t>(a.rows)) return;
  const float *dy = a.dy + row * a.width;
  float *dx = a.dx + row * a.width;

  float shift = 0;
  float stretch = 0;
  for (int i = lane_in_warp(); i < a.width; i += kWarp) {
    shift += dy[i] * a.gain[i];
    stretch += dy[i] * a.gain[i] * normalised(a, row, i);
  }
  shift = warp_sum(shift) / static_cast<float>(a.width);
  stretch = warp_sum(stretch) / static_cast<float>(a.width);

  for (int i = lane_in_warp(); i < a.width; i += kWarp) {
    const float slope =
        (dy[i] * a.gain[i] - shift - normalised(a, row, i) * stretch) * a.statistics[2 * row + 1];
    dx[i] = a.accumulate ? dx[i] + slope : slope;
  }
}

}  // namespace

void layer_norm(tp_backend *backend, const tp_layer_norm_args *args) {
  launch(device_of(backend), thread_each("layer_norm", static_cast<size_t>(args->rows) * kWarp),
         layer_norm_kernel, *args, Fusion{});
}

void linear_norm(tp_backend *backend, const tp_linear_norm_args *args) {
  Device &device = device_of(backend);
  const tp_linear_args &a = args->linear;
  if (a.rows == 0 || a.y == a.residual) {
    linear(backend, &a);
    return layer_norm(backend, &args->norm);
  }
  multiply(device, bare_product(device, a, a.y));
  Staging &staging = device.staging;
  uint16_t *rounded =
      a.bf16 && fits_staging(device, a.rows, a.outputs) ? staging.slots[kInputSlot] : nullptr;
  launch(device, thread_each("linear_norm", static_cast<size_t>(a.rows) * kWarp), layer_norm_kernel,
         args->norm, Fusion{a.y, a.bias, a.residual, rounded});
  staging.input_of = rounded ? args->norm.y : nullptr;
  staging.input_rows = a.rows;
  staging.input_width = a.outputs;
}

void layer_norm_backward(tp_backend *backend, const tp_layer_norm_backward_args *args) {
  Device &device = device_of(backend);
  // The sums come first, in case dx is dy.
  add_column_sums(device, {args->rows, args->width, 1, 1, args->dgain}, GainTerm{*args});
  add_column_sums(device, {args->rows, args->width, 1, 1, args->dbias},
                  MatrixTerm{args->dy, args->width});
  launch(device, thread_each("layer_norm_backward", static_cast<size_t>(args->rows) * kWarp),
         layer_norm_backward_kernel, *args);
}

}  // namespace tp_cuda
