// Keeps the map up with what the cameras show: the driver's `look`, and a rig's depth cameras.
#ifndef HOST_REPLAN_LOOKOUT_H_
#define HOST_REPLAN_LOOKOUT_H_

#include "core/records/camera_log.h"
#include "host/vision/cell_watch.h"
#include "infer/planning/planner.h"

// s, between two views that join the map, and between two searches for intruders.
#define TP_LOOK_PERIOD 0.2
#define TP_WATCH_PERIOD 0.05

// Start from the first three. The pointers may be NULL.
typedef struct {
  tp_depth_rig *vision;
  tp_camera_log *log;
  bool has_near_limit;  // the driver's camera; see tp_view_returns
  tp_cell_watch watch;
  double viewed_at;  // on the rig's clock
} tp_lookout;

typedef enum {
  TP_LOOK_TO_PLAN,    // at rest, with every camera that adds to the map
  TP_LOOK_IN_MOTION,  // with those on the arm, if a view is due
  TP_LOOK_TO_WATCH,   // in motion, for intruders alone
  TP_LOOK_TO_WAIT,    // at rest, likewise
} tp_look_occasion;

typedef struct {
  tp_planner *planner;  // or NULL
  tp_checker *checker;
  const tp_driver *driver;
  tp_look_occasion occasion;
  float deviation;   // m, the least of any view
  bool solids_only;  // the views clear no space, so their errors need not be in the margin
} tp_look_request;

// `changed` says whether the map has.
tp_status tp_look_out(tp_lookout *lookout, const tp_look_request *request, bool *changed,
                      tp_error *error);
// For a plan that has failed its check from `frame` on: whether it passes without the intruders.
tp_status tp_blame_intruder(const tp_lookout *lookout, tp_checker *checker, const tp_plan *plan,
                            int frame, bool *intruded, tp_error *error);
// Also takes the intruders out of the checker's map, if there are any.
void tp_lookout_free(tp_lookout *lookout, tp_checker *checker);

#endif
