#include "kernels/cpu/cpu.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256 };

typedef struct {
  tp_backend backend;
  tp_ops ops;
  tp_cpu_threads threads;
  tp_chain *chain;
  float *staging;
  size_t staging_words;
  const char *refusal;
} cpu_state;

int tp_cpu_useful_threads(const tp_backend *backend) {
  const cpu_state *cpu = backend->state;
  return omp_get_wtime() < cpu->threads.alone_until ? 1 : backend->threads;
}

void tp_cpu_run(tp_backend *backend, const tp_loop *loop) {
  cpu_state *cpu = backend->state;
  tp_chain_end(cpu->chain);
  tp_cpu_threads_run(&cpu->threads, loop);
}

static void *allocate(tp_backend *backend, size_t bytes) {
  (void)backend;
  void *memory = NULL;
  if (posix_memalign(&memory, ALIGNMENT, bytes > 0 ? bytes : 1) != 0) return NULL;
  return memset(memory, 0, bytes);
}

static void release(tp_backend *backend, void *memory) {
  (void)backend;
  free(memory);
}

static void copy(tp_backend *backend, void *to, const void *from, size_t bytes) {
  (void)backend;
  if (bytes > 0) memmove(to, from, bytes);
}

static void zero(tp_backend *backend, void *memory, size_t bytes) {
  (void)backend;
  if (bytes > 0) memset(memory, 0, bytes);
}

void tp_cpu_refuse(tp_backend *backend, const char *message) {
  cpu_state *cpu = backend->state;
  if (!cpu->refusal) cpu->refusal = message;
}

static size_t padded(int size) {
  return ((size_t)size + 63) / 64 * 64;
}

// Products stage one operand, two values to a word: the weight, or some rows of x.
static bool reserve(tp_backend *backend, int rows, int inputs, int outputs) {
  cpu_state *cpu = backend->state;
  const int staged_rows = rows < TP_ROUNDED_ROWS ? rows : TP_ROUNDED_ROWS;
  const size_t words = padded(inputs) * padded(outputs > staged_rows ? outputs : staged_rows) / 2;
  if (words <= cpu->staging_words) return true;
  float *staging = aligned_alloc(ALIGNMENT, words * sizeof(float));
  if (!staging) return false;
  free(cpu->staging);
  cpu->staging = staging;
  cpu->staging_words = words;
  return true;
}

float *tp_cpu_staging(tp_backend *backend, size_t words) {
  cpu_state *cpu = backend->state;
  if (words <= cpu->staging_words) return cpu->staging;
  tp_cpu_refuse(backend, "no room was reserved for rounding a layer of this size");
  return NULL;
}

tp_chain *tp_cpu_chain(tp_backend *backend) {
  return ((cpu_state *)backend->state)->chain;
}

static tp_fusion fuse(tp_backend *backend, tp_fusion promise) {
  return tp_chain_fuse(tp_cpu_chain(backend), promise);
}

static void repeat(tp_backend *backend, tp_graph *graph, void (*work)(void *), void *context) {
  (void)backend;
  (void)graph;
  work(context);
}

static void forget(tp_backend *backend, tp_graph *graph) {
  (void)backend;
  (void)graph;
}

static void start_sum(tp_backend *backend, float *values, int count) {
  backend->device.ranks->start_sum(backend->device.ranks, values, count);
}

static void await_sums(tp_backend *backend) {
  backend->device.ranks->await_sums(backend->device.ranks);
}

static tp_status finish(tp_backend *backend, tp_error *error) {
  cpu_state *cpu = backend->state;
  const char *refusal = cpu->refusal;
  cpu->refusal = NULL;
  return refusal ? TP_REJECT(error, "%s", refusal) : TP_OK;
}

static void close_cpu(tp_backend *backend) {
  cpu_state *cpu = backend->state;
  free(cpu->threads.scratch);
  free(cpu->chain);
  free(cpu->staging);
  free(cpu);
}

typedef struct {
  const char *name;
  void (*fill)(tp_ops *ops);
  bool supported, bf16;
} cpu_level;

static tp_status choose_level(cpu_level *chosen, tp_error *error) {
  // Best first. The features are those that kernels/CMakeLists.txt compiles each level for.
  const cpu_level levels[] = {
#ifdef TP_X86_LEVELS
      {"avx512", tp_cpu_fill_avx512,
       __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"),
       __builtin_cpu_supports("avx512bf16")},
      {"avx2", tp_cpu_fill_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"),
       false},
#endif
      {"baseline", tp_cpu_fill_baseline, true, false},
  };
  const char *wanted = getenv("THREAD_CPU_LEVEL");
  for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
    *chosen = levels[i];
    if (chosen->supported && (!wanted || !*wanted || strcmp(wanted, chosen->name) == 0)) {
      return TP_OK;
    }
  }
  return TP_FAIL(error, TP_BAD_INPUT, "no_such_level",
                 "THREAD_CPU_LEVEL is \"%s\", which this processor does not have; the levels are "
                 "baseline (SSE2 or NEON), avx2 and avx512",
                 wanted);
}

tp_status tp_cpu_open(tp_device device, int threads, tp_backend **backend, tp_error *error) {
  cpu_level level;
  TP_TRY(choose_level(&level, error));
  cpu_state *cpu = malloc(sizeof *cpu);
  const tp_cpu_threads team = tp_cpu_threads_create(threads);
  tp_chain *chain = cpu ? tp_chain_create(&cpu->threads) : NULL;
  if (!team.scratch || !chain) {
    free(chain);
    free(cpu);
    free(team.scratch);
    return TP_NO_MEMORY(error);
  }
  device.kind = TP_CPU;
  *cpu = (cpu_state){.backend = {.ops = &cpu->ops,
                                 .device = device,
                                 .threads = threads,
                                 .on_host = true,
                                 .bf16 = level.bf16 && !device.fp32,
                                 .state = cpu},
                     .ops = {.allocate = allocate,
                             .release = release,
                             .upload = copy,
                             .download = copy,
                             .zero = zero,
                             .finish = finish,
                             .close = close_cpu,
                             .reserve = reserve,
                             .fuse = fuse,
                             .repeat = repeat,
                             .forget = forget,
                             .start_sum = start_sum,
                             .await_sums = await_sums},
                     .threads = team,
                     .chain = chain};
  level.fill(&cpu->ops);
  (void)snprintf(cpu->backend.name, sizeof cpu->backend.name, "cpu (%s, %s, %d thread%s)",
                 level.name, cpu->backend.bf16 ? "bf16" : "fp32", threads, threads == 1 ? "" : "s");
  *backend = &cpu->backend;
  return TP_OK;
}
