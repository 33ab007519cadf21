// A linear layer's forward pass, or one of its gradients, as a product in tiles.
#ifndef KERNELS_CPU_SIMD_PRODUCT_H_
#define KERNELS_CPU_SIMD_PRODUCT_H_

#include "kernels/cpu/simd/tile.h"
#include "kernels/nn/activation.h"

// y = activation(a b + bias) + residual
typedef struct {
  int rows, columns, depth;
  tp_matrix a, b;
  const float *packed;  // b as [panels, depth or its pairs, PANEL], or NULL
  const float *bias;
  tp_activation activation;
  const float *residual;
  float *pre_activation, *y;
  bool bf16;
  float *scratch;  // of the thread that is to do it all, within a chain; or NULL
  int tile_rows;
} product_job;

// Of y, at most PANEL wide.
typedef struct {
  int row, column, rows, columns;
  float *sums;  // [rows, PANEL], of a b
} tile;

enum {
  ROW_STEP = 6,             // kernels take three or six rows at a time
  SHARED_WORK = 1U << 18U,  // the fewest multiplications that repay waking threads
};

static inline bool is_small(const product_job *job) {
  return (double)job->rows * job->columns * job->depth < SHARED_WORK;
}

// Bands of nearly equal height, since each thread takes the same number of tiles.
static inline int even_tile_rows(int rows, int most) {
  return blocks_of(rows, blocks_of(rows, most) * ROW_STEP) * ROW_STEP;
}

static inline void run_tiles(tp_backend *backend, const product_job *job, tp_loop loop) {
  if (job->scratch) {
    loop.body(job, (tp_span){0, loop.count, job->scratch});
  } else {
    tp_cpu_run(backend, &loop);
  }
}

// Writes the tile's part of y.
void TP_LEVEL(finish_tile)(const product_job *job, const tile *t);

// gemm_bf16.c, on a processor with AVX-512 BF16. A word holds two values, one after the other in
// depth.
void TP_LEVEL(run_rounded)(tp_backend *backend, product_job job);
void TP_LEVEL(pack_rounded)(tp_backend *backend, const product_job *job, float *packed);

// saturate.c: so many turns of so many independent sums, which hides their latency.
enum { SATURATING_TURNS = 1U << 22U, SATURATING_SUMS = REGISTERS * 3 / 4 };
void TP_LEVEL(saturate_rounded)(const void *unused, tp_span span);

static inline int pairs_of(int depth) {
  return blocks_of(depth, 2);
}

#endif
