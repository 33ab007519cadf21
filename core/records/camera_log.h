// What the depth cameras saw during a run, kept small for its replay. Each call takes a NULL log,
// and none fails: an image that there is no memory for is left out.
#ifndef CORE_RECORDS_CAMERA_LOG_H_
#define CORE_RECORDS_CAMERA_LOG_H_

#include "core/sensor/camera_model.h"
#include "core/sensor/cloud.h"

enum { TP_LOGGED_COLUMNS = 80, TP_LOGGED_ROWS = 60, TP_MAX_LOGGED_IMAGES = 160 };

// Its optical axis passes through its middle.
typedef struct {
  int frame, camera;
  tp_frame pose;                                    // x right, y down and z forward
  float focal;                                      // pixels
  float depths[TP_LOGGED_ROWS][TP_LOGGED_COLUMNS];  // m, of each pixel's nearest return; or 0
} tp_logged_image;

// Starts zeroed. One thread may add images while another notes the steps.
typedef struct tp_camera_log {
  tp_logged_image *images;  // in the order of their frames
  int image_count;
  int spacing;  // the fewest frames between two images of a camera; it grows as the log fills

  _Atomic int frame;
  int *view_frames;  // [view_count]: the frame from which the map held each of its views
  int view_count;
} tp_camera_log;

// At each frame of the episode.
void tp_camera_log_step(tp_camera_log *log, int frame);
// After a view has joined the map, which now holds so many.
void tp_camera_log_map(tp_camera_log *log, int view_count);
// `returns` are in the base frame, and may hold NaN.
void tp_camera_log_image(tp_camera_log *log, int camera, const tp_frame *pose,
                         const tp_camera_model *lens, const tp_cloud *returns);
// The same for a driver's `look`, which tells only where its rays began. Each view is one camera's.
void tp_camera_log_look(tp_camera_log *log, const tp_cloud *look);
void tp_camera_log_free(tp_camera_log *log);

#endif
