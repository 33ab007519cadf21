#include "core/mesh.h"

#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/files.h"

// Linking Assimp would slow the start of every command.
// clang-format off
#define ASSIMP_CALLS(X) \
  X(CreatePropertyStore) X(SetImportPropertyInteger) X(ReleasePropertyStore) \
  X(ImportFileExWithProperties) X(GetErrorString) X(ReleaseImport)
// clang-format on

typedef struct {
#define DECLARE(name) __typeof__(ai##name) *name;  // NOLINT(bugprone-macro-parentheses)
  ASSIMP_CALLS(DECLARE)
} assimp;

static tp_status load_assimp(assimp *calls, tp_error *error) {
  void *library = dlopen(TP_ASSIMP_LIBRARY, RTLD_NOW);
  bool found = library != NULL;
#define FIND(name) found = found && (*(void **)&calls->name = dlsym(library, "ai" #name));
  ASSIMP_CALLS(FIND)
  if (found) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "no_mesh_reader", "meshes need the library Assimp: %s",
                 dlerror());
}

static tp_status append_part(const struct aiMesh *part, tp_mesh *mesh, tp_error *error) {
  if (part->mNumFaces > (unsigned)(TP_MAX_TRIANGLES - mesh->count)) {
    return TP_REJECT(error, "that makes over %d triangles; simplify it", TP_MAX_TRIANGLES);
  }
  tp_triangle *grown =
      realloc(mesh->triangles, (mesh->count + part->mNumFaces + 1) * sizeof *grown);
  if (!grown) return TP_NO_MEMORY(error);
  mesh->triangles = grown;
  for (const struct aiFace *face = part->mFaces; face < part->mFaces + part->mNumFaces; face++) {
    if (face->mNumIndices != 3) continue;
    for (int k = 0; k < 3; k++) {
      const struct aiVector3D corner = part->mVertices[face->mIndices[k]];
      if (!isfinite(corner.x + corner.y + corner.z))
        return TP_REJECT(error, "a corner is not finite");
      grown[mesh->count].corners[k] = tp_vec(corner.x, corner.y, corner.z);
    }
    mesh->count++;
  }
  return TP_OK;
}

tp_status tp_mesh_append_file(const char *path, tp_mesh *mesh, tp_error *error) {
  if (access(path, R_OK) != 0) return tp_file_failure(path, "read", errno, error);
  assimp ai = {0};
  TP_TRY(load_assimp(&ai, error));
  struct aiPropertyStore *options = ai.CreatePropertyStore();
  ai.SetImportPropertyInteger(options, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
  const struct aiScene *scene = ai.ImportFileExWithProperties(
      path,
      aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices,
      NULL, options);
  ai.ReleasePropertyStore(options);
  if (!scene)
    return TP_REJECT(error, "%s: cannot be read as a mesh: %s", path, ai.GetErrorString());
  const int before = mesh->count;
  tp_status status = TP_OK;
  for (unsigned i = 0; i < scene->mNumMeshes && status == TP_OK; i++) {
    status = append_part(scene->mMeshes[i], mesh, error);
  }
  ai.ReleaseImport(scene);
  if (status == TP_OK && mesh->count == before) status = TP_REJECT(error, "it holds no triangle");
  if (status != TP_OK) tp_error_prefix(error, "%s", path);
  return status;
}

void tp_mesh_free(tp_mesh *mesh) {
  free(mesh->triangles);
  *mesh = (tp_mesh){0};
}
