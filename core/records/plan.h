// A timed motion of the whole arm.
#ifndef CORE_RECORDS_PLAN_H_
#define CORE_RECORDS_PLAN_H_

#include "core/math/aabb.h"
#include "core/math/interpolate.h"
#include "core/records/display_data.h"
#include "core/robot/robot.h"

#define TP_PLAN_FORMAT "thread.plan"

// Each box is two opposite corners. One that is there already is not added.
tp_status tp_boxes_add(tp_boxes *list, const tp_vec3 *corners, int boxes, tp_error *error);
bool tp_same_boxes(const tp_boxes *a, const tp_boxes *b);

typedef enum { TP_FOUND_ELSEWHERE, TP_FOUND_BY_NETWORK, TP_FOUND_BY_SEARCH } tp_plan_source;

// "network", "search", or NULL.
const char *tp_plan_source_name(tp_plan_source source);

// Frames are one control period apart, and the arm moves linearly from each to the next.
typedef struct tp_plan {
  int frame_count;
  float *configs;                    // [frame_count, dof], owned
  tp_vec3 goal, direction;           // see tp_goal
  float margin, floor;               // m; what the plan was checked with
  tp_boxes keep_out, declared_free;  // likewise
  float clearance;                   // m, from the body to the nearest surface; NaN if unchecked
  float unseen_depth;                // m, that the soft arm goes into what was not seen
  tp_plan_source found_by;
  const struct tp_plan *history;  // how the arm came to its start, or NULL; written, and not read
} tp_plan;

// The file also holds the times, joint velocities and backbones, which follow from the frames.
tp_status tp_plan_write(const char *path, const tp_plan *plan, const tp_robot *robot,
                        tp_display_data display_data, tp_error *error);
// A zeroed `robot` is filled from the file, or with the default robot if the file holds none.
// A loaded one is used as it is. Either way the caller frees it.
// Of a file from elsewhere only `joints` and `soft` are required. The goal then defaults to the
// last frame's tip, the margin and the floor to 0, and the clearance to NaN.
// A plan for another control period is resampled to the robot's, and is then unchecked.
tp_status tp_plan_read(const char *path, tp_plan *plan, tp_robot *robot, tp_error *error);
// The frames that came before a plan's, which may be none. The caller frees them either way.
tp_status tp_plan_read_history(const char *path, const tp_robot *robot, tp_plan *history,
                               tp_error *error);
// Makes the history, which may be empty, that of whatever follows `plan`. It keeps the very first
// frame, which the cell lies round, and that plan's own.
tp_status tp_history_extend(tp_plan *history, const tp_plan *plan, int dof, tp_error *error);
// Central differences, and rest at both ends.
float tp_plan_velocity(const tp_plan *plan, const tp_arm *arm, int frame, int coordinate);
// What `copy` held is not freed.
tp_status tp_plan_copy(const tp_plan *plan, int dof, tp_plan *copy, tp_error *error);
// Adds the frames of `more`, which starts where the plan ends. The plan may be empty.
tp_status tp_plan_append(tp_plan *plan, const tp_plan *more, int dof, tp_error *error);
bool tp_plan_ends_at(const tp_plan *plan, int dof, const float *config);
void tp_plan_free(tp_plan *plan);

static inline void tp_plan_at(const tp_plan *plan, int dof, float at, float *config) {
  tp_interpolate_rows(plan->configs, plan->frame_count, dof, at, config);
}

static inline const float *tp_plan_end(const tp_plan *plan, int dof) {
  return plan->configs + (ptrdiff_t)(plan->frame_count - 1) * dof;
}

#endif
