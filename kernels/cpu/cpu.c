#include "kernels/cpu/cpu.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

enum { ALIGNMENT = 256 };

// In seconds; see `share`. A time slice is a few milliseconds.
#define MAX_CREDIT 0.015
#define RETRY_CREDIT 0.002
#define ALONE_SECONDS 0.2

typedef struct {
  tp_backend backend;
  tp_ops ops;
  float *scratch;  // [threads, TP_SCRATCH_FLOATS]; only the pages in use become resident
  float *staging;
  size_t staging_words;
  const char *refusal;
  double credit, alone_until;
} cpu_state;

// x86 takes a hundred cycles over a denormal number, so operations treat them as zero. The mode
// belongs to the caller's thread, and is put back.
#ifdef __SSE__
static unsigned flush_denormals(void) {
  const unsigned mode = _mm_getcsr();
  _mm_setcsr(mode | 0x8040U);  // flush to zero, and denormals are zero
  return mode;
}

static void restore_denormals(unsigned mode) {
  _mm_setcsr(mode);
}
#else
static unsigned flush_denormals(void) {
  return 0;
}

static void restore_denormals(unsigned mode) {
  (void)mode;
}
#endif

static void run_span(const cpu_state *cpu, const tp_loop *loop, int index, int thread) {
  const int begin = index * loop->grain;
  const int end = loop->count - begin > loop->grain ? begin + loop->grain : loop->count;
  loop->body(loop->job, (tp_span){begin, end, cpu->scratch + (size_t)thread * TP_SCRATCH_FLOATS});
}

static int span_count(const tp_loop *loop) {
  return (loop->count - 1) / loop->grain + 1;
}

// Returns the seconds that the calling thread spent on its own spans.
static double run_on_team(const cpu_state *cpu, const tp_loop *loop) {
  const int spans = span_count(loop);
  double own_seconds = 0;
  // Always the whole team: OpenMP ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(cpu->backend.threads)
  {
    const double start = omp_get_wtime();
    const unsigned mode = flush_denormals();
    const int thread = omp_get_thread_num();
    if (loop->uneven) {  // NOLINT(bugprone-branch-clone): the schedules differ
#pragma omp for schedule(dynamic) nowait
      for (int i = 0; i < spans; i++) run_span(cpu, loop, i, thread);
    } else {
      // A thread keeps its rows, and so its cache, from one operation to the next.
#pragma omp for schedule(static) nowait
      for (int i = 0; i < spans; i++) run_span(cpu, loop, i, thread);
    }
    restore_denormals(mode);
    if (thread == 0) own_seconds = omp_get_wtime() - start;
  }
  return own_seconds;
}

// On a busy machine a loop can wait a whole time slice for a thread that has no core. So the time
// that the team saves is set against the time spent waiting for it, and once it is a net loss the
// caller works alone for a while.
static void share(cpu_state *cpu, const tp_loop *loop) {
  const double start = omp_get_wtime();
  const double own_seconds = run_on_team(cpu, loop);
  const double end = omp_get_wtime();
  if (loop->uneven) return;  // its own spans say nothing of the others'
  const double alone_seconds = own_seconds * fmin(cpu->backend.threads, span_count(loop));
  cpu->credit = fmin(cpu->credit + alone_seconds - (end - start), MAX_CREDIT);
  if (cpu->credit >= 0) return;
  cpu->credit = RETRY_CREDIT;
  cpu->alone_until = end + ALONE_SECONDS;
}

void tp_cpu_run(tp_backend *backend, const tp_loop *loop) {
  if (loop->count <= 0) return;
  cpu_state *cpu = backend->state;
  if (backend->threads > 1 && !loop->serial && loop->count - loop->grain >= (loop->grain + 1) / 2 &&
      !omp_in_parallel() && omp_get_wtime() >= cpu->alone_until) {
    share(cpu, loop);
    return;
  }
  const unsigned mode = flush_denormals();
  for (int i = 0; i < span_count(loop); i++) run_span(cpu, loop, i, 0);
  restore_denormals(mode);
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

static tp_fusion fuse(tp_backend *backend, tp_fusion promise) {
  (void)backend;
  (void)promise;
  return (tp_fusion){0};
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
  free(cpu->scratch);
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
                 "baseline, avx2 and avx512",
                 wanted);
}

tp_status tp_cpu_open(tp_device device, int threads, tp_backend **backend, tp_error *error) {
  cpu_level level;
  TP_TRY(choose_level(&level, error));
  cpu_state *cpu = malloc(sizeof *cpu);
  float *scratch = aligned_alloc(ALIGNMENT, (size_t)threads * TP_SCRATCH_FLOATS * sizeof(float));
  if (!cpu || !scratch) {
    free(cpu);
    free(scratch);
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
                     .scratch = scratch,
                     .credit = MAX_CREDIT};
  level.fill(&cpu->ops);
  (void)snprintf(cpu->backend.name, sizeof cpu->backend.name, "cpu (%s, %s, %d thread%s)",
                 level.name, cpu->backend.bf16 ? "bf16" : "fp32", threads, threads == 1 ? "" : "s");
  *backend = &cpu->backend;
  return TP_OK;
}
