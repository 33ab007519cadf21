#include "envs/sim/sensors.h"

#include <string.h>

#include "core/math/rotation.h"
#include "core/robot/kinematics.h"

enum { NOISE_STREAM = 0x51D1 };

#define BACKBONE_NOISE 0.0005F  // m

void tp_sim_sensors_start(tp_sim_sensors *sensors, const tp_arm *arm, tp_dynamics dynamics,
                          uint64_t seed) {
  *sensors = (tp_sim_sensors){arm, dynamics, .noise = tp_random_stream(seed, NOISE_STREAM)};
}

static tp_vec3 draw_noise(tp_sim_sensors *sensors, float deviation) {
  float values[3];
  for (int i = 0; i < 3; i++) values[i] = deviation * tp_random_normal(&sensors->noise);
  return tp_vec(values[0], values[1], values[2]);
}

static void sense_backbone(tp_sim_sensors *sensors, const tp_state *truth) {
  const tp_arm *arm = sensors->arm;
  tp_vec3 *backbone = sensors->sensed.backbone;
  sensors->sensed = *truth;
  for (int k = tp_backbone_count(arm) - 1; tp_backbone_place(arm, k).piece >= tp_rigid_pieces(arm);
       k--)
    backbone[k] = tp_add(backbone[k], draw_noise(sensors, BACKBONE_NOISE));
}

// Before the episode the arm stood as it does at its start.
static void sense_tip_late(tp_sim_sensors *sensors, const tp_state *truth, const tp_frame *tip) {
  const int now = sensors->steps, then = now - tp_steps_in(sensors->arm, TP_ROUGH_DELAY);
  tp_past_pose *latest = &sensors->poses[now % TP_KEPT_POSES];
  memcpy(latest->joints, truth->joints, sizeof latest->joints);
  latest->tip = *tip;
  const tp_past_pose *late = &sensors->poses[then > 0 ? then % TP_KEPT_POSES : 0];
  const tp_vec3 shift = draw_noise(sensors, TP_ROUGH_POSITION_NOISE);
  const tp_frame noise = tp_frame_turned(shift, draw_noise(sensors, TP_ROUGH_ANGLE_NOISE));
  sensors->sensed.time = then * sensors->arm->period;
  sensors->sensed.tip = tp_compose(&late->tip, &noise);
  memcpy(sensors->sensed.joints, late->joints, sizeof late->joints);
}

void tp_sim_sense(tp_sim_sensors *sensors, const tp_state *truth, const tp_frame *tip) {
  if (sensors->dynamics == TP_DYNAMICS_ROUGH) {
    sense_tip_late(sensors, truth, tip);
  } else {
    sense_backbone(sensors, truth);
  }
  sensors->steps++;
}
