#include "api/context.h"
#include "cli/operator.h"
#include "cli/report.h"
#include "core/robot/ur_calibration.h"
#include "core/util/text.h"
#include "drivers/camera.h"
#include "drivers/depth_cameras.h"
#include "drivers/devices.h"
#include "drivers/ur_primary.h"
#include "rig/calibration/hand_eye.h"

// The first failure, which is the command's.
typedef struct {
  tp_status status;
  tp_error *error;
} verdict;

static void record(cli_call *call, verdict *all, const char *key, tp_status status,
                   const char *finding, const tp_error *error) {
  char line[sizeof error->message + 16];
  snprintf(line, sizeof line, "%s: %s", status == TP_OK ? "ok" : "FAILED",
           status == TP_OK ? finding : error->message);
  cli_report_text(call, key, line);
  if (status == TP_OK || all->status != TP_OK) return;
  all->status = status;
  *all->error = *error;
}

static tp_status examine_camera(const tp_rig_session *session, char *finding, tp_error *error) {
  tp_picture picture;
  const tp_status status = tp_camera_take(&session->rig.camera, session->clock, &picture, error);
  if (status == TP_OK) {
    snprintf(finding, TP_FINDING_SIZE, "%d by %d pixels, with %s dark dot to calibrate by",
             picture.width, picture.height,
             tp_find_dot(&picture, (float[2]){0}) ? "a" : "no single");
  }
  tp_picture_free(&picture);
  return status;
}

static tp_status examine_depth(const tp_rig_session *session, int number, char *finding,
                               tp_error *error) {
  tp_placed_frame frame = {0};
  const tp_status status =
      tp_await_frame(&session->rig, session->cameras, number, session->clock, &frame, error);
  if (status == TP_OK) {
    const float middle =
        frame.depths[frame.lens.height / 2 * frame.lens.width + frame.lens.width / 2];
    snprintf(finding, TP_FINDING_SIZE,
             "%.0f%% of its pixels have a return, the middle one at %.3f m; a frame is %.0f ms old",
             100.0 * frame.return_count / frame.returns.count, middle,
             1000 * (tp_now(session->clock) - frame.time));
  }
  tp_placed_frame_free(&frame);
  return status;
}

static void examine_depth_cameras(cli_call *call, tp_rig_session *session, verdict *all) {
  tp_error cause = {0};
  char finding[TP_FINDING_SIZE] = "", name[TP_HINT_SIZE];
  const tp_status opened =
      tp_depth_cameras_open(&session->rig, session->clock, session->cameras, &cause);
  if (opened != TP_OK) record(call, all, "depth_cameras", opened, finding, &cause);
  for (int i = 0; i < session->rig.depth_count && opened == TP_OK; i++) {
    snprintf(name, sizeof name, "depth_camera_%d", i + 1);
    record(call, all, name, examine_depth(session, i, finding, &cause), finding, &cause);
  }
  tp_depth_cameras_close(session->cameras);
}

// If the rig has no file of its UR's factory calibration and needs one, this saves it. Whatever
// else is wrong, opening the arm says so.
static tp_status save_kinematics(cli_call *call, tp_context *context, tp_error *error) {
  tp_rig_arm *arm = &context->session.rig.arm;
  tp_ur_kinematics real;
  if (arm->kind != TP_ARM_UR || arm->has_kinematics ||
      context->robot.arm.joint_count != TP_UR_JOINTS ||
      tp_ur_ask_kinematics(arm, context->session.clock, &real, &(tp_error){0}) != TP_OK)
    return TP_OK;
  const tp_ur_kinematics model = tp_ur_kinematics_of_arm(&context->robot.arm, NULL);
  const float gap = tp_ur_kinematics_gap(&model, &real);
  if (gap <= TP_UR_SAME_ARM || gap > TP_UR_SAME_MODEL) return TP_OK;
  TP_TRY(tp_ur_kinematics_write(arm->kinematics, &real, error));
  arm->has_kinematics = true;
  cli_report_text(call, "saved_kinematics", arm->kinematics);
  TP_TRY(tp_ur_calibrate(arm->kinematics, &context->robot, error));
  return api_open_agent(context, error);
}

// Through the guard, as a run would.
static tp_status examine_whole(tp_rig_session *session, char *finding, tp_error *error) {
  TP_TRY(tp_rig_session_connect(session, error));
  const tp_driver driver = tp_rig_session_control(session).driver;
  tp_state state;
  TP_TRY(driver.read(driver.self, &state, error));
  const tp_vec3 tip = tp_backbone_tip(&session->robot->arm, state.backbone);
  snprintf(finding, TP_FINDING_SIZE, "the tip is %sat %.3f, %.3f, %.3f",
           session->model ? "" : "about ", tip.x, tip.y, tip.z);
  return TP_OK;
}

static tp_status examine(cli_call *call, tp_context *context, bool clears, tp_error *error) {
  tp_rig_session *session = &context->session;
  const tp_emulation emulation = {&context->robot,
                                  context->has_simulated_scene ? &context->simulated : NULL,
                                  .seed = call->seed};
  TP_TRY(tp_rig_session_prepare(session, emulation, error));
  TP_TRY(save_kinematics(call, context, error));
  if (clears)
    TP_TRY(tp_devices_clear_error(&session->rig, &context->robot.arm, session->clock, error));
  verdict all = {TP_OK, error};
  tp_error cause = {0};
  char finding[TP_FINDING_SIZE] = "", name[TP_HINT_SIZE];
  for (int part = 0; part <= TP_PART_SENSOR; part++) {
    if (!tp_rig_has_part(&session->rig, part)) continue;
    record(call, &all, tp_word_at(tp_rig_part_names(&session->rig), part, name),
           tp_devices_examine(&session->rig, &context->robot.arm, session->clock, part, finding,
                              &cause),
           finding, &cause);
  }
  examine_depth_cameras(call, session, &all);
  const bool answers = all.status == TP_OK;
  if (session->rig.camera.kind)
    record(call, &all, "camera", examine_camera(session, finding, &cause), finding, &cause);
  const bool calibrated = tp_file_exists(session->rig.calibration);
  if (calibrated)
    record(call, &all, "calibration", api_require_planner(context, &cause), "suits the rig",
           &cause);
  if (answers)
    record(call, &all, "reading", examine_whole(session, finding, &cause), finding, &cause);
  TP_TRY(all.status);
  cli_report_message(call, "Every device answers, and nothing was moved%s",
                     calibrated || session->model ? "" : ". Next, run 'thread calibrate'");
  return TP_OK;
}

static tp_status run(cli_call *call, tp_error *error) {
  cli_planning planning = cli_planning_defaults(CLI_NO_MODEL);
  bool clears = false;
  const cli_option options[] = {
      CLI_RIG_ARGUMENT(&planning.settings.rig),
      {"--clear-error", .help = "first clear the error that a myCobot holds", .on = &clears},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  tp_status status = cli_open(call, &planning, error);
  if (status == TP_OK) status = examine(call, planning.context, clears, error);
  tp_close(planning.context);
  return status;
}

const cli_command cli_doctor = {
    .name = "doctor",
    .usage = "RIG.yaml",
    .summary = "Check each of a rig's devices, without moving it",
    .example = "thread doctor rig.yaml",
    .run = run,
};
