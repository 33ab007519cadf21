// The benchmark's depth camera.
#ifndef ENVS_SCAN_H_
#define ENVS_SCAN_H_

#include "core/cloud.h"
#include "envs/scene.h"

// The five views, with their origins. The seed draws the range noise.
tp_status tp_scene_scan(const tp_scene *scene, uint64_t seed, tp_cloud *cloud, tp_error *error);

// The exact range from a free point to a wall, a post or the floor, along a unit direction.
// INFINITY if the ray meets nothing.
float tp_scene_ray(const tp_scene *scene, tp_vec3 origin, tp_vec3 direction);

#endif
