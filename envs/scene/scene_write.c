// Writing scenes as YAML.
#include <stdio.h>
#include <stdlib.h>

#include "envs/scene/scene.h"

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

static void print_vector(FILE *out, const char *before, tp_vec3 vector) {
  print_list(out, before, (float[]){vector.x, vector.y, vector.z}, 3);
}

static void print_unusual(FILE *out, const char *before, float value, float usual) {
  if (value != usual) print_number(out, before, value);
}

static void print_solids(FILE *out, const tp_scene *scene, bool round) {
  const char *heading = round ? "cylinders:\n" : "boxes:\n";
  for (const tp_solid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
    if (solid->round != round) continue;
    fputs(heading, out);
    heading = "";
    print_vector(out, "  - at: ", solid->frame.origin);
    print_vector(out, "    rpy: ", solid->rpy);
    if (solid->glass) fputs("    glass: true\n", out);
    if (round) {
      print_number(out, "    radius: ", solid->size.x / 2);
      print_number(out, "\n    length: ", solid->size.z);
      fputc('\n', out);
    } else {
      print_vector(out, "    size: ", solid->size);
    }
  }
}

static void print_wall(FILE *out, const tp_wall *wall) {
  print_number(out, "  - distance: ", wall->distance);
  print_number(out, "\n    yaw: ", wall->yaw);
  print_number(out, "\n    thickness: ", wall->thickness);
  print_unusual(out, "\n    width: ", wall->width, TP_DEFAULT_WIDTH);
  print_unusual(out, "\n    height: ", wall->height, TP_DEFAULT_HEIGHT);
  print_unusual(out, "\n    offset: ", wall->offset, 0);
  print_unusual(out, "\n    elevation: ", wall->elevation, 0);
  print_unusual(out, "\n    lean: ", wall->lean, 0);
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
  print_solids(out, scene, false);
  print_solids(out, scene, true);
  if (tp_scene_has_region(scene)) {
    print_vector(out, "region:\n  min: ", scene->region.low);
    print_vector(out, "  max: ", scene->region.high);
  }
  print_vector(out, "goal: ", scene->goal);
  if (tp_norm(scene->direction) > 0) print_vector(out, "direction: ", scene->direction);
  print_list(out, "start:\n  joints: ", scene->start, arm->joint_count);
  if (arm->segment_count > 0) fputs("  soft:\n", out);
  for (int i = arm->joint_count; i < arm->dof; i += 3)
    print_list(out, "    - ", &scene->start[i], 3);
  print_number(out, "scan_x: ", scene->scan.x);
  print_unusual(out, "\nscan_scale: ", scene->scan.scale, 1);
  print_unusual(out, "\nscan_yaw: ", scene->scan.yaw, 0);
  if (!scene->scan.sees_room) fputs("\nscan_sees_room: false", out);
  if (scene->scan.high_resolution) fputs("\nscan_high_resolution: true", out);
  if (!scene->long_episode) fputs("\nlong_episode: false", out);
  print_unusual(out, "\nfloor: ", scene->floor, 0);
  fputc('\n', out);
  return fclose(out) == 0 ? TP_OK : TP_NO_MEMORY(error);
}
