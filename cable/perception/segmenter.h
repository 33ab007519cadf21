// Tells the cable, each clip and the hand apart: a perceptron that labels each pixel that stands
// above the board, from the colours and heights round it.
#ifndef CABLE_PERCEPTION_SEGMENTER_H_
#define CABLE_PERCEPTION_SEGMENTER_H_

#include "cable/sim/camera.h"
#include "infer/nn/executor.h"

#define TP_SEGMENTER_FORMAT "thread.segmenter"

enum { TP_PIXEL_TAPS = 17, TP_PIXEL_FEATURES = 4 * TP_PIXEL_TAPS, TP_PIXEL_BATCH = 256 };

typedef struct {
  tp_network *network;
  int features, scores;  // buffers
  float *weights;        // on the host
  int trained_steps;
} tp_segmenter;

// Free it even if these fail. A NULL path takes the shipped one.
tp_status tp_segmenter_create(uint64_t seed, tp_segmenter *segmenter, tp_error *error);
tp_status tp_segmenter_load(const char *path, tp_segmenter *segmenter, tp_error *error);
tp_status tp_segmenter_save(const char *path, const tp_segmenter *segmenter, tp_error *error);
void tp_segmenter_free(tp_segmenter *segmenter);

// A shot, with each pixel's height above the board, or NaN.
typedef struct {
  const tp_shot *shot;
  const float *heights;
} tp_relief;

// Whether the network is asked about a pixel of this height. The others count as the board.
static inline bool tp_is_raised(float height) {
  return height > 0.0025F && height < 0.06F;
}

void tp_pixel_features(tp_relief relief, int pixel, float features[TP_PIXEL_FEATURES]);
// `runner` is on the CPU, and takes TP_PIXEL_BATCH items. `labels` has one for each pixel.
void tp_segment_shot(const tp_segmenter *segmenter, const tp_executor *runner, tp_relief relief,
                     uint8_t *labels);

#endif
