// Goals of any kind, tip paths, and tasks of several steps. docs/tasks.md has examples.
#ifndef THREADPLAN_TASK_H_
#define THREADPLAN_TASK_H_

#include "threadplan/threadplan.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TP_MAX_TASK_STEPS = 256, TP_MAX_GOALS = 1000, TP_MAX_PATH_ROWS = 100000 };

// The kinds of step.
typedef enum {
  TP_TASK_REACH,    // go to any one of the step's goals
  TP_TASK_FOLLOW,   // go to the first point, and trace the line through the others
  TP_TASK_DWELL,    // stand still
  TP_TASK_RETRACE,  // go back along the way in
  TP_TASK_HOME,     // end exactly at the robot's home
} tp_task_action;

// One step of a task. Zero leaves each part free, or at its default.
typedef struct {
  tp_task_action action;

  // The goals to reach or the points to follow: `count` points, or for a reach as many joints, or
  // the rows of a file.
  int count;
  const tp_vec3 *points;
  const tp_vec3 *directions;  // that the tip points along at each; or NULL
  const tp_vec3 *x_axes;      // of the tip at each, which fix its roll; or NULL
  const float *joints;        // [count, joint_count]; the soft arm ends straight
  const char *file;           // a table of x, y and z
  tp_vec3 direction, x_axis;  // for each point that has none of its own

  tp_vec3 tool;           // the point of the tip's frame that stands for the tip
  float tolerance;        // m: 0.002 for a goal, and 0.0005 along a path
  float angle_tolerance;  // rad: 0.035
  float speed;            // m/s along a path: 0.02
  float max_gap;          // m between a path's points, beyond which they are taken for a jump
  float seconds;          // of a dwell
  int moves;              // the latest reach and follow steps that a retrace undoes: all
} tp_task_step;

// A whole task, and where the arm starts.
typedef struct {
  const tp_task_step *steps;
  int step_count;
  const char *file;    // in place of those, a task file
  const float *start;  // [dof], or NULL for home
  uint64_t seed;
} tp_task_request;

// What became of a step. Each starts at the frame at which the one before ends.
typedef struct tp_step_record {
  tp_task_action action;
  int first_frame, last_frame;
  int trace_frame;  // at which a follow sets off along its path; for any other step its last
  int goal;         // the one that a reach took, from 0
  tp_vec3 aim;      // where the tip was going, which tells the check what opening it may enter
  tp_vec3 tool;
  float deviation;    // m, from the goal or at most from the path
  float least_speed;  // m/s of a follow, between getting up to speed and braking; else 0
} tp_step_record;

// "reach", "follow" and so on, as a task file has them.
const char *tp_task_action_name(tp_task_action action);

// As tp_plan_motion, for all the steps as one motion. A refusal names the step and the row.
tp_status tp_plan_task(tp_context *context, const tp_task_request *request, tp_motion *motion,
                       tp_error *error);
// As tp_pursue, for a reach with one goal.
tp_status tp_pursue_step(tp_context *context, const tp_task_step *step, uint64_t seed,
                         tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
