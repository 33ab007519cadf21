// The one control loop, over the robot interface.
#ifndef HOST_CONTROL_H_
#define HOST_CONTROL_H_

#include "core/episode.h"
#include "host/agent.h"
#include "host/tracker.h"

typedef struct {
  const tp_robot *robot;
  tp_driver driver;
  tp_actuation actuation;

  // Either an agent, which plans from the sensed arm,
  tp_agent *agent;
  const tp_cloud *cloud;
  tp_vec3 goal, direction;  // see tp_goal
  uint64_t seed;
  bool looks;  // through the tip's camera, if the driver has one and the method checks its plans
  // or a plan to track with feedback. The joints must be at its start. Only its limits are checked.
  const tp_plan *plan;
  bool open_loop;  // for measuring: track it with no feedback

  int most_steps;
  // Gives the state to record in place of the sensed one, or is NULL. It is passed `driver.self`.
  void (*truth)(void *self, tp_state *state);
} tp_control;

// Runs until the arm has settled at the plan's end, and stops the driver whatever happens. Fills
// the zeroed episode's frames and plans as far as it got; the caller frees it. `report` is that of
// the last attempt from rest.
tp_status tp_control_run(const tp_control *control, tp_episode *episode, tp_plan_report *report,
                         tp_error *error);

#endif
