// The loops of the element, team and block operations, and this level's entries in the table.
#include "kernels/cpu/simd/level.h"

// The copy of the arguments tells the compiler that no element changes them.
#define DEFINE_LOOP(name, span_size, locals, ...)                                        \
  static void name##_span(const void *job, tp_span span) {                               \
    const tp_##name##_args args = *(const tp_##name##_args *)job;                        \
    locals;                                                                              \
    for (int i = span.begin; i < span.end; i++) tp_##name##_element(&args, __VA_ARGS__); \
  }                                                                                      \
  static void name##_loop(tp_backend *backend, const tp_##name##_args *args) {           \
    const tp_loop loop = {name##_span, args, args->count, (span_size), .uneven = true};  \
    tp_chain_loop(tp_cpu_chain(backend), &loop, sizeof *args);                           \
  }
#define DEFINE_ELEMENT_LOOP(name, span_size) DEFINE_LOOP(name, span_size, , i)
#define DEFINE_TEAM_LOOP(name, span_size) DEFINE_LOOP(name, span_size, , i, tp_alone())
#define DEFINE_BLOCK_LOOP(name, span_size, threads) \
  DEFINE_LOOP(name, span_size, tp_##name##_memory memory, i, tp_alone(), &memory)
TP_ELEMENT_OPS(DEFINE_ELEMENT_LOOP)
TP_TEAM_OPS(DEFINE_TEAM_LOOP)
TP_BLOCK_OPS(DEFINE_BLOCK_LOOP)

#define FILL_TENSOR(name) ops->name = TP_LEVEL(name);
#define FILL_ELEMENT(name, ...) ops->name = name##_loop;

void TP_LEVEL(fill)(tp_ops *ops) {
  ops->pack = TP_LEVEL(pack);
  ops->saturate = TP_LEVEL(saturate);
  TP_TENSOR_OPS(FILL_TENSOR)
  TP_ELEMENT_OPS(FILL_ELEMENT)
  TP_TEAM_OPS(FILL_ELEMENT)
  TP_BLOCK_OPS(FILL_ELEMENT)
}
