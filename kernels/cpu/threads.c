#include "kernels/cpu/threads.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

// In seconds; see `share`. A time slice is a few milliseconds.
#define MAX_CREDIT 0.015
#define RETRY_CREDIT 0.002
#define ALONE_SECONDS 0.2

tp_cpu_threads tp_cpu_threads_create(int count) {
  enum { ALIGNMENT = 256 };
  float *scratch = aligned_alloc(ALIGNMENT, (size_t)count * TP_SCRATCH_FLOATS * sizeof(float));
  return (tp_cpu_threads){count, scratch, .credit = MAX_CREDIT};
}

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
#elif defined(__aarch64__)
// Arm is not slowed by them, but should give the same results.
static void restore_denormals(unsigned mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"((unsigned long)mode) : "memory");
}

static unsigned flush_denormals(void) {
  unsigned long mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  restore_denormals(mode | 1U << 24U);  // flush to zero
  return mode;
}
#else
static unsigned flush_denormals(void) {
  return 0;
}

static void restore_denormals(unsigned mode) {
  (void)mode;
}
#endif

static void run_span(const tp_cpu_threads *threads, const tp_loop *loop, int index, int thread) {
  const int begin = index * loop->grain;
  const int end = loop->count - begin > loop->grain ? begin + loop->grain : loop->count;
  loop->body(loop->job,
             (tp_span){begin, end, threads->scratch + (size_t)thread * TP_SCRATCH_FLOATS});
}

// Returns the seconds that the calling thread spent on its own spans, and writes when the last of
// an uneven loop's was done.
static double run_on_team(const tp_cpu_threads *threads, const tp_loop *loop, double *done) {
  const int spans = tp_span_count(loop);
  double own_seconds = 0, latest = 0;
  // Always the whole team: OpenMP ends the threads that a smaller one leaves out.
#pragma omp parallel num_threads(threads->count) reduction(max : latest)
  {
    const double start = omp_get_wtime();
    const unsigned mode = flush_denormals();
    const int thread = omp_get_thread_num();
    if (loop->uneven) {
      bool worked = false;
#pragma omp for schedule(dynamic) nowait
      for (int i = 0; i < spans; i++) {
        run_span(threads, loop, i, thread);
        worked = true;
      }
      if (worked) latest = omp_get_wtime();
    } else {
      // A thread keeps its rows, and so its cache, from one operation to the next.
#pragma omp for schedule(static) nowait
      for (int i = 0; i < spans; i++) run_span(threads, loop, i, thread);
    }
    restore_denormals(mode);
    if (thread == 0) own_seconds = omp_get_wtime() - start;
  }
  *done = latest;
  return own_seconds;
}

// On a busy machine a loop can wait a whole time slice for a thread that has no core. So the time
// that the team saves is set against the time spent waiting for it, and once it is a net loss the
// caller works alone for a while.
static void share(tp_cpu_threads *threads, const tp_loop *loop) {
  const double start = omp_get_wtime();
  double done = 0;
  const double own_seconds = run_on_team(threads, loop, &done);
  const double end = omp_get_wtime();
  const double alone_seconds = own_seconds * fmin(threads->count, tp_span_count(loop));
  // The caller's spans of an uneven loop say nothing of the others', so only the wait after the
  // last of them is a sure loss.
  const double spent = loop->uneven ? own_seconds + end - done : end - start;
  threads->credit = fmin(threads->credit + alone_seconds - spent, MAX_CREDIT);
  if (threads->credit >= 0) return;
  threads->credit = RETRY_CREDIT;
  threads->alone_until = end + ALONE_SECONDS;
}

void tp_cpu_threads_run(tp_cpu_threads *threads, const tp_loop *loop) {
  if (loop->count <= 0) return;
  if (threads->count > 1 && !loop->serial && loop->count - loop->grain >= (loop->grain + 1) / 2 &&
      !omp_in_parallel() && omp_get_wtime() >= threads->alone_until) {
    share(threads, loop);
    return;
  }
  const unsigned mode = flush_denormals();
  for (int i = 0; i < tp_span_count(loop); i++) run_span(threads, loop, i, 0);
  restore_denormals(mode);
}
