// A batch of candidate paths on a back end: seeded, ranked and refined. The CPU refines them one
// by one, as they are asked for. A GPU refines them all at once, as it ranks them.
#ifndef INFER_PLANNING_REFINER_H_
#define INFER_PLANNING_REFINER_H_

#include "infer/check/checker.h"
#include "threadplan/plugin.h"

typedef struct {
  tp_checker *checker;
  tp_backend *backend;
  const tp_plugin *plugin;  // whose cost, if it has one, is added; may be NULL
  int dof;
  // Its `waypoints` are TP_PATH_WAYPOINTS. The caller may raise them while it uses path 0 alone.
  tp_refine_batch batch;
  float *device_start;
  tp_vec3 *device_tips;
  tp_waypoint_memory *waypoint_memory;  // for a GPU's `refine`

  // The host's view of the batch. One block holds it all, so that one copy brings it from a GPU.
  tp_refinement *states;  // [most paths]
  tp_vec3 *tips;          // [most paths], where each fitted backbone's tip ended
  float *trials, *best;
  size_t view_bytes;
  bool view_is_behind;  // a GPU has fitted paths since

  int ranked_ahead;      // the first so many paths were refined as they were ranked
  float *seeds;          // as `trials`, from before a GPU refined them,
  bool has_seeds;        // unless it fitted them too, and the host never saw them
  uint64_t *settled_at;  // [most paths], the map's count of changes when a GPU refined each
  float revealed[TP_MAX_REFINED_WAYPOINTS][TP_MAX_DOF];  // of the path in hand, as they last were
  tp_pool memory, host_memory;
} tp_refiner;

// Close it even if this fails.
tp_status tp_refiner_open(tp_checker *checker, int max_paths, tp_refiner *refiner, tp_error *error);
void tp_refiner_close(tp_refiner *refiner);

// Sets what the paths are refined for.
void tp_refiner_aim(tp_refiner *refiner, tp_goal goal);

// Seeds the first `count` paths from sampled backbones in the back end's memory. See
// tp_fit_args for `stretch`.
void tp_refiner_fit(tp_refiner *refiner, const float *start, const tp_vec3 *backbones, int count,
                    float stretch);
// Brings `trials` and `tips` up to date after that. Ranking does so too.
void tp_refiner_fetch(tp_refiner *refiner);
// Seeds one path from the host's `configs` [waypoints, dof].
void tp_refiner_seed(tp_refiner *refiner, int path, const float *configs);

// Writes the numbers of the first `count` seeds to `order`, the most promising first. Unless they
// are `to_refine`, each one's best is its seed.
tp_status tp_refiner_rank(tp_refiner *refiner, int count, bool to_refine, int *order,
                          tp_error *error);
// Refines one seeded path until it settles.
tp_status tp_refiner_refine(tp_refiner *refiner, int path, tp_error *error);
// Refines a refined path again, more slowly, for the last millimetre of a tight opening.
tp_status tp_refiner_polish(tp_refiner *refiner, int path, tp_error *error);
// The best that a ranked or refined path has been: [waypoints, dof].
const float *tp_refiner_best(const tp_refiner *refiner, int path);

#endif
