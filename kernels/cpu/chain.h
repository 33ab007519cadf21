// Chains. Under a promise (`fuse` in ops.h), a small network's loops are not run one by one. Each
// thread takes a group of items through them all, so that it never waits for another thread, nor
// reads what lies in another's cache. Results are the same, bit for bit.
#ifndef KERNELS_CPU_CHAIN_H_
#define KERNELS_CPU_CHAIN_H_

#include "kernels/cpu/threads.h"
#include "kernels/ops.h"

typedef struct tp_chain tp_chain;

// NULL when memory has run out. Free it with `free`.
tp_chain *tp_chain_create(tp_cpu_threads *threads);

tp_fusion tp_chain_fuse(tp_chain *chain, tp_fusion promise);
// Runs the loops that are waiting. All other work must follow them.
void tp_chain_end(tp_chain *chain);

// Whether a product of so many rows, each of so many multiplications, had best be chained.
bool tp_chain_takes(const tp_chain *chain, int rows, double work_of_row);
// Runs a loop whose turns belong to the items in their order, or puts it off, with
// a copy of its job.
void tp_chain_loop(tp_chain *chain, const tp_loop *loop, size_t job_size);
// The same for the rows of a product that it takes. The body is given a whole group at once.
void tp_chain_product(tp_chain *chain, const tp_loop *loop, size_t job_size);

// Gradients of parameters are sums over all rows, so they wait until the promise ends. This gives
// room for a layer's terms until then, or NULL if they are too many. Up to two loops may follow.
float *tp_chain_keep(tp_chain *chain, size_t floats, const float *weight);
void tp_chain_defer(tp_chain *chain, const tp_loop *loop, size_t job_size);
// One of them may be a loop over the two halves of the rows. It runs before the rest, and on the
// threads that have those rows in their caches.
void tp_chain_defer_halves(tp_chain *chain, const tp_loop *loop, size_t job_size);

#endif
