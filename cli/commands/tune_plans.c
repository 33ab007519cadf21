#include "cli/commands/tune_plans.h"

#include <omp.h>
#include <stdlib.h>

#include "api/context.h"
#include "eval/speed/speed.h"
#include "threadplan/many.h"

enum { MAX_SCENES = 24, MAX_GOALS = 4096, GROWTH = 4, CHECKED_GOALS = 8 };
#define TRIAL_SECONDS 0.5
#define CLEARANCE_TOLERANCE 1e-4  // m
#define GOAL_SPREAD 0.005F        // m

typedef enum { CPU, GPU, SIDES } side;

typedef struct {
  tp_context *contexts[SIDES];
  tp_scene scene;
  tp_cloud scan;
  double first[SIDES];  // s, to open and to make the first plan or batch
  double each[SIDES];   // s, for a plan after that
  tp_problem problems[MAX_GOALS];
  tp_answer answers[SIDES][MAX_GOALS];
} trial;

static tp_status open_side(trial *work, side which, bool fp32, int threads, tp_error *error) {
  tp_settings settings = tp_default_settings();
  settings.device = which == GPU ? "cuda" : "cpu";
  settings.fp32 = fp32;
  settings.threads = threads;
  const double began = omp_get_wtime();
  TP_TRY(tp_open(&settings, &work->contexts[which], error));
  work->first[which] = omp_get_wtime() - began;
  return TP_OK;
}

static tp_status take_scene(trial *work, int number, tp_error *error) {
  tp_cloud_free(&work->scan);
  return tp_speed_scene(&work->contexts[CPU]->robot.arm, 0, number, &work->scene, &work->scan,
                        error);
}

// Rounding may lead the two to different plans, so the GPU's is judged by the CPU's check.
static tp_status compare(trial *work, int index, tp_error *error) {
  tp_answer *gpu = &work->answers[GPU][index];
  const float claimed = gpu->motion.clearance;
  if (gpu->status != TP_OK && work->answers[CPU][index].status != TP_OK) return TP_OK;
  if (gpu->status != TP_OK)
    return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS, "it found no plan: %s", gpu->error.message);
  tp_error cause;
  if (tp_check(work->contexts[CPU], &gpu->motion, &cause) != TP_OK)
    return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS, "the CPU refused its plan: %s", cause.message);
  if (fabsf(gpu->motion.clearance - claimed) <= CLEARANCE_TOLERANCE) return TP_OK;
  return TP_FAIL(error, TP_DEVICE, TP_GPU_DIFFERS, "it found a clearance of %.5f m, and not %.5f m",
                 claimed, gpu->motion.clearance);
}

static tp_status plan_once(trial *work, side which, double *seconds, tp_error *error) {
  tp_answer *answer = work->answers[which];
  tp_motion_free(&answer->motion);
  const double began = omp_get_wtime();
  TP_TRY(tp_set_cloud(work->contexts[which], &work->scan, error));
  answer->status = tp_plan_motion(work->contexts[which],
                                  &(tp_request){work->scene.goal, .start = work->scene.start},
                                  &answer->motion, &answer->error);
  *seconds += omp_get_wtime() - began;
  *error = answer->error;
  return answer->status == TP_UNSAFE ? TP_OK : answer->status;
}

static tp_status time_plans(trial *work, tp_error *error) {
  int scenes = 0;
  for (; scenes < MAX_SCENES && work->each[CPU] + work->each[GPU] < TRIAL_SECONDS; scenes++) {
    double *seconds = scenes == 0 ? work->first : work->each;
    TP_TRY(take_scene(work, scenes, error));
    for (side which = CPU; which < SIDES; which++)
      TP_TRY(plan_once(work, which, &seconds[which], error));
    TP_TRY(compare(work, 0, error));
  }
  for (side which = CPU; which < SIDES; which++) {
    work->each[which] /= scenes - 1;
    work->first[which] -= work->each[which];
  }
  return TP_OK;
}

static tp_status plan_batch(trial *work, side which, int count, double *seconds, tp_error *error) {
  tp_answers_free(work->answers[which], MAX_GOALS);
  const double began = omp_get_wtime();
  TP_TRY(tp_plan_many(work->contexts[which], work->problems, count, work->answers[which], error));
  *seconds = omp_get_wtime() - began;
  return TP_OK;
}

// Each device's batch grows until it takes long enough to time, since a GPU gains from large ones.
static tp_status time_batches(trial *work, tp_error *error) {
  const int fewest = work->contexts[CPU]->backend->threads;
  int compared = CHECKED_GOALS;
  TP_TRY(take_scene(work, 0, error));
  for (int i = 0; i < MAX_GOALS; i++) {
    const tp_vec3 goal = tp_along(work->scene.goal, tp_spiral_direction(i, MAX_GOALS), GOAL_SPREAD);
    work->problems[i].request = (tp_request){goal, .start = work->scene.start, (uint64_t)i};
  }
  for (side which = CPU; which < SIDES; which++) {
    double first = 0, seconds = 0;
    int count = fewest;
    TP_TRY(tp_set_cloud(work->contexts[which], &work->scan, error));
    TP_TRY(plan_batch(work, which, count, &first, error));
    for (;; count *= GROWTH) {
      TP_TRY(plan_batch(work, which, count, &seconds, error));
      if (seconds * GROWTH > TRIAL_SECONDS || count * GROWTH > MAX_GOALS) break;
    }
    work->each[which] = seconds / count;
    work->first[which] += first - fewest * work->each[which];
    if (count < compared) compared = count;
  }
  for (int i = 0; i < compared; i++) TP_TRY(compare(work, i, error));
  return TP_OK;
}

static tp_status try_both(tp_status (*run)(trial *, tp_error *), tp_device gpu, int threads,
                          tp_tuning *tuning, tp_error *error) {
  trial *work = calloc(1, sizeof *work);
  if (!work) return TP_NO_MEMORY(error);
  tp_status status = open_side(work, CPU, gpu.fp32, threads, error);
  if (status == TP_OK) status = open_side(work, GPU, gpu.fp32, threads, error);
  if (status == TP_OK) status = run(work, error);
  tuning->cpu = work->each[CPU];
  tuning->gpu = work->each[GPU];
  tuning->setup = work->first[GPU] - work->first[CPU];
  for (side which = CPU; which < SIDES; which++) {
    tp_answers_free(work->answers[which], MAX_GOALS);
    tp_close(work->contexts[which]);
  }
  tp_cloud_free(&work->scan);
  free(work);
  return status;
}

static tp_status try_plans(const tp_device_job *job, tp_device gpu, int threads, tp_tuning *tuning,
                           tp_error *error) {
  (void)job;
  return try_both(time_plans, gpu, threads, tuning, error);
}

static tp_status try_batches(const tp_device_job *job, tp_device gpu, int threads,
                             tp_tuning *tuning, tp_error *error) {
  (void)job;
  return try_both(time_batches, gpu, threads, tuning, error);
}

tp_device_job cli_plan_job(void) {
  return (tp_device_job){TP_PLAN_JOB, .trial = try_plans};
}

tp_device_job cli_batch_job(void) {
  return (tp_device_job){TP_BATCH_JOB, .trial = try_batches};
}
