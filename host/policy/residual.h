// The residual policy: small offsets of the planned shape. Training and control share all of it.
// The paper's sees one step and works alone. One that *remembers* (history.h) works on top of
// feedback, and acts in the mount's frame. One that *recurs* (recurrent.h) gives the soft commands
// themselves, under rough dynamics.
#ifndef HOST_POLICY_RESIDUAL_H_
#define HOST_POLICY_RESIDUAL_H_

#include "core/robot/arm.h"
#include "core/sensor/cloud.h"
#include "host/policy/history.h"
#include "host/policy/recurrent.h"
#include "infer/check/checker.h"
#include "infer/nn/policy.h"
#include "threadplan/driver.h"

enum { TP_RESIDUAL_ACTIONS = 3 };

#define TP_MAX_OFFSET 0.02F  // m, along each axis
// The policy has learnt to remove the whole error by itself. Beside feedback, which does so too,
// its full corrections would overshoot.
#define TP_RESIDUAL_BESIDE_FEEDBACK 0.5F

enum { TP_MAX_EXPERIENCE = 8192 };

// What a policy saw at consecutive steps, the actions that were then applied, and the tip's errors
// in the same frame and units. Start zeroed.
typedef struct {
  int count;
  float observations[TP_MAX_EXPERIENCE * TP_HISTORY_OBSERVATIONS];  // in rows of the policy's width
  tp_vec3 actions[TP_MAX_EXPERIENCE], errors[TP_MAX_EXPERIENCE];
} tp_experience;

// Adds to a raw observation where the plan has the arm at that frame.
void tp_residual_aim(const tp_arm *arm, const tp_plan *plan, int frame, tp_raw_observation *raw);
// The offset that an action in [-1, 1] stands for.
tp_vec3 tp_residual_offset(const float *action);

// The most of `offset`, down to none, that brings the sensed body no nearer to the cloud, its
// surfaces or the floor, unless it leaves a clearance of the margin and `comfort` (m).
tp_vec3 tp_residual_check(tp_checker *checker, const tp_state *state, tp_vec3 offset,
                          float comfort);

// A policy that drives one arm, or a constant offset in its place.
typedef struct {
  tp_vec3 constant;  // if `policy` is zeroed
  tp_policy policy;
  bool remembers, recurs;
  tp_actor actor;
  float *observation, *action;  // in the back end's memory
  tp_pool memory;
} tp_residual;

// Refuses a rigid arm.
tp_status tp_residual_suits(const tp_robot *robot, tp_error *error);
// See tp_policy_load_for. `residual` must not move. Close it even if this fails.
tp_status tp_residual_open(tp_backend *backend, const tp_robot *robot, const char *path,
                           tp_residual *residual, tp_error *error);
// The shipped policy for rough dynamics is found under this name.
#define TP_ROUGH_POLICY "residual-rough"
// As tp_residual_open, with a new policy that remembers, and corrects nothing yet.
tp_status tp_residual_open_blank(tp_backend *backend, const tp_robot *robot, tp_residual *residual,
                                 tp_error *error);
tp_status tp_residual_fix(tp_vec3 offset, tp_residual *residual, tp_error *error);
// Safe on a zeroed one.
void tp_residual_close(tp_residual *residual);
// Both arrays are as wide as the policy's. With no policy it writes nothing.
tp_status tp_residual_run(const tp_residual *residual, const float *observation, float *action,
                          tp_error *error);
// For one that does not recur.
tp_status tp_residual_act(const tp_residual *residual, const float *observation, tp_vec3 *offset,
                          tp_error *error);

#endif
