// A timed motion of the whole arm.
#ifndef CORE_PLAN_H_
#define CORE_PLAN_H_

#include "core/backdrop.h"
#include "core/box.h"
#include "core/robot.h"

#define TP_PLAN_FORMAT "thread.plan"

enum { TP_MAX_KEEP_OUT = 10 };

// Boxes along the base's axes, which the arm stays out of whatever the cloud shows.
typedef struct {
  int count;
  tp_box boxes[TP_MAX_KEEP_OUT];
} tp_keep_out;

// Each box is two opposite corners.
tp_status tp_keep_out_add(tp_keep_out *zones, const tp_vec3 *corners, int boxes, tp_error *error);

// Frames are one control period apart, and the arm moves linearly from each to the next.
typedef struct {
  int frame_count;
  float *configs;           // [frame_count, dof], owned
  tp_vec3 goal, direction;  // see tp_goal
  float margin, floor;      // m; what the plan was checked with
  tp_keep_out keep_out;     // likewise
  float clearance;          // m, from the body to the cloud; NaN if unchecked
} tp_plan;

// The file also holds the times, joint velocities and backbones, which follow from the frames.
tp_status tp_plan_write(const char *path, const tp_plan *plan, const tp_robot *robot,
                        tp_error *error);
tp_status tp_plan_write_with(const char *path, const tp_plan *plan, const tp_robot *robot,
                             tp_backdrop backdrop, tp_error *error);
// A zeroed `robot` is filled from the file, or with the default robot if the file holds none.
// A loaded one is used as it is. Either way the caller frees it.
// Of a file from elsewhere only `joints` and `soft` are required. The goal then defaults to the
// last frame's tip, the margin and the floor to 0, and the clearance to NaN.
tp_status tp_plan_read(const char *path, tp_plan *plan, tp_robot *robot, tp_error *error);
// Central differences, and rest at both ends.
float tp_plan_velocity(const tp_plan *plan, int dof, int frame, int coordinate);
// What `copy` held is not freed.
tp_status tp_plan_copy(const tp_plan *plan, int dof, tp_plan *copy, tp_error *error);
// Adds the frames of `more`, which starts where the plan ends. The plan may be empty.
tp_status tp_plan_append(tp_plan *plan, const tp_plan *more, int dof, tp_error *error);
void tp_plan_free(tp_plan *plan);

#endif
