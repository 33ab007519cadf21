// The CPU back end: what its instruction levels share.
#ifndef KERNELS_CPU_CPU_H_
#define KERNELS_CPU_CPU_H_

#include "kernels/cpu/chain.h"

// Takes the best level that the processor has, or the one that THREAD_CPU_LEVEL names.
tp_status tp_cpu_open(tp_device device, int threads, tp_backend **backend, tp_error *error);

// Each fills in `pack` and the operations, from one compilation of level/.
void tp_cpu_fill_baseline(tp_ops *ops);
void tp_cpu_fill_avx2(tp_ops *ops);
void tp_cpu_fill_avx512(tp_ops *ops);

// For an operation that cannot run: the next `finish` reports the first such static message.
void tp_cpu_refuse(tp_backend *backend, const char *message);

// The memory that `reserve` set aside, or NULL, with a refusal, if it has fewer words.
float *tp_cpu_staging(tp_backend *backend, size_t words);

// A rounded product's depth is taken in parts of at most this many rows of a layer.
enum { TP_ROUNDED_ROWS = 1024 };

tp_chain *tp_cpu_chain(tp_backend *backend);
// The threads that the host's own work should take now: one, while loops find the machine too busy.
int tp_cpu_useful_threads(const tp_backend *backend);

// Runs a loop now, after those that wait in the chain.
void tp_cpu_run(tp_backend *backend, const tp_loop *loop);

#endif
