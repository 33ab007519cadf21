// Floats in a back end, each array with a twin in doubles for a reference to work on.
#ifndef TESTS_SUPPORT_TENSOR_H_
#define TESTS_SUPPORT_TENSOR_H_

#include "tests/support/device.h"

typedef struct {
  int count;
  double *host;
  float *device;
} tensor;

// Both twins hold the same values: seeded ones in [-size, size], or NaN.
tensor tensor_random(tp_backend *backend, int count, float size);
tensor tensor_blank(tp_backend *backend, int count);

// Rounds the host's values to floats, and sends them.
void tensor_send(tp_backend *backend, tensor values);

// Frees every tensor, and starts the seeds again.
void tensors_clear(tp_backend *backend);

// Each value is within tolerance (1 + |host|) of the host's, and NaN just where the host's is.
void expect_tensor(tp_backend *backend, tensor values, double tolerance);

typedef struct {
  void (*forward)(const void *context);  // fills y.host from the hosts of its inputs
  const void *context;
  tensor y, dy;
} tensor_function;

// Compares dx.device, less the dx.host that it was added to (NaN: it was overwritten), with finite
// differences of sum(y dy). Where x.host is NaN there is a gap, which must be left as it was.
void expect_gradient(tp_backend *backend, const tensor_function *function, tensor x, tensor dx);

#endif
