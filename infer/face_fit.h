// Fitting a face to points of which many may belong to something else.
#ifndef INFER_FACE_FIT_H_
#define INFER_FACE_FIT_H_

#include "core/cloud.h"
#include "kernels/obstacles.h"

enum { TP_FIT_SAMPLES = 512, TP_FEWEST_FACE_POINTS = 12 };

typedef struct {
  tp_vec3 points[TP_FIT_SAMPLES];
  int own;    // the first points, which are from the patch that suggests the face
  int count;  // the rest are from elsewhere, and count where the face meets them
  // Whether the patch may be unrelated things that lie roughly in a plane. One or two faces must
  // then account for nearly all of it.
  bool doubtful;
} tp_fit_samples;

typedef struct {
  tp_face face;
  float tolerance;  // the height within which a point lies on it
} tp_face_fit;

// False where the samples show no gently curved face, wide in both directions. The face's x axis is
// level. Its front is the viewpoint's side, unless it was seen mostly from the other.
bool tp_face_fit_samples(const tp_fit_samples *samples, const tp_cloud *cloud, tp_vec3 viewpoint,
                         tp_face_fit *fit);
// See tp_sheet.
float tp_face_flatness(const tp_face *face);

#endif
