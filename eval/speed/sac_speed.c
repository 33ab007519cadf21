#include "eval/speed/sac_speed.h"

#include <omp.h>

#include "core/util/quantile.h"
#include "eval/speed/roofline.h"
#include "train/rl/learner.h"
#include "train/rl/pendulum.h"

enum { BURST = 8, MAX_BURSTS = 4096 };

static tp_status time_bursts(tp_sac *sac, const tp_update_trial *trial, tp_update_rate *rate,
                             tp_error *error) {
  tp_backend *backend = sac->backend;
  sac->stored = trial->stored;
  TP_RUN(backend, draw_actions, .count = trial->stored * tp_replay_width(sac->replay),
         .actions = sac->replay.rows);
  double seconds[MAX_BURSTS];
  int bursts = 0;
  const double end = omp_get_wtime() + trial->seconds;
  do {
    const double started = omp_get_wtime();
    for (int i = 0; i < BURST; i++) {
      tp_sac_update(sac);
    }
    TP_TRY(backend->ops->finish(backend, error));
    seconds[bursts++] = omp_get_wtime() - started;
  } while (bursts < MAX_BURSTS && omp_get_wtime() < end);
  rate->updates = BURST / tp_quantile(seconds, bursts, 0.5);
  rate->flops = rate->updates * tp_update_flops(sac);
  return TP_OK;
}

tp_status tp_time_updates(tp_backend *backend, const tp_update_trial *trial, tp_update_rate *rate,
                          tp_error *error) {
  tp_policy policy;
  TP_TRY(tp_policy_create(TP_POLICY_RL, trial->shape, NULL, 0, &policy, error));
  tp_sac_request request = {.policy = &policy, .settings = tp_sac_defaults(), .environments = 1};
  request.settings.buffer = trial->stored;
  tp_sac sac;
  tp_status status = tp_sac_open(backend, &request, &sac, error);
  if (status == TP_OK) status = time_bursts(&sac, trial, rate, error);
  tp_sac_close(&sac);
  tp_policy_free(&policy);
  return status;
}

typedef struct {
  tp_backend *backend;
  tp_policy policy;
  tp_vec_env pendulums;
  tp_learner *learner;
} attempt;

static tp_status begin(attempt *run, const tp_pendulum_trial *trial, uint64_t seed,
                       tp_error *error) {
  const tp_policy_shape shape = {TP_PENDULUM_OBSERVATIONS, 1, {trial->width, trial->width}};
  TP_TRY(tp_policy_create(TP_POLICY_RL, shape, NULL, seed, &run->policy, error));
  const tp_env_task task = tp_pendulum_task(1, seed);
  TP_TRY(tp_vec_env_open(run->backend, &task, &run->pendulums, error));
  tp_learning_settings settings = tp_learning_defaults();
  settings.steps = trial->max_steps;
  settings.seed = seed;
  settings.sac.learning_rate = settings.sac.actor_learning_rate = trial->learning_rate;
  return tp_learner_open(run->backend, &run->policy, &run->pendulums, &settings, &run->learner,
                         error);
}

static tp_status learn(attempt *run, const tp_pendulum_trial *trial, double *steps,
                       tp_error *error) {
  const tp_job job = tp_learner_job(run->learner);
  *steps = NAN;
  for (int step = 1; step <= trial->max_steps && isnan(*steps); step++) {
    TP_TRY(job.advance(job.self, &(tp_advance){0}, error));
    if (step % trial->period != 0) continue;
    double score = 0;
    TP_TRY(tp_learner_update_policy(run->learner, error));
    TP_TRY(tp_pendulum_score(run->backend, &run->policy, &score, error));
    if (score >= trial->solved) *steps = step;
  }
  return TP_OK;
}

tp_status tp_solve_pendulum(tp_backend *backend, const tp_pendulum_trial *trial, uint64_t seed,
                            double *steps, tp_error *error) {
  attempt run = {.backend = backend};
  tp_status status = begin(&run, trial, seed, error);
  if (status == TP_OK) status = learn(&run, trial, steps, error);
  tp_learner_close(run.learner);
  tp_vec_env_close(&run.pendulums);
  tp_policy_free(&run.policy);
  return status;
}
