// Tells the cable, each clip and the hand apart: a perceptron that labels each pixel that stands
// above the board, from the colours and heights round it.
#ifndef CABLE_PERCEPTION_SEGMENTER_H_
#define CABLE_PERCEPTION_SEGMENTER_H_

#include "cable/perception/classifier.h"
#include "cable/sim/camera.h"
#include "infer/nn/executor.h"

enum { TP_PIXEL_TAPS = 17, TP_PIXEL_FEATURES = 4 * TP_PIXEL_TAPS, TP_PIXEL_BATCH = 256 };

// Its one input is a pixel's features.
extern const tp_classifier_kind tp_segmenter_kind;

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
void tp_segment_shot(const tp_classifier *segmenter, const tp_executor *runner, tp_relief relief,
                     uint8_t *labels);

#endif
