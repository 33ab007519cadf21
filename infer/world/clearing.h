// Where views disagree. A return stays unless later views see through its place from about the
// direction that saw it: from any other, it may be a surface that is dark or mirrors.
#ifndef INFER_WORLD_CLEARING_H_
#define INFER_WORLD_CLEARING_H_

#include "infer/views/range_image.h"

// For the returns within one small ball.
typedef struct {
  const tp_range_image *images;  // in the order of their views
  int image_count;
  tp_vec3 centre;
  int view;        // that the list below is for
  int *witnesses;  // the later images that may clear its returns, the latest first
  int witness_count;
} tp_clearing;

// scratch: [image_count]
tp_clearing tp_clearing_start(const tp_range_image *images, int image_count, tp_vec3 centre,
                              int *scratch);
// False if the latest return was of the same view, and no other could clear it.
static inline bool tp_may_be_cleared(const tp_clearing *clearing, int view) {
  return view != clearing->view || clearing->witness_count > 0;
}
bool tp_is_cleared(tp_clearing *clearing, tp_vec3 point, int view);

// The number of a view that sees through a return's place, from any direction, or -1.
int tp_disputing_view(const tp_range_image *images, int image_count, tp_vec3 point);

#endif
