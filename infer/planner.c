#include "infer/planner.h"

#include <stdlib.h>
#include <string.h>

#include "core/frames.h"
#include "infer/limits.h"
#include "infer/planner_job.h"
#include "infer/timing.h"

enum { DEFAULT_CANDIDATES = 4, ROUNDS = 6, REFINED_PER_ROUND = 3, SEARCHES = 10, POLISHES = 4 };

// How far from the goal a plan may end. m
static const float kRefinedGoalTolerance = 0.002F;
static const float kSampledGoalTolerance = 0.02F;
static const float kDirectionTolerance = 0.035F;  // rad

tp_checker *tp_planner_checker(tp_planner *planner) {
  return &planner->checker;
}
const tp_planner_settings *tp_planner_settings_of(const tp_planner *planner) {
  return &planner->settings;
}

void tp_planner_uncheck(tp_planner *planner, bool unchecked) {
  planner->settings.unchecked = unchecked && planner->settings.kind == TP_PLANNER_PAPER;
}

static bool same_shape(const tp_arm *a, const tp_arm *b) {
  if (a->dof != b->dof || a->joint_count != b->joint_count) return false;
  tp_pose poses[2];
  tp_pose_arm(a, b->home, &poses[0]);
  tp_pose_arm(b, b->home, &poses[1]);
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    const tp_vec3 point = tp_pose_point(a, &poses[0], tp_backbone_place(a, k));
    if (tp_distance(point, tp_pose_point(b, &poses[1], tp_backbone_place(b, k))) > 0.001F)
      return false;
  }
  return true;
}

static tp_status open_parts(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                            tp_planner *planner, tp_error *error) {
  tp_planner_settings *settings = &planner->settings;
  if (settings->candidates < 0 || settings->candidates > TP_MAX_CANDIDATES) {
    return TP_REJECT(error, "the number of candidates must be from 1 to %d", TP_MAX_CANDIDATES);
  }
  const bool ours = settings->kind != TP_PLANNER_PAPER;
  if (settings->candidates == 0) settings->candidates = ours ? DEFAULT_CANDIDATES : 1;
  tp_planner_uncheck(planner, settings->unchecked);
  settings->no_refinement |= !ours;
  if (settings->kind == TP_PLANNER_DEFAULT || settings->kind == TP_PLANNER_PAPER) {
    planner->model = model;
    planner->transfers = !same_shape(&robot->arm, &model->robot.arm);
    planner->scale = 1;
  }
  if (planner->transfers) {
    planner->scale = tp_arm_reach(&robot->arm) / tp_arm_reach(&model->robot.arm);
    planner->stretch =
        tp_arm_length(&robot->arm) / (planner->scale * tp_arm_length(&model->robot.arm));
  }
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    const int piece = tp_backbone_place(&robot->arm, k).piece;
    if (planner->transfers && piece < tp_rigid_pieces(&robot->arm)) continue;
    planner->keep_off[k] = tp_piece_radius(&robot->arm, piece) + settings->safety.margin;
  }
  TP_TRY(tp_checker_open(backend, robot, &settings->safety, &planner->checker, error));
  TP_TRY(tp_refiner_open(&planner->checker, settings->candidates + 1, &planner->refiner, error));
  if (!planner->model) return TP_OK;
  return tp_sampler_open(backend, model, settings->candidates, &planner->sampler, error);
}

tp_status tp_planner_open(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                          const tp_planner_settings *settings, tp_planner **planner,
                          tp_error *error) {
  *planner = calloc(1, sizeof **planner);
  if (!*planner) return TP_NO_MEMORY(error);
  (*planner)->settings = *settings;
  const tp_status status = open_parts(backend, robot, model, *planner, error);
  if (status != TP_OK) {
    tp_planner_close(*planner);
    *planner = NULL;
  }
  return status;
}

void tp_planner_close(tp_planner *planner) {
  if (!planner) return;
  tp_sampler_close(planner->sampler);
  tp_refiner_close(&planner->refiner);
  tp_checker_close(&planner->checker);
  free(planner);
}

tp_status tp_planner_see(tp_planner *planner, const tp_cloud *cloud, tp_goal goal,
                         const float *start, tp_error *error) {
  TP_TRY(tp_checker_see(&planner->checker, cloud, start, error));
  goal.direction = tp_unit(goal.direction);
  planner->goal = goal;
  tp_refiner_aim(&planner->refiner, &planner->checker, goal);
  if (!planner->sampler) return TP_OK;
  const tp_shown_openings openings = tp_show_openings(&planner->checker.world, goal.point);
  tp_sampler_see(planner->sampler, &(tp_sight){cloud, &openings, goal.point, 0}, planner->scale);
  return TP_OK;
}

static tp_status check_request(tp_plan_job *job, tp_error *error) {
  tp_checker *checker = &job->planner->checker;
  const float *start = job->request->start;
  if (tp_check_range(checker->robot, start, error) != TP_OK) {
    tp_error_prefix(error, "at the start");
    error->reason = "start_past_limit";
    return TP_BAD_INPUT;
  }
  if (job->planner->settings.unchecked) return TP_OK;
  const tp_status status = tp_check_pose(checker, start, error);
  if (status == TP_UNSAFE) {
    tp_error_prefix(error, "at the start");
    error->reason = "start_in_collision";
  }
  TP_TRY(status);
  memcpy(job->at_goal, start, (size_t)checker->robot->arm.dof * sizeof(float));
  return tp_check_goal(checker, job->planner->goal.point, job->at_goal, error);
}

static tp_status time_path(tp_planner *planner, int path, tp_plan *plan, tp_error *error) {
  const tp_refinement *state = &planner->refiner.states[path];
  float configs[TP_PATH_FRAMES * TP_MAX_DOF];
  tp_refiner_fetch(&planner->refiner, path, configs);
  TP_TRY(planner->checker.backend->ops->finish(planner->checker.backend, error));
  float clearances[TP_PATH_FRAMES];
  for (int frame = 0; frame < TP_PATH_FRAMES; frame++) {
    const bool near = state->clearances[frame] < planner->settings.safety.margin + TP_COMFORT;
    clearances[frame] = near ? state->clearances[frame] : INFINITY;
  }
  return tp_time_path(&planner->checker.slowed.arm, configs, clearances, plan, error);
}

static tp_frame tip_at(const tp_arm *arm, const float *config) {
  tp_pose pose;
  tp_pose_arm(arm, config, &pose);
  return pose.bases[arm->segment_count];
}

static tp_status check_candidate(tp_planner *planner, tp_plan *plan, float *goal_error,
                                 tp_error *error) {
  const tp_arm *arm = &planner->checker.robot->arm;
  const tp_frame tip = tip_at(arm, tp_plan_end(plan, arm->dof));
  const tp_goal goal = planner->goal;
  *goal_error = tp_distance(tip.origin, goal.point);
  plan->goal = goal.point;
  plan->direction = goal.direction;
  plan->clearance = NAN;
  if (planner->settings.unchecked) return TP_OK;
  const float tolerance =
      planner->settings.no_refinement ? kSampledGoalTolerance : kRefinedGoalTolerance;
  if (!(*goal_error <= tolerance)) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "it ended %.1f mm from the goal",
                   1000 * *goal_error);
  }
  const float angle = acosf(tp_clamp(tp_dot(tip.z, goal.direction), -1, 1));
  if (tp_norm(goal.direction) > 0 && !(angle <= kDirectionTolerance)) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "it ended pointing %.0f degrees off",
                   angle * 180 / TP_PI);
  }
  return tp_check_plan(&planner->checker, plan, error);
}

// Whether a plan has passed that no other could better.
static bool satisfied(const tp_plan_job *job) {
  return job->plan->configs && job->report->passage != TP_PASSAGE_UNPROVEN;
}

// Keeps the plan if it passes and betters the job's own, and frees the other. A candidate that is
// merely unsafe, as `status` may say already, is no failure.
static tp_status consider(tp_plan_job *job, tp_status status, tp_plan plan, bool searched,
                          tp_error *error) {
  tp_planner *planner = job->planner;
  job->report->refined++;
  float goal_error = NAN;
  if (status == TP_OK) status = check_candidate(planner, &plan, &goal_error, error);
  job->nearly = status == TP_UNSAFE && plan.clearance > 0 && plan.clearance < 2 * plan.margin;
  if (status == TP_OK) {
    const tp_passage passage = tp_plan_passage(&planner->checker, &plan);
    if (!job->plan->configs || passage != TP_PASSAGE_UNPROVEN) {
      const tp_plan worse = *job->plan;
      *job->plan = plan;
      plan = worse;
      job->report->passage = passage;
      job->report->goal_error = goal_error;
      job->report->searched = searched;
    }
  }
  tp_plan_free(&plan);
  if (status != TP_UNSAFE) return status;
  job->rejection = *error;
  return TP_OK;
}

static tp_status offer(tp_plan_job *job, int path, tp_error *error) {
  tp_plan plan = {0};
  const tp_status status = time_path(job->planner, path, &plan, error);
  return consider(job, status, plan, false, error);
}

// One that misses the margin but touches nothing is polished, and offered again.
static tp_status try_candidate(tp_plan_job *job, int path, tp_error *error) {
  tp_refiner *refiner = &job->planner->refiner;
  if (job->planner->settings.no_refinement) return offer(job, path, error);
  tp_refiner_refine(refiner, path);
  TP_TRY(offer(job, path, error));
  if (job->plan->configs || !job->nearly || job->polished++ >= POLISHES) return TP_OK;
  tp_refiner_polish(refiner, path);
  return offer(job, path, error);
}

// Refines and times the part of the searched way between two shares, and adds it to the plan.
static tp_status add_leg(tp_plan_job *job, float first, float last, tp_plan *plan,
                         tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_arm *arm = &planner->checker.robot->arm;
  float path[TP_PATH_FRAMES * TP_MAX_DOF];
  tp_way_spread(arm, &planner->search.way, first, last, path);
  memcpy(path, plan->configs ? tp_plan_end(plan, arm->dof) : job->request->start,
         (size_t)arm->dof * sizeof *path);
  const tp_goal halt = {.point = tip_at(arm, path + (TP_PATH_FRAMES - 1) * arm->dof).origin};
  tp_refiner_aim(&planner->refiner, &planner->checker, last < 1 ? halt : planner->goal);
  int order = 0;
  tp_refiner_seed(&planner->refiner, 0, path);
  tp_refiner_rank(&planner->refiner, &(tp_route){0}, 1, &order);
  tp_refiner_refine(&planner->refiner, 0);
  tp_refiner_aim(&planner->refiner, &planner->checker, planner->goal);
  tp_plan leg = {0};
  tp_status status = time_path(planner, 0, &leg, error);
  if (status == TP_OK) status = tp_plan_append(plan, &leg, arm->dof, error);
  tp_plan_free(&leg);
  return status;
}

// A way that one path's frames are too few for is taken in two, with a halt in the open.
static tp_status try_search(tp_plan_job *job, tp_error *error) {
  tp_search *search = &job->planner->search;
  const tp_status found = tp_search_attempt(search, error);
  if (found != TP_OK) return consider(job, found, (tp_plan){0}, true, error);
  for (int legs = 1; legs <= 2 && !job->plan->configs; legs++) {
    const float halt = legs == 1 ? 1 : tp_way_middle(search->task.arm, &search->way);
    tp_plan plan = {0};
    tp_status status = add_leg(job, 0, halt, &plan, error);
    if (status == TP_OK && legs == 2) status = add_leg(job, halt, 1, &plan, error);
    TP_TRY(consider(job, status, plan, true, error));
  }
  return TP_OK;
}

static tp_status keep_candidates(tp_plan_job *job, int count, tp_error *error) {
  tp_planner *planner = job->planner;
  const tp_arm *arm = &planner->checker.robot->arm;
  tp_candidates *kept = &job->report->candidates;
  for (kept->count = 0; kept->count < count && kept->count < TP_MAX_KEPT_CANDIDATES;
       kept->count++) {
    float configs[TP_PATH_FRAMES * TP_MAX_DOF];
    tp_refiner_fetch(&planner->refiner, kept->count, configs);
    TP_TRY(planner->checker.backend->ops->finish(planner->checker.backend, error));
    for (int frame = 0; frame < TP_PATH_FRAMES; frame++)
      kept->tips[kept->count][frame] = tip_at(arm, configs + frame * arm->dof).origin;
  }
  return TP_OK;
}

// The first round trusts the network. Later ones each steer it through one of the openings.
static tp_status run_round(tp_plan_job *job, int round, tp_route route, tp_error *error) {
  tp_planner *planner = job->planner;
  const int count = tp_seed_round(job, round);
  const int straight = planner->settings.candidates;
  // With no network, the time that sampling would take goes to one more refinement.
  const int refined = REFINED_PER_ROUND + (planner->sampler == NULL);
  tp_route routes[TP_MAX_CANDIDATES + 1];
  int order[TP_MAX_CANDIDATES + 1];
  for (int path = 0; path < count; path++) routes[path] = route;
  tp_refiner_rank(&planner->refiner, routes, count, order);
  if (!job->request->one_round) TP_TRY(keep_candidates(job, count, error));
  for (int place = 0; place < count && !satisfied(job); place++) {
    if (place >= refined && order[place] != straight) continue;
    TP_TRY(try_candidate(job, order[place], error));
    if (job->plan->configs && round == 0) break;  // its siblings take the same opening
  }
  return TP_OK;
}

static void begin_search(const tp_plan_job *job) {
  tp_planner *planner = job->planner;
  tp_search *search = &planner->search;
  search->task = planner->refiner.batch.task;
  search->task.arm = &planner->checker.robot->arm;
  search->task.obstacles = planner->checker.world.host;
  search->start = job->request->start;
  search->seed = job->request->seed;
  search->attempts = search->line.plug_count = 0;
  search->hopeless = false;
}

// After the first round, rounds of seeds and attempts of the search take turns.
static tp_status persist(tp_plan_job *job, bool seeded, tp_error *error) {
  tp_planner *planner = job->planner;
  tp_error sealed;
  const bool may_search =
      !planner->settings.no_refinement &&
      tp_check_openings(&planner->checker, planner->goal.point, &sealed) == TP_OK;
  begin_search(job);
  for (int round = 1; round <= (seeded ? 1 : 2) * SEARCHES && !satisfied(job); round++) {
    if (may_search && !job->plan->configs && !planner->search.hopeless)
      TP_TRY(try_search(job, error));
    if (!seeded || round >= ROUNDS || satisfied(job)) continue;
    tp_route routes[TP_MAX_OPENINGS];
    const bool passed = job->plan->configs != NULL;
    const int count = tp_list_routes(&planner->checker, planner->goal.point, passed, routes);
    if (passed && count == 0) break;  // there is no proven opening to prefer
    TP_TRY(run_round(job, round, count ? routes[(round - 1) % count] : (tp_route){0}, error));
  }
  return TP_OK;
}

static tp_status find_plan(tp_plan_job *job, tp_error *error) {
  tp_planner *planner = job->planner;
  TP_TRY(check_request(job, error));
  const bool seeded = planner->settings.kind != TP_PLANNER_SEARCH;
  if (seeded) TP_TRY(run_round(job, 0, (tp_route){0}, error));
  if (!satisfied(job) && planner->settings.kind != TP_PLANNER_PAPER && !job->request->one_round)
    TP_TRY(persist(job, seeded, error));
  if (job->plan->configs) return TP_OK;
  TP_TRY(tp_check_openings(&planner->checker, planner->goal.point, error));
  return TP_FAIL(error, TP_UNSAFE, "no_plan",
                 "no safe plan among %d candidate%s; the last failed: %s", job->report->refined,
                 job->report->refined == 1 ? "" : "s", job->rejection.message);
}

tp_status tp_planner_plan(tp_planner *planner, const tp_plan_request *request, tp_plan *plan,
                          tp_plan_report *report, tp_error *error) {
  tp_plan_job job = {.planner = planner, .request = request, .plan = plan, .report = report};

  tp_plan_free(plan);
  *report = (tp_plan_report){.goal_error = NAN, .sample_error = NAN};
  const tp_status status = find_plan(&job, error);
  if (status != TP_OK) tp_plan_free(plan);
  return status;
}
