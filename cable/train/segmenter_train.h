// Fitting the segmenter to rendered shots. Each step draws a new board, camera, hand and light.
#ifndef CABLE_TRAIN_SEGMENTER_TRAIN_H_
#define CABLE_TRAIN_SEGMENTER_TRAIN_H_

#include "cable/perception/segmenter.h"

enum { TP_DEFAULT_SEGMENTER_STEPS = 8000 };

// On one thread of the CPU. Free the segmenter even if this fails.
tp_status tp_segmenter_train(int steps, uint64_t seed, tp_classifier *segmenter, tp_error *error);

#endif
