// The planner's use of the search: each way that it finds is spread, refined, timed and offered.
#include <string.h>

#include "core/util/clock.h"
#include "infer/check/device_frontier.h"
#include "infer/planning/planner_job.h"
#include "infer/planning/retime.h"

// Along a searched way, by tp_waypoints_length. Chosen on tuning scenes. m
static const float kWaypointSpacing = 0.08F;
// In hidden space the tip goes as fast as it does this much short of comfort. m
static const float kUnseenSlowing = 0.004F;

// path: [waypoints, dof]
static void spread_way(const tp_plan_job *job, int waypoints, float *path) {
  const tp_arm *arm = &job->planner->checker.robot->arm;
  const tp_waypoints *way = &job->planner->search.way;
  tp_waypoints_spread(arm, way, waypoints, path);
  memcpy(path, job->request->start, sizeof *path * arm->dof);
  memcpy(path + (waypoints - 1) * arm->dof, way->configs[way->count - 1], sizeof *path * arm->dof);
}

static tp_status refine_way(tp_plan_job *job, int waypoints, tp_error *error) {
  tp_refiner *refiner = &job->planner->refiner;
  float path[TP_MAX_REFINED_WAYPOINTS * TP_MAX_DOF];
  spread_way(job, waypoints, path);
  refiner->batch.waypoints = waypoints;
  tp_refiner_seed(refiner, 0, path);
  tp_status status = tp_refiner_refine(refiner, 0, error);
  if (status == TP_OK) status = tp_offer_refined(job, 0, TP_FOUND_BY_SEARCH, error);
  refiner->batch.waypoints = TP_PATH_WAYPOINTS;
  return status;
}

// The spline rounds its corners, and nothing else draws the body off the tip's track.
static tp_status offer_way(tp_plan_job *job, int waypoints, tp_error *error) {
  tp_checker *checker = &job->planner->checker;
  const tp_arm *arm = &checker->slowed.arm;
  float path[TP_MAX_REFINED_WAYPOINTS * TP_MAX_DOF], clearances[TP_MAX_REFINED_WAYPOINTS];
  spread_way(job, waypoints, path);
  for (int at = 0; at < waypoints; at++) {
    const tp_vec3 tip = tp_tip_at(arm, path + at * arm->dof);
    const float ample = tp_tip_radius(arm) + checker->margin + TP_COMFORT;
    const float room = tp_map_state_at(&checker->map, tip) == TP_PLACE_HIDDEN
                           ? ample - kUnseenSlowing
                           : tp_workspace_surface(&checker->space, tip, ample).distance;
    clearances[at] = room < ample ? room - tp_tip_radius(arm) : INFINITY;
  }
  tp_plan plan = {0};
  const tp_status status = tp_time_path(arm, path, waypoints, clearances, &plan, error);
  return tp_consider_plan(job, status, plan, TP_FOUND_BY_SEARCH, error);
}

// The way itself is clear, so stopping at each of its corners always passes, if slowly.
static tp_status follow_way(tp_plan_job *job, tp_plan *plan, tp_error *error) {
  const tp_arm *arm = &job->planner->checker.slowed.arm;
  const tp_waypoints *way = &job->planner->search.way;
  tp_plan leg = {0};
  tp_status status = TP_OK;
  for (int i = 1; i < way->count && status == TP_OK; i++) {
    status = tp_time_gentle_move(arm, way->configs[i - 1], way->configs[i], &leg, error);
    if (status == TP_OK) status = tp_plan_append(plan, &leg, arm->dof, error);
  }
  tp_plan_free(&leg);
  return status;
}

// A way that a long arm is to explore must not swing its body through hidden space, where no camera
// at its tip would ever clear it.
bool tp_job_looks_ahead(const tp_plan_job *job) {
  return job->request->through_hidden && tp_is_long_arm(&job->planner->checker.robot->arm);
}

static tp_status measure_spare(const tp_plan_job *job, const float *config, float *spare,
                               tp_error *error) {
  tp_checker *checker = &job->planner->checker;
  const bool through_hidden = checker->space.through_hidden;
  float clearance = 0;
  // Hidden space is a fault of a long arm's start, and never one of a goal's pose.
  checker->space.through_hidden =
      config != job->request->start || (through_hidden && !tp_job_looks_ahead(job));
  const tp_status status = tp_pose_clearance(checker, config, &clearance, error);
  checker->space.through_hidden = through_hidden;
  *spare = clearance < checker->margin ? clearance - checker->margin - 2 * TP_SWEEP_TOLERANCE : 0;
  return status;
}

static tp_status measure_ends(const tp_plan_job *job, tp_error *error) {
  tp_search *search = &job->planner->search;
  TP_TRY(measure_spare(job, job->request->start, &search->start_spare, error));
  return job->aim.is_config ? measure_spare(job, job->aim.config, &search->end_spare, error)
                            : TP_OK;
}

// A long way takes more waypoints. One whose corners they still cut is given twice as many.
tp_status tp_try_search(tp_plan_job *job, tp_error *error) {
  tp_search *search = &job->planner->search;
  tp_checker *checker = &job->planner->checker;
  if (!checker->backend->on_host && search->attempts == 0 && !search->space.through_hidden)
    TP_TRY(tp_find_frontier_ahead(checker->backend, &checker->map, error));
  if (search->attempts == tp_search_is_quick(search, 1)) TP_TRY(measure_ends(job, error));
  const tp_status found = tp_search_attempt(search, error);
  if (found != TP_OK) return tp_consider_plan(job, found, (tp_plan){0}, TP_FOUND_BY_SEARCH, error);
  if (job->report->way_time == 0) {
    job->report->way_time = tp_real_time() - (job->deadline - job->planner->settings.timeout);
    job->report->way_length = tp_waypoints_joint_length(search->space.task.arm, &search->way);
  }
  const float needed = tp_waypoints_length(search->space.task.arm, &search->way) / kWaypointSpacing;
  const float fewest = search->looks_ahead ? 4 : TP_PATH_WAYPOINTS;
  const int waypoints = (int)tp_clamp(needed, fewest, TP_MAX_REFINED_WAYPOINTS / 2.0F);
  for (int times = 1; times <= 2 && !job->plan->configs; times++)
    TP_TRY((search->looks_ahead ? offer_way : refine_way)(job, times * waypoints, error));
  if (!job->plan->configs && search->looks_ahead)
    TP_TRY(offer_way(job, (int)tp_min(6.0F * (float)waypoints, TP_MAX_REFINED_WAYPOINTS), error));
  if (job->plan->configs) return TP_OK;
  tp_plan plan = {0};
  const tp_status status = follow_way(job, &plan, error);
  return tp_consider_plan(job, status, plan, TP_FOUND_BY_SEARCH, error);
}

void tp_begin_search(const tp_plan_job *job) {
  tp_planner *planner = job->planner;
  tp_search *search = &planner->search;
  search->space = planner->checker.space;
  search->space.task.goal = job->aim;
  search->looks_ahead = tp_job_looks_ahead(job);
  search->space.through_hidden &= !search->looks_ahead;
  search->start = job->request->start;
  search->sampled = &planner->checker.sampled;
  search->seed = job->request->seed;
  search->attempts = search->line.blocked_count = 0;
  search->line.shunned = job->request->shunned;
  search->line.shunned_count = job->request->shunned_count;
  search->hopeless = false;
  search->start_spare = search->end_spare = 0;
}
