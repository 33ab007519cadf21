// The back end under test, and arrays in its memory. The environment chooses it, so one test
// program serves the CPU at each level, the CUDA shim and a GPU:
//   THREAD_TEST_DEVICE   cpu (the default) or cuda
//   THREAD_TEST_THREADS  1 by default
//   THREAD_CPU_LEVEL     baseline, avx2 or avx512; the best by default
#ifndef TESTS_SUPPORT_DEVICE_H_
#define TESTS_SUPPORT_DEVICE_H_

#include "kernels/backend.h"
#include "tests/cuda_shim/counts.h"
#include "tests/support/expect.h"

// The setup and teardown of a cmocka group; each test's `*state` is then the tp_backend. Where the
// processor lacks the level, the program exits with 77, which CTest reports as skipped.
int device_open(void **state);           // in fp32
int device_open_rounding(void **state);  // in bfloat16, or skipped
int device_close(void **state);

// A copy of `from_host` between two guard zones. With NULL every byte is 0xFF, so floats are NaN.
void *device_put(tp_backend *backend, const void *from_host, size_t bytes);

// Waits for the back end, and fails the test if an operation failed or any guard zone has changed.
void device_get(tp_backend *backend, void *to_host, const void *from, size_t bytes);

// Checks the guard zones and frees every array. device_close does so too.
void device_clear(tp_backend *backend);

// The shim's counts less `since`, which may be NULL. Off the shim they are all zero.
device_counts device_counts_since(const device_counts *since);

#endif
