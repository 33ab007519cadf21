// Notices what enters the robot's cell: returns in space that the map holds to be free, which are
// not of the arm. Each is remembered until a camera sees through its place.
#ifndef HOST_VISION_CELL_WATCH_H_
#define HOST_VISION_CELL_WATCH_H_

#include "host/vision/depth_rig.h"
#include "infer/check/checker.h"

// What each camera's returns in it have proved to be.
typedef struct {
  float solid_at[TP_MAX_DEPTH_CAMERAS];   // m, the depth at which one was of a known solid
  int hidden_with[TP_MAX_DEPTH_CAMERAS];  // the map's count of images when one was by hidden space
  bool intrudes;
} tp_watched_voxel;

typedef struct {
  tp_vec3 place, ray;  // the ray is the unit direction in which it was seen
  float spread;        // m, by which it may lie across that
  float to_arm;        // m, if the thing may go on as far as the arm; else 0
  int voxel, camera;
} tp_intruding_return;

// Starts zeroed.
typedef struct {
  tp_voxels voxels;
  tp_watched_voxel *watched;  // one for each of those
  tp_intruding_return *intruders;
  int watched_count, intruder_count, capacity;
  tp_vec3 *solids;  // that stand for the intruders in the map
  int solid_count;
} tp_cell_watch;

// Takes in the cameras' new frames, and marks their intruding pixels. The map must hold none of the
// watch's solids meanwhile.
tp_status tp_cell_watch_update(tp_cell_watch *watch, tp_depth_rig *vision, tp_checker *checker,
                               tp_error *error);
void tp_cell_watch_free(tp_cell_watch *watch);

#endif
