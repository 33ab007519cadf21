#include <cstdio>
#include <cstdlib>

#include "tests/cuda_shim/shim.h"

namespace shim {
namespace {

uint32_t to_bfloat16(float value) {
  const auto bits = load_as<uint32_t>(&value);
  const bool is_nan = (bits & 0x7FFFFFFFU) > 0x7F800000U;
  return is_nan ? 0x7FFFU : (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
}

void unpack(uint32_t pair, float *values) {
  store_as(values, pair << 16U);
  store_as(values + 1, pair & 0xFFFF0000U);
}

// One warp runs at a time. A lane may start on the next product before the others have read this
// one, so two take turns.
struct Product {
  float a[16][16], b[8][16], c[16][8];
  bool done;
} products[2];
unsigned turns[32];

void multiply(Product &product) {
  float b[16][8];
  for (int i = 0; i < 16 * 8; i++) b[i / 8][i % 8] = product.b[i % 8][i / 8];
  for (int row = 0; row < 16; row++) {
    float sums[8] = {};
    for (int k = 0; k < 16; k++) {
      for (int n = 0; n < 8; n++) sums[n] += product.a[row][k] * b[k][n];
    }
    memcpy(product.c[row], sums, sizeof sums);
  }
  product.done = true;
}

}  // namespace

void misaligned() {
  fputs("CUDA shim: a misaligned address\n", stderr);
  abort();
}

uint32_t round_pair(float low, float high) {
  return to_bfloat16(low) | to_bfloat16(high) << 16U;
}

// The manual's "Matrix Fragments for mma.m16n8k16 with floating point type".
void mma(float (&c)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned group = lane / 4;
  const unsigned first = lane % 4 * 2;
  Product &product = products[turns[lane]++ % 2];
  product.done = false;
  for (unsigned i = 0; i < 4; i++) unpack(a[i], &product.a[group + i % 2 * 8][first + i / 2 * 8]);
  for (unsigned i = 0; i < 2; i++) unpack(b[i], &product.b[group][first + i * 8]);
  __syncwarp();
  if (!product.done) multiply(product);
  for (unsigned i = 0; i < 4; i++) c[i] += product.c[group + i / 2 * 8][first + i % 2];
}

}  // namespace shim
