// Products in bfloat16, which AVX-512 BF16 multiplies two to a lane. All of b is rounded first;
// then each thread rounds a band of a, and takes it through the panels.
#include <immintrin.h>

#include "kernels/cpu/simd/product.h"

enum {
  VECTORS = PANEL / LANES,
  BAND_ROWS = 96,
  TRANSPOSED_BAND_ROWS = PANEL,
  TRANSPOSED_PAIRS = 64,  // that a transposition takes at a time
  BAND_WORDS = TP_SCRATCH_FLOATS - ROW_STEP * PANEL,
  ROWS_AHEAD = 8,
};

// Zeros past the first `count` floats, which may be none.
static inline __m512 load_some(const float *from, int count) {
  const unsigned lanes_taken = count >= LANES ? 0xFFFFU : (1U << (count > 0 ? count : 0)) - 1;
  return _mm512_maskz_loadu_ps((__mmask16)lanes_taken, from);
}

static inline __m512i round_two(__m512 first, __m512 second) {
  return (__m512i)_mm512_cvtne2ps_pbh(second, first);
}

// Pairs neighbours. It writes up to the end of a vector.
static inline void round_run(const float *from, int count, float *to) {
  int k = 0;
  for (; k + 2 * LANES <= count; k += 2 * LANES) {
    _mm512_storeu_si512(to + k / 2,
                        round_two(_mm512_loadu_ps(from + k), _mm512_loadu_ps(from + k + LANES)));
  }
  if (k == count) return;
  _mm512_storeu_si512(to + k / 2, round_two(load_some(from + k, count - k),
                                            load_some(from + k + LANES, count - k - LANES)));
}

// Pairs each stored row with the next: [depth, width] becomes [pairs, PANEL].
static void round_rows(const float *from, int stride, int depth, int width, float *to) {
  const __m512i alternate =
      _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6,
                       21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  for (int k = 0; k < depth; k += 2, to += PANEL) {
    const float *row = from + offset(k, stride);
    const int next_width = k + 1 < depth ? width : 0;
    for (int j = 0; j < PANEL; j += LANES) {
      __builtin_prefetch(row + offset(ROWS_AHEAD, stride) + j);
      __builtin_prefetch(row + offset(ROWS_AHEAD + 1, stride) + j);
      const __m512i both =
          round_two(load_some(row + j, width - j), load_some(row + stride + j, next_width - j));
      _mm512_storeu_si512(to + j, _mm512_permutexvar_epi16(alternate, both));
    }
  }
}

// From [width, depth], which is how a weight lies.
static void round_columns(const float *from, int stride, int depth, int width, float *to) {
  float rounded[PANEL][TRANSPOSED_PAIRS];
  if (width < PANEL) memset(rounded, 0, sizeof rounded);
  for (int k = 0; k < depth; k += 2 * TRANSPOSED_PAIRS) {
    const int count = least(2 * TRANSPOSED_PAIRS, depth - k);
    for (int j = 0; j < width; j++) round_run(from + offset(j, stride) + k, count, rounded[j]);
    TP_LEVEL(copy_tile)
    ((tp_matrix){rounded[0], TRANSPOSED_PAIRS, true}, pairs_of(count), PANEL,
     to + offset(k / 2, PANEL), PANEL);
  }
}

static void pack_span(const void *context, tp_span span) {
  const product_job *job = context;
  for (int column = span.begin * PANEL; column < span.end * PANEL; column += PANEL) {
    (job->b.transposed ? round_columns : round_rows)(
        matrix_from(job->b, 0, column).data, job->b.stride, job->depth,
        least(PANEL, job->columns - column), job->y + offset(column, pairs_of(job->depth)));
  }
}

void TP_LEVEL(pack_rounded)(tp_backend *backend, const product_job *job, float *packed) {
  product_job packing = *job;
  packing.y = packed;
  tp_cpu_run(backend,
             &(tp_loop){pack_span, &packing, .count = blocks_of(job->columns, PANEL), .grain = 1,
                        .serial = job->depth * job->columns < 2 * SPAN_FLOATS});
}

typedef struct {
  const float *a;  // its word (row, pair) is at row * row_step + pair * pair_step
  ptrdiff_t row_step, pair_step;
  const float *b;      // [pairs, PANEL]
  const float *ahead;  // a line for each pair is fetched from here
  int pairs;
  float *sums;
} rounded_product;

// Inlined with a constant `rows`, so that the sums stay in registers.
static inline __attribute__((always_inline)) void multiply_rows(const rounded_product *p,
                                                                int rows) {
  __m512 sums[ROW_STEP][VECTORS] = {0};
  const float *a = p->a;
  for (ptrdiff_t k = 0; k < p->pairs; k++, a += p->pair_step) {
    __builtin_prefetch(p->ahead + k * LANES, 0, 2);
    __m512 b[VECTORS];
#pragma GCC unroll 4
    for (int j = 0; j < VECTORS; j++) b[j] = _mm512_loadu_ps(p->b + k * PANEL + j * LANES);
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
      const __m512 pair = _mm512_set1_ps(a[i * p->row_step]);
#pragma GCC unroll 4
      for (int j = 0; j < VECTORS; j++) {
        sums[i][j] = _mm512_dpbf16_ps(sums[i][j], (__m512bh)b[j], (__m512bh)pair);
      }
    }
  }
#pragma GCC unroll 6
  for (int i = 0; i < rows; i++) {
#pragma GCC unroll 4
    for (int j = 0; j < VECTORS; j++) _mm512_storeu_ps(p->sums + i * PANEL + j * LANES, sums[i][j]);
  }
}

static __attribute__((noinline)) void multiply(const rounded_product *product, int rows) {
  const rounded_product own = *product;
  // clang-format off
  switch (rows) {
    case 1: multiply_rows(&own, 1); break;
    case 2: multiply_rows(&own, 2); break;
    case 3: multiply_rows(&own, 3); break;
    case 4: multiply_rows(&own, 4); break;
    case 5: multiply_rows(&own, 5); break;
    default: multiply_rows(&own, ROW_STEP);
  }
  // clang-format on
}

// One vector more than is needed, so that the rows fall in different sets of the cache.
static int band_stride(int depth) {
  return whole_lanes(pairs_of(depth)) + LANES;
}

static rounded_product round_band(const product_job *job, int row, int rows, float *band) {
  const float *first = matrix_from(job->a, row, 0).data;
  if (job->a.transposed) {
    round_rows(first, job->a.stride, job->depth, rows, band);
    return (rounded_product){.a = band, .row_step = 1, .pair_step = PANEL};
  }
  const int stride = band_stride(job->depth);
  for (int i = 0; i < rows; i++) {
    round_run(first + offset(i, job->a.stride), job->depth, band + offset(i, stride));
  }
  return (rounded_product){.a = band, .row_step = stride, .pair_step = 1};
}

// Between them, the first groups of rows fetch the next panel.
static void multiply_panel(const product_job *job, rounded_product p, tile whole) {
  const float *band = p.a;
  const int groups = blocks_of(whole.rows, ROW_STEP);
  p.pairs = pairs_of(job->depth);
  p.b = job->packed + offset(whole.column, p.pairs);
  p.sums = whole.sums;
  const float *next =
      whole.column + PANEL < job->columns ? p.b + offset(PANEL, p.pairs) : job->packed;
  for (int group = 0; group < groups; group++) {
    const tp_share rows = tp_share_of(group, groups, whole.rows);
    p.a = band + rows.first * p.row_step;
    p.ahead = next + offset(group % VECTORS * LANES, p.pairs);
    multiply(&p, rows.count);
    TP_LEVEL(finish_tile)
    (job, &(tile){whole.row + rows.first, whole.column, rows.count, whole.columns, p.sums});
  }
}

static void rounded_span(const void *context, tp_span span) {
  const product_job *job = context;
  const int panels = blocks_of(job->columns, PANEL);
  rounded_product product = {0};
  for (int i = span.begin; i < span.end; i++) {
    tile t = {
        .row = i / panels * job->tile_rows, .column = i % panels * PANEL, .sums = span.scratch};
    t.rows = least(job->tile_rows, job->rows - t.row);
    t.columns = least(PANEL, job->columns - t.column);
    if (i == span.begin || t.column == 0) {
      product = round_band(job, t.row, t.rows, span.scratch + offset(ROW_STEP, PANEL));
    }
    multiply_panel(job, product, t);
  }
}

void TP_LEVEL(run_rounded)(tp_backend *backend, product_job job) {
  const int panels = blocks_of(job.columns, PANEL);
  const int max_rows = least(BAND_ROWS, BAND_WORDS / band_stride(job.depth) / ROW_STEP * ROW_STEP);
  if (max_rows == 0) {
    tp_cpu_refuse(backend, "a layer has too many inputs to round");
    return;
  }
  if (!job.packed) {
    float *packed = tp_cpu_staging(backend, (size_t)panels * PANEL * pairs_of(job.depth));
    if (!packed) return;
    TP_LEVEL(pack_rounded)(backend, &job, packed);
    job.packed = packed;
  }
  job.tile_rows = job.a.transposed ? TRANSPOSED_BAND_ROWS : even_tile_rows(job.rows, max_rows);
  // No sum depends on the spans, so each thread gets one, and rounds each of its bands once.
  const int tiles = blocks_of(job.rows, job.tile_rows) * panels;
  const int grain = is_small(&job) ? tiles : blocks_of(tiles, backend->threads);
  run_tiles(backend, &job, (tp_loop){rounded_span, &job, .count = tiles, .grain = grain});
}

void TP_LEVEL(saturate_rounded)(const void *unused, tp_span span) {
  (void)unused;
  const __m512bh factor = (__m512bh)round_two(_mm512_set1_ps(0.3F), _mm512_set1_ps(-0.7F));
  __m512 sums[SATURATING_SUMS];
  for (int i = 0; i < SATURATING_SUMS; i++) sums[i] = _mm512_set1_ps((float)i);
  for (int turn = 0; turn < SATURATING_TURNS; turn++) {
#pragma GCC unroll 24
    for (int i = 0; i < SATURATING_SUMS; i++) sums[i] = _mm512_dpbf16_ps(sums[i], factor, factor);
  }
  for (int i = 0; i < SATURATING_SUMS; i++)
    _mm512_storeu_ps(span.scratch + offset(i, LANES), sums[i]);
}
