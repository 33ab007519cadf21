#include "drivers/depth_cameras.h"

#include "drivers/user_library.h"

static tp_status open_library(const tp_rig_depth_camera *settings, tp_depth_camera *camera,
                              tp_error *error) {
  __typeof__(tp_open_depth_camera) *open_camera;
  TP_TRY(tp_load_user_library(settings->library, "tp_open_depth_camera", &open_camera, error));
  return open_camera(settings->argument, camera, error);
}

static tp_status open_camera(const tp_rig_depth_camera *settings, const tp_depth_camera *supplied,
                             tp_clock clock, tp_depth_camera *camera, tp_error *error) {
  if (settings->kind == TP_DEPTH_REALSENSE) return tp_realsense_open(settings, NULL, camera, error);
  if (settings->kind == TP_DEPTH_STREAM)
    return tp_depth_stream_open(&settings->address, clock, camera, error);
  if (settings->kind == TP_DEPTH_LIBRARY) {
    TP_TRY(open_library(settings, camera, error));
  } else if (supplied) {
    *camera = (tp_depth_camera){supplied->self, .take = supplied->take};
  }
  return camera->take ? TP_OK : TP_REJECT(error, "its driver has no `take`");
}

tp_status tp_depth_cameras_open(const tp_rig *rig, tp_clock clock, tp_depth_camera *cameras,
                                tp_error *error) {
  int wanted = 0;
  for (int i = 0; i < rig->depth_count; i++) wanted += rig->depth[i].kind == TP_DEPTH_SUPPLIED;
  if (wanted != rig->supplied_count) {
    return TP_REJECT(error,
                     "the rig file has %d depth cameras of `kind: supplied`, and the program "
                     "supplies %d",
                     wanted, rig->supplied_count);
  }
  for (int i = 0, next = 0; i < rig->depth_count; i++) {
    const tp_rig_depth_camera *settings = &rig->depth[i];
    const tp_status status =
        open_camera(settings, settings->kind == TP_DEPTH_SUPPLIED ? &rig->supplied[next++] : NULL,
                    clock, &cameras[i], error);
    if (status != TP_OK) tp_error_prefix(error, "depth camera %d", i + 1);
    TP_TRY(status);
  }
  return TP_OK;
}

void tp_depth_cameras_close(tp_depth_camera *cameras) {
  for (tp_depth_camera *camera = cameras; camera < cameras + TP_MAX_DEPTH_CAMERAS; camera++) {
    if (camera->close) camera->close(camera->self);
    *camera = (tp_depth_camera){0};
  }
}
