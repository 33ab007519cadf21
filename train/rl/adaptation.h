// Learning a residual policy in hindsight: a step's correction should also have cancelled the error
// that the tip then came to have. That adapts it to a rig.
#ifndef TRAIN_RL_ADAPTATION_H_
#define TRAIN_RL_ADAPTATION_H_

#include "host/policy/residual.h"

enum { TP_ADAPTING_UPDATES = 100 };

// From one episode on a rig whose soft arm lags by `lag` s. The policy then belongs to `robot`.
// Refuses an episode too short.
tp_status tp_adapt_residual(const tp_experience *experience, const tp_robot *robot, float lag,
                            uint64_t seed, tp_policy *policy, tp_error *error);

#endif
