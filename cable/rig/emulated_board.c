#include "cable/rig/emulated_board.h"

#include "cable/rig/pinch_planner.h"
#include "core/math/rotation.h"

enum { TICKS_PER_STEP = 4 };  // of the board
// Fingers that are this share short of their pose squeeze the cable already.
static const float kSqueeze = 0.1F;

// How far the fingers are along the line from their open pose to their closed one.
static float closure_of(const tp_emulated_board *emulated) {
  const tp_emulated_g1 *body = &emulated->body;
  const int first = tp_g1_first_motor(body->left, true);
  float along = 0, squares = 0;
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const float stroke = emulated->rig->closed_hand[j] - body->posture[first + j];
    along += stroke * (body->motors[first + j].angle - body->posture[first + j]);
    squares += stroke * stroke;
  }
  return squares > 0 ? tp_clamp((along / squares - kSqueeze) / (1 - 2 * kSqueeze), 0, 1) : 0;
}

// The robot's file covers the fingertips both open and closed.
static void pose_body(tp_emulated_board *emulated, const float *joints, float closure,
                      tp_centerline *body) {
  const tp_frame origin = tp_frame_identity();
  tp_round_part hand[TP_HAND_PARTS];
  tp_hand_parts(&origin, closure, hand);
  const float side = fabsf(hand[0].ends[0].y);
  for (int i = 0; i < emulated->arm.attachment_count; i++) {
    const tp_attachment *stated = &emulated->body.robot->arm.attachments[i];
    if (stated->link != TP_ON_TIP) continue;
    emulated->arm.attachments[i].from.y = tp_clamp(stated->from.y, -side, side);
    emulated->arm.attachments[i].to.y = tp_clamp(stated->to.y, -side, side);
  }
  tp_centerline_pose(&emulated->arm, joints, body);
}

static tp_frame hand_on_board(const tp_emulated_board *emulated, const float *joints) {
  const tp_frame back = tp_frame_inverse(&emulated->rig->board);
  const tp_frame hand = tp_upturned(tp_tip_frame_at(&emulated->arm, joints));
  return tp_compose(&back, &hand);
}

static tp_status judge(tp_emulated_board *emulated, const float *joints, float closure,
                       tp_error *error) {
  const tp_arm *arm = &emulated->arm;
  for (int j = 0; j < TP_G1_JOINTS; j++) {
    const float room = tp_min(joints[j] - arm->lower[j], arm->upper[j] - joints[j]);
    emulated->joint_room = tp_min(emulated->joint_room, room);
    if (!(room > 0))
      return TP_FAIL(error, TP_UNSAFE, "joint_limit", "%s came to its limit",
                     emulated->body.robot->joint_names[j]);
  }
  tp_centerline body;
  pose_body(emulated, joints, closure, &body);
  tp_monitor_observe(&emulated->monitor, &body);
  const tp_score *score = &emulated->monitor.score;
  if (!score->collision) return TP_OK;
  return TP_FAIL(error, TP_UNSAFE, "collision", "the arm or the hand touched %s",
                 score->clearance > 0 ? "the robot" : "the table or a clip");
}

static tp_status step(void *self, tp_error *error) {
  tp_emulated_board *emulated = self;
  if (emulated->body.ticks % TICKS_PER_STEP != 0) return TP_OK;
  float joints[TP_MAX_DOF] = {0};
  tp_emulated_g1_joints(&emulated->body, joints);
  const float closure = closure_of(emulated);
  TP_TRY(judge(emulated, joints, closure, error));
  const tp_frame hand = hand_on_board(emulated, joints);
  emulated->body.push = tp_rotate(&emulated->rig->board, tp_scale(emulated->cable.load, -1));
  return tp_cable_advance(&emulated->cable, &hand, closure, (float)(TICKS_PER_STEP * TP_G1_TICK),
                          error);
}

tp_status tp_emulated_board_open(tp_emulated_board *emulated, tp_error *error) {
  const tp_g1_camera *camera = &emulated->rig->camera;
  emulated->arm = emulated->body.robot->arm;
  TP_TRY(tp_emulated_g1_open(&emulated->body, error));
  tp_camera_model lens = camera->lens;
  for (size_t i = 0; i < sizeof lens.distortion / sizeof *lens.distortion; i++)
    lens.distortion[i] = 0;
  return tp_board_camera_open(camera->has_lens ? &lens : NULL, &camera->pose, &emulated->camera,
                              error);
}

void tp_emulated_board_close(tp_emulated_board *emulated) {
  tp_board_camera_close(&emulated->camera);
  tp_emulated_g1_close(&emulated->body);
}

tp_status tp_emulated_board_lay(tp_emulated_board *emulated, const tp_board *board, uint64_t seed,
                                tp_error *error) {
  const float *home = emulated->arm.home;
  TP_TRY(tp_emulated_g1_reset(&emulated->body, seed, error));
  emulated->look = seed;
  emulated->joint_room = INFINITY;
  emulated->scene.floor = emulated->rig->table.low.z;
  emulated->scene.solid_count =
      tp_board_solids(emulated->rig, board->clips, emulated->scene.solids);
  tp_centerline body;
  pose_body(emulated, home, 0, &body);
  tp_monitor_start(&emulated->monitor, &emulated->scene, &emulated->arm, &body);
  emulated->body.watch = step;
  emulated->body.self = emulated;
  TP_TRY(tp_cable_start(&emulated->cable, board, seed, error));
  const tp_frame hand = hand_on_board(emulated, home);
  return tp_cable_advance(&emulated->cable, &hand, 0, 0, error);
}

int tp_emulated_arm_parts(const tp_emulated_board *emulated,
                          tp_round_part parts[TP_MAX_ARM_PARTS]) {
  const tp_arm *arm = &emulated->arm;
  int count = 0;
  for (int piece = tp_piece_count(arm); piece < tp_body_pieces(arm); piece++) {
    if (tp_attachment_of(arm, piece)->link == TP_ON_TIP || count == TP_MAX_ARM_PARTS) continue;
    const tp_vec3 *ends = &emulated->monitor.body.vertices[tp_first_vertex(arm, piece)];
    parts[count++] = (tp_round_part){{tp_untransform(&emulated->rig->board, ends[0]),
                                      tp_untransform(&emulated->rig->board, ends[1])},
                                     tp_piece_radius(arm, piece)};
  }
  return count;
}

const tp_shot *tp_emulated_board_shoot(tp_emulated_board *emulated) {
  tp_round_part parts[TP_MAX_ARM_PARTS];
  const int count = tp_emulated_arm_parts(emulated, parts);
  tp_board_camera_shoot(&emulated->camera, &emulated->cable, parts, count, emulated->look);
  return &emulated->camera.shot;
}
