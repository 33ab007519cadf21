// What the planner's own files share.
#ifndef INFER_PLANNING_PLANNER_JOB_H_
#define INFER_PLANNING_PLANNER_JOB_H_

#include "infer/diffusion/sampler.h"
#include "infer/diffusion/transfer.h"
#include "infer/planning/fallback_search.h"
#include "infer/planning/planner.h"
#include "infer/planning/refiner.h"

// A model, ready to sample.
typedef struct {
  const tp_model *model;  // or NULL, like the sampler
  tp_sampler *sampler;
  bool shown;  // whether it has seen the scene round the goal in hand
} tp_prior;

enum { TP_MAIN_PRIOR, TP_CLUTTER_PRIOR, TP_PRIORS };

struct tp_planner {
  tp_planner_settings settings;
  tp_checker checker;
  tp_refiner refiner;
  tp_prior priors[TP_PRIORS];
  tp_prior *prior;         // of the latest round
  bool samples_on_demand;  // as each sample takes its own time, and none was asked for
  bool search_is_better;   // than the model, for the request in hand
  tp_transfer transfer;    // from the models' robot to this one
  const tp_evidence *evidence;
  int image_count;  // added to the map since
  tp_goal goal;
  tp_cloud samples;  // of the meshes there, for the sampler alone
  float keep_off[TP_BACKBONE_POINTS];
  tp_search search;
};

// One call's work.
typedef struct {
  tp_planner *planner;
  const tp_plan_request *request;
  tp_goal aim;                // the goal, or within its tolerance a point with more room
  float at_goal[TP_MAX_DOF];  // puts the tip on the goal, heedless of obstacles
  double deadline;            // on tp_real_time
  tp_plan *plan;              // that has passed, or empty
  tp_plan_report *report;
  bool nearly;  // the latest candidate only just failed
  int polished;
  int sampled;         // the latest round's first so many seeds came from a network
  bool first_samples;  // and are the first that ours drew
  tp_error rejection;  // of the last candidate that failed
} tp_plan_job;

// planner_offer.c. Keeps the plan if it passes, or else frees it. A candidate that is merely
// unsafe, as `status` may say already, is no failure.
tp_status tp_consider_plan(tp_plan_job *job, tp_status status, tp_plan plan, tp_plan_source source,
                           tp_error *error);
// The same for one of the refiner's paths, which it times.
tp_status tp_offer_path(tp_plan_job *job, int path, tp_plan_source source, tp_error *error);
// Likewise, but one that misses the margin and touches nothing is polished, and offered again.
tp_status tp_offer_refined(tp_plan_job *job, int path, tp_plan_source source, tp_error *error);

// planner_search.c. Each try makes one attempt, and offers the way that it finds.
void tp_begin_search(const tp_plan_job *job);
tp_status tp_try_search(tp_plan_job *job, tp_error *error);
bool tp_job_looks_ahead(const tp_plan_job *job);

// planner_seeds.c. With a NULL model the planner has none.
tp_status tp_open_priors(tp_planner *planner, const tp_model *model, tp_error *error);
bool tp_goal_is_among_things(tp_planner *planner);
// Sets `search_is_better`.
void tp_judge_request(tp_plan_job *job);
// Whether a network, ours or the plug-in's, gives the seeds. Ours knows nothing of
// a goal's joints, nor of a rigid or a long arm if it was trained on another robot. It is then left
// out, unless the planner has nothing else.
bool tp_samples_seeds(const tp_planner *planner);
// What the plug-in is told.
tp_status tp_describe_request(tp_plan_job *job, int round, tp_plugin_request *asked,
                              tp_error *error);
// Seeds the refiner's paths, and writes how many.
tp_status tp_seed_round(tp_plan_job *job, int round, int *count, tp_error *error);
// The network's first sample usually serves in clutter, and where a roomy opening leads to the
// goal. In a tight one the best of several leaves more clearance.
bool tp_first_sample_is_likely(tp_planner *planner);
// Whether a blocked seed is worth refining: one from a network that has read the clutter mostly
// lies beside its passage, and is pushed into it.
bool tp_seed_may_only_graze(const tp_plan_job *job, int path);
// Seeds path 0 alone from our network.
tp_status tp_seed_first_sample(tp_plan_job *job, tp_error *error);

#endif
