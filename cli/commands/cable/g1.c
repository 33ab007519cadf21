#include <string.h>

#include "cable/rig/emulated_body.h"
#include "cable/rig/limb.h"
#include "cli/operator.h"
#include "cli/report.h"
#include "core/robot/kinematics.h"

#define LONGEST_JOG 0.35F  // rad, where no model checks the move

typedef struct {
  tp_g1_address address;
  const char *robot_name;
  cli_numbers joints;
  bool emulates, releases, yes, empty_world;
  tp_robot robot;
  tp_g1_limb limb;
  tp_emulated_g1 body;
  tp_backend *backend;
  tp_planner *planner;
  tp_plan plan;
} job;

static tp_status check_target(const job *work, const float *from, const float *to,
                              tp_error *error) {
  const tp_robot *robot = work->limb.guard.robot;
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const char *name = robot->joint_names[j];
    if (to[j] < robot->arm.lower[j] || to[j] > robot->arm.upper[j])
      return TP_REJECT(error, "%s goes from %g to %g", name, robot->arm.lower[j],
                       robot->arm.upper[j]);
    if (!work->robot_name && fabsf(to[j] - from[j]) > LONGEST_JOG)
      return TP_REJECT(error, "%s is at %.3f, and one move turns a joint by at most %g", name,
                       from[j], LONGEST_JOG);
  }
  return TP_OK;
}

static tp_status plan(job *work, const float *from, const float *to, tp_error *error) {
  static const tp_evidence nothing = {0};
  const tp_safety safety = {TP_MAX_OWN_MARGIN, .floor = TP_G1_FLOOR, .empty_world = true,
                            .slowing = 1 - work->limb.speed};
  TP_TRY(tp_g1_require_posture(&work->limb, error));
  TP_TRY(tp_g1_planner_open(&work->robot, safety, &work->backend, &work->planner, error));
  TP_TRY(tp_planner_see(work->planner, &nothing, NULL, from, NULL, error));
  return tp_g1_plan_move(work->planner, from, to, &work->plan, error);
}

static tp_status confirm(const job *work, const float *from, const float *to, tp_error *error) {
  float most = 0;
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    most = tp_max(most, fabsf(to[j] - from[j]));
    for (int frame = 0; frame < work->plan.frame_count; frame++)
      most = tp_max(most, fabsf(work->plan.configs[frame * TP_G1_JOINTS + j] - from[j]));
  }
  cli_note(
      "No joint turns by over %.2f rad.%s", most,
      work->releases ? " The robot's own controller then takes both arms, and moves them." : "");
  if (work->yes) return TP_OK;
  cli_note("Move the robot? [y/N]");
  return cli_hears_yes() ? TP_OK
                         : TP_FAIL(error, TP_UNSAFE, "not_confirmed", "the move was not confirmed");
}

static tp_status move(const cli_call *call, job *work, tp_error *error) {
  tp_g1_limb *limb = &work->limb;
  float from[TP_MAX_DOF] = {0};
  TP_TRY(tp_g1_limb_start(limb, from, error));
  const float *to = work->joints.count ? work->joints.values : from;
  TP_TRY(check_target(work, from, to, error));
  if (!work->empty_world)
    return CLI_MISUSE(call, error, "%s, so give --empty-world once nothing is in its way%s",
                      work->robot_name ? "this move is checked against the robot alone"
                                       : "no model checks this move",
                      work->robot_name ? "" : ", the robot's own body included");
  if (work->robot_name) TP_TRY(plan(work, from, to, error));
  TP_TRY(confirm(work, from, to, error));
  TP_TRY(work->robot_name ? tp_g1_limb_follow(limb, &work->plan, error)
                          : tp_g1_limb_jog(limb, from, to, error));
  return work->releases ? limb->module->release(limb->guard.inner.self, error) : TP_OK;
}

static tp_status use(cli_call *call, job *work, tp_error *error) {
  tp_g1_part *part = &work->limb.part;
  float joints[TP_MAX_DOF] = {0};
  TP_TRY(tp_g1_limb_open(&work->limb, error));
  if (work->joints.count || work->releases) TP_TRY(move(call, work, error));
  TP_TRY(tp_g1_limb_read(&work->limb, joints, error));
  cli_report_floats(call, "joints", joints, TP_G1_JOINTS, "%.3f");
  if (part->model) cli_report_vec3(call, "tip", tp_tip_at(&part->model->arm, joints), "%.4f");
  cli_report_message(call, "The %s %s answers", part->left ? "left" : "right",
                     part->hand ? "hand" : "arm");
  return TP_OK;
}

// With no robot file it stands with every joint at zero.
static tp_status emulate(cli_call *call, job *work, tp_error *error) {
  tp_emulated_g1 *body = &work->body;
  *body = (tp_emulated_g1){work->limb.module, work->limb.bus, &work->robot, .seed = call->seed};
  TP_TRY(tp_emulated_g1_open(body, error));
  if (!work->robot_name) {
    memset(body->posture, 0, sizeof body->posture);
    TP_TRY(tp_emulated_g1_reset(body, call->seed, error));
  }
  for (const double start = tp_real_time(); !*work->limb.signal && body->status == TP_OK;) {
    tp_emulated_g1_run(body, tp_real_time() - start);
    tp_sleep(tp_real_clock(), TP_G1_TICK);
  }
  if (body->status != TP_OK) return *error = body->failure, body->status;
  cli_report_message(call, "Stopped");
  return TP_OK;
}

static tp_status begin(cli_call *call, job *work, tp_error *error) {
  tp_g1_limb *limb = &work->limb;
  if (work->emulates == (work->address.interface != NULL))
    return CLI_MISUSE(call, error, "give --interface or --emulate");
  if (work->releases && limb->part.hand)
    return CLI_MISUSE(call, error, "--release is for the arms");
  if (work->robot_name && (limb->part.left || limb->part.hand))
    return CLI_MISUSE(call, error, "--robot says which arm it is, so leave out --left and --hand");
  if (work->robot_name || work->emulates) {
    char path[TP_PATH_SIZE];
    TP_TRY(tp_path_format(path, error, "%s/configs/g1/stand-in.yaml", tp_data_folder()));
    TP_TRY(tp_robot_load(work->robot_name ? work->robot_name : path, &work->robot, error));
    TP_TRY(tp_g1_posture(&work->robot, &limb->part.left, (float[TP_G1_MOTORS]){0}, error));
    limb->part.model = &work->robot;
  }
  if (work->emulates) work->address.interface = "lo";
  TP_TRY(tp_g1_require_true_model(&work->robot, work->address.interface, error));
  limb->signal = cli_catch(CLI_STOPPING_SIGNALS);
  TP_TRY(tp_g1_load(&limb->module, error));
  TP_TRY(limb->module->join(&work->address, &limb->bus, error));
  return work->emulates ? emulate(call, work, error) : use(call, work, error);
}

static tp_status run(cli_call *call, tp_error *error) {
  job work = {.limb = {.part.clock = tp_real_clock(), .speed = TP_G1_SPEED}};
  const cli_option options[] = {
      {"--interface", "NAME", "the network interface that the robot is on; lo for the emulator",
       .text = &work.address.interface},
      {"--domain", "N", "of DDS (default: 0)", .integer = &work.address.domain, .high = 232},
      {"--robot", "FILE", "a robot file of one arm, with which a move is planned and checked",
       .input = &work.robot_name},
      {"--left", NULL, "the left side, and not the right", .on = &work.limb.part.left},
      {"--hand", NULL, "the hand, and not the arm", .on = &work.limb.part.hand},
      {"--joints", "Q1,...,Q7", "move there; without --robot by at most 0.35 rad a joint",
       .numbers = &work.joints, .low = TP_G1_JOINTS, .high = TP_G1_JOINTS},
      {"--release", NULL, "hand the arms back to the robot's own controller", .on = &work.releases},
      {"--empty-world", NULL, "say that nothing is in the way", .on = &work.empty_world},
      {"--yes", NULL, "move without asking", .on = &work.yes},
      {"--emulate", NULL, "stand in for a robot on loopback, until Ctrl-C", .on = &work.emulates},
      {0}};
  TP_TRY(cli_parse(call, options, error));
  const tp_status status = begin(call, &work, error);
  tp_plan_free(&work.plan);
  tp_planner_close(work.planner);
  tp_backend_close(work.backend);
  tp_emulated_g1_close(&work.body);
  tp_g1_limb_close(&work.limb);
  if (work.limb.bus) work.limb.module->leave(work.limb.bus);
  tp_robot_free(&work.robot);
  return status;
}

const cli_command cli_g1 = {
    .name = "g1",
    .usage = "--interface NAME [--robot FILE] [--joints Q1,...,Q7] | --emulate",
    .summary = "Read or move an arm or a hand of a Unitree G1, or emulate one",
    .example = "thread g1 --interface lo",
    .run = run,
};
