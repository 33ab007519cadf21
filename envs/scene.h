// What stands round the robot, as exact shapes. The floor is at z = 0.
#ifndef ENVS_SCENE_H_
#define ENVS_SCENE_H_

#include <stdint.h>

#include "core/arm.h"
#include "core/status.h"

enum { TP_MAX_WALLS = 8, TP_MAX_HOLES = 16, TP_MAX_POSTS = 16 };

#define TP_WALL_HALF_WIDTH 0.6F
#define TP_SCENE_HEIGHT 0.9F  // of walls and posts
#define TP_USUAL_THICKNESS 0.02F
#define TP_USUAL_SCAN_X 0.5F
// Scoring uses consecutive seeds from here; demonstrations and tuning never do.
#define TP_FIRST_SCORING_SEED 1000000U

// Round where `diameter` is positive, else a rectangle.
typedef struct {
  float y, z;
  float diameter, width, height;
} tp_hole;

typedef struct {
  float distance, yaw, thickness;
  int hole_count;
  tp_hole holes[TP_MAX_HOLES];  // in a drawn scene the first is the target
} tp_wall;

typedef struct {
  float x, y, radius;
} tp_post;

typedef struct {
  int wall_count, post_count;
  tp_wall walls[TP_MAX_WALLS];
  tp_post posts[TP_MAX_POSTS];
  tp_vec3 goal;
  float start[TP_MAX_DOF];
  float scan_x;
} tp_scene;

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
  TP_FAMILY_COUNT,
} tp_family;

const char *tp_family_name(tp_family family);
// Reads "NAME[,NAME...]" into at most TP_FAMILY_COUNT families.
tp_status tp_families_parse(const char *names, tp_family *families, int *count, tp_error *error);
tp_status tp_scene_draw(tp_family family, uint64_t seed, const tp_arm *arm, tp_scene *scene,
                        tp_error *error);

tp_status tp_scene_read(const char *path, const tp_arm *arm, tp_scene *scene, tp_error *error);
tp_status tp_scene_parse(const char *text, const tp_arm *arm, tp_scene *scene, tp_error *error);
// The text of a scene file that parses back to exactly this scene. The caller frees it.
tp_status tp_scene_format(const tp_scene *scene, const tp_arm *arm, char **text, tp_error *error);

// The wall fills x from 0 to its thickness in this frame.
tp_frame tp_wall_frame(const tp_wall *wall);
// Signed distance to the nearest wall or post.
float tp_scene_distance(const tp_scene *scene, tp_vec3 point);
// The same for one shape. A hole's is within the wall's face, and negative inside the hole.
float tp_wall_distance(const tp_wall *wall, tp_vec3 point_in_wall_frame);
float tp_post_distance(const tp_post *post, tp_vec3 point);
float tp_hole_distance(const tp_hole *hole, float y, float z);
// Half the hole's width and height, as y and z.
tp_vec3 tp_hole_half_size(const tp_hole *hole);

#endif
