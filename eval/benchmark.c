#include "eval/benchmark.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/util/quantile.h"
#include "train/rl/adaptation.h"

typedef struct {
  tp_backend *backend;
  tp_agent agent;
  tp_robot robot;  // a borrowing copy
  tp_rig rig;
  tp_rig_calibration calibration;
} worker;

typedef struct {
  const tp_benchmark *benchmark;
  worker *workers;
  tp_scene_job *job;
  void *self;
} shared_state;

static tp_trial_ending ending_of(const tp_outcome *outcome, int steps) {
  if (outcome->score.diverged) return TP_ENDING_DIVERGED;
  if (!outcome->cut_short) return TP_ENDING_FINISHED;
  return steps == 0 ? TP_ENDING_REFUSED : TP_ENDING_STOPPED;
}

static tp_trial trial_of(const tp_rollout *rollout, const tp_episode *episode,
                         const tp_outcome *outcome) {
  tp_trial trial = {.seed = rollout->seed,
                    .hole = rollout->scene->walls[0].holes[0].diameter,
                    .score = outcome->score,
                    .steps = episode->frame_count > 0 ? episode->frame_count - 1 : 0,
                    .sample_error = outcome->report.sample_error,
                    .plans = episode->plan_count,
                    .tracking = tp_tracking_error_of(&rollout->robot->arm, episode)};
  trial.ending = ending_of(outcome, trial.steps);
  if (trial.ending == TP_ENDING_REFUSED || trial.ending == TP_ENDING_STOPPED) {
    snprintf(trial.reason, sizeof trial.reason, "%s", outcome->cause.reason);
  }
  for (int i = 0; i < trial.plans; i++) {
    const tp_plan *plan = &episode->plans[i];
    trial.colliding_plans +=
        tp_score_motion(rollout->scene, &rollout->robot->arm, plan->configs, plan->frame_count)
            .collision;
  }
  return trial;
}

// A baseline's actions are scaled to the robot as it was trained, at full speed.
static tp_status open_worker(const tp_benchmark *benchmark, worker *own, tp_error *error) {
  tp_agent_settings settings = benchmark->agent;
  own->robot = *benchmark->robot;
  if (benchmark->rig) {
    own->rig = *benchmark->rig;
    TP_TRY(tp_rig_calibration_load(own->rig.calibration, &own->calibration, error));
    tp_rig_safety(&own->rig, &own->calibration, &settings.planner.safety);
    if (tp_method_traits_of(settings.method).source == TP_SOURCE_POLICY) {
      own->rig.limits.speed = 1;
    } else {
      tp_rig_calibration_narrow(&own->calibration, &own->robot.arm);
    }
  }
  TP_TRY(tp_backend_open(benchmark->device, 1, &own->backend, error));
  return tp_agent_open(own->backend, &own->robot, &settings, &own->agent, error);
}

static void close_worker(worker *own) {
  tp_agent_close(&own->agent);
  tp_backend_close(own->backend);
  tp_rig_calibration_free(&own->calibration);
}

static tp_status score_scene(void *trials, int job, tp_rollout rollout, tp_error *error) {
  tp_episode episode = {0};
  tp_outcome outcome;
  const tp_status status = tp_roll_out(&rollout, &episode, &outcome, error);
  if (status == TP_OK) ((tp_trial *)trials)[job] = trial_of(&rollout, &episode, &outcome);
  tp_episode_free(&episode);
  return status;
}

static tp_status try_scene(const shared_state *all, worker *own, int job, tp_experience *experience,
                           tp_error *error) {
  const tp_benchmark *benchmark = all->benchmark;
  tp_status status = TP_OK;
  if (!own->backend) {
#pragma omp critical(tp_model_files)
    status = open_worker(benchmark, own, error);
  }
  TP_TRY(status);
  tp_scene scene;
  const tp_rollout rollout = {.robot = &own->robot,
                              .scene = &scene,
                              .seed = benchmark->first_seed + (uint64_t)job,
                              .agent = &own->agent,
                              .looks = benchmark->looks,
                              .rig = benchmark->rig ? &own->rig : NULL,
                              .calibration = &own->calibration,
                              .experience = experience,
                              .dynamics = benchmark->dynamics};
  TP_TRY(tp_scene_sample(benchmark->family, rollout.seed, &benchmark->robot->arm, &scene, error));
  return all->job(all->self, job, rollout, error);
}

static tp_status run_trial(void *self, int job, int worker_number, tp_error *error) {
  const shared_state *all = self;
  return try_scene(all, &all->workers[worker_number], job, NULL, error);
}

static tp_status adapt(const tp_benchmark *benchmark, worker *own, tp_experience *experience,
                       const char *path, tp_error *error) {
  tp_policy *policy = &own->agent.residual.policy;
  TP_TRY(try_scene(&(shared_state){benchmark, own, score_scene, &(tp_trial){0}}, own, 0, experience,
                   error));
  TP_TRY(tp_adapt_residual(experience, benchmark->robot, own->calibration.lag,
                           benchmark->first_seed, policy, error));
  return tp_policy_save(path, policy, error);
}

tp_status tp_benchmark_adapt(const tp_benchmark *benchmark, const char *path, tp_error *error) {
  tp_benchmark blank = *benchmark;
  blank.agent.blank_policy = true;
  worker own = {0};
  tp_experience *experience = calloc(1, sizeof *experience);
  const tp_status status =
      experience ? adapt(&blank, &own, experience, path, error) : TP_NO_MEMORY(error);
  close_worker(&own);
  free(experience);
  return status;
}

tp_status tp_benchmark_each(const tp_benchmark *benchmark, tp_scene_job *job, void *self,
                            tp_error *error) {
  shared_state all = {benchmark, calloc((size_t)benchmark->threads, sizeof(worker)), job, self};
  if (!all.workers) return TP_NO_MEMORY(error);
  const tp_jobs jobs = {.count = benchmark->episodes,
                        .threads = benchmark->threads,
                        .self = &all,
                        .run = run_trial,
                        .progress = benchmark->progress,
                        .ranks = benchmark->device.ranks};
  const tp_status status = tp_jobs_run(&jobs, error);
  for (int i = 0; i < benchmark->threads; i++) close_worker(&all.workers[i]);
  free(all.workers);
  return status;
}

tp_status tp_benchmark_run(const tp_benchmark *benchmark, tp_trial *trials, tp_error *error) {
  TP_TRY(tp_benchmark_each(benchmark, score_scene, trials, error));
  tp_ranks_merge(benchmark->device.ranks, trials, benchmark->episodes, sizeof *trials);
  return TP_OK;
}

bool tp_is_clean_success(const tp_trial *trial) {
  return trial->score.success && !trial->score.collision;
}

tp_rate tp_wilson_rate(int hits, int count) {
  const double z = 1.959964;
  const double rate = (double)hits / count;
  const double prior = z * z / count;
  const double centre = (rate + prior / 2) / (1 + prior);
  const double spread = z * sqrt((rate * (1 - rate) + prior / 4) / count) / (1 + prior);
  return (tp_rate){rate, fmax(centre - spread, 0), fmin(centre + spread, 1)};
}

// Over the trials that got as far as sampling.
static tp_status median_sample_error(const tp_trial *trials, int count, double *median,
                                     tp_error *error) {
  double *errors = malloc((size_t)count * sizeof *errors);
  if (!errors) return TP_NO_MEMORY(error);
  int sampled = 0;
  for (int i = 0; i < count; i++) {
    if (!isnan(trials[i].sample_error)) errors[sampled++] = trials[i].sample_error;
  }
  *median = tp_quantile(errors, sampled, 0.5);
  free(errors);
  return TP_OK;
}

tp_status tp_summarise(const tp_trial *trials, int count, tp_summary *summary, tp_error *error) {
  *summary = (tp_summary){.episodes = count};
  int clean = 0, successes = 0, collisions = 0, in_wall = 0;
  int endings[TP_ENDING_DIVERGED + 1] = {0};
  double squares = 0;
  for (const tp_trial *trial = trials; trial < trials + count; trial++) {
    const tp_score *score = &trial->score;
    clean += tp_is_clean_success(trial);
    successes += score->success;
    collisions += score->collision;
    in_wall += score->backbone_in_wall;
    endings[trial->ending]++;
    summary->tip_distance += (double)score->tip_distance / count;
    squares += (double)score->tip_distance * score->tip_distance / count;
    summary->smoothness += (double)score->smoothness / count;
    summary->plans += trial->plans;
    summary->colliding_plans += trial->colliding_plans;
  }
  summary->clean_success = tp_wilson_rate(clean, count);
  summary->success = tp_wilson_rate(successes, count);
  summary->collision = tp_wilson_rate(collisions, count);
  summary->backbone_in_wall = tp_wilson_rate(in_wall, count);
  summary->refusal = tp_wilson_rate(endings[TP_ENDING_REFUSED], count);
  summary->guard_stop = tp_wilson_rate(endings[TP_ENDING_STOPPED], count);
  summary->divergence = tp_wilson_rate(endings[TP_ENDING_DIVERGED], count);
  summary->tip_deviation = sqrt(fmax(squares - summary->tip_distance * summary->tip_distance, 0));
  return median_sample_error(trials, count, &summary->sample_error, error);
}
