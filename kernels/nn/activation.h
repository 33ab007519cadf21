// Activations and their slopes, for both back ends. All of them pass NaN on.
#ifndef KERNELS_NN_ACTIVATION_H_
#define KERNELS_NN_ACTIVATION_H_

#include <stdint.h>
#include <string.h>

#include "core/math/vec3.h"
#include "kernels/nn/tensor_ops.h"

#define TP_LOG2_E 1.44269504F

// 2^x for x in [-126, 126], and the value at the nearer end beyond. A loop that calls it
// vectorises, which one that calls exp2f does not.
TP_INLINE float tp_exp2(float x) {
#ifdef __CUDA_ARCH__
  return exp2f(tp_clamp(x, -126, 126));
#else
  x = copysignf(tp_min(126, fabsf(x)), x);  // GCC turns tp_clamp's two ends into slow branches
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits with a float's bias.
  const float shift = 12582912.0F + 127;
  float power = x + shift;
  const float r = x - (power - shift);
  uint32_t bits = 0;
  memcpy(&bits, &power, sizeof bits);
  bits <<= 23U;
  memcpy(&power, &bits, sizeof bits);
  // The minimax polynomial for 2^r on [-1/2, 1/2]; its relative error is 1e-7.
  const float tail = 0.0555073401F + r * (0.00967151662F + r * 0.00132646759F);
  return power * (1 + r * (0.693146977F + r * (0.24022242F + r * tail)));
#endif
}

TP_INLINE float tp_exp(float x) {
  return tp_exp2(x * TP_LOG2_E);
}

// GELU's tanh form equals x sigmoid(x (LINEAR + CUBIC x^2)).
#define TP_GELU_LINEAR 1.59576912F
#define TP_GELU_CUBIC (TP_GELU_LINEAR * 0.044715F)

TP_INLINE float tp_gelu_gate(float x) {
  return 1 / (1 + tp_exp2(x * (-TP_LOG2_E * TP_GELU_LINEAR - TP_LOG2_E * TP_GELU_CUBIC * x * x)));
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
