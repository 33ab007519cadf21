#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/placement.h"
#include "cli/file_kind.h"
#include "cli/report.h"
#include "cli/scene_input.h"
#include "host/policy/action_space.h"
#include "infer/display/map_samples.h"
#include "viz/replay.h"

enum { PNG_WIDTH = 1600, GIF_WIDTH = 960 };

typedef struct {
  const char *path, *output, *scene, *beside;
  cli_numbers joints, soft;
  cli_planning planning;
  cli_scene_input seen;
  bool draws_map;
  float start[TP_MAX_DOF];  // where there is no plan
  tp_motion motion;
  int width;
} flags;

// configs: [count, dof]
static tp_status pose_frames(const float *configs, int count, tp_playback *replay,
                             tp_error *error) {
  const tp_arm *arm = &replay->robot.arm;
  free(replay->episode.states);
  replay->frames = replay->episode.states = calloc(count, sizeof(tp_state));
  if (!replay->episode.states) return TP_NO_MEMORY(error);
  replay->frame_count = replay->episode.frame_count = count;
  for (int f = 0; f < count; f++, configs += arm->dof) {
    replay->episode.states[f] = tp_ideal_state(arm, configs);
    replay->episode.states[f].time = f * arm->period;
  }
  return TP_OK;
}

static tp_status load_episode(const char *path, tp_playback *replay, tp_error *error) {
  tp_episode *episode = &replay->episode;
  TP_TRY(tp_episode_read(path, episode, &replay->robot, error));
  replay->is_episode = true;
  replay->frames = episode->states;
  replay->frame_count = episode->frame_count;
  tp_status status = TP_OK;
  if (episode->scene && episode->scene[0]) {
    status = tp_scene_parse(episode->scene, &replay->robot.arm, &replay->scene, error);
    if (status != TP_OK) tp_error_prefix(error, "%s", path);
  }
  TP_TRY(status);
  replay->scene.goal = episode->goal;
  tp_scene_free(&replay->scene);
  replay->scene.meshes.mesh = episode->scene_mesh;
  episode->scene_mesh = (tp_mesh){0};
  const tp_vec3 tip =
      tp_backbone_tip(&replay->robot.arm, episode->states[episode->frame_count - 1].backbone);
  snprintf(replay->outcome, sizeof replay->outcome, "tip %.1f mm from the goal%s",
           1000 * tp_distance(tip, episode->goal),
           episode->collision ? ", COLLIDED"
           : episode->scene   ? ", no collision"
                              : "");
  if (episode->plan_count > 0) replay->floor = episode->plans[0].floor;
  return replay->scene.meshes.mesh.count ? tp_mesh_bvh_build(&replay->scene.meshes, error) : TP_OK;
}

static tp_status pose_plan(const tp_plan *plan, tp_playback *replay, tp_error *error) {
  if (!isnan(plan->clearance) && !replay->refusal.reason) {
    snprintf(replay->outcome, sizeof replay->outcome, "planned clearance %.1f mm",
             1000 * plan->clearance);
  }
  return pose_frames(plan->configs, plan->frame_count, replay, error);
}

static tp_status load_plan(const char *path, tp_playback *replay, tp_error *error) {
  tp_plan plan = {0};
  TP_TRY(tp_plan_read(path, &plan, &replay->robot, error));
  replay->scene.goal = plan.goal;
  const tp_status status = pose_plan(&plan, replay, error);
  tp_plan_free(&plan);
  return status;
}

static tp_status load_scene(const char *path, tp_playback *replay, tp_error *error) {
  if (replay->robot.arm.dof == 0) TP_TRY(tp_robot_load(NULL, &replay->robot, error));
  TP_TRY(tp_scene_read(path, &replay->robot.arm, &replay->scene, error));
  return pose_frames(replay->scene.start, 1, replay, error);
}

static tp_status load_robot(const cli_call *call, flags *given, tp_playback *replay,
                            tp_error *error) {
  tp_robot_free(&replay->robot);
  TP_TRY(tp_robot_load(given->path, &replay->robot, error));
  const tp_arm *arm = &replay->robot.arm;
  float *start = given->start;
  given->planning.settings.robot = given->path;
  memcpy(start, arm->home, sizeof arm->home);
  TP_TRY(cli_take_joints(call, "--joints", &given->joints, api_robot_facts(&replay->robot), start,
                         error));
  TP_TRY(cli_take_config(call, "--soft", &given->soft, 3 * arm->segment_count,
                         start + arm->joint_count, error));
  snprintf(replay->outcome, sizeof replay->outcome, "%s%s", replay->robot.name,
           given->joints.count || given->soft.count ? "" : " at home");
  return pose_frames(start, 1, replay, error);
}

// An inspection has no goal, and ends where it began. Its picture is of the farthest that the tip
// goes from there.
static void show_inspection(bool is_still, tp_playback *replay) {
  const tp_arm *arm = &replay->robot.arm;
  const tp_vec3 start = tp_backbone_tip(arm, replay->frames->backbone);
  replay->has_goal = false;
  snprintf(replay->outcome, sizeof replay->outcome, "%d points missed%s",
           replay->clouds[TP_DRAWN_MISSED].count, replay->episode.collision ? ", COLLIDED" : "");
  const int count = replay->frame_count;
  float farthest = 0;
  for (int frame = 0; is_still && frame < count; frame++) {
    const float away = tp_distance(start, tp_backbone_tip(arm, replay->frames[frame].backbone));
    if (away > farthest) replay->frame_count = frame + 1;
    farthest = tp_max(away, farthest);
  }
}

static tp_status add_scene(const cli_call *call, const flags *given, tp_playback *replay,
                           tp_error *error) {
  if (replay->has_true_scene)
    return CLI_MISUSE(call, error, "%s has its own scene, so leave out --scene", given->path);
  const tp_vec3 goal = replay->scene.goal;
  TP_TRY(tp_scene_read(given->scene, &replay->robot.arm, &replay->scene, error));
  replay->scene.goal = goal;
  replay->has_true_scene = tp_has_shapes(&replay->scene);
  return TP_OK;
}

// Sets where the arm starts, for the map's cell.
static tp_status load_replay(const cli_call *call, flags *given, bool with_display_data,
                             tp_playback *replay, tp_error *error) {
  const char *path = given->path;
  cli_file_kind kind = CLI_FILE_CLOUD;
  TP_TRY(cli_file_kind_of(path, &kind, error));
  if (kind == CLI_FILE_ROBOT) return load_robot(call, given, replay, error);
  if (kind != CLI_FILE_EPISODE && kind != CLI_FILE_PLAN && kind != CLI_FILE_SCENE) {
    return TP_REJECT(
        error,
        "%s: not an episode, a plan, a scene, a robot or a training log (MODEL.h5.csv). To see a "
        "cloud, give it as --cloud with a robot, as in 'thread view ur5-soft2 --cloud FILE'",
        path);
  }
  if (given->seen.goal || given->joints.count || given->soft.count) {
    return CLI_MISUSE(call, error,
                      "%s has its own start and goal; --goal, --joints and --soft go with a robot",
                      path);
  }
  replay->has_goal = true;
  if (kind != CLI_FILE_SCENE)
    TP_TRY(tp_missed_points_read(path, &replay->clouds[TP_DRAWN_MISSED], &replay->inspects, error));
  // A tour's own points stand for its scene, unless that is given.
  with_display_data |= replay->inspects && kind == CLI_FILE_PLAN && !given->scene;
  if (with_display_data && kind != CLI_FILE_SCENE)
    TP_TRY(
        tp_display_data_read(path, &replay->clouds[TP_DRAWN_RETURNS], &replay->candidates, error));
  if (kind != CLI_FILE_SCENE) given->planning.settings.plan = path;
  if (kind == CLI_FILE_PLAN) return load_plan(path, replay, error);
  TP_TRY((kind == CLI_FILE_EPISODE ? load_episode : load_scene)(path, replay, error));
  replay->has_true_scene = tp_has_shapes(&replay->scene);
  tp_estimate_config(&replay->robot.arm, replay->episode.states, given->start);
  if (isnan(given->planning.settings.floor)) given->planning.settings.floor = replay->floor;
  return TP_OK;
}

// Closed meshes are drawn as points if they are large, or if the file has its own shapes.
static tp_status show_evidence(const tp_evidence *evidence, tp_playback *replay, tp_error *error) {
  tp_cloud *returns = &replay->clouds[TP_DRAWN_RETURNS];
  tp_cloud_free(returns);
  if (replay->has_true_scene || evidence->mesh.count > TP_MAX_DRAWN_TRIANGLES)
    return tp_evidence_points(evidence, &replay->robot.arm, returns, error);
  TP_TRY(tp_cloud_copy(&evidence->cloud, returns, error));
  if (evidence->mesh.count == 0) return TP_OK;
  tp_mesh_bvh *meshes = &replay->scene.meshes;
  TP_TRY(tp_mesh_append(&meshes->mesh, evidence->mesh.triangles, evidence->mesh.count, error));
  return tp_mesh_bvh_build(meshes, error);
}

// A refusal is no failure. One with no attempt keeps the one frame of the start.
static tp_status attempt_goal(cli_call *call, flags *given, tp_playback *replay, tp_error *error) {
  tp_context *context = given->planning.context;
  tp_request request = {.start = given->start, call->seed};
  TP_TRY(cli_find_goal(call, &given->seen, context, &request.goal, error));
  memcpy(&request.direction, given->seen.direction.values, sizeof request.direction);
  replay->has_goal = true;
  replay->scene.goal = request.goal;
  replay->outcome[0] = 0;
  const tp_status status = tp_plan_motion(context, &request, &given->motion, error);
  if (status != TP_UNSAFE)
    return status == TP_OK ? pose_plan(&context->latest, replay, error) : status;
  replay->refusal = *error;
  replay->unseen = context->report.unseen;
  cli_report_text(call, "refused", error->reason);
  cli_report_text(call, "refusal", error->message);
  snprintf(replay->outcome, sizeof replay->outcome, "%s: %s", error->reason,
           context->attempt.configs ? "the best attempt" : "the start");
  return context->attempt.configs ? pose_plan(&context->attempt, replay, error) : TP_OK;
}

// A plan is shown in the world that it was checked in, as by `thread check`.
static tp_status add_world(cli_call *call, flags *given, tp_playback *replay, tp_error *error) {
  cli_scene_input *seen = &given->seen;
  if (!seen->goal) given->planning.settings.method = CLI_NO_MODEL;
  TP_TRY(cli_open(call, &given->planning, error));
  tp_context *context = given->planning.context;
  const bool is_plan = given->planning.settings.plan && !replay->is_episode;
  if (is_plan) TP_TRY(tp_read_motion(context, given->path, &given->motion, error));
  tp_safety safety;
  TP_TRY(api_safety_for(context, &context->latest, &safety, error));
  replay->floor = safety.floor;
  for (int i = 0; i < safety.keep_out.count && replay->scene.solid_count < TP_MAX_SOLIDS; i++) {
    const tp_box box = safety.keep_out.boxes[i];
    tp_scene_add_solid(&replay->scene, tp_solid_at(tp_lerp(box.low, box.high, 0.5F), (tp_vec3){0},
                                                   tp_box_size(box), false));
  }
  if (!cli_has_files(seen)) return TP_OK;
  // A map needs what --crop would cut from a mesh or a cloud with no origins.
  context->gathering.points_only = seen->crop.count > 0 && !given->draws_map && !seen->goal;
  TP_TRY(cli_load_scene(call, seen, context, error));
  TP_TRY(show_evidence(&context->evidence, replay, error));
  if (!seen->goal && !given->draws_map) return TP_OK;
  const tp_goal goal = {.point = replay->scene.goal};
  TP_TRY(seen->goal ? attempt_goal(call, given, replay, error)
         : is_plan
             ? api_place_plan(context, &context->latest, false, error)
             : api_place(context, &safety, replay->has_goal ? &goal : NULL, given->start, error));
  if (!seen->goal) api_report_map(&context->listener, api_checker(context));
  const tp_work_area area =
      tp_find_work_area(&replay->robot.arm, replay->frames[replay->frame_count - 1].backbone,
                        replay->has_goal ? &replay->scene.goal : NULL,
                        replay->unseen.located ? &replay->unseen.place : NULL);
  return tp_sample_map(&api_checker(context)->map, area, &replay->clouds[TP_DRAWN_FRONTIER],
                       &replay->clouds[TP_DRAWN_HIDDEN], error);
}

static tp_status write_picture(const tp_playback *replay, int width, tp_output *output,
                               tp_error *error) {
  const bool animated = tp_path_ends_in(output->path, ".gif");
  if (width == 0) width = animated ? GIF_WIDTH : PNG_WIDTH;
  tp_renderer *renderer = NULL;
  tp_status status = tp_renderer_open(replay, width, &renderer, error);
  if (status == TP_OK)
    status = (animated ? tp_write_gif : tp_write_png)(renderer, replay, output, error);
  tp_renderer_close(renderer);
  return status;
}

// A robot that is named gives its own meshes, in place of any that the file keeps.
static tp_status add_recorded(const flags *given, tp_playback *replay, tp_error *error) {
  const char *robot = given->planning.settings.robot;
  if (replay->is_episode) TP_TRY(tp_replay_data_read(given->path, &replay->recorded, error));
  if (!robot) return TP_OK;
  tp_link_meshes_free(&replay->recorded.meshes);
  tp_link_meshes_load(robot, &replay->robot, &replay->recorded.meshes);
  return TP_OK;
}

static tp_status stage(cli_call *call, flags *given, tp_playback *replay, tp_error *error) {
  const bool is_page = tp_path_ends_in(given->output, ".html");
  const char *robot = given->planning.settings.robot;
  if (robot) TP_TRY(tp_robot_load(robot, &replay->robot, error));
  TP_TRY(load_replay(call, given, is_page, replay, error));
  if (is_page) TP_TRY(add_recorded(given, replay, error));
  if (given->scene) TP_TRY(add_scene(call, given, replay, error));
  TP_TRY(add_world(call, given, replay, error));
  if (replay->inspects) show_inspection(tp_path_ends_in(given->output, ".png"), replay);
  return TP_OK;
}

// Each file gets its own copy of the flags, which staging adds to.
static tp_status stage_file(cli_call *call, flags given, const char *path, tp_playback *replay,
                            tp_error *error) {
  given.path = path;
  const tp_status status = stage(call, &given, replay, error);
  tp_motion_free(&given.motion);
  tp_close(given.planning.context);
  return status;
}

// A file's name, and its folder's too if the other file has the same name.
static const char *title_of(const char *path, const char *other) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
  if (!slash || !other || strcmp(name, strrchr(other, '/') ? strrchr(other, '/') + 1 : other) != 0)
    return name;
  while (slash > path && slash[-1] != '/') slash--;
  return slash;
}

static tp_status draw(cli_call *call, const flags *given, tp_playback *replays, tp_error *error) {
  const char *paths[] = {given->path, given->beside};
  const int count = given->beside ? 2 : 1;
  for (int i = 0; i < count; i++) {
    replays[i].title = title_of(paths[i], paths[1 - i]);
    TP_TRY(stage_file(call, *given, paths[i], &replays[i], error));
  }
  tp_output output;
  TP_TRY(tp_output_open(given->output, &output, error));
  const tp_status status = tp_path_ends_in(given->output, ".html")
                               ? tp_write_page(replays, count, output.stream, error)
                               : write_picture(replays, given->width, &output, error);
  if (status == TP_OK && tp_path_ends_in(given->output, ".png")) tp_sign_png(output.stream);
  if (status == TP_OK) return tp_output_commit(&output, error);
  tp_output_discard(&output);
  return status;
}

static tp_status draw_replay(cli_call *call, const flags *given, tp_error *error) {
  tp_playback replays[2] = {{.progress = cli_progress("drawing")}};
  const tp_status status = draw(call, given, replays, error);
  for (tp_playback *replay = replays; replay < replays + 2; replay++) {
    tp_robot_free(&replay->robot);
    for (int layer = 0; layer < TP_DRAWN_LAYERS; layer++) tp_cloud_free(&replay->clouds[layer]);
    tp_scene_free(&replay->scene);
    tp_episode_free(&replay->episode);
    tp_replay_data_free(&replay->recorded);
  }
  return status;
}

static tp_status run(cli_call *call, tp_error *error) {
  flags given = {.planning = cli_planning_defaults(NULL)};
  const cli_option options[] = {
      {"FILE", .input = &given.path, .required = true},
      {"--output", "OUT.html|OUT.png|OUT.gif",
       "a page to explore, a picture of the last frame, or an animation", .output = &given.output,
       .replaces = tp_is_our_drawing, .required = true},
      {"--beside", "FILE", "a second episode or plan, which a page plays beside the first",
       .input = &given.beside},
      CLI_CLOUD_OPTION(&given.seen, "a cloud, mesh or views file to draw"),
      {"--scene", "SCENE.yaml", "a simulated scene to draw round a plan or a robot",
       .input = &given.scene},
      {"--map", NULL, "draw its map too: the edge of free space, and what is hidden",
       .on = &given.draws_map},
      {"--goal", "X,Y,Z|hole:N",
       "with a robot: plan, and draw the map with the plan or the refusal",
       .text = &given.seen.goal},
      {"--direction", "X,Y,Z", "the way that the tip then points (default: any)",
       .numbers = &given.seen.direction, .low = 3, .high = 3},
      {"--joints", "Q1,Q2,...", "a robot's joints, in radians (default: home)",
       .numbers = &given.joints},
      {"--soft", "KX,KY,STRAIN,...", "a robot's soft shape (default: straight)",
       .numbers = &given.soft},
      CLI_TIMEOUT_OPTION(&given.planning),
      CLI_SCENE_OPTIONS(&given.seen, &given.planning),
      CLI_BOX_OPTIONS(&given.planning),
      CLI_FLOOR_OPTION(&given.planning),
      CLI_SAFETY_OPTIONS(&given.planning),
      {"--robot", "NAME|FILE", "the robot to draw (default: the file's own, or the shipped one)",
       .input = &given.planning.settings.robot},
      {"--width", "PIXELS", "the picture's width (default: 1600 for PNG, 960 for GIF)",
       .integer = &given.width, .low = 320, .high = 4096},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const char *output = given.output;
  if (!tp_path_ends_in(output, ".html .png .gif"))
    return CLI_MISUSE(call, error, "%s: the output's name must end in .html, .png or .gif", output);
  if ((given.draws_map || given.seen.goal) && !cli_has_files(&given.seen))
    return CLI_MISUSE(call, error, "--map and --goal need the scene's files, so give --cloud");
  if (given.beside && !tp_path_ends_in(output, ".html"))
    return CLI_MISUSE(call, error,
                      "--beside is for a page, so the output's name must end in .html");
  const bool is_log = tp_path_ends_in(given.path, ".csv");
  if (is_log && (cli_has_files(&given.seen) || given.scene || given.planning.settings.robot ||
                 !tp_path_ends_in(output, ".png"))) {
    return CLI_MISUSE(call, error,
                      "a training log is drawn as a .png, with no --cloud, --scene or --robot");
  }
  TP_TRY(is_log ? tp_write_curves(given.path, given.width, output, error)
                : draw_replay(call, &given, error));
  cli_report_message(call, "Wrote %s", output);
  return TP_OK;
}

const cli_command cli_view = {
    .name = "view",
    .usage = "FILE -o OUT.html|OUT.png|OUT.gif",
    .summary = "Draw an episode, a plan, a scene, a robot, a map or a training log",
    .example = "thread view episode.h5 -o episode.html",
    .run = run,
};
