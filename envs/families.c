// The benchmark's ten families of scenes.
#include <stdio.h>
#include <string.h>

#include "core/random.h"
#include "envs/scene.h"
#include "envs/spine.h"

enum { MAX_DRAWS = 20000, FIRST_STREAM = 0x5CE0 };

#define DEGREE (TP_PI / 180)
#define START_CLEARANCE 0.02F

static const char *const family_names[TP_FAMILY_COUNT] = {
    "size",  "position", "number", "angle",     "distance",
    "tight", "tunnel",   "hook",   "two-walls", "posts",
};

const char *tp_family_name(tp_family family) {
  return family_names[family];
}

static tp_status find_family(const char *name, size_t length, tp_family *family, tp_error *error) {
  char known[128] = "";
  size_t used = 0;
  for (int f = 0; f < TP_FAMILY_COUNT; f++) {
    if (strlen(family_names[f]) == length && strncmp(family_names[f], name, length) == 0) {
      *family = (tp_family)f;
      return TP_OK;
    }
    used += snprintf(known + used, sizeof known - used, "%s%s", f ? ", " : "", family_names[f]);
  }
  return TP_REJECT(error, "unknown family '%.*s'; the families are %s", (int)length, name, known);
}

tp_status tp_families_parse(const char *names, tp_family *families, int *count, tp_error *error) {
  *count = 0;
  for (const char *name = names;; name++) {
    const size_t length = strcspn(name, ",");
    tp_family family = TP_FAMILY_SIZE;
    TP_TRY(find_family(name, length, &family, error));
    for (int i = 0; i < *count; i++) {
      if (families[i] == family) {
        return TP_REJECT(error, "the family '%s' is named twice", family_names[family]);
      }
    }
    families[(*count)++] = family;
    name += length;
    if (*name == '\0') return TP_OK;
  }
}

static float either_sign(tp_random *random, float low, float high) {
  const float size = tp_random_uniform(random, low, high);
  return tp_random_below(random, 2) ? size : -size;
}

// A vector in the y-z plane, in a random direction.
static tp_vec3 draw_sideways(tp_random *random, float low, float high) {
  const float size = tp_random_uniform(random, low, high);
  const float angle = tp_random_uniform(random, 0, 2 * TP_PI);
  return tp_vec(0, size * cosf(angle), size * sinf(angle));
}

static tp_hole draw_target(tp_family family, tp_random *random) {
  static const float diameters[TP_FAMILY_COUNT][2] = {
      [TP_FAMILY_SIZE] = {0.05F, 0.20F},      [TP_FAMILY_POSITION] = {0.05F, 0.20F},
      [TP_FAMILY_NUMBER] = {0.05F, 0.20F},    [TP_FAMILY_ANGLE] = {0.05F, 0.20F},
      [TP_FAMILY_DISTANCE] = {0.05F, 0.20F},  [TP_FAMILY_TIGHT] = {0.05F, 0.05F},
      [TP_FAMILY_TUNNEL] = {0.06F, 0.10F},    [TP_FAMILY_HOOK] = {0.06F, 0.12F},
      [TP_FAMILY_TWO_WALLS] = {0.08F, 0.12F}, [TP_FAMILY_POSTS] = {0.08F, 0.20F},
  };
  tp_hole hole = {.y = 0, .z = 0.35F};
  hole.diameter = tp_random_uniform(random, diameters[family][0], diameters[family][1]);
  if (family != TP_FAMILY_SIZE) {
    hole.y = tp_random_uniform(random, -0.2F, 0.2F);
    hole.z = tp_random_uniform(random, 0.25F, 0.45F);
  }
  return hole;
}

static bool holes_are_apart(const tp_wall *wall) {
  for (int h = 1; h < wall->hole_count; h++) {
    const tp_hole *a = &wall->holes[h];
    for (const tp_hole *b = wall->holes; b < a; b++) {
      if (hypotf(a->y - b->y, a->z - b->z) <= 0.75F * (a->diameter + b->diameter)) return false;
    }
  }
  return true;
}

// The target and the count stay as drawn, so that redrawing does not bias them.
static void add_holes(tp_wall *wall, tp_random *random) {
  wall->hole_count = 2 + tp_random_below(random, 3);
  do {
    for (int h = 1; h < wall->hole_count; h++) {
      wall->holes[h].y = tp_random_uniform(random, -0.35F, 0.35F);
      wall->holes[h].z = tp_random_uniform(random, 0.15F, 0.6F);
      wall->holes[h].diameter = tp_random_uniform(random, 0.05F, 0.20F);
    }
  } while (!holes_are_apart(wall));
}

// The point `behind` the back face on the target's axis.
static tp_vec3 on_axis(const tp_wall *wall, float behind) {
  const tp_frame frame = tp_wall_frame(wall);
  return tp_transform(&frame, tp_vec(wall->thickness + behind, wall->holes[0].y, wall->holes[0].z));
}

static tp_vec3 draw_hook_goal(const tp_wall *wall, tp_random *random) {
  const tp_vec3 curvature = draw_sideways(random, 5, 9);
  const tp_vec3 end = tp_arc_end(curvature.y, curvature.z, 0.15F).origin;
  return tp_add(on_axis(wall, 0.01F), tp_vec(end.z, end.x, end.y));
}

static void add_second_wall(tp_scene *scene, tp_random *random) {
  const tp_wall *first = &scene->walls[0];
  tp_wall *second = &scene->walls[scene->wall_count++];
  *second = *first;
  second->distance = 0.92F;
  const tp_vec3 offset = draw_sideways(random, 0, 0.04F);
  second->holes[0].y += offset.y;
  second->holes[0].z += offset.z;
  second->holes[0].diameter = tp_random_uniform(random, 0.08F, 0.12F);
  const tp_vec3 near = on_axis(first, -first->thickness / 2);
  const tp_vec3 far = on_axis(second, -second->thickness / 2);
  scene->goal = tp_lerp(near, far, (0.99F - near.x) / (far.x - near.x));
}

static void draw_walls(tp_family family, tp_random *random, tp_scene *scene) {
  tp_wall *wall = &scene->walls[0];
  scene->wall_count = 1;
  *wall = (tp_wall){.distance = 0.8F, .thickness = TP_USUAL_THICKNESS, .hole_count = 1};
  wall->holes[0] = draw_target(family, random);
  if (family == TP_FAMILY_NUMBER) add_holes(wall, random);
  if (family == TP_FAMILY_ANGLE) wall->yaw = either_sign(random, 10 * DEGREE, 30 * DEGREE);
  if (family == TP_FAMILY_DISTANCE) wall->distance += either_sign(random, 0.04F, 0.10F);
  if (family == TP_FAMILY_TUNNEL) wall->thickness = tp_random_uniform(random, 0.08F, 0.14F);
  scene->goal = family == TP_FAMILY_HOOK ? draw_hook_goal(wall, random) : on_axis(wall, 0.08F);
  if (family == TP_FAMILY_TWO_WALLS) add_second_wall(scene, random);
}

static void draw_start(const tp_arm *arm, tp_random *random, float *start) {
  for (int j = 0; j < arm->joint_count; j++) {
    start[j] = arm->home[j] + tp_random_uniform(random, -0.25F, 0.25F);
  }
  for (int i = arm->joint_count; i < arm->dof; i += 3) {
    start[i] = tp_random_uniform(random, -3, 3);
    start[i + 1] = tp_random_uniform(random, -3, 3);
  }
  tp_clamp_config(arm, start);
}

// Returns false where the tip and the hole are not placed as the family asks.
static bool draw_posts(tp_vec3 tip, tp_random *random, tp_scene *scene) {
  const float hole_y = scene->walls[0].holes[0].y;
  const float apart = hole_y - tip.y;
  scene->scan_x = 0.3F;
  scene->post_count = 2;
  scene->posts[0].x = tip.x - tp_random_uniform(random, 0, 0.03F);
  scene->posts[0].y = tip.y + apart / 2;
  scene->posts[1].x = tp_random_uniform(random, 0.66F, 0.74F);
  scene->posts[1].y = hole_y + copysignf(tp_random_uniform(random, 0.10F, 0.14F), apart);
  for (int p = 0; p < 2; p++) scene->posts[p].radius = tp_random_uniform(random, 0.015F, 0.025F);
  return tip.x > 0.64F && fabsf(apart) >= 0.2F && fabsf(apart) <= 0.4F;
}

static bool start_is_clear(const tp_scene *scene, const tp_arm *arm, const tp_spine *body) {
  const tp_frame wall = tp_wall_frame(&scene->walls[0]);
  for (int piece = tp_piece_count(arm) - 1; piece >= 0; piece--) {
    const float room = tp_piece_radius(arm, piece) + START_CLEARANCE;
    const int last = (int)(tp_piece_length(arm, piece) / 0.0025F) + 1;
    for (int i = last; i >= 0; i--) {
      const tp_vec3 point = tp_spine_point(arm, body, tp_place_on(piece, (float)i / (float)last));
      if (tp_untransform(&wall, point).x > -room) return false;
      for (int p = 0; p < scene->post_count; p++) {
        if (tp_post_distance(&scene->posts[p], point) < room) return false;
      }
    }
  }
  return tp_spine_tip(arm, body).z > 0.1F;
}

tp_status tp_scene_draw(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                        tp_error *error) {
  tp_random random = tp_random_stream(seed, FIRST_STREAM + (uint64_t)family);
  const bool has_posts = family == TP_FAMILY_POSTS;
  *scene = (tp_scene){.scan_x = TP_USUAL_SCAN_X};
  for (int draw = 0; draw < MAX_DRAWS; draw++) {
    if (draw == 0 || has_posts) draw_walls(family, &random, scene);
    draw_start(arm, &random, scene->start);
    tp_spine body;
    tp_spine_pose(arm, scene->start, &body);
    if (has_posts && !draw_posts(tp_spine_tip(arm, &body), &random, scene)) continue;
    if (start_is_clear(scene, arm, &body)) return TP_OK;
  }
  return TP_REJECT(error,
                   "the family '%s' does not suit this robot: no start near its home is clear of "
                   "the wall at x = %.2f m and the posts, with the tip above z = 0.1 m",
                   family_names[family], scene->walls[0].distance);
}
