#include "infer/planning/planner.h"

#include <stdlib.h>
#include <string.h>

#include "core/util/clock.h"
#include "infer/check/limits.h"
#include "infer/planning/planner_job.h"
#include "infer/planning/retime.h"
#include "infer/plugin/callbacks.h"

enum { DEFAULT_CANDIDATES = 4, REFINED_PER_ROUND = 2 };
// So many attempts of the search come between two rounds of seeds, and go to explaining a refusal.
enum { ATTEMPTS_PER_ROUND = 4, EXPLAINING_ATTEMPTS = 4 };

tp_checker *tp_planner_checker(tp_planner *planner) {
  return &planner->checker;
}
const tp_planner_settings *tp_planner_settings_of(const tp_planner *planner) {
  return &planner->settings;
}

void tp_planner_plug_in(tp_planner *planner, tp_plugin plugin) {
  planner->settings.plugin = plugin;
}

void tp_planner_uncheck(tp_planner *planner, bool unchecked) {
  planner->settings.unchecked = unchecked && planner->settings.kind == TP_PLANNER_PAPER;
}

static tp_status open_parts(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                            tp_planner *planner, tp_error *error) {
  tp_planner_settings *settings = &planner->settings;
  if (settings->candidates < 0 || settings->candidates > TP_MAX_CANDIDATES) {
    return TP_REJECT(error, "the number of candidates must be from 1 to %d", TP_MAX_CANDIDATES);
  }
  if (!(settings->timeout >= 0 && settings->timeout <= TP_MAX_TIMEOUT))
    return TP_REJECT(error, "the timeout must be from 0 to %g s", TP_MAX_TIMEOUT);
  if (settings->timeout == 0) settings->timeout = TP_DEFAULT_TIMEOUT;
  const bool ours = settings->kind != TP_PLANNER_PAPER;
  planner->samples_on_demand = settings->kind == TP_PLANNER_DEFAULT && settings->candidates == 0 &&
                               backend->on_host && !settings->no_refinement;
  if (settings->candidates == 0) settings->candidates = ours ? DEFAULT_CANDIDATES : 1;
  tp_planner_uncheck(planner, settings->unchecked);
  settings->no_refinement |= !ours;
  TP_TRY(tp_checker_open(backend, robot, &settings->safety, &planner->checker, error));
  TP_TRY(tp_refiner_open(&planner->checker, settings->candidates + 1, &planner->refiner, error));
  planner->refiner.plugin = &settings->plugin;
  const bool samples = settings->kind != TP_PLANNER_NO_PRIOR && settings->kind != TP_PLANNER_SEARCH;
  return tp_open_priors(planner, samples ? model : NULL, error);
}

tp_status tp_planner_open(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                          const tp_planner_settings *settings, tp_planner **planner,
                          tp_error *error) {
  *planner = calloc(1, sizeof **planner);
  if (!*planner) return TP_NO_MEMORY(error);
  (*planner)->settings = *settings;
  return open_parts(backend, robot, model, *planner, error);
}

void tp_planner_close(tp_planner *planner) {
  if (!planner) return;
  for (int i = 0; i < TP_PRIORS; i++) tp_sampler_close(planner->priors[i].sampler);
  tp_refiner_close(&planner->refiner);
  tp_checker_close(&planner->checker);
  tp_cloud_free(&planner->samples);
  free(planner);
}

void tp_planner_aim(tp_planner *planner, tp_goal goal) {
  goal.direction = tp_unit(goal.direction);
  goal.x_axis =
      tp_unit(tp_along(goal.x_axis, goal.direction, -tp_dot(goal.x_axis, goal.direction)));
  goal.angle_tolerance = tp_min(goal.angle_tolerance, TP_PI);
  planner->goal = goal;
  for (int i = 0; i < TP_PRIORS; i++) planner->priors[i].shown = false;
}

tp_status tp_planner_see(tp_planner *planner, const tp_evidence *evidence, const tp_goal *goal,
                         const float *start, const tp_plan *history, tp_error *error) {
  planner->evidence = evidence;
  planner->image_count = 0;
  if (goal) tp_planner_aim(planner, *goal);
  return tp_checker_see(&planner->checker, evidence,
                        (tp_motion_context){start, goal ? &goal->point : NULL, history}, error);
}

tp_status tp_planner_place(tp_planner *planner, const tp_goal *goal, const float *start,
                           const tp_plan *history, tp_error *error) {
  if (goal) tp_planner_aim(planner, *goal);
  return tp_checker_place(&planner->checker,
                          (tp_motion_context){start, goal ? &goal->point : NULL, history}, error);
}

tp_status tp_planner_add_view(tp_planner *planner, const tp_cloud *image,
                              const tp_view_returns *rays, tp_error *error) {
  TP_TRY(tp_map_add_rays(&planner->checker.map, image, rays, error));
  planner->image_count++;
  return tp_plugin_see(&planner->settings.plugin, image, error);
}

static tp_status check_request(tp_plan_job *job, tp_error *error) {
  tp_checker *checker = &job->planner->checker;
  const float *start = job->request->start;
  if (tp_check_range(checker->robot, start, error) != TP_OK) {
    tp_error_prefix(error, "at the start");
    error->reason = "start_past_limit";
    return TP_BAD_INPUT;
  }
  memcpy(job->at_goal, start, (size_t)checker->robot->arm.dof * sizeof(float));
  if (job->planner->settings.unchecked) return TP_OK;
  const tp_status status = tp_check_motion(checker, start, 1, error);
  if (status == TP_UNSAFE) {
    tp_error_prefix(error, "at the start");
    error->reason = "start_in_collision";
    job->report->start_blocked = true;
  }
  return status;
}

static tp_status try_candidate(tp_plan_job *job, int path, tp_error *error) {
  tp_planner *planner = job->planner;
  tp_refiner *refiner = &planner->refiner;
  const tp_plan_source source = path < job->sampled ? TP_FOUND_BY_NETWORK : TP_FOUND_BY_SEARCH;
  if (planner->settings.no_refinement) return tp_offer_path(job, path, source, error);
  TP_TRY(tp_refiner_refine(refiner, path, error));
  if (refiner->states[path].blocked) return TP_OK;
  return tp_offer_refined(job, path, source, error);
}

static tp_status keep_candidates(tp_plan_job *job, int count, tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_arm *arm = &planner->checker.robot->arm;
  TP_TRY(planner->checker.backend->ops->finish(planner->checker.backend, error));
  tp_candidates *kept = &job->report->candidates;
  for (kept->count = 0; kept->count < count && kept->count < TP_MAX_KEPT_CANDIDATES;
       kept->count++) {
    const float *configs = tp_refiner_best(&planner->refiner, kept->count);
    for (int frame = 0; frame < TP_PATH_WAYPOINTS; frame++)
      kept->tips[kept->count][frame] = tp_tip_at(arm, configs + frame * arm->dof);
  }
  return TP_OK;
}

// No push frees a seed that runs through a solid, so those are left to the search.
static tp_status run_round(tp_plan_job *job, int round, tp_error *error) {
  tp_planner *planner = job->planner;
  int count = 0, order[TP_MAX_CANDIDATES + 1];
  // Seeds are sampled or drawn straight, ranked by one evaluation, and refined best first.
  TP_TRY(tp_seed_round(job, round, &count, error));
  if (count == 0) return TP_OK;
  // With no network, the time that sampling would take goes to one more refinement.
  const int refined = REFINED_PER_ROUND + !tp_samples_seeds(planner);
  TP_TRY(tp_refiner_rank(&planner->refiner, count, !planner->settings.no_refinement, order, error));
  if (job->first_samples)
    job->report->sample_error = tp_distance(planner->refiner.tips[0], planner->goal.point);
  if (!job->request->one_round) TP_TRY(keep_candidates(job, count, error));
  for (int place = 0; place < count && place < refined && !job->plan->configs; place++) {
    if (planner->refiner.states[order[place]].blocked && !planner->settings.no_refinement &&
        !tp_seed_may_only_graze(job, order[place]))
      break;
    TP_TRY(try_candidate(job, order[place], error));
  }
  return TP_OK;
}

// The other samples are drawn only if this one does not serve.
static tp_status try_first_sample(tp_plan_job *job, tp_error *error) {
  tp_planner *planner = job->planner;
  if (!planner->samples_on_demand || !tp_samples_seeds(planner) || planner->settings.plugin.seed ||
      job->request->one_round || !tp_first_sample_is_likely(planner))
    return TP_OK;
  TP_TRY(tp_seed_first_sample(job, error));
  job->report->sample_error = tp_distance(planner->refiner.tips[0], planner->goal.point);
  TP_TRY(try_candidate(job, 0, error));
  job->polished = 0;
  // Refining a long arm's next sample would take as long as its search does.
  planner->search_is_better = tp_is_long_arm(&planner->checker.robot->arm);
  return keep_candidates(job, 1, error);
}

// Each round counts as the attempts that the search would have made before it.
static tp_status sample_rounds(tp_plan_job *job, int attempts, tp_error *error) {
  for (int round = 0; !job->plan->configs; round++) {
    TP_TRY(run_round(job, round, error));
    const bool spent = attempts > 0 && (round + 1) * ATTEMPTS_PER_ROUND > attempts;
    if (spent || job->request->one_round || job->sampled == 0 || tp_real_time() > job->deadline)
      break;
  }
  return tp_map_status(&job->planner->checker.map, error);
}

static tp_status ask_plugin(tp_plan_job *job, tp_error *error) {
  const tp_planner *planner = job->planner;
  tp_plugin_request asked;
  TP_TRY(tp_describe_request(job, 0, &asked, error));
  tp_plan plan = {0};
  const tp_status status =
      tp_plugin_plan(&planner->settings.plugin, &planner->checker.robot->arm, &asked, &plan, error);
  return tp_consider_plan(job, status, plan, TP_FOUND_ELSEWHERE, error);
}

// A rigid arm's search takes less time than ranking straight seeds would. Among things those seldom
// serve, unless an opening leads the way.
static bool searches_first(const tp_plan_job *job) {
  tp_planner *planner = job->planner;
  if (tp_samples_seeds(planner) || job->request->one_round || planner->settings.no_refinement ||
      planner->settings.plugin.cost)
    return false;
  return planner->checker.sampled.usable ||
         (planner->checker.map.surfaces.opening_count == 0 && tp_goal_is_among_things(planner));
}

// After the first round of seeds, attempts of the search take turns with more.
static tp_status seek(tp_plan_job *job, int attempts, tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_planner_settings *settings = &planner->settings;
  const bool seeded = settings->kind != TP_PLANNER_SEARCH && !tp_job_looks_ahead(job);
  tp_refiner_aim(&planner->refiner, job->aim);
  tp_judge_request(job);
  if (settings->plugin.plan) return ask_plugin(job, error);
  if (settings->kind == TP_PLANNER_NETWORK) return sample_rounds(job, attempts, error);
  if (seeded) TP_TRY(try_first_sample(job, error));
  if (seeded && !searches_first(job) && !job->plan->configs) TP_TRY(run_round(job, 0, error));
  if (job->plan->configs || settings->kind == TP_PLANNER_PAPER || job->request->one_round)
    return TP_OK;
  tp_begin_search(job);
  if (settings->no_refinement) attempts = ATTEMPTS_PER_ROUND * ATTEMPTS_PER_ROUND;
  for (int attempt = 1; !job->plan->configs && !planner->search.hopeless; attempt++) {
    if (!settings->no_refinement) TP_TRY(tp_try_search(job, error));
    if (seeded && !job->plan->configs && attempt % ATTEMPTS_PER_ROUND == 0)
      TP_TRY(run_round(job, attempt / ATTEMPTS_PER_ROUND, error));
    if (attempt == attempts || tp_real_time() > job->deadline) break;
  }
  return tp_map_status(&planner->checker.map, error);
}

static tp_status stand_still(tp_plan_job *job, tp_error *error) {
  const tp_arm *arm = &job->planner->checker.slowed.arm;
  const float *start = job->request->start;
  if (tp_check_arrival(arm, &job->planner->goal, start, &(float){0}, error) != TP_OK) return TP_OK;
  tp_plan plan = {0};
  const tp_status status = tp_time_move(arm, start, start, 2, &plan, error);
  return tp_consider_plan(job, status, plan, TP_FOUND_BY_SEARCH, error);
}

// Looks for a way through hidden space, which would show what must be seen.
static tp_status explain(tp_plan_job *job, tp_error *error) {
  tp_planner *planner = job->planner;
  tp_checker *checker = &planner->checker;
  tp_plan way = {0};
  tp_plan_report report = {0};
  tp_plan_job hopeful = *job;
  hopeful.plan = &way;
  hopeful.report = &report;
  hopeful.deadline = INFINITY;  // its few attempts bound it
  tp_status status = TP_OK;
  if (!checker->map.complete && !checker->space.through_hidden) {
    checker->space.through_hidden = true;
    status = seek(&hopeful, EXPLAINING_ATTEMPTS, error);
    checker->space.through_hidden = false;
  }
  const tp_failed_search failed = {
      job->request->start,    tp_goal_tip(&job->aim),    &way,
      job->rejection.message, planner->settings.timeout, tp_real_time() > job->deadline};
  if (status == TP_OK) status = tp_explain_refusal(checker, &failed, &job->report->unseen, error);
  if (status == TP_OK) {  // it was free after all
    *job->plan = way;
    job->report->goal_error = report.goal_error;
  } else if (job->request->attempt) {
    tp_plan_free(job->request->attempt);
    *job->request->attempt = way;
  } else {
    tp_plan_free(&way);
  }
  return status;
}

static tp_status find_plan(tp_plan_job *job, tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_plan_request *request = job->request;
  TP_TRY(check_request(job, error));
  TP_TRY(stand_still(job, error));
  if (job->plan->configs) return TP_OK;
  // A goal that no pose can reach clear is refused before any search.
  const bool checked = !planner->settings.unchecked;
  if (checked) {
    job->aim = tp_goal_with_room(&planner->checker, job->aim, request->start);
    TP_TRY(tp_check_goal(&planner->checker, &job->aim, job->at_goal, error));
  }
  // Known space is searched first. Failing that, a way through hidden space says what to look at.
  if (!checked || request->through_hidden || !tp_goal_fixes_tip(&job->aim) ||
      tp_goal_is_seen(&planner->checker, tp_goal_tip(&job->aim)))
    TP_TRY(seek(job, request->attempts, error));
  if (job->plan->configs) return TP_OK;
  if (!request->unexplained && !request->one_round && checked) return explain(job, error);
  return TP_FAIL(error, TP_UNSAFE, "no_plan", "no safe plan was found: %s", job->rejection.message);
}

tp_status tp_planner_plan(tp_planner *planner, const tp_plan_request *request, tp_plan *plan,
                          tp_plan_report *report, tp_error *error) {
  tp_plan_job job = {.planner = planner,
                     .request = request,
                     .aim = planner->goal,
                     .deadline = tp_real_time() + planner->settings.timeout,
                     .plan = plan,
                     .report = report,
                     .rejection.message = "every candidate ran through an obstacle"};
  tp_plan_free(plan);
  *report = (tp_plan_report){.goal_error = NAN, .sample_error = NAN};
  planner->checker.space.through_hidden = request->through_hidden;
  // A GPU is given every return once, in place of a few more before each step.
  if (!planner->checker.backend->on_host) tp_map_reveal_returns(&planner->checker.map);
  const tp_status status = find_plan(&job, error);
  planner->checker.space.through_hidden = false;
  if (status != TP_OK) tp_plan_free(plan);
  if (status == TP_OK) report->passage = tp_plan_passage(&planner->checker, plan);
  return status;
}
