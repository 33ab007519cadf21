#include "core/robot/rig_depth.h"

#include <stdio.h>

#include "core/util/text.h"

// A RealSense D405 measures from 0.07 m, and a D435's depth is good to this noise. m and 1/m
static const float kUsualNear = 0.07F, kUsualNoise = 0.007F;
static const float kUsualDepthOfField = 0.18F;  // m, from the near limit to the range

static void read_optional_text(tp_yaml_node node, char text[TP_ADDRESS_SIZE]) {
  if (tp_yaml_present(node)) tp_rig_read_text(node, text, TP_ADDRESS_SIZE);
}

static void read_source(tp_yaml_node node, const char *file, tp_rig_depth_camera *camera) {
  static const char *const own_keys[] = {"serial width height rate library", "host port",
                                         "library argument", ""};
  char keys[TP_HINT_SIZE];
  camera->kind = tp_yaml_choice(tp_yaml_get(node, "kind"), TP_DEPTH_KINDS);
  snprintf(keys, sizeof keys,
           "kind mount at rpy position_error angle_error near range noise stale_after%s%s",
           camera->kind == TP_DEPTH_SUPPLIED ? "" : " ", own_keys[camera->kind]);
  tp_yaml_keys(node, keys);
  const tp_yaml_node library = tp_yaml_get(node, "library");
  if (camera->kind == TP_DEPTH_STREAM) camera->address = tp_rig_read_host(node, 0);
  if (camera->kind == TP_DEPTH_LIBRARY || tp_yaml_present(library))
    tp_yaml_path(library, file, camera->library);
  read_optional_text(tp_yaml_get(node, "argument"), camera->argument);
  read_optional_text(tp_yaml_get(node, "serial"), camera->serial);
  camera->width = tp_yaml_int_or(tp_yaml_get(node, "width"), 16, TP_MAX_DEPTH_SIDE, 480);
  camera->height = tp_yaml_int_or(tp_yaml_get(node, "height"), 16, TP_MAX_DEPTH_SIDE, 270);
  camera->rate = tp_yaml_int_or(tp_yaml_get(node, "rate"), 5, 300, 30);
}

static void read_pose(tp_yaml_node node, tp_camera_pose *pose) {
  pose->frame = tp_rig_read_frame(node);
  pose->position_error = tp_yaml_float_or(tp_yaml_get(node, "position_error"), 0, 0.05F, NAN);
  pose->angle_error = tp_yaml_float_or(tp_yaml_get(node, "angle_error"), 0, 0.1F, NAN);
  if (isnan(pose->position_error) != isnan(pose->angle_error))
    tp_yaml_reject(node, "give both `position_error` and `angle_error`, or neither");
}

int tp_rig_read_depth(tp_yaml_node list, const char *file, tp_rig_depth_camera *cameras) {
  const int count = tp_yaml_count(list, 0, TP_MAX_DEPTH_CAMERAS);
  for (int i = 0; i < count; i++) {
    const tp_yaml_node node = tp_yaml_item(list, i), range = tp_yaml_get(node, "range");
    tp_rig_depth_camera *camera = &cameras[i];
    read_source(node, file, camera);
    read_pose(node, &camera->pose);
    camera->mount = tp_yaml_choice(tp_yaml_get(node, "mount"), TP_MOUNTS);
    camera->near = tp_yaml_float_or(tp_yaml_get(node, "near"), 0.005F, 2, kUsualNear);
    camera->range = tp_yaml_float_or(
        range, 0, 5, camera->mount == TP_MOUNT_BASE ? 0 : camera->near + kUsualDepthOfField);
    if (camera->range <= camera->near && (camera->range > 0 || camera->mount != TP_MOUNT_BASE))
      tp_yaml_reject(range, "must be beyond `near`, which is %g m", camera->near);
    camera->noise = tp_yaml_float_or(tp_yaml_get(node, "noise"), 0, 0.05F, kUsualNoise);
    camera->stale_after = tp_yaml_float_or(tp_yaml_get(node, "stale_after"), 0.06F, 2, 0.3F);
  }
  return count;
}
