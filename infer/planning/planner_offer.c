// What every candidate goes through before it is returned: its timing, its arrival and the check.
#include "infer/planning/planner_job.h"
#include "infer/planning/retime.h"

enum { POLISHES = 4 };  // in one call

// How far from the goal a sample that is not refined, or a plug-in's plan, may end. m
static const float kSampledGoalTolerance = 0.02F;

static tp_status time_path(tp_planner *planner, int path, tp_plan *plan, tp_error *error) {
  const tp_refinement *state = &planner->refiner.states[path];
  const int waypoints = planner->refiner.batch.waypoints;
  const float *configs = tp_refiner_best(&planner->refiner, path);
  TP_TRY(planner->checker.backend->ops->finish(planner->checker.backend, error));
  float clearances[TP_MAX_REFINED_WAYPOINTS];
  for (int frame = 0; frame < waypoints; frame++) {
    const bool near = state->clearances[frame] < planner->checker.margin + TP_COMFORT;
    clearances[frame] = near ? state->clearances[frame] : INFINITY;
  }
  return tp_time_path(&planner->checker.slowed.arm, configs, waypoints, clearances, plan, error);
}

static tp_status check_candidate(tp_planner *planner, tp_plan *plan, float *goal_error,
                                 tp_error *error) {
  const tp_arm *arm = &planner->checker.robot->arm;
  const float *end = tp_plan_end(plan, arm->dof);
  tp_goal goal = planner->goal;
  if (planner->settings.no_refinement || planner->settings.plugin.plan)
    goal.tolerance = tp_max(goal.tolerance, kSampledGoalTolerance);
  const tp_status arrival = tp_check_arrival(arm, &goal, end, goal_error, error);
  // A plan's own goal is where its tip is to be found, by those who know of no tool or tolerance.
  const bool plain = tp_norm(goal.tool) == 0 && planner->goal.tolerance <= TP_GOAL_TOLERANCE;
  plan->goal = plain ? goal.point : tp_tip_at(arm, end);
  plan->direction = goal.direction;
  plan->clearance = NAN;
  if (planner->settings.unchecked) return TP_OK;
  return arrival == TP_OK ? tp_check_plan(&planner->checker, plan, error) : arrival;
}

tp_status tp_consider_plan(tp_plan_job *job, tp_status status, tp_plan plan, tp_plan_source source,
                           tp_error *error) {
  job->report->refined++;
  float goal_error = NAN;
  if (status == TP_OK) status = check_candidate(job->planner, &plan, &goal_error, error);
  job->nearly = status == TP_UNSAFE && plan.clearance > 0 && plan.clearance < 2 * plan.margin;
  if (status == TP_OK) {
    *job->plan = plan;
    job->plan->found_by = source;
    job->report->goal_error = goal_error;
    return TP_OK;
  }
  tp_plan_free(&plan);
  if (status != TP_UNSAFE) return status;
  job->rejection = *error;
  return TP_OK;
}

tp_status tp_offer_path(tp_plan_job *job, int path, tp_plan_source source, tp_error *error) {
  tp_plan plan = {0};
  const tp_status status = time_path(job->planner, path, &plan, error);
  return tp_consider_plan(job, status, plan, source, error);
}

tp_status tp_offer_refined(tp_plan_job *job, int path, tp_plan_source source, tp_error *error) {
  TP_TRY(tp_offer_path(job, path, source, error));
  if (job->plan->configs || !job->nearly || job->polished++ >= POLISHES) return TP_OK;
  TP_TRY(tp_refiner_polish(&job->planner->refiner, path, error));
  return tp_offer_path(job, path, source, error);
}
