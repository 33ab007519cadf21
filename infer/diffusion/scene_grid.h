// The scene round the goal as a grid of cells, cut into patches that are the denoiser's tokens.
#ifndef INFER_DIFFUSION_SCENE_GRID_H_
#define INFER_DIFFUSION_SCENE_GRID_H_

#include "core/sensor/cloud.h"
#include "infer/diffusion/config.h"

enum { TP_GRID_RANGE = 3 };  // in cells

// m, of each side of the grid's cube
float tp_grid_side(const tp_network_config *config);

// A cell's value falls from 1 to -1 as its centre's distance from the cloud grows to TP_GRID_RANGE.
// That distance is exact up to a cell, and beyond it may be a little too long. `view` takes a point
// to the network's frame with the goal as its origin. A token is a patch's cells, with x changing
// fastest, and then its middle in TP_GOAL_UNIT. Rows of NaN are passed over, and the time taken
// does not grow with the cloud. tokens: [scene_tokens, TP_PATCH_TOKEN], on the host, of which the
// local ones are left empty
void tp_grid_tokens(const tp_network_config *config, const tp_cloud *cloud, const tp_frame *view,
                    float *tokens);

// A patch of finer cells round each of `places` [local_tokens], which are in the cloud's frame. A
// cell's value falls from 2.5 to 0 as its exact distance from the cloud grows to 3.2 such cells.
// The time taken grows with the cloud. tokens: [local_tokens, TP_PATCH_TOKEN], on the host
void tp_local_patches(const tp_network_config *config, const tp_cloud *cloud, const tp_frame *view,
                      const tp_vec3 *places, float *tokens);

#endif
