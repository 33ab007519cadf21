#include <string.h>

#include "cli/report.h"
#include "cli/training.h"
#include "train/diffusion/trainer_job.h"

enum { DEFAULT_DEMOS = 24000, MAX_DEMOS = 100000, DEMO_POINTS = 2048 };

typedef struct {
  const char *demos, *config, *init, *robot;
  int steps, count;
  bool mine;
  tp_training training;
} flags;

typedef struct {
  tp_backend *backend;
  tp_robot robot;
  tp_demos demos;
  tp_model init, model;
  tp_model_config config;
  tp_denoiser_training fitting;
} training;

static tp_status load_config(const flags *given, training *run, tp_error *error) {
  const char *usual = given->demos ? TP_COMPACT_MODEL : TP_DEFAULT_MODEL;
  if (!given->init)
    return tp_model_config_load(given->config ? given->config : usual, &run->config, error);
  TP_TRY(tp_model_load(given->init, &run->init, error));
  if (!given->config) return tp_model_config_parse(run->init.config.text, &run->config, error);
  TP_TRY(tp_model_config_load(given->config, &run->config, error));
  if (tp_same_network(&run->config.network, &run->init.config.network)) return TP_OK;
  return TP_REJECT(error, "%s: its `network` differs from that of the config %s", given->init,
                   given->config);
}

static tp_status gather_demos(const cli_call *call, const flags *given, training *run,
                              tp_error *error) {
  if (given->demos && given->count)
    return CLI_MISUSE(call, error, "give --demos or --count, not both");
  if (given->robot || !given->demos) TP_TRY(tp_robot_load(given->robot, &run->robot, error));
  if (given->demos) return tp_demos_read(given->demos, &run->demos, &run->robot, error);
  tp_demonstration_settings settings = {.robot = &run->robot,
                                        .families = (tp_family[]){TP_FAMILY_VARIED},
                                        .family_count = 1,
                                        .seed = call->seed,
                                        .threads = call->threads,
                                        .ranks = call->device.ranks};
  int replaced = 0;
  run->demos =
      (tp_demos){.count = given->count ? given->count : DEFAULT_DEMOS, .cloud_size = DEMO_POINTS};
  settings.progress = cli_progress("demos");
  return tp_demonstrate(&settings, &run->demos, &replaced, error);
}

static tp_status prepare(cli_call *call, const flags *given, training *run, tp_error *error) {
  TP_TRY(load_config(given, run, error));
  TP_TRY(cli_choose_device(call, tp_denoiser_job(&run->config, given->steps), error));
  TP_TRY(tp_backend_open(call->device, call->threads, &run->backend, error));
  TP_TRY(gather_demos(call, given, run, error));
  TP_TRY(tp_model_create(&run->config, &run->robot, call->seed, &run->model, error));
  if (given->init) {
    memcpy(run->model.weights, run->init.weights, run->init.denoiser->network.size * sizeof(float));
    run->model.normaliser = run->init.normaliser;
    run->model.trained_steps = run->init.trained_steps;
  }
  const tp_trainer_settings settings = {
      .steps = given->steps, .seed = call->seed, .mine = given->mine};
  return tp_trainer_open(run->backend, &run->model, &run->demos, settings, &run->fitting.trainer,
                         error);
}

static void report(cli_call *call, const flags *given, const training *run) {
  cli_report_text(call, "config", run->config.name);
  cli_report_text(call, "backend", run->backend->name);
  cli_report_count(call, "parameters", tp_network_weight_count(&run->model.denoiser->network));
  cli_report_count(call, "demonstrations", run->demos.count);
  cli_report_count(call, "steps", tp_trainer_steps(run->fitting.trainer));
  cli_report_number(call, "seconds", run->fitting.seconds, "%.1f");
  cli_report_number(call, "loss", run->fitting.loss, isnan(run->fitting.loss) ? NULL : "%.4f");
  const bool validated = run->fitting.validation.scenes > 0;
  cli_report_count(call, "validation_scenes", run->fitting.validation.scenes);
  cli_report_number(call, "validation_loss", run->fitting.validation.loss,
                    validated ? "%.4f" : NULL);
  cli_report_number(call, "median_tip_error", run->fitting.validation.tip_error,
                    validated ? "%.4f m" : NULL);
  cli_report_message(call, "Wrote %s.", given->training.output);
}

static tp_status train_and_save(cli_call *call, flags *given, training *run, tp_error *error) {
  if (given->mine && !given->init)
    return CLI_MISUSE(call, error, "--mine needs --init, the model whose failures are mined");
  given->training.ranks = call->device.ranks;
  TP_TRY(tp_training_check(&given->training, error));
  TP_TRY(prepare(call, given, run, error));
  run->fitting.model = &run->model;
  const tp_job job = tp_trainer_job(&run->fitting);
  TP_TRY(cli_train(&job, given->training, error));
  report(call, given, run);
  return TP_OK;
}

static tp_status run_command(cli_call *call, tp_error *error) {
  flags given = {0};
  const cli_option options[] = {
      {"--demos", "DEMOS.h5",
       "the demonstrations (default: the expert makes them, in varied scenes)",
       .input = &given.demos},
      {"--count", "N", "demonstrations for the expert to make (default: 24000)",
       .integer = &given.count, .low = 1, .high = MAX_DEMOS},
      CLI_TRAINING_OPTIONS(&given.training),
      {"--config", "NAME|FILE",
       "a shipped model's, full, or a YAML file (default: compact with --demos, else varied)",
       .input = &given.config},
      {"--steps", "N", "training steps, in place of the config's", .integer = &given.steps,
       .low = 1, .high = 1e9},
      {"--init", "MODEL.h5", "start from this model's weights, and by default its config",
       .input = &given.init},
      {"--mine", NULL, "dwell on the demonstrations that the model of --init does worst on",
       .on = &given.mine},
      {"--robot", "NAME|FILE", "the robot (default: that of the demonstrations, or ur5-soft2)",
       .input = &given.robot},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  training run = {0};
  const tp_status status = train_and_save(call, &given, &run, error);
  tp_trainer_close(run.fitting.trainer);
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
        "[--demos DEMOS.h5] [--config NAME|FILE] [--steps N] [--init MODEL.h5] [--resume] -o "
        "MODEL.h5",
    .summary = "Train the planner's denoiser on demonstrations",
    .example = "thread train planner --demos demos.h5 -o model.h5",
    .run = run_command,
    .spans_ranks = true,
};
