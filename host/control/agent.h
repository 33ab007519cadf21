// The methods, and one of them loaded and ready to drive a robot.
#ifndef HOST_CONTROL_AGENT_H_
#define HOST_CONTROL_AGENT_H_

#include "host/policy/baseline_policy.h"
#include "host/policy/residual.h"
#include "infer/planning/planner.h"

typedef enum {
  TP_METHOD_DEFAULT,
  TP_METHOD_NO_PRIOR,
  TP_METHOD_NETWORK_ONLY,
  TP_METHOD_PAPER,
  TP_METHOD_DIFFUSION,
  TP_METHOD_BC,
  TP_METHOD_RL,
  TP_METHOD_BC_RL,
  TP_METHOD_EXPERT,
  TP_METHOD_COUNT,
} tp_method;

typedef enum {
  TP_SOURCE_PLANNER,
  TP_SOURCE_POLICY,  // acts step by step, with no plan
  TP_SOURCE_EXPERT,  // reads the true scene, so its plan is made outside and given
} tp_method_source;

typedef struct {
  const char *name;
  tp_method_source source;
  tp_planner_kind planner;
  bool feedback;  // on the soft arm's shape
  bool replans;
  bool residual;
  tp_policy_kind policy;  // of a method whose source is one
} tp_method_traits;

tp_method_traits tp_method_traits_of(tp_method method);
tp_status tp_method_parse(const char *name, tp_method *method, tp_error *error);

typedef struct {
  tp_method method;
  const char *model_path, *policy_path;  // NULL takes the shipped one
  tp_planner_settings planner;           // the method sets its kind
  bool no_feedback, no_residual;         // for ablations
  bool noise_weights;      // in place of the model's, to show what its training is worth
  bool rough;              // the dynamics are, for which a residual policy is shipped
  bool blank_policy;       // take one that has learnt nothing, to be adapted
  bool constant_residual;  // take `residual` (m) at every step, in place of a policy
  tp_vec3 residual;
  const tp_model *model;  // that is loaded already and outlives the agent, in place of its path
} tp_agent_settings;

#define TP_DEFAULT_AGENT ((tp_agent_settings){.planner = TP_DEFAULT_PLANNER})

// Its fields are for reading. One thread uses an agent at a time.
typedef struct {
  const tp_robot *robot;
  tp_method_traits traits;  // less what the settings leave out
  tp_backend *backend;
  tp_baseline_policy baseline;    // zeroed unless the source is a policy
  tp_model model, clutter_model;  // each zeroed if there is no use for it
  tp_planner *planner;            // or NULL
  tp_residual residual;
  // One thread of the CPU. On a rig the policy runs while another thread replans on `backend`.
  tp_backend *residual_backend;
} tp_agent;

// For tp_planner_settings.
static inline const tp_model *tp_agent_clutter_model(const tp_agent *agent) {
  return agent->clutter_model.weights ? &agent->clutter_model : NULL;
}

// The name of the shipped denoiser that a method takes unless it is given one.
const char *tp_usual_model(tp_method method, const tp_arm *arm);

// The back end and the robot must outlive the agent, which must not move. Close it even if this
// fails.
tp_status tp_agent_open(tp_backend *backend, const tp_robot *robot,
                        const tp_agent_settings *settings, tp_agent *agent, tp_error *error);
// For an agent that was opened with `no_residual`, since planning alone needs none.
tp_status tp_agent_add_residual(const tp_agent_settings *settings, tp_agent *agent,
                                tp_error *error);
// Safe on a zeroed agent.
void tp_agent_close(tp_agent *agent);

#endif
