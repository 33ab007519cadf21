#include "core/records/link_meshes.h"

#include <stdlib.h>
#include <string.h>

#include "core/io/yaml.h"
#include "core/math/rotation.h"
#include "core/robot/description.h"
#include "core/robot/import/geom_mesh.h"
#include "core/robot/import/source_model.h"

static const float kFinestCell = 0.0005F, kCoarsestCell = 1;  // m

typedef struct {
  tp_model_bodies bodies;  // of the robot, in the model's order
  tp_link_meshes *meshes;
} collection;

// What is fixed to the world and is no mesh is furniture, which is drawn as that.
static tp_status collect(tp_source_model *source, void *self, tp_error *error) {
  const collection *all = self;
  const mjModel *model = source->model;
  if (model->nmesh == 0 || model->nbody != all->bodies.count) return TP_OK;
  mj_kinematics(model, source->data);
  for (int geom = 0; geom < model->ngeom; geom++) {
    const int number = model->geom_bodyid[geom];
    const tp_model_body *body = &all->bodies.bodies[number];
    if (!tp_geom_counts(model, geom) || (body->link == 0 && model->geom_type[geom] != mjGEOM_MESH))
      continue;
    const tp_frame placed = tp_body_frame(source, number), back = tp_frame_inverse(&body->frame);
    const tp_frame link = tp_compose(&placed, &back);
    TP_TRY(
        tp_append_geom(model, source->data, geom, &link, &all->meshes->links[body->link], error));
  }
  return TP_OK;
}

// `path` stays empty if the robot file has no use for its model's shapes.
static tp_status find_model(const char *name_or_path, const tp_robot *robot, char *path,
                            tp_error *error) {
  tp_description file;
  TP_TRY(tp_description_read(name_or_path, &file, error));
  tp_yaml yaml;
  const tp_yaml_node root = tp_yaml_parse(&yaml, file.text, file.path, error);
  if (strcmp(file.text, robot->description) == 0 &&
      tp_yaml_bool_or(tp_yaml_get(root, "link_shapes"), true))
    tp_yaml_path(tp_yaml_get(root, "rigid_model"), file.names_model, path);
  const tp_status status = tp_yaml_close(&yaml);
  free(file.text);
  return status;
}

typedef struct {
  tp_vec3 cell, corner;
  bool used;
} first_corner;

// The first corner that fell in the same cell. `firsts` is a hash table that never fills.
static tp_vec3 stand_in(tp_vec3 corner, float size, first_corner *firsts, size_t count) {
  const tp_vec3 cell =
      tp_vec(floorf(corner.x / size), floorf(corner.y / size), floorf(corner.z / size));
  size_t slot = ((size_t)lrintf(cell.x) * 73856093 ^ (size_t)lrintf(cell.y) * 19349663 ^
                 (size_t)lrintf(cell.z) * 83492791) %
                count;
  while (firsts[slot].used && tp_distance(firsts[slot].cell, cell) > 0) slot = (slot + 1) % count;
  if (!firsts[slot].used) firsts[slot] = (first_corner){cell, corner, true};
  return firsts[slot].corner;
}

// Merges the corners in each cell of a grid, and drops the triangles that collapse. The grid's own
// points would lie off the surface, and make a smooth link look stepped.
static void coarsen(tp_mesh *mesh, float cell) {
  const size_t slots = 4 * (size_t)mesh->count + 1;
  first_corner *firsts = calloc(slots, sizeof *firsts);
  int kept = 0;
  for (int i = 0; firsts && i < mesh->count; i++) {
    tp_vec3 *corners = mesh->triangles[i].corners;
    for (int k = 0; k < 3; k++) corners[k] = stand_in(corners[k], cell, firsts, slots);
    bool collapsed = false;
    for (int k = 0; k < 3; k++) collapsed |= tp_distance(corners[k], corners[(k + 1) % 3]) == 0;
    if (!collapsed) mesh->triangles[kept++] = mesh->triangles[i];
  }
  mesh->count = kept;
  free(firsts);
}

static tp_status load(const char *name_or_path, const tp_robot *robot, collection *all,
                      tp_error *error) {
  char path[TP_PATH_SIZE] = "";
  TP_TRY(find_model(name_or_path, robot, path, error));
  if (!*path) return TP_OK;
  tp_robot *parsed = calloc(1, sizeof *parsed);
  if (!parsed) return TP_NO_MEMORY(error);
  const tp_status status = tp_rigid_model_parse(robot->rigid_model, parsed, &all->bodies, error);
  free(parsed);
  TP_TRY(status);
  tp_model_source source = {path, .shapes = TP_VISUAL_SHAPES};
  if (tp_with_source_model(source, collect, all, error) == TP_OK &&
      tp_link_triangle_count(all->meshes) > 0)
    return TP_OK;
  // Planning needs no visual mesh, so users often lack those files.
  tp_link_meshes_free(all->meshes);
  source.shapes = TP_ANY_SHAPES;
  return tp_with_source_model(source, collect, all, error);
}

void tp_link_meshes_load(const char *name_or_path, const tp_robot *robot, tp_link_meshes *meshes) {
  if (load(name_or_path, robot, &(collection){.meshes = meshes}, &(tp_error){0}) != TP_OK)
    tp_link_meshes_free(meshes);
  float cell = kFinestCell;
  while (tp_link_triangle_count(meshes) > TP_MAX_LINK_TRIANGLES && cell < kCoarsestCell) {
    for (int link = 0; link <= TP_MAX_JOINTS; link++) coarsen(&meshes->links[link], cell);
    cell *= 2;
  }
}

int tp_link_triangle_count(const tp_link_meshes *meshes) {
  int count = 0;
  for (int link = 0; link <= TP_MAX_JOINTS; link++) count += meshes->links[link].count;
  return count;
}

void tp_link_meshes_free(tp_link_meshes *meshes) {
  for (int link = 0; link <= TP_MAX_JOINTS; link++) tp_mesh_free(&meshes->links[link]);
}
