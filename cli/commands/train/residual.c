#include <omp.h>
#include <string.h>

#include "api/context.h"
#include "cli/planning.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/training.h"
#include "train/rl/batch_sim.h"
#include "train/rl/residual_task.h"
#include "train/tracking/trainer.h"

typedef struct {
  cli_planning planning;
  tp_training training;
  tp_learning_settings learning;
  cli_numbers hidden;
  int arm_count, scene_count;
  bool paper_rewards;
  const char *simulator;
  bool batched;

  tp_policy policy;
  tp_scene_pool pool;
  tp_arm_vec_env *arms;
  tp_learner *learner;
  tp_tracking_trainer *tracking;
} job;

static tp_status choose_simulator(cli_call *call, job *work, tp_error *error) {
  const tp_robot *robot = &work->planning.context->robot;
  if (!work->simulator) {
    work->batched = tp_batch_sim_suits(robot, &(tp_error){0}) == TP_OK;
    return TP_OK;
  }
  work->batched = strcmp(work->simulator, "batched") == 0;
  if (work->batched) return tp_batch_sim_suits(robot, error);
  if (strcmp(work->simulator, "mujoco") == 0) return TP_OK;
  return CLI_MISUSE(call, error, "there is no simulator '%s'; choose batched or mujoco",
                    work->simulator);
}

static tp_status make_pool(const cli_call *call, job *work, tp_error *error) {
  tp_agent_settings agent = work->planning.context->settings;
  agent.method = TP_METHOD_DIFFUSION;
  agent.no_residual = true;
  agent.planner.unchecked = true;
  const tp_scene_pool_settings settings = {.robot = &work->planning.context->robot,
                                           .seed = call->seed,
                                           .count = work->scene_count,
                                           .curriculum = true,
                                           .agent = &agent,
                                           .progress = cli_progress("planning")};
  return tp_scene_pool_open(work->planning.context->backend, &settings, &work->pool, error);
}

static tp_status train_for_rough(cli_call *call, job *work, tp_policy_shape shape,
                                 tp_error *error) {
  const tp_context *context = work->planning.context;
  if (work->paper_rewards)
    return CLI_MISUSE(call, error, "under rough dynamics there are no rewards, nor SAC");
  if (work->simulator && !work->batched)
    return CLI_MISUSE(call, error, "under rough dynamics only the batched simulator trains");
  const tp_tracking_training training = {
      &context->robot, work->hidden.count ? shape.hidden : NULL,
      work->learning.steps ? work->learning.steps : TP_TRACKING_STEPS, context->backend->threads,
      call->seed};
  TP_TRY(tp_tracking_trainer_open(&training, &work->policy, &work->tracking, error));
  const tp_job learning = tp_tracking_trainer_job(work->tracking);
  TP_TRY(cli_train(&learning, work->training, error));
  cli_report_policy(call, &work->policy);
  cli_report_message(call, "Wrote %s.", work->training.output);
  return TP_OK;
}

static tp_status prepare(cli_call *call, job *work, tp_policy_shape shape, tp_error *error) {
  cli_planning *planning = &work->planning;
  if (!work->learning.steps) work->learning.steps = tp_residual_learning().steps;
  TP_TRY(tp_residual_suits(&planning->context->robot, error));
  TP_TRY(tp_policy_create(TP_POLICY_RESIDUAL, shape, &planning->context->robot, call->seed,
                          &work->policy, error));
  tp_residual_scale(&work->policy);
  tp_policy_set_fact(&work->policy, "paper_rewards", work->paper_rewards);
  TP_TRY(make_pool(call, work, error));
  tp_arm_task task = tp_residual_task(&planning->context->robot,
                                      work->paper_rewards ? tp_paper_rewards() : tp_fine_rewards());
  task.batched = work->batched;
  TP_TRY(tp_arm_vec_env_open(planning->context->backend, &work->pool, &task, work->arm_count,
                             &work->arms, error));
  work->learning.seed = call->seed;
  return tp_learner_open(planning->context->backend, &work->policy,
                         tp_arm_vec_env_batch(work->arms), &work->learning, &work->learner, error);
}

// The trainer for rough dynamics has no use for a GPU.
static tp_status choose_device(cli_call *call, const job *work, tp_policy_shape shape,
                               tp_error *error) {
  tp_dynamics dynamics = TP_DYNAMICS_ORDINARY;
  TP_TRY(tp_dynamics_parse(work->planning.settings.dynamics, &dynamics, error));
  if (dynamics == TP_DYNAMICS_ROUGH) return TP_OK;
  const bool batched = !work->simulator || strcmp(work->simulator, "batched") == 0;
  tp_sac_run run = {shape, work->learning, work->arm_count, batched};
  if (!run.learning.steps) run.learning.steps = tp_residual_learning().steps;
  return cli_choose_device(call, tp_sac_job(&run), error);
}

static tp_status train(cli_call *call, job *work, tp_error *error) {
  const double started = omp_get_wtime();
  cli_planning *planning = &work->planning;
  tp_policy_shape shape = tp_residual_shape();
  TP_TRY(cli_hidden_widths(call, &work->hidden, &shape, error));
  work->training.ranks = call->device.ranks;
  TP_TRY(tp_training_check(&work->training, error));
  TP_TRY(cli_settle(call, planning, error));
  TP_TRY(choose_device(call, work, shape, error));
  TP_TRY(api_open(&planning->settings, call->device, &planning->context, error));
  TP_TRY(choose_simulator(call, work, error));
  if (planning->context->settings.rough) return train_for_rough(call, work, shape, error);
  TP_TRY(prepare(call, work, shape, error));
  const tp_job learning = tp_learner_job(work->learner);
  const double prepared = omp_get_wtime();
  TP_TRY(cli_train(&learning, work->training, error));
  const double updating = tp_learner_updating_seconds(work->learner);
  const double rollouts = omp_get_wtime() - prepared - updating;  // with the log and checkpoints
  cli_report_policy(call, &work->policy);
  cli_report_text(call, "backend", work->planning.context->backend->name);
  cli_report_text(call, "simulator", work->batched ? "batched" : "mujoco");
  cli_report_count(call, "stage", tp_arm_vec_env_stage(work->arms));
  cli_report_number(call, "command_time", omp_get_wtime() - started, "%.1f s");
  cli_report_number(call, "pool_time", work->pool.seconds, "%.1f s");
  cli_report_number(call, "update_time", updating, "%.1f s");
  cli_report_number(call, "rollout_time", rollouts, "%.1f s");
  cli_report_number(call, "rollout_share_in_mujoco",
                    tp_arm_vec_env_engine_seconds(work->arms) / rollouts, "%.2f");
  cli_report_message(call, "Wrote %s.", work->training.output);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = cli_planning_defaults(CLI_NO_MODEL),
              .learning = tp_residual_learning(),
              .arm_count = TP_RESIDUAL_ARMS,
              .scene_count = TP_RESIDUAL_SCENES};
  work.learning.steps = 0;  // each trainer has its own default
  const cli_option options[] = {
      CLI_TRAINING_OPTIONS(&work.training),
      CLI_ROBOT_OPTION(&work.planning.settings.robot),
      {"--dynamics", "NAME",
       "ordinary trains the paper's policy by SAC, and rough a recurrent one by gradients",
       .text = &work.planning.settings.dynamics},
      {"--simulator", "NAME", "batched (the default, unless the tip has a tool) or mujoco",
       .text = &work.simulator},
      {"--model", "FILE", "the denoiser whose plans are followed (default: the shipped one)",
       .input = &work.planning.settings.model},
      {"--arms", "N", "arms that are simulated side by side", .integer = &work.arm_count, .low = 1,
       .high = TP_MAX_ARMS},
      {"--scenes", "N", "scenes that are scanned and planned beforehand; each takes about 1 MB",
       .integer = &work.scene_count, .low = 2 * (TP_STAGES - 1), .high = TP_MAX_POOL_SCENES},
      {"--paper-rewards", NULL, "keep the paper's reward constants", .on = &work.paper_rewards},
      CLI_HIDDEN_OPTION(&work.hidden),
      CLI_LEARNING_OPTIONS(&work.learning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = train(call, &work, error);
  tp_tracking_trainer_close(work.tracking);
  tp_learner_close(work.learner);
  tp_arm_vec_env_close(work.arms);
  tp_scene_pool_close(&work.pool);
  tp_policy_free(&work.policy);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_train_residual = {
    .name = "train residual",
    .usage = "[--dynamics rough] [--steps N] [--resume] -o POLICY.h5",
    .summary = "Train the residual policy on simulated arms",
    .example = "thread train residual -o residual.h5",
    .run = run,
    .spans_ranks = true,
};
