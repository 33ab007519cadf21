// One simulated episode, scored.
#ifndef EVAL_ROLLOUT_H_
#define EVAL_ROLLOUT_H_

#include "envs/sim/score.h"
#include "rig/session.h"

typedef struct {
  const tp_robot *robot;
  const tp_scene *scene;
  uint64_t seed;  // of the hidden dynamics, the noise and the sampling
  // Either an agent, which is given `evidence` or if that is NULL the scene's scan, or a plan.
  tp_agent *agent;
  const tp_evidence *evidence;
  const tp_plan *plan;
  const tp_goal *goal;    // that the agent is given, or NULL for the scene's, which the score takes
  bool looks, open_loop;  // see tp_control
  // For an episode on an emulated rig, through its drivers. `robot` is then narrowed.
  const tp_rig *rig;
  tp_rig_calibration *calibration;
  tp_experience *experience;  // or NULL
  bool withdraws;             // see tp_control
  tp_dynamics dynamics;       // of an episode that is not on a rig
  tp_camera_log *camera_log;  // or NULL
} tp_rollout;

// From the true tip to that of the plan then followed, over every control step; NaN with no plan. m
typedef struct {
  float rms, worst;
} tp_tracking_error;

tp_tracking_error tp_tracking_error_of(const tp_arm *arm, const tp_episode *episode);

typedef struct {
  tp_score score;
  tp_plan_report report;
  bool cut_short;  // by a refusal to plan, a guard or a diverged simulation; never a success
  tp_error cause;  // if so
  tp_touch touch;
  bool withdrew;  // from the goal to its start, with no collision on the whole way
} tp_outcome;

// An episode that goes badly is still TP_OK. The caller frees the zeroed `episode` either way.
tp_status tp_roll_out(const tp_rollout *rollout, tp_episode *episode, tp_outcome *outcome,
                      tp_error *error);

#endif
