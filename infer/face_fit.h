// Fitting a face to points of which many may belong to something else.
#ifndef INFER_FACE_FIT_H_
#define INFER_FACE_FIT_H_

#include "kernels/obstacles.h"

enum { TP_FIT_SAMPLES = 512 };

typedef struct {
  tp_vec3 points[TP_FIT_SAMPLES];
  int own;    // the first points, which are from the patch that suggests the face
  int count;  // the rest are from elsewhere, and count where the face meets them
} tp_fit_samples;

typedef struct {
  tp_face face;
  float tolerance;  // the height within which a point lies on it
} tp_face_fit;

// False where the samples show no gently curved face, wide in both directions. The face's x axis is
// level, and its front is either side.
bool tp_face_fit_samples(const tp_fit_samples *samples, tp_face_fit *fit);
// Swaps front and back.
void tp_face_flip(tp_face *face);
// See tp_sheet.
float tp_face_flatness(const tp_face *face);

#endif
