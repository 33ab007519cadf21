// thread train bc, rl and bc-rl.
#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/training.h"
#include "train/imitation/bc_dataset.h"
#include "train/imitation/dagger.h"

typedef struct {
  const char *robot_name, *demos_path, *init_path;
  cli_numbers hidden;
  tp_training training;
  tp_baseline_settings settings;
  tp_imitation_settings imitation;
  tp_learning_settings learning;

  tp_backend *backend;
  tp_robot robot;
  tp_demos demos;
  tp_pool sample_memory;
  tp_policy policy;
  tp_baseline_task task;
  tp_imitator *imitator;
  tp_learner *learner;
} job;

// clang-format off
#define COMMON_OPTIONS(work)                                                                      \
  CLI_TRAINING_OPTIONS(&(work)->training),                                                        \
  CLI_ROBOT_OPTION(&(work)->robot_name),                                                          \
  {"--arms", "N", "arms that are simulated side by side",                                         \
   .integer = &(work)->settings.arms, .low = 1, .high = TP_MAX_ARMS},                             \
  {"--scenes", "N", "scenes that are scanned beforehand",                                         \
   .integer = &(work)->settings.scenes, .low = 2 * (TP_STAGES - 1), .high = TP_MAX_POOL_SCENES}

#define SAC_OPTIONS(work)                                                                         \
  COMMON_OPTIONS(work),                                                                           \
  CLI_LEARNING_OPTIONS(&(work)->learning),                                                        \
  {"--paper-rewards", NULL, "keep the paper's reward constants",                                  \
   .on = &(work)->settings.paper_rewards}
// clang-format on

static tp_status create_policy(const cli_call *call, job *work, tp_error *error) {
  tp_policy_shape shape = tp_baseline_shape(&work->robot.arm);
  TP_TRY(cli_hidden_widths(call, &work->hidden, &shape, error));
  TP_TRY(
      tp_policy_create(work->settings.kind, shape, &work->robot, call->seed, &work->policy, error));
  tp_baseline_scale(&work->policy);
  return TP_OK;
}

static tp_status open_task(const cli_call *call, job *work, tp_error *error) {
  work->settings.robot = &work->robot;
  work->settings.seed = call->seed;
  work->settings.progress = cli_progress("scanning");
  return tp_baseline_task_open(work->backend, &work->settings, &work->task, error);
}

static tp_status prepare_imitation(const cli_call *call, job *work, tp_job *run, tp_error *error) {
  TP_TRY(tp_backend_open(call->device, call->threads, &work->backend, error));
  if (work->robot_name) TP_TRY(tp_robot_load(work->robot_name, &work->robot, error));
  TP_TRY(tp_demos_read(work->demos_path, &work->demos, &work->robot, error));
  TP_TRY(create_policy(call, work, error));
  tp_policy_set_fact(&work->policy, "demonstrations", work->demos.count);
  work->imitation.seed = call->seed;
  tp_imitation_request request = {
      .policy = &work->policy, .task = &work->task, .settings = work->imitation};
  const tp_status status =
      tp_bc_dataset_from_demos(&work->robot.arm, &work->demos, work->backend->threads,
                               &work->sample_memory, &request.samples, error);
  if (status == TP_BAD_INPUT) tp_error_prefix(error, "%s", work->demos_path);
  TP_TRY(status);
  tp_demos_free(&work->demos);
  TP_TRY(open_task(call, work, error));
  TP_TRY(tp_imitator_open(work->backend, &request, &work->imitator, error));
  *run = tp_imitator_job(work->imitator);
  return TP_OK;
}

static tp_status prepare_learning(cli_call *call, job *work, tp_job *run, tp_error *error) {
  TP_TRY(tp_robot_load(work->robot_name, &work->robot, error));
  if (work->init_path) {
    TP_TRY(tp_baseline_load(TP_POLICY_BC, work->init_path, &work->robot, &work->policy, error));
    work->policy.kind = work->settings.kind;
  } else {
    TP_TRY(create_policy(call, work, error));
  }
  tp_policy_set_fact(&work->policy, "paper_rewards", work->settings.paper_rewards);
  const tp_sac_run sizes = {work->policy.shape, work->learning,
                            .environments = work->settings.arms};
  TP_TRY(cli_choose_device(call, tp_sac_job(&sizes), error));
  TP_TRY(tp_backend_open(call->device, call->threads, &work->backend, error));
  TP_TRY(open_task(call, work, error));
  work->learning.seed = call->seed;
  TP_TRY(tp_learner_open(work->backend, &work->policy, tp_arm_vec_env_batch(work->task.arms),
                         &work->learning, &work->learner, error));
  *run = tp_learner_job(work->learner);
  return TP_OK;
}

static tp_status train(cli_call *call, job *work, tp_error *error) {
  work->training.ranks = call->device.ranks;
  TP_TRY(tp_training_check(&work->training, error));
  tp_job run;
  TP_TRY(work->demos_path ? prepare_imitation(call, work, &run, error)
                          : prepare_learning(call, work, &run, error));
  TP_TRY(cli_train(&run, work->training, error));
  cli_report_policy(call, &work->policy);
  cli_report_text(call, "backend", work->backend->name);
  if (work->learner) cli_report_count(call, "stage", tp_arm_vec_env_stage(work->task.arms));
  cli_report_message(call, "Wrote %s.", work->training.output);
  return TP_OK;
}

static tp_status run_with(cli_call *call, const cli_option *options, job *work, tp_error *error) {
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = train(call, work, error);
  tp_learner_close(work->learner);
  tp_imitator_close(work->imitator);
  tp_baseline_task_close(&work->task);
  tp_policy_free(&work->policy);
  tp_pool_release(&work->sample_memory);
  tp_demos_free(&work->demos);
  tp_robot_free(&work->robot);
  tp_backend_close(work->backend);
  return status;
}

static tp_status run_bc(cli_call *call, tp_error *error) {
  job work = {.settings = tp_baseline_defaults(TP_POLICY_BC), .imitation = tp_imitation_defaults()};
  const cli_option options[] = {
      {"--demos", "DEMOS.h5", "the demonstrations", .input = &work.demos_path, .required = true},
      COMMON_OPTIONS(&work),
      {"--cloning-updates", "N", "updates on the demonstrations alone",
       .integer = &work.imitation.cloning_updates, .high = 1e9},
      {"--dagger-updates", "N", "updates, each after a step of all the arms; 0 for plain cloning",
       .integer = &work.imitation.dagger_updates, .high = 1e9},
      {"--batch", "N", "samples in an update", .integer = &work.imitation.batch, .low = 1,
       .high = 65536},
      {"--learning-rate", "RATE", "the peak learning rate", .number = &work.imitation.learning_rate,
       .low = 1e-8, .high = 1},
      CLI_HIDDEN_OPTION(&work.hidden),
      {0}};
  return run_with(call, options, &work, error);
}

static tp_status run_rl(cli_call *call, tp_error *error) {
  job work = {.settings = tp_baseline_defaults(TP_POLICY_RL),
              .learning = tp_baseline_learning(TP_POLICY_RL)};
  const cli_option options[] = {SAC_OPTIONS(&work), CLI_HIDDEN_OPTION(&work.hidden), {0}};
  return run_with(call, options, &work, error);
}

static tp_status run_bc_rl(cli_call *call, tp_error *error) {
  job work = {.settings = tp_baseline_defaults(TP_POLICY_BC_RL),
              .learning = tp_baseline_learning(TP_POLICY_BC_RL)};
  const cli_option options[] = {
      {"--init", "BC.h5", "the cloned policy", .input = &work.init_path, .required = true},
      SAC_OPTIONS(&work),
      {0}};
  return run_with(call, options, &work, error);
}

const cli_command cli_train_bc = {
    .name = "train bc",
    .usage = "--demos DEMOS.h5 [--resume] -o POLICY.h5",
    .summary = "Train the baseline that clones demonstrations, with DAgger",
    .example = "thread train bc --demos demos.h5 -o bc.h5",
    .run = run_bc,
    .spans_ranks = true,
};

const cli_command cli_train_rl = {
    .name = "train rl",
    .usage = "[--steps N] [--resume] -o POLICY.h5",
    .summary = "Train the baseline that learns by SAC from scratch",
    .example = "thread train rl -o rl.h5",
    .run = run_rl,
    .spans_ranks = true,
};

const cli_command cli_train_bc_rl = {
    .name = "train bc-rl",
    .usage = "--init BC.h5 [--steps N] [--resume] -o POLICY.h5",
    .summary = "Train the baseline that learns by SAC from a cloned policy",
    .example = "thread train bc-rl --init bc.h5 -o bc-rl.h5",
    .run = run_bc_rl,
    .spans_ranks = true,
};
