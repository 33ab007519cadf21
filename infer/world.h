// From a cloud to what the planner must keep clear of: the points, and the surfaces they imply.
#ifndef INFER_WORLD_H_
#define INFER_WORLD_H_

#include "core/cloud.h"
#include "core/kinematics.h"
#include "core/plan.h"
#include "kernels/backend.h"
#include "kernels/obstacles.h"

typedef struct {
  tp_vec3 centre;  // on the front face
  tp_vec3 normal;  // out of the front face
  float radius;    // of the largest circle that fits
  int sheet;
  int label;    // tells it from the sheet's other openings
  bool proven;  // by a seen bore or by returns from behind
} tp_opening;

typedef struct {
  float reach;           // nothing farther than this from the base's origin can be touched
  float floor;           // points on the floor are left to the floor's own test
  float wall_thickness;  // the least that a seen surface is taken to have
  tp_vec3 viewpoint;     // tells front from back where the cloud has no views
  // The robot as it stands, or NULL: no unseen surface continues through it.
  const tp_arm *arm;
  const tp_pose *pose;
  tp_keep_out keep_out;
  bool complete;  // the cloud has every surface, densely, so it implies none
} tp_world_settings;

enum { TP_MAX_OPENINGS = 64, TP_MAX_SHEETS = 256, TP_MAX_SLABS = TP_MAX_SHEETS + TP_MAX_KEEP_OUT };
#define TP_MAX_WALL_THICKNESS 1.0F

typedef struct {
  tp_obstacles host;    // its arrays are in the host's memory
  tp_obstacles device;  // the same in the back end's, for operations
  int points_in_reach;  // floor points included
  int opening_count;
  tp_opening openings[TP_MAX_OPENINGS];  // the widest first; any more are open but not listed
  const int *labels[TP_MAX_SHEETS];      // like each sheet's field: the opening there, or 0
  tp_pool host_memory, sheet_memory, device_memory;
} tp_world;

// `world` is zeroed, or holds an earlier world, which is replaced. The cloud may be empty.
tp_status tp_world_build(tp_backend *backend, const tp_cloud *cloud,
                         const tp_world_settings *settings, tp_world *world, tp_error *error);
// Finds the sheets and the openings alone, in a zeroed world.
tp_status tp_world_survey(const tp_cloud *cloud, const tp_world_settings *settings, tp_world *world,
                          tp_error *error);
// Needed after a failure too.
void tp_world_free(tp_world *world);

// The number in `openings` of the one that the point faces on that sheet. -1 where the sheet is
// solid, was seen past or has ended, or the opening is not listed.
int tp_world_opening_at(const tp_world *world, int sheet, tp_vec3 point);

// Allows for 5 mm of the sensor's noise.
static inline bool tp_world_on_floor(const tp_world_settings *settings, tp_vec3 point) {
  return point.z <= settings->floor + 0.005F;
}

#endif
