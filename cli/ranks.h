// Running a command as one of several ranks, and keeping to this process's share of the machine.
#ifndef CLI_RANKS_H_
#define CLI_RANKS_H_

#include "cli/command.h"

// Sets `call->device.ranks` under a launcher. All but the leading rank fall silent.
tp_status cli_join_ranks(cli_call *call, tp_error *error);
// cli_report_finish, for the job as a whole.
int cli_leave_ranks(cli_call *call, tp_status status, tp_error *error);

// The threads that a command takes unless it is told otherwise.
int cli_allotted_threads(const tp_ranks *ranks);

#endif
