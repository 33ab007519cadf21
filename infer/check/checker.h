// The check that every returned or executed plan has passed.
#ifndef INFER_CHECK_CHECKER_H_
#define INFER_CHECK_CHECKER_H_

#include "core/records/plan.h"
#include "infer/check/device_map.h"
#include "infer/check/sampled_check.h"
#include "kernels/collision/sweep.h"

// It suits an arm that tracks to a millimetre. m
#define TP_DEFAULT_MARGIN 0.002F
#define TP_MAX_SENSOR_NOISE 0.05F  // m; every map reaches far enough for this much

typedef struct {
  // m, the least clearance from all that is solid or hidden. NaN takes the default, and adds the
  // sensor's noise to it.
  float margin;
  float min_margin;    // m, whatever that comes to
  float sensor_noise;  // m, a return's deviation; NaN measures it
  float floor;         // m, the floor's height
  bool empty_world;    // see tp_map_settings
  bool complete;       // likewise
  bool declared_open;  // every opening counts as proven
  tp_boxes keep_out, declared_free;
  float slowing;  // the share of the speed and acceleration limits that is left unused
} tp_safety;

#define TP_DEFAULT_SAFETY ((tp_safety){.margin = NAN, .sensor_noise = NAN})

static inline float tp_margin_before_noise(const tp_safety *safety) {
  return isnan(safety->margin) ? TP_DEFAULT_MARGIN : safety->margin;
}

// Its fields are for reading. It must not move.
typedef struct {
  tp_backend *backend;
  const tp_robot *robot;
  tp_robot slowed;  // a borrowing copy, with the limits that plans keep
  tp_safety safety;
  float margin, sensor_noise;  // m, as the scene has settled them
  float deviation;             // see tp_cloud
  bool trusts_declared_gap;    // a passage leads through an opening that is not proven
  tp_map map;
  tp_workspace space;
  tp_sampled_check sampled;  // for searches

  const tp_arm *device_arm;
  float *device_configs;
  tp_contact *device_contacts, *contacts;  // and the host's copy
  tp_device_map device_map;
  tp_pool memory, host_memory;
} tp_checker;

// The back end and the robot must outlive the checker. Close it even if this fails.
tp_status tp_checker_open(tp_backend *backend, const tp_robot *robot, const tp_safety *safety,
                          tp_checker *checker, tp_error *error);
// Changes the rules. The checker must then see its evidence again.
tp_status tp_checker_set_safety(tp_checker *checker, const tp_safety *safety, tp_error *error);
void tp_checker_close(tp_checker *checker);

// What the arm is about to do, which the cell, the margin and the blind passages depend on.
typedef struct {
  const float *start;      // [dof]
  const tp_vec3 *goal;     // or NULL
  const tp_plan *history;  // how the arm came to its start, or NULL
} tp_motion_context;

// Makes the map that later checks are against. The evidence must outlive those.
tp_status tp_checker_see(tp_checker *checker, const tp_evidence *evidence,
                         tp_motion_context context, tp_error *error);
// Keeps the evidence, for another motion.
tp_status tp_checker_place(tp_checker *checker, tp_motion_context context, tp_error *error);
// The arm is at `config` [dof]. If that is hidden, its own place becomes free, so that it can
// leave.
tp_status tp_checker_stand(tp_checker *checker, const float *config, tp_error *error);
// The arm has been along configs [count, dof].
tp_status tp_checker_add_track(tp_checker *checker, const float *configs, int count,
                               tp_error *error);
// All that has been revealed, in the back end's memory. It holds until the map is next touched.
tp_obstacles tp_checker_obstacles(tp_checker *checker);

// These fail with TP_UNSAFE and say which part of the body is where. Hidden space gives the reason
// "unseen", and counts unless the workspace is `through_hidden`. A motion that starts inside the
// margin passes if it leaves it, or stands still, without getting nearer. Likewise it may end with
// two rigid links inside the margin of each other.
tp_status tp_check_pose(tp_checker *checker, const float *config, tp_error *error);
// The same for a pose at which a motion is to end.
tp_status tp_check_end_pose(tp_checker *checker, const float *config, tp_error *error);
// The swept body alone, through configs [frame_count, dof] that need not be at rest at their ends.
tp_status tp_check_motion(tp_checker *checker, const float *configs, int frame_count,
                          tp_error *error);
// Checks the limits and the swept body, and sets all that the plan records of its check. The
// clearance is NaN if a limit is broken, and infinite in an empty world.
tp_status tp_check_plan(tp_checker *checker, tp_plan *plan, tp_error *error);

// Says what lies at a point of a surface, and whether the views disagree about it.
enum { TP_SURFACE_NAME_SIZE = 200 };
void tp_name_surface(const tp_checker *checker, tp_vec3 place, char *name, size_t size);

// The least clearance of a pose from the scene, or the margin if that is less.
tp_status tp_pose_clearance(tp_checker *checker, const float *config, float *clearance,
                            tp_error *error);

// Where a motion first comes within the margin of hidden space.
typedef struct {
  int frame;      // the last that it reaches clear: -1 if it starts there, and its end if it never
                  // comes
  tp_vec3 place;  // on the frontier
} tp_first_unseen;

tp_status tp_find_first_unseen(tp_checker *checker, const float *configs, int frame_count,
                               tp_first_unseen *found, tp_error *error);

// Where a plan comes closest to a surface.
typedef struct {
  float clearance;  // m; infinite in an empty world, and then the rest is zero
  float time;       // s
  tp_vec3 point;    // of the surface
  char part[2 * TP_NAME_SIZE];
} tp_approach;

tp_status tp_closest_approach(tp_checker *checker, const tp_plan *plan, tp_approach *approach,
                              tp_error *error);

#endif
