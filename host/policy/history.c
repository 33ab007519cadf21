#include "host/policy/history.h"

#include <string.h>

static const float kUsualError = 0.004F;  // m
static const float kUsualTurn = 0.03F;    // rad
static const float kAhead = 0.15F;        // s, about what a command takes to act
static const float kSettling = 0.4F;      // s, in which feedback learns most

// Large values are squeezed, so that a rare one does not drown the rest.
static float *put(float *values, float value, float usual) {
  *values = asinhf(value / usual);
  return values + 1;
}

static float *put_vector(float *values, const tp_frame *mount, tp_vec3 vector, float usual) {
  const tp_vec3 local = tp_unrotate(mount, vector);
  return put(put(put(values, local.x, usual), local.y, usual), local.z, usual);
}

// Each channel's value in `from` [segments, 3], less that in `less`, over a share of its limit. An
// arm of one segment leaves the rest at zero.
static float *put_channels(float *values, const tp_arm *arm, const float *from, const float *less,
                           float share) {
  for (int i = 0; i < 3 * arm->segment_count; i++) {
    const float limit = tp_channel_limit(arm, arm->joint_count + i);
    if (limit > 0) put(values + i, from[i] - (less ? less[i] : 0), share * limit);
  }
  return values + TP_SHORT_CHANNELS;
}

void tp_history_add(tp_history *history, const tp_tracker *tracker, const tp_plan *plan, int frame,
                    const tp_state *state, tp_vec3 offset) {
  enum { BEFORE, NOW, AFTER, TIMES };
  const tp_arm *arm = tracker->arm;
  const tp_reference reference = tp_tracker_reference(tracker, plan);
  const float ahead = kAhead / (float)arm->period;
  const float shifts[TIMES] = {-ahead, 0, ahead};
  const int last = tp_backbone_count(arm) - 1;
  const tp_vec3 pointing = tp_unit(tp_sub(state->backbone[last], state->backbone[last - 1]));
  tp_frame tips[TIMES];
  float configs[TIMES][TP_MAX_DOF] = {0};
  for (int time = 0; time < TIMES; time++) {
    tp_reference_at(arm, &reference, (float)frame - tracker->joint_delay + shifts[time],
                    configs[time]);
    tips[time] = tp_tip_frame_at(arm, configs[time]);
  }
  const tp_frame *mount = &history->mount;
  const float *wanted = configs[NOW] + arm->joint_count;
  history->mount = tp_pose_at(arm, configs[NOW]).bases[0];
  history->wanted_tip = tips[NOW];

  float *values = history->observation;
  memmove(values + TP_STEP_VALUES, values, sizeof(float[TP_HISTORY_STEPS - 1][TP_STEP_VALUES]));
  values = put_vector(values, mount, tp_sub(state->backbone[last], tips[NOW].origin), kUsualError);
  values = put(values, tp_dot(pointing, tips[NOW].x), kUsualTurn);
  values = put(values, tp_dot(pointing, tips[NOW].y), kUsualTurn);
  values = put_channels(values, arm, history->steps ? tracker->rest_shape : wanted, wanted, 0.1F);
  put_vector(values, mount, offset, kUsualError);

  values = history->observation + TP_HISTORY_STEPS * TP_STEP_VALUES;
  values = put_vector(values, mount, tp_sub(state->backbone[last], tips[NOW].origin), kUsualError);
  values = put_vector(values, mount, tp_vec(0, 0, 1), 1);
  values = put_vector(values, mount, tp_sub(tips[AFTER].origin, tips[NOW].origin), 0.03F);
  values = put_channels(values, arm, wanted, NULL, 0.3F);
  values = put_channels(values, arm, configs[AFTER] + arm->joint_count, wanted, 0.02F);
  values = put_channels(values, arm, configs[BEFORE] + arm->joint_count, wanted, 0.02F);
  *values = expf(-(float)(history->steps++ * arm->period) / kSettling);
}
