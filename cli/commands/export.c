#include "cli/options.h"
#include "cli/report.h"
#include "core/records/plan_export.h"
#include "core/records/ros_bag.h"
#include "infer/check/limits.h"

static tp_status export_episode(const char *path, const char *output, tp_error *error) {
  tp_robot robot = {0};
  tp_episode episode = {0};
  tp_cloud scene = {0};
  tp_status status = tp_episode_read(path, &episode, &robot, error);
  if (status == TP_OK) status = tp_display_data_read(path, &scene, &(tp_candidates){0}, error);
  if (status == TP_OK) status = tp_episode_export(output, &episode, &robot, &scene, error);
  tp_cloud_free(&scene);
  tp_episode_free(&episode);
  tp_robot_free(&robot);
  return status;
}

static tp_status export_plan(const char *path, const char *output, tp_export settings,
                             tp_error *error) {
  tp_robot robot = {0};
  tp_plan plan = {0};
  tp_status status = tp_plan_read(path, &plan, &robot, error);
  if (status == TP_OK)
    status = tp_check_motion_limits(&robot, plan.configs, plan.frame_count, error);
  if (status == TP_OK) status = tp_plan_export(output, &plan, &robot, settings, error);
  if (status == TP_OK && plan.unseen_depth > 0)
    cli_note("the soft arm goes %.0f mm into space that no view has shown",
             1000 * plan.unseen_depth);
  if (status == TP_OK && settings.rigid_only)
    cli_note("the plan is clear only if the soft arm follows it too");
  tp_plan_free(&plan);
  tp_robot_free(&robot);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  const char *path = NULL, *output = NULL;
  tp_export settings = {0};
  const cli_option options[] = {
      {"PLAN.h5|EPISODE.h5", .input = &path, .required = true},
      {"--output", "FILE",
       "a plan as .csv or a ROS 2 JointTrajectory in .yaml; an episode as .mcap", .output = &output,
       .replaces = tp_is_plan_file, .required = true},
      {"--rigid-only", NULL, "leave out the soft arm, for a controller of the joints alone",
       .on = &settings.rigid_only},
      {"--ros1", NULL, "write times as ROS 1 names them", .on = &settings.ros1},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const bool as_bag = tp_path_ends_in(output, ".mcap");
  if (as_bag && (settings.rigid_only || settings.ros1))
    return CLI_MISUSE(call, error, "--rigid-only and --ros1 are for a plan");
  TP_TRY(as_bag ? export_episode(path, output, error) : export_plan(path, output, settings, error));
  cli_report_message(call, "Wrote %s", output);
  return TP_OK;
}

const cli_command cli_export = {
    .name = "export",
    .usage = "PLAN.h5 -o OUT.csv|OUT.yaml, or EPISODE.h5 -o OUT.mcap",
    .summary = "Write a plan as CSV or a ROS JointTrajectory, or an episode as MCAP",
    .example = "thread export plan.h5 -o trajectory.yaml",
    .run = run,
};
