// The residual policies' part in a control step. There are three kinds: the paper's, one that
// remembers its latest steps, and a recurrent one that commands the soft arm itself.
#ifndef HOST_CONTROL_CORRECTION_H_
#define HOST_CONTROL_CORRECTION_H_

#include "host/control/controller.h"
#include "host/policy/observation.h"

static inline bool tp_policy_remembers(const tp_controller *run) {
  const tp_agent *agent = run->control.agent;
  return agent && agent->traits.residual && agent->residual.remembers;
}

static inline bool tp_policy_recurs(const tp_controller *run) {
  const tp_agent *agent = run->control.agent;
  return agent && agent->traits.residual && agent->residual.recurs;
}

// Renews the clearances, and returns what the paper's policy is to be told.
tp_raw_observation tp_observe_run(tp_controller *run);
// These two renew the residual offset, as often as the policy did in its training.
tp_status tp_correct_as_paper(tp_controller *run, tp_raw_observation *raw, tp_error *error);
tp_status tp_correct_from_history(tp_controller *run, tp_error *error);
tp_status tp_command_by_policy(tp_controller *run, tp_error *error);

#endif
