// The flat surfaces that a depth frame shows.
#ifndef RIG_CALIBRATION_FLAT_SURFACE_H_
#define RIG_CALIBRATION_FLAT_SURFACE_H_

#include "host/vision/placed_frame.h"

enum { TP_FLAT_POINTS = 4, TP_FLATS = 3 };

// In the camera's frame. The points have the mean and the spread of its returns.
typedef struct {
  tp_vec3 normal;  // towards the camera
  tp_vec3 middle, points[TP_FLAT_POINTS];
  int returns;
} tp_flat_surface;

// Finds the largest ones within 1.5 m, of a frame that is not placed, and counts them.
int tp_find_flat_surfaces(const tp_placed_frame *frame, tp_flat_surface flats[TP_FLATS]);

#endif
