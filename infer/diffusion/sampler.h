// Guided DDIM sampling of backbone trajectories.
#ifndef INFER_DIFFUSION_SAMPLER_H_
#define INFER_DIFFUSION_SAMPLER_H_

#include <stdint.h>

#include "infer/diffusion/model.h"
#include "infer/diffusion/scene_tokens.h"
#include "infer/nn/executor.h"
#include "kernels/backend.h"
#include "kernels/collision/point_bvh.h"

typedef struct tp_sampler tp_sampler;

typedef struct {
  int candidates;  // at most the number that the sampler was opened for
  int steps;       // of DDIM; 0 takes the model's own number
  uint64_t seed;
  const tp_vec3 *start;  // [TP_BACKBONE_POINTS], on the host
  tp_vec3 goal;
  // Guidance keeps backbone point k `keep_off[k]` from the indexed points. NULL turns it off.
  const tp_point_bvh *index;  // on the host, with its arrays in the back end's memory
  const float *keep_off;      // [TP_BACKBONE_POINTS], on the host
  bool first_pass;            // stop at the estimate that local tokens would be laid along
} tp_sample_request;

// Uploads and packs the weights, and reserves all memory. `model` must outlive the sampler.
tp_status tp_sampler_open(tp_backend *backend, const tp_model *model, int max_candidates,
                          tp_sampler **sampler, tp_error *error);
// Takes NULL too.
void tp_sampler_close(tp_sampler *sampler);

// Encodes the scene. Every later sample shares its keys and values. Requests and samples are
// `scale` times the size of the model's robot.
void tp_sampler_see(tp_sampler *sampler, const tp_conditioning *conditioning, float scale);

// Returns [candidates, TP_PATH_WAYPOINTS, TP_BACKBONE_POINTS] in the back end's memory, which holds
// until the next call. Every first frame is the start. A model with local tokens samples twice.
tp_vec3 *tp_sampler_draw(tp_sampler *sampler, const tp_sample_request *request);
// As that left it.
const tp_executor *tp_sampler_network(const tp_sampler *sampler);

#endif
