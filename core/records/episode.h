// The record of one run.
#ifndef CORE_RECORDS_EPISODE_H_
#define CORE_RECORDS_EPISODE_H_

#include "core/records/plan.h"
#include "core/robot/arm.h"
#include "core/sensor/cloud.h"
#include "core/sensor/mesh.h"
#include "threadplan/driver.h"

#define TP_EPISODE_FORMAT "thread.episode"

// Every pointer is owned, but for the display data's and the replay's.
typedef struct {
  int frame_count;
  tp_state *states;      // [frame_count], as truly simulated, or on a real rig as sensed
  tp_command *commands;  // [frame_count - 1]; each leads from its state to the next
  int plan_count;
  tp_plan *plans;    // [plan_count], in the order in which they were followed
  int *plan_starts;  // [plan_count], the frame at which each took over
  tp_vec3 goal;
  char *scene;              // the text of a scene file
  tp_mesh scene_mesh;       // the triangles that the text leaves out
  bool success, collision;  // with no scene, a collision cannot be known of
  bool simulated;           // and not on a rig, even an emulated one
  float tip_distance;
  int arrival;    // the frame at which it was at the goal, if it then withdrew; or else 0
  char *stopped;  // why it was cut short, or NULL
  // These are written, and not read.
  tp_display_data display_data;
  const struct tp_replay_data *replay_data;  // or NULL
} tp_episode;

// These grow a zeroed episode. The first state comes with no command, and each later one with the
// command that led to it.
tp_status tp_episode_add_frame(tp_episode *episode, const tp_command *command,
                               const tp_state *state, tp_error *error);
// Copies the plan, which takes over at `first_frame`.
tp_status tp_episode_add_plan(tp_episode *episode, const tp_plan *plan, int dof, int first_frame,
                              tp_error *error);

// Sets `tip_distance` from the last state or the arrival, and `success` if that is `near` and
// nothing stopped it.
void tp_episode_conclude(tp_episode *episode, const tp_arm *arm, float near);
// Fails with TP_UNSAFE if it collided or missed its goal.
tp_status tp_episode_verdict(const tp_episode *episode, tp_error *error);

tp_status tp_episode_write(const char *path, const tp_episode *episode, const tp_robot *robot,
                           tp_error *error);
// `robot` is treated as in tp_plan_read.
tp_status tp_episode_read(const char *path, tp_episode *episode, tp_robot *robot, tp_error *error);
void tp_episode_free(tp_episode *episode);

#endif
