// Normalising, adding and copying rows, each in a kernel of its own.
#include "kernels/cuda/block_rows.cuh"
#include "kernels/cuda/gradients.cuh"

namespace tp_cuda {
namespace {

constexpr int kRowsOfBlock = 4;  // with a warp for each
constexpr int kCopiedColumns = 4 * kBlock * kQuad;

template <bool kAligned>
__global__ void layer_norm_kernel(tp_layer_norm_args a) {
  block_layer_norm<kWarp, kAligned>(a, rows_of_block(a.rows, kRowsOfBlock));
}

template <bool kAligned>
__global__ void layer_norm_backward_kernel(NormBackwardStep step, int group_rows) {
  block_layer_norm_backward<kWarp, kAligned>(step, rows_of_block(step.a.rows, group_rows));
}

template <bool kAligned>
__global__ void add_rows_kernel(tp_add_rows_args a) {
  block_add_rows<kWarp, kAligned>(a, rows_of_block(a.rows, kRowsOfBlock));
}

__global__ void add_rows_backward_kernel(tp_add_rows_backward_args a) {
  block_add_rows_backward(a, rows_of_block(a.period, 1));
}

__global__ void copy_rows_kernel(tp_copy_rows_args a) {
  const unsigned parts = groups_of(a.width, kCopiedColumns);
  const int first = static_cast<int>(blockIdx.x % parts) * kCopiedColumns;
  block_copy_rows(a, {static_cast<int>(blockIdx.x / parts), 1},
                  {first, a.width - first < kCopiedColumns ? a.width - first : kCopiedColumns});
}

}  // namespace

void layer_norm(tp_backend *backend, const tp_layer_norm_args *args) {
  launch(device_of(backend),
         {"layer_norm", dim3(groups_of(args->rows, kRowsOfBlock)), kRowsOfBlock * kWarp, 0},
         all_aligned(*args) ? layer_norm_kernel<true> : layer_norm_kernel<false>, *args);
}

void layer_norm_backward(tp_backend *backend, const tp_layer_norm_backward_args *args) {
  Device &device = device_of(backend);
  if (args->rows == 0) return;
  const int group_rows = rows_of_group(args->rows, args->width);
  const int groups = static_cast<int>(groups_of(args->rows, group_rows));
  const size_t size = static_cast<size_t>(groups) * args->width;
  float *sums = take_scratch(device, 2 * size);
  if (!sums) return;
  launch(device, {"layer_norm_backward", dim3(groups), kGroupRows * kWarp, 0},
         all_aligned(*args) ? layer_norm_backward_kernel<true> : layer_norm_backward_kernel<false>,
         NormBackwardStep{*args, 1, sums, sums + size}, group_rows);
  add_gradient(device, column_sums(sums, groups, args->width, args->dgain));
  add_gradient(device, column_sums(sums + size, groups, args->width, args->dbias));
}

void add_rows(tp_backend *backend, const tp_add_rows_args *args) {
  launch(device_of(backend),
         {"add_rows", dim3(groups_of(args->rows, kRowsOfBlock)), kRowsOfBlock * kWarp, 0},
         all_aligned(*args) ? add_rows_kernel<true> : add_rows_kernel<false>, *args);
}

void add_rows_backward(tp_backend *backend, const tp_add_rows_backward_args *args) {
  Device &device = device_of(backend);
  const tp_add_rows_backward_args &a = *args;
  if (!a.of_activation && a.repeat == 1 && a.rows % a.period == 0) {
    return take_slopes(device, {a.rows / a.period, a.period * a.width, a.dy, nullptr, TP_IDENTITY,
                                nullptr, nullptr, a.dtable});
  }
  launch(device, {"add_rows_backward", dim3(a.period), kBlock, 0}, add_rows_backward_kernel, a);
}

void copy_rows(tp_backend *backend, const tp_copy_rows_args *args) {
  launch(device_of(backend),
         {"copy_rows", dim3(args->rows * groups_of(args->width, kCopiedColumns)), kBlock, 0},
         copy_rows_kernel, *args);
}

}  // namespace tp_cuda
