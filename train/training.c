#include "train/training.h"

#include <math.h>
#include <omp.h>

#include "core/files.h"
#include "train/log.h"

#define CHECKPOINT_PERIOD 60.0  // s

typedef struct {
  const tp_job *job;
  const tp_training *training;
  char checkpoint[TP_PATH_SIZE], log_path[TP_PATH_SIZE];
  tp_log log;
  double started;  // as if the run had never stopped
  tp_advance advance;
} run;

static tp_status spare_model(const tp_training *training, tp_error *error) {
  if (training->force || !tp_file_exists(training->output)) return TP_OK;
  return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                 "%s: exists already; choose another name, or add --force to replace it",
                 training->output);
}

static tp_status check_outputs(run *now, tp_error *error) {
  const tp_training *training = now->training;
  TP_TRY(spare_model(training, error));
  if (snprintf(now->checkpoint, TP_PATH_SIZE, "%s.checkpoint", training->output) >= TP_PATH_SIZE ||
      snprintf(now->log_path, TP_PATH_SIZE, "%s.csv", training->output) >= TP_PATH_SIZE) {
    return TP_REJECT(error, "the output's path is too long");
  }
  if (!training->resume && !training->force && tp_file_exists(now->checkpoint)) {
    return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                   "%s: holds an unfinished run; add --resume to go on with it, or --force to "
                   "start afresh",
                   now->checkpoint);
  }
  TP_TRY(tp_file_check_writable(now->checkpoint, error));
  return tp_file_check_writable(now->log_path, error);
}

tp_status tp_training_check(const tp_training *training, tp_error *error) {
  return check_outputs(&(run){.training = training}, error);
}

static int steps_done(const run *now) {
  return now->job->steps_done(now->job->self);
}

static void tell(run *now) {
  const tp_training *training = now->training;
  if (training->progress) training->progress(training->context, steps_done(now), &now->advance);
  now->advance.news[0] = '\0';
}

static tp_status begin(run *now, tp_error *error) {
  const tp_job *job = now->job;
  char *news = now->advance.news;
  if (!now->training->resume) {
    (void)remove(now->checkpoint);  // the log that went with it is about to be replaced
  } else if (tp_file_exists(now->checkpoint)) {
    TP_TRY(job->resume(job->self, now->checkpoint, error));
    (void)snprintf(news, TP_NOTE_SIZE, "Resuming after step %d.", steps_done(now));
  } else {
    (void)snprintf(news, TP_NOTE_SIZE, "There is no checkpoint, so training starts afresh.");
  }
  TP_TRY(tp_log_open(now->log_path, job->columns, steps_done(now), &now->log, error));
  now->started = omp_get_wtime() - now->log.seconds;
  tell(now);
  return TP_OK;
}

static tp_status advance(run *now, tp_error *error) {
  now->advance.logs = false;
  for (int i = 0; i < TP_MAX_LOG_COLUMNS; i++) now->advance.values[i] = NAN;
  TP_TRY(now->job->advance(now->job->self, &now->advance, error));
  if (now->advance.logs) {
    TP_TRY(tp_log_add(&now->log, steps_done(now), omp_get_wtime() - now->started,
                      now->advance.values, error));
  }
  tell(now);
  return TP_OK;
}

static tp_status save(run *now, tp_error *error) {
  TP_TRY(tp_log_sync(&now->log, error));
  return now->job->save(now->job->self, now->checkpoint, error);
}

// Ends with a checkpoint, so that nothing is lost if the model cannot be written.
static tp_status go_on(run *now, tp_error *error) {
  const volatile sig_atomic_t *stop = now->training->stop;
  double saved = omp_get_wtime();
  while (steps_done(now) < now->job->steps && !(stop && *stop)) {
    TP_TRY(advance(now, error));
    if (omp_get_wtime() - saved < CHECKPOINT_PERIOD) continue;
    TP_TRY(save(now, error));
    saved = omp_get_wtime();
  }
  TP_TRY(save(now, error));
  if (steps_done(now) >= now->job->steps) return TP_OK;
  return TP_FAIL(error, TP_SYSTEM, "interrupted",
                 "stopped after step %d of %d and saved %s; run the same command with --resume",
                 steps_done(now), now->job->steps, now->checkpoint);
}

tp_status tp_train(const tp_job *job, const tp_training *training, tp_error *error) {
  run now = {.job = job, .training = training};
  TP_TRY(check_outputs(&now, error));
  tp_status status = begin(&now, error);
  if (status == TP_OK) status = go_on(&now, error);
  tp_log_close(&now.log);
  TP_TRY(status);
  TP_TRY(spare_model(training, error));  // one may have appeared meanwhile
  TP_TRY(job->write_model(job->self, training->output, omp_get_wtime() - now.started, error));
  (void)remove(now.checkpoint);
  return TP_OK;
}
