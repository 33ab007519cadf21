// Many plans in one batch. docs/api.md has examples.
#ifndef THREADPLAN_MANY_H_
#define THREADPLAN_MANY_H_

#include "threadplan/task.h"

#ifdef __cplusplus
extern "C" {
#endif

// One problem of a batch. All but the request's goal may be zero.
typedef struct {
  tp_request request;           // as for tp_plan_motion
  const tp_task_request *task;  // or in place of that, as for tp_plan_task
  // In place of the context's scene: points as for tp_set_cloud, or else files as for
  // tp_load_scene. Problems that have the same pointer share one map.
  const tp_cloud *cloud;
  const tp_scene_options *files;
  const char *output;  // where the plan is saved with its own scene, as by tp_save_motion
} tp_problem;

// One problem's plan, or its refusal.
typedef struct {
  tp_status status;  // TP_OK, TP_UNSAFE or TP_BAD_INPUT
  tp_motion motion;  // checked, or else empty
  tp_error error;    // why it is empty
} tp_answer;

// Fills answers [count], on all the context's threads. Each is what its problem would get if it
// alone were planned now, on any number of threads, unless its search runs into the timeout.
//
// A refusal is an answer. The call itself fails only where no problem is to blame, as when a device
// or a plug-in fails, and then every answer is empty. The context keeps its scene and its latest
// plan, and its listener is told only the progress and why `auto` passed over a GPU. A plug-in is
// called from the caller's thread, so with one the problems take turns.
tp_status tp_plan_many(tp_context *context, const tp_problem *problems, int count,
                       tp_answer *answers, tp_error *error);
// Frees the motions of answers [count].
void tp_answers_free(tp_answer *answers, int count);

#ifdef __cplusplus
}
#endif

#endif
