// Which of a model's shapes count, and the mesh files that those name.
#ifndef CORE_ROBOT_IMPORT_MODEL_MESHES_H_
#define CORE_ROBOT_IMPORT_MODEL_MESHES_H_

#include "core/robot/mujoco_guard.h"

typedef enum {
  TP_NO_SHAPES,
  TP_COLLISION_SHAPES,
  TP_ANY_SHAPES,     // a body with no collision shape takes its visual ones
  TP_VISUAL_SHAPES,  // to be drawn: a body with no visual shape takes its collision ones
} tp_shape_choice;

// Marks the shapes that count, and gives the spec the triangles of each mesh that counts or gives a
// body its inertia. The rest are dropped, and need not exist. `path` is the model's file.
tp_status tp_supply_meshes(mjSpec *spec, const char *path, tp_shape_choice choice, tp_error *error);

// The mark is not the shape's collision bits, for which MuJoCo would build each mesh's convex hull.
static inline bool tp_geom_counts(const mjModel *model, int geom) {
  return model->geom_priority[geom] == 1;
}

#endif
