// What stands round the robot, as exact shapes.
#ifndef ENVS_SCENE_SCENE_H_
#define ENVS_SCENE_SCENE_H_

#include <stdint.h>

#include "core/math/wall.h"
#include "core/robot/arm.h"
#include "envs/scene/mesh_bvh.h"

enum { TP_MAX_WALLS = 8, TP_MAX_POSTS = 16, TP_MAX_SOLIDS = 480 };

#define TP_DEFAULT_WIDTH 1.2F
#define TP_DEFAULT_HEIGHT 0.9F  // of walls, and of every post
#define TP_DEFAULT_THICKNESS 0.02F

// Scoring uses consecutive seeds from here; demonstrations and tuning never do.
#define TP_FIRST_SCORING_SEED 1000000U

typedef struct {
  float x, y, radius;
} tp_post;

// A box, or a cylinder along its own z.
typedef struct {
  int round;
  tp_vec3 size;  // a cylinder's is its diameter twice, then its length
  tp_vec3 rpy;
  tp_frame frame;  // at its centre
  int glass;       // no camera sees it
} tp_solid;

// Where the five cameras of the scan stand: the benchmark's rig, moved to `x`, grown by `scale`
// about the floor under it, and turned by `yaw` about the base.
typedef struct {
  float x, scale, yaw;
  int sees_room;        // reaches 4 m and sees the room; else 1.5 m, as in the paper's tables
  int high_resolution;  // 320 x 240; else 160 x 120
} tp_scan_rig;

#define TP_DEFAULT_SCAN ((tp_scan_rig){.x = 0.5F, .scale = 1})
#define TP_FINE_SCAN ((tp_scan_rig){.x = 0.4F, .scale = 1, .sees_room = 1, .high_resolution = 1})

// Copies borrow the meshes. A drawn scene has none, and needs no freeing.
typedef struct {
  int wall_count, post_count, solid_count;
  tp_wall walls[TP_MAX_WALLS];
  tp_post posts[TP_MAX_POSTS];
  tp_solid solids[TP_MAX_SOLIDS];
  tp_mesh_bvh meshes;
  tp_vec3 goal, direction;  // see tp_goal
  float start[TP_MAX_DOF];
  tp_scan_rig scan;
  int long_episode;  // see tp_scene_time_limit
  float floor;       // its z; walls and posts rise from z = 0 wherever it is
  tp_box region;     // the space to inspect, such as a wing box's inside; see tp_scene_has_region
} tp_scene;

static inline bool tp_scene_has_region(const tp_scene *scene) {
  return scene->region.high.x > scene->region.low.x;
}

typedef enum {
  TP_FAMILY_SIZE,
  TP_FAMILY_POSITION,
  TP_FAMILY_NUMBER,
  TP_FAMILY_ANGLE,
  TP_FAMILY_DISTANCE,
  TP_FAMILY_TIGHT,
  TP_FAMILY_TUNNEL,
  TP_FAMILY_HOOK,
  TP_FAMILY_TWO_WALLS,
  TP_FAMILY_POSTS,
  TP_FAMILY_SCALED,          // `position`, with holes of 1.3 to 5 times the soft arm's diameter
  TP_FAMILY_VARIED,          // the first ten and mixes of them, to train on
  TP_FAMILY_CLUTTER,         // ducts, shelves, pipes, doors and other things with no wall
  TP_FAMILY_UNSEEN,          // more such kinds, for scoring alone
  TP_FAMILY_GROWN,           // shapes scattered round a motion that is known to reach the goal
  TP_FAMILY_GROWN_TIGHT,     // more of them, nearer, round a sharper bend
  TP_FAMILY_BEHIND,          // a wall or a block that hides shapes; it may have no solution
  TP_FAMILY_GROWN_HELD_OUT,  // these two have other kinds of shape, for scoring alone
  TP_FAMILY_GROWN_TIGHT_HELD_OUT,
  TP_FAMILY_DEEP,           // for a snake: shapes scattered round a long curve with three bends
  TP_FAMILY_DUCT,           // a pipe round such a curve
  TP_FAMILY_WING_BOX,       // a closed box, which the curve enters by a hole, with three ribs
  TP_FAMILY_DEEP_HELD_OUT,  // other kinds of shape, for scoring alone
  TP_FAMILY_COUNT,
} tp_family;

static inline bool tp_family_is_for_snakes(tp_family family) {
  return family >= TP_FAMILY_DEEP;
}

#define TP_SNAKE_ROBOT "ur5-snake8"

const char *tp_family_name(tp_family family);
// The shipped robot that the named family is for. NULL for the default one, and for no such family.
const char *tp_family_robot(const char *name);
// Reads "NAME[,NAME...]" into at most TP_FAMILY_COUNT families.
tp_status tp_families_parse(const char *names, tp_family *families, int *count, tp_error *error);
// The same into at most `most`, where a family may be named again.
tp_status tp_families_parse_turns(const char *names, int most, tp_family *families, int *count,
                                  tp_error *error);
// Scenes grow with the arm's reach, and their holes with its tip's diameter.
tp_status tp_scene_sample(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                          tp_error *error);
// Reads a file, or else samples the one family that is named. The other is NULL.
tp_status tp_scene_choose(const char *path, const char *family, uint64_t seed, const tp_arm *arm,
                          tp_scene *scene, tp_error *error);

tp_status tp_scene_read(const char *path, const tp_arm *arm, tp_scene *scene, tp_error *error);
tp_status tp_scene_parse(const char *text, const tp_arm *arm, tp_scene *scene, tp_error *error);
// The text of a scene file that parses back to exactly this scene, less its meshes. The caller
// frees it.
tp_status tp_scene_format(const tp_scene *scene, const tp_arm *arm, char **text, tp_error *error);

// Safe on a zeroed scene and after a failed read.
void tp_scene_free(tp_scene *scene);

// The control steps that an episode may take: 600 if the scene has `long_episode`, else 256.
double tp_scene_time_limit(const tp_scene *scene);

tp_solid tp_solid_at(tp_vec3 centre, tp_vec3 rpy, tp_vec3 size, bool round);
// Of the box round it. Bits 0, 1 and 2 of `corner` choose the far side in its own x, y and z.
tp_vec3 tp_solid_corner(const tp_solid *solid, int corner);
// Keeps the boxes before the cylinders, as a file lists them. There must be room.
void tp_scene_add_solid(tp_scene *scene, tp_solid solid);
// The posts, then the boxes and cylinders.
int tp_scene_solid_count(const tp_scene *scene);
tp_solid tp_scene_solid(const tp_scene *scene, int index);

// Signed distance to the nearest shape. A mesh is its surface alone.
float tp_scene_distance(const tp_scene *scene, tp_vec3 point);
// The same for all but the walls, or `limit` if that is less.
float tp_clutter_distance(const tp_scene *scene, tp_vec3 point, float limit);
float tp_solids_distance(const tp_solid *solids, int count, tp_vec3 point, float limit);
// The same for one shape.
float tp_solid_distance(const tp_solid *solid, tp_vec3 point);
// Half the hole's width and height, as y and z.
tp_vec3 tp_hole_half_size(const tp_hole *hole);

#endif
