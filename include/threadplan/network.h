// Any model's network by itself: its layers, its weights and its forward pass, from which another
// framework can rebuild it. One thread uses a net at a time.
#ifndef THREADPLAN_NETWORK_H_
#define THREADPLAN_NETWORK_H_

#include "threadplan/types.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tp_net tp_net;

// A denoiser, a policy, or the cable's router or segmenter, by a shipped one's name or a path.
// After a failure `*net` is NULL.
tp_status tp_net_open(const char *name_or_path, tp_net **net, tp_error *error);
// Takes NULL too.
void tp_net_close(tp_net *net);

// JSON, which holds until the net is closed. Values are matrices [rows, width] for each item of a
// batch, and are numbered from 1.
//   inputs      the `name`, `value`, `rows` and `width` of each, in order
//   output      the same for the result
//   parameters  the `name`, `shape` and `offset` of each among the weights
//   layers      in order, each with its `kind`, operands `x` and `other` (or 0), result `y`, `rows`
//   and `width`; and
//               where it has them its parameters' names, its `activation` and its `heads`
//   mean, deviation  of a policy's observation, which is standardised first. Its result is then the
//               tanh of the first `output.width` values
//   config, normaliser_mean, normaliser_deviation  of a denoiser, as in its file
const char *tp_net_describe(const tp_net *net);
// All the parameters in one block, which holds until the net is closed.
const float *tp_net_weights(const tp_net *net);

// On the CPU, in fp32. inputs: [input count][items, rows, width]; output: [items, rows, width]
tp_status tp_net_forward(tp_net *net, int items, const float *const *inputs, float *output,
                         tp_error *error);

struct tp_context;

// An input of the context's own denoiser, by its `value`, as the latest sample or plan left it for
// the first candidate. values: [count], which is its rows x width
tp_status tp_sampled_input(const struct tp_context *context, int value, int count, float *values,
                           tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
