#include "kernels/device_choice.h"

#include <math.h>
#include <string.h>

#define PASS_OVER(error, ...) TP_FAIL(error, TP_DEVICE, "passed_over", __VA_ARGS__)

// One process's view of a job.
typedef struct {
  const tp_device_job *job;
  tp_device device;  // its own GPU, with no ranks
  int threads;
  char cpu[TP_HINT_SIZE], gpu[TP_HINT_SIZE];
  tp_gpu_identity identity;
} setting;

static setting setting_of(const tp_device_job *job, tp_device device, int threads) {
  const int gpu = device.ranks ? device.ranks->local_rank : device.gpu;
  return (setting){job, {TP_CUDA, device.fp32, .gpu = gpu}, .threads = threads};
}

static tp_tuning_key key_of(const setting *own) {
  return (tp_tuning_key){own->job->name, own->cpu, own->gpu};
}

static tp_status describe_cpu(setting *own, tp_error *error) {
  tp_backend *backend = NULL;
  TP_TRY(tp_backend_open((tp_device){TP_CPU, .fp32 = own->device.fp32}, own->threads, &backend,
                         error));
  (void)snprintf(own->cpu, sizeof own->cpu, "%s", backend->name);
  own->threads = backend->threads;
  tp_backend_close(backend);
  return TP_OK;
}

// This also finds a GPU that is full or broken.
static tp_status describe_gpu(setting *own, tp_error *error) {
  tp_backend *backend = NULL;
  TP_TRY(tp_backend_open(own->device, 1, &backend, error));
  own->identity = backend->gpu;
  (void)snprintf(own->gpu, sizeof own->gpu, "%s, %s", backend->name, backend->gpu.software);
  tp_backend_close(backend);
  return TP_OK;
}

static tp_status try_out(const setting *own, tp_tuning *tuning, tp_error *error) {
  *tuning = (tp_tuning){.start = tp_gpu_start_seconds()};
  const tp_status status = own->job->trial(own->job, own->device, own->threads, tuning, error);
  tuning->setup = fmax(tuning->setup, 0);
  if (status == TP_OK || strcmp(error->reason, TP_GPU_DIFFERS) != 0) return status;
  (void)snprintf(tuning->difference, sizeof tuning->difference, "%.255s", error->message);
  return TP_OK;
}

tp_status tp_tune(const tp_device_job *job, tp_device device, int threads, tp_tuning *tuning,
                  tp_error *error) {
  setting own = setting_of(job, device, threads);
  TP_TRY(describe_cpu(&own, error));
  TP_TRY(describe_gpu(&own, error));
  TP_TRY(try_out(&own, tuning, error));
  return tp_tuning_write(key_of(&own), tuning, error);
}

// From here on, a failure is the reason to pass the GPU over.
static tp_status judge(const tp_tuning *tuning, double units, tp_error *error) {
  if (tuning->difference[0])
    return PASS_OVER(error, "the GPU's answers differed from the CPU's: %s", tuning->difference);
  const double start = tp_gpu_start_seconds() > 0 ? 0 : tuning->start;
  const double break_even = tp_tuning_break_even(tuning, start);
  if (units > break_even) return TP_OK;
  if (isfinite(break_even))
    return PASS_OVER(error, "the job is too short to repay the GPU's start-up of %.2f s",
                     start + tuning->setup);
  return PASS_OVER(error, "the GPU took %.2f times the CPU's time in a trial of this job",
                   tuning->gpu / tuning->cpu);
}

static tp_status untried(tp_error *error) {
  return PASS_OVER(error,
                   "this job has not been tried with this GPU, driver, build and number of "
                   "threads; run 'thread tune'");
}

static tp_status open_if_promising(setting *own, tp_error *error) {
  if (!tp_has_cuda_driver()) return TP_FAIL(error, TP_DEVICE, "no_driver", "no driver");
  TP_TRY(describe_cpu(own, error));
  if (!own->job->trial) {
    tp_tuning best;
    if (!tp_tuning_read_best(key_of(own), &best)) return untried(error);
    TP_TRY(judge(&best, own->job->units, error));
  }
  return describe_gpu(own, error);
}

static tp_status consult_trial(const setting *own, tp_error *error) {
  tp_tuning tuning;
  if (!tp_tuning_read(key_of(own), &tuning)) {
    if (!own->job->trial) return untried(error);
    const tp_status status = try_out(own, &tuning, error);
    if (status != TP_OK) tp_error_prefix(error, "a trial of the job failed");
    TP_TRY(status);
    (void)tp_tuning_write(key_of(own), &tuning, error);  // or else the next run tries again
  }
  return judge(&tuning, own->job->units, error);
}

static bool trial_took_cudnn(const setting *own) {
  tp_tuning tuning;
  return tp_tuning_read(key_of(own), &tuning) && tuning.cudnn;
}

// A rank that knows its answer early waits here for the others' trials, however long those take.
static tp_status on_every_rank(tp_ranks *ranks, tp_status status, tp_error *error) {
  if (!ranks || !tp_ranks_any(ranks, status != TP_OK)) return status;
  if (status != TP_OK) tp_error_prefix(error, "rank %d", ranks->rank);
  return tp_ranks_agree(ranks, status, error);
}

// Counting GPUs would not do, since a scheduler may show each rank its own alone.
static tp_status check_unshared(tp_ranks *ranks, const setting *own, tp_error *error) {
  if (!ranks) return TP_OK;
  char uuids[TP_MAX_RANKS][sizeof own->identity.uuid];
  memcpy(uuids[ranks->rank], own->identity.uuid, sizeof *uuids);
  tp_ranks_merge(ranks, uuids, ranks->count, sizeof *uuids);
  for (int rank = 1; rank < ranks->count; rank++) {
    for (int earlier = 0; earlier < rank; earlier++) {
      if (memcmp(uuids[earlier], uuids[rank], sizeof *uuids) != 0) continue;
      return TP_FAIL(error, TP_DEVICE, "too_few_gpus",
                     "ranks %d and %d would share a GPU, and training needs one for each; start "
                     "no more ranks on a machine than it has GPUs",
                     earlier, rank);
    }
  }
  return TP_OK;
}

tp_status tp_choose_device(const tp_device_job *job, tp_device *device, int threads,
                           char why_cpu[TP_HINT_SIZE], tp_error *error) {
  tp_ranks *ranks = device->ranks;
  setting own = setting_of(job, *device, threads);
  why_cpu[0] = '\0';
  if (device->kind == TP_CUDA && (ranks || job->trial)) {
    TP_TRY(describe_cpu(&own, error));
    TP_TRY(on_every_rank(ranks, describe_gpu(&own, error), error));
    device->cudnn = trial_took_cudnn(&own);
    return check_unshared(ranks, &own, error);
  }
  if (device->kind != TP_ANY_DEVICE) return TP_OK;
  tp_error why;
  tp_status status = on_every_rank(ranks, open_if_promising(&own, &why), &why);
  if (status == TP_OK) status = check_unshared(ranks, &own, &why);
  if (status == TP_OK) status = on_every_rank(ranks, consult_trial(&own, &why), &why);
  device->kind = status == TP_OK ? TP_CUDA : TP_CPU;
  device->cudnn = status == TP_OK && trial_took_cudnn(&own);
  if (status != TP_OK && strcmp(why.reason, "no_driver") != 0)
    (void)snprintf(why_cpu, TP_HINT_SIZE, "%.*s", TP_HINT_SIZE - 1, why.message);
  return TP_OK;
}
