// Linear layers. The forward pass and both gradients are one tiled product.
#include "kernels/cpu/simd/product.h"

enum {
  DEPTH_BLOCK = 128,  // a panel this deep stays in the first-level cache

  PACKED_ROWS = 66,     // the most rows of a tile
  UNPACKED_ROWS = 258,  // more, since each tile has to pack its panels
  NARROW_ROWS = 132,    // but with one panel, threads can only share the rows
  FAR_STRIDE = 1024,    // rows this far apart evict each other from the cache
  NEAR_STRIDE = 272,
  MAX_CHAINED_DEPTH = 4096,
};

typedef struct {
  float sums[UNPACKED_ROWS * PANEL];
  float panel[DEPTH_BLOCK * PANEL];
  float near[DEPTH_BLOCK * NEAR_STRIDE];
} workspace;

_Static_assert(sizeof(workspace) <= TP_SCRATCH_FLOATS * sizeof(float), "a tile must fit");

// The tile's rows of a, from column k. Kernels walk down a transposed one, so a wide one is copied.
static tp_matrix block_of_a(const product_job *job, const tile *t, int k, int depth,
                            workspace *work) {
  const tp_matrix a = matrix_from(job->a, t->row, k);
  if (!a.transposed || a.stride < FAR_STRIDE) return a;
  const tp_matrix stored = {a.data, a.stride, false};
  TP_LEVEL(copy_tile)(stored, depth, t->rows, work->near, NEAR_STRIDE);
  return (tp_matrix){work->near, NEAR_STRIDE, true};
}

static const float *block_of_b(const product_job *job, const tile *t, int k, int depth,
                               workspace *work) {
  if (job->packed) return job->packed + offset(t->column, job->depth) + offset(k, PANEL);
  pack_panel(matrix_from(job->b, k, t->column), depth, t->columns, work->panel);
  return work->panel;
}

static float dot(const float *a, const float *b, int count) {
  lanes sums = {0};
  int k = 0;
  for (; k + LANES <= count; k += LANES) sums += load(a + k) * load(b + k);
  float sum = sum_lanes(sums);
  for (; k < count; k++) sum += a[k] * b[k];
  return sum;
}

static void sum_tile(const product_job *job, const tile *t, workspace *work) {
  // A layer with one output, such as a critic's last, would fill a single lane of a panel.
  if (job->columns == 1 && job->b.transposed && !job->packed) {
    for (int i = 0; i < t->rows; i++) {
      const float *row = matrix_from(job->a, t->row + i, 0).data;
      t->sums[offset(i, PANEL)] = dot(row, job->b.data, job->depth);
    }
    return;
  }
  if (job->depth == 0) memset(t->sums, 0, sizeof work->sums);
  for (int k = 0; k < job->depth; k += DEPTH_BLOCK) {
    const int depth = least(DEPTH_BLOCK, job->depth - k);
    const tp_product product = {.rows = t->rows,
                                .columns = whole_lanes(t->columns),
                                .depth = depth,
                                .a = block_of_a(job, t, k, depth, work),
                                .b = block_of_b(job, t, k, depth, work),
                                .c = t->sums,
                                .accumulate = k > 0};
    TP_LEVEL(multiply)(&product);
  }
}

static void product_span(const void *context, tp_span span) {
  const product_job job = *(const product_job *)context;
  const int panels = blocks_of(job.columns, PANEL);
  workspace *work = (workspace *)span.scratch;
  for (int i = span.begin; i < span.end; i++) {
    tile t = {.row = i / panels * job.tile_rows, .column = i % panels * PANEL, .sums = work->sums};
    t.rows = least(job.tile_rows, job.rows - t.row);
    t.columns = least(PANEL, job.columns - t.column);
    sum_tile(&job, &t, work);
    TP_LEVEL(finish_tile)(&job, &t);
  }
}

// to = dy times the activation's slopes; it may be dy.
typedef struct {
  tp_activation activation;
  const float *pre_activation, *dy;
  float *to;
} slopes_job;

static inline __attribute__((always_inline)) void scale_by_slopes(slopes_job job, tp_span span,
                                                                  tp_activation activation) {
#pragma omp simd
  for (int i = span.begin; i < span.end; i++) {
    job.to[i] = job.dy[i] * tp_activation_slope(activation, job.pre_activation[i]);
  }
}

static void slopes_span(const void *context, tp_span span) {
  const slopes_job *job = context;
  if (job->activation == TP_GELU) {
    scale_by_slopes(*job, span, TP_GELU);
  } else if (job->activation == TP_RELU) {
    scale_by_slopes(*job, span, TP_RELU);
  } else if (job->to != job->dy) {
    memcpy(job->to + span.begin, job->dy + span.begin, (span.end - span.begin) * sizeof(float));
  }
}

static tp_loop exact_loop(product_job *job) {
  const int unpacked_rows = job->columns <= PANEL ? NARROW_ROWS : UNPACKED_ROWS;
  job->tile_rows = even_tile_rows(job->rows, job->packed ? PACKED_ROWS : unpacked_rows);
  const int tiles = blocks_of(job->rows, job->tile_rows) * blocks_of(job->columns, PANEL);
  return (tp_loop){product_span, job, .count = tiles, .grain = 1, .serial = is_small(job)};
}

static void run_product(tp_backend *backend, product_job job) {
  if (job.rows <= 0) return;
#ifdef __AVX512F__
  if (job.bf16) {
    TP_LEVEL(run_rounded)(backend, job);
    return;
  }
#endif
  const tp_loop loop = exact_loop(&job);
  run_tiles(backend, &job, loop);
}

// A product as a step of a chain. Backwards, its rows first go through the activation's slopes.
typedef struct {
  tp_backend *backend;
  product_job product;
  slopes_job slopes;
} product_step;

static void step_span(const void *job, tp_span span) {
  const product_step *step = job;
  product_job part = step->product;
  if (step->slopes.to) {
    slopes_span(&step->slopes, (tp_span){span.begin * part.depth, span.end * part.depth, NULL});
  }
  if (!part.y) return;
  const ptrdiff_t first = offset(span.begin, part.columns);
  part.rows = span.end - span.begin;
  part.a = matrix_from(part.a, span.begin, 0);
  part.y += first;
  if (part.residual) part.residual += first;
  if (part.pre_activation) part.pre_activation += first;
  part.scratch = span.scratch;
  run_product(step->backend, part);
}

// Threads would need room of their own to round a weight that is not packed.
static bool suits_chain(tp_backend *backend, const product_job *job) {
  return (job->packed || !job->bf16) && job->depth <= MAX_CHAINED_DEPTH &&
         tp_chain_takes(tp_cpu_chain(backend), job->rows, (double)job->depth * job->columns);
}

static void chain_product(const product_step *step) {
  const product_job *job = &step->product;
  const int grain = SHARED_WORK / (job->depth * job->columns + 1) + 1;
  tp_chain_product(tp_cpu_chain(step->backend),
                   &(tp_loop){step_span, step, .count = job->rows, .grain = grain}, sizeof *step);
}

void *TP_LEVEL(pack)(tp_backend *backend, const float *weight, int outputs, int inputs, bool bf16) {
  const size_t words = offset(blocks_of(outputs, PANEL) * PANEL, bf16 ? pairs_of(inputs) : inputs);
  float *packed = backend->ops->allocate(backend, words * sizeof(float));
#ifdef __AVX512F__
  if (packed && bf16) {
    const product_job job = {.columns = outputs, .depth = inputs, .b = {weight, inputs, true}};
    TP_LEVEL(pack_rounded)(backend, &job, packed);
    return packed;
  }
#endif
  for (int j = 0; packed && j < outputs; j += PANEL) {
    const tp_matrix columns = {weight + offset(j, inputs), inputs, true};
    pack_panel(columns, inputs, least(PANEL, outputs - j), packed + offset(j, inputs));
  }
  return packed;
}

void TP_LEVEL(linear)(tp_backend *backend, const tp_linear_args *args) {
  const product_job job = {.rows = args->rows,
                           .columns = args->outputs,
                           .depth = args->inputs,
                           .a = {args->x, args->inputs, false},
                           .b = {args->weight, args->inputs, true},
                           .packed = args->packed,
                           .bias = args->bias,
                           .activation = args->activation,
                           .residual = args->residual,
                           .pre_activation = args->pre_activation,
                           .y = args->y,
                           .bf16 = args->bf16};
  if (suits_chain(backend, &job)) {
    chain_product(&(product_step){backend, .product = job});
  } else {
    run_product(backend, job);
  }
}

static product_job input_gradient(const tp_linear_backward_args *args, const float *dy) {
  return (product_job){.rows = args->rows,
                       .columns = args->inputs,
                       .depth = args->outputs,
                       .a = {dy, args->outputs, false},
                       .b = {args->weight, args->inputs, false},
                       .residual = args->accumulate ? args->dx : NULL,
                       .y = args->dx,
                       .bf16 = args->bf16};
}

// The share of these rows.
static product_job weight_gradient(const tp_linear_backward_args *args, const float *dy, int first,
                                   int rows) {
  return (product_job){.rows = args->outputs,
                       .columns = args->inputs,
                       .depth = rows,
                       .a = {dy + offset(first, args->outputs), args->outputs, true},
                       .b = {args->x + offset(first, args->inputs), args->inputs, false},
                       .residual = args->dweight,
                       .y = args->dweight,
                       .bf16 = args->bf16};
}

static tp_add_rows_backward_args bias_gradient(const tp_linear_backward_args *args, const float *dy,
                                               int first, int rows) {
  return (tp_add_rows_backward_args){rows,
                                     args->outputs,
                                     .repeat = 1,
                                     .period = 1,
                                     .dy = dy + offset(first, args->outputs),
                                     .dtable = args->dbias};
}

// A layer whose gradients are smaller than its rows sums each half of the rows apart. In a chain,
// only those sums then pass between the threads' caches.
static bool sums_in_halves(const tp_linear_backward_args *args) {
  return !args->bf16 && args->dweight && args->dbias && args->rows % 2 == 0 &&
         2.0 * args->inputs * args->outputs <
             (double)args->rows * (args->inputs + args->outputs) / 2;
}

typedef struct {
  tp_linear_backward_args args;
  float *sums;  // [2, floats_of_half]: the weight's gradient, and then the bias's
} halves_job;

static ptrdiff_t floats_of_half(const tp_linear_backward_args *args) {
  return offset(args->outputs, args->inputs + 1);
}

static void half_span(const void *context, tp_span span) {
  const halves_job *job = context;
  const int rows = job->args.rows / 2;
  product_job weight = weight_gradient(&job->args, job->args.dy, span.begin * rows, rows);
  weight.y = job->sums + span.begin * floats_of_half(&job->args);
  weight.residual = NULL;
  const int tiles = exact_loop(&weight).count;
  product_span(&weight, (tp_span){0, tiles, span.scratch});
  tp_add_rows_backward_args bias = bias_gradient(&job->args, job->args.dy, span.begin * rows, rows);
  bias.dtable = weight.y + offset(weight.rows, weight.columns);
  bias.of_activation = true;  // so that it is overwritten
  const tp_loop loop = TP_LEVEL(summing_loop)(&bias);
  loop.body(&bias, (tp_span){0, loop.count, span.scratch});
}

static void add_halves(const void *context, tp_span span) {
  const halves_job *job = context;
  const int weights = job->args.outputs * job->args.inputs;
  const float *first = job->sums + (span.begin == 0 ? 0 : weights);
  const float *second = first + floats_of_half(&job->args);
  float *total = span.begin == 0 ? job->args.dweight : job->args.dbias;
  const int count = span.begin == 0 ? weights : job->args.outputs;
#pragma omp simd
  for (int i = 0; i < count; i++) total[i] = (total[i] + first[i]) + second[i];
}

// `sums` has room for the halves, if the layer has them.
static void defer_gradients(tp_chain *chain, const tp_linear_backward_args *args, float *sums) {
  if (sums_in_halves(args)) {
    const halves_job job = {*args, sums};
    tp_chain_defer_halves(chain, &(tp_loop){half_span, &job, .count = 2, .grain = 1}, sizeof job);
    tp_chain_defer(chain, &(tp_loop){add_halves, &job, .count = 2, .grain = 1}, sizeof job);
    return;
  }
  if (args->dweight) {
    product_job job = weight_gradient(args, args->dy, 0, args->rows);
    const tp_loop loop = exact_loop(&job);
    tp_chain_defer(chain, &loop, sizeof job);
  }
  if (args->dbias) {
    const tp_add_rows_backward_args job = bias_gradient(args, args->dy, 0, args->rows);
    const tp_loop loop = TP_LEVEL(summing_loop)(&job);
    tp_chain_defer(chain, &loop, sizeof job);
  }
}

static bool chain_backward(tp_backend *backend, const tp_linear_backward_args *args) {
  const product_job in_place = input_gradient(args, args->dy);
  if (!suits_chain(backend, &in_place)) return false;
  tp_chain *chain = tp_cpu_chain(backend);
  const size_t size = offset(args->rows, args->outputs);
  tp_linear_backward_args kept = *args;  // later layers may overwrite dy
  if (args->dweight || args->dbias) {
    kept.dy = tp_chain_keep(chain, size + (sums_in_halves(args) ? 2 * floats_of_half(args) : 0),
                            args->weight);
  }
  if (!kept.dy) return false;
  chain_product(&(product_step){backend,
                                input_gradient(args, kept.dy),
                                {args->activation, args->pre_activation, args->dy, kept.dy}});
  defer_gradients(chain, &kept, kept.dy + size);
  return true;
}

void TP_LEVEL(linear_backward)(tp_backend *backend, const tp_linear_backward_args *args) {
  if (chain_backward(backend, args)) return;
  if (args->activation != TP_IDENTITY) {
    const slopes_job job = {args->activation, args->pre_activation, args->dy, args->dy};
    tp_cpu_run(backend, &(tp_loop){slopes_span, &job, .count = args->rows * args->outputs,
                                   .grain = SPAN_FLOATS});
  }
  const int half = sums_in_halves(args) ? args->rows / 2 : args->rows;
  const int step = args->bf16 ? TP_ROUNDED_ROWS : half;
  for (int first = 0; args->dweight && first < args->rows; first += step) {
    run_product(backend, weight_gradient(args, args->dy, first, least(step, args->rows - first)));
  }
  for (int first = 0; args->dbias && first < args->rows; first += half) {
    const tp_add_rows_backward_args job = bias_gradient(args, args->dy, first, half);
    TP_LEVEL(add_rows_backward)(backend, &job);
  }
  if (args->dx) run_product(backend, input_gradient(args, args->dy));
}
