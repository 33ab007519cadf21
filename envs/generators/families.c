// The families of scenes by name, and the benchmark's first ten.
#include <stdio.h>
#include <string.h>

#include "core/robot/kinematics.h"
#include "envs/generators/sampling.h"
#include "envs/generators/witness.h"

enum { MAX_DRAWS = 20000, MAX_COSTLY_DRAWS = 500, MAX_SNAKE_DRAWS = 10, FIRST_STREAM = 0x5CE0 };

// Of the benchmark's robot.
#define ARM_REACH 1.4034F
#define TIP_DIAMETER 0.038F

static const char *const family_names[TP_FAMILY_COUNT] = {
    "size",
    "position",
    "number",
    "angle",
    "distance",
    "tight",
    "tunnel",
    "hook",
    "two-walls",
    "posts",
    "scaled",
    "varied",
    "clutter",
    "unseen",
    "grown",
    "grown-tight",
    "behind",
    "grown-held-out",
    "grown-tight-held-out",
    "deep",
    "duct",
    "wing-box",
    "deep-held-out",
};

const char *tp_family_name(tp_family family) {
  return family_names[family];
}

static tp_status find_family(const char *name, size_t length, tp_family *family, tp_error *error) {
  char known[256] = "";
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

const char *tp_family_robot(const char *name) {
  tp_family family = TP_FAMILY_SIZE;
  tp_error unused;
  if (name) (void)find_family(name, strlen(name), &family, &unused);
  return tp_family_is_for_snakes(family) ? TP_SNAKE_ROBOT : NULL;
}

static tp_status parse_list(const char *names, bool repeats, int most, tp_family *families,
                            int *count, tp_error *error) {
  *count = 0;
  for (const char *name = names;; name++) {
    const size_t length = strcspn(name, ",");
    tp_family family = TP_FAMILY_SIZE;
    TP_TRY(find_family(name, length, &family, error));
    for (int i = 0; i < *count && !repeats; i++) {
      if (families[i] == family) {
        return TP_REJECT(error, "the family '%s' is named twice", family_names[family]);
      }
    }
    if (*count == most) return TP_REJECT(error, "over %d families are named", most);
    families[(*count)++] = family;
    name += length;
    if (*name == '\0') return TP_OK;
  }
}

tp_status tp_families_parse(const char *names, tp_family *families, int *count, tp_error *error) {
  return parse_list(names, false, TP_FAMILY_COUNT, families, count, error);
}

tp_status tp_families_parse_turns(const char *names, int most, tp_family *families, int *count,
                                  tp_error *error) {
  return parse_list(names, true, most, families, count, error);
}

static tp_hole draw_target(tp_sampling *d, tp_family family) {
  static const float diameters[TP_FAMILY_COUNT][2] = {
      [TP_FAMILY_SIZE] = {0.05F, 0.20F},
      [TP_FAMILY_POSITION] = {0.05F, 0.20F},
      [TP_FAMILY_NUMBER] = {0.05F, 0.20F},
      [TP_FAMILY_ANGLE] = {0.05F, 0.20F},
      [TP_FAMILY_DISTANCE] = {0.05F, 0.20F},
      [TP_FAMILY_TIGHT] = {0.05F, 0.05F},
      [TP_FAMILY_TUNNEL] = {0.06F, 0.10F},
      [TP_FAMILY_HOOK] = {0.06F, 0.12F},
      [TP_FAMILY_TWO_WALLS] = {0.08F, 0.12F},
      [TP_FAMILY_POSTS] = {0.08F, 0.20F},
      [TP_FAMILY_SCALED] = {1.3F * TIP_DIAMETER, 5 * TIP_DIAMETER},
  };
  tp_hole hole = {.y = 0, .z = 0.35F};
  hole.diameter = d->hole_scale * tp_sample_between(d, diameters[family][0], diameters[family][1]);
  if (family != TP_FAMILY_SIZE) {
    hole.y = tp_sample_between(d, -0.2F, 0.2F);
    hole.z = tp_sample_between(d, 0.25F, 0.45F);
  }
  return hole;
}

static void add_second_wall(tp_sampling *d) {
  tp_scene *scene = d->scene;
  const tp_wall *first = &scene->walls[0];
  tp_wall *second = &scene->walls[scene->wall_count++];
  *second = *first;
  second->distance = 0.92F;
  const tp_vec3 offset = tp_sample_sideways(d, 0, 0.04F);
  second->holes[0].y += offset.y;
  second->holes[0].z += offset.z;
  second->holes[0].diameter = d->hole_scale * tp_sample_between(d, 0.08F, 0.12F);
  const tp_vec3 near = tp_on_axis(first, -first->thickness / 2);
  const tp_vec3 far = tp_on_axis(second, -second->thickness / 2);
  scene->goal = tp_lerp(near, far, (0.99F - near.x) / (far.x - near.x));
}

static void draw_walls(tp_sampling *d, tp_family family) {
  tp_wall *wall = tp_sample_plain_wall(d);
  wall->holes[0] = draw_target(d, family);
  if (family == TP_FAMILY_NUMBER) tp_sample_more_holes(d, wall);
  if (family == TP_FAMILY_ANGLE)
    wall->yaw = tp_sample_either_sign(d, 10 * TP_DEGREE, 30 * TP_DEGREE);
  if (family == TP_FAMILY_DISTANCE) wall->distance += tp_sample_either_sign(d, 0.04F, 0.10F);
  if (family == TP_FAMILY_TUNNEL) wall->thickness = tp_sample_between(d, 0.08F, 0.14F);
  d->scene->goal = family == TP_FAMILY_HOOK
                       ? tp_end_of_hook(wall, tp_sample_sideways(d, 5, 9), 0.15F)
                       : tp_on_axis(wall, 0.08F);
  if (family == TP_FAMILY_TWO_WALLS) add_second_wall(d);
  if (family == TP_FAMILY_POSTS) d->scene->scan.x = 0.3F;
  tp_sample_to_scale(d);
}

// Returns false where the tip and the hole are not placed as the family asks.
static bool draw_posts(tp_sampling *d) {
  tp_scene *scene = d->scene;
  const tp_vec3 tip = tp_tip_at(d->arm, scene->start);
  const float s = d->scale;
  const float hole_y = scene->walls[0].holes[0].y;
  const float apart = hole_y - tip.y;
  scene->post_count = 2;
  scene->posts[0].x = tip.x - s * tp_sample_between(d, 0, 0.03F);
  scene->posts[0].y = tip.y + apart / 2;
  scene->posts[1].x = s * tp_sample_between(d, 0.66F, 0.74F);
  scene->posts[1].y = hole_y + s * copysignf(tp_sample_between(d, 0.10F, 0.14F), apart);
  for (int p = 0; p < 2; p++) scene->posts[p].radius = s * tp_sample_between(d, 0.015F, 0.025F);
  return tip.x > 0.64F * s && fabsf(apart) >= 0.2F * s && fabsf(apart) <= 0.4F * s;
}

// Only `posts` draws its walls again.
bool tp_sample_benchmark(tp_sampling *d, tp_family family, bool again) {
  const bool has_posts = family == TP_FAMILY_POSTS;
  if (!again || has_posts) draw_walls(d, family);
  tp_sample_start(d, 0.25F);
  return (!has_posts || draw_posts(d)) && tp_start_is_clear(d);
}

// Nearly half of `varied` is the benchmark's own families, the last three of them most often.
static tp_family draw_ingredient(tp_sampling *d) {
  if (tp_sample_chance(d, 0.55F)) return TP_FAMILY_VARIED;
  if (tp_sample_chance(d, 0.3F)) return (tp_family)tp_random_below(&d->random, TP_FAMILY_HOOK);
  return (tp_family)(TP_FAMILY_HOOK + tp_random_below(&d->random, 3));
}

static bool sample_once(tp_sampling *d, tp_family family, bool again) {
  if (tp_family_is_for_snakes(family)) return tp_sample_for_snake(d, family);
  if (tp_family_is_grown(family)) return tp_sample_grown(d, family);
  if (family == TP_FAMILY_BEHIND) return tp_sample_behind(d);
  if (family == TP_FAMILY_UNSEEN) return tp_sample_unseen(d);
  if (family == TP_FAMILY_CLUTTER) return tp_sample_clutter(d);
  if (family == TP_FAMILY_VARIED) return tp_sample_mix(d);
  return tp_sample_benchmark(d, family, again);
}

// In hundredths, so that the benchmark's robots have a scale of exactly 1. A snake's scenes go by
// the rigid arm alone, which has to feed the snake into them.
static float scale_of(tp_family family, const tp_arm *arm) {
  if (!tp_family_is_for_snakes(family)) return roundf(100 * tp_arm_reach(arm) / ARM_REACH) / 100;
  return roundf(100 * (tp_arm_reach(arm) - tp_soft_length(arm)) / (ARM_REACH - TP_SOFT_LENGTH)) /
         100;
}

static tp_status sample_scene(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                              tp_witness *witness, tp_error *error) {
  if (tp_family_is_grown(family) && arm->segment_count == 0) {
    return TP_REJECT(error, "the family '%s' does not suit this robot: it has no soft arm",
                     family_names[family]);
  }
  const float scale = scale_of(family, arm);
  const float tip_diameter = 2 * tp_tip_radius(arm);
  tp_sampling d = {arm,   tp_random_stream(seed, FIRST_STREAM + (uint64_t)family),
                   scale, tip_diameter / TIP_DIAMETER / scale,
                   scene, witness};
  const tp_family drawn = family == TP_FAMILY_VARIED ? draw_ingredient(&d) : family;
  int max_draws = family >= TP_FAMILY_GROWN ? MAX_COSTLY_DRAWS : MAX_DRAWS;
  if (tp_family_is_for_snakes(family)) max_draws = MAX_SNAKE_DRAWS;
  for (int draw = 0; draw < max_draws; draw++) {
    if (sample_once(&d, drawn, draw > 0)) return TP_OK;
  }
  if (family >= TP_FAMILY_GROWN) {
    return TP_REJECT(error, "the family '%s' does not suit this robot: %s", family_names[family],
                     tp_family_is_grown(family)
                         ? "it cannot follow the curves in front of its home"
                         : "no start near its home is clear of the wall or the block");
  }
  return TP_REJECT(error,
                   "the family '%s' does not suit this robot: no start near its home is clear of "
                   "the wall at x = %.2f m and the posts, with the tip above z = %.2f m",
                   family_names[family], scene->walls[0].distance, 0.1F * scale);
}

tp_status tp_scene_sample(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                          tp_error *error) {
  tp_witness unused;
  return sample_scene(family, seed, arm, scene, &unused, error);
}

tp_status tp_scene_witness(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                           tp_witness *witness, tp_error *error) {
  if (!tp_family_is_grown(family)) {
    return TP_REJECT(error, "the family '%s' has no witness; only the grown families do",
                     family_names[family]);
  }
  return sample_scene(family, seed, arm, scene, witness, error);
}
