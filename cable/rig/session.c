#include "cable/rig/session.h"

#include <stdlib.h>
#include <string.h>

#include "cable/rig/camera_command.h"

// rad, by which a finger may start off the line between its two poses, and the longest such line.
// The check knows only the open hand, and the fingertips.
static const float kFingerSlack = 0.1F, kLongestStroke = 0.35F;

// An emulator that has failed falls silent, which the driver would report in its place.
static tp_status explain(const tp_g1_session *session, tp_status status, tp_error *error) {
  if (!session->emulated || session->emulated->body.status == TP_OK) return status;
  *error = session->emulated->body.failure;
  return session->emulated->body.status;
}

static tp_status follow(tp_g1_session *session, tp_pinch_leg leg, tp_error *error) {
  return explain(session, tp_g1_limb_follow(&session->arm, &session->planner.legs[leg], error),
                 error);
}

static tp_status move_fingers(tp_g1_session *session, const float *to, tp_error *error) {
  float from[TP_MAX_DOF] = {0};
  tp_status status = tp_g1_limb_start(&session->hand, from, error);
  if (status == TP_OK) status = tp_g1_limb_jog(&session->hand, from, to, error);
  return explain(session, status, error);
}

static void hold(tp_g1_session *session, bool holds) {
  session->holds = holds;
  session->arm.module->bear(session->arm.guard.inner.self, holds);
}

// The rest of the body is looked at each time, since the robot's own controller may move it.
static tp_status sense_start(tp_g1_session *session, float *start, tp_error *error) {
  TP_TRY(explain(session, tp_g1_limb_start(&session->arm, start, error), error));
  return tp_g1_require_posture(&session->arm, error);
}

static tp_status look(void *self, const tp_shot **shot, tp_error *error) {
  tp_g1_session *session = self;
  if (session->signal && *session->signal)
    return TP_FAIL(error, TP_UNSAFE, "interrupted", "stopped at the user's request");
  *shot = session->emulated ? tp_emulated_board_shoot(session->emulated) : &session->shot;
  return session->emulated ? TP_OK : tp_command_shoot(&session->rig.camera, &session->shot, error);
}

static tp_status carry(void *self, const tp_pinch *pinch, tp_error *error) {
  tp_g1_session *session = self;
  float start[TP_MAX_DOF] = {0};
  if (pinch->count == 0) return TP_OK;
  session->pinches++;
  TP_TRY(sense_start(session, start, error));
  const tp_status planned = tp_plan_pinch(&session->planner, start, pinch, error);
  if (planned == TP_UNSAFE) {
    session->declined++;
    session->refusal = *error;
    return TP_OK;
  }
  TP_TRY(planned);
  session->turned += session->planner.is_turned;
  TP_TRY(follow(session, TP_LEG_APPROACH, error));
  TP_TRY(follow(session, TP_LEG_DESCENT, error));
  TP_TRY(move_fingers(session, session->rig.closed_hand, error));
  hold(session, true);
  return follow(session, TP_LEG_CARRY, error);
}

static tp_status release(void *self, tp_error *error) {
  tp_g1_session *session = self;
  if (!session->holds) return TP_OK;
  TP_TRY(move_fingers(session, session->open_hand, error));
  hold(session, false);
  TP_TRY(follow(session, TP_LEG_ASCENT, error));
  return follow(session, TP_LEG_RETURN, error);
}

tp_manipulator tp_g1_manipulator(tp_g1_session *session) {
  return (tp_manipulator){session, look, carry, release};
}

static tp_status read_hand_poses(tp_g1_session *session, tp_error *error) {
  float posture[TP_G1_MOTORS];
  tp_g1_part *part = &session->hand.part;
  TP_TRY(tp_g1_posture(&session->robot, &part->left, posture, error));
  const int first = tp_g1_first_motor(part->left, true);
  tp_robot *bare = &session->hand.bare;
  tp_g1_describe(part, bare);
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const float open = session->open_hand[j] = posture[first + j];
    const float closed = session->rig.closed_hand[j];
    char name[TP_NAME_SIZE];
    tp_g1_joint_name(first + j, name);
    if (isnan(open))
      return TP_REJECT(error, "%s has no Dex3 hand: it lacks %s", session->robot.name, name);
    if (tp_min(open, closed) < bare->arm.lower[j] || tp_max(open, closed) > bare->arm.upper[j])
      return TP_REJECT(error, "%s goes from %g to %g, but is %g when open and %g when closed", name,
                       bare->arm.lower[j], bare->arm.upper[j], open, closed);
    if (fabsf(closed - open) > kLongestStroke)
      return TP_REJECT(error, "closed_hand turns %s from %g to %g, and may turn it by at most %g",
                       name, open, closed, kLongestStroke);
  }
  return TP_OK;
}

static tp_status join(tp_g1_session *session, tp_error *error) {
  const tp_g1_rig *rig = &session->rig;
  tp_g1_limb *arm = &session->arm;
  const bool is_emulated = tp_g1_rig_is_emulated(rig);
  TP_TRY(tp_g1_load(&arm->module, error));
  TP_TRY(arm->module->join(&(tp_g1_address){is_emulated ? NULL : rig->interface, rig->domain},
                           &arm->bus, error));
  arm->part.clock = tp_real_clock();
  if (!is_emulated) return TP_OK;
  tp_emulated_board *emulated = session->emulated = calloc(1, sizeof *emulated);
  if (!emulated) return TP_NO_MEMORY(error);
  emulated->rig = rig;
  emulated->body = (tp_emulated_g1){arm->module, arm->bus, .robot = &session->robot};
  arm->part.clock = tp_emulated_g1_clock(&emulated->body);
  return tp_emulated_board_open(emulated, error);
}

tp_status tp_g1_session_open(tp_g1_session *session, const char *rig_name, tp_error *error) {
  tp_g1_limb *arm = &session->arm, *hand = &session->hand;
  TP_TRY(tp_g1_rig_read(rig_name, &session->rig, error));
  TP_TRY(tp_robot_load(session->rig.robot, &session->robot, error));
  if (!tp_g1_rig_is_emulated(&session->rig))
    TP_TRY(tp_g1_require_true_model(&session->robot, session->rig.interface, error));
  hand->part.hand = true;
  TP_TRY(read_hand_poses(session, error));
  session->planner = (tp_pinch_planner){&session->rig, .robot = &session->robot};
  TP_TRY(tp_pinch_planner_open(&session->planner, error));
  TP_TRY(join(session, error));
  arm->part = (tp_g1_part){hand->part.left, false, arm->part.clock, &session->robot};
  arm->speed = session->rig.speed;
  arm->signal = hand->signal = session->signal;
  hand->module = arm->module;
  hand->bus = arm->bus;
  hand->part.clock = arm->part.clock;
  hand->speed = TP_G1_SPEED;
  return TP_OK;
}

void tp_g1_session_close(tp_g1_session *session) {
  tp_g1_limb_close(&session->arm);
  tp_g1_limb_close(&session->hand);
  if (session->emulated) tp_emulated_board_close(session->emulated);
  free(session->emulated);
  if (session->arm.bus) session->arm.module->leave(session->arm.bus);
  tp_pinch_planner_close(&session->planner);
  tp_command_shot_free(&session->shot);
  tp_robot_free(&session->robot);
}

static tp_status require_hand(tp_g1_session *session, tp_error *error) {
  float joints[TP_MAX_DOF] = {0};
  TP_TRY(tp_g1_limb_read(&session->hand, joints, error));
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const float open = session->open_hand[j], closed = session->rig.closed_hand[j];
    if (joints[j] >= tp_min(open, closed) - kFingerSlack &&
        joints[j] <= tp_max(open, closed) + kFingerSlack)
      continue;
    char name[TP_NAME_SIZE];
    return TP_FAIL(error, TP_UNSAFE, "other_start",
                   "%s is at %.3f, and the robot's file has the open hand's at %.3f; move it there "
                   "with `thread g1 --hand`",
                   tp_g1_joint_name(tp_g1_first_motor(session->hand.part.left, true) + j, name),
                   joints[j], open);
  }
  return TP_OK;
}

// The drivers are opened anew, since what they have learnt is of the last robot.
tp_status tp_g1_session_begin(tp_g1_session *session, const tp_board *board, uint64_t seed,
                              tp_error *error) {
  float start[TP_MAX_DOF] = {0};
  session->holds = false;
  session->pinches = session->turned = session->declined = 0;
  tp_g1_limb_close(&session->arm);
  tp_g1_limb_close(&session->hand);
  if (session->emulated) TP_TRY(tp_emulated_board_lay(session->emulated, board, seed, error));
  TP_TRY(explain(session, tp_g1_limb_open(&session->arm, error), error));
  TP_TRY(tp_g1_limb_open(&session->hand, error));
  TP_TRY(require_hand(session, error));
  TP_TRY(sense_start(session, start, error));
  TP_TRY(tp_plan_return(&session->planner, start, error));
  const tp_shot *shot = NULL;
  if (!session->emulated) TP_TRY(look(session, &shot, error));
  if (session->confirm) TP_TRY(session->confirm(error));
  TP_TRY(move_fingers(session, session->open_hand, error));
  return follow(session, TP_LEG_RETURN, error);
}
