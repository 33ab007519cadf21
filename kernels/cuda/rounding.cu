#include <algorithm>

#include "kernels/cuda/rounding.cuh"
#include "kernels/cuda/runs.cuh"

namespace tp_cuda {
namespace {

__global__ void round_kernel(Matrix matrix, uint16_t *rounded) {
  const QuadPlace own = quad_of_thread(matrix.width);
  if (own.row >= matrix.rows) return;
  const Source source = view(matrix.values, {0, matrix.rows}, matrix.width);
  write_rounded(rounded, own.row, own.column, matrix.width,
                source.read<kQuad>(own.row, own.column));
}

size_t rounded_size(int rows, int width) {
  return static_cast<size_t>(rows) * rounded_stride(width);
}

}  // namespace

void round_into(Device &device, const Matrix &matrix, uint16_t *rounded) {
  launch(device, quad_each("rounding", matrix.rows, matrix.width), round_kernel, matrix, rounded);
}

void round(tp_backend *backend, const float *values, uint16_t *rounded, int count) {
  round_into(device_of(backend), {values, 1, count}, rounded);
}

uint16_t *slot_for(Device &device, const Matrix &matrix, Slot slot) {
  if (rounded_size(matrix.rows, matrix.width) > device.staging.capacity) {
    fail(device, "rounding", "no room was reserved for a layer of this size");
  }
  return device.staging.slots[slot];
}

const void *factor_of(Device &device, const Matrix &matrix, bool bf16, Slot slot) {
  if (matrix.copy) return matrix.copy;
  if (!bf16) return matrix.values;
  uint16_t *rounded = slot_for(device, matrix, slot);
  round_into(device, matrix, rounded);
  return rounded;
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
