#include "eval/map_benchmark.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/robot/kinematics.h"
#include "core/util/clock.h"
#include "core/util/quantile.h"
#include "infer/check/confidence.h"
#include "train/common/agent_jobs.h"

enum { CONFIDENCE_BINS = 10 };

static const float kJointTolerance = 1e-4F;  // rad

typedef struct {
  tp_agent *agent;
  tp_mbm_problem problem;  // its scene is the one in hand
  tp_goal goal;
  tp_evidence evidence;
  tp_plan plan;
  tp_episode episode;
} attempt;

typedef struct {
  const tp_map_benchmark *benchmark;
  tp_map_trial *trials;
} run;

static bool withdraws(const tp_map_benchmark *benchmark) {
  return benchmark->given == TP_GIVEN_LOOKING && tp_family_is_for_snakes(benchmark->family);
}

static tp_status look_and_go(const tp_map_benchmark *benchmark, attempt *own, uint64_t seed,
                             tp_map_trial *trial, tp_error *error) {
  const tp_scene *scene = &own->problem.scene;
  const tp_rollout rollout = {
      benchmark->robot,
      scene,
      seed,
      own->agent,
      &own->evidence,
      .looks = true,
      .dynamics = benchmark->agent.rough ? TP_DYNAMICS_ROUGH : TP_DYNAMICS_ORDINARY,
      .withdraws = withdraws(benchmark)};
  tp_outcome outcome;
  TP_TRY(tp_roll_out(&rollout, &own->episode, &outcome, error));
  trial->planned = own->episode.plan_count > 0;
  trial->collision = outcome.score.collision;
  trial->by_network = true;
  for (const tp_plan *plan = own->episode.plans;
       plan < own->episode.plans + own->episode.plan_count; plan++) {
    trial->collision |=
        tp_score_motion(scene, &benchmark->robot->arm, plan->configs, plan->frame_count).collision;
    trial->by_network &= plan->found_by != TP_FOUND_BY_SEARCH;
  }
  trial->solved = outcome.score.success && !trial->collision;
  trial->arrived = outcome.score.success;
  trial->stuck = rollout.withdraws && trial->arrived && (!outcome.withdrew || trial->collision);
  if (!trial->arrived || trial->stuck)
    snprintf(trial->reason, sizeof trial->reason, "%s",
             outcome.cut_short ? outcome.cause.reason : "out_of_steps");
  return TP_OK;
}

static tp_status track(const tp_map_benchmark *benchmark, attempt *own, uint64_t seed,
                       tp_map_trial *trial, tp_error *error) {
  const tp_rollout rollout = {benchmark->robot, &own->problem.scene, seed, .plan = &own->plan};
  tp_outcome outcome;
  TP_TRY(tp_roll_out(&rollout, &own->episode, &outcome, error));
  trial->touched = outcome.score.collision;
  return TP_OK;
}

// True of any plan whose goal is not a configuration.
static bool ends_at_joints(const tp_arm *arm, const attempt *own) {
  const float *last = &own->plan.configs[(ptrdiff_t)(own->plan.frame_count - 1) * arm->dof];
  for (int i = 0; i < arm->dof && own->goal.is_config; i++) {
    if (!(fabsf(last[i] - own->goal.config[i]) <= kJointTolerance)) return false;
  }
  return true;
}

static tp_status plan_once(const tp_map_benchmark *benchmark, attempt *own, uint64_t seed,
                           double imaging_seconds, tp_map_trial *trial, tp_error *error) {
  const tp_scene *scene = &own->problem.scene;
  tp_planner *planner = own->agent->planner;
  tp_plan_report report;
  const double began = tp_real_time() - imaging_seconds;
  tp_status status = tp_planner_see(planner, &own->evidence, &own->goal, scene->start, NULL, error);
  if (status == TP_OK)
    status = tp_planner_plan(planner, &(tp_plan_request){.start = scene->start, .seed = seed},
                             &own->plan, &report, error);
  trial->milliseconds = (float)(1000 * (tp_real_time() - began));
  if (status == TP_UNSAFE || status == TP_BAD_INPUT) {
    snprintf(trial->reason, sizeof trial->reason, "%s", error->reason);
    return TP_OK;
  }
  TP_TRY(status);
  const tp_score score =
      tp_score_motion(scene, &benchmark->robot->arm, own->plan.configs, own->plan.frame_count);
  trial->planned = true;
  trial->by_network = own->plan.found_by == TP_FOUND_BY_NETWORK;
  trial->collision = score.collision;
  const bool arrives = score.success && ends_at_joints(&benchmark->robot->arm, own);
  if (!arrives) snprintf(trial->reason, sizeof trial->reason, "missed_goal");
  trial->solved = arrives && !score.collision;
  trial->unseen_depth = own->plan.unseen_depth;
  trial->confidence =
      tp_plan_confidence(tp_planner_checker(planner), &own->plan, TP_DEFAULT_TRACKING_ERROR);
  return benchmark->given == TP_GIVEN_STEREO ? track(benchmark, own, seed, trial, error) : TP_OK;
}

// Judged on the true shapes, so that no fault of the planner's can hide here.
static bool is_invalid(const tp_arm *arm, const tp_scene *scene, const tp_goal *goal) {
  if (tp_score_motion(scene, arm, scene->start, 1).collision) return true;
  return goal->is_config
             ? tp_score_motion(scene, arm, goal->config, 1).collision
             : tp_scene_distance(scene, goal->point) <= tp_tip_radius(arm) + TP_DEFAULT_MARGIN;
}

static tp_status try_scene(const tp_map_benchmark *benchmark, attempt *own, int job,
                           tp_map_trial *trial, tp_error *error) {
  const tp_arm *arm = &benchmark->robot->arm;
  const uint64_t seed = benchmark->first_seed + (uint64_t)job;
  tp_scene *scene = &own->problem.scene;
  *trial = (tp_map_trial){.confidence = NAN, .milliseconds = NAN};
  TP_TRY(benchmark->problems ? tp_mbm_read(benchmark->problems, job, arm, &own->problem, error)
                             : tp_scene_sample(benchmark->family, seed, arm, scene, error));
  own->goal = benchmark->problems && arm->segment_count == 0
                  ? tp_goal_at(arm, own->problem.goal_joints)
                  : (tp_goal){scene->goal, .direction = scene->direction};
  trial->invalid = benchmark->problems && is_invalid(arm, scene, &own->goal);
  if (trial->invalid) return TP_OK;
  tp_gathered counts;
  TP_TRY(tp_give_scene(scene, arm, benchmark->given, seed, &own->evidence, &counts, error));
  return benchmark->given == TP_GIVEN_LOOKING
             ? look_and_go(benchmark, own, seed, trial, error)
             : plan_once(benchmark, own, seed, counts.imaging_seconds, trial, error);
}

static tp_status run_trial(void *self, int job, tp_agent *agent, tp_error *error) {
  const run *all = self;
  if (!agent->planner)
    return TP_REJECT(error, "the method %s plans from no map", agent->traits.name);
  attempt own = {.agent = agent};
  const tp_status status = try_scene(all->benchmark, &own, job, &all->trials[job], error);
  tp_evidence_free(&own.evidence);
  tp_plan_free(&own.plan);
  tp_episode_free(&own.episode);
  return status;
}

tp_status tp_map_benchmark_run(const tp_map_benchmark *benchmark, tp_map_trial *trials,
                               tp_error *error) {
  tp_agent_jobs jobs = {{benchmark->scenes, benchmark->threads, &(run){benchmark, trials},
                         .progress = benchmark->progress},
                        run_trial,
                        benchmark->robot,
                        benchmark->agent,
                        benchmark->device,
                        .one_at_a_time = benchmark->one_at_a_time};
  if (benchmark->problems) jobs.agent.planner.safety.floor = TP_MBM_FLOOR;
  return tp_agent_jobs_run(&jobs, error);
}

// times: [count], for scratch
static double median_time(const tp_map_trial *trials, int count, bool planned, double *times) {
  int used = 0;
  for (const tp_map_trial *trial = trials; trial < trials + count; trial++) {
    if (trial->planned == planned && !isnan(trial->milliseconds))
      times[used++] = trial->milliseconds;
  }
  return tp_quantile(times, used, 0.5);
}

// A scene that is not solved counts as never solved, so that refusing quickly gains nothing.
static double upper_quartile(const tp_map_trial *trials, int count, int valid, double *times) {
  int solved = 0;
  for (const tp_map_trial *trial = trials; trial < trials + count; trial++) {
    if (trial->solved && !isnan(trial->milliseconds)) times[solved++] = trial->milliseconds;
  }
  const int needed = (3 * valid + 3) / 4;
  if (solved == 0 || solved < needed) return NAN;
  return tp_quantile(times, solved, solved > 1 ? (needed - 1.0) / (solved - 1) : 0);
}

static double calibration_error(const tp_map_trial *trials, int count, int plans) {
  double gaps[CONFIDENCE_BINS] = {0}, sum = 0;
  for (const tp_map_trial *trial = trials; trial < trials + count; trial++) {
    if (!trial->planned) continue;
    gaps[(int)tp_min(trial->confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1)] +=
        trial->confidence - (float)!trial->touched;
  }
  for (int bin = 0; bin < CONFIDENCE_BINS; bin++) sum += fabs(gaps[bin]);
  return sum / plans;
}

tp_status tp_map_summarise(const tp_map_benchmark *benchmark, const tp_map_trial *trials,
                           tp_map_summary *summary, tp_error *error) {
  const int count = benchmark->scenes;
  int solved = 0, arrived = 0, stuck = 0, by_network = 0;
  *summary = (tp_map_summary){.calibration_error = NAN};
  for (const tp_map_trial *trial = trials; trial < trials + count; trial++) {
    summary->invalid += trial->invalid;
    solved += trial->solved;
    by_network += trial->solved && trial->by_network;
    arrived += trial->arrived;
    stuck += trial->stuck;
    summary->plans += trial->planned;
    summary->collisions += trial->collision;
    summary->unseen_refusals += strcmp(trial->reason, "unseen") == 0;
    summary->blind_plans += trial->unseen_depth > 0;
  }
  summary->scenes = count - summary->invalid;
  summary->solved = tp_wilson_rate(solved, summary->scenes);
  summary->by_network = solved > 0 ? (double)by_network / solved : NAN;
  summary->withdrawn = withdraws(benchmark) && arrived > 0 ? 1 - (double)stuck / arrived : NAN;
  if (benchmark->given == TP_GIVEN_STEREO)
    summary->calibration_error = calibration_error(trials, count, summary->plans);
  double *times = malloc(sizeof *times * count);
  if (!times) return TP_NO_MEMORY(error);
  summary->plan_milliseconds = median_time(trials, count, true, times);
  summary->refusal_milliseconds = median_time(trials, count, false, times);
  summary->upper_quartile = upper_quartile(trials, count, summary->scenes, times);
  free(times);
  return TP_OK;
}
