// The operations of networks, which each back end tiles in its own way. Matrices are row-major
// floats. `dx` is the loss's gradient with respect to x. Gradients of parameters are always added
// to; those of activations are overwritten unless `accumulate` is set.
//
// A `rounded_` array is a copy of a matrix in bfloat16, or NULL. The operation that writes the
// matrix writes the copy too, and products read it. Only a back end that has `round` takes them,
// and only for widths that are multiples of TP_ROUNDED_RUN.
#ifndef KERNELS_NN_TENSOR_OPS_H_
#define KERNELS_NN_TENSOR_OPS_H_

#include <stdbool.h>
#include <stdint.h>

#define TP_TENSOR_OPS(X) \
  X(linear)              \
  X(linear_backward)     \
  X(layer_norm)          \
  X(layer_norm_backward) \
  X(attention)           \
  X(attention_backward)  \
  X(add_rows)            \
  X(add_rows_backward)   \
  X(copy_rows)

enum { TP_ROUNDED_RUN = 8 };  // the 16 bytes that tensor cores read at once

typedef enum { TP_IDENTITY, TP_RELU, TP_GELU /* the tanh form */ } tp_activation;

// y = activation(x weight^T + bias) + residual
typedef struct {
  int rows, inputs, outputs;
  const float *x;       // [rows, inputs]
  const float *weight;  // [outputs, inputs]; unread when `packed` is given
  const void *packed;   // from `pack` or `round`, or NULL
  const float *bias;    // [outputs], or NULL
  tp_activation activation;
  const float *residual;  // [rows, outputs], or NULL; may be y
  float *pre_activation;  // [rows, outputs], kept for the backward pass, or NULL
  float *y;               // [rows, outputs]
  bool bf16;              // round x and the weight to bfloat16; sums stay in floats
  const uint16_t *rounded_x;
  uint16_t *rounded_y;
} tp_linear_args;

// Through activation(x weight^T + bias).
typedef struct {
  int rows, inputs, outputs;
  const float *x, *weight;
  float *dy;  // used up if there is an activation
  float *dx;  // or NULL
  bool accumulate;
  float *dweight, *dbias;  // each may be NULL
  bool bf16;               // round x, the weight and dy for the two products
  tp_activation activation;
  const float *pre_activation;
  const uint16_t *rounded_x, *rounded_weight;
} tp_linear_backward_args;

#define TP_LAYER_NORM_EPSILON 1e-5F

typedef struct {
  int rows, width;
  const float *x, *gain, *bias;
  float *y;
  float *statistics;  // [rows, 2], the mean and 1 / deviation, or NULL
  uint16_t *rounded_y;
} tp_layer_norm_args;

typedef struct {
  int rows, width;
  const float *x, *gain, *statistics, *dy;
  float *dx;
  bool accumulate;
  float *dgain, *dbias;
} tp_layer_norm_backward_args;

enum { TP_MAX_HEAD_SIZE = 128, TP_MAX_KEYS = 1024 };

// y = softmax(q k^T / sqrt(head_size)) v for each head. Heads lie side by side in a row, and the
// strides, in floats between rows, let q, k and v be slices of wider matrices.
typedef struct {
  int batch, heads, head_size, queries, keys;
  int sharing;  // this many entries in a row of the batch use the same keys and values; at least 1
  const float *q;      // [batch, queries, q_stride]
  const float *k, *v;  // [batch / sharing, keys, kv_stride]
  int q_stride, kv_stride;
  float *y;        // [batch, queries, heads * head_size]
  float *log_sum;  // [batch, heads, queries], of the exponentials of the scaled scores, or NULL
  bool bf16;       // the factors of its products may be rounded to bfloat16
  uint16_t *rounded_y;
} tp_attention_args;

typedef struct {
  tp_attention_args forward;  // as it ran, with `log_sum`
  const float *dy;
  float *dq, *dk, *dv;  // laid out as q, k and v
} tp_attention_backward_args;

// y[r] = x[r] + table[(r / repeat) % period]; y may be x.
typedef struct {
  int rows, width, repeat, period;
  const float *x, *table;
  float *y;
  uint16_t *rounded_y;
} tp_add_rows_args;

typedef struct {
  int rows, width, repeat, period;
  const float *dy;
  float *dtable;
  bool of_activation, accumulate;  // whether the table is an activation, and not a parameter
} tp_add_rows_backward_args;

// Copies (or adds) `rows` runs of `width` floats; strides are in floats, and `from_stride` may be
// 0.
typedef struct {
  int rows, width;
  const float *from;
  float *to;
  int from_stride, to_stride;
  bool accumulate;
} tp_copy_rows_args;

#endif
