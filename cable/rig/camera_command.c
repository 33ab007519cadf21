#include "cable/rig/camera_command.h"

#include <stdlib.h>

#include "core/util/process.h"

void tp_command_shot_free(tp_shot *shot) {
  tp_picture_free(&shot->colour);
  free(shot->depth.values);
  *shot = (tp_shot){0};
}

static tp_status read_depth(const char *path, tp_depth_image *depth, tp_error *error) {
  tp_depth_picture millimetres = {0};
  tp_status status = tp_depth_read(path, &millimetres, error);
  if (status == TP_OK) status = tp_depth_widen(&millimetres, depth, error);
  free(millimetres.values);
  for (int i = 0; status == TP_OK && i < depth->width * depth->height; i++)
    depth->values[i] /= 1000;
  return status;
}

static tp_status shoot_into(const tp_g1_camera *camera, const char *folder, tp_shot *shot,
                            tp_error *error) {
  pid_t process = 0;
  char path[TP_PATH_SIZE];
  TP_TRY(tp_process_start((const char *[]){camera->command, folder, NULL}, false, &process, error));
  if (!tp_process_succeeds(process)) return TP_REJECT(error, "%s failed", camera->command);
  TP_TRY(tp_path_format(path, error, "%s/colour.png", folder));
  TP_TRY(tp_picture_read(path, &shot->colour, error));
  TP_TRY(
      tp_camera_suits(&shot->lens, shot->colour.width, shot->colour.height, "colour.png", error));
  TP_TRY(tp_path_format(path, error, "%s/depth.png", folder));
  TP_TRY(read_depth(path, &shot->depth, error));
  return tp_camera_suits(&shot->lens, shot->depth.width, shot->depth.height, "depth.png", error);
}

// Each picture has a new folder, so an old one never passes for it.
tp_status tp_command_shoot(const tp_g1_camera *camera, tp_shot *shot, tp_error *error) {
  char folder[TP_PATH_SIZE];
  tp_command_shot_free(shot);
  *shot = (tp_shot){camera->lens, .pose = camera->pose};
  TP_TRY(tp_scratch_make(folder, error));
  const tp_status status = shoot_into(camera, folder, shot, error);
  tp_scratch_remove(folder);
  if (status == TP_OK) return TP_OK;
  tp_error_prefix(error, "the camera gave no picture");
  error->reason = "device_failed";
  return TP_DEVICE;
}
