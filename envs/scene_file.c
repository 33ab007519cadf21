// Scenes as YAML.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/yaml.h"
#include "envs/scene.h"

#define FARTHEST 10.0F       // m
#define SMALLEST 0.0005F     // m: a size, and the wall left round a hole
#define LARGEST_YAW 1.5708F  // a quarter turn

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

static tp_hole read_hole(tp_yaml_node node) {
  tp_yaml_keys(node, "y z diameter width height");
  const tp_yaml_node diameter = tp_yaml_get(node, "diameter");
  const tp_yaml_node width = tp_yaml_get(node, "width");
  const tp_yaml_node height = tp_yaml_get(node, "height");
  tp_hole hole = {0};
  hole.y = read_length(tp_yaml_get(node, "y"), -TP_WALL_HALF_WIDTH, TP_WALL_HALF_WIDTH);
  hole.z = read_length(tp_yaml_get(node, "z"), 0, TP_SCENE_HEIGHT);
  if (tp_yaml_present(diameter) == (tp_yaml_present(width) || tp_yaml_present(height))) {
    tp_yaml_reject(node, "a hole has either a diameter, or a width and a height");
  } else if (tp_yaml_present(diameter)) {
    hole.diameter = read_length(diameter, SMALLEST, TP_SCENE_HEIGHT);
  } else {
    hole.width = read_length(width, SMALLEST, 2 * TP_WALL_HALF_WIDTH);
    hole.height = read_length(height, SMALLEST, TP_SCENE_HEIGHT);
  }
  const tp_vec3 half = tp_hole_half_size(&hole);
  if (fabsf(hole.y) + half.y > TP_WALL_HALF_WIDTH - SMALLEST ||
      fabsf(hole.z - TP_SCENE_HEIGHT / 2) + half.z > TP_SCENE_HEIGHT / 2 - SMALLEST) {
    tp_yaml_reject(node,
                   "the hole reaches the edge of the wall, which spans |y| < %g and z 0 to %g",
                   TP_WALL_HALF_WIDTH, TP_SCENE_HEIGHT);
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
  tp_yaml_keys(node, "distance yaw thickness holes");
  wall->distance = read_length(tp_yaml_get(node, "distance"), 0.01F, FARTHEST);
  const tp_yaml_node yaw = tp_yaml_get(node, "yaw");
  wall->yaw = tp_yaml_float_or(yaw, -INFINITY, INFINITY, 0);
  if (fabsf(wall->yaw) > LARGEST_YAW) {
    tp_yaml_reject(yaw, "%g is over a quarter turn; angles are in radians", wall->yaw);
  }
  wall->thickness =
      read_length_or(tp_yaml_get(node, "thickness"), SMALLEST, 0.9F, TP_USUAL_THICKNESS);
  const tp_yaml_node holes = tp_yaml_get(node, "holes");
  wall->hole_count = tp_yaml_count(holes, 0, TP_MAX_HOLES);
  for (int h = 0; h < wall->hole_count; h++) {
    wall->holes[h] = read_hole(tp_yaml_item(holes, h));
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

static tp_status read_scene(tp_yaml_node root, const tp_arm *arm, tp_scene *scene) {
  *scene = (tp_scene){0};
  tp_yaml_keys(root, "walls posts goal start scan_x");
  const tp_yaml_node walls = tp_yaml_get(root, "walls");
  if (!tp_yaml_present(walls)) tp_yaml_reject(walls, "is missing; write `walls: []` for none");
  scene->wall_count = tp_yaml_count(walls, 0, TP_MAX_WALLS);
  for (int w = 0; w < scene->wall_count; w++) read_wall(tp_yaml_item(walls, w), &scene->walls[w]);
  const tp_yaml_node posts = tp_yaml_get(root, "posts");
  scene->post_count = tp_yaml_count(posts, 0, TP_MAX_POSTS);
  for (int p = 0; p < scene->post_count; p++) read_post(tp_yaml_item(posts, p), &scene->posts[p]);
  const tp_yaml_node goal = tp_yaml_get(root, "goal");
  tp_yaml_count(goal, 3, 3);
  scene->goal.x = read_length(tp_yaml_item(goal, 0), -FARTHEST, FARTHEST);
  scene->goal.y = read_length(tp_yaml_item(goal, 1), -FARTHEST, FARTHEST);
  scene->goal.z = read_length(tp_yaml_item(goal, 2), -FARTHEST, FARTHEST);
  read_start(tp_yaml_get(root, "start"), arm, scene->start);
  scene->scan_x = read_length_or(tp_yaml_get(root, "scan_x"), -FARTHEST, FARTHEST, TP_USUAL_SCAN_X);
  return tp_yaml_close(root.yaml);
}

tp_status tp_scene_read(const char *path, const tp_arm *arm, tp_scene *scene, tp_error *error) {
  tp_yaml yaml;
  return read_scene(tp_yaml_open(&yaml, path, error), arm, scene);
}

tp_status tp_scene_parse(const char *text, const tp_arm *arm, tp_scene *scene, tp_error *error) {
  tp_yaml yaml;
  return read_scene(tp_yaml_parse(&yaml, text, "scene", error), arm, scene);
}

// Prints the fewest digits that read back as the same float.
static void print_number(FILE *out, const char *before, float value) {
  char text[32];
  for (int digits = 6; digits <= 9; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if ((float)strtod(text, NULL) == value) break;
  }
  fprintf(out, "%s%s", before, text);
}

static void print_list(FILE *out, const char *before, const float *values, int count) {
  fputs(before, out);
  for (int i = 0; i < count; i++) print_number(out, i ? ", " : "[", values[i]);
  fputs("]\n", out);
}

static void print_wall(FILE *out, const tp_wall *wall) {
  print_number(out, "  - distance: ", wall->distance);
  print_number(out, "\n    yaw: ", wall->yaw);
  print_number(out, "\n    thickness: ", wall->thickness);
  fputs(wall->hole_count ? "\n    holes:\n" : "\n    holes: []\n", out);
  for (const tp_hole *hole = wall->holes; hole < wall->holes + wall->hole_count; hole++) {
    print_number(out, "      - {y: ", hole->y);
    print_number(out, ", z: ", hole->z);
    if (hole->diameter > 0) {
      print_number(out, ", diameter: ", hole->diameter);
    } else {
      print_number(out, ", width: ", hole->width);
      print_number(out, ", height: ", hole->height);
    }
    fputs("}\n", out);
  }
}

tp_status tp_scene_format(const tp_scene *scene, const tp_arm *arm, char **text, tp_error *error) {
  size_t size = 0;
  FILE *out = open_memstream(text, &size);
  if (!out) return TP_NO_MEMORY(error);
  fputs(scene->wall_count ? "walls:\n" : "walls: []\n", out);
  for (int w = 0; w < scene->wall_count; w++) print_wall(out, &scene->walls[w]);
  if (scene->post_count) fputs("posts:\n", out);
  for (int p = 0; p < scene->post_count; p++) {
    print_number(out, "  - {x: ", scene->posts[p].x);
    print_number(out, ", y: ", scene->posts[p].y);
    print_number(out, ", radius: ", scene->posts[p].radius);
    fputs("}\n", out);
  }
  print_list(out, "goal: ", (float[]){scene->goal.x, scene->goal.y, scene->goal.z}, 3);
  print_list(out, "start:\n  joints: ", scene->start, arm->joint_count);
  fputs("  soft:\n", out);
  for (int i = arm->joint_count; i < arm->dof; i += 3)
    print_list(out, "    - ", &scene->start[i], 3);
  print_number(out, "scan_x: ", scene->scan_x);
  fputc('\n', out);
  return fclose(out) == 0 ? TP_OK : TP_NO_MEMORY(error);
}
