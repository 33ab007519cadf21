// Reading a command's arguments.
//
//   const char *cloud = NULL;
//   int steps = 4;
//   cli_numbers goal = {0};
//   const cli_option options[] = {
//       {"CLOUD", .input = &cloud, .required = true},
//       {"--goal", "X,Y,Z", "where the tip ends", .numbers = &goal, .low = 3, .high = 3},
//       {"--steps", "N", "denoising steps", .integer = &steps, .low = 1, .high = 1000},
//       {0}};
//   TP_TRY(cli_parse(call, options, error));
#ifndef CLI_OPTIONS_H_
#define CLI_OPTIONS_H_

#include "cli/command.h"
#include "core/records/cheap_files.h"

enum { CLI_MAX_NUMBERS = 64 };

typedef struct {
  int count;
  float values[CLI_MAX_NUMBERS];
  double exact[CLI_MAX_NUMBERS];  // as typed, which a surveyor's coordinates need
} cli_numbers;

// The values, or NULL if there are none.
static inline const void *cli_given(const cli_numbers *numbers) {
  return numbers->count ? numbers->values : NULL;
}

typedef struct {
  int count;
  const char *paths[CLI_MAX_NUMBERS];
} cli_paths;

typedef struct {
  const char *name;   // "--flag", or "WORD" for an argument that is known by its position
  const char *value;  // what the help calls a flag's value
  const char *help;

  // Set exactly one. It keeps its value if the option is not given.
  bool *on;
  const char **text;
  const char **input;   // a file that is read, or a shipped file's name
  cli_paths *inputs;    // of the last argument, which takes all that are left
  const char **output;  // also spelt -o if named --output; must be writable, and no input
  int *integer;
  float *number;
  cli_numbers *numbers;

  double low, high;  // the range of a number or of a list's length; both 0 for any
  bool required;
  const char *needs;       // flags, of which one must be given with it
  tp_file_test *replaces;  // of an output: what it may replace without --force, or NULL for nothing
  bool keeps_old;          // or the command itself looks after one that exists
} cli_option;

// Puts rows under a heading of the help, which groups of the same title share. Where groups nest,
// the outermost counts. Rows in no group come first.
// clang-format off
#define CLI_GROUP(title, ...) {"(", .help = (title)}, __VA_ARGS__, {.name = ")"}
// clang-format on
#define CLI_GOAL_GROUP "What the arm is to do"
#define CLI_DETAIL_GROUP "How the tip arrives and moves"
#define CLI_START_GROUP "Where the arm starts"
#define CLI_FILES_GROUP "Reading the scene's files"
#define CLI_MAP_GROUP "Clearance and free space"
#define CLI_METHOD_GROUP "The method"
#define CLI_VISION_GROUP "Models that read photographs and words"

// Is added by cli_parse for an output, unless that `keeps_old`.
#define CLI_FORCE_OPTION(call) \
  { "--force", NULL, "replace the output, whatever it holds", .on = &(call)->force }

// `options` ends with {0}. After --help this ends the program, so call it before anything else.
tp_status cli_parse(cli_call *call, const cli_option *options, tp_error *error);
// What cli_parse does for an option's `numbers`.
tp_status cli_parse_numbers(const cli_call *call, const cli_option *option, const char *text,
                            tp_error *error);
// Of scored episodes: --seed, or else the benchmark's own.
uint64_t cli_first_scored_seed(const cli_call *call);
// Bad usage. Adds where to find help.
#define CLI_MISUSE(call, error, ...) \
  (tp_error_set(error, "bad_usage", __VA_ARGS__), cli_point_to_help(call, error), TP_BAD_INPUT)
void cli_point_to_help(const cli_call *call, tp_error *error);

#endif
