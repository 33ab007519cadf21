// The compact router: a small vision transformer over the four views.
#ifndef CABLE_PLANNER_VIT_H_
#define CABLE_PLANNER_VIT_H_

#include "cable/perception/classifier.h"
#include "cable/planner/planner.h"
#include "infer/nn/executor.h"

enum {
  TP_VISION_WIDTH = 64,
  TP_VISION_PIXELS = TP_VISION_WIDTH * TP_VISION_WIDTH / 2,
  TP_VISION_ZOOMED = 9 * TP_VISION_PIXELS,  // floats of an input
  TP_VISION_GLOBAL = 3 * TP_VISION_PIXELS,
};

extern const tp_classifier_kind tp_vision_kind;

// Rows for a batch of inputs, on the host.
typedef struct {
  float *zoomed, *global, *hints;
} tp_vision_inputs;

tp_vision_inputs tp_vision_take_inputs(tp_pool *host, int items);
void tp_vision_encode(const tp_picture *views, tp_hint hint, tp_vision_inputs inputs, int item);
void tp_vision_upload(const tp_classifier *vision, const tp_executor *runner,
                      tp_vision_inputs inputs, int items);

// Starts zeroed, and must not move.
typedef struct {
  const tp_classifier *vision;
  tp_executor runner;
  tp_vision_inputs inputs;
  const float *weights;
  tp_pool memory, host_memory;
} tp_vision_router;

// Close it even if this fails.
tp_status tp_vision_router_open(tp_backend *backend, const tp_classifier *vision,
                                tp_vision_router *own, tp_router *router, tp_error *error);
void tp_vision_router_close(tp_vision_router *own);

#endif
