// Looking and replanning while the arm moves: on a rig in another thread, so that no control step
// waits for them.
#ifndef HOST_REPLAN_ASYNC_REPLANNER_H_
#define HOST_REPLAN_ASYNC_REPLANNER_H_

#include <pthread.h>
#include <stdatomic.h>

#include "host/replan/approved_corridor.h"
#include "host/replan/supervisor.h"

// Start from the first four. While it is busy, nothing else may use the supervisor's planner.
typedef struct {
  tp_supervisor *supervisor;
  int lead;                     // frames that it may take
  const tp_corridor *corridor;  // that a new plan must keep to, or NULL
  bool threaded;                // or it works in the caller's thread

  bool watches, refreshes;  // what to do next
  const tp_plan *lead_in;   // or NULL; that is watched in place of the plan
  float drift[TP_MAX_DOF];

  int frame;
  tp_change change;
  tp_status status;
  tp_error error;
  bool started;
  atomic_bool done;
  pthread_t thread;
} tp_async_replanner;

tp_status tp_async_replanner_start(tp_async_replanner *replanner, int frame, tp_error *error);
bool tp_async_replanner_busy(const tp_async_replanner *replanner);
// Waits for what was started, if anything, and changes the supervisor as that asks, now that the
// arm is at `frame`. A new plan that comes too late is dropped, and if it was needed the arm
// brakes. One that leaves the corridor makes the arm brake too, so that the user can be asked.
tp_status tp_async_replanner_finish(tp_async_replanner *replanner, int frame, bool *changed,
                                    tp_error *error);
// Waits, and changes nothing.
void tp_async_replanner_drop(tp_async_replanner *replanner);

#endif
