// A range image's memory, and what its real returns say of a place.
#ifndef INFER_VIEWS_RANGE_IMAGE_H_
#define INFER_VIEWS_RANGE_IMAGE_H_

#include "kernels/map/range_image.h"

// Allocates the arrays for the image's size, with nothing measured. False when memory has run out.
bool tp_range_image_allocate(tp_range_image *image);
// False likewise.
bool tp_range_image_copy(const tp_range_image *image, tp_range_image *copy);
// Call it after changing `free_to` or `hidden_from`.
void tp_range_image_bound(tp_range_image *image);
void tp_range_image_free(tp_range_image *image);
// The image as it would be with its arrays at `values`, which may be NULL. Returns their number.
size_t tp_range_image_lay_out(tp_range_image *image, int16_t *values);

typedef enum {
  TP_RAYS_SAY_NOTHING,
  TP_RAYS_END_THERE,
  TP_RAYS_PASS_THROUGH,  // all of the ball, and each came back from something farther
} tp_ray_verdict;

// What the real returns say of a small ball.
tp_ray_verdict tp_range_image_verdict(const tp_range_image *image, tp_vec3 centre, float radius);

#endif
