// Making a set of demonstrations with the expert.
#ifndef TRAIN_DATA_DEMONSTRATE_H_
#define TRAIN_DATA_DEMONSTRATE_H_

#include "core/records/demos.h"
#include "core/sensor/cloud.h"
#include "envs/scene/scene.h"
#include "train/common/thread_pool.h"

typedef struct {
  const tp_robot *robot;
  const tp_family *families;  // taken in turn
  int family_count;
  bool witness;     // where a scene was grown round a motion, refine that in place of the expert's
  float cad_share;  // of the clouds, which cover the scene's meshes in place of its scan
  float depth_spread;  // m. A goal straight behind a hole is moved up to this far along its axis
  uint64_t seed;
  int threads;
  tp_progress progress;
  tp_ranks *ranks;  // that share the work, or NULL
} tp_demonstration_settings;

// Allocates and fills `demos`, whose count and cloud size the caller has set. The caller frees it
// either way. A scene that the expert cannot solve is replaced by another, and counted in
// `replaced`. The result does not depend on the number of threads.
tp_status tp_demonstrate(const tp_demonstration_settings *settings, tp_demos *demos, int *replaced,
                         tp_error *error);

// Records the openings that the planner would find in a cloud, for a demonstration whose goal and
// motion are set.
tp_status tp_demo_find_openings(const tp_arm *arm, const tp_cloud *cloud, tp_demos *demos, int demo,
                                tp_error *error);

// That, and then keeps the cloud, thinned.
tp_status tp_demo_set_cloud(const tp_arm *arm, const tp_cloud *cloud, tp_demos *demos, int demo,
                            tp_error *error);

#endif
