// Decides where a runner's buffers lie, reusing memory so that a pass stays in the caches.
#include <limits.h>
#include <string.h>

#include "infer/nn/executor.h"

// Blocks that no buffer holds at this point of a pass.
typedef struct {
  tp_executor *runner;
  float *blocks[TP_MAX_BUFFERS];
  int last_holders[TP_MAX_BUFFERS];
  int count;
} spares;

static bool is_single(const tp_executor *runner, int buffer) {
  return runner->network->buffers[buffer].shared && runner->settings.shares;
}

static size_t rows_of(const tp_executor *runner, int buffer) {
  const size_t items = is_single(runner, buffer) ? 1 : runner->settings.max_items;
  return items * runner->network->buffers[buffer].rows;
}

static size_t size_of(const tp_executor *runner, int buffer) {
  return rows_of(runner, buffer) * runner->network->buffers[buffer].width;
}

static float *take_new(tp_executor *runner, size_t size) {
  return tp_pool_take(&runner->memory, size, sizeof(float));
}

// Each item keeps its own part of a block, so that items need not wait for each other.
static float *take(spares *spare, int buffer) {
  const size_t size = size_of(spare->runner, buffer);
  if (spare->runner->network->buffers[buffer].kept) return take_new(spare->runner, size);
  for (int i = spare->count - 1; i >= 0; i--) {
    const int holder = spare->last_holders[i];
    if (size_of(spare->runner, holder) != size ||
        is_single(spare->runner, holder) != is_single(spare->runner, buffer)) {
      continue;
    }
    float *block = spare->blocks[i];
    spare->count--;
    spare->blocks[i] = spare->blocks[spare->count];
    spare->last_holders[i] = spare->last_holders[spare->count];
    return block;
  }
  return take_new(spare->runner, size);
}

static void give(spares *spare, int buffer, float *block) {
  if (spare->runner->network->buffers[buffer].kept) return;
  spare->blocks[spare->count] = block;
  spare->last_holders[spare->count++] = buffer;
}

// The last layer that reads each buffer, or -1 for a buffer that a later stage needs.
static void find_last_readers(const tp_network *net, int last[TP_MAX_BUFFERS]) {
  int stages[TP_MAX_BUFFERS] = {0};
  for (int i = 0; i < net->layer_count; i++) {
    const tp_layer *layer = &net->layers[i];
    stages[layer->y] = layer->stage;
    last[layer->x] = stages[layer->x] == layer->stage ? i : -1;
    last[layer->other] = stages[layer->other] == layer->stage ? i : -1;
  }
  last[0] = -1;
}

static void place_values(tp_executor *runner) {
  const tp_network *net = runner->network;
  spares spare = {.runner = runner};
  int last[TP_MAX_BUFFERS] = {0};
  find_last_readers(net, last);
  for (int b = 1; b <= net->last_buffer; b++) {
    if (net->buffers[b].kept || runner->settings.trains) runner->values[b] = take(&spare, b);
  }
  if (runner->settings.trains) return;
  for (int i = 0; i < net->layer_count; i++) {
    const tp_layer *layer = &net->layers[i];
    if (!net->buffers[layer->y].kept) runner->values[layer->y] = take(&spare, layer->y);
    if (last[layer->x] == i) give(&spare, layer->x, runner->values[layer->x]);
    if (last[layer->other] == i && layer->other != layer->x) {
      give(&spare, layer->other, runner->values[layer->other]);
    }
  }
}

// The operand whose gradient is the result's own, so that one block can serve both, or 0.
static int passes_through(const tp_layer *layer) {
  if (layer->x == layer->other) return 0;
  if (layer->kind == TP_LAYER_ADD || layer->kind == TP_LAYER_EMBEDDING) return layer->x;
  return layer->kind == TP_LAYER_LINEAR && layer->activation == TP_IDENTITY ? layer->other : 0;
}

static void place_gradients(tp_executor *runner) {
  const tp_network *net = runner->network;
  float **gradients = runner->gradients;
  spares spare = {.runner = runner};
  for (int b = 1; b <= net->last_buffer; b++) {
    if (net->buffers[b].kept && net->buffers[b].needs_gradient) gradients[b] = take(&spare, b);
  }
  for (int i = net->layer_count - 1; i >= 0; i--) {
    const tp_layer *layer = &net->layers[i];
    if (!gradients[layer->y]) continue;  // it leads to no output
    const int heir = passes_through(layer);
    const bool inherits = net->buffers[heir].needs_gradient && !gradients[heir];
    if (inherits) gradients[heir] = gradients[layer->y];
    const int operands[] = {layer->x, layer->other};
    for (int k = 0; k < 2; k++) {
      const int b = operands[k];
      const bool always = b && layer->kind != TP_LAYER_LINEAR;
      if (!gradients[b] && (always || net->buffers[b].needs_gradient))
        gradients[b] = take(&spare, b);
    }
    if (!inherits) give(&spare, layer->y, gradients[layer->y]);
  }
}

static void place_saved(tp_executor *runner) {
  const tp_network *net = runner->network;
  int widest = 1;
  for (int i = 0; i < net->layer_count; i++) {
    const tp_layer *layer = &net->layers[i];
    const int width = net->buffers[layer->y].width;
    int each_row = layer->heads;
    if (layer->kind == TP_LAYER_NORM) each_row = 2;
    // A ReLU's result shows where it was active, unless a residual has been added.
    if (layer->activation == TP_GELU || (layer->activation == TP_RELU && layer->other)) {
      each_row = width;
    }
    if (each_row) runner->saved[i] = take_new(runner, rows_of(runner, layer->y) * each_row);
    if (width > widest) widest = width;
  }
  runner->unwanted = take_new(runner, 2 * (size_t)widest);
}

static void pack_weights(tp_executor *runner) {
  const tp_network *net = runner->network;
  for (int i = 0; i < net->layer_count; i++) {
    const tp_layer *layer = &net->layers[i];
    if (layer->kind != TP_LAYER_LINEAR || runner->packed[layer->weight]) continue;
    const tp_parameter *weight = &net->parameters[layer->weight];
    void *packed = runner->backend->ops->pack(
        runner->backend, runner->settings.frozen + weight->offset, weight->rows, weight->width,
        weight->rounds && runner->backend->bf16);
    runner->packed[layer->weight] = tp_pool_adopt(&runner->memory, packed);
  }
}

// Buffers that share a block share its copy.
static void place_rounded(tp_executor *runner, int buffer) {
  const tp_network *net = runner->network;
  if (net->buffers[buffer].kept || net->buffers[buffer].width % TP_ROUNDED_RUN != 0) return;
  for (int i = 0; i < net->layer_count; i++) {
    if (net->layers[i].y == buffer && net->layers[i].kind == TP_LAYER_JOIN) return;
  }
  uint16_t *copy = NULL;
  for (int b = 1; b <= net->last_buffer && !copy; b++) {
    if (runner->values[b] == runner->values[buffer]) copy = runner->rounded[b];
  }
  runner->rounded[buffer] =
      copy ? copy : tp_pool_take(&runner->memory, size_of(runner, buffer), sizeof *copy);
}

// A small network rounds its factors as it reads them.
static void reserve_rounding(tp_executor *runner) {
  const tp_network *net = runner->network;
  tp_backend *backend = runner->backend;
  const bool copies = backend->ops->round && !tp_executor_fusion(runner, 1).small;
  for (const tp_layer *layer = net->layers; layer < net->layers + net->layer_count; layer++) {
    if (layer->kind != TP_LAYER_LINEAR || !net->parameters[layer->weight].rounds || !backend->bf16)
      continue;
    runner->memory.failed |=
        !backend->ops->reserve(backend, (int)rows_of(runner, layer->x),
                               net->buffers[layer->x].width, net->buffers[layer->y].width);
    if (copies) place_rounded(runner, layer->x);
    if (copies && !runner->settings.frozen && !runner->rounded_weights) {
      runner->rounded_weights = tp_pool_take(&runner->memory, net->decayed, sizeof(uint16_t));
    }
  }
}

tp_fusion tp_executor_fusion(const tp_executor *runner, int items) {
  return (tp_fusion){items, runner->network->size <= TP_SMALL_WEIGHTS};
}

tp_status tp_executor_open(tp_backend *backend, const tp_network *network,
                           tp_executor_settings settings, tp_executor *runner, tp_error *error) {
  memset(runner, 0, sizeof *runner);
  runner->backend = runner->memory.backend = backend;
  runner->network = network;
  runner->settings = settings;
  for (int b = 1; b <= network->last_buffer; b++) {
    if (settings.max_items < 1 || size_of(runner, b) > INT_MAX) {
      return TP_REJECT(error, "the network cannot take a batch of %d", settings.max_items);
    }
  }
  place_values(runner);
  if (settings.trains) {
    place_gradients(runner);
    place_saved(runner);
  }
  reserve_rounding(runner);
  if (settings.frozen) pack_weights(runner);
  return tp_pool_status(&runner->memory, error);
}

void tp_executor_close(tp_executor *runner) {
  tp_pool_release(&runner->memory);
}
