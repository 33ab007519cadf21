// Triangle meshes, as CAD programs and robot packages save them.
#ifndef CORE_MESH_H_
#define CORE_MESH_H_

#include "core/status.h"
#include "core/vec3.h"

enum { TP_MAX_TRIANGLES = 2000000 };

typedef struct {
  tp_vec3 corners[3];
} tp_triangle;

typedef struct {
  tp_triangle *triangles;  // owned
  int count;
} tp_mesh;

// Adds the triangles of an STL, OBJ, PLY, DAE or GLB file, in the file's own axes, to a mesh that
// is zeroed or holds others. The caller frees it either way.
tp_status tp_mesh_append_file(const char *path, tp_mesh *mesh, tp_error *error);
void tp_mesh_free(tp_mesh *mesh);

#endif
