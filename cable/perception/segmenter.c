#include "cable/perception/segmenter.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/files.h"
#include "infer/nn/policy.h"
#include "infer/nn/weights_file.h"

enum { WIDTH = 32 };
static const float kTapSpacing = 0.002F, kHeightScale = 0.015F;  // m

// The pixel itself, and two rings round it, in units of kTapSpacing.
static const int8_t kTaps[TP_PIXEL_TAPS][2] = {
    {0, 0}, {1, 0}, {1, 1}, {0, 1},  {-1, 1}, {-1, 0},  {-1, -1}, {0, -1}, {1, -1},
    {3, 0}, {2, 2}, {0, 3}, {-2, 2}, {-3, 0}, {-2, -2}, {0, -3},  {2, -2}};

tp_status tp_segmenter_create(uint64_t seed, tp_segmenter *segmenter, tp_error *error) {
  tp_network *net = calloc(1, sizeof *net);
  *segmenter = (tp_segmenter){.network = net};
  if (!net) return TP_NO_MEMORY(error);
  segmenter->features = tp_network_input(net, (tp_buffer){.rows = 1, .width = TP_PIXEL_FEATURES});
  segmenter->scores = tp_perceptron(
      net, segmenter->features, (int[TP_MAX_HIDDEN_LAYERS]){WIDTH, WIDTH}, TP_MASK_LABELS, "pixel");
  TP_TRY(tp_network_finish(net, error));
  segmenter->weights = malloc(sizeof(float) * net->size);
  if (!segmenter->weights) return TP_NO_MEMORY(error);
  tp_network_initialise(net, seed, segmenter->weights);
  return TP_OK;
}

tp_status tp_segmenter_load(const char *path, tp_segmenter *segmenter, tp_error *error) {
  char shipped[TP_PATH_SIZE];
  TP_TRY(tp_segmenter_create(0, segmenter, error));
  TP_TRY(tp_path_format(shipped, error, "%s/models/route/segmenter.h5", tp_data_folder()));
  tp_h5 file;
  tp_h5_open(&file, path ? path : shipped, TP_SEGMENTER_FORMAT, error);
  free(segmenter->weights);
  segmenter->weights = tp_h5_load_weights(&file, segmenter->network);
  segmenter->trained_steps = (int)tp_h5_read_integer(&file, "trained_steps", 0);
  return tp_h5_close(&file);
}

tp_status tp_segmenter_save(const char *path, const tp_segmenter *segmenter, tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, TP_SEGMENTER_FORMAT, error);
  tp_h5_write_weights(&file, segmenter->network, segmenter->weights);
  tp_h5_write_integer(&file, "trained_steps", segmenter->trained_steps);
  return tp_h5_close(&file);
}

void tp_segmenter_free(tp_segmenter *segmenter) {
  free(segmenter->network);
  free(segmenter->weights);
  *segmenter = (tp_segmenter){0};
}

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

void tp_segment_shot(const tp_segmenter *segmenter, const tp_executor *runner, tp_relief relief,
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
                        runner->values[segmenter->features] + i * TP_PIXEL_FEATURES);
    if (count > 0) tp_executor_forward(runner, segmenter->weights, count);
    for (int i = 0; i < count; i++) {
      const float *scores = runner->values[segmenter->scores] + i * TP_MASK_LABELS;
      for (int label = 1; label < TP_MASK_LABELS; label++) {
        if (scores[label] > scores[labels[asked[i]]]) labels[asked[i]] = (uint8_t)label;
      }
    }
  }
}
