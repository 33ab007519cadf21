// An outside model's labels, in place of the segmenter's.
#ifndef CABLE_PERCEPTION_MASKS_H_
#define CABLE_PERCEPTION_MASKS_H_

#include "cable/sim/manipulator.h"

typedef struct {
  const void *self;
  // Gives each of the shot's pixels a label, such as TP_MASK_CABLE. Several threads may call it.
  tp_status (*label)(const void *self, const tp_shot *shot, uint8_t *labels, tp_error *error);
} tp_masker;

// A mask is grey, or has its labels in the red alone.
bool tp_is_mask(const tp_picture *picture);

// Both borrow their argument. With the first, a shot needs no colour.
tp_masker tp_fixed_masker(const tp_picture *mask);
// For each shot the program is given a new folder with colour.png and depth.png, in millimetres,
// and writes mask.png there. It fails with TP_DEVICE.
tp_masker tp_program_masker(const char *program);

#endif
