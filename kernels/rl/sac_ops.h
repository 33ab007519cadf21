// Policies and soft actor-critic: element and team operations (see ops.h).
#ifndef KERNELS_RL_SAC_OPS_H_
#define KERNELS_RL_SAC_OPS_H_

#include "kernels/rl/sac_losses.h"
#include "kernels/rl/sac_replay.h"

#define TP_SAC_OPS(X)     \
  X(draw_picks, 4096)     \
  X(draw_actions, 4096)   \
  X(squash, 128)          \
  X(squash_backward, 512) \
  X(soft_target, 2048)    \
  X(critic_loss, 2048)    \
  X(actor_loss, 2048)     \
  X(imitate, 128)

#define TP_SAC_TEAM_OPS(X)   \
  X(scale_observations, 512) \
  X(store_transitions, 512)  \
  X(gather_transitions, 512) \
  X(gather_rows, 512)        \
  X(temperature_loss, 1)

#endif
