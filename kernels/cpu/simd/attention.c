// Attention over a block of queries at a time. Scores are held as [keys, queries], one query to a
// lane, so the softmax needs no sums across lanes, and keys and values are used where they lie.
#include <math.h>

#include "kernels/cpu/simd/tile.h"
#include "kernels/nn/activation.h"

enum {
  BLOCK = PANEL < 32 ? PANEL : 32,  // queries
  HEAD_PANELS = TP_MAX_HEAD_SIZE / PANEL,
  SHARED_WORK = 1U << 16U,  // the fewest multiplications for scores that repay waking threads
};

typedef struct {
  float scores[TP_MAX_KEYS][PANEL], dscores[TP_MAX_KEYS][PANEL];
  float panel[TP_MAX_HEAD_SIZE][PANEL];  // one operand or result at a time
  float dk[HEAD_PANELS * TP_MAX_KEYS][PANEL], dv[HEAD_PANELS * TP_MAX_KEYS][PANEL];
} workspace;

_Static_assert(sizeof(workspace) <= TP_SCRATCH_FLOATS * sizeof(float), "a head must fit");

// Some queries of one head. Entries of the batch that share their keys count as one long entry.
typedef struct {
  const tp_attention_args *args;
  workspace *work;
  int head, row, queries;
  int width;  // of y
  float scale;
  ptrdiff_t q_at, kv_at, y_at;
} block;

static block block_at(const tp_attention_args *a, int group_head, int first, float *scratch) {
  const int group = group_head / a->heads;
  const int head = group_head % a->heads;
  const int row = group * a->sharing * a->queries + first;
  const int column = head * a->head_size;
  return (block){.args = a,
                 .work = (workspace *)scratch,
                 .head = head,
                 .row = row,
                 .queries = least(BLOCK, a->sharing * a->queries - first),
                 .width = a->heads * a->head_size,
                 .scale = 1 / sqrtf((float)a->head_size),
                 .q_at = offset(row, a->q_stride) + column,
                 .kv_at = offset(group * a->keys, a->kv_stride) + column,
                 .y_at = offset(row, a->heads * a->head_size) + column};
}

static float *log_sum_of(const block *b, int query) {
  const tp_attention_args *a = b->args;
  const int row = b->row + query;
  return a->log_sum + offset(row / a->queries * a->heads + b->head, a->queries) + row % a->queries;
}

// scores[key, query] = keyed[key] . rows[query], where `keyed` is k or v.
static void score(const block *b, const float *keyed, const float *rows, int stride,
                  float *scores) {
  const tp_attention_args *a = b->args;
  float *panel = b->work->panel[0];
  if (b->queries < BLOCK) memset(panel, 0, a->head_size * sizeof b->work->panel[0]);
  TP_LEVEL(copy_tile)((tp_matrix){rows, stride, true}, a->head_size, b->queries, panel, PANEL);
  const tp_product product = {.rows = a->keys,
                              .columns = BLOCK,
                              .depth = a->head_size,
                              .a = {keyed + b->kv_at, a->kv_stride, false},
                              .b = panel,
                              .c = scores};
  TP_LEVEL(multiply)(&product);
}

// rows[query] = factors[query] * the sum over keys of weights[key, query] keyed[key]
static void mix(const block *b, const float *keyed, const float *weights, const float *factors,
                float *rows, int stride) {
  const tp_attention_args *a = b->args;
  float(*panel)[PANEL] = b->work->panel;
  const tp_product product = {.rows = a->head_size,
                              .columns = BLOCK,
                              .depth = a->keys,
                              .a = {keyed + b->kv_at, a->kv_stride, true},
                              .b = weights,
                              .c = panel[0]};
  TP_LEVEL(multiply)(&product);
  for (int i = 0; factors && i < a->head_size; i++) {
#pragma omp simd
    for (int j = 0; j < BLOCK; j++) panel[i][j] *= factors[j];
  }
  TP_LEVEL(copy_tile)((tp_matrix){panel[0], PANEL, true}, b->queries, a->head_size, rows, stride);
}

static void attend(const block *b) {
  const tp_attention_args *a = b->args;
  float(*scores)[PANEL] = b->work->scores;
  const float scale = b->scale;
  score(b, a->k, a->q + b->q_at, a->q_stride, scores[0]);
  float peak[BLOCK];
  float total[BLOCK] = {0};
  memcpy(peak, scores[0], sizeof peak);
  for (int i = 1; i < a->keys; i++) {
#pragma omp simd
    for (int j = 0; j < BLOCK; j++) peak[j] = tp_max(scores[i][j], peak[j]);
  }
  for (int i = 0; i < a->keys; i++) {
#pragma omp simd
    for (int j = 0; j < BLOCK; j++) {
      scores[i][j] = tp_exp2((scores[i][j] - peak[j]) * (scale * TP_LOG2_E));
      total[j] += scores[i][j];
    }
  }
  for (int j = 0; a->log_sum && j < b->queries; j++) {
    *log_sum_of(b, j) = peak[j] * scale + logf(total[j]);
  }
  for (int j = 0; j < BLOCK; j++) total[j] = 1 / total[j];
  mix(b, a->v, scores[0], total, a->y + b->y_at, b->width);
}

static void forward_span(const void *job, tp_span span) {
  const tp_attention_args *a = job;
  const int blocks = blocks_of(a->sharing * a->queries, BLOCK);
  for (int i = span.begin; i < span.end; i++) {
    const int group = i / a->heads / blocks;
    const int first = i / a->heads % blocks * BLOCK;
    const block b = block_at(a, group * a->heads + i % a->heads, first, span.scratch);
    attend(&b);
  }
}

static bool is_small(const tp_attention_args *a) {
  return (double)a->batch * a->heads * a->queries * a->keys * a->head_size < SHARED_WORK;
}

static bool is_valid(tp_backend *backend, const tp_attention_args *a) {
  if (a->keys < 1 || a->keys > TP_MAX_KEYS || a->head_size < 1 || a->head_size > TP_MAX_HEAD_SIZE) {
    tp_cpu_refuse(backend, "attention takes 1 to 1024 keys, and heads 1 to 128 wide");
    return false;
  }
  if (a->sharing < 1 || a->batch % a->sharing != 0) {
    tp_cpu_refuse(backend, "attention needs a `sharing` that divides its batch");
    return false;
  }
  return true;
}

void TP_LEVEL(attention)(tp_backend *backend, const tp_attention_args *args) {
  if (!is_valid(backend, args)) return;
  const int blocks =
      args->batch / args->sharing * args->heads * blocks_of(args->sharing * args->queries, BLOCK);
  const tp_loop loop = {forward_span, args, .count = blocks, .grain = 1, .serial = is_small(args)};
  const double work = 2.0 * args->heads * args->head_size * args->queries * args->keys;
  // Each block must hold one entry's queries alone.
  if ((args->sharing == 1 || args->queries % BLOCK == 0) &&
      tp_chain_takes(tp_cpu_chain(backend), args->batch, work)) {
    tp_chain_loop(tp_cpu_chain(backend), &loop, sizeof *args);
  } else {
    tp_cpu_run(backend, &loop);
  }
}

// Turns the scores into probabilities p, and their gradient dp into that of q . k, which is
// scale p (dp - sum(p dp)).
static void softmax_backward(const block *b) {
  const int keys = b->args->keys;
  const float scale = b->scale;
  float(*p)[PANEL] = b->work->scores;
  float(*dp)[PANEL] = b->work->dscores;
  float log_sum[BLOCK] = {0};
  float mean[BLOCK] = {0};
  for (int j = 0; j < b->queries; j++) log_sum[j] = *log_sum_of(b, j) * TP_LOG2_E;
  for (int i = 0; i < keys; i++) {
#pragma omp simd
    for (int j = 0; j < BLOCK; j++) {
      p[i][j] = tp_exp2(p[i][j] * (scale * TP_LOG2_E) - log_sum[j]);
      mean[j] += p[i][j] * dp[i][j];
    }
  }
  for (int i = 0; i < keys; i++) {
#pragma omp simd
    for (int j = 0; j < BLOCK; j++) dp[i][j] = scale * p[i][j] * (dp[i][j] - mean[j]);
  }
}

// sums[key] (+)= the sum over queries of weights[key, query] rows[query], as [panels, keys, PANEL].
static void gather(const block *b, const float *weights, tp_matrix rows, float *sums, bool add) {
  const tp_attention_args *a = b->args;
  for (int j = 0; j < a->head_size; j += PANEL) {
    const int columns = least(PANEL, a->head_size - j);
    pack_panel(matrix_from(rows, 0, j), b->queries, columns, b->work->panel[0]);
    const tp_product product = {.rows = a->keys,
                                .columns = whole_lanes(columns),
                                .depth = b->queries,
                                .a = {weights, PANEL, false},
                                .b = b->work->panel[0],
                                .c = sums + offset(j, a->keys),
                                .accumulate = add};
    TP_LEVEL(multiply)(&product);
  }
}

static void write_gathered(const block *b, const float *sums, float *keyed) {
  const tp_attention_args *a = b->args;
  for (int j = 0; j < a->head_size; j += PANEL) {
    const tp_matrix panel = {sums + offset(j, a->keys), PANEL, false};
    const int columns = least(PANEL, a->head_size - j);
    TP_LEVEL(copy_tile)(panel, a->keys, columns, keyed + b->kv_at + j, a->kv_stride);
  }
}

// One thread takes all the queries of a head's keys, since they add to the same dk and dv.
static void backward_span(const void *job, tp_span span) {
  const tp_attention_backward_args *args = job;
  const tp_attention_args *a = &args->forward;
  const int queries = a->sharing * a->queries;
  workspace *work = (workspace *)span.scratch;
  for (int i = span.begin; i < span.end; i++) {
    for (int first = 0; first < queries; first += BLOCK) {
      const block b = block_at(a, i, first, span.scratch);
      const tp_matrix q = {a->q + b.q_at, a->q_stride, false};
      const tp_matrix dy = {args->dy + b.y_at, b.width, false};
      score(&b, a->k, q.data, q.stride, work->scores[0]);
      score(&b, a->v, dy.data, dy.stride, work->dscores[0]);
      softmax_backward(&b);
      gather(&b, work->scores[0], dy, work->dv[0], first > 0);
      gather(&b, work->dscores[0], q, work->dk[0], first > 0);
      mix(&b, a->k, work->dscores[0], NULL, args->dq + b.q_at, a->q_stride);
      if (first + BLOCK < queries) continue;
      write_gathered(&b, work->dk[0], args->dk);
      write_gathered(&b, work->dv[0], args->dv);
    }
  }
}

void TP_LEVEL(attention_backward)(tp_backend *backend, const tp_attention_backward_args *args) {
  const tp_attention_args *a = &args->forward;
  if (!is_valid(backend, a)) return;
  const int heads = a->batch / a->sharing * a->heads;
  tp_cpu_run(backend,
             &(tp_loop){backward_span, args, .count = heads, .grain = 1, .serial = is_small(a)});
}
