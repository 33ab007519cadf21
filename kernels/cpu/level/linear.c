// Linear layers. The forward pass and both gradients are one tiled product.
#include "kernels/activation.h"
#include "kernels/cpu/level/tile.h"

enum {
  DEPTH_BLOCK = 128,    // a panel this deep stays in the first-level cache
  ROW_STEP = 6,         // kernels take three or six rows at a time
  PACKED_ROWS = 66,     // the most rows of a tile
  UNPACKED_ROWS = 258,  // more, since each tile has to pack its panels
  NARROW_ROWS = 132,  // but with one panel, threads can only share the rows
  FAR_STRIDE = 1024,    // rows this far apart evict each other from the cache
  NEAR_STRIDE = 272,
  SHARED_WORK = 1U << 18U,  // the fewest multiplications that repay waking threads
};

typedef struct {
  float panel[DEPTH_BLOCK * PANEL];
  float sums[UNPACKED_ROWS * PANEL];
  float near[DEPTH_BLOCK * NEAR_STRIDE];
} workspace;

_Static_assert(sizeof(workspace) <= TP_SCRATCH_FLOATS * sizeof(float), "a tile must fit");

// y = activation(a b + bias) + residual
typedef struct {
  int rows, columns, depth;
  tp_matrix a, b;
  const float *packed;  // b as [panels, depth, PANEL], or NULL
  const float *bias;
  tp_activation activation;
  const float *residual;
  float *pre_activation, *y;
  int tile_rows;
} product_job;

typedef struct {
  int row, column, rows, columns;
  workspace *work;
} tile;

// The tile's rows of a, from column k. Kernels walk down a transposed one, so a wide one is copied.
static tp_matrix block_of_a(const product_job *job, const tile *t, int k, int depth) {
  const tp_matrix a = matrix_from(job->a, t->row, k);
  if (!a.transposed || a.stride < FAR_STRIDE) return a;
  const tp_matrix stored = {a.data, a.stride, false};
  TP_LEVEL(copy_tile)(stored, depth, t->rows, t->work->near, NEAR_STRIDE);
  return (tp_matrix){t->work->near, NEAR_STRIDE, true};
}

static const float *block_of_b(const product_job *job, const tile *t, int k, int depth) {
  if (job->packed) return job->packed + offset(t->column, job->depth) + offset(k, PANEL);
  pack_panel(matrix_from(job->b, k, t->column), depth, t->columns, t->work->panel);
  return t->work->panel;
}

static float dot(const float *a, const float *b, int count) {
  lanes sums = {0};
  int k = 0;
  for (; k + LANES <= count; k += LANES) sums += load(a + k) * load(b + k);
  float sum = sum_lanes(sums);
  for (; k < count; k++) sum += a[k] * b[k];
  return sum;
}

static void sum_tile(const product_job *job, const tile *t) {
  // A layer with one output, such as a critic's last, would fill a single lane of a panel.
  if (job->columns == 1 && job->b.transposed && !job->packed) {
    for (int i = 0; i < t->rows; i++) {
      const float *row = matrix_from(job->a, t->row + i, 0).data;
      t->work->sums[offset(i, PANEL)] = dot(row, job->b.data, job->depth);
    }
    return;
  }
  if (job->depth == 0) memset(t->work->sums, 0, sizeof t->work->sums);
  for (int k = 0; k < job->depth; k += DEPTH_BLOCK) {
    const int depth = least(DEPTH_BLOCK, job->depth - k);
    const tp_product product = {.rows = t->rows,
                                .columns = whole_lanes(t->columns),
                                .depth = depth,
                                .a = block_of_a(job, t, k, depth),
                                .b = block_of_b(job, t, k, depth),
                                .c = t->work->sums,
                                .accumulate = k > 0};
    TP_LEVEL(multiply)(&product);
  }
}

// Inlined with a constant activation, and mostly a constant width, so that the loops vectorise.
static inline __attribute__((always_inline)) void finish_rows(const product_job *job, const tile *t,
                                                              tp_activation activation, int width) {
  float bias[PANEL] = {0};
  if (job->bias) memcpy(bias, job->bias + t->column, width * sizeof(float));
  for (int i = 0; i < t->rows; i++) {
    const ptrdiff_t at = offset(t->row + i, job->columns) + t->column;
    const float *sums = t->work->sums + offset(i, PANEL);
    float *y = job->y + at;
    if (job->pre_activation) {
      float *kept = job->pre_activation + at;
#pragma omp simd
      for (int j = 0; j < width; j++) kept[j] = sums[j] + bias[j];
    }
    if (job->residual) {
      const float *residual = job->residual + at;
#pragma omp simd
      for (int j = 0; j < width; j++)
        y[j] = tp_activate(activation, sums[j] + bias[j]) + residual[j];
    } else {
#pragma omp simd
      for (int j = 0; j < width; j++) y[j] = tp_activate(activation, sums[j] + bias[j]);
    }
  }
}

static inline __attribute__((always_inline)) void finish_tile(const product_job *job, const tile *t,
                                                              int width) {
  if (job->activation == TP_GELU) {
    finish_rows(job, t, TP_GELU, width);
  } else if (job->activation == TP_RELU) {
    finish_rows(job, t, TP_RELU, width);
  } else {
    finish_rows(job, t, TP_IDENTITY, width);
  }
}

static void product_span(const void *context, tp_span span) {
  const product_job job = *(const product_job *)context;
  const int panels = blocks_of(job.columns, PANEL);
  for (int i = span.begin; i < span.end; i++) {
    tile t = {.row = i / panels * job.tile_rows,
              .column = i % panels * PANEL,
              .work = (workspace *)span.scratch};
    t.rows = least(job.tile_rows, job.rows - t.row);
    t.columns = least(PANEL, job.columns - t.column);
    sum_tile(&job, &t);
    if (t.columns == PANEL) {
      finish_tile(&job, &t, PANEL);
    } else {
      finish_tile(&job, &t, t.columns);
    }
  }
}

static void run_product(tp_backend *backend, product_job job) {
  if (job.rows <= 0) return;
  // Bands of nearly equal height, since each thread takes the same number of tiles.
  const int unpacked_rows = job.columns <= PANEL ? NARROW_ROWS : UNPACKED_ROWS;
  const int bands = blocks_of(job.rows, job.packed ? PACKED_ROWS : unpacked_rows);
  job.tile_rows = blocks_of(job.rows, bands * ROW_STEP) * ROW_STEP;
  const int tiles = blocks_of(job.rows, job.tile_rows) * blocks_of(job.columns, PANEL);
  const bool small = (double)job.rows * job.columns * job.depth < SHARED_WORK;
  tp_cpu_run(backend, &(tp_loop){product_span, &job, .count = tiles, .grain = 1, .serial = small});
}

void *TP_LEVEL(pack)(tp_backend *backend, const float *weight, int outputs, int inputs) {
  const size_t floats = offset(blocks_of(outputs, PANEL) * PANEL, inputs);
  float *packed = backend->ops->allocate(backend, floats * sizeof(float));
  for (int j = 0; packed && j < outputs; j += PANEL) {
    const tp_matrix columns = {weight + offset(j, inputs), inputs, true};
    pack_panel(columns, inputs, least(PANEL, outputs - j), packed + offset(j, inputs));
  }
  return packed;
}

void TP_LEVEL(linear)(tp_backend *backend, const tp_linear_args *args) {
  run_product(backend, (product_job){.rows = args->rows,
                                     .columns = args->outputs,
                                     .depth = args->inputs,
                                     .a = {args->x, args->inputs, false},
                                     .b = {args->weight, args->inputs, true},
                                     .packed = args->packed,
                                     .bias = args->bias,
                                     .activation = args->activation,
                                     .residual = args->residual,
                                     .pre_activation = args->pre_activation,
                                     .y = args->y});
}

void TP_LEVEL(linear_backward)(tp_backend *backend, const tp_linear_backward_args *args) {
  if (args->dweight) {
    run_product(backend, (product_job){.rows = args->outputs,
                                       .columns = args->inputs,
                                       .depth = args->rows,
                                       .a = {args->dy, args->outputs, true},
                                       .b = {args->x, args->inputs, false},
                                       .residual = args->dweight,
                                       .y = args->dweight});
  }
  if (args->dbias) {
    TP_RUN(backend, add_rows_backward, .rows = args->rows, .width = args->outputs, .repeat = 1,
           .period = 1, .dy = args->dy, .dtable = args->dbias);
  }
  if (args->dx) {
    run_product(backend, (product_job){.rows = args->rows,
                                       .columns = args->inputs,
                                       .depth = args->outputs,
                                       .a = {args->dy, args->outputs, false},
                                       .b = {args->weight, args->inputs, false},
                                       .residual = args->accumulate ? args->dx : NULL,
                                       .y = args->dx});
  }
}

static inline __attribute__((always_inline)) void scale_by_slopes(
    const tp_activation_backward_args *args, tp_span span, tp_activation activation) {
  const float *x = args->pre_activation;
  const float *dy = args->dy;
  float *dx = args->dx;
#pragma omp simd
  for (int i = span.begin; i < span.end; i++) dx[i] = dy[i] * tp_activation_slope(activation, x[i]);
}

static void activation_span(const void *job, tp_span span) {
  const tp_activation_backward_args *args = job;
  if (args->activation == TP_GELU) {
    scale_by_slopes(args, span, TP_GELU);
  } else if (args->activation == TP_RELU) {
    scale_by_slopes(args, span, TP_RELU);
  } else {
    memmove(args->dx + span.begin, args->dy + span.begin, (span.end - span.begin) * sizeof(float));
  }
}

void TP_LEVEL(activation_backward)(tp_backend *backend, const tp_activation_backward_args *args) {
  tp_cpu_run(backend,
             &(tp_loop){activation_span, args, .count = args->count, .grain = SPAN_FLOATS});
}
