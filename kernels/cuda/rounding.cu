#include <algorithm>

#include "kernels/cuda/rounding.cuh"
#include "kernels/cuda/warp.cuh"

namespace tp_cuda {
namespace {

__global__ void round_kernel(Matrix matrix, uint16_t *rounded) {
  const size_t row = thread_in_grid() / matrix.width;
  const size_t column = thread_in_grid() % matrix.width;
  if (row >= static_cast<size_t>(matrix.rows)) return;
  rounded[row * rounded_stride(matrix.width) + column] =
      to_bfloat16(matrix.values[thread_in_grid()]);
}

void round_into(Device &device, const Matrix &matrix, uint16_t *rounded) {
  launch(device, thread_each("rounding", static_cast<size_t>(matrix.rows) * matrix.width),
         round_kernel, matrix, rounded);
}

size_t rounded_size(int rows, int width) {
  return static_cast<size_t>(rows) * rounded_stride(width);
}

}  // namespace

bool fits_staging(const Device &device, int rows, int width) {
  return rounded_size(rows, width) <= device.staging.capacity;
}

const void *factor_of(Device &device, const Matrix &matrix, bool bf16, Slot slot) {
  if (!bf16) return matrix.values;
  const Staging &staging = device.staging;
  if (!fits_staging(device, matrix.rows, matrix.width)) {
    fail(device, "rounding", "no room was reserved for a layer of this size");
  }
  const bool is_there = slot == kInputSlot && staging.input_of == matrix.values &&
                        staging.input_rows == matrix.rows && staging.input_width == matrix.width;
  if (!is_there) round_into(device, matrix, staging.slots[slot]);
  return staging.slots[slot];
}

bool reserve(tp_backend *backend, int rows, int inputs, int outputs) {
  constexpr size_t kAlignment = 128;  // values
  Staging &staging = device_of(backend).staging;
  const size_t needed = std::max(
      {rounded_size(rows, inputs), rounded_size(rows, outputs), rounded_size(outputs, inputs)});
  if (needed <= staging.capacity) return true;
  const size_t capacity = std::max(2 * staging.capacity, (needed / kAlignment + 1) * kAlignment);
  auto *block = static_cast<uint16_t *>(
      backend->ops->allocate(backend, kSlots * capacity * sizeof(uint16_t)));
  if (!block) return false;
  staging.blocks[staging.block_count++] = block;
  staging.capacity = capacity;
  for (int slot = 0; slot < kSlots; slot++) staging.slots[slot] = block + slot * capacity;
  return true;
}

// cuBLASLt reads a weight as it lies.
void *pack(tp_backend *backend, const float *weight, int outputs, int inputs, bool bf16) {
  void *packed =
      backend->ops->allocate(backend, bf16 ? rounded_size(outputs, inputs) * sizeof(uint16_t)
                                           : sizeof(float) * outputs * inputs);
  if (!packed) return nullptr;
  if (bf16) {
    round_into(device_of(backend), {weight, outputs, inputs}, static_cast<uint16_t *>(packed));
  } else {
    const tp_copy_rows_args copy = {outputs, inputs, weight, static_cast<float *>(packed),
                                    inputs,  inputs, false};
    copy_rows(backend, &copy);
  }
  return packed;
}

}  // namespace tp_cuda
