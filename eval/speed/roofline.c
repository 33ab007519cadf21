#include "eval/speed/roofline.h"

#include <omp.h>

#include "infer/diffusion/denoiser.h"

enum { TRIES = 8, STREAMED_FLOATS = 1U << 27U, GPU_PRODUCT_SIZE = 8192 };

typedef struct {
  tp_backend *backend;
  float *values;  // [STREAMED_FLOATS]
  float *result;  // of a GPU's product
  const void *packed;
} rig;

// Each returns how much it did.
static double stream(const rig *r) {
  TP_RUN(r->backend, scale, .count = STREAMED_FLOATS, .factor = 0.5F, .values = r->values);
  return 2.0 * STREAMED_FLOATS * sizeof(float);
}

static double multiply(const rig *r) {
  if (r->backend->ops->saturate) return r->backend->ops->saturate(r->backend);
  const int size = GPU_PRODUCT_SIZE;
  TP_RUN(r->backend, linear, .rows = size, .inputs = size, .outputs = size, .x = r->values,
         .packed = r->packed, .y = r->result, .bf16 = r->backend->bf16);
  return 2.0 * size * size * size;
}

static tp_status best_rate(const rig *r, double (*work)(const rig *), double *rate,
                           tp_error *error) {
  *rate = 0;
  for (int i = 0; i < TRIES; i++) {
    const double began = omp_get_wtime();
    const double done = work(r);
    TP_TRY(r->backend->ops->finish(r->backend, error));
    *rate = fmax(*rate, done / (omp_get_wtime() - began));
  }
  return TP_OK;
}

static tp_status measure(tp_pool *pool, tp_machine_limits *limits, tp_error *error) {
  tp_backend *backend = pool->backend;
  rig r = {backend, .values = tp_pool_take(pool, STREAMED_FLOATS, sizeof(float))};
  TP_TRY(tp_pool_status(pool, error));
  TP_RUN(backend, draw_noise, .count = STREAMED_FLOATS / TP_NOISE_CHUNK, .noise = r.values);
  if (!backend->ops->saturate) {
    const int size = GPU_PRODUCT_SIZE;
    r.result = tp_pool_take(pool, (size_t)size * size, sizeof(float));
    r.packed =
        tp_pool_adopt(pool, backend->ops->pack(backend, r.values, size, size, backend->bf16));
    pool->failed |= !backend->ops->reserve(backend, size, size, size);
    TP_TRY(tp_pool_status(pool, error));
  }
  TP_TRY(best_rate(&r, multiply, &limits->flops, error));
  return best_rate(&r, stream, &limits->bytes, error);
}

tp_status tp_measure_limits(tp_backend *backend, tp_machine_limits *limits, tp_error *error) {
  tp_pool pool = {.backend = backend};
  const tp_status status = measure(&pool, limits, error);
  tp_pool_release(&pool);
  return status;
}

// Of a layer's forward pass over one item.
static double flops_of(const tp_network *net, const tp_layer *layer) {
  const tp_buffer *y = &net->buffers[layer->y];
  const double results = (double)y->rows * y->width;
  if (layer->kind == TP_LAYER_LINEAR) return 2 * results * net->buffers[layer->x].width;
  if (layer->kind != TP_LAYER_ATTENTION) return 0;
  return 4 * results * net->buffers[layer->other ? layer->other : layer->x].rows;
}

double tp_least_denoising_time(const tp_backend *backend, const tp_machine_limits *limits,
                               const tp_model *model, int candidates) {
  const tp_network *net = &model->denoiser->network;
  double flops = 0;
  double bytes = 0;
  for (const tp_layer *layer = net->layers; layer < net->layers + net->layer_count; layer++) {
    if (layer->stage != TP_STAGE_STEP) continue;
    flops += flops_of(net, layer) * (net->buffers[layer->y].shared ? 1 : candidates);
    if (layer->kind != TP_LAYER_LINEAR) continue;
    const tp_parameter *weight = &net->parameters[layer->weight];
    bytes += tp_parameter_size(weight) * (weight->rounds && backend->bf16 ? 2.0 : 4.0);
  }
  return fmax(flops / limits->flops, bytes / limits->bytes);
}

double tp_least_training_time(const tp_machine_limits *limits, const tp_model *model) {
  enum {
    PASSES = 3,
    OPTIMISER_BLOCKS = 5
  };  // the backward pass is two; blocks are read and written
  const tp_network *net = &model->denoiser->network;
  double flops = 0;
  for (int i = 0; i < net->layer_count; i++) flops += flops_of(net, &net->layers[i]);
  return fmax(PASSES * flops * model->config.training.batch / limits->flops,
              2.0 * OPTIMISER_BLOCKS * sizeof(float) * net->size / limits->bytes);
}

// Of a forward pass, or of those layers alone that do not read the network's input.
static double pass_flops(const tp_network *net, bool with_first) {
  double flops = 0;
  for (const tp_layer *layer = net->layers; layer < net->layers + net->layer_count; layer++) {
    if (with_first || !net->buffers[layer->x].kept) flops += flops_of(net, layer);
  }
  return flops;
}

// The actor runs twice and the critics three times. Each finds its weights' gradients once, and the
// critics also pass a gradient back to the actions.
double tp_update_flops(const tp_sac *sac) {
  const tp_network *actor = sac->policy->network;
  const tp_network *critics = sac->critic_network;
  return sac->settings.batch * (3 * pass_flops(actor, true) + pass_flops(actor, false) +
                                5 * pass_flops(critics, true) + pass_flops(critics, false));
}
