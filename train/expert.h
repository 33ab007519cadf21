// The expert: it knows the scene, and threads the first wall's first hole.
#ifndef TRAIN_EXPERT_H_
#define TRAIN_EXPERT_H_

#include "core/plan.h"
#include "envs/scene.h"

// Whether the family's goal lies straight behind its hole, with nothing else in the way.
bool tp_expert_knows(tp_family family);

// How much wider the hole is than the soft arm, on each side.
float tp_hole_room(const tp_arm *arm, const tp_scene *scene);

// A timed plan that clears the true scene. The seed varies its style. Fails with TP_UNSAFE if the
// expert finds none. `plan` is zeroed or holds an earlier plan, and the caller frees it.
tp_status tp_expert_plan(const tp_arm *arm, const tp_scene *scene, uint64_t seed, tp_plan *plan,
                         tp_error *error);

#endif
