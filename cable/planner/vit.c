#include "cable/planner/vit.h"

enum { ZOOMED, GLOBAL, HINT };  // the inputs
enum {
  PATCH = 8,
  COLUMNS = TP_VISION_WIDTH / PATCH,
  PATCHES = TP_VISION_PIXELS / (PATCH * PATCH),
  WIDTH = 64,
  HEADS = 4,
  LAYERS = 2
};

static int close_branch(tp_network *net, int x, int branch, const char *name, int layer) {
  return tp_network_linear(net, branch, (tp_linear){WIDTH, .residual = x, .gain = 0.5F},
                           "%s.%d.out", name, layer);
}

static int open_branch(tp_network *net, int x, tp_linear linear, const char *name, int layer) {
  return tp_network_linear(net, tp_network_norm(net, x, "%s.%d.norm", name, layer), linear,
                           "%s.%d.in", name, layer);
}

static int feed_forward(tp_network *net, int x, const char *name, int layer) {
  return close_branch(
      net, x, open_branch(net, x, (tp_linear){2 * WIDTH, .activation = TP_GELU}, name, layer), name,
      layer);
}

static int embed(tp_network *net, int patches, const char *name) {
  const int x = tp_network_linear(net, patches, (tp_linear){.outputs = WIDTH}, "%s.patch", name);
  return tp_network_embedding(net, x, PATCHES, "%s.places", name);
}

// The zoomed patches attend to each other. One token, which starts from the hint, then reads them
// and the global view's.
static void describe(tp_classifier *vision) {
  tp_network *net = vision->network;
  vision->inputs[ZOOMED] =
      tp_network_input(net, (tp_buffer){.rows = PATCHES, .width = TP_VISION_ZOOMED / PATCHES});
  vision->inputs[GLOBAL] =
      tp_network_input(net, (tp_buffer){.rows = PATCHES, .width = TP_VISION_GLOBAL / PATCHES});
  vision->inputs[HINT] = tp_network_input(net, (tp_buffer){.rows = 1, .width = TP_HINTS});
  int x = embed(net, vision->inputs[ZOOMED], "zoomed");
  for (int layer = 0; layer < LAYERS; layer++) {
    x = feed_forward(net, x, "patch", layer);
    const int mixed = tp_network_attention(
        net, open_branch(net, x, (tp_linear){.outputs = 3 * WIDTH}, "self", layer), 0, HEADS);
    x = close_branch(net, x, mixed, "self", layer);
  }
  x = feed_forward(net, tp_network_stack(net, x, embed(net, vision->inputs[GLOBAL], "global")),
                   "patch", LAYERS);
  int token = tp_network_linear(net, vision->inputs[HINT], (tp_linear){.outputs = WIDTH}, "hint");
  for (int layer = 0; layer < LAYERS; layer++) {
    const int memory = open_branch(net, x, (tp_linear){.outputs = 2 * WIDTH}, "memory", layer);
    const int query = open_branch(net, token, (tp_linear){.outputs = WIDTH}, "read", layer);
    token =
        close_branch(net, token, tp_network_attention(net, query, memory, HEADS), "read", layer);
    token = feed_forward(net, token, "token", layer);
  }
  vision->scores = tp_network_output(
      net, open_branch(net, token, (tp_linear){.outputs = TP_DECISIONS}, "scores", 0));
}

const tp_classifier_kind tp_vision_kind = {
    "thread.router", "router.h5", {"zoomed", "whole", "hint"}, describe};

tp_vision_inputs tp_vision_take_inputs(tp_pool *host, int items) {
  return (tp_vision_inputs){tp_pool_take(host, items, sizeof(float[TP_VISION_ZOOMED])),
                            tp_pool_take(host, items, sizeof(float[TP_VISION_GLOBAL])),
                            tp_pool_take(host, items, sizeof(float[TP_HINTS]))};
}

// A patch holds its part of each of the views. The board is near 0.
static void cut_patches(const tp_picture *views, int count, float *row) {
  for (int patch = 0; patch < PATCHES; patch++) {
    for (int line = 0; line < count * PATCH; line++) {
      const int first =
          (patch / COLUMNS * PATCH + line % PATCH) * TP_VISION_WIDTH + patch % COLUMNS * PATCH;
      const uint8_t *rgb = views[line / PATCH].rgb + 3 * first;
      for (int i = 0; i < 3 * PATCH; i++) *row++ = (float)(215 - rgb[i]) / 128;
    }
  }
}

void tp_vision_encode(const tp_picture *views, tp_hint hint, tp_vision_inputs inputs, int item) {
  cut_patches(views + TP_VIEW_BEFORE, 3, inputs.zoomed + item * TP_VISION_ZOOMED);
  cut_patches(views + TP_VIEW_GLOBAL, 1, inputs.global + item * TP_VISION_GLOBAL);
  for (int i = 0; i < TP_HINTS; i++) inputs.hints[item * TP_HINTS + i] = i == (int)hint ? 1 : 0;
}

void tp_vision_upload(const tp_classifier *vision, const tp_executor *runner,
                      tp_vision_inputs inputs, int items) {
  tp_backend *backend = runner->backend;
  backend->ops->upload(backend, runner->values[vision->inputs[ZOOMED]], inputs.zoomed,
                       items * sizeof(float[TP_VISION_ZOOMED]));
  backend->ops->upload(backend, runner->values[vision->inputs[GLOBAL]], inputs.global,
                       items * sizeof(float[TP_VISION_GLOBAL]));
  backend->ops->upload(backend, runner->values[vision->inputs[HINT]], inputs.hints,
                       items * sizeof(float[TP_HINTS]));
}

static tp_status decide(void *self, const tp_situation *now, int *decision, tp_error *error) {
  const tp_vision_router *own = self;
  tp_backend *backend = own->runner.backend;
  float scores[TP_DECISIONS];
  tp_vision_encode(now->views, now->hint, own->inputs, 0);
  tp_vision_upload(own->vision, &own->runner, own->inputs, 1);
  tp_executor_forward(&own->runner, own->weights, 1);
  backend->ops->download(backend, scores, own->runner.values[own->vision->scores], sizeof scores);
  TP_TRY(backend->ops->finish(backend, error));
  *decision = 0;
  for (int i = 1; i < TP_DECISIONS; i++) {
    if (scores[i] > scores[*decision]) *decision = i;
  }
  return TP_OK;
}

tp_status tp_vision_router_open(tp_backend *backend, const tp_classifier *vision,
                                tp_vision_router *own, tp_router *router, tp_error *error) {
  own->vision = vision;
  own->memory.backend = backend;
  own->weights = tp_pool_copy(&own->memory, vision->weights, vision->network->size, sizeof(float));
  own->inputs = tp_vision_take_inputs(&own->host_memory, 1);
  TP_TRY(tp_pool_status(&own->memory, error));
  TP_TRY(tp_pool_status(&own->host_memory, error));
  *router = (tp_router){own, TP_VISION_WIDTH, .decide = decide};
  return tp_executor_open(backend, vision->network,
                          (tp_executor_settings){.max_items = 1, .frozen = own->weights},
                          &own->runner, error);
}

void tp_vision_router_close(tp_vision_router *own) {
  tp_executor_close(&own->runner);
  tp_pool_release(&own->memory);
  tp_pool_release(&own->host_memory);
}
