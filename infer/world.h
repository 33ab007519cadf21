// From a cloud to what the planner must keep clear of: the points, and the surfaces they imply.
#ifndef INFER_WORLD_H_
#define INFER_WORLD_H_

#include "core/cloud.h"
#include "kernels/backend.h"
#include "kernels/obstacles.h"

typedef struct {
  tp_vec3 centre;  // on the front face
  tp_vec3 normal;  // out of the front face
  float radius;    // of the largest circle that fits
  int sheet;
  bool proven;  // by a seen bore or by returns from behind
} tp_opening;

typedef struct {
  float reach;           // nothing farther than this from the base's origin can be touched
  float floor;           // points on the floor are left to the floor's own test
  float wall_thickness;  // the least that a seen surface is taken to have
  tp_vec3 viewpoint;     // tells front from back where the cloud has no views
} tp_world_settings;

enum { TP_MAX_OPENINGS = 64 };

typedef struct {
  tp_obstacles host;    // its arrays are in the host's memory
  tp_obstacles device;  // the same in the back end's, for operations
  int points_in_reach;  // floor points included
  int opening_count;
  tp_opening openings[TP_MAX_OPENINGS];
  tp_pool host_memory, device_memory;
} tp_world;

// `world` is zeroed, or holds an earlier world, which is replaced. The cloud may be empty.
tp_status tp_world_build(tp_backend *backend, const tp_cloud *cloud,
                         const tp_world_settings *settings, tp_world *world, tp_error *error);
void tp_world_free(tp_world *world);

#endif
