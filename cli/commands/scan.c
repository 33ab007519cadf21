#include <stdlib.h>
#include <string.h>

#include "api/findings.h"
#include "api/rig.h"
#include "cli/operator.h"
#include "cli/report.h"
#include "cli/scene_input.h"
#include "core/math/rotation.h"
#include "core/records/ros_bag.h"
#include "drivers/camera.h"
#include "envs/sim/depth_camera.h"
#include "host/safety/shape_estimator.h"
#include "rig/goal_scan.h"

enum {
  DEFAULT_EXTRA_VIEWS = 24,
  MAX_EXTRA_VIEWS = 40,
  MAX_VIEWS = TP_SCAN_POSES + MAX_EXTRA_VIEWS
};

typedef struct {
  const char *folder;
  char views[TP_PATH_SIZE];
  bool claimed;
  int width;
  cli_planning planning;
  cli_scene_input seen;
  cli_operator person;
  tp_context *context;
  tp_checker checker;
  tp_camera_model lens;
  tp_frame poses[MAX_VIEWS];
  int taken;

  cli_numbers goal;  // the rest is for that alone
  int extra_views;
  tp_agent mover, verifier;
  tp_driver driver;
  bool photographs;
} job;

static tp_status save_depth(const job *work, int view, tp_error *error) {
  char path[TP_PATH_SIZE];
  tp_depth_picture depth;
  TP_TRY(tp_path_format(path, error, "%s/%d.depth.png", work->folder, view + 1));
  TP_TRY(tp_scene_depth(&work->context->simulated, &work->poses[view], &work->lens,
                        work->context->seed * TP_SCAN_POSES + view, &depth, error));
  const tp_status status = tp_depth_write(path, &depth, error);
  free(depth.values);
  return status;
}

// A rig's driver gives points in the base frame. They are saved in the view's own, as an image is.
static tp_status save_returns(job *work, int view, tp_error *error) {
  char path[TP_PATH_SIZE];
  TP_TRY(tp_path_format(path, error, "%s/%d.ply", work->folder, view + 1));
  tp_cloud seen = {0};
  tp_status status = work->driver.look(work->driver.self, &seen, error);
  if (!work->photographs)
    work->poses[view] = tp_depth_rig_looked_frame(work->context->session.vision)->pose;
  if (status == TP_OK) {
    for (int i = 0; i < seen.count; i++)
      seen.points[i] = tp_untransform(&work->poses[view], seen.points[i]);
    for (int i = 0; i < seen.view_count; i++)
      seen.views[i].origin = tp_untransform(&work->poses[view], seen.views[i].origin);
    status = tp_cloud_write(path, &seen, NULL, error);
  }
  tp_cloud_free(&seen);
  return status;
}

static tp_status photograph(job *work, int view, const tp_state *state, tp_picture *picture,
                            tp_error *error) {
  const tp_rig_session *session = &work->context->session;
  if (work->context->sim) {
    work->poses[view] = tp_sim_tip(work->context->sim);
    TP_TRY(tp_picture_allocate(work->lens.width, work->lens.height, picture, error));
    tp_scene_photograph(&work->context->simulated, &work->poses[view], work->lens.fx, (tp_vec3){0},
                        0, picture);
    return save_depth(work, view, error);
  }
  const tp_frame tip = tp_sensed_tip(&session->model->frames, &state->tip);
  work->poses[view] = tp_compose(&tip, &session->model->frames.camera);
  if (work->driver.look) TP_TRY(save_returns(work, view, error));
  return work->photographs ? tp_camera_take(&session->rig.camera, session->clock, picture, error)
                           : TP_OK;
}

// After each view, so that a stop loses none.
static tp_status list_views(const job *work, tp_error *error) {
  char path[TP_PATH_SIZE];
  tp_output output;
  TP_TRY(tp_path_format(path, error, "%s/camera_info.yaml", work->folder));
  if (work->photographs) TP_TRY(tp_camera_write(path, &work->lens, error));
  TP_TRY(tp_output_open(work->views, &output, error));
  fputs(work->photographs ? "camera_info: camera_info.yaml\nviews:\n" : "views:\n", output.stream);
  for (int view = 0; view < work->taken; view++) {
    const tp_vec3 at = work->poses[view].origin;
    float q[4];
    tp_frame_quaternion(&work->poses[view], q);
    fprintf(output.stream, "  - pose: [%.6f, %.6f, %.6f, %.7f, %.7f, %.7f, %.7f]\n", at.x, at.y,
            at.z, q[1], q[2], q[3], q[0]);
    if (work->photographs) fprintf(output.stream, "    image: %d.png\n", view + 1);
    if (work->context->sim) {
      fprintf(output.stream, "    file: %d.depth.png\n", view + 1);
    } else if (work->driver.look) {
      fprintf(output.stream, "    file: %d.ply\n    from_sensor: true\n", view + 1);
    }
    if (tp_depth_rig_near_limit(work->context->session.vision) > 0)
      fputs("    near_limit: true\n", output.stream);
  }
  return tp_output_commit(&output, error);
}

static tp_status capture(void *self, const tp_state *state, tp_error *error) {
  job *work = self;
  const int view = work->taken;
  char path[TP_PATH_SIZE];
  tp_picture picture = {0};
  TP_TRY(tp_path_format(path, error, "%s/%d.png", work->folder, view + 1));
  tp_status status = photograph(work, view, state, &picture, error);
  if (status == TP_OK && work->photographs) status = tp_picture_write(path, &picture, error);
  tp_picture_free(&picture);
  TP_TRY(status);
  work->taken++;
  return list_views(work, error);
}

static tp_status choose_lens(const cli_call *call, job *work, tp_error *error) {
  const tp_context *context = work->context;
  const tp_rig_camera *camera = &context->session.rig.camera;
  const tp_camera_model usual = tp_scan_lens();
  const float scale = (float)work->width / (float)usual.width;
  work->lens =
      context->has_rig
          ? tp_ideal_lens(camera->width, camera->height, context->calibration.focal)
          : tp_camera_resized(&usual, scale, work->width, (int)(scale * (float)usual.height));
  work->photographs = !context->has_rig || (camera->kind && isfinite(context->calibration.focal));
  if (!context->has_rig) return TP_OK;
  TP_TRY(api_require_planner(context, error));
  if (cli_has_files(&work->seen) || work->planning.settings.empty_world) return TP_OK;
  return CLI_MISUSE(
      call, error,
      "give --cloud, or --empty-world if nothing stands near the arm's start and its home");
}

static tp_status look_for_goal(cli_call *call, job *work, const tp_exploration *run,
                               const float *start, tp_error *error) {
  const tp_robot *robot = run->control.robot;
  const tp_context *context = work->context;
  tp_agent_settings settings = {.planner = context->settings.planner, .no_residual = true};
  settings.planner.safety = api_safety(context);
  settings.planner.safety.empty_world = false;  // it speaks for the five views alone
  if (context->sim) settings.planner.safety.floor = context->simulated.floor;
  TP_TRY(tp_agent_open(context->backend, robot, &settings, &work->mover, error));
  TP_TRY(tp_agent_open(context->backend, robot, &settings, &work->verifier, error));
  const float *at = work->goal.values;
  const tp_goal_scan request = {.run = run,
                                .start = start,
                                .goal.point = tp_vec(at[0], at[1], at[2]),
                                .seed = call->seed,
                                .max_views = work->extra_views,
                                .views_path = work->folder,
                                .known = &context->sources,
                                .mover = work->mover.planner,
                                .verifier = work->verifier.planner};
  tp_goal_scan_report report;
  const tp_status status = tp_scan_for_goal(&request, &report, error);
  cli_report_count(call, "extra_views", work->taken - TP_SCAN_POSES);
  api_report_unseen(&context->listener, &report.unseen);
  if (report.home_is_blocked) {
    const tp_arm *arm = &robot->arm;
    cli_note("the arm's home is blocked, so give 'thread plan' its start as --joints and --soft");
    cli_report_floats(call, "start_joints", start, arm->joint_count, "%g");
    cli_report_floats(call, "start_soft", start + arm->joint_count, 3 * arm->segment_count, "%g");
  }
  return status;
}

// The views file is claimed, so that of two scans into one folder only one goes on.
static tp_status claim_folder(cli_call *call, job *work, tp_error *error) {
  static const char *const endings[] = {"png", "depth.png", "ply"};
  char path[TP_PATH_SIZE];
  TP_TRY(tp_folder_make(work->folder, error));
  TP_TRY(tp_path_format(work->views, error, "%s/views.yaml", work->folder));
  TP_TRY(tp_claim_open(work->views, NULL, call->force, &call->output, error));
  for (int file = 0; file <= 3 * MAX_VIEWS && !call->force; file++) {
    TP_TRY(tp_path_format(path, error, file < 3 * MAX_VIEWS ? "%s/%d.%s" : "%s/camera_info.yaml",
                          work->folder, file / 3 + 1, endings[file % 3]));
    if (tp_file_exists(path))
      return TP_FAIL(error, TP_BAD_INPUT, "output_exists",
                     "%s exists; choose another folder, or add --force", path);
  }
  return tp_file_write(work->views, "views: []\n", strlen("views: []\n"), error);
}

static tp_status scan(cli_call *call, job *work, tp_error *error) {
  TP_TRY(cli_open_to_move(call, &work->planning, work->folder, &work->person, error));
  tp_context *context = work->context = work->planning.context;
  tp_exploration run = {.checker = &work->checker, &context->evidence, work, capture};
  TP_TRY(choose_lens(call, work, error));
  // The files are read again after each new view.
  if (cli_has_files(&work->seen) && tp_is_bag(work->seen.files.paths[0]))
    return CLI_MISUSE(call, error, "--cloud takes no bag here; convert it with 'thread cloud'");
  TP_TRY(cli_load_scene(call, &work->seen, context, error));
  TP_TRY(api_connect(context, context->has_rig ? cli_take_charge(&work->person) : NULL, call->seed,
                     &run.control, error));
  work->driver = run.control.driver;
  run.control.learnt = &(tp_learnt){0};
  if (!work->photographs && !tp_depth_rig_looked_frame(run.control.vision))
    return TP_REJECT(error,
                     "%s: scanning needs a depth camera on the arm, or a camera and a calibration "
                     "that includes it",
                     work->planning.settings.rig);
  if (work->goal.count && !work->driver.look)
    return TP_REJECT(error,
                     "%s: --goal needs depth images, and this rig's camera gives none. Scan "
                     "without --goal, or put a depth camera on the arm",
                     work->planning.settings.rig);
  TP_TRY(claim_folder(call, work, error));
  work->claimed = true;
  // A simulated scene leaves room for the five views, but for no others.
  tp_safety near_home = api_safety(context);
  near_home.empty_world |= !context->has_rig;
  TP_TRY(tp_checker_open(context->backend, run.control.robot, &near_home, &work->checker, error));
  float start[TP_MAX_DOF];
  tp_status status = tp_explore(&run, start, error);
  const bool had_room = !run.control.sim || !tp_sim_score(run.control.sim).collision;
  if (status == TP_OK && work->goal.count) status = look_for_goal(call, work, &run, start, error);
  cli_report_count(call, "views", work->taken);
  if (run.control.sim && tp_sim_score(run.control.sim).collision)
    return TP_FAIL(error, TP_UNSAFE, "collision", "the arm collided as it looked round%s",
                   had_room ? ""
                            : ". The first five views are taken round its home, where a simulated "
                              "scene must leave room. Move the scene, or give the robot another "
                              "`home`");
  TP_TRY(status);
  cli_report_message(call, "Wrote %s", work->folder);
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.width = tp_scan_lens().width,
              cli_planning_defaults(CLI_NO_MODEL),
              .extra_views = DEFAULT_EXTRA_VIEWS};
  work.planning.settings.device = "cpu";
  const cli_option options[] = {
      {"SCENE.yaml", .input = &work.planning.settings.scene},
      CLI_FAMILY_OPTION(&work.planning.settings.family),
      {"--output", "FOLDER", "for the images and views.yaml", .text = &work.folder,
       .required = true},
      {"--goal", "X,Y,Z", "go on looking until there is a plan from home to this point",
       .numbers = &work.goal, .low = 3, .high = 3},
      {"--extra-views", "N", "the most views to add for the goal (default: 24)",
       .integer = &work.extra_views, .low = 0, .high = MAX_EXTRA_VIEWS},
      CLI_TIMEOUT_OPTION(&work.planning),
      {"--rig", "FILE", "move this rig, in place of the simulator",
       .input = &work.planning.settings.rig},
      {"--width", "PIXELS", "of the simulator's images (default: 160)", .integer = &work.width,
       .low = 32, .high = 4096},
      CLI_CLOUD_OPTION(&work.seen, "what is known to stand round the arm"),
      CLI_FORCE_OPTION(call),
      CLI_YES_OPTION(&work.person),
      CLI_ROBOT_OPTION(&work.planning.settings.robot),
      CLI_BOX_OPTIONS(&work.planning),
      CLI_SAFETY_OPTIONS(&work.planning),
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = scan(call, &work, error);
  if (work.claimed && work.taken == 0) remove(work.views);
  tp_agent_close(&work.mover);
  tp_agent_close(&work.verifier);
  tp_checker_close(&work.checker);
  tp_close(work.planning.context);
  return status;
}

const cli_command cli_scan = {
    .name = "scan",
    .usage = "[SCENE.yaml | --family NAME | --rig FILE] -o FOLDER",
    .summary = "Look round the home pose or towards a goal, and save the images with their poses",
    .example = "thread scan --family position -o scan",
    .run = run,
};
