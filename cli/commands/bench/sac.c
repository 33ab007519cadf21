#include <stdio.h>

#include "cli/options.h"
#include "cli/report.h"
#include "core/io/hdf5.h"
#include "eval/speed/roofline.h"
#include "eval/speed/run_python.h"
#include "eval/speed/sac_speed.h"
#include "eval/speed/step_speed.h"

// The paper's residual policy has these observations and actions.
enum { OBSERVATIONS = 28, ACTIONS = 3, STORED = 100000, SIZES = 2, MAX_SEEDS = 100 };
enum { ARMS = 4096 };

static const int widths[SIZES] = {256, 64};

// The learning rate is the one that Stable-Baselines3's authors tuned for the task.
static const tp_pendulum_trial pendulum = {
    .width = 256, .learning_rate = 1e-3F, .period = 200, .max_steps = 20000, .solved = -200};

typedef struct {
  float seconds;
  int seeds;
  const char *python;

  uint64_t first_seed;
  tp_backend *backend;
  tp_machine_limits limits;
  tp_update_rate rates[SIZES];
  double steps[MAX_SEEDS];
  tp_step_rates arm_steps;
  cJSON *peer;
} job;

static tp_status measure_ours(job *work, tp_error *error) {
  if (work->seconds > 0) TP_TRY(tp_measure_limits(work->backend, &work->limits, error));
  for (int i = 0; i < SIZES && work->seconds > 0; i++) {
    const tp_update_trial trial = {
        {OBSERVATIONS, ACTIONS, {widths[i], widths[i]}}, STORED, work->seconds};
    TP_TRY(tp_time_updates(work->backend, &trial, &work->rates[i], error));
  }
  if (work->seconds > 0)
    TP_TRY(tp_time_steps(work->backend, &(tp_step_trial){ARMS, work->seconds, false},
                         &work->arm_steps, error));
  for (int i = 0; i < work->seeds; i++) {
    const uint64_t seed = work->first_seed + i;
    TP_TRY(tp_solve_pendulum(work->backend, &pendulum, seed, &work->steps[i], error));
    cli_note("Pendulum, seed %llu: %g steps", (unsigned long long)seed, work->steps[i]);
  }
  return TP_OK;
}

static tp_status write_job(const void *context, const char *folder, tp_error *error) {
  const job *work = context;
  char path[TP_PATH_SIZE];
  tp_h5 file;
  tp_h5_create(&file, tp_path_in(folder, "job.h5", path), "thread.peer", error);
  tp_h5_write_integer(&file, "threads", work->backend->threads);
  tp_h5_write_number(&file, "seconds", work->seconds);
  tp_h5_write_integer(&file, "observations", OBSERVATIONS);
  tp_h5_write_integer(&file, "actions", ACTIONS);
  tp_h5_write_integer(&file, "stored", STORED);
  float sizes[SIZES];
  for (int i = 0; i < SIZES; i++) sizes[i] = (float)widths[i];
  tp_h5_write_floats(&file, "widths", TP_H5_SHAPE(SIZES), sizes);
  tp_h5_write_integer(&file, "first_seed", (int64_t)(work->first_seed % INT32_MAX));
  tp_h5_write_integer(&file, "seeds", work->seeds);
  tp_h5_write_integer(&file, "width", pendulum.width);
  tp_h5_write_number(&file, "learning_rate", pendulum.learning_rate);
  tp_h5_write_integer(&file, "period", pendulum.period);
  tp_h5_write_integer(&file, "most_steps", pendulum.max_steps);
  tp_h5_write_number(&file, "solved", pendulum.solved);
  return tp_h5_close(&file);
}

static void report_rates(cli_call *call, const job *work) {
  cJSON *rows = cli_report_rows(call, "updates");
  cli_report_line(call, "\n%-7s %-26s %9s %6s  %s", "layers", "", "updates/s", "ratio",
                  "best settings");
  for (int i = 0; i < SIZES; i++) {
    char layers[TP_NAME_SIZE];
    (void)snprintf(layers, sizeof layers, "%dx%d", widths[i], widths[i]);
    const double share = work->rates[i].flops / work->limits.flops;
    cli_report_line(call, "%-7s %-26s %9.0f %6s  %.0f%% of the machine's limit", layers, "THREAD",
                    work->rates[i].updates, "", 100 * share);
    cJSON *row = cJSON_CreateObject();
    cJSON_AddNumberToObject(row, "width", widths[i]);
    cJSON_AddNumberToObject(row, "rate", work->rates[i].updates);
    cJSON_AddNumberToObject(row, "share_of_limit", share);
    cJSON_AddItemToArray(rows, row);
    const cJSON *peers = cJSON_GetArrayItem(cJSON_GetObjectItem(work->peer, "updates"), i);
    const cJSON *peer = NULL;
    cJSON_ArrayForEach(peer, peers) {
      const double rate = cJSON_GetNumberValue(cJSON_GetObjectItem(peer, "rate"));
      const char *form = cJSON_GetStringValue(cJSON_GetObjectItem(peer, "form"));
      cli_report_line(call, "%-7s %-26s %9.0f %6.2f  %s", "", peer->string, rate,
                      work->rates[i].updates / rate, form ? form : "");
    }
  }
}

static void report_arm_steps(cli_call *call, const tp_step_rates *rates) {
  cli_report_line(call, "\nControl steps a second, with %d arms in the batch:", ARMS);
  cli_report_number(call, "batched_dynamics", rates->dynamics, "%.0f");
  cli_report_number(call, "batched_steps", rates->batched, "%.0f");
  cli_report_number(call, "mujoco_steps", rates->mujoco, "%.0f");
}

// A seed that was not solved makes the mean NaN.
static void report_steps(cli_call *call, const char *list, const char *mean, const double *steps,
                         int seeds) {
  double sum = 0;
  for (int i = 0; i < seeds; i++) sum += steps[i];
  cli_report_doubles(call, list, steps, seeds, "%.0f");
  cli_report_number(call, mean, sum / seeds, "%.0f");
}

static void report_pendulum(cli_call *call, const job *work) {
  cli_report_line(call, "\nSteps until Pendulum's mean return is %g or more:", pendulum.solved);
  report_steps(call, "pendulum_steps", "mean_steps", work->steps, work->seeds);
  if (!work->peer) return;
  double steps[MAX_SEEDS];
  const cJSON *found = cJSON_GetObjectItem(work->peer, "pendulum_steps");
  for (int i = 0; i < work->seeds; i++)
    steps[i] = cJSON_GetNumberValue(cJSON_GetArrayItem(found, i));
  report_steps(call, "sb3_pendulum_steps", "sb3_mean_steps", steps, work->seeds);
}

static tp_status measure(cli_call *call, job *work, tp_error *error) {
  tp_device device = call->device;
  device.fp32 = true;  // as SAC is, and so its limit must be
  TP_TRY(tp_backend_open(device, call->threads, &work->backend, error));
  cli_report_text(call, "backend", work->backend->name);
  TP_TRY(measure_ours(work, error));
  const tp_script script = {work->python, "sac.py", write_job, work};
  const tp_status status = tp_run_script(&script, &work->peer, error);
  if (status == TP_OK && !work->peer) cli_note(TP_NO_PEER);
  if (work->seconds > 0) report_rates(call, work);
  if (work->seconds > 0) report_arm_steps(call, &work->arm_steps);
  if (work->seeds > 0) report_pendulum(call, work);
  cli_report_json(call, "peer",
                  work->peer ? cJSON_Duplicate(work->peer, true) : cJSON_CreateNull());
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.seconds = 3};
  const cli_option options[] = {
      {"--seconds", "S", "how long to time each size and setting (default: 3); 0 times nothing",
       .number = &work.seconds, .low = 0, .high = 600},
      {"--pendulum", "SEEDS", "also solve Pendulum with this many seeds, which takes minutes",
       .integer = &work.seeds, .low = 0, .high = MAX_SEEDS},
      {"--python", "PROGRAM", "a Python with the peers (default: that of bench/setup.sh)",
       .text = &work.python},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  work.first_seed = call->seed;
  const tp_status status = measure(call, &work, error);
  cJSON_Delete(work.peer);
  tp_backend_close(work.backend);
  return status;
}

const cli_command cli_bench_sac = {
    .name = "bench sac",
    .usage = "[--seconds S] [--pendulum SEEDS] [--python PROGRAM]",
    .summary = "Compare the policies' learner with Stable-Baselines3 and SBX",
    .example = "thread bench sac --threads 2 --device cpu",
    .run = run,
};
