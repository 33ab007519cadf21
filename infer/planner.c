#include "infer/planner.h"

#include <stdlib.h>
#include <string.h>

#include "core/random.h"
#include "infer/limits.h"
#include "infer/reach.h"
#include "infer/refiner.h"
#include "infer/sampler.h"
#include "infer/timing.h"

enum { DEFAULT_CANDIDATES = 4, ROUNDS = 6, REFINED_PER_ROUND = 3 };

// How far from the goal a plan may end. m
static const float kRefinedGoalTolerance = 0.002F;
static const float kSampledGoalTolerance = 0.02F;
// A random seed strays as far as each coordinate moves in this time.
static const float kRandomSeconds = 0.4F;

struct tp_planner {
  tp_planner_settings settings;
  tp_checker checker;
  tp_refiner refiner;
  tp_sampler *sampler;
  tp_vec3 goal;
  float keep_off[TP_BACKBONE_POINTS];
};

// One call's search for a plan.
typedef struct {
  tp_planner *planner;
  const tp_plan_request *request;
  tp_vec3 start_backbone[TP_BACKBONE_POINTS];
  float at_goal[TP_MAX_DOF];  // puts the tip on the goal, heedless of obstacles
  tp_plan *plan;              // the best that has passed, or empty
  tp_plan_report *report;
  tp_error rejection;  // of the last candidate that failed
} search;

tp_checker *tp_planner_checker(tp_planner *planner) {
  return &planner->checker;
}
const tp_planner_settings *tp_planner_settings_of(const tp_planner *planner) {
  return &planner->settings;
}

static tp_status open_parts(tp_backend *backend, const tp_robot *robot, const tp_model *model,
                            tp_planner *planner, tp_error *error) {
  tp_planner_settings *settings = &planner->settings;
  if (settings->candidates < 0 || settings->candidates > TP_MAX_CANDIDATES) {
    return TP_REJECT(error, "the number of candidates must be from 1 to %d", TP_MAX_CANDIDATES);
  }
  const bool ours = settings->kind != TP_PLANNER_PAPER;
  if (settings->candidates == 0) settings->candidates = ours ? DEFAULT_CANDIDATES : 1;
  settings->unchecked &= !ours;
  settings->no_refinement |= !ours;
  for (int k = 0; k < TP_BACKBONE_POINTS; k++) {
    const int piece = tp_backbone_place(&robot->arm, k).piece;
    planner->keep_off[k] = tp_piece_radius(&robot->arm, piece) + settings->safety.margin;
  }
  TP_TRY(tp_checker_open(backend, robot, &settings->safety, &planner->checker, error));
  TP_TRY(tp_refiner_open(&planner->checker, settings->candidates + 1, &planner->refiner, error));
  if (settings->kind == TP_PLANNER_NO_PRIOR) return TP_OK;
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

tp_status tp_planner_see(tp_planner *planner, const tp_cloud *cloud, tp_vec3 goal,
                         const float *start, tp_error *error) {
  TP_TRY(tp_checker_see(&planner->checker, cloud, start, error));
  planner->goal = goal;
  tp_refiner_aim(&planner->refiner, &planner->checker, goal);
  if (planner->sampler) tp_sampler_see(planner->sampler, cloud, goal, 0);
  return TP_OK;
}

static tp_status check_request(search *job, tp_error *error) {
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
  return tp_check_goal(checker, job->planner->goal, job->at_goal, error);
}

static void sample_seeds(search *job, int round, tp_random *random) {
  tp_planner *planner = job->planner;
  const tp_index *seen = &planner->checker.world.device.seen;
  const tp_sample_request request = {.candidates = planner->settings.candidates,
                                     .steps = planner->settings.steps,
                                     .seed = tp_random_bits(random),
                                     .start = job->start_backbone,
                                     .goal = planner->goal,
                                     .index = planner->settings.no_guidance ? NULL : seen,
                                     .keep_off = planner->keep_off};
  const tp_vec3 *backbones = tp_sampler_draw(planner->sampler, &request);
  tp_refiner_fit(&planner->refiner, job->request->start, backbones, request.candidates);
  if (round > 0) return;
  tp_backend *backend = planner->checker.backend;
  tp_vec3 tip;
  backend->ops->download(backend, &tip, &backbones[TP_PATH_FRAMES * TP_BACKBONE_POINTS - 1],
                         sizeof tip);
  job->report->sample_error = tp_distance(tip, planner->goal);
}

// Seeds that owe nothing to the network: a straight line in the coordinates, or with `random` a
// bowed one to some other configuration that reaches the goal.
static void seed_line(search *job, int path, tp_random *random) {
  const tp_arm *arm = &job->planner->checker.robot->arm;
  const float *start = job->request->start;
  float end[TP_MAX_DOF];
  float bow[TP_MAX_DOF] = {0};
  memcpy(end, job->at_goal, sizeof end);
  if (random) {
    for (int i = 0; i < arm->dof; i++) {
      end[i] += kRandomSeconds * arm->max_speed[i] * tp_random_uniform(random, -1, 1);
      bow[i] = kRandomSeconds * arm->max_speed[i] * tp_random_uniform(random, -1, 1);
    }
    tp_clamp_config(arm, end);
    tp_reach(arm, &(tp_tip_target){.point = job->planner->goal}, end);
  }
  float configs[TP_PATH_FRAMES * TP_MAX_DOF];
  for (int frame = 0; frame < TP_PATH_FRAMES; frame++) {
    const float t = (float)frame / (TP_PATH_FRAMES - 1);
    float *config = configs + frame * arm->dof;
    for (int i = 0; i < arm->dof; i++)
      config[i] = start[i] + t * (end[i] - start[i] + 2 * (1 - t) * bow[i]);
    if (frame > 0) tp_clamp_config(arm, config);
  }
  tp_refiner_seed(&job->planner->refiner, path, configs);
}

// Returns how many seeds there are. After the first round the last is the straight line, for goals
// unlike any that the network was trained on.
static int seed_round(search *job, int round) {
  const int count = job->planner->settings.candidates;
  tp_random random = tp_random_stream(job->request->seed, (uint64_t)round);
  if (job->planner->sampler) {
    sample_seeds(job, round, &random);
    if (round == 0) return count;
  } else {
    for (int path = 0; path < count; path++) seed_line(job, path, &random);
  }
  seed_line(job, count, NULL);
  return count + 1;
}

static tp_status finish_candidate(tp_planner *planner, int path, tp_plan *plan, float *goal_error,
                                  tp_error *error) {
  const tp_arm *arm = &planner->checker.robot->arm;
  const tp_refinement *state = &planner->refiner.states[path];
  float configs[TP_PATH_FRAMES * TP_MAX_DOF];
  tp_refiner_fetch(&planner->refiner, path, configs);
  TP_TRY(planner->checker.backend->ops->finish(planner->checker.backend, error));
  tp_pose pose;
  tp_pose_arm(arm, configs + (ptrdiff_t)(TP_PATH_FRAMES - 1) * arm->dof, &pose);
  *goal_error = tp_distance(tp_pose_tip(arm, &pose), planner->goal);

  float clearances[TP_PATH_FRAMES];
  for (int frame = 0; frame < TP_PATH_FRAMES; frame++) {
    const bool near = state->clearances[frame] < planner->settings.safety.margin + TP_COMFORT;
    clearances[frame] = near ? state->clearances[frame] : INFINITY;
  }
  plan->goal = planner->goal;
  plan->clearance = NAN;
  TP_TRY(tp_time_path(arm, configs, clearances, plan, error));
  if (planner->settings.unchecked) return TP_OK;
  const float tolerance =
      planner->settings.no_refinement ? kSampledGoalTolerance : kRefinedGoalTolerance;
  if (!(*goal_error <= tolerance)) {
    return TP_FAIL(error, TP_UNSAFE, "no_plan", "it ended %.1f mm from the goal",
                   1000 * *goal_error);
  }
  return tp_check_plan(&planner->checker, plan, error);
}

// Whether a plan has passed that no other could better.
static bool satisfied(const search *job) {
  return job->plan->configs && job->report->passage != TP_PASSAGE_UNPROVEN;
}

// A candidate that is merely unsafe is no failure of the search.
static tp_status try_candidate(search *job, int path, tp_error *error) {
  tp_planner *planner = job->planner;
  if (!planner->settings.no_refinement) tp_refiner_refine(&planner->refiner, path);
  job->report->refined++;
  tp_plan plan = {0};
  float goal_error = NAN;
  const tp_status status = finish_candidate(planner, path, &plan, &goal_error, error);
  if (status == TP_OK) {
    const tp_passage passage = tp_plan_passage(&planner->checker, &plan);
    if (!job->plan->configs || passage != TP_PASSAGE_UNPROVEN) {
      const tp_plan worse = *job->plan;
      *job->plan = plan;
      plan = worse;
      job->report->passage = passage;
      job->report->goal_error = goal_error;
    }
  }
  tp_plan_free(&plan);
  if (status != TP_UNSAFE) return status;
  job->rejection = *error;
  return TP_OK;
}

// The first round trusts the network. Later ones each steer it through one of the openings.
static tp_status run_round(search *job, int round, tp_route route, tp_error *error) {
  tp_planner *planner = job->planner;
  const int count = seed_round(job, round);
  const int straight = planner->settings.candidates;
  // With no network, the time that sampling would take goes to one more refinement.
  const int refined = REFINED_PER_ROUND + (planner->sampler == NULL);
  tp_route routes[TP_MAX_CANDIDATES + 1];
  int order[TP_MAX_CANDIDATES + 1];
  for (int path = 0; path < count; path++) routes[path] = route;
  tp_refiner_rank(&planner->refiner, routes, count, order);
  for (int place = 0; place < count && !satisfied(job); place++) {
    if (place >= refined && order[place] != straight) continue;
    TP_TRY(try_candidate(job, order[place], error));
    if (job->plan->configs && round == 0) break;  // its siblings take the same opening
  }
  return TP_OK;
}

static tp_status run_search(search *job, tp_error *error) {
  tp_planner *planner = job->planner;
  TP_TRY(check_request(job, error));
  TP_TRY(run_round(job, 0, (tp_route){0}, error));
  const bool persist = planner->settings.kind != TP_PLANNER_PAPER && !job->request->one_round;
  for (int round = 1; persist && round < ROUNDS && !satisfied(job); round++) {
    tp_route routes[TP_MAX_OPENINGS];
    const bool passed = job->plan->configs != NULL;
    const int count = tp_list_routes(&planner->checker, planner->goal, passed, routes);
    if (passed && round > count) break;  // every proven opening has been tried
    TP_TRY(run_round(job, round, count ? routes[(round - 1) % count] : (tp_route){0}, error));
  }
  if (job->plan->configs) return TP_OK;
  TP_TRY(tp_check_openings(&planner->checker, planner->goal, error));
  return TP_FAIL(error, TP_UNSAFE, "no_plan",
                 "no safe plan among %d candidate%s; the last failed: %s", job->report->refined,
                 job->report->refined == 1 ? "" : "s", job->rejection.message);
}

tp_status tp_planner_plan(tp_planner *planner, const tp_plan_request *request, tp_plan *plan,
                          tp_plan_report *report, tp_error *error) {
  const tp_arm *arm = &planner->checker.robot->arm;
  search job = {.planner = planner, .request = request, .plan = plan, .report = report};
  tp_pose pose;
  tp_pose_arm(arm, request->start, &pose);
  tp_pose_backbone(arm, &pose, job.start_backbone);
  tp_plan_free(plan);
  *report = (tp_plan_report){.goal_error = NAN, .sample_error = NAN};
  const tp_status status = run_search(&job, error);
  if (status != TP_OK) tp_plan_free(plan);
  return status;
}
