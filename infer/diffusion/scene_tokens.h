// The few points of a cloud that the denoiser is shown.
#ifndef INFER_DIFFUSION_SCENE_TOKENS_H_
#define INFER_DIFFUSION_SCENE_TOKENS_H_

#include <stdint.h>

#include "core/records/demos.h"
#include "core/sensor/cloud.h"
#include "infer/diffusion/config.h"
#include "infer/surfaces/surfaces.h"

// With no token radius they are drawn uniformly, in metres from the base. Otherwise they spread
// over the surfaces round the goal, most densely near it, and are measured from it in TP_GOAL_UNIT.
// Where there is nothing to see they are all zero. Rows of NaN are passed over, and the time taken
// does not grow with the cloud.
// tokens: [scene_tokens], on the host
void tp_choose_tokens(const tp_network_config *config, const tp_cloud *cloud, tp_vec3 goal,
                      uint64_t seed, tp_vec3 *tokens);

// How a network's frame lies in the base frame.
typedef struct {
  float yaw;
  float scale;  // of the robot's reach to that of the network's own
} tp_stance;

tp_stance tp_stance_for(const tp_network_config *config, tp_vec3 goal, float scale);
// The network's axes, each as long as one of its metres.
tp_frame tp_stance_frame(tp_stance stance);
tp_vec3 tp_to_stance(tp_stance stance, tp_vec3 point);

tp_shown_openings tp_show_openings(const tp_surfaces *surfaces, tp_vec3 goal);

// A scene in the base frame.
typedef struct {
  const tp_cloud *cloud;              // may be empty
  const tp_shown_openings *openings;  // or NULL
  tp_vec3 goal;
  uint64_t seed;
} tp_conditioning;

// Adds the points of a mesh that a network is shown in its place: those within `range` of the goal
// on each axis, spaced for a robot of that `scale`.
tp_status tp_show_mesh(const tp_mesh *mesh, tp_vec3 goal, float range, float scale, tp_cloud *cloud,
                       tp_error *error);
// How far from the goal a network looks, on each axis. m
float tp_shown_range(const tp_network_config *config);

enum {
  TP_MAX_TOKEN_VALUES =
      (TP_MAX_GRID_PATCHES * TP_MAX_GRID_PATCHES * TP_MAX_GRID_PATCHES + TP_MAX_LOCAL_TOKENS) *
      TP_PATCH_TOKEN
};

// All that the network sees of it. tokens: [scene_tokens, token width], on the host
void tp_make_tokens(const tp_network_config *config, const tp_conditioning *conditioning,
                    tp_stance stance, float *tokens);
// Fills the local ones among those, which that leaves empty. `places` [local_tokens] are the last
// points of an estimate's last backbone, in the base frame.
void tp_add_local_tokens(const tp_network_config *config, const tp_conditioning *conditioning,
                         tp_stance stance, const tp_vec3 *places, float *tokens);

#endif
