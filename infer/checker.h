// The check that every returned or executed plan has passed.
#ifndef INFER_CHECKER_H_
#define INFER_CHECKER_H_

#include "core/plan.h"
#include "infer/world.h"

typedef struct {
  float margin;          // m, the least clearance from the cloud and the surfaces it implies
  float floor;           // m, the floor's height
  float wall_thickness;  // m, the least that a seen surface is taken to have
  bool empty_world;      // accept a cloud with no point within reach
  bool complete;         // see tp_world_settings; for the expert alone
  tp_keep_out keep_out;
  float slowing;  // the share of the speed and acceleration limits that is left unused
} tp_safety;

// The margin suits the benchmark's sensor, whose noise is 1 mm.
#define TP_DEFAULT_SAFETY ((tp_safety){.margin = 0.002F, .wall_thickness = 0.02F})

// Its fields are for reading.
typedef struct {
  tp_backend *backend;
  const tp_robot *robot;
  tp_robot slowed;  // a borrowing copy, with the limits that plans keep
  tp_safety safety;
  tp_world world;
  const tp_arm *device_arm;
  float *device_configs;
  tp_contact *device_contacts;
  tp_pool memory;
} tp_checker;

// Refuses a cloud that seems to be in millimetres.
tp_status tp_check_units(const tp_arm *arm, const tp_cloud *cloud, tp_error *error);
// For finding a cloud's surfaces and openings as the arm at home would.
tp_world_settings tp_survey_settings(const tp_arm *arm, const tp_safety *safety);

// The back end and the robot must outlive the checker. Close it even if this fails.
tp_status tp_checker_open(tp_backend *backend, const tp_robot *robot, const tp_safety *safety,
                          tp_checker *checker, tp_error *error);
void tp_checker_close(tp_checker *checker);

// Takes in the cloud that later checks are against. `start` [dof] is where the arm stands.
tp_status tp_checker_see(tp_checker *checker, const tp_cloud *cloud, const float *start,
                         tp_error *error);

// These fail with TP_UNSAFE and say which part of the body is where.
tp_status tp_check_pose(tp_checker *checker, const float *config, tp_error *error);
// The swept body alone, through configs [frame_count, dof] that need not be at rest at their ends.
tp_status tp_check_motion(tp_checker *checker, const float *configs, int frame_count,
                          tp_error *error);
// Checks the limits and the swept body, and sets the plan's margin, floor and clearance. The
// clearance is NaN if a limit is broken, and infinite in an empty world.
tp_status tp_check_plan(tp_checker *checker, tp_plan *plan, tp_error *error);

// Where a plan comes closest to the cloud.
typedef struct {
  float clearance;  // m; infinite in an empty world, and then the rest is zero
  float time;       // s
  tp_vec3 point;    // of the cloud
  char part[2 * TP_NAME_SIZE];
} tp_approach;

tp_status tp_closest_approach(tp_checker *checker, const tp_plan *plan, tp_approach *approach,
                              tp_error *error);

#endif
