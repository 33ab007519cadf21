// MotionBenchMaker's problems as `thread bench speed` times them, and the program that plans the
// same ones in another library. bench/README.md describes the files between the two.
#ifndef EVAL_SPEED_SEARCH_PEER_H_
#define EVAL_SPEED_SEARCH_PEER_H_

#include <cJSON.h>

#include "envs/scene/motion_bench_maker.h"
#include "infer/check/sampled_check.h"

// As in VAMP's benchmark, each shape gives this many points, from all over its surface.
enum { TP_POINTS_PER_SHAPE = 10000 };

// The caller frees the cloud either way.
tp_status tp_sample_shapes(const tp_scene *scene, tp_cloud *cloud, tp_error *error);

typedef struct {
  int problem;      // in the list
  bool from_cloud;  // it is planned from its points too
  // NaN where it failed. The length is in rad, and the last is with no search for strays.
  double path_ms, path_length, plan_ms, cloud_ms, raw_cloud_ms;
} tp_search_trial;

typedef struct {
  const char *program;  // NULL takes that of bench/setup.sh
  const tp_arm *arm;
  const tp_sampled_check *body;
  const tp_mbm_list *problems;
  const tp_search_trial *trials;
  int count;
} tp_search_peer;

// The caller deletes `*results`. They are NULL if there is no such program.
tp_status tp_search_peer_run(const tp_search_peer *peer, cJSON **results, tp_error *error);

#endif
