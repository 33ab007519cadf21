// Opening a back end, and holding its memory.
#ifndef KERNELS_BACKEND_H_
#define KERNELS_BACKEND_H_

#include "kernels/ops.h"

#define TP_DEVICE_AUTO ((tp_device){.kind = TP_ANY_DEVICE})
#define TP_DEVICE_CPU ((tp_device){.kind = TP_CPU})
#define TP_DEVICE_CUDA ((tp_device){.kind = TP_CUDA})

enum { TP_MAX_THREADS = 1024 };

// Sets its kind, from "auto", "cpu" or "cuda".
tp_status tp_device_parse(const char *name, tp_device *device, tp_error *error);
// `threads` 0 takes every core that the process may use. TP_DEVICE_AUTO takes the CPU, which
// starts sooner: work that gains from a GPU settles its kind first (kernels/device_choice.h).
tp_status tp_backend_open(tp_device device, int threads, tp_backend **backend, tp_error *error);
// Asks without loading the CUDA back end, which brings half a gigabyte of libraries.
bool tp_has_cuda_driver(void);
// What this process took to open its first GPU, or 0 if it has opened none.
double tp_gpu_start_seconds(void);
// Takes NULL too.
void tp_backend_close(tp_backend *backend);

// Starts to turn each rank's mean over its own share of `whole` items into the mean over all of
// them. tp_await_means waits for the result. With no ranks, neither does anything.
void tp_start_mean(tp_backend *backend, float *values, int count, int whole);
void tp_await_means(tp_backend *backend);

// Blocks that are released together. Start from {.backend = backend}; with no back end they are
// plain host memory. Take them all, then test `failed` once.
typedef struct {
  tp_backend *backend;
  void **blocks;
  int count;
  bool failed;
} tp_pool;

// Zeroed. NULL when memory has run out.
void *tp_pool_take(tp_pool *pool, size_t count, size_t size);
// The same, filled from the host.
void *tp_pool_copy(tp_pool *pool, const void *from_host, size_t count, size_t size);
// Hands the pool a block from its back end's `pack`, and returns it.
void *tp_pool_adopt(tp_pool *pool, void *block);
// TP_OK unless `failed`; then the back end's own account of it, if it has one.
tp_status tp_pool_status(const tp_pool *pool, tp_error *error);
// Leaves the pool empty and ready for use.
void tp_pool_release(tp_pool *pool);

#endif
