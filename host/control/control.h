// What one run of the controller is to do, and on which robot.
#ifndef HOST_CONTROL_CONTROL_H_
#define HOST_CONTROL_CONTROL_H_

#include "core/records/camera_log.h"
#include "core/records/episode_log.h"
#include "core/robot/rig_config.h"
#include "host/control/agent.h"
#include "host/control/teleop.h"
#include "host/control/touch.h"
#include "host/vision/depth_rig.h"

// What a rig adds. Its time runs on by itself, and nothing on it moves unconfirmed.
typedef struct {
  tp_rig_limits limits;
  void *self;
  // Asked, with the arm at rest, about each plan that leaves what was confirmed before; or NULL.
  tp_status (*confirm)(void *self, const tp_plan *plan, tp_error *error);
  bool patient;                // the planner works within a step, since the clock is an emulator's
  bool senses_shape;           // and not only the tip
  const double *reading_time;  // at which the latest state's oldest part was taken; or NULL
} tp_hardware_options;

typedef struct {
  const tp_robot *robot;
  // A rig's is behind its session's safety monitor. The controller puts any other behind its own.
  tp_driver driver;
  tp_actuation actuation;
  const tp_hardware_options *hardware;  // NULL in the simulator, and in a caller's own loop
  tp_tip_sensor tip_sensor;
  float least_touch;     // m, if the usual is too little for this arm
  tp_depth_rig *vision;  // a rig's depth cameras, which the driver is behind; or NULL

  // Either an agent, which plans from the sensed arm,
  tp_agent *agent;
  const tp_evidence *evidence;
  tp_goal goal;
  uint64_t seed;
  bool looks;  // through the tip's camera, if the driver has one and the method checks its plans
  bool withdraws;  // after the goal, to where it started. The time limit then begins again
  // or a plan, which is never replaced. The joints must be at its start. Its limits are checked,
  // and an agent beside it gives the residual policy,
  const tp_plan *plan;
  tp_checker *checker;  // and this, unless NULL, checks the way to it and what the camera shows
  bool keeps_time;      // its steps are timed, so it cannot go on after a pause
  bool open_loop;       // track it with no feedback, and whatever shape the soft arm has
  // Unless NULL, this is asked at rest after that plan, and after each that it gives. It replaces
  // the finished one with a checked one that starts at its end, or frees it to end the run.
  struct {
    void *self;
    tp_status (*next)(void *self, tp_plan *plan, tp_error *error);
  } legs;
  // or a person,
  tp_teleop *teleop;
  // or a policy that is being trained.
  struct {
    void *self;
    tp_command (*command)(void *self);
  } learner;

  double time_limit;  // s; 0 takes twice that of a plan
  // Each of these may be NULL.
  tp_learnt *learnt;  // carried from run to run, so that the tip does not sag
  tp_journal *journal;
  tp_touch *touch;  // zeroed
  tp_camera_log *camera_log;
  tp_experience *experience;
  struct tp_sim *sim;  // whose `truth` is recorded in place of what is sensed
  void (*truth)(const struct tp_sim *sim, tp_state *state);
} tp_control;

#endif
