#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/options.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "core/files.h"
#include "train/trainer.h"

enum { VALIDATIONS = 10 };
#define CHECKPOINT_PERIOD 60.0  // s

typedef struct {
  const char *demos, *config, *init, *robot, *output;
  int steps;
  bool resume, force;
  char checkpoint[TP_PATH_SIZE];
} flags;

typedef struct {
  tp_backend *backend;
  tp_robot robot;
  tp_demos demos;
  tp_model init, model;
  tp_model_config config;
  tp_trainer *trainer;
  double loss;  // smoothed
  tp_validation validation;
} training;

static volatile sig_atomic_t stop_asked;

static void ask_to_stop(int signal_number) {
  (void)signal_number;
  stop_asked = 1;
}

static void catch_signals(void) {
  struct sigaction action = {.sa_handler = ask_to_stop, .sa_flags = SA_RESTART};
  sigemptyset(&action.sa_mask);
  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
}

static tp_status spare_model(const flags *given, tp_error *error) {
  if (given->force || !tp_file_exists(given->output)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                 "%s: exists already; choose another name, or add --force to replace it",
                 given->output);
}

static tp_status check_outputs(flags *given, tp_error *error) {
  TP_TRY(spare_model(given, error));
  if (snprintf(given->checkpoint, TP_PATH_SIZE, "%s.checkpoint", given->output) >= TP_PATH_SIZE) {
    return TP_REJECT(error, "the output's path is too long");
  }
  if (!given->resume && !given->force && tp_file_exists(given->checkpoint)) {
    return TP_FAIL(
        error, TP_BAD_INPUT, "output_exists",
        "%s: holds an unfinished run; add --resume to go on with it, or --force to start "
        "afresh",
        given->checkpoint);
  }
  return tp_file_check_writable(given->checkpoint, error);
}

static tp_status load_config(const flags *given, training *run, tp_error *error) {
  if (!given->init) return tp_model_config_load(given->config, &run->config, error);
  TP_TRY(tp_model_load(given->init, &run->init, error));
  if (!given->config) return tp_model_config_parse(run->init.config.text, &run->config, error);
  TP_TRY(tp_model_config_load(given->config, &run->config, error));
  if (tp_same_network(&run->config.network, &run->init.config.network)) return TP_OK;
  return TP_REJECT(error, "%s: its `network` differs from that of the config %s", given->init,
                   given->config);
}

static tp_status prepare(const cli_call *call, const flags *given, training *run, tp_error *error) {
  TP_TRY(load_config(given, run, error));
  TP_TRY(tp_backend_open(call->device, call->threads, &run->backend, error));
  if (given->robot) TP_TRY(tp_robot_load(given->robot, &run->robot, error));
  TP_TRY(tp_demos_read(given->demos, &run->demos, &run->robot, error));
  TP_TRY(tp_model_create(&run->config, &run->robot, call->seed, &run->model, error));
  if (given->init) {
    memcpy(run->model.weights, run->init.weights, run->init.denoiser->network.size * sizeof(float));
    run->model.normaliser = run->init.normaliser;
    run->model.trained_steps = run->init.trained_steps;
  }
  const tp_trainer_settings settings = {.steps = given->steps, .seed = call->seed};
  TP_TRY(tp_trainer_open(run->backend, &run->model, &run->demos, settings, &run->trainer, error));
  if (!given->resume) return TP_OK;
  if (!tp_file_exists(given->checkpoint)) {
    cli_note("There is no %s, so training starts afresh.", given->checkpoint);
    return TP_OK;
  }
  TP_TRY(tp_trainer_resume(run->trainer, given->checkpoint, error));
  cli_note("Resuming after step %d.", tp_trainer_steps_done(run->trainer));
  return TP_OK;
}

static tp_status show_validation(training *run, cli_progress *progress, tp_error *error) {
  TP_TRY(tp_trainer_validate(run->trainer, &run->validation, error));
  if (run->validation.scenes == 0) return TP_OK;
  cli_progress_clear(progress);
  cli_note("step %d: loss %.4f, validation loss %.4f, median tip error %.1f mm",
           tp_trainer_steps_done(run->trainer), run->loss, run->validation.loss,
           1e3 * run->validation.tip_error);
  return TP_OK;
}

static tp_status take_step(training *run, cli_progress *progress, tp_error *error) {
  tp_loss loss;
  TP_TRY(tp_trainer_step(run->trainer, &loss, error));
  run->loss = isnan(run->loss) ? loss.total : 0.95 * run->loss + 0.05 * loss.total;
  const int done = tp_trainer_steps_done(run->trainer);
  const int steps = tp_trainer_steps(run->trainer);
  char note[32];
  (void)snprintf(note, sizeof note, "loss %.4f", run->loss);
  cli_progress_update(progress, done, note);
  const int period = steps < 100 * VALIDATIONS ? 100 : steps / VALIDATIONS;
  return done % period == 0 && done < steps ? show_validation(run, progress, error) : TP_OK;
}

// Ends with a checkpoint, so that nothing is lost if the model cannot be written.
static tp_status train(const flags *given, training *run, cli_progress *progress, tp_error *error) {
  double saved = omp_get_wtime();
  while (tp_trainer_steps_done(run->trainer) < tp_trainer_steps(run->trainer) && !stop_asked) {
    TP_TRY(take_step(run, progress, error));
    if (omp_get_wtime() - saved < CHECKPOINT_PERIOD) continue;
    TP_TRY(tp_trainer_save(run->trainer, given->checkpoint, error));
    saved = omp_get_wtime();
  }
  TP_TRY(tp_trainer_save(run->trainer, given->checkpoint, error));
  if (!stop_asked) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "interrupted",
                 "stopped after step %d of %d and saved %s; run the same command with --resume",
                 tp_trainer_steps_done(run->trainer), tp_trainer_steps(run->trainer),
                 given->checkpoint);
}

static void report(cli_call *call, const flags *given, const training *run, double seconds) {
  cli_report_text(call, "config", run->config.name);
  cli_report_text(call, "backend", run->backend->name);
  cli_report_count(call, "parameters", tp_network_weight_count(&run->model.denoiser->network));
  cli_report_count(call, "demonstrations", run->demos.count);
  cli_report_count(call, "steps", tp_trainer_steps(run->trainer));
  cli_report_number(call, "seconds", seconds, "%.1f");
  cli_report_number(call, "loss", run->loss, isnan(run->loss) ? NULL : "%.4f");
  const bool validated = run->validation.scenes > 0;
  cli_report_count(call, "validation_scenes", run->validation.scenes);
  cli_report_number(call, "validation_loss", run->validation.loss, validated ? "%.4f" : NULL);
  cli_report_number(call, "median_tip_error", run->validation.tip_error,
                    validated ? "%.4f m" : NULL);
  cli_report_message(call, "Wrote %s.", given->output);
}

static tp_status train_and_save(cli_call *call, flags *given, training *run, tp_error *error) {
  const double started = omp_get_wtime();
  TP_TRY(check_outputs(given, error));
  TP_TRY(prepare(call, given, run, error));
  catch_signals();
  cli_progress progress = cli_progress_start("training", tp_trainer_steps_done(run->trainer),
                                             tp_trainer_steps(run->trainer));
  const tp_status status = train(given, run, &progress, error);
  cli_progress_clear(&progress);
  TP_TRY(status);
  TP_TRY(tp_trainer_validate(run->trainer, &run->validation, error));
  TP_TRY(spare_model(given, error));  // one may have appeared meanwhile
  TP_TRY(tp_model_save(given->output, &run->model, error));
  (void)remove(given->checkpoint);
  report(call, given, run, omp_get_wtime() - started);
  return TP_OK;
}

static tp_status run_command(cli_call *call, tp_error *error) {
  flags given = {0};
  const cli_option options[] = {
      {"--demos", "DEMOS.h5", "the demonstrations", .input = &given.demos, .required = true},
      {"--output", "MODEL.h5", "the model to write", .output = &given.output, .required = true},
      {"--config", "NAME|FILE", "compact (the default), full, or a YAML file",
       .input = &given.config},
      {"--steps", "N", "training steps, in place of the config's", .integer = &given.steps,
       .low = 1, .high = 1e9},
      {"--init", "MODEL.h5", "start from this model's weights, and by default its config",
       .input = &given.init},
      {"--robot", "NAME|FILE", "the robot, if the demonstrations name none", .input = &given.robot},
      {"--resume", NULL, "go on from MODEL.h5.checkpoint, if there is one", .on = &given.resume},
      {"--force", NULL, "replace an existing model or unfinished run", .on = &given.force},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  training run = {.loss = NAN};
  const tp_status status = train_and_save(call, &given, &run, error);
  tp_trainer_close(run.trainer);
  tp_model_free(&run.model);
  tp_model_free(&run.init);
  tp_model_config_free(&run.config);
  tp_demos_free(&run.demos);
  tp_robot_free(&run.robot);
  tp_backend_close(run.backend);
  return status;
}

const cli_command cli_train_planner = {
    .name = "train planner",
    .usage =
        "--demos DEMOS.h5 [--config NAME|FILE] [--steps N] [--init MODEL.h5] [--resume] -o "
        "MODEL.h5",
    .summary = "Train the planner's denoiser on demonstrations",
    .example = "thread train planner --demos demos.h5 -o model.h5",
    .run = run_command,
};
