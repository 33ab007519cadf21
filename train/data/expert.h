// The expert: it knows the true scene, and solves any kind.
#ifndef TRAIN_DATA_EXPERT_H_
#define TRAIN_DATA_EXPERT_H_

#include "core/records/plan.h"
#include "envs/generators/witness.h"

// A timed plan that clears the true scene by at least 3 mm. The seed varies its style, and its
// route where there are several. Fails with TP_UNSAFE if the expert finds none. `plan` is zeroed or
// holds an earlier plan, and the caller frees it.
tp_status tp_expert_plan(const tp_robot *robot, const tp_scene *scene, uint64_t seed, tp_plan *plan,
                         tp_error *error);

// A witness's motion, refined as a candidate is if that leaves it clear, and slowed to the robot's
// limits. `plan` is zeroed, and the caller frees it.
tp_status tp_witness_plan(const tp_robot *robot, const tp_scene *scene, const tp_witness *witness,
                          tp_plan *plan, tp_error *error);

#endif
