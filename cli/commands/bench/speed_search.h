// The part of `thread bench speed` that times the rigid UR5 on MotionBenchMaker, beside a peer.
#ifndef CLI_COMMANDS_BENCH_SPEED_SEARCH_H_
#define CLI_COMMANDS_BENCH_SPEED_SEARCH_H_

#include "cli/command.h"

typedef struct {
  const char *folder;  // of the problems
  const char *peer;    // a program, or NULL for that of bench/setup.sh
  int per_set;
  bool alone;
} cli_search_timing;

tp_status cli_time_searches(cli_call *call, const cli_search_timing *asked, tp_error *error);

#endif
