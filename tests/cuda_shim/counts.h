// What the emulated GPU has been asked to do since the program began. Tests read it through
// tests/support/device.h.
#ifndef TESTS_CUDA_SHIM_COUNTS_H_
#define TESTS_CUDA_SHIM_COUNTS_H_

typedef struct {
  long launches;     // kernels, products, sums over ranks, and graphs, which count once each
  long copies;       // to and from the host, and fills
  long waits;        // of the host for work that was not yet done
  long allocations;  // that reach the driver: pinned and plain blocks, and each growth of a pool
} device_counts;

#endif
