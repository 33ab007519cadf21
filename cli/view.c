#include "cli/view.h"

#include <stdlib.h>

#include "cli/file_kind.h"
#include "cli/options.h"
#include "cli/report.h"
#include "core/episode.h"

enum { PNG_WIDTH = 1600, GIF_WIDTH = 960 };

typedef struct {
  const char *path, *output, *cloud, *robot;
  int width;
} flags;

// configs: [count, dof]
static tp_status pose_frames(const float *configs, int count, cli_replay *replay, tp_error *error) {
  const tp_arm *arm = &replay->robot.arm;
  replay->frames = calloc(count, sizeof *replay->frames);
  if (!replay->frames) return TP_NO_MEMORY(error);
  replay->frame_count = count;
  for (int f = 0; f < count; f++, configs += arm->dof) {
    tp_pose pose;
    tp_pose_arm(arm, configs, &pose);
    tp_pose_backbone(arm, &pose, replay->frames[f].backbone);
    for (int j = 0; j < arm->joint_count; j++) replay->frames[f].joints[j] = configs[j];
    replay->frames[f].time = f * TP_CONTROL_PERIOD;
  }
  return TP_OK;
}

static tp_status load_episode(const char *path, cli_replay *replay, tp_error *error) {
  tp_episode episode;
  TP_TRY(tp_episode_read(path, &episode, &replay->robot, error));
  tp_status status = TP_OK;
  if (episode.scene && episode.scene[0]) {
    status = tp_scene_parse(episode.scene, &replay->robot.arm, &replay->scene, error);
    if (status != TP_OK) tp_error_prefix(error, "%s", path);
  }
  replay->scene.goal = episode.goal;
  tp_scene_free(&replay->scene);
  replay->scene.meshes.mesh = episode.scene_mesh;
  episode.scene_mesh = (tp_mesh){0};
  replay->frames = episode.states;
  replay->frame_count = episode.frame_count;
  episode.states = NULL;
  const tp_vec3 tip = replay->frames[replay->frame_count - 1].backbone[TP_BACKBONE_POINTS - 1];
  snprintf(replay->outcome, sizeof replay->outcome, "tip %.1f mm from the goal, %s",
           1000 * tp_distance(tip, episode.goal), episode.collision ? "COLLIDED" : "no collision");
  tp_episode_free(&episode);
  return status;
}

static tp_status load_plan(const char *path, cli_replay *replay, tp_error *error) {
  tp_plan plan;
  TP_TRY(tp_plan_read(path, &plan, &replay->robot, error));
  replay->scene.goal = plan.goal;
  replay->floor = plan.floor;
  if (!isnan(plan.clearance)) {
    snprintf(replay->outcome, sizeof replay->outcome, "planned clearance %.1f mm",
             1000 * plan.clearance);
  }
  const tp_status status = pose_frames(plan.configs, plan.frame_count, replay, error);
  tp_plan_free(&plan);
  return status;
}

static tp_status load_scene(const char *path, cli_replay *replay, tp_error *error) {
  if (replay->robot.arm.dof == 0) TP_TRY(tp_robot_load(NULL, &replay->robot, error));
  TP_TRY(tp_scene_read(path, &replay->robot.arm, &replay->scene, error));
  return pose_frames(replay->scene.start, 1, replay, error);
}

static tp_status load_robot(const char *path, cli_replay *replay, tp_error *error) {
  tp_robot_free(&replay->robot);
  TP_TRY(tp_robot_load(path, &replay->robot, error));
  snprintf(replay->outcome, sizeof replay->outcome, "%s at home", replay->robot.name);
  return pose_frames(replay->robot.arm.home, 1, replay, error);
}

static tp_status load_replay(const char *path, cli_replay *replay, tp_error *error) {
  cli_file_kind kind = CLI_FILE_CLOUD;
  TP_TRY(cli_file_kind_of(path, &kind, error));
  replay->has_goal = kind != CLI_FILE_ROBOT;
  if (kind == CLI_FILE_EPISODE) return load_episode(path, replay, error);
  if (kind == CLI_FILE_PLAN) return load_plan(path, replay, error);
  if (kind == CLI_FILE_SCENE) return load_scene(path, replay, error);
  if (kind == CLI_FILE_ROBOT) return load_robot(path, replay, error);
  return TP_REJECT(
      error,
      "%s: not an episode, a plan, a scene, a robot or a training log (MODEL.h5.csv). To see a "
      "cloud, give it as --cloud with a robot, as in 'thread view ur5-soft2 --cloud FILE'",
      path);
}

static tp_status write_picture(const cli_replay *replay, int width, const char *path,
                               tp_error *error) {
  const bool animated = tp_path_ends_in(path, ".gif");
  if (width == 0) width = animated ? GIF_WIDTH : PNG_WIDTH;
  cli_renderer *renderer = NULL;
  tp_output output;
  tp_status status = cli_renderer_open(replay, width, &renderer, error);
  if (status == TP_OK) status = tp_output_open(path, &output, error);
  if (status == TP_OK) {
    status = (animated ? cli_write_gif : cli_write_png)(renderer, replay, &output, error);
    if (status == TP_OK) {
      status = tp_output_commit(&output, error);
    } else {
      tp_output_discard(&output);
    }
  }
  cli_renderer_close(renderer);
  return status;
}

static tp_status draw_replay(const flags *given, tp_error *error) {
  cli_replay replay = {0};
  tp_status status = given->robot ? tp_robot_load(given->robot, &replay.robot, error) : TP_OK;
  if (status == TP_OK) status = load_replay(given->path, &replay, error);
  if (status == TP_OK && given->cloud) status = tp_cloud_read(given->cloud, &replay.cloud, error);
  if (status == TP_OK) status = write_picture(&replay, given->width, given->output, error);
  tp_robot_free(&replay.robot);
  tp_cloud_free(&replay.cloud);
  tp_scene_free(&replay.scene);
  free(replay.frames);
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  flags given = {0};
  const cli_option options[] = {
      {"FILE", .input = &given.path, .required = true},
      {"--output", "OUT.png|OUT.gif", "a picture of the last frame, or an animation",
       .output = &given.output, .required = true},
      {"--cloud", "FILE", "a PLY or PCD cloud to draw as points", .input = &given.cloud},
      {"--robot", "NAME|FILE", "the robot to draw (default: the file's own, or the shipped one)",
       .input = &given.robot},
      {"--width", "PIXELS", "the picture's width (default: 1600 for PNG, 960 for GIF)",
       .integer = &given.width, .low = 320, .high = 4096},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const char *output = given.output;
  if (!tp_path_ends_in(output, ".png") && !tp_path_ends_in(output, ".gif")) {
    return CLI_MISUSE(call, error, "%s: %sthe output's name must end in .png or .gif", output,
                      tp_path_ends_in(output, ".html") ? "HTML replays are not available; " : "");
  }
  const bool is_log = tp_path_ends_in(given.path, ".csv");
  if (is_log && (given.cloud || given.robot || !tp_path_ends_in(output, ".png"))) {
    return CLI_MISUSE(call, error, "a training log is drawn as a .png, with no --cloud or --robot");
  }
  TP_TRY(is_log ? cli_write_curves(given.path, given.width, output, error)
                : draw_replay(&given, error));
  cli_report_message(call, "Wrote %s", output);
  return TP_OK;
}

const cli_command cli_view = {
    .name = "view",
    .usage = "FILE -o OUT.png|OUT.gif",
    .summary = "Draw an episode, a plan, a scene, a robot or a training log",
    .example = "thread view episode.h5 -o episode.gif",
    .run = run,
};
