// Planning as jobs for tp_tune. A trial plans in the benchmark's first scenes on each device, and
// has the CPU check the GPU's plans.
#ifndef CLI_COMMANDS_TUNE_PLANS_H_
#define CLI_COMMANDS_TUNE_PLANS_H_

#include "kernels/device_choice.h"

// From a cloud to its checked plan, one at a time.
tp_device_job cli_plan_job(void);
// Many goals in one scene, by tp_plan_many.
tp_device_job cli_batch_job(void);

#endif
