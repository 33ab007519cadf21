#include "cable/rig/rig_file.h"

#include <string.h>

#include "cable/rig/limb.h"
#include "core/io/yaml.h"
#include "core/sensor/scan_manifest.h"

static const tp_data_kind kRigs = {"G1 rig", "configs/g1/rigs", ".yaml"};
static const float kFarthest = 10;  // m; a larger number was meant in millimetres
static const float kTableDepth = 1, kUsualMargin = 0.001F;  // m

static tp_vec3 read_place(tp_yaml_node node, int count) {
  float values[3] = {0};
  const int given = tp_yaml_count(node, count, count);
  for (int i = 0; i < given; i++)
    values[i] = tp_yaml_float(tp_yaml_item(node, i), -kFarthest, kFarthest);
  return tp_vec(values[0], values[1], values[2]);
}

static tp_box read_box(tp_yaml_node node, int count) {
  tp_yaml_keys(node, "from to");
  const tp_vec3 from = read_place(tp_yaml_get(node, "from"), count);
  return tp_box_around((tp_vec3[]){from, read_place(tp_yaml_get(node, "to"), count)}, 2);
}

// The table is taken to be solid down to the floor.
static void read_places(tp_yaml_node root, tp_g1_rig *rig) {
  const tp_yaml_node board = tp_yaml_get(root, "board"), table = tp_yaml_get(root, "table");
  tp_yaml_keys(board, "at yaw");
  const tp_vec3 at = read_place(tp_yaml_get(board, "at"), 3);
  rig->board = tp_frame_at(
      at, tp_vec(0, 0, tp_yaml_float(tp_yaml_get(board, "yaw"), -2 * TP_PI, 2 * TP_PI)));
  rig->table = read_box(table, 2);
  rig->table.high.z = at.z;
  rig->table.low.z = at.z - kTableDepth;
  if (!(at.x > rig->table.low.x && at.x < rig->table.high.x && at.y > rig->table.low.y &&
        at.y < rig->table.high.y))
    tp_yaml_reject(table, "does not lie under the board");
  const tp_yaml_node boxes = tp_yaml_get(root, "keep_out");
  rig->keep_out.count = tp_yaml_count(boxes, 0, TP_MAX_BOXES);
  for (int i = 0; i < rig->keep_out.count; i++)
    rig->keep_out.boxes[i] = read_box(tp_yaml_item(boxes, i), 3);
}

// An emulated camera needs only a pose.
static tp_status read_camera(tp_yaml_node node, const char *file, tp_g1_rig *rig, tp_error *error) {
  tp_g1_camera *camera = &rig->camera;
  const tp_yaml_node command = tp_yaml_get(node, "command"), info = tp_yaml_get(node, "info");
  const tp_yaml_node rectified = tp_yaml_get(node, "rectified");
  const bool is_real = !tp_g1_rig_is_emulated(rig);
  char path[TP_PATH_SIZE];
  float pose[7];
  tp_yaml_keys(node, "pose info rectified command");
  tp_yaml_floats(tp_yaml_get(node, "pose"), 7, pose);
  if (is_real) tp_yaml_path(command, file, path);
  TP_TRY(node.yaml->status);
  if (is_real) TP_TRY(tp_path_absolute(path, camera->command, error));
  camera->has_lens = is_real || tp_yaml_present(info);
  if (camera->has_lens) tp_yaml_path(info, file, path);
  tp_rectification state = TP_MAYBE_RECTIFIED;
  if (tp_yaml_present(rectified))
    state = tp_yaml_bool_or(rectified, false) ? TP_RECTIFIED : TP_UNRECTIFIED;
  TP_TRY(node.yaml->status);
  if (tp_pose_parse(pose, &camera->pose, error) != TP_OK)
    return tp_error_prefix(error, "%s: the camera's pose", file), TP_BAD_INPUT;
  if (!(camera->pose.origin.z > 0 && camera->pose.z.z < 0 &&
        tp_norm(camera->pose.origin) < kFarthest))
    return TP_REJECT(error,
                     "%s: the camera does not look down on the board; its pose is in the board's "
                     "frame, in metres",
                     file);
  return camera->has_lens ? tp_camera_read_as(path, state, &camera->lens, error) : TP_OK;
}

static void read_link(tp_yaml_node root, tp_g1_rig *rig) {
  const tp_yaml_node interface = tp_yaml_get(root, "interface");
  rig->domain = tp_yaml_int_or(tp_yaml_get(root, "domain"), 0, 232, 0);
  if (tp_yaml_bool_or(tp_yaml_get(root, "emulated"), false)) return;
  snprintf(rig->interface, sizeof rig->interface, "%s", tp_yaml_text(interface));
  if (!rig->interface[0]) tp_yaml_reject(interface, "is empty");
}

tp_status tp_g1_rig_read(const char *name_or_path, tp_g1_rig *rig, tp_error *error) {
  char path[TP_PATH_SIZE];
  memset(rig, 0, sizeof *rig);
  TP_TRY(tp_data_find(kRigs, name_or_path, path, error));
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_open(&yaml, path, error);
  tp_yaml_keys(
      root, "robot emulated interface domain board table keep_out closed_hand speed margin camera");
  tp_yaml_path(tp_yaml_get(root, "robot"), path, rig->robot);
  read_link(root, rig);
  read_places(root, rig);
  tp_yaml_floats(tp_yaml_get(root, "closed_hand"), TP_G1_JOINTS, rig->closed_hand);
  rig->speed = tp_yaml_float_or(tp_yaml_get(root, "speed"), 0.05F, 1, TP_G1_SPEED);
  rig->margin = tp_yaml_float_or(tp_yaml_get(root, "margin"), 0.0005F, 0.01F, kUsualMargin);
  const tp_status status = read_camera(tp_yaml_get(root, "camera"), path, rig, error);
  TP_TRY(tp_yaml_close(&yaml));
  return status;
}
