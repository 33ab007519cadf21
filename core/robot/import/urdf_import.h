// URDF, rewritten into the part of it that MuJoCo reads correctly. MuJoCo passes over speed limits
// and mimic joints, limits a continuous joint, and takes two meshes of one file name for the same.
#ifndef CORE_ROBOT_IMPORT_URDF_IMPORT_H_
#define CORE_ROBOT_IMPORT_URDF_IMPORT_H_

#include "core/robot/import/model_meshes.h"
#include "core/robot/rigid_model.h"

typedef struct {
  char name[TP_NAME_SIZE];
  char leader[TP_NAME_SIZE];  // the joint that it mimics, or empty
  double multiplier, offset;
  double max_speed;  // 0 where none is stated
  bool continuous;
} tp_urdf_joint;

typedef struct {
  char *text;  // NULL if the model is not URDF. Its meshes are named "0.stl", "1.stl" and so on
  char **mesh_files;  // what those stand for
  int mesh_count;
  tp_urdf_joint joints[TP_MAX_BODIES];  // all but the fixed ones
  int joint_count;
} tp_urdf;

// `model` is URDF or MJCF, and its comments are blanked. The chosen shapes are written as
// collision shapes. `urdf` is zeroed, and is freed whatever happens.
tp_status tp_urdf_rewrite(char *model, tp_shape_choice shapes, tp_urdf *urdf, tp_error *error);
void tp_urdf_free(tp_urdf *urdf);

#endif
