#include "core/robot/rig_address.h"

#include <stdio.h>

void tp_rig_read_text(tp_yaml_node node, char *text, size_t size) {
  if (snprintf(text, size, "%s", tp_yaml_text(node)) >= (int)size)
    tp_yaml_reject(node, "is longer than %zu bytes", size - 1);
}

tp_vec3 tp_rig_read_vector(tp_yaml_node node) {
  float values[3] = {0};
  tp_yaml_floats(node, 3, values);
  return tp_vec(values[0], values[1], values[2]);
}

tp_address tp_rig_read_serial(tp_yaml_node node, int default_baud) {
  tp_address address = {.baud = tp_yaml_int_or(tp_yaml_get(node, "baud"), 9600, 1e6, default_baud)};
  tp_rig_read_text(tp_yaml_get(node, "device"), address.name, sizeof address.name);
  return address;
}

tp_address tp_rig_read_host(tp_yaml_node node, int default_port) {
  const tp_yaml_node port = tp_yaml_get(node, "port");
  tp_address address = {.port = default_port ? tp_yaml_int_or(port, 1, TP_LAST_PORT, default_port)
                                             : tp_yaml_int(port, 1, TP_LAST_PORT)};
  tp_rig_read_text(tp_yaml_get(node, "host"), address.name, sizeof address.name);
  return address;
}

tp_frame tp_rig_read_frame(tp_yaml_node node) {
  const tp_vec3 at = tp_rig_read_vector(tp_yaml_get(node, "at"));
  const tp_vec3 rpy = tp_rig_read_vector(tp_yaml_get(node, "rpy"));
  if (tp_norm(at) > 10) tp_yaml_reject(node, "lies over 10 m away; give `at` in metres");
  if (tp_max(fabsf(rpy.x), tp_max(fabsf(rpy.y), fabsf(rpy.z))) > 2 * TP_PI + 0.01F)
    tp_yaml_reject(node, "turns by more than 2 pi; give `rpy` in radians");
  return tp_frame_at(at, rpy);
}
