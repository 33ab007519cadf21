#include "kernels/backend.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/util/dynamic_library.h"
#include "core/util/text.h"
#include "kernels/cpu/cpu.h"

#define CUDA_DRIVER "libcuda.so.1"

static _Atomic double gpu_start_seconds;

double tp_gpu_start_seconds(void) {
  return gpu_start_seconds;
}

bool tp_has_cuda_driver(void) {
  void *driver = dlopen(CUDA_DRIVER, RTLD_LAZY);
  if (driver) dlclose(driver);
  return driver != NULL;
}

// The module stays loaded: the CUDA runtime does not survive being unloaded.
static tp_status open_cuda(tp_device device, int threads, tp_backend **backend, tp_error *error) {
  static const tp_library module = {"libthreadplan_cuda.so", "tp_", "cuda_open ", "no_cuda",
                                    .need =
                                        "cannot load the CUDA back end, which is built where nvcc "
                                        "is found and needs the CUDA toolkit's libraries"};
  tp_status (*open_module)(tp_device, tp_backend **, tp_error *) = NULL;
  const double began = omp_get_wtime();
  if (tp_load_library(&module, &open_module, error) != TP_OK) return TP_DEVICE;
  TP_TRY(open_module(device, backend, error));
  (*backend)->threads = threads;
  if (gpu_start_seconds == 0) gpu_start_seconds = omp_get_wtime() - began;
  return TP_OK;
}

tp_status tp_device_parse(const char *name, tp_device *device, tp_error *error) {
  static const tp_device_kind kinds[] = {TP_ANY_DEVICE, TP_CPU, TP_CUDA};
  const int index = tp_word_index("auto cpu cuda", name);
  if (index < 0) return TP_REJECT(error, "the device '%s' is not auto, cpu or cuda", name);
  device->kind = kinds[index];
  return TP_OK;
}

tp_status tp_backend_open(tp_device device, int threads, tp_backend **backend, tp_error *error) {
  *backend = NULL;
  if (threads < 0 || threads > TP_MAX_THREADS) {
    return TP_REJECT(error, "the number of threads must be from 0 (all cores) to %d, not %d",
                     TP_MAX_THREADS, threads);
  }
  if (threads == 0) threads = omp_get_max_threads();
  if (device.kind == TP_CUDA) return open_cuda(device, threads, backend, error);
  return tp_cpu_open(device, threads, backend, error);
}

void tp_backend_close(tp_backend *backend) {
  if (backend) backend->ops->close(backend);
}

void tp_start_mean(tp_backend *backend, float *values, int count, int whole) {
  const tp_ranks *ranks = backend->device.ranks;
  if (!ranks || count == 0) return;
  TP_RUN(backend, scale, .count = count,
         .factor = (float)tp_ranks_share(ranks, whole).count / (float)whole, .values = values);
  backend->ops->start_sum(backend, values, count);
}

void tp_await_means(tp_backend *backend) {
  if (backend->device.ranks) backend->ops->await_sums(backend);
}

static void release_block(const tp_pool *pool, void *block) {
  if (pool->backend) {
    pool->backend->ops->release(pool->backend, block);
  } else {
    free(block);
  }
}

void *tp_pool_adopt(tp_pool *pool, void *block) {
  void **blocks = block ? realloc(pool->blocks, ((size_t)pool->count + 1) * sizeof *blocks) : NULL;
  if (!blocks) {
    if (block) release_block(pool, block);
    pool->failed = true;
    return NULL;
  }
  pool->blocks = blocks;
  pool->blocks[pool->count++] = block;
  return block;
}

void *tp_pool_take(tp_pool *pool, size_t count, size_t size) {
  if (size > 0 && count > PTRDIFF_MAX / size) return tp_pool_adopt(pool, NULL);
  const size_t bytes = count * size > 0 ? count * size : 1;
  tp_backend *backend = pool->backend;
  return tp_pool_adopt(pool, backend ? backend->ops->allocate(backend, bytes) : calloc(bytes, 1));
}

void *tp_pool_copy(tp_pool *pool, const void *from_host, size_t count, size_t size) {
  void *block = tp_pool_take(pool, count, size);
  if (!block || count * size == 0) return block;
  if (pool->backend) {
    pool->backend->ops->upload(pool->backend, block, from_host, count * size);
  } else {
    memcpy(block, from_host, count * size);
  }
  return block;
}

tp_status tp_pool_status(const tp_pool *pool, tp_error *error) {
  if (!pool->failed) return TP_OK;
  if (pool->backend) TP_TRY(pool->backend->ops->finish(pool->backend, error));
  return TP_NO_MEMORY(error);
}

void tp_pool_release(tp_pool *pool) {
  for (int i = 0; i < pool->count; i++) release_block(pool, pool->blocks[i]);
  free(pool->blocks);
  *pool = (tp_pool){.backend = pool->backend};
}
