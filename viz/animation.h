// Writing a row of pictures as a GIF that loops. gif.c does it.
#ifndef VIZ_ANIMATION_H_
#define VIZ_ANIMATION_H_

#include "core/sensor/image.h"
#include "core/util/progress.h"

typedef struct {
  void *self;
  // Lends a picture until the next call, and says how long it is shown. All are of one size.
  tp_status (*draw)(void *self, int frame, tp_picture *picture, double *seconds, tp_error *error);
  int count;
  tp_progress progress;
} tp_animation;

// The colours come from the first and the last picture. The last is shown for two seconds.
tp_status tp_write_animation(const tp_animation *animation, tp_output *output, tp_error *error);

#endif
