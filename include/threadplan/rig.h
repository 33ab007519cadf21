// Moving a rig, under the guards of `thread run --rig`. The context's settings name the rig.
#ifndef THREADPLAN_RIG_H_
#define THREADPLAN_RIG_H_

#include <signal.h>

#include "threadplan/depth.h"
#include "threadplan/threadplan.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  // Required. Asked, with the arm at rest, before each motion that leaves what was confirmed.
  bool (*confirm)(void *self, const tp_motion *motion);
  void *self;
  const tp_driver *driver;  // for a rig file with `driver: {supplied: true}`; the caller closes it
  const volatile sig_atomic_t *stop;  // or NULL. Set it from anywhere, and the arm brakes
  bool declared_open;                 // the arm may enter an opening that the cloud does not prove
  // For the rig file's depth cameras of `kind: supplied`, in their order. The caller closes them.
  const tp_depth_camera *depth_cameras;
  int depth_camera_count;
} tp_operator;

// As `thread calibrate`, clear of the context's scene. 0 `samples` takes the usual number.
tp_status tp_rig_calibrate(tp_context *context, const tp_operator *person, int samples,
                           tp_error *error);
// tp_run (threadplan/run.h) for a goal. The request's start is not used.
tp_status tp_rig_run(tp_context *context, const tp_operator *person, const tp_request *request,
                     const char *episode, tp_error *error);

#ifdef __cplusplus
}
#endif

#endif
