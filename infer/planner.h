// From a cloud and a goal to a checked, timed plan.
#ifndef INFER_PLANNER_H_
#define INFER_PLANNER_H_

#include <stdint.h>

#include "infer/access.h"
#include "infer/model.h"

typedef enum {
  TP_METHOD_DEFAULT,    // sample, fit, refine, check; tracked with feedback and replanning
  TP_METHOD_DIFFUSION,  // the paper's guided sample, fitted and timed; tracked open loop
  TP_METHOD_COUNT,
} tp_method;

const char *tp_method_name(tp_method method);
tp_status tp_method_parse(const char *name, tp_method *method, tp_error *error);

enum { TP_MAX_CANDIDATES = 256 };

typedef struct {
  tp_method method;
  int candidates;  // sampled at once; 0 takes the method's own number
  int steps;       // of denoising; 0 takes the model's own number
  tp_safety safety;
  bool unchecked;  // lets a baseline's plan go unchecked, for simulation; the default ignores it
} tp_planner_settings;

#define TP_DEFAULT_PLANNER ((tp_planner_settings){.safety = TP_DEFAULT_SAFETY})

typedef struct {
  const float *start;  // [dof]
  uint64_t seed;
  bool one_round;  // give up after the first batch of candidates
} tp_plan_request;

typedef struct {
  float goal_error;    // m, from the plan's last tip
  float sample_error;  // m, from the first raw sample's last tip; set even if no plan is found
  int refined;         // candidates that were tried
  tp_passage passage;
} tp_plan_report;

typedef struct tp_planner tp_planner;

// The back end, the robot and the model must outlive the planner.
tp_status tp_planner_open(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                          const tp_planner_settings *settings, tp_planner **planner,
                          tp_error *error);
// Takes NULL too.
void tp_planner_close(tp_planner *planner);

// Takes in the scene of later plans. `start` [dof] is where the arm stands. The cloud is not kept.
tp_status tp_planner_see(tp_planner *planner, const tp_cloud *cloud, tp_vec3 goal,
                         const float *start, tp_error *error);

// Fails with TP_UNSAFE if there is no safe plan, and says why. `plan` is zeroed or holds an earlier
// plan; after a failure it is empty.
tp_status tp_planner_plan(tp_planner *planner, const tp_plan_request *request, tp_plan *plan,
                          tp_plan_report *report, tp_error *error);

tp_checker *tp_planner_checker(tp_planner *planner);
tp_method tp_planner_method(const tp_planner *planner);

#endif
