// Each kind of layer, forwards and backwards.
#include "infer/nn/executor.h"

enum { LEAST_SENT = 1U << 18U };  // floats; a message of less is mostly latency

// One layer in one pass.
typedef struct {
  const tp_executor *runner;
  tp_backend *backend;
  const tp_layer *layer;
  int items;
  const float *weights;
  float *saved;
  float *gradient;  // of the weights, or NULL
  bool *started;    // by buffer: whether its gradient has been written yet
} visit;

static const tp_buffer *shape_of(const visit *v, int buffer) {
  return &v->runner->network->buffers[buffer];
}

static int items_of(const visit *v, int buffer) {
  return shape_of(v, buffer)->shared && v->runner->settings.shares ? 1 : v->items;
}

static int rows_of(const visit *v, int buffer) {
  return items_of(v, buffer) * shape_of(v, buffer)->rows;
}

static int item_size(const visit *v, int buffer) {
  return shape_of(v, buffer)->rows * shape_of(v, buffer)->width;
}

static float *value(const visit *v, int buffer) {
  return v->runner->values[buffer];
}

static float *gradient(const visit *v, int buffer) {
  return v->runner->gradients[buffer];
}

static const float *parameter(const visit *v, int index) {
  return v->weights + v->runner->network->parameters[index].offset;
}

static float *parameter_gradient(const visit *v, int index) {
  return v->gradient ? v->gradient + v->runner->network->parameters[index].offset : NULL;
}

// Whether a gradient must be added to, since another layer has written it already.
static bool accumulates(const visit *v, int buffer) {
  const bool started = v->started[buffer];
  v->started[buffer] = true;
  return started;
}

// Hands an operand its part of the result's gradient, which starts `offset` into each item.
static void hand_back(const visit *v, int operand, int offset) {
  if (!gradient(v, operand)) return;
  const bool accumulate = accumulates(v, operand);
  if (gradient(v, operand) == gradient(v, v->layer->y)) return;
  TP_RUN(v->backend, copy_rows, .rows = items_of(v, operand), .width = item_size(v, operand),
         .from = gradient(v, v->layer->y) + offset, .from_stride = item_size(v, v->layer->y),
         .to = gradient(v, operand), .to_stride = item_size(v, operand), .accumulate = accumulate);
}

static bool rounds(const visit *v) {
  return v->runner->network->parameters[v->layer->weight].rounds && v->backend->bf16;
}

static const uint16_t *rounded_weight(const visit *v) {
  const tp_parameter *weight = &v->runner->network->parameters[v->layer->weight];
  const bool copied =
      v->runner->rounded_weights && rounds(v) && weight->width % TP_ROUNDED_RUN == 0;
  return copied ? v->runner->rounded_weights + weight->offset : NULL;
}

static void linear(const visit *v) {
  const tp_layer *layer = v->layer;
  const void *packed = v->runner->packed[layer->weight];
  TP_RUN(v->backend, linear, .rows = rows_of(v, layer->x), .inputs = shape_of(v, layer->x)->width,
         .outputs = shape_of(v, layer->y)->width, .x = value(v, layer->x),
         .weight = parameter(v, layer->weight), .packed = packed ? packed : rounded_weight(v),
         .bias = parameter(v, layer->bias), .activation = layer->activation,
         .residual = value(v, layer->other), .pre_activation = v->saved, .y = value(v, layer->y),
         .bf16 = rounds(v), .rounded_x = v->runner->rounded[layer->x],
         .rounded_y = v->runner->rounded[layer->y]);
}

static void linear_backward(const visit *v) {
  const tp_layer *layer = v->layer;
  hand_back(v, layer->other, 0);
  TP_RUN(v->backend, linear_backward, .rows = rows_of(v, layer->x),
         .inputs = shape_of(v, layer->x)->width, .outputs = shape_of(v, layer->y)->width,
         .x = value(v, layer->x), .weight = parameter(v, layer->weight),
         .dy = gradient(v, layer->y), .dx = gradient(v, layer->x),
         .accumulate = accumulates(v, layer->x), .dweight = parameter_gradient(v, layer->weight),
         .dbias = parameter_gradient(v, layer->bias), .bf16 = rounds(v),
         .activation = layer->activation,
         .pre_activation = v->saved ? v->saved : value(v, layer->y),
         .rounded_x = v->runner->rounded[layer->x], .rounded_weight = rounded_weight(v));
}

static void norm(const visit *v) {
  const tp_layer *layer = v->layer;
  TP_RUN(v->backend, layer_norm, .rows = rows_of(v, layer->x),
         .width = shape_of(v, layer->x)->width, .x = value(v, layer->x),
         .gain = parameter(v, layer->weight), .bias = parameter(v, layer->bias),
         .y = value(v, layer->y), .statistics = v->saved,
         .rounded_y = v->runner->rounded[layer->y]);
}

static void norm_backward(const visit *v) {
  const tp_layer *layer = v->layer;
  const int width = shape_of(v, layer->x)->width;
  float *unwanted = v->runner->unwanted;
  TP_RUN(v->backend, layer_norm_backward, .rows = rows_of(v, layer->x), .width = width,
         .x = value(v, layer->x), .gain = parameter(v, layer->weight), .statistics = v->saved,
         .dy = gradient(v, layer->y), .dx = gradient(v, layer->x),
         .accumulate = accumulates(v, layer->x),
         .dgain = v->gradient ? parameter_gradient(v, layer->weight) : unwanted,
         .dbias = v->gradient ? parameter_gradient(v, layer->bias) : unwanted + width);
}

// Attention rounds if the layer that made its queries does.
static bool attention_rounds(const visit *v) {
  visit maker = *v;
  while (maker.layer > v->runner->network->layers && maker.layer->y != v->layer->x) maker.layer--;
  return maker.layer->y == v->layer->x && maker.layer->kind == TP_LAYER_LINEAR && rounds(&maker);
}

static tp_attention_args attention_args(const visit *v) {
  const tp_layer *layer = v->layer;
  const int width = shape_of(v, layer->y)->width;
  const int memory = layer->other ? layer->other : layer->x;
  const float *keys = value(v, memory) + (layer->other ? 0 : width);
  return (tp_attention_args){.batch = items_of(v, layer->x),
                             .heads = layer->heads,
                             .head_size = width / layer->heads,
                             .queries = shape_of(v, layer->x)->rows,
                             .keys = shape_of(v, memory)->rows,
                             .sharing = items_of(v, layer->x) / items_of(v, memory),
                             .q = value(v, layer->x),
                             .k = keys,
                             .v = keys + width,
                             .q_stride = shape_of(v, layer->x)->width,
                             .kv_stride = shape_of(v, memory)->width,
                             .y = value(v, layer->y),
                             .log_sum = v->saved,
                             .bf16 = attention_rounds(v),
                             .rounded_y = v->runner->rounded[layer->y]};
}

static void attention(const visit *v) {
  const tp_attention_args args = attention_args(v);
  v->backend->ops->attention(v->backend, &args);
}

static void attention_backward(const visit *v) {
  const tp_layer *layer = v->layer;
  const int width = shape_of(v, layer->y)->width;
  float *dkeys = layer->other ? gradient(v, layer->other) : gradient(v, layer->x) + width;
  TP_RUN(v->backend, attention_backward, .forward = attention_args(v), .dy = gradient(v, layer->y),
         .dq = gradient(v, layer->x), .dk = dkeys, .dv = dkeys + width);
}

// An embedding's table repeats row by row; an added buffer has one row for each item.
static tp_add_rows_args add_args(const visit *v) {
  const tp_layer *layer = v->layer;
  const int rows = rows_of(v, layer->x);
  const int period =
      layer->other ? items_of(v, layer->other) : v->runner->network->parameters[layer->weight].rows;
  return (tp_add_rows_args){
      .rows = rows,
      .width = shape_of(v, layer->x)->width,
      .repeat = layer->other ? rows / period : 1,
      .period = period,
      .x = value(v, layer->x),
      .table = layer->other ? value(v, layer->other) : parameter(v, layer->weight),
      .y = value(v, layer->y),
      .rounded_y = v->runner->rounded[layer->y]};
}

static void add(const visit *v) {
  const tp_add_rows_args args = add_args(v);
  v->backend->ops->add_rows(v->backend, &args);
}

static void add_backward(const visit *v) {
  const tp_layer *layer = v->layer;
  const tp_add_rows_args args = add_args(v);
  float *dtable = layer->other ? gradient(v, layer->other) : parameter_gradient(v, layer->weight);
  if (dtable) {
    TP_RUN(v->backend, add_rows_backward, .rows = args.rows, .width = args.width,
           .repeat = args.repeat, .period = args.period, .dy = gradient(v, layer->y),
           .dtable = dtable, .of_activation = layer->other != 0,
           .accumulate = accumulates(v, layer->other));
  }
  hand_back(v, layer->x, 0);
}

static void place(const visit *v, int operand, int offset) {
  TP_RUN(v->backend, copy_rows, .rows = items_of(v, operand), .width = item_size(v, operand),
         .from = value(v, operand), .from_stride = item_size(v, operand),
         .to = value(v, v->layer->y) + offset, .to_stride = item_size(v, v->layer->y));
}

static void join(const visit *v) {
  place(v, v->layer->x, 0);
  place(v, v->layer->other, item_size(v, v->layer->x));
}

static void join_backward(const visit *v) {
  hand_back(v, v->layer->x, 0);
  hand_back(v, v->layer->other, item_size(v, v->layer->x));
}

static const struct {
  void (*forward)(const visit *v);
  void (*backward)(const visit *v);
} kinds[] = {
    [TP_LAYER_LINEAR] = {linear, linear_backward},
    [TP_LAYER_NORM] = {norm, norm_backward},
    [TP_LAYER_ATTENTION] = {attention, attention_backward},
    [TP_LAYER_EMBEDDING] = {add, add_backward},
    [TP_LAYER_ADD] = {add, add_backward},
    [TP_LAYER_JOIN] = {join, join_backward},
};

static visit visit_layer(const tp_executor *runner, const float *weights, int items, int index) {
  return (visit){.runner = runner,
                 .backend = runner->backend,
                 .layer = &runner->network->layers[index],
                 .items = items,
                 .weights = weights,
                 .saved = runner->saved[index]};
}

static tp_fusion fuse(const tp_executor *runner, int items) {
  return runner->backend->ops->fuse(runner->backend, tp_executor_fusion(runner, items));
}

void tp_executor_stage(const tp_executor *runner, const float *weights, int items, int stage) {
  tp_backend *backend = runner->backend;
  if (stage == 0 && runner->rounded_weights) {
    backend->ops->round(backend, weights, runner->rounded_weights, runner->network->decayed);
  }
  const tp_fusion callers = fuse(runner, items);
  for (int i = 0; i < runner->network->layer_count; i++) {
    const visit v = visit_layer(runner, weights, items, i);
    if (v.layer->stage != stage) continue;
    fuse(runner, items_of(&v, v.layer->y));
    kinds[v.layer->kind].forward(&v);
  }
  backend->ops->fuse(backend, callers);
}

void tp_executor_forward(const tp_executor *runner, const float *weights, int items) {
  for (int stage = 0; stage <= runner->network->stage; stage++) {
    tp_executor_stage(runner, weights, items, stage);
  }
}

// Matrices lie in the order of their first use, so the backward pass finishes their gradients from
// the last to the first. Those from the returned offset on are done once it has passed `index`.
static int finished_from(const tp_network *net, int index) {
  int from = 0;
  for (const tp_layer *layer = net->layers; layer < net->layers + index; layer++) {
    if (layer->kind != TP_LAYER_LINEAR) continue;
    const tp_parameter *weight = &net->parameters[layer->weight];
    if (weight->offset >= from) from = weight->offset + tp_parameter_size(weight);
  }
  return from;
}

// Sends what is finished on its way while the pass goes on. `*unsent` ends the part that is left.
static void send_gradient(const tp_executor *runner, int index, float *gradient, int *unsent) {
  const int from = finished_from(runner->network, index);
  if (*unsent - from < LEAST_SENT && index > 0) return;
  fuse(runner, 0);
  tp_start_mean(runner->backend, gradient + from, *unsent - from, runner->settings.joint_items);
  *unsent = from;
}

void tp_executor_backward(const tp_executor *runner, const float *weights, int items,
                          float *gradient) {
  const tp_network *net = runner->network;
  bool started[TP_MAX_BUFFERS] = {false};
  for (int i = 0; i < net->layer_count; i++) {
    started[net->layers[i].y] = net->buffers[net->layers[i].y].kept;
  }
  const bool sends = gradient && runner->settings.joint_items > 0 && runner->backend->device.ranks;
  int unsent = net->decayed;
  const tp_fusion callers = fuse(runner, items);
  for (int i = net->layer_count - 1; i >= 0; i--) {
    visit v = visit_layer(runner, weights, items, i);
    v.gradient = gradient;
    v.started = started;
    fuse(runner, items_of(&v, v.layer->y));
    if (runner->gradients[v.layer->y]) kinds[v.layer->kind].backward(&v);
    if (sends) send_gradient(runner, i, gradient, &unsent);
  }
  if (gradient) fuse(runner, 0);
  if (sends) {
    tp_start_mean(runner->backend, gradient + net->decayed, net->size - net->decayed,
                  runner->settings.joint_items);
    tp_await_means(runner->backend);
  }
  runner->backend->ops->fuse(runner->backend, callers);
}
