// Where a rig's devices are: their addresses and their frames, as a rig file gives them.
#ifndef CORE_ROBOT_RIG_ADDRESS_H_
#define CORE_ROBOT_RIG_ADDRESS_H_

#include "core/io/yaml.h"
#include "core/math/vec3.h"

enum { TP_ADDRESS_SIZE = 512, TP_LAST_PORT = 65535 };

// A serial port or a device file, or with a `port` an IP address.
typedef struct {
  char name[TP_ADDRESS_SIZE];
  int port, baud;
} tp_address;

void tp_rig_read_text(tp_yaml_node node, char *text, size_t size);
tp_vec3 tp_rig_read_vector(tp_yaml_node node);
// These read keys of a device's mapping. With no `default_port`, one is required.
tp_address tp_rig_read_serial(tp_yaml_node node, int default_baud);
tp_address tp_rig_read_host(tp_yaml_node node, int default_port);
tp_frame tp_rig_read_frame(tp_yaml_node node);

#endif
