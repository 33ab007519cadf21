#include "host/replan/async_replanner.h"

#include <string.h>

static tp_status look_ahead(tp_async_replanner *job, tp_error *error) {
  tp_change *change = &job->change;
  if (job->lead_in)
    return tp_supervisor_watch_lead_in(job->supervisor, job->lead_in, job->frame, error);
  if (job->watches)
    TP_TRY(tp_supervisor_watch(job->supervisor, job->frame, job->lead, change, error));
  if (job->refreshes && !change->needed)
    TP_TRY(
        tp_supervisor_refresh(job->supervisor, job->frame, job->lead, job->drift, change, error));
  if (change->plan.configs && job->corridor && !tp_corridor_holds(job->corridor, &change->plan)) {
    tp_plan_free(&change->plan);
    change->needed = true;
  }
  return TP_OK;
}

static void *work(void *self) {
  tp_async_replanner *job = self;
  job->status = look_ahead(job, &job->error);
  job->done = true;
  return NULL;
}

tp_status tp_async_replanner_start(tp_async_replanner *replanner, int frame, tp_error *error) {
  replanner->frame = frame;
  replanner->done = false;
  const int code =
      replanner->threaded ? pthread_create(&replanner->thread, NULL, work, replanner) : 0;
  if (code) return TP_FAIL(error, TP_SYSTEM, "failed", "no thread to plan in: %s", strerror(code));
  if (!replanner->threaded) work(replanner);
  replanner->started = true;
  return TP_OK;
}

bool tp_async_replanner_busy(const tp_async_replanner *replanner) {
  return replanner->started && !replanner->done;
}

static void join(tp_async_replanner *replanner) {
  if (replanner->started && replanner->threaded) pthread_join(replanner->thread, NULL);
  replanner->started = false;
}

tp_status tp_async_replanner_finish(tp_async_replanner *replanner, int frame, bool *changed,
                                    tp_error *error) {
  *changed = false;
  if (!replanner->started) return TP_OK;
  join(replanner);
  if (replanner->status != TP_OK) {
    *error = replanner->error;
    return replanner->status;
  }
  tp_change *change = &replanner->change;
  if (frame > replanner->frame + replanner->lead) tp_plan_free(&change->plan);
  *changed = change->needed || change->plan.configs;
  return *changed ? tp_supervisor_change(replanner->supervisor, frame, change, error) : TP_OK;
}

void tp_async_replanner_drop(tp_async_replanner *replanner) {
  join(replanner);
  tp_plan_free(&replanner->change.plan);
}
