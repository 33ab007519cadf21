// Planning, checking and keeping a motion.
#include "api/motion.h"

#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/placement.h"
#include "api/task.h"
#include "core/records/cheap_files.h"
#include "core/records/hdf5_motion.h"
#include "core/records/plan_export.h"
#include "infer/planning/retime.h"
#include "infer/tasks/jerk.h"

tp_status api_describe_motion(tp_context *context, const tp_plan *plan, tp_motion *motion,
                              tp_error *error) {
  tp_checker *checker = api_checker(context);
  const tp_step_records steps = {motion->steps, motion->step_count};
  *motion = api_motion_of(plan, context->robot.arm.dof);
  motion->steps = steps.all;
  motion->step_count = steps.count;
  TP_TRY(api_confidence(context, plan, steps, &motion->confidence, error));
  motion->unproven = tp_plan_passage(checker, plan) == TP_PASSAGE_UNPROVEN;
  return api_report_risk(&context->listener, checker, plan, motion->confidence, error);
}

static tp_status search(tp_context *context, const tp_loaded_task *task, tp_plan_request request,
                        tp_error *error) {
  const tp_listener *to = &context->listener;
  const tp_arm *arm = &context->robot.arm;
  const tp_safety safety = api_safety(context);
  api_report_text(to, "robot", context->robot.name);
  api_report_list(to, "start_joints", request.start, arm->joint_count, "%g");
  api_report_list(to, "start_soft", request.start + arm->joint_count, 3 * arm->segment_count, "%g");
  api_report_number(to, "floor", safety.floor, "%g m");
  api_report_text(to, "method", context->agent.traits.name);
  api_report_text(to, "backend", context->backend->name);
  if (context->why_cpu[0]) api_report_text(to, "why_cpu", context->why_cpu);
  const double began = tp_real_time() - (context->mapped ? 0 : context->counts.imaging_seconds);
  context->report = (tp_plan_report){0};
  const tp_status status = api_plan_steps(context, task, safety, request, error);
  if (!context->mapped) return status;
  api_report_number(to, "plan_ms", 1000 * (tp_real_time() - began), "%.1f");
  api_report_map(to, api_checker(context));
  api_report_unseen(to, &context->report.unseen);
  return status;
}

tp_status api_copy_latest(const tp_context *context, tp_motion *motion, tp_error *error) {
  tp_plan copy;
  tp_step_records steps = {0};
  TP_TRY(tp_plan_copy(&context->latest, context->robot.arm.dof, &copy, error));
  *motion = api_motion_of(&copy, context->robot.arm.dof);
  TP_TRY(tp_steps_copy(context->latest_steps, &steps, error));
  motion->steps = steps.all;
  motion->step_count = steps.count;
  return TP_OK;
}

// The most by which any step misses its goal or its path.
static float goal_error(const tp_context *context) {
  const tp_step_records *steps = &context->latest_steps;
  float most = steps->count ? 0 : context->report.goal_error;
  for (int i = 0; i < steps->count; i++) most = tp_max(steps->all[i].deviation, most);
  return most;
}

static tp_status plan(tp_context *context, const tp_task_request *request,
                      const tp_loaded_task *task, tp_motion *motion, tp_error *error) {
  const tp_listener *to = &context->listener;
  const tp_arm *arm = &context->robot.arm;
  float start[TP_MAX_DOF] = {0};
  TP_TRY(api_take_start(context, request->start, start, error));
  TP_TRY(api_require_planner(context, error));
  TP_TRY(search(context, task, (tp_plan_request){start, .seed = request->seed}, error));
  TP_TRY(api_copy_latest(context, motion, error));
  tp_plan made = context->latest;
  made.configs = motion->configs;
  api_report_number(to, "clearance", made.clearance, "%.4f m");
  TP_TRY(api_describe_motion(context, &made, motion, error));
  api_report_number(to, "goal_error", goal_error(context), "%.4f m");
  api_report_number(to, "sample_error", context->report.sample_error, NULL);
  api_report_number(to, "duration", (made.frame_count - 1) * arm->period, "%.2f s");
  api_report_number(to, "jerk", tp_peak_jerk(arm, &made),
                    api_max_jerk(context, task) > 0 ? "%.2f rad/s^3" : NULL);
  if (motion->found_by) api_report_text(to, "found_by", motion->found_by);
  api_report_steps(to, arm, context->latest_steps);
  return TP_OK;
}

tp_status tp_plan_task(tp_context *context, const tp_task_request *request, tp_motion *motion,
                       tp_error *error) {
  tp_loaded_task task;
  *motion = (tp_motion){0};
  tp_status status = api_load_task(context, request, &task, error);
  if (status == TP_OK)
    status = api_restore_map(context, plan(context, request, &task, motion, error));
  if (status != TP_OK) tp_motion_free(motion);
  tp_loaded_task_free(&task);
  return status;
}

tp_status tp_plan_motion(tp_context *context, const tp_request *request, tp_motion *motion,
                         tp_error *error) {
  const tp_task_step step = api_step_of(request);
  return tp_plan_task(context, &(tp_task_request){&step, 1, .start = request->start, request->seed},
                      motion, error);
}

static tp_status check(tp_context *context, tp_plan *view, tp_motion *motion, tp_error *error) {
  const tp_listener *to = &context->listener;
  api_report_text(to, "robot", context->robot.name);
  api_report_number(to, "floor", api_safety(context).floor, "%g m");
  const tp_status status = api_check_plan(context, view, api_steps_of(motion), false, error);
  if (context->mapped) api_report_map(to, api_checker(context));
  if (!isnan(view->clearance)) api_report_number(to, "clearance", view->clearance, "%.4f m");
  const tp_motion given = *motion;
  TP_TRY(status == TP_OK ? api_describe_motion(context, view, motion, error) : status);
  // Frames that have been changed since they were sealed are the user's own.
  motion->found_by = !given.seal || given.seal == motion->seal ? given.found_by : NULL;
  if (api_is_latest(context, motion)) context->latest.margin = view->margin;  // to be saved with it
  return TP_OK;
}

tp_status tp_check(tp_context *context, tp_motion *motion, tp_error *error) {
  tp_plan view;
  motion->clearance = motion->confidence = NAN;
  TP_TRY(api_require_planner(context, error));
  TP_TRY(api_plan_of(context, motion, context->robot.arm.dof, &view, error));
  return api_restore_map(context, check(context, &view, motion, error));
}

static tp_status require_own_plan(const char *path, const tp_robot *robot, tp_error *error) {
  tp_robot stated = {0};
  tp_h5 file;
  tp_h5_open(&file, path, TP_PLAN_FORMAT, error);
  if (tp_h5_has(&file, "robot")) tp_h5_read_robot(&file, &stated);
  tp_status status = tp_h5_close(&file);
  if (status == TP_OK && stated.arm.dof && !tp_same_arm(&stated.arm, &robot->arm))
    status = TP_FAIL(error, TP_UNSAFE, "other_robot",
                     "%s: is for an arm (%s) that differs from the rig's (%s)", path, stated.name,
                     robot->name);
  tp_robot_free(&stated);
  return status;
}

static tp_status read_latest(tp_context *context, const char *path, tp_error *error) {
  if (context->has_rig) TP_TRY(require_own_plan(path, &context->robot, error));
  TP_TRY(tp_plan_read_history(path, &context->robot, &context->history, error));
  TP_TRY(tp_plan_read(path, &context->latest, &context->robot, error));
  if (context->has_rig) {
    TP_TRY(api_require_planner(context, error));
    TP_TRY(tp_slow_plan(&api_checker(context)->slowed.arm, &context->latest, error));
  }
  return tp_read_steps(path, context->latest.frame_count, &context->latest_steps, error);
}

void api_forget_latest(tp_context *context) {
  tp_plan_free(&context->latest);
  tp_plan_free(&context->history);
  tp_steps_free(&context->latest_steps);
  context->report = (tp_plan_report){0};
}

tp_status tp_read_motion(tp_context *context, const char *path, tp_motion *motion,
                         tp_error *error) {
  *motion = (tp_motion){0};
  api_forget_latest(context);
  tp_status status = API_AMONG_FILES(read_latest(context, path, error));
  if (status == TP_OK) status = api_copy_latest(context, motion, error);
  if (status == TP_OK) return TP_OK;
  api_forget_latest(context);
  tp_motion_free(motion);
  return status;
}

tp_status tp_load_motion(tp_context *context, const char *path, tp_motion *motion,
                         tp_error *error) {
  TP_TRY(tp_read_motion(context, path, motion, error));
  const tp_status status = tp_check(context, motion, error);
  if (status == TP_OK) return TP_OK;
  tp_error_prefix(error, "%s", path);
  tp_motion_free(motion);
  api_forget_latest(context);
  return status;
}

void tp_motion_free(tp_motion *motion) {
  free(motion->configs);
  free(motion->steps);
  *motion = (tp_motion){0};
}

static tp_status write_plan(const char *path, const tp_plan *plan, const tp_robot *robot,
                            tp_display_data drawn, tp_step_records steps, tp_error *error) {
  tp_h5 file;
  tp_h5_create(&file, path, TP_PLAN_FORMAT, error);
  tp_h5_fill_plan_file(&file, plan, robot, drawn);
  tp_h5_write_steps(&file, steps, robot->arm.period);
  return tp_h5_close(&file);
}

tp_status api_save_motion(const tp_context *context, const tp_motion *motion, tp_display_data drawn,
                          const char *path, tp_error *error) {
  tp_plan view;
  tp_safety safety;
  TP_TRY(api_plan_of(context, motion, context->robot.arm.dof, &view, error));
  TP_TRY(api_safety_for(context, &view, &safety, error));
  if (view.margin == 0)
    view.margin = tp_margin_before_noise(&safety) + 2 * context->evidence.cloud.deviation;
  view.floor = safety.floor;
  view.keep_out = safety.keep_out;
  view.declared_free = safety.declared_free;
  view.history = api_history_of(context, view.configs);
  if (view.found_by && motion->step_count < 2) drawn.candidates = &context->report.candidates;
  tp_claim claim;
  api_enter_files();
  tp_status status = tp_claim_open(path, tp_is_plan_file, context->force, &claim, error);
  if (status == TP_OK)
    status = tp_is_plan_text(path)
                 ? tp_plan_export(path, &view, &context->robot, (tp_export){0}, error)
                 : write_plan(path, &view, &context->robot, drawn, api_steps_of(motion), error);
  tp_claim_close(&claim);
  return api_leave_files(status);
}

tp_status tp_save_motion(const tp_context *context, const tp_motion *motion, const char *path,
                         tp_error *error) {
  return api_save_motion(context, motion, (tp_display_data){.cloud = &context->evidence.cloud},
                         path, error);
}
