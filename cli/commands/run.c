#include "threadplan/run.h"

#include <string.h>

#include "cli/operator.h"
#include "cli/report.h"
#include "cli/task_input.h"

typedef struct {
  cli_planning planning;
  cli_scene_input seen;
  cli_task_input task;
  int tasks;  // that the flags give
  cli_operator person;
  tp_run_request request;
  tp_motion motion;
} job;

static tp_status check_flags(const cli_call *call, job *work, tp_error *error) {
  const tp_settings *settings = &work->planning.settings;
  TP_TRY(cli_count_tasks(call, &work->seen, &work->task, &work->tasks, error));
  const bool plans = (cli_has_files(&work->seen) && !settings->rig) || settings->model ||
                     settings->method || settings->policy ||
                     work->planning.constant_residual.count || settings->candidates ||
                     settings->steps || work->tasks || work->seen.direction.count ||
                     (settings->max_jerk > 0 && !settings->rig) || work->request.adapt;
  if (!settings->plan || !plans) return TP_OK;
  return CLI_MISUSE(call, error, "with --plan nothing is planned, so leave out %s planner's flags",
                    settings->rig ? "the" : "--cloud and the");
}

// A goal that was sought in the scene's files, and no more, is judged by the simulated scene's own.
static bool is_sought(const job *work) {
  const cli_task_input *task = &work->task;
  const char *goal = work->seen.goal;
  return (work->seen.words || (goal && strncmp(goal, "hole:", strlen("hole:")) == 0)) &&
         !task->orientation.count && !task->x_axis.count && !task->tool.count &&
         task->step.tolerance + task->step.angle_tolerance == 0;
}

static tp_status move(cli_call *call, job *work, tp_error *error) {
  tp_settings *settings = &work->planning.settings;
  tp_run_request request = work->request;
  if (settings->plan) settings->method = CLI_NO_MODEL;
  TP_TRY(cli_open_to_move(call, &work->planning, request.episode, &work->person, error));
  tp_context *context = work->planning.context;
  if (settings->plan) TP_TRY(tp_read_motion(context, settings->plan, &work->motion, error));
  TP_TRY(cli_load_scene(call, &work->seen, context, error));
  TP_TRY(cli_take_task(call, &work->seen, context, &work->task, error));
  if (work->tasks && !is_sought(work)) {
    request.task = &work->task.request;
  } else {
    request.goal = work->tasks ? &work->task.point : NULL;
    request.direction = cli_given(&work->seen.direction);
  }
  request.motion = settings->plan ? &work->motion : NULL;
  request.seed = call->seed;
  request.person = settings->rig ? cli_take_charge(&work->person) : NULL;
  TP_TRY(tp_run(context, &request, error));
  cli_report_message(call, "The arm %s%s",
                     work->task.request.file || work->motion.step_count > 1 ? "took every step"
                     : work->task.follow                                    ? "traced the path"
                                                                            : "reached the goal",
                     settings->scene || settings->family ? " with no collision" : "");
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      {"SCENE.yaml", .input = &work.planning.settings.scene},
      CLI_CLOUD_OPTION(&work.seen,
                       "plan from this cloud, mesh or views file, and not the simulated scan"),
      {"--plan", "PLAN.h5", "track this plan", .input = &work.planning.settings.plan},
      {"--output", "EPISODE.h5", "the episode to write", .output = &work.request.episode,
       .keeps_old = true},
      CLI_FORCE_OPTION(call),
      {"--no-camera", NULL, "do not look through the tip's camera while moving",
       .on = &work.planning.settings.no_camera},
      {"--withdraw", NULL, "afterwards, go back out to the start", .on = &work.request.withdraw},
      CLI_GROUP("In simulation", CLI_FAMILY_OPTION(&work.planning.settings.family),
                CLI_DYNAMICS_OPTION(&work.planning)),
      CLI_GROUP("On a real robot",
                {"--rig", "FILE", "drive this rig, in place of the simulator",
                 .input = &work.planning.settings.rig},
                CLI_YES_OPTION(&work.person),
                {"--adapt", "POLICY.h5",
                 "use this residual policy, at first a blank one, and adapt it to the rig",
                 .output = &work.request.adapt, .keeps_old = true}),
      CLI_GOAL_OPTIONS(&work.seen),
      CLI_TASK_OPTIONS(&work.task, &work.planning),
      CLI_SCENE_OPTIONS(&work.seen, &work.planning),
      CLI_BOX_OPTIONS(&work.planning),
      CLI_METHOD_OPTION(&work.planning),
      CLI_SAMPLING_OPTIONS(&work.planning),
      CLI_POLICY_OPTIONS(&work.planning),
      CLI_SAFETY_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  TP_TRY(check_flags(call, &work, error));
  const tp_status status = move(call, &work, error);
  tp_motion_free(&work.motion);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_run = {
    .name = "run",
    .usage = "[SCENE.yaml | --family NAME | --rig FILE --cloud FILE --goal X,Y,Z]",
    .summary = "Plan and thread the arm, in MuJoCo or on a rig",
    .example = "thread run --family tight --seed 7 -o episode.h5",
    .run = run,
};
