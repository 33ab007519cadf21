#include "core/robot/import/model_meshes.h"

#include <stdlib.h>
#include <string.h>

#include "core/robot/import/ros_package.h"
#include "core/sensor/mesh.h"

// A mesh with no name goes by its file's, less the folder and the extension.
static void name_mesh(mjsElement *mesh) {
  if (*mjs_getString(mjs_getName(mesh))) return;
  const char *file = mjs_getString(mjs_asMesh(mesh)->file);
  char name[TP_PATH_SIZE];
  snprintf(name, sizeof name, "%s", strrchr(file, '/') ? strrchr(file, '/') + 1 : file);
  if (strrchr(name, '.')) *strrchr(name, '.') = '\0';
  mjs_setString(mjs_getName(mesh), name);
}

// The world's parent is not NULL, and must not be asked for.
static bool is_moved(const mjSpec *spec, const mjsBody *body) {
  for (; body != mjs_findBody(spec, "world"); body = mjs_getParent(body->element)) {
    if (mjs_firstChild(body, mjOBJ_JOINT, 0)) return true;
  }
  return false;
}

// Returns whether a shape uses the mesh, and sets whether one needs its volume.
static bool is_in_use(const mjSpec *spec, mjsElement *mesh, bool *needs_volume) {
  bool used = false;
  for (mjsElement *element = mjs_firstElement(spec, mjOBJ_GEOM); element;
       element = mjs_nextElement(spec, element)) {
    const mjsGeom *geom = mjs_asGeom(element);
    if (strcmp(mjs_getString(mjs_getName(mesh)), mjs_getString(geom->meshname)) != 0) continue;
    const mjsBody *body = mjs_getParent(element);
    const bool weighs =
        !body->explicitinertial || spec->compiler.inertiafromgeom == mjINERTIAFROMGEOM_TRUE;
    *needs_volume |= geom->type != mjGEOM_MESH || (weighs && is_moved(spec, body));
    used = true;
  }
  return used;
}

static bool collides(mjsElement *geom) {
  return mjs_asGeom(geom)->contype || mjs_asGeom(geom)->conaffinity;
}

// What is drawn on the world or on a mocap body alone is a marker, and no solid.
static void mark_shapes(const mjSpec *spec, const mjsBody *body, tp_shape_choice choice) {
  mjsElement *const first = mjs_firstChild(body, mjOBJ_GEOM, 0);
  bool has_collisions = false, has_visual_mesh = false;
  for (mjsElement *geom = first; geom; geom = mjs_nextChild(body, geom, 0)) {
    has_collisions |= collides(geom);
    has_visual_mesh |= !collides(geom) && mjs_asGeom(geom)->type == mjGEOM_MESH;
  }
  const bool takes_visuals = choice >= TP_ANY_SHAPES && !body->mocap &&
                             body != mjs_findBody(spec, "world") &&
                             (!has_collisions || (choice == TP_VISUAL_SHAPES && has_visual_mesh));
  for (mjsElement *geom = first; geom; geom = mjs_nextChild(body, geom, 0)) {
    mjs_asGeom(geom)->priority = choice != TP_NO_SHAPES && collides(geom) != takes_visuals;
    mjs_asGeom(geom)->contype = mjs_asGeom(geom)->conaffinity = 0;
  }
}

static void drop_unused_geoms(mjSpec *spec) {
  mjsElement *next = NULL;
  for (mjsElement *element = mjs_firstElement(spec, mjOBJ_GEOM); element; element = next) {
    next = mjs_nextElement(spec, element);
    const mjsGeom *geom = mjs_asGeom(element);
    const mjsBody *body = mjs_getParent(element);
    const bool gives_inertia = mjs_firstChild(body, mjOBJ_JOINT, 0) && !body->explicitinertial;
    if (*mjs_getString(geom->meshname) && !gives_inertia && !geom->priority)
      mjs_delete(spec, element);
  }
}

// "PACKAGE/REST" of a name such as "package://PACKAGE/REST", or NULL if it is a path.
static const char *in_package(const char *name) {
  const char *scheme = strstr(name, "://");
  return scheme && strncmp(name, "file:", strlen("file:")) != 0 ? scheme + strlen("://") : NULL;
}

static bool names_one_package(const mjSpec *spec) {
  const char *first = NULL;
  for (mjsElement *mesh = mjs_firstElement(spec, mjOBJ_MESH); mesh;
       mesh = mjs_nextElement(spec, mesh)) {
    const char *name = in_package(mjs_getString(mjs_asMesh(mesh)->file));
    if (!first) first = name;
    if (name && strncmp(name, first, strcspn(first, "/") + 1) != 0) return false;
  }
  return true;
}

typedef struct {
  const mjSpec *spec;
  const char *path;
  bool one_package;
} model_file;

static tp_status find_file(const model_file *model, const char *name, char *path, tp_error *error) {
  const char *file = name;
  if (model->spec->strippath && strrchr(file, '/')) file = strrchr(file, '/') + 1;
  if (in_package(file)) {
    TP_TRY(tp_find_in_package(model->path, in_package(file), model->one_package, path, error));
    if (*path) return TP_OK;
  } else {
    if (strstr(file, "://")) file = strstr(file, "://") + strlen("://");
    const char *folder = *file == '/' ? "" : mjs_getString(model->spec->compiler.meshdir);
    char relative[TP_PATH_SIZE];
    TP_TRY(tp_path_format(relative, error, "%s%s%s", folder, *folder ? "/" : "", file));
    TP_TRY(tp_path_beside(model->path, relative, path, error));
    if (tp_file_exists(path)) return TP_OK;
    // URDF's own paths start at the model's folder. Unitree's also give MuJoCo a `meshdir`.
    TP_TRY(tp_path_beside(model->path, file, path, error));
    if (tp_file_exists(path)) return TP_OK;
  }
  return TP_REJECT(error,
                   "its mesh %s was not found. %s, or say `link_shapes: false` in the robot file "
                   "and cover the links with `centre_line`",
                   name,
                   in_package(file) ? "Add its package's folder to ROS_PACKAGE_PATH"
                                    : "Keep the model beside its meshes");
}

static tp_status supply(const model_file *model, mjsMesh *wanted, tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(find_file(model, mjs_getString(wanted->file), path, error));
  tp_mesh mesh = {0};
  tp_status status = tp_mesh_append_file(path, &mesh, error);
  int *numbers = status == TP_OK ? malloc(sizeof(int[3]) * mesh.count) : NULL;
  if (numbers) {
    for (int i = 0; i < 3 * mesh.count; i++) numbers[i] = i;
    mjs_setFloat(wanted->uservert, (const float *)mesh.triangles, 9 * mesh.count);
    mjs_setInt(wanted->userface, numbers, 3 * mesh.count);
    mjs_setString(wanted->file, "");
    mjs_setString(wanted->content_type, "");
  } else if (status == TP_OK) {
    status = TP_NO_MEMORY(error);
  }
  free(numbers);
  tp_mesh_free(&mesh);
  return status;
}

tp_status tp_supply_meshes(mjSpec *spec, const char *path, tp_shape_choice choice,
                           tp_error *error) {
  for (mjsElement *body = mjs_firstElement(spec, mjOBJ_BODY); body;
       body = mjs_nextElement(spec, body))
    mark_shapes(spec, mjs_asBody(body), choice);
  drop_unused_geoms(spec);
  const model_file model = {spec, path, names_one_package(spec)};
  mjsElement *next = NULL;
  for (mjsElement *element = mjs_firstElement(spec, mjOBJ_MESH); element; element = next) {
    next = mjs_nextElement(spec, element);
    mjsMesh *mesh = mjs_asMesh(element);
    name_mesh(element);
    bool needs_volume = false;
    if (!is_in_use(spec, element, &needs_volume)) {
      mjs_delete(spec, element);
      continue;
    }
    if (!needs_volume) mesh->inertia = mjMESH_INERTIA_SHELL;  // which takes a flat or open mesh
    if (*mjs_getString(mesh->file)) TP_TRY(supply(&model, mesh, error));
  }
  return TP_OK;
}
