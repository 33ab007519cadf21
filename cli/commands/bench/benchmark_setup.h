// The benchmark that a command's flags describe, in the simulator or on an emulated rig.
#ifndef CLI_COMMANDS_BENCH_BENCHMARK_SETUP_H_
#define CLI_COMMANDS_BENCH_BENCHMARK_SETUP_H_

#include "cli/planning.h"
#include "eval/benchmark.h"

// Opens the planning's context, which the benchmark borrows from, and reports what is to be run.
// The caller sets the family.
tp_status cli_open_benchmark(cli_call *call, cli_planning *planning, int episodes,
                             tp_benchmark *benchmark, tp_error *error);

#endif
