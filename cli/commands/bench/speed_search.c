#include "cli/commands/bench/speed_search.h"

#include <stddef.h>
#include <string.h>

#include "api/context.h"
#include "cli/planning.h"
#include "cli/report.h"
#include "core/util/quantile.h"
#include "envs/scene/scene_mesh.h"
#include "eval/speed/search_peer.h"
#include "threadplan/task.h"

// A cloud takes a megabyte or two, and the peer gets each as a file.
enum { PROBLEMS_PER_CLOUD = 10 };

static const struct {
  const char *key, *peer_key, *label;
  size_t field;
} kRows[] = {
    {"path_ms", "path_ms", "a shortened path, ms", offsetof(tp_search_trial, path_ms)},
    {"path_length", "path_length", "  its length, rad", offsetof(tp_search_trial, path_length)},
    {"plan_ms", "plan_ms", "a plan from CAD, ms", offsetof(tp_search_trial, plan_ms)},
    {"cloud_ms", "cloud_ms", "a plan from points, ms", offsetof(tp_search_trial, cloud_ms)},
    {"raw_cloud_ms", "cloud_ms", "  with --raw", offsetof(tp_search_trial, raw_cloud_ms)},
};

typedef struct {
  tp_context *context;
  tp_mbm_list problems;
  tp_mbm_problem problem;  // in hand
  tp_search_trial *trials;
  int count, invalid;
  double *ours, *theirs;  // [count], for scratch
  cJSON *peer;
} job;

// Sets `valid` unless the body touches something at the start or at the goal.
static tp_status time_from_cad(job *work, tp_search_trial *trial, bool *valid, tp_error *error) {
  tp_planner *planner = work->context->agent.planner;
  const float *start = work->problem.scene.start;
  const tp_goal goal = tp_goal_at(&work->context->robot.arm, work->problem.goal_joints);
  tp_evidence evidence = {0};
  tp_plan plan = {0};
  tp_plan_report report = {0};
  tp_status status = tp_scene_mesh(&work->problem.scene, &evidence.mesh, error);
  const double began = tp_real_time();
  if (status == TP_OK) status = tp_planner_see(planner, &evidence, &goal, start, NULL, error);
  if (status == TP_OK)
    status = tp_planner_plan(planner, &(tp_plan_request){start, .seed = (uint64_t)trial->problem},
                             &plan, &report, error);
  if (status == TP_OK) trial->plan_ms = 1e3 * (tp_real_time() - began);
  if (status == TP_OK && report.way_time > 0) {
    trial->path_ms = 1e3 * report.way_time;
    trial->path_length = report.way_length;
  }
  *valid = status != TP_UNSAFE || strcmp(error->reason, "no_plan") == 0;
  tp_plan_free(&plan);
  tp_evidence_free(&evidence);
  return status == TP_UNSAFE ? TP_OK : status;
}

// Through the public interface, so that the cleaning and the confidence are timed too.
static tp_status time_from_cloud(job *work, tp_search_trial *trial, bool raw, tp_error *error) {
  work->context->gathering.raw = raw;
  const tp_task_step step = {TP_TASK_REACH, 1, .joints = work->problem.goal_joints};
  const tp_task_request request = {&step, 1, .start = work->problem.scene.start,
                                   (uint64_t)trial->problem};
  tp_cloud cloud;
  tp_motion motion = {0};
  tp_status status = tp_sample_shapes(&work->problem.scene, &cloud, error);
  const double began = tp_real_time();
  if (status == TP_OK) status = tp_set_cloud(work->context, &cloud, error);
  if (status == TP_OK) status = tp_plan_task(work->context, &request, &motion, error);
  if (status == TP_OK)
    *(raw ? &trial->raw_cloud_ms : &trial->cloud_ms) = 1e3 * (tp_real_time() - began);
  tp_motion_free(&motion);
  tp_cloud_free(&cloud);
  return status == TP_UNSAFE ? TP_OK : status;
}

static tp_status time_ours(job *work, int per_set, tp_error *error) {
  char set[TP_MBM_NAME_SIZE] = "";
  for (int i = 0, in_set = 0; i < work->problems.count; i++, in_set++) {
    TP_TRY(tp_mbm_read(&work->problems, i, &work->context->robot.arm, &work->problem, error));
    if (strcmp(set, work->problem.set) != 0) in_set = 0;
    memcpy(set, work->problem.set, sizeof set);
    if (in_set >= per_set) continue;
    tp_search_trial *trial = &work->trials[work->count];
    *trial = (tp_search_trial){i, work->count % PROBLEMS_PER_CLOUD == 0, NAN, NAN, NAN, NAN, NAN};
    bool valid = false;
    TP_TRY(time_from_cad(work, trial, &valid, error));
    for (int raw = 0; raw < 2 && valid && trial->from_cloud; raw++)
      TP_TRY(time_from_cloud(work, trial, raw, error));
    work->count += valid;
    work->invalid += !valid;
  }
  return TP_OK;
}

// Where the peer has the row, the quantiles are over the problems that both sides solved.
static void report_row(cli_call *call, job *work, int row, cJSON *rows) {
  const cJSON *list = cJSON_GetObjectItem(work->peer, kRows[row].peer_key);
  int solved = 0, peer_solved = 0, both = 0;
  for (int i = 0; i < work->count; i++) {
    memcpy(&work->ours[both], (const char *)&work->trials[i] + kRows[row].field, sizeof(double));
    work->theirs[both] = cJSON_GetNumberValue(cJSON_GetArrayItem(list, i));
    solved += !isnan(work->ours[both]);
    peer_solved += !isnan(work->theirs[both]);
    both += !isnan(work->ours[both]) && (!list || !isnan(work->theirs[both]));
  }
  static const char *const keys[] = {"solved",      "median",      "high",
                                     "peer_solved", "peer_median", "peer_high"};
  const double values[] = {
      solved,      tp_quantile(work->ours, both, 0.5),   tp_quantile(work->ours, both, 0.9),
      peer_solved, tp_quantile(work->theirs, both, 0.5), tp_quantile(work->theirs, both, 0.9)};
  char rest[2 * TP_NAME_SIZE] = "";
  if (list)
    (void)snprintf(rest, sizeof rest, " %9d %9.3f %9.3f %6.2f", peer_solved, values[4], values[5],
                   values[4] / values[1]);
  cli_report_line(call, "%-24s %9d %9.3f %9.3f%s", kRows[row].label, solved, values[1], values[2],
                  rest);
  cJSON *object = cJSON_AddObjectToObject(rows, kRows[row].key);
  for (int i = 0; i < (list ? 6 : 3); i++) cJSON_AddNumberToObject(object, keys[i], values[i]);
}

static void report(cli_call *call, job *work) {
  const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(work->peer, "name"));
  cli_report_line(call, "%s", "");
  cli_report_count(call, "valid_problems", work->count);
  cli_report_count(call, "invalid_problems", work->invalid);
  if (name) cli_report_text(call, "search_peer", name);
  cli_report_line(call, "\n%-24s %9s %9s %9s%s", "ur5", "solved", "median", "90%",
                  work->peer ? "      peer    median       90%  ratio" : "");
  cJSON *rows = cJSON_CreateObject();
  for (int row = 0; row < (int)(sizeof kRows / sizeof *kRows); row++)
    report_row(call, work, row, rows);
  cli_report_json(call, "search", rows);
}

static tp_status measure(cli_call *call, const cli_search_timing *asked, job *work, tp_pool *memory,
                         tp_error *error) {
  TP_TRY(tp_mbm_open(asked->folder, &work->problems, error));
  work->trials = tp_pool_take(memory, work->problems.count, sizeof *work->trials);
  work->ours = tp_pool_take(memory, work->problems.count, sizeof(double));
  work->theirs = tp_pool_take(memory, work->problems.count, sizeof(double));
  TP_TRY(tp_pool_status(memory, error));
  cli_planning planning = cli_planning_defaults(NULL);
  TP_TRY(cli_settle(call, &planning, error));
  planning.settings.robot = "ur5";
  planning.settings.floor = TP_MBM_FLOOR;
  planning.settings.complete = true;
  planning.settings.listener = (tp_listener){0};
  TP_TRY(tp_open(&planning.settings, &work->context, error));
  TP_TRY(time_ours(work, asked->per_set, error));
  const tp_search_peer peer = {asked->peer,
                               &work->context->robot.arm,
                               &api_checker(work->context)->sampled,
                               &work->problems,
                               work->trials,
                               work->count};
  const tp_status status = asked->alone ? TP_OK : tp_search_peer_run(&peer, &work->peer, error);
  if (status == TP_OK && !asked->alone && !work->peer)
    cli_note(
        "There is no planner to compare with: run bench/setup.sh, or name one with --planner.");
  report(call, work);
  return status;
}

tp_status cli_time_searches(cli_call *call, const cli_search_timing *asked, tp_error *error) {
  job work = {0};
  tp_pool memory = {0};
  const tp_status status = measure(call, asked, &work, &memory, error);
  cJSON_Delete(work.peer);
  tp_close(work.context);
  tp_mbm_free(&work.problems);
  tp_pool_release(&memory);
  return status;
}
