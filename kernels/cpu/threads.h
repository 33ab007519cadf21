// Sharing a loop among the CPU's threads.
#ifndef KERNELS_CPU_THREADS_H_
#define KERNELS_CPU_THREADS_H_

#include <stdbool.h>

enum { TP_SCRATCH_FLOATS = 1U << 19U };

// Items [begin, end) of a loop, and the scratch of the thread that runs them.
typedef struct {
  int begin, end;
  float *scratch;
} tp_span;

typedef struct {
  void (*body)(const void *job, tp_span span);
  const void *job;
  int count;
  int grain;    // the items of one span
  bool serial;  // the whole is too little work to share
  bool uneven;  // spans differ in cost, so threads take them as they come free
} tp_loop;

typedef struct {
  int count;
  float *scratch;  // [count, TP_SCRATCH_FLOATS]; only the pages in use become resident
  double credit, alone_until;
} tp_cpu_threads;

// `scratch` is NULL when memory has run out. Free it with `free`.
tp_cpu_threads tp_cpu_threads_create(int count);
// The spans do not depend on the number of threads, so neither do the results.
void tp_cpu_threads_run(tp_cpu_threads *threads, const tp_loop *loop);

static inline int tp_span_count(const tp_loop *loop) {
  return (loop->count - 1) / loop->grain + 1;
}

#endif
