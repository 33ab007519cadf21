// A line through free space, for the soft arm to lie along. It needs no surfaces or openings, so it
// serves in any scene.
#ifndef INFER_PLANNING_WORKSPACE_ASTAR_H_
#define INFER_PLANNING_WORKSPACE_ASTAR_H_

#include "core/util/status.h"
#include "infer/check/workspace.h"

enum { TP_MAX_GUIDE_POINTS = 3 * TP_MAX_SEGMENTS, TP_MAX_BLOCKED_REGIONS = 4 };

// Of the part that goes into narrow places: the soft arm, or a rigid arm's last piece.
static inline float tp_leading_length(const tp_arm *arm) {
  return arm->segment_count ? tp_soft_length(arm) : tp_piece_length(arm, tp_piece_count(arm) - 1);
}

// Such an arm can hold a whole winding track, and so follow the leader.
static inline bool tp_is_long_arm(const tp_arm *arm) {
  return arm->segment_count > 3;
}

// A ball that a line stays out of, so that it finds another route.
typedef struct {
  tp_vec3 centre;
  float radius;
} tp_blocked_region;

// Three to a segment, which is what fixes an arc, and at least twelve.
static inline int tp_guide_points(const tp_arm *arm) {
  return arm->segment_count > 4 ? 3 * arm->segment_count : 12;
}

// Its beginning: point k lies k / tp_guide_points of the soft arm's length from the goal.
typedef struct {
  tp_vec3 points[TP_MAX_GUIDE_POINTS + 1];
  float distances[TP_MAX_GUIDE_POINTS + 1];  // to the obstacles, up to three of the tip's radii
  float length;                              // to the anchor. The points beyond that lie near it
  tp_blocked_region narrowest;
} tp_guide_path;

// A coarse grid is ten times as fast, but misses the tightest ways. A roomy one is coarse, and
// takes only those that leave a long arm some play.
typedef enum { TP_GRID_FINE, TP_GRID_COARSE, TP_GRID_ROOMY } tp_guide_grid;

typedef struct {
  tp_vec3 tip;            // where the line begins
  tp_vec3 anchor;         // where it goes: a place where the wrist can be
  bool to_anchor_itself;  // or else to anywhere near it, which may be across a wall
  tp_guide_grid grid;
  bool explores;           // the tip's camera will look at hidden space on the way in
  const tp_vec3 *shunned;  // places that it keeps off as if they were solid
  int shunned_count, blocked_count;
  tp_blocked_region blocked[TP_MAX_BLOCKED_REGIONS];
} tp_guide_request;

// Whether it lies between two known surfaces that face each other, as in a pipe or a box.
bool tp_is_in_a_passage(tp_workspace *space, tp_vec3 point);

// A short line that is as wide as the tip, and keeps to the middle of narrow places. Fails with
// TP_UNSAFE if there is none nearby.
tp_status tp_guide_path_find(tp_workspace *space, const tp_guide_request *request,
                             tp_guide_path *line, tp_error *error);

#endif
