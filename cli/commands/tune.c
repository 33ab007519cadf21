#include <math.h>

#include "cli/commands/tune_plans.h"
#include "cli/options.h"
#include "cli/report.h"
#include "eval/speed/training_trials.h"
#include "train/rl/baseline_task.h"
#include "train/rl/residual_task.h"

typedef enum { PLAN, BATCH, COMPACT, VARIED, FULL, RESIDUAL, RL, JOBS } job_kind;
static const char kJobs[] = "plan batch compact varied full residual rl";

static void report_row(cli_call *call, const char *name, const char *unit, const tp_tuning *tuning,
                       cJSON *rows) {
  const double from = tp_tuning_break_even(tuning, tuning->start);
  char verdict[2 * TP_HINT_SIZE] = "the CPU";
  if (isfinite(from))
    (void)snprintf(verdict, sizeof verdict, "the GPU%s, from %.0f %ss",
                   tuning->cudnn ? " with cuDNN" : "", floor(from) + 1, unit);
  if (tuning->difference[0])
    (void)snprintf(verdict, sizeof verdict, "the CPU, as the GPU differs: %s", tuning->difference);
  cli_report_line(call, "%-9s %-7s %9.3f %9.3f %9.0f  %s", name, unit, 1e3 * tuning->cpu,
                  1e3 * tuning->gpu, 1e3 * (tuning->start + tuning->setup), verdict);
  (void)fflush(stdout);
  cJSON *row = cJSON_CreateObject();
  cJSON_AddItemToArray(rows, row);
  cJSON_AddStringToObject(row, "job", name);
  cJSON_AddStringToObject(row, "unit", unit);
  cJSON_AddNumberToObject(row, "cpu_ms", 1e3 * tuning->cpu);
  cJSON_AddNumberToObject(row, "gpu_ms", 1e3 * tuning->gpu);
  cJSON_AddNumberToObject(row, "start_ms", 1e3 * (tuning->start + tuning->setup));
  cJSON_AddBoolToObject(row, "matched", !tuning->difference[0]);
  cJSON_AddBoolToObject(row, "cudnn", tuning->cudnn);
  cJSON_AddNumberToObject(row, "gpu_from", floor(from) + 1);
}

static tp_status tune_denoiser(const cli_call *call, const char *name, tp_tuning *tuning,
                               tp_error *error) {
  tp_model_config config;
  TP_TRY(tp_model_config_load(name, &config, error));
  const tp_device_job job = tp_denoiser_job(&config, 0);
  const tp_status status = tp_tune(&job, call->device, call->threads, tuning, error);
  tp_model_config_free(&config);
  return status;
}

static tp_status tune_sac(const cli_call *call, job_kind kind, tp_tuning *tuning, tp_error *error) {
  tp_sac_run run = {tp_residual_shape(), tp_residual_learning(), TP_RESIDUAL_ARMS, true};
  if (kind == RL) {
    tp_robot robot = {0};
    TP_TRY(tp_robot_load(NULL, &robot, error));
    run = (tp_sac_run){tp_baseline_shape(&robot.arm), tp_baseline_learning(TP_POLICY_RL),
                       .environments = 1};
    tp_robot_free(&robot);
  }
  const tp_device_job job = tp_sac_job(&run);
  return tp_tune(&job, call->device, call->threads, tuning, error);
}

static tp_status tune(cli_call *call, job_kind kind, cJSON *rows, tp_error *error) {
  char name[TP_HINT_SIZE];
  tp_tuning tuning;
  tp_word_at(kJobs, (int)kind, name);
  if (kind <= BATCH) {
    const tp_device_job job = kind == PLAN ? cli_plan_job() : cli_batch_job();
    TP_TRY(tp_tune(&job, call->device, call->threads, &tuning, error));
  } else {
    TP_TRY(kind <= FULL ? tune_denoiser(call, name, &tuning, error)
                        : tune_sac(call, kind, &tuning, error));
  }
  report_row(call, name, kind <= BATCH ? "plan" : kind <= FULL ? "step" : "update", &tuning, rows);
  return TP_OK;
}

static tp_status name_device(cli_call *call, const char *key, tp_device_kind kind,
                             tp_error *error) {
  tp_backend *backend = NULL;
  TP_TRY(tp_backend_open((tp_device){kind, .fp32 = call->device.fp32}, call->threads, &backend,
                         error));
  cli_report_text(call, key, backend->name);
  tp_backend_close(backend);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  const char *only = NULL;
  const cli_option options[] = {
      {"--only", "JOB[,JOB...]", "some of plan, batch, compact, varied, full, residual and rl",
       .text = &only},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  uint64_t wanted = UINT64_MAX;
  if (only) TP_TRY(tp_word_set(kJobs, "job", only, &wanted, error));
  if (call->device.kind != TP_ANY_DEVICE)
    return CLI_MISUSE(call, error, "this runs on both devices, so it takes no --device");
  TP_TRY(name_device(call, "cpu", TP_CPU, error));
  TP_TRY(name_device(call, "gpu", TP_CUDA, error));
  cJSON *rows = cli_report_rows(call, "jobs");
  cli_report_line(call, "\n%-9s %-7s %9s %9s %9s  %s", "job", "ms for", "CPU", "GPU", "start-up",
                  "auto takes");
  for (job_kind kind = PLAN; kind < JOBS; kind++) {
    if (wanted >> kind & 1U) TP_TRY(tune(call, kind, rows, error));
  }
  return TP_OK;
}

const cli_command cli_tune = {
    .name = "tune",
    .usage = "[--only JOB[,JOB...]]",
    .summary = "Try each job on the CPU and the GPU, so that --device auto can choose",
    .example = "thread tune --only plan",
    .run = run,
};
