#include "eval/speed/step_speed.h"

#include <omp.h>
#include <stdlib.h>

#include "core/util/quantile.h"
#include "train/common/thread_pool.h"
#include "train/rl/batch_sim.h"

enum { MIN_STEPS = 4, MAX_STEPS = 2048, MUJOCO_ARMS_A_THREAD = 16 };

typedef struct {
  tp_robot robot;
  tp_scene scene;
  int step;
  tp_batch_sim *batch;  // or NULL while MuJoCo is timed
  tp_sim **sims;
} trial_run;

static tp_status start_arm(void *self, int number, int worker, tp_error *error) {
  (void)worker;
  const trial_run *run = self;
  if (!run->batch) return tp_sim_open(&run->robot, &run->scene, number, &run->sims[number], error);
  return tp_batch_sim_start(run->batch, number, TP_DYNAMICS_ORDINARY, &run->scene, number, error);
}

static tp_status command_arm(void *self, int number, int worker, tp_error *error) {
  (void)worker;
  const trial_run *run = self;
  const tp_arm *arm = &run->robot.arm;
  const tp_driver driver =
      run->batch ? tp_batch_sim_driver(run->batch, number) : tp_sim_driver(run->sims[number]);
  const float sway = sinf(0.1F * (float)run->step);
  tp_command command = {.soft = {3 * sway, sway}};
  for (int j = 0; j < arm->joint_count; j++) command.joints[j] = run->scene.start[j] + sway / 50;
  tp_state state;
  TP_TRY(driver.read(driver.self, &state, error));
  return driver.send(driver.self, &command, error);
}

static tp_vec3 true_tip(const trial_run *run) {
  tp_state state;
  tp_batch_sim_truth(run->batch, 0, &state);
  return tp_backbone_tip(&run->robot.arm, state.backbone);
}

static tp_status time_arms(trial_run *run, tp_jobs jobs, double seconds, tp_step_rates *rates,
                           tp_error *error) {
  double whole[MAX_STEPS], dynamics[MAX_STEPS];
  jobs.self = run, jobs.run = start_arm;
  TP_TRY(tp_jobs_run(&jobs, error));
  if (run->batch) TP_TRY(tp_batch_sim_run(run->batch, error));
  jobs.run = command_arm;
  run->step = 0;
  const double end = omp_get_wtime() + seconds;
  do {
    const double started = omp_get_wtime();
    TP_TRY(tp_jobs_run(&jobs, error));
    const double commanded = omp_get_wtime();
    if (run->batch) TP_TRY(tp_batch_sim_run(run->batch, error));
    dynamics[run->step] = omp_get_wtime() - commanded;
    whole[run->step++] = omp_get_wtime() - started;
    if (run->batch && run->step == MIN_STEPS) rates->tip = true_tip(run);
  } while (run->step < MIN_STEPS || (run->step < MAX_STEPS && omp_get_wtime() < end));
  *(run->batch ? &rates->batched : &rates->mujoco) =
      jobs.count / tp_quantile(whole, run->step, 0.5);
  if (run->batch) rates->dynamics = jobs.count / tp_quantile(dynamics, run->step, 0.5);
  return TP_OK;
}

static tp_status time_both(tp_backend *backend, const tp_step_trial *trial, trial_run *run,
                           tp_step_rates *rates, tp_error *error) {
  TP_TRY(tp_robot_load(NULL, &run->robot, error));
  TP_TRY(tp_scene_sample(TP_FAMILY_TIGHT, 0, &run->robot.arm, &run->scene, error));
  tp_jobs jobs = {.count = MUJOCO_ARMS_A_THREAD * backend->threads, .threads = backend->threads};
  if (!trial->alone) TP_TRY(time_arms(run, jobs, trial->seconds, rates, error));
  jobs.count = trial->arms;
  TP_TRY(tp_batch_sim_open(backend, &run->robot, trial->arms, &run->batch, error));
  return time_arms(run, jobs, trial->seconds, rates, error);
}

tp_status tp_time_steps(tp_backend *backend, const tp_step_trial *trial, tp_step_rates *rates,
                        tp_error *error) {
  const int references = MUJOCO_ARMS_A_THREAD * backend->threads;
  trial_run run = {.sims = (tp_sim **)calloc(references, sizeof(tp_sim *))};
  if (!run.sims) return TP_NO_MEMORY(error);
  const tp_status status = time_both(backend, trial, &run, rates, error);
  for (int i = 0; i < references; i++) tp_sim_close(run.sims[i]);
  free((void *)run.sims);
  tp_batch_sim_close(run.batch);
  tp_robot_free(&run.robot);
  return status;
}
