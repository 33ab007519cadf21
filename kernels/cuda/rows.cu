// Adding and copying rows.
#include "kernels/cuda/column_sums.cuh"

namespace tp_cuda {
namespace {

__global__ void add_rows_kernel(tp_add_rows_args a) {
  const size_t index = thread_in_grid();
  const size_t row = index / a.width;
  if (row >= static_cast<size_t>(a.rows)) return;
  a.y[index] = a.x[index] + a.table[row / a.repeat % a.period * a.width + index % a.width];
}

__global__ void copy_rows_kernel(tp_copy_rows_args a) {
  const size_t row = thread_in_grid() / a.width;
  const size_t column = thread_in_grid() % a.width;
  if (row >= static_cast<size_t>(a.rows)) return;
  const float value = a.from[row * a.from_stride + column];
  float &to = a.to[row * a.to_stride + column];
  to = a.accumulate ? to + value : value;
}

}  // namespace

void add_rows(tp_backend *backend, const tp_add_rows_args *args) {
  launch(device_of(backend), thread_each("add_rows", static_cast<size_t>(args->rows) * args->width),
         add_rows_kernel, *args);
}

void add_rows_backward(tp_backend *backend, const tp_add_rows_backward_args *args) {
  add_column_sums(device_of(backend),
                  {args->rows, args->width, args->repeat, args->period, args->dtable},
                  MatrixTerm{args->dy, args->width});
}

void copy_rows(tp_backend *backend, const tp_copy_rows_args *args) {
  launch(device_of(backend),
         thread_each("copy_rows", static_cast<size_t>(args->rows) * args->width), copy_rows_kernel,
         *args);
}

}  // namespace tp_cuda
