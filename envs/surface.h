// Every surface of a scene as exact points, seen or not. Only the expert may use them.
#ifndef ENVS_SURFACE_H_
#define ENVS_SURFACE_H_

#include "core/cloud.h"
#include "envs/scene.h"

// Points at most `pitch` apart, out to `reach` from the base. The caller frees the cloud either
// way.
tp_status tp_scene_surface(const tp_scene *scene, float pitch, float reach, tp_cloud *cloud,
                           tp_error *error);

#endif
