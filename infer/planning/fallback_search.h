// A search that needs no network: find a pose at the goal, back the arm out of that and out of its
// start, and join the two in the open.
#ifndef INFER_PLANNING_FALLBACK_SEARCH_H_
#define INFER_PLANNING_FALLBACK_SEARCH_H_

#include "infer/planning/follow_the_leader.h"

// Set the first seven, and zero the counts.
typedef struct {
  tp_workspace space;
  const float *start;
  // See tp_move_is_clear. They are negative if the start, or a goal's own pose, is inside the
  // margin.
  float start_spare, end_spare;
  uint64_t seed;
  // The way may enter hidden space, though the workspace does not allow that, but only tip first.
  bool looks_ahead;
  const tp_sampled_check *sampled;

  int attempts;
  tp_guide_request line;  // its blocked regions lie in the routes that have failed
  bool hopeless;          // no route is left to try
  tp_waypoints from_start, from_goal;
  tp_back_out_extent backed_out;  // of `from_start`
  tp_waypoints way;               // the latest that was found
} tp_search;

// A rigid arm's first attempt in a scene with nothing hidden needs neither of the spares, and takes
// the planner's word that its ends are clear. Attempts count from 1.
static inline bool tp_search_is_quick(const tp_search *search, int attempt) {
  return attempt == 1 && search->sampled->usable && search->space.map->complete;
}

// Each attempt differs from the last, and tries harder. Fails with TP_UNSAFE if it finds no way.
tp_status tp_search_attempt(tp_search *search, tp_error *error);

// The way's length: in metres by tp_config_distance, and the tip's travel too.
float tp_waypoints_length(const tp_arm *arm, const tp_waypoints *way);
// Its Euclidean length in the space of the joints alone, as other planners report it.
float tp_waypoints_joint_length(const tp_arm *arm, const tp_waypoints *way);
// Spreads the way evenly over a path [count, dof].
void tp_waypoints_spread(const tp_arm *arm, const tp_waypoints *way, int count, float *path);

#endif
