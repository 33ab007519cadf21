// What `auto` means. A job takes the GPU only if a trial of it there gave the CPU's answers, and
// the trial's timings say that it will end sooner, start-up included.
#ifndef KERNELS_DEVICE_CHOICE_H_
#define KERNELS_DEVICE_CHOICE_H_

#include "core/util/text.h"
#include "kernels/backend.h"
#include "kernels/tuning.h"

// The jobs that only `thread tune` tries. Their unit is a plan.
#define TP_PLAN_JOB "plan"
#define TP_BATCH_JOB "batch"

typedef struct tp_device_job tp_device_job;

struct tp_device_job {
  char name[TP_JOB_NAME_SIZE];  // with whatever sizes its speed depends on
  double units;                 // of work in this run, such as plans or training steps
  // Runs the job on the CPU and on `gpu`, and fills the timings but for `start`. Answers that
  // differ fail with the reason TP_GPU_DIFFERS. NULL for a job too short to repay a trial.
  tp_status (*trial)(const tp_device_job *job, tp_device gpu, int threads, tp_tuning *tuning,
                     tp_error *error);
  const void *subject;  // for the trial
};

#define TP_GPU_DIFFERS "gpu_differs"

// Runs the job's trial, and keeps the outcome for tp_choose_device. Answers that differ are an
// outcome, and no failure.
tp_status tp_tune(const tp_device_job *job, tp_device device, int threads, tp_tuning *tuning,
                  tp_error *error);

// Settles the kind of a device that has none, and its `cudnn`. `why_cpu` is a sentence if that
// passes over a GPU, and otherwise empty. Ranks call it together and all take one kind; it fails
// only if they insist on CUDA and lack a working GPU each.
tp_status tp_choose_device(const tp_device_job *job, tp_device *device, int threads,
                           char why_cpu[TP_HINT_SIZE], tp_error *error);

#endif
