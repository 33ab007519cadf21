// What the training commands share: their flags, signals and progress.
//
//   tp_training training = {0};
//   const cli_option options[] = {CLI_TRAINING_OPTIONS(&training), {0}};
//   TP_TRY(cli_parse(call, options, error));
//   TP_TRY(tp_training_check(&training, error));
//   ...
//   TP_TRY(cli_train(&job, training, error));
#ifndef CLI_TRAINING_H_
#define CLI_TRAINING_H_

#include "cli/options.h"
#include "cli/progress.h"
#include "eval/speed/training_trials.h"
#include "train/data/demonstrate.h"
#include "train/rl/learner.h"

// clang-format off
#define CLI_TRAINING_OPTIONS(training)                                                          \
  {"--output", "MODEL.h5", "the model to write; its log is MODEL.h5.csv",                       \
   .output = &(training)->output, .required = true, .keeps_old = true},                         \
  {"--resume", NULL, "go on from MODEL.h5.checkpoint, if there is one",                         \
   .on = &(training)->resume},                                                                  \
  {"--force", NULL, "replace an existing model or unfinished run", .on = &(training)->force}

// Each keeps the value that the tp_learning_settings has, unless it is given.
#define CLI_LEARNING_OPTIONS(settings) CLI_GROUP("Reinforcement learning", \
  {"--steps", "N", "control steps, summed over the arms",                                       \
   .integer = &(settings)->steps, .low = 1, .high = 1e9},                                       \
  {"--updates", "N", "updates after each step of all the arms",                                 \
   .integer = &(settings)->updates, .low = 1, .high = 1e4},                                     \
  {"--warm-up", "N", "steps before the first update",                                           \
   .integer = &(settings)->warm_up, .high = 1e9},                                               \
  {"--batch", "N", "transitions in an update",                                                  \
   .integer = &(settings)->sac.batch, .low = 1, .high = 65536},                                 \
  {"--buffer", "N", "transitions that are kept",                                                \
   .integer = &(settings)->sac.buffer, .low = 1, .high = 1e9},                                  \
  {"--learning-rate", "RATE", "the rate of the critics and the temperature",                         \
   .number = &(settings)->sac.learning_rate, .low = 1e-8, .high = 1},                           \
  {"--actor-learning-rate", "RATE", "the actor's rate",                                             \
   .number = &(settings)->sac.actor_learning_rate, .low = 1e-8, .high = 1},                     \
  {"--discount", "GAMMA", "the worth of a reward one step later",                               \
   .number = &(settings)->sac.discount, .low = 0, .high = 1})

// Follow it with cli_hidden_widths.
#define CLI_HIDDEN_OPTION(widths)                                                               \
  {"--hidden", "W1,W2,...", "the hidden layers' widths",                                        \
   .numbers = (widths), .low = 1, .high = TP_MAX_HIDDEN_LAYERS}
// clang-format on

// Leaves the shape as it is if --hidden was not given.
tp_status cli_hidden_widths(const cli_call *call, const cli_numbers *widths, tp_policy_shape *shape,
                            tp_error *error);

// tp_train, with progress on standard error. SIGINT, SIGTERM and SIGUSR1 stop it at a checkpoint.
tp_status cli_train(const tp_job *job, tp_training training, tp_error *error);
// Settles the call's device for the job, and reports why if that passes over a GPU.
tp_status cli_choose_device(cli_call *call, tp_device_job job, tp_error *error);
#define CLI_CONSOLE ((tp_console){cli_train, cli_note, cli_progress(NULL)})
// The policy's kind, robot, sizes and facts.
void cli_report_policy(cli_call *call, const tp_policy *policy);

#endif
