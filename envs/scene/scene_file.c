// Reading scenes from YAML.
#include <string.h>

#include "core/io/yaml.h"
#include "core/util/files.h"
#include "envs/scene/scene.h"

enum { MAX_MESHES = 64 };

#define FARTHEST 10.0F    // m
#define SMALLEST 0.0005F  // m: a size, and the wall left round a hole
#define HALF_TURN 3.1416F

static float read_length(tp_yaml_node node, float low, float high) {
  const float value = tp_yaml_float(node, -INFINITY, INFINITY);
  if (value < low || value > high) {
    const bool millimetres = value / 1000 >= low && value / 1000 <= high;
    tp_yaml_reject(node, "%g is not between %g and %g%s", value, low, high,
                   millimetres ? "; lengths are in metres, not millimetres" : "");
  }
  return value;
}

static float read_length_or(tp_yaml_node node, float low, float high, float fallback) {
  return tp_yaml_present(node) ? read_length(node, low, high) : fallback;
}

static tp_vec3 read_lengths(tp_yaml_node node, float low) {
  tp_yaml_count(node, 3, 3);
  tp_vec3 lengths;
  lengths.x = read_length(tp_yaml_item(node, 0), low, FARTHEST);
  lengths.y = read_length(tp_yaml_item(node, 1), low, FARTHEST);
  lengths.z = read_length(tp_yaml_item(node, 2), low, FARTHEST);
  return lengths;
}

static float read_angle(tp_yaml_node node, float largest) {
  const float angle = tp_yaml_float_or(node, -INFINITY, INFINITY, 0);
  if (fabsf(angle) > largest)
    tp_yaml_reject(node, "%g is over %g; angles are in radians", angle, largest);
  return angle;
}

static tp_vec3 read_angles(tp_yaml_node node) {
  float angles[3] = {0};
  const int count = tp_yaml_present(node) ? tp_yaml_count(node, 3, 3) : 0;
  for (int i = 0; i < count; i++) angles[i] = read_angle(tp_yaml_item(node, i), 2 * HALF_TURN);
  return tp_vec(angles[0], angles[1], angles[2]);
}

static tp_hole read_hole(tp_yaml_node node, const tp_wall *wall) {
  tp_yaml_keys(node, "y z diameter width height");
  const tp_yaml_node diameter = tp_yaml_get(node, "diameter");
  const tp_yaml_node width = tp_yaml_get(node, "width");
  const tp_yaml_node height = tp_yaml_get(node, "height");
  tp_hole hole = {0};
  hole.y = read_length(tp_yaml_get(node, "y"), -wall->width / 2, wall->width / 2);
  hole.z = read_length(tp_yaml_get(node, "z"), 0, wall->height);
  if (tp_yaml_present(diameter) == (tp_yaml_present(width) || tp_yaml_present(height))) {
    tp_yaml_reject(node, "a hole has either a diameter, or a width and a height");
  } else if (tp_yaml_present(diameter)) {
    hole.diameter = read_length(diameter, SMALLEST, wall->height);
  } else {
    hole.width = read_length(width, SMALLEST, wall->width);
    hole.height = read_length(height, SMALLEST, wall->height);
  }
  const tp_vec3 half = tp_hole_half_size(&hole);
  if (fabsf(hole.y) + half.y > wall->width / 2 - SMALLEST ||
      fabsf(hole.z - wall->height / 2) + half.z > wall->height / 2 - SMALLEST) {
    tp_yaml_reject(node,
                   "the hole reaches the edge of the wall, which spans |y| < %g and z 0 to %g",
                   wall->width / 2, wall->height);
  }
  return hole;
}

// Each hole is a rectangle, perhaps of no size, grown by a radius, perhaps of none.
static float hole_gap(const tp_hole *a, const tp_hole *b) {
  const tp_hole both = {
      .y = a->y, .z = a->z, .width = a->width + b->width, .height = a->height + b->height};
  return tp_hole_distance(&both, b->y, b->z) - (a->diameter + b->diameter) / 2;
}

static void read_wall(tp_yaml_node node, tp_wall *wall) {
  tp_yaml_keys(node, "distance offset elevation yaw lean thickness width height holes");
  wall->distance = read_length(tp_yaml_get(node, "distance"), -FARTHEST, FARTHEST);
  wall->offset = read_length_or(tp_yaml_get(node, "offset"), -FARTHEST, FARTHEST, 0);
  wall->elevation = read_length_or(tp_yaml_get(node, "elevation"), -FARTHEST, FARTHEST, 0);
  wall->yaw = read_angle(tp_yaml_get(node, "yaw"), HALF_TURN);
  wall->lean = read_angle(tp_yaml_get(node, "lean"), HALF_TURN / 2);
  wall->width = read_length_or(tp_yaml_get(node, "width"), SMALLEST, FARTHEST, TP_DEFAULT_WIDTH);
  wall->height = read_length_or(tp_yaml_get(node, "height"), SMALLEST, FARTHEST, TP_DEFAULT_HEIGHT);
  wall->thickness =
      read_length_or(tp_yaml_get(node, "thickness"), SMALLEST, 0.9F, TP_DEFAULT_THICKNESS);
  const tp_yaml_node holes = tp_yaml_get(node, "holes");
  wall->hole_count = tp_yaml_count(holes, 0, TP_MAX_HOLES);
  for (int h = 0; h < wall->hole_count; h++) {
    wall->holes[h] = read_hole(tp_yaml_item(holes, h), wall);
    for (int other = 0; other < h; other++) {
      if (hole_gap(&wall->holes[h], &wall->holes[other]) < SMALLEST) {
        tp_yaml_reject(tp_yaml_item(holes, h), "hole %d overlaps or touches hole %d", h + 1,
                       other + 1);
      }
    }
  }
}

static void read_post(tp_yaml_node node, tp_post *post) {
  tp_yaml_keys(node, "x y radius");
  post->x = read_length(tp_yaml_get(node, "x"), -FARTHEST, FARTHEST);
  post->y = read_length(tp_yaml_get(node, "y"), -FARTHEST, FARTHEST);
  post->radius = read_length(tp_yaml_get(node, "radius"), SMALLEST, 0.9F);
}

static void read_solids(tp_yaml_node list, bool round, tp_scene *scene) {
  const int count = tp_yaml_count(list, 0, TP_MAX_SOLIDS - scene->solid_count);
  for (int i = 0; i < count; i++) {
    const tp_yaml_node node = tp_yaml_item(list, i);
    tp_yaml_keys(node, round ? "at rpy radius length glass" : "at rpy size glass");
    tp_vec3 size;
    if (round) {
      size.x = size.y = 2 * read_length(tp_yaml_get(node, "radius"), SMALLEST, 0.9F);
      size.z = read_length(tp_yaml_get(node, "length"), SMALLEST, FARTHEST);
    } else {
      size = read_lengths(tp_yaml_get(node, "size"), SMALLEST);
    }
    const tp_vec3 centre = read_lengths(tp_yaml_get(node, "at"), -FARTHEST);
    tp_solid solid = tp_solid_at(centre, read_angles(tp_yaml_get(node, "rpy")), size, round);
    solid.glass = tp_yaml_bool_or(tp_yaml_get(node, "glass"), false);
    tp_scene_add_solid(scene, solid);
  }
}

// Its file is sought from the scene file's folder.
static tp_status read_mesh(tp_yaml_node node, tp_mesh *mesh, tp_error *error) {
  tp_yaml_keys(node, "file at rpy scale");
  const tp_yaml_node at = tp_yaml_get(node, "at");
  const tp_vec3 origin = tp_yaml_present(at) ? read_lengths(at, -FARTHEST) : tp_vec(0, 0, 0);
  const tp_frame frame = tp_frame_at(origin, read_angles(tp_yaml_get(node, "rpy")));
  const float scale = tp_yaml_float_or(tp_yaml_get(node, "scale"), 1e-6F, 1e3F, 1);
  const char *name = tp_yaml_text(tp_yaml_get(node, "file"));
  TP_TRY(node.yaml->status);
  char path[TP_PATH_SIZE];
  const int first = mesh->count;
  TP_TRY(tp_path_beside(node.yaml->name, name, path, error));
  TP_TRY(tp_mesh_append_file(path, mesh, error));
  tp_vec3 *corners = (tp_vec3 *)&mesh->triangles[first];
  const int count = 3 * (mesh->count - first);
  for (int i = 0; i < count; i++) corners[i] = tp_transform(&frame, tp_scale(corners[i], scale));
  const tp_box box = tp_box_around(corners, count);
  const float extent = tp_max(tp_box_longest(box), sqrtf(tp_box_gap(box, tp_vec(0, 0, 0))));
  if (extent > FARTHEST) {
    tp_yaml_reject(node,
                   "%s is %g m across or away; if it is in millimetres, give it `scale: 0.001`",
                   name, extent);
  }
  return node.yaml->status;
}

static tp_status read_meshes(tp_yaml_node list, tp_mesh_bvh *meshes, tp_error *error) {
  const int count = tp_yaml_count(list, 0, MAX_MESHES);
  for (int i = 0; i < count; i++) TP_TRY(read_mesh(tp_yaml_item(list, i), &meshes->mesh, error));
  TP_TRY(list.yaml->status);
  return tp_mesh_bvh_build(meshes, error);
}

static void read_coordinates(tp_yaml_node list, const tp_arm *arm, int first, int count,
                             float *config) {
  tp_yaml_count(list, count, count);
  for (int i = first; i < first + count; i++) {
    const tp_yaml_node item = tp_yaml_item(list, i - first);
    config[i] = tp_yaml_float(item, -INFINITY, INFINITY);
    if (config[i] < arm->lower[i] || config[i] > arm->upper[i]) {
      tp_yaml_reject(item, "value %d, %g, is past the robot's limits of %g to %g", i - first + 1,
                     config[i], arm->lower[i], arm->upper[i]);
    }
  }
}

static void read_start(tp_yaml_node node, const tp_arm *arm, float *start) {
  memcpy(start, arm->home, sizeof arm->home);
  if (!tp_yaml_present(node)) return;
  tp_yaml_keys(node, "joints soft");
  const tp_yaml_node joints = tp_yaml_get(node, "joints");
  if (tp_yaml_present(joints)) read_coordinates(joints, arm, 0, arm->joint_count, start);
  const tp_yaml_node soft = tp_yaml_get(node, "soft");
  if (!tp_yaml_present(soft)) return;
  tp_yaml_count(soft, arm->segment_count, arm->segment_count);
  for (int s = 0; s < arm->segment_count; s++) {
    const int first = arm->joint_count + 3 * s;
    read_coordinates(tp_yaml_item(soft, s), arm, first, 3, start);
    const float curvature = hypotf(start[first], start[first + 1]);
    if (curvature > arm->segments[s].max_curvature) {
      tp_yaml_reject(tp_yaml_item(soft, s), "the curvature %g is past the robot's limit of %g",
                     curvature, arm->segments[s].max_curvature);
    }
  }
}

static tp_box read_region(tp_yaml_node node) {
  if (!tp_yaml_present(node)) return (tp_box){0};
  tp_yaml_keys(node, "min max");
  tp_box box;
  box.low = read_lengths(tp_yaml_get(node, "min"), -FARTHEST);
  box.high = read_lengths(tp_yaml_get(node, "max"), -FARTHEST);
  const tp_vec3 size = tp_box_size(box);
  if (tp_min(size.x, tp_min(size.y, size.z)) < SMALLEST)
    tp_yaml_reject(node, "`max` must be above `min` in x, y and z");
  return box;
}

static tp_status read_scene(tp_yaml_node root, const tp_arm *arm, tp_scene *scene) {
  *scene = (tp_scene){0};
  tp_yaml_keys(
      root,
      "walls posts boxes cylinders meshes floor goal direction start scan_x scan_scale scan_yaw "
      "scan_sees_room scan_high_resolution long_episode region");
  const tp_yaml_node walls = tp_yaml_get(root, "walls");
  scene->wall_count = tp_yaml_count(walls, 0, TP_MAX_WALLS);
  for (int w = 0; w < scene->wall_count; w++) read_wall(tp_yaml_item(walls, w), &scene->walls[w]);
  const tp_yaml_node posts = tp_yaml_get(root, "posts");
  scene->post_count = tp_yaml_count(posts, 0, TP_MAX_POSTS);
  for (int p = 0; p < scene->post_count; p++) read_post(tp_yaml_item(posts, p), &scene->posts[p]);
  read_solids(tp_yaml_get(root, "boxes"), false, scene);
  read_solids(tp_yaml_get(root, "cylinders"), true, scene);
  const tp_yaml_node meshes = tp_yaml_get(root, "meshes");
  if (!tp_yaml_present(walls) && !tp_yaml_present(meshes) && tp_scene_solid_count(scene) == 0) {
    tp_yaml_reject(walls, "is missing; write `walls: []` for an empty scene");
  }
  scene->goal = read_lengths(tp_yaml_get(root, "goal"), -FARTHEST);
  const tp_yaml_node direction = tp_yaml_get(root, "direction");
  if (tp_yaml_present(direction)) {
    scene->direction = read_lengths(direction, -FARTHEST);
    if (tp_norm(scene->direction) < SMALLEST) tp_yaml_reject(direction, "points nowhere");
  }
  read_start(tp_yaml_get(root, "start"), arm, scene->start);
  scene->scan.x =
      read_length_or(tp_yaml_get(root, "scan_x"), -FARTHEST, FARTHEST, TP_DEFAULT_SCAN.x);
  scene->scan.scale = tp_yaml_float_or(tp_yaml_get(root, "scan_scale"), 0.01F, 10, 1);
  scene->scan.yaw = read_angle(tp_yaml_get(root, "scan_yaw"), HALF_TURN);
  scene->scan.sees_room = tp_yaml_bool_or(tp_yaml_get(root, "scan_sees_room"), true);
  scene->scan.high_resolution = tp_yaml_bool_or(tp_yaml_get(root, "scan_high_resolution"), false);
  scene->long_episode = tp_yaml_bool_or(tp_yaml_get(root, "long_episode"), true);
  scene->floor = read_length_or(tp_yaml_get(root, "floor"), -FARTHEST, 0, 0);
  scene->region = read_region(tp_yaml_get(root, "region"));
  const tp_status status = read_meshes(meshes, &scene->meshes, root.yaml->error);
  tp_yaml_close(root.yaml);
  if (status != TP_OK) tp_scene_free(scene);
  return status;
}

tp_status tp_scene_read(const char *path, const tp_arm *arm, tp_scene *scene, tp_error *error) {
  tp_yaml yaml;
  return read_scene(tp_yaml_open(&yaml, path, error), arm, scene);
}

tp_status tp_scene_parse(const char *text, const tp_arm *arm, tp_scene *scene, tp_error *error) {
  tp_yaml yaml;
  return read_scene(tp_yaml_parse(&yaml, text, "scene", error), arm, scene);
}
