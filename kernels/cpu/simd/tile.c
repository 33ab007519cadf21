#include "kernels/cpu/simd/tile.h"

#ifdef __aarch64__
#include <arm_neon.h>
#endif

// A block's sums fill three quarters of the vector registers.
enum { BLOCK_ROWS = 6, BLOCK_VECTORS = REGISTERS / 8, LINE_FLOATS = 16, ROWS_AHEAD = 12 };

#ifdef __aarch64__
// NEON multiplies by any one lane of a vector, so one load of a row of `a` serves four depths.
static inline __attribute__((always_inline)) void add_four_depths(
    const float *a, ptrdiff_t row_step, const float *b, int rows, int vectors,
    lanes sums[BLOCK_ROWS][BLOCK_VECTORS]) {
  float32x4_t depths[BLOCK_ROWS];
#pragma GCC unroll 6
  for (int i = 0; i < rows; i++) depths[i] = vld1q_f32(a + i * row_step);
#pragma GCC unroll 16
  for (int j = 0; j < LANES * vectors; j++) {
    const int k = j / vectors, vector = j % vectors;
    const float32x4_t weights = vld1q_f32(b + k * PANEL + vector * LANES);
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++)
      sums[i][vector] = vfmaq_n_f32(sums[i][vector], weights, depths[i][k]);
  }
}
#endif

// Inlined with constant sizes, so that the sums stay in registers.
static inline __attribute__((always_inline)) void multiply_block(const tp_product *p, int row,
                                                                 int rows, int column,
                                                                 int vectors) {
  const float *a = matrix_from(p->a, row, 0).data, *b = p->b + column;
  float *c = p->c + offset(row, PANEL) + column;
  const ptrdiff_t row_step = p->a.transposed ? 1 : p->a.stride,
                  depth_step = p->a.transposed ? p->a.stride : 1;
  lanes sums[BLOCK_ROWS][BLOCK_VECTORS];
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; i++)
    sums[i / vectors][i % vectors] =
        p->accumulate ? load(c + i / vectors * PANEL + i % vectors * LANES) : (lanes){0};
  int k = p->depth;
#ifdef __aarch64__
  for (; k >= LANES && !p->a.transposed; k -= LANES, a += LANES, b += LANES * PANEL)
    add_four_depths(a, row_step, b, rows, vectors, sums);
#endif
  for (; k > 0; k--, a += depth_step, b += PANEL) {
#pragma GCC unroll 24
    for (int i = 0; i < rows * vectors; i++)
      sums[i / vectors][i % vectors] += a[i / vectors * row_step] * load(b + i % vectors * LANES);
  }
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; i++)
    store(c + i / vectors * PANEL + i % vectors * LANES, sums[i / vectors][i % vectors]);
}

// Eight rows go as two fours, since a block of two has too few sums to hide their latency.
static inline __attribute__((always_inline)) void multiply_columns(const tp_product *p, int column,
                                                                   int vectors) {
  int row = 0;
  for (; p->rows - row >= BLOCK_ROWS && p->rows - row != 8; row += BLOCK_ROWS)
    multiply_block(p, row, BLOCK_ROWS, column, vectors);
  for (; p->rows - row >= 4; row += 4) multiply_block(p, row, 4, column, vectors);
  for (; p->rows - row >= 2; row += 2) multiply_block(p, row, 2, column, vectors);
  if (row < p->rows) multiply_block(p, row, 1, column, vectors);
}

void TP_LEVEL(multiply)(const tp_product *product) {
  const tp_product own = *product;  // which no store to `c` can change
  int column = 0;
  for (; own.columns - column >= BLOCK_VECTORS * LANES; column += BLOCK_VECTORS * LANES)
    multiply_columns(&own, column, BLOCK_VECTORS);
  const int left = (own.columns - column) / LANES;
  if (left == 1) multiply_columns(&own, column, 1);
  if (left == 2 && BLOCK_VECTORS > 2) multiply_columns(&own, column, BLOCK_VECTORS / 2);
  if (left == 3 && BLOCK_VECTORS > 2) multiply_columns(&own, column, BLOCK_VECTORS - 1);
}

// Ubuntu 22.04's GCC 11 has only the second form, and Clang only the first.
#if __has_builtin(__builtin_shufflevector)
#define SHUFFLE __builtin_shufflevector
#else
#define SHUFFLE(a, b, ...) \
  __builtin_shuffle(a, b, (int __attribute__((vector_size(sizeof(a))))){__VA_ARGS__})
#endif

typedef float four __attribute__((vector_size(16), aligned(4), may_alias));

static inline void transpose_four(const float *from, int from_stride, float *to, int to_stride) {
  four rows[4];
  for (int i = 0; i < 4; i++) rows[i] = *(const four *)(from + offset(i, from_stride));
  for (int round = 0; round < 2; round++) {
    const four mixed[4] = {
        SHUFFLE(rows[0], rows[2], 0, 4, 1, 5), SHUFFLE(rows[0], rows[2], 2, 6, 3, 7),
        SHUFFLE(rows[1], rows[3], 0, 4, 1, 5), SHUFFLE(rows[1], rows[3], 2, 6, 3, 7)};
    for (int i = 0; i < 4; i++) rows[i] = mixed[i];
  }
  for (int i = 0; i < 4; i++) *(four *)(to + offset(i, to_stride)) = rows[i];
}

// Processors do not fetch ahead along short runs that lie far apart.
static inline void prefetch(const float *run, int count) {
  for (int i = 0; i < count; i += LINE_FLOATS) __builtin_prefetch(run + i);
}

static void transpose_by_fours(tp_matrix from, int rows, int columns, float *to, int to_stride) {
  const int whole_rows = rows / 4 * 4;
  const int whole_columns = columns / 4 * 4;
  for (int j = 0; j < whole_columns; j += 4) {
    for (int next = j + 4; next < least(j + 8, columns); next++) {
      prefetch(matrix_from(from, 0, next).data, rows);
    }
    for (int i = 0; i < whole_rows; i += 4) {
      transpose_four(matrix_from(from, i, j).data, from.stride, to + offset(i, to_stride) + j,
                     to_stride);
    }
  }
  for (int j = 0; j < columns; j++) {
    for (int i = j < whole_columns ? whole_rows : 0; i < rows; i++) {
      to[offset(i, to_stride) + j] = *matrix_from(from, i, j).data;
    }
  }
}

// The lanes of two vectors' first halves in turn, or with `h` at half of LANES their second halves.
#define ZIP_2(h) (h), (h) + LANES, (h) + 1, (h) + LANES + 1
#if defined(__AVX512F__)
#define ZIP(h) ZIP_2(h), ZIP_2((h) + 2), ZIP_2((h) + 4), ZIP_2((h) + 6)
#elif defined(__AVX2__)
#define ZIP(h) ZIP_2(h), ZIP_2((h) + 2)
#else
#define ZIP(h) ZIP_2(h)
#endif

static inline void transpose_lanes(const float *from, int from_stride, float *to, int to_stride) {
  lanes rows[LANES];
#pragma GCC unroll 16
  for (int i = 0; i < LANES; i++) rows[i] = load(from + offset(i, from_stride));
#pragma GCC unroll 4
  for (int width = 1; width < LANES; width *= 2) {
    lanes mixed[LANES];
#pragma GCC unroll 8
    for (int i = 0; i < LANES / 2; i++) {
      mixed[2 * i] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP(0));
      mixed[2 * i + 1] = SHUFFLE(rows[i], rows[i + LANES / 2], ZIP(LANES / 2));
    }
#pragma GCC unroll 16
    for (int i = 0; i < LANES; i++) rows[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < LANES; i++) store(to + offset(i, to_stride), rows[i]);
}

static void transpose(tp_matrix from, int rows, int columns, float *to, int to_stride) {
  const int whole_rows = rows / LANES * LANES;
  const int whole_columns = columns / LANES * LANES;
  for (int j = 0; j < whole_columns; j += LANES) {
    for (int i = 0; i < whole_rows; i += LANES) {
      transpose_lanes(matrix_from(from, i, j).data, from.stride, to + offset(i, to_stride) + j,
                      to_stride);
    }
  }
  if (whole_rows < rows)
    transpose_by_fours(matrix_from(from, whole_rows, 0), rows - whole_rows, whole_columns,
                       to + offset(whole_rows, to_stride), to_stride);
  if (whole_columns < columns)
    transpose_by_fours(matrix_from(from, 0, whole_columns), rows, columns - whole_columns,
                       to + whole_columns, to_stride);
}

void TP_LEVEL(copy_tile)(tp_matrix from, int rows, int columns, float *to, int to_stride) {
  if (from.transposed) {
    transpose(from, rows, columns, to, to_stride);
    return;
  }
  for (int i = 0; i < rows; i++) {
    const float *source = from.data + offset(i, from.stride);
    float *target = to + offset(i, to_stride);
    if (i + ROWS_AHEAD < rows) prefetch(source + offset(ROWS_AHEAD, from.stride), columns);
    int j = 0;
    for (; j + LANES <= columns; j += LANES) store(target + j, load(source + j));
    for (; j < columns; j++) target[j] = source[j];
  }
}
