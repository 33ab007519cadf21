#include "tests/support/device.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// Guards are NaN too, so that reading one spoils the result.
enum { GUARD_BYTES = 256, FILL = 0xFF, SKIPPED = 77 };

typedef struct guarded {
  unsigned char *block;
  size_t bytes;
  tp_backend *backend;
  struct guarded *next;
} guarded;

static guarded *arrays;

static int open_in(bool fp32, void **state) {
  const char *device = getenv("THREAD_TEST_DEVICE");
  const char *threads = getenv("THREAD_TEST_THREADS");
  const bool cuda = device && strcmp(device, "cuda") == 0;
  tp_backend *backend = NULL;
  tp_error error;
  if (tp_backend_open((tp_device){cuda ? TP_CUDA : TP_CPU, .fp32 = fp32},
                      threads ? (int)strtol(threads, NULL, 10) : 1, &backend, &error) != TP_OK) {
    print_error("%s\n", error.message);
    if (strcmp(error.reason, "no_such_level") == 0) exit(SKIPPED);
    return -1;
  }
  print_message("on %s\n", backend->name);
  *state = backend;
  return 0;
}

int device_open(void **state) {
  return open_in(true, state);
}

int device_open_rounding(void **state) {
  open_in(false, state);
  if (*state && !((tp_backend *)*state)->bf16) exit(SKIPPED);
  return *state ? 0 : -1;
}

int device_close(void **state) {
  if (*state) device_clear(*state);
  tp_backend_close(*state);
  return 0;
}

void *device_put(tp_backend *backend, const void *from_host, size_t bytes) {
  const size_t total = GUARD_BYTES + bytes + GUARD_BYTES;
  unsigned char *image = malloc(total);
  guarded *array = malloc(sizeof *array);
  unsigned char *block = backend->ops->allocate(backend, total);
  if (!image || !array || !block) abort();
  memset(image, FILL, total);
  if (from_host) memcpy(image + GUARD_BYTES, from_host, bytes);
  backend->ops->upload(backend, block, image, total);
  free(image);
  *array = (guarded){.block = block, .bytes = bytes, .backend = backend, .next = arrays};
  arrays = array;
  return block + GUARD_BYTES;
}

static void check_guards(tp_backend *backend) {
  tp_error error;
  expect_ok(backend->ops->finish(backend, &error));
  unsigned char intact[GUARD_BYTES];
  unsigned char guard[GUARD_BYTES];
  memset(intact, FILL, sizeof intact);
  for (const guarded *array = arrays; array; array = array->next) {
    if (array->backend != backend) continue;
    backend->ops->download(backend, guard, array->block, GUARD_BYTES);
    assert_memory_equal(guard, intact, GUARD_BYTES);
    backend->ops->download(backend, guard, array->block + GUARD_BYTES + array->bytes, GUARD_BYTES);
    assert_memory_equal(guard, intact, GUARD_BYTES);
  }
}

void device_get(tp_backend *backend, void *to_host, const void *from, size_t bytes) {
  check_guards(backend);
  backend->ops->download(backend, to_host, from, bytes);
}

device_counts device_counts_since(const device_counts *since) {
  void *module = dlopen("libthreadplan_cuda.so", RTLD_NOW | RTLD_NOLOAD);
  device_counts (*read_counts)(void) = NULL;
  if (module) *(void **)&read_counts = dlsym(module, "tp_shim_counts");
  const device_counts now = read_counts ? read_counts() : (device_counts){0};
  if (module) dlclose(module);
  if (!since) return now;
  return (device_counts){now.launches - since->launches, now.copies - since->copies,
                         now.waits - since->waits, now.allocations - since->allocations};
}

void device_clear(tp_backend *backend) {
  check_guards(backend);
  for (guarded **link = &arrays; *link;) {
    guarded *array = *link;
    if (array->backend == backend) {
      *link = array->next;
      backend->ops->release(backend, array->block);
      free(array);
    } else {
      link = &array->next;
    }
  }
}
