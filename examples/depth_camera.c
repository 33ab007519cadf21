// A whole depth camera, for a program of your own that keeps its newest frame in a file, such as
// one in /dev/shm. That program writes each frame to another name and then renames it. Build this,
// and name it in the rig file:
//
//   cc -shared -fPIC -I include examples/depth_camera.c -o camera.so
//   depth_cameras:
//     - {kind: library, library: camera.so, argument: /dev/shm/depth, mount: tip, at: ..., rpy:
//     ...}
//
// The file holds the time of the exposure on CLOCK_MONOTONIC, as a double, and then the depths in
// metres, as floats.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "threadplan/depth.h"

enum { WIDTH = 160, HEIGHT = 120 };
static const float kFocal = 80;  // pixels

typedef struct {
  char path[512];
  double given;  // the time of the latest frame that was taken
  struct {
    double time;
    float depths[HEIGHT * WIDTH];
  } file;
} frame_file;

static tp_status take(void *self, tp_depth_frame *frame, tp_error *error) {
  frame_file *own = self;
  FILE *stream = fopen(own->path, "rb");
  if (!stream) {
    error->reason = "link_lost";
    snprintf(error->message, sizeof error->message, "%s: %s", own->path, strerror(errno));
    return TP_DEVICE;
  }
  const bool is_whole = fread(&own->file, sizeof own->file, 1, stream) == 1;
  fclose(stream);
  if (!is_whole || own->file.time == own->given) return TP_OK;
  own->given = own->file.time;
  *frame = (tp_depth_frame){.time = own->file.time,
                            .width = WIDTH,
                            .height = HEIGHT,
                            .fx = kFocal,
                            .fy = kFocal,
                            .cx = (WIDTH - 1) / 2.0F,
                            .cy = (HEIGHT - 1) / 2.0F,
                            .depths = own->file.depths};
  return TP_OK;
}

tp_status tp_open_depth_camera(const char *argument, tp_depth_camera *camera, tp_error *error) {
  (void)error;
  frame_file *own = calloc(1, sizeof *own);
  if (!own) return TP_SYSTEM;
  snprintf(own->path, sizeof own->path, "%s", argument);
  *camera = (tp_depth_camera){own, take, free};
  return TP_OK;
}
