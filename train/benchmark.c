#include "train/benchmark.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/quantile.h"

typedef struct {
  tp_backend *backend;
  tp_agent agent;
} worker;

typedef struct {
  const tp_benchmark *benchmark;
  worker *workers;
  tp_trial *trials;
} campaign;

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
                    .plans = episode->plan_count};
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

static tp_status run_trial(void *self, int job, int worker_number, tp_error *error) {
  const campaign *all = self;
  const tp_benchmark *benchmark = all->benchmark;
  worker *own = &all->workers[worker_number];
  if (!own->backend) {
    TP_TRY(tp_backend_open(benchmark->device, 1, &own->backend, error));
    TP_TRY(tp_agent_open(own->backend, benchmark->robot, &benchmark->agent, &own->agent, error));
  }
  const tp_arm *arm = &benchmark->robot->arm;
  tp_scene scene;
  const tp_rollout rollout = {.robot = benchmark->robot,
                              .scene = &scene,
                              .seed = benchmark->first_seed + (uint64_t)job,
                              .agent = &own->agent,
                              .looks = benchmark->looks};
  TP_TRY(tp_scene_draw(benchmark->family, rollout.seed, arm, &scene, error));
  tp_episode episode = {0};
  tp_outcome outcome;
  const tp_status status = tp_roll_out(&rollout, &episode, &outcome, error);
  if (status == TP_OK) all->trials[job] = trial_of(&rollout, &episode, &outcome);
  tp_episode_free(&episode);
  return status;
}

tp_status tp_benchmark_run(const tp_benchmark *benchmark, tp_trial *trials, tp_error *error) {
  campaign all = {benchmark, calloc((size_t)benchmark->threads, sizeof(worker)), trials};
  if (!all.workers) return TP_NO_MEMORY(error);
  const tp_jobs jobs = {.count = benchmark->episodes,
                        .threads = benchmark->threads,
                        .self = &all,
                        .run = run_trial,
                        .watcher = benchmark->watcher,
                        .ranks = benchmark->device.ranks};
  const tp_status status = tp_jobs_run(&jobs, error);
  if (status == TP_OK) tp_ranks_merge(jobs.ranks, trials, jobs.count, sizeof *trials);
  for (int i = 0; i < benchmark->threads; i++) {
    tp_agent_close(&all.workers[i].agent);
    tp_backend_close(all.workers[i].backend);
  }
  free(all.workers);
  return status;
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
