// The instructions that kernels/cuda asks for by name, as the PTX manual describes them.
#ifndef TESTS_CUDA_SHIM_INSTRUCTIONS_H_
#define TESTS_CUDA_SHIM_INSTRUCTIONS_H_

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace shim {

// Ends the program, as a GPU ends the kernel.
[[noreturn]] void misaligned();

template <class T>
T load_as(const void *from) {
  if (reinterpret_cast<uintptr_t>(from) % alignof(T) != 0) misaligned();
  T value;
  memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_as(void *to, const T &value) {
  if (reinterpret_cast<uintptr_t>(to) % alignof(T) != 0) misaligned();
  memcpy(to, &value, sizeof value);
}

template <class T>
T *in_global(T *pointer) {
  return pointer;
}

template <class T>
T *opaque(T *pointer) {
  return pointer;
}

// cvt.rn.bf16x2.f32
uint32_t round_pair(float low, float high);

// mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
void mma(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]);

}  // namespace shim

#endif
