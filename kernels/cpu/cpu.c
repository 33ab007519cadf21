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
  if (backend->threads > 1 && !loop->serial && loop->count / loop->grain >= 2 &&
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

static tp_status finish(tp_backend *backend, tp_error *error) {
  cpu_state *cpu = backend->state;
  const char *refusal = cpu->refusal;
  cpu->refusal = NULL;
  return refusal ? TP_REJECT(error, "%s", refusal) : TP_OK;
}

static void close_cpu(tp_backend *backend) {
  cpu_state *cpu = backend->state;
  free(cpu->scratch);
  free(cpu);
}

typedef struct {
  const char *name;
  void (*fill)(tp_ops *ops);
  bool supported;
} cpu_level;

static tp_status choose_level(cpu_level *chosen, tp_error *error) {
  // Best first. The features are those that kernels/CMakeLists.txt compiles each level for.
  const cpu_level levels[] = {
#ifdef TP_X86_LEVELS
      {"avx512", tp_cpu_fill_avx512,
       __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")},
      {"avx2", tp_cpu_fill_avx2, __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")},
#endif
      {"baseline", tp_cpu_fill_baseline, true},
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

tp_status tp_cpu_open(int threads, tp_backend **backend, tp_error *error) {
  cpu_level level;
  TP_TRY(choose_level(&level, error));
  cpu_state *cpu = malloc(sizeof *cpu);
  float *scratch = aligned_alloc(ALIGNMENT, (size_t)threads * TP_SCRATCH_FLOATS * sizeof(float));
  if (!cpu || !scratch) {
    free(cpu);
    free(scratch);
    return TP_NO_MEMORY(error);
  }
  *cpu =
      (cpu_state){.backend = {.ops = &cpu->ops, .threads = threads, .on_host = true, .state = cpu},
                  .ops = {.allocate = allocate,
                          .release = release,
                          .upload = copy,
                          .download = copy,
                          .zero = zero,
                          .finish = finish,
                          .close = close_cpu},
                  .scratch = scratch,
                  .credit = MAX_CREDIT};
  level.fill(&cpu->ops);
  (void)snprintf(cpu->backend.name, sizeof cpu->backend.name, "cpu (%s, %d thread%s)", level.name,
                 threads, threads == 1 ? "" : "s");
  *backend = &cpu->backend;
  return TP_OK;
}
