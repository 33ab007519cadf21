// From a colour and a depth image to the board that the skills act on and the planner is shown.
#ifndef CABLE_PERCEPTION_EYES_H_
#define CABLE_PERCEPTION_EYES_H_

#include "cable/perception/masks.h"
#include "cable/perception/segmenter.h"
#include "core/sensor/cloud.h"

// Starts zeroed, and must not move. It has a segmenter only once it is opened.
typedef struct {
  tp_masker masker;  // if it is set, it labels the pixels in place of the segmenter
  tp_classifier segmenter;
  tp_backend *backend;
  tp_executor runner;

  // For the pixels of the last lens.
  tp_camera_model lens;
  tp_cloud rays;
  float *heights;
  uint8_t *labels;
  tp_vec3 *points;
  double *values;
} tp_eyes;

// A NULL path takes the shipped segmenter. Close them either way.
tp_status tp_eyes_open(const char *segmenter, tp_eyes *eyes, tp_error *error);
void tp_eyes_close(tp_eyes *eyes);

// Fills `heights`, which is the first step of the next function too.
tp_status tp_eyes_lift(tp_eyes *eyes, const tp_shot *shot, tp_error *error);
// Fills `labels`.
tp_status tp_eyes_label(tp_eyes *eyes, const tp_shot *shot, tp_error *error);
// These two read those labels, and fail with TP_UNSAFE as "not_seen". The clips are put in the
// order of their x, and each leads that way. `seen` is as tp_trace_cable returns it.
tp_status tp_eyes_find_clips(const tp_eyes *eyes, const tp_shot *shot, tp_board *board,
                             tp_error *error);
tp_status tp_eyes_find_cable(const tp_eyes *eyes, const tp_shot *shot, tp_board *board, int *seen,
                             tp_error *error);

#endif
