// From a cloud and a goal to a checked, timed plan.
#ifndef INFER_PLANNING_PLANNER_H_
#define INFER_PLANNING_PLANNER_H_

#include <stdint.h>

#include "infer/diffusion/model.h"
#include "infer/nn/executor.h"
#include "infer/planning/goal.h"
#include "infer/planning/refusal.h"
#include "threadplan/plugin.h"

typedef enum {
  TP_PLANNER_DEFAULT,   // samples, fits, refines and checks, in rounds
  TP_PLANNER_NO_PRIOR,  // the same from straight and random seeds; it needs no model
  TP_PLANNER_SEARCH,    // the search alone; it needs no model either
  TP_PLANNER_PAPER,     // the paper's one guided sample, fitted and timed
  TP_PLANNER_NETWORK,   // the network's seeds alone, in rounds: no search and no straight seed
} tp_planner_kind;

enum { TP_MAX_CANDIDATES = 256 };
#define TP_DEFAULT_TIMEOUT 5.0F  // s
#define TP_MAX_TIMEOUT 3600.0F

typedef struct {
  tp_planner_kind kind;
  int candidates;  // sampled at once; 0 takes the kind's own number
  int steps;       // of denoising; 0 takes the model's own number
  float timeout;   // s, after which no new attempt starts; 0 takes the default
  tp_safety safety;
  bool unchecked;                   // for simulation; the paper's kind alone heeds it
  bool no_guidance, no_refinement;  // for ablations
  tp_plugin plugin;
  // Or NULL. It samples in the model's place among things with no opening, and is for the same
  // robot.
  const tp_model *clutter_model;
} tp_planner_settings;

#define TP_DEFAULT_PLANNER ((tp_planner_settings){.safety = TP_DEFAULT_SAFETY})

typedef struct {
  const float *start;  // [dof]
  uint64_t seed;
  bool one_round;       // give up after the first batch of candidates
  int attempts;         // of the search at most; 0 goes on until the timeout
  bool through_hidden;  // heed solids alone. Such a plan must not be followed into hidden space
  bool unexplained;     // spend no time on saying why there is no plan
  tp_plan *attempt;     // or NULL. After a refusal it may hold a way through hidden space
  // Hidden places that the camera has failed to clear, which a search's route avoids.
  const tp_vec3 *shunned;
  int shunned_count;
} tp_plan_request;

typedef struct {
  float goal_error;    // m, from the plan's last tip
  float sample_error;  // m, from the first raw sample's last tip; set even if no plan is found
  int refined;         // candidates that were tried
  double way_time;     // s, until the search first had a shortened way; 0 if it never did
  float way_length;    // of that way, in the space of its joints
  bool start_blocked;
  tp_passage passage;
  tp_unseen unseen;          // if that is the reason for a refusal
  tp_candidates candidates;  // unless the request was for one round
} tp_plan_report;

typedef struct tp_planner tp_planner;

// The back end, the robot and the model must outlive the planner.
// Close it even if this fails.
tp_status tp_planner_open(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                          const tp_planner_settings *settings, tp_planner **planner,
                          tp_error *error);
// Takes NULL too.
void tp_planner_close(tp_planner *planner);

// Takes in the scene of later plans; see tp_checker_see. `start` [dof] is where the arm stands, and
// `goal` and `history` may be NULL.
tp_status tp_planner_see(tp_planner *planner, const tp_evidence *evidence, const tp_goal *goal,
                         const float *start, const tp_plan *history, tp_error *error);
// The same with the evidence that it has seen already.
tp_status tp_planner_place(tp_planner *planner, const tp_goal *goal, const float *start,
                           const tp_plan *history, tp_error *error);
// Adds a camera's image to the map as tp_map_add_rays does, and shows it to the plug-in.
tp_status tp_planner_add_view(tp_planner *planner, const tp_cloud *image,
                              const tp_view_returns *rays, tp_error *error);
// Changes the goal alone, and not the map.
void tp_planner_aim(tp_planner *planner, tp_goal goal);

// Fails with TP_UNSAFE if there is no safe plan, and says why. `plan` is zeroed or holds an earlier
// plan; after a failure it is empty.
tp_status tp_planner_plan(tp_planner *planner, const tp_plan_request *request, tp_plan *plan,
                          tp_plan_report *report, tp_error *error);

// The first round's samples for the goal in hand, from `samples->start`, which is not NULL.
tp_status tp_planner_sample(tp_planner *planner, const tp_samples *samples, tp_error *error);

// As the latest sample for the goal in hand left it, or NULL.
const tp_executor *tp_planner_network(const tp_planner *planner);

// Changes the setting `plugin`.
void tp_planner_plug_in(tp_planner *planner, tp_plugin plugin);
// Changes the setting `unchecked`.
void tp_planner_uncheck(tp_planner *planner, bool unchecked);
tp_checker *tp_planner_checker(tp_planner *planner);
const tp_planner_settings *tp_planner_settings_of(const tp_planner *planner);

#endif
