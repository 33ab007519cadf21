// What a command is. Each has a file of its own, and is named in CLI_COMMANDS.
#ifndef CLI_COMMAND_H_
#define CLI_COMMAND_H_

#include <stdint.h>

#include "core/util/files.h"
#include "core/util/status.h"
#include "kernels/backend.h"

typedef struct cli_call cli_call;

typedef struct {
  const char *name;     // one word, or two as in "train planner"
  const char *usage;    // what follows the name
  const char *summary;  // one line
  const char *example;  // a whole command line
  // Starts with cli_parse (cli/options.h), and gives its results through cli/report.h.
  tp_status (*run)(cli_call *call, tp_error *error);
  bool spans_ranks;  // under mpirun or srun; other commands run once in each process
} cli_command;

// One run of the program.
struct cli_call {
  const cli_command *command;
  int argc;  // from the last word of the command's name on
  const char **argv;

  // The flags that every command takes, set by cli_parse.
  bool json;
  bool force, degrees;  // of the commands that have those flags
  tp_claim output;
  uint64_t seed;  // 0 unless given
  bool seed_given;
  int threads;  // OpenMP's default is set to it too
  tp_device device;
  const char *device_name;

  struct cJSON *results;
};

// In the order of the help, under its headings.
// clang-format off
#define CLI_COMMANDS(HEADING, X) \
  HEADING("Plan and move") \
  X(demo) X(plan) X(batch) X(check) X(run) X(inspect) \
  HEADING("Prepare a scene") \
  X(scan) X(cloud) X(holes) \
  HEADING("Look at files and convert them") \
  X(view) X(info) X(export) X(recover) \
  HEADING("Set up a robot or a computer") \
  X(doctor) X(calibrate) X(emulate) X(tune) \
  HEADING("Train") \
  X(demos) X(teleop) X(train_planner) X(train_residual) X(train_bc) X(train_rl) X(train_bc_rl) \
  HEADING("Route cables") \
  X(route) X(cable) X(g1) X(rollouts) X(train_skill) X(train_router) X(train_segmenter) \
  HEADING("Measure") \
  X(bench_tables) X(bench_speed) X(bench_sac) X(bench_prior) X(bench_tracking) X(bench_rig) \
  X(bench_confidence) X(bench_holes) X(bench_seams) X(bench_inspection)
// clang-format on
#define CLI_DECLARE(name) extern const cli_command cli_##name;
#define CLI_NO_HEADING(title)
CLI_COMMANDS(CLI_NO_HEADING, CLI_DECLARE)

#endif
