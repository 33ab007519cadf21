#include "cable/perception/segmenter.h"

#include <string.h>

#include "infer/nn/policy.h"

enum { WIDTH = 32 };
static const float kTapSpacing = 0.002F, kHeightScale = 0.015F;  // m

// The pixel itself, and two rings round it, in units of kTapSpacing.
static const int8_t kTaps[TP_PIXEL_TAPS][2] = {
    {0, 0}, {1, 0}, {1, 1}, {0, 1},  {-1, 1}, {-1, 0},  {-1, -1}, {0, -1}, {1, -1},
    {3, 0}, {2, 2}, {0, 3}, {-2, 2}, {-3, 0}, {-2, -2}, {0, -3},  {2, -2}};

static void describe(tp_classifier *segmenter) {
  tp_network *net = segmenter->network;
  segmenter->inputs[0] = tp_network_input(net, (tp_buffer){.rows = 1, .width = TP_PIXEL_FEATURES});
  segmenter->scores =
      tp_perceptron(net, segmenter->inputs[0], (int[TP_MAX_HIDDEN_LAYERS]){WIDTH, WIDTH},
                    TP_MASK_LABELS, "pixel");
}

const tp_classifier_kind tp_segmenter_kind = {
    "thread.segmenter", "segmenter.h5", {"features"}, describe};

// The taps are spaced in metres, so one network serves any lens and distance.
void tp_pixel_features(tp_relief relief, int pixel, float features[TP_PIXEL_FEATURES]) {
  const tp_camera_model *lens = &relief.shot->lens;
  const float spacing = tp_max(1, kTapSpacing * lens->fx / relief.shot->depth.values[pixel]);
  const tp_vec3 centre = tp_vec((float)(pixel % lens->width), (float)(int)(pixel / lens->width), 0);
  for (int tap = 0; tap < TP_PIXEL_TAPS; tap++, features += 4) {
    const float column = centre.x + spacing * (float)kTaps[tap][0] + 0.5F,
                row = centre.y + spacing * (float)kTaps[tap][1] + 0.5F;
    const int at = (int)tp_clamp(row, 0, (float)lens->height - 1) * lens->width +
                   (int)tp_clamp(column, 0, (float)lens->width - 1);
    for (int i = 0; i < 3; i++) features[i] = (float)relief.shot->colour.rgb[3 * at + i] / 64 - 2;
    features[3] = tp_min(tp_max(relief.heights[at] * (1 / kHeightScale), 0), 4);  // NaN gives 0
  }
}

void tp_segment_shot(const tp_classifier *segmenter, const tp_executor *runner, tp_relief relief,
                     uint8_t *labels) {
  const int pixels = relief.shot->lens.width * relief.shot->lens.height;
  memset(labels, TP_MASK_BOARD, (size_t)pixels);
  for (int next = 0; next < pixels;) {
    int asked[TP_PIXEL_BATCH], count = 0;
    for (; next < pixels && count < TP_PIXEL_BATCH; next++) {
      if (tp_is_raised(relief.heights[next])) asked[count++] = next;
    }
    for (int i = 0; i < count; i++)
      tp_pixel_features(relief, asked[i],
                        runner->values[segmenter->inputs[0]] + i * TP_PIXEL_FEATURES);
    if (count > 0) tp_executor_forward(runner, segmenter->weights, count);
    for (int i = 0; i < count; i++) {
      const float *scores = runner->values[segmenter->scores] + i * TP_MASK_LABELS;
      for (int label = 1; label < TP_MASK_LABELS; label++) {
        if (scores[label] > scores[labels[asked[i]]]) labels[asked[i]] = (uint8_t)label;
      }
    }
  }
}
