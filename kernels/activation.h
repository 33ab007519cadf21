// Activations and their slopes, for both back ends. All of them pass NaN on.
#ifndef KERNELS_ACTIVATION_H_
#define KERNELS_ACTIVATION_H_

#include <stdint.h>
#include <string.h>

#include "core/vec3.h"
#include "kernels/tensor_ops.h"

// e^x for x in [-87, 88], and the value at the nearer end beyond. A loop that calls it vectorises,
// which one that calls expf does not.
TP_INLINE float tp_exp(float x) {
  x = tp_clamp(x, -87, 88);
#ifdef __CUDA_ARCH__
  return __expf(x);
#else
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits with 2^n's bias.
  const float shift = 12582912.0F + 127;
  float power = x * 1.44269504F + shift;
  const float whole = power - shift;
  const float r = x - whole * 0.693359375F + whole * 2.12194440e-4F;  // ln 2, in two parts
  uint32_t bits = 0;
  memcpy(&bits, &power, sizeof bits);
  bits <<= 23U;
  memcpy(&power, &bits, sizeof bits);
  const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
  return power * (1 + r * (1 + r * (0.5F + r * tail)));
#endif
}

// GELU's tanh form equals x sigmoid(x (LINEAR + CUBIC x^2)).
#define TP_GELU_LINEAR 1.59576912F
#define TP_GELU_CUBIC (TP_GELU_LINEAR * 0.044715F)

TP_INLINE float tp_gelu_gate(float x) {
  return 1 / (1 + tp_exp(-x * (TP_GELU_LINEAR + TP_GELU_CUBIC * x * x)));
}

TP_INLINE float tp_activate(tp_activation activation, float x) {
  if (activation == TP_RELU) return tp_max(0, x);
  if (activation == TP_GELU) return x * tp_gelu_gate(x);
  return x;
}

TP_INLINE float tp_activation_slope(tp_activation activation, float x) {
  if (activation == TP_RELU) return x > 0 ? 1 : (x <= 0 ? 0 : x);
  if (activation == TP_GELU) {
    const float gate = tp_gelu_gate(x);
    return gate + x * gate * (1 - gate) * (TP_GELU_LINEAR + 3 * TP_GELU_CUBIC * x * x);
  }
  return 1;
}

#endif
