// The shapes that a robot's own model gives its links, to be drawn: the visual ones if it has them.
#ifndef CORE_RECORDS_LINK_MESHES_H_
#define CORE_RECORDS_LINK_MESHES_H_

#include "core/robot/robot.h"
#include "core/sensor/mesh.h"

enum { TP_MAX_LINK_TRIANGLES = 60000 };  // in all

// Starts zeroed. Each is in its link's frame.
typedef struct {
  tp_mesh links[TP_MAX_JOINTS + 1];
} tp_link_meshes;

// `robot` was loaded from `name_or_path`. They stay empty if its model has no mesh, or can no
// longer be read. Finer ones than the limit are coarsened.
void tp_link_meshes_load(const char *name_or_path, const tp_robot *robot, tp_link_meshes *meshes);
int tp_link_triangle_count(const tp_link_meshes *meshes);
void tp_link_meshes_free(tp_link_meshes *meshes);

#endif
