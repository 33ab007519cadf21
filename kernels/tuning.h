// The outcomes of trials, kept in the user's cache: a folder for each job and kind of CPU, and in
// it a file for each kind of GPU, driver and build.
#ifndef KERNELS_TUNING_H_
#define KERNELS_TUNING_H_

#include "core/util/files.h"

enum { TP_JOB_NAME_SIZE = 96 };

typedef struct {
  double cpu, gpu;       // s for each unit of work
  double setup;          // s that the job takes longer to get going on the GPU
  double start;          // s that a process takes to open its first GPU
  bool cudnn;            // the GPU's timings are with cuDNN's attention, which was right and faster
  char difference[256];  // between the two devices' answers; empty if they agreed
} tp_tuning;

// The units beyond which the GPU is clearly the sooner, if it takes `start` to open. INFINITY if it
// never is, or if the answers differed.
double tp_tuning_break_even(const tp_tuning *tuning, double start);

typedef struct {
  const char *job;
  const char *cpu, *gpu;  // descriptions of them
} tp_tuning_key;

tp_status tp_tuning_write(tp_tuning_key key, const tp_tuning *tuning, tp_error *error);
// False if there is none, or it is damaged.
bool tp_tuning_read(tp_tuning_key key, tp_tuning *tuning);
// Of any GPU, the one that breaks even first. So a job need not start a GPU to ask its name.
bool tp_tuning_read_best(tp_tuning_key key, tp_tuning *tuning);

#endif
