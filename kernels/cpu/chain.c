#include "kernels/cpu/chain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MAX_STEPS = 128,
  MAX_JOB_BYTES = 256,
  KEPT_FLOATS = 1U << 21U,  // only the pages in use become resident
  LINE_FLOATS = 16,
  // Fewer rows would not repay a pass through the weights, and more would not stay in the cache.
  MIN_GROUP_ROWS = 32,
  MAX_GROUP_ROWS = 128,
  // Past so many multiplications, threads that have no item of their own had better share one.
  MAX_UNSHARED_WORK = 1U << 22U,
};

typedef struct {
  tp_loop loop;
  bool is_product;
  _Alignas(max_align_t) char job[MAX_JOB_BYTES];
} step;

typedef struct {
  int count;
  step steps[MAX_STEPS];
} step_list;

struct tp_chain {
  tp_cpu_threads *threads;
  tp_fusion promise;
  int items;  // of the steps that are waiting
  step_list waiting, halves, deferred;
  int layers;  // that have deferred their gradients
  const float *weights[MAX_STEPS / 2];
  size_t kept_in_use;
  _Alignas(LINE_FLOATS * sizeof(float)) float kept[KEPT_FLOATS];
};

tp_chain *tp_chain_create(tp_cpu_threads *threads) {
  tp_chain *chain = aligned_alloc(_Alignof(tp_chain), sizeof *chain);
  if (!chain) return NULL;
  chain->threads = threads;
  chain->promise = (tp_fusion){0};
  chain->items = chain->waiting.count = chain->halves.count = chain->deferred.count =
      chain->layers = 0;
  chain->kept_in_use = 0;
  return chain;
}

static int least(int a, int b) {
  return a < b ? a : b;
}

static void append(step_list *list, const tp_loop *loop, size_t job_size, bool is_product) {
  step *added = &list->steps[list->count++];
  added->loop = *loop;
  added->loop.job = memcpy(added->job, loop->job, job_size);
  added->is_product = is_product;
}

typedef struct {
  const step *steps;
  int count, items, groups;
} pass;

static void run_groups(const void *job, tp_span span) {
  const pass *all = job;
  for (int group = span.begin; group < span.end; group++) {
    const tp_share items = tp_share_of(group, all->groups, all->items);
    for (const step *s = all->steps; s < all->steps + all->count; s++) {
      const int each = s->loop.count / all->items;
      const int end = (items.first + items.count) * each;
      const int grain = s->is_product ? end : s->loop.grain;
      for (int begin = items.first * each; begin < end; begin += least(grain, end - begin)) {
        s->loop.body(s->job, (tp_span){begin, begin + least(grain, end - begin), span.scratch});
      }
    }
  }
}

void tp_chain_end(tp_chain *chain) {
  if (chain->waiting.count == 0) return;
  pass all = {chain->waiting.steps, chain->waiting.count, chain->items, 0};
  chain->waiting.count = 0;
  double spans = 0;
  int rows = 0;
  for (const step *s = all.steps; s < all.steps + all.count; s++) {
    spans += (double)s->loop.count / s->loop.grain;
    if (s->is_product && s->loop.count > rows) rows = s->loop.count;
  }
  int threads = least(all.items, (int)fmin(spans, chain->threads->count));
  if (rows > 0) threads = least(threads, rows / MIN_GROUP_ROWS);
  if (threads < 1) threads = 1;
  const int turns = least(all.items / threads, (rows - 1) / (threads * MAX_GROUP_ROWS) + 1);
  all.groups = threads * turns;
  tp_cpu_threads_run(chain->threads,
                     &(tp_loop){run_groups, &all, .count = all.groups, .grain = turns});
}

// Each turn is a span of one of the loops.
static void run_deferred(const void *job, tp_span span) {
  const step *s = job;
  int index = span.begin;
  for (; index >= tp_span_count(&s->loop); s++) index -= tp_span_count(&s->loop);
  const int begin = index * s->loop.grain;
  const int end = begin + least(s->loop.grain, s->loop.count - begin);
  s->loop.body(s->job, (tp_span){begin, end, span.scratch});
}

static void settle(tp_chain *chain) {
  tp_chain_end(chain);
  const pass halves = {chain->halves.steps, chain->halves.count, 2, 2};
  if (halves.count > 0)
    tp_cpu_threads_run(chain->threads, &(tp_loop){run_groups, &halves, .count = 2, .grain = 1});
  int spans = 0;
  for (int i = 0; i < chain->deferred.count; i++)
    spans += tp_span_count(&chain->deferred.steps[i].loop);
  tp_cpu_threads_run(chain->threads, &(tp_loop){run_deferred, chain->deferred.steps, .count = spans,
                                                .grain = 1, .uneven = true});
  chain->halves.count = chain->deferred.count = chain->layers = 0;
  chain->kept_in_use = 0;
}

tp_fusion tp_chain_fuse(tp_chain *chain, tp_fusion promise) {
  const tp_fusion replaced = chain->promise;
  if (promise.items == 0) settle(chain);
  chain->promise = promise;
  return replaced;
}

static bool divides(const tp_chain *chain, int count) {
  const tp_fusion promise = chain->promise;
  return promise.small && promise.items > 0 && count > 0 && count % promise.items == 0;
}

bool tp_chain_takes(const tp_chain *chain, int rows, double work_of_row) {
  const int items = chain->promise.items;
  return divides(chain, rows) &&
         (items >= chain->threads->count || work_of_row * rows / items <= MAX_UNSHARED_WORK);
}

static void add_step(tp_chain *chain, const tp_loop *loop, size_t job_size, bool is_product) {
  if (!divides(chain, loop->count) || job_size > MAX_JOB_BYTES) {
    tp_chain_end(chain);
    tp_cpu_threads_run(chain->threads, loop);
    return;
  }
  if (chain->items != chain->promise.items || chain->waiting.count == MAX_STEPS)
    tp_chain_end(chain);
  chain->items = chain->promise.items;
  append(&chain->waiting, loop, job_size, is_product);
}

void tp_chain_loop(tp_chain *chain, const tp_loop *loop, size_t job_size) {
  add_step(chain, loop, job_size, false);
}

void tp_chain_product(tp_chain *chain, const tp_loop *loop, size_t job_size) {
  add_step(chain, loop, job_size, true);
}

float *tp_chain_keep(tp_chain *chain, size_t floats, const float *weight) {
  floats = (floats + LINE_FLOATS - 1) / LINE_FLOATS * LINE_FLOATS;
  // Layers that share their parameters must not add to them at once.
  bool must_wait = chain->layers == MAX_STEPS / 2 || chain->kept_in_use + floats > KEPT_FLOATS;
  for (int i = 0; i < chain->layers; i++) must_wait |= chain->weights[i] == weight;
  if (must_wait) settle(chain);
  if (floats > KEPT_FLOATS) return NULL;
  chain->weights[chain->layers++] = weight;
  chain->kept_in_use += floats;
  return chain->kept + chain->kept_in_use - floats;
}

void tp_chain_defer(tp_chain *chain, const tp_loop *loop, size_t job_size) {
  if (loop->count > 0) append(&chain->deferred, loop, job_size, false);
}

void tp_chain_defer_halves(tp_chain *chain, const tp_loop *loop, size_t job_size) {
  append(&chain->halves, loop, job_size, false);
}
