#include "cli/commands/bench/speed_batch.h"

#include <omp.h>
#include <string.h>

#include "api/context.h"
#include "cli/report.h"
#include "core/util/random.h"
#include "eval/speed/speed.h"
#include "threadplan/many.h"

// The scans are all in memory at once, and each takes a megabyte.
enum { MAX_SCENES = 300, GOALS_IN_A_SCENE = 32, SCENES_PER_SHARED_ONE = 10 };
static const float kGoalSpread = 0.005F;  // m

typedef struct {
  tp_context *context;
  int scene_count, count;
  tp_scene *scenes;
  tp_cloud *scans;
  tp_problem *problems;  // [count]
  tp_answer *answers;
} trial;

static void pose_problems(trial *work, int scenes, int goals) {
  work->count = scenes * goals;
  tp_random random = tp_random_stream(0, 0);
  for (int i = 0; i < work->count; i++) {
    const tp_scene *scene = &work->scenes[i / goals];
    const float off = goals > 1 ? tp_random_uniform(&random, 0, kGoalSpread) : 0;
    work->problems[i] =
        (tp_problem){{tp_along(scene->goal, tp_spiral_direction(i % goals, goals), off),
                      .start = scene->start, (uint64_t)i},
                     .cloud = &work->scans[i / goals]};
  }
}

// Also counts the plans that differ from the batch's.
static tp_status loop(const trial *work, double *seconds, int *different, tp_error *error) {
  const size_t frame = sizeof(float) * work->context->robot.arm.dof;
  for (int i = 0; i < work->count; i++) {
    const tp_problem *problem = &work->problems[i];
    const tp_motion *batched = &work->answers[i].motion;
    tp_motion motion;
    const double began = omp_get_wtime();
    if (i == 0 || problem->cloud != problem[-1].cloud)
      TP_TRY(tp_set_cloud(work->context, problem->cloud, error));
    const tp_status status = tp_plan_motion(work->context, &problem->request, &motion, error);
    *seconds += omp_get_wtime() - began;
    if (status != TP_OK && status != TP_UNSAFE) return status;
    *different += motion.frame_count != batched->frame_count ||
                  (status == TP_OK &&
                   memcmp(motion.configs, batched->configs, frame * motion.frame_count) != 0);
    tp_motion_free(&motion);
  }
  return TP_OK;
}

static tp_status time_row(cli_call *call, trial *work, const char *key, const char *label,
                          tp_error *error) {
  const double began = omp_get_wtime();
  TP_TRY(tp_plan_many(work->context, work->problems, work->count, work->answers, error));
  const double rate = work->count / (omp_get_wtime() - began);
  double seconds = 0;
  int refused = 0, different = 0;
  for (int i = 0; i < work->count; i++) refused += work->answers[i].status != TP_OK;
  const tp_status status = loop(work, &seconds, &different, error);
  tp_answers_free(work->answers, work->count);
  TP_TRY(status);
  cli_report_line(call, "%-24s %9.0f %9.0f %9d %9d %9d", label, rate, work->count / seconds,
                  work->count, refused, different);
  cJSON *row = cJSON_CreateObject();
  cJSON_AddNumberToObject(row, "batch_per_s", rate);
  cJSON_AddNumberToObject(row, "loop_per_s", work->count / seconds);
  cJSON_AddNumberToObject(row, "plans", work->count);
  cJSON_AddNumberToObject(row, "refused", refused);
  cJSON_AddNumberToObject(row, "different", different);
  cli_report_json(call, key, row);
  return TP_OK;
}

static tp_status time_rows(cli_call *call, trial *work, tp_error *error) {
  const int threads = work->context->backend->threads;
  for (int i = 0; i < work->scene_count; i++)
    TP_TRY(tp_speed_scene(&work->context->robot.arm, call->seed, i, &work->scenes[i],
                          &work->scans[i], error));
  // The first batch opens each thread's back end.
  pose_problems(work, work->scene_count < 2 * threads ? work->scene_count : 2 * threads, 1);
  TP_TRY(tp_plan_many(work->context, work->problems, work->count, work->answers, error));
  tp_answers_free(work->answers, work->count);
  cli_report_line(call, "\n%-24s %9s %9s %9s %9s %9s", "plans a second", "batch", "loop", "plans",
                  "refused", "different");
  pose_problems(work, work->scene_count, 1);
  TP_TRY(time_row(call, work, "batch_of_scenes", "a scene for each goal", error));
  pose_problems(work, 1 + (work->scene_count - 1) / SCENES_PER_SHARED_ONE, GOALS_IN_A_SCENE);
  return time_row(call, work, "batch_of_goals", "32 goals in each scene", error);
}

tp_status cli_time_batches(cli_call *call, tp_context *context, int per_family, tp_error *error) {
  const int scenes =
      per_family < MAX_SCENES / TP_SPEED_FAMILIES ? per_family * TP_SPEED_FAMILIES : MAX_SCENES;
  const size_t most = (size_t)(1 + scenes / SCENES_PER_SHARED_ONE) * GOALS_IN_A_SCENE;
  tp_pool memory = {0};
  trial work = {context,
                scenes,
                .scenes = tp_pool_take(&memory, scenes, sizeof(tp_scene)),
                tp_pool_take(&memory, scenes, sizeof(tp_cloud)),
                tp_pool_take(&memory, most, sizeof(tp_problem)),
                tp_pool_take(&memory, most, sizeof(tp_answer))};
  const tp_listener listener = context->listener;
  context->listener = (tp_listener){0};
  const tp_status status = memory.failed ? TP_NO_MEMORY(error) : time_rows(call, &work, error);
  context->listener = listener;
  for (int i = 0; work.scans && i < scenes; i++) tp_cloud_free(&work.scans[i]);
  tp_pool_release(&memory);
  return status;
}
