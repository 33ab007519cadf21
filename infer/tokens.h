// The few points of a cloud that the denoiser is shown.
#ifndef INFER_TOKENS_H_
#define INFER_TOKENS_H_

#include <stdint.h>

#include "core/cloud.h"
#include "infer/config.h"

// With no token radius they are drawn uniformly, in metres from the base. Otherwise they spread
// over the surfaces round the goal, most densely near it, and are measured from it in TP_GOAL_UNIT.
// Where there is nothing to see they are all zero. Rows of NaN are passed over, and the time taken
// does not grow with the cloud.
// tokens: [scene_tokens], on the host
void tp_choose_tokens(const tp_network_config *config, const tp_cloud *cloud, tp_vec3 goal,
                      uint64_t seed, tp_vec3 *tokens);

#endif
