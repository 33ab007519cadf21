#include "cable/sim/simulator.h"

enum { HAND_STREAM = 0x4A9D };
static const float kSpeed = 0.15F, kTurnSpeed = 3;                 // m/s and rad/s, on average
static const float kTick = 0.008F, kFingerTime = 0.064F;           // s
static const float kPlaceError = 0.0015F, kTurnError = TP_DEGREE;  // deviations, in a pinch
static const float kRetreat = 0.04F;                               // m

static bool is_in_reach(tp_vec3 point) {
  return point.x > -0.2F && point.x < 0.32F && fabsf(point.y) < 0.12F && point.z < 0.08F;
}

static tp_status move(tp_board_simulator *simulator, tp_grip to, tp_error *error) {
  const tp_grip from = simulator->grip;
  const float turn = hypotf(tp_turn_between(from.yaw, to.yaw), to.pitch - from.pitch);
  const int ticks =
      (int)(tp_max(tp_distance(from.at, to.at) / kSpeed, turn / kTurnSpeed) / kTick) + 4;
  for (int i = 1; i <= ticks; i++) {
    simulator->grip = tp_grip_between(from, to, (1 - cosf(TP_PI * (float)i / (float)ticks)) / 2);
    const tp_frame hand = tp_grip_frame(simulator->grip);
    TP_TRY(tp_cable_advance(&simulator->cable, &hand, simulator->cable.closure, kTick, error));
  }
  return TP_OK;
}

static tp_status set_fingers(tp_board_simulator *simulator, float closure, tp_error *error) {
  const tp_frame hand = tp_grip_frame(simulator->grip);
  return tp_cable_advance(&simulator->cable, &hand, closure, kFingerTime, error);
}

static tp_grip raised(tp_grip grip) {
  return (tp_grip){{grip.at.x, grip.at.y, TP_TRAVEL_HEIGHT}, grip.yaw, 0};
}

// Within two deviations, as an arm's backlash is bounded.
static float draw_error(tp_board_simulator *simulator, float deviation) {
  return deviation * tp_clamp(tp_random_normal(&simulator->random), -2, 2);
}

static tp_status carry(void *self, const tp_pinch *pinch, tp_error *error) {
  tp_board_simulator *simulator = self;
  for (int i = 0; i < pinch->count; i++) {
    if (!is_in_reach(pinch->waypoints[i].at))
      return TP_FAIL(error, TP_UNSAFE, "unreachable", "the hand cannot reach a commanded pose");
  }
  const float x = draw_error(simulator, kPlaceError), y = draw_error(simulator, kPlaceError),
              yaw = draw_error(simulator, kTurnError);
  for (int i = 0; i < pinch->count; i++) {
    const tp_grip *wanted = &pinch->waypoints[i];
    const tp_grip grip = {tp_add(wanted->at, tp_vec(x, y, 0)), wanted->yaw + yaw, wanted->pitch};
    if (i == 0) TP_TRY(move(simulator, raised(grip), error));
    TP_TRY(move(simulator, grip, error));
    if (i == 0) TP_TRY(set_fingers(simulator, 1, error));
  }
  return TP_OK;
}

static tp_status release(void *self, tp_error *error) {
  tp_board_simulator *simulator = self;
  if (simulator->cable.closure == 0) return TP_OK;
  tp_grip away = raised(simulator->grip);
  TP_TRY(set_fingers(simulator, 0, error));
  TP_TRY(move(simulator, away, error));
  away.at = tp_add(away.at, tp_vec(-kRetreat, kRetreat, 0));
  TP_TRY(move(simulator, away, error));
  return tp_cable_settle(&simulator->cable, error);
}

static tp_status look(void *self, const tp_shot **shot, tp_error *error) {
  (void)error;
  const tp_board_simulator *simulator = self;
  tp_board_camera_shoot(simulator->camera, &simulator->cable, NULL, 0, simulator->look);
  *shot = &simulator->camera->shot;
  return TP_OK;
}

tp_status tp_board_simulator_start(tp_board_simulator *simulator, const tp_board *board,
                                   uint64_t seed, tp_error *error) {
  simulator->random = tp_random_stream(seed, HAND_STREAM);
  simulator->look = seed;
  const tp_status status = tp_cable_start(&simulator->cable, board, seed, error);
  simulator->grip = (tp_grip){.at = simulator->cable.hand.origin};
  return status;
}

tp_manipulator tp_simulated_manipulator(tp_board_simulator *simulator) {
  return (tp_manipulator){simulator, look, carry, release};
}
